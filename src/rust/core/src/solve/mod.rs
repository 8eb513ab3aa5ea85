//! The one Laplacian, the one solver for `(cI + L) Z = B`, and the eigensolver above them.

mod chebyshev;
mod conjugate_gradient;
mod eigen;

pub use eigen::{form_matrix, top_eigen, Spectrum};

use crate::ensemble::Ensemble;
use crate::run::ranges;
use crate::{sparse, Block, Result, Run, Sparse};

/// `L = D - A`, where `A` is a sparse graph plus, for SMODEL, an ensemble that is never formed.
/// Penalty weights such as λ are already multiplied in.
pub struct Laplacian {
    pub(crate) graph: Sparse,
    ensemble: Option<Ensemble>,
    pub(crate) degrees: Vec<f32>,
    /// The error left in a solution, relative to the right-hand side, in the worst case.
    tolerance: f32,
    /// How fast Jacobi's method contracts for `c = 1`.
    contraction: std::sync::OnceLock<f32>,
}

impl Laplacian {
    pub fn new(graph: Sparse) -> Self {
        Self {
            degrees: sparse::row_sums(&graph),
            graph,
            ensemble: None,
            tolerance: 1e-4,
            contraction: Default::default(),
        }
    }

    /// For solutions that only feed a clustering: about half the steps.
    pub fn rough(self, rough: bool) -> Self {
        Self { tolerance: if rough { 1e-2 } else { self.tolerance }, ..self }
    }

    pub fn with_ensemble(mut self, ensemble: Ensemble, run: &Run) -> Result<Self> {
        self.degrees
            .iter_mut()
            .zip(ensemble.degrees(run)?)
            .for_each(|(degree, extra)| *degree += extra);
        Ok(Self { ensemble: Some(ensemble), ..self })
    }

    pub fn is_zero(&self) -> bool {
        self.graph.nnz() == 0 && self.ensemble.is_none()
    }

    /// `A * block`.
    fn neighbour_sums(&self, block: &Block, sums: &mut Block, run: &Run) -> Result<()> {
        sparse::times_into(&self.graph, block, sums);
        self.ensemble.as_ref().map_or(Ok(()), |ensemble| ensemble.add_times(block, sums, run))
    }

    /// `L * block`.
    pub fn times(&self, block: &Block, run: &Run) -> Result<Block> {
        let mut result = Block::zeros(block.rows(), block.cols());
        self.neighbour_sums(block, &mut result, run)?;
        result.update_rows(|i, row| {
            row.iter_mut()
                .zip(block.row(i))
                .for_each(|(sum, own)| *sum = self.degrees[i] * own - *sum);
        });
        Ok(result)
    }

    /// `tr(Z' L Z)`, the penalty of all three methods.
    pub fn roughness(&self, block: &Block, run: &Run) -> Result<f64> {
        Ok(if self.is_zero() { 0.0 } else { block.dot(&self.times(block, run)?) })
    }

    /// `(I + L)⁻¹ B`.
    pub fn smooth(&self, block: Block, run: &Run) -> Result<Block> {
        let shifts = vec![1.0; block.cols()];
        self.solve(&shifts, block, run)
    }

    /// Solves `(c I + L) z = b` for each column `b`, with that column's own shift `c > 0`.
    pub fn solve(&self, shifts: &[f32], mut block: Block, run: &Run) -> Result<Block> {
        let panel = if block.rows() > run.thresholds.tall_block { 32 } else { 64 };
        if block.cols() <= panel {
            return self.solve_panel(shifts, block, run);
        }
        for columns in ranges(block.cols(), panel) {
            let solved =
                self.solve_panel(&shifts[columns.clone()], block.columns(columns.clone()), run)?;
            block.set_columns(columns.start, &solved);
        }
        Ok(block)
    }

    /// Chebyshev steps need no inner products, and so a third of the memory traffic. Conjugate
    /// gradients take over where the spectrum is too wide for a fixed polynomial.
    fn solve_panel(&self, shifts: &[f32], block: Block, run: &Run) -> Result<Block> {
        if self.ensemble.is_none() && shifts.iter().all(|&shift| shift == 1.0) {
            if self.is_zero() {
                return Ok(block);
            }
            let contraction = *self.contraction.get_or_init(|| chebyshev::contraction(self));
            if contraction < chebyshev::MAX_CONTRACTION {
                return chebyshev::solve(self, contraction, &block, run);
            }
        }
        conjugate_gradient::solve(self, shifts, block, run)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{
        assert_close, dense, random_block, random_graph, seeded, shifted_laplacian,
    };

    proptest::proptest! {
        #![proptest_config(seeded(48))]

        #[test]
        fn solutions_match_dense_ones(n in 1usize..150, cols in 1usize..80, power in -6f32..6.0, shifted: bool) {
            use faer::linalg::solvers::Solve;
            let (graph, shift) = (random_graph(n, 1).map(|w| w * power.exp()), if shifted { 0.3 } else { 1.0 });
            let right = random_block(n, cols, 2);
            let expected = shifted_laplacian(&dense(&graph), shift.into()).partial_piv_lu().solve(right.to_mat());
            let solved = Laplacian::new(graph).solve(&vec![shift; cols], right, &Run::new(0)).unwrap();
            assert_close(&solved.to_mat(), &expected, 1e-3);
        }
    }

    #[test]
    fn a_cancelled_solve_gives_no_result() {
        let run = Run::new(0);
        run.cancel();
        let outcome = Laplacian::new(random_graph(50, 1)).smooth(random_block(50, 2, 1), &run);
        assert!(matches!(outcome, Err(crate::Error::Cancelled)));
    }
}
