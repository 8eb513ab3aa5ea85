//! Views times loadings: what every spot goes through once a model is learned.

use cantons_core::matrix::{self, Indexed, Pooling, Temper, Unpacked};
use cantons_core::{Block, Result, Run};

use crate::arguments::{Gaps, Penalty, View};
use crate::output::{named, Output};
use crate::parse::record;

record!(Project<'a> { view: View<'a>, loadings: Block, keep: bool });

fn scores(view: View, loadings: &Block, run: &Run) -> Result<Block> {
    if let View::Modality { values } = &view {
        let source = values.modality.source();
        return matrix::project(&source, &values.transform(), &values.scaling(), loadings, run);
    }
    if let View::Pooled { values, graph, depths, share, steps } = &view {
        let (source, transform) = (values.modality.source(), values.transform());
        if let Some(indexed) = Indexed::new(&source) {
            let graph = graph.graph()?;
            let pooling = Pooling::new(depths, &graph, *share as f32, *steps);
            let counts = Unpacked::new(indexed, &transform, &values.scaling());
            return pooling.times(&counts, loadings, run);
        }
    }
    view.with(run, |x, derived| match derived {
        None => Ok(x.times(loadings)),
        Some(derived) => derived.times(loadings, run),
    })
}

pub fn project(job: Project, run: &Run) -> Result<Output> {
    Ok(Output::block(scores(job.view, &job.loadings, run)?, job.keep))
}

record!(Outliers { scores: Block, width: f64, radial: f64 });

pub fn learn_temper(job: Outliers, _: &Run) -> Result<Output> {
    let temper = Temper::learn(&job.scores, job.width as f32, job.radial as f32);
    Ok(named!(centres = temper.centres, widths = temper.widths, radial = job.radial))
}

record!(Tempering<'a> { centres: &'a [f64], widths: &'a [f64], radial: f64 });
record! {
    Part<'a> {
        view: View<'a>,
        loadings: Block,
        pool: Penalty<'a>,
        temper: Option<Tempering<'a>>,
        centres: &'a [f64],
        spot_weights: &'a [f64],
        rotation: Block,
    }
}
record! {
    Encode<'a> { parts: Vec<Part<'a>>, gaps: Option<Gaps<'a>>, penalty: Penalty<'a>, keep: bool }
}

/// The sum over parts of `pool((temper(view * loadings) - centres) * spot_weights) * rotation`.
/// Pooling smooths twice, which weighs a spot's neighbours nearly as much as the spot. The sum has
/// its `gaps` filled, and is smoothed by the `penalty`.
pub fn encode(job: Encode, run: &Run) -> Result<Output> {
    let narrow = |values: &[f64]| values.iter().map(|&value| value as f32).collect::<Vec<_>>();
    let mut total: Option<Block> = None;
    for part in job.parts {
        let mut scores = scores(part.view, &part.loadings, run)?;
        if let Some(Tempering { centres, widths, radial }) = part.temper {
            Temper { centres: narrow(centres), widths: narrow(widths), radial: radial as f32 }
                .apply(&mut scores);
        }
        let centres = narrow(part.centres);
        scores.update_rows(|i, row| {
            let weight = part.spot_weights[i] as f32;
            row.iter_mut().zip(&centres).for_each(|(x, centre)| *x = (*x - centre) * weight);
        });
        let laplacian = part.pool.laplacian(scores.rows())?.rough(true);
        let scores = laplacian.smooth(laplacian.smooth(scores, run)?, run)?;
        match &mut total {
            Some(total) => total.add_product(1.0, scores.as_faer(), part.rotation.as_faer()),
            None => total = Some(scores.into_times(&part.rotation)),
        }
    }
    let mut total = total.expect("at least one part");
    job.gaps.map_or(Ok(()), |gaps| gaps.fill(&mut total))?;
    let smoothed =
        job.penalty.laplacian(total.rows())?.rough(true).reversible().smooth(total, run)?;
    Ok(Output::block(smoothed, job.keep))
}
