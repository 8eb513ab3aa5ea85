# What a marker test needs from one object or cohort section: a stratum of rank sums (see
# test_group()) for each set of spots that are compared with one another.
rank_section <- function(input, settings) {
  threads <- resolve_threads(settings$threads)
  group <- input$domain
  if (!is.null(settings$compared)) {
    group[!group %in% settings$compared] <- NA
  }
  labelled <- which(!is.na(group))
  sets <- if (settings$within_sections) {
    split(labelled, labelled_sections(input)[labelled], drop = TRUE)
  } else if (length(labelled) > 0) {
    list(labelled)
  }
  if (settings$denoise == "none") {
    values <- value_scale(input$modality, settings$values, threads)
    strata <- rank_sets(input$modality, values, group, sets, threads)
  } else {
    values <- "log"
    strata <- rank_denoised(input, settings$denoise, group, sets, threads)
  }
  list(strata = strata, groups = levels(group), signed = values == "signed")
}

# Ranks are the same before and after a logarithm, and fold changes need sums from before it.
rank_sets <- function(modality, values, group, sets, threads) {
  if (values == "log") {
    modality$parts <- lapply(modality$parts, function(part) {
      part$matrix <- expm1(part$matrix)
      part
    })
  }
  # Dividing by the total itself, and scaling the sums afterwards, keeps equal ratios exactly tied.
  divisor <- if (values == "counts") spot_depths(modality, threads) else rep(1, modality$n_spots)
  lapply(sets, function(spots) {
    stratum <- rank_sums(subset_modality(modality, spots), divisor[spots], group[spots], threads)
    stratum$total <- stratum$total * if (values == "counts") counts_per_spot else 1
    stratum$features <- modality$features
    stratum$sizes <- stats::setNames(as.double(table(group[spots])), levels(group))
    stratum
  })
}

# Denoised values are dense, so they are made and ranked 256 MB at a time.
rank_denoised <- function(input, method, group, sets, threads) {
  features <- input$modality$features
  block <- ceiling(seq_along(features) / max(2^25 %/% input$modality$n_spots, 1))
  blocks <- lapply(split(features, block), function(features) {
    values <- pmax(denoised_values(input, features, method), 0, na.rm = TRUE)
    rank_sets(read_modalities(values)$modalities[[1]], "log", group, sets, threads)
  })
  Reduce(function(above, below) Map(stack_strata, above, below), blocks)
}

stack_strata <- function(above, below) {
  above[stratum_matrices] <- Map(rbind, above[stratum_matrices], below[stratum_matrices])
  above[stratum_vectors] <- Map(c, above[stratum_vectors], below[stratum_vectors])
  above
}
