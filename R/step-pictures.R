# Pictures of a tissue: its scores smoothed at several strengths, from one that keeps a vessel to
# one that finds broad, faint zones. Base clusterings are drawn from all of them.

# list(graph, along, strengths, graded, middle, scores). `along` is the graph that smoothing
# follows. Tissue without distinct domains is clustered at the `graded` among the `strengths`, and
# labelled at the `middle` one. Pictures and their trials are `made` when first asked for. `encoded`
# is list(scores, unpooled), as learn_encoder() gives them.
new_pictures <- function(study, encoded, graph, run, scale = NULL) {
  unpooled <- encoded$scores %*% encoded$unpooled
  unit <- smoothing_unit(unpooled, graph, run) * typical_weight(graph)
  least <- least_strength(study)
  lowest <- max(unit, least)
  section_spots <- typical_section(study)
  broadest <- min(section_spots / tuning$spots_per_strength, tuning$broadest)
  if (!is.null(scale)) {
    lowest <- broadest <- strength_for_scale(scale, study, run)
  }
  room <- min(section_spots / tuning$least_spots_per_strength, tuning$most_smoothing)
  span <- min(section_spots / tuning$spots_per_span, tuning$ladder_span)
  highest <- max(broadest, min(span * lowest, room), 2 * lowest)
  graded <- exp(seq(log(lowest), log(highest), length.out = tuning$scales))
  finer <- if (is.null(scale)) lowest / tuning$finer
  strengths <- c(finer[finer >= least], graded)
  # Where there are very many spots, layers are many spots thick and the plain graph does as well.
  grain_strength <- if (!is_sample(study)) max(unit, tuning$grain_strength)
  pictures <- list(
    scores = encoded$scores, unpooled = unpooled, unit = unit, graph = graph, strengths = strengths,
    made = new.env(), along = grain_graph(study, encoded$scores, graph, grain_strength, run),
    grain_strength = grain_strength,
    graded = utils::tail(seq_along(strengths), tuning$scales)
  )
  c(pictures, middle = pictures$graded[[tuning$middle_scale]])
}

# One matrix that is smooth already. `graph` may be NULL.
given_pictures <- function(points, graph) {
  made <- list2env(list(`1` = points))
  list(scores = points, graph = graph, strengths = 0, made = made, graded = 1, middle = 1)
}

# Smoothing changes which directions matter most, and the bases favour the first.
picture_at <- function(pictures, i, run) {
  rlang::env_cache(pictures$made, as.character(i), {
    strength <- pictures$strengths[[i]]
    # Pooling blurs a thin structure, and so does the grain of the layers that it crosses.
    is_fine <- strength < 0.99 * pictures$unit
    scores <- if (is_fine) pictures$unpooled else pictures$scores
    graph <- if (is_fine) pictures$graph else pictures$along
    make_picture(scores, standard_penalty(graph, strength), run)
  })
}

# The scores smoothed, and turned to their principal `axes`. The picture stays in the core, and
# knows its `spread`, the sum of its squares about the mean.
make_picture <- function(scores, penalty, run) {
  made <- call_core(
    "picture", values = scores, penalty = penalty, sample = tuning$unit_spots, run = run
  )
  new_kept(made$pointer, dim(scores), run, axes = made$axes, spread = made$spread)
}

# Bins smaller than a cell agree with their neighbours, and yet a cell is no domain. So the spots
# that smoothing averages must hold enough molecules.
least_strength <- function(study) {
  wanted <- tuning$least_counts / (study$typical_counts %||% Inf)
  min(max((wanted - 1) / tuning$spots_averaged, tuning$least_smoothing), tuning$broadest)
}

# Smoothing at strength s on six neighbours at distance h falls off over h * sqrt(1.5 * s) to each
# side.
scale_for_strength <- function(strength, spacing) 2 * spacing * sqrt(1.5 * strength)

strength_for_scale <- function(scale, study, run) {
  if (study$unplaced) {
    abort_cantons("{.arg scale} needs the spots' positions, and {.arg x} has none.", "coords")
  }
  spacing <- study_spacing(study, run)
  largest <- scale_for_strength(tuning$most_scale, spacing)
  if (scale > largest) {
    abort_cantons(
      c(
        "{.arg scale} must be at most {signif(largest, 2)} for these positions, not {scale}.",
        i = "It is in the units of the positions."
      ),
      "argument"
    )
  }
  max((scale / scale_for_strength(1, spacing))^2, tuning$least_smoothing)
}

# The typical distance from a spot to its neighbours.
study_spacing <- function(study, run) {
  spots <- patch_sample(n_spots(study), tuning$unit_spots)
  patches <- list(coords = study$coords[spots, , drop = FALSE], sample = study$sample[spots])
  distances <- neighbour_graph(patches, "distances", run)@x
  if (any(distances > 0)) stats::median(distances[distances > 0]) else 1
}

# The study with a typical spot's molecules, if `counts` are counts, for least_strength().
with_typical_counts <- function(study, counts) {
  study$typical_counts <- if (any(counts > 0)) stats::median(counts[counts > 0])
  study
}

# Each spot's total, if the view is of counts.
molecules <- function(study, view) {
  if (view$recipe != "none") study$modalities[[view$name]]$raw$totals
}
