//! Positions, graphs and smoothing.

use cantons_core::graph::{self, Combine};
use cantons_core::{sparse, Block, Error, Result, Run, Sparse};
use faer::MatRef;

use crate::arguments::{points, positions, Gaps, Graph, Penalty};
use crate::output::{named, Output};
use crate::parse::{kinds, record, words, Indices};
use crate::value::Kept;

fn for_r(graph: Sparse) -> Result<Output> {
    if i32::try_from(graph.nnz()).is_err() {
        return Err(Error::Input(
            "The graph has too many edges for R. Ask for fewer neighbours.".into(),
        ));
    }
    Ok(graph.into())
}

record!(Curve<'a> { coords: MatRef<'a, f64>, sample: Indices<'a>, weights: &'a [f64] });

pub fn curve_order(job: Curve, _: &Run) -> Result<Output> {
    Ok(graph::curve_order(&points(job.coords), &job.sample.labels(), job.weights).into())
}

kinds! {
    Edges {
        "knn" => Nearest { k: usize },
        "mutual_knn" => Mutual { k: usize },
        "snn" => Shared { k: usize },
        "distances" => Distances { k: usize },
        "closeness" => Closeness { k: usize },
        "information" => Information { k: usize },
        "radius" => Radius { radius: f64 },
        "delaunay" => Delaunay {},
    }
}
record!(Spatial<'a> { coords: MatRef<'a, f64>, sample: Indices<'a>, edges: Edges, keep: bool });

/// A graph that the core is to `keep` comes with the sum of its weights.
pub fn spatial_graph(job: Spatial, run: &Run) -> Result<Output> {
    let positions = positions(job.coords, job.sample);
    let nearest = |k| positions.nearest(k, run);
    let graph = match job.edges {
        Edges::Nearest { k } => Combine::Average.apply(nearest(k)?, run)?,
        Edges::Mutual { k } => Combine::Mutual.apply(nearest(k)?, run)?,
        Edges::Shared { k } => graph::shared_neighbours(&nearest(k)?, k + 1, run)?,
        Edges::Distances { k } => nearest(k)?,
        Edges::Closeness { k } => graph::closeness(&nearest(k)?),
        Edges::Information { k } => {
            let closeness = Combine::Average.weighted(&graph::closeness(&nearest(k)?), run)?;
            graph::mutual_information(&closeness, run)?
        }
        Edges::Radius { radius } => positions.within(radius, run)?,
        Edges::Delaunay {} => positions.delaunay(run)?,
    };
    if !job.keep {
        return for_r(graph);
    }
    let weight: f64 = sparse::row_sums(&graph).into_iter().map(f64::from).sum();
    Ok(named!(pointer = Output::Kept(Kept::Graph(graph)), weight = weight))
}

record! {
    Grain<'a> { coords: MatRef<'a, f64>, sample: Indices<'a>, graph: Graph<'a>, field: Block, k: usize }
}

pub fn grain_graph(job: Grain, run: &Run) -> Result<Output> {
    let (positions, graph) = (positions(job.coords, job.sample), job.graph.graph()?);
    let neighbours = graph::grain_neighbours(&positions, &graph, &job.field, job.k, run)?;
    for_r(Combine::Average.apply(neighbours, run)?)
}

record!(Similar { points: Block, k: usize });

pub fn expression_neighbours(job: Similar, run: &Run) -> Result<Output> {
    for_r(graph::expression_neighbours(&job.points, job.k, run)?)
}

words!(Weighting { "shared" => Shared, "mutual" => Mutual, "average" => Average });
record! {
    Adaptive<'a> {
        distances: Graph<'a>,
        k: usize,
        /// NULL keeps every neighbour.
        sigma: Option<f64>,
        weighting: Weighting,
    }
}

pub fn adaptive_graph(job: Adaptive, run: &Run) -> Result<Output> {
    let mut neighbours = job.distances.graph()?.into_owned();
    if let Some(sigma) = job.sigma {
        neighbours = graph::adaptive_weights(&neighbours, sigma, run)?;
    }
    for_r(match job.weighting {
        Weighting::Shared => graph::shared_neighbours(&neighbours, job.k, run)?,
        Weighting::Mutual => Combine::Mutual.weighted(&neighbours, run)?,
        Weighting::Average => Combine::Average.apply(neighbours, run)?,
    })
}

record!(Renumber<'a> { graph: Graph<'a>, spots: Indices<'a>, n: usize });

/// A graph whose spots become numbers `spots` among `n`.
pub fn renumber_graph(job: Renumber, run: &Run) -> Result<Output> {
    for_r(sparse::renumber(&*job.graph.graph()?, &job.spots.places(), job.n, run)?)
}

record! {
    Smooth<'a> {
        values: Block,
        penalty: Penalty<'a>,
        shifts: &'a [f64],
        times: usize,
        rough: bool,
        keep: bool,
    }
}

/// `(c I + L)⁻¹` times each column, with that column's own shift `c`.
pub fn smooth(job: Smooth, run: &Run) -> Result<Output> {
    let mut values = job.values;
    let laplacian = job.penalty.laplacian(values.rows())?.rough(job.rough);
    let shifts: Vec<f32> = job.shifts.iter().map(|&shift| shift as f32).collect();
    for _ in 0..job.times {
        values = laplacian.solve(&shifts, values, run)?;
    }
    Ok(Output::block(values, job.keep))
}

record!(Unsmooth<'a> { values: Block, rows: Indices<'a>, penalty: Penalty<'a> });

/// `I + L` times some rows. The result stays in the core.
pub fn unsmooth(job: Unsmooth, run: &Run) -> Result<Output> {
    let smooth = job.values.select_rows(&job.rows.places());
    drop(job.values);
    let mut values = job.penalty.laplacian(smooth.rows())?.times(&smooth, run)?;
    values.add_scaled(1.0, &smooth);
    Ok(Output::kept(values))
}

record!(Validate<'a> { values: Block, probes: usize, penalty: Penalty<'a> });

/// Generalised cross-validation of the smoother. The last `probes` columns are random signs, which
/// give its trace.
pub fn smoothing_error(job: Validate, run: &Run) -> Result<Output> {
    let Validate { values, probes, penalty } = job;
    let smoothed = penalty.laplacian(values.rows())?.smooth(values.clone(), run)?;
    let (n, own) = (values.rows() as f64, values.cols() - probes);
    let mut residuals = values.columns(0..own);
    residuals.add_scaled(-1.0, &smoothed.columns(0..own));
    let trace = values.columns(own..own + probes).dot(&smoothed.columns(own..own + probes));
    let freedom = (1.0 - trace / n / probes as f64).max(1e-9);
    Ok((residuals.dot(&residuals) / n / own as f64 / freedom.powi(2)).into())
}

record!(Fill<'a> { values: Block, gaps: Gaps<'a> });

pub fn fill_gaps(mut job: Fill, _: &Run) -> Result<Output> {
    job.gaps.fill(&mut job.values)?;
    Ok(job.values.into())
}
