# Inputs. A section is a list of `counts` (features x spots), `coords` and `domain`, the truth,
# as simulate_tissue() and the tests' read_section() give it.

# The sections with domain labels, by family. A family's sections share a platform and a tissue.
families <- list(
  baristaseq = "baristaseq_1",
  brca = "brca_blocka",
  cosmx = "cosmx_lung5",
  dlpfc = c("dlpfc_151510", "dlpfc_151673", "dlpfc_151674"),
  dlpfcpca = c("dlpfcpca_151507", "dlpfcpca_151672"),
  heart = c("heart_3", "heart_5"),
  her2st = c("her2st_A1", "her2st_B1", "her2st_E1", "her2st_G2", "her2st_H1"),
  imc = c("imc_spleen002", "imc_spleen010"),
  lymph = "lymph_a1_adt",
  merfish = c("merfish_hypo_04", "merfish_hypo_14"),
  mob = "mob_rep12",
  mpfc = c("mpfc_bz5", "mpfc_bz9"),
  osmfish = "osmfish",
  spleen = "spleen_balbc1",
  starmapplus = "starmapplus_well11",
  xenium = "xenium_idc"
)
annotated_sections <- unlist(families, use.names = FALSE)
section_pairs <- list(
  DLPFC = c("dlpfc_151673", "dlpfc_151674"), MERFISH = families$merfish, mPFC = families$mpfc
)

# One of those sections. Some families have components, proteins or cell types in place of counts.
read_annotated <- function(name) {
  switch(sub("_.*", "", name),
    brca = ,
    dlpfcpca = c(read_section(name, "rna_pca"), normalize = "none"),
    imc = c(read_section(name, "protein"), normalize = "none"),
    lymph = c(read_section(name, "adt"), normalize = "clr"),
    spleen = ,
    starmapplus = {
      section <- read_section(name, "celltype")
      # The matrix has one entry for each cell, in the row of its type.
      types <- rownames(section$counts)[section$counts@i + 1L]
      c(with_counts(section, NULL), list(cell_types = types))
    },
    read_section(name)
  )
}

# The mean of `values` within each family, given each value's section.
family_means <- function(values, sections) {
  vapply(families, \(members) mean(values[sections %in% members]), numeric(1))
}

# The mean over families, so that one with five sections counts as much as one with one.
mean_over_families <- function(values, sections) {
  mean(family_means(values, sections), na.rm = TRUE)
}

# A section whose `counts` is a named list of modalities: `matrices` gives each one's file.
read_modalities_of <- function(name, matrices) {
  sections <- lapply(matrices, read_section, name = name)
  with_counts(sections[[1]], lapply(sections, `[[`, "counts"))
}

read_triple <- function() {
  read_modalities_of("sim_triple", c(rna = "counts", atac = "atac", adt = "adt"))
}

# This section comes as components, which are to be taken as they are.
read_p22 <- function() {
  c(read_modalities_of("p22_brain_atac", c(rna = "rna_pca", atac = "atac_lsi")), normalize = "none")
}

with_counts <- function(section, counts) replace(section, "counts", list(counts))

subset_section <- function(section, spots) {
  list(
    counts = section$counts[, spots, drop = FALSE],
    coords = section$coords[spots, , drop = FALSE],
    domain = droplevels(section$domain[spots])
  )
}

# Lays sections end to end on the genes that they share, with `sample` saying which is which.
end_to_end <- function(sections) {
  genes <- Reduce(intersect, lapply(sections, \(section) rownames(section$counts)))
  counts <- do.call(cbind, lapply(sections, \(section) section$counts[genes, ]))
  colnames(counts) <- NULL
  list(
    counts = counts,
    coords = unname(do.call(rbind, lapply(sections, `[[`, "coords"))),
    domain = unlist(lapply(sections, `[[`, "domain"), use.names = FALSE),
    sample = rep(seq_along(sections), vapply(sections, \(section) nrow(section$coords), 1L))
  )
}

# Keeps each molecule with probability `share`: one number, or one per gene.
thin_counts <- function(counts, share) {
  share <- rep_len(share, nrow(counts))[counts@i + 1L]
  counts@x <- as.double(stats::rbinom(length(counts@x), round(counts@x), share))
  Matrix::drop0(counts)
}

