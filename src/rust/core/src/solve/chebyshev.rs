//! `(I + L) Z = B` by Jacobi's method with Chebyshev acceleration.
//!
//! The number of steps follows from the graph's degrees alone, and not from its size.

use rayon::prelude::*;

use super::Laplacian;
use crate::prefetch::Prefetcher;
use crate::simd::{add_scaled, vectorized};
use crate::{sparse, Block, Result, Run};

/// Past this, more than 200 steps would be needed.
pub(super) const MAX_CONTRACTION: f32 = 0.9985;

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
        let ratios = next.par_iter().zip(&vector).map(|(next, last)| next / last);
        bound = bound.min(ratios.reduce(|| 0.0, f32::max));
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
    // Starting from B keeps constant columns exact, but leaves a residual that grows with L.
    let zeros = || Block::zeros(right.rows(), right.cols());
    let mut current = if laplacian.reversible { zeros() } else { right.clone() };
    let mut previous = zeros();
    let sweep = [sweep::<1>, sweep::<2>, sweep::<3>, sweep::<4>][right.width() - 1];
    let mut weight = 1.0;
    for step in 0..steps {
        run.check()?;
        sweep(laplacian, right, &current, &mut previous, weight);
        std::mem::swap(&mut current, &mut previous);
        weight = if step == 0 { 2.0 / (2.0 - squared) } else { 4.0 / (4.0 - squared * weight) };
    }
    Ok(current)
}

/// `previous += weight * (jacobi(current) - previous)`, in one pass over memory. Rows hold `WIDTH`
/// vectors.
fn sweep<const WIDTH: usize>(
    laplacian: &Laplacian,
    right: &Block,
    current: &Block,
    previous: &mut Block,
    weight: f32,
) {
    let (graph, source, right, ahead) =
        (&laplacian.graph, current.lanes(), right.lanes(), Prefetcher::new());
    previous.tasks_mut().for_each(|(rows, lanes)| {
        let (source_rows, right_rows) =
            (source.as_chunks::<WIDTH>().0, right.as_chunks::<WIDTH>().0);
        vectorized!(for (k, i) in rows.enumerate() {
            ahead.later_neighbours(graph, source, WIDTH, i);
            ahead.later_row(right, WIDTH, i);
            ahead.later_row(lanes, WIDTH, k);
            let (neighbours, weights) = sparse::row(graph, i);
            let mut sums = right_rows[i];
            for (&j, &weight) in neighbours.iter().zip(weights) {
                add_scaled(&mut sums, weight, &source_rows[j as usize]);
            }
            let scale = weight / (1.0 + laplacian.degrees[i]);
            for (value, sum) in lanes[k * WIDTH..][..WIDTH].iter_mut().zip(sums) {
                *value = sum * scale + *value * (1.0 - weight);
            }
        })
    });
}
