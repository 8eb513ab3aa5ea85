#' Cluster again, without refitting
#'
#' Gives another number of domains, uses another method or another reduction, or splits one domain.
#'
#' @param x A Seurat or SpatialExperiment object, a list of them, or a fit.
#' @param n_domains The number of domains, or `"auto"`, `"coarse"` or `"fine"` for the levels that
#'   `plot(fit)` shows. With `within`, the number of parts.
#' @param method `"kmeans"`; `"gmm"`, a Gaussian mixture with one shared covariance; `"leiden"`, on
#'   20 shared nearest neighbours, at the resolution that gives `n_domains`; or `"consensus"`, as in
#'   [find_domains()]. The default is the method that the fit used. Past 20,000 spots, Leiden runs
#'   once at a high resolution, and the search then merges those communities.
#' @param refine Whether to relabel each spot once by the majority of its 15 nearest in space.
#' @param reduction The name of any reduction, such as Harmony's. By default, the result's own.
#' @param within The label of a domain to split. Its parts are labelled `<within>.1`, `<within>.2`
#'   and so on, and the other domains stay as they are.
#' @param name The result to cluster again; by default, the latest. A new name keeps the old labels,
#'   and stores the new ones beside them.
#' @inheritParams find_domains
#'
#' @return `x` with new `<name>_domain` and `<name>_confidence` columns, or the fit with new
#'   `domain` and `confidence`.
#' @export
#' @examples
#' tissue <- simulate_tissue()
#' fit <- run_graphpca(tissue$counts, coords = tissue$coords)
#' fit <- cluster_domains(fit, 3, method = "gmm", refine = TRUE)
#' table(cluster_domains(fit, 2, within = "1")$domain)
cluster_domains <- function(x, n_domains = "auto", method = NULL, refine = FALSE, reduction = NULL,
                            within = NULL, name = NULL, seed = 1, threads = NULL,
                            verbose = interactive()) {
  check_n_domains(n_domains, null = FALSE)
  check_flag(refine)
  check_string(reduction, null = TRUE)
  check_string(name, null = TRUE)
  run <- new_run(seed, threads, verbose)
  local_serial_blas()
  result <- result_to_cluster(x, name, reduction)
  method <- method %||% (if (is.null(reduction)) result$method) %||% "kmeans"
  method <- match_choice(method, c("kmeans", "gmm", "leiden", "consensus"))
  name <- name %||% result$name %||% reduction
  check_result_name(x, name, reduction = FALSE)

  study <- study_to_cluster(x, result, within, run)
  if (refine && study$unplaced) {
    abort_cantons("{.arg refine} needs the spots' positions, and {.arg x} has none.", "coords")
  }
  clusters <- cluster_result(result, study, list(n_domains = n_domains, method = method), run)
  clusters <- doubt_empty(clusters, result$fit$depth[result$rows[study$spots]] %in% 0)
  if (refine) {
    clusters <- refine_clusters(clusters, study, run)
  }
  labels <- as_domain_fields(clusters, study)
  if (!is.null(within)) {
    labels <- split_domain(result, labels, as.character(within))
    labels$colours <- changed_colours(x, result, labels$domain)
  }
  labels <- c(labels, list(method = method, refine = refine, evidence = clusters$evidence))
  write_clusters(x, name, result, labels, reduction)
}

# The result called `name`, or else the latest, with `reduction` as its embedding if one is named.
# It `is_fitted` if that embedding is still the fit's own.
result_to_cluster <- function(x, name, reduction) {
  known <- if (holds_objects(x)) result_names(as_containers(x)[[1]])
  result <- find_result(x, if (isTRUE(name %in% known)) name, required = is.null(reduction))
  if (!is.null(reduction)) {
    result$embedding <- read_reduction(x, reduction)
  }
  check_embedded(result)
  largest <- max(-Inf, result$embedding, -min(Inf, result$embedding, na.rm = TRUE), na.rm = TRUE)
  if (largest < 0 || largest > max_value^2) {
    abort_cantons("The embedding must hold numbers, and no infinite or huge ones.", "values")
  }
  result$is_fitted <- is.null(reduction) && !is.null(result$fit) &&
    same_values(take_rows(result$fit$embedding, result$rows), result$embedding)
  result
}

