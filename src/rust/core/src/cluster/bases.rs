//! Many quick, different clusterings, whose consensus is steadier than any one of them.
//!
//! Each base looks at a randomly stretched view, starts with too many clusters, and merges pairs
//! down to the number wanted. Merging finds domains of unequal size, which k-means splits.

use rand::Rng;
use rayon::prelude::*;

use super::kmeans::{lloyd, seed_centres};
use super::mixture::Mixture;
use super::tiles::Tiles;
use crate::run::even_sample;
use crate::simd::{power, vectorized, Lanes};
use crate::{Block, Result, Run};

pub struct Bases {
    /// How many of the leading columns they may look at.
    pub columns: usize,
    pub count: usize,
    /// Clusters to start from.
    pub start: usize,
    /// The numbers of clusters at which labels are wanted, in ascending order.
    pub levels: Vec<usize>,
}

/// A base sees between these numbers of the leading columns, or more for many clusters.
const FEWEST_DIMS: usize = 8;
const USUAL_DIMS: usize = 20;
/// The largest logarithm by which a column is stretched or shrunk.
const STRETCH: f32 = 0.87;
const RIDGE: f64 = 0.05;
/// A base is fitted on this many spots for each cluster that it starts from, and on no fewer in all.
const SPOTS_PER_CLUSTER: usize = 80;
const FEWEST_SPOTS: usize = 4000;
/// The mixture settles each time that this share of its clusters is left. Settling after every
/// merge would cost the square of their number.
const SETTLE_AT: f64 = 0.85;

/// A random distortion of an embedding whose columns come in order of importance.
struct Lens {
    stretch: Vec<f32>,
    /// Points are divided by this power of their length, which plays down their magnitude.
    radial: f32,
}

impl Lens {
    fn random(columns: usize, clusters: usize, rng: &mut impl Rng) -> Self {
        let fewest = FEWEST_DIMS.max(clusters * 2 / 3).min(columns);
        let dims = rng.random_range(fewest..=USUAL_DIMS.max(clusters).min(columns));
        let stretch = (0..dims).map(|_| rng.random_range(-STRETCH..STRETCH).exp()).collect();
        Self { stretch, radial: rng.random_range(0.0..=0.5) }
    }

    fn apply(&self, mut tiles: Tiles) -> Tiles {
        vectorized!(for tile in tiles.iter_mut() {
            let mut squares = Lanes::splat(1e-24);
            for (x, &stretch) in tile.iter_mut().zip(&self.stretch) {
                *x = *x * stretch;
                squares += *x * *x;
            }
            let scale = squares.map(|square| power(square, -self.radial / 2.0));
            for x in tile {
                *x = *x * scale;
            }
        });
        tiles
    }
}

/// For each base, its labels at each level from the lowest up.
pub fn base_clusterings(view: &Block, bases: &Bases, run: &Run) -> Result<Vec<Vec<u32>>> {
    let mut result = Vec::new();
    let pieces = Tiles::pieces(view, bases.columns.min(view.cols()));
    let one = |&base: &usize| one_base(view, &pieces, bases, &mut run.rng(base), run);
    run.reduce(&(0..bases.count).collect::<Vec<_>>(), one, |levels| result.extend(levels))?;
    Ok(result)
}

/// `pieces` hold the same spots as `view`.
fn one_base(
    view: &Block,
    pieces: &[Tiles],
    bases: &Bases,
    rng: &mut impl Rng,
    run: &Run,
) -> Result<Vec<Vec<u32>>> {
    let lens = Lens::random(pieces[0].dims, bases.levels[bases.levels.len() / 2], rng);
    let size_power = rng.random_range(0.5..=1.0);
    let size = (SPOTS_PER_CLUSTER * bases.start).max(FEWEST_SPOTS).min(run.thresholds.base_sample);
    // Each base takes other spots, so that together they see a rare domain whole.
    let offset = rng.random_range(0..(view.rows() / size).max(1));
    let rows: Vec<usize> = even_sample(view.rows(), size).iter().map(|row| row + offset).collect();
    let mut sample = lens.apply(Tiles::new(view, &rows, lens.stretch.len()));
    let origin = sample.mean();
    sample.subtract(&origin);

    let centres = seed_centres(&sample, bases.start, 1, rng);
    let start = lloyd(std::slice::from_ref(&sample), centres, 10, run)?;
    let mut mixture = Mixture::new(&sample, &start.labels, bases.start, RIDGE);
    let mut classifiers = Vec::new();
    let mut settled = usize::MAX;
    for level in (bases.levels[0]..=bases.start).rev() {
        run.check()?;
        if level < bases.start {
            mixture.merge(size_power)?;
        }
        let wanted = bases.levels.contains(&level);
        if wanted || level as f64 <= SETTLE_AT * settled as f64 {
            (0..if level == bases.start { 5 } else { 3 }).try_for_each(|_| mixture.step())?;
            settled = level;
        }
        if wanted {
            classifiers.push(mixture.classifier()?);
        }
    }
    let label = |tiles: &Tiles| -> Vec<_> {
        classifiers.iter().rev().map(|classifier| classifier.classify(tiles)).collect()
    };
    if view.rows() <= size {
        return Ok(label(&sample));
    }
    let label_piece = |piece: &Tiles| {
        let mut tiles = lens.apply(piece.first_dims(sample.dims));
        tiles.subtract(&origin);
        label(&tiles)
    };
    let labels: Vec<_> = pieces.par_iter().map(label_piece).collect();
    let at_level = |level| {
        labels.iter().map(|piece| &piece[level]).map(Vec::as_slice).collect::<Vec<_>>().concat()
    };
    Ok((0..classifiers.len()).map(at_level).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::random_block;
    use crate::Thresholds;

    #[test]
    fn spots_beyond_the_sample_join_their_own_group() {
        let (n, noise) = (5000, random_block(5000, 4, 1));
        let group = |i: usize| i / 7 % 3;
        // Far from the origin, so that all spots must be centred as the sample was.
        let centre = |i: usize, j: usize| if j == group(i) { 50.0 } else { 20.0 };
        let view = Block::from_fn(n, 4, |i, j| centre(i, j) + noise.row(i)[j]);
        let run = Run::with_thresholds(0, Thresholds { base_sample: 300, ..Default::default() });
        let bases = Bases { columns: 20, count: 4, start: 6, levels: vec![3] };
        let clusterings = base_clusterings(&view, &bases, &run).unwrap();
        assert_eq!(clusterings.len(), 4);
        for labels in clusterings {
            let of_group = [labels[0], labels[7], labels[14]];
            assert!((0..3).all(|label| of_group.contains(&label)));
            assert!(labels.into_iter().eq((0..n).map(|i| of_group[group(i)])));
        }
    }
}
