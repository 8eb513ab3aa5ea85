//! A tall dense matrix whose rows are padded with zeros to whole vectors.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use ndarray::{Array2, ArrayView2, ShapeBuilder};
use rayon::prelude::*;

use crate::run::ranges;
use crate::simd::{add_scaled, dot, vectorized, Lanes, LANES};

/// Rows per parallel task: enough to outweigh the scheduling, few enough to stay in cache.
pub(crate) const TASK_ROWS: usize = 256;

#[derive(Debug)]
pub struct Block {
    lanes: Array2<Lanes>,
    cols: usize,
}

impl Clone for Block {
    fn clone(&self) -> Self {
        let storage = self.lanes().par_iter().copied().with_min_len(1 << 14).collect();
        Self {
            lanes: Array2::from_shape_vec(self.lanes.dim(), storage).expect("the same shape"),
            cols: self.cols,
        }
    }
}

impl Block {
    pub fn zeros(rows: usize, cols: usize) -> Self {
        let width = cols.div_ceil(LANES).max(1);
        // In parallel, since first touching fresh memory costs more than filling it.
        let storage =
            rayon::iter::repeat_n(Lanes::ZERO, rows * width).with_min_len(1 << 14).collect();
        let lanes = Array2::from_shape_vec((rows, width), storage);
        Self { lanes: lanes.expect("the length fits the shape"), cols }
    }

    pub fn from_rows(rows: usize, cols: usize, fill: impl Fn(usize, &mut [f32]) + Sync) -> Self {
        let mut block = Self::zeros(rows, cols);
        block.update_rows(fill);
        block
    }

    pub fn from_fn(rows: usize, cols: usize, value: impl Fn(usize, usize) -> f32 + Sync) -> Self {
        Self::from_rows(rows, cols, |i, row| {
            row.iter_mut().enumerate().for_each(|(j, entry)| *entry = value(i, j));
        })
    }

