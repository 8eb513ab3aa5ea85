# Small helpers on vectors and factors.

new_factor <- function(codes, levels) structure(codes, levels = levels, class = "factor")

# factor(), by way of the distinct values: making a million strings is the slow part.
as_factor <- function(values) {
  if (is.factor(values)) {
    return(new_factor(as.integer(values), levels(values)))
  }
  by_distinct(values, \(distinct) factor(unname(distinct)))
}

# convert(values), at the cost of the `distinct` ones.
by_distinct <- function(values, convert, distinct = unique(values)) {
  convert(distinct)[match(values, distinct)]
}

drop_levels <- function(f) {
  used <- which(tabulate(f, nlevels(f)) > 0 & !is.na(levels(f)))
  if (length(used) == nlevels(f) && identical(class(f), "factor") && length(attributes(f)) == 2) {
    return(f)
  }
  new_factor(match(as.integer(f), used), levels(f)[used])
}

# anyNA(), which would make a logical vector of a factor.
has_unlabelled <- function(f) sum(tabulate(f, nlevels(f))) < length(f)

# new_factor() would copy the codes.
one_batch <- function(n) `attributes<-`(rep(1L, n), list(levels = "all", class = "factor"))

# match(), without hashing a million names in the usual case that they are in order already.
match_names <- function(names, table) {
  if (identical(names, table)) seq_along(names) else match(names, table)
}

# Joins vectors. Factors keep their levels unless they meet other types.
stack_values <- function(vectors) {
  if (length(vectors) == 1) {
    return(vectors[[1]])
  }
  if (!all(vapply(vectors, is.factor, logical(1)))) {
    vectors <- lapply(vectors, as.vector)
  }
  unlist(vectors, use.names = FALSE)
}

first_few <- function(values, n = 5) utils::head(values, n)

reciprocal <- function(values) ifelse(values > 0, 1 / values, 0)

sum_field <- function(items, field) Reduce(`+`, lapply(items, `[[`, field))

number_by_size <- function(labels) {
  seen <- unique(labels)
  match(labels, seen[order(-tabulate(labels)[seen])])
}

# merge() turns factors into text. Numbers among the labels go back in their own order.
as_domains <- function(labels) {
  labels <- as_utf8(labels)
  if (!is.character(labels)) {
    return(as_factor(labels))
  }
  distinct <- unique(labels[!is.na(labels)])
  factor(unname(labels), distinct[order(suppressWarnings(as.double(distinct)), distinct)])
}

# A blank label, which is how a table leaves a spot unlabelled, counts as NA.
as_labels <- function(values) {
  labels <- as_domains(values)
  levels(labels)[levels(labels) %in% c("", "NaN")] <- NA
  labels
}

is_label_vector <- function(value) is.atomic(value) && !is.null(value) && is.null(dim(value))
