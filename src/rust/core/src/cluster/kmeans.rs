//! k-means: greedy k-means++ starts on a sample, and the best of them finished on all spots.

use faer::Mat;
use rand::Rng;
use rayon::prelude::*;

use super::tiles::{Classifier, Tiles};
use super::Assignment;
use crate::run::even_sample;
use crate::simd::{squared_distance, vectorized, Lanes, LANES};
use crate::{Block, Result, Run};

const SAMPLE: usize = 16_384;
const MAX_PASSES: usize = 100;
const FINISHING_PASSES: usize = 20;

/// The centres with the least squared error among `restarts` runs, one to a row.
pub fn kmeans(points: &Block, k: usize, restarts: usize, run: &Run) -> Result<Block> {
    let mut sample = Tiles::new(points, &even_sample(points.rows(), SAMPLE), points.cols());
    let origin = sample.mean();
    sample.subtract(&origin);
    let sample = [sample];
    let restart = |&stream: &usize| {
        let centres =
            seed_centres(&sample[0], k, 2 + (k as f64).ln() as usize, &mut run.rng(stream));
        lloyd(&sample, centres, MAX_PASSES, run)
    };
    let mut best: Option<Partition> = None;
    run.reduce(&(0..restarts).collect::<Vec<_>>(), restart, |partition| {
        if best.as_ref().is_none_or(|best| partition.explained() > best.explained()) {
            best = Some(partition);
        }
    })?;
    let mut best = best.expect("at least one restart");
    if points.rows() > SAMPLE {
        let mut pieces = Tiles::pieces(points, points.cols());
        pieces.par_iter_mut().for_each(|piece| piece.subtract(&origin));
        best = lloyd(&pieces, best.centres, FINISHING_PASSES, run)?;
    }
    Ok(Block::from_fn(k, points.cols(), |c, d| best.centres[(c, d)] as f32 + origin[d]))
}

/// Each point's nearest centre. The confidence is one less the ratio of the two least distances.
pub fn nearest_centres(points: &Block, centres: &Block) -> Assignment {
    let assign = |i: usize| {
        let (mut label, mut least, mut second) = (0, f32::INFINITY, f32::INFINITY);
        vectorized!(for c in 0..centres.rows() {
            let distance = squared_distance(points.row_lanes(i), centres.row_lanes(c)) as f32;
            second = second.min(distance.max(least));
            if distance < least {
                (label, least) = (c as u32, distance);
            }
        });
        (label, if second > 0.0 { 1.0 - (least / second).sqrt() } else { 0.0 })
    };
    let (labels, confidence) = (0..points.rows()).into_par_iter().map(assign).unzip();
    Assignment { labels, confidence }
}

pub(super) struct Partition {
    pub labels: Vec<u32>,
    pub centres: Mat<f64>,
    pub sizes: Vec<f64>,
}

impl Partition {
    /// The total sum of squares less the error.
    fn explained(&self) -> f64 {
        self.centres
            .row_iter()
            .zip(&self.sizes)
            .map(|(centre, size)| size * centre.squared_norm_l2())
            .sum()
    }
}

/// k-means++, keeping the best of `trials` draws for each centre.
pub(super) fn seed_centres(
    points: &Tiles,
    k: usize,
    trials: usize,
    rng: &mut impl Rng,
) -> Mat<f64> {
    let mut chosen = vec![rng.random_range(0..points.len)];
    let unreached: Vec<Lanes> =
        (0..points.iter().len()).map(|tile| points.mask(tile) * f32::MAX).collect();
    let (mut distances, mut total) = with_centre(points, &unreached, chosen[0]);
    while chosen.len() < k {
        let trial = |_| {
            let pick = draw(&distances, rng.random::<f64>() * total).min(points.len - 1);
            (pick, with_centre(points, &distances, pick))
        };
        let best =
            (0..trials).map(trial).min_by(|a, b| a.1 .1.total_cmp(&b.1 .1)).expect("a trial");
        chosen.push(best.0);
        (distances, total) = best.1;
    }
    let centres: Vec<Vec<f32>> = chosen.iter().map(|&i| points.point(i).collect()).collect();
    Mat::from_fn(k, points.dims, |c, d| centres[c][d].into())
}

