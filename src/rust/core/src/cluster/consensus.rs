//! How far clusterings agree, and the one clustering that agrees best with many.

use std::ops::Range;

use rayon::prelude::*;

use super::Assignment;
use crate::run::even_sample;
use crate::{Block, Result, Run};

/// Several labellings of the same spots, each counted from zero.
pub type Clusterings = [Vec<u32>];

pub(super) fn n_clusters(labels: &[u32]) -> usize {
    labels.iter().max().map_or(0, |&last| last as usize + 1)
}

/// The share of ordered pairs of spots that are together in both clusterings, of `k` clusters at
/// most.
fn together(a: &[u32], b: &[u32], k: usize) -> f64 {
    let mut table = vec![0u32; k * k];
    a.iter().zip(b).for_each(|(&a, &b)| table[a as usize * k + b as usize] += 1);
    table.iter().map(|&count| (f64::from(count) / a.len() as f64).powi(2)).sum()
}

/// The Rand index, adjusted for chance, from the shares of pairs that are together.
fn adjusted(both: f64, a: f64, b: f64) -> f64 {
    (both - a * b) / ((a + b) / 2.0 - a * b + 1e-12)
}

/// The adjusted Rand index of each of the `pairs` of clusterings, on an even sample of spots.
pub fn agreement(clusterings: &Clusterings, pairs: &[(usize, usize)]) -> Vec<f64> {
    let mut spots = even_sample(clusterings[0].len(), 2000);
    // Neighbours add to the same cell of a table, and each would wait for the last.
    spots.sort_by_key(|spot| spot.reverse_bits());
    let sample = |labels: &Vec<u32>| {
        let labels: Vec<u32> = spots.iter().map(|&i| labels[i]).collect();
        let k = n_clusters(&labels);
        (together(&labels, &labels, k), labels, k)
    };
    let samples: Vec<_> = clusterings.par_iter().map(sample).collect();
    let index = |&(a, b): &(usize, usize)| {
        let (a, b) = (&samples[a], &samples[b]);
        adjusted(together(&a.1, &b.1, a.2.max(b.2)), a.0, b.0)
    };
    pairs.par_iter().map(index).collect()
}

/// For each base, the sum of its agreements with the others.
fn typicality(bases: &Clusterings) -> Vec<f64> {
    let pairs: Vec<_> = (0..bases.len()).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    let mut sums = vec![0.0; bases.len()];
    for (&(a, b), index) in pairs.iter().zip(agreement(bases, &pairs)) {
        sums[a] += index;
        sums[b] += index;
    }
    sums
}

/// Starts from the medoid, and moves spots so as to raise the adjusted Rand index with the mean
/// co-association. The confidence is the margin by which a spot is tied to its own domain.
pub fn consensus(bases: &Clusterings, run: &Run) -> Result<Assignment> {
    let k = bases.iter().map(|labels| n_clusters(labels)).max().unwrap_or(1);
    let scores = typicality(bases);
    let merit = |&base: &usize| {
        (sizes(&bases[base], k).iter().filter(|&&size| size > 0.0).count(), scores[base])
    };
    let medoid = (0..bases.len())
        .map(|base| (merit(&base), base))
        .max_by(|a, b| a.partial_cmp(b).expect("finite"));
    let mut labels = bases[medoid.expect("at least one base").1].clone();

    let n = labels.len() as f64;
    let pairs = |sizes: &[f64]| sizes.iter().map(|size| (size / n).powi(2)).sum::<f64>();
    let base_pairs =
        bases.iter().map(|labels| pairs(&sizes(labels, k))).sum::<f64>() / bases.len() as f64;
    for pass in 1.. {
        run.check()?;
        let (own, table) = (sizes(&labels, k), overlaps(bases, &labels, k));
        let ties = co_association(bases, &table, k);
        let index =
            adjusted(table.dot(&table) / bases.len() as f64 / (n * n), pairs(&own), base_pairs);
        let price = base_pairs + index * (0.5 - base_pairs);
        let best = |i: usize| {
            let gain = |&c: &usize| f64::from(ties.row(i)[c]) - price * own[c];
            (0..k)
                .filter(|&c| own[c] > 0.0)
                .max_by(|a, b| gain(a).total_cmp(&gain(b)))
                .expect("a domain") as u32
        };
        let next: Vec<u32> = (0..labels.len()).into_par_iter().map(best).collect();
        let loses_a_domain =
            sizes(&next, k).iter().zip(&own).any(|(&next, &now)| next == 0.0 && now > 0.0);
        if next == labels || loses_a_domain || pass == 15 {
            let margin = |(i, &label): (usize, &u32)| {
                let share = |c: usize| ties.row(i)[c] / own[c].max(1.0) as f32;
                let rival = (0..k).filter(|&c| c != label as usize).map(share).fold(0.0, f32::max);
                (share(label as usize) - rival).clamp(0.0, 1.0)
            };
            return Ok(Assignment {
                confidence: labels.par_iter().enumerate().map(margin).collect(),
                labels,
            });
        }
        labels = next;
    }
    unreachable!("the passes are bounded")
}

pub(super) fn sizes(labels: &[u32], k: usize) -> Vec<f64> {
    let mut sizes = vec![0.0; k];
    labels.iter().for_each(|&label| sizes[label as usize] += 1.0);
    sizes
}

/// For each cluster of each base, how many of its spots each domain holds.
fn overlaps(bases: &Clusterings, labels: &[u32], k: usize) -> Block {
    let count = |base: &Vec<u32>| {
        let mut table = vec![0u32; k * k];
        base.iter().zip(labels).for_each(|(&a, &b)| table[a as usize * k + b as usize] += 1);
        table
    };
    let tables: Vec<Vec<u32>> = bases.par_iter().map(count).collect();
    Block::from_fn(bases.len() * k, k, |row, c| tables[row / k][row % k * k + c] as f32)
}

/// For each spot, how many spots of each domain share its cluster, on average over the bases.
fn co_association(bases: &Clusterings, table: &Block, k: usize) -> Block {
    let mut ties = Block::zeros(bases[0].len(), k);
    let (width, weight) = (ties.width(), 1.0 / bases.len() as f32);
    ties.tasks_mut().for_each(|(rows, lanes): (Range<usize>, _)| {
        crate::simd::vectorized!(for (base, labels) in bases.iter().enumerate() {
            for (row, &label) in lanes.chunks_exact_mut(width).zip(&labels[rows.clone()]) {
                crate::simd::add_scaled(row, weight, table.row_lanes(base * k + label as usize));
            }
        })
    });
    ties
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;

    #[test]
    fn the_consensus_of_noisy_relabelled_copies_is_the_original() {
        let run = Run::new(0);
        let truth: Vec<u32> = (0..600).map(|i| i / 150).collect();
        let copy =
            |base: u32| {
                let mut rng = run.rng(base as usize);
                truth
                    .iter()
                    .map(|label| {
                        if rng.random_bool(0.2) {
                            rng.random_range(0..4)
                        } else {
                            (label + base) % 4
                        }
                    })
                    .collect()
            };
        let found = consensus(&(0..30).map(copy).collect::<Vec<_>>(), &run).unwrap();
        assert!(agreement(&[found.labels, truth], &[(0, 1)])[0] > 1.0 - 1e-9);
    }
}
