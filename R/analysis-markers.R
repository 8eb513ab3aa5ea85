#' Find the genes that mark each domain
#'
#' Tests each feature in each domain against all other spots, or against chosen domains, by the
#' two-sided Wilcoxon rank-sum test with corrections for ties and continuity. Counts are
#' log-normalised on the fly (`log1p` of counts per 10,000), so the object needs no normalising.
#'
#' In one section, p-values, fold changes and shares equal those of Seurat 5's `FindAllMarkers()`
#' with the same filters. Unlike it, this leaves out control features, drops no row for its p-value,
#' and adjusts p-values by Benjamini and Hochberg's method. The adjustment is per domain and over
#' every detected feature, before the filters, since adjusting only the large changes would
#' overstate them.
#'
#' Domains that were found from the same values are bound to differ, and neighbouring spots are not
#' independent, least of all once denoised. Use the p-values to rank markers. To compare conditions,
#' see [summarize_domains()].
#'
#' @section Several sections:
#' Spots are ranked only against those of their own section, and the sections are joined by van
#' Elteren's test. Fold changes and shares are averaged over sections with the same weights. A
#' section's depth or batch then can't pass for a marker of the domains that are common in it.
#'
#' A domain that fills its sections has nothing beside it. By default it is compared with all other
#' spots, with a message, and its markers then include whatever sets those sections apart. With
#' `within_sections = TRUE`, with `sample` or for a [cohort()], it is skipped.
#'
#' A gene that a section lacks counts as zero there, as after Seurat's `JoinLayers()`. Sections that
#' were fitted one by one are refused, since their domains do not correspond.
#'
#' @param x A Seurat object or SpatialExperiment with domains, a list of them, a [cohort()] of them,
#'   or a `cantons_fit` together with `data`. With `group`, a features x spots matrix will do.
#' @param name The result to use. The default is the latest that has domains.
#' @param group Labels to use in place of the domains: a vector with one entry per spot, or the name
#'   of a metadata column. It needs no fit. Spots labelled `NA` are left out.
#' @param min_pct Keep features detected in at least this share of the spots, inside or outside.
#'   The default is 0.01, or the median feature's share if that is less.
#' @param min_logfc Keep features whose `log2_fc` is at least this far from zero.
#' @param only_positive Whether to keep only the features that are higher inside the domain.
#' @param domain The domains to test. The default is all. One with fewer than three spots is skipped
#'   with a message.
#' @param versus The domains to compare a single `domain` with. The default is all the others.
#' @param within_sections Whether to compare spots only within their section. The default does so
#'   wherever it can. `FALSE` pools the sections, as Seurat does.
#' @param sample Each spot's section, as a vector or the name of a metadata column. The default is
#'   the fit's sections, or else the object's.
#' @param denoise `"none"`, or a method of [denoise()] whose values to test.
#' @param data For a fit, which holds no counts: the matrix, object or cohort that it was made from.
#' @param assay,layer Where the values are. The default is the fit's first modality that is not a
#'   reduction.
#' @param values What the values are: `"counts"`, `"log"` or `"log2"` for log-normalised, or
#'   `"signed"` for scaled values and components, whose `log2_fc` is a difference of means.
#'   `"auto"` tells them apart by the values themselves, and says so if they are not counts.
#' @param threads The number of threads. The default is every available core.
#' @param symbols Gene symbols to show for the features: a vector named by id, a table of ids and
#'   symbols, or the name of a column of the object's feature metadata. For Ensembl ids, the default
#'   is a column such as `symbol` or `gene_name`, if the object has one.
#'
#' @returns A data frame of class `cantons_markers`, ordered by domain and p-value:
#'   * `domain`, `gene`, and the gene's `symbol` if symbols are known.
#'   * `log2_fc`: the log2 ratio of the mean counts per 10,000 inside and outside.
#'   * `pct_in`, `pct_out`: the shares of spots, from 0 to 1, where the feature is above zero.
#'   * `auc`: the chance that a spot inside has a higher value than one outside, ties counting half.
#'   * `p_value`, `p_adjusted`.
#'
#'   It also carries every tested feature's mean and share in each domain, adjusted for section,
#'   for [plot_markers()] and [enrich_domains()].
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 400, n_genes = 60, n_domains = 3)
#' fit <- run_graphpca(tissue$counts, n_domains = 3, coords = tissue$coords)
#' markers <- domain_markers(fit, data = tissue$counts)
#' head(subset(markers, log2_fc > 0))
#'
#' # Any labels, and one against another
#' head(domain_markers(tissue$counts, group = tissue$domain, domain = 1, versus = 2))
domain_markers <- function(x, name = NULL, group = NULL, min_pct = NULL, min_logfc = 0.25,
                           only_positive = FALSE, domain = NULL, versus = NULL,
                           within_sections = NULL, sample = NULL,
                           denoise = c("none", "low_rank", "pseudo", "impute"), data = NULL,
                           assay = NULL, layer = NULL,
                           values = c("auto", "counts", "log", "log2", "signed"), threads = NULL,
                           symbols = NULL) {
  check_number(min_pct, 0, 1, null = TRUE)
  check_number(min_logfc, 0)
  check_flag(only_positive)
  check_comparison(domain, versus)
  settings <- list(
    compared = if (!is.null(versus)) c(as.character(domain), as.character(versus)),
    within_sections = within_sections %||% if (is_cohort(data %||% x) || !is.null(sample)) TRUE,
    denoise = match_choice(denoise), values = match_choice(values), threads = threads,
    symbols = symbols
  )
  check_marker_settings(settings, is_cohort(data %||% x))

  labels <- list(group = group, sample = sample)
  ranked <- map_labelled(
    x, labels, values_request(name, data, assay, layer), rank_section, settings
  )
  groups <- Reduce(union, lapply(ranked, `[[`, "groups"))
  check_known(c(as.character(domain), settings$compared), groups, "domain")
  strata <- unlist(lapply(ranked, `[[`, "strata"), recursive = FALSE, use.names = FALSE)
  strata <- drop_undetected(align_strata(strata, groups))
  signed <- shared_kind(ranked, settings) == "signed"
  pooled <- ranked[[1]]$pooled
  if (!is.null(pooled)) {
    pooled <- drop_undetected(align_strata(pooled, groups))
  }

  tested <- testable_groups(pooled %||% strata, domain)
  lone <- tested[!vapply(tested, is_testable, NA, strata)]
  inform_pooled(groups[lone])
  min_pct <- min_pct %||% default_min_pct(strata)
  tables <- lapply(tested, function(k) {
    table <- marker_table(if (k %in% lone) pooled else strata, k, signed)
    change <- if (only_positive) table$log2_fc else abs(table$log2_fc)
    share <- pmax(table$pct_in, table$pct_out)
    # Seurat rounds the shares before it filters on them.
    table[pmax(share, round(share, 3)) >= min_pct & change >= min_logfc, ]
  })
  markers <- do.call(rbind, tables)
  markers$domain <- factor(markers$domain, names(strata[[1]]$sizes)[tested])
  rownames(markers) <- NULL
  profiles <- group_profiles(strata, signed)
  profiles$symbols <- known_symbols(gather_symbols(ranked), rownames(profiles$mean))
  structure(
    with_symbols(markers, profiles$symbols),
    profiles = profiles, class = c("cantons_markers", "data.frame")
  )
}

