//! Views: a modality, with how to normalise it. See `R/views.R`.

use cantons_core::matrix::{
    self, Compressed, Imputed, Layout, Operator, Part, Recipe, Scaling, Source, Storage, Transform,
};
use cantons_core::{Block, Result, Run};
use ndarray::Array2;

use super::graph::sparse;
use crate::input::Input;
use crate::output::{named, Output};

pub fn source<'a>(modality: &'a Input) -> Source<'a> {
    let part = |part: &'a Input| {
        let storage = match &part["matrix"] {
            Input::Real { values, .. } => Storage::Real(values),
            Input::Integer(values) => Storage::Integer(values),
            reader @ Input::Reader { .. } => Storage::Served {
                serve: Box::new(|columns| reader.read_columns(columns)),
                stays_sparse: part["stays_sparse"].flag(),
            },
            slots => Storage::Sparse(Compressed {
                starts: slots["p"].integers(),
                rows: slots["i"].integers(),
                values: slots["x"].reals(),
            }),
        };
        Part::new(storage, part["features"].indices(), part["spots"].indices())
    };
    Source {
        parts: modality["parts"].items().map(part).collect(),
        n_features: modality["n_features"].count(),
        n_spots: modality["n_spots"].count(),
    }
}

fn transform<'a>(view: &'a Input) -> Transform<'a> {
    let recipe = match view["transform"].text() {
        "linear" => Recipe::Linear,
        "log" => Recipe::Log,
        _ => Recipe::Pearson { clip: view["clip"].number() as f32 },
    };
    Transform::new(recipe, view["sizes"].reals(), view["batch"].labels(), view["factors"].mat())
}

pub fn operator(view: &Input, run: &Run) -> Result<Operator> {
    if view["modality"].is_null() {
        let scores = view["scores"].block();
        return Ok(match &view["loadings"] {
            Input::Null => Operator::Dense(scores),
            loadings => Operator::Factored { scores, loadings: loadings.block() },
        });
    }
    let scaling = Scaling { centres: view["centres"].mat(), weights: view["weights"].mat() };
    let layout = match &view["lengths"] {
        _ if view["dense"].flag() => Layout::Dense,
        Input::Null => Layout::Sparse(None),
        lengths => Layout::Sparse(Some(lengths.reals())),
    };
    Operator::pack(&source(&view["modality"]), &transform(view), &scaling, layout, run)
}

pub fn imputed<'a>(values: &'a Operator, settings: &Input, run: &Run) -> Result<Imputed<'a>> {
    Imputed::new(values, &sparse(&settings["closeness"])?, settings["k"].count(), run)
}

pub fn summarize(input: &Input, run: &Run) -> Result<Output> {
    let source = source(&input["view"]["modality"]);
    let summary = matrix::summarize(&source, &transform(&input["view"]), run)?;
    let table = |field: fn(&matrix::Moments) -> f64| {
        Array2::from_shape_fn((source.n_features, summary.moments.len()), |(j, batch)| {
            field(&summary.moments[batch][j])
        })
    };
    let place = |found: Option<(usize, usize)>| {
        found.map_or(vec![], |(feature, spot)| vec![feature as u32, spot as u32])
    };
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

/// Spots × the features asked for, imputed where the view says so.
pub fn features(input: &Input, run: &Run) -> Result<Output> {
    let values = operator(&input["view"], run)?;
    let wanted: Vec<usize> = input["features"].indices().flatten().collect();
    let columns: Block = match &input["view"]["impute"] {
        Input::Null => values.select(&wanted),
        settings => imputed(&values, settings, run)?.features(&wanted),
    };
    Ok(columns.into())
}
