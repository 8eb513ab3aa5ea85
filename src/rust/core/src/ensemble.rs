//! SMODEL's element-wise weighted ensemble (Eq. 6 to 11), which is never formed as a matrix.
//!
//! `E = Σ_d (w_d w_d')^½ ⊙ E_d` equals `U U'`, where `U` has a row per spot and a column per
//! cluster of each base. Spots with the same tuple of labels have the same row, so it is kept once.

use std::collections::HashMap;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::run::even_sample;
use crate::simd::{vectorized, Lanes};
use crate::{sparse, Block, Result, Run, Sparse};

/// The label of a spot that a base leaves out.
pub const MISSING: u32 = u32::MAX;
/// With more distinct tuples than this, spots are compared with a sample.
const EXACT_TUPLES: usize = 2048;
const SAMPLE: usize = 1024;
const MAX_ROUNDS: usize = 20;

pub struct Ensemble {
    tuple_of: Vec<u32>,
    /// Tuples × clusters.
    factor: Sparse,
}

/// The distinct rows of a spots × bases table of labels.
pub struct Tuples {
    labels: Array2<u32>,
    counts: Vec<f32>,
    tuple_of: Vec<u32>,
}

impl Tuples {
    pub fn new(labels: ArrayView2<u32>) -> Self {
        let (mut seen, mut distinct, mut counts) = (HashMap::new(), Vec::new(), Vec::new());
        let labels = labels.as_standard_layout();
        let rows = labels.as_slice().expect("standard layout").chunks_exact(labels.ncols());
        let tuple_of = rows.map(|row| {
            let tuple = *seen.entry(row).or_insert_with(|| {
                distinct.extend(row);
                counts.push(0.0);
                counts.len() - 1
            });
            counts[tuple] += 1.0;
            tuple as u32
        });
        let tuple_of = tuple_of.collect();
        let labels =
            Array2::from_shape_vec((counts.len(), labels.ncols()), distinct).expect("whole rows");
        Self { labels, counts, tuple_of }
    }

    /// Tuples × bases, from Eq. 8 and 9 repeated until Eq. 11 falls below 1e-3. The largest is one.
    pub fn weights(&self, tau: f32, run: &Run) -> Result<Block> {
        let (members, counts) = self.reference_sample();
        let mut reference = Reference::new(self, &members, &counts);
        let mut weights = Block::from_fn(members.len(), self.labels.ncols(), |_, _| 1.0);
        let mut last: Option<Block> = None;
        for round in 0..=MAX_ROUNDS {
            run.check()?;
            reference.set_weights(&weights);
            let mut similarity = Block::zeros(members.len(), members.len());
            similarity.tasks_mut().for_each(|(rows, lanes)| {
                for (i, row) in rows.zip(lanes.chunks_exact_mut(reference.counts.width())) {
                    reference.similarity(members[i], weights.row(i), row);
                }
            });
            if round == MAX_ROUNDS
                || last.is_some_and(|last| reference.change(last, &similarity) < 1e-3)
            {
                break;
            }
            weights = Block::from_rows(members.len(), weights.cols(), |i, row| {
                reference.jaccard(members[i], &mut similarity.row_lanes(i).to_vec(), tau, row);
            });
            weights = scaled_to_one(weights);
            last = Some(similarity);
        }
        if members.len() == self.counts.len() {
            return Ok(weights);
        }
        // Every other tuple meets the settled sample once, with the sample's mean weights as its own.
        let typical = weights.column_means();
        let all = Block::from_rows(self.counts.len(), weights.cols(), |tuple, row| {
            if run.check().is_ok() {
                let mut similarity = vec![Lanes::ZERO; reference.counts.width()];
                reference.similarity(tuple, &typical, &mut similarity);
                reference.jaccard(tuple, &mut similarity, tau, row);
            }
        });
        run.check().map(|()| scaled_to_one(all))
    }

    /// The tuples to compare with, and how many spots each stands for.
    fn reference_sample(&self) -> (Vec<usize>, Vec<f32>) {
        if self.counts.len() <= EXACT_TUPLES {
            return ((0..self.counts.len()).collect(), self.counts.clone());
        }
        let mut drawn: Vec<u32> =
            even_sample(self.tuple_of.len(), SAMPLE).iter().map(|&i| self.tuple_of[i]).collect();
        drawn.sort_unstable();
        let share = self.tuple_of.len() as f32 / SAMPLE as f32;
        drawn.chunk_by(|a, b| a == b).map(|run| (run[0] as usize, run.len() as f32 * share)).unzip()
    }

    /// The plain co-association of Eq. 7.
    pub fn equal_weights(&self) -> Block {
        Block::from_fn(self.counts.len(), self.labels.ncols(), |_, _| 1.0)
    }

    /// One row of `weights` for each spot.
    pub fn by_spot(&self, weights: &Block) -> Block {
        weights.select_rows(&self.tuple_of.iter().map(|&tuple| tuple as usize).collect::<Vec<_>>())
    }
}

fn scaled_to_one(mut weights: Block) -> Block {
    let largest = weights.view().fold(f32::MIN_POSITIVE, |largest, &weight| largest.max(weight));
    weights.update_rows(|_, row| row.iter_mut().for_each(|weight| *weight /= largest));
    weights
}

