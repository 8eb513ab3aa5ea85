# From a study's raw values to a view: filter, normalise, select, scale.

recipes <- c("log", "pearson", "proportion", "clr", "lsi", "none")

default_recipe <- function(kind) switch(kind, adt = "clr", atac = "lsi", "log")

# One recipe for each modality. `normalize` may name some of them, or give all in order.
resolve_recipes <- function(normalize, study, default = default_recipe) {
  names <- names(study$modalities)
  chosen <- vapply(study$modalities, \(modality) default(modality$kind), character(1))
  given <- per_modality(normalize, names)
  for (name in names(given)) {
    chosen[[name]] <- match_choice(given[[name]] %||% chosen[[name]], recipes, arg = "normalize")
  }
  chosen
}

per_modality <- function(value, names, arg = rlang::caller_arg(value)) {
  if (is.null(value)) {
    return(list())
  }
  if (rlang::is_named(value)) {
    check_known(names(value), names, "modality")
    return(as.list(value))
  }
  if (!length(value) %in% c(1, length(names))) {
    abort_argument(value, arg, "one value, or one for each modality")
  }
  rlang::set_names(rep_len(as.list(value), length(names)), names)
}

# `features` for each modality. A character vector is always one set of names.
resolve_features <- function(features, study) {
  per_modality(
    if (is.character(features)) list(features) else features, names(study$modalities), "features"
  )
}

# `plan` is a method's way of doing it: list(n_features, rank_by, scaling, min_detected).
prepare_view <- function(study, name, recipe, features, plan, run) {
  modality <- study$modalities[[name]]
  check_values(modality, name, recipe)
  keep <- candidate_features(modality, features, recipe, plan$min_detected)
  view <- with_features(normalized_view(study, name, recipe, run), keep)
  detected <- rowSums(modality$raw$detected)[keep]

  wanted <- if (is.null(features) && !recipe %in% c("none", "lsi")) plan$n_features else features
  if (is.numeric(wanted) && wanted < length(keep)) {
    scores <- if (recipe == "none") {
      feature_variances(study, view, run)
    } else {
      plan$rank_by(study, view, run)
    }
    best <- sort(order(-scores)[seq_len(wanted)])
    view <- with_features(view, best)
    detected <- detected[best]
  }
  view$dense <- sum(detected) > 0.5 * length(detected) * n_spots(study)
  # A cohort's values stay with the workers, a section at a time.
  if (is.null(study$cohort)) {
    packed <- if (view$dense) 4 * length(detected) * n_spots(study) else 8 * sum(detected)
    check_memory(packed + (study$bytes %||% 0) / 2)
  }

  scaling <- if (recipe == "none") plan$scaling_as_given else plan$scaling
  if (recipe == "lsi" && scaling %in% c("z", "pooled")) {
    scaling <- "centre"
  }
  if (!is.null(scaling)) {
    view <- scale_view(view, scaling, summarize_study(study, view, run))
  }
  view
}

# Indices, in input order, of the features to choose from.
candidate_features <- function(modality, features, recipe, min_detected) {
  if (is.character(features) && length(features) > 0) {
    check_known(features, modality$features, "feature")
    return(which(modality$features %in% features))
  }
  if (!is.null(features) && !(is_number(features) && features >= 1 && features %% 1 == 0)) {
    abort_argument(features, "features", "names of features, how many to select, or NULL")
  }
  detected <- rowSums(modality$raw$detected)
  if (recipe == "none") {
    return(seq_along(detected))
  }
  common <- which(detected >= max(min_detected, 1))
  if (length(common) > 1) common else which(detected > 0)
}

# "Seen in 20 spots", for tissue of any size.
seen_often <- function(study) min(20, 0.02 * n_spots(study))

# All of a modality's features, normalised but not scaled. `target` is the depth that spots are
# brought to before a logarithm.
normalized_view <- function(study, name, recipe, run, target = NULL) {
  modality <- study$modalities[[name]]
  depth <- modality$raw$totals
  view <- new_view(name, modality$features, study$batch)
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

# What a fit keeps of a view: all but what is per spot.
view_record <- function(view) {
  record <- view[intersect(c("recipe", "features", "target", "clip", feature_fields), names(view))]
  c(record, list(batch_sizes = rlang::set_names(batch_sizes(view), levels(view$batch))))
}
