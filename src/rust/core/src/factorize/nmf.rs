//! JGR-NMF: minimises `‖X - H W'‖² + tr(H' L H)` over non-negative `H` and `W`.

use faer::Mat;
use rayon::prelude::*;

use super::{graphpca, Convergence, Factorization, Stopping};
use crate::linalg::inner;
use crate::matrix::Operator;
use crate::simd::{add_scaled, dot, vectorized, Lanes, LANES};
use crate::solve::Laplacian;
use crate::{sparse, Block, Result, Run};

/// The products with `X` cost the most, so each is followed by several cheap sweeps.
const SWEEPS: usize = 3;

/// The objective, from products that an iteration has at hand.
struct Objective<'a> {
    squared_norm: f64,
    laplacian: &'a Laplacian,
}

impl Objective<'_> {
    /// `projected` is `X W`, and `grams` are `H' H` and `W' W`.
    fn at(&self, h: &Block, projected: &Block, grams: [&Mat<f64>; 2], run: &Run) -> Result<f64> {
        let error = self.squared_norm - 2.0 * h.dot(projected)
            + inner(grams[0].as_ref(), grams[1].as_ref());
        Ok(error.max(0.0) + self.laplacian.roughness(h, run)?)
    }
}

/// The paper's Algorithm 1: updates (19) and (20), until no entry of `H` moves by the tolerance.
pub fn published(
    x: &Operator,
    laplacian: &Laplacian,
    start: [Block; 2],
    stopping: Stopping,
    run: &Run,
) -> Result<Factorization> {
    // Entries that decay towards zero stop short of the slow subnormal range.
    let update = |value: &mut f32, above: f32, below: f32| {
        *value = (*value * above / below.max(1e-30)).max(1e-16)
    };
    let objective = Objective { squared_norm: x.squared_norm(), laplacian };
    let [mut h, mut w] = start;
    let mut convergence = Convergence::default();
    let mut gram_h = h.cross(&h);
    while !convergence.converged && convergence.objective.len() < stopping.max_iter {
        run.progress(convergence.objective.len(), stopping.max_iter)?;
        let (above, below) =
            (x.transpose_times(&h, run)?, w.times(&Block::from_mat(gram_h.as_ref())));
        w.update_rows(|i, row| {
            (0..row.len()).for_each(|k| update(&mut row[k], above.row(i)[k], below.row(i)[k]))
        });

        let (projected, gram_w) = (x.times(&w), w.cross(&w));
        let (pull, below) =
            (sparse::times(&laplacian.graph, &h), h.times(&Block::from_mat(gram_w.as_ref())));
        let mut change = h.clone();
        h.update_rows(|i, row| {
            for (k, value) in row.iter_mut().enumerate() {
                update(
                    value,
                    projected.row(i)[k] + pull.row(i)[k],
                    below.row(i)[k] + laplacian.degrees[i] * *value,
                );
            }
        });
        change.add_scaled(-1.0, &h);
        gram_h = h.cross(&h);
        convergence.converged = f64::from(change.as_faer().norm_max()) < stopping.tolerance;
        convergence.objective.push(objective.at(&h, &projected, [&gram_h, &gram_w], run)?);
    }
    Ok(Factorization { embedding: h, loadings: w, convergence })
}

/// Coordinate descent with the columns of `W` held at unit length, which gives the problem a
/// minimiser. Each step lowers the objective.
pub fn constrained(
    x: &Operator,
    laplacian: &Laplacian,
    rank: usize,
    stopping: Stopping,
    run: &Run,
) -> Result<Factorization> {
    let objective = Objective { squared_norm: x.squared_norm(), laplacian };
    let mut w = leading_parts(x, rank, run)?;
    let [mut h, mut pull] = [(); 2].map(|()| Block::zeros(x.n_spots(), rank));
    let mut convergence = Convergence::default();
    loop {
        run.progress(convergence.objective.len(), stopping.max_iter)?;
        let (projected, gram_w) = (x.times(&w), w.cross(&w));
        update_scores(&mut h, &mut pull, &projected, &gram_w, laplacian);
        let gram_h = h.cross(&h);
        let value = objective.at(&h, &projected, [&gram_h, &gram_w], run)?;
        if convergence.record(value, stopping.tolerance)
            || convergence.objective.len() == stopping.max_iter
        {
            return Ok(Factorization { embedding: h, loadings: w, convergence });
        }
        w = update_loadings(&w, &x.transpose_times(&h, run)?, &gram_h);
    }
}

/// `H` for given loadings, as a new section needs.
pub fn scores(x: &Operator, laplacian: &Laplacian, w: &Block, run: &Run) -> Result<Block> {
    let (projected, gram_w) = (x.times(w), w.cross(w));
    let [mut h, mut pull] = [(); 2].map(|()| Block::zeros(x.n_spots(), w.cols()));
    for _ in 0..200 {
        run.check()?;
        let mut change = h.clone();
        update_scores(&mut h, &mut pull, &projected, &gram_w, laplacian);
        change.add_scaled(-1.0, &h);
        if change.dot(&change) <= 1e-7 * h.dot(&h) {
            break;
        }
    }
    Ok(h)
}

/// `projected` is `X W`, `gram` is `W' W`, and `pull` is scratch space.
fn update_scores(
    h: &mut Block,
    pull: &mut Block,
    projected: &Block,
    gram: &Mat<f64>,
    laplacian: &Laplacian,
) {
    let coupling = Block::from_mat(gram.as_ref());
    if laplacian.is_zero() {
        return update_spots(h, projected, &coupling, &laplacian.degrees, SWEEPS);
    }
    // One sweep for each look at the neighbours: with more, the objective could rise.
    for _ in 0..SWEEPS {
        sparse::times_into(&laplacian.graph, h, pull);
        pull.add_scaled(1.0, projected);
        update_spots(h, pull, &coupling, &laplacian.degrees, 1);
    }
}

