# Tissue with known shapes. Spots fill a square at one per unit of area.
spot_layouts <- c("square", "hexagonal", "scattered")

lay_spots <- function(layout, side = 60, seed = 1) {
  # Apart from the streams that the tests draw labels and counts from.
  withr::local_seed(1000 + seed)
  coords <- switch(layout,
    square = as.matrix(expand.grid(seq_len(side), seq_len(side))) - 0.5,
    hexagonal = hexagonal_lattice(side^2, pitch = sqrt(2 / sqrt(3))) - 0.5,
    scattered = matrix(stats::runif(2 * side^2, 0, side), ncol = 2)
  )
  unname(coords)
}

distance_from <- function(coords, centre) sqrt(colSums((t(coords) - centre)^2))

# Calls an analysis of architecture on labels and positions alone.
on_labels <- function(analysis, coords, labels, ...) {
  analysis(matrix(1, 1, nrow(coords)), ..., group = labels, coords = coords)
}

# The outlines of domain_patches() as sf's polygons.
as_polygons <- function(found) {
  need_package("sf")
  polygon <- \(own) sf::st_polygon(lapply(split(own[c("x", "y")], own$ring), as.matrix))
  sf::st_sfc(unname(lapply(split(found$outlines, found$outlines$patch), polygon)))
}

# Genes x spots: Gaussian random fields with unit variance, which fade over about `width`.
smooth_fields <- function(coords, n_genes, width, n_waves = 30) {
  field <- function() {
    frequencies <- matrix(stats::rnorm(ncol(coords) * n_waves, sd = 1 / width), ncol = n_waves)
    phases <- rep(stats::runif(n_waves, 0, 2 * pi), each = nrow(coords))
    rowSums(cos(coords %*% frequencies + phases)) * sqrt(2 / n_waves)
  }
  t(replicate(n_genes, field()))
}

# Counts around genes x spots `log_rates`.
poisson_counts <- function(log_rates) {
  counts <- matrix(stats::rpois(length(log_rates), exp(log_rates)), nrow(log_rates))
  rownames(counts) <- paste0("gene", seq_len(nrow(counts)))
  counts
}

# Patients who differ at random, in their domains' shares and in every gene. `subject` and
# `condition` describe the sections. Under "b", domain 1's log odds gain `shift`, and its first ten
# genes are `fold` times higher.
patient_cohort <- function(condition, subject = seq_along(condition), shift = 0, fold = 1,
                           n_spots = 150, n_genes = 100, spread = 0.3) {
  person <- \() list(odds = stats::rnorm(3, 0, spread), genes = stats::rnorm(n_genes, 0, spread))
  people <- replicate(max(subject), person(), simplify = FALSE)
  base <- stats::rnorm(n_genes, 0.5, 0.7)
  sections <- Map(condition, people[subject], f = function(condition, person) {
    odds <- person$odds + stats::rnorm(3, 0, spread / 3) + c(shift * (condition == "b"), 0, 0)
    domain <- sample(3, n_spots, replace = TRUE, prob = exp(odds))
    profile <- base + person$genes + stats::rnorm(n_genes, 0, spread / 3)
    log_rates <- matrix(profile, n_genes, n_spots)
    raised <- domain == 1 & condition == "b"
    log_rates[1:10, raised] <- log_rates[1:10, raised] + log(fold)
    list(counts = poisson_counts(log_rates), domain = domain)
  })
  names <- sprintf("s%02d", seq_along(condition))
  list(
    counts = do.call(cbind, lapply(unname(sections), `[[`, "counts")),
    domain = unlist(lapply(sections, `[[`, "domain"), use.names = FALSE),
    sample = rep(names, each = n_spots),
    condition = stats::setNames(condition, names), subject = stats::setNames(subject, names)
  )
}

compare_patients <- function(patients, ..., condition = patients$condition,
                             subject = patients$subject) {
  compare_domains(
    patients$counts, condition, subject,
    group = patients$domain, sample = patients$sample, ...
  )
}
