//! The jobs that R can ask for. Each unpacks its arguments, calls the core and names the results.

mod cluster;
mod factorize;
mod graph;
mod matrix;
mod stats;

use cantons_core::{Result, Run};

use crate::input::Input;
use crate::output::Output;

pub fn dispatch(job: &str, input: &Input, run: &Run) -> Result<Output> {
    let job = match job {
        "summarize" => matrix::summarize,
        "features" => matrix::features,
        "curve_order" => graph::curve_order,
        "spatial_graph" => graph::spatial_graph,
        "grain_graph" => graph::grain_graph,
        "expression_neighbours" => graph::expression_neighbours,
        "adaptive_graph" => graph::adaptive_graph,
        "renumber_graph" => graph::renumber_graph,
        "smooth" => graph::smooth,
        "components" => factorize::components,
        "gram" => factorize::gram,
        "gram_loadings" => factorize::gram_loadings,
        "project" => factorize::project,
        "nmf" => factorize::nmf,
        "nmf_scores" => factorize::nmf_scores,
        "ensemble_weights" => factorize::ensemble_weights,
        "smodel" => factorize::smodel,
        "kmeans" => cluster::kmeans,
        "nearest_centres" => cluster::nearest_centres,
        "gaussian_mixture" => cluster::gaussian_mixture,
        "base_clusterings" => cluster::base_clusterings,
        "consensus" => cluster::consensus,
        "agreement" => cluster::agreement,
        "sparkx" => stats::sparkx,
        "autocovariances" => stats::autocovariances,
        "rank_sums" => stats::rank_sums,
        "multinomial_loss" => stats::multinomial_loss,
        "silhouette" => stats::silhouette,
        _ => panic!("there is no job {job}"),
    };
    job(input, run)
}
