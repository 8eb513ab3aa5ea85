#' Compare the domains between conditions
#'
#' Tests whether each domain's share of the tissue, and each gene's expression within each domain,
#' differ between conditions. The subject, such as a patient, is the unit: its sections under one
#' condition are pooled, so more spots or more sections never pass for more patients.
#'
#' Shares are tested as log odds with limma's linear model. Genes are tested on pseudobulk counts,
#' domain by domain: edgeR filters and normalises them, and limma's voom and moderated t-test do the
#' rest. For other designs, [summarize_domains()] gives the same sums.
#'
#' Subjects that occur under several conditions make the design paired. If at least half do, each is
#' compared with itself. Otherwise limma estimates the correlation within subjects. Every condition
#' needs two subjects or more, and two or three will show only large differences.
#'
#' Shares add up to one, so a domain that grows makes the others shrink. The domains must mean the
#' same in all sections: fit them together, or use [predict()][predict.cantons_fit].
#'
#' @inheritParams domain_markers
#' @param condition,subject Each is the name of a metadata column, a vector with an entry for each
#'   spot, or a vector that is named by section. A section must have one value of each, and is left
#'   out if that is `NA`. By default every section is its own subject.
#' @param covariates What to adjust for, such as age or batch: names of metadata columns, or a named
#'   list of vectors like those of `condition`. Numbers are taken as linear. Each must have one
#'   value for a subject under a condition.
#' @param reference The condition that the others are compared with. The default is the first level
#'   of a factor, or else the first in sorted order.
#' @param genes Whether to test genes, which needs raw counts. A fit without `data` has none.
#' @param min_spots A subject is left out of a domain's gene tests if it has fewer spots there. A
#'   domain that is left with too few subjects is skipped with a message.
#'
#' @returns A list of class `cantons_comparison`, with two data frames:
#'   * `shares`: `domain`, `contrast`, `effect` (the log2 odds ratio), `p_value` and `p_adjusted`.
#'   * `genes`: `domain`, `gene`, its `symbol` if symbols are known,
#'     `contrast`, `effect` (the log2 fold change), `p_value` and
#'     `p_adjusted`, ordered by domain and p-value. Genes with too few counts in a domain have no
#'     row there.
#'
#'   `contrast` reads like `"treated vs control"`, and an effect is positive if the first is higher.
#'   P-values are adjusted over a whole table by Benjamini and Hochberg's method.
#' @references Law CW, Chen Y, Shi W, Smyth GK (2014). voom: precision weights unlock linear model
#'   analysis tools for RNA-seq read counts. *Genome Biology* 15, R29.
#' @family architecture
#' @seealso [plot.cantons_comparison()]
#' @export
#' @examplesIf rlang::is_installed(c("edgeR", "limma"))
#' tissue <- simulate_tissue(n_spots = 200, n_genes = 60, layout = "blobs", n_sections = 6)
#' treated <- as.integer(tissue$sample) > 3
#' raised <- treated & tissue$domain == 2
#' tissue$counts["gene1", raised] <- 3 * tissue$counts["gene1", raised]
#'
#' comparison <- compare_domains(
#'   tissue$counts, ifelse(treated, "treated", "control"),
#'   group = tissue$domain, sample = tissue$sample
#' )
#' comparison
#' plot(comparison)
compare_domains <- function(x, condition, subject = NULL, name = NULL, group = NULL,
                            covariates = NULL, reference = NULL, genes = TRUE, min_spots = 10,
                            sample = NULL, data = NULL, assay = NULL, layer = NULL,
                            symbols = NULL, threads = NULL) {
  if (missing(condition) || is.null(condition)) {
    abort_cantons("{.arg condition} must say which condition each section is in.", "argument")
  }
  check_flag(genes)
  check_count(min_spots)
  resolve_threads(threads)
  variables <- c(list(condition = condition), list(subject = subject)[!is.null(subject)])
  variables <- c(variables, covariate_list(covariates))
  rlang::check_installed(c("edgeR", "limma"), "to compare conditions.", call = user_call())
  map <- read_map(x, map_request(name, group, data, sample = sample), "domain")
  study <- read_units(map, read_variables(map, variables), reference)
  design <- study_design(study$units)
  if (!is.null(design$problem)) {
    abort_cantons(design$problem, "design")
  }

  sizes <- count_by_unit(map$domain, study$unit)
  if (genes && inherits(x, "cantons_fit") && is.null(data)) {
    inform_cantons("A fit holds no counts. To test genes too, pass {.arg data}.", "no_data")
    genes <- FALSE
  }
  bulk <- if (genes) {
    summarize_domains(
      x, name_by_spot(study$unit, map), name, name_by_spot(map$domain, map),
      data = data, assay = assay, layer = layer, symbols = symbols, threads = threads
    )
  }
  structure(
    list(
      shares = test_shares(sizes, design),
      genes = with_symbols(test_genes(bulk, study$units, rownames(sizes), min_spots), bulk$symbols)
    ),
    subjects = subject_shares(sizes, study$units), class = "cantons_comparison"
  )
}

covariate_list <- function(covariates) {
  if (is.character(covariates)) {
    covariates <- as.list(rlang::set_names(unname(covariates)))
  }
  if (length(covariates) > 0 && !(is.list(covariates) && rlang::is_dictionaryish(covariates))) {
    abort_argument(covariates, "covariates", "distinct names of columns, or a named list")
  }
  # The prefix keeps a covariate that is called "subject" apart from the argument.
  rlang::set_names(as.list(covariates), sprintf("covariates$%s", names(covariates)))
}

