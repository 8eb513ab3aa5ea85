//! The normalised spots × features matrix, known to the solvers only by its products.

use std::ops::Range;

use rayon::prelude::*;

use super::transform::MOST_NODES;
use crate::block::TASK_ROWS;
use crate::run::ranges;
use crate::simd::{add_scaled, dot, vectorized};
use crate::{sparse, Block, Result, Run, Sparse};

pub enum Operator {
    /// `entries * [I; offsets]`. Past the features, `entries` has a column for each row of
    /// `offsets`, through which a spot picks up the centring and the values of its zeros.
    Sparse {
        entries: Sparse,
        offsets: Block,
    },
    Dense(Block),
    /// `scores * loadings'`: the reduced form of sections that are not in this process.
    Factored {
        scores: Block,
        loadings: Block,
    },
}

impl Operator {
    pub fn n_spots(&self) -> usize {
        match self {
            Self::Sparse { entries, .. } => entries.rows(),
            Self::Dense(scores) | Self::Factored { scores, .. } => scores.rows(),
        }
    }

    pub fn n_features(&self) -> usize {
        match self {
            Self::Sparse { offsets: block, .. } | Self::Dense(block) => block.cols(),
            Self::Factored { loadings, .. } => loadings.rows(),
        }
    }

    /// `X * right`: from features × rank to spots × rank.
    pub fn times(&self, right: &Block) -> Block {
        match self {
            Self::Sparse { entries, offsets } => {
                let (m, extra) = (right.rows(), offsets.times(right));
                let stacked = Block::from_rows(entries.cols(), right.cols(), |j, row| {
                    row.copy_from_slice(if j < m { right.row(j) } else { extra.row(j - m) });
                });
                sparse::times(entries, &stacked)
            }
            Self::Dense(block) => block.times(right),
            Self::Factored { scores, loadings } => {
                scores.times(&Block::from_mat(loadings.cross(right).as_ref()))
            }
        }
    }

    /// `X' * right`: from spots × rank to features × rank.
    pub fn transpose_times(&self, right: &Block, run: &Run) -> Result<Block> {
        Ok(match self {
            Self::Sparse { entries, offsets } => {
                let (m, stacked) = (offsets.cols(), sparse::transpose_times(entries, right, run)?);
                let mut result =
                    Block::from_rows(m, right.cols(), |j, row| row.copy_from_slice(stacked.row(j)));
                let extra = stacked.as_faer().subrows(m, offsets.rows());
                result.add_product(1.0, offsets.as_faer().transpose(), extra);
                result
            }
            Self::Dense(block) => Block::from_mat(block.cross(right).as_ref()),
            Self::Factored { scores, loadings } => {
                loadings.times(&Block::from_mat(scores.cross(right).as_ref()))
            }
        })
    }

    pub fn select_spots(&self, spots: &[usize]) -> Result<Self> {
        Ok(match self {
            Self::Sparse { entries, offsets } => Self::Sparse {
                entries: sparse::select_rows(entries, spots)?,
                offsets: offsets.clone(),
            },
            Self::Dense(block) => Self::Dense(block.select_rows(spots)),
            Self::Factored { scores, loadings } => {
                Self::Factored { scores: scores.select_rows(spots), loadings: loadings.clone() }
            }
        })
    }

    /// Any few features, in the order given.
    pub fn select(&self, features: &[usize]) -> Block {
        self.times(&Block::from_fn(self.n_features(), features.len(), |i, j| {
            f32::from(i == features[j])
        }))
    }

    /// Successive runs of `width` features of every spot, as dense blocks.
    pub fn panels(&self, width: usize) -> impl Iterator<Item = (Range<usize>, Block)> + '_ {
        let mut taken = vec![0; self.n_spots()];
        ranges(self.n_features(), width).into_iter().map(move |features| {
            let block = match self {
                Self::Sparse { entries, offsets } => {
                    next_panel(entries, offsets, features.clone(), &mut taken)
                }
                Self::Dense(block) => block.columns(features.clone()),
                Self::Factored { .. } => self.select(&features.clone().collect::<Vec<_>>()),
            };
            (features, block)
        })
    }

    pub fn squared_norm(&self) -> f64 {
        match self {
            Self::Sparse { entries, offsets } => sparse_squared_norm(entries, offsets),
            Self::Dense(block) => block.dot(block),
            Self::Factored { scores, loadings } => crate::linalg::inner(
                scores.cross(scores).as_ref(),
                loadings.cross(loadings).as_ref(),
            ),
        }
    }
}

fn sparse_squared_norm(entries: &Sparse, offsets: &Block) -> f64 {
    let m = offsets.cols();
    // A spot picks up a few adjacent offsets, so only their products are needed.
    let with_next = |a: usize| {
        let next = (a..offsets.rows()).take(MOST_NODES);
        next.map(|b| dot(offsets.row_lanes(a), offsets.row_lanes(b))).collect()
    };
    let band: Vec<Vec<f64>> = (0..offsets.rows()).map(with_next).collect();
    let of_spot = |spot: usize| {
        let (columns, values) = sparse::row(entries, spot);
        let n_own = columns.iter().rposition(|&j| (j as usize) < m).map_or(0, |last| last + 1);
        let (features, own) = (&columns[..n_own], &values[..n_own]);
        let picked = columns[n_own..]
            .iter()
            .zip(&values[n_own..])
            .map(|(&j, &weight)| (j as usize - m, f64::from(weight)));
        let mut sum: f64 = own.iter().map(|&x| f64::from(x).powi(2)).sum();
        for (a, weight) in picked.clone() {
            let offset = offsets.row(a);
            let with_own =
                features.iter().zip(own).map(|(&j, x)| f64::from(x * offset[j as usize]));
            let with_picked =
                picked.clone().map(|(b, other)| other * band[a.min(b)][a.abs_diff(b)]);
            sum += weight * (2.0 * with_own.sum::<f64>() + with_picked.sum::<f64>());
        }
        sum
    };
    let tasks = ranges(entries.rows(), TASK_ROWS).into_par_iter();
    tasks.map(|spots| spots.map(of_spot).sum()).collect::<Vec<f64>>().iter().sum()
}

/// `taken` counts each spot's entries in the panels before, which saves a search in every row.
fn next_panel(
    entries: &Sparse,
    offsets: &Block,
    features: Range<usize>,
    taken: &mut [usize],
) -> Block {
    let (m, offsets) = (offsets.cols(), offsets.columns(features.clone()));
    let has_offsets = offsets.dot(&offsets) > 0.0;
    let mut block = Block::zeros(entries.rows(), features.len());
    let width = block.width();
    block.tasks_mut().zip(taken.par_chunks_mut(TASK_ROWS)).for_each(|((spots, lanes), taken)| {
        vectorized!(for ((spot, row), taken) in spots.zip(lanes.chunks_exact_mut(width)).zip(taken)
        {
            let (columns, values) = sparse::row(entries, spot);
            if has_offsets {
                let backwards = columns.iter().map(|&j| j as usize).zip(values).rev();
                for (j, &weight) in backwards.take_while(|entry| entry.0 >= m) {
                    add_scaled(row, weight, offsets.row_lanes(j - m));
                }
            }
            let row: &mut [f32] = bytemuck::cast_slice_mut(row);
            while let Some(&j) = columns.get(*taken).filter(|&&j| (j as usize) < features.end) {
                row[j as usize - features.start] += values[*taken];
                *taken += 1;
            }
        })
    });
    block
}
