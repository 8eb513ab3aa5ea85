# SMODEL's imputation, as a view. The core fills the zeros a few features at a time.

# Eq. 1 to 4 on the first RNA modality, as a named list of one view.
imputed_view <- function(study, views, k, run) {
  is_rna <- vapply(study$modalities, \(modality) modality$kind == "rna", logical(1))
  view <- views[[which.max(is_rna)]]
  check_not_negative(
    study$modalities[[view$name]], view$name, "Values to impute must not be negative",
    "Set {.code impute = FALSE}."
  )
  rlang::set_names(list(with_imputation(study, view, k, run)), paste0(view$name, "_imputed"))
}

# The features x features similarities are held at once.
max_imputed_features <- 5000

# Only values whose zeros are still zeros can be imputed, so the view is left unscaled.
with_imputation <- function(study, view, k, run) {
  if (length(view$features) > max_imputed_features || view$transform == "pearson") {
    abort_cantons(
      "Imputation takes at most {max_imputed_features} features, and no Pearson residuals.",
      "argument"
    )
  }
  view$centres[] <- 0
  view$weights[] <- 1
  view$impute <- list(closeness = study_graph(study, "closeness", k, run), k = k)
  view
}
