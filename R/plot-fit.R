#' Plot how a fit was reached
#'
#' @param x A `cantons_fit`. [get_fit()] takes one out of an object.
#' @param type What to show. The default is the first of these that the fit has.
#'   * `"evidence"`: the score of each number of domains that was tried, with the coarse, automatic
#'     and fine levels. Only where the number was chosen from the data.
#'   * `"weights"`: the weight of each view, overall and, for SMODEL, in each domain.
#'   * `"convergence"`: the objective at each iteration.
#'   * `"domains"`: the map of [plot_domains()].
#'   * `"sections"`: each domain's share of each section, with how far each section was moved and
#'     which domains follow depth.
#' @param ... For `"domains"`, passed to [plot_domains()].
#'
#' @returns A ggplot object.
#' @family figures
#' @export
#' @examples
#' tissue <- simulate_tissue(n_spots = 400, n_genes = 60, n_domains = 3)
#' fit <- run_jgrnmf(tissue$counts, n_domains = 3, coords = tissue$coords)
#' plot(fit, "convergence")
plot.cantons_fit <- function(x, type = NULL, ...) {
  x <- open_fit(x)
  available <- c(
    evidence = NROW(x$evidence) > 0, weights = length(x$view_weights) > 1,
    convergence = length(x$convergence$objective) > 0, domains = !is.null(x$domain),
    sections = !is.null(x$domain)
  )
  type <- match_choice(type %||% names(which.max(available)), names(available), arg = "type")
  # A single view has a weight too, though not one worth showing by default.
  available[["weights"]] <- length(x$view_weights) > 0
  if (!available[[type]]) {
    abort_cantons(
      c(
        "This fit has no {type} to draw.",
        i = "{.arg type} can be {.or {.val {names(which(available))}}}."
      ),
      "argument"
    )
  }
  switch(type,
    evidence = evidence_plot(x$evidence),
    weights = weights_plot(x$view_weights, x$domain_view_weights),
    convergence = convergence_plot(x$convergence),
    domains = plot_domains(x, ...),
    sections = sections_plot(x)
  )
}

whole_breaks <- function(limits) unique(round(pretty(limits, 8)))

evidence_plot <- function(evidence) {
  evidence$level <- evidence$level %||% ifelse(evidence$chosen, "auto", NA)
  marked <- evidence[!is.na(evidence$level), ]
  marked$label <- paste0(marked$level, ": ", marked$n_domains)
  colours <- c(Chosen = "#D55E00", `Another level` = "#56B4E9")
  marked$verdict <- ifelse(marked$chosen, "Chosen", "Another level")
  ggplot2::ggplot(evidence, ggplot2::aes(.data$n_domains, .data$score)) +
    ggplot2::geom_path(colour = "grey60", na.rm = TRUE) +
    ggplot2::geom_point(colour = "grey40", na.rm = TRUE) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$verdict), marked, size = 4, na.rm = TRUE) +
    ggplot2::geom_text(ggplot2::aes(label = .data$label), marked, vjust = -1.2, na.rm = TRUE) +
    ggplot2::scale_colour_manual(NULL, values = colours) +
    ggplot2::scale_x_log10(
      "Number of domains",
      breaks = c(2, 3, 5, 7, 10, 20, 50, 100, 200), expand = ggplot2::expansion(0.12)
    ) +
    ggplot2::scale_y_continuous("Score", expand = ggplot2::expansion(c(0.05, 0.12))) +
    theme_chart()
}

sections_plot <- function(fit) {
  shares <- as.data.frame(section_shares(fit), responseName = "share")
  domains <- domain_table(fit)
  kinds <- c(all = "In all sections", some = "In some", one = "In one")
  shares$shared <- factor(
    kinds[(domains$shared %||% rep("one", nrow(domains)))[shares$domain]], kinds
  )
  levels(shares$domain) <- paste0(domains$domain, ifelse(domains$follows_depth %||% FALSE, "*", ""))
  effects <- fit$batch_effects
  if (!is.null(effects)) {
    moved <- effects$moved[match(levels(fit$batch), effects$batch)][fit$batch]
    levels(shares$section) <- sprintf(
      "%s (%.2f)", levels(fit$sample), tapply(moved, fit$sample, mean)
    )
  }
  ggplot2::ggplot(shares, ggplot2::aes(.data$domain, .data$section, fill = .data$share)) +
    ggplot2::geom_tile(colour = "white") +
    ggplot2::facet_grid(cols = ggplot2::vars(.data$shared), scales = "free_x", space = "free_x") +
    ggplot2::scale_fill_viridis_c(
      "Share of\nsection",
      option = "mako", direction = -1, transform = "sqrt", limits = c(0, NA)
    ) +
    scale_x_domains(levels(shares$domain)) +
    ggplot2::scale_y_discrete(
      if (is.null(effects)) "Section" else "Section (standard deviations moved)",
      limits = rev, guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    ggplot2::labs(caption = if (any(domains$follows_depth)) "* follows depth") +
    theme_chart() +
    ggplot2::theme(panel.grid = ggplot2::element_blank(), strip.clip = "off")
}

weights_plot <- function(overall, by_domain) {
  weights <- rbind(overall, by_domain)
  domains <- c("All", rownames(by_domain) %||% seq_len(NROW(by_domain)))
  table <- expand.grid(domain = domains, view = names(overall))
  table$weight <- c(weights)
  ggplot2::ggplot(table, ggplot2::aes(.data$domain, .data$weight, fill = .data$view)) +
    ggplot2::geom_col(position = "dodge", width = 0.8) +
    ggplot2::scale_fill_manual("View", values = domain_colours(names(overall))) +
    scale_x_domains(domains) +
    ggplot2::scale_y_continuous("Weight", expand = ggplot2::expansion(c(0, 0.05))) +
    theme_chart()
}

convergence_plot <- function(convergence) {
  trace <- data.frame(
    iteration = seq_along(convergence$objective), objective = convergence$objective
  )
  outcome <- if (convergence$converged) "Converged" else "Stopped without converging"
  ggplot2::ggplot(trace, ggplot2::aes(.data$iteration, .data$objective)) +
    (if (nrow(trace) > 1) ggplot2::geom_line(colour = "grey60")) +
    ggplot2::geom_point(size = 1) +
    ggplot2::scale_x_continuous("Iteration", breaks = whole_breaks) +
    ggplot2::labs(
      y = "Objective",
      subtitle = paste(outcome, cli::pluralize("after {convergence$iterations} iteration{?s}"))
    ) +
    theme_chart()
}
