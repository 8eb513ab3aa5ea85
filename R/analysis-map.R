# A map is what the analyses of architecture read of any input, over all its spots: `domain`,
# `sample`, `coords`, `y_down`, and the `spots` themselves as a spot_set(). It remembers its `x` and
# `data`, where further values can be read.

# The user's arguments that say where a map is.
map_request <- function(name = NULL, group = NULL, data = NULL, coords = NULL, sample = NULL) {
  mget(names(formals()))
}

# `need` names the parts to read besides the sections: "domain", "coords" or both, and with both
# perhaps the domains' "colours".
read_map <- function(x, request, need = c("domain", "coords")) {
  if (is_cohort(x) && inherits(request$name, "cantons_fit")) {
    return(read_map(request$name, replace(request, c("name", "data"), list(NULL, x)), need))
  }
  if (!is.null(request$data)) {
    check_data(x, request$data)
    # A fit has few columns of its own, so names are looked up in `data`.
    named <- Filter(is_string, request[c("group", "sample")])
    request[names(named)] <- read_columns(list(x = x, data = request$data), named)
  }
  map <- if (is_cohort(x)) read_cohort_map(x, request, need) else read_one_map(x, request, need)
  c(map, list(x = x, data = request$data))
}

read_one_map <- function(x, request, need) {
  result <- if ("domain" %in% need) {
    read_domains(x, request$name, request$group)
  } else {
    find_result(x, request$name, required = FALSE)
  }
  map <- list(domain = result$domain, spots = input_spots(result))
  map$labelling <- if ("domain" %in% need) result$labelling
  if ("coords" %in% need) {
    positions <- domain_positions(x, result, request$coords, request$sample)
    map$colours <- if ("colours" %in% need) result_colours(result, positions)
    positions$sample[positions$off_tissue] <- NA
    return(c(map, positions[c("coords", "sample", "y_down")]))
  }
  map$sample <- if (is.null(request$sample)) {
    domain_sections(x, result)
  } else {
    read_sections(x, request$sample, map$spots, "sample")
  }
  map
}

read_cohort_map <- function(cohort, request, need) {
  each <- split_labels(request[c("group", "sample")], cohort, NULL, c("group", "sample"))
  read_element <- function(section, labels, request, need) {
    map <- read_one_map(section, c(request, labels), need)
    # Sections that share a name are one replicate, but their positions must never mix.
    if (is.null(labels$sample)) {
      map$sample <- name_element_sections(drop_levels(map$sample), labels$element)
    }
    map[names(map) != "spots"]
  }
  maps <- map_sections(cohort, read_element, request[c("name", "coords")], need, each = each)
  field <- \(name) lapply(unname(maps), `[[`, name)
  check_one_labelling(field("labelling"))
  map <- list(domain = stack_values(field("domain")), sample = stack_values(field("sample")))
  if ("coords" %in% need) {
    map$sample <- join_sections(field("sample"), names(maps), rename = FALSE)
    map$coords <- stack_coords(field("coords"))
    map$colours <- Find(\(one) identical(names(one), levels(map$domain)), field("colours"))
    map$y_down <- any(unlist(field("y_down")))
  }
  c(map, list(spots = spot_set(NULL, length(map$sample))))
}

# A list of the metadata `columns` of a map's input, each over the map's spots. A cohort is read
# once for all of them.
read_columns <- function(map, columns) {
  source <- if (is_cohort(map$data) || holds_objects(map$data)) map$data else map$x
  read_all <- \(source, columns) lapply(columns, \(column) read_column(source, column))
  if (length(columns) == 0) {
    return(list())
  }
  if (is_cohort(source)) {
    if (!is_cohort(map$x)) {
      cohort_sizes(open_fit(map$x), source)
    }
    sections <- unname(map_sections(source, read_all, columns))
    values <- lapply(seq_along(columns), \(i) stack_values(lapply(sections, `[[`, i)))
    return(rlang::set_names(values, names(columns)))
  }
  values <- read_all(source, columns)
  if (identical(source, map$x)) {
    return(values)
  }
  among <- input_spots(find_result(source, NULL, required = FALSE), "`data`")
  places <- match_spots(among, input_spots(read_result(map$x)))
  check_same_spots(open_fit(map$x), source, places)
  lapply(values, `[`, match(seq_along(map$x$sample), places))
}

# The user's named `variables`, each over the map's spots. One may be the name of a metadata
# column, a vector over spots, or a vector that is named by section.
read_variables <- function(map, variables) {
  is_column <- vapply(variables, \(value) is_string(value) && is.null(names(value)), NA)
  align <- function(values, arg) {
    if (!is_label_vector(values)) {
      abort_argument(values, arg, "a vector or the name of a metadata column")
    }
    sections <- levels(drop_levels(map$sample))
    if (length(values) != map$spots$n && any(names(values) %in% sections)) {
      absent <- setdiff(sections, names(values))
      if (length(absent) > 0) {
        abort_cantons("{.arg {arg}} has no value for section{?s} {.val {absent}}.", "mismatch")
      }
      return(unname(values[match(levels(map$sample), names(values))])[map$sample])
    }
    unname(values)[match_spots(map$spots, vector_spots(values, arg))]
  }
  variables[!is_column] <- Map(align, variables[!is_column], names(variables)[!is_column])
  variables[is_column] <- read_columns(map, variables[is_column])
  variables
}

# Values over a map's spots, named like them, so that they can be matched to `data`.
name_by_spot <- function(values, map) stats::setNames(values, map$spots$names)

# Which spots have a domain and a section.
labelled_spots <- function(map) {
  spots <- which(!is.na(map$domain) & !is.na(map$sample))
  if (length(spots) == 0) {
    abort_cantons("No spot has both a domain and a section.", "no_domains")
  }
  spots
}

# The positions of `spots`, which must all have one.
finite_coords <- function(map, spots) {
  coords <- as_double(take_rows(map$coords, spots))
  if (!is.finite(sum(coords))) {
    unplaced <- first_few(spots[!is.finite(rowSums(coords))])
    abort_cantons(
      c(
        "Positions must not be NA or infinite.",
        x = "They are for {.val {map$spots$names[unplaced] %||% unplaced}}."
      ),
      "coords",
      spots = unplaced
    )
  }
  coords
}

# Runs a job of the core's geometry on the `spots` of a map.
measure_map <- function(job, map, spots, min_spots, threads) {
  call_core(
    job,
    coords = finite_coords(map, spots), domain = map$domain[spots], sample = map$sample[spots],
    min_spots = as.integer(min_spots), run = new_run(threads = threads)
  )
}

# Values for the `spots` of a map, as a vector over all of its spots.
over_all_spots <- function(values, map, spots) {
  name_by_spot(replace(values[rep(NA_integer_, map$spots$n)], spots, values), map)
}

# A row for each of `places`, with a one in that column, or nothing for NA.
indicator_matrix <- function(places, n_columns) {
  rows <- which(!is.na(places))
  Matrix::sparseMatrix(rows, places[rows], x = 1, dims = c(length(places), n_columns))
}

# A table with a row for every pair of domains, or of a domain and a type, must fit in memory.
check_table_size <- function(n_rows) {
  if (n_rows > max_table_rows) {
    abort_cantons(
      c(
        "The result would have {format(n_rows, big.mark = ',')} rows, and the limit is 10 million.",
        i = "Are the labels really categories, and not measurements or the names of the spots?"
      ),
      "argument"
    )
  }
}

max_table_rows <- 1e7
