//! Statistics of features and of clusterings.

use cantons_core::matrix::Operator;
use cantons_core::{stats, Block, Error, Result, Run};
use faer::MatRef;
use ndarray::Array2;

use crate::arguments::{Graph, Modality, ModalityView};
use crate::output::{named, Output};
use crate::parse::{record, Indices};

record!(Sparkx<'a> { modality: Modality<'a>, coords: MatRef<'a, f64> });

pub fn sparkx(job: Sparkx, run: &Run) -> Result<Output> {
    let axes: Vec<Vec<f64>> =
        job.coords.col_iter().map(|axis| axis.iter().copied().collect()).collect();
    let (statistics, freedom) = stats::sparkx(&job.modality.source(), &axes, run)?;
    Ok(named!(statistics = statistics, freedom = freedom))
}

record!(Autocovariances<'a> { values: ModalityView<'a>, graph: Graph<'a> });

/// Features × (covariance along edges, variance).
pub fn autocovariances(job: Autocovariances, run: &Run) -> Result<Output> {
    let sparse = ModalityView { dense: false, ..job.values };
    let Operator::Sparse { entries, offsets } = sparse.operator(run)? else {
        unreachable!("a sparse layout was asked for")
    };
    let sums = stats::autocovariances(&entries, offsets.cols(), &*job.graph.graph()?, run)?;
    Ok(Array2::from(sums).into())
}

record!(Moran<'a> { values: Block, graph: Graph<'a> });

pub fn moran(job: Moran, _: &Run) -> Result<Output> {
    Ok(stats::moran(job.values, &*job.graph.graph()?).into())
}

record! {
    RankSums<'a> { modality: Modality<'a>, divisor: &'a [f64], group: Indices<'a>, n_groups: usize }
}

pub fn rank_sums(job: RankSums, run: &Run) -> Result<Output> {
    let RankSums { modality, divisor, group, n_groups } = job;
    if n_groups > stats::MAX_GROUPS {
        return Err(Error::Input(format!(
            "Can't compare {n_groups} groups: the limit is {}.",
            stats::MAX_GROUPS
        )));
    }
    let sums = stats::rank_sums(&modality.source(), divisor, &group.labels(), n_groups, run)?;
    Ok(named!(
        rank_sum = sums.rank_sum,
        detected = sums.detected,
        total = sums.total,
        ties = sums.ties
    ))
}

record!(Silhouette<'a> { points: Block, group: Indices<'a>, n_groups: usize });

pub fn silhouette(job: Silhouette, run: &Run) -> Result<Output> {
    Ok(stats::mean_silhouette(&job.points, &job.group.labels(), job.n_groups, run)?.into())
}

record!(Multinomial<'a> { predictors: MatRef<'a, f64>, labels: Indices<'a>, n_classes: usize });

pub fn multinomial_loss(job: Multinomial, run: &Run) -> Result<Output> {
    Ok(stats::multinomial_loss(job.predictors, &job.labels.labels(), job.n_classes, run)?.into())
}
