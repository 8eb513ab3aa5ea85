# Gene sets from a list, a GMT file or GO, in one shape: `sets`, a named list of gene ids, and
# `terms`, a data frame that describes each.
read_gene_sets <- function(gene_sets, universe, org_db, ontology) {
  if (identical(gene_sets, "GO")) {
    return(go_sets(universe, load_org_db(org_db %||% "org.Hs.eg.db"), ontology))
  }
  sets <- if (is_string(gene_sets)) read_gmt(gene_sets, universe) else gene_sets
  is_ids <- function(set) is.character(set) || is.factor(set) || is.numeric(set)
  if (!rlang::is_bare_list(sets) || !rlang::is_named(sets) || !all(vapply(sets, is_ids, NA))) {
    expected <- 'a named list of gene ids, the path of a GMT file, or "GO"'
    abort_argument(gene_sets, "gene_sets", expected)
  }
  sets <- lapply(sets, function(set) unversioned(as.character(set)))
  if (!is.null(org_db)) {
    sets <- translate_sets(sets, id_kind(universe), load_org_db(org_db))
  }
  list(sets = sets, terms = data.frame(term = names(sets)))
}

# A GMT file has a set on each line: its name, a description and its genes, separated by tabs.
read_gmt <- function(path, universe = NULL) {
  if (!utils::file_test("-f", path)) {
    abort_cantons("{.arg gene_sets} names the file {.file {path}}, which does not exist.", "file")
  }
  lines <- readLines(path, encoding = "UTF-8", warn = FALSE, skipNul = TRUE)
  check_gmt_lines(validUTF8(lines), path, "is not UTF-8 text", "Save the file as UTF-8.")
  lines <- join_quoted_lines(lines)
  # Spreadsheets pad short rows with empty cells, and may put quotes round any cell.
  cells <- lapply(strsplit(lines, "\t", fixed = TRUE), trimws, whitespace = '[\\h"]')
  genes <- lapply(cells, function(line) setdiff(line[-(1:2)], ""))
  names(genes) <- vapply(cells, `[`, "", 1)
  blank <- vapply(cells, function(line) all(line == ""), NA)
  if (all(blank)) {
    abort_cantons("The GMT file {.file {path}} is empty.", "file")
  }
  # One set may be empty. If all are, this is some other table.
  is_set <- lengths(cells) >= 2 & nzchar(names(genes)) & any(lengths(genes) > 0)
  check_gmt_lines(
    blank | is_set, path, "is not a gene set",
    "Each line must hold a name, a description and the genes, separated by tabs."
  )
  check_descriptions(cells[!blank], c(universe, unlist(genes, use.names = FALSE)), path)
  genes[!blank]
}

# A spreadsheet puts quotes round a cell that has line breaks. The lines that such a cell swallows
# are left blank, so that the others keep their numbers.
join_quoted_lines <- function(lines) {
  for (first in grep('\t"([^"\t]|"")*$', lines)) {
    later <- seq_along(lines)[-seq_len(first)]
    last <- Find(\(line) grepl('["\t]', gsub('""', "", lines[[line]], fixed = TRUE)), later)
    if (!is.null(last) && grepl('^([^"\t]|"")*"(\t|$)', lines[[last]])) {
      lines[first:last] <- c(paste(lines[first:last], collapse = " "), character(last - first))
    }
  }
  lines
}

# Without a column of descriptions, each set would lose its first gene. A set that is named after a
# gene may well have it as its description.
check_descriptions <- function(cells, genes, path) {
  names <- vapply(cells, `[`, "", 1)
  second <- vapply(cells, `[`, "", 2)
  is_gene <- unversioned(second) %in% unversioned(genes) & tolower(second) != "na" &
    !mapply(grepl, second, names, fixed = TRUE)
  if (mean(is_gene) >= 0.25) {
    abort_cantons(
      c(
        "The second column of {.file {path}} holds genes, such as {.val {second[is_gene][[1]]}}.",
        i = "In a GMT file it is the set's description. Add such a column, which may be empty."
      ),
      "file"
    )
  }
}

