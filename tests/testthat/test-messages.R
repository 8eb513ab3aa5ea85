# What users read. A change of wording shows in _snaps/messages.md.

tissue <- plain_tissue()
counts <- tissue$counts
coords <- tissue$coords

test_that("errors name the argument, the cause and the way out", {
  fit <- quick_fit(counts, coords = coords)
  expect_snapshot(error = TRUE, {
    find_domains(counts)
    find_domains(counts, 0, coords = coords)
    find_domains(counts, coords = coords[-1, ])
    find_domains(counts, coords = unname(coords)[-1, ])
    find_domains(Matrix::t(counts), coords = coords)
    find_domains(log_normalized(counts), coords = coords)
    find_domains(counts, coords = coords, features = "gen1")
    run_jgrnmf(counts, coords = coords, algorithm = "fast")
    predict(fit, counts[1:9, ], coords)
    domain_markers(fit)
  })
})

test_that("fits and their summaries print", {
  # Digits vary between machines. The words are what is reviewed here.
  without_numbers <- \(lines) gsub("[0-9.]*[0-9](e-?[0-9]+)?", "#", gsub(" +", " ", lines))
  for (fitter in fitting_functions) {
    fit <- get(fitter)(counts, 3, coords = coords)
    expect_snapshot(print(summary(fit, n_top = 2)), transform = without_numbers)
  }
})
