#' Find the genes that change along a distance or a pseudotime
#'
#' Tests each gene for a trend along any number that the spots have, such as the result of
#' [border_distance()]. The spots are put in 20 bins of equal size, and four shapes are tested: a
#' steady change, which has half the weight, and curves with one to three bends. A gene that peaks
#' at a margin is thus found too. To look closely at a margin, set distant spots to `NA`.
#'
#' Counts are taken relative to each spot's depth. With 20 or more well-detected genes, the change
#' that most genes share is removed too, so that some strong genes don't make the rest seem to fall.
#' Other values are tested as they are.
#'
#' @section What counts as evidence:
#' Neighbouring spots are alike, so a gene with any spatial pattern of its own correlates with any
#' smooth `along`, and a test that takes spots as independent finds nearly every gene.
#'
#' **In one section**, a trend must be stronger than the gene's own pattern would give by chance.
#' That pattern is modelled as a Gaussian process, from what the trend leaves unexplained. Many
#' nests give far more power than one border. A straight border gives least, and there a gene that
#' has stripes parallel to it can't be told from one that follows it.
#'
#' **In several sections**, each is one replicate, and a trend must recur in them. Their trends get
#' a t-test, with variances moderated by the limma package. Positions are not used. If patients have
#' several sections each, pass the patients as `sample`. A section with fewer than 20 values, or in
#' which they hardly vary, is left out.
#'
#' Domains and pseudotimes that were found from the same counts are bound to follow some genes.
#'
#' @inheritParams domain_markers
#' @param x A Seurat object or SpatialExperiment, a list of them, a [cohort()], a features x spots
#'   matrix, or a `cantons_fit` together with `data`. It needs no domains.
#' @param along A number for each spot, the name of such a metadata column, or the result of
#'   [domain_trajectory()]. Spots with `NA` are left out.
#' @param name The result whose assay, positions and sections to use. The default is the latest.
#' @param coords The positions, as [find_domains()] takes them, if `x` has none of its own.
#'
#' @returns A data frame of class `cantons_gradient`, ordered by p-value:
#'   * `gene`, and its `symbol` if symbols are known.
#'   * `effect`: the height of the fitted curve from its lowest point to its highest, negative if it
#'     mostly falls. For counts it is a log2 fold change, and otherwise in the units of the values.
#'   * `p_value`, `p_adjusted`: the latter by Benjamini and Hochberg's method. Both are 1 for a gene
#'     that is constant or has fewer than 10 counts.
#'
#'   It also carries every gene's curve, for [plot.cantons_gradient()].
#' @family architecture
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 1500, n_genes = 60, n_domains = 2, layout = "follicles")
#' distance <- border_distance(tissue$counts, 2, group = tissue$domain, coords = tissue$coords)
#' genes <- gradient_genes(tissue$counts, distance, coords = tissue$coords)
#' head(genes)
#' plot(genes)
gradient_genes <- function(x, along, name = NULL, coords = NULL, sample = NULL, data = NULL,
                           assay = NULL, layer = NULL,
                           values = c("auto", "counts", "log", "log2", "signed"), symbols = NULL,
                           threads = NULL) {
  if (missing(along)) {
    abort_cantons("{.arg along} must give a number for each spot.", "argument")
  }
  settings <- list(
    values = match_choice(values), denoise = "none", symbols = symbols, threads = threads
  )
  resolve_threads(threads)
  check_data(x, data)
  map <- read_map(x, map_request(name, data = data, sample = sample), need = NULL)
  bins <- bin_spots(read_along(map, along), map$sample)
  spots <- which(!is.na(bins$bin))
  tile <- rep(1L, length(spots))
  if (nlevels(drop_levels(map$sample[spots])) == 1) {
    placed <- read_map(x, map_request(name, data = data, coords = coords), "coords")
    positions <- finite_coords(placed, spots)
    tile <- as.integer(equal_tiles(positions))
    settings$centres <- group_means(positions, tile)
  } else {
    rlang::check_installed("limma", "to test trends across sections.", call = user_call())
  }

  # A spot's tile and bin travel to the counts as one label.
  settings$shapes <- trend_shapes(tabulate(bins$bin))
  cell <- over_all_spots((tile - 1L) * length(bins$centres) + bins$bin[spots], map, spots)
  labels <- list(group = cell, sample = name_by_spot(map$sample, map))
  parts <- map_labelled(x, labels, values_request(name, data, assay, layer), sum_trends, settings)
  parts <- Filter(Negate(is.null), parts)
  if (length(parts) == 0) {
    abort_cantons("No spot has both values and a number in {.arg along}.", "argument")
  }
  are_counts <- shared_kind(parts, settings) == "counts"
  gradient_table(join_trends(parts), bins$centres, are_counts, gather_symbols(parts))
}

