#' A fitted model
#'
#' What the fitting functions return for matrices, and what [get_fit()] takes from an object. It is
#' a list of plain R values, which `saveRDS()` keeps whole, and it never holds the counts.
#'
#' @section Fields:
#' Per spot, in the order of the input, and `NA` for spots that were not fitted:
#' * `domain`: a factor. Domain 1 is the largest.
#' * `confidence`: from 0 to 1, how much more the spot belongs to its domain than to the next best.
#'   It ranks spots, and is not a probability.
#' * `found`: the labels as found, once domains have been renamed or merged.
#' * `embedding`: spots x rank. That of a [cohort()] of over a million spots has no columns.
#' * `coords`, `sample`, `batch`, `depth`: positions, sections, batches and total counts.
#' * `place`, `pictures`: the order in which spots were fitted, and up to 60,000 spots the scores
#'   before smoothing, from which [cluster_domains()] starts.
#'
#' And of the model:
#' * `loadings`: the features used x rank, or a list of them for several modalities.
#'   `loadings %*% t(embedding)` approximates the normalised matrix.
#' * `reading`: the assay, the layer and the columns that were read. Later calls start from these.
#' * `preprocessing`: each modality's recipe, features, centres and weights.
#' * `view_weights`, which sum to one, and for SMODEL `domain_view_weights`, domains x views.
#'   `error_weights` are the same weights in each view's own units.
#' * `evidence`: where the number of domains was chosen, each candidate's `score` and `stability`,
#'   and which `level` it is.
#' * `batch_effects`: for each batch, the standard deviation of its technical `effect` over features
#'   (in natural logarithms, for counts), how far it was `moved` in standard deviations of a
#'   feature, and the `verdict`. That is `"reference"` for the most typical, `"none"`, `"removed"`,
#'   or `"kept"` where a technical difference can't be told from a real one.
#' * `encoder`: how [find_domains()] takes new spots to its scores. A fit without an embedding also
#'   holds that of some `known` spots, by which [predict()] labels others.
#' * `params`: every setting as used, the chosen ones too. Its `method` is that of the clustering.
#' * `convergence`: `converged`, `iterations`, and the `objective` after each.
#' * `method`, an `id` for the labels, and `format_version`.
#'
#' @param x,object A `cantons_fit`.
#' @param n_top How many features to list for each component.
#' @param ... Not used.
#'
#' @return `print()` returns the fit. `summary()` returns a list that prints what was chosen and
#'   why:
#'   * `domains`: each one's `spots` and mean `confidence`. With several sections, how many
#'     `sections` hold it, and whether `"all"`, `"some"` or `"one"` have it `shared`. For counts,
#'     its median `depth` beside that of all spots, and whether it `follows_depth`, so that depth
#'     alone would find it.
#'   * `batches`: the fit's `batch_effects`.
#'   * `levels`: the numbers of domains for `"coarse"`, `"auto"` and `"fine"`.
#'   * `scale`, and `top_features` for each component.
#' @name cantons_fit
#' @examples
#' tissue <- simulate_tissue(n_spots = 400)
#' fit <- find_domains(tissue$counts, coords = tissue$coords)
#' fit
#' summary(fit)$domains
NULL

#' @rdname cantons_fit
#' @export
print.cantons_fit <- function(x, ...) {
  writeLines(describe_fit(open_fit(x)))
  invisible(x)
}

describe_fit <- function(fit) {
  found <- if (is.null(fit$domain)) "no domains yet" else "{nlevels(fit$domain)} domain{?s}"
  size <- "{sum(!is.na(fit$sample))} spot{?s} in {nlevels(fit$sample)} section{?s}"
  c(
    sprintf("<cantons_fit> %s: %s", method_named(fit$method)$title, cli::pluralize(found)),
    sprintf("%s, rank %d", cli::pluralize(size), ncol(all_loadings(fit)[[1]])),
    paste("Features:", describe_recipes(fit$preprocessing))
  )
}

#' @rdname cantons_fit
#' @export
summary.cantons_fit <- function(object, n_top = 5, ...) {
  check_count(n_top)
  object <- open_fit(object)
  loadings <- do.call(
    rbind,
    Map(
      `*`, all_loadings(object),
      sqrt(utils::head(object$error_weights, length(object$preprocessing)))
    )
  )
  strongest <- \(column) rownames(loadings)[utils::head(order(-abs(column)), n_top)]
  domains <- if (!is.null(object$domain)) domain_table(object)
  batches <- if (!is.null(describe_batches(object$batch_effects))) object$batch_effects
  structure(
    list(
      description = c(describe_fit(object), describe_choices(object)), domains = domains,
      batches = batches, levels = found_levels(object$evidence), scale = object$params[["scale"]],
      view_weights = object$view_weights, domain_view_weights = object$domain_view_weights,
      top_features = apply(loadings, 2, strongest, simplify = FALSE)
    ),
    class = "summary.cantons_fit"
  )
}

describe_choices <- function(fit) {
  c(
    method_named(fit$method)$describe(fit$params),
    if (!is.null(fit$evidence)) describe_evidence(fit$evidence),
    describe_batches(fit$batch_effects),
    if (fit$convergence$iterations > 0) describe_convergence(fit$convergence)
  )
}

describe_evidence <- function(evidence) {
  levels <- found_levels(evidence)
  paste0(
    "The number of domains was chosen from the data",
    if (length(levels) > 0) paste0(" (", toString(paste(names(levels), levels)), ")"),
    ". See plot(fit)."
  )
}

# The numbers of domains that "coarse", "auto" and "fine" give, by name.
found_levels <- function(evidence) {
  if (!is.null(evidence$level)) {
    levels <- c(coarse = "coarse", auto = "auto", fine = "fine")
    vapply(levels, \(level) as.integer(at_level(evidence, level)$n_domains), integer(1))
  }
}

describe_convergence <- function(convergence) {
  outcome <- if (convergence$converged) "Converged" else "Stopped without converging"
  paste(outcome, cli::pluralize("after {convergence$iterations} iteration{?s}."))
}

#' @export
print.summary.cantons_fit <- function(x, ...) {
  writeLines(x$description)
  if (!is.null(x$domains)) {
    writeLines("")
    print(x$domains, digits = 2, row.names = FALSE)
  }
  if (!is.null(x$batches)) {
    writeLines("\nEach batch's technical effect, and how far it was moved in standard deviations:")
    most <- sort(utils::head(order(-x$batches$moved, -x$batches$effect), 20))
    print(x$batches[most, ], digits = 2, row.names = FALSE)
  }
  if (length(x$view_weights) > 1) {
    writeLines("\nView weights, overall and by domain:")
    print(round(rbind(all = x$view_weights, x$domain_view_weights), 2))
  }
  shown <- vapply(utils::head(x$top_features, 10), toString, character(1))
  writeLines(c("\nTop features of the first components:", paste0("  ", names(shown), ": ", shown)))
  invisible(x)
}
