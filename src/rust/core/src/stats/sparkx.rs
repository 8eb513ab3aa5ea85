//! The statistics of SPARK-X (Zhu, Sun and Zhou 2021), for one section.

use std::f64::consts::TAU;

use faer::Mat;

use crate::linalg::pseudo_inverse;
use crate::matrix::{Column, Source};
use crate::run::even_sample;
use crate::simd::vectorized;
use crate::sparse::scatter;
use crate::{Block, Result, Run};

/// The coordinates themselves, five Gaussian transforms and five cosine ones.
const KERNELS: usize = 11;

/// Features × kernels of `n R²`, from regressing each feature on each transform of the `axes`, and
/// each kernel's degrees of freedom. Without spatial pattern they are χ² distributed.
pub fn sparkx(source: &Source, axes: &[Vec<f64>], run: &Run) -> Result<(Mat<f64>, Vec<f64>)> {
    let (n, m, dims) = (source.n_spots, source.n_features, axes.len());
    let covariates = covariates(axes);
    let width = covariates.cols();
    let start = || (Block::zeros(m, width), vec![[0.0; 2]; m], Vec::new());
    let step = |(products, moments, counts): &mut (Block, Vec<[f64; 2]>, Vec<f32>),
                column: Column| {
        counts.clear();
        counts.extend(column.values.iter().map(|&x| x as f32));
        vectorized!(scatter(
            (column.features, counts),
            covariates.row_lanes(column.spot),
            products.lanes_mut()
        ));
        for (&g, x) in column.features.iter().zip(column.values) {
            let [sum, squares] = &mut moments[g as usize];
            (*sum, *squares) = (*sum + x, *squares + x * x);
        }
    };
    let (mut products, mut moments) = (Block::zeros(m, width), vec![[0.0; 2]; m]);
    source.fold(run, start, step, |task| {
        products.add_scaled(1.0, &task.0);
        moments
            .as_flattened_mut()
            .iter_mut()
            .zip(task.1.as_flattened())
            .for_each(|(total, x)| *total += x);
    })?;

    let (gram, products) = (covariates.cross(&covariates), products.to_mat());
    let (mut statistics, mut freedom) = (Mat::zeros(m, KERNELS), Vec::new());
    for kernel in 0..KERNELS {
        let gram = gram.submatrix(kernel * dims, kernel * dims, dims, dims);
        let (inverse, products) = (pseudo_inverse(gram)?, products.subcols(kernel * dims, dims));
        freedom.push((&inverse * gram).diagonal().column_vector().sum().round());
        let solved = products * inverse;
        for (g, [sum, squares]) in moments.iter().enumerate() {
            let variation = squares - sum * sum / n as f64;
            if variation > 1e-10 * squares {
                statistics[(g, kernel)] =
                    n as f64 * (solved.row(g) * products.row(g).transpose()) / variation;
            }
        }
    }
    Ok((statistics, freedom))
}

/// Spots × (kernels × axes), centred. The scales are quantiles of the distance from the centre.
fn covariates(axes: &[Vec<f64>]) -> Block {
    let n = axes[0].len();
    let describe = |axis: &Vec<f64>| {
        let mean = axis.iter().sum::<f64>() / n as f64;
        let mut offsets: Vec<f64> =
            even_sample(n, 50_000).iter().map(|&i| (axis[i] - mean).abs()).collect();
        offsets.sort_unstable_by(f64::total_cmp);
        let quantile = |fifth: u32| {
            let place = f64::from(fifth) / 5.0 * (offsets.len() - 1) as f64;
            offsets[place as usize] * (1.0 - place.fract())
                + offsets[place.ceil() as usize] * place.fract()
        };
        // An axis that is constant, but for rounding, has no scale.
        (
            mean,
            [1, 2, 3, 4, 5].map(quantile).map(|scale| {
                if scale > 1e-12 * mean.abs() {
                    1.0 / scale
                } else {
                    0.0
                }
            }),
        )
    };
    let frames: Vec<(f64, [f64; 5])> = axes.iter().map(describe).collect();
    let mut block = Block::from_fn(n, KERNELS * axes.len(), |i, column| {
        let (kernel, axis) = (column / axes.len(), column % axes.len());
        let (offset, scales) = (axes[axis][i] - frames[axis].0, frames[axis].1);
        match kernel {
            0 => (offset * scales[4]) as f32,
            1..=5 => ((offset * scales[kernel - 1]).powi(2).min(100.0) as f32 / -2.0).exp(),
            _ => ((TAU * offset * scales[kernel - 6]) as f32).cos(),
        }
    });
    block.centre();
    block
}
