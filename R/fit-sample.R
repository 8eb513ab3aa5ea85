# Fitting large tissue: a model is learned on a sample, and labels all spots as it would new ones.
# learn(study) gives the fit of a study in memory.

fit_on_sample <- function(study, settings, learn, run) {
  sample <- learning_study(study, settings$normalize, run)
  spread_fit(learn(sample), sample, \(model, how) label_study(model, study, how, run))
}

# Each element is loaded three times at most: for the survey, the sample and the labels.
fit_cohort_on_sample <- function(cohort, reading, settings, learn, run) {
  normalize <- settings$normalize
  outline <- \(study, run, features) outline_study(study, normalize, run, features)
  survey <- survey_cohort(cohort, reading, settings$cell_types, run, outline)
  check_cohort_room(survey, has_domains = !is.null(settings$n_domains))
  sample <- learning_cohort(survey, run)
  spread_fit(learn(sample), sample, \(model, how) label_cohort(model, survey, how, run))
}

# The fit of all spots from that of a `sample`. label(model, how) is label_study() on them.
spread_fit <- function(learned, sample, label) {
  if (!is_sample(sample)) {
    return(learned)
  }
  # Batches are looked at again unless the sample had them all, and found no effect.
  is_settled <- nlevels(sample$batch) == sample$whole$batches &&
    !any(vapply(learned$preprocessing, `[[`, NA, "corrected"))
  fit <- label(fit_model(learned), list(comparable = is_settled, is_new = FALSE))
  fit["evidence"] <- list(learned$evidence)
  if (is_settled) {
    fit["batch_effects"] <- list(learned$batch_effects)
  }
  if (!is.null(fit$domain)) {
    clusters <- list(labels = fit$domain, confidence = fit$confidence)
    fit[c("domain", "confidence")] <- restore_lost(clusters, sample$origins, learned$domain)
    fit <- renumber_fit(fit)
  }
  fit$id <- labelling_id(fit)
  fit
}

# Domains are numbered by their size in the whole tissue, and not in the sample.
renumber_fit <- function(fit) {
  sizes <- tabulate(fit$domain, nlevels(fit$domain))
  numbers <- match(seq_along(sizes), order(-sizes))
  fit$domain <- new_factor(numbers[fit$domain], levels(fit$domain))
  if (!is.null(fit$known)) {
    fit$known$labels <- as.character(numbers)[as.integer(fit$known$labels)]
  }
  fit
}
