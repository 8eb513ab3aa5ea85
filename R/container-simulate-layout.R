# Where simulated spots lie and which domain each is in. Layouts are drawn on the unit square.

simulate_sections <- function(n_sections, n_spots, n_domains, layout, resolution, follicle_size) {
  place <- if (resolution == "spot") hexagonal_lattice else scattered_cells
  sections <- replicate(n_sections, simplify = FALSE, {
    coords <- place(n_spots)
    unit <- coords / max(coords)
    domain <- switch(layout,
      layers = layout_layers(unit, n_domains),
      blobs = layout_blobs(unit, n_domains),
      follicles = layout_patches(unit, n_domains, follicle_size, n_spots / follicle_size / 5),
      rare = layout_patches(unit, n_domains, ceiling(n_spots / 50), 1),
      none = rep(1L, n_spots)
    )
    list(coords = coords, domain = domain)
  })
  coords <- do.call(rbind, lapply(sections, `[[`, "coords"))
  rownames(coords) <- paste0(resolution, seq_len(nrow(coords)))
  list(
    coords = coords,
    domain = factor(unlist(lapply(sections, `[[`, "domain"))),
    sample = gl(n_sections, n_spots, labels = paste0("section", seq_len(n_sections)))
  )
}

hexagonal_lattice <- function(n_spots, pitch = 100) {
  row_height <- sqrt(3) / 2
  n_columns <- ceiling(sqrt(n_spots * row_height))
  row <- (seq_len(n_spots) - 1) %/% n_columns
  column <- (seq_len(n_spots) - 1) %% n_columns
  pitch * cbind(x = 1 + column + row %% 2 / 2, y = 1 + row * row_height)
}

scattered_cells <- function(n_spots, spacing = 15) {
  spacing * sqrt(n_spots) * cbind(x = stats::runif(n_spots), y = stats::runif(n_spots))
}

wave <- function(along) 0.04 * sin(2 * pi * (along + stats::runif(1)))

# Bands with equal numbers of spots.
layout_layers <- function(unit, n_domains) {
  height <- rank(unit[, "y"] + wave(unit[, "x"]), ties.method = "first")
  as.integer(ceiling(height * n_domains / nrow(unit)))
}

# Voronoi cells with bent borders. Centres from k-means keep their sizes alike.
layout_blobs <- function(unit, n_domains) {
  scatter <- matrix(stats::runif(40 * n_domains), ncol = 2)
  centres <- stats::kmeans(scatter, n_domains, iter.max = 100)$centers
  bent <- unit + cbind(wave(unit[, "y"]), wave(unit[, "x"]))
  closeness <- tcrossprod(cbind(bent, 1), cbind(2 * centres, -rowSums(centres^2)))
  max.col(closeness, ties.method = "first")
}

# Layers, with the last domain as round patches of `size` spots: one in each tile of a square grid
# of at most `n_patches` tiles.
layout_patches <- function(unit, n_domains, size, n_patches) {
  side <- max(1, floor(sqrt(n_patches)))
  corner <- pmin(floor(unit * side), side - 1)
  tile <- as.integer(corner %*% c(1, side)) + 1L
  centres <- matrix(stats::runif(2 * side^2, 0.35, 0.65), ncol = 2)
  distance <- rowSums((unit * side - corner - centres[tile, ])^2)
  nearest_first <- order(tile, distance)
  in_patch <- nearest_first[sequence(tabulate(tile)) <= size]
  replace(layout_layers(unit, max(1, n_domains - 1)), in_patch, as.integer(n_domains))
}
