# A cohort whose spots are never held together. A first pass surveys it. Each later one opens every
# element as a study of its own, on the features that all share.

# A survey's `elements` have what describe_element() says of each, with outline(study, run, the
# first element's features) if that is given. `sizes` count their spots, `fitted` those that are on
# the tissue, and `sections` those in each section, by its name. It also has the `features` that all
# share, and any `graph`, `cell_types` and their `types`.
survey_cohort <- function(cohort, reading, cell_types, run, outline = NULL) {
  survey <- list(cohort = cohort, request = cohort_request(reading))
  column <- if (is_string(cell_types)) cell_types
  values <- if (is.null(column)) cell_types
  by_spot <- !is.null(values) || !is.null(reading$graph)
  describe <- function(among, features) {
    map_elements(
      survey, describe_element, column, by_spot, outline, features,
      among = among, run = run
    )
  }
  first <- describe(1, NULL)
  survey$reading <- first[[1]]$reading
  survey$elements <- c(first, describe(seq_along(cohort$sections)[-1], first[[1]]$features[[1]]))
  field <- \(name) lapply(survey$elements, `[[`, name)
  survey$sizes <- unlist(field("size"))
  survey$fitted <- vapply(field("sections"), sum, integer(1))
  survey$turns <- element_turns(survey$fitted, unlist(field("weight")))
  survey$sections <- unlist(unname(field("sections")))
  survey$batches <- unique(unlist(field("batches")[survey$turns], use.names = FALSE))
  survey$axes <- max(unlist(field("axes")))
  shared <- \(name) features_in_all(lapply(unname(field("features")), `[[`, name))
  survey$features <- lapply(rlang::set_names(survey$reading$modality), shared)
  if (!is.null(column)) {
    survey$cell_types <- column
    survey$types <- levels(drop_levels(as_labels(stack_values(field("types")))))
    check_type_count(length(survey$types), sum(survey$sizes))
  }
  if (by_spot) with_given_by_spot(survey, reading$graph, values) else survey
}

describe_element <- function(study, column, with_names, outline, features, run) {
  first <- study$modalities[[1]]
  list(
    size = study$n_input, weight = sum(first$raw$totals), axes = ncol(study$coords),
    sections = rlang::set_names(tabulate(study$sample), levels(study$sample)),
    batches = levels(study$batch), features = lapply(study$modalities, `[[`, "features"),
    types = if (!is.null(column)) unique(read_column(study$source, column)),
    spot_names = if (with_names) study$spot_names, reading = study$reading,
    outline = if (!is.null(outline)) outline(study, run, features %||% first$features)
  )
}

# The survey with a `graph` and `cell_types` that the user gave for all spots, in the input's order.
with_given_by_spot <- function(survey, graph, cell_types) {
  n <- sum(survey$sizes)
  names <- unlist(lapply(unname(survey$elements), `[[`, "spot_names"))
  input <- list(n_input = n, spots = seq_len(n), spot_names = if (length(names) == n) names)
  if (!is.null(graph)) {
    survey$graph <- arrange_graph(graph, input)
    dimnames(survey$graph) <- list(NULL, NULL)
    check_within_shards(survey$graph, lapply(seq_along(survey$sizes), element_rows, survey))
  }
  if (!is.null(cell_types)) {
    shares <- type_shares(cell_types)
    survey$cell_types <- shares[, match_type_columns(input, shares), drop = FALSE]
    colnames(survey$cell_types) <- NULL
    survey$types <- rownames(shares)
  }
  survey
}
