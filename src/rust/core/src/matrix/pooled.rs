//! Square roots of counts per depth, where counts and depths were first pooled over a graph.
//!
//! Pooling reaches only a few steps, so it goes tile by tile, each small enough to stay in cache.

use std::collections::BTreeSet;
use std::ops::Range;

use rayon::prelude::*;

use super::derived::{Derived, Panels};
use super::{Operator, Unpacked};
use crate::run::{even_sample, ranges};
use crate::simd::vectorized;
use crate::{sparse, Block, Result, Run, Sparse};

const TILE_SPOTS: usize = 8192;

pub struct Pooling<'a> {
    graph: &'a Sparse,
    depths: &'a [f64],
    share: f32,
    steps: usize,
    tile_spots: usize,
}

pub struct Pooled<'a> {
    pub counts: &'a Operator,
    pub pooling: Pooling<'a>,
}

/// The pooling among the spots that one tile reaches.
struct Tile {
    spots: Vec<usize>,
    /// The tile's own places among them.
    own: Range<usize>,
    step: Sparse,
    steps: usize,
    /// Pooled already.
    depths: Block,
}

impl<'a> Pooling<'a> {
    /// At each of the `steps`, a spot takes `share` of its values from its neighbours in `graph`.
    pub fn new(depths: &'a [f64], graph: &'a Sparse, share: f32, steps: usize) -> Self {
        Self { graph, depths, share, steps, tile_spots: TILE_SPOTS }
    }

    /// A tile and the spots that it draws on, in ascending order.
    fn reach(&self, tile: Range<usize>) -> Vec<usize> {
        let (mut border, mut front) = (BTreeSet::new(), tile.clone().collect::<Vec<_>>());
        for _ in 0..self.steps {
            let next =
                front.iter().flat_map(|&i| sparse::entries(self.graph, i)).map(|edge| edge.0);
            front = next.filter(|j| !tile.contains(j) && border.insert(*j)).collect();
        }
        let (before, after) = (border.range(..tile.start), border.range(tile.end..));
        before.copied().chain(tile).chain(after.copied()).collect()
    }

    /// Runs of spots. They grow while their borders outweigh them, as in a graph of distant spots.
    fn tiles(&self) -> Vec<Range<usize>> {
        let (n, mut size) = (self.depths.len(), self.tile_spots);
        let too_small = |size: usize| {
            let probes = even_sample(n / size, 4);
            let reach = |tile: &usize| self.reach(tile * size..(tile + 1) * size).len();
            probes.iter().map(reach).sum::<usize>() > 3 * size * probes.len()
        };
        while too_small(size) {
            size *= 4;
        }
        ranges(n, if n < 4 * size { n } else { size })
    }

    /// The pooled matrix times `right`, where no more than a tile of the counts is ever packed.
    pub fn times(&self, counts: &Unpacked, right: &Block, run: &Run) -> Result<Block> {
        self.product(|spots| counts.select_spots(spots), right, run)
    }

    fn product(
        &self,
        counts_of: impl Fn(&[usize]) -> Result<Operator> + Sync,
        right: &Block,
        run: &Run,
    ) -> Result<Block> {
        let result = Block::zeros(self.depths.len(), right.cols());
        self.stack_tiles(result, run, |tile| {
            tile.panels(&counts_of(&tile.spots)?, run).times(tile.own.clone(), right)
        })
    }

    /// The outermost spots lack some edges, but only their unpooled values get as far as the tile.
    fn tile(&self, own: Range<usize>, run: &Run) -> Result<Tile> {
        let spots = self.reach(own.clone());
        let graph = sparse::among(self.graph, &spots)?;
        let step = sparse::from_rows(graph.shape(), run, |i, row| {
            let scale = self.share / sparse::row(&graph, i).1.iter().sum::<f32>();
            let others = sparse::entries(&graph, i).filter(|edge| edge.0 != i && edge.1 > 0.0);
            row.extend(others.map(|(j, weight)| (j as u32, scale * weight)));
            row.push((i as u32, 1.0 - self.share));
        })?;
        let depths = Block::from_fn(spots.len(), 1, |i, _| self.depths[spots[i]] as f32);
        let (first, steps) = (spots.partition_point(|&spot| spot < own.start), self.steps);
        let depths = pool(depths, &step, steps);
        Ok(Tile { spots, own: first..first + own.len(), step, steps, depths })
    }

