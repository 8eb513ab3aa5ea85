#' A fitted model
#'
#' What the fitting functions return for matrices, and what [get_fit()] takes from an object. It is a
#' list of plain R values, which `saveRDS()` keeps whole, and it never holds the counts.
#'
#' @section Fields:
#' Per spot, in the order of the input, and `NA` for spots that were not fitted:
#' * `domain`: a factor. Domain 1 is the largest.
#' * `confidence`: from 0 to 1, how much more the spot belongs to its domain than to the next best.
#'   It ranks spots, and is not a probability.
#' * `embedding`: spots x rank.
#' * `coords`, `sample`: positions and sections.
#'
#' And of the model:
#' * `loadings`: the features used x rank, or a list of them for several modalities.
#'   `loadings %*% t(embedding)` approximates the normalised matrix.
#' * `preprocessing`: each modality's recipe, features, centres and weights.
#' * `view_weights`, which sum to one, and for SMODEL `domain_view_weights`, domains x views.
#'   `error_weights` are the same weights in each view's own units.
#' * `evidence`: where the number of domains was chosen, each candidate's score.
#' * `params`: every setting as used, the chosen ones too.
#' * `convergence`: `converged`, `iterations`, and the `objective` after each.
#' * `method` and `format_version`.
#'
#' @param x,object A `cantons_fit`.
#' @param n_top How many features to list for each component.
#' @param ... Not used.
#'
#' @return `print()` returns the fit. `summary()` returns a list that prints what was chosen and why,
#'   with `domains` (their sizes and mean confidence) and `top_features` for each component.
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
  writeLines(describe_fit(x))
  invisible(x)
}

describe_fit <- function(fit) {
  method <- c(cantons = "find_domains()", jgrnmf = "JGR-NMF", graphpca = "GraphPCA", smodel = "SMODEL")
  found <- if (is.null(fit$domain)) "no domains yet" else cli::pluralize("{nlevels(fit$domain)} domain{?s}")
  c(
    sprintf("<cantons_fit> %s: %s", method[[fit$method]], found),
    cli::pluralize("{sum(!is.na(fit$sample))} spot{?s} in {nlevels(fit$sample)} section{?s}, rank {ncol(fit$embedding)}"),
    paste("Features:", describe_recipes(fit$preprocessing))
  )
}

describe_recipes <- function(records) {
  describe <- \(name, record) sprintf("%d of %s, by \"%s\"", length(record$features), name, record$recipe)
  paste(unlist(Map(describe, names(records), records)), collapse = "; ")
}

#' @rdname cantons_fit
#' @export
summary.cantons_fit <- function(object, n_top = 5, ...) {
  check_count(n_top)
  loadings <- first_loadings(object)
  strongest <- \(column) rownames(loadings)[utils::head(order(-abs(column)), n_top)]
  domains <- if (!is.null(object$domain)) {
    data.frame(
      domain = levels(object$domain), spots = as.vector(table(object$domain)),
      confidence = as.vector(tapply(object$confidence, object$domain, mean))
    )
  }
  structure(
    list(
      description = c(describe_fit(object), describe_choices(object)), domains = domains,
      view_weights = object$view_weights, domain_view_weights = object$domain_view_weights,
      top_features = apply(loadings, 2, strongest, simplify = FALSE)
    ),
    class = "summary.cantons_fit"
  )
}

describe_choices <- function(fit) {
  params <- fit$params
  shown <- c("lambda", "lambda_expression", "beta", "alpha_spatial", "alpha_expression", "sigma", "k_spatial", "algorithm")
  settings <- Filter(Negate(is.null), params[intersect(shown, names(params))])
  others <- fit$evidence[which(fit$evidence$chosen == FALSE), ]
  c(
    paste("Settings:", toString(paste(names(settings), "=", vapply(settings, format, character(1), digits = 3)))),
    if (fit$method == "cantons") {
      c(
        "Features were ranked by Moran's I, their agreement between neighbours.",
        "The smoothing, lambda, was chosen by how well neighbours predict a spot (cross-validation)."
      )
    },
    if (!is.null(fit$evidence)) {
      sprintf(
        "The number of domains was chosen from the data. Runners-up: %s. See plot(fit).",
        toString(utils::head(others$n_domains[order(-others$score)], 2))
      )
    },
    if (fit$convergence$iterations > 0) {
      outcome <- if (fit$convergence$converged) "Converged" else "Stopped without converging"
      cli::pluralize("{outcome} after {fit$convergence$iterations} iteration{?s}.")
    }
  )
}

#' @export
print.summary.cantons_fit <- function(x, ...) {
  writeLines(x$description)
  if (!is.null(x$domains)) {
    writeLines("")
    print(x$domains, digits = 2, row.names = FALSE)
  }
  if (length(x$view_weights) > 1) {
    writeLines("\nView weights, overall and by domain:")
    print(round(rbind(all = x$view_weights, x$domain_view_weights), 2))
  }
  shown <- utils::head(x$top_features, 10)
  writeLines(c("\nTop features of the first components:", paste0("  ", names(shown), ": ", vapply(shown, toString, character(1)))))
  invisible(x)
}
