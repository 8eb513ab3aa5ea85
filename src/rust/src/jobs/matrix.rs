//! Summaries and values of views.

use std::sync::Arc;

use cantons_core::matrix::{self, Imputed};
use cantons_core::{Block, Result, Run};
use ndarray::Array2;

use crate::arguments::{ModalityView, View};
use crate::output::{named, Output};
use crate::parse::{record, Indices};

record!(Summarize<'a> { values: ModalityView<'a> });

pub fn summarize(job: Summarize, run: &Run) -> Result<Output> {
    let source = job.values.modality.source();
    let summary = matrix::summarize(&source, &job.values.transform(), run)?;
    let table = |field: fn(&matrix::Moments) -> f64| {
        Array2::from_shape_fn((source.n_features, summary.moments.len()), |(j, batch)| {
            field(&summary.moments[batch][j])
        })
    };
    let place = |found: Option<(usize, usize)>| found.map_or(vec![], |at| vec![at.0, at.1]);
    Ok(named!(
        detected = table(|moments| moments.detected),
        sum = table(|moments| moments.sum),
        sum_of_squares = table(|moments| moments.sum_of_squares),
        largest = table(|moments| moments.largest),
        totals = summary.totals,
        lengths = summary.lengths,
        not_finite = place(summary.findings.not_finite),
        negative = place(summary.findings.negative),
        fractional = place(summary.findings.fractional),
    ))
}

record!(Features<'a> { view: View<'a>, features: Indices<'a> });

/// Spots × the features asked for.
pub fn features(job: Features, run: &Run) -> Result<Output> {
    let wanted = job.features.places();
    let columns = match job.view {
        View::Imputed { values, closeness, k } => {
            Imputed::new(&values.operator(run)?, &*closeness.graph()?, k, run)?.features(&wanted)
        }
        view => view.operator(run)?.select(&wanted),
    };
    Ok(columns.into())
}

record!(Rows<'a> { values: Arc<Block>, rows: Indices<'a> });

pub fn take_rows(job: Rows, _: &Run) -> Result<Output> {
    Ok(Output::Rows(job.values, job.rows.places()))
}

record!(Groups<'a> { values: Arc<Block>, labels: Indices<'a> });

/// A row for each label that occurs, in order. Rows whose label is NA are left out.
pub fn group_means(job: Groups, _: &Run) -> Result<Output> {
    let labelled = job.labels.iter().enumerate().filter_map(|(row, label)| Some((label?, row)));
    let mut rows: Vec<_> = labelled.collect();
    rows.sort_by_key(|row| row.0);
    let groups: Vec<_> = rows.chunk_by(|a, b| a.0 == b.0).collect();
    let means = Block::from_rows(groups.len(), job.values.cols(), |group, means| {
        means.copy_from_slice(&job.values.means_of(groups[group].iter().map(|row| row.1)));
    });
    Ok(means.into())
}
