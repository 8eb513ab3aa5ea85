//! The three methods. Each fits `X ≈ embedding * loadings'` under the penalty `tr(Z' L Z)`.

pub mod graphpca;
pub mod nmf;
pub mod smodel;

use crate::Block;

pub struct Factorization {
    /// Spots × rank.
    pub embedding: Block,
    /// Features × rank.
    pub loadings: Block,
    pub convergence: Convergence,
}

#[derive(Default)]
pub struct Convergence {
    pub converged: bool,
    /// One value per iteration.
    pub objective: Vec<f64>,
}

#[derive(Clone, Copy)]
pub struct Stopping {
    pub max_iter: usize,
    pub tolerance: f64,
}

impl Convergence {
    /// Notes an iteration, and says whether it changed the objective by less than `tolerance` of it.
    fn record(&mut self, objective: f64, tolerance: f64) -> bool {
        self.converged =
            self.objective.last().is_some_and(|last| (last - objective).abs() <= tolerance * last);
        self.objective.push(objective);
        self.converged
    }
}