    pub fn from_mat(matrix: MatRef<f64>) -> Self {
        Self::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)] as f32)
    }

    pub fn to_mat(&self) -> Mat<f64> {
        Mat::from_fn(self.rows(), self.cols, |i, j| f64::from(self.row(i)[j]))
    }

    pub fn rows(&self) -> usize {
        self.lanes.nrows()
    }

    pub fn cols(&self) -> usize {
        self.cols
    }

    #[inline(always)]
    pub fn row(&self, i: usize) -> &[f32] {
        &bytemuck::cast_slice(self.row_lanes(i))[..self.cols]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, i: usize) -> &mut [f32] {
        let cols = self.cols;
        &mut bytemuck::cast_slice_mut(self.row_lanes_mut(i))[..cols]
    }

    pub fn view(&self) -> ArrayView2<'_, f32> {
        let shape = (self.rows(), self.cols).strides((self.width() * LANES, 1));
        ArrayView2::from_shape(shape, bytemuck::cast_slice(self.lanes())).expect("rows are padded")
    }

    /// Vectors per row.
    #[inline(always)]
    pub(crate) fn width(&self) -> usize {
        self.lanes.ncols()
    }

    #[inline(always)]
    pub(crate) fn lanes(&self) -> &[Lanes] {
        self.lanes.as_slice().expect("a block is contiguous")
    }

    #[inline(always)]
    pub(crate) fn lanes_mut(&mut self) -> &mut [Lanes] {
        self.lanes.as_slice_mut().expect("a block is contiguous")
    }

    #[inline(always)]
    pub(crate) fn row_lanes(&self, i: usize) -> &[Lanes] {
        &self.lanes()[i * self.width()..][..self.width()]
    }

    #[inline(always)]
    pub(crate) fn row_lanes_mut(&mut self, i: usize) -> &mut [Lanes] {
        let width = self.width();
        &mut self.lanes_mut()[i * width..][..width]
    }

    /// Parallel pieces: the rows that each covers, and their storage.
    pub(crate) fn tasks_mut(
        &mut self,
    ) -> impl IndexedParallelIterator<Item = (Range<usize>, &mut [Lanes])> {
        let width = self.width();
        self.lanes_mut().par_chunks_mut(TASK_ROWS * width).enumerate().map(move |(task, lanes)| {
            (task * TASK_ROWS..task * TASK_ROWS + lanes.len() / width, lanes)
        })
    }

    pub fn update_rows(&mut self, update: impl Fn(usize, &mut [f32]) + Sync) {
        let (width, cols) = (self.width(), self.cols);
        self.tasks_mut().for_each(|(rows, lanes)| {
            for (i, row) in rows.zip(lanes.chunks_exact_mut(width)) {
                update(i, &mut bytemuck::cast_slice_mut(row)[..cols]);
            }
        });
    }

    pub fn select_rows(&self, rows: &[usize]) -> Self {
        Self::from_rows(rows.len(), self.cols, |i, row| row.copy_from_slice(self.row(rows[i])))
    }

    pub fn columns(&self, columns: Range<usize>) -> Self {
        Self::from_rows(self.rows(), columns.len(), |i, row| {
            row.copy_from_slice(&self.row(i)[columns.clone()]);
        })
    }

    pub fn set_rows(&mut self, first: usize, values: &Self) {
        let start = first * self.width();
        self.lanes_mut()[start..][..values.lanes().len()].copy_from_slice(values.lanes());
    }

    pub fn set_columns(&mut self, first: usize, values: &Self) {
        self.update_rows(|i, row| row[first..][..values.cols].copy_from_slice(values.row(i)));
    }

    pub fn transpose(&self) -> Self {
        let mut result = Self::zeros(self.cols, self.rows());
        let (rows, cols) = (result.rows(), result.cols);
        as_faer_mut(result.lanes_mut(), rows, cols).copy_from(self.as_faer().transpose());
        result
    }

    /// `self += factor * other`.
    pub fn add_scaled(&mut self, factor: f32, other: &Self) {
        let pieces =
            self.lanes_mut().par_chunks_mut(1 << 13).zip(other.lanes().par_chunks(1 << 13));
        pieces.for_each(|(target, source)| vectorized!(add_scaled(target, factor, source)));
    }

    /// The sum of the products of matching entries.
    pub fn dot(&self, other: &Self) -> f64 {
        let pieces = self.lanes().par_chunks(256).zip(other.lanes().par_chunks(256));
        let sums: Vec<f64> = pieces.with_min_len(16).map(|(a, b)| vectorized!(dot(a, b))).collect();
        sums.iter().sum()
    }

    pub fn column_means(&self) -> Vec<f32> {
        self.means_of(0..self.rows())
    }

    /// The column means of some rows.
    pub fn means_of(&self, rows: impl ExactSizeIterator<Item = usize>) -> Vec<f32> {
        let (mut sums, count) = (vec![0.0; self.cols], rows.len() as f64);
        vectorized!(for i in rows {
            sums.iter_mut().zip(self.row(i)).for_each(|(sum, &value)| *sum += f64::from(value));
        });
        sums.iter().map(|sum| (sum / count) as f32).collect()
    }

    /// Adds `factor * shift` to every row.
    pub fn shift(&mut self, factor: f32, shift: &[f32]) {
        self.update_rows(|_, row| row.iter_mut().zip(shift).for_each(|(x, by)| *x += factor * by));
    }

    /// Subtracts the column means, and returns them.
    pub fn centre(&mut self) -> Vec<f32> {
        let means = self.column_means();
        self.shift(-1.0, &means);
        means
    }

    pub fn as_faer(&self) -> MatRef<'_, f32> {
        let values = bytemuck::cast_slice(self.lanes());
        MatRef::from_row_major_slice(values, self.rows(), self.width() * LANES)
            .subcols(0, self.cols)
    }

    /// `self * right`.
    pub fn times(&self, right: &Self) -> Self {
        let mut result = Self::zeros(self.rows(), right.cols);
        result.add_product(1.0, self.as_faer(), right.as_faer());
        result
    }

    /// `self * right`, in this block's own memory if its rows stay as wide.
    pub fn into_times(mut self, right: &Self) -> Self {
        if right.width() != self.width() {
            return self.times(right);
        }
        let cols = self.cols;
        self.tasks_mut().for_each(|(rows, lanes)| {
            let mut before = lanes.to_vec();
            lanes.fill(Lanes::ZERO);
            let left = as_faer_mut(&mut before, rows.len(), cols);
            let target = as_faer_mut(lanes, rows.len(), right.cols);
            matmul(target, Accum::Add, left, right.as_faer(), 1.0, Par::Seq);
        });
        Self { cols: right.cols, ..self }
    }

    /// `self += factor * left * right`.
    pub fn add_product(&mut self, factor: f32, left: MatRef<f32>, right: MatRef<f32>) {
        let cols = self.cols;
        self.tasks_mut().for_each(|(rows, lanes)| {
            let target = as_faer_mut(lanes, rows.len(), cols);
            let left = left.subrows(rows.start, rows.len());
            matmul(target, Accum::Add, left, right, factor, Par::Seq);
        });
    }

    /// `self' * right`.
    pub fn cross(&self, right: &Self) -> Mat<f64> {
        cross(self.as_faer(), right.as_faer())
    }
}

/// `left' * right` for tall factors. Pieces are summed in double precision.
pub fn cross(left: MatRef<f32>, right: MatRef<f32>) -> Mat<f64> {
    let mut total = Mat::zeros(left.ncols(), right.ncols());
    let piece_rows = (left.nrows() / 8 + 1).clamp(TASK_ROWS, 16 * TASK_ROWS);
    for wave in ranges(left.nrows(), piece_rows).chunks(64) {
        let pieces = wave.par_iter().map(|rows| {
            left.subrows(rows.start, rows.len()).transpose() * right.subrows(rows.start, rows.len())
        });
        for piece in pieces.collect::<Vec<Mat<f32>>>() {
            faer::zip!(&mut total, &piece).for_each(|faer::unzip!(sum, x)| *sum += f64::from(*x));
        }
    }
    total
}

fn as_faer_mut(lanes: &mut [Lanes], rows: usize, cols: usize) -> MatMut<'_, f32> {
    let padded = cols.div_ceil(LANES).max(1) * LANES;
    MatMut::from_row_major_slice_mut(bytemuck::cast_slice_mut(lanes), rows, padded)
        .subcols_mut(0, cols)
}

#[cfg(test)]
mod tests {
    use crate::testing::{assert_close, random_block, seeded};

    proptest::proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn products_match_double_precision(rows in 1usize..700, inner in 1usize..40, cols in 1usize..40) {
            let (a, b) = (random_block(rows, inner, 1), random_block(inner, cols, 2));
            let product = a.times(&b);
            assert_close(&product.to_mat(), &(a.to_mat() * b.to_mat()), 1e-5);
            assert_close(&a.clone().into_times(&b).to_mat(), &product.to_mat(), 1e-6);
            assert_close(&a.cross(&product), &(a.transpose().to_mat() * product.to_mat()), 1e-5);
        }
    }
}
