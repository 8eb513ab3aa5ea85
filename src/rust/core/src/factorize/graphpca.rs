//! GraphPCA: with `K = (I + L)⁻¹`, the loadings are the top eigenvectors of `X' K X`, and the
//! embedding is `K X W`. With no graph it is PCA.

use faer::Mat;
use rand::Rng;

use crate::linalg::{fix_signs, symmetric_eigen};
use crate::matrix::{Derived, Operator};
use crate::run::even_sample;
use crate::simd::LANES;
use crate::solve::{decompose, is_small, lanczos, Laplacian, Spectrum};
use crate::{Block, Result, Run, Sparse};

pub fn loadings(
    x: &Operator,
    laplacian: &Laplacian,
    rank: usize,
    tolerance: f64,
    run: &Run,
) -> Result<Spectrum> {
    if is_small(x.n_features(), rank, run) {
        return decompose(&gram(x, laplacian, run)?, rank);
    }
    // Random over spots, not features, so that the order of the features does not matter.
    let start = x.transpose_times(&noise(x.n_spots(), run), run)?;
    let apply = |block: &Block| x.transpose_times(&laplacian.smooth(x.times(block), run)?, run);
    lanczos(start, rank, tolerance, apply, run)
}

/// `X' K X`. It adds up over sections, which is how a cohort is fitted.
pub fn gram(x: &Operator, laplacian: &Laplacian, run: &Run) -> Result<Block> {
    let size = x.n_features();
    let mut gram = Block::zeros(size, size);
    for (features, panel) in x.panels(2 * LANES) {
        run.progress(features.start, size)?;
        gram.set_columns(features.start, &x.transpose_times(&laplacian.smooth(panel, run)?, run)?);
    }
    Ok(gram)
}

pub fn gram_loadings(gram: &Block, rank: usize, tolerance: f64, run: &Run) -> Result<Spectrum> {
    if is_small(gram.rows(), rank, run) {
        return decompose(gram, rank);
    }
    lanczos(noise(gram.rows(), run), rank, tolerance, |block| Ok(gram.times(block)), run)
}

fn noise(rows: usize, run: &Run) -> Block {
    let (mut rng, mut noise) = (run.rng(0), Block::zeros(rows, LANES));
    (0..rows).for_each(|i| noise.row_mut(i).fill_with(|| rng.random_range(-1.0..1.0)));
    noise
}

/// The Laplacian of `n` spots without edges.
pub fn no_graph(n: usize) -> Laplacian {
    Laplacian::new(Sparse::zero((n, n)))
}

/// The loadings, the squared norm of `X`, and its unsmoothed scores `X W`.
pub type Components = (Spectrum, f64, Block);

pub fn components(
    x: &Operator,
    laplacian: &Laplacian,
    rank: usize,
    tolerance: f64,
    run: &Run,
) -> Result<Components> {
    let spectrum = loadings(x, laplacian, rank, tolerance, run)?;
    let scores = x.times(&Block::from_mat(spectrum.vectors.as_ref()));
    Ok((spectrum, x.squared_norm(), scores))
}

/// The rotation to the principal components of an even sample of `size` rows.
pub fn principal_axes(values: &Block, size: usize) -> Result<Mat<f64>> {
    let mut sample = values.select_rows(&even_sample(values.rows(), size));
    sample.centre();
    let mut axes = symmetric_eigen(sample.cross(&sample).as_ref())?.vectors;
    fix_signs(&mut axes);
    Ok(axes)
}

/// Centred rows of a derived matrix, weighted to stand for all: an even sample that fits in 160 MB,
/// and its means.
fn sample_of(derived: &dyn Derived, run: &Run) -> Result<(Operator, Vec<f32>)> {
    let n = derived.base().n_spots();
    let mut rows =
        derived.rows(&even_sample(n, 40_000_000 / derived.base().n_features().max(1000)), run)?;
    let means = rows.centre();
    let weight = (n as f32 / rows.rows() as f32).sqrt();
    rows.update_rows(|_, row| row.iter_mut().for_each(|x| *x *= weight));
    Ok((Operator::Dense(rows), means))
}

/// Plain principal components, and the features' means on which the scores are centred.
pub fn derived_components(
    derived: &dyn Derived,
    rank: usize,
    tolerance: f64,
    run: &Run,
) -> Result<(Components, Vec<f32>)> {
    let (sample, means) = sample_of(derived, run)?;
    let (spectrum, squared_norm, mut scores) =
        components(&sample, &no_graph(sample.n_spots()), rank, tolerance, run)?;
    if scores.rows() < derived.base().n_spots() {
        let loadings = Block::from_mat(spectrum.vectors.as_ref());
        scores = derived.times(&loadings, run)?;
        scores.shift(-1.0, Block::from_fn(1, means.len(), |_, j| means[j]).times(&loadings).row(0));
    }
    Ok(((spectrum, squared_norm, scores), means))
}

/// The centred `X' X`, and its trace.
pub fn derived_gram(derived: &dyn Derived, run: &Run) -> Result<(Block, f64)> {
    let (sample, _) = sample_of(derived, run)?;
    Ok((gram(&sample, &no_graph(sample.n_spots()), run)?, sample.squared_norm()))
}

#[cfg(test)]
mod tests {
    use faer::linalg::solvers::Solve;

    use super::*;
    use crate::linalg::symmetric_eigen;
    use crate::testing::{
        dense, on_threads, random_block, random_counts, random_graph, shifted_laplacian,
    };
    use crate::Thresholds;

    #[test]
    fn both_routes_reach_the_closed_form() {
        for features in [30, 600] {
            let (x, graph) = (random_block(200, features, 1), random_graph(200, 2));
            let smoothed =
                shifted_laplacian(&dense(&graph), 1.0).partial_piv_lu().solve(x.to_mat());
            let exact =
                symmetric_eigen((x.to_mat().transpose() * smoothed).as_ref()).unwrap().values;
            let found =
                loadings(&Operator::Dense(x), &Laplacian::new(graph), 10, 1e-5, &Run::new(0))
                    .unwrap();
            assert!(found
                .values
                .iter()
                .zip(exact)
                .all(|(found, exact)| (found / exact - 1.0).abs() < 1e-4));
        }
    }

    #[test]
    fn lanczos_gives_the_same_bits_on_any_number_of_threads() {
        // Enough entries for the transposed product to be summed from several tasks.
        let (n, m) = (4000, 200);
        let x = Operator::Sparse { entries: random_counts(n, m, 1), offsets: Block::zeros(0, m) };
        let small = Thresholds { formed_operator: 0, ..Default::default() };
        let (laplacian, run) = (Laplacian::new(random_graph(n, 2)), Run::with_thresholds(0, small));
        let fit = || loadings(&x, &laplacian, 5, 1e-5, &run).unwrap();
        let (one, several) = (on_threads(1, fit), on_threads(3, fit));
        assert!(one.converged && one.traces.len() > 1, "it iterates, and restarts");
        assert_eq!((one.values, one.vectors), (several.values, several.vectors));
    }
}
