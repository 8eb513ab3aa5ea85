# What an assay measures and what its rows are, from the names that vendors and loaders give them.

# The words of an assay's name that say what it measures, the most telling first: "CITE_RNA" is RNA,
# and "Xenium_protein" is protein.
kind_words <- list(
  rna = c("(sc|sn|m)?rna", "genes?", "gex", "transcript(s|ome|omics)?", "coding", "sct"),
  atac = c("(sc|sn)?atac", "peaks?", "chromatin"),
  adt = c("adts?", "prot", "proteins?", "proteom(e|ics?)", "antibod(y|ies)", "cite", "ab"),
  adt = c("akoya", "codex", "phenocycler", "imc", "mibi", "cycif"),
  rna = c(
    "counts", "main", "originalexp", "spatial", "visium", "xenium", "vizgen", "merfish",
    "merscope", "nanostring", "cosmx"
  )
)

modality_kind <- function(name) {
  words <- name_words(name)
  says <- \(kind) any(is_spelled(words, whole_name(paste0(kind, "(seq|counts?|data|raw)?"))))
  c(names(Filter(says, kind_words)), "other")[[1]]
}

# "CITE_RNA2" and "citeRNA" both have two.
name_words <- function(name) {
  strsplit(gsub("([a-z])([A-Z])", "\\1 \\2", as_utf8(name)), "[^A-Za-z]+")[[1]]
}

# Whether an assay's name says that a tool made it from another, or that it holds controls.
is_derived_name <- function(name) {
  tools <- c(
    "niches?", "sketch(ed)?", "sct", "integrated", "banksy", "predictions?", "magic", "alra",
    "imputed", "denoised", "smoothed", "rctd", "chromvar", "codeword", "control"
  )
  any(is_spelled(name_words(name), whole_name(tools)))
}

# How the controls' names begin. Seurat turns "_" into "-", and data frames turn "-" into ".".
control_names <- c(
  xenium = "neg.?control|unassigned.?codeword|deprecated(codeword|[._-])|genomic.?control",
  xenium = "intergenic.region|antisense[._-]",
  cosmx = "neg.?(prb|probe|ctrl)|negative.?([0-9]|probe|control)|system.?control|false.?code",
  merscope = "blank([._ -]|[0-9]|codeword|$)"
)

row_names <- list(
  control = paste0("^(", paste(control_names, collapse = "|"), ")"),
  adt = "total.?seq|^adt[._-]|[._-]adt$"
)

# The values that 10x Genomics' and NanoString's files have for a feature's type.
row_types <- list(
  control = "control|codeword|blank|negative|false.?code|(guide|multiplexing|antigen).capture",
  adt = "antibody|protein.expression|^(adt|protein)$",
  atac = "^peaks?$"
)

# Each feature's type, from a table with a row for each, or NULL if it does not say.
feature_types <- function(table) {
  columns <- names(table)[is_spelled(names(table), "^((feature.?)?types?|code.?class)$")]
  if (length(columns) > 0) {
    do.call(paste, c(lapply(columns, \(column) as.character(table[[column]])), sep = "\n"))
  }
}

# For each row "control", "adt" or "atac", or "main" if it is what the assay is there for.
row_kinds <- function(names, types = NULL) {
  kinds <- rep("main", length(names))
  for (kind in names(row_names)) {
    kinds[kinds == "main" & is_spelled(names, row_names[[kind]])] <- kind
  }
  distinct <- unique(types)
  for (kind in names(row_types)) {
    kinds[types %in% distinct[is_spelled(distinct, paste0("(?m)", row_types[[kind]]))]] <- kind
  }
  kinds
}

# The rows that are not "main", as kinds named by feature, over all parts of a stored modality.
odd_rows <- function(modality) {
  rows <- unlist(lapply(unname(modality$parts), function(part) {
    rlang::set_names(row_kinds(part$features, part$types), part$features)
  }))
  rows <- rows[order(rows == "main")]
  structure(rows[rows != "main" & !duplicated(names(rows))], all = unique(names(rows)))
}

# A stored modality that notes, as `left_out`, the rows which are not of its kind. The controls
# named in `keep` stay. So does everything, if nothing else would.
set_odd_rows_aside <- function(modality, keep = NULL) {
  odd <- odd_rows(modality)
  measured <- setdiff(odd, "control")
  if (length(odd) == length(attr(odd, "all"))) {
    if (length(measured) == 0) {
      return(modality)
    }
    modality$kind <- if (modality$kind %in% measured) modality$kind else measured[[1]]
  }
  modality$left_out <- odd[odd != modality$kind & !(odd == "control" & names(odd) %in% keep)]
  modality
}

# The antibodies or peaks among a stored modality's genes, as a modality called `name`. NULL if
# there are none.
embedded_modality <- function(modality, name) {
  kind <- modality_kind(name)
  odd <- odd_rows(modality)
  wanted <- names(odd)[odd == kind]
  if (length(wanted) > 0) {
    others <- setdiff(attr(odd, "all"), wanted)
    modality[c("kind", "assay", "left_out")] <- list(kind, name, rlang::rep_named(others, "main"))
    modality
  }
}
