//! The loss of a multinomial regression, and its gradient, for an optimiser that calls them often.

use faer::{Mat, MatRef};

use crate::run::ranges;
use crate::{Result, Run};

/// The mean negative log-likelihood of `labels`, and its gradient in the `coefficients`, which are
/// predictors × classes.
pub fn multinomial_loss(
    predictors: MatRef<f64>,
    labels: &[u32],
    coefficients: MatRef<f64>,
    run: &Run,
) -> Result<(f64, Mat<f64>)> {
    let of_piece = |rows: &std::ops::Range<usize>| {
        let predictors = predictors.subrows(rows.start, rows.len());
        let mut scores = coefficients.transpose() * predictors.transpose();
        let mut loss = 0.0;
        for (spot, &label) in labels[rows.clone()].iter().enumerate() {
            let scores = scores.col_as_slice_mut(spot);
            let highest = scores.iter().copied().fold(f64::MIN, f64::max);
            loss += highest - scores[label as usize];
            // Smaller odds change nothing, and subnormal numbers would make the product crawl.
            scores.iter_mut().for_each(|score| *score = (*score - highest).max(-50.0).exp());
            let total: f64 = scores.iter().sum();
            loss += total.ln();
            scores.iter_mut().for_each(|odds| *odds /= total);
            scores[label as usize] -= 1.0;
        }
        Ok((loss, predictors.transpose() * scores.transpose()))
    };
    let (mut loss, mut gradient) = (0.0, Mat::zeros(coefficients.nrows(), coefficients.ncols()));
    run.reduce(&ranges(labels.len(), 1280), of_piece, |piece| {
        loss += piece.0;
        gradient += piece.1;
    })?;
    Ok((loss / labels.len() as f64, gradient / labels.len() as f64))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{random_block, seeded};

    proptest::proptest! {
        #![proptest_config(seeded(16))]

        #[test]
        fn the_gradient_is_the_slope_of_the_loss(n in 1usize..3000, p in 1usize..6, k in 2usize..6) {
            let [x, at, step] = [(n, p, 1), (p, k, 2), (p, k, 3)].map(|(a, b, seed)| random_block(a, b, seed).to_mat());
            let labels: Vec<u32> = (0..n).map(|i| (i % k) as u32).collect();
            let loss = |at: Mat<f64>| multinomial_loss(x.as_ref(), &labels, at.as_ref(), &Run::new(0)).unwrap();
            assert!((loss(&at * 0.0).0 - (k as f64).ln()).abs() < 1e-10);
            let slope = (loss(&at + &step * 1e-5).0 - loss(&at - &step * 1e-5).0) / 2e-5;
            assert!((slope - crate::linalg::inner(loss(at).1.as_ref(), step.as_ref())).abs() < 1e-6);
        }
    }
}
