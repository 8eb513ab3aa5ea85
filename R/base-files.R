# Writing text files, whole or not at all.

check_writable <- function(paths, overwrite) {
  absent <- unique(dirname(paths)[!dir.exists(dirname(paths))])
  if (length(absent) > 0) {
    abort_cantons("Can't write into {.path {absent}}: there is no such folder.", "file")
  }
  if (any(dir.exists(paths))) {
    abort_cantons("{.path {paths[dir.exists(paths)]}} must name a file, not a folder.", "file")
  }
  taken <- paths[file.exists(paths)]
  if (!overwrite && length(taken) > 0) {
    abort_cantons(
      c("{.path {taken}} exist{?s/} already.", i = "To replace, use {.code overwrite = TRUE}."),
      c("file_exists", "file")
    )
  }
}

# Writes each of a list of `texts` as lines of UTF-8. No path changes until all have been written.
write_whole <- function(texts, paths) {
  drafts <- tempfile(rep(".cantons", length(paths)), dirname(paths))
  on.exit(unlink(drafts))
  # R reports a full disk or a failed rename as a warning.
  outcome <- tryCatch(
    {
      Map(write_utf8, texts, drafts)
      file.rename(drafts, paths)
    },
    warning = identity, error = identity
  )
  if (inherits(outcome, "condition")) {
    abort_cantons("Can't write {.path {paths}}.", "file", parent = outcome)
  }
}

write_utf8 <- function(lines, path) {
  writeLines(enc2utf8(lines), withr::local_connection(file(path, "wb")), useBytes = TRUE)
}

# Text as fields of a CSV file. A spreadsheet would run one that starts like a formula, even in
# quotes, so that gains an apostrophe.
csv_fields <- function(text) {
  text <- enc2utf8(as.character(text))
  formula <- grepl("^([\\s']*[-=+@]|[\t\r])", text, perl = TRUE) &
    !grepl("^-[0-9]+\\z", text, perl = TRUE)
  text[formula] <- paste0("'", text[formula])
  special <- grepl("[\",;\t\r\n]|^ | $", text, perl = TRUE)
  text[special] <- paste0('"', gsub('"', '""', text[special], fixed = TRUE), '"')
  text
}

# `file` with each of the `parts` before its extension, in characters that every system allows.
part_paths <- function(file, parts) {
  parts <- substr(gsub("[^\\p{L}\\p{N}._-]+", "_", parts, perl = TRUE), 1, 80)
  # Some systems do not tell upper from lower case.
  copy <- substring(make.unique(tolower(parts), "_"), nchar(parts) + 1)
  stem <- sub("[.][[:alnum:]]+$", "", file)
  paste0(stem, "_", parts, copy, substring(file, nchar(stem) + 1))
}
