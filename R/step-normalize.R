# The recipes by which a modality is normalised.

recipes <- c("log", "pearson", "proportion", "clr", "lsi", "none")

default_recipe <- function(kind) switch(kind, adt = "clr", atac = "lsi", reduction = "none", "log")

# Says in one line which `recipes` were chosen for the user, and what each modality was taken for.
report_normalisation <- function(study, recipes, normalize) {
  chosen <- if (rlang::is_named(normalize) || is.null(normalize)) {
    setdiff(names(recipes), names(normalize))
  }
  if (length(chosen) == 0) {
    return(invisible())
  }
  taken_for <- c(
    rna = "RNA", adt = "protein", atac = "chromatin", reduction = "components", other = "counts"
  )
  kinds <- vapply(study$modalities[chosen], `[[`, character(1), "kind")
  choices <- sprintf('%s as %s, by "%s"', chosen, taken_for[kinds], recipes[chosen])
  line <- paste0("Normalising ", paste(choices, collapse = "; "), ".")
  # It needs none of cli's markup, which would be a twentieth of a small fit.
  rlang::inform(line, class = message_classes("recipes"))
}

# All of a modality's features, normalised but not scaled. `target` is the depth that spots are
# brought to before a logarithm.
normalized_view <- function(study, name, recipe, run, target = NULL) {
  modality <- study$modalities[[name]]
  depth <- modality$raw$totals
  view <- modality_view(name, modality$features, length(depth))
  view$recipe <- recipe
  if (recipe == "none") {
    return(view)
  }
  view$transform <- switch(recipe, proportion = "linear", pearson = "pearson", "log")
  view$target <- target %||% switch(recipe, log = stats::median(depth[depth > 0]), lsi = 1e4, 1)
  if (recipe == "clr") {
    # Seurat's form of the ratio, which keeps zeros zero.
    mean_log <- summarize_study(study, view, run)$totals / length(view$features)
    depth <- exp(mean_log) * (depth > 0)
  }
  view$sizes <- depth / view$target
  if (recipe == "lsi") {
    view$factors[] <- n_spots(study) * reciprocal(rowSums(modality$raw$sum))
  }
  if (recipe == "pearson") {
    view$factors <- sweep(modality$raw$sum, 2, reciprocal(colSums(modality$raw$sum)), "*")
    view$clip <- sqrt(n_spots(study))
  }
  view
}
