#' Score domains against known labels and in their embedding
#'
#' Computes the measures of the JGR-NMF, GraphPCA and SMODEL papers, in memory linear in the number
#' of spots. A spot whose domain or true label is `NA` or blank is left out of the measures that
#' need that label.
#'
#' @param x A Seurat object or SpatialExperiment with domains, a list of them, a `cantons_fit`, or
#'   a vector of labels.
#' @param truth The known labels: a vector with one entry per spot, or the name of a metadata
#'   column. A vector named by spot is matched by name. With `NULL`, only `silhouette` and
#'   `davies_bouldin` are computed.
#' @param name The result to use. The default is the latest.
#' @param threads The number of threads. The default is every available core.
#'
#' @returns A data frame with one row. Higher is better, except for `davies_bouldin`. A measure
#'   that is undefined is `NA`, as the last three are for a vector of labels, which has no
#'   embedding.
#'   * `ari`: the adjusted Rand index.
#'   * `nmi`: mutual information over the arithmetic mean of the two entropies.
#'   * `purity`: the share of spots that carry their domain's commonest true label.
#'   * `homogeneity`: the share of the true labels' entropy that the domains explain.
#'   * `accuracy`: the share of spots that agree under the best one-to-one pairing of domains with
#'     true labels.
#'   * `f_score`: the harmonic mean of precision and recall over pairs of spots, where a pair is
#'     positive if it shares a label.
#'   * `silhouette`: the domains' mean silhouette width in the embedding.
#'   * `davies_bouldin`: the domains' Davies-Bouldin index in the embedding.
#'   * `pseudo_r2`: McFadden's adjusted pseudo-R-squared of a multinomial regression of the true
#'     labels on the embedding.
#'
#'   Past 20,000 spots, `silhouette` and `pseudo_r2` come from an evenly spaced sample of spots.
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 400, n_genes = 60, n_domains = 3)
#' fit <- run_graphpca(tissue$counts, n_domains = 3, coords = tissue$coords)
#' score_domains(fit, tissue$domain)
#'
#' score_domains(c(1, 1, 2, 2, 2), c("cortex", "cortex", "cortex", "medulla", NA))
score_domains <- function(x, truth = NULL, name = NULL, threads = NULL) {
  threads <- resolve_threads(threads)
  if (is_label_vector(x)) {
    result <- list(domain = as_labels(x), spot_names = names(x))
  } else {
    result <- read_domains(x, name)
  }
  scores <- list(
    ari = NA_real_, nmi = NA_real_, purity = NA_real_, homogeneity = NA_real_, accuracy = NA_real_,
    f_score = NA_real_, silhouette = NA_real_, davies_bouldin = NA_real_, pseudo_r2 = NA_real_
  )
  if (!is.null(truth) || is_label_vector(x)) {
    truth <- read_labels(x, truth, spot_set(result$spot_names, length(result$domain)))
    scores <- utils::modifyList(scores, agreement_scores(result$domain, truth))
  }
  if (!is.null(result$embedding)) {
    separation <- embedding_scores(result$embedding, result$domain, truth, threads)
    scores <- utils::modifyList(scores, separation)
  }
  as.data.frame(scores)
}

# Every measure of agreement is a function of the contingency table, which is kept sparse.
agreement_scores <- function(domain, truth) {
  both <- !is.na(domain) & !is.na(truth)
  if (!any(both)) {
    abort_cantons("No spot has both a domain and a label in {.arg truth}.", "mismatch")
  }
  table <- Matrix::sparseMatrix(as.integer(domain)[both], as.integer(truth)[both], x = 1)
  cells <- Matrix::mat2triplet(table)
  domain_sizes <- Matrix::rowSums(table)
  truth_sizes <- Matrix::colSums(table)
  n_spots <- sum(both)

  pairs <- function(sizes) sum(choose(sizes, 2))
  mean_pairs <- (pairs(domain_sizes) + pairs(truth_sizes)) / 2
  chance_pairs <- pairs(domain_sizes) * (pairs(truth_sizes) / max(pairs(n_spots), 1))
  entropies <- entropy(domain_sizes) + entropy(truth_sizes)
  information <- max(entropies - entropy(cells$x), 0)
  list(
    ari = agreement_ratio(pairs(cells$x) - chance_pairs, mean_pairs - chance_pairs),
    nmi = agreement_ratio(information, entropies / 2),
    purity = sum(tapply(cells$x, cells$i, max)) / n_spots,
    homogeneity = agreement_ratio(information, entropy(truth_sizes)),
    accuracy = best_pairing(cells, dim(table)) / n_spots,
    f_score = agreement_ratio(pairs(cells$x), mean_pairs)
  )
}

# A denominator is zero only where there is nothing to disagree about, such as one label for all.
agreement_ratio <- function(achieved, possible) {
  if (possible == 0) 1 else min(achieved / possible, 1)
}

entropy <- function(sizes) {
  shares <- sizes[sizes > 0] / sum(sizes)
  -sum(shares * log(shares))
}

# The most spots that a one-to-one pairing of the table's rows and columns can cover.
best_pairing <- function(cells, dim) {
  graph <- igraph::make_bipartite_graph(
    types = rep(c(FALSE, TRUE), dim),
    edges = rbind(cells$i, dim[[1]] + cells$j)
  )
  igraph::max_bipartite_match(graph, weights = cells$x)$matching_weight
}

embedding_scores <- function(embedding, domain, truth, threads) {
  embedded <- !is.na(embedding[, 1])
  domain <- drop_levels(replace(domain, !embedded, NA))
  scores <- list()
  if (nlevels(domain) > 1) {
    labelled <- which(!is.na(domain))
    scores$silhouette <- mean_silhouette(take_rows(embedding, labelled), domain[labelled], threads)
    scores$davies_bouldin <- davies_bouldin(embedding, domain)
  }
  if (!is.null(truth)) {
    spots <- even_sample(which(embedded & !is.na(truth)), 20000)
    scores$pseudo_r2 <- pseudo_r2(take_rows(embedding, spots), droplevels(truth[spots]), threads)
  }
  scores
}

davies_bouldin <- function(embedding, domain) {
  centres <- matrix(0, nlevels(domain), ncol(embedding))
  scatter <- numeric(nlevels(domain))
  members <- split(seq_along(domain), domain)
  for (k in seq_along(members)) {
    points <- t(embedding[members[[k]], , drop = FALSE])
    centres[k, ] <- rowMeans(points)
    scatter[[k]] <- mean(sqrt(colSums((points - centres[k, ])^2)))
  }
  similarity <- outer(scatter, scatter, "+") / as.matrix(stats::dist(centres))
  diag(similarity) <- 0
  mean(apply(similarity, 1, max))
}

pseudo_r2 <- function(embedding, truth, threads = NULL) {
  if (nlevels(truth) < 2) {
    return(NA_real_)
  }
  # An orthogonal basis spans the same models, and has the unit scale that the core expects.
  decomposition <- qr(cbind(1, embedding))
  basis <- qr.Q(decomposition)[, seq_len(decomposition$rank), drop = FALSE] * sqrt(length(truth))
  # nnet::multinom() finds the same, but many times more slowly.
  mean_loss <- call_core(
    "multinomial_loss",
    predictors = basis, labels = truth, n_classes = nlevels(truth), run = new_run(threads = threads)
  )
  n_parameters <- ncol(basis) * (nlevels(truth) - 1)
  1 - (mean_loss + n_parameters / length(truth)) / entropy(tabulate(truth))
}
