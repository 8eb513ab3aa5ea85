# How far apart spots lie, and whether they form a grid. Offsets in the plane are complex numbers.

# list(width, tile). `width` is the typical distance to the fourth nearest spot: a grid's pitch, and
# for scattered cells about what covers the tissue. `tile` has the corners of the area around each
# spot of a grid, and is NULL for other spots.
spot_spacing <- function(x, y) {
  k <- 6L
  found <- call_core(
    "nearest_offsets",
    x = x, y = y, probes = even_sample(seq_along(x), 25), k = k, run = single_thread
  )
  offsets <- matrix(complex(real = found$x, imaginary = found$y), k)
  n_found <- min(sum(!is.na(offsets[, 1])), 4)
  if (n_found == 0) {
    return(list(width = 1))
  }
  grid <- if (n_found == 4) find_grid(offsets)
  # Tiles grow by as much as their spots are off the grid, which closes the cracks.
  tile <- if (!is.null(grid)) tile_corners(grid$steps) * (1 + grid$slack)
  width <- stats::median(Mod(offsets[n_found, ]))
  # The chance gaps between cells that are too small to make out would be mere speckle.
  is_speck <- is.null(grid) && width < max(max(x) - min(x), max(y) - min(y)) / 80
  list(width = if (is_speck) 1.6 * width else width, tile = tile)
}

# The square, oblong or hexagonal grid, at any angle, on which the `offsets` lie, or NULL. Each
# column has one spot's nearest neighbours.
find_grid <- function(offsets) {
  grids <- lapply(seq(1, ncol(offsets), by = 3), function(probe) {
    around <- offsets[, probe]
    across <- which(abs(sin(Arg(around / around[[1]]))) > 0.5)
    if (length(across) > 0) fit_grid(c(offsets[1:4, ]), around[c(1, across[[1]])])
  })
  shares <- vapply(grids, \(grid) grid$share %||% 0, numeric(1))
  if (max(shares) >= 0.75) grids[[which.max(shares)]]
}

# From a guess at a grid's two shortest `steps`: better ones, the `share` of `offsets` that lead to
# a next spot on it, and the `slack` by which they miss, in steps.
fit_grid <- function(offsets, steps) {
  near <- offsets[Mod(offsets) < 1.6 * Mod(steps[[2]])]
  fitted <- qr.coef(qr(grid_multiples(near, steps)), cbind(Re(near), Im(near)))
  if (anyNA(fitted)) {
    return(NULL)
  }
  steps <- complex(real = fitted[, 1], imaginary = fitted[, 2])
  miss <- Mod(near - grid_multiples(near, steps) %*% steps) / Mod(steps[[1]])
  # Printed spots are a little off their grid.
  miss <- miss[which(miss < 0.2)]
  list(steps = steps, share = length(miss) / length(offsets), slack = max(miss, 0))
}

# How many of each step lead nearest to each offset.
grid_multiples <- function(offsets, steps) {
  cross <- \(a, b) Im(Conj(a) * b)
  multiples <- cbind(cross(offsets, steps[[2]]), cross(steps[[1]], offsets))
  round(multiples / cross(steps[[1]], steps[[2]]))
}

# Each corner is equally far from a spot and two of its six neighbours.
tile_corners <- function(steps) {
  if (Re(steps[[2]] / steps[[1]]) < 0) {
    steps[[2]] <- -steps[[2]]
  }
  half <- c(steps, steps[[2]] - steps[[1]])
  from <- c(half, -half)
  to <- from[c(2:6, 1)]
  from * to * Conj(from - to) / (Conj(from) * to - from * Conj(to))
}
