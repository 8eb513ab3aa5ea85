#' Measure the border that each pair of domains shares
#'
#' Gives the share of each domain's border that it has with each other domain, section by section.
#' The edge of the tissue and gaps in it are nobody's border. A domain that touches no other has
#' shares of zero.
#'
#' The share that sizes alone would give is the neighbour's part of all the section's spots outside
#' the domain. There is no p-value: domains are compact, so shuffling their spots would find every
#' pair significant. Compare the shares between sections.
#'
#' In a section with depth, a border is counted in pairs of nearest neighbours and not measured as a
#' length. The planes of a stack are neighbours however far apart they are.
#'
#' @inheritSection domain_patches Neighbours, gaps and strays
#' @inheritParams domain_patches
#' @param min_spots The fewest spots in a piece that is not stray. A label that is scattered by
#'   nature has no strays: one whose small pieces hold over a third of its spots and 2% of the
#'   section's. For cell types use 1, so that every spot counts.
#'
#' @returns A data frame of class `cantons_contacts`, with a row for each ordered pair of domains
#'   that occur in a section:
#'   * `sample`, `domain`, `neighbour`.
#'   * `share`: of the border of `domain`, from 0 to 1.
#'   * `log2_enrichment`: the log2 ratio of that to the share that sizes would give. It is `-Inf`
#'     for a pair that does not touch.
#' @family architecture
#' @seealso [plot.cantons_contacts()]
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 600, n_genes = 20, n_domains = 4)
#' contacts <- domain_contacts(tissue$counts, group = tissue$domain, coords = tissue$coords)
#' subset(contacts, share > 0)
#' plot(contacts)
domain_contacts <- function(x, name = NULL, group = NULL, min_spots = 5, coords = NULL,
                            sample = NULL, data = NULL, threads = NULL) {
  check_count(min_spots)
  resolve_threads(threads)
  map <- read_map(x, map_request(name, group, data, coords, sample))
  spots <- labelled_spots(map)
  present <- lapply(split(map$domain[spots], map$sample[spots]), tabulate, nlevels(map$domain))
  check_table_size(sum(vapply(present, \(sizes) sum(sizes > 0)^2, numeric(1))))
  found <- as.data.frame(measure_map("contacts", map, spots, min_spots, threads))

  touching <- split(found, factor(found$sample, seq_along(present)))
  tables <- unname(Map(section_contacts, touching, present))
  contacts <- do.call(rbind, tables)
  sample <- rep(seq_along(tables), vapply(tables, nrow, integer(1)))
  pair <- c("domain", "neighbour")
  contacts[pair] <- lapply(contacts[pair], new_factor, levels(map$domain))
  contacts <- data.frame(sample = new_factor(sample, levels(map$sample)), contacts)
  structure(contacts, class = c("cantons_contacts", "data.frame"))
}

# `touching` has the `border` of each pair once, and `sizes` the spots of every domain.
section_contacts <- function(touching, sizes) {
  domains <- which(sizes > 0)
  sizes <- sizes[domains]
  borders <- matrix(0, length(domains), length(domains))
  borders[cbind(match(touching$domain, domains), match(touching$neighbour, domains))] <-
    touching$border
  borders <- borders + t(borders)
  distinct <- row(borders) != col(borders)
  domain <- col(borders)[distinct]
  neighbour <- row(borders)[distinct]
  share <- borders[distinct] * reciprocal(colSums(borders))[domain]
  data.frame(
    domain = domains[domain], neighbour = domains[neighbour], share,
    log2_enrichment = log2(share * (sum(sizes) - sizes[domain]) / sizes[neighbour])
  )
}
