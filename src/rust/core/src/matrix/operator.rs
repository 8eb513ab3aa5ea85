//! The normalised spots × features matrix, known to the solvers only by its products.

use std::ops::Range;
use std::sync::Mutex;

use faer::MatRef;
use rayon::prelude::*;

use super::{Column, Source, Transform};
use crate::{sparse, Block, Result, Run, Sparse};

/// `(value - centre) * weight`, each features × batches.
pub struct Scaling<'a> {
    pub centres: MatRef<'a, f64>,
    pub weights: MatRef<'a, f64>,
}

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

/// Normalises and scales columns into rows of an [`Operator`].
struct Packer<'a> {
    transform: &'a Transform<'a>,
    weights: Block,
    offsets: Block,
}

impl<'a> Packer<'a> {
    fn new(transform: &'a Transform<'a>, scaling: &Scaling) -> Self {
        let nodes = transform.n_nodes();
        let n_features = scaling.weights.nrows();
        let offsets = Block::from_fn(transform.n_batches() * nodes, n_features, |row, feature| {
            let (batch, node) = (row / nodes, row % nodes);
            let zero = f64::from(transform.zero_at(batch, node, feature));
            ((zero - scaling.centres[(feature, batch)]) * scaling.weights[(feature, batch)]) as f32
        });
        Self { transform, weights: Block::from_mat(scaling.weights.transpose()), offsets }
    }

    /// The rows of `offsets` that a spot picks up, and their weights.
    fn offsets_of(&self, spot: usize) -> impl Iterator<Item = (usize, f32)> {
        let first = self.transform.batches[spot] as usize * self.transform.n_nodes();
        self.transform.nodes(spot).map(move |(node, weight)| (first + node, weight))
    }

    /// Passes each column, with its values less their offsets, to `store` with its spot's row.
    fn fill<Row: Send>(
        &self,
        source: &Source,
        rows: impl Iterator<Item = Row>,
        run: &Run,
        store: impl Fn(&mut Row, &Column, &[f32]) + Sync,
    ) -> Result<()> {
        // Columns arrive in any order. Each lock is taken once, so none is ever contended.
        let rows: Vec<_> = rows.map(Mutex::new).collect();
        let step = |(values, zeros): &mut (Vec<f32>, Vec<f32>), column: Column| {
            self.transform.apply(&column, values, zeros);
            let weights = self.weights.row(self.transform.batches[column.spot] as usize);
            for ((value, zero), &feature) in values.iter_mut().zip(zeros).zip(column.features) {
                *value = (*value - *zero) * weights[feature as usize];
            }
            store(&mut rows[column.spot].lock().expect("locked once"), &column, values);
        };
        source.fold(run, Default::default, step, drop)
    }

    fn pack_dense(self, source: &Source, run: &Run) -> Result<Operator> {
        let mut block = Block::zeros(source.n_spots, source.n_features);
        let width = block.width();
        self.fill(
            source,
            block.lanes_mut().chunks_exact_mut(width),
            run,
            |row, column, values| {
                for (offset, weight) in self.offsets_of(column.spot) {
                    crate::simd::add_scaled(row, weight, self.offsets.row_lanes(offset));
                }
                let row: &mut [f32] = bytemuck::cast_slice_mut(row);
                column.features.iter().zip(values).for_each(|(&j, value)| row[j as usize] += value);
            },
        )?;
        Ok(Operator::Dense(block))
    }

    fn pack_sparse(self, source: &Source, run: &Run) -> Result<Operator> {
        let mut starts = vec![0; source.n_spots + 1];
        let count = |lengths: &mut Vec<(usize, usize)>, column: Column| {
            lengths.push((column.spot, column.values.len() + self.offsets_of(column.spot).count()));
        };
        source.fold(run, Vec::new, count, |lengths| {
            lengths.into_iter().for_each(|(spot, length)| starts[spot + 1] = length);
        })?;
        (0..source.n_spots).for_each(|spot| starts[spot + 1] += starts[spot]);

        let n_entries = starts[source.n_spots];
        let (mut columns, mut values) = (vec![0u32; n_entries], vec![0f32; n_entries]);
        let (mut columns_left, mut values_left) = (&mut columns[..], &mut values[..]);
        let rows = starts.windows(2).map_while(|ends| {
            let length = ends[1] - ends[0];
            columns_left.split_off_mut(..length).zip(values_left.split_off_mut(..length))
        });
        self.fill(source, rows, run, |(columns, values), column, scaled| {
            columns[..scaled.len()].copy_from_slice(column.features);
            values[..scaled.len()].copy_from_slice(scaled);
            for (slot, (offset, weight)) in (scaled.len()..).zip(self.offsets_of(column.spot)) {
                (columns[slot], values[slot]) = ((source.n_features + offset) as u32, weight);
            }
        })?;
        let cols = source.n_features + self.offsets.rows();
        let entries = sparse::from_parts(cols, starts, columns, values)?;
        Ok(Operator::Sparse { entries, offsets: self.offsets })
    }
}

