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

pub struct Pooling {
    step: Sparse,
    steps: usize,
    depths: Vec<f32>,
    tile_spots: usize,
}

pub struct Pooled<'a> {
    pub counts: &'a Operator,
    pub pooling: Pooling,
}

impl Pooling {
    /// At each of the `steps`, a spot takes `share` of its values from its neighbours in `graph`.
    pub fn new(
        depths: &[f64],
        graph: &Sparse,
        share: f32,
        steps: usize,
        run: &Run,
    ) -> Result<Self> {
        let degrees = sparse::row_sums(graph);
        let step = sparse::from_rows(graph.shape(), run, |i, row| {
            let others = sparse::entries(graph, i).filter(|edge| edge.0 != i && edge.1 > 0.0);
            row.extend(others.map(|(j, weight)| (j as u32, share * weight / degrees[i])));
            row.push((i as u32, 1.0 - share));
        })?;
        let depths = depths.iter().map(|&depth| depth as f32).collect();
        Ok(Self { steps, depths, step, tile_spots: TILE_SPOTS })
    }

    /// A tile and the spots that it draws on, in ascending order.
    fn reach(&self, tile: Range<usize>) -> Vec<usize> {
        let (mut border, mut front) = (BTreeSet::new(), tile.clone().collect::<Vec<_>>());
        for _ in 0..self.steps {
            let next =
                front.iter().flat_map(|&i| sparse::entries(&self.step, i)).map(|edge| edge.0);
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
        self.stack_tiles(result, run, |part, spots, tile| {
            let first = spots.partition_point(|&spot| spot < tile.start);
            part.panels(&counts_of(spots)?, run).times(first..first + tile.len(), right)
        })
    }

    /// Stacks what `work` makes of each tile, given the pooling among the spots that the tile
    /// reaches, those spots, and its own.
    fn stack_tiles(
        &self,
        mut result: Block,
        run: &Run,
        work: impl Fn(&Self, &[usize], &Range<usize>) -> Result<Block> + Sync,
    ) -> Result<Block> {
        let tiles = self.tiles();
        let of_tile = |tile: &Range<usize>| {
            let spots = self.reach(tile.clone());
            if tiles.len() == 1 {
                return work(self, &spots, tile);
            }
            let step = sparse::among(&self.step, &spots)?;
            let depths = spots.iter().map(|&spot| self.depths[spot]).collect();
            work(&Self { step, depths, ..*self }, &spots, tile)
        };
        let mut filled = 0;
        run.reduce(&tiles, of_tile, |rows| {
            result.set_rows(filled, &rows);
            filled += rows.rows();
            run.note_progress(filled, result.rows());
        })?;
        Ok(result)
    }

    fn panels<'b>(
        &'b self,
        counts: &'b Operator,
        run: &'b Run,
    ) -> Panels<'b, impl Fn(Range<usize>, Block) -> Result<Block> + 'b> {
        let depths = Block::from_fn(self.depths.len(), 1, |i, _| self.depths[i]);
        let depths = pool(depths, &self.step, self.steps);
        let derive = move |_, counts| {
            run.check()?;
            let mut pooled = pool(counts, &self.step, self.steps);
            let width = pooled.width();
            pooled.tasks_mut().for_each(|(rows, lanes)| {
                vectorized!(for (i, row) in rows.zip(lanes.chunks_exact_mut(width)) {
                    let inverse = 1.0 / depths.row(i)[0].max(1e-12);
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
        self.pooling.stack_tiles(result, run, |part, reached, tile| {
            let first = reached.partition_point(|&spot| spot < tile.start);
            let inside = spots.iter().filter(|spot| tile.contains(spot));
            let rows: Vec<_> = inside.map(|spot| spot - tile.start + first).collect();
            part.panels(&self.counts.select_spots(reached)?, run).rows(&rows)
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
            let pooling = Pooling { tile_spots, ..Pooling::new(depths.col_as_slice(0), &ring, 0.6, 3, &run).unwrap() };
            let pooled = Pooled { counts: &counts, pooling };
            let (right, spots) = (random_block(m, 5, 2), (1..n).step_by(3).collect::<Vec<_>>());
            assert_close(&pooled.times(&right, &run).unwrap().to_mat(), &(&expected * right.to_mat()), 1e-4);
            let rows = Mat::from_fn(spots.len(), m, |i, j| expected[(spots[i], j)]);
            assert_close(&pooled.rows(&spots, &run).unwrap().to_mat(), &rows, 1e-4);
        }
    }
}
