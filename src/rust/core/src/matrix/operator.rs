//! The normalised spots × features matrix, known to the solvers only by its products.

use std::ops::Range;

use rayon::prelude::*;

use super::transform::MOST_NODES;
use crate::simd::dot;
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

    pub fn select_spots(&self, spots: &[usize], run: &Run) -> Result<Self> {
        Ok(match self {
            Self::Sparse { entries, offsets } => Self::Sparse {
                entries: sparse::from_rows((spots.len(), entries.cols()), run, |i, row| {
                    row.extend(sparse::entries(entries, spots[i]).map(|(j, x)| (j as u32, x)));
                })?,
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

    /// A run of features of every spot, as a dense block.
    pub fn columns(&self, features: Range<usize>) -> Block {
        match self {
            Self::Sparse { entries, offsets } => {
                Block::from_rows(entries.rows(), features.len(), |i, row| {
                    let (columns, values) = sparse::row(entries, i);
                    let from =
                        |feature: usize| columns.partition_point(|&j| (j as usize) < feature);
                    for entry in from(offsets.cols())..columns.len() {
                        let offset = &offsets.row(columns[entry] as usize - offsets.cols())
                            [features.clone()];
                        row.iter_mut()
                            .zip(offset)
                            .for_each(|(x, offset)| *x += values[entry] * offset);
                    }
                    for entry in from(features.start)..from(features.end) {
                        row[columns[entry] as usize - features.start] += values[entry];
                    }
                })
            }
            Self::Dense(block) => block.columns(features),
            Self::Factored { scores, loadings } => {
                scores.times(&loadings.select_rows(&features.collect::<Vec<_>>()).transpose())
            }
        }
    }

    pub fn squared_norm(&self) -> f64 {
        match self {
            Self::Sparse { entries, offsets } => {
                let m = offsets.cols();
                // A spot picks up a few adjacent offsets, so only their products are needed.
                let with_next = |a: usize| {
                    let next = (a..offsets.rows()).take(MOST_NODES);
                    next.map(|b| dot(offsets.row_lanes(a), offsets.row_lanes(b))).collect()
                };
                let band: Vec<Vec<f64>> = (0..offsets.rows()).map(with_next).collect();
                let of_row = |i: usize| {
                    let row = || sparse::entries(entries, i).map(|(j, x)| (j, f64::from(x)));
                    let own = sparse::row(entries, i).0.partition_point(|&j| (j as usize) < m);
                    let with_offset = |(j, x): (usize, f64), offset: usize| match j.checked_sub(m) {
                        Some(other) => x * band[other.min(offset)][other.abs_diff(offset)],
                        None => 2.0 * x * f64::from(offsets.row(offset)[j]),
                    };
                    let mixed = row().skip(own).map(|(j, x)| {
                        x * row().map(|entry| with_offset(entry, j - m)).sum::<f64>()
                    });
                    row().take(own).map(|(_, x)| x * x).sum::<f64>() + mixed.sum::<f64>()
                };
                (0..entries.rows()).into_par_iter().map(of_row).collect::<Vec<f64>>().iter().sum()
            }
            Self::Dense(block) => block.dot(block),
            Self::Factored { scores, loadings } => crate::linalg::inner(
                scores.cross(scores).as_ref(),
                loadings.cross(loadings).as_ref(),
            ),
        }
    }
}
