//! The jobs that R can ask for. Each takes a struct of arguments, calls the core and names the
//! results.

mod cluster;
mod draw;
mod factorize;
mod geometry;
mod graph;
mod matrix;
mod project;
mod sample;
mod smodel;
mod stats;

use cantons_core::{Result, Run};

use crate::output::Output;
use crate::parse::{unknown_word, Parse, Parsed};
use crate::value::Value;

/// The outer error is a refusal of the job's name or arguments.
pub fn dispatch<'a>(job: &str, arguments: &'a Value<'a>, run: &Run) -> Parsed<Result<Output>> {
    macro_rules! jobs {
        ($($module:ident::{$($job:ident),*}),* $(,)?) => {
            match job {
                $($(stringify!($job) => Ok($module::$job(Parse::parse(arguments)?, run)),)*)*
                _ => unknown_word(job),
            }
        };
    }
    jobs! {
        cluster::{kmeans, nearest_centres, gaussian_mixture, base_clusterings, consensus, agreement},
        draw::{paint, nearest_offsets},
        cluster::{discriminate, neighbour_agreement, edge_counts, explained_shares},
        cluster::{distances_from_own},
        factorize::{components, gram, gram_loadings, picture, nmf, nmf_scores},
        project::{project, encode, learn_temper},
        geometry::{patches, contacts, border_distances, project_on_path},
        graph::{curve_order, spatial_graph, grain_graph, renumber_graph, smooth, fill_gaps},
        graph::{expression_neighbours, adaptive_graph, smoothing_error, unsmooth},
        matrix::{summarize, features, take_rows, group_means},
        sample::{even_sample, patch_sample},
        smodel::{smodel, ensemble_weights},
        stats::{sparkx, autocovariances, moran, rank_sums, multinomial_loss, silhouette},
    }
}
