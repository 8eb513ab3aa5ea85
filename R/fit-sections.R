# How a fit's domains spread over its sections, and whether they follow depth.

# A row for each domain: `spots` and mean `confidence`; with several sections, how many `sections`
# hold it and whether it is `shared` by "all", "some" or "one"; and for counts, its median `depth`
# beside that of all spots, and whether it `follows_depth`.
domain_table <- function(fit) {
  table <- data.frame(
    domain = levels(fit$domain), spots = tabulate(fit$domain, nlevels(fit$domain)),
    confidence = as.vector(tapply(fit$confidence, fit$domain, mean))
  )
  if (nlevels(fit$sample) > 1) {
    table$sections <- colSums(holds_domain(fit))
    table$shared <- ifelse(table$sections == nlevels(fit$sample), "all", "some")
    table$shared[table$sections <= 1] <- "one"
  }
  if (!is.null(fit$depth) && fit$preprocessing[[1]]$recipe != "none") {
    table <- cbind(table, depth_by_domain(fit$depth, fit$domain))
  }
  table
}

# Sections x domains: each domain's share of each section.
section_shares <- function(fit) proportions(table(section = fit$sample, domain = fit$domain), 1)

# A section holds a domain that is at least a tenth as common there as where it is commonest.
holds_domain <- function(fit) {
  shares <- unclass(section_shares(fit))
  shares > 0 & shares >= rep(apply(shares, 2, max, na.rm = TRUE), each = nrow(shares)) / 10
}

# A domain follows depth if depth alone tells nine in ten of its spots from one outside it.
depth_by_domain <- function(depth, domain) {
  spots <- even_sample(which(!is.na(domain)), 1e5)
  depth <- depth[spots]
  domain <- domain[spots]
  sizes <- tabulate(domain, nlevels(domain))
  mean_ranks <- as.vector(tapply(rank(depth), domain, mean))
  deeper <- (mean_ranks - (sizes + 1) / 2) / (length(depth) - sizes)
  data.frame(
    depth = as.vector(tapply(depth, domain, stats::median)) / max(stats::median(depth), 1),
    follows_depth = (abs(deeper - 0.5) > 0.4) %in% TRUE
  )
}

describe_batches <- function(effects) {
  if (NROW(effects) == 0 || identical(effects$verdict, "reference")) {
    return(NULL)
  }
  moved <- effects$batch[effects$verdict == "removed"]
  kept <- effects$batch[effects$verdict == "kept"]
  c(
    if (length(moved) > 0) {
      cli::pluralize(
        "A technical effect was removed from {length(moved)} of {nrow(effects)} batch{?es}."
      )
    },
    if (length(kept) > 0) {
      cli::pluralize(
        "{length(kept)} batch{?es} differ{?s/} in a way that may be technical or real. It was kept."
      )
    },
    if (length(c(moved, kept)) == 0) "No batch showed a technical effect, so none was moved."
  )
}
