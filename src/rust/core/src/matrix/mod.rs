//! From the user's counts to the spots × features operator that the solvers see.
//!
//! A [`Source`] hands out columns, a [`Transform`] normalises them as they pass, and an
//! [`Operator`] keeps the selected features compactly. Counts are never made dense as a whole.

mod derived;
mod imputed;
mod operator;
mod pack;
mod pooled;
mod source;
mod summary;
mod temper;
mod transform;

pub use derived::Derived;
pub use imputed::Imputed;
pub use operator::Operator;
pub use pack::{project, Layout, Scaling, Unpacked};
pub use pooled::{Pooled, Pooling};
pub use source::{Column, Compressed, Indexed, OwnedColumns, Part, Source, Storage};
pub use summary::{summarize, Findings, Moments, Summary};
pub use temper::Temper;
pub use transform::{Recipe, Transform};
