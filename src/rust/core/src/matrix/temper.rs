//! Scores with their outliers reined in, so that a few spots can't claim a cluster.

use rayon::prelude::*;

use crate::simd::{ln_1p, vectorized};
use crate::Block;

pub struct Temper {
    /// Each column's middle, and the distance from it past which values are compressed.
    pub centres: Vec<f32>,
    pub widths: Vec<f32>,
    /// Rows are then divided by this power of their length.
    pub radial: f32,
}

impl Temper {
    /// Centred on each column's median, and compressing past `width` robust deviations.
    pub fn learn(scores: &Block, width: f32, radial: f32) -> Self {
        let of_column = |j: usize| {
            let mut values: Vec<f32> = (0..scores.rows()).map(|i| scores.row(i)[j]).collect();
            let centre = median(&mut values);
            let mut deviations: Vec<f32> = values.iter().map(|x| (x - centre).abs()).collect();
            // For components that are zero in most spots. A few outliers must not raise it.
            let floor = 0.25 * clipped_size(&values);
            (centre, width * (NORMAL_MAD * median(&mut deviations)).max(floor).max(1e-6))
        };
        let (centres, widths) = (0..scores.cols()).into_par_iter().map(of_column).unzip();
        Self { centres, widths, radial }
    }

    /// `width * asinh((x - centre) / width)`, and then the radial step.
    pub fn apply(&self, scores: &mut Block) {
        let (cols, width) = (scores.cols(), scores.width());
        scores.tasks_mut().for_each(|(_, lanes)| {
            vectorized!(for row in lanes.chunks_exact_mut(width) {
                let row: &mut [f32] = &mut bytemuck::cast_slice_mut(row)[..cols];
                for ((x, centre), width) in row.iter_mut().zip(&self.centres).zip(&self.widths) {
                    *x = width * asinh((*x - centre) / width);
                }
                let squared: f32 = row.iter().map(|x| x * x).sum();
                let scale = (squared + 1e-12).powf(-self.radial / 2.0);
                row.iter_mut().for_each(|x| *x *= scale);
            })
        });
    }
}

/// A normal distribution's standard deviation over its median absolute deviation.
const NORMAL_MAD: f32 = 1.4826;

fn nth(values: &mut [f32], place: usize) -> f32 {
    *values.select_nth_unstable_by(place, f32::total_cmp).1
}

fn median(values: &mut [f32]) -> f32 {
    (nth(values, (values.len() - 1) / 2) + nth(values, values.len() / 2)) / 2.0
}

/// The root mean square, with the largest two-hundredth counted as the next.
fn clipped_size(values: &[f32]) -> f32 {
    let mut squares: Vec<f32> = values.iter().map(|x| x * x).collect();
    let top = nth(&mut squares, values.len() - 1 - values.len() / 200);
    (squares.iter().map(|square| square.min(top)).sum::<f32>() / values.len() as f32).sqrt()
}

/// In a form that vectorises.
#[inline(always)]
fn asinh(x: f32) -> f32 {
    let size = x.abs().min(1e15);
    ln_1p(size + size * size / (1.0 + (1.0 + size * size).sqrt())).copysign(x)
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::testing::{assert_close, random_block};

    #[test]
    fn it_is_the_formula() {
        let noise = random_block(300, 19, 1);
        let mut scores =
            Block::from_fn(300, 19, |i, j| noise.row(i)[j] * (1 + i * i) as f32 / 99.0);
        let soft =
            Mat::from_fn(300, 19, |i, j| 2.0 * (f64::from(scores.row(i)[j] - 0.5) / 2.0).asinh());
        Temper { centres: vec![0.5; 19], widths: vec![2.0; 19], radial: 0.75 }.apply(&mut scores);
        let expected =
            Mat::from_fn(300, 19, |i, j| soft[(i, j)] / soft.row(i).norm_l2().powf(0.75));
        assert_close(&scores.to_mat(), &expected, 1e-5);
    }
}
