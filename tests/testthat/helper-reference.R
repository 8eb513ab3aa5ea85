# The papers' formulas on dense matrices, written for plainness. They call nothing in the package.
# The tests compare the package with them, and the benchmarks time them.
# `counts` and `x` are features x spots, unless a comment says otherwise.

# Normalisation ----

dense_normalize <- function(counts, recipe) {
  counts <- as.matrix(counts)
  depth <- colSums(counts)
  shares <- sweep(counts, 2, depth, "/")
  switch(recipe,
    proportion = shares,
    log = log1p(shares * stats::median(depth)),
    clr = log1p(sweep(counts, 2, exp(colMeans(log1p(counts))), "/")),
    lsi = log1p(1e4 * shares * ncol(counts) / rowSums(counts)),
    pearson = {
      expected <- outer(rowSums(counts), depth) / sum(counts)
      residuals <- (counts - expected) / sqrt(expected + expected^2 / 100)
      pmin(pmax(residuals, -sqrt(ncol(counts))), sqrt(ncol(counts)))
    }
  )
}

# Graphs ----

# Between the rows of `points`. A spot is not its own neighbour.
dense_distances <- function(points) {
  distances <- unname(as.matrix(stats::dist(points)))
  diag(distances) <- Inf
  distances
}

# Row i marks the k nearest to spot i.
dense_nearest <- function(distances, k) t(apply(distances, 1, rank, ties.method = "first") <= k) + 0

dense_knn <- function(points, k) {
  nearest <- dense_nearest(dense_distances(points), k)
  (nearest + t(nearest)) / 2
}

dense_mutual_knn <- function(points, k) (dense_knn(points, k) == 1) + 0

dense_shared <- function(chosen, k) {
  overlap <- pmin(tcrossprod(chosen + diag(nrow(chosen))), k)
  weights <- overlap / (2 * k - overlap)
  weights * (weights >= 1 / 15) * (1 - diag(nrow(chosen)))
}

# Three spots make a triangle when no other lies inside the circle through them.
dense_delaunay <- function(points) {
  edges <- matrix(0, nrow(points), nrow(points))
  squares <- rowSums(points^2)
  for (corners in utils::combn(nrow(points), 3, simplify = FALSE)) {
    circle <- solve(cbind(points[corners, ], 1), squares[corners])
    if (all((squares > cbind(points, 1) %*% circle)[-corners])) {
      edges[corners, corners] <- 1
    }
  }
  edges * (1 - diag(nrow(points)))
}

dense_laplacian <- function(graph) diag(rowSums(graph)) - graph

# SPARK-X ----

# Features x 11 statistics, each chi-squared on as many degrees of freedom as there are axes.
dense_sparkx_statistics <- function(counts, coords) {
  centred <- scale(coords, scale = FALSE)
  in_units <- \(level) sweep(centred, 2, apply(abs(centred), 2, stats::quantile, level), "/")
  scaled <- lapply(1:5 / 5, in_units)
  kernels <- c(list(centred), lapply(scaled, \(s) exp(-s^2 / 2)), lapply(scaled, \(s) cospi(2 * s)))
  values <- scale(t(as.matrix(counts)), scale = FALSE)
  explained <- \(kernel) colSums(qr.fitted(qr(cbind(1, kernel)), values)^2) / colSums(values^2)
  nrow(values) * vapply(kernels, explained, numeric(ncol(values)))
}

dense_cauchy <- function(p) 0.5 - atan(rowMeans(tanpi(0.5 - p))) / pi

# JGR-NMF ----

# Eq. 3 and 4, or shared neighbours among the spots that Eq. 3 keeps.
dense_adaptive_graph <- function(points, k_max, sigma, weighting = "shared") {
  distances <- dense_distances(points)
  nearest <- dense_nearest(distances, k_max)
  roots <- ifelse(nearest == 1, sqrt(distances), 0)
  limit <- rowSums(roots) / (k_max - 1 + abs(sigma))
  probability <- nearest * pmax(1 - roots / limit, 0)
  kept <- probability > 0
  switch(weighting,
    shared = dense_shared(kept, k_max),
    mutual = (kept & t(kept)) * (probability + t(probability)) / 2
  )
}

