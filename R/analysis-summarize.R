#' Summarise the domains by section, for comparing conditions
#'
#' Gives each domain's share of each section, and pseudobulk counts: the raw counts summed over the
#' spots of each domain in each section. Spots of one section are not replicates of its condition,
#' so compare conditions on these summaries, where a section (or a donor) is one observation.
#'
#' `counts` and `samples` are in the shape that edgeR and DESeq2 take:
#' `edgeR::DGEList(s$counts, samples = s$samples)`, or
#' `DESeq2::DESeqDataSetFromMatrix(s$counts, s$samples, ~ domain + condition)`.
#'
#' @inheritParams domain_markers
#' @param by Each spot's unit of replication, such as its donor: a vector or the name of a metadata
#'   column. The default is the sections.
#' @param covariates Names of metadata columns, such as the condition, to carry into `shares` and
#'   `samples`. Each must have one value per unit.
#'
#' @returns A list:
#'   * `shares`: a data frame with a row for every unit and domain: `sample`, `domain`, `n_spots`,
#'     `share` (of the unit's labelled spots) and the covariates.
#'   * `counts`: a features x pseudobulk samples matrix, with a column for each pair of unit and
#'     domain that has spots. `NULL` for a fit without `data`.
#'   * `samples`: the rows of `shares` for those columns, named like them.
#'   * `symbols`: the genes' symbols, named by id, if any are known.
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 200, n_genes = 60, n_domains = 3, n_sections = 2)
#' bulk <- summarize_domains(tissue$counts, by = tissue$sample, group = tissue$domain)
#' bulk$shares
#' head(bulk$counts)
summarize_domains <- function(x, by = NULL, name = NULL, group = NULL, covariates = NULL,
                              data = NULL, assay = NULL, layer = NULL, threads = NULL,
                              symbols = NULL) {
  resolve_threads(threads)
  if (!is.null(covariates) && (!is.character(covariates) || any(covariates %in% share_columns))) {
    expected <- paste("names of metadata columns other than", toString(share_columns))
    abort_argument(covariates, "covariates", expected)
  }
  settings <- list(covariates = covariates, symbols = symbols, threads = threads)
  if (inherits(x, "cantons_fit") && is.null(data)) {
    sums <- list(sum_section(fit_labels(x, group, by), settings))
  } else {
    labels <- list(group = group, sample = by)
    request <- values_request(name, data, assay, layer, sample_arg = "by", raw = TRUE)
    sums <- map_labelled(x, labels, request, sum_section, settings)
  }
  cells <- do.call(rbind, lapply(unname(sums), `[[`, "cells"))
  if (nrow(cells) == 0) {
    abort_cantons("No spot has both a domain and a section.", "no_domains")
  }
  cells <- droplevels(cells)

  # A unit may span several of a cohort's sections, and then has several rows in `cells`.
  shares <- expand.grid(
    domain = levels(cells$domain), sample = levels(cells$sample), KEEP.OUT.ATTRS = FALSE
  )[2:1]
  row <- cell_index(cells$sample, cells$domain)
  shares$n_spots <- c(tapply(cells$n_spots, factor(row, seq_len(nrow(shares))), sum, default = 0L))
  shares$share <- shares$n_spots / stats::ave(shares$n_spots, shares$sample, FUN = sum)
  for (covariate in covariates) {
    check_constant(cells[[covariate]], cells$sample, covariate)
    shares[[covariate]] <- cells[[covariate]][match(shares$sample, cells$sample)]
  }
  samples <- shares[shares$n_spots > 0, ]
  rownames(samples) <- make.unique(paste(samples$sample, samples$domain, sep = "_"))
  summary <- list(
    shares = shares, counts = pseudobulk(sums, row, rownames(samples)), samples = samples
  )
  summary$symbols <- gather_symbols(sums)
  summary
}

share_columns <- c("sample", "domain", "n_spots", "share")

cell_index <- function(sample, domain) {
  (as.integer(sample) - 1L) * nlevels(domain) + as.integer(domain)
}

# A fit alone has shares, but no counts.
fit_labels <- function(fit, group, by) {
  result <- read_domains(fit, NULL, group)
  sample <- read_sections(fit, by %||% domain_sections(fit, result), input_spots(result), "by")
  list(source = fit, domain = result$domain, sample = sample)
}

# `cells` has a row, and `counts` a column, for each pair of unit and domain that has spots.
sum_section <- function(input, settings) {
  sample <- labelled_sections(input)
  cell <- as_factor(cell_index(sample, input$domain))
  first <- match(seq_len(nlevels(cell)), as.integer(cell))
  cells <- data.frame(
    sample = sample[first], domain = input$domain[first], n_spots = tabulate(cell, nlevels(cell))
  )
  for (covariate in settings$covariates) {
    values <- read_column(input$source, covariate)[input$fitted]
    check_constant(values[!is.na(cell)], sample[!is.na(cell)], covariate)
    cells[[covariate]] <- values[first]
  }
  if (is.null(input$modality) || nrow(cells) == 0) {
    return(list(cells = cells))
  }
  list(
    cells = cells, counts = sum_counts(input, cell, settings$threads),
    symbols = read_symbols(input$source, input$modality, settings$symbols)
  )
}

sum_counts <- function(input, cell, threads) {
  kind <- inspect_values(input, threads = threads)$kind
  if (kind != "counts") {
    abort_cantons(
      c(
        "Pseudobulk sums need raw counts, but these values look {value_kinds[[kind]]}.",
        i = "Name the counts with {.arg assay} and {.arg layer}."
      ),
      "values"
    )
  }
  sum_by_group(input$modality, as.integer(cell), nlevels(cell), threads)
}

check_constant <- function(values, sample, covariate) {
  codes <- match(values, values)
  varying <- unique(sample[codes != codes[match(sample, sample)]])
  if (length(varying) > 0) {
    abort_cantons(
      c(
        "Each of {.arg covariates} must have one value per unit of {.arg by}.",
        x = "{.val {covariate}} varies within {.val {as.character(varying)}}."
      ),
      "argument"
    )
  }
}

pseudobulk <- function(sums, row, names) {
  counts <- Filter(Negate(is.null), lapply(sums, `[[`, "counts"))
  if (length(counts) == 0) {
    return(NULL)
  }
  features <- features_in_any(lapply(counts, rownames))
  padded <- function(section) {
    rbind(section, 0)[match(features, rownames(section), nrow(section) + 1), , drop = FALSE]
  }
  counts <- t(rowsum(t(do.call(cbind, lapply(counts, padded))), row))
  dimnames(counts) <- list(features, names)
  counts
}