impl Operator {
    /// Reads the source once more. `dense` suits values that are mostly not zero.
    pub fn pack(
        source: &Source,
        transform: &Transform,
        scaling: &Scaling,
        dense: bool,
        run: &Run,
    ) -> Result<Self> {
        let packer = Packer::new(transform, scaling);
        if dense {
            packer.pack_dense(source, run)
        } else {
            packer.pack_sparse(source, run)
        }
    }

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
                let (m, by_feature) = (offsets.cols(), offsets.transpose());
                let gram = by_feature.cross(&by_feature);
                let of_row = |i: usize| {
                    let row = || sparse::entries(entries, i).map(|(j, x)| (j, f64::from(x)));
                    let own = sparse::row(entries, i).0.partition_point(|&j| (j as usize) < m);
                    let with_offset = |(j, x): (usize, f64), offset: usize| match j.checked_sub(m) {
                        Some(other) => x * gram[(other, offset)],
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

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::matrix::{summarize, Recipe, Storage};
    use crate::testing::{assert_close, dense, random_block, random_counts, seeded};

    proptest::proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn scaled_pearson_residuals_match_the_formula(n in 4usize..300, m in 1usize..40, store_dense: bool) {
            let (run, counts) = (Run::new(0), dense(&random_counts(n, m, 5)));
            let sizes: Vec<f64> = (0..n).map(|i| 1.0 + counts.row(i).sum()).collect();
            let batches: Vec<u32> = (0..n as u32).map(|i| i % 2).collect();
            let shares = Mat::from_fn(m, 2, |j, batch| (1 + j + batch) as f64 / (m * m) as f64);
            let residuals = Mat::from_fn(n, m, |i, j| {
                let mean = sizes[i] * shares[(j, i % 2)];
                ((counts[(i, j)] - mean) / (mean + mean * mean / 100.0).sqrt()).clamp(-12.0, 12.0)
            });
            let (centres, weights) = (&shares * 3.0, Mat::from_fn(m, 2, |j, b| 1.0 + (j % 3 + b) as f64));
            let expected = Mat::from_fn(n, m, |i, j| (residuals[(i, j)] - centres[(j, i % 2)]) * weights[(j, i % 2)]);

            let values: Vec<f64> = (0..n * m).map(|e| counts[(e / m, e % m)]).collect();
            let source = Source::whole(Storage::Real(&values), m, n);
            let transform = Transform::new(Recipe::Pearson { clip: 12.0 }, &sizes, batches, shares.as_ref());
            let moments = summarize(&source, &transform, &run).unwrap().moments;
            let squares: f64 = moments.iter().flatten().map(|moments| moments.sum_of_squares).sum();
            assert!((squares / residuals.squared_norm_l2() - 1.0).abs() < 1e-3);

            let scaling = Scaling { centres: centres.as_ref(), weights: weights.as_ref() };
            let operator = Operator::pack(&source, &transform, &scaling, store_dense, &run).unwrap();
            let (right, tall) = (random_block(m, 5, 1), random_block(n, 5, 2));
            assert_close(&operator.columns(0..m).to_mat(), &expected, 1e-4);
            assert_close(&operator.times(&right).to_mat(), &(&expected * right.to_mat()), 1e-4);
            let product = operator.transpose_times(&tall, &run).unwrap();
            assert_close(&product.to_mat(), &(expected.transpose() * tall.to_mat()), 1e-4);
            assert!((operator.squared_norm() / expected.squared_norm_l2() - 1.0).abs() < 1e-4);
        }
    }
}
