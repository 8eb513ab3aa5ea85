//! The one Laplacian, the one solver for `(cI + L) Z = B`, and the eigensolver above them.

mod chebyshev;
mod components;
mod conjugate_gradient;
mod eigen;

pub use eigen::{decompose, is_small, lanczos, Spectrum};

use std::sync::OnceLock;

use rayon::prelude::*;

use self::components::Components;
use crate::ensemble::Ensemble;
use crate::prefetch::Prefetcher;
use crate::run::ranges;
use crate::simd::vectorized;
use crate::{sparse, Block, Result, Run, Sparse};

/// `L = D - A`, where `A` is a sparse graph plus, for SMODEL, an ensemble that is never formed.
/// Penalty weights such as λ are already multiplied in.
pub struct Laplacian {
    pub(crate) graph: Sparse,
    /// With its share of the degrees.
    ensemble: Option<(Ensemble, Vec<f32>)>,
    pub(crate) degrees: Vec<f32>,
    /// The error left in a solution, relative to the right-hand side, in the worst case.
    tolerance: f32,
    /// Whether that error also bounds the residual.
    reversible: bool,
    /// Whether a column that runs out of digits stays as it is, where it would be refused.
    lenient: bool,
    /// How fast Jacobi's method contracts for `c = 1`.
    contraction: OnceLock<f32>,
    components: OnceLock<Components>,
}

impl Laplacian {
    pub fn new(graph: Sparse) -> Self {
        Self {
            degrees: sparse::row_sums(&graph),
            graph,
            ensemble: None,
            tolerance: 1e-4,
            reversible: false,
            lenient: false,
            contraction: OnceLock::new(),
            components: OnceLock::new(),
        }
    }

    /// For solutions that only feed a clustering: about half the steps.
    pub fn rough(self, rough: bool) -> Self {
        Self { tolerance: if rough { 1e-2 } else { self.tolerance }, ..self }
    }

    /// For solutions from which `I + L` must give back the right-hand side, however large `L` is.
    pub fn reversible(self) -> Self {
        Self { reversible: true, ..self }
    }

    /// For one step among many, which need only improve on the last, however heavy the ensemble.
    pub fn lenient(self) -> Self {
        Self { lenient: true, ..self }
    }

    pub fn with_ensemble(mut self, ensemble: Ensemble, run: &Run) -> Result<Self> {
        let extra = ensemble.degrees(run)?;
        self.degrees.iter_mut().zip(&extra).for_each(|(degree, extra)| *degree += extra);
        Ok(Self { ensemble: Some((ensemble, extra)), components: OnceLock::new(), ..self })
    }

    pub fn is_zero(&self) -> bool {
        self.graph.nnz() == 0 && self.ensemble.is_none()
    }

    #[inline(always)]
    fn ensemble_degree(&self, spot: usize) -> f32 {
        self.ensemble.as_ref().map_or(0.0, |(_, degrees)| degrees[spot])
    }

    /// `result = L * block`. The graph's share sums `weight * (own - neighbour)` edge by edge: as
    /// `D z - A z`, a smooth `z` would leave little but the rounding of two large terms.
    fn times_into(&self, block: &Block, result: &mut Block, run: &Run) -> Result<()> {
        let (source, width, ahead) = (block.lanes(), block.width(), Prefetcher::new());
        result.tasks_mut().for_each(|(rows, lanes)| {
            vectorized!(for (i, row) in rows.zip(lanes.chunks_exact_mut(width)) {
                ahead.later_neighbours(&self.graph, source, width, i);
                let (neighbours, weights) = sparse::row(&self.graph, i);
                for (v, target) in row.iter_mut().enumerate() {
                    let own = source[i * width + v];
                    let mut sum = own * self.ensemble_degree(i);
                    for (&j, &weight) in neighbours.iter().zip(weights) {
                        sum += (own - source[j as usize * width + v]) * weight;
                    }
                    *target = sum;
                }
            })
        });
        self.ensemble
            .as_ref()
            .map_or(Ok(()), |(ensemble, _)| ensemble.subtract_times(block, result, run))
    }

    /// `L * block`.
    pub fn times(&self, block: &Block, run: &Run) -> Result<Block> {
        let mut result = Block::zeros(block.rows(), block.cols());
        self.times_into(block, &mut result, run)?;
        Ok(result)
    }