/// Squared distances to the nearest centre once point `centre` is one too, and their sum.
fn with_centre(points: &Tiles, distances: &[Lanes], centre: usize) -> (Vec<Lanes>, f64) {
    let centre: Vec<f32> = points.point(centre).collect();
    let (mut result, mut total) = (distances.to_vec(), Lanes::ZERO);
    vectorized!(for (tile, least) in points.iter().zip(&mut result) {
        let mut squares = Lanes::ZERO;
        for (&x, &c) in tile.iter().zip(&centre) {
            squares += (x - c) * (x - c);
        }
        *least = least.zip(squares, |a, b| if a < b { a } else { b });
        total += *least;
    });
    (result, total.sum())
}

/// The first point at which the running sum of `weights` passes `target`.
fn draw(weights: &[Lanes], mut target: f64) -> usize {
    let passes = |&weight: &f32| {
        target -= f64::from(weight);
        target < 0.0
    };
    bytemuck::cast_slice(weights).iter().position(passes).unwrap_or(weights.len() * LANES)
}

/// Lloyd's passes. Only the points that change cluster touch the sums.
pub(super) fn lloyd(
    pieces: &[Tiles],
    mut centres: Mat<f64>,
    passes: usize,
    run: &Run,
) -> Result<Partition> {
    let (k, dims) = centres.shape();
    let n: usize = pieces.iter().map(|piece| piece.len).sum();
    let mut labels: Vec<Vec<u32>> = pieces.iter().map(|piece| vec![u32::MAX; piece.len]).collect();
    // A row per cluster: its sum, then its size.
    let mut sums = vec![0.0; k * (dims + 1)];
    for _ in 0..passes {
        run.check()?;
        let classifier = Classifier::nearest(&centres);
        let reassign = |(piece, labels): (&Tiles, &mut Vec<u32>)| {
            let (next, mut change, mut moved) =
                (classifier.classify(piece), vec![0.0; sums.len()], 0);
            for (i, (&from, &to)) in
                labels.iter().zip(&next).enumerate().filter(|(_, (a, b))| a != b)
            {
                for (cluster, sign) in
                    [(from, -1.0), (to, 1.0)].into_iter().filter(|side| side.0 != u32::MAX)
                {
                    let row = &mut change[cluster as usize * (dims + 1)..][..=dims];
                    row.iter_mut()
                        .zip(piece.point(i))
                        .for_each(|(sum, x)| *sum += sign * f64::from(x));
                    row[dims] += sign;
                }
                moved += 1;
            }
            *labels = next;
            (change, moved)
        };
        let changes: Vec<(Vec<f64>, usize)> =
            pieces.par_iter().zip(&mut labels).map(reassign).collect();
        for (change, _) in &changes {
            sums.iter_mut().zip(change).for_each(|(sum, change)| *sum += change);
        }
        for (c, row) in sums.chunks_exact(dims + 1).enumerate().filter(|(_, row)| row[dims] > 0.0) {
            (0..dims).for_each(|d| centres[(c, d)] = row[d] / row[dims]);
        }
        // On large data a handful of spots keep moving long after the centres have settled.
        if changes.iter().map(|change| change.1).sum::<usize>() <= n / 5000 {
            break;
        }
    }
    let sizes = sums.chunks_exact(dims + 1).map(|row| row[dims]).collect();
    Ok(Partition { labels: labels.concat(), centres, sizes })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{random_block, seeded};

    proptest::proptest! {
        #![proptest_config(seeded(16))]

        #[test]
        fn separate_clouds_are_recovered(k in 1usize..9, size in 1usize..3000, offset in -1e3f32..1e3) {
            let noise = random_block(k * size, 9, 1);
            let points = Block::from_fn(k * size, 9, |i, d| offset + noise.row(i)[d] + if i / size == d { 20.0 } else { 0.0 });
            let labels = nearest_centres(&points, &kmeans(&points, k, 4, &Run::new(0)).unwrap()).labels;
            let mut runs: Vec<u32> = labels.chunk_by(|a, b| a == b).map(|run| run[0]).collect();
            runs.sort_unstable();
            assert_eq!(runs, (0..k as u32).collect::<Vec<_>>());
        }
    }

    #[test]
    fn identical_points_form_one_cluster() {
        let points = Block::zeros(40, 3);
        assert_eq!(
            nearest_centres(&points, &kmeans(&points, 4, 2, &Run::new(0)).unwrap()).labels,
            [0; 40]
        );
    }
}
