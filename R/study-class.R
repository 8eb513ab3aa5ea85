# A study is what the methods fit: the spots of a tissue or a cohort, in the core's own order
# (section by section, along a space-filling curve). Only a fit goes back to the input's order.
#
#   coords, sample, batch   one per spot
#   spots                   each spot's place among the `n_input` of the input
#   modalities              for each: features, kind, and `raw`, the summary of its values
#   unplaced                whether `coords` only stand in for positions that are not known
#   reading                 how the input was read, as a fit saves it
#   self_placed             whether the input itself holds these positions and sections
#
# open_study() adds the user's own `graph`, if any, and the `source` that labels can be read from.
# A sample is its own input, and knows of the `whole` the spots in each of its `sections` and its
# number of `batches`. Its `origins` are the places of its input in the whole's.
new_study <- function(coords, sample, spots, n_input, batch = one_batch(length(spots)),
                      modalities = list(), spot_names = NULL, y_down = FALSE, unplaced = FALSE,
                      reading = NULL, self_placed = FALSE) {
  stopifnot(
    is.matrix(coords), is.double(coords), is.factor(sample), is.factor(batch), is.integer(spots),
    c(nrow(coords), length(sample), length(batch)) == length(spots), spots <= n_input,
    is.null(spot_names) || length(spot_names) == n_input, rlang::is_bool(unplaced)
  )
  structure(mget(names(formals())), class = "cantons_study")
}

# A study whose counts stay with the workers. `shards` has the study's spots in each element of the
# `cohort`, `orders` their places in that element, and `sizes` the elements' numbers of spots.
# Workers read the elements by `request`, a reading.
new_cohort_study <- function(study, cohort, request, shards, orders, sizes) {
  stopifnot(
    inherits(study, "cantons_study"), is_cohort(cohort), inherits(request, "cantons_reading"),
    lengths(list(shards, orders, sizes)) == length(cohort$sections),
    lengths(shards) == lengths(orders)
  )
  extra <- mget(c("cohort", "request", "shards", "orders", "sizes"))
  structure(c(study, extra), class = c("cantons_cohort_study", "cantons_study"))
}

is_cohort_study <- function(study) inherits(study, "cantons_cohort_study")

n_spots <- function(study) length(study$spots)

# A vector or matrix over the study's spots, as one over the input's, with NA for the rest.
in_input_order <- function(values, study) take_rows(values, study_rows(study))

# Each input spot's place in the study, or NA.
study_rows <- function(study) {
  rows <- rep(NA_integer_, study$n_input)
  rows[study$spots] <- seq_along(study$spots)
  rows
}

only_modality <- function(study) {
  if (length(study$modalities) > 1) {
    abort_cantons(
      c(
        "This method takes one modality, not {.val {names(study$modalities)}}.",
        i = "Use {.fn find_domains} or {.fn run_smodel} for several."
      ),
      "modalities"
    )
  }
  names(study$modalities)
}

is_sample <- function(study) !is.null(study$whole)

# The number of spots in the section that a typical spot lies in, also for a sample of them.
typical_section <- function(study) {
  sizes <- study$whole$sections %||% tabulate(study$sample)
  sum(sizes^2) / sum(sizes)
}
