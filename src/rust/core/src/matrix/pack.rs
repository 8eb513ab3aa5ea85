//! From a source's columns to the rows of an [`Operator`], normalised and scaled on the way.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::Mutex;

use faer::MatRef;

use super::transform::MOST_NODES;
use super::{summarize, Column, Indexed, Operator, Source, Transform};
use crate::simd::{add_scaled, vectorized, Lanes};
use crate::{sparse, Block, Error, Result, Run};

/// `(value - centre) * weight`, each features × batches.
pub struct Scaling<'a> {
    pub centres: MatRef<'a, f64>,
    pub weights: MatRef<'a, f64>,
}

pub enum Layout<'a> {
    /// For values that are mostly not zero.
    Dense,
    /// With each spot's number of non-zero values, if an earlier pass has counted them.
    Sparse(Option<&'a [f64]>),
}

impl Operator {
    pub fn pack(
        source: &Source,
        transform: &Transform,
        scaling: &Scaling,
        layout: Layout,
        run: &Run,
    ) -> Result<Self> {
        let packer = Packer::new(transform, scaling);
        match layout {
            Layout::Dense => packer.pack_dense(source, run),
            Layout::Sparse(Some(lengths)) => packer.pack_sparse(source, lengths, run),
            Layout::Sparse(None) => {
                packer.pack_sparse(source, &summarize(source, transform, run)?.lengths, run)
            }
        }
    }
}

/// The product with `loadings` of the operator that [`Operator::pack`] would make, in one pass over
/// the source and without that operator.
pub fn project(
    source: &Source,
    transform: &Transform,
    scaling: &Scaling,
    loadings: &Block,
    run: &Run,
) -> Result<Block> {
    let packer = Packer::new(transform, scaling);
    let offsets = packer.offsets.times(loadings);
    let mut scores = Block::zeros(source.n_spots, loadings.cols());
    let rows = scores.lanes_mut().chunks_exact_mut(loadings.width());
    packer.fill(source, rows, run, |row, column, values| {
        vectorized!({
            sparse::gather((column.features, values), loadings.lanes(), row);
            packer.add_offsets(column.spot, &offsets, row);
        })
    })?;
    Ok(scores)
}

/// What [`Operator::pack`] would make, but only ever for some spots at a time.
pub struct Unpacked<'a> {
    source: Indexed<'a>,
    packer: Packer<'a>,
}

impl<'a> Unpacked<'a> {
    pub fn new(source: Indexed<'a>, transform: &'a Transform<'a>, scaling: &Scaling) -> Self {
        Self { source, packer: Packer::new(transform, scaling) }
    }

    pub(super) fn select_spots(&self, spots: &[usize]) -> Result<Operator> {
        let (n_features, offsets) = (self.source.source.n_features, self.packer.offsets.clone());
        let room = spots.len() * (self.source.typical_length() * 5 / 4 + MOST_NODES);
        let (mut starts, mut columns, mut values) =
            (vec![0], Vec::with_capacity(room), Vec::with_capacity(room));
        let mut scratch = Scratch::default();
        self.source.for_each(spots, |column| {
            columns.extend_from_slice(column.features);
            values.extend_from_slice(self.packer.scale(&column, &mut scratch));
            for (offset, weight) in self.packer.offsets_of(column.spot) {
                columns.push((n_features + offset) as u32);
                values.push(weight);
            }
            starts.push(columns.len());
        })?;
        let entries = sparse::from_parts(n_features + offsets.rows(), starts, columns, values)?;
        Ok(Operator::Sparse { entries, offsets })
    }
}