# Domains x units, for the domains that have spots. table() would make a string of every label.
count_by_unit <- function(domain, unit) {
  sizes <- tabulate(cell_index(unit, domain), nlevels(domain) * nlevels(unit))
  sizes <- matrix(sizes, nlevels(domain), dimnames = list(levels(domain), NULL))
  sizes[rowSums(sizes) > 0, , drop = FALSE]
}

test_shares <- function(sizes, design) {
  # Half a spot on each side gives an absent domain finite odds.
  odds <- (sizes + 0.5) / (rep(colSums(sizes), each = nrow(sizes)) - sizes + 0.5)
  fit <- fit_design(log2(odds), design)
  # A handful of domains, each as variable as it likes, are too few to lend each other variances.
  t <- fit$coefficients / fit$stdev.unscaled / fit$sigma
  fit$p.value <- 2 * stats::pt(-abs(t), fit$df.residual)
  constant <- apply(proportions(sizes, 2), 1, stats::sd) < 1e-12
  fit$p.value[constant, ] <- 1
  table <- contrast_table(fit, design)
  adjust_p_values(data.frame(domain = factor(table$row, rownames(sizes)), table[-1]))
}

test_genes <- function(bulk, units, domains, min_spots) {
  test_domain <- function(domain) {
    columns <- which(bulk$samples$domain == domain & bulk$samples$n_spots >= min_spots)
    columns <- columns[colSums(bulk$counts[, columns, drop = FALSE]) > 0]
    own <- units[as.integer(as.character(bulk$samples$sample[columns])), , drop = FALSE]
    table <- test_pseudobulk(bulk$counts[, columns, drop = FALSE], own)
    if (!is.null(table)) data.frame(domain, gene = table$row, table[-1])[order(table$p_value), ]
  }
  tables <- if (!is.null(bulk)) lapply(domains, test_domain)
  skipped <- domains[vapply(tables, is.null, NA)]
  if (length(skipped) > 0) {
    inform_cantons(
      "Testing no genes in domain{?s} {.val {skipped}}: too few subjects have counts there.",
      "skipped"
    )
  }
  none <- data.frame(
    domain = character(), gene = character(), contrast = character(), effect = numeric(),
    p_value = numeric()
  )
  genes <- do.call(rbind, c(list(none), tables))
  genes$domain <- factor(genes$domain, domains)
  adjust_p_values(genes)
}

# NULL where the units or the counts are too few.
test_pseudobulk <- function(counts, units) {
  # A domain may be rare under one of several conditions, and still be compared under the others.
  kept <- (tabulate(units$condition, nlevels(units$condition)) >= min_subjects)[units$condition]
  reference <- levels(units$condition)[[1]]
  units <- droplevels(units[kept, , drop = FALSE])
  design <- if (reference %in% units$condition) study_design(units)
  if (is.null(design$matrix)) {
    return(NULL)
  }
  counts <- edgeR::DGEList(counts[, kept, drop = FALSE])
  detected <- edgeR::filterByExpr(counts, group = units$condition)
  if (sum(detected) < 2) {
    return(NULL)
  }
  counts <- edgeR::normLibSizes(counts[detected, ])
  fit <- fit_design(limma::voom(counts, design$matrix), design)
  contrast_table(limma::eBayes(fit, robust = TRUE), design)
}

fit_design <- function(values, design) {
  if (is.null(design$block)) {
    return(limma::lmFit(values, design$matrix))
  }
  # One correlation serves all genes, and a few hundred of them settle it.
  some <- values[even_sample(seq_len(nrow(values)), 300), , drop = FALSE]
  within <- limma::duplicateCorrelation(some, design$matrix, block = design$block)
  correlation <- max(within$consensus.correlation, 0, na.rm = TRUE)
  limma::lmFit(values, design$matrix, block = design$block, correlation = correlation)
}

contrast_table <- function(fit, design) {
  columns <- ncol(design$matrix) - rev(seq_along(design$contrasts)) + 1
  data.frame(
    row = rownames(fit$coefficients),
    contrast = rep(design$contrasts, each = nrow(fit$coefficients)),
    effect = c(fit$coefficients[, columns]), p_value = c(fit$p.value[, columns]), row.names = NULL
  )
}

adjust_p_values <- function(table) {
  data.frame(table, p_adjusted = stats::p.adjust(table$p_value, "BH"), row.names = NULL)
}

# What the plot draws: each domain's share in each subject under each condition.
subject_shares <- function(sizes, units) {
  data.frame(
    domain = factor(rownames(sizes), rownames(sizes))[row(sizes)],
    units[c(col(sizes)), c("subject", "condition")], share = c(proportions(sizes, 2)),
    row.names = NULL
  )
}

#' @export
print.cantons_comparison <- function(x, ...) {
  cat("Shares of the tissue\n")
  print(x$shares, row.names = FALSE, digits = 3)
  if (nrow(x$genes) > 0) {
    found <- sum(x$genes$p_adjusted < 0.05, na.rm = TRUE)
    cat("\nGenes: ", found, " of ", nrow(x$genes), " tests have p_adjusted < 0.05\n", sep = "")
    print(utils::head(x$genes[order(x$genes$p_value), ]), row.names = FALSE, digits = 3)
  }
  invisible(x)
}
