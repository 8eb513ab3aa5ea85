# Applying a fit to a cohort. Each worker labels its own element, and only the results come back.

# label_study() for all elements of a surveyed cohort, as one fit.
label_cohort <- function(model, survey, how, run) {
  how$drop_embedding <- !keeps_embedding(survey)
  fields <- first <- NULL
  # Each part is written into its place as it arrives, so that nothing is ever held twice.
  receive <- function(part, name) {
    i <- match(name, names(survey$sizes))
    if (is.null(first)) {
      first <<- slice_fit(part, integer())
      fields <<- empty_fields(part, survey)
    }
    rows <- element_rows(i, survey)
    values <- part_values(part, i, survey)
    for (field in names(fields)) {
      if (is.matrix(values[[field]])) {
        fields[[field]][rows, seq_len(ncol(values[[field]]))] <<- values[[field]]
      } else {
        fields[[field]][rows] <<- values[[field]] %||% NA
      }
    }
    make_room(length(rows))
    part$batch_effects
  }
  label <- function(study, model, how, run) {
    part <- label_study(model, study, how, run)
    part[c("preprocessing", "encoder", "loadings")] <- list(NULL)
    part
  }
  effects <- map_elements(survey, label, model, how, receive = receive, run = run)
  attr(fields$sample, "levels") <- names(surveyed_sections(survey))
  class(fields$sample) <- "factor"
  if (!is.null(fields$batch)) {
    attr(fields$batch, "levels") <- surveyed_batches(survey)
    class(fields$batch) <- "factor"
  }
  if (!is.null(fields$domain)) {
    attr(fields$domain, "levels") <- levels(model$domain)
    class(fields$domain) <- "factor"
  }
  if (!anyNA(fields$names)) {
    rownames(fields$embedding) <- fields$names
  }

  fit <- first
  own <- intersect(spot_fields, names(fields))
  fit[spot_fields] <- list(NULL)
  fit[own] <- fields[own]
  fit$batch <- fields$batch %||% fields$sample
  fit$pictures <- fields[intersect("scores", names(fields))]
  fit[c("preprocessing", "encoder", "loadings")] <- model[c("preprocessing", "encoder", "loadings")]
  fit["batch_effects"] <- list(join_effects(effects))
  fit$params$sections <- survey$sizes
  fit$known <- if (how$drop_embedding) model$known
  fit
}

keeps_embedding <- function(survey) {
  sum(survey$sizes) <= (getOption("cantons.embedded_spots") %||% tuning$embedded_spots)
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

# The fields that are per spot, for all of a cohort's spots. Factors are plain numbers until they
# are full, since R would copy a factor at each assignment.
empty_fields <- function(part, survey) {
  n <- sum(survey$sizes)
  empty <- function(values) {
    if (is.matrix(values)) {
      matrix(NA_real_, n, ncol(values), dimnames = list(NULL, colnames(values)))
    } else {
      rep(values[NA_integer_], n)
    }
  }
  values <- part_values(part, 1, survey)
  lapply(Filter(Negate(is.null), values), empty)
}

# Those of the `part` that element `i` gave, in the cohort's own numbers.
part_values <- function(part, i, survey) {
  sections <- names(surveyed_sections(survey))
  batches <- surveyed_batches(survey)
  code <- \(values, levels) match(levels(values), levels)[values]
  n_axes <- max(lengths(lapply(survey$elements, `[[`, "axes")))
  before <- sum(survey$fitted[utils::head(survey$turns, match(i, survey$turns) - 1)])
  list(
    domain = if (!is.null(part$domain)) as.integer(part$domain), confidence = part$confidence,
    embedding = part$embedding, depth = part$depth, sample = code(part$sample, sections),
    coords = if (ncol(part$coords) < n_axes) cbind(part$coords, z = 0) else part$coords,
    batch = if (!is.null(survey$reading$batch) || !setequal(batches, sections)) {
      code(part$batch, batches)
    },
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
