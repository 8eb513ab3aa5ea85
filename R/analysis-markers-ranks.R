# What a marker test needs from one object or cohort section: a stratum of rank sums (see
# test_group()) for each set of spots that are compared with one another. `pooled` is one more, of
# all spots, if the default test within sections has nothing to compare some group with.
rank_section <- function(input, settings) {
  threads <- resolve_threads(settings$threads)
  symbols <- read_symbols(input$source, input$modality, settings$symbols)
  group <- input$domain
  if (!is.null(settings$compared)) {
    group[!group %in% settings$compared] <- NA
  }
  labelled <- which(!is.na(group))
  sets <- if (isFALSE(settings$within_sections)) {
    if (length(labelled) > 0) list(labelled)
  } else {
    unname(split(labelled, labelled_sections(input)[labelled], drop = TRUE))
  }
  pools <- is.null(settings$within_sections) && has_lone_group(group, sets)
  sets <- c(sets, if (pools) list(unlist(sets)))
  if (settings$denoise == "none") {
    scale <- inspect_values(input, settings$values, threads)
    strata <- rank_sets(input$modality, scale, group, sets, threads)
  } else {
    scale <- list(kind = "log", divisor = rep(1, length(group)))
    strata <- rank_denoised(input, settings$denoise, scale, group, sets, threads)
  }
  list(
    strata = utils::head(strata, length(strata) - pools), groups = levels(group), kind = scale$kind,
    pooled = if (pools) utils::tail(strata, 1), symbols = symbols
  )
}

# Whether some group has too few others beside it, in its sections, for a test within them.
has_lone_group <- function(group, sets) {
  strata <- lapply(sets, \(spots) list(sizes = tabulate(group[spots], nlevels(group))))
  present <- which(tabulate(group, nlevels(group)) >= min_domain_size)
  length(sets) > 1 && !all(vapply(present, is_testable, NA, strata))
}

is_testable <- function(group, strata) {
  compared <- sum_field(informative_strata(strata, group), "sizes")
  !is.null(compared) && min(compared[[group]], sum(compared[-group])) >= min_domain_size
}

# Ranks are the same before and after a logarithm, and fold changes need sums from before it.
rank_sets <- function(modality, scale, group, sets, threads) {
  if (scale$kind %in% c("log", "log2")) {
    modality$parts <- lapply(modality$parts, function(part) {
      part$matrix <- expm1(if (scale$kind == "log") part$matrix else part$matrix * log(2))
      part
    })
  }
  lapply(sets, function(spots) {
    section <- subset_modality(modality, spots)
    stratum <- rank_sums(section, scale$divisor[spots], group[spots], threads)
    # Dividing by the total itself, and scaling the sums afterwards, keeps equal ratios tied.
    stratum$total <- stratum$total * if (scale$kind == "counts") counts_per_spot else 1
    stratum$features <- modality$features
    stratum$sizes <- as.double(tabulate(group[spots], nlevels(group)))
    names(stratum$sizes) <- levels(group)
    stratum
  })
}

# Denoised values are dense, so they are made and ranked 256 MB at a time.
rank_denoised <- function(input, method, scale, group, sets, threads) {
  features <- input$modality$features
  block <- ceiling(seq_along(features) / max(2^25 %/% input$modality$n_spots, 1))
  blocks <- lapply(split(features, block), function(features) {
    values <- pmax(denoised_values(input, features, method), 0, na.rm = TRUE)
    rank_sets(read_modalities(values)$modalities[[1]], scale, group, sets, threads)
  })
  Reduce(function(above, below) Map(stack_strata, above, below), blocks)
}