#[derive(Default)]
struct Scratch {
    values: Vec<f32>,
    zeros: Vec<f32>,
}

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

    #[inline(always)]
    fn add_offsets(&self, spot: usize, offsets: &Block, row: &mut [Lanes]) {
        for (offset, weight) in self.offsets_of(spot) {
            add_scaled(row, weight, offsets.row_lanes(offset));
        }
    }

    /// A column's values, less their offsets.
    fn scale<'b>(&self, column: &Column, Scratch { values, zeros }: &'b mut Scratch) -> &'b [f32] {
        self.transform.apply(column, values, zeros);
        let weights = self.weights.row(self.transform.batches[column.spot] as usize);
        for ((value, zero), &feature) in values.iter_mut().zip(zeros).zip(column.features) {
            *value = (*value - *zero) * weights[feature as usize];
        }
        values
    }

    /// Passes each column, with its scaled values, to `store` with its spot's row.
    fn fill<Row: Send>(
        &self,
        source: &Source,
        rows: impl Iterator<Item = Row>,
        run: &Run,
        store: impl Fn(&mut Row, &Column, &[f32]) + Sync,
    ) -> Result<()> {
        // Columns arrive in any order. Each lock is taken once, so none is ever contended.
        let rows: Vec<_> = rows.map(Mutex::new).collect();
        let step = |scratch: &mut Scratch, column: Column| {
            let values = self.scale(&column, scratch);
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
                vectorized!(self.add_offsets(column.spot, &self.offsets, row));
                let row: &mut [f32] = bytemuck::cast_slice_mut(row);
                column.features.iter().zip(values).for_each(|(&j, value)| row[j as usize] += value);
            },
        )?;
        Ok(Operator::Dense(block))
    }

    fn pack_sparse(self, source: &Source, lengths: &[f64], run: &Run) -> Result<Operator> {
        let mut starts = vec![0];
        for (spot, &length) in lengths.iter().enumerate() {
            starts.push(starts[spot] + length as usize + self.offsets_of(spot).count());
        }
        let n_entries = starts[source.n_spots];
        let (mut columns, mut values) = (vec![0u32; n_entries], vec![0f32; n_entries]);
        let row_lengths = starts.windows(2).map(|ends| ends[1] - ends[0]);
        let rows = sparse::split_rows(&mut columns, &mut values, row_lengths);
        let changed = AtomicBool::new(false);
        self.fill(source, rows, run, |(columns, values), column, scaled| {
            if scaled.len() != lengths[column.spot] as usize {
                return changed.store(true, Relaxed);
            }
            columns[..scaled.len()].copy_from_slice(column.features);
            values[..scaled.len()].copy_from_slice(scaled);
            for (slot, (offset, weight)) in (scaled.len()..).zip(self.offsets_of(column.spot)) {
                (columns[slot], values[slot]) = ((source.n_features + offset) as u32, weight);
            }
        })?;
        if changed.into_inner() {
            return Err(Error::Input("The values changed while they were being read.".into()));
        }
        let cols = source.n_features + self.offsets.rows();
        let entries = sparse::from_parts(cols, starts, columns, values)?;
        Ok(Operator::Sparse { entries, offsets: self.offsets })
    }
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::matrix::{Recipe, Storage};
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
            let layout = if store_dense { Layout::Dense } else { Layout::Sparse(None) };
            let operator = Operator::pack(&source, &transform, &scaling, layout, &run).unwrap();
            let spots: Vec<usize> = (0..n).step_by(3).collect();
            let some = Mat::from_fn(spots.len(), m, |i, j| expected[(spots[i], j)]);
            assert_close(&operator.select_spots(&spots).unwrap().select(&(0..m).collect::<Vec<_>>()).to_mat(), &some, 1e-4);
            let unpacked = Unpacked::new(Indexed::new(&source).unwrap(), &transform, &scaling);
            assert_close(&unpacked.select_spots(&spots).unwrap().select(&(0..m).collect::<Vec<_>>()).to_mat(), &some, 1e-4);
            let (right, tall) = (random_block(m, 5, 1), random_block(n, 5, 2));
            let mut whole = Block::zeros(n, m);
            operator.panels(7).for_each(|(features, panel)| whole.set_columns(features.start, &panel));
            assert_close(&whole.to_mat(), &expected, 1e-4);
            assert_close(&operator.times(&right).to_mat(), &(&expected * right.to_mat()), 1e-4);
            let projected = project(&source, &transform, &scaling, &right, &run).unwrap();
            assert_close(&projected.to_mat(), &(&expected * right.to_mat()), 1e-4);
            let product = operator.transpose_times(&tall, &run).unwrap();
            assert_close(&product.to_mat(), &(expected.transpose() * tall.to_mat()), 1e-4);
            assert!((operator.squared_norm() / expected.squared_norm_l2() - 1.0).abs() < 1e-4);
        }
    }
}
