# A result in an object is two metadata columns, a reduction, and an entry in the object's record:
# list(entries, latest). A fit's entry is list(fit, own), where `own` says whether its `coords` and
# `sample` can be read from the object again. Labels made from another result have the entry
# list(from, reduction).

result_columns <- function(name) paste0(name, c("_domain", "_confidence"))

read_record <- function(container) {
  record <- container_record(container)
  if (inherits(record, "cantons_record")) record else new_record()
}

new_record <- function() structure(list(entries = list()), class = "cantons_record")

# `x` with the fit written into it. Matrices and cohorts have no place for one, and give the fit.
write_fit <- function(x, fit, own = own_positions(as_containers(x), fit)) {
  if (!holds_objects(x)) {
    return(fit)
  }
  name <- fit$params$name
  check_result_name(x, name)
  force(own)
  update_objects(x, function(object, rows) {
    part <- slice_fit(fit, rows)
    object <- container_set_reduction(object, part)
    set_result(object, name, list(fit = part, own = own), part$domain, part$confidence)
  })
}

# Writes labels alone. `from` names the result, and `reduction` the embedding, behind them.
write_domains <- function(x, name, domain, confidence, from = NULL, reduction = NULL) {
  if (inherits(x, "cantons_fit")) {
    x[c("domain", "confidence")] <- list(domain, confidence)
    return(x)
  }
  check_result_name(x, name, reduction = FALSE)
  update_objects(x, function(object, rows) {
    entries <- read_record(object)$entries
    entry <- entries[[name]]
    if (is.null(entry$fit)) {
      source <- entries[[from %||% name]]
      entry <- list(
        from = source$from %||% from,
        reduction = reduction %||% source$reduction %||% from
      )
    }
    set_result(object, name, entry, domain[rows], confidence[rows])
  })
}

# Applies update(object, its rows among all spots) to an object, or to each in a list.
update_objects <- function(x, update) {
  containers <- as_containers(x)
  spots <- list_spots(containers)
  updated <- Map(update, containers, split(seq_len(spots$n), spots$container))
  if (is_object(x)) updated[[1]] else updated
}

set_result <- function(object, name, entry, domain, confidence) {
  record <- read_record(object)
  record$entries[[name]] <- entry
  record$latest <- name
  # Always both or neither: the pair marks a result after merge() has dropped the record.
  columns <- list(domain, if (!is.null(domain)) confidence %||% rep(NA_real_, length(domain)))
  names(columns) <- result_columns(name)
  container_set_results(object, record, lapply(columns, unname))
}

spot_fields <- c("domain", "confidence", "embedding", "coords", "sample", "place", "sharp", "broad")

# The fit on some of its spots. An NA row gives an unfitted spot.
slice_fit <- function(fit, rows) {
  if (identical(rows, seq_len(nrow(fit$embedding)))) {
    return(fit)
  }
  slice <- \(field) if (is.matrix(field)) take_rows(field, rows) else field[rows]
  fit[spot_fields] <- lapply(unclass(fit)[spot_fields], slice)
  fit$sample <- drop_levels(fit$sample)
  fit$params$sections <- NULL
  fit
}

first_loadings <- function(fit) if (is.list(fit$loadings)) fit$loadings[[1]] else fit$loadings

# The positions that the names in a fit's settings lead to, or NULL if they lead nowhere.
fit_positions <- function(containers, fit) {
  tryCatch(
    locate_spots(containers, fit$params[["coords"]], fit$params[["sample"]]),
    cantons_error = function(error) NULL
  )
}

own_positions <- function(containers, fit) {
  positions <- fit_positions(containers, fit)
  fitted <- which(!is.na(fit$sample))
  sections <- match(levels(positions$sample), levels(fit$sample))[positions$sample[fitted]]
  c(
    coords = same_coords(positions$coords, fit$coords, fitted),
    sample = identical(sections, as.integer(fit$sample)[fitted])
  )
}

same_coords <- function(a, b, rows) {
  identical(dim(a), dim(b)) && isTRUE(all(take_rows(a, rows) == take_rows(b, rows)))
}

# Stops if a result called `name` would overwrite anything in `x` but an earlier result.
check_result_name <- function(x, name, reduction = TRUE) {
  check_string(name)
  if (!holds_objects(x)) {
    return(invisible())
  }
  for (object in as_containers(x)) {
    clash <- name_clashes(object, name, reduction)
    if (length(clash) > 0) {
      abort_cantons(
        c(
          "Can't store a result as {.val {name}}: {.arg x} already has {.val {clash}}, which
           cantons did not make.",
          i = "Choose another {.arg name}, or rename what is there."
        ),
        "name_taken"
      )
    }
  }
}

name_clashes <- function(object, name, reduction) {
  record <- container_record(object)
  if (!is.null(record) && !inherits(record, "cantons_record")) {
    return("cantons")
  }
  entry <- record$entries[[name]]
  columns <- intersect(result_columns(name), names(container_columns(object)))
  merged <- is.null(entry) && length(columns) == 2
  ours <- (merged || !is.null(entry$fit)) && name %in% container_reduction_names(object)
  c(
    if (is.null(entry) && !merged) columns,
    if (reduction && !ours) intersect(name, container_taken_names(object))
  )
}
