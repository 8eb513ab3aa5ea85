# Which of some gene sets describes each domain best.

read_signatures <- function(signatures) {
  sets <- if (is_string(signatures)) read_gmt(signatures) else signatures
  is_genes <- \(set) is.character(set) || is.factor(set)
  if (!is.list(sets) || !rlang::is_named(sets) || !all(vapply(sets, is_genes, NA))) {
    abort_argument(signatures, "signatures", "a named list of genes, or the path of a GMT file")
  }
  # A table of signatures pads its shorter columns.
  lapply(as.list(sets), \(set) setdiff(trimws(set), c("", NA)))
}

# The places of each signature's genes among the `features`.
signature_rows <- function(signatures, features, symbols) {
  names <- c(unversioned(features), gene_titles(features, symbols), symbols)
  row <- c(seq_along(features), seq_along(features), match(names(symbols), features))
  rows <- lapply(signatures, function(genes) {
    place <- match(unversioned(genes), names)
    # Seurat writes a dash for an underscore, and mouse genes differ from human ones in case.
    loosely <- \(genes) chartr("_", "-", toupper(genes))
    place[is.na(place)] <- match(loosely(genes[is.na(place)]), loosely(names))
    setdiff(row[place], NA)
  })
  absent <- names(rows)[lengths(rows) == 0]
  if (length(absent) == length(rows)) {
    abort_cantons(
      c(
        "None of the genes in {.arg signatures} is detected in {.arg x}.",
        i = "They look like {.val {unname(first_few(unlist(signatures), 2))}}, and the features like
             {.val {first_few(features, 2)}}. {.arg symbols} can link the two."
      ),
      "gene_ids"
    )
  }
  if (length(absent) > 0) {
    inform_cantons("Skipping signature{?s} {.val {absent}}: no gene is detected.", "skipped")
  }
  rows[lengths(rows) > 0]
}

# Domains x signatures, from the profiles of domain_markers() and the domains' `sizes`.
signature_scores <- function(profiles, sizes, signatures) {
  rows <- signature_rows(signatures, rownames(profiles$mean), profiles$symbols)
  sizes <- c(sizes)[match(colnames(profiles$mean), names(sizes))]
  # Log means that differ by less than this between domains don't tell them apart.
  least_spread <- 0.2
  # Stray molecules put any gene into a few spots, and weigh most where spots have few others.
  stray_share <- 0.01
  score <- function(rows) {
    # A log mean is about as uncertain as one over the root of the number of spots behind it.
    variance <- 1 / (1 + sweep(profiles$share[rows, , drop = FALSE], 2, sizes, "*"))
    weight <- proportions(1 / (rowMeans(variance) + least_spread^2))
    level <- colSums(profiles$mean[rows, , drop = FALSE] * weight)
    excess <- level - mean(level)
    noise <- sqrt(colSums(variance * weight^2))
    detected <- colSums(profiles$share[rows, , drop = FALSE] * weight)
    credit <- detected / (detected + stray_share)
    credit * sign(excess) * pmax(abs(excess) - noise, 0) / (stats::sd(level) + least_spread)
  }
  vapply(rows, score, numeric(length(sizes)))
}

clear_margin <- 0.3

best_signatures <- function(scores, min_score) {
  signatures <- colnames(scores)
  best <- max.col(scores, "first")
  score <- scores[cbind(seq_along(best), best)]
  # Sets of one name are no rivals.
  rivals <- replace(scores, outer(signatures[best], signatures, "=="), -Inf)
  second <- max.col(rivals, "first")
  rival <- rivals[cbind(seq_along(best), second)]
  margin <- score - pmax(rival, 0)
  data.frame(
    domain = rownames(scores),
    name = ifelse(score >= min_score, signatures[best], rownames(scores)),
    best = signatures[best], score, runner_up = ifelse(is.finite(rival), signatures[second], NA),
    margin, clear = score >= min_score & margin >= clear_margin
  )
}

inform_matches <- function(matches) {
  shown <- matches
  shown[c("score", "margin")] <- round(shown[c("score", "margin")], 2)
  rlang::inform(
    paste(utils::capture.output(print(shown, row.names = FALSE)), collapse = "\n"),
    c("cantons_message_matches", "cantons_message"),
    matches = matches
  )
}
