//! SMODEL: minimises `Σ_v α_v ‖X_v - P B_v'‖² + tr(P' L P)` over one embedding `P` for all views.

use faer::Mat;

use super::{Convergence, Stopping};
use crate::linalg::{
    fix_signs, inner, nearest_orthonormal, pseudo_inverse, symmetric_eigen, Eigen,
};
use crate::matrix::Operator;
use crate::solve::Laplacian;
use crate::{Block, Result, Run};

pub struct Integration {
    pub embedding: Block,
    /// `B_v`: features × rank for each view.
    pub loadings: Vec<Block>,
    /// `α_v`.
    pub weights: Vec<f64>,
    pub convergence: Convergence,
}

/// The paper's Eq. 17 to 28, where `B_v = A_v W_v`, starting from each view's `anchors`.
pub fn published(
    views: &[Operator],
    anchors: &[Mat<f64>],
    laplacian: &Laplacian,
    rank: usize,
    stopping: Stopping,
    run: &Run,
) -> Result<Integration> {
    let norms: Vec<f64> = views.iter().map(Operator::squared_norm).collect();
    let mut weights = vec![1.0 / views.len() as f64; views.len()];
    let mut concepts: Vec<Mat<f64>> =
        anchors.iter().map(|a| Mat::identity(a.ncols(), rank)).collect();
    let start =
        anchors.iter().zip(&concepts).map(|(a, w)| Ok(nearest_orthonormal(a.as_ref())? * w));
    let mut loadings = start.collect::<Result<Vec<_>>>()?;
    let project = |loadings: &[Mat<f64>]| {
        views
            .iter()
            .zip(loadings)
            .map(|(x, b)| x.times(&Block::from_mat(b.as_ref())))
            .collect::<Vec<_>>()
    };
    let mut embedding = weighted_sum(&project(&loadings), &weights);
    let mut rotation = Mat::<f64>::identity(rank, rank);
    let mut convergence = Convergence::default();
    loop {
        run.progress(convergence.objective.len(), stopping.max_iter)?;
        let inverse = pseudo_inverse(embedding.cross(&embedding).as_ref())?;
        let mut coupling = Mat::zeros(rank, rank);
        for (v, x) in views.iter().enumerate() {
            let product = x.transpose_times(&embedding, run)?.to_mat();
            // Eq. 19. The product has rank k, so the SVD is taken in the span of W's columns.
            let span = concepts[v].qr().compute_thin_Q();
            let anchors =
                nearest_orthonormal((&product * concepts[v].transpose() * &span).as_ref())?;
            let within_span = anchors.transpose() * product * &inverse;
            loadings[v] = anchors * &within_span;
            concepts[v] = span * within_span; // Eq. 22
            coupling += concepts[v].transpose() * &concepts[v] * weights[v];
        }
        // Eq. 24 is one shifted system for each eigenvector of the coupling. The concepts stay in that
        // basis: their scales differ so widely that mixing them would drown the small ones.
        let Eigen { values, vectors } = symmetric_eigen(coupling.as_ref())?;
        let shifts: Vec<f32> =
            values.iter().map(|value| value.max(1e-14 * values[0]).max(1e-30) as f32).collect();
        concepts
            .iter_mut()
            .chain(&mut loadings)
            .chain([&mut rotation])
            .for_each(|factor| *factor = &*factor * &vectors);
        let projected = project(&loadings);
        embedding = laplacian.solve(&shifts, weighted_sum(&projected, &weights), run)?;

        let gram = embedding.cross(&embedding);
        let mut objective = laplacian.roughness(&embedding, run)?;
        for (v, concepts) in concepts.iter().enumerate() {
            let fitted = inner(gram.as_ref(), (concepts.transpose() * concepts).as_ref());
            let error = residual_norm(norms[v], embedding.dot(&projected[v]), fitted);
            weights[v] = 1.0 / (2.0 * error); // Eq. 28
            objective += error;
        }
        if convergence.record(objective, stopping.tolerance)
            || convergence.objective.len() == stopping.max_iter
        {
            let embedding = embedding.times(&Block::from_mat(rotation.transpose()));
            let loadings = loadings
                .iter()
                .map(|b| Block::from_mat((b * rotation.transpose()).as_ref()))
                .collect();
            return Ok(Integration { embedding, loadings, weights, convergence });
        }
    }
}

fn weighted_sum(blocks: &[Block], weights: &[f64]) -> Block {
    let mut sum = Block::zeros(blocks[0].rows(), blocks[0].cols());
    blocks.iter().zip(weights).for_each(|(block, &weight)| sum.add_scaled(weight as f32, block));
    sum
}

