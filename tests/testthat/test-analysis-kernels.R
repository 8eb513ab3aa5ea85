counts <- small_tissue(depth = 60)$counts
modality <- modalities_of(counts)$modalities[[1]]
group <- factor(replace(shuffled(240) %% 3, 1:10, NA))

test_that("totals and rank sums equal base R's", {
  totals <- summarize_view(raw_view(modality), new_run())$totals
  expect_equal(totals, unname(Matrix::colSums(counts)))
  values <- t(sweep(as_dense(counts), 2, totals, "/"))[-(1:10), ]
  by_group <- \(x) unname(t(rowsum(x + 0, group[-(1:10)])))
  sums <- rank_sums(modality, totals, group, 2)
  expect_equal(sums$rank_sum, by_group(apply(values, 2, rank)))
  expect_equal(sums$detected, by_group(values > 0))
  expect_close(sums$total, by_group(values))
  expect_equal(sums$ties, apply(values, 2, \(x) sum(table(x)^3 - table(x))))
})