# Communities and isolated spots at each value of `grid`, and the value before the first jump.
dense_sigma <- function(points, k_max = 20, weighting = "shared", grid = 1:9 / 10) {
  count <- function(sigma) {
    weights <- dense_adaptive_graph(points, k_max, sigma, weighting)
    graph <- igraph::graph_from_adjacency_matrix(weights, "undirected", weighted = TRUE)
    communities <- length(igraph::cluster_louvain(graph, resolution = 0.8))
    data.frame(sigma, communities, isolated = sum(rowSums(weights) == 0))
  }
  table <- do.call(rbind, lapply(grid, count))
  chosen <- c(which(diff(table$communities) > 5), rev(which(table$isolated == 0)), 1)[[1]]
  list(sigma = grid[[chosen]], grid = table)
}

# Updates (19) and (20), where `graph` is the weighted sum of both graphs.
dense_nmf_updates <- function(x, w, h, graph, max_iter, tol = 0) {
  degrees <- diag(rowSums(graph))
  for (iteration in seq_len(max_iter)) {
    before <- h
    w <- w * tcrossprod(x, h) / (w %*% tcrossprod(h))
    h <- h * (crossprod(w, x) + h %*% graph) / (crossprod(w) %*% h + h %*% degrees)
    if (max(abs(h - before)) < tol) {
      break
    }
  }
  list(w = w, h = h, iterations = iteration)
}

# Eq. 10.
dense_nmf_objective <- function(x, w, h, graph) {
  sum((x - w %*% h)^2) + sum(h %*% dense_laplacian(graph) * h)
}

# Algorithm 1 from the scaled matrix to domains, with the authors' rank and stopping rule.
dense_jgrnmf <- function(x, coords, n_domains, rank = 50, alpha_spatial = 1,
                         alpha_expression = 0.1) {
  points <- stats::prcomp(t(x), rank. = 50)$x
  graph <- alpha_spatial * dense_mutual_knn(coords, 6) +
    alpha_expression * dense_adaptive_graph(points, 20, dense_sigma(points)$sigma)
  uniform <- \(rows, columns) matrix(stats::runif(rows * columns), rows)
  fit <- dense_nmf_updates(x, uniform(nrow(x), rank), uniform(rank, ncol(x)), graph, 500, 0.05)
  stats::kmeans(t(fit$h), n_domains, iter.max = 100, nstart = 100)$cluster
}

# GraphPCA ----

# Here `x` is spots x features, and `graph` has its strength in it.
dense_graphpca <- function(x, graph, rank) {
  smoothed <- solve(diag(nrow(x)) + dense_laplacian(graph), x)
  gram <- crossprod(x, smoothed)
  w <- eigen(gram, symmetric = TRUE)$vectors[, seq_len(rank), drop = FALSE]
  list(w = w, z = smoothed %*% w, gram = gram)
}

# SMODEL ----

# Eq. 2 and 3: row i holds the weights of the k most similar to i.
dense_decaying <- function(similarity, k) {
  diag(similarity) <- -Inf
  place <- t(apply(-similarity, 1, rank, ties.method = "first"))
  kept <- ifelse(place <= k, similarity, 0)
  0.5^(place - 1) * kept / rowSums(kept)
}

# Eq. 1 to 4.
dense_impute <- function(x, coords, k) {
  cosines <- tcrossprod(x / sqrt(rowSums(x^2)))
  from_spots <- tcrossprod(x, dense_decaying(1 / dense_distances(coords), k))
  ifelse(x == 0, pmax(from_spots, dense_decaying(cosines, k) %*% x), x)
}

