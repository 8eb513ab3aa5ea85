#' Order the spots along lineages of domains
#'
#' Follows Slingshot (Street et al. 2018), as the GraphPCA paper does. A minimum spanning tree joins
#' the domains in the embedding, and each path from `start` to a leaf is a lineage. A principal
#' curve is fitted through each lineage's spots, and the curves are drawn together where lineages
#' share domains. A spot's pseudotime is how far along the curve it lies.
#'
#' The tree always joins all the domains that it is given, related or not, so leave out with
#' `domains` those that are no part of the process. Pseudotime orders spots by their expression,
#' and is not evidence that one domain develops into another.
#'
#' It departs from Slingshot in three ways:
#' * The tree prefers domains that lie close on the tissue, unless `spatial = FALSE`. By expression
#'   alone, a cortex's glia-rich first layer can be nearer to its sixth than to its second.
#' * A spot stays in its domain's lineages, between the centres of the domains before and after its
#'   own, so a curve that bends back can't send it to the other end.
#' * Curves are regression splines, fitted to an even sample of about 5,000 spots before every spot
#'   is placed on them.
#'
#' @inheritParams plot_domains
#' @param start The domain where pseudotime begins.
#' @param end Domains that must end a lineage. Others may end one too.
#' @param domains The domains to use. The default is all. Other spots get `NA`.
#' @param group Labels to use in place of the domains: a vector with one entry per spot, or the name
#'   of a metadata column.
#' @param n_components How many of the embedding's components to use, from the first. The default is
#'   all.
#' @param spatial Whether to multiply two domains' distance in the embedding by their distance on
#'   the tissue when the tree is built.
#' @inheritParams find_domains
#'
#' @returns A list of class `cantons_trajectory`:
#'   * `lineages`: a list with the domains of each lineage, in order.
#'   * `pseudotime`: one value per spot, the weighted mean over its lineages, in the units of the
#'     embedding.
#'   * `lineage_pseudotime`, `weights`: spots x lineages. Outside a lineage, a spot's pseudotime is
#'     `NA` and its weight is zero.
#'   * `curves`: for each lineage, points along its curve in the embedding.
#'   * `domain`, `positions`, `reading`: what [plot.cantons_trajectory()] needs.
#' @references Street K, Risso D, Fletcher RB, et al. (2018). Slingshot: cell lineage and pseudotime
#'   inference for single-cell transcriptomics. *BMC Genomics* 19, 477.
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 400, n_genes = 60, n_domains = 3)
#' fit <- run_graphpca(tissue$counts, n_domains = 3, coords = tissue$coords)
#' trajectory <- domain_trajectory(fit, start = 1)
#' trajectory
#' tapply(trajectory$pseudotime, fit$domain, median)
domain_trajectory <- function(x, start, name = NULL, end = NULL, domains = NULL, group = NULL,
                              n_components = NULL, spatial = TRUE, coords = NULL, sample = NULL,
                              threads = NULL) {
  check_flag(spatial)
  run <- new_run(threads = threads)
  if (missing(start) || !is_label_vector(start) || length(start) != 1) {
    abort_cantons("{.arg start} must name the one domain where pseudotime begins.", "argument")
  }
  result <- read_domains(x, name, group, need_embedding = TRUE)
  check_count(n_components, max = ncol(result$embedding), null = TRUE)
  embedding <- result$embedding
  if (!is.null(n_components)) {
    embedding <- embedding[, seq_len(n_components), drop = FALSE]
  }
  domain <- trajectory_domains(replace(result$domain, is.na(embedding[, 1]), NA), domains)
  check_known(c(as.character(start), as.character(end)), levels(domain), "domain")

  shapes <- domain_shapes(embedding, domain)
  positions <- domain_positions(x, result, coords, sample)
  distances <- domain_distances(shapes) * if (spatial) tissue_gaps(positions, domain) else 1
  lineages <- find_lineages(distances, as.character(start), as.character(end))
  embedding <- as_double(embedding)
  curves <- fit_curves(embedding, domain, lineages, shapes, run)
  placed <- place_spots(embedding, domain, lineages, curves, run)
  rownames(placed$pseudotime) <- rownames(placed$weights) <- result$spot_names
  pseudotime <- rowSums(placed$pseudotime * placed$weights, na.rm = TRUE)
  structure(
    list(
      lineages = lineages, pseudotime = replace(pseudotime, is.na(domain), NA),
      lineage_pseudotime = placed$pseudotime, weights = placed$weights, curves = curves,
      domain = result$domain, positions = positions, reading = result$fit$reading,
      colours = result_colours(result, positions)
    ),
    class = "cantons_trajectory"
  )
}

