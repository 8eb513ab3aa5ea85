# Reading values from disk into memory, a block at a time.

# The study with some values read into memory, which spares later passes the disk. `features` names
# them for some of the modalities, whose other features must then be left alone.
hold_features <- function(study, features) {
  for (name in names(features)) {
    modality <- study$modalities[[name]]
    if (is_on_disk(modality)) {
      wanted <- which(modality$features %in% features[[name]])
      check_memory(entry_bytes * sum(modality$raw$detected[wanted, ]) + (study$bytes %||% 0) / 2)
      study$modalities[[name]] <- hold_modality(modality, wanted)
    }
  }
  study
}

# The modality in memory, if it is small or is a `panel` of at most that many features. Nobody has
# counted its zeros yet, so a panel must fit even if it has none.
hold_if_small <- function(modality, panel) {
  if (!is_on_disk(modality)) {
    return(modality)
  }
  features <- seq_along(modality$features)
  is_panel <- length(features) <= panel &&
    entry_bytes * length(features) * modality$n_spots < memory_limit() / 2
  is_held <- is_panel || estimated_bytes(modality) <= held_bytes()
  if (is_held) hold_modality(modality, features) else modality
}

held_bytes <- function() min(tuning$held_bytes, memory_limit() / 8)

# What the parts on disk would take in memory, by a few runs of their columns or rows.
estimated_bytes <- function(modality) {
  of_part <- function(part) {
    matrix <- part$matrix
    block <- while_reading(part, if (is_row_major(matrix)) {
      extract_block(matrix, rows = even_sample(seq_len(nrow(matrix)), 200))
    } else {
      extract_block(matrix, columns = patch_sample(ncol(matrix), 200, patches = 4))
    })
    entry_bytes * length(block@x) / prod(dim(block)) * nrow(matrix) * sum(!is.na(part$spots))
  }
  sum(vapply(Filter(\(part) !is_in_memory(part$matrix), modality$parts), of_part, numeric(1)))
}

hold_modality <- function(modality, features) {
  hold <- function(part) {
    if (is_in_memory(part$matrix)) list(part) else hold_part(part, part$features %in% features)
  }
  replace(modality, "parts", list(do.call(c, lapply(modality$parts, hold))))
}

# The modality with a copy of just the values that it uses, which is all that a worker need send.
detach_values <- function(modality) {
  replace(modality, "parts", list(do.call(c, lapply(modality$parts, hold_part))))
}

# The columns of a part that have a spot, on the rows that it is to `keep`, as parts in memory.
hold_part <- function(part, keep = !is.na(part$features)) {
  columns <- which(!is.na(part$spots))
  is_sparse <- inherits(part$matrix, "dgCMatrix") || stays_sparse(part$matrix)
  width <- ceiling(block_cells[[if (is_sparse) "sparse" else "dense"]] / nrow(part$matrix))
  by_row <- is_row_major(part$matrix)
  width <- if (by_row) max(length(columns), 1) else min(width, block_columns)
  lapply(seq_len(ceiling(length(columns) / width)), function(number) {
    columns <- columns[seq((number - 1) * width + 1, min(number * width, length(columns)))]
    block <- while_reading(part, extract_block(part$matrix, if (by_row) which(keep), columns))
    block@Dimnames <- list(NULL, NULL)
    list(
      matrix = if (by_row) block else take_rows(block, which(keep)),
      features = part$features[keep], spots = part$spots[columns]
    )
  })
}

# The most that is read at once. Cells include zeros, which cost nothing in a sparse block.
block_cells <- c(sparse = 4e8, dense = 2e7)
block_columns <- 1e5

# A dgCMatrix takes this much for each value that is not zero.
entry_bytes <- 12

is_on_disk <- function(modality) {
  !all(vapply(modality$parts, \(part) is_in_memory(part$matrix), logical(1)))
}