# Eq. 6 to 11: list(weights, graph). Spots that tie for the last of the `tau` places share them.
dense_ensemble <- function(bases, tau) {
  together <- lapply(bases, \(labels) outer(labels, labels, \(a, b) (a == b) %in% TRUE))
  combine <- function(weights) {
    term <- \(total, d) total + tcrossprod(sqrt(weights[, d])) * together[[d]]
    Reduce(term, seq_along(together), 0)
  }
  nearest <- function(row) {
    last <- -sort(-row, partial = tau)[[tau]]
    tied <- abs(row - last) < 1e-9
    above <- row > last & !tied
    above + tied * (tau - sum(above)) / sum(tied)
  }
  graph <- Reduce(`+`, together) / length(together)
  for (round in seq_len(20)) {
    near <- t(apply(graph, 1, nearest))
    jaccard <- function(same) {
      shared <- rowSums(near * same)
      shared / (tau + rowSums(same) - shared)
    }
    weights <- vapply(together, jaccard, numeric(nrow(graph)))
    weights <- weights / max(weights)
    before <- graph
    graph <- combine(weights)
    if (norm(graph - before, "F") < 1e-3 * norm(before, "F")) {
      break
    }
  }
  list(weights = unname(weights), graph = graph)
}

# Eq. 12 to 15 as the authors' code has them: divided by distance, with rows that sum to one.
dense_information <- function(coords, k) {
  graph <- proportions(dense_knn(coords, k) / dense_distances(coords), 1)
  information <- pmax(log(graph * sum(graph) / outer(rowSums(graph), colSums(graph))), 0)
  (information + t(information)) / 2
}

# Eq. 17 to 28. The paper gives no start: here each W picks its first `rank` anchors, and P is the
# views' mean projection on them. Gives P, each A W, and the weights.
dense_smodel_updates <- function(views, anchors, graph, rank, max_iter, tol = 0) {
  orthonormal <- \(b) with(svd(b), tcrossprod(u, v))
  weighted_sum <- \(terms) Reduce(`+`, Map(`*`, alpha, terms))
  spots_side <- eigen(dense_laplacian(graph), symmetric = TRUE)
  alpha <- rep(1 / length(views), length(views))
  w <- lapply(anchors, \(a) diag(1, ncol(a), rank))
  loadings <- Map(\(a, w) orthonormal(a) %*% w, anchors, w)
  p <- weighted_sum(Map(crossprod, loadings, views))
  for (iteration in seq_len(max_iter)) {
    a <- Map(\(x, w) orthonormal(x %*% t(p) %*% t(w)), views, w)
    w <- Map(\(x, a) t(a) %*% (x %*% t(p)) %*% solve(tcrossprod(p)), views, a)
    loadings <- Map(`%*%`, a, w)
    rank_side <- eigen(weighted_sum(lapply(loadings, crossprod)), symmetric = TRUE)
    p <- dense_sylvester(rank_side, spots_side, weighted_sum(Map(crossprod, loadings, views)))
    before <- alpha
    alpha <- unlist(Map(\(x, b) 1 / (2 * norm(x - b %*% p, "F")), views, loadings))
    if (max(abs(alpha / before - 1)) < tol) {
      break
    }
  }
  list(p = p, loadings = loadings, alpha = alpha)
}

# Solves X P + P Y = Z, from the eigendecompositions of X and Y.
dense_sylvester <- function(x, y, z) {
  rotated <- crossprod(x$vectors, z) %*% y$vectors / outer(x$values, y$values, "+")
  x$vectors %*% tcrossprod(rotated, y$vectors)
}

# From normalised views and base clusterings to domains, with the authors' settings.
dense_smodel <- function(views, coords, bases, n_domains, rank = 20, lambda = 10, beta = 0.2,
                         k = 12, n_anchors = 100) {
  views <- lapply(views, as.matrix)
  ensemble <- dense_ensemble(bases, floor(0.556 * nrow(coords) / (n_domains + 1)))$graph
  graph <- lambda * (beta * ensemble + (1 - beta) * dense_information(coords, k))
  anchors <- lapply(views, \(x) t(stats::kmeans(t(x), min(n_anchors, nrow(x)), 50)$centers))
  fit <- dense_smodel_updates(views, anchors, graph, rank, max_iter = 50, tol = 1e-4)
  stats::kmeans(t(fit$p), n_domains, iter.max = 100, nstart = 50)$cluster
}
