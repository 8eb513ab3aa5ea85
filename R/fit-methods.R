# The functions by which users call the three published methods.

#' GraphPCA: principal components that are smooth over the tissue
#'
#' Use it for a spatial embedding with one setting that you can explain, or for denoised
#' expression. For domains alone, [find_domains()] is more accurate.
#'
#' It minimises \eqn{\|X - ZW^T\|^2 + \lambda\,tr(Z^T L Z)} over the embedding \eqn{Z} and
#' orthonormal loadings \eqn{W}, where \eqn{L} is the Laplacian of the spatial graph, and then runs
#' k-means on \eqn{Z}. The solution is the closed form, reached without forming any spots x spots
#' matrix. `lambda = 0` is PCA.
#'
#' By default, genes seen in 20 spots or more (2% of the spots, in small tissue) become analytic
#' Pearson residuals, the 3,000 that are most significant in [spatial_genes()] are kept, and each is
#' scaled to mean zero and unit variance once any batch effect is removed.
#'
#' @inheritParams find_domains
#' @param n_domains The number of domains, `"auto"`, or `NULL` for the embedding alone.
#' @param rank Number of components, up to 500. The default is 50. More keep finer
#'   patterns, and more noise.
#' @param lambda Strength of the spatial smoothing. Raising it gives broader domains, and loses thin
#'   ones. `"auto"` reads it from the data. It lies between the paper's 0.5, which suits spots
#'   and leaves single cells speckled, and 5.
#' @param lambda_expression Strength of smoothing over each spot's `k_expression` nearest spots in
#'   expression. Raising it draws like spots together, wherever they lie.
#' @param k_spatial,k_expression Number of neighbours in each graph.
#' @param refine Whether to relabel each spot once by the majority of its 15 nearest, as the
#'   authors' tutorials do.
#' @param normalize The recipe: `"pearson"` by default, or another of those in [find_domains()].
#'
#' @inherit find_domains return
#' @seealso [denoise()], [cluster_domains()], and `vignette("methods")` for the paper.
#' @export
#' @examples
#' tissue <- simulate_tissue()
#' fit <- run_graphpca(tissue$counts, n_domains = 4, coords = tissue$coords)
#' summary(fit)
#' score_domains(fit, tissue$domain)
run_graphpca <- function(x, n_domains = NULL, rank = NULL, lambda = "auto", lambda_expression = 0,
                         k_spatial = 6, k_expression = 10, refine = FALSE,
                         coords = NULL, sample = NULL, batch = NULL, assay = NULL, layer = NULL,
                         features = NULL, normalize = NULL, graph = NULL, name = "graphpca",
                         seed = 1, threads = NULL, verbose = interactive()) {
  run_method(graphpca_method(), x, arguments = environment())
}

#' JGR-NMF: non-negative factors that follow space and expression
#'
#' Use it for gene programmes: non-negative factors that add up, each with its own map. For domains
#' alone, [find_domains()] is more accurate.
#'
#' It minimises \eqn{\|X - WH\|^2 + \alpha_e\,tr(H L_e H^T) + \alpha_s\,tr(H L_s H^T)} over
#' non-negative \eqn{W} and \eqn{H}, and then runs k-means on \eqn{H}. \eqn{L_e} is the Laplacian of
#' [adaptive_graph()] on 50 principal components, and \eqn{L_s} that of the mutual nearest
#' neighbours in space.
#'
#' By default each spot's counts become proportions, the 2,000 genes with the highest variance are
#' kept, and each is scaled.
#'
#' @inheritParams run_graphpca
#' @param rank Number of factors, up to 500. The default is 20. More split programmes into narrower
#'   ones.
#' @param alpha_spatial Weight of the spatial graph. Raising it gives smoother factors. `"auto"`
#'   reads it from the data, between 1.5, which suits spots and leaves single cells speckled, and
#'   about 5.
#' @param alpha_expression Weight of the expression graph. Raising it draws like spots together,
#'   wherever they lie.
#' @param k_spatial Number of spatial neighbours.
#' @inheritParams adaptive_graph
#' @param algorithm `"constrained"` holds the columns of \eqn{W} at unit length, without which the
#'   objective has no minimum, and uses coordinate descent from the leading singular vectors.
#'   `"published"` is the paper's multiplicative updates from a random start.
#' @param max_iter The most iterations.
#' @param tol When to stop. For `"constrained"`, the relative change of the objective (by default
#'   1e-5, or 1e-4 past 50,000 spots). For `"published"`, the largest change of an entry of \eqn{H}
#'   (by default 0.05). Past 50,000 spots, `"constrained"` starts from a fit to patches of the
#'   tissue, which is taken to a tenth of `tol`.
#' @param scaling What each gene is divided by: `"max"`, its maximum, as in the paper; `"rms"`, its
#'   root mean square, as in the authors' code; or `"blend"`, `max^0.75 * rms^0.25`. The first does
#'   better on spots and the second on single cells, and the blend does well on both.
#'   It is the default, except for `"published"`, whose `tol` suits `"rms"`.
#' @param min_detected The share of spots in which a gene must be seen. The paper's 0.2 is harmful
#'   on sparse data.
#' @param start For `"published"`, a list with the first `w` (features x rank) and `h` (rank x
#'   spots). By default both are uniform random numbers.
#' @param normalize The recipe: `"proportion"` by default, or another of those in [find_domains()]
#'   that gives no negative values.
#'
#' @inherit find_domains return
#' @seealso `vignette("methods")` for the paper.
#' @export
#' @examples
#' tissue <- simulate_tissue()
#' fit <- run_jgrnmf(tissue$counts, n_domains = 4, coords = tissue$coords)
#' fit
#' plot_domains(fit)
run_jgrnmf <- function(x, n_domains = NULL, rank = NULL, alpha_spatial = "auto",
                       alpha_expression = 0.1, k_spatial = 6, k_max = 20, sigma = "auto",
                       algorithm = c("constrained", "published"), max_iter = 500, tol = NULL,
                       weighting = c("shared", "mutual"), scaling = NULL,
                       min_detected = 0, start = NULL,
                       coords = NULL, sample = NULL, batch = NULL, assay = NULL, layer = NULL,
                       features = NULL, normalize = NULL, graph = NULL, name = "jgrnmf", seed = 1,
                       threads = NULL, verbose = interactive()) {
  run_method(jgrnmf_method(), x, arguments = environment())
}

