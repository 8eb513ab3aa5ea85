//! R's values, borrowed in a form that other threads may read.

use std::sync::mpsc::{channel, Sender};

use std::sync::Arc;

use cantons_core::matrix::OwnedColumns;

use cantons_core::{Block, Error, Result, Sparse};
use extendr_api::{Conversions, ExternalPtr, Function, Rinternals, Robj, Rtype, Types};

/// What a job has left in the core for later ones. R holds a pointer to it.
#[derive(Debug)]
pub enum Kept {
    Block(Arc<Block>),
    Graph(Sparse),
}

/// R's objects, with lists taken apart. R frees none of them while they are held here.
pub enum Held {
    Vector(Robj),
    List(Vec<(String, Held)>),
    Function(usize),
    Kept(ExternalPtr<Kept>),
}

impl Held {
    /// Functions go into `functions`, and are known by their place there.
    pub fn new(object: Robj, functions: &mut Vec<Function>) -> Self {
        if let Some(function) = object.as_function() {
            functions.push(function);
            return Self::Function(functions.len() - 1);
        }
        if object.rtype() == Rtype::ExternalPtr {
            return object.clone().try_into().map_or(Self::Vector(object), Self::Kept);
        }
        // extendr would take NULL for an empty list.
        let list = object.as_list().filter(|_| object.rtype() == Rtype::List);
        let Some(list) = list else { return Self::Vector(object) };
        let hold = |(name, item): (&str, Robj)| (name.to_owned(), Self::new(item, functions));
        Self::List(list.iter().map(hold).collect())
    }

    pub fn borrow<'a>(&'a self, request: &'a Requester) -> Value<'a> {
        match self {
            Self::Vector(vector) => borrow_vector(vector),
            Self::List(items) => Value::List(
                items.iter().map(|(name, item)| (name.as_str(), item.borrow(request))).collect(),
            ),
            Self::Kept(kept) => Value::Kept(kept),
            Self::Function(id) => Value::Reader(Reader { id: *id, request }),
        }
    }
}

fn borrow_vector(vector: &Robj) -> Value<'_> {
    match vector.rtype() {
        Rtype::Null => Value::Null,
        Rtype::Doubles => {
            Value::Real { values: vector.as_real_slice().unwrap_or(&[]), rows: vector.nrows() }
        }
        Rtype::Integers => Value::Integer(vector.as_integer_slice().unwrap_or(&[])),
        Rtype::Logicals => {
            let flags = vector.as_logical_slice().unwrap_or(&[]);
            // SAFETY: R stores logicals as C ints, and `Rbool` is a transparent wrapper of one.
            Value::Integer(unsafe {
                std::slice::from_raw_parts(flags.as_ptr().cast(), flags.len())
            })
        }
        _ => vector.as_str().map_or(Value::Other, Value::Text),
    }
}

pub enum Value<'a> {
    Null,
    Real { values: &'a [f64], rows: usize },
    Integer(&'a [i32]),
    Text(&'a str),
    List(Vec<(&'a str, Value<'a>)>),
    Reader(Reader<'a>),
    Kept(&'a Kept),
    Other,
}

/// An R function that reads columns. Only R's thread may call it, so requests are sent there.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    id: usize,
    request: &'a Requester<'a>,
}

pub type Requester<'a> = dyn Fn(Request) + Sync + 'a;

pub struct Request {
    pub function: usize,
    pub columns: Vec<usize>,
    pub reply: Sender<OwnedColumns>,
}

impl Reader<'_> {
    /// Without a reply the job sees itself as cancelled.
    pub fn read(self, columns: &[usize]) -> Result<OwnedColumns> {
        let (reply, answer) = channel();
        (self.request)(Request { function: self.id, columns: columns.to_vec(), reply });
        answer.recv().map_err(|_| Error::Cancelled)
    }
}
