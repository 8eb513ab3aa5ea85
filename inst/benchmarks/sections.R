# Several sections in one fit, with and without a technical effect: the default beside
# `batch = FALSE` and Harmony. Then fields of view, predict() and the HER2 patients.

seeds <- sized(1:3, 1)
pairs <- lapply(section_pairs[sized(1:3, 3)], \(names) lapply(names, read_section))
patients <- end_to_end(lapply(families$her2st, read_section))
merfish <- read_section("merfish_hypo_04")

# Joint fits ----

field_of <- function(section, across) {
  paste(equal_bands(section$coords[, 1], across), equal_bands(section$coords[, 2], across))
}
as_fields <- \(section, across) c(section, list(sample = field_of(section, across)))

# A third of the counts, with each gene scaled by a random factor around that.
with_batch_effect <- function(section) {
  share <- pmin(1, stats::rlnorm(nrow(section$counts), sdlog = 0.5) / 3)
  with_counts(section, thin_counts(section$counts, share))
}

without_largest_domain <- function(section) {
  subset_section(section, !section$domain %in% names(which.max(table(section$domain))))
}

# Each call draws new cell types, so these two share nothing but the names of their genes.
unrelated_tissues <- function() {
  both <- end_to_end(replicate(2, layered_sections(list(1:3)), simplify = FALSE))
  replace(both, "domain", list(interaction(both$domain, both$sample)))
}

pair_cases <- function(name, change) {
  cases <- lapply(pairs, \(pair) \() end_to_end(list(pair[[1]], change(pair[[2]]))))
  stats::setNames(cases, paste(names(pairs), name))
}

alike <- rep(list(1:4), 4)
unlike <- list(1:2, 2:4, c(1, 5), 3:5)
no_effect <- list(
  "array of 12 cores" = \() array_tissue(12, 200, 1500),
  "array of 60 cores" = \() array_tissue(60, 15, sized(1000, 100)),
  "a tumour among normal sections" = \() layered_sections(list(1:3, 1:3, 4)),
  "one domain in each section" = \() layered_sections(list(1, 2, 3, 4)),
  "unrelated tissues" = unrelated_tissues,
  "MERFISH in 16 fields" = \() as_fields(merfish, 4),
  "DLPFC in 9 fields" = \() as_fields(read_section("dlpfc_151673"), 3)
)
gene_wise <- list(
  "effect 0.25" = \() layered_sections(alike, 0.25),
  "effect 0.5" = \() layered_sections(alike, 0.5),
  "effect 1" = \() layered_sections(alike, 1),
  "effect 0.5, other domains" = \() layered_sections(unlike, 0.5),
  "effect 1, other domains" = \() layered_sections(unlike, 1)
)
real <- pair_cases("pair", identity)
thinned <- pair_cases("pair, one rescaled", with_batch_effect)
cut_down <- pair_cases("pair, one domain cut", without_largest_domain)
cases <- c(no_effect, gene_wise, real, thinned, cut_down, list("HER2 patients" = \() patients))

# Harmony returns an embedding, which k-means clusters. So k-means is also scored without it.
harmony_labels <- function(embedding, section) {
  corrected <- harmony::RunHarmony(embedding, factor(section$sample), verbose = FALSE)
  cluster <- \(points) kmeans_clusters(points, nlevels(section$domain), new_run(), 10)$labels
  list("k-means" = cluster(embedding), "Harmony, k-means" = cluster(corrected))
}
has_harmony <- requireNamespace("harmony", quietly = TRUE)

joint <- over(case = names(cases), seed = seeds, fun = function(case, seed) {
  withr::local_seed(seed)
  section <- cases[[case]]()
  unmoved <- fit_section(find_domains, section, batch = FALSE, seed = seed)
  labels <- c(
    list(default = fit_section(find_domains, section, seed = seed)$domain),
    list("batch = FALSE" = unmoved$domain),
    if (has_harmony && seed == 1) harmony_labels(unmoved$embedding, section)
  )
  data.frame(
    method = names(labels), pooled = round(vapply(labels, ari, 1, section$domain), 4),
    within = round(vapply(labels, ari_within, 1, section$domain, section$sample), 4)
  )
})
save_result(joint, "sections")

score <- function(cases, column = "pooled", method = "default") {
  rows <- joint[joint$method == method, ]
  tapply(rows[[column]], rows$case, mean)[names(cases)]
}

# Fields of view ----

as_images <- function(section, across) {
  object <- seurat_with(section)
  fields <- split(as.data.frame(section$coords), make.names(field_of(section, across)))
  object@images <- lapply(fields, seurat_image, kind = "centroids")
  list(counts = object, domain = section$domain)
}
images <- over(images = c(1, sized(c(9, 16, 36), 9)), seed = seeds, fun = function(images, seed) {
  fit <- get_fit(fit_section(find_domains, as_images(merfish, sqrt(images)), seed = seed))
  c(sections = nlevels(fit$sample), ari = ari(fit$domain, merfish$domain))
})
save_result(images, "sections-images")
by_images <- tapply(images$ari, images$images, mean)

