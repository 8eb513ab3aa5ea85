//! Linear discriminants: learned from labelled spots, and applied to any.

use rayon::prelude::*;

use super::mixture::Mixture;
use super::tiles::Tiles;
use crate::run::ranges;
use crate::simd::{vectorized, Lanes};
use crate::{Block, Result};

const RIDGE: f64 = 0.02;

pub struct Verdicts {
    pub labels: Vec<u32>,
    /// The log odds of each spot's class against the next best.
    pub margins: Vec<f32>,
}

/// Classes are Gaussian with one shared covariance, and as likely as they are common in `labels`.
/// Every class from zero to the last label must occur.
pub fn discriminate(known: &Block, labels: &[u32], points: &Block) -> Result<Verdicts> {
    let k = labels.iter().max().map_or(1, |&last| last as usize + 1);
    let mut sample = Tiles::new(known, &(0..known.rows()).collect::<Vec<_>>(), known.cols());
    let origin = sample.mean();
    sample.subtract(&origin);
    let classifier = Mixture::new(&sample, labels, k, RIDGE).classifier()?;
    let judge = |rows: std::ops::Range<usize>| {
        let mut tiles = Tiles::new(points, &rows.collect::<Vec<_>>(), points.cols());
        tiles.subtract(&origin);
        let (mut scores, mut margins) = (classifier.buffer(), Vec::new());
        vectorized!(for tile in tiles.iter() {
            classifier.score(tile, &mut scores);
            let (mut best, mut next) = (scores[0], Lanes::splat(f32::MIN));
            for &score in &scores[1..k] {
                next = next.max(score.zip(best, f32::min));
                best = best.max(score);
            }
            margins.extend((best - next).0);
        });
        classifier.classify(&tiles).into_iter().zip(margins).collect::<Vec<_>>()
    };
    let (labels, margins) =
        ranges(points.rows(), 4096).into_par_iter().flat_map_iter(judge).unzip();
    Ok(Verdicts { labels, margins })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_margin_is_the_log_odds_of_two_gaussians() {
        // Means -3 and 3 and variance one, with the first class twice as common.
        let values = [-4.0, -2.0, -4.0, -2.0, 2.0, 4.0];
        let known = Block::from_fn(6, 1, |i, _| values[i]);
        let points = Block::from_fn(41, 1, |i, _| i as f32 / 10.0 - 2.0);
        let verdicts = discriminate(&known, &[0, 0, 0, 0, 1, 1], &points).unwrap();
        for i in 0..41 {
            let odds = 6.0 * points.row(i)[0] / (1.0 + RIDGE as f32) - 2f32.ln();
            assert_eq!(verdicts.labels[i], u32::from(odds > 0.0));
            assert!((verdicts.margins[i] - odds.abs()).abs() < 0.01);
        }
    }
}
