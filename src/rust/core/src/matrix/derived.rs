//! Dense matrices that are computed from sparse ones, and only ever exist a few columns at a time.

use std::ops::Range;

use super::Operator;

use crate::{Block, Result, Run};

pub(super) const PANEL: usize = 64;

pub trait Derived: Sync {
    fn base(&self) -> &Operator;

    /// All features of some spots, which must ascend.
    fn rows(&self, spots: &[usize], run: &Run) -> Result<Block>;

    fn times(&self, right: &Block, run: &Run) -> Result<Block>;
}

/// A matrix of the same shape as `base`, which `derive` makes from a panel of it at a time.
pub(super) struct Panels<'a, F> {
    pub base: &'a Operator,
    pub derive: F,
}

impl<F: Fn(Range<usize>, Block) -> Result<Block>> Panels<'_, F> {
    pub fn rows(&self, spots: &[usize]) -> Result<Block> {
        let mut result = Block::zeros(spots.len(), self.base.n_features());
        for (panel, values) in self.base.panels(PANEL) {
            let columns = (self.derive)(panel.clone(), values)?;
            result.update_rows(|i, row| row[panel.clone()].copy_from_slice(columns.row(spots[i])));
        }
        Ok(result)
    }

    /// The product of a run of spots with `right`.
    pub fn times(&self, spots: Range<usize>, right: &Block) -> Result<Block> {
        let mut result = Block::zeros(spots.len(), right.cols());
        for (panel, values) in self.base.panels(PANEL) {
            let factor = right.as_faer().subrows(panel.start, panel.len());
            let columns = (self.derive)(panel, values)?;
            result.add_product(1.0, columns.as_faer().subrows(spots.start, spots.len()), factor);
        }
        Ok(result)
    }
}
