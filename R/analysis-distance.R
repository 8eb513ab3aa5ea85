#' Measure each spot's distance to a domain's border
#'
#' Gives the straight distance to the nearest point where the domain meets another, in the units of
#' the positions: negative inside the domain, and positive outside. The edge of the tissue and gaps
#' in it are no border. All three axes are used where there are three, and the planes of a stack
#' are neighbours however far apart they are.
#'
#' A stray makes no border for other spots. It keeps its own sign, and lies at its own border.
#'
#' @inheritSection domain_patches Neighbours, gaps and strays
#' @inheritParams domain_contacts
#' @param domain The domain. Several are taken as one, with no border between them.
#'
#' @returns A numeric vector of class `cantons_distance`, with a value for each spot. It is `NA` for
#'   unlabelled spots, and in a section where the domain is absent or touches no other. It carries
#'   the positions for [plot.cantons_distance()], which `as.numeric()` or a subset leaves behind.
#' @family architecture
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 600, n_genes = 20, n_domains = 3, layout = "blobs")
#' distance <- border_distance(tissue$counts, 1, group = tissue$domain, coords = tissue$coords)
#' tapply(distance, tissue$domain, median)
#' plot(distance)
border_distance <- function(x, domain, name = NULL, group = NULL, min_spots = 5, coords = NULL,
                            sample = NULL, data = NULL, threads = NULL) {
  if (missing(domain) || !is_label_vector(domain) || length(domain) == 0 || anyNA(domain)) {
    abort_cantons("{.arg domain} must name one or more domains.", "argument")
  }
  check_count(min_spots)
  resolve_threads(threads)
  map <- read_map(x, map_request(name, group, data, coords, sample))
  domain <- unique(as.character(domain))
  check_known(domain, levels(map$domain), "domain")
  spots <- labelled_spots(map)
  inside <- (levels(map$domain) %in% domain)[map$domain]
  map$domain <- new_factor(inside + 1L, c("outside", "inside"))

  distance <- measure_map("border_distances", map, spots, min_spots, threads)
  distance <- replace(distance * (1 - 2 * inside[spots]), is.nan(distance), NA)
  inform_borderless(drop_levels(map$sample[spots][is.na(distance) & inside[spots]]), domain)
  structure(
    over_all_spots(distance, map, spots),
    positions = list(coords = unname(map$coords), sample = map$sample, y_down = map$y_down),
    class = c("cantons_distance", "numeric")
  )
}

inform_borderless <- function(sample, domain) {
  if (nlevels(sample) > 0) {
    inform_cantons(
      c(
        "Distances are NA in {.val {levels(sample)}}, where {.val {domain}} has no border.",
        i = "There it has only stray spots, or touches no labelled spot of another domain."
      ),
      "no_border"
    )
  }
}

#' @export
print.cantons_distance <- function(x, ...) {
  print(c(x), ...)
  invisible(x)
}

# A column of a data frame is plain numbers, which every other package understands.
#' @export
as.data.frame.cantons_distance <- function(x, ..., nm = deparse1(substitute(x))) {
  as.data.frame(c(x), ..., nm = nm)
}
