//! A Gaussian mixture whose components share one covariance.

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use rayon::prelude::*;

use super::tiles::{Classifier, Tiles};
use super::{kmeans, nearest_centres, Assignment};
use crate::linalg::failed;
use crate::run::{even_sample, ranges};
use crate::simd::{exp, vectorized, Lanes, LANES};
use crate::{Block, Result, Run};

pub(super) struct Mixture<'a> {
    /// Centred.
    points: &'a Tiles,
    scatter: Mat<f64>,
    /// Added to the covariance's diagonal, as a share of its mean.
    ridge: f64,
    pub sizes: Vec<f64>,
    /// Dimensions × components.
    means: Mat<f64>,
}

impl<'a> Mixture<'a> {
    pub fn new(points: &'a Tiles, labels: &[u32], k: usize, ridge: f64) -> Self {
        let (mut sizes, mut sums) = (vec![TINY; k], Mat::<f64>::zeros(points.dims, k));
        for (i, &label) in labels.iter().enumerate() {
            sizes[label as usize] += 1.0;
            let sum = sums.col_as_slice_mut(label as usize);
            sum.iter_mut().zip(points.point(i)).for_each(|(sum, x)| *sum += f64::from(x));
        }
        let means = Mat::from_fn(points.dims, k, |d, c| sums[(d, c)] / sizes[c]);
        Self { points, scatter: points.scatter(), ridge, sizes, means }
    }

    /// The inverse covariance times each mean.
    fn directions(&self) -> Result<Mat<f64>> {
        let (dims, n) = (self.points.dims, self.points.len as f64);
        let sums = &self.means * faer::ColRef::from_slice(&self.sizes).as_diagonal();
        let mut within = (&self.scatter - sums * self.means.transpose()) / n;
        let trace = |matrix: &Mat<f64>| matrix.diagonal().column_vector().sum();
        // The second term keeps a singular covariance invertible.
        let floor = self.ridge * trace(&within).max(0.0) / dims as f64
            + 1e-5 * trace(&self.scatter) / n
            + 1e-30;
        (0..dims).for_each(|d| within[(d, d)] += floor);
        Ok(within.llt(Side::Lower).map_err(|_| failed("A Gaussian mixture"))?.solve(&self.means))
    }

    pub fn classifier(&self) -> Result<Classifier> {
        let directions = self.directions()?;
        let bias =
            |c: usize| self.sizes[c].ln() - directions.col(c).transpose() * self.means.col(c) / 2.0;
        Ok(Classifier::new(self.sizes.len(), self.points.dims, |c, d| directions[(d, c)], bias))
    }

    /// One step of expectation and maximisation.
    pub fn step(&mut self) -> Result<()> {
        let (classifier, dims) = (self.classifier()?, self.points.dims);
        let mut shares = classifier.buffer();
        let (shares, mut likely) = (&mut shares[..], Vec::new());
        // A row per component: its sum, then its size.
        let mut sums = vec![Lanes::ZERO; classifier.classes * (dims + 1)];
        vectorized!(for (index, tile) in self.points.iter().enumerate() {
            classifier.score(tile, shares);
            softmax(&mut shares[..classifier.classes], self.points.mask(index), &mut likely);
            for &c in &likely {
                let (share, row) = (shares[c], &mut sums[c * (dims + 1)..][..=dims]);
                for (sum, &x) in row.iter_mut().zip(tile) {
                    *sum += x * share;
                }
                row[dims] += share;
            }
        });
        for (c, row) in sums.chunks_exact(dims + 1).enumerate() {
            self.sizes[c] = row[dims].sum() + TINY;
            (0..dims).for_each(|d| self.means[(d, c)] = row[d].sum() / self.sizes[c]);
        }
        Ok(())
    }

    /// The pair with the least squared distance times a power of Ward's size factor.
    fn cheapest_pair(&self, size_power: f64) -> Result<(usize, usize)> {
        let (sizes, products) = (&self.sizes, self.means.transpose() * self.directions()?);
        let squares: Vec<f64> = (0..sizes.len()).map(|c| products[(c, c)]).collect();
        // The factor is at least half the smaller size, which spares most pairs the power.
        let floors: Vec<f64> = sizes.iter().map(|size| (0.499 * size).powf(size_power)).collect();
        let (mut least, mut pair) = (f64::INFINITY, (0, 1));
        vectorized!(for b in 1..sizes.len() {
            let (square, floor, bound) = (squares[b], floors[b], least.max(0.0));
            let others = products.col_as_slice(b)[..b].iter().zip(&squares).zip(&floors);
            let candidates = others.map(|((product, other), &other_floor)| {
                let distance = other + square - 2.0 * product;
                (distance, distance * if other_floor < floor { other_floor } else { floor })
            });
            // Most components have no partner that could win, and this test vectorises.
            if !candidates.clone().fold(false, |any, (_, at_least)| any | (at_least <= bound)) {
                continue;
            }
            for (a, (distance, at_least)) in candidates.enumerate() {
                if at_least <= least.max(0.0) {
                    let size = sizes[a] * sizes[b] / (sizes[a] + sizes[b]);
                    let cost = distance * size.powf(size_power);
                    if cost < least {
                        (least, pair) = (cost, (a, b));
                    }
                }
            }
        });
        Ok(pair)
    }

