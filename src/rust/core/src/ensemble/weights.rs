//! How far each base clustering is believed for each spot (Eq. 8, 9 and 11).

use std::collections::HashMap;

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::MISSING;
use crate::run::even_sample;
use crate::simd::{vectorized, Lanes};
use crate::{Block, Result, Run};

/// With more distinct tuples than this, spots are compared with a sample.
const EXACT_TUPLES: usize = 2048;
const SAMPLE: usize = 1024;
const MAX_ROUNDS: usize = 20;

/// The distinct rows of a spots × bases table of labels.
pub struct Tuples {
    pub(super) labels: Array2<u32>,
    pub(super) counts: Vec<f32>,
    pub(super) tuple_of: Vec<u32>,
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
