two_groups <- rep(c("a", "b"), each = 4)

log_odds <- function(patients) {
  sizes <- table(patients$sample, patients$domain == 1)
  log2((sizes[, "TRUE"] + 0.5) / (sizes[, "FALSE"] + 0.5))
}

test_that("planted differences are found, and shares are tested as lm() would", {
  need_package("edgeR")
  patients <- withr::with_seed(1, patient_cohort(two_groups, shift = 1.2, fold = 4))
  age <- stats::setNames(c(50, 61, 47, 70, 66, 52, 58, 49), names(patients$condition))
  comparison <- compare_patients(patients, covariates = list(age = age))
  reference <- summary(lm(log_odds(patients) ~ age + two_groups))$coefficients
  expect_equal(with(comparison$shares[1, ], c(effect, p_value)), unname(reference[3, c(1, 4)]))
  expect_equal(unique(comparison$genes$contrast), "b vs a")
  planted <- with(comparison$genes, domain == 1 & gene %in% paste0("gene", 1:10))
  expect_true(all(comparison$genes$p_adjusted[planted] < 0.05))
  expect_equal(mean(comparison$genes$effect[planted]), 2, tolerance = 0.15)
  expect_lt(mean(comparison$genes$p_value[!planted] < 0.05), 0.08)
  expect_output(print(comparison), "b vs a")

  turned <- compare_patients(patients, covariates = list(age = age), reference = "b")
  expect_equal(turned$shares$effect, -comparison$shares$effect)
})

test_that("a patient's sections are one unit", {
  need_package("edgeR")
  patients <- withr::with_seed(1, patient_cohort(rep(two_groups, each = 2), rep(1:8, each = 2)))
  pooled <- compare_domains(
    patients$counts, stats::setNames(two_groups, 1:8),
    group = patients$domain, sample = unname(patients$subject[patients$sample])
  )
  expect_equal(compare_patients(patients), pooled)
})

test_that("pairs are compared within themselves", {
  need_package("edgeR")
  patients <- withr::with_seed(1, patient_cohort(two_groups, c(1:4, 1:4), fold = 2, spread = 0.6))
  sex <- stats::setNames(rep(c("f", "m"), 4), names(patients$condition))
  paired <- compare_patients(patients, covariates = list(sex = sex))
  odds <- log_odds(patients)
  expect_equal(paired$shares$p_value[[1]], t.test(odds[5:8], odds[1:4], paired = TRUE)$p.value)
  found <- \(comparison) sum(comparison$genes$p_adjusted < 0.05)
  expect_gt(found(paired), found(compare_patients(patients, subject = NULL)) + 4)

  partly <- withr::with_seed(1, patient_cohort(two_groups, c(1:4, 4:7), fold = 6))
  expect_gte(found(compare_patients(partly)), 10)
})

test_that("each further condition is compared with the reference", {
  need_package("edgeR")
  patients <- withr::with_seed(1, patient_cohort(rep(c("a", "b", "c"), each = 3), fold = 6))
  genes <- subset(compare_patients(patients)$genes, gene == "gene1" & domain == 1)
  expect_equal(genes$contrast, c("b vs a", "c vs a"))
  expect_equal(genes$p_value < 0.001, c(TRUE, FALSE))
})

test_that("a domain that one condition lacks has a share but no genes", {
  need_package("edgeR")
  patients <- withr::with_seed(1, patient_cohort(two_groups))
  patients$domain[patients$domain == 3 & patients$sample > "s04"] <- 2
  expect_message(comparison <- compare_patients(patients), class = "cantons_message_skipped")
  expect_lt(comparison$shares$p_adjusted[[3]], 0.001)
  expect_setequal(as.character(comparison$genes$domain), c("1", "2"))
})

test_that("designs that can't be tested say why", {
  need_package("edgeR")
  patients <- withr::with_seed(1, patient_cohort(two_groups, n_genes = 12))
  refuses <- function(reason, ...) {
    expect_error(compare_patients(patients, ...), reason, class = "cantons_error_design")
  }
  by_section <- \(values) stats::setNames(values, names(patients$condition))
  refuses("too few subjects", subject = by_section(two_groups))
  refuses("\\{c\\}", condition = by_section(replace(two_groups, 1, "{c}")))
  refuses("varies within", condition = patients$domain)
  refuses("two values", condition = by_section(rep("a", 8)))
  refuses("apart", covariates = list(batch = by_section(two_groups)))
  refuses("must be known", covariates = list(age = by_section(c(NA, 2:8))))
  refuses("too few subjects to adjust", covariates = list(id = by_section(letters[1:8])))
  expect_error(compare_patients(patients, subject = c(s01 = 1)), class = "cantons_error_mismatch")
  unknown <- by_section(replace(two_groups, 1, NA))
  expect_message(compare_patients(patients, condition = unknown), "s01")
})
