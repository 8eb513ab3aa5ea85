//! Normalisation of one column at a time.
//!
//! Pearson residuals of zeros are not zero, but they depend only on a spot's depth and a feature's
//! share. Interpolating them between a few depths makes the matrix sparse plus low rank.

use faer::MatRef;

use super::Column;
use crate::simd::{ln_1p, vectorized};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Recipe {
    /// `x / size`
    Linear,
    /// `ln(1 + factor * x / size)`
    Log,
    /// `(x - μ) / sqrt(μ + μ² / θ)` with `μ = factor * size`, clipped at ± `clip`.
    Pearson { clip: f32 },
}

pub struct Transform<'a> {
    recipe: Recipe,
    /// Per spot. A size of zero marks a spot without counts, which stays all zeros.
    sizes: &'a [f64],
    pub(super) batches: Vec<u32>,
    /// Per batch and feature.
    factors: Vec<Vec<f32>>,
    /// The logarithms of the first and the last depth to interpolate between.
    log_sizes: (f64, f64),
}

const THETA: f32 = 100.0;
/// Cubic interpolation at this step in log depth errs by about 1e-5.
const NODE_STEP: f64 = 0.25;
pub(super) const MOST_NODES: usize = 4;

#[inline(always)]
fn residual(count: f32, mean: f32, clip: f32) -> f32 {
    let deviation = (mean + mean * mean * (1.0 / THETA) + f32::MIN_POSITIVE).sqrt();
    ((count - mean) / deviation).max(-clip).min(clip)
}

impl<'a> Transform<'a> {
    /// `factors` is features × batches.
    pub fn new(recipe: Recipe, sizes: &'a [f64], batches: Vec<u32>, factors: MatRef<f64>) -> Self {
        let factors = factors.col_iter().map(|f| f.iter().map(|&x| x as f32).collect()).collect();
        let positive = || sizes.iter().copied().filter(|&size| size > 0.0);
        let log = |size: Option<f64>| size.map_or(0.0, f64::ln);
        let log_sizes = (log(positive().reduce(f64::min)), log(positive().reduce(f64::max)));
        Self { recipe, sizes, batches, factors, log_sizes }
    }

    pub fn n_batches(&self) -> usize {
        self.factors.len()
    }

    pub(super) fn is_empty(&self, spot: usize) -> bool {
        self.sizes[spot] == 0.0
    }

    /// Writes what the column's entries become, and what zeros in their place would become.
    pub(super) fn apply(&self, column: &Column, values: &mut Vec<f32>, zeros: &mut Vec<f32>) {
        let size = self.sizes[column.spot];
        let inverse = if size > 0.0 { 1.0 / size } else { 0.0 };
        let factors = &self.factors[self.batches[column.spot] as usize];
        values.clear();
        zeros.clear();
        zeros.resize(column.values.len(), 0.0);
        if self.recipe == Recipe::Linear {
            return values.extend(column.values.iter().map(|&x| (x * inverse) as f32));
        }
        values.extend(column.features.iter().map(|&feature| factors[feature as usize]));
        let entries = values.iter_mut().zip(zeros).zip(column.values);
        vectorized!(if let Recipe::Pearson { clip } = self.recipe {
            for ((value, zero), &count) in entries {
                let mean = *value * size as f32;
                (*value, *zero) = (residual(count as f32, mean, clip), residual(0.0, mean, clip));
            }
        } else {
            for ((value, _), &count) in entries {
                *value = ln_1p(*value * (count * inverse) as f32);
            }
        })
    }

    /// How many depths stand for all spots.
    pub(super) fn n_nodes(&self) -> usize {
        match self.recipe {
            Recipe::Pearson { .. } => {
                ((self.log_sizes.1 - self.log_sizes.0) / NODE_STEP) as usize + MOST_NODES
            }
            _ => 1,
        }
    }

    /// What a zero becomes in a spot whose depth is that of `node`.
    pub(super) fn zero_at(&self, batch: usize, node: usize, feature: usize) -> f32 {
        let Recipe::Pearson { clip } = self.recipe else { return 0.0 };
        let size = (self.log_sizes.0 + (node as f64 - 1.0) * NODE_STEP).exp();
        residual(0.0, self.factors[batch][feature] * size as f32, clip)
    }

    /// The nodes whose weighted sum gives this spot's zeros. The weights sum to one.
    pub(super) fn nodes(&self, spot: usize) -> impl Iterator<Item = (usize, f32)> {
        let (first, weights, count) = if self.is_empty(spot) {
            (0, [0.0; 4], 0)
        } else if let Recipe::Pearson { .. } = self.recipe {
            let place = (self.sizes[spot].ln() - self.log_sizes.0) / NODE_STEP;
            let t = place.fract() as f32;
            let (a, b, c, d) = (t + 1.0, t, t - 1.0, t - 2.0);
            (
                place as usize,
                [-b * c * d / 6.0, a * c * d / 2.0, -a * b * d / 2.0, a * b * c / 6.0],
                MOST_NODES,
            )
        } else {
            (0, [1.0; 4], 1)
        };
        (first..first + count).zip(weights)
    }
}
