# Gene symbols, for features that are named by Ensembl ids.

# The symbols of the modality's features, named by feature, or NULL if none is known. The user's
# `symbols` come first, and otherwise those that `x` keeps beside its ids.
read_symbols <- function(x, modality, symbols = NULL) {
  features <- modality$features
  if (!is.null(symbols) && !(is_string(symbols) && is.null(names(symbols)))) {
    return(given_symbols(symbols, features))
  }
  if (is.null(symbols) && !(holds_objects(x) && any(is_ensembl(features)))) {
    return(NULL)
  }
  tables <- if (holds_objects(x)) lapply(as_containers(x), container_features, modality$assay)
  check_known(symbols, unlist(lapply(tables, \(one) names(one$table))), "column of features")
  found <- lapply(unname(tables), function(one) {
    column <- intersect(symbols %||% symbol_columns(one$table), names(one$table))
    if (length(column) > 0) stats::setNames(as.character(one$table[[column[[1]]]]), one$names)
  })
  known_symbols(unlist(found), features)
}

# list(names, table): an assay's features, and something with names() and `[[` that describes them.
container_features <- function(x, assay) UseMethod("container_features")

#' @export
container_features.Seurat <- function(x, assay) {
  assay <- x@assays[[assay]]
  if (inherits(assay, "StdAssay")) {
    list(names = rownames(assay@features), table = assay@meta.data)
  } else if (!is.null(assay)) {
    list(names = rownames(assay@meta.features), table = assay@meta.features)
  }
}

#' @export
container_features.SingleCellExperiment <- function(x, assay) {
  if (assay %in% SingleCellExperiment::altExpNames(x)) {
    x <- SingleCellExperiment::altExp(x, assay, withDimnames = FALSE)
  }
  list(names = rownames(x), table = SummarizedExperiment::rowData(x, use.names = FALSE))
}

is_ensembl <- function(ids) grepl("^(ENS[A-Z]*G|FBgn|WBGene)[0-9]+([.][0-9]+)?$", ids)

# As 10x's readers, spatialLIBD, biomaRt and CELLxGENE name the column, the likeliest first.
symbol_columns <- function(table) {
  patterns <- c(
    "symbols?$", "^(external.)?gene.?(short.)?names?$", "^feature.name$", "^(name|gene)$"
  )
  columns <- unlist(lapply(patterns, grep, names(table), ignore.case = TRUE, value = TRUE))
  Filter(\(column) !all(is_ensembl(table[[column]]) | is.na(table[[column]])), columns)
}

given_symbols <- function(symbols, features) {
  if (is.data.frame(symbols) && ncol(symbols) >= 2) {
    symbols <- stats::setNames(symbols[[2]], symbols[[1]])
  }
  if (!(is.character(symbols) || is.factor(symbols)) || is.null(names(symbols))) {
    abort_argument(symbols, "symbols", "symbols named by id, or a table of ids and symbols")
  }
  known_symbols(stats::setNames(as.character(symbols), names(symbols)), features) %||%
    abort_cantons(
      c(
        "{.arg symbols} has none of the features.",
        i = "Its ids look like {.val {names(symbols)[1]}}, and the features like
             {.val {features[1]}}."
      ),
      "gene_ids"
    )
}

known_symbols <- function(symbols, features) {
  symbols <- symbols[!is.na(symbols) & nzchar(symbols)]
  place <- match(unversioned(features), unversioned(names(symbols)))
  if (any(!is.na(place))) stats::setNames(symbols[place], features)[!is.na(place)]
}

# Each of the `genes` as a feature: itself, or else the first feature with that symbol.
symbol_features <- function(genes, features, symbols) {
  by_symbol <- names(symbols)[match(genes, symbols)] %||% NA
  as.character(ifelse(genes %in% features | is.na(by_symbol), genes, by_symbol))
}

# What to call the distinct `genes` in a figure. Those that share a symbol keep their ids beside it.
gene_titles <- function(genes, symbols) {
  genes <- as.character(genes)
  titles <- unname(symbols[match(genes, names(symbols))]) %||% genes
  titles[is.na(titles)] <- genes[is.na(titles)]
  shared <- titles %in% titles[duplicated(titles) & !duplicated(genes)] & titles != genes
  replace(titles, shared, paste0(titles, " (", genes, ")")[shared])
}

# A table with a column `symbol` after its `gene`, if any are known.
with_symbols <- function(table, symbols) {
  if (is.null(symbols)) {
    return(table)
  }
  place <- match(table$gene, names(symbols))
  symbol <- ifelse(is.na(place), as.character(table$gene), symbols[place])
  before <- seq_len(match("gene", names(table)))
  data.frame(table[before], symbol = as.character(symbol), table[-before], check.names = FALSE)
}

# The symbols that such a table has.
table_symbols <- function(table) {
  if (!is.null(table[["symbol"]])) stats::setNames(as.character(table$symbol), table$gene)
}

# ENSG00000197971.16 and ENSG00000197971 are the same gene.
unversioned <- function(ids) sub("^(ENS[A-Z]*G[0-9]+)\\.[0-9]+$", "\\1", ids)

# symbol_features() for `genes` that must all be known.
find_features <- function(genes, features, symbols) {
  check_known(genes, c(features, symbols), "feature")
  symbol_features(genes, features, symbols)
}

# The `symbols` of the results from several sections.
gather_symbols <- function(results) {
  symbols <- unlist(lapply(unname(results), `[[`, "symbols"))
  symbols[!duplicated(names(symbols))]
}
