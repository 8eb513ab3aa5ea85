//! One pass that gathers all that filtering, selection and scaling need.

use super::{Column, Source, Transform};
use crate::simd::vectorized;
use crate::{Result, Run};

/// One feature's transformed values in one batch. They add up over sections.
#[derive(Clone, Copy, Default)]
pub struct Moments {
    pub detected: f64,
    pub sum: f64,
    pub sum_of_squares: f64,
    /// The largest magnitude among the non-zero entries.
    pub largest: f64,
}

pub struct Summary {
    /// Per batch and feature.
    pub moments: Vec<Vec<Moments>>,
    /// Per spot, the sum of its transformed non-zero entries.
    pub totals: Vec<f64>,
    /// Per spot, the number of those entries.
    pub lengths: Vec<f64>,
    pub findings: Findings,
}

/// Examples, as (feature, spot), of values that are not plain counts.
#[derive(Clone, Copy, Default)]
pub struct Findings {
    pub not_finite: Option<(usize, usize)>,
    pub negative: Option<(usize, usize)>,
    pub fractional: Option<(usize, usize)>,
}

impl Findings {
    fn inspect(&mut self, column: &Column) {
        let first = |is_odd: fn(f64) -> bool| {
            let position = column.values.iter().position(|&value| is_odd(value))?;
            Some((column.features[position] as usize, column.spot))
        };
        // Nearly every column passes this one test, which vectorises.
        let (signed, fractional) = (self.negative.is_some(), self.fractional.is_some());
        let is_usual = |x: f64| x.is_finite() & (signed | (x >= 0.0)) & (fractional | is_whole(x));
        if vectorized!(column.values.iter().fold(true, |ok, &x| ok & is_usual(x))) {
            return;
        }
        self.not_finite = self.not_finite.or_else(|| first(|x| !x.is_finite()));
        self.negative = self.negative.or_else(|| first(|x| x < 0.0));
        self.fractional = self.fractional.or_else(|| first(|x| !is_whole(x)));
    }

    fn merge(&mut self, other: Self) {
        self.not_finite = self.not_finite.or(other.not_finite);
        self.negative = self.negative.or(other.negative);
        self.fractional = self.fractional.or(other.fractional);
    }
}

fn is_whole(x: f64) -> bool {
    const ROUND: f64 = (1u64 << 52) as f64;
    (x + ROUND - ROUND) - x == 0.0
}

#[derive(Default)]
struct Task {
    /// Left empty for the batches that the task does not meet.
    moments: Vec<Vec<Moments>>,
    /// A spot, its total and its length.
    totals: Vec<(usize, f64, usize)>,
    findings: Findings,
    values: Vec<f32>,
    zeros: Vec<f32>,
}

pub fn summarize(source: &Source, transform: &Transform, run: &Run) -> Result<Summary> {
    let start = || Task { moments: vec![Vec::new(); transform.n_batches()], ..Task::default() };
    let step = |task: &mut Task, column: Column| {
        task.findings.inspect(&column);
        transform.apply(&column, &mut task.values, &mut task.zeros);
        let moments = &mut task.moments[transform.batches[column.spot] as usize];
        moments.resize(source.n_features, Moments::default());
        let entries =
            task.values.iter().zip(&task.zeros).map(|(&value, &zero)| Moments::of(value, zero));
        vectorized!(if column.features.len() == moments.len() {
            moments.iter_mut().zip(entries).for_each(|(moments, entry)| moments.add(entry));
        } else {
            column
                .features
                .iter()
                .zip(entries)
                .for_each(|(&j, entry)| moments[j as usize].add(entry));
        });
        let total = sum(&task.values);
        task.totals.push((column.spot, total, column.values.len()));
    };
    let mut summary = Summary {
        moments: moments_of_zeros(source, transform),
        totals: vec![0.0; source.n_spots],
        lengths: vec![0.0; source.n_spots],
        findings: Findings::default(),
    };
    source.fold(run, start, step, |task| {
        for (total, part) in summary.moments.iter_mut().zip(task.moments) {
            total.iter_mut().zip(part).for_each(|(total, part)| total.add(part));
        }
        for (spot, total, length) in task.totals {
            (summary.totals[spot], summary.lengths[spot]) = (total, length as f64);
        }
        summary.findings.merge(task.findings);
    })?;
    Ok(summary)
}

/// The moments of a matrix of zeros, which the pass then corrects at every non-zero entry.
fn moments_of_zeros(source: &Source, transform: &Transform) -> Vec<Vec<Moments>> {
    let mut spots_at = vec![vec![0.0; transform.n_nodes()]; transform.n_batches()];
    for spot in 0..source.n_spots {
        for (node, weight) in transform.nodes(spot) {
            spots_at[transform.batches[spot] as usize][node] += f64::from(weight);
        }
    }
    let of_batch = |(batch, spots_at): (usize, &Vec<f64>)| {
        let mut moments = vec![Moments::default(); source.n_features];
        for (node, spots) in spots_at.iter().enumerate() {
            for (feature, moments) in moments.iter_mut().enumerate() {
                let zero = f64::from(transform.zero_at(batch, node, feature));
                moments.sum += spots * zero;
                moments.sum_of_squares += spots * zero * zero;
            }
        }
        moments
    };
    spots_at.iter().enumerate().map(of_batch).collect()
}

/// In four parts, since one running sum would wait for each addition in turn.
fn sum(values: &[f32]) -> f64 {
    let (fours, rest) = values.as_chunks::<4>();
    let add = |sums: [f64; 4], four: &[f32; 4]| [0, 1, 2, 3].map(|i| sums[i] + f64::from(four[i]));
    fours.iter().fold([0.0; 4], add).into_iter().chain(rest.iter().map(|&x| x.into())).sum()
}

impl Moments {
    /// What an entry adds to the moments of the `zero` that it replaces.
    #[inline(always)]
    fn of(value: f32, zero: f32) -> Self {
        let (value, zero) = (f64::from(value), f64::from(zero));
        Self {
            detected: 1.0,
            sum: value - zero,
            sum_of_squares: value * value - zero * zero,
            largest: value.abs(),
        }
    }

    #[inline(always)]
    fn add(&mut self, other: Self) {
        self.detected += other.detected;
        self.sum += other.sum;
        self.sum_of_squares += other.sum_of_squares;
        self.largest = if other.largest > self.largest { other.largest } else { self.largest };
    }
}
