# find_domains() on a cohort of 50 million cells x 135 genes, on two workers, beside a million of
# those cells in memory.

cells <- sized(125000, 3000)
n_sections <- sized(400, 30)
section <- tile_section(read_section("merfish_hypo_04"), cells, share = 1)
file <- tempfile(fileext = ".rds")
saveRDS(as_spe(section), file, compress = FALSE)

# Runs in a process of its own. Each section is the one in `file`, with other counts raised by one.
measure <- function(file, n_sections, on_workers, truth) {
  log <- tempfile()
  load <- function(i) {
    started <- proc.time()[["elapsed"]]
    object <- getOption("tile") %||% readRDS(file)
    options(tile = object)
    counts <- SummarizedExperiment::assay(object, withDimnames = FALSE)
    raised <- seq(i, length(counts@x), by = 19 + i %% 7)
    counts@x[raised] <- counts@x[raised] + 1
    SummarizedExperiment::assay(object, withDimnames = FALSE) <- counts
    cat(proc.time()[["elapsed"]] - started, "\n", file = log, append = TRUE)
    object
  }
  if (on_workers) {
    future::plan(future::multisession, workers = 2)
  }
  x <- if (on_workers) cohort(seq_len(n_sections), load) else lapply(seq_len(n_sections), load)
  used <- cost(result <- find_domains(x, nlevels(truth), verbose = FALSE))
  peak_gb <- process_gb("VmHWM")
  loads <- scan(log, quiet = TRUE)
  last <- utils::tail(get_fit(result)$domain, length(truth))
  c(
    million_cells = n_sections * length(truth) / 1e6, seconds = used[["seconds"]],
    loading_seconds = on_workers * sum(loads) / 2, loads = length(loads) / n_sections,
    peak_gb = peak_gb, ari = ari(last, truth)
  )
}

costs <- data.frame(sections = c("in memory", "a cohort on two workers"), rbind(
  in_child(measure, file, 8, FALSE, section$domain),
  in_child(measure, file, n_sections, TRUE, section$domain)
))
save_result(costs, "fifty-million")

per_cell <- (costs$seconds - costs$loading_seconds) / costs$million_cells
save_targets(
  "fifty-million",
  target("GB of the central process", costs$peak_gb[[2]], at_most = 4),
  target("loads of each section", costs$loads[[2]], at_most = 3),
  target("time per cell over that in memory, less loading", per_cell[2] / per_cell[1], at_most = 2)
)
