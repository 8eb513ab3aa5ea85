# From views to the one set of scores that find_domains() smooths. Each modality gives up to two
# *parts*, whose errors differ: its components with their outliers reined in, and components of its
# counts pooled with their neighbours' before any transform. A logarithm of single sparse counts
# mostly measures depth, and a root of pooled counts does not.

# Returns list(parts, unpooled, scores, weights, loadings). Each part has its `modality`,
# `loadings`, `temper`, `centres` and `rotation`, and a pooled one its own `record`, `share` and
# `means`, or else a strength at which to `pool` its scores. `scores %*% unpooled` is what the first
# parts alone give, in which nothing is blurred.
learn_encoder <- function(study, views, graph, run) {
  most <- if (n_spots(study) >= tuning$wide_spots) tuning$most_rank else tuning$rank
  reduce <- \(view) reduce_view(study, view, most, run, standard_penalty(graph, batch_trust(view)))
  reduced <- lapply(views, reduce)
  rank <- max(vapply(reduced, \(view) useful_rank(view$scores, graph, run), numeric(1)))
  weights <- pattern_weights(reduced, graph, run)
  parts <- Map(
    \(view, reduced) modality_parts(study, view, reduced, rank, graph, run), views, reduced
  )
  halves <- lapply(
    1:2, \(half) join_parts(study, lapply(parts, `[[`, half), weights, rank, graph, run)
  )

  # A rotation loses nothing, and puts the strongest patterns first.
  stacked <- cbind(halves[[1]]$scores, halves[[2]]$scores)
  axes <- make_picture(stacked, standard_penalty(graph), run)$axes
  is_first <- seq_len(ncol(stacked)) <= ncol(halves[[1]]$scores)
  rotate <- function(half, rows) {
    lapply(
      half$parts,
      \(part) replace(part, "rotation", list(part$rotation %*% axes[rows, , drop = FALSE]))
    )
  }
  scores <- stacked %*% axes
  inverse <- ridge_inverse(crossprod(scores))
  loadings_of <- \(view) view$scale * view$loadings %*% crossprod(view$scores, scores) %*% inverse
  list(
    parts = c(rotate(halves[[1]], is_first), rotate(halves[[2]], !is_first)), weights = weights,
    unpooled = t(axes[is_first, , drop = FALSE]),
    scores = fill_empty(scores, empty_spots(views), graph),
    loadings = lapply(reduced, loadings_of)
  )
}

# list(parts, scores): one part of each modality, weighted and reduced together by GraphPCA.
join_parts <- function(study, parts, weights, rank, graph, run) {
  sizes <- sqrt(weights) / vapply(parts, \(part) root_mean_square(part$scores), numeric(1))
  stacked <- stack_columns(Map(\(part, size) size * part$scores, parts, sizes))
  rank <- if (rank > tuning$rank) rank else tuning$part_rank
  joint <- principal_scores(study, stacked, rank, run, standard_penalty(graph))
  owner <- rep(seq_along(parts), vapply(parts, \(part) ncol(part$scores), integer(1)))
  finish <- function(part, i) {
    part$rotation <- sizes[[i]] * joint$loadings[owner == i, , drop = FALSE]
    part[names(part) != "scores"]
  }
  list(parts = unname(Map(finish, parts, seq_along(parts))), scores = joint$scores)
}

# As many components as hold most of the pattern in space: more where there are many regions.
useful_rank <- function(scores, graph, run) {
  if (ncol(scores) <= tuning$rank) {
    return(tuning$rank)
  }
  moran <- autocorrelation(scores, graph, run)
  # The last components show how smooth noise is, once the loadings have sought smoothness.
  chance <- 2 * mean(utils::tail(moran, tuning$noise_components))
  chance <- min(max(chance, tuning$chance_moran[[1]]), tuning$chance_moran[[2]])
  pattern <- pmax(moran - chance, 0) * mean_squares(scores)
  max(tuning$rank, sum(cumsum(pattern) < tuning$rank_share * sum(pattern)))
}

