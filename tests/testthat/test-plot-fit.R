test_that("the convergence plot shows the objective", {
  tissue <- simulate_tissue(200, 30, 3)
  fit <- run_jgrnmf(tissue$counts, 3, rank = 4, coords = tissue$coords, verbose = FALSE)
  expect_equal(plot(fit, "convergence")$data$objective, fit$convergence$objective)
  expect_draws(plot(fit, "convergence"))
  expect_equal(plot(fit, "domains")$data, plot_domains(fit)$data)
  expect_error(plot(fit, "evidence"), "convergence", class = "cantons_error_argument")
})

test_that("view weights are shown overall and by domain", {
  tissue <- simulate_tissue(200, 30, 3, modalities = "adt")
  views <- list(rna = tissue$counts, adt = tissue$adt)
  fit <- run_smodel(views, 3, rank = 4, coords = tissue$coords, verbose = FALSE)
  bars <- plot(fit)$data
  expect_equal(bars$weight[bars$domain == "All"], unname(fit$view_weights))
  expect_equal(bars$weight[bars$domain == "2"], unname(fit$domain_view_weights[2, ]))
  expect_draws(plot(fit))
})

test_that("the evidence marks all three levels", {
  tissue <- simulate_tissue(300, 40, 3)
  fit <- find_domains(tissue$counts, coords = tissue$coords, verbose = FALSE)
  evidence <- plot(fit)$data
  expect_equal(evidence$n_domains[evidence$chosen], nlevels(fit$domain))
  levels <- summary(fit)$levels
  expect_identical(ggplot2::layer_data(plot(fit), 4)$label, paste0(names(levels), ": ", levels))
  expect_draws(plot(fit))
})
