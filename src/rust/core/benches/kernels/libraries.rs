//! The same work, done by faer and sprs.

use cantons_core::{sparse, Block, Run, Sparse};
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::matrix_free::conjugate_gradient::{
    conjugate_gradient, conjugate_gradient_scratch, CgParams,
};
use faer::matrix_free::eigen::{partial_eigen, partial_eigen_scratch, PartialEigenParams};
use faer::matrix_free::LinOp;
use faer::sparse::{SparseRowMat, SymbolicSparseRowMat};
use faer::{c32, Col, Mat, MatMut, MatRef, Par};
use ndarray::Array2;

pub fn to_faer(matrix: &Sparse) -> SparseRowMat<u32, f32> {
    let starts = matrix.indptr().raw_storage().iter().map(|&start| start as u32).collect();
    let (rows, cols) = matrix.shape();
    let shape =
        SymbolicSparseRowMat::new_checked(rows, cols, starts, None, matrix.indices().into());
    SparseRowMat::new(shape, matrix.data().into())
}

pub fn sprs_times(matrix: &Sparse, right: &Block) -> Array2<f32> {
    let mut product = Array2::zeros((matrix.rows(), right.cols()));
    sprs::prod::csr_mulacc_dense_rowmaj(matrix.view(), right.view(), product.view_mut());
    product
}

pub fn sprs_transpose_times(matrix: &Sparse, right: &Block) -> Array2<f32> {
    let mut product = Array2::zeros((matrix.cols(), right.cols()));
    sprs::prod::csc_mulacc_dense_rowmaj(matrix.transpose_view(), right.view(), product.view_mut());
    product
}

/// `I + L` as a matrix, and the inverse of its diagonal.
pub struct System(SparseRowMat<u32, f32>, Col<f32>);

impl System {
    pub fn new(graph: &Sparse) -> Self {
        let degrees = sparse::row_sums(graph);
        let matrix = sparse::from_rows(graph.shape(), &Run::new(0), |i, row| {
            row.extend(sparse::entries(graph, i).map(|(j, weight)| (j as u32, -weight)));
            row.push((i as u32, 1.0 + degrees[i]));
        });
        Self(to_faer(&matrix.unwrap()), Col::from_fn(graph.rows(), |i| 1.0 / (1.0 + degrees[i])))
    }

    /// Block conjugate gradients, with the core's preconditioner and tolerance.
    pub fn solve(&self, right: MatRef<f32>) -> Mat<f32> {
        let (matrix, inverse) = (self.0.as_ref(), self.1.as_diagonal());
        let params = CgParams { rel_tolerance: 5e-5, max_iters: 20_000, ..Default::default() };
        let scratch = conjugate_gradient_scratch(inverse, matrix, right.ncols(), Par::Seq);
        let (mut solution, mut memory) =
            (Mat::zeros(right.nrows(), right.ncols()), MemBuffer::new(scratch));
        let stack = MemStack::new(&mut memory);
        conjugate_gradient(
            solution.as_mut(),
            inverse,
            matrix,
            right,
            params,
            |_| (),
            Par::Seq,
            stack,
        )
        .unwrap();
        solution
    }
}

/// `X' X`, known by its products.
#[derive(Debug)]
pub struct Gram(pub SparseRowMat<u32, f32>);

impl Gram {
    /// By Arnoldi iteration: on this input, faer 0.24's symmetric solver and its SVD do not end.
    pub fn top_eigenvalues(&self, rank: usize, tolerance: f32) -> Vec<f32> {
        let size = self.0.ncols();
        let (mut vectors, mut values) = (Mat::zeros(size, rank), vec![c32::ZERO; rank]);
        let start = Col::from_fn(size, |i| (i as f32).sin());
        let params = PartialEigenParams { max_restarts: 50, ..Default::default() };
        let mut memory = MemBuffer::new(partial_eigen_scratch(self, rank, Par::Seq, params));
        let stack = MemStack::new(&mut memory);
        partial_eigen(
            vectors.as_mut(),
            &mut values,
            self,
            start.as_ref(),
            tolerance,
            Par::Seq,
            stack,
            params,
        );
        values.iter().map(|value| value.re).collect()
    }
}

impl LinOp<f32> for Gram {
    fn apply_scratch(&self, _: usize, _: Par) -> StackReq {
        StackReq::EMPTY
    }

    fn nrows(&self) -> usize {
        self.0.ncols()
    }

    fn ncols(&self) -> usize {
        self.0.ncols()
    }

    fn apply(&self, mut out: MatMut<f32>, right: MatRef<f32>, _: Par, _: &mut MemStack) {
        out.copy_from(self.0.transpose() * (&self.0 * right));
    }

    fn conj_apply(&self, out: MatMut<f32>, right: MatRef<f32>, par: Par, stack: &mut MemStack) {
        self.apply(out, right, par, stack);
    }
}
