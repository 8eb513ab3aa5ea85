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
