# Samples of spots that need no random numbers, and R's random stream for what does.

# At most `size` of `items`, evenly spaced.
even_sample <- function(items, size) {
  if (length(items) <= size) {
    return(items)
  }
  items[call_core("even_sample", n = length(items), size = ceiling(size), run = single_thread)]
}

sample_rows <- function(points, size) take_rows(points, even_sample(seq_len(nrow(points)), size))

# About `size` of `n` spots in compact patches, which keep their neighbours. Spots follow a
# space-filling curve, so a run of them is a patch.
patch_sample <- function(n, size, patches = 16) {
  size <- ceiling(min(size, n))
  call_core("patch_sample", n = n, size = size, patch = size %/% patches + 1, run = single_thread)
}

# Seeds R's stream until the caller returns, with generators that ignore the user's RNGkind().
local_own_stream <- function(seed, frame = parent.frame()) {
  withr::local_seed(
    seed, frame,
    .rng_kind = "Mersenne-Twister", .rng_normal_kind = "Inversion", .rng_sample_kind = "Rejection"
  )
}

with_run_seed <- function(run, code) {
  local_own_stream(run$seed)
  code
}

# They are fixed, so what they measure ignores the seed.
random_signs <- function(rows, columns) {
  matrix(with_run_seed(single_thread, sample(c(-1, 1), rows * columns, replace = TRUE)), rows)
}
