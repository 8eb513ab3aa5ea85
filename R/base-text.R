# Users' labels, in whatever encoding they were read.

# Text or a factor as UTF-8. read.csv() leaves a Latin-1 file's bytes unmarked.
as_utf8 <- function(values) {
  if (is.factor(values)) {
    return(structure(values, levels = as_utf8(levels(values))))
  }
  if (is.character(values)) {
    unmarked <- which(!validEnc(values))
    values[unmarked] <- iconv(values[unmarked], "latin1", "UTF-8")
    values <- enc2utf8(values)
  }
  values
}

# A blank label leaves a spot without a domain, but a section with a blank name is still a section.
name_blank_level <- function(f) {
  blank <- which(levels(f) == "")
  if (length(blank) > 0) {
    levels(f)[blank] <- utils::tail(make.unique(c(levels(f), "unnamed")), 1)
  }
  f
}

# grepl() for names that vendors and users spell in any case and encoding.
is_spelled <- function(names, pattern) {
  grepl(pattern, names, ignore.case = TRUE, perl = TRUE, useBytes = TRUE)
}

# A pattern that matches a whole name, which is any of the given patterns.
whole_name <- function(...) paste0("^(", paste(c(...), collapse = "|"), ")$")
