//! Points stored sixteen to a vector, and the linear rules that classify them.
//!
//! Embeddings have few columns and few clusters, so vectors run across spots instead.

use std::ops::Range;

use faer::Mat;
use rayon::prelude::*;

use crate::run::ranges;
use crate::simd::{vectorized, Lanes, LANES};
use crate::Block;

pub struct Tiles {
    /// A tile holds one vector per dimension. The last is padded with zeros.
    lanes: Vec<Lanes>,
    pub len: usize,
    pub dims: usize,
}

impl Tiles {
    /// The first `dims` columns of the given rows.
    pub fn new(points: &Block, rows: &[usize], dims: usize) -> Self {
        let mut lanes = vec![Lanes::ZERO; rows.len().div_ceil(LANES) * dims];
        lanes.par_chunks_mut(dims).zip(rows.par_chunks(LANES)).with_min_len(256).for_each(
            |(tile, rows)| {
                for (lane, &i) in rows.iter().enumerate() {
                    tile.iter_mut()
                        .zip(points.row(i))
                        .for_each(|(vector, &value)| vector.0[lane] = value);
                }
            },
        );
        Self { lanes, len: rows.len(), dims }
    }

    /// The first `dims` columns of all rows, in pieces that stay in cache.
    pub fn pieces(points: &Block, dims: usize) -> Vec<Self> {
        let piece = |rows: Range<usize>| Self::new(points, &rows.collect::<Vec<_>>(), dims);
        ranges(points.rows(), 4096).into_par_iter().map(piece).collect()
    }

    pub fn first_dims(&self, dims: usize) -> Self {
        let lanes = self.iter().map(|tile| &tile[..dims]).collect::<Vec<_>>().concat();
        Self { lanes, len: self.len, dims }
    }

    #[inline(always)]
    pub fn iter(&self) -> std::slice::ChunksExact<'_, Lanes> {
        self.lanes.chunks_exact(self.dims)
    }

    #[inline(always)]
    pub fn iter_mut(&mut self) -> std::slice::ChunksExactMut<'_, Lanes> {
        self.lanes.chunks_exact_mut(self.dims)
    }

    pub fn point(&self, i: usize) -> impl Iterator<Item = f32> + '_ {
        self.lanes[i / LANES * self.dims..][..self.dims]
            .iter()
            .map(move |vector| vector.0[i % LANES])
    }

    /// One for each lane of the tile that holds a point.
    #[inline(always)]
    pub fn mask(&self, tile: usize) -> Lanes {
        const PLACES: Lanes =
            Lanes([0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.]);
        Lanes::splat((self.len - tile * LANES) as f32).exceeds(PLACES)
    }

    pub fn mean(&self) -> Vec<f32> {
        let mut sums = vec![Lanes::ZERO; self.dims];
        vectorized!(for tile in self.iter() {
            crate::simd::add_scaled(&mut sums, 1.0, tile);
        });
        sums.iter().map(|sum| (sum.sum() / self.len as f64) as f32).collect()
    }

    pub fn subtract(&mut self, origin: &[f32]) {
        vectorized!(for index in 0..self.len.div_ceil(LANES) {
            let mask = self.mask(index);
            for (vector, &shift) in self.lanes[index * self.dims..].iter_mut().zip(origin) {
                *vector = *vector - mask * shift;
            }
        });
    }

    /// The sum of x x' over points.
    pub fn scatter(&self) -> Mat<f64> {
        let mut sums = vec![Lanes::ZERO; self.dims * self.dims];
        vectorized!(for tile in self.iter() {
            for (a, row) in sums.chunks_exact_mut(self.dims).enumerate() {
                for (sum, &other) in row.iter_mut().zip(&tile[..=a]) {
                    *sum += tile[a] * other;
                }
            }
        });
        Mat::from_fn(self.dims, self.dims, |a, b| sums[a.max(b) * self.dims + a.min(b)].sum())
    }
}

/// Scores `weights · x + bias` for each class.
#[derive(Clone)]
pub struct Classifier {
    /// Classes in fours, padded with ones that never win, so that four sums advance together.
    weights: Vec<[f32; 4]>,
    biases: Vec<[f32; 4]>,
    pub classes: usize,
}

impl Classifier {
    pub fn new(
        classes: usize,
        dims: usize,
        weight: impl Fn(usize, usize) -> f64,
        bias: impl Fn(usize) -> f64,
    ) -> Self {
        let four = |group: usize, padding: f32, value: &dyn Fn(usize) -> f64| {
            [0, 1, 2, 3].map(|c| 4 * group + c).map(|c| {
                if c < classes {
                    value(c) as f32
                } else {
                    padding
                }
            })
        };
        let groups = 0..classes.div_ceil(4);
        let weights = groups.clone().flat_map(|group| (0..dims).map(move |d| (group, d)));
        Self {
            weights: weights.map(|(group, d)| four(group, 0.0, &|c| weight(c, d))).collect(),
            biases: groups.map(|group| four(group, f32::MIN, &bias)).collect(),
            classes,
        }
    }

    /// The nearest centre scores highest. `centres` has one row for each.
    pub fn nearest(centres: &Mat<f64>) -> Self {
        Self::new(
            centres.nrows(),
            centres.ncols(),
            |c, d| centres[(c, d)],
            |c| -centres.row(c).squared_norm_l2() / 2.0,
        )
    }

    pub fn buffer(&self) -> Vec<Lanes> {
        vec![Lanes::ZERO; 4 * self.biases.len()]
    }

    #[inline(always)]
    pub fn score(&self, tile: &[Lanes], scores: &mut [Lanes]) {
        let groups = self.weights.chunks_exact(tile.len()).zip(&self.biases);
        for ((weights, bias), scores) in groups.zip(scores.chunks_exact_mut(4)) {
            let mut sums = [
                Lanes::splat(bias[0]),
                Lanes::splat(bias[1]),
                Lanes::splat(bias[2]),
                Lanes::splat(bias[3]),
            ];
            for (&x, weights) in tile.iter().zip(weights) {
                for c in 0..4 {
                    sums[c] += x * weights[c];
                }
            }
            scores.copy_from_slice(&sums);
        }
    }

    pub fn classify(&self, points: &Tiles) -> Vec<u32> {
        let mut scores = self.buffer();
        let mut labels = vec![0; points.len.next_multiple_of(LANES)];
        vectorized!(for (tile, labels) in points.iter().zip(labels.chunks_exact_mut(LANES)) {
            self.score(tile, &mut scores);
            let (mut best, mut winner) = (scores[0], Lanes::ZERO);
            for (class, &score) in scores[..self.classes].iter().enumerate().skip(1) {
                winner = winner.max(score.exceeds(best) * class as f32);
                best = best.max(score);
            }
            // Adding 2^23 leaves a small whole number in the low bits, and vectorises.
            for (label, winner) in labels.iter_mut().zip((winner + 8_388_608.0).0) {
                *label = winner.to_bits() & 0xffff;
            }
        });
        labels.truncate(points.len);
        labels
    }
}
