#' Find spatial domains
#'
#' One call with nothing to tune. It reads from the data which features carry a spatial pattern, how
#' strongly to smooth, which way the tissue's layers run and, unless you give it, how many domains
#' there are. `summary(get_fit(x))` says what was chosen, and `vignette("methods")` how.
#'
#' Several sections share their domains, and no spatial edge joins two of them. Spots off the tissue
#' get `NA`. Spots without counts are labelled from their neighbours.
#'
#' @param x A Seurat or SpatialExperiment object; a features x spots matrix (dense, sparse or on
#'   disk); a named list of such matrices, one for each modality; a list of objects, one for each
#'   section; or a [cohort()].
#' @param n_domains The number of domains (up to 200), `"auto"`, or `NULL` for the embedding alone.
#'   `"coarse"` and `"fine"` are the most stable numbers well below and above that of `"auto"`.
#' @param coords Positions: a spots x 2 or 3 matrix or data frame, the names of metadata columns, or
#'   the name of a reduction. By default, the object's own. A table's index column is ignored, and a
#'   third column beside `x` and `y` must be named like `z`.
#' @param sample Each spot's section: a vector, the name of a metadata column, or `FALSE` for one
#'   section. By default, Seurat's images or SpatialExperiment's `sample_id`, split where groups
#'   such as `library_id` lie on top of each other, and joined where they are fields of view that
#'   abut or serial sections at different z. See [cantons-package].
#' @param batch Groups that may differ technically: a vector or the name of a metadata column. By
#'   default, the sections, or those within a stack. A group is moved only as far as the data show
#'   an effect, and `summary()` says how far. `FALSE` moves none.
#' @param assay,layer Where the counts are. In Seurat, an assay and its layer. In SpatialExperiment,
#'   the main or an alternative experiment and one of its assays. By default, the raw counts of one
#'   assay, and never a derived one such as a sketch. Naming several makes them modalities. `assay`
#'   may also name a reduction, or `"ADT"` or `"ATAC"` for such rows among the genes.
#' @param features The names of the features to use, or how many to select. A list gives them for
#'   each modality. Control features are left out unless they are named.
#' @param normalize The recipe, or one for each modality. By default it follows from the assay's
#'   class and name, and a message says how: `"clr"` for protein, `"lsi"` for chromatin, `"none"`
#'   for a reduction, and otherwise `"log"`.
#'   * `"log"`: `log1p()` of counts brought to the median depth.
#'   * `"pearson"`: analytic Pearson residuals, with theta 100, clipped at the root of the number of
#'     spots.
#'   * `"proportion"`: each spot sums to one.
#'   * `"clr"`: the centred log ratio within each spot, in Seurat's form.
#'   * `"lsi"`: log TF-IDF of all features, whose first component is dropped if it follows depth.
#'   * `"none"`: all features, as given, such as components of your own. [find_domains()] and
#'     SMODEL's default algorithm remove their means, on which domains do not depend.
#' @param graph A symmetric, non-negative spots x spots matrix to use, as given, in place of the
#'   spatial graph. See [spatial_graph()].
#' @param name Where the results go. In a Seurat object it must be a syntactic name.
#' @param seed Seed. R's own random number stream is left as it was.
#' @param threads Number of threads; by default, all available cores. Results do not depend on it.
#' @param verbose Whether to show progress on long work.
#' @param cell_types Each spot's cell type (a vector, or the name of a metadata column), or its
#'   proportions of types (a spots x types matrix). They are a further modality beside expression.
#'   With `x = NULL`, domains are found from them alone.
#' @param scale The width of the smallest structure to keep, in the units of the positions. Raise it
#'   for broad regions, and lower it for vessels and small nests. By default it is read from the
#'   data, and `summary()` gives it.
#'
#' @return For an object, the object with the metadata columns `<name>_domain` and
#'   `<name>_confidence`, the reduction `<name>` and the fit, which [get_fit()] returns. A third
#'   column, `<name>_key`, ties each spot to that fit through subsets, renamings and merges.
#'   `<name>_sample` holds the sections, if `sample` gave others than the object's own. For a
#'   list of objects, the list. For matrices or a cohort, the [cantons_fit].
#' @seealso [cluster_domains()] for another number of domains, [predict.cantons_fit()] for a new
#'   section, [plot_domains()] and [domain_markers()].
#' @export
#' @examples
#' tissue <- simulate_tissue()
#' fit <- find_domains(tissue$counts, coords = tissue$coords)
#' summary(fit)
#' plot_domains(fit)
find_domains <- function(x, n_domains = "auto",
                         coords = NULL, sample = NULL, batch = NULL, assay = NULL, layer = NULL,
                         features = NULL, normalize = NULL, graph = NULL, name = "cantons",
                         seed = 1, threads = NULL, verbose = interactive(),
                         cell_types = NULL, scale = NULL) {
  x <- x %||% cell_types_alone(cell_types)
  run_method(domains_method(), x, arguments = environment())
}