    /// Stacks what `work` makes of each tile.
    fn stack_tiles(
        &self,
        mut result: Block,
        run: &Run,
        work: impl Fn(&Tile) -> Result<Block> + Sync,
    ) -> Result<Block> {
        let of_tile = |own: &Range<usize>| work(&self.tile(own.clone(), run)?);
        let mut filled = 0;
        run.reduce(&self.tiles(), of_tile, |rows| {
            result.set_rows(filled, &rows);
            filled += rows.rows();
            run.note_progress(filled, result.rows());
        })?;
        Ok(result)
    }
}

impl Tile {
    fn panels<'b>(
        &'b self,
        counts: &'b Operator,
        run: &'b Run,
    ) -> Panels<'b, impl Fn(Range<usize>, Block) -> Result<Block> + 'b> {
        let derive = move |_, counts| {
            run.check()?;
            let mut pooled = pool(counts, &self.step, self.steps);
            let width = pooled.width();
            pooled.tasks_mut().for_each(|(rows, lanes)| {
                vectorized!(for (i, row) in rows.zip(lanes.chunks_exact_mut(width)) {
                    let inverse = 1.0 / self.depths.row(i)[0].max(1e-12);
                    for counts in row {
                        *counts = (*counts * inverse).map(f32::sqrt);
                    }
                })
            });
            Ok(pooled)
        };
        Panels { base: counts, derive }
    }
}

fn pool(mut values: Block, step: &Sparse, steps: usize) -> Block {
    let mut next = Block::zeros(values.rows(), values.cols());
    for _ in 0..steps {
        sparse::times_into(step, &values, &mut next);
        std::mem::swap(&mut values, &mut next);
    }
    values
}

impl Derived for Pooled<'_> {
    fn base(&self) -> &Operator {
        self.counts
    }

    fn rows(&self, spots: &[usize], run: &Run) -> Result<Block> {
        let result = Block::zeros(spots.len(), self.counts.n_features());
        self.pooling.stack_tiles(result, run, |tile| {
            let own = &tile.spots[tile.own.clone()];
            let inside = spots.iter().filter(|spot| (own[0]..own[0] + own.len()).contains(spot));
            let rows: Vec<_> = inside.map(|spot| spot - own[0] + tile.own.start).collect();
            tile.panels(&self.counts.select_spots(&tile.spots)?, run).rows(&rows)
        })
    }

    fn times(&self, right: &Block, run: &Run) -> Result<Block> {
        self.pooling.product(|spots| self.counts.select_spots(spots), right, run)
    }
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::testing::{assert_close, dense, random_block, random_counts, seeded};

    proptest::proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn tiles_give_the_dense_formula(n in 8usize..300, m in 1usize..70, span in 1usize..6, tile_spots in 1usize..60) {
            let (run, counts) = (Run::new(0), dense(&random_counts(n, m, 1)));
            let ring = sparse::from_rows((n, n), &run, |i, row| {
                row.extend([(((i + span) % n) as u32, 1.0), (((i + n - 1) % n) as u32, 3.0)]);
            })
            .unwrap();
            let step = dense(&ring) * (0.6 / 4.0) + Mat::<f64>::identity(n, n) * 0.4;
            let depths = Mat::from_fn(n, 1, |i, _| 1.0 + (i % 7) as f64);
            let [above, below] = [&counts, &depths].map(|x| &step * &step * &step * x);
            let expected = Mat::from_fn(n, m, |i, j| (above[(i, j)] / below[(i, 0)]).sqrt());

            let counts = Operator::Dense(Block::from_mat(counts.as_ref()));
            let pooling = Pooling { tile_spots, ..Pooling::new(depths.col_as_slice(0), &ring, 0.6, 3) };
            let pooled = Pooled { counts: &counts, pooling };
            let (right, spots) = (random_block(m, 5, 2), (1..n).step_by(3).collect::<Vec<_>>());
            assert_close(&pooled.times(&right, &run).unwrap().to_mat(), &(&expected * right.to_mat()), 1e-4);
            let rows = Mat::from_fn(spots.len(), m, |i, j| expected[(spots[i], j)]);
            assert_close(&pooled.rows(&spots, &run).unwrap().to_mat(), &rows, 1e-4);
        }
    }
}
