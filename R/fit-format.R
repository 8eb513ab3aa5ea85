# The migration of fits that were saved in earlier formats. Every function that takes a fit
# passes it through open_fit().

open_fit <- function(fit, arg = rlang::caller_arg(fit)) {
  if (!inherits(fit, "cantons_fit")) {
    abort_argument(fit, arg, "a fit")
  }
  if (isTRUE(fit$format_version > format_version)) {
    abort_cantons(
      c(
        "This fit has format version {fit$format_version}, and this cantons reads up to version
         {format_version}.",
        i = "It was made by a newer cantons. Update the package, or fit again."
      ),
      "format_version"
    )
  }
  if (fit$format_version == 1) from_format_1(fit) else fit
}

from_format_1 <- function(fit) {
  params <- fit$params
  modalities <- names(fit$preprocessing)
  fit$reading <- list(
    modality = modalities, assay = rep_len(params[["assay"]] %||% modalities, length(modalities)),
    layer = rep_len(params[["layer"]] %||% NA_character_, length(modalities)),
    assay_named = !is.null(params[["assay"]]), coords = params[["coords"]],
    sample = params[["sample"]], batch = NULL, own_graph = params$own_graph
  )
  fit$batch <- fit$sample
  fit$preprocessing <- with_rebuilt_landmarks(fit)
  fit$pictures <- Filter(Negate(is.null), unclass(fit)[c("sharp", "broad")])
  if (fit$method == "cantons") {
    # Its lambda was eight units. Distinct domains were found, and so are predicted, at one.
    fit$params$grain_strength <- params$lambda / 8
    if (identical(params[["view"]], "sharp") && !is.null(fit$sharp)) {
      fit$params$lambda <- params$lambda / 8
      fit$pictures <- list(labelled = fit$sharp, broad = fit$broad)
    }
  }
  fit$params$method <- if (fit$method == "cantons") "consensus" else "kmeans"
  fit$sharp <- fit$broad <- fit$params$view <- NULL
  if (fit$method == "smodel" && params$algorithm == "published" && fit$convergence$iterations > 0) {
    # Only the weights' shares were kept. Eq. 28 gives their size back from the objective.
    shares <- fit$view_weights
    fit$error_weights <- shares * sum(1 / shares) / (2 * utils::tail(fit$convergence$objective, 1))
  }
  fit$id <- labelling_id(fit)
  fit$format_version <- 2L
  fit
}

# Format 1 kept no landmarks to compare new batches with. Clusters of the embedding stand in for
# them, taken back through the loadings. They are then on the view's scale, and not the counts'.
with_rebuilt_landmarks <- function(fit) {
  spots <- even_sample(which(!is.na(fit$embedding[, 1])), tuning$landmark_spots)
  points <- unname(fit$embedding[spots, , drop = FALSE])
  count <- min(tuning$landmarks, ceiling(length(spots) / tuning$landmark_size))
  labels <- number_by_size(kmeans_clusters(points, count, single_thread, restarts = 1)$labels)
  sizes <- tabulate(labels)
  rebuild <- function(record, loadings) {
    pooled <- lapply(pooled_record(record)[feature_fields], as.vector)
    scaled <- unname(tcrossprod(loadings, group_means(points, labels)))
    record$landmark_means <- pooled$centres + scaled * reciprocal(pooled$weights)
    record$by_ratio <- all(pooled$centres == 0)
    units <- pooled$weights / if (record$by_ratio) sqrt(mean(scaled^2)) else 1
    record$reference <- list(
      profiles = record$landmark_means * units, noise = array(1 / sizes[col(scaled)], dim(scaled)),
      sizes = sizes, depths = sizes, units = units, of_view = TRUE
    )
    record
  }
  Map(rebuild, fit$preprocessing, all_loadings(fit))
}

# Objects of format 1 have no column of keys. Each spot's row in the fit is then known by its
# embedding, which subsets and renamings carry along.
rows_without_keys <- function(object, fit) {
  name <- fit$params$name
  if (!name %in% container_reduction_names(object)) {
    return(match_spots(list_spots(list(object)), fit_spots(fit), needed = FALSE))
  }
  embedding <- stack_reduction(list(object), name)
  if (same_values(embedding, fit$embedding)) {
    return(seq_len(nrow(embedding)))
  }
  ends <- \(rows) complex(real = rows[, 1], imaginary = rows[, ncol(rows)])
  match(ends(embedding), ends(fit$embedding))
}