/// The tuples that others are compared with, one to a lane.
struct Reference<'a> {
    tuples: &'a Tuples,
    /// Bases × members.
    labels: Block,
    roots: Block,
    /// One row.
    counts: Block,
}

/// A missing label equals nothing, itself included.
fn comparable(label: u32) -> f32 {
    if label == MISSING {
        f32::NAN
    } else {
        label as f32
    }
}

#[inline(always)]
fn matches(labels: Lanes, label: f32, values: Lanes) -> Lanes {
    labels.zip(values, |other, value| if other == label { value } else { 0.0 })
}

impl<'a> Reference<'a> {
    fn new(tuples: &'a Tuples, members: &[usize], counts: &[f32]) -> Self {
        let labels = Block::from_fn(tuples.labels.ncols(), members.len(), |d, i| {
            comparable(tuples.labels[(members[i], d)])
        });
        Self {
            tuples,
            labels,
            roots: Block::zeros(0, 0),
            counts: Block::from_fn(1, counts.len(), |_, i| counts[i]),
        }
    }

    fn set_weights(&mut self, weights: &Block) {
        self.roots =
            Block::from_fn(weights.cols(), weights.rows(), |d, i| weights.row(i)[d].sqrt());
    }

    /// Eq. 10, added to `row`.
    fn similarity(&self, tuple: usize, weights: &[f32], row: &mut [Lanes]) {
        vectorized!(for (d, (&label, weight)) in
            self.tuples.labels.row(tuple).iter().zip(weights).enumerate()
        {
            let (label, root) = (comparable(label), weight.sqrt());
            for ((sum, &labels), &roots) in
                row.iter_mut().zip(self.labels.row_lanes(d)).zip(self.roots.row_lanes(d))
            {
                *sum += matches(labels, label, roots) * root;
            }
        });
    }

    /// Eq. 8 and 9. Spots that tie for the last of the τ places share them.
    fn jaccard(&self, tuple: usize, similarity: &mut [Lanes], tau: f32, weights: &mut [f32]) {
        let counts = self.counts.lanes();
        vectorized!({
            let (mut low, mut high) = (-1e-6, weights.len() as f32);
            while high - low > 1e-6 * high.max(0.1) {
                let middle = (low + high) / 2.0;
                if spots_above(similarity, counts, middle) >= tau {
                    low = middle
                } else {
                    high = middle
                }
            }
            let (low, high) = (low - 2e-6 * high, high * (1.0 + 2e-6));
            let above = spots_above(similarity, counts, high);
            let share = (tau - above)
                / (spots_above(similarity, counts, low) - above).max(f32::MIN_POSITIVE);
            let (low, high) = (Lanes::splat(low), Lanes::splat(high));
            for (value, &count) in similarity.iter_mut().zip(counts) {
                *value = count * (value.exceeds(low) * share + value.exceeds(high) * (1.0 - share));
            }
            for (d, (&label, weight)) in
                self.tuples.labels.row(tuple).iter().zip(weights).enumerate()
            {
                let (label, mut shared, mut size) = (comparable(label), Lanes::ZERO, Lanes::ZERO);
                for ((&labels, &near), &count) in
                    self.labels.row_lanes(d).iter().zip(&*similarity).zip(counts)
                {
                    shared += matches(labels, label, near);
                    size += matches(labels, label, count);
                }
                let shared = shared.sum();
                *weight = (shared / (f64::from(tau) + size.sum() - shared)) as f32;
            }
        });
    }

    /// Eq. 11, over all the pairs of spots that the members stand for.
    fn change(&self, mut last: Block, now: &Block) -> f64 {
        let counts = self.counts.row(0);
        let squared_norm = |block: &Block| -> f64 {
            let of_row = |i: usize| {
                let mut sum = Lanes::ZERO;
                vectorized!(
                    for (&x, &count) in block.row_lanes(i).iter().zip(self.counts.lanes()) {
                        sum += x * x * count;
                    }
                );
                sum.sum() * f64::from(counts[i])
            };
            (0..block.rows()).map(of_row).sum()
        };
        let before = squared_norm(&last);
        last.add_scaled(-1.0, now);
        (squared_norm(&last) / before.max(f64::MIN_POSITIVE)).sqrt()
    }
}

#[inline(always)]
fn spots_above(similarity: &[Lanes], counts: &[Lanes], level: f32) -> f32 {
    let mut total = Lanes::ZERO;
    for (&value, &count) in similarity.iter().zip(counts) {
        total += value.zip(count, |value, count| if value > level { count } else { 0.0 });
    }
    total.sum() as f32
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
        self.add_times(&Block::from_fn(n, 1, |_, _| 1.0), &mut sums, run)?;
        Ok((0..n).map(|i| sums.row(i)[0]).collect())
    }

    /// `sums += E * block`.
    pub fn add_times(&self, block: &Block, sums: &mut Block, run: &Run) -> Result<()> {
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
                .for_each(|(sum, value)| *sum += value);
        });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use faer::Mat;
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
            Ensemble::new(tuples, &weights, &vec![1.0; bases], &run).unwrap().add_times(&block, &mut sums, &run).unwrap();
            assert_close(&sums.to_mat(), &(matrix * block.to_mat()), 1e-5);
        }
    }
}
