//! JGR-NMF: minimises `‖X - H W'‖² + tr(H' L H)` over non-negative `H` and `W`.

use faer::Mat;
use rayon::prelude::*;

use super::{graphpca, Convergence, Factorization, Stopping};
use crate::linalg::inner;
use crate::matrix::Operator;
use crate::prefetch::Prefetcher;
use crate::run::patch_sample;
use crate::simd::{add_scaled, dot, vectorized, Lanes, LANES};
use crate::solve::Laplacian;
use crate::{sparse, Block, Result, Run};

/// The products with `X` cost the most, so each is followed by several cheap sweeps.
const SWEEPS: usize = 3;

/// A tissue of more than twice this many spots is first fitted on patches that hold this many.
const PATCH_SPOTS: usize = 25_000;
const PATCH_LENGTH: usize = 256;
/// Along the curve, spots further apart than this are seldom neighbours in space.
const NEARBY: usize = 4096;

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
    let start = if x.n_spots() > 2 * PATCH_SPOTS {
        start_from_patches(x, laplacian, rank, stopping, run)?
    } else {
        [Block::zeros(x.n_spots(), rank), leading_parts(x, rank, run)?]
    };
    alternate(x, laplacian, start, stopping, run)
}

fn alternate(
    x: &Operator,
    laplacian: &Laplacian,
    [mut h, mut w]: [Block; 2],
    stopping: Stopping,
    run: &Run,
) -> Result<Factorization> {
    let objective = Objective { squared_norm: x.squared_norm(), laplacian };
    let mut scratch = Block::zeros(h.rows(), h.cols());
    let mut convergence = Convergence::default();
    loop {
        run.progress(convergence.objective.len(), stopping.max_iter)?;
        let (projected, gram_w) = (x.times(&w), w.cross(&w));
        update_scores(&mut h, &mut scratch, &projected, &gram_w, laplacian);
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
    let [mut h, mut scratch] = [(); 2].map(|()| Block::zeros(x.n_spots(), w.cols()));
    for _ in 0..200 {
        run.check()?;
        let mut change = h.clone();
        update_scores(&mut h, &mut scratch, &projected, &gram_w, laplacian);
        change.add_scaled(-1.0, &h);
        if change.dot(&change) <= 1e-7 * h.dot(&h) {
            break;
        }
    }
    Ok(h)
}

/// `projected` is `X W`, and `gram` is `W' W`.
fn update_scores(
    h: &mut Block,
    scratch: &mut Block,
    projected: &Block,
    gram: &Mat<f64>,
    laplacian: &Laplacian,
) {
    let coupling = Block::from_mat(gram.as_ref());
    // One sweep for each look at the neighbours: with more, the objective could rise.
    let (looks, sweeps) = if laplacian.is_zero() { (1, SWEEPS) } else { (SWEEPS, 1) };
    for _ in 0..looks {
        update_spots(h, scratch, projected, &coupling, laplacian, sweeps);
        std::mem::swap(h, scratch);
    }
}

/// `H` and `W` to start a large tissue from. Most iterations go to the slow drift of `W`, which
/// patches show as well as the whole. The fit to smoothed spots is then close to the best `H`.
fn start_from_patches(
    x: &Operator,
    laplacian: &Laplacian,
    rank: usize,
    stopping: Stopping,
    run: &Run,
) -> Result<[Block; 2]> {
    let spots = patch_sample(x.n_spots(), PATCH_SPOTS, PATCH_LENGTH);
    let among = Laplacian::new(sparse::among(&laplacian.graph, &spots)?);
    let strict = Stopping { tolerance: stopping.tolerance / 10.0, ..stopping };
    let w = constrained(&x.select_spots(&spots)?, &among, rank, strict, run)?.loadings;

    let nearby = sparse::from_rows(laplacian.graph.shape(), run, |i, row| {
        let edges = sparse::entries(&laplacian.graph, i).filter(|edge| edge.0.abs_diff(i) < NEARBY);
        row.extend(edges.map(|(j, weight)| (j as u32, weight)));
    })?;
    let smoothed = Laplacian::new(nearby).rough(true).smooth(x.times(&w), run)?;
    let [zeros, mut h] = [(); 2].map(|()| Block::zeros(x.n_spots(), rank));
    let coupling = Block::from_mat(w.cross(&w).as_ref());
    update_spots(&zeros, &mut h, &smoothed, &coupling, &graphpca::no_graph(x.n_spots()), 20);
    Ok([h, w])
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

/// Spots that are updated together. Four vectors keep the processor's adders busy.
type Group = [Lanes; 4];
const GROUP: usize = 4 * LANES;

#[inline(always)]
fn entry(group: &mut Group, spot: usize) -> &mut f32 {
    &mut bytemuck::cast_mut::<_, [f32; GROUP]>(group)[spot]
}

/// Writes to `next` each spot's row `h` after lowering `h' (G + d I) h - 2 target' h`, where `d` is
/// its degree, and its target is its row of `X W` plus the pull of its neighbours.
fn update_spots(
    h: &Block,
    next: &mut Block,
    projected: &Block,
    coupling: &Block,
    laplacian: &Laplacian,
    sweeps: usize,
) {
    let (rank, width, ahead) = (h.cols(), h.width(), Prefetcher::new());
    next.tasks_mut().for_each(|(rows, lanes)| {
        let [mut values, mut targets] = [(); 2].map(|()| vec![Group::default(); rank]);
        vectorized!(
            for (first, group) in rows.step_by(GROUP).zip(lanes.chunks_mut(GROUP * width)) {
                for (i, row) in (first..).zip(group.chunks_exact_mut(width)) {
                    ahead.later_neighbours(&laplacian.graph, h.lanes(), width, i);
                    ahead.later_row(projected.lanes(), width, i);
                    sparse::gather(sparse::row(&laplacian.graph, i), h.lanes(), row);
                    add_scaled(row, 1.0, projected.row_lanes(i));
                }
                let group: &mut [f32] = bytemuck::cast_slice_mut(group);
                let mut degrees = Group::default();
                for (spot, row) in group.chunks_exact(width * LANES).enumerate() {
                    *entry(&mut degrees, spot) = laplacian.degrees[first + spot];
                    values
                        .iter_mut()
                        .zip(h.row(first + spot))
                        .for_each(|(all, &x)| *entry(all, spot) = x);
                    targets.iter_mut().zip(row).for_each(|(all, &x)| *entry(all, spot) = x);
                }
                descend(&mut values, &targets, degrees, coupling, sweeps);
                for (spot, row) in group.chunks_exact_mut(width * LANES).enumerate() {
                    row.iter_mut().zip(&mut values).for_each(|(x, all)| *x = *entry(all, spot));
                }
            }
        );
    });
}

/// Coordinate descent on a group of spots, with one entry of `values` and `targets` per factor.
#[inline(always)]
fn descend(
    values: &mut [Group],
    targets: &[Group],
    degrees: Group,
    coupling: &Block,
    sweeps: usize,
) {
    for k in (0..values.len()).cycle().take(sweeps * values.len()) {
        let mut fitted = values[k];
        for v in 0..4 {
            fitted[v] = fitted[v] * degrees[v];
        }
        for (value, &overlap) in values.iter().zip(coupling.row(k)) {
            for v in 0..4 {
                fitted[v] += value[v] * overlap;
            }
        }
        for v in 0..4 {
            let step =
                (targets[k][v] - fitted[v]).zip(degrees[v] + coupling.row(k)[k], |a, b| a / b);
            values[k][v] = (values[k][v] + step).max(Lanes::ZERO);
        }
    }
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
    use crate::testing::{
        dense, random_block, random_counts, random_graph, seeded, shifted_laplacian,
    };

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

    #[test]
    fn a_large_tissue_is_fitted_in_few_passes_and_as_well_as_from_scratch() {
        let (n, run) = (2 * PATCH_SPOTS + 1, Run::new(0));
        let noise = random_block(n, 12, 1);
        let marked = |i: usize, j: usize| f32::from(i / 3000 % 3 == j % 3);
        let x = Operator::Dense(Block::from_fn(n, 12, |i, j| marked(i, j) + noise.row(i)[j].abs()));
        let ring = sparse::from_rows((n, n), &run, |i, row| {
            row.extend([1, n - 1].map(|step| (((i + step) % n) as u32, 2.0)));
        })
        .unwrap();
        let (laplacian, stopping) =
            (Laplacian::new(ring), Stopping { max_iter: 200, tolerance: 1e-4 });
        let warm = constrained(&x, &laplacian, 3, stopping, &run).unwrap().convergence.objective;
        let start = [Block::zeros(n, 3), leading_parts(&x, 3, &run).unwrap()];
        let cold = alternate(&x, &laplacian, start, stopping, &run).unwrap().convergence.objective;
        assert!(warm.len() < cold.len(), "{warm:?} {cold:?}");
        assert!(warm[warm.len() - 1] < cold[cold.len() - 1] * (1.0 + 1e-4), "{warm:?} {cold:?}");
    }
}
