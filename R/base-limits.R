# Limits of size. They are stated in ?cantons, and checked before any long work.

max_rank <- 500
max_domains <- 200
max_neighbours <- 500
max_strength <- 1e6
max_bases <- 500
max_cell_types <- 2000
# The core works in single precision.
max_value <- 1e9
# Both take features x features matrices.
max_imputed_features <- 5000
max_cohort_features <- 5000

check_n_domains <- function(n_domains, null = TRUE) {
  if (is_string(n_domains) && n_domains %in% c("auto", "coarse", "fine")) {
    return(invisible())
  }
  if (is.character(n_domains)) {
    abort_argument(n_domains, "n_domains", 'a whole number, "auto", "coarse" or "fine"')
  }
  check_count(n_domains, max = max_domains, auto = TRUE, null = null)
}

check_enough_spots <- function(n_domains, coords, content, among = seq_len(nrow(coords))) {
  if (!is.numeric(n_domains)) {
    return(invisible())
  }
  spots <- even_sample(among, 10 * max_domains)
  distinct <- sum(!duplicated(cbind(coords[spots, , drop = FALSE], content[spots])))
  if (n_domains > distinct) {
    abort_cantons(
      c(
        "Can't find {n_domains} domains in {distinct} distinct spot{?s}.",
        i = "Lower {.arg n_domains}."
      ),
      "n_domains"
    )
  }
}

# A rank above what the data holds is lowered. Only a rank that the user chose is worth a message.
fitting_rank <- function(rank, default, most) {
  if (!is.null(rank) && rank > most) {
    inform_cantons("Lowering {.arg rank} from {rank} to {most}, all that the data holds.", "rank")
  }
  as.integer(min(rank %||% default, most))
}
