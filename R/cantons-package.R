#' @description
#' cantons splits tissue into spatial domains, such as layers, tumour regions and follicles. It
#' takes Seurat objects, SpatialExperiments and matrices. Start with [find_domains()] and
#' `vignette("seurat")` or `vignette("spatialexperiment")`.
#'
#' * Find domains: [find_domains()], or one of [run_graphpca()], [run_jgrnmf()] and [run_smodel()].
#' * Reuse a fit: [get_fit()], [cluster_domains()], [predict.cantons_fit()], [denoise()].
#' * Go further: [domain_markers()], [summarize_domains()], [enrich_domains()],
#'   [domain_trajectory()], [score_domains()].
#' * Draw: [plot_domains()], [plot_features()], [plot_markers()].
#'
#' @section How an object is read:
#' Where an object settles what to read, one line says what was done. Where it does not, an error
#' names the argument to pass.
#'
#' | The object has | By default | To choose |
#' | --- | --- | --- |
#' | A default assay that a tool made: SCT, a sketch, niches | The counts behind it | `assay` |
#' | Control features, by type or by Xenium's, CosMx's or MERSCOPE's names | Left out | `features` |
#' | Antibodies or peaks among the genes | Left out | `assay = c("RNA", "ADT")` |
#' | Groups on top of each other, in a column such as `library_id` | A section each | `sample` |
#' | Images or sample ids that abut in one frame | One section | `sample` |
#' | Images or sample ids at different z | One section, with a batch each | `sample`, `batch` |
#' | Sections with different genes | Those of all are fitted; those of any are tested | |
#'
#' Fields abut if their extents come within 2.5 times the spots' spacing and overlap by less than
#' 5%. Up to 3,000 are compared. The objects of a list or a cohort are never joined. Scattered cells
#' of several sections can't be told apart without a column that is named for them, such as
#' `sample`, `slide` or `fov`: pass `sample`.
#'
#' Maps have y downwards for Seurat's images, for a SpatialExperiment with an image, and for columns
#' named as Visium, Xenium or MERSCOPE name them. That is the view of `SpatialDimPlot()`, and that
#' of `ImageDimPlot()` turned by a right angle. Otherwise, and in a SpatialFeatureExperiment, y
#' points up.
#'
#' @section Limits of size:
#' | What | At most |
#' | --- | --- |
#' | Domains | 200 |
#' | Rank, and SMODEL's anchors | 500 |
#' | Neighbours of a spot (`k_spatial`, `k_max`, ...) | 500 |
#' | Strength of smoothing (`lambda`, `alpha_spatial`, ...) | 1e6 |
#' | SMODEL's base clusterings | 500 |
#' | Imputed features, or those that `run_*()` fit in one modality of a large [cohort()] | 5,000 |
#' | The largest value in a modality | 1e9, and at least 1e-9: the core uses single precision |
#'
#' Smoothing stops with a `numerical` error where strength times weight passes about 1e8 on some
#' edges of a graph while others, near one, join those parts.
#'
#' Memory limits the number of spots: see `vignette("large-data")`.
#'
#' @section Options:
#' `cantons.memory` is the number of bytes that a job may be estimated to need before it is refused.
#' On Linux the default is the available memory, within any limit that a container or a scheduler
#' has set through control groups. Elsewhere it is the total memory. `Inf` turns the check off.
#'
#' `cantons.embedded_spots` is the most spots of a [cohort()] whose embedding [find_domains()] and
#' [predict()] keep. The default is a million. A larger cohort's fit holds its labels and positions.
#'
#' @section Conditions:
#' Errors have the class `cantons_error`, and `cantons_error_<kind>` for their kind:
#'
#' | Kind | Cause |
#' | --- | --- |
#' | `argument`, `n_domains`, `graph`, `radius` | An argument's value |
#' | `unknown_name`, `name_taken` | A name that is not there, or is in use |
#' | `coords`, `no_coords`, `sample` | Positions or sections |
#' | `values`, `negative`, `normalized`, `transposed`, `malformed` | A matrix or its values |
#' | `features`, `modalities`, `mismatch`, `gene_ids` | Inputs that do not go together |
#' | `separate_fits` | Sections that were fitted one by one, and can't be pooled |
#' | `no_fit`, `no_domains`, `no_data`, `no_image` | Something that the call needs is absent |
#' | `no_markers`, `no_enrichment` | Nothing to test or draw |
#' | `file`, `read`, `section`, `changed` | A file, a matrix on disk or a cohort's section |
#' | `memory`, `threads`, `package` | The machine or its packages |
#' | `format_version` | A fit from a later version of cantons |
#' | `input`, `numerical`, `panic` | The core could not go on. A `panic` is a bug |
#'
#' Messages have the class `cantons_message`, and `cantons_message_<kind>`: `assay`, `empty_spots`,
#' `left_out`, `most_domains`, `no_structure`, `off_tissue`, `pooled`, `rank`, `recipes`,
#' `sections`, `shared_features`, `skipped`, `unmeasured` or `values`. A solver that does not
#' converge gives a warning of class `cantons_warning_unconverged`.
#'
#' @useDynLib cantons, .registration = TRUE
#' @importFrom rlang %||% .data
#' @importClassesFrom Matrix dgCMatrix
"_PACKAGE"
