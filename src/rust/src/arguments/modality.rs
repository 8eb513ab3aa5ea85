//! The user's matrices, where they lie. See `R/container-modality.R`.

use cantons_core::matrix::{self, Compressed, Source, Storage};

use super::graph::Slots;
use crate::parse::{record, Indices, Parse, Parsed};
use crate::value::{Reader, Value};

record!(Modality<'a> { parts: Vec<Part<'a>>, n_features: usize, n_spots: usize });
record!(Part<'a> { matrix: Matrix<'a>, features: Indices<'a>, spots: Indices<'a>, stays_sparse: bool });

#[derive(Clone, Copy)]
pub enum Matrix<'a> {
    Real(&'a [f64]),
    Integer(&'a [i32]),
    Sparse(Slots<'a>),
    Served(Reader<'a>),
}

impl<'a> Parse<'a> for Matrix<'a> {
    fn parse(value: &'a Value<'a>) -> Parsed<Self> {
        Ok(match *value {
            Value::Real { values, .. } => Self::Real(values),
            Value::Integer(values) => Self::Integer(values),
            Value::Reader(reader) => Self::Served(reader),
            _ => Self::Sparse(Slots::parse(value)?),
        })
    }
}

impl<'a> Modality<'a> {
    pub fn source(&self) -> Source<'a> {
        let parts = self.parts.iter().map(Part::for_core).collect();
        Source { parts, n_features: self.n_features, n_spots: self.n_spots }
    }
}

impl<'a> Part<'a> {
    fn for_core(&self) -> matrix::Part<'a> {
        let storage = match self.matrix {
            Matrix::Real(values) => Storage::Real(values),
            Matrix::Integer(values) => Storage::Integer(values),
            Matrix::Sparse(Slots { p, i, x }) => {
                Storage::Sparse(Compressed { starts: p, rows: i, values: x })
            }
            Matrix::Served(reader) => Storage::Served {
                serve: Box::new(move |columns| reader.read(columns)),
                stays_sparse: self.stays_sparse,
            },
        };
        matrix::Part::new(storage, self.features.iter(), self.spots.iter())
    }
}