/// A start that owes nothing to chance: the stronger-signed part of each singular vector (NNDSVD).
fn leading_parts(x: &Operator, rank: usize, run: &Run) -> Result<Block> {
    let vectors = graphpca::loadings(x, &graphpca::no_graph(x.n_spots()), rank, 1e-3, run)?.vectors;
    let scores = x.times(&Block::from_mat(vectors.as_ref()));
    let mut parts = Mat::zeros(vectors.nrows(), rank);
    for (k, vector) in vectors.col_iter().enumerate() {
        let part = |sign: f64| faer::Col::from_fn(vector.nrows(), |j| (sign * vector[j]).max(0.0));
        let spots = |sign: f64| {
            scores
                .view()
                .column(k)
                .fold(0.0, |sum, &x| sum + (sign * f64::from(x)).max(0.0).powi(2))
        };
        let strength = |sign: f64| part(sign).squared_norm_l2() * spots(sign);
        // The largest entry is positive, so the positive part is never empty.
        let part = part(if strength(-1.0) > strength(1.0) { -1.0 } else { 1.0 });
        parts.col_mut(k).copy_from(&part / part.norm_l2());
    }
    Ok(Block::from_mat(parts.as_ref()))
}

/// Lowers `h' (G + d I) h - 2 target' h` for each spot's row `h` and degree `d`, sixteen spots at a time.
fn update_spots(h: &mut Block, targets: &Block, coupling: &Block, degrees: &[f32], sweeps: usize) {
    let (rank, width) = (h.cols(), h.width());
    h.tasks_mut().for_each(|(rows, lanes)| {
        let (mut values, mut target) = (vec![Lanes::ZERO; rank], vec![Lanes::ZERO; rank]);
        for (first, tile) in rows.step_by(LANES).zip(lanes.chunks_mut(LANES * width)) {
            let tile: &mut [f32] = bytemuck::cast_slice_mut(tile);
            let mut degree = Lanes::ZERO;
            for (lane, row) in tile.chunks_exact(width * LANES).enumerate() {
                degree.0[lane] = degrees[first + lane];
                values.iter_mut().zip(row).for_each(|(vector, &x)| vector.0[lane] = x);
                target
                    .iter_mut()
                    .zip(targets.row(first + lane))
                    .for_each(|(vector, &x)| vector.0[lane] = x);
            }
            vectorized!(for k in (0..rank).cycle().take(sweeps * rank) {
                let mut fitted = degree * values[k];
                for (&value, &overlap) in values.iter().zip(coupling.row(k)) {
                    fitted += value * overlap;
                }
                let step = (target[k] - fitted).zip(degree + coupling.row(k)[k], |a, b| a / b);
                values[k] = (values[k] + step).max(Lanes::ZERO);
            });
            for (lane, row) in tile.chunks_exact_mut(width * LANES).enumerate() {
                row.iter_mut().zip(&values).for_each(|(x, vector)| *x = vector.0[lane]);
            }
        }
    });
}

/// Sets each column of `W` in turn to the best non-negative unit vector. `targets` is `X' H`.
fn update_loadings(w: &Block, targets: &Block, gram: &Mat<f64>) -> Block {
    let (rank, mut columns, targets) = (w.cols(), w.transpose(), targets.transpose());
    let mut best = vec![Lanes::ZERO; columns.width()];
    vectorized!(for k in (0..rank).cycle().take(SWEEPS * rank) {
        // Scaled, so that its square stays within single precision.
        let scale = 1.0 / gram[(k, k)].max(1e-30);
        best.fill(Lanes::ZERO);
        add_scaled(&mut best, scale as f32, targets.row_lanes(k));
        for other in (0..rank).filter(|&other| other != k) {
            add_scaled(&mut best, (-scale * gram[(k, other)]) as f32, columns.row_lanes(other));
        }
        for value in &mut best {
            *value = value.max(Lanes::ZERO);
        }
        let length = dot(&best, &best).sqrt();
        if length > 0.0 && length.is_finite() {
            for (value, &best) in columns.row_lanes_mut(k).iter_mut().zip(&best) {
                *value = best * (1.0 / length) as f32;
            }
        }
    });
    columns.transpose()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{dense, random_counts, random_graph, seeded, shifted_laplacian};

    proptest::proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn the_objective_is_as_defined_and_never_rises(n in 8usize..120, m in 8usize..50, rank in 1usize..8, alpha in 0f32..20.0) {
            let (counts, graph) = (dense(&random_counts(n, m, 1)), random_graph(n, 2).map(|w| alpha * w));
            let penalty = shifted_laplacian(&dense(&graph), 0.0);
            let (x, stopping) = (Operator::Dense(Block::from_mat(counts.as_ref())), Stopping { max_iter: 30, tolerance: 0.0 });
            let fit = constrained(&x, &Laplacian::new(graph), rank, stopping, &Run::new(0)).unwrap();
            let (h, w, trace) = (fit.embedding.to_mat(), fit.loadings.to_mat(), fit.convergence.objective);
            let plain = (&counts - &h * w.transpose()).squared_norm_l2() + inner(h.as_ref(), (penalty * &h).as_ref());
            assert!((trace[trace.len() - 1] / plain - 1.0).abs() < 1e-4);
            assert!(trace.is_sorted_by(|earlier, later| *later <= earlier * (1.0 + 1e-5)));
            assert!(w.col_iter().all(|column| (column.norm_l2() - 1.0).abs() < 1e-5 && column.min() >= Some(0.0)));
        }
    }
}
