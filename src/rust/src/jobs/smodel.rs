//! SMODEL and its ensemble.

use cantons_core::ensemble::{Ensemble, Tuples};
use cantons_core::factorize::{smodel, Stopping};
use cantons_core::{Block, Result, Run};
use faer::MatRef;
use ndarray::Array2;

use crate::arguments::{Penalty, View};
use crate::output::{named, Output};
use crate::parse::{kinds, record, Indices};

record! {
    Bases<'a> {
        bases: Vec<Indices<'a>>,
        /// NULL gives every base the same weight at every spot.
        tau: Option<f64>,
    }
}

impl Bases<'_> {
    fn weigh(&self, run: &Run) -> Result<(Tuples, Block)> {
        let bases: Vec<Vec<u32>> = self.bases.iter().map(|base| base.labels()).collect();
        let labels = Array2::from_shape_fn((bases[0].len(), bases.len()), |(i, d)| bases[d][i]);
        let tuples = Tuples::new(labels.view());
        let weights = match self.tau {
            None => tuples.equal_weights(),
            Some(tau) => tuples.weights(tau as f32, run)?,
        };
        Ok((tuples, weights))
    }
}

/// Spots × bases.
pub fn ensemble_weights(job: Bases, run: &Run) -> Result<Output> {
    let (tuples, weights) = job.weigh(run)?;
    Ok(tuples.by_spot(&weights).into())
}

kinds! {
    Algorithm<'a> {
        "constrained" => Constrained { stacked: Block, widths: &'a [i32], priors: &'a [f64] },
        "published" => Published { views: Vec<View<'a>>, anchors: Vec<MatRef<'a, f64>> },
    }
}
record!(EnsembleTerm<'a> { members: Bases<'a>, trust: &'a [f64], weight: f64 });
record! {
    Smodel<'a> {
        algorithm: Algorithm<'a>,
        n_spots: usize,
        penalty: Penalty<'a>,
        ensemble: Option<EnsembleTerm<'a>>,
        rank: usize,
        max_iter: usize,
        tol: f64,
    }
}

pub fn smodel(job: Smodel, run: &Run) -> Result<Output> {
    let mut laplacian = job.penalty.laplacian(job.n_spots)?;
    if let Some(term) = job.ensemble {
        let (tuples, weights) = term.members.weigh(run)?;
        let mut ensemble = Ensemble::new(tuples, &weights, term.trust, run)?;
        let degree = match job.algorithm {
            Algorithm::Constrained { .. } => ensemble.mean_degree(run)?,
            Algorithm::Published { .. } => 1.0,
        };
        ensemble.scale(term.weight as f32 / degree.max(f32::MIN_POSITIVE));
        laplacian = laplacian.with_ensemble(ensemble, run)?;
    }
    let stopping = Stopping { max_iter: job.max_iter, tolerance: job.tol };
    let fit = match job.algorithm {
        Algorithm::Constrained { stacked, widths, priors } => {
            let widths: Vec<usize> = widths.iter().map(|&width| width as usize).collect();
            smodel::constrained(&stacked, &widths, priors, &laplacian, job.rank, stopping, run)?
        }
        Algorithm::Published { views, anchors } => {
            let views: Result<Vec<_>> = views.into_iter().map(|view| view.operator(run)).collect();
            let anchors: Vec<_> = anchors.iter().map(MatRef::to_owned).collect();
            smodel::published(&views?, &anchors, &laplacian.lenient(), job.rank, stopping, run)?
        }
    };
    Ok(named!(
        embedding = fit.embedding,
        loadings = fit.loadings.into_iter().collect::<Output>(),
        weights = fit.weights,
        convergence = fit.convergence,
    ))
}
