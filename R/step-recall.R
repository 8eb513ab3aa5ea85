# What a fit keeps of a view, and the same view of other spots.

# All but what is per spot. Records of format 1 have a column of settings for each batch.
view_record <- function(view) {
  kept <- c("recipe", "features", "target", "clip", "transform", "landmark_means", "by_ratio")
  c(
    view[intersect(kept, names(view))], view$common[feature_fields],
    list(batch_sizes = sum(view$sizes > 0), reference = view$matching$reference),
    list(corrected = length(view$matching$steps) > 0)
  )
}

# A record of several batches as that of one, their mean.
pooled_record <- function(record) {
  record[feature_fields] <- lapply(record[feature_fields], \(field) {
    field %*% proportions(record$batch_sizes)
  })
  record
}

# The view that `record` describes, of a modality of another study. Unless its values are to be
# taken as `comparable`, its batches are matched with the record's reference.
recall_view <- function(study, name, record, run, comparable = FALSE) {
  modality <- study$modalities[[name]]
  shared <- shared_features(modality, record)
  check_values(modality, name, record$recipe)
  view <- normalized_view(study, name, record$recipe, run, record$target)
  view <- with_features(view, match(shared, modality$features))
  view$clip <- record$clip
  if (!comparable && !is.null(record$reference)) {
    rows <- match(shared, record$features)
    reference <- take_landmarks(record$reference, features = rows)
    reference$units <- record$reference$units[rows]
    reference$of_view <- record$reference$of_view
    view$matching <- match_batches(study, with_record(view, record), run, reference)
  }
  scale_like(study, view, record, run)
}

shared_features <- function(modality, record) {
  shared <- modality$features[modality$features %in% record$features]
  if (length(shared) < length(record$features) / 2) {
    abort_cantons(
      c(
        "{.arg newdata} has only {length(shared)} of the fit's {length(record$features)} features,
         and needs half.",
        i = "The fit has {.val {utils::head(record$features, 2)}}, and {.arg newdata}
             {.val {utils::head(modality$features, 2)}}. Are they the same kind of id?"
      ),
      "features"
    )
  }
  shared
}

with_record <- function(view, record) {
  rows <- match(view$features, record$features)
  view$batch <- one_batch(length(view$batch))
  view$transform <- record$transform %||% view$transform
  view[feature_fields] <- lapply(pooled_record(record)[feature_fields], \(field) {
    field[rows, , drop = FALSE]
  })
  view
}

# The view with the record's scaling, corrected as its own `matching` says.
scale_like <- function(study, view, record, run) {
  view <- with_record(view, record)
  view$common <- view[feature_fields]
  if (length(view$matching$steps) == 0) {
    return(view)
  }
  known <- record$landmark_means[match(view$features, record$features), , drop = FALSE]
  apply_correction(view, batch_correction(study, view, run, record$by_ratio, known))
}
