//! GraphPCA, JGR-NMF and SMODEL.

use cantons_core::ensemble::{Ensemble, Tuples};
use cantons_core::factorize::{graphpca, nmf, smodel, Convergence, Stopping};
use cantons_core::matrix::{Derived, Operator, Pooled};
use cantons_core::solve::Spectrum;
use cantons_core::{Block, Result, Run};
use ndarray::Array2;

use super::graph::{laplacian, sparse};
use super::matrix::{imputed, operator};
use crate::input::Input;
use crate::output::{named, Output};

fn stopping(input: &Input) -> Stopping {
    Stopping { max_iter: input["max_iter"].count(), tolerance: input["tol"].number() }
}

impl From<Convergence> for Output {
    fn from(Convergence { converged, objective }: Convergence) -> Self {
        named!(converged = converged, iterations = objective.len() as f64, objective = objective)
    }
}

impl From<Spectrum> for Output {
    fn from(Spectrum { values, vectors, converged, traces }: Spectrum) -> Self {
        named!(loadings = vectors, values = values, converged = converged, traces = traces)
    }
}

/// Calls `work` with the view's values, and with the dense matrix derived from them, if any.
fn with_view<T>(
    view: &Input,
    run: &Run,
    work: impl FnOnce(&Operator, Option<&dyn Derived>) -> Result<T>,
) -> Result<T> {
    let values = operator(view, run)?;
    match (&view["pool"], &view["impute"]) {
        (Input::Null, Input::Null) => work(&values, None),
        (Input::Null, impute) => work(&values, Some(&imputed(&values, impute, run)?)),
        (pool, _) => {
            let pooled = Pooled::new(
                &values,
                pool["depths"].block(),
                &sparse(&pool["graph"])?,
                pool["share"].number() as f32,
                pool["steps"].count(),
                run,
            )?;
            work(&values, Some(&pooled))
        }
    }
}

/// The leading loadings under the penalty, and the view's scores on them, smoothed unless rough.
pub fn components(input: &Input, run: &Run) -> Result<Output> {
    let (rank, tolerance) = (input["rank"].count(), input["tol"].number());
    let (spectrum, squared_norm, scores, laplacian) =
        with_view(&input["view"], run, |x, derived| {
            let laplacian = laplacian(&input["penalty"], x.n_spots())?.rough(input["rough"].flag());
            let (spectrum, squared_norm, scores) = match derived {
                None => graphpca::components(x, &laplacian, rank, tolerance, run)?,
                Some(derived) => graphpca::derived_components(derived, rank, tolerance, run)?,
            };
            Ok((spectrum, squared_norm, scores, laplacian))
        })?;
    let scores = if input["rough"].flag() { scores } else { laplacian.smooth(scores, run)? };
    Ok(named!(spectrum = spectrum, squared_norm = squared_norm, scores = scores))
}

pub fn gram(input: &Input, run: &Run) -> Result<Output> {
    with_view(&input["view"], run, |x, derived| {
        let Some(derived) = derived else {
            let gram = graphpca::gram(
                x,
                &laplacian(&input["penalty"], x.n_spots())?.rough(input["rough"].flag()),
                run,
            )?;
            return Ok(named!(gram = gram, squared_norm = x.squared_norm()));
        };
        let (gram, squared_norm) = graphpca::derived_gram(derived, run)?;
        Ok(named!(gram = gram, squared_norm = squared_norm))
    })
}

pub fn gram_loadings(input: &Input, run: &Run) -> Result<Output> {
    Ok(graphpca::gram_loadings(
        &input["gram"].block(),
        input["rank"].count(),
        input["tol"].number(),
        run,
    )?
    .into())
}

pub fn project(input: &Input, run: &Run) -> Result<Output> {
    let loadings = input["loadings"].block();
    let scores = with_view(&input["view"], run, |x, derived| match derived {
        None => Ok(x.times(&loadings)),
        Some(derived) => derived.times(&loadings, run),
    });
    Ok(scores?.into())
}

/// With a `start`, the published algorithm.
pub fn nmf(input: &Input, run: &Run) -> Result<Output> {
    let x = operator(&input["view"], run)?;
    let laplacian = laplacian(&input["penalty"], x.n_spots())?;
    let fit = match &input["start"] {
        Input::Null => {
            nmf::constrained(&x, &laplacian, input["rank"].count(), stopping(input), run)?
        }
        start => nmf::published(
            &x,
            &laplacian,
            [start["h"].block(), start["w"].block()],
            stopping(input),
            run,
        )?,
    };
    Ok(named!(embedding = fit.embedding, loadings = fit.loadings, convergence = fit.convergence))
}

pub fn nmf_scores(input: &Input, run: &Run) -> Result<Output> {
    let x = operator(&input["view"], run)?;
    Ok(nmf::scores(
        &x,
        &laplacian(&input["penalty"], x.n_spots())?,
        &input["loadings"].block(),
        run,
    )?
    .into())
}

fn weighted_tuples(input: &Input, run: &Run) -> Result<(Tuples, Block)> {
    let bases: Vec<Vec<u32>> = input["bases"].items().map(Input::labels).collect();
    let tuples = Tuples::new(
        Array2::from_shape_fn((bases[0].len(), bases.len()), |(i, d)| bases[d][i]).view(),
    );
    let weights = match &input["tau"] {
        Input::Null => tuples.equal_weights(),
        tau => tuples.weights(tau.number() as f32, run)?,
    };
    Ok((tuples, weights))
}

/// Spots × bases.
pub fn ensemble_weights(input: &Input, run: &Run) -> Result<Output> {
    let (tuples, weights) = weighted_tuples(input, run)?;
    Ok(tuples.by_spot(&weights).into())
}

/// With `anchors`, the published algorithm.
pub fn smodel(input: &Input, run: &Run) -> Result<Output> {
    let mut laplacian = laplacian(&input["penalty"], input["n_spots"].count())?;
    let (settings, rank) = (&input["ensemble"], input["rank"].count());
    if !settings.is_null() {
        let (tuples, weights) = weighted_tuples(settings, run)?;
        let mut ensemble = Ensemble::new(tuples, &weights, settings["trust"].reals(), run)?;
        let unit = if input["anchors"].is_null() { ensemble.mean_degree(run)? } else { 1.0 };
        ensemble.scale(settings["weight"].number() as f32 / unit.max(f32::MIN_POSITIVE));
        laplacian = laplacian.with_ensemble(ensemble, run)?;
    }
    let fit = if input["anchors"].is_null() {
        let widths: Vec<usize> =
            input["widths"].integers().iter().map(|&width| width as usize).collect();
        smodel::constrained(
            &input["stacked"].block(),
            &widths,
            input["priors"].reals(),
            &laplacian,
            rank,
            stopping(input),
            run,
        )?
    } else {
        let views =
            input["views"].items().map(|view| operator(view, run)).collect::<Result<Vec<_>>>()?;
        let anchors: Vec<_> =
            input["anchors"].items().map(|anchors| anchors.mat().to_owned()).collect();
        smodel::published(&views, &anchors, &laplacian, rank, stopping(input), run)?
    };
    Ok(named!(
        embedding = fit.embedding,
        loadings = fit.loadings.into_iter().collect::<Output>(),
        weights = fit.weights,
        convergence = fit.convergence,
    ))
}
