# Simulated single cells in shapes that simulate_tissue() lacks, drawn with its own steps. They use
# the caller's random numbers. Positions are in um, and a cell takes up 100 um^2.

scatter_cells <- function(n, side = 10 * sqrt(n)) {
  matrix(stats::runif(2 * n, 0, side), ncol = 2, dimnames = list(NULL, c("x", "y")))
}

equal_bands <- function(values, n) {
  as.integer(pmax(ceiling(n * ((values - min(values)) / diff(range(values)))), 1))
}

nearest_of <- function(centres, coords) RANN::nn2(centres, coords, k = 1)$nn.idx[, 1]

# Cell types x cells. Of a domain's cells, `purity` (one number, or one for each domain) are of its
# own type. The others are of four types that all domains share.
draw_types <- function(domain, purity = 0.7) {
  purity <- rep_len(purity, max(domain))
  shared <- matrix((1 - purity) / 4, 4, length(purity), byrow = TRUE)
  simulate_cells(rbind(diag(purity, length(purity)), shared), domain, 1)
}

# A section from each spot's `shares` of cell types. `depth` is one number, or one for each spot.
# `batch_sd` is the standard deviation of each gene's log factor in each `sample`.
measure_tissue <- function(coords, domain, shares = draw_types(domain), sample = NULL,
                           n_genes = 200, depth = 150, batch_sd = 0) {
  colnames(shares) <- rownames(coords) <- paste0("s", seq_along(domain))
  section <- factor(sample %||% rep(1, length(domain)))
  types <- simulate_cell_types(paste0("gene", seq_len(n_genes)), nrow(shares), effect = 2.5)
  rates <- simulate_rates(types$profiles, shares, section, depth, batch_effect = 0)
  factors <- replicate(nlevels(section), stats::rlnorm(n_genes, sdlog = batch_sd))
  rates$profiles <- rates$profiles * factors[, rep(seq_len(nlevels(section)), each = nrow(shares))]
  counts <- simulate_counts(rates, noise = 0.2, dropout = 0)
  list(counts = counts, coords = coords, domain = factor(domain), sample = sample)
}

# Regions of unequal size around random centres.
organ_tissue <- function(n_cells, n_regions) {
  coords <- scatter_cells(n_cells)
  region <- nearest_of(coords[seq_len(n_regions), ], coords)
  measure_tissue(coords, region, n_genes = 300)
}

# Three zones, and a fourth domain of winding vessels, one cell thick and 25 cells apart.
vessel_tissue <- function(n_cells) {
  coords <- scatter_cells(n_cells)
  across <- coords[, "x"] + 50 * cos(coords[, "y"] / 110)
  domain <- replace(equal_bands(coords[, "y"], 3), across %% 250 < 10, 4L)
  measure_tissue(coords, domain, draw_types(domain, c(0.7, 0.7, 0.7, 0.95)))
}

# Four layers, and a fifth domain: one round nest with a `share` of the cells.
nest_tissue <- function(n_cells, share = 0.002) {
  coords <- scatter_cells(n_cells)
  distance <- distance_from(coords, stats::runif(2, 0.2, 0.8) * max(coords))
  domain <- replace(equal_bands(coords[, "y"], 4), rank(distance) <= share * n_cells, 5L)
  measure_tissue(coords, domain, n_genes = 120, depth = 100)
}

# Five layers of cells with one molecule per um^2, seen through square bins of an even width.
binned_tissue <- function(side, bin) {
  square <- function(step) {
    centres <- seq(step / 2, side, by = step)
    as.matrix(expand.grid(x = centres, y = centres))
  }
  layer <- \(points) as.integer(ceiling(5 * points[, "y"] / side))
  cells <- scatter_cells(side^2 %/% 100, side)
  pixels <- square(2)
  bins <- square(bin)
  in_bin <- Matrix::sparseMatrix(nearest_of(cells, pixels), nearest_of(bins, pixels), x = 4 / bin^2)
  shares <- draw_types(layer(cells))[, seq_len(nrow(in_bin))] %*% in_bin
  measure_tissue(bins, layer(bins), shares, n_genes = 500, depth = bin^2)
}

# Layers whose depth follows a technical pattern. With one layer there is no biology.
artefact_tissue <- function(n_cells, artefact, n_layers) {
  coords <- scatter_cells(n_cells)
  unit <- coords / max(coords)
  uneven <- \(group) stats::rlnorm(max(group), sdlog = 0.3)[group]
  capture <- switch(artefact,
    gradient = 5^(unit[, "x"] - 0.5),
    edge = 1 - 0.7 * exp(-25 * apply(cbind(unit, 1 - unit), 1, min)),
    fields = uneven(5 * equal_bands(unit[, "x"], 5) + equal_bands(unit[, "y"], 5)),
    stripes = uneven(equal_bands(unit[, "x"], 100)) * uneven(equal_bands(unit[, "y"], 100))
  )
  domain <- equal_bands(unit[, "y"], n_layers)
  shares <- draw_types(domain, if (n_layers == 1) 0.2 else 0.7)
  measure_tissue(coords, domain, shares, depth = 150 * capture)
}

# A section for each element of `layers`, which lists the domains that it holds.
layered_sections <- function(layers, batch_sd = 0, n_cells = 1200) {
  coords <- replicate(length(layers), scatter_cells(n_cells), simplify = FALSE)
  height <- \(held, points) held[ceiling(length(held) * rank(points[, "y"]) / n_cells)]
  measure_tissue(
    do.call(rbind, coords), unlist(Map(height, layers, coords)),
    sample = rep(seq_along(layers), each = n_cells), batch_sd = batch_sd
  )
}

# Cores of stroma beside one of three tumours. Every third core is all one or all the other.
array_tissue <- function(n_cores, smallest, largest) {
  sizes <- round(exp(stats::runif(n_cores, log(smallest), log(largest))))
  core <- rep(seq_len(n_cores), sizes)
  tumour_share <- stats::runif(n_cores)
  pure <- seq(3, n_cores, by = 3)
  tumour_share[pure] <- round(tumour_share[pure])
  unit <- scatter_cells(length(core), 1)
  tumour <- rep_len(rep(2:4, each = 2), n_cores)
  domain <- ifelse(unit[, "x"] < tumour_share[core], tumour[core], 1L)
  measure_tissue(unit * 10 * sqrt(sizes[core]), domain, sample = core, n_genes = 120)
}