check_gmt_lines <- function(valid, path, problem, hint) {
  if (!all(valid)) {
    abort_cantons(
      c("Line {which.min(valid)} of {.file {path}} {problem}.", i = "{hint}"),
      "file"
    )
  }
}

# The kind of most of the ids, as AnnotationDbi names it.
id_kind <- function(ids) {
  if (mean(grepl("^(ENS[A-Z]*G|FBgn|WBGene)[0-9]+$", ids)) > 0.5) {
    "ENSEMBL"
  } else if (mean(grepl("^[0-9]+$", ids)) > 0.5) {
    "ENTREZID"
  } else {
    "SYMBOL"
  }
}

load_org_db <- function(org_db) {
  if (is_string(org_db)) {
    need_annotation(org_db)
    org_db <- getNamespace(org_db)[[org_db]] %||% org_db
  }
  if (!inherits(org_db, "OrgDb")) {
    abort_argument(org_db, "org_db", 'an annotation package such as "org.Mm.eg.db"')
  }
  org_db
}

need_annotation <- function(package) {
  if (!requireNamespace(package, quietly = TRUE)) {
    abort_cantons(
      c(
        "The annotation package {.pkg {package}} is not installed.",
        i = "Install it with {.code BiocManager::install(\"{package}\")}."
      ),
      "package"
    )
  }
}

# Every pair of one of `ids` and an entry of `columns`.
look_up_ids <- function(org_db, ids, columns) {
  # An S4 generic would strip the class from an error in a lazy argument.
  force(org_db)
  kind <- id_kind(ids)
  known <- AnnotationDbi::keys(org_db, kind)
  # A few symbols, such as C3, are spelled alike in human and mouse, so a few matches mean nothing.
  if (mean(ids %in% known) < 0.1) {
    abort_cantons(
      c(
        "Few or none of the genes are in the annotation of {AnnotationDbi::species(org_db)}.",
        x = "The genes look like {.val {utils::head(ids, 3)}}.",
        x = "The annotation's look like {.val {utils::head(known, 3)}}.",
        i = "For another species, set {.arg org_db}, as in {.code org_db = \"org.Mm.eg.db\"}."
      ),
      "gene_ids"
    )
  }
  # select() announces each one-to-many mapping, which is what is asked for here.
  pairs <- suppressMessages(AnnotationDbi::select(org_db, intersect(ids, known), columns, kind))
  stats::na.omit(stats::setNames(pairs[c(kind, columns)], c("id", columns)))
}

translate_sets <- function(sets, kind, org_db) {
  ids <- unique(unlist(sets, use.names = FALSE))
  if (id_kind(ids) == kind) {
    return(sets)
  }
  pairs <- look_up_ids(org_db, ids, kind)
  translations <- split(pairs[[kind]], factor(pairs$id, ids))
  members <- translations[match(unlist(sets, use.names = FALSE), ids)]
  set <- factor(rep(seq_along(sets), lengths(sets)), seq_along(sets))
  translated <- split(as.character(unlist(members, use.names = FALSE)), rep(set, lengths(members)))
  stats::setNames(translated, names(sets))
}

# GOALL gives a gene's terms with all of their ancestors.
go_sets <- function(universe, org_db, ontology) {
  need_annotation("GO.db")
  pairs <- look_up_ids(org_db, universe, c("GOALL", "ONTOLOGYALL"))
  pairs <- pairs[pairs$ONTOLOGYALL %in% ontology, ]
  sets <- split(pairs$id, pairs$GOALL)
  terms <- suppressMessages(AnnotationDbi::select(GO.db::GO.db, names(sets), c("TERM", "ONTOLOGY")))
  list(
    sets = sets,
    terms = data.frame(term = terms$TERM, go_id = terms$GOID, ontology = terms$ONTOLOGY)
  )
}
