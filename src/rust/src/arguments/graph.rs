//! Positions, graphs and penalties.

use cantons_core::graph::{fill_gaps, Positions};
use cantons_core::solve::Laplacian;
use cantons_core::{sparse, Block, Result, Sparse};
use faer::MatRef;
use rayon::prelude::*;

use crate::parse::{record, Indices, Parse, Parsed};
use crate::value::Value;

pub fn points(coords: MatRef<f64>) -> Vec<[f64; 3]> {
    let point =
        |i| [0, 1, 2].map(|axis| if axis < coords.ncols() { coords[(i, axis)] } else { 0.0 });
    (0..coords.nrows()).map(point).collect()
}

pub fn positions(coords: MatRef<f64>, sample: Indices) -> Positions {
    Positions::new(points(coords), &sample.labels())
}

record! {
    /// A dgCMatrix.
    #[derive(Clone, Copy)]
    Slots<'a> { p: &'a [i32], i: &'a [i32], x: &'a [f64] }
}

impl Slots<'_> {
    /// A square matrix, whose columns become rows.
    pub fn graph(self) -> Result<Sparse> {
        self.scaled_graph(1.0)
    }

    fn scaled_graph(self, factor: f64) -> Result<Sparse> {
        let starts: Vec<usize> = self.p.iter().map(|&start| start as usize).collect();
        let columns = self.i.par_iter().map(|&i| i as u32).collect();
        let values = self.x.par_iter().map(|&x| (factor * x) as f32).collect();
        sparse::from_parts(starts.len().saturating_sub(1), starts, columns, values)
    }
}

record! {
    /// Spots without counts, and the graph from which they are filled.
    Gaps<'a> { empty: Indices<'a>, graph: Slots<'a> }
}

impl Gaps<'_> {
    pub fn fill(self, values: &mut Block) -> Result<()> {
        fill_gaps(values, self.empty.places(), &self.graph.graph()?);
        Ok(())
    }
}

record!(Term<'a> { graph: Slots<'a>, weight: f64 });

/// A weighted sum of graphs.
pub struct Penalty<'a>(Vec<Term<'a>>);

impl<'a> Parse<'a> for Penalty<'a> {
    fn parse(value: &'a Value<'a>) -> Parsed<Self> {
        Parse::parse(value).map(Self)
    }
}

impl Penalty<'_> {
    pub fn laplacian(&self, n_spots: usize) -> Result<Laplacian> {
        let mut total: Option<Sparse> = None;
        for term in &self.0 {
            let graph = term.graph.scaled_graph(term.weight)?;
            total = Some(if let Some(total) = total { &total + &graph } else { graph });
        }
        Ok(Laplacian::new(total.unwrap_or_else(|| Sparse::zero((n_spots, n_spots)))))
    }
}