read_along <- function(map, along) {
  if (inherits(along, "cantons_trajectory")) {
    along <- along$pseudotime
  }
  along <- read_variables(map, list(along = along))[[1]]
  if (!is.numeric(along)) {
    abort_argument(along, "along", "numbers")
  }
  if (any(is.infinite(along))) {
    abort_cantons("{.arg along} must not be infinite. Use NA to leave a spot out.", "argument")
  }
  as.double(along)
}

# Each spot's `bin`, NA in a section that shows no trend, and the bins' `centres`.
bin_spots <- function(along, sample) {
  known <- along[!is.na(along) & !is.na(sample)]
  n_bins <- max(min(gradient_tuning$bins, length(known) %/% gradient_tuning$bin_spots), 2)
  tops <- unique(known)
  if (length(tops) > n_bins) {
    tops <- stats::quantile(known, seq_len(n_bins) / n_bins, names = FALSE, type = 1)
  }
  bin <- findInterval(along, sort(unique(tops)), left.open = TRUE) + 1L
  sizes <- lapply(split(bin, sample), tabulate)
  usable <- vapply(sizes, \(n) sum(n) >= gradient_tuning$section_spots && sum(n > 0) > 1, NA)
  if (!any(usable)) {
    abort_cantons(
      "{.arg along} must vary among {gradient_tuning$section_spots} or more spots of a section.",
      "argument"
    )
  }
  skipped <- names(sizes)[!usable & vapply(sizes, sum, numeric(1)) > 0]
  if (length(skipped) > 0) {
    inform_cantons("Skipping section{?s} {.val {skipped}}: too few distinct values.", "skipped")
  }
  bin <- as.integer(as_factor(replace(bin, !usable[sample] %in% TRUE, NA)))
  list(bin = bin, centres = c(group_means(along[!is.na(bin)], bin[!is.na(bin)])))
}

# Bins x shapes: polynomials in the ranks of the spots, orthogonal over them. The first rises.
trend_shapes <- function(sizes) {
  rank <- (cumsum(sizes) - sizes / 2) / sum(sizes) - 0.5
  degree <- min(length(gradient_tuning$shape_weights), length(sizes) - 1)
  shapes <- qr.Q(qr(sqrt(sizes) * outer(rank, 0:degree, `^`)))[, -1, drop = FALSE] / sqrt(sizes)
  shapes * sign(shapes[length(sizes), 1]) * sqrt(sum(sizes))
}

gradient_table <- function(trends, centres, are_counts, symbols) {
  testable <- rowSums(abs(trends$excess)) > 1e-9 * abs(trends$total) &
    (!are_counts | trends$total >= gradient_tuning$gene_counts)
  p_values <- if (is.null(trends$p_values)) {
    replicate_p_values(trends, testable, are_counts)
  } else {
    trends$p_values[testable, , drop = FALSE]
  }
  weights <- proportions(gradient_tuning$shape_weights[seq_len(ncol(p_values))])
  by_shape <- lapply(seq_along(weights), \(shape) p_values[, shape] / weights[[shape]])
  p_value <- p_adjusted <- rep(1, length(testable))
  p_value[testable] <- do.call(pmin, c(by_shape, 1, na.rm = TRUE))
  p_adjusted[testable] <- stats::p.adjust(p_value[testable], "BH")

  curves <- trend_curves(trends, centres, are_counts)
  heights <- as.data.frame(curves$fitted)
  direction <- ifelse(c(trends$excess %*% seq_along(centres)) < 0, -1, 1)
  table <- data.frame(
    gene = rownames(trends$excess),
    effect = direction * (do.call(pmax, unname(heights)) - do.call(pmin, unname(heights))),
    p_value, p_adjusted, row.names = NULL
  )
  table <- table[order(p_value, -abs(table$effect)), ]
  rownames(table) <- NULL
  structure(
    with_symbols(table, symbols), curves = curves, class = c("cantons_gradient", "data.frame")
  )
}

# Genes x bins `means`, free of differences between sections, and the spline `fitted` to them.
trend_curves <- function(trends, centres, are_counts) {
  seen <- trends$weights > 0
  weights <- trends$weights[seen]
  means <- t(t(trends$excess[, seen, drop = FALSE]) / weights) + trends$total / sum(weights)
  if (are_counts) {
    # One more molecule in a bin keeps the logarithm of a rare gene steady.
    means <- log2(pmax(means, 0) * counts_per_spot + max(1, counts_per_spot / mean(weights)))
  }
  spline <- splines::ns(centres[seen], df = min(gradient_tuning$curve_freedom, sum(seen) - 1))
  fitted <- replace(means, TRUE, t(qr.fitted(qr(cbind(1, spline)), t(means))))
  list(means = means, fitted = fitted, along = centres[seen], are_counts = are_counts)
}

#' @export
`[.cantons_gradient` <- function(x, ...) {
  part <- NextMethod()
  if (is.data.frame(part)) structure(part, curves = attr(x, "curves")) else part
}
