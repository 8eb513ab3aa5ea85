//! SMODEL's element-wise weighted ensemble (Eq. 6 to 11), which is never formed as a matrix.
//!
//! `E = Σ_d (w_d w_d')^½ ⊙ E_d` equals `U U'`, where `U` has a row per spot and a column per
//! cluster of each base. Spots with the same tuple of labels have the same row, so it is kept once.

mod weights;

pub use weights::Tuples;

use crate::simd::vectorized;
use crate::{sparse, Block, Result, Run, Sparse};

/// The label of a spot that a base leaves out.
pub const MISSING: u32 = u32::MAX;

pub struct Ensemble {
    tuple_of: Vec<u32>,
    /// Tuples × clusters.
    factor: Sparse,
}

impl Ensemble {
    /// Base `d` counts `trust[d]` times.
    pub fn new(tuples: Tuples, weights: &Block, trust: &[f64], run: &Run) -> Result<Self> {
        let mut firsts = vec![0];
        for labels in tuples.labels.columns() {
            let clusters =
                labels.iter().filter(|&&label| label != MISSING).max().map_or(0, |last| last + 1);
            firsts.push(firsts[firsts.len() - 1] + clusters);
        }
        let shape = (tuples.counts.len(), firsts[trust.len()].max(1) as usize);
        let factor = sparse::from_rows(shape, run, |tuple, row| {
            let labelled = tuples
                .labels
                .row(tuple)
                .into_iter()
                .enumerate()
                .filter(|entry| *entry.1 != MISSING);
            row.extend(labelled.map(|(d, label)| {
                (firsts[d] + label, (weights.row(tuple)[d] * trust[d] as f32).sqrt())
            }));
        })?;
        Ok(Self { tuple_of: tuples.tuple_of, factor })
    }

    pub fn scale(&mut self, factor: f32) {
        self.factor.map_inplace(|root| root * factor.sqrt());
    }

    pub fn mean_degree(&self, run: &Run) -> Result<f32> {
        Ok(
            (self.degrees(run)?.into_iter().map(f64::from).sum::<f64>()
                / self.tuple_of.len() as f64) as f32,
        )
    }

    /// The row sums of `E`.
    pub fn degrees(&self, run: &Run) -> Result<Vec<f32>> {
        let n = self.tuple_of.len();
        let mut sums = Block::zeros(n, 1);
        self.subtract_times(&Block::from_fn(n, 1, |_, _| -1.0), &mut sums, run)?;
        Ok((0..n).map(|i| sums.row(i)[0]).collect())
    }

    /// Enough pairs of spots to connect all that `E` connects.
    pub fn links(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        let mut first_members = vec![None; self.factor.cols()];
        let memberships = self.tuple_of.iter().enumerate().flat_map(|(spot, &tuple)| {
            let clusters = sparse::entries(&self.factor, tuple as usize);
            clusters.filter(|entry| entry.1 > 0.0).map(move |entry| (spot, entry.0))
        });
        memberships.map(move |(spot, cluster)| (spot, *first_members[cluster].get_or_insert(spot)))
    }

    /// `sums -= E * block`.
    pub fn subtract_times(&self, block: &Block, sums: &mut Block, run: &Run) -> Result<()> {
        let mut by_tuple = Block::zeros(self.factor.rows(), block.cols());
        vectorized!(for (i, &tuple) in self.tuple_of.iter().enumerate() {
            crate::simd::add_scaled(
                by_tuple.row_lanes_mut(tuple as usize),
                1.0,
                block.row_lanes(i),
            );
        });
        let by_cluster = sparse::transpose_times(&self.factor, &by_tuple, run)?;
        sparse::times_into(&self.factor, &by_cluster, &mut by_tuple);
        sums.update_rows(|i, row| {
            row.iter_mut()
                .zip(by_tuple.row(self.tuple_of[i] as usize))
                .for_each(|(sum, value)| *sum -= value);
        });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use faer::Mat;
    use ndarray::Array2;
    use rand::Rng;

    use super::*;
    use crate::testing::{assert_close, random_block, seeded};

    proptest::proptest! {
        #![proptest_config(seeded(16))]

        #[test]
        fn products_match_the_matrix_of_equation_10(n in 2usize..120, bases in 1usize..6) {
            let run = Run::new(0);
            let mut rng = run.rng(n);
            let labels = Array2::from_shape_fn((n, bases), |_| [0, 1, 2, MISSING][rng.random_range(0..4)]);
            let tuples = Tuples::new(labels.view());
            let weights = tuples.weights((n / 4).max(1) as f32, &run).unwrap();
            let w = tuples.by_spot(&weights).to_mat();
            let matrix = Mat::from_fn(n, n, |i, j| {
                let shared = (0..bases).filter(|&d| labels[(i, d)] == labels[(j, d)] && labels[(i, d)] != MISSING);
                shared.map(|d| (w[(i, d)] * w[(j, d)]).sqrt()).sum::<f64>()
            });
            let (block, mut sums) = (random_block(n, 3, 1), Block::zeros(n, 3));
            Ensemble::new(tuples, &weights, &vec![1.0; bases], &run).unwrap().subtract_times(&block, &mut sums, &run).unwrap();
            assert_close(&sums.to_mat(), &(-matrix * block.to_mat()), 1e-5);
        }
    }
}
