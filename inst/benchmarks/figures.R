# Maps of a million cells: the time from the object to a saved file, and the file's size.

cells <- large_section("135 genes", sized(1e6, 30000))
object <- fit_section(run_graphpca, contain("Seurat", cells), 8)
plots <- list(
  plot_domains = \() plot_domains(object),
  plot_features = \() plot_features(object, rownames(cells$counts)[[1]])
)

figures <- over(plot = names(plots), format = c("pdf", "png"), fun = function(plot, format) {
  path <- tempfile(fileext = paste0(".", format))
  time <- seconds(ggplot2::ggsave(path, plots[[plot]](), width = 7, height = 7), times = 3)
  c(seconds = time, megabytes = file.size(path) / 1e6)
})
save_result(figures, "figures")

save_targets(
  "figures",
  target("a million cells, slowest map, seconds", max(figures$seconds), at_most = 2),
  target("largest PDF, MB", max(figures$megabytes[figures$format == "pdf"]), at_most = 3)
)
