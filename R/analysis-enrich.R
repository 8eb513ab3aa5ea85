#' Find the pathways that each domain's markers are enriched in
#'
#' Tests whether a domain's top markers fall in each gene set more often than the other genes that
#' were tested do, by the one-sided hypergeometric test. P-values are adjusted by Benjamini and
#' Hochberg's method within each domain, over all sets of an allowed size.
#'
#' A domain's top markers are the `n_top` with the smallest p-values among those that are higher in
#' it than outside. Genes may be symbols, Ensembl ids (with or without a version) or Entrez ids.
#' Symbols that the markers carry are matched too, and are shown in place of ids.
#'
#' @param markers The result of [domain_markers()], or any data frame with the columns `domain`,
#'   `gene`, `log2_fc` and `p_adjusted`.
#' @param gene_sets A named list of gene ids, the path of a GMT file (MSigDB's or KEGG's, say), or
#'   `"GO"` for the Gene Ontology.
#' @param universe The genes to compare with. The default is every gene that [domain_markers()]
#'   tested.
#' @param org_db An `org.*.db` annotation package, or its name. For `"GO"` the default is the human
#'   `"org.Hs.eg.db"`. With a list or a file, it translates the sets to the markers' kind of id.
#' @param ontology For `"GO"`: any of biological process (`"BP"`), cellular component (`"CC"`) and
#'   molecular function (`"MF"`).
#' @param n_top The most markers to take from a domain.
#' @param max_p_adjusted The largest adjusted p-value that a marker may have.
#' @param min_size,max_size Sets with fewer or more genes in the universe are not tested.
#'
#' @returns A data frame of class `cantons_enrichment`, with a row for each domain and set that
#'   share a gene, ordered by domain and p-value:
#'   * `domain`, `term`: the domain and the set's name. GO adds `go_id` and `ontology`.
#'   * `overlap`, `n_markers`, `set_size`: the number of top markers in the set, of top markers, and
#'     of the set's genes in the universe.
#'   * `fold_enrichment`: the overlap divided by what chance would give.
#'   * `p_value`, `p_adjusted`.
#'   * `genes`: the markers in the set, best first, separated by commas.
#' @seealso [plot.cantons_enrichment()]
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 400, n_genes = 100, n_domains = 3)
#' markers <- domain_markers(tissue$counts, group = tissue$domain)
#' pathways <- stats::setNames(tissue$markers, c("outer", "middle", "inner"))
#' enrich_domains(markers, pathways)
enrich_domains <- function(markers, gene_sets = "GO", universe = NULL, org_db = NULL,
                           ontology = c("BP", "CC", "MF"), n_top = 100, max_p_adjusted = 0.05,
                           min_size = 3, max_size = 500) {
  check_table(markers, c("domain", "gene", "log2_fc", "p_adjusted"))
  check_known(ontology, c("BP", "CC", "MF"), "ontology")
  check_count(n_top, max = Inf)
  check_number(max_p_adjusted, 0, 1)
  check_count(min_size)
  check_count(max_size, min = min_size, max = Inf)
  universe <- read_universe(universe, markers)
  markers$domain <- as_labels(markers$domain)
  top <- top_markers(markers[which(markers$p_adjusted <= max_p_adjusted), ], n_top)
  symbols <- c(table_symbols(markers), attr(markers, "profiles")$symbols)
  queries <- marker_queries(top, universe, symbols)

  collection <- read_gene_sets(gene_sets, universe, org_db, ontology)
  membership <- set_membership(collection$sets, universe, symbols)
  sized <- sized_sets(membership, min_size, max_size)
  membership <- membership[, sized, drop = FALSE]
  terms <- collection$terms[sized, , drop = FALSE]

  tables <- lapply(seq_along(queries), function(k) {
    tests <- test_overlaps(queries[[k]], membership)
    domain <- factor(names(queries)[[k]], levels(top$domain))
    table <- data.frame(domain, terms, tests)[order(tests$p_value), ]
    table[table$overlap > 0, ]
  })
  enrichment <- do.call(rbind, tables)
  rownames(enrichment) <- NULL
  structure(enrichment, class = c("cantons_enrichment", "data.frame"))
}

