//! Positions, graphs and penalties.

use std::borrow::Cow;

use cantons_core::graph::{fill_gaps, Positions};
use cantons_core::solve::Laplacian;
use cantons_core::{sparse, Block, Result, Sparse};
use faer::MatRef;
use rayon::prelude::*;

use crate::parse::{record, Indices, Parse, Parsed};
use crate::value::{Kept, Value};

pub fn points(coords: MatRef<f64>) -> Vec<[f64; 3]> {
    let point =
        |i| [0, 1, 2].map(|axis| if axis < coords.ncols() { coords[(i, axis)] } else { 0.0 });
    (0..coords.nrows()).into_par_iter().with_min_len(1 << 14).map(point).collect()
}

pub fn positions(coords: MatRef<f64>, sample: Indices) -> Positions {
    Positions::new(points(coords), &sample.labels())
}

record! {
    /// A dgCMatrix.
    #[derive(Clone, Copy)]
    Slots<'a> { p: &'a [i32], i: &'a [i32], x: &'a [f64] }
}

/// A square matrix. The columns of R's become rows.
#[derive(Clone, Copy)]
pub enum Graph<'a> {
    Slots(Slots<'a>),
    Kept(&'a Sparse),
}

impl<'a> Parse<'a> for Graph<'a> {
    fn parse(value: &'a Value<'a>) -> Parsed<Self> {
        match value {
            Value::Kept(Kept::Graph(graph)) => Ok(Self::Kept(graph)),
            value => Slots::parse(value).map(Self::Slots),
        }
    }
}

impl<'a> Graph<'a> {
    pub fn graph(self) -> Result<Cow<'a, Sparse>> {
        match self {
            Self::Kept(graph) => Ok(Cow::Borrowed(graph)),
            Self::Slots(_) => self.scaled(1.0).map(Cow::Owned),
        }
    }

    fn scaled(self, factor: f64) -> Result<Sparse> {
        fn copy<T: Copy + Sync, U: Send>(values: &[T], convert: impl Fn(T) -> U + Sync) -> Vec<U> {
            values.par_iter().with_min_len(1 << 14).map(|&value| convert(value)).collect()
        }
        let (starts, columns, values) = match self {
            Self::Slots(Slots { p, i, x }) => {
                (copy(p, |p| p as usize), copy(i, |i| i as u32), copy(x, |x| (factor * x) as f32))
            }
            Self::Kept(graph) => (
                copy(graph.indptr().raw_storage(), |p| p),
                copy(graph.indices(), |i| i),
                copy(graph.data(), |x| (factor * f64::from(x)) as f32),
            ),
        };
        sparse::from_parts(starts.len().saturating_sub(1), starts, columns, values)
    }
}

record! {
    /// Spots without counts, and the graph from which they are filled.
    Gaps<'a> { empty: Indices<'a>, graph: Graph<'a> }
}

impl Gaps<'_> {
    pub fn fill(self, values: &mut Block) -> Result<()> {
        fill_gaps(values, self.empty.places(), &*self.graph.graph()?);
        Ok(())
    }
}

record!(Term<'a> { graph: Graph<'a>, weight: f64 });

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
            let graph = term.graph.scaled(term.weight)?;
            total = Some(if let Some(total) = total { &total + &graph } else { graph });
        }
        Ok(Laplacian::new(total.unwrap_or_else(|| Sparse::zero((n_spots, n_spots)))))
    }
}
