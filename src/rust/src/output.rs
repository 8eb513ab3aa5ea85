//! Results as a job returns them, and their copies in R.

use std::sync::Arc;

use cantons_core::cluster::Assignment;
use cantons_core::factorize::Convergence;
use cantons_core::solve::Spectrum;
use cantons_core::{Block, Sparse};
use extendr_api::prelude::*;
use extendr_api::ToVectorValue;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, ShapeBuilder};
use rayon::prelude::*;
use rayon::ThreadPool;

use crate::memory::advise_huge_pages;
use crate::value::Kept;

pub enum Output {
    Flag(bool),
    Reals(Vec<f64>),
    /// Counted from zero here, and from one in R.
    Indices(Vec<u32>),
    Matrix(Array2<f64>),
    Block(Block),
    Kept(Kept),
    /// Some rows, which go to R without a copy of their own.
    Rows(Arc<Block>, Vec<usize>),
    /// Its rows become the columns of a dgCMatrix, whose slots R receives.
    Sparse(Sparse),
    List(Vec<Output>),
    Named(Vec<(&'static str, Output)>),
}

/// A named list of anything that converts to an [`Output`].
macro_rules! named {
    ($($name:ident = $value:expr),* $(,)?) => {
        $crate::output::Output::Named(vec![$((stringify!($name), $value.into())),*])
    };
}
pub(crate) use named;

macro_rules! conversions {
    ($($type:ty => $convert:expr),* $(,)?) => {$(
        impl From<$type> for Output {
            fn from(value: $type) -> Self {
                $convert(value)
            }
        }
    )*};
}

conversions! {
    bool => Self::Flag,
    f64 => |value| Self::Reals(vec![value]),
    Vec<f64> => Self::Reals,
    Vec<f32> => |values: Vec<f32>| Self::Reals(values.into_iter().map(f64::from).collect()),
    Vec<u32> => Self::Indices,
    Array2<f64> => Self::Matrix,
    faer::Mat<f64> => |mat: faer::Mat<f64>| Self::Matrix(Array2::from_shape_fn(mat.shape(), |at| mat[at])),
    Block => Self::Block,
    Sparse => Self::Sparse,
    Vec<usize> => |places: Vec<usize>| Self::Indices(places.into_iter().map(|i| i as u32).collect()),
    Assignment => |Assignment { labels, confidence }| named!(labels = labels, confidence = confidence),
    Convergence => |Convergence { converged, objective }| named!(converged = converged, objective = objective),
    Spectrum => |Spectrum { values, vectors, converged, traces }| {
        named!(loadings = vectors, values = values, converged = converged, traces = traces)
    },
}

impl<T: Into<Output>> FromIterator<T> for Output {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

impl Output {
    pub fn kept(block: Block) -> Self {
        Self::Kept(Kept::Block(Arc::new(block)))
    }

    /// A block for R, unless the core is to `keep` it.
    pub fn block(block: Block, keep: bool) -> Self {
        if keep {
            Self::kept(block)
        } else {
            Self::Block(block)
        }
    }

    pub fn into_r(self, pool: &ThreadPool) -> Robj {
        match self {
            Self::Flag(flag) => flag.into(),
            Self::Reals(values) => vector(&values, |value| value),
            Self::Indices(indices) => vector(&indices, |index| index as i32 + 1),
            Self::Matrix(values) => rows_of(values.view(), values.nrows(), |i| i, pool),
            Self::Block(block) => rows_of(block.view(), block.rows(), |i| i, pool),
            Self::Rows(block, rows) => rows_of(block.view(), rows.len(), |i| rows[i], pool),
            Self::Kept(kept) => ExternalPtr::new(kept).into(),
            Self::Sparse(sparse) => list!(
                p = vector(sparse.indptr().raw_storage(), |start| start as i32),
                i = vector(sparse.indices(), |index| index as i32),
                x = vector(sparse.data(), f64::from)
            )
            .into(),
            Self::List(items) => List::from_values(
                items.into_iter().map(|item| item.into_r(pool)).collect::<Vec<_>>(),
            )
            .into(),
            Self::Named(items) => List::from_pairs(
                items.into_iter().map(|(name, item)| (name, item.into_r(pool))).collect::<Vec<_>>(),
            )
            .into(),
        }
    }
}

pub fn vector<T: Copy, R: ToVectorValue>(values: &[T], convert: impl Fn(T) -> R) -> Robj {
    values.iter().map(|&value| convert(value)).collect_robj()
}

/// `fill` writes some rows of the result, given the number of the first.
fn matrix(
    (rows, cols): (usize, usize),
    pool: &ThreadPool,
    fill: impl Fn(usize, ArrayViewMut2<f64>) + Sync,
) -> Robj {
    // The layouts differ, so the copy goes by strips that fit in the cache.
    const STRIP: usize = 512;
    let mut result = RMatrix::<f64>::new(rows, cols);
    advise_huge_pages(result.data_mut().as_mut_ptr().cast(), rows * cols * size_of::<f64>());
    let mut target =
        ArrayViewMut2::from_shape((rows, cols).f(), result.data_mut()).expect("the same shape");
    let strips: Vec<_> = target.axis_chunks_iter_mut(Axis(0), STRIP).enumerate().collect();
    pool.install(|| {
        strips
            .into_par_iter()
            .with_min_len(8)
            .for_each(|(number, strip)| fill(number * STRIP, strip))
    });
    result.into()
}

/// The matrix whose row `i` is row `row(i)` of `values`.
fn rows_of<T: Copy + Into<f64> + Sync>(
    values: ArrayView2<T>,
    count: usize,
    row: impl Fn(usize) -> usize + Sync,
    pool: &ThreadPool,
) -> Robj {
    matrix((count, values.ncols()), pool, |first, mut strip| {
        for (j, column) in strip.columns_mut().into_iter().enumerate() {
            for (i, to) in column.into_iter().enumerate() {
                *to = values[(row(first + i), j)].into();
            }
        }
    })
}
