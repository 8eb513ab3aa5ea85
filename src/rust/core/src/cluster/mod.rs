//! From an embedding to labels.

mod bases;
mod consensus;
mod discriminant;
mod kmeans;
mod mixture;
mod quality;
mod tiles;

pub use bases::{base_clusterings, Bases};
pub use consensus::{agreement, consensus, Clusterings};
pub use discriminant::{discriminate, Verdicts};
pub use kmeans::{kmeans, nearest_centres};
pub use mixture::gaussian_mixture;
pub use quality::{
    distances_from_own, edge_counts, explained_shares, neighbour_agreement, EdgeCounts,
};

/// A label for each spot, and how sure it is, from zero to one.
pub struct Assignment {
    pub labels: Vec<u32>,
    pub confidence: Vec<f32>,
}