# Seurat's 1%, or in sparser data the share of the median feature.
default_min_pct <- function(strata) {
  shares <- rowSums(sum_field(strata, "detected")) / sum(sum_field(strata, "sizes"))
  min(0.01, stats::median(shares))
}

inform_pooled <- function(domains) {
  if (length(domains) > 0) {
    inform_cantons(
      "Domain{?s} {.val {domains}} fill{?s/} whole sections, so the test crosses sections.",
      "pooled"
    )
  }
}

# subset() would otherwise drop the profiles.
#' @export
`[.cantons_markers` <- function(x, ...) {
  part <- NextMethod()
  if (is.data.frame(part)) {
    attr(part, "profiles") <- attr(x, "profiles")
  }
  part
}

check_comparison <- function(domain, versus) {
  if (!is.null(domain) && (!is_label_vector(domain) || length(domain) == 0)) {
    abort_argument(domain, "domain", "one or more domains")
  }
  if (!is.null(versus) && (length(domain) != 1 || as.character(domain) %in% versus)) {
    abort_cantons("{.arg versus} needs a single {.arg domain} that is not among them.", "argument")
  }
}

check_marker_settings <- function(settings, cohort) {
  check_flag(settings$within_sections %||% TRUE, arg = "within_sections")
  resolve_threads(settings$threads)
  if (cohort && !settings$within_sections) {
    abort_cantons(
      "{.arg within_sections} must be TRUE for a cohort, whose sections are never together.",
      "argument"
    )
  }
  if (cohort && settings$denoise != "none") {
    abort_cantons(
      c(
        "{.arg denoise} must be {.val none} for a cohort.",
        i = "Write the fit into a section with {.fn add_domains}, and test that section."
      ),
      "argument"
    )
  }
}

