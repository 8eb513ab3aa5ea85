//! `(c I + L) Z = B` by conjugate gradients with a diagonal preconditioner, all columns at once.

use rayon::prelude::*;

use super::Laplacian;
use crate::simd::{vectorized, Lanes};
use crate::{Block, Error, Result, Run};

const MAX_STEPS: usize = 20_000;

/// One number per column of a panel.
type PerColumn = [Lanes; 4];

pub(super) fn solve(
    laplacian: &Laplacian,
    shifts: &[f32],
    mut residual: Block,
    run: &Run,
) -> Result<Block> {
    let (rows, cols) = (residual.rows(), residual.cols());
    // L has no effect on a constant, so the means are solved apart, and the rest is better conditioned.
    let means = residual.centre();
    let mut shift = [Lanes::splat(1.0); 4];
    bytemuck::cast_slice_mut(&mut shift)[..cols].copy_from_slice(shifts);
    // A shift that is lost in the rounding of the degrees would leave the system singular.
    let diagonal = |i: usize, v: usize| {
        shift[v].max(Lanes::splat(1e-5 * laplacian.degrees[i])) + laplacian.degrees[i]
    };
    let precondition = |r: Lanes, i: usize, v: usize| r.zip(diagonal(i, v), |r, d| r / d);

    let [mut solution, mut direction, mut image] = [(); 3].map(|()| Block::zeros(rows, cols));
    let mut energy = update(
        &mut direction,
        &residual,
        #[inline(always)]
        |i, v, p, r| {
            *p = precondition(r, i, v);
            *p * r
        },
    );
    let target = energy.map(|energy| energy * (laplacian.tolerance / 2.0).powi(2));
    for _ in 0..MAX_STEPS {
        run.check()?;
        if energy.iter().zip(target).all(|(energy, target)| energy.exceeds(target) == Lanes::ZERO) {
            let constant: Vec<f32> =
                means.iter().zip(shifts).map(|(mean, shift)| mean / shift).collect();
            solution.centre();
            solution.shift(1.0, &constant);
            return Ok(solution);
        }
        laplacian.neighbour_sums(&direction, &mut image, run)?;
        let curvature = update(
            &mut image,
            &direction,
            #[inline(always)]
            |i, v, q, p| {
                *q = diagonal(i, v) * p - *q;
                *q * p
            },
        );
        // A column that has converged stands still.
        let step = ratio([0, 1, 2, 3].map(|v| energy[v] * energy[v].exceeds(target[v])), curvature);
        update(
            &mut solution,
            &direction,
            #[inline(always)]
            |_, v, z, p| {
                *z += p * step[v];
                Lanes::ZERO
            },
        );
        let next = update(
            &mut residual,
            &image,
            #[inline(always)]
            |i, v, r, q| {
                *r = *r - q * step[v];
                precondition(*r, i, v) * *r
            },
        );
        let turn = ratio([0, 1, 2, 3].map(|v| next[v] * next[v].exceeds(target[v])), energy);
        update(
            &mut direction,
            &residual,
            #[inline(always)]
            |i, v, p, r| {
                *p = precondition(r, i, v) + *p * turn[v];
                Lanes::ZERO
            },
        );
        energy = next;
    }
    Err(Error::Numerical(format!(
        "The graph solver did not converge in {MAX_STEPS} steps. Use less smoothing."
    )))
}

fn ratio(above: PerColumn, below: PerColumn) -> PerColumn {
    [0, 1, 2, 3].map(|v| above[v].zip(below[v], |a, b| if b > 0.0 { a / b } else { 0.0 }))
}

/// Calls `f(row, vector, target, source)` on every vector, and sums what it returns by column.
fn update(
    target: &mut Block,
    source: &Block,
    f: impl Fn(usize, usize, &mut Lanes, Lanes) -> Lanes + Sync,
) -> PerColumn {
    let width = source.width();
    let partial = target.tasks_mut().map(|(rows, lanes)| {
        let mut sums = [Lanes::ZERO; 4];
        vectorized!(for (i, row) in rows.zip(lanes.chunks_exact_mut(width)) {
            for (v, (value, &other)) in row.iter_mut().zip(source.row_lanes(i)).enumerate() {
                sums[v] += f(i, v, value, other);
            }
        });
        sums
    });
    let partial: Vec<PerColumn> = partial.collect();
    partial.iter().fold([Lanes::ZERO; 4], |total, sums| [0, 1, 2, 3].map(|v| total[v] + sums[v]))
}
