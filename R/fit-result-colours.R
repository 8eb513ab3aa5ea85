# The colours of a result's domains, as its object has them now.

# The colours of a result's domains. `positions` is read only if they have yet to be arranged.
result_colours <- function(result, positions) {
  domains <- levels(result$domain)
  known <- result$colours
  if (isTRUE(result$is_group)) {
    known <- NULL
  } else if (!all(domains %in% names(known)) && is_fits_labelling(result)) {
    known <- fit_colours(current_fit(result))
  }
  if (is.null(known)) {
    return(labelling_colours(result$domain, positions, result$embedding))
  }
  colours <- stats::setNames(known[match(domains, names(known))], domains)
  free <- setdiff(palette_pool(length(known) + length(domains)), known)
  replace(colours, is.na(colours), free[seq_len(sum(is.na(colours)))])
}

# The colours of a result of `x` once its labels have become `domain`.
changed_colours <- function(x, result, domain) {
  follow_colours(domain, result$domain, result_colours(result, domain_positions(x, result)))
}
