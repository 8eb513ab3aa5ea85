# Colours for labels. A set of colours is a character vector that is named by label.

# Six of Okabe and Ito's colours, then each time the colour farthest (CIEDE2000) from all earlier
# ones, from white and from the grey of unlabelled spots, also under three kinds of colour
# blindness. None is near black or near white.
domain_palette <- c(
  "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#847AFE", "#AABE7D",
  "#BF1D4B", "#795200", "#685076", "#396245", "#2135B6", "#00E6F8", "#DFACAD", "#9F7B4C",
  "#8B0357", "#E9D165", "#935A6B", "#657293", "#4E4727", "#C2A8C8", "#DDD1AC", "#A49A49",
  "#EC7384", "#6B297F", "#83A991", "#C031B7", "#6893C9", "#007368", "#842506", "#4E8900",
  "#00E198", "#005063", "#FF956A", "#00A2AC", "#E78EFF", "#777D5A", "#A95D4A", "#B0C1E5",
  "#6E4D3B", "#BAE038", "#726D08", "#58C83F", "#315000", "#B28778", "#8E7A9A", "#7254D1",
  "#A5DEC0", "#F22190", "#FFC584", "#E82C3A", "#643B45", "#00CEB9", "#FFA3D7", "#007587",
  "#CAAB8F", "#004D8B", "#00762C", "#769B5C", "#B06ADD", "#FD6856", "#8F0D25", "#5A826D"
)

unlabelled_colour <- "#D9D9D9"

# The difference (CIEDE2000) of colours that are akin, and yet easily told apart.
like_colour <- 20

# So many colours differ enough to lie side by side in any order.
n_plain_colours <- 12

# The palette, and beyond its end evenly spread hues at several lightnesses.
palette_pool <- function(n) {
  extra <- seq_len(max(n - length(domain_palette), 0))
  golden_angle <- 180 * (3 - sqrt(5))
  c(domain_palette, grDevices::hcl(extra * golden_angle, 50, 40 + (extra * sqrt(200)) %% 38))
}

# Label "3" takes the third colour even where "1" and "2" are absent, so it survives a subset.
# Labels that are not numbers take the remaining colours in order.
palette_colours <- function(labels) {
  pool <- palette_pool(length(labels))
  slot <- match(labels, seq_along(pool))
  slot[is.na(slot)] <- setdiff(seq_along(pool), slot)[seq_len(sum(is.na(slot)))]
  stats::setNames(pool[slot], labels)
}

colour_distances <- function(from, to = from) {
  rgb <- \(colours) t(grDevices::col2rgb(colours))
  distances <- farver::compare_colour(rgb(from), rgb(to), "rgb", method = "cie2000")
  # Of a set with itself, farver fills one triangle.
  if (identical(from, to)) pmax(distances, t(distances)) else distances
}

# A colour for each row of two symmetric matrices of weights. Labels that `touch` are kept apart,
# and `related` ones share a hue.
arrange_colours <- function(touch, related) {
  n <- nrow(touch)
  pool <- palette_pool(n)[seq_len(max(n, min(ceiling(1.3 * n), length(domain_palette))))]
  hue <- farver::decode_colour(pool, to = "lch")[, "h"]
  plain_difference <- 28
  too_alike <- (pmax(plain_difference - colour_distances(pool), 0) / 8)^2
  hue_gap <- abs(sinpi(outer(hue, hue, "-") / 360))
  # Spare colours belong to labels that touch nothing.
  padded <- \(weights) as.matrix(Matrix::bdiag(weights, diag(0, length(pool) - n)))
  terms <- list(
    list(weight = padded(touch), cost = too_alike), list(weight = padded(related), cost = hue_gap)
  )
  places <- c(seriate(related), seq_len(length(pool) - n) * 3)
  start <- order(hue)[rank(places, ties.method = "first")]
  pool[swap_until_best(start, terms)[seq_len(n)]]
}

# Each label's place in an order that keeps related labels together.
seriate <- function(related) {
  order(stats::hclust(stats::as.dist(max(related) - related), "average")$order)
}

# Lowers sum(weight * cost[slots, slots]), over all `terms`, by the best swap of two slots at a
# time.
swap_until_best <- function(slots, terms) {
  changes <- function(term) {
    cost <- term$cost[slots, slots]
    diag(cost) <- 0
    moved <- term$weight %*% cost
    moved + t(moved) - outer(diag(moved), diag(moved), "+") + 2 * term$weight * cost
  }
  repeat {
    change <- Reduce(`+`, lapply(terms, changes))
    if (min(change) > -1e-6) {
      return(slots)
    }
    pair <- c(arrayInd(which.min(change), dim(change)))
    slots[pair] <- slots[rev(pair)]
  }
}

# Colours for the levels of `labels`, from the `colours` of the `others` on the same spots. The two
# are paired so that most spots keep their colour. A level that is left over takes the free colour
# most like that of the other label which it overlaps most.
inherit_colours <- function(labels, others, colours) {
  both <- which(!is.na(labels) & !is.na(others))
  overlap <- Matrix::sparseMatrix(
    as.integer(labels)[both], as.integer(others)[both],
    x = 1, dims = c(nlevels(labels), nlevels(others))
  )
  graph <- igraph::graph_from_biadjacency_matrix(overlap, weighted = TRUE)
  partner <- igraph::max_bipartite_match(graph)$matching[seq_len(nlevels(labels))] - nlevels(labels)
  colours <- colours[match(levels(others), names(colours))]
  inherited <- stats::setNames(colours[partner], levels(labels))
  # A label that has no spots here keeps its own colour.
  idle <- is.na(inherited) & levels(labels) %in% names(colours)[!colours %in% inherited]
  inherited[idle] <- colours[match(levels(labels)[idle], names(colours))]
  pool <- palette_pool(sum(dim(overlap)))
  for (level in which(is.na(inherited))) {
    free <- setdiff(pool, c(colours, inherited))
    distance <- colour_distances(free, colours[[which.max(overlap[level, ])]])
    inherited[[level]] <- free[[which.min(abs(distance - like_colour))]]
  }
  inherited
}

# `defaults`, with the user's `colours` in their place: by name, or else in order.
override_colours <- function(defaults, colours) {
  if (is.null(colours)) {
    return(defaults)
  }
  check_colours(colours)
  if (!is.null(names(colours))) {
    given <- match(names(defaults), names(colours))
    # A study's colours may name more domains than one section has.
    if (all(is.na(given))) {
      abort_unknown(names(colours), names(defaults), "domain")
    }
    return(replace(defaults, !is.na(given), colours[given[!is.na(given)]]))
  }
  if (length(colours) < length(defaults)) {
    abort_cantons(
      c(
        "{.arg colours} has {length(colours)} colour{?s} for {length(defaults)} domains.",
        i = "To change only some, name them by domain."
      ),
      "argument"
    )
  }
  stats::setNames(colours[seq_along(defaults)], names(defaults))
}

check_colours <- function(colours) {
  if (!is.character(colours) || length(colours) == 0) {
    abort_argument(colours, "colours", "a vector of colours")
  }
  is_colour <- \(colour) !is.null(tryCatch(grDevices::col2rgb(colour), error = \(error) NULL))
  wrong <- colours[is.na(colours) | !vapply(colours, is_colour, NA)]
  if (length(wrong) > 0) {
    abort_cantons("{.arg colours} must hold colours, not {.val {unname(wrong)}}.", "argument")
  }
}
