//! The arguments that several jobs share, and what the core makes of them.

mod graph;
mod modality;
mod view;

pub use graph::{points, positions, Gaps, Graph, Penalty};
pub use modality::Modality;
pub use view::{ModalityView, View};
