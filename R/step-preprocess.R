# From a study's raw values to a view: filter, normalise, select, scale.

# One recipe for each modality. `normalize` may name some of them, or give all in order.
resolve_recipes <- function(normalize, study, default = default_recipe) {
  chosen <- vapply(study$modalities, \(modality) default(modality$kind), character(1))
  given <- per_modality(normalize, measured_names(study))
  for (name in names(given)) {
    chosen[[name]] <- match_choice(given[[name]] %||% chosen[[name]], recipes, arg = "normalize")
  }
  replace(chosen, setdiff(names(chosen), measured_names(study)), "none")
}

# The modalities but for cell types, which need no settings.
measured_names <- function(study) names(Filter(Negate(is_cell_types), study$modalities))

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
    if (is.character(features)) list(features) else features, measured_names(study), "features"
  )
}

# A method's way of doing it. `rank_by(study, view, run)` scores the features, of which the best
# `n_features` are kept. `scaling` is one of scale_view()'s, and `scaling_as_given` that of values
# which are not normalised here. `recipe_for` gives the default recipe for a kind of modality.
new_plan <- function(n_features, rank_by, scaling, min_detected, scaling_as_given = NULL,
                     recipe_for = default_recipe) {
  mget(names(formals()))
}

# A view of each modality. `settings` holds the user's `normalize` and `features`.
prepare_views <- function(study, settings, plan, run) {
  recipes <- resolve_recipes(settings$normalize, study, plan$recipe_for)
  features <- resolve_features(settings$features, study)
  views <- lapply(rlang::set_names(names(study$modalities)), function(name) {
    recipe <- recipes[[name]]
    view <- select_view(study, name, plan, run, recipe = recipe, features = features[[name]])
    view$matching <- if (name %in% measured_names(study)) match_batches(study, view, run)
    correct_and_scale(study, view, view_scaling(recipe, plan), run)
  })
  report_normalisation(study, recipes[measured_names(study)], settings$normalize)
  views
}

view_scaling <- function(recipe, plan) {
  scaling <- if (recipe == "none") plan$scaling_as_given else plan$scaling
  if (recipe == "lsi" && scaling == "z") "centre" else scaling
}

# A view that takes all spots for one batch.
prepare_view <- function(study, name, plan, run, recipe, features = NULL) {
  view <- select_view(study, name, plan, run, recipe = recipe, features = features)
  scaling <- view_scaling(recipe, plan)
  if (is.null(scaling)) view else scale_view(view, scaling, summarize_study(study, view, run))
}

# The normalised view of the features that the plan selects.
select_view <- function(study, name, plan, run, recipe, features) {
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
  view$asked_for <- features
  view$dense <- sum(detected) > 0.5 * length(detected) * n_spots(study)
  # A cohort's values stay with the workers, a section at a time.
  if (!is_cohort_study(study)) {
    packed <- if (view$dense) 4 * length(detected) * n_spots(study) else 8 * sum(detected)
    check_memory(packed + (study$bytes %||% 0) / 2)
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

describe_recipes <- function(records) {
  counts <- lengths(lapply(records, `[[`, "features"))
  recipes <- vapply(records, `[[`, character(1), "recipe")
  paste(sprintf('%d of %s, by "%s"', counts, names(records), recipes), collapse = "; ")
}