shared_kind <- function(ranked, settings) {
  kind <- unique(vapply(ranked, `[[`, "", "kind"))
  if (length(kind) > 1) {
    abort_cantons(
      c(
        "The sections must hold one kind of value, but look like {.val {kind}}.",
        i = "Name their raw counts with {.arg layer}, or say what they are with {.arg values}."
      ),
      "values"
    )
  }
  if (kind != "counts" && settings$values == "auto" && settings$denoise == "none") {
    inform_cantons("The values look {value_kinds[[kind]]}, and are tested as they are.", "values")
  }
  kind
}

drop_undetected <- function(strata) {
  present <- Reduce(`|`, lapply(strata, function(stratum) {
    rowSums(stratum$detected > 0 | stratum$total != 0) > 0
  }))
  if (!any(present)) {
    abort_cantons("The labelled spots have no counts.", "no_markers")
  }
  lapply(strata, index_stratum, which(present), names(strata[[1]]$sizes))
}

# The positions of the wanted groups that have enough spots, inside and out.
testable_groups <- function(strata, wanted) {
  sizes <- sum_field(strata, "sizes")
  groups <- if (is.null(wanted)) which(sizes > 0) else which(names(sizes) %in% wanted)
  testable <- vapply(groups, is_testable, NA, strata)
  if (!any(testable)) {
    abort_cantons(
      "No domain can be tested: that takes {min_domain_size} spots inside it and as many outside.",
      "no_domains"
    )
  }
  inform_too_small(names(sizes)[groups[!testable]])
  unname(groups[testable])
}

marker_table <- function(strata, group, signed) {
  tests <- test_group(informative_strata(strata, group), group, signed)
  table <- data.frame(
    domain = names(strata[[1]]$sizes)[[group]], gene = strata[[1]]$features, tests,
    p_adjusted = stats::p.adjust(tests$p_value, "BH"), row.names = NULL
  )
  # On large data many p-values are zero, and the area under the curve still orders them.
  table[order(table$p_value, -abs(table$auc - 0.5)), ]
}

# Each feature's log mean and share in each group. Like the test, they compare within strata.
group_profiles <- function(strata, signed) {
  sizes <- sum_field(strata, "sizes")
  profile <- function(field, transform = identity) {
    means <- adjusted_means(strata, function(stratum) {
      transform(sweep(stratum[[field]], 2, pmax(stratum$sizes, 1), "/"))
    })
    dimnames(means) <- list(strata[[1]]$features, names(sizes))
    means[, sizes > 0, drop = FALSE]
  }
  list(
    mean = if (signed) profile("total") else pmax(profile("total", log1p), 0),
    share = pmin(pmax(profile("detected"), 0), 1), n_sections = length(strata)
  )
}

# Features x groups: the least-squares fit of `means_of(stratum)` by a term for the group and one
# for the stratum, in the average stratum.
adjusted_means <- function(strata, means_of) {
  if (length(strata) == 1) {
    return(means_of(strata[[1]]))
  }
  total <- \(term) Reduce(\(sum, stratum) sum + term(stratum), strata, 0)
  sizes <- sum_field(strata, "sizes")
  overall <- c(total(\(stratum) means_of(stratum) %*% stratum$sizes)) / sum(sizes)
  # Takes out a stratum's own mean, all but a trace: what no stratum can tell stays with the group.
  within <- function(stratum) {
    diag(stratum$sizes, length(sizes)) - tcrossprod(stratum$sizes) / (sum(stratum$sizes) + 1e-3)
  }
  deviations <- total(\(stratum) (means_of(stratum) - overall) %*% within(stratum))
  deviations %*% solve(total(within) + diag(sizes == 0, length(sizes))) + overall
}

# Each domain's `n` best markers among those that are higher inside it.
top_markers <- function(markers, n) {
  domain <- as.factor(markers$domain)
  up <- which(markers$log2_fc > 0)
  up <- up[order(domain[up], markers$p_adjusted[up])]
  top <- up[sequence(tabulate(domain[up])) <= n]
  data.frame(domain = domain[top], gene = as.character(markers$gene[top]), row = top)
}
