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
    scale <- inspect_values(input, settings$values, threads)
    strata <- rank_sets(input$modality, scale, group, sets, threads)
  } else {
    scale <- list(kind = "log", divisor = rep(1, length(group)))
    strata <- rank_denoised(input, settings$denoise, scale, group, sets, threads)
  }
  list(strata = strata, groups = levels(group), kind = scale$kind)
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

stack_strata <- function(above, below) {
  above[stratum_matrices] <- Map(rbind, above[stratum_matrices], below[stratum_matrices])
  above[stratum_vectors] <- Map(c, above[stratum_vectors], below[stratum_vectors])
  above
}
