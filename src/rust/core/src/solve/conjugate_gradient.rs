//! `(c I + L) Z = B` by conjugate gradients with a diagonal preconditioner, all columns at once.
//!
//! `L` has no effect on the mean of a connected component, whose solution is therefore `mean / c`.
//! Only the rest is iterated, and its conditioning is the graph's own, however small `c` may be.

use rayon::prelude::*;

use super::Laplacian;
use crate::simd::{vectorized, Lanes};
use crate::{Block, Error, Result, Run};

const MAX_STEPS: usize = 20_000;
/// A residual that grows this many times over carries more rounding than the solution can bear.
const MOST_GROWTH: f32 = 3e3;
/// The ensemble's product is a difference of large terms, which must leave at least this share. At
/// the second, hardly a digit is left.
const LEAST_REMAINDER: f32 = 1e-4;
const LAST_REMAINDER: f32 = 2e-6;

/// One number per column of a panel.
type PerColumn = [Lanes; 4];

pub(super) fn solve(
    laplacian: &Laplacian,
    shifts: &[f32],
    mut right: Block,
    run: &Run,
) -> Result<Block> {
    let components = laplacian.components(run)?;
    let means = components.centre(&mut right);
    // Once more, since the rounding of a large mean may outweigh all that varies about it.
    components.centre(&mut right);
    // At unit length, the squares of small residuals over large degrees can't underflow.
    let lengths = column_lengths(&right);
    let rescale = |block: &mut Block, by: fn(f32, f32) -> f32| {
        block.update_rows(|_, row| row.iter_mut().zip(&lengths).for_each(|(x, &l)| *x = by(*x, l)));
    };
    rescale(&mut right, |x, length| if length == 0.0 { 0.0 } else { x / length });
    let mut solution = iterate(laplacian, shifts, right, run)?;
    components.centre(&mut solution);
    rescale(&mut solution, |x, length| x * length);
    let inverses: Vec<f32> = shifts.iter().map(|shift| shift.recip()).collect();
    components.spread(&means, &inverses, &mut solution);
    Ok(solution)
}

/// The columns of `residual` are centred, and have unit length or none.
fn iterate(laplacian: &Laplacian, shifts: &[f32], mut residual: Block, run: &Run) -> Result<Block> {
    let (rows, cols) = (residual.rows(), residual.cols());
    let mut shift = [Lanes::splat(1.0); 4];
    bytemuck::cast_slice_mut(&mut shift)[..cols].copy_from_slice(shifts);
    let precondition = |r: Lanes, i: usize, v: usize| r / (shift[v] + laplacian.degrees[i]);
    let target = Lanes::splat((laplacian.tolerance / 2.0).powi(2));

    let [mut solution, mut direction, mut image] = [(); 3].map(|()| Block::zeros(rows, cols));
    let [mut energy, mut step] = [[Lanes::ZERO; 4]; 2];
    let mut has_digits = [Lanes::splat(1.0); 4];
    for _ in 0..MAX_STEPS {
        run.check()?;
        let [squares, next] = update(
            &mut residual,
            &image,
            #[inline(always)]
            |i, v, r, q| {
                *r = *r - q * step[v];
                [*r * *r, precondition(*r, i, v) * *r]
            },
        );
        if !all(squares, |square| square < MOST_GROWTH * MOST_GROWTH) {
            return Err(too_uneven());
        }
        // The plain length of the residual bounds the error, whatever the degrees. A column that
        // has converged stands still.
        let moving = each(|v| squares[v].exceeds(target) * has_digits[v]);
        if all(moving, |moving| moving == 0.0) {
            return Ok(solution);
        }
        let next = each(|v| next[v] * moving[v]);
        let turn = ratio(next, energy);
        energy = next;
        update(
            &mut direction,
            &residual,
            #[inline(always)]
            |i, v, p, r| {
                *p = precondition(r, i, v) + *p * turn[v];
                []
            },
        );
        laplacian.times_into(&direction, &mut image, run)?;
        let [curvature, cancelled] = update(
            &mut image,
            &direction,
            #[inline(always)]
            |i, v, q, p| {
                *q += shift[v] * p;
                [*q * p, p * laplacian.ensemble_degree(i) * p]
            },
        );
        if laplacian.lenient {
            has_digits =
                each(|v| has_digits[v] * curvature[v].exceeds(cancelled[v] * LAST_REMAINDER));
        } else if !all(each(|v| curvature[v] - cancelled[v] * LEAST_REMAINDER), |left| left >= 0.0)
        {
            return Err(too_uneven());
        }
        step = ratio(each(|v| energy[v] * has_digits[v]), curvature);
        update(
            &mut solution,
            &direction,
            #[inline(always)]
            |_, v, z, p| {
                *z += p * step[v];
                []
            },
        );
    }
    Err(Error::Numerical(format!(
        "The graph solver did not converge in {MAX_STEPS} steps. Use less smoothing."
    )))
}

fn too_uneven() -> Error {
    Error::Numerical(
        "Can't smooth this strongly over a graph whose weights differ by so many orders of \
         magnitude. Use less smoothing, or more even weights."
            .into(),
    )
}

fn column_lengths(block: &Block) -> Vec<f32> {
    let mut squares = vec![0.0; block.cols()];
    vectorized!(for i in 0..block.rows() {
        squares.iter_mut().zip(block.row(i)).for_each(|(sum, &x)| *sum += f64::from(x).powi(2));
    });
    squares.iter().map(|sum| sum.sqrt() as f32).collect()
}

fn each(vector: impl Fn(usize) -> Lanes) -> PerColumn {
    std::array::from_fn(vector)
}

fn all(values: PerColumn, holds: impl Fn(f32) -> bool) -> bool {
    values.iter().flat_map(|lanes| lanes.0).all(holds)
}

fn ratio(above: PerColumn, below: PerColumn) -> PerColumn {
    each(|v| above[v].zip(below[v], |a, b| if b > 0.0 { a / b } else { 0.0 }))
}

/// Calls `f(row, vector, target, source)` on every vector, and sums its `N` results by column.
fn update<const N: usize>(
    target: &mut Block,
    source: &Block,
    f: impl Fn(usize, usize, &mut Lanes, Lanes) -> [Lanes; N] + Sync,
) -> [PerColumn; N] {
    let (width, zeros) = (source.width(), [[Lanes::ZERO; 4]; N]);
    let partial = target.tasks_mut().map(|(rows, lanes)| {
        let mut sums = zeros;
        vectorized!(for (i, row) in rows.zip(lanes.chunks_exact_mut(width)) {
            for (v, (value, &other)) in row.iter_mut().zip(source.row_lanes(i)).enumerate() {
                for (sum, term) in sums.iter_mut().zip(f(i, v, value, other)) {
                    sum[v] += term;
                }
            }
        });
        sums
    });
    let partial: Vec<_> = partial.collect();
    partial
        .iter()
        .fold(zeros, |total, sums| std::array::from_fn(|k| each(|v| total[k][v] + sums[k][v])))
}
