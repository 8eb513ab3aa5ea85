//! GraphPCA and JGR-NMF.

use cantons_core::factorize::{graphpca, nmf, Stopping};
use cantons_core::{Block, Result, Run};

use crate::arguments::{Penalty, View};
use crate::output::{named, Output};
use crate::parse::{kinds, record};

record!(Components<'a> { view: View<'a>, penalty: Penalty<'a>, rank: usize, tol: f64, rough: bool });

/// The leading loadings under the penalty, and the view's scores on them, smoothed unless rough.
pub fn components(job: Components, run: &Run) -> Result<Output> {
    let (((spectrum, squared_norm, scores), means), laplacian) =
        job.view.with(run, |x, derived| {
            let laplacian = job.penalty.laplacian(x.n_spots())?.rough(job.rough);
            let components = match derived {
                None => (
                    graphpca::components(x, &laplacian, job.rank, job.tol, run)?,
                    vec![0.0; x.n_features()],
                ),
                Some(derived) => graphpca::derived_components(derived, job.rank, job.tol, run)?,
            };
            Ok((components, laplacian))
        })?;
    let scores = if job.rough { scores } else { laplacian.smooth(scores, run)? };
    Ok(named!(spectrum = spectrum, squared_norm = squared_norm, scores = scores, means = means))
}

record!(Gram<'a> { view: View<'a>, penalty: Penalty<'a>, rough: bool });

pub fn gram(job: Gram, run: &Run) -> Result<Output> {
    let (gram, squared_norm) = job.view.with(run, |x, derived| match derived {
        Some(derived) => graphpca::derived_gram(derived, run),
        None => {
            let laplacian = job.penalty.laplacian(x.n_spots())?.rough(job.rough);
            Ok((graphpca::gram(x, &laplacian, run)?, x.squared_norm()))
        }
    })?;
    Ok(named!(gram = gram, squared_norm = squared_norm))
}

record!(GramLoadings { gram: Block, rank: usize, tol: f64 });

pub fn gram_loadings(job: GramLoadings, run: &Run) -> Result<Output> {
    Ok(graphpca::gram_loadings(&job.gram, job.rank, job.tol, run)?.into())
}

record!(Picture<'a> { values: Block, penalty: Penalty<'a>, sample: usize });

/// The values smoothed, and turned to the principal `axes` of a sample. They stay in the core.
pub fn picture(job: Picture, run: &Run) -> Result<Output> {
    let smoothed = job.penalty.laplacian(job.values.rows())?.rough(true).smooth(job.values, run)?;
    let axes = graphpca::principal_axes(&smoothed, job.sample)?;
    let picture = smoothed.into_times(&Block::from_mat(axes.as_ref()));
    let means = picture.column_means();
    let offset: f64 = means.iter().map(|&mean| f64::from(mean).powi(2)).sum();
    let spread = picture.dot(&picture) - picture.rows() as f64 * offset;
    Ok(named!(pointer = Output::kept(picture), axes = axes, spread = spread.max(0.0)))
}

kinds! {
    Algorithm {
        "constrained" => Constrained { rank: usize },
        "published" => Published { h: Block, w: Block },
    }
}
record! {
    Nmf<'a> { view: View<'a>, penalty: Penalty<'a>, algorithm: Algorithm, max_iter: usize, tol: f64 }
}

pub fn nmf(job: Nmf, run: &Run) -> Result<Output> {
    let x = job.view.operator(run)?;
    let laplacian = job.penalty.laplacian(x.n_spots())?;
    let stopping = Stopping { max_iter: job.max_iter, tolerance: job.tol };
    let fit = match job.algorithm {
        Algorithm::Constrained { rank } => nmf::constrained(&x, &laplacian, rank, stopping, run)?,
        Algorithm::Published { h, w } => nmf::published(&x, &laplacian, [h, w], stopping, run)?,
    };
    Ok(named!(embedding = fit.embedding, loadings = fit.loadings, convergence = fit.convergence))
}

record!(NmfScores<'a> { view: View<'a>, penalty: Penalty<'a>, loadings: Block });

pub fn nmf_scores(job: NmfScores, run: &Run) -> Result<Output> {
    let x = job.view.operator(run)?;
    Ok(nmf::scores(&x, &job.penalty.laplacian(x.n_spots())?, &job.loadings, run)?.into())
}
