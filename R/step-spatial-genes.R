#' Test genes for spatial patterns
#'
#' The SPARK-X test (Zhu, Sun and Zhou 2021), whose cost is linear in the number of spots. Each
#' gene's values are regressed on the centred positions, and on five Gaussian and five cosine
#' transforms of them. The eleven p-values are joined by the Cauchy rule. With several sections,
#' each is tested in its own positions and the statistics are added.
#'
#' @inheritParams find_domains
#'
#' @return A data frame with a row for each gene, the strongest pattern first:
#'   * `gene`;
#'   * `statistic`: `-log10(p_value)`, which stays finite where `p_value` rounds to zero;
#'   * `p_value`, and `p_adjusted` by Benjamini and Hochberg's method.
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 300)
#' head(spatial_genes(tissue$counts, coords = tissue$coords))
spatial_genes <- function(x, coords = NULL, sample = NULL, assay = NULL, layer = NULL,
                          threads = NULL, verbose = interactive()) {
  run <- new_run(threads = threads, verbose = verbose)
  study <- open_study(x, new_reading(coords, sample, batch = FALSE, assay, layer), run)
  name <- only_modality(study)
  check_values(study$modalities[[name]], name, "none")
  genes <- study$modalities[[name]]$features
  evidence <- sparkx_evidence(study, modality_view(name, genes, n_spots(study)), run)
  p_value <- exp(-evidence)
  table <- data.frame(
    gene = genes, statistic = evidence / log(10), p_value,
    p_adjusted = stats::p.adjust(p_value, "BH")
  )
  table <- table[order(-evidence), ]
  rownames(table) <- NULL
  table
}

# -log(p) for each of the view's features, from its raw values.
sparkx_evidence <- function(study, view, run) {
  test_sections <- function(view, shard, run) {
    lapply(split(seq_along(shard$sample), shard$sample), function(spots) {
      modality <- subset_modality(view$modality, spots)
      call_core("sparkx", modality = modality, coords = take_rows(shard$coords, spots), run = run)
    })
  }
  sections <- map_shards(study, view, test_sections, run = run)
  statistics <- sum_field(sections, "statistics")
  freedom <- rep(pmax(sum_field(sections, "freedom"), 1), each = nrow(statistics))
  -cauchy_combination(stats::pchisq(statistics, freedom, lower.tail = FALSE, log.p = TRUE))
}

# Joins each row of log p-values into one. In the far tail the rule is their harmonic mean.
cauchy_combination <- function(log_p) {
  smallest <- log_p[cbind(seq_len(nrow(log_p)), max.col(-log_p, "first"))]
  harmonic <- smallest - log(rowMeans(exp(smallest - log_p)))
  # One p-value of exactly one must not veto the others.
  p <- pmin(pmax(exp(log_p), 1e-300), 0.999)
  combined <- stats::pcauchy(rowMeans(1 / tan(pi * p)), lower.tail = FALSE, log.p = TRUE)
  ifelse(smallest < -30, harmonic, combined * (smallest < 0))
}