    fn components(&self, run: &Run) -> Result<&Components> {
        if let Some(known) = self.components.get() {
            return Ok(known);
        }
        let edges = self.graph.iter().filter(|edge| *edge.0 > 0.0);
        let links = edges.map(|(_, (i, j))| (i as usize, j as usize));
        let shared = self.ensemble.iter().flat_map(|(ensemble, _)| ensemble.links());
        let found = Components::new(self.degrees.len(), links.chain(shared), run)?;
        Ok(self.components.get_or_init(|| found))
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
    use faer::Mat;
    use ndarray::Array2;
    use rand::Rng;

    use super::*;
    use crate::ensemble::Tuples;
    use crate::testing::{
        assert_close, dense, random_block, random_graph, seeded, shifted_laplacian,
    };
    use crate::Error;

    /// Solves `(shift * I + L) Z = right` by elimination in double precision. Each pivot is summed
    /// from the weights that remain (Grassmann, Taksar and Heyman), so no size of weight can drown
    /// the shift.
    fn eliminate(mut weights: Mat<f64>, shift: f64, mut right: Mat<f64>) -> Mat<f64> {
        let n = weights.nrows();
        let (mut shifts, mut pivots) = (vec![shift; n], vec![0.0; n]);
        for k in 0..n {
            pivots[k] = shifts[k] + (k + 1..n).map(|j| weights[(k, j)]).sum::<f64>();
            for i in k + 1..n {
                let share = weights[(i, k)] / pivots[k];
                shifts[i] += share * shifts[k];
                (k + 1..n).for_each(|j| weights[(i, j)] += share * weights[(k, j)]);
                (0..right.ncols()).for_each(|c| right[(i, c)] += share * right[(k, c)]);
            }
        }
        for k in (0..n).rev() {
            for c in 0..right.ncols() {
                let known: f64 = (k + 1..n).map(|j| weights[(k, j)] * right[(j, c)]).sum();
                right[(k, c)] = (right[(k, c)] + known) / pivots[k];
            }
        }
        right
    }

    /// A random graph of 150 spots, with each edge's weight multiplied by `factor(i, j)`, `i < j`.
    fn reweighted(factor: impl Fn(usize, usize) -> f32 + Sync) -> Sparse {
        let graph = random_graph(150, 1);
        let scale = |i: usize, row: &mut Vec<(u32, f32)>| {
            let edges = sparse::entries(&graph, i);
            row.extend(edges.map(|(j, weight)| (j as u32, weight * factor(i.min(j), i.max(j)))));
        };
        sparse::from_rows(graph.shape(), &Run::new(0), scale).unwrap()
    }

    /// Fails the test if the solver gives a solution that is wrong.
    #[track_caller]
    fn checked_solve(laplacian: &Laplacian, weights: Mat<f64>, shift: f32) -> Result<()> {
        let right = random_block(weights.nrows(), 3, 2);
        let expected = eliminate(weights, shift.into(), right.to_mat());
        let solved = laplacian.solve(&[shift; 3], right, &Run::new(0))?;
        assert_close(&solved.to_mat(), &expected, 2e-3);
        Ok(())
    }

    fn checked_on(graph: Sparse, shift: f32) -> Result<()> {
        checked_solve(&Laplacian::new(graph.clone()), dense(&graph), shift)
    }

    #[test]
    fn the_strongest_smoothing_keeps_what_differs_between_spots() {
        // Each column sums to exactly zero, so no mean hides the rest of the solution.
        let right = Block::from_fn(150, 2, |i, j| [1.0, -1.0][i / (1 + 74 * j) % 2]);
        let graph = reweighted(|_, _| 1e6);
        let expected = eliminate(dense(&graph), 1.0, right.to_mat());
        let solved = Laplacian::new(graph).smooth(right, &Run::new(0)).unwrap();
        assert_close(&(solved.to_mat() * 1e6), &(expected * 1e6), 1e-3);
    }

    proptest::proptest! {
        #![proptest_config(seeded(96))]

        #[test]
        fn components_are_solved_at_any_strength(pieces in 1usize..5, power in 0i32..=12, shift_power in -14i32..=0) {
            let graph = reweighted(|i, j| f32::from(i % pieces == j % pieces) * 10f32.powi(power));
            checked_on(graph, 10f32.powi(shift_power)).unwrap();
        }

        #[test]
        fn uneven_weights_are_solved_or_refused(power in 0i32..=12, layout in 0usize..3, pieces in 2usize..5) {
            let strong = 10f32.powi(power);
            let graph = reweighted(|i, j| match layout {
                0 => strong.powf(Run::new(0).rng(i * 150 + j).random_range(-0.5..1.0)),
                1 => if i % pieces == j % pieces { strong } else { 0.1 },
                _ => if j < 150 / pieces { strong } else { 1.0 },
            });
            let outcome = checked_on(graph, 1.0);
            assert!(outcome.is_ok() || power > 7 && matches!(outcome, Err(Error::Numerical(_))));
        }

        #[test]
        fn ensembles_are_solved_or_refused(power in -14i32..=0, spatial in 0usize..3, strays in 0usize..2) {
            let run = Run::new(0);
            let label = |(i, base)| if base == 0 && i < strays { 1 } else { i as u32 % 3 };
            let labels = Array2::from_shape_fn((150, 2), label);
            let tuples = Tuples::new(labels.view());
            let ones = Block::from_fn(3 + strays, 2, |_, _| 1.0);
            let ensemble = Ensemble::new(tuples, &ones, &[1.0; 2], &run).unwrap();
            let graph = reweighted(|_, _| [0.0, 1e-6, 1.0][spatial]);
            let shared = |i, j| (0..2).filter(|&base| labels[(i, base)] == labels[(j, base)]).count() as f64;
            let weights = dense(&graph) + Mat::from_fn(150, 150, shared);
            let laplacian = Laplacian::new(graph).with_ensemble(ensemble, &run).unwrap();
            let outcome = checked_solve(&laplacian, weights, 10f32.powi(power));
            // Only a graph that barely joins the ensemble's clusters is too much.
            assert!(outcome.is_ok() || spatial == 1 && power < -1 && matches!(outcome, Err(Error::Numerical(_))));
        }
    }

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
