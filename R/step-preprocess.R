# From a study's raw values to a view: filter, normalise, select, scale.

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
  lapply(rlang::set_names(names(study$modalities)), function(name) {
    prepare_view(study, name, plan, run, recipe = recipes[[name]], features = features[[name]])
  })
}

prepare_view <- function(study, name, plan, run, recipe, features = NULL) {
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

# A record of several batches as that of one, their mean.
pooled_record <- function(record) {
  record[feature_fields] <- lapply(record[feature_fields], \(field) {
    field %*% proportions(record$batch_sizes)
  })
  record
}

# What a fit keeps of a view: all but what is per spot.
view_record <- function(view) {
  record <- view[intersect(c("recipe", "features", "target", "clip", feature_fields), names(view))]
  c(record, list(batch_sizes = rlang::set_names(batch_sizes(view), levels(view$batch))))
}

describe_recipes <- function(records) {
  counts <- lengths(lapply(records, `[[`, "features"))
  recipes <- vapply(records, `[[`, character(1), "recipe")
  paste(sprintf('%d of %s, by "%s"', counts, names(records), recipes), collapse = "; ")
}
