//! Graphs over spots, as sparse adjacency matrices.
//!
//! A search gives a directed graph whose values are distances. A weighting then makes it symmetric.

mod curve;
mod delaunay;
mod expression;
mod gaps;
mod grain;
mod spatial;
mod weights;

pub use curve::curve_order;
pub use expression::expression_neighbours;
pub use gaps::fill_gaps;
pub use grain::grain_neighbours;
pub use spatial::Positions;
pub use weights::{adaptive_weights, closeness, mutual_information, shared_neighbours, Combine};
