//! Statistics of features and of clusterings.

use cantons_core::matrix::Operator;
use cantons_core::{stats, Error, Result, Run};
use ndarray::Array2;

use super::graph::sparse;
use super::matrix::{operator, source};
use crate::input::Input;
use crate::output::{named, Output};

pub fn sparkx(input: &Input, run: &Run) -> Result<Output> {
    let axes: Vec<Vec<f64>> =
        input["coords"].mat().col_iter().map(|axis| axis.iter().copied().collect()).collect();
    let (statistics, freedom) = stats::sparkx(&source(&input["modality"]), &axes, run)?;
    Ok(named!(statistics = statistics, freedom = freedom))
}

/// Features × (covariance along edges, variance).
pub fn autocovariances(input: &Input, run: &Run) -> Result<Output> {
    let Operator::Sparse { entries, offsets } = operator(&input["view"], run)? else {
        panic!("expected a sparse view")
    };
    let sums = stats::autocovariances(&entries, offsets.cols(), &sparse(&input["graph"])?, run)?;
    Ok(Array2::from(sums).into())
}

pub fn rank_sums(input: &Input, run: &Run) -> Result<Output> {
    let n_groups = input["n_groups"].count();
    if n_groups > stats::MAX_GROUPS {
        return Err(Error::Input(format!(
            "Can't compare {n_groups} groups: the limit is {}.",
            stats::MAX_GROUPS
        )));
    }
    let sums = stats::rank_sums(
        &source(&input["modality"]),
        input["divisor"].reals(),
        &input["group"].labels(),
        n_groups,
        run,
    )?;
    Ok(named!(
        rank_sum = sums.rank_sum,
        detected = sums.detected,
        total = sums.total,
        ties = sums.ties
    ))
}

pub fn silhouette(input: &Input, run: &Run) -> Result<Output> {
    Ok(stats::mean_silhouette(
        &input["points"].block(),
        &input["group"].labels(),
        input["n_groups"].count(),
        run,
    )?
    .into())
}

pub fn multinomial_loss(input: &Input, run: &Run) -> Result<Output> {
    let (predictors, labels) = (input["predictors"].mat(), input["labels"].labels());
    let (loss, gradient) =
        stats::multinomial_loss(predictors, &labels, input["coefficients"].mat(), run)?;
    Ok(named!(loss = loss, gradient = gradient))
}
