test_that("arrows point up the slope of pseudotime, in every section", {
  fit <- fitted_tissue(n_sections = 2)$fit
  trajectory <- domain_trajectory(fit, 1)
  direction <- c(1, -1)[fit$sample]
  trajectory$pseudotime <- direction * (fit$coords[, 1] + 2 * fit$coords[, 2])
  plot <- plot(trajectory, n_bins = 4, colour = "pseudotime")
  arrows <- ggplot2::layer_data(plot, 3)
  expect_equal((arrows$yend - arrows$y) / (arrows$xend - arrows$x), rep(2, nrow(arrows)))
  expect_equal(sign(arrows$xend - arrows$x), c(1, -1)[arrows$PANEL])
  expect_equal(nlevels(droplevels(arrows$PANEL)), 2)
  expect_draws(plot)
})

test_that("expression along pseudotime has t.test()'s means and intervals", {
  tissue <- fitted_tissue()
  trajectory <- domain_trajectory(tissue$fit, 1, domains = 1:2)
  reversed <- tissue$counts[, 300:1]
  plot <- plot(trajectory, features = c("gene3", "gene1"), data = reversed, n_bins = 2)
  ordered <- order(trajectory$pseudotime, na.last = NA)
  early <- t.test(log_normalized(tissue$counts)["gene1", head(ordered, length(ordered) %/% 2)])
  first <- plot$data[plot$data$feature == "gene1", ][1, ]
  expect_equal(first$expression + c(-1, 1) * first$margin, c(early$conf.int))
  expect_draws(plot)
  expect_error(plot(trajectory, features = "gene1"), class = "cantons_error_no_data")
  expect_error(plot(trajectory, features = "gen1", data = tissue$counts), "gene1")
})