# A section of exactly `n_spots`: copies side by side, each thinned anew so that no two are alike.
# The last copy is cut along x, which leaves it a piece of tissue and not a sample of its spots.
tile_section <- function(section, n_spots, share = 0.9) {
  section <- subset_section(section, order(section$coords[, 1]))
  copy <- (seq_len(n_spots) - 1L) %/% nrow(section$coords)
  spot <- (seq_len(n_spots) - 1L) %% nrow(section$coords) + 1L
  across <- ceiling(sqrt(max(copy) + 1))
  step <- 1.02 * apply(section$coords, 2, \(axis) diff(range(axis)))
  tiles <- lapply(tabulate(copy + 1L), \(n) thin_counts(section$counts[, seq_len(n)], share))
  coords <- section$coords[spot, ] + cbind(copy %% across * step[1], copy %/% across * step[2])
  rownames(coords) <- paste0("s", seq_len(n_spots))
  list(
    counts = bind_columns(tiles, list(rownames(section$counts), rownames(coords))),
    coords = coords,
    domain = section$domain[spot]
  )
}

# cbind() joins sparse matrices two at a time, which is quadratic in their number.
bind_columns <- function(tiles, dimnames) {
  gather <- function(part) unlist(lapply(tiles, part), use.names = FALSE)
  methods::new("dgCMatrix",
    i = gather(\(tile) tile@i), x = gather(\(tile) tile@x),
    p = c(0L, cumsum(gather(\(tile) diff(tile@p)))),
    Dim = lengths(dimnames), Dimnames = dimnames
  )
}

# A real section made into `n_spots` of one of four kinds of data.
large_section <- function(kind, n_spots) {
  switch(kind,
    "135 genes" = tile_section(read_section("merfish_hypo_04"), n_spots),
    "477 genes, sparse" = tile_section(read_section("xenium_bone_marrow"), n_spots),
    "5,000 genes" = tile_to_depth(read_section("dlpfc_151673"), n_spots, 200),
    "18,000 genes" = tile_to_depth(widen(read_section("dlpfc_151673"), 18000), n_spots, 200)
  )
}

# About 200 molecules a spot is the depth of a large imaging panel, and of Visium HD's 8 um bins.
# Most of the thinning is done once, before the copies are made.
tile_to_depth <- function(section, n_spots, depth) {
  share <- 2 * depth / mean(Matrix::colSums(section$counts))
  tile_section(with_counts(section, thin_counts(section$counts, share)), n_spots, share = 0.5)
}

# Repeats genes until there are `n_genes`. Thinning then makes the repeats differ.
widen <- function(section, n_genes) {
  section$counts <- section$counts[rep_len(seq_len(nrow(section$counts)), n_genes), ]
  rownames(section$counts) <- make.unique(rownames(section$counts))
  section
}

# The section with `counts` as an object that holds the positions too, for fit_section().
contain <- function(container, section) {
  switch(container,
    matrix = section,
    Seurat = list(counts = as_seurat(section), domain = section$domain),
    SpatialExperiment = list(counts = as_spe(section), domain = section$domain)
  )
}
containers <- c("matrix", "Seurat", "SpatialExperiment")

# Runs a fitting function on a section, by default with the true number of domains.
fit_section <- function(method, section, n_domains = nlevels(section$domain), ...) {
  described <- section[intersect(c("coords", "sample", "normalize", "cell_types"), names(section))]
  run <- function(...) method(section$counts, n_domains = n_domains, verbose = FALSE, ...)
  suppressMessages(do.call(run, c(described, list(...))))
}

# The adjusted Rand index over labelled spots. igraph scores the peers and the package alike.
ari <- function(labels, truth) {
  known <- !is.na(truth)
  codes <- function(values) as.integer(factor(values[known]))
  igraph::compare(codes(labels), codes(truth), method = "adjusted.rand")
}

# The mean of each section's own ARI. One that holds a single domain has none.
ari_within <- function(labels, truth, sample) {
  truths <- split(truth, sample)
  varied <- vapply(truths, \(one) nlevels(factor(one)) > 1, NA)
  if (any(varied)) mean(mapply(ari, split(labels, sample)[varied], truths[varied])) else NA
}

# The F1 of the domain that best matches the spots marked in `wanted`.
best_f1 <- function(labels, wanted) {
  max(2 * table(labels[wanted]) / (table(labels) + sum(wanted)))
}

section_ari <- function(method, section, ...) {
  ari(fit_section(method, section, ...)$domain, section$domain)
}

# The ARI of each named list of arguments in `variants`, as a table.
variant_aris <- function(method, section, variants, ...) {
  shared <- list(method, section, ...)
  over(variant = names(variants), fun = function(variant) {
    c(ari = do.call(section_ari, c(shared, variants[[variant]])))
  })
}
