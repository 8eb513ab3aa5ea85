//! R's values, borrowed in a form that other threads may read.
//!
//! The R side checks what users pass. An argument of the wrong type here is a bug in the package,
//! so the accessors panic, and the panic reaches R as an error.

use std::ops::Index;
use std::sync::mpsc::{channel, Sender};

use cantons_core::matrix::OwnedColumns;
use cantons_core::{Block, Error};
use extendr_api::prelude::*;
use extendr_api::AsTypedSlice;
use faer::MatRef;

use crate::runner::Message;

pub enum Input<'a> {
    Null,
    Real {
        values: &'a [f64],
        rows: usize,
    },
    Integer(&'a [i32]),
    Text(String),
    List(Vec<(String, Input<'a>)>),
    /// An R function that reads columns. Only R's thread may call it, so requests are sent there.
    Reader {
        id: usize,
        requests: Sender<Message>,
    },
}

impl<'a> Input<'a> {
    /// `value` must belong to the call's arguments, which R keeps alive until the call returns.
    pub fn borrow(value: &Robj, readers: &mut Vec<Function>, requests: &Sender<Message>) -> Self {
        if let Some(reader) = value.as_function() {
            readers.push(reader);
            return Self::Reader { id: readers.len() - 1, requests: requests.clone() };
        }
        match value.rtype() {
            Rtype::Doubles => {
                Self::Real { values: value.as_typed_slice().unwrap_or(&[]), rows: value.nrows() }
            }
            Rtype::Integers => Self::Integer(value.as_typed_slice().unwrap_or(&[])),
            Rtype::Logicals => {
                let flags: &'a [Rbool] = value.as_typed_slice().unwrap_or(&[]);
                // SAFETY: R stores logicals as C ints, and `Rbool` is a transparent wrapper of one.
                Self::Integer(unsafe {
                    std::slice::from_raw_parts(flags.as_ptr().cast(), flags.len())
                })
            }
            Rtype::Strings => Self::Text(value.as_str().unwrap_or_default().to_owned()),
            Rtype::List => {
                let list = value.as_list().expect("a list");
                let borrow = |(name, item): (&str, Robj)| {
                    (name.to_owned(), Self::borrow(&item, readers, requests))
                };
                Self::List(list.iter().map(borrow).collect())
            }
            _ => Self::Null,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn items(&self) -> impl Iterator<Item = &Self> {
        let Self::List(items) = self else { panic!("expected a list") };
        items.iter().map(|item| &item.1)
    }

    pub fn text(&self) -> &str {
        let Self::Text(text) = self else { panic!("expected a string") };
        text
    }

    pub fn reals(&self) -> &'a [f64] {
        let Self::Real { values, .. } = self else { panic!("expected doubles") };
        values
    }

    pub fn integers(&self) -> &'a [i32] {
        let Self::Integer(values) = self else { panic!("expected integers") };
        values
    }

    pub fn number(&self) -> f64 {
        if let Self::Integer(values) = self {
            values[0].into()
        } else {
            self.reals()[0]
        }
    }

    pub fn count(&self) -> usize {
        self.number() as usize
    }

    pub fn flag(&self) -> bool {
        self.number() != 0.0
    }

    /// R's indices, counted from zero, with `None` for NA.
    pub fn indices(&self) -> impl Iterator<Item = Option<usize>> + 'a {
        self.integers().iter().map(|&index| (index > 0).then(|| index as usize - 1))
    }

    /// A factor's codes, counted from zero. NA becomes the largest value.
    pub fn labels(&self) -> Vec<u32> {
        self.indices().map(|index| index.map_or(u32::MAX, |index| index as u32)).collect()
    }

    pub fn mat(&self) -> MatRef<'a, f64> {
        let Self::Real { values, rows } = *self else { panic!("expected a matrix of doubles") };
        MatRef::from_column_major_slice(values, rows, values.len() / rows.max(1))
    }

    pub fn block(&self) -> Block {
        Block::from_mat(self.mat())
    }

    pub fn read_columns(&self, columns: &[usize]) -> cantons_core::Result<OwnedColumns> {
        let Self::Reader { id, requests } = self else { panic!("expected a function") };
        let (reply, answer) = channel();
        let request = Message::Read { reader: *id, columns: columns.to_vec(), reply };
        requests.send(request).ok().and_then(|()| answer.recv().ok()).ok_or(Error::Cancelled)
    }
}

impl Index<&str> for Input<'_> {
    type Output = Self;

    /// As in R, a name that a list lacks gives NULL.
    fn index(&self, name: &str) -> &Self {
        let Self::List(items) = self else { panic!("expected a list with {name}") };
        items.iter().find(|item| item.0 == name).map_or(&Self::Null, |item| &item.1)
    }
}
