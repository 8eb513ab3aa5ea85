# Slingshot's simultaneous principal curves. A curve is a matrix with a row for each of its points.

fit_curves <- function(embedding, domain, lineages, shapes, run, max_iter = 10, tol = 1e-3) {
  # Each domain gives at least a few spots, however small its share.
  share <- min(5000 / sum(!is.na(domain)), 1)
  spots <- unlist(lapply(split(seq_along(domain), domain), function(members) {
    even_sample(members, max(ceiling(share * length(members)), 20))
  }))
  points <- embedding[spots, , drop = FALSE]
  domain <- domain[spots]

  # The first curves join the centres, and run on past both ends as far as spots lie.
  centres <- do.call(rbind, lapply(shapes, `[[`, "centre"))
  curves <- lapply(lineages, function(lineage) centres[lineage, , drop = FALSE])
  placed <- place_spots(points, domain, lineages, curves, run)
  for (iteration in seq_len(max_iter)) {
    grid <- seq(0, max(placed$pseudotime, na.rm = TRUE), length.out = 60)
    smoothed <- lapply(rlang::set_names(names(lineages)), function(lineage) {
      smooth_curve(points, placed$pseudotime[, lineage], placed$weights[, lineage], grid)
    })
    curves <- shrink_curves(smoothed, lineages, placed$pseudotime, grid)
    previous <- placed$loss
    placed <- place_spots(points, domain, lineages, curves, run)
    if (abs(previous - placed$loss) <= tol * previous) {
      break
    }
  }
  curves
}

# Projects spots on the curves of their domain's lineages.
place_spots <- function(points, domain, lineages, curves, run) {
  pseudotime <- distance <- matrix(
    NA_real_, nrow(points), length(lineages),
    dimnames = list(NULL, names(lineages))
  )
  members <- split(seq_along(domain), domain)
  for (k in seq_along(lineages)) {
    placed <- place_on_curve(points, members[lineages[[k]]], curves[[k]], run)
    spots <- unlist(members[lineages[[k]]], use.names = FALSE)
    pseudotime[spots, k] <- placed$pseudotime - min(placed$pseudotime)
    distance[spots, k] <- placed$distance
  }
  weights <- lineage_weights(distance)
  list(pseudotime = pseudotime, weights = weights, loss = sum(weights * distance, na.rm = TRUE))
}

# A spot goes no further than the centres of the domains before and after its own. Otherwise, where
# a curve bends back, spots of the last domain would land near the start.
place_on_curve <- function(points, members, curve, run) {
  arc <- c(0, cumsum(sqrt(rowSums(diff(curve)^2))))
  nearest_row <- function(spots) {
    which.min(colSums((t(curve) - colMeans(points[even_sample(spots, 1000), , drop = FALSE]))^2))
  }
  anchors <- c(1, cummax(vapply(members, nearest_row, integer(1))), nrow(curve))
  placed <- lapply(seq_along(members), function(k) {
    first <- min(anchors[[k]], nrow(curve) - 1)
    rows <- first:max(anchors[[k + 2]], first + 1)
    path <- curve[rows, , drop = FALSE]
    if (k %in% c(1, length(members))) {
      path <- stretch_ends(path)
    }
    placed <- call_core(
      "project_on_path", points = points, spots = members[[k]], path = path, run = run
    )
    lead <- sqrt(sum((path[1, ] - curve[first, ])^2))
    cbind(arc[[first]] - lead + placed[, 1], placed[, 2])
  })
  placed <- do.call(rbind, placed)
  list(pseudotime = placed[, 1], distance = placed[, 2])
}

# As in Slingshot, a curve runs on past each end by twice its last step.
stretch_ends <- function(path) {
  last <- nrow(path)
  rbind(3 * path[1, ] - 2 * path[2, ], path, 3 * path[last, ] - 2 * path[last - 1, ])
}

# A spot that lineages share counts for less in those whose curve is far from it.
lineage_weights <- function(distance) {
  inside <- which(!is.na(distance))
  weights <- replace(distance, TRUE, 0)
  quantile <- order(order(distance[inside])) / (length(inside) + 1)
  weights[inside] <- 1 - quantile^2
  weights / pmax(rowSums(weights), .Machine$double.xmin)
}

# Regresses every component on pseudotime, with Slingshot's five degrees of freedom. All curves take
# their points from one grid, so that the same row means the same pseudotime in each.
smooth_curve <- function(points, pseudotime, weights, grid) {
  members <- which(weights > 0)
  end <- max(pseudotime[members], grid[[2]])
  basis <- function(at) {
    splines::ns(at, knots = end * 1:3 / 4, Boundary.knots = c(0, end), intercept = TRUE)
  }
  design <- basis(pseudotime[members])
  centre <- colMeans(points[members, , drop = FALSE])
  centred <- sweep(points[members, , drop = FALSE], 2, centre)
  # The penalty on bending is slight, and keeps the curve straight across a gap between domains.
  bending <- crossprod(diff(basis(seq(0, end, length.out = 9)), differences = 2))
  coefficients <- solve(
    crossprod(design, weights[members] * design) + 1e-3 * length(members) * bending,
    crossprod(design, weights[members] * centred)
  )
  sweep(basis(grid[grid <= end]) %*% coefficients, 2, centre, "+")
}

# At each fork, from the leaves to the root, pulls the curves that pass it towards their mean: fully
# at the start, and less and less over the pseudotimes of the spots that they share.
shrink_curves <- function(curves, lineages, pseudotime, grid) {
  for (fork in lineage_forks(lineages)) {
    shared <- stats::complete.cases(pseudotime[, fork])
    rows <- seq_len(min(vapply(curves[fork], nrow, integer(1))))
    trunk <- Reduce(`+`, lapply(curves[fork], function(curve) curve[rows, ])) / length(fork)
    for (k in fork) {
      whiskers <- grDevices::boxplot.stats(pseudotime[shared, k])$stats[c(1, 5)]
      width <- max(min(whiskers[[2]], grid[[length(rows)]]) - whiskers[[1]], grid[[2]])
      progress <- pmin(pmax((grid[rows] - whiskers[[1]]) / width, 0), 1)
      pull <- 1 - progress + sin(2 * pi * progress) / (2 * pi)
      curves[[k]][rows, ] <- pull * trunk + (1 - pull) * curves[[k]][rows, ]
    }
  }
  curves
}

# The sets of lineages that run together through some domain, smallest first.
lineage_forks <- function(lineages) {
  through <- split(rep(seq_along(lineages), lengths(lineages)), unlist(lineages))
  forks <- unique(through[lengths(through) > 1])
  forks[order(lengths(forks))]
}