# One field of this section is offset from its neighbours. An F1 of 1 is a square domain.
lung <- read_section("cosmx_lung5")
is_offset <- lung$spots$fov == "fov16"
offset <- over(batch = c("none", "fields"), seed = seeds, fun = function(batch, seed) {
  fit <- fit_section(find_domains, lung, batch = if (batch == "fields") lung$spots$fov, seed = seed)
  c(
    ari = ari(fit$domain, lung$domain), field_f1 = best_f1(fit$domain, is_offset),
    field_f1_of_labels = best_f1(lung$domain, is_offset)
  )
})
save_result(offset, "sections-offset")

# predict() ----

predicted_domain <- \(fit, section) predict(fit, section$counts, coords = section$coords)$domain

# The least share of its labels that any one domain gets back, when it is predicted alone.
worst_biopsy <- function(fit, section) {
  returned <- \(domain) predicted_domain(fit, subset_section(section, fit$domain == domain))
  min(vapply(levels(fit$domain), \(domain) mean(returned(domain) == domain), 1))
}
predictions <- over(pair = names(pairs), seed = seeds, fun = function(pair, seed) {
  pair <- pairs[[pair]]
  fits <- lapply(pair, fit_section, method = find_domains, seed = seed)
  truths <- lapply(pair, `[[`, "domain")
  c(
    alone = mean(mapply(ari, lapply(fits, `[[`, "domain"), truths)),
    predicted = mean(mapply(ari, Map(predicted_domain, rev(fits), pair), truths)),
    worst_biopsy = worst_biopsy(fits[[1]], pair[[1]])
  )
})
save_result(predictions, "sections-predict")
by_pair <- \(values, summary = mean) tapply(values, predictions$pair, summary)[names(pairs)]

graphpca <- over(pair = names(pairs), fun = function(pair) {
  both <- end_to_end(pairs[[pair]])
  c(
    alone = mean(vapply(pairs[[pair]], section_ari, 1, method = run_graphpca)),
    together = ari_within(fit_section(run_graphpca, both)$domain, both$domain, both$sample)
  )
})
save_result(graphpca, "sections-graphpca")

# Patients, choosing the number ----

# Among the domains whose commonest label is immune, the most patients with five such spots in one.
immune_patients <- function(domain) {
  immune <- patients$domain %in% "immune infiltrate"
  labels <- table(domain, patients$domain)
  is_immune <- labels[, "immune infiltrate"] == apply(labels, 1, max)
  max(is_immune * rowSums(table(domain[immune], patients$sample[immune]) >= 5))
}
her2 <- over(seed = seeds, fun = function(seed) {
  domain <- fit_section(find_domains, patients, n_domains = "auto", seed = seed)$domain
  c(
    found = nlevels(domain), pooled = ari(domain, patients$domain),
    within = ari_within(domain, patients$domain, patients$sample),
    largest_share = max(proportions(table(patients$sample, domain), 1)),
    immune_patients = immune_patients(domain)
  )
})
save_result(her2, "sections-patients")

# The pooled ARI of commit e8d7d72, which shifted every section until it overlapped the others.
shifted <- c("DLPFC pair" = 0.599, "MERFISH pair" = 0.575, "mPFC pair" = 0.876)
each <- \(figure, cases) paste0(figure, ", ", names(cases))
save_targets(
  "sections",
  target(
    each("behind batch = FALSE", no_effect),
    score(no_effect, method = "batch = FALSE") - score(no_effect),
    at_most = 0.03
  ),
  target(each("ARI", gene_wise), score(gene_wise), at_least = 0.9),
  target(each("ARI", real), score(real), at_least = shifted[names(real)]),
  target(each("lost", thinned), score(real) - score(thinned), at_most = 0.05),
  target(
    each("lost to labels that differ", cut_down), score(cut_down, "within") - score(cut_down),
    at_most = 0.05
  ),
  target("most lost to separate images", by_images[[1]] - min(by_images[-1]), at_most = 0.03),
  target(
    each("labels returned, worst single domain", pairs), by_pair(predictions$worst_biopsy, min),
    at_least = 0.85
  ),
  target(
    each("lost by predicting", pairs), by_pair(predictions$alone - predictions$predicted),
    at_most = 0.1
  ),
  target("GraphPCA's gain from a pair", mean(graphpca$together - graphpca$alone), at_least = 0),
  target("HER2, ARI within sections", mean(her2$within), at_least = 0.3),
  target("HER2, ARI over all spots", mean(her2$pooled), at_least = 0.2),
  target("HER2, largest share of a section in one domain", max(her2$largest_share), at_most = 0.95),
  target("HER2, patients that share an immune domain", min(her2$immune_patients), at_least = 2)
)
