# A fit's labels after the user has renamed, merged or edited them. The fit keeps the labels that it
# `found` beside its `domain`.

# The fit with other labels for its spots.
relabel_fit <- function(fit, domain) {
  fit$colours <- follow_colours(domain, fit$domain, fit_colours(fit))
  if (!is.null(fit$domain_view_weights)) {
    overlap <- proportions(table(domain, fit$domain, dnn = NULL), 1)
    fit$domain_view_weights <- unclass(overlap) %*% fit$domain_view_weights
  }
  fit$found <- fit$found %||% fit$domain
  fit$domain <- domain
  fit$params$n_domains <- nlevels(domain)
  fit
}

# For each level of `old`: whether it has spots (`seen`), whether they have several labels in `new`
# (`mixed`), and one of those (`label`).
label_changes <- function(old, new) {
  labelled <- which(!is.na(old) & !is.na(new))
  codes <- rep(NA_integer_, nlevels(old))
  codes[as.integer(old)[labelled]] <- as.integer(new)[labelled]
  list(
    label = new_factor(codes, levels(new)), seen = tabulate(old, nlevels(old)) > 0,
    mixed = tabulate(old[which(codes[old] != as.integer(new))], nlevels(old)) > 0
  )
}

# Whether each domain that the fit found has one label now.
is_renamed <- function(fit) {
  !is.null(fit$found) && length(fit$found) == length(fit$domain) &&
    !any(label_changes(fit$found, fit$domain)$mixed)
}

# A merged domain may have several centres. So new spots are labelled by the fit as it was found,
# and then named like it.
as_found <- function(fit) {
  if (is_renamed(fit)) {
    fit$domain <- fit$found
    fit$params$n_domains <- nlevels(fit$found)
  }
  fit
}

named_like <- function(predicted, fit) {
  if (is_renamed(fit)) {
    predicted$found <- predicted$domain
    predicted$domain <- label_changes(fit$found, fit$domain)$label[predicted$found]
    predicted$params$n_domains <- nlevels(fit$domain)
  }
  predicted$colours <- keep_colours(fit)$colours
  predicted
}

# The fit behind a result, with the labels that the result has now.
current_fit <- function(result) {
  fit <- result$fit
  if (is.null(result$domain) || identical(result$domain, fit$domain)) {
    return(fit)
  }
  if (!is_fits_labelling(result)) {
    return(reclustered_fit(result))
  }
  old <- fit$domain[result$rows]
  unchanged <- identical(match(levels(result$domain), levels(old))[result$domain], as.integer(old))
  if (unchanged && !is.unsorted(match(levels(result$domain), levels(old)), na.rm = TRUE)) {
    return(fit)
  }
  # Spots that a subset has left behind go with the rest of their domain.
  changes <- label_changes(old, result$domain)
  keeps_name <- !changes$seen | (changes$mixed & levels(old) %in% levels(result$domain))
  label <- replace(as.character(changes$label), changes$mixed, NA)
  label[keeps_name] <- levels(old)[keeps_name]
  domain <- factor(label, union(levels(result$domain), stats::na.omit(label)))[fit$domain]
  relabel_fit(fit, put_rows(domain, result$rows, result$domain))
}

# Whether a result's labels began as those of its fit, and not in a later clustering.
is_fits_labelling <- function(result) {
  fit <- result$fit
  !is.null(fit$domain) && result$name == fit$params$name && all(result_ids(result) == fit$id)
}

result_ids <- function(result) unique(unlist(lapply(result$labelling, `[[`, "ids")))

reclustered_fit <- function(result) {
  fit <- result$fit
  n <- nrow(fit$embedding)
  fit[c("evidence", "domain_view_weights")] <- list(NULL)
  fit$found <- NULL
  fit$domain <- put_rows(factor(rep(NA, n), levels(result$domain)), result$rows, result$domain)
  fit$confidence <- put_rows(rep(NA_real_, n), result$rows, result$confidence %||% NA_real_)
  fit$colours <- result$colours
  fit$matches <- result$matches
  fit$id <- result_ids(result)[1] %||% labelling_id(fit)
  fit$params[c("name", "n_domains")] <- list(result$name, nlevels(result$domain))
  fit$params$method <- result$method
  fit
}

# Spots that were not fitted have no row.
put_rows <- function(values, rows, new) {
  fitted <- which(!is.na(rows))
  replace(values, rows[fitted], if (length(new) == 1) new else new[fitted])
}