modality_parts <- function(study, view, reduced, rank, graph, run) {
  scores <- first_columns(reduced$scores, rank)
  loadings <- first_columns(reduced$loadings, rank) / reduced$scale
  plain <- list(modality = view$name, loadings = loadings)
  measured <- even_sample(which(view$sizes > 0, useNames = FALSE), tuning$unit_spots)
  tempered <- c(plain, list(temper = learn_temper(take_rows(scores, measured), run)))
  tempered <- with_scores(tempered, scores, view, run)
  if (!view$recipe %in% count_recipes && !is_mixture(study$modalities[[view$name]])) {
    return(list(tempered, with_scores(plain, scores, view, run)))
  }
  unit <- smoothing_unit(scores, graph, run) * typical_weight(graph)
  share <- min(tuning$pool_units * unit, tuning$pool_share)
  if (length(view$matching$steps) == 0) {
    return(list(tempered, pooled_part(study, view, rank, graph, share, run)))
  }
  # One ratio for each gene leaves much of a batch effect in pooled counts. So it is the corrected
  # scores that are pooled, and about as far.
  plain$pool <- batch_trust(view) * share / tuning$pool_units
  list(tempered, with_scores(plain, scores, view, run, standard_penalty(graph, plain$pool)))
}

pooled_part <- function(study, view, rank, graph, share, run) {
  view$transform <- "linear"
  # Nothing moves here, but new batches will be compared with the landmarks' means on this scale.
  view <- correct_and_scale(study, view, if (view$recipe == "none") "max" else "rms", run)
  pooled <- pooled_view(view, graph, share, tuning$pool_steps)
  found <- find_components(study, pooled, min(rank, length(view$features), n_spots(study)), run)
  part <- list(
    modality = view$name, loadings = found$loadings, share = share, means = found$means,
    record = replace(view_record(view), "reference", list(NULL))
  )
  part <- with_scores(part, found$scores, view, run)
  part$centres <- part$centres + colSums(found$means * found$loadings)
  part
}

# Whether each spot's values are shares of one, as those of cell types are.
is_mixture <- function(modality) {
  totals <- modality$raw$totals
  length(modality$raw$oddities$negative) == 0 && all(totals == 0 | abs(totals - 1) < 1e-3)
}

learn_temper <- function(scores, run) {
  call_core(
    "learn_temper",
    scores = scores, width = tuning$temper_width, radial = tuning$temper_radial, run = run
  )
}

# The part with its `centres`, and with the `scores` that it gives the spots it was learned on.
with_scores <- function(part, scores, view, run, pool = list()) {
  same <- diag(ncol(scores))
  measured <- as.double(view$sizes > 0)
  encode <- function(centres, pool) {
    raw <- list(
      view = scores_view(scores), loadings = same, pool = pool, temper = part$temper,
      centres = centres, spot_weights = measured, rotation = same
    )
    call_core("encode", parts = list(raw), gaps = NULL, penalty = list(), keep = FALSE, run = run)
  }
  part$centres <- colSums(encode(numeric(ncol(scores)), list())) / sum(measured)
  part$scores <- encode(part$centres, pool)
  part
}

# The scores of any spots, whose `views` are named as the fit's `records`. With a `penalty` they are
# smoothed, and stay in the core: see new_kept().
encode_spots <- function(parts, records, study, views, graph, run, penalty = NULL) {
  for_spots <- function(part) {
    view <- views[[match(part$modality, names(records))]]
    spot_weights <- as.double(view$sizes > 0)
    if (!is.null(part$record)) {
      view <- pooled_view(
        scale_like(study, view, part$record, run), graph, part$share, tuning$pool_steps
      )
    }
    rows <- match(view$features, records[[part$modality]]$features)
    loadings <- part$loadings[rows, , drop = FALSE]
    centres <- part$centres
    if (length(rows) < nrow(part$loadings) && !is.null(part$record)) {
      # Absent features count as their means.
      centres <- centres - as.vector(part$means[-rows] %*% part$loadings[-rows, , drop = FALSE])
    } else if (length(rows) < nrow(part$loadings)) {
      loadings <- least_squares_maps(list(loadings), 1)[[1]] %*% crossprod(part$loadings)
    }
    list(
      view = bind_view(study, view), loadings = loadings, temper = part$temper, centres = centres,
      spot_weights = spot_weights, pool = standard_penalty(graph, part$pool %||% 0),
      rotation = part$rotation
    )
  }
  scores <- call_core(
    "encode",
    parts = lapply(parts, for_spots), gaps = as_gaps(empty_spots(views), graph),
    penalty = penalty %||% list(), keep = !is.null(penalty), run = run
  )
  dim <- c(n_spots(study), ncol(parts[[1]]$rotation))
  if (is.null(penalty)) scores else new_kept(scores, dim, run)
}