read_universe <- function(universe, markers) {
  universe <- universe %||% rownames(attr(markers, "profiles")$mean) %||% abort_cantons(
    c(
      "{.arg markers} does not record which genes were tested.",
      i = "Give them as {.arg universe}."
    ),
    "argument"
  )
  if (!is_label_vector(universe) || all(is.na(universe))) {
    abort_argument(universe, "universe", "a vector of gene ids")
  }
  unique(unversioned(as.character(universe[!is.na(universe)])))
}

# Each domain's top markers, as positions in the universe named by gene.
marker_queries <- function(top, universe, symbols) {
  positions <- stats::setNames(
    match(unversioned(top$gene), universe), gene_titles(top$gene, symbols)
  )
  if (length(positions) > 0 && all(is.na(positions))) {
    abort_cantons(
      c(
        "No marker is in {.arg universe}.",
        x = "The markers look like {.val {utils::head(top$gene, 3)}}.",
        x = "The universe looks like {.val {utils::head(universe, 3)}}."
      ),
      "gene_ids"
    )
  }
  queries <- lapply(split(positions, top$domain), function(at) at[!is.na(at) & !duplicated(at)])
  empty <- lengths(queries) == 0
  if (all(empty)) {
    abort_cantons(
      c("No domain has a marker to test.", i = "Is {.arg max_p_adjusted} too small?"),
      "no_markers"
    )
  }
  if (any(empty)) {
    inform_cantons("Skipping domain{?s} {.val {names(queries)[empty]}}: no markers.", "skipped")
  }
  queries[!empty]
}

# Genes of the universe x sets.
set_membership <- function(sets, universe, symbols) {
  ids <- unlist(sets, use.names = FALSE)
  gene <- match(unversioned(symbol_features(ids, universe, symbols)), universe)
  if (all(is.na(gene))) {
    abort_cantons(
      c(
        "No gene of {.arg gene_sets} is among the genes that were tested.",
        x = "The sets have ids such as {.val {utils::head(unique(ids), 3)}}.",
        x = "The tested genes have ids such as {.val {utils::head(universe, 3)}}.",
        i = "{.arg org_db} translates between kinds of id: {.code org_db = \"org.Hs.eg.db\"}."
      ),
      "gene_ids"
    )
  }
  set <- rep(seq_along(sets), lengths(sets))
  found <- !is.na(gene)
  Matrix::sparseMatrix(gene[found], set[found], dims = c(length(universe), length(sets)))
}

sized_sets <- function(membership, min_size, max_size) {
  sizes <- Matrix::colSums(membership)
  sized <- sizes >= min_size & sizes <= max_size
  if (!any(sized)) {
    abort_cantons(
      c(
        "No set has from {min_size} to {max_size} of the genes that were tested.",
        i = "They have {min(sizes)} to {max(sizes)}. Change {.arg min_size} or {.arg max_size}."
      ),
      "argument"
    )
  }
  sized
}

test_overlaps <- function(query, membership) {
  hits <- Matrix::mat2triplet(membership[query, , drop = FALSE])
  genes <- split(names(query)[hits$i], factor(hits$j, seq_len(ncol(membership))))
  overlap <- unname(lengths(genes))
  set_size <- Matrix::colSums(membership)
  n_markers <- length(query)
  n_genes <- nrow(membership)
  p_value <- stats::phyper(overlap - 1, set_size, n_genes - set_size, n_markers, lower.tail = FALSE)
  data.frame(
    overlap, n_markers, set_size,
    fold_enrichment = (overlap / n_markers) / (set_size / n_genes),
    p_value, p_adjusted = stats::p.adjust(p_value, "BH"),
    genes = vapply(genes, toString, "", USE.NAMES = FALSE)
  )
}
