#' Simulate tissue with known domains
#'
#' Makes seeded sections whose domains are known, for examples, tests and benchmarks.
#'
#' Each domain has a cell type of its own, mixed with the other domains' types and with two that
#' belong to none. A type raises a tenth of the features, its markers. A cell is of one type, and
#' a spot holds ten cells. Molecules are Poisson draws, and each may be counted more than once.
#'
#' @param n_spots Spots or cells in each section.
#' @param n_genes Number of genes.
#' @param n_domains Number of domains.
#' @param layout `"layers"` are wavy bands and `"blobs"` are compact regions. `"follicles"` makes
#'   the last domain many small round patches among layers, and `"rare"` makes it one patch with
#'   2% of the spots. `"none"` has no spatial structure: one domain, in which `n_domains + 2` cell
#'   types mix at random.
#' @param resolution `"spot"` for a hexagonal lattice with a pitch of 100 microns, or `"cell"` for
#'   single cells at random positions.
#' @param effect Mean log2 fold change of a cell type's markers.
#' @param mixing Share of a domain's cells that are drawn from all types, not from its own alone.
#' @param depth Mean RNA counts in a spot, before dropout.
#' @param noise Overdispersion: a count's variance is `1 + 2 * noise` times its mean.
#' @param dropout Chance that a count is replaced by zero.
#' @param follicle_size Spots in each follicle.
#' @param n_sections Number of sections. They share cell types and a range of coordinates.
#' @param batch_effect Standard deviation of the log2 factors that scale each feature, and the
#'   depth, in each section.
#' @param modalities Modalities to add to RNA: `"adt"` (30 proteins), `"atac"` (five peaks for
#'   each gene) or both.
#' @param expected Whether to return the expected RNA counts too. This is a dense matrix.
#' @param seed Seed. R's own random number stream is left as it was.
#' @param as The container to return.
#'
#' @return For `as = "list"`:
#'   * `counts`: a genes x spots `dgCMatrix`;
#'   * `coords`: a spots x 2 matrix, in microns;
#'   * `domain`: a factor with the true domains;
#'   * `markers`: for each domain, the genes that its own cell type raises;
#'   * `sample` with several sections, `cell_type` at cell resolution, and `adt`, `atac` and
#'     `expected` when asked for.
#'
#'   An object has `domain`, `sample` and `cell_type` as metadata columns, a blank image for each
#'   section in Seurat, and `expected` as a layer or assay. Further modalities are the assays or
#'   alternative experiments `ADT` and `ATAC`.
#' @export
#' @examples
#' tissue <- simulate_tissue()
#' dim(tissue$counts)
#' plot(tissue$coords, col = tissue$domain, pch = 16, asp = 1)
#'
#' cells <- simulate_tissue(layout = "follicles", resolution = "cell", n_domains = 3)
#' table(cells$domain, cells$cell_type)
simulate_tissue <- function(n_spots = 1200, n_genes = 200, n_domains = 4,
                            layout = c("layers", "blobs", "follicles", "rare", "none"),
                            resolution = c("spot", "cell"), effect = 2, mixing = 0.3, depth = 500,
                            noise = 0.2, dropout = 0, follicle_size = 30, n_sections = 1,
                            batch_effect = 0, modalities = NULL, expected = FALSE, seed = 1,
                            as = c("list", "Seurat", "SpatialExperiment")) {
  check_count(n_spots)
  check_count(n_genes)
  check_count(n_domains, max = min(n_spots, 200))
  layout <- match_choice(layout)
  resolution <- match_choice(resolution)
  check_number(effect, 0, 20)
  check_number(mixing, 0, 1)
  check_number(depth, 0, 1e7)
  check_number(noise, 0)
  check_number(dropout, 0, 1)
  check_count(follicle_size)
  check_count(n_sections)
  check_number(batch_effect, 0, 10)
  check_known(modalities, c("rna", "adt", "atac"), "modality")
  check_flag(expected)
  check_seed(seed)
  as <- match_choice(as)
  local_own_stream(seed)

  spots <- simulate_sections(n_sections, n_spots, n_domains, layout, resolution, follicle_size)
  composition <- simulate_composition(n_domains, if (layout == "none") 1 else mixing)
  shares <- simulate_cells(composition, spots$domain, if (resolution == "spot") 10 else 1)
  measure <- function(prefix, n_features, depth, expected = FALSE) {
    types <- simulate_cell_types(paste0(prefix, seq_len(n_features)), nrow(shares), effect)
    rates <- simulate_rates(types$profiles, shares, spots$sample, depth, batch_effect)
    list(
      counts = simulate_counts(rates, noise, dropout),
      markers = types$markers,
      expected = if (expected) as.matrix(rates$profiles %*% rates$weights)
    )
  }
  colnames(shares) <- rownames(spots$coords)
  rna <- measure("gene", n_genes, depth, expected)

  tissue <- list(counts = rna$counts, coords = spots$coords, domain = spots$domain)
  tissue$markers <- rna$markers[levels(spots$domain)]
  tissue$sample <- if (n_sections > 1) spots$sample
  tissue$cell_type <- if (resolution == "cell") factor(shares@i + 1L)
  tissue$expected <- rna$expected
  tissue$adt <- if ("adt" %in% modalities) measure("protein", 30, depth)$counts
  tissue$atac <- if ("atac" %in% modalities) measure("peak", 5 * n_genes, depth / 2)$counts
  switch(as,
    list = tissue,
    Seurat = simulated_seurat(tissue),
    SpatialExperiment = simulated_spe(tissue)
  )
}