    /// Joins the cheapest pair of components.
    pub fn merge(&mut self, size_power: f64) -> Result<()> {
        let (a, b) = self.cheapest_pair(size_power)?;
        let share = self.sizes[b] / (self.sizes[a] + self.sizes[b]);
        self.sizes[a] += self.sizes.remove(b);
        let joined = self.means.col(a) * (1.0 - share) + self.means.col(b) * share;
        self.means.col_mut(a).copy_from(joined);
        let later = self.means.get(.., b + 1..).to_owned();
        self.means.truncate(self.points.dims, self.sizes.len());
        self.means.get_mut(.., b..).copy_from(later);
        Ok(())
    }
}

/// The size of an empty component.
const TINY: f64 = 1e-6;

/// A class whose score is this far below the best has a share that single precision can't add.
const NEGLIGIBLE: f32 = -20.0;

/// Turns scores into probabilities that sum to `total`, but only those of the classes that are
/// `likely` in some lane. A tile's spots lie together, so of many classes most are not.
#[inline(always)]
fn softmax(scores: &mut [Lanes], total: Lanes, likely: &mut Vec<usize>) {
    let mut top = scores[0];
    for &score in &*scores {
        top = top.max(score);
    }
    let mut sum = Lanes::ZERO;
    // Always write and sometimes advance: a branch here would be unpredictable.
    likely.resize(scores.len(), 0);
    let mut count = 0;
    for (class, &score) in scores.iter().enumerate() {
        likely[count] = class;
        count += usize::from((score - top).0.iter().fold(false, |any, &x| any | (x > NEGLIGIBLE)));
    }
    likely.truncate(count);
    for &class in &*likely {
        scores[class] = (scores[class] - top).map(exp);
        sum += scores[class];
    }
    let scale = total.zip(sum, |total, sum| total / sum);
    for &class in &*likely {
        scores[class] = scores[class] * scale;
    }
}

/// Fits on a sample, starting from k-means. The confidence is the posterior probability.
pub fn gaussian_mixture(
    points: &Block,
    k: usize,
    restarts: usize,
    run: &Run,
) -> Result<Assignment> {
    let rows = even_sample(points.rows(), 50_000);
    let sample = points.select_rows(&rows);
    let start = nearest_centres(&sample, &kmeans(&sample, k, restarts, run)?).labels;
    let mut sample = Tiles::new(points, &rows, points.cols());
    let origin = sample.mean();
    sample.subtract(&origin);
    let mut mixture = Mixture::new(&sample, &start, k, 0.0);
    for _ in 0..500 {
        run.check()?;
        let before = mixture.means.clone();
        mixture.step()?;
        if (&mixture.means - &before).norm_l2() <= 1e-4 * before.norm_l2() {
            break;
        }
    }
    let classifier = mixture.classifier()?;
    let assign = |rows: std::ops::Range<usize>| {
        let mut tiles = Tiles::new(points, &rows.collect::<Vec<_>>(), points.cols());
        tiles.subtract(&origin);
        let (mut shares, mut posterior) = (classifier.buffer(), Vec::new());
        let mut likely = Vec::new();
        for tile in tiles.iter() {
            classifier.score(tile, &mut shares);
            softmax(&mut shares[..k], Lanes::splat(1.0), &mut likely);
            posterior.extend(likely.iter().fold(Lanes::ZERO, |top, &c| top.max(shares[c])).0);
        }
        classifier.classify(&tiles).into_iter().zip(posterior).collect::<Vec<_>>()
    };
    let (labels, confidence) =
        ranges(points.rows(), 256 * LANES).into_par_iter().flat_map_iter(assign).unzip();
    Ok(Assignment { labels, confidence })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::random_block;

    #[test]
    fn a_singular_covariance_is_no_obstacle() {
        let noise = random_block(300, 1, 1);
        let points =
            Block::from_fn(300, 3, |i, d| (d as f32) * (noise.row(i)[0] + 9.0 * (i / 100) as f32));
        let fit = gaussian_mixture(&points, 3, 4, &Run::new(0)).unwrap();
        let runs: Vec<usize> = fit.labels.chunk_by(|a, b| a == b).map(<[u32]>::len).collect();
        assert_eq!(runs, [100; 3]);
        assert!(fit.confidence.iter().all(|&p| p > 0.99 && p <= 1.0));
    }
}