study_to_cluster <- function(x, result, within, run) {
  content <- rowSums(result$embedding)
  present <- !is.na(content)
  if (!is.null(within)) {
    check_clustered(result)
    if (length(within) != 1) {
      abort_argument(within, "within", "the label of one domain")
    }
    check_known(as.character(within), levels(drop_levels(result$domain)), "domain")
    present <- present & result$domain %in% as.character(within)
  }
  unplaced <- function(error) {
    list(coords = matrix(NA_real_, length(present), 2), sample = one_batch(length(present)))
  }
  positions <- tryCatch(domain_positions(x, result), cantons_error_no_coords = unplaced)
  place <- if (result$is_fitted) result$fit$place[result$rows]
  placed_study(positions, present, content, run, place = place)
}

split_domain <- function(result, parts, within) {
  inside <- !is.na(parts$domain)
  old <- levels(result$domain)
  # Numbers that another domain's label already has are skipped.
  new <- setdiff(paste(within, seq_len(length(old) + nlevels(parts$domain)), sep = "."), old)
  new <- new[seq_len(nlevels(parts$domain))]
  labels <- replace(as.character(result$domain), inside, new[parts$domain[inside]])
  list(
    domain = factor(labels, setdiff(append(old, new, match(within, old)), within)),
    confidence = ifelse(inside, parts$confidence, result$confidence %||% NA_real_)
  )
}

# A fit that is clustered again from its own embedding is kept in step with its labels.
write_clusters <- function(x, name, result, labels, reduction) {
  fit <- result$fit
  is_whole <- result$is_fitted && identical(result$rows, seq_len(nrow(fit$embedding)))
  if (!inherits(x, "cantons_fit") && !(is_whole && name == fit$params$name)) {
    return(write_domains(x, name, labels, from = result$name, reduction = reduction))
  }
  fields <- c(
    "domain", "confidence", "evidence", "domain_view_weights", "found", "colours", "matches"
  )
  fit[fields] <- labels[fields]
  fit$id <- labelling_id(fit)
  fit$params[c("name", "n_domains")] <- list(name, nlevels(labels$domain))
  fit$params[c("method", "refine")] <- labels[c("method", "refine")]
  write_fit(x, fit)
}

# list(labels, confidence, evidence). `settings` has `n_domains` and `method`.
cluster_result <- function(result, study, settings, run) {
  # The consensus of a large fit never needs this copy.
  delayedAssign("points", plain_rows(result$embedding, study$spots))
  check_enough_spots(settings$n_domains, result$embedding, NULL, study$spots)
  by_consensus <- settings$method == "consensus"
  needs_graph <- !study$unplaced && (by_consensus || !is.numeric(settings$n_domains))
  graph <- if (needs_graph) neighbour_graph(study, "knn", run)
  stored <- if (by_consensus && result$is_fitted) {
    stored_pictures(result$fit, result$rows[study$spots], graph, run)
  }
  source <- if (is.null(stored[["scores"]]) || is.null(graph) || result$fit$reading$own_graph) {
    given_source(stored[["labelled"]] %||% stored[["broad"]] %||% points, study, graph)
  } else {
    scores_source(stored$scores, study, graph, result$fit, run)
  }
  choice <- number_to_find(settings$n_domains, source$pictures, result, study, run)
  k <- choice$n_domains
  clusters <- switch(settings$method,
    kmeans = kmeans_clusters(points, k, run),
    gmm = mixture_clusters(points, k, run),
    leiden = leiden_clusters(points, k, run),
    consensus = {
      consensus <- consensus_labels(source$pictures, k, run)
      extend_labels(source$all_at(consensus$picture), source$rows, consensus$labels, graph, run)
    }
  )
  c(clusters, list(evidence = choice$evidence))
}

# The levels that the fit found stand, if these are still all of its spots.
number_to_find <- function(n_domains, pictures, result, study, run) {
  evidence <- if (result$is_fitted) result$fit$evidence
  if (is.numeric(n_domains)) {
    list(n_domains = n_domains)
  } else if (!is.null(evidence$level) && n_spots(study) == sum(!is.na(result$fit$place))) {
    at_level(evidence, n_domains)
  } else {
    choose_n_domains(pictures, n_domains, run)
  }
}
