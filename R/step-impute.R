# SMODEL's imputation (Eq. 1 to 4). The core fills the zeros a few features at a time.

with_imputation <- function(study, view, k, run) {
  if (length(view$features) > max_imputed_features || view$transform == "pearson") {
    abort_cantons(
      "Imputation takes at most {max_imputed_features} features, and no Pearson residuals.",
      "argument"
    )
  }
  imputed_view(view, study_graph(study, "closeness", run, k), k)
}