#' @export
print.cantons_trajectory <- function(x, ...) {
  n_spots <- format(sum(!is.na(x$pseudotime)), big.mark = ",")
  paths <- vapply(x$lineages, paste, "", collapse = " -> ")
  writeLines(c(
    paste(cli::pluralize("A trajectory of {length(paths)} lineage{?s} through"), n_spots, "spots"),
    paste0(names(paths), ": ", paths)
  ))
  invisible(x)
}

trajectory_domains <- function(domain, domains) {
  check_known(domains, levels(domain), "domain")
  if (!is.null(domains)) {
    domain[!domain %in% domains] <- NA
  }
  domain <- drop_levels(skip_small_domains(domain))
  if (nlevels(domain) < 2) {
    abort_cantons("A trajectory needs two domains or more, not {nlevels(domain)}.", "no_domains")
  }
  domain
}

skip_small_domains <- function(domain) {
  sizes <- tabulate(domain, nlevels(domain))
  small <- levels(domain)[sizes > 0 & sizes < min_domain_size]
  inform_too_small(small)
  replace(domain, domain %in% small, NA)
}

domain_shapes <- function(embedding, domain) {
  lapply(split(seq_along(domain), domain), function(spots) {
    points <- embedding[even_sample(spots, 20000), , drop = FALSE]
    list(centre = colMeans(points), covariance = stats::cov(points), size = nrow(points))
  })
}

# Slingshot's distance between centres, in units of the two domains' joint spread. It takes only the
# variances where some domain has too few spots for a covariance.
domain_distances <- function(shapes) {
  n_dimensions <- length(shapes[[1]]$centre)
  full <- all(vapply(shapes, `[[`, numeric(1), "size") > n_dimensions)
  distance <- function(a, b) {
    if (identical(a$centre, b$centre)) {
      return(0)
    }
    spread <- a$covariance + b$covariance
    if (!full) {
      spread <- diag(diag(spread), n_dimensions)
    }
    # The ridge is for components that are constant in both domains, as NMF's often are.
    ridge <- 1e-8 * (mean(diag(spread)) + mean((a$centre - b$centre)^2))
    sqrt(stats::mahalanobis(a$centre, b$centre, spread + diag(ridge, n_dimensions)))
  }
  vapply(shapes, function(a) vapply(shapes, distance, numeric(1), a), numeric(length(shapes)))
}

# How far apart each two domains lie on the tissue: the median distance from a spot of one to the
# nearest of the other in its section, both ways. A few stray spots don't move a median.
tissue_gaps <- function(positions, domain) {
  placed <- which(!is.na(domain) & !is.na(positions$coords[, 1]))
  sections <- even_sample(split(placed, positions$sample[placed], drop = TRUE), 20)
  nearest <- lapply(sections, function(spots) {
    members <- lapply(split(spots, domain[spots]), even_sample, max(1000 %/% nlevels(domain), 10))
    spots <- unlist(members, use.names = FALSE)
    distances <- as.matrix(stats::dist(positions$coords[spots, , drop = FALSE]))
    to_domain <- \(from) tapply(from, domain[spots], min)
    list(from = domain[spots], to = t(apply(distances / max(distances), 2, to_domain)))
  })
  from <- unlist(lapply(nearest, `[[`, "from"), use.names = FALSE)
  to <- do.call(rbind, lapply(nearest, `[[`, "to"))
  gaps <- apply(to, 2, tapply, from, stats::median, na.rm = TRUE)
  # Domains that share no section are as far apart as can be.
  gaps[is.na(gaps)] <- 1
  gaps + t(gaps)
}

# Paths from `start` to the leaves of the minimum spanning tree, longest first.
find_lineages <- function(distances, start, end) {
  if (start %in% end) {
    abort_cantons("Domain {.val {start}} can't be both {.arg start} and {.arg end}.", "argument")
  }
  # An end pays more for any edge than a detour could cost, so it gets only one. Adding one keeps
  # edges of length zero in the graph, and leaves the shortest tree the same.
  toll <- (rownames(distances) %in% end) * 2 * (max(distances) + 1)
  costs <- distances + outer(toll, toll, "+") + 1
  graph <- igraph::graph_from_adjacency_matrix(costs, "upper", weighted = TRUE, diag = FALSE)
  tree <- igraph::mst(graph)
  leaves <- setdiff(names(which(igraph::degree(tree) == 1)), start)
  lineages <- lapply(igraph::shortest_paths(tree, start, leaves)$vpath, names)
  stats::setNames(lineages[order(-lengths(lineages))], paste0("lineage_", seq_along(lineages)))
}
