//! Decompositions of small matrices, in double precision.

use faer::{Mat, MatRef, Side};

use crate::{Error, Result};

/// Eigenvalues from the largest down, with their vectors as columns.
pub struct Eigen {
    pub values: Vec<f64>,
    pub vectors: Mat<f64>,
}

pub fn symmetric_eigen(matrix: MatRef<f64>) -> Result<Eigen> {
    let symmetric = (matrix + matrix.transpose()) * 0.5;
    let eigen =
        symmetric.self_adjoint_eigen(Side::Lower).map_err(|_| failed("An eigendecomposition"))?;
    Ok(Eigen {
        values: eigen.S().column_vector().iter().rev().copied().collect(),
        vectors: eigen.U().reverse_cols().to_owned(),
    })
}

/// A Gram matrix's inverse on the directions that single-precision data can resolve, whatever the
/// scales of its columns, and zero on the rest.
pub fn pseudo_inverse(gram: MatRef<f64>) -> Result<Mat<f64>> {
    let size = gram.nrows();
    let unit = |i: usize| if gram[(i, i)] > 0.0 { gram[(i, i)].powf(-0.5) } else { 0.0 };
    let Eigen { values, vectors } = symmetric_eigen(
        Mat::from_fn(size, size, |i, j| unit(i) * gram[(i, j)] * unit(j)).as_ref(),
    )?;
    let root = |value: f64| if value > 1e-7 * values[0] { value.powf(-0.5) } else { 0.0 };
    let factor = Mat::from_fn(size, size, |i, j| unit(i) * vectors[(i, j)] * root(values[j]));
    Ok(&factor * factor.transpose())
}

/// The matrix with orthonormal columns that is nearest to `matrix`: U V' of its SVD.
pub fn nearest_orthonormal(matrix: MatRef<f64>) -> Result<Mat<f64>> {
    let svd = matrix.thin_svd().map_err(|_| failed("A singular value decomposition"))?;
    Ok(svd.U() * svd.V().transpose())
}

/// The sum of the products of matching entries, which is `tr(a' b)`.
pub fn inner(a: MatRef<f64>, b: MatRef<f64>) -> f64 {
    a.col_iter().zip(b.col_iter()).map(|(a, b)| a.transpose() * b).sum()
}

/// Makes each column's largest entry positive, so that components agree between runs.
pub fn fix_signs(vectors: &mut Mat<f64>) {
    for mut column in vectors.col_iter_mut() {
        let largest = column.as_ref().iter().copied().max_by(|a, b| a.abs().total_cmp(&b.abs()));
        if largest.is_some_and(|value| value < 0.0) {
            column *= -1.0;
        }
    }
}

pub(crate) fn failed(what: &str) -> Error {
    Error::Numerical(format!("{what} failed on values that are too large or not finite."))
}
