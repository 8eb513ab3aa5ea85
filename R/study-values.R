# Whether a modality's values suit what is about to be done with them.

check_finite_values <- function(summary, modality, spot_names = NULL) {
  place <- summary$not_finite
  if (length(place) > 0) {
    abort_cantons(
      c(
        "{.arg x} must not hold NA or infinite values.",
        x = "Feature {.val {modality$features[place[1]]}} has one in spot
             {.val {spot_names[place[2]] %||% place[2]}}.",
        i = "Replace them, or remove those features or spots."
      ),
      "values"
    )
  }
}

# What speaks against the values being counts: list(negative = c(feature, spot), logged = TRUE).
describe_oddities <- function(summary, modality, tissue) {
  oddities <- list()
  if (length(summary$negative) > 0) {
    spot <- tissue$fitted[summary$negative[[2]]]
    feature <- modality$features[summary$negative[[1]]]
    oddities$negative <- c(feature, tissue$spot_names[spot] %||% spot)
  } else if (looks_logged(modality, summary)) {
    oddities$logged <- TRUE
  }
  oddities
}

# Counts need not be whole: they may be decontaminated, or divided by a cell's volume. Logarithms
# give themselves away when undone, as multiples of one unit, or as spots with one total.
looks_logged <- function(modality, summary) {
  if (length(summary$fractional) == 0 || max(summary$largest) > 25) {
    return(FALSE)
  }
  if (isTRUE(modality$layer %in% c("data", "logcounts"))) {
    return(TRUE)
  }
  spots <- sample_values(modality, 50)
  is_constant <- \(totals) length(totals) > 2 && stats::mad(totals) < 0.002 * stats::median(totals)
  evidence <- function(undo) {
    undone <- lapply(spots, undo)
    in_units <- mean(vapply(undone, is_in_units, logical(1)), na.rm = TRUE)
    c(isTRUE(in_units > 0.7), is_constant(vapply(undone, sum, numeric(1))))
  }
  any((evidence(expm1) | evidence(\(values) 2^values - 1)) & !evidence(identity))
}

# "log" or "log2": the base under which the values, undone, are nearer to multiples of one unit, or
# else to one total. A layer's name says little, since converting an object keeps its values.
log_base <- function(modality) {
  spots <- sample_values(modality, 50)
  misfit <- function(undo) {
    undone <- lapply(spots, undo)
    totals <- vapply(undone, sum, numeric(1))
    off_unit <- \(values) abs(unit_ratios(values) - round(unit_ratios(values)))
    c(mean(unlist(lapply(undone, off_unit))), stats::mad(totals) / stats::median(totals))
  }
  misfits <- cbind(log = misfit(expm1), log2 = misfit(\(values) 2^values - 1))
  telling <- which(apply(misfits, 1, \(both) min(both) < 0.03 && min(both) < max(both) / 3))
  if (length(telling) > 0) {
    return(names(which.min(misfits[telling[[1]], ])))
  }
  if (identical(modality$layer, "logcounts")) "log2" else "log"
}

unit_ratios <- function(values) utils::head(sort(unique(values)), 4)[-1] / min(values)

# Whether the few smallest distinct values are whole multiples of the smallest.
is_in_units <- function(values) {
  ratios <- unit_ratios(values)
  if (length(ratios) == 0) NA else all(abs(ratios - round(ratios)) < 0.03 & ratios > 1.5)
}

# The positive values of some spots, as a list.
sample_values <- function(modality, size) {
  part <- modality$parts[[1]]
  block <- as_sparse(part$matrix[, even_sample(which(!is.na(part$spots)), size), drop = FALSE])
  spots <- rep(seq_len(ncol(block)), diff(block@p))
  split(block@x[block@x > 0], spots[block@x > 0])
}

check_values <- function(modality, name, recipe) {
  oddities <- modality$raw$oddities
  largest <- max(modality$raw$largest)
  # One element of a cohort may be empty, as one section of an object may.
  if (largest == 0 && isTRUE(modality$is_element)) {
    return(invisible())
  }
  if (largest == 0) {
    abort_cantons("{.val {name}} holds only zeros.", "values")
  }
  if (largest < 1 / max_value || largest > max_value) {
    abort_cantons(
      c(
        "The largest value in {.val {name}} must be from 1e-9 to 1e9, not {signif(largest, 3)}.",
        i = "Change its units."
      ),
      "values"
    )
  }
  if (recipe == "none") {
    return(invisible())
  }
  way_out <- "Name the raw counts with {.arg assay} and {.arg layer}, or pass
              {.code normalize = \"none\"} to use these values as they are."
  check_not_negative(modality, name, "Counts must not be negative", way_out)
  if (isTRUE(oddities$logged)) {
    abort_cantons(
      c("{.val {name}} must hold counts, but looks log-normalised already.", i = way_out),
      c("normalized", "values")
    )
  }
}

check_not_negative <- function(modality, name, rule, way_out) {
  place <- modality$raw$oddities$negative
  if (!is.null(place)) {
    abort_cantons(
      c(
        paste0(rule, ", but some values in {.val {name}} are."),
        x = "Feature {.val {place[1]}} is negative in spot {.val {place[2]}}. Are they scaled?",
        i = way_out
      ),
      c("negative", "values")
    )
  }
}
