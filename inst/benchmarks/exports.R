# The seconds of every export, by container, kind of data and size: where the time goes.

time_exports <- function(section, container) {
  input <- contain(container, section)
  x <- input$counts
  coords <- input$coords
  k <- 8
  genes <- utils::head(rownames(section$counts), 4)
  times <- list()
  time <- function(name, code) times[[name]] <<- seconds(code)
  draw <- function(plot) ggplot2::ggsave(tempfile(fileext = ".png"), plot, width = 7, height = 7)

  time("spatial_graph", spatial_graph(coords %||% x))
  time("spatial_genes", spatial_genes(x, coords = coords))
  time("select_sigma", select_sigma(x))
  time("adaptive_graph", adaptive_graph(x, sigma = 0.5))
  time("run_jgrnmf", fit_section(run_jgrnmf, input, k))
  time("run_graphpca", fit_section(run_graphpca, input, k))
  time("run_smodel", fit_section(run_smodel, input, k))
  time("find_domains, auto", fit_section(find_domains, input, "auto"))
  time("find_domains", result <- fit_section(find_domains, input, k))

  # A fit holds no counts, and an object does.
  data <- if (container == "matrix") x
  time("get_fit", fit <- get_fit(result))
  if (container != "matrix") time("add_domains", add_domains(x, fit))
  time("predict", predict(fit, x, coords = coords))
  time("cluster_domains", cluster_domains(result, k + 1))
  time("denoise", denoise(result, genes, data = data))
  time("domain_markers", markers <- domain_markers(result, data = data))
  time("summarize_domains", summarize_domains(result, data = data))
  sets <- split(rownames(section$counts), seq_len(nrow(section$counts)) %/% 25)
  time("enrich_domains", enrich_domains(markers, sets))
  time("domain_trajectory", domain_trajectory(result, start = "1"))
  time("score_domains", score_domains(result, fit$domain))
  time("name_domains", name_domains(result, c("1" = "first")))
  time("domain_colours", domain_colours(result))
  time("export_domains", export_domains(result, tempfile(fileext = ".geojson")))
  time("domain_composition", domain_composition(result, rev(fit$domain)))
  time("domain_contacts", domain_contacts(result))
  time("domain_patches", domain_patches(result))
  time("border_distance", distance <- border_distance(result, "1"))
  time("gradient_genes", gradient_genes(result, distance, data = data))
  time("plot_domains", draw(plot_domains(result)))
  time("plot_features", draw(plot_features(result, genes, data = data)))
  time("plot_markers", draw(plot_markers(markers)))
  data.frame(export = names(times), seconds = unlist(times))
}

# The whole grid takes most of an hour. CANTONS_MOST_SPOTS leaves out the larger sizes.
sizes <- sized(c(3000, 1e5, 1e6), 1000)
sizes <- sizes[sizes <= as.numeric(Sys.getenv("CANTONS_MOST_SPOTS", "Inf"))]
kinds <- c("135 genes", sized(c("477 genes, sparse", "5,000 genes", "18,000 genes"), NULL))
times <- over(spots = sizes, kind = kinds, fun = function(spots, kind) {
  section <- large_section(kind, spots)
  over(container = containers, fun = \(container) in_child(time_exports, section, container))
})
keys <- c("spots", "kind", "container")
times <- stats::reshape(times, direction = "wide", idvar = keys, timevar = "export")
save_result(stats::setNames(times, sub("seconds.", "", names(times), fixed = TRUE)), "exports")