# Cell types x domains: the chance of each type in each domain.
simulate_composition <- function(n_domains, mixing) {
  n_types <- n_domains + 2
  mixed <- matrix(stats::rgamma(n_types * n_domains, shape = 2), n_types)
  (1 - mixing) * diag(1, n_types, n_domains) + mixing * proportions(mixed, 2)
}

# Cell types x spots: each type's share of the spot's cells.
simulate_cells <- function(composition, domain, cells_per_spot) {
  spot <- rep(seq_along(domain), each = cells_per_spot)
  type <- draw_rows(composition, as.integer(domain)[spot])
  Matrix::sparseMatrix(type, spot, x = 1 / cells_per_spot, dims = c(nrow(composition), max(spot)))
}

# For each entry of `column`, a row drawn with the weights in that column of `weights`.
draw_rows <- function(weights, column) {
  row <- integer(length(column))
  for (draws in split(seq_along(column), column)) {
    chances <- weights[, column[[draws[[1]]]]]
    row[draws] <- sample.int(nrow(weights), length(draws), replace = TRUE, prob = chances)
  }
  row
}

simulate_cell_types <- function(features, n_types, effect) {
  n_features <- length(features)
  n_markers <- ceiling(n_features / 10)
  # Dealt like cards, so that types share no marker until the features run out.
  decks <- replicate(ceiling(n_types * n_markers / n_features), sample.int(n_features))
  type <- rep(seq_len(n_types), each = n_markers)
  marker <- decks[seq_along(type)]

  log_fold <- matrix(0, n_features, n_types, dimnames = list(features, NULL))
  log_fold[cbind(marker, type)] <- effect * stats::runif(length(type), 0.5, 1.5)
  list(
    profiles = proportions(stats::rlnorm(n_features, sdlog = 0.8) * 2^log_fold, 2),
    markers = split(features[marker], type)
  )
}

# The expected counts as the product `profiles %*% weights`, with one profile for each cell type
# in each section.
simulate_rates <- function(profiles, shares, sample, depth, batch_effect) {
  batch_factors <- function(n) 2^stats::rnorm(n, sd = batch_effect)
  spot_depth <- depth * stats::rgamma(ncol(shares), shape = 16, rate = 16)
  in_section <- replicate(nlevels(sample), simplify = FALSE, {
    proportions(profiles * batch_factors(nrow(profiles)), 2) * batch_factors(1)
  })
  spot <- rep(seq_len(ncol(shares)), diff(shares@p))
  weights <- Matrix::sparseMatrix(
    i = shares@i + 1L + nrow(shares) * (as.integer(sample)[spot] - 1L), j = spot,
    x = shares@x * spot_depth[spot],
    dims = dim(shares) * c(nlevels(sample), 1L), dimnames = dimnames(shares)
  )
  list(profiles = do.call(cbind, in_section), weights = weights)
}

# Draws the counts a block of spots at a time, so that nothing dense grows with the tissue.
simulate_counts <- function(rates, noise, dropout) {
  profiles <- unname(rates$profiles) / (1 + noise)
  n_spots <- ncol(rates$weights)
  depth <- sum(colSums(profiles) * Matrix::rowSums(rates$weights)) / n_spots
  draw <- if (depth < nrow(profiles) / 2) draw_by_molecule else draw_by_entry
  block_size <- ceiling(2e6 / max(1, min(depth, nrow(profiles))))

  blocks <- lapply(seq(1, n_spots, by = block_size), function(first) {
    spots <- first:min(first + block_size - 1, n_spots)
    add_noise(draw(profiles, rates$weights[, spots, drop = FALSE]), noise, dropout)
  })
  gather <- function(part) unlist(lapply(blocks, part))
  methods::new("dgCMatrix",
    i = gather(\(block) block@i), x = gather(\(block) block@x),
    p = c(0L, cumsum(gather(\(block) diff(block@p)))),
    Dim = c(nrow(profiles), n_spots),
    Dimnames = list(rownames(rates$profiles), colnames(rates$weights))
  )
}

draw_by_entry <- function(profiles, weights) {
  mean <- as.matrix(profiles %*% weights)
  as_sparse(matrix(stats::rpois(length(mean), mean), nrow(mean)))
}

# The same distribution as draw_by_entry(), at a cost that follows the depth and not the genes.
draw_by_molecule <- function(profiles, weights) {
  profile <- weights@i + 1L
  spot <- rep(seq_len(ncol(weights)), diff(weights@p))
  molecules <- stats::rpois(length(spot), weights@x * colSums(profiles)[profile])
  Matrix::sparseMatrix(
    i = draw_rows(profiles, rep(profile, molecules)), j = rep(spot, molecules),
    x = rep(1, sum(molecules)), dims = c(nrow(profiles), ncol(weights))
  )
}

# Each molecule is counted again a geometric number of times, with mean `noise`.
add_noise <- function(counts, noise, dropout) {
  n <- length(counts@x)
  repeats <- stats::rnbinom(n, size = counts@x, prob = 1 / (1 + noise))
  counts@x <- (counts@x + repeats) * stats::rbinom(n, 1, 1 - dropout)
  Matrix::drop0(counts)
}
