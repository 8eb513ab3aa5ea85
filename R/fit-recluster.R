#' Cluster again, without refitting
#'
#' Gives another number of domains, uses another method or another reduction, or splits one domain.
#'
#' @param x A Seurat or SpatialExperiment object, a list of them, or a fit.
#' @param n_domains The number of domains, or `"auto"`. With `within`, the number of parts.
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
  result <- result_to_cluster(x, name, reduction)
  by_consensus <- is.null(reduction) && identical(result$fit$method, "cantons")
  method <- method %||% if (by_consensus) "consensus" else "kmeans"
  method <- match_choice(method, c("kmeans", "gmm", "leiden", "consensus"))
  name <- name %||% result$name %||% reduction
  check_result_name(x, name, reduction = FALSE)

  rows <- if (is.null(reduction)) rows_in_fit(result)
  study <- study_to_cluster(x, result, rows, within, refine, run)
  views <- if (method == "consensus" && !is.null(rows) && !is.null(result$fit$broad)) {
    lapply(result$fit[c("sharp", "broad")], take_rows, rows[study$spots])
  } else {
    list(broad = as_double(unname(result$embedding[study$spots, , drop = FALSE])))
  }
  check_enough_spots(n_domains, views$broad, NULL)
  clusters <- cluster_points(views, n_domains, method, study, run)
  if (refine) {
    neighbours <- neighbour_graph(study, "distances", vote_neighbours, run)
    clusters$labels <- majority_vote(clusters$labels, neighbours)
  }
  fields <- as_domain_fields(clusters, study)
  if (!is.null(within)) {
    fields <- split_domain(result, fields, as.character(within))
  }
  write_clusters(x, name, result, fields, clusters, reduction)
}

# Each spot's row in the fit, known by its embedding, or NULL if some spot has none there.
rows_in_fit <- function(result) {
  fitted <- result$fit$embedding
  if (!identical(ncol(fitted), ncol(result$embedding))) {
    return(NULL)
  }
  if (same_values(fitted, result$embedding)) {
    return(seq_len(nrow(fitted)))
  }
  rows <- match_names(row_fingerprints(result$embedding), row_fingerprints(fitted))
  if (!anyNA(rows[!is.na(result$embedding[, 1])])) rows
}

# list(labels, confidence, evidence), from list(sharp, broad). All but the consensus use the second.
cluster_points <- function(views, n_domains, method, study, run) {
  needs_graph <- !study$unplaced && (is_auto(n_domains) || method == "consensus")
  graph <- if (needs_graph) neighbour_graph(study, "knn", 6, run)
  choice <- if (is_auto(n_domains)) choose_n_domains(views, graph, run)
  k <- choice$n_domains %||% n_domains
  clusters <- switch(
    method,
    kmeans = kmeans_clusters(views$broad, k, run),
    gmm = mixture_clusters(views$broad, k, run),
    leiden = leiden_clusters(views$broad, k, run),
    consensus = consensus_clusters(views, k, graph, run)
  )
  c(clusters, list(evidence = choice$evidence))
}

# The result called `name`, or else the latest, with `reduction` as its embedding if one is named.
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
  result
}

study_to_cluster <- function(x, result, rows, within, refine, run) {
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
  study <- placed_study(
    positions, present, content, run, if (!is.null(rows)) result$fit$place[rows]
  )
  if (refine && study$unplaced) {
    abort_cantons("{.arg refine} needs the spots' positions, and {.arg x} has none.", "coords")
  }
  study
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

# The first test is the usual case, and copies nothing.
same_values <- function(a, b) identical(a, b) || identical(unname(a), unname(b))

# A fit that is clustered again from its own embedding is kept in step with its labels.
write_clusters <- function(x, name, result, fields, clusters, reduction) {
  fit <- result$fit
  current <- is.null(reduction) && same_values(fit$embedding, result$embedding)
  if (!inherits(x, "cantons_fit") && !(current && name == fit$params$name)) {
    return(write_domains(x, name, fields$domain, fields$confidence, result$name, reduction))
  }
  changes <- c(fields, list(evidence = clusters$evidence, domain_view_weights = NULL))
  fit[names(changes)] <- changes
  fit$params[c("name", "n_domains")] <- list(name, nlevels(fields$domain))
  fit$params$view <- clusters$view
  if (inherits(x, "cantons_fit")) fit else write_fit(x, fit)
}
