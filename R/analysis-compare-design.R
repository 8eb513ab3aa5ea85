# The design of a comparison. Its unit is one subject under one condition.

min_subjects <- 2

# Each spot's `unit`, and a table of the `units`: `condition`, `subject` and any covariates.
# `variables` has those over the spots, where the subject may be absent.
read_units <- function(map, variables, reference) {
  spots <- labelled_spots(map)
  sample <- drop_levels(map$sample[spots])
  of_section <- \(values, arg) one_value_each(values[spots], sample, arg, "section")
  sections <- list2DF(Map(of_section, variables, names(variables)))
  sections$subject <- as_labels(sections[["subject"]] %||% levels(sample))
  sections$condition <- as_labels(sections$condition)
  known <- !is.na(sections$condition) & !is.na(sections$subject)
  if (!all(known)) {
    inform_cantons(
      "Skipping section{?s} {.val {levels(sample)[!known]}}: no condition or subject.", "skipped"
    )
  }

  unit <- as_factor(cell_index(sections$subject, sections$condition))
  subjects <- as.character(sections$subject)[match(seq_len(nlevels(unit)), as.integer(unit))]
  of_unit <- function(values, arg) {
    one_value_each(values[known], new_factor(as.integer(unit)[known], subjects), arg, "subject")
  }
  units <- droplevels(list2DF(Map(of_unit, sections, names(sections))))
  units$condition <- with_reference(units$condition, reference)
  unit <- new_factor(as.integer(unit)[sample], as.character(seq_len(nrow(units))))
  list(unit = unname(over_all_spots(unit, map, spots)), units = units)
}

# The value of each level of `owner`, which the user knows as a `kind`.
one_value_each <- function(values, owner, arg, kind) {
  codes <- if (is.factor(values)) as.integer(values) else match(values, values)
  codes[is.na(codes)] <- 0L
  first <- match(seq_len(nlevels(owner)), as.integer(owner))
  varying <- levels(owner)[unique(as.integer(owner)[codes != codes[first][owner]])]
  if (length(varying) > 0) {
    abort_cantons(
      c(
        "{.arg {arg}} must have one value in each {kind}, but varies within {.val {varying}}.",
        i = if (kind == "section") {
          "Spots of one section are not replicates. If a section holds several samples, as a tissue
           array does, name them with {.arg sample}."
        }
      ),
      "design"
    )
  }
  unname(values[first])
}

with_reference <- function(condition, reference) {
  if (is.null(reference)) {
    return(condition)
  }
  if (!is_label_vector(reference) || length(reference) != 1) {
    abort_argument(reference, "reference", "one of the conditions")
  }
  check_known(as.character(reference), levels(condition), "condition")
  stats::relevel(condition, as.character(reference))
}

# The design `matrix`, whose last columns are the `contrasts`, and the `block` of a design that is
# paired in part. Or else the `problem` that leaves none, as a message.
study_design <- function(units) {
  problem <- describe_unfit_units(units)
  if (!is.null(problem)) {
    return(list(problem = problem))
  }
  repeated <- tabulate(units$subject) > 1
  paired <- sum(repeated) >= max(min_subjects, length(repeated) / 2)
  adjusted <- units[setdiff(names(units), c("condition", if (!paired) "subject"))]
  columns <- do.call(cbind, c(list(rep(1, nrow(units))), lapply(unname(adjusted), design_columns)))
  # Pairs account for what is constant in a subject, such as sex, so that needs no column.
  independent <- qr(columns)
  columns <- columns[, sort(independent$pivot[seq_len(independent$rank)]), drop = FALSE]
  matrix <- cbind(columns, design_columns(units$condition))
  if (ncol(matrix) >= nrow(matrix)) {
    return(list(problem = "There are too few subjects to adjust for these {.arg covariates}."))
  }
  if (qr(matrix)$rank < ncol(matrix)) {
    return(list(problem = c(
      "Can't tell {.arg condition} apart from {.arg covariates} or the pairs of {.arg subject}.",
      i = "Is each condition a batch of its own?"
    )))
  }
  colnames(matrix) <- paste0("column", seq_len(ncol(matrix)))
  conditions <- levels(units$condition)
  list(
    matrix = matrix, contrasts = paste(conditions[-1], "vs", conditions[[1]]),
    block = if (any(repeated) && !paired) units$subject
  )
}

# Labels are escaped, since the message is a template.
describe_unfit_units <- function(units) {
  escape <- \(text) gsub("([{}])", "\\1\\1", text)
  subjects <- table(units$condition)
  unknown <- names(Filter(\(values) anyNA(values) || any(is.infinite(values)), units))
  if (length(subjects) < 2) {
    "{.arg condition} must take two values or more."
  } else if (any(subjects < min_subjects)) {
    c(
      "There are too few subjects (patients): each condition needs two or more as replicates.",
      x = escape(cli::format_inline("Only one is under {.val {names(which(subjects == 1))}}.")),
      i = "A subject is a section, unless {.arg subject} says otherwise."
    )
  } else if (length(unknown) > 0) {
    escape(cli::format_inline("{.arg {unknown}} must be known for every subject."))
  }
}

design_columns <- function(values) {
  if (is.numeric(values)) {
    return(values - mean(values))
  }
  values <- drop_levels(as_factor(values))
  outer(as.integer(values), seq_len(nlevels(values))[-1], `==`) + 0
}
