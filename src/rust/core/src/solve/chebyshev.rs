//! `(I + L) Z = B` by Jacobi's method with Chebyshev acceleration.
//!
//! The number of steps follows from the graph's degrees alone, and not from its size.

use rayon::prelude::*;

use super::Laplacian;
use crate::simd::{vectorized, Lanes};
use crate::sparse::{self, gather};
use crate::{Block, Result, Run};

/// Past this, more than 200 steps would be needed.
pub(super) const MAX_CONTRACTION: f32 = 0.9985;

/// Along the curve, most neighbours lie within this many rows.
const LOOK_AHEAD: usize = 1024;

/// An upper bound on the spectral radius of `J = (I + D)⁻¹ A`. For any positive `v`, the largest
/// `(J v)ᵢ / vᵢ` is one (Collatz and Wielandt), and a few power steps make it tight.
pub(super) fn contraction(laplacian: &Laplacian) -> f32 {
    let mut vector = vec![1.0; laplacian.degrees.len()];
    let mut bound = 1f32;
    for _ in 0..4 {
        let step = |(i, degree): (usize, &f32)| {
            let sum: f32 =
                sparse::entries(&laplacian.graph, i).map(|(j, weight)| weight * vector[j]).sum();
            (sum / (1.0 + degree)).max(1e-20)
        };
        let next: Vec<f32> = laplacian.degrees.par_iter().enumerate().map(step).collect();
        bound =
            bound.min(next.iter().zip(&vector).map(|(next, last)| next / last).fold(0.0, f32::max));
        vector = next;
    }
    bound
}

pub(super) fn solve(
    laplacian: &Laplacian,
    contraction: f32,
    right: &Block,
    run: &Run,
) -> Result<Block> {
    let squared = contraction * contraction;
    let rate = contraction / (1.0 + (1.0 - squared).sqrt());
    let steps = ((laplacian.tolerance / 2.0).ln() / rate.ln()).ceil().max(1.0) as usize;
    // Starting from B keeps constant columns exact.
    let (mut current, mut previous) = (right.clone(), Block::zeros(right.rows(), right.cols()));
    let mut weight = 1.0;
    for step in 0..steps {
        run.check()?;
        sweep(laplacian, right, &current, &mut previous, weight);
        std::mem::swap(&mut current, &mut previous);
        weight = if step == 0 { 2.0 / (2.0 - squared) } else { 4.0 / (4.0 - squared * weight) };
    }
    Ok(current)
}

/// `previous += weight * (jacobi(current) - previous)`, in one pass over memory.
fn sweep(laplacian: &Laplacian, right: &Block, current: &Block, previous: &mut Block, weight: f32) {
    let (width, source) = (right.width(), current.lanes());
    previous.tasks_mut().for_each(|(rows, lanes)| {
        let mut sums = [Lanes::ZERO; 4];
        let sums = &mut sums[..width];
        let right = right.lanes()[rows.start * width..].chunks_exact(width);
        vectorized!(for ((i, row), right) in rows.zip(lanes.chunks_exact_mut(width)).zip(right) {
            // The processor can't foresee the neighbours, but it does follow this steady read ahead.
            for lanes in
                source.get((i + LOOK_AHEAD) * width..).unwrap_or_default().iter().take(width)
            {
                std::hint::black_box(lanes.0[0]);
            }
            gather(sparse::row(&laplacian.graph, i), source, sums);
            let scale = weight / (1.0 + laplacian.degrees[i]);
            for ((value, &sum), &right) in row.iter_mut().zip(&*sums).zip(right) {
                *value = (sum + right) * scale + *value * (1.0 - weight);
            }
        })
    });
}
