//! Positions, graphs and smoothing.

use cantons_core::graph::{self, Combine, Positions};
use cantons_core::solve::Laplacian;
use cantons_core::{Error, Result, Run, Sparse};
use rayon::prelude::*;

use crate::input::Input;
use crate::output::Output;

fn points(coords: &Input) -> Vec<[f64; 3]> {
    let coords = coords.mat();
    let point =
        |i| [0, 1, 2].map(|axis| if axis < coords.ncols() { coords[(i, axis)] } else { 0.0 });
    (0..coords.nrows()).map(point).collect()
}

fn positions(input: &Input) -> Positions {
    Positions::new(points(&input["coords"]), &input["sample"].labels())
}

/// The slots of a square dgCMatrix, whose columns become rows.
pub fn sparse(slots: &Input) -> Result<Sparse> {
    scaled_sparse(slots, 1.0)
}

fn scaled_sparse(slots: &Input, factor: f64) -> Result<Sparse> {
    let starts: Vec<usize> = slots["p"].integers().iter().map(|&start| start as usize).collect();
    let columns = slots["i"].integers().par_iter().map(|&i| i as u32).collect();
    let values = slots["x"].reals().par_iter().map(|&x| (factor * x) as f32).collect();
    cantons_core::sparse::from_parts(starts.len() - 1, starts, columns, values)
}

/// The weighted sum of a list of graphs over `n` spots.
pub fn laplacian(penalty: &Input, n: usize) -> Result<Laplacian> {
    let mut total: Option<Sparse> = None;
    for term in penalty.items() {
        let graph = scaled_sparse(&term["graph"], term["weight"].number())?;
        total = Some(if let Some(total) = total { &total + &graph } else { graph });
    }
    Ok(Laplacian::new(total.unwrap_or_else(|| Sparse::zero((n, n)))))
}

fn for_r(graph: Sparse) -> Result<Output> {
    if i32::try_from(graph.nnz()).is_err() {
        return Err(Error::Input(
            "The graph has too many edges for R. Ask for fewer neighbours.".into(),
        ));
    }
    Ok(graph.into())
}

pub fn curve_order(input: &Input, _: &Run) -> Result<Output> {
    let order = graph::curve_order(
        &points(&input["coords"]),
        &input["sample"].labels(),
        input["weights"].reals(),
    );
    Ok(order.into_iter().map(|i| i as u32).collect::<Vec<_>>().into())
}

pub fn spatial_graph(input: &Input, run: &Run) -> Result<Output> {
    let positions = positions(input);
    let nearest = || positions.nearest(input["k"].count(), run);
    for_r(match input["method"].text() {
        "knn" => Combine::Average.apply(&nearest()?, run)?,
        "mutual_knn" => Combine::Mutual.apply(&nearest()?, run)?,
        "snn" => graph::shared_neighbours(&nearest()?, input["k"].count() + 1, run)?,
        "radius" => positions.within(input["radius"].number(), run)?,
        "delaunay" => positions.delaunay(run)?,
        "distances" => nearest()?,
        "closeness" => graph::closeness(&nearest()?),
        _ => graph::mutual_information(
            &Combine::Average.weighted(&graph::closeness(&nearest()?), run)?,
            run,
        )?,
    })
}

pub fn grain_graph(input: &Input, run: &Run) -> Result<Output> {
    let (graph, field) = (sparse(&input["graph"])?, input["field"].block());
    let neighbours =
        graph::grain_neighbours(&positions(input), &graph, &field, input["k"].count(), run)?;
    for_r(Combine::Average.apply(&neighbours, run)?)
}

pub fn expression_neighbours(input: &Input, run: &Run) -> Result<Output> {
    for_r(graph::expression_neighbours(&input["points"].block(), input["k"].count(), run)?)
}

/// Without `sigma`, every neighbour is kept.
pub fn adaptive_graph(input: &Input, run: &Run) -> Result<Output> {
    let mut neighbours = sparse(&input["distances"])?;
    if !input["sigma"].is_null() {
        neighbours = graph::adaptive_weights(&neighbours, input["sigma"].number(), run)?;
    }
    for_r(match input["weighting"].text() {
        "shared" => graph::shared_neighbours(&neighbours, input["k"].count(), run)?,
        "mutual" => Combine::Mutual.weighted(&neighbours, run)?,
        _ => Combine::Average.apply(&neighbours, run)?,
    })
}

/// A graph whose spots become numbers `spots` among `n`.
pub fn renumber_graph(input: &Input, run: &Run) -> Result<Output> {
    let (graph, n) = (sparse(&input["graph"])?, input["n"].count());
    let spots: Vec<usize> = input["spots"].indices().flatten().collect();
    for_r(cantons_core::sparse::renumber(&graph, &spots, n, run)?)
}

pub fn smooth(input: &Input, run: &Run) -> Result<Output> {
    let mut values = input["values"].block();
    let laplacian = laplacian(&input["penalty"], values.rows())?.rough(input["rough"].flag());
    for _ in 0..input["times"].count() {
        values = laplacian.smooth(values, run)?;
    }
    Ok(values.into())
}
