//! The leading eigenvectors of a symmetric, positive semi-definite operator.
//!
//! A small operator is formed and decomposed. A large one goes through block Lanczos with thick
//! restarts, which needs only its products with 16 vectors at a time.

use faer::{Mat, MatRef};
use rand::Rng;

use crate::block::cross;
use crate::linalg::{fix_signs, symmetric_eigen, Eigen};
use crate::simd::LANES;
use crate::{Block, Result, Run};

const MAX_RESTARTS: usize = 200;

pub struct Spectrum {
    pub values: Vec<f64>,
    pub vectors: Mat<f64>,
    pub converged: bool,
    /// The sum of the wanted eigenvalues after each restart.
    pub traces: Vec<f64>,
}

/// How many vectors a restart keeps, and how many the basis holds.
fn basis_sizes(rank: usize) -> (usize, usize) {
    let kept = (rank + rank / 2 + LANES).next_multiple_of(LANES);
    (kept, kept + kept.max(6 * LANES))
}

/// Whether an operator is for [`decompose`], and not for [`lanczos`].
pub fn is_small(size: usize, rank: usize, run: &Run) -> bool {
    size <= run.thresholds.formed_operator.max(basis_sizes(rank).1 + 2 * LANES)
}

pub fn decompose(matrix: &Block, rank: usize) -> Result<Spectrum> {
    let eigen = symmetric_eigen(matrix.to_mat().as_ref())?;
    let (values, mut vectors) =
        (eigen.values[..rank].to_vec(), eigen.vectors.subcols(0, rank).to_owned());
    fix_signs(&mut vectors);
    Ok(Spectrum { traces: vec![values.iter().sum()], values, vectors, converged: true })
}

/// Stops when each residual is within `tolerance` of its eigenvalue. `start` has 16 columns.
pub fn lanczos(
    start: Block,
    rank: usize,
    tolerance: f64,
    apply: impl Fn(&Block) -> Result<Block>,
    run: &Run,
) -> Result<Spectrum> {
    let (kept, capacity) = basis_sizes(rank);
    let mut spectrum = Lanczos::new(start, capacity, run).iterate(rank, kept, tolerance, apply)?;
    fix_signs(&mut spectrum.vectors);
    Ok(spectrum)
}

struct Lanczos<'a> {
    /// Orthonormal in its first `used` columns.
    basis: Block,
    used: usize,
    /// The operator in that basis.
    projected: Mat<f64>,
    /// The next columns of the basis, and the last product's coordinates in them.
    next: Block,
    coupling: Mat<f64>,
    run: &'a Run,
}

impl<'a> Lanczos<'a> {
    fn new(start: Block, capacity: usize, run: &'a Run) -> Self {
        let basis = Block::zeros(start.rows(), capacity);
        let (projected, coupling) = (Mat::zeros(capacity, capacity), Mat::new());
        let mut lanczos =
            Self { basis, used: 0, projected, next: Block::zeros(0, 0), coupling, run };
        lanczos.set_next(start);
        lanczos
    }

    fn iterate(
        mut self,
        rank: usize,
        kept: usize,
        tolerance: f64,
        apply: impl Fn(&Block) -> Result<Block>,
    ) -> Result<Spectrum> {
        let mut traces = Vec::new();
        loop {
            while self.used < self.basis.cols() {
                self.run.check()?;
                self.extend(apply(&self.next)?);
            }
            let Eigen { values, vectors } = symmetric_eigen(self.projected.as_ref())?;
            let residuals = &self.coupling * vectors.subrows(self.used - LANES, LANES);
            let is_done =
                |&j: &usize| residuals.col(j).norm_l2() <= tolerance * values[j] + 1e-7 * values[0];
            let done = (0..rank).filter(is_done).count();
            self.run.progress(done, rank)?;
            traces.push(values[..rank].iter().sum());

            let ritz = self.basis.times(&Block::from_mat(vectors.subcols(0, kept)));
            if done == rank || traces.len() == MAX_RESTARTS {
                let vectors = ritz.columns(0..rank).to_mat();
                return Ok(Spectrum {
                    values: values[..rank].to_vec(),
                    vectors,
                    converged: done == rank,
                    traces,
                });
            }
            self.basis.set_columns(0, &ritz);
            self.used = kept;
            self.projected.fill(0.0);
            (0..kept).for_each(|j| self.projected[(j, j)] = values[j]);
        }
    }

    /// Takes `next` into the basis, given its `image` under the operator.
    fn extend(&mut self, mut image: Block) {
        let first = self.used;
        self.basis.set_columns(first, &self.next);
        self.used += LANES;
        let coordinates = self.orthogonalize(&mut image);
        self.projected.submatrix_mut(0, first, self.used, LANES).copy_from(&coordinates);
        self.projected.submatrix_mut(first, 0, LANES, self.used).copy_from(coordinates.transpose());
        self.set_next(image);
    }

    /// Removes the part of `block` that lies in the basis, and returns its coordinates.
    fn orthogonalize(&self, block: &mut Block) -> Mat<f64> {
        let basis = self.basis.as_faer().subcols(0, self.used);
        let coordinates = cross(basis, block.as_faer());
        block.add_product(-1.0, basis, Block::from_mat(coordinates.as_ref()).as_faer());
        coordinates
    }

    /// Makes `remainder` orthonormal, to itself and to the basis. Once the operator's range is
    /// exhausted only rounding is left, and random directions take its place.
    fn set_next(&mut self, remainder: Block) {
        let mut next = remainder.clone();
        for attempt in 1.. {
            next = orthonormal_columns(next.to_mat().as_ref());
            self.orthogonalize(&mut next);
            let gram = next.cross(&next);
            let error = (&gram - Mat::<f64>::identity(LANES, LANES)).norm_max();
            if error < 2e-6 || attempt == 8 {
                break;
            }
            let mut rng = self.run.rng(self.used + attempt);
            for j in (0..LANES).filter(|&j| gram[(j, j)] < 1e-4) {
                (0..next.rows()).for_each(|i| next.row_mut(i)[j] = rng.random_range(-1.0..1.0));
            }
        }
        self.coupling = next.cross(&remainder);
        self.next = next;
    }
}

fn orthonormal_columns(matrix: MatRef<f64>) -> Block {
    Block::from_mat(matrix.qr().compute_thin_Q().as_ref())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, random_block, seeded};

    proptest::proptest! {
        #![proptest_config(seeded(12))]

        #[test]
        fn eigenpairs_match_a_full_decomposition(size in 380usize..520, power in 0u32..10, rank in 1usize..40) {
            // Low powers give an operator whose range is smaller than the rank asked for.
            let (run, factor) = (Run::new(0), random_block(1 << power, size, 1));
            let matrix = factor.cross(&factor);
            let operator = Block::from_mat(matrix.as_ref());
            let start = random_block(size, LANES, 2);
            let spectrum = lanczos(start, rank, 1e-5, |block| Ok(operator.times(block)), &run).unwrap();
            assert!(spectrum.converged);
            let exact = symmetric_eigen(matrix.as_ref()).unwrap().values;
            let scaled = Mat::from_fn(size, rank, |i, j| spectrum.vectors[(i, j)] * exact[j]);
            assert_close(&(&matrix * &spectrum.vectors), &scaled, 1e-4);
            assert_close(&(spectrum.vectors.transpose() * &spectrum.vectors), &Mat::identity(rank, rank), 1e-4);
        }
    }
}