#' SMODEL: one map from several modalities
#'
#' Use it to combine your own clusterings from other tools, or to learn which modality carries
#' which domain. For domains alone, [find_domains()] takes several modalities too.
#'
#' It finds one embedding \eqn{P} for all views \eqn{X_v} by minimising
#' \eqn{\sum_v \alpha_v \|X_v - B_v P\|^2 + \lambda\,tr(P (\beta L_E + (1 - \beta) L_M) P^T)}, and
#' then runs k-means on it. \eqn{E} is an ensemble of base clusterings, weighted spot by spot, and
#' \eqn{M} the pointwise mutual information of the spatial graph. The view weights \eqn{\alpha_v}
#' are learned. Time and memory are linear in the number of spots.
#'
#' @inheritParams find_domains
#' @param base Base clusterings from any tool: the names of metadata columns, or a data frame with a
#'   row for each spot. `NA` is allowed. With `NULL` they are made as in [find_domains()].
#' @param rank Size of the embedding, up to 500. The default is 20.
#' @param lambda Strength of the two graphs together. Raising it gives broader domains. By default
#'   it is `"auto"`, read from the data
#'   as in [find_domains()]. For `"published"` it is the authors' 10, or 1 below 1,500 spots.
#' @param beta The ensemble's share of that strength. Raising it follows `base` more closely. The
#'   default is 0.3 with your own `base`, and
#'   otherwise 0.02. For `"published"` it is the authors' 0.2, or 0.9 below 1,500 spots.
#' @param anchors For `"published"`, the number of anchors in each view.
#' @param impute Whether to add the first RNA modality, with its zeros imputed, as a further view.
#' @param algorithm `"published"` is the paper's anchor concept factorization, whose objective has
#'   no minimum. `"constrained"` makes the weighted loadings orthonormal, and scales each view and
#'   each graph so that their sizes and units do not matter. It also discounts views without a
#'   spatial pattern, and base clusterings that do not follow the tissue.
#' @param k_spatial Number of spatial neighbours. The default is 6. For `"published"` it is the
#'   authors' 12, or 3 below 1,500 spots.
#' @param element_weights Whether to weigh each base clustering spot by spot. With `FALSE` the
#'   ensemble is the plain co-association.
#' @param max_iter,tol The most iterations, and the relative change of the objective at which to
#'   stop.
#'
#' @inherit find_domains return
#' @seealso [denoise()] for imputed and pseudo-expression, and `vignette("multi-omics")`.
#' @export
#' @examples
#' tissue <- simulate_tissue(modalities = "adt")
#' fit <- run_smodel(list(rna = tissue$counts, adt = tissue$adt), 4, coords = tissue$coords)
#' summary(fit)
run_smodel <- function(x, n_domains = "auto", base = NULL, rank = NULL, lambda = NULL, beta = NULL,
                       anchors = 100, impute = FALSE, algorithm = c("constrained", "published"),
                       k_spatial = NULL, element_weights = TRUE, max_iter = 50, tol = 1e-4,
                       coords = NULL, sample = NULL, batch = NULL, assay = NULL, layer = NULL,
                       features = NULL, normalize = NULL, graph = NULL, name = "smodel", seed = 1,
                       threads = NULL, verbose = interactive()) {
  run_method(smodel_method(), x, arguments = environment())
}
