//! The numerics of cantons. Nothing here knows R.
//!
//! Three rules hold throughout:
//! - A [`Block`] has one row per spot (or per feature), so that a spot's values share a cache line.
//! - Work is split by the size of the data, never by the number of threads, and partial sums are
//!   added in a fixed order. Results are therefore the same on any number of threads.
//! - Long loops call [`Run::check`], so that a cancelled job ends with an error and no result.

#![forbid(unsafe_code)]

pub mod block;
pub mod cluster;
pub mod draw;
pub mod ensemble;
pub mod error;
pub mod factorize;
pub mod geometry;
pub mod graph;
pub mod linalg;
pub mod matrix;
mod prefetch;
pub mod run;
mod simd;
pub mod solve;
pub mod sparse;
pub mod stats;
#[cfg(test)]
mod testing;
mod thresholds;

pub use block::Block;
pub use error::{Error, Result};
pub use run::Run;
pub use sparse::Sparse;
pub use thresholds::Thresholds;
