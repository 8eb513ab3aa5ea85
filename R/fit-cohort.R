# Applying a fit to a cohort. Each worker labels its own element, and only the results come back.

# label_study() for all elements of a surveyed cohort, as one fit.
label_cohort <- function(model, survey, how, run) {
  how$drop_embedding <- !keeps_embedding(survey)
  label <- function(study, model, how, run) {
    n_empty <- 0
    part <- withCallingHandlers(
      label_study(model, study, how, run),
      cantons_message_empty_spots = \(message) n_empty <<- message$n_spots
    )
    list(part = replace(part, model_fields, NULL), n_empty = n_empty)
  }
  fit <- fields <- NULL
  # Each part is written into its place as it arrives, so that nothing is ever held twice.
  receive <- function(labelled, name) {
    part <- labelled$part
    i <- match(name, names(survey$sizes))
    rows <- element_rows(i, survey)
    values <- part_values(part, i, survey)
    fit <<- fit %||% replace(part, spot_fields, list(NULL))
    fields <<- fields %||% empty_fields(values, sum(survey$sizes))
    for (field in names(fields)) {
      if (is.matrix(values[[field]])) {
        fields[[field]][rows, ] <<- values[[field]]
      } else {
        fields[[field]][rows] <<- values[[field]] %||% NA
      }
    }
    make_room(length(rows), full = TRUE)
    list(effects = part$batch_effects, n_empty = labelled$n_empty)
  }
  notes <- map_elements(survey, label, model, how, receive = receive, run = run)
  report_empty(sum_field(notes, "n_empty"))

  levels <- list(
    domain = levels(model$domain), sample = names(survey$sections), batch = survey$batches
  )
  for (field in intersect(names(levels), names(fields))) {
    attributes(fields[[field]]) <- list(levels = levels[[field]], class = "factor")
  }
  if (!anyNA(fields$names)) {
    rownames(fields$embedding) <- fields$names
  }
  fields$batch <- fields$batch %||% fields$sample
  fields$pictures <- fields[intersect("scores", names(fields))]
  own <- intersect(spot_fields, names(fields))
  fit[c(own, model_fields)] <- c(fields[own], model[model_fields])
  fit["batch_effects"] <- list(join_effects(lapply(notes, `[[`, "effects")))
  fit$params$sections <- survey$sizes
  fit$known <- if (how$drop_embedding) model$known
  fit
}

# They are large, and the same in every part.
model_fields <- c("preprocessing", "encoder", "loadings")

keeps_embedding <- function(survey) {
  most <- getOption("cantons.embedded_spots") %||% tuning$embedded_spots
  if (!is.numeric(most) || length(most) != 1 || is.na(most)) {
    abort_argument(most, "cantons.embedded_spots", "a number of spots")
  }
  sum(survey$sizes) <= most
}

check_cohort_room <- function(survey, has_domains) {
  n <- sum(survey$sizes)
  if (!has_domains && !keeps_embedding(survey)) {
    abort_cantons(
      c("A cohort of {n} spots keeps only its domains, and there would be none.", embedding_hint),
      "n_domains"
    )
  }
  check_memory(if (keeps_embedding(survey)) fit_bytes(n, tuning$rank, 0) else label_bytes * n)
}

# What a spot's label, confidence, position, section and depth take, with room to work.
label_bytes <- 70

# Room for `n` spots' `values`. Factors are plain numbers until they are full, since R would copy a
# factor at each assignment.
empty_fields <- function(values, n) {
  empty <- function(values) {
    if (is.matrix(values)) {
      matrix(NA_real_, n, ncol(values), dimnames = list(NULL, colnames(values)))
    } else {
      rep(values[NA_integer_], n)
    }
  }
  lapply(Filter(Negate(is.null), values), empty)
}

# What is per spot in the `part` that element `i` gave, in the cohort's own numbers.
part_values <- function(part, i, survey) {
  sections <- names(survey$sections)
  code <- \(values, levels) match(levels(values), levels)[values]
  before <- sum(survey$fitted[utils::head(survey$turns, match(i, survey$turns) - 1)])
  has_own_batches <- !is.null(survey$reading$batch) || !setequal(survey$batches, sections)
  list(
    domain = if (!is.null(part$domain)) as.integer(part$domain), confidence = part$confidence,
    embedding = part$embedding, depth = part$depth, sample = code(part$sample, sections),
    coords = if (ncol(part$coords) < survey$axes) cbind(part$coords, z = 0) else part$coords,
    batch = if (has_own_batches) code(part$batch, survey$batches),
    place = if (ncol(part$embedding) > 0) part$place + before,
    names = rownames(part$embedding), scores = part$pictures$scores
  )
}

# A batch that spans several elements is matched in each, and is reported where it moved most.
join_effects <- function(effects) {
  effects <- do.call(rbind, unname(effects))
  if (!is.null(effects)) {
    most_first <- order(-effects$moved)
    effects <- effects[sort(most_first[!duplicated(effects$batch[most_first])]), ]
    data.frame(effects, row.names = NULL)
  }
}