/// `‖X - F‖` from `‖X‖²`, `⟨X, F⟩` and `‖F‖²`, floored so that a perfect fit has a finite weight.
fn residual_norm(squared_norm: f64, overlap: f64, fitted: f64) -> f64 {
    (squared_norm - 2.0 * overlap + fitted).max(1e-6 * squared_norm).max(1e-30).sqrt()
}

/// Fixes the scale by `Σ_v α_v B_v' B_v = I`, which makes each step GraphPCA on the weighted views.
///
/// `stacked` holds the views side by side, `widths` columns each. The weights are Eq. 28's, times
/// `priors`, and sum to one. `K` does not depend on them, so the graph is solved only once.
pub fn constrained(
    stacked: &Block,
    widths: &[usize],
    priors: &[f64],
    laplacian: &Laplacian,
    rank: usize,
    stopping: Stopping,
    run: &Run,
) -> Result<Integration> {
    let smoothed = laplacian.smooth(stacked.clone(), run)?;
    let (plain, once, twice) =
        (stacked.cross(stacked), stacked.cross(&smoothed), smoothed.cross(&smoothed));
    let view_of: Vec<usize> =
        widths.iter().enumerate().flat_map(|(v, &width)| vec![v; width]).collect();
    let size = view_of.len();
    let mut norms = vec![0.0; widths.len()];
    (0..size).for_each(|j| norms[view_of[j]] += plain[(j, j)]);

    let mut weights = summing_to_one(priors.to_vec());
    let mut convergence = Convergence::default();
    loop {
        let root = |j: usize| weights[view_of[j]].sqrt();
        let eigen = symmetric_eigen(
            Mat::from_fn(size, size, |i, j| root(i) * once[(i, j)] * root(j)).as_ref(),
        )?;
        let mut vectors = eigen.vectors.subcols(0, rank).to_owned();
        fix_signs(&mut vectors);
        // The embedding is `smoothed * mix`. Going through `overlaps` avoids dividing by a weight.
        let mix = Mat::from_fn(size, rank, |j, k| root(j) * vectors[(j, k)]);
        let (overlaps, gram) = (&once * &mix, mix.transpose() * &twice * &mix);
        let inverse = |value: f64| if value > 1e-9 * eigen.values[0] { 1.0 / value } else { 0.0 };
        let stacked_loadings =
            Mat::from_fn(size, rank, |j, k| overlaps[(j, k)] * inverse(eigen.values[k]));
        let rows_of = |v: usize| (widths[..v].iter().sum::<usize>(), widths[v]);
        let loadings_of = |v: usize| stacked_loadings.subrows(rows_of(v).0, rows_of(v).1);

        let total: f64 = weights.iter().zip(&norms).map(|(weight, norm)| weight * norm).sum();
        let objective = (total - eigen.values[..rank].iter().sum::<f64>()).max(0.0);
        if convergence.record(objective, stopping.tolerance)
            || convergence.objective.len() == stopping.max_iter
        {
            let loadings = (0..widths.len()).map(|v| Block::from_mat(loadings_of(v))).collect();
            let embedding = smoothed.times(&Block::from_mat(mix.as_ref()));
            return Ok(Integration { embedding, loadings, weights, convergence });
        }
        let reweigh = |v: usize| {
            let (b, (first, width)) = (loadings_of(v), rows_of(v));
            let fitted = inner(gram.as_ref(), (b.transpose() * b).as_ref());
            priors[v] / residual_norm(norms[v], inner(b, overlaps.subrows(first, width)), fitted)
        };
        weights = summing_to_one((0..widths.len()).map(reweigh).collect());
    }
}

fn summing_to_one(values: Vec<f64>) -> Vec<f64> {
    let total: f64 = values.iter().sum();
    values.iter().map(|value| value / total).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, dense, random_block, random_graph, shifted_laplacian};

    #[test]
    fn the_published_embedding_solves_its_sylvester_equation() {
        let (graph, x) = (random_graph(90, 1), random_block(90, 12, 2));
        let (penalty, values) = (shifted_laplacian(&dense(&graph), 0.0), x.to_mat());
        let (anchors, once) =
            ([random_block(12, 8, 3).to_mat()], Stopping { max_iter: 1, tolerance: 0.0 });
        let fit = published(
            &[Operator::Dense(x)],
            &anchors,
            &Laplacian::new(graph),
            5,
            once,
            &Run::new(0),
        )
        .unwrap();
        let (p, b) = (fit.embedding.to_mat(), fit.loadings[0].to_mat());
        assert_close(&(&p * b.transpose() * &b + penalty * &p), &(values * b), 1e-3);
    }
}
