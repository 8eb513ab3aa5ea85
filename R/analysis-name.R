#' Name, merge and order the domains
#'
#' Gives the domains names, by hand or from gene signatures. Domains that get the same name merge.
#' The names and the domains' colours carry on into plots, exports, [add_domains()], splits by
#' [cluster_domains()] and [predict()][predict.cantons_fit]. You may also edit the column
#' `<name>_domain` yourself, with the same effect.
#'
#' @section Signatures:
#' A signature's score in a domain is how far its genes lie above their mean over all domains, in
#' standard deviations between domains. It is shrunk for noise, and where the genes are detected in
#' as few as 1% of the spots. A domain takes the name of its best signature, or keeps its label if
#' none reaches `min_score`. So a signature that is equally high everywhere names no domain.
#'
#' A message reports each domain's `best` signature, its `score`, the `runner_up` and the `margin`
#' between the two. A match is `clear` if the margin is 0.3 or more. The table is also kept, as
#' `get_fit(x)$matches`. Check unclear matches with [plot_markers()].
#'
#' @inheritParams domain_markers
#' @param x A Seurat object or SpatialExperiment with domains, a list of them, or a `cantons_fit`.
#' @param names The new names, as `c(old = "new")`, or one for each domain in order. The domains
#'   are put in the order given. Those left out stay as they are, and `NA` takes a label away.
#' @param signatures In place of `names`, a named list of gene sets or the path of a GMT file. Genes
#'   are matched by id or symbol, in any case. The domains are put in the order of the list.
#' @param min_score The least score for a name. Raise it to name only the plainest domains.
#' @param data For a fit with `signatures`: the matrix, object or cohort that it was made from.
#'
#' @returns `x`, with its domains renamed. The confidence is still that of the domains as found.
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 400, n_genes = 60, n_domains = 3)
#' fit <- run_graphpca(tissue$counts, n_domains = 3, coords = tissue$coords)
#' table(name_domains(fit, c("1" = "Tumour", "3" = "Tumour", "2" = "Stroma"))$domain)
#'
#' signatures <- stats::setNames(tissue$markers, c("Outer", "Middle", "Inner"))
#' fit <- name_domains(fit, signatures = signatures, data = tissue$counts)
#' plot_domains(fit, label = TRUE)
name_domains <- function(x, names = NULL, signatures = NULL, name = NULL, min_score = 0.3,
                         data = NULL, assay = NULL, layer = NULL, symbols = NULL, threads = NULL) {
  if (is.null(names) == is.null(signatures)) {
    abort_cantons("Give either {.arg names} or {.arg signatures}.", "argument")
  }
  check_number(min_score)
  result <- read_domains(x, name)
  matches <- NULL
  if (is.null(signatures)) {
    names <- read_new_names(names, result)
  } else {
    signatures <- read_signatures(signatures)
    markers <- domain_markers(
      x, name,
      data = data, assay = assay, layer = layer, symbols = symbols, threads = threads
    )
    scores <- signature_scores(attr(markers, "profiles"), table(result$domain), signatures)
    matches <- best_signatures(scores, min_score)
    inform_matches(matches)
    named <- matches[order(match(matches$best, colnames(scores))), ]
    names <- stats::setNames(named$name, named$domain)[named$score >= min_score]
  }
  write_names(x, result, names, matches)
}

# The new names as text, named by the old.
read_new_names <- function(names, result) {
  if (rlang::is_bare_list(names) && all(lengths(names) == 1)) {
    names <- unlist(names)
  }
  if (!is_label_vector(names) || length(names) == 0) {
    abort_argument(names, "names", 'a vector like `c("1" = "Tumour")`')
  }
  domains <- levels(result$domain)
  old <- names(names) %||% if (length(names) == length(domains)) domains
  new <- as_utf8(as.character(names))
  if (is.null(old) || !all(nzchar(old)) || anyDuplicated(old) > 0) {
    abort_cantons(
      "{.arg names} must name each old label once, or have a name for each of the
       {length(domains)} domain{?s}.",
      "argument"
    )
  }
  if (!all(nzchar(trimws(new))) || (all(is.na(new)) && all(domains %in% old))) {
    abort_cantons("{.arg names} must not be empty, or all NA.", "argument")
  }
  if (!any(old %in% domains) && all(new %in% domains)) {
    abort_cantons(
      c("{.arg names} is the wrong way round.", i = 'Write it as {.code c(old = "new")}.'),
      "unknown_name"
    )
  }
  # A subset may lack some of the domains that the fit has.
  in_fit <- if (is_fits_labelling(result)) levels(current_fit(result)$domain)
  check_known(as_utf8(old), union(domains, in_fit), "domain")
  stats::setNames(new, as_utf8(old))
}

write_names <- function(x, result, names, matches) {
  fit <- if (is_fits_labelling(result)) rename_fit(current_fit(result), names, matches)
  if (inherits(x, "cantons_fit")) {
    return(fit)
  }
  domain <- renamed_labels(result$domain, names)
  colours <- fit$colours %||% changed_colours(x, result, domain)
  column <- result_columns(result$name)[["domain"]]
  update_objects(x, function(object, rows) {
    record <- read_record(object)
    entry <- as.list(record$entries[[result$name]])
    if (!is.null(fit) && !is.null(entry$fit)) {
      entry$fit <- rename_fit(current_fit(read_result(object, result$name)), names, matches)
      entry$fit$colours <- colours
    }
    entry$colours <- colours
    entry$matches <- matches
    record$entries[[result$name]] <- entry
    container_set_results(object, record, rlang::set_names(list(unname(domain[rows])), column))
  })
}

rename_fit <- function(fit, names, matches) {
  fit <- relabel_fit(fit, renamed_labels(fit$domain, names))
  fit$matches <- matches
  fit
}

# The renamed levels take, in the order given, the places that they had among the others.
renamed_labels <- function(labels, names) {
  names <- names[names(names) %in% levels(labels)]
  places <- match(names(names), levels(labels))
  levels <- replace(levels(labels), sort(places), names)
  factor(replace(levels(labels), places, names), unique(levels[!is.na(levels)]))[labels]
}
