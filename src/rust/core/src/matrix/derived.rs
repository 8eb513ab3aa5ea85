//! Dense matrices that are computed from sparse ones, and only ever exist a few columns at a time.

use std::ops::Range;

use super::Operator;
use crate::run::ranges;
use crate::{sparse, Block, Result, Run, Sparse};

const PANEL: usize = 32;

pub trait Derived: Sync {
    fn base(&self) -> &Operator;

    fn columns(&self, features: Range<usize>) -> Block;

    /// All features of some spots.
    fn rows(&self, spots: &[usize], run: &Run) -> Result<Block> {
        let n_features = self.base().n_features();
        let mut result = Block::zeros(spots.len(), n_features);
        for panel in ranges(n_features, PANEL) {
            run.progress(panel.start, n_features)?;
            let columns = self.columns(panel.clone());
            result.update_rows(|i, row| row[panel.clone()].copy_from_slice(columns.row(spots[i])));
        }
        Ok(result)
    }

    fn times(&self, right: &Block, run: &Run) -> Result<Block> {
        let mut result = Block::zeros(self.base().n_spots(), right.cols());
        for panel in ranges(right.rows(), PANEL) {
            run.progress(panel.start, right.rows())?;
            let factor = right.as_faer().subrows(panel.start, panel.len());
            result.add_product(1.0, self.columns(panel).as_faer(), factor);
        }
        Ok(result)
    }
}

/// Square roots of counts per depth, where counts and depths were first pooled over a graph.
pub struct Pooled<'a> {
    counts: &'a Operator,
    step: Sparse,
    steps: usize,
    depths: Block,
}

impl<'a> Pooled<'a> {
    /// At each of the `steps`, a spot takes `share` of its values from its neighbours in `graph`.
    pub fn new(
        counts: &'a Operator,
        depths: Block,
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
        Ok(Self { counts, steps, depths: pool(depths, &step, steps), step })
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

    fn columns(&self, features: Range<usize>) -> Block {
        let mut pooled = pool(self.counts.columns(features), &self.step, self.steps);
        pooled.update_rows(|i, row| {
            let inverse = 1.0 / self.depths.row(i)[0].max(1e-12);
            row.iter_mut().for_each(|count| *count = (*count * inverse).sqrt());
        });
        pooled
    }
}

/// SMODEL's Eq. 1 to 4: a zero becomes the larger of two estimates, one from the nearest spots
/// and one from the most similar features.
pub struct Imputed<'a> {
    values: &'a Operator,
    from_spots: Sparse,
    from_features: Sparse,
}

/// The paper's ρ: each further neighbour counts half as much.
const DECAY: f32 = 0.5;

impl<'a> Imputed<'a> {
    /// `closeness` links each spot to its nearest ones. Each feature draws on `k` others.
    pub fn new(values: &'a Operator, closeness: &Sparse, k: usize, run: &Run) -> Result<Self> {
        Ok(Self {
            values,
            from_spots: decaying_weights(closeness, run)?,
            from_features: decaying_weights(&most_similar_features(values, k, run)?, run)?,
        })
    }

    /// Any few features, in the order given.
    pub fn features(&self, features: &[usize]) -> Block {
        self.fill_zeros(self.values.select(features), features.iter().copied())
    }

    fn fill_zeros(&self, mut own: Block, features: impl Iterator<Item = usize>) -> Block {
        let mut weights = Block::zeros(self.values.n_features(), own.cols());
        for (j, feature) in features.enumerate() {
            sparse::entries(&self.from_features, feature)
                .for_each(|(i, w)| weights.row_mut(i)[j] = w);
        }
        let (by_spots, by_features) =
            (sparse::times(&self.from_spots, &own), self.values.times(&weights));
        own.update_rows(|i, row| {
            for ((value, a), &b) in row.iter_mut().zip(by_spots.row(i)).zip(by_features.row(i)) {
                *value = if *value == 0.0 { a.max(b) } else { *value };
            }
        });
        own
    }
}

impl Derived for Imputed<'_> {
    fn base(&self) -> &Operator {
        self.values
    }

    fn columns(&self, features: Range<usize>) -> Block {
        self.fill_zeros(self.values.columns(features.clone()), features)
    }
}

/// Each feature's `k` highest cosine similarities to other features.
fn most_similar_features(values: &Operator, k: usize, run: &Run) -> Result<Sparse> {
    let m = values.n_features();
    let mut gram = Block::zeros(m, m);
    for panel in ranges(m, 2 * PANEL) {
        gram.set_columns(panel.start, &values.transpose_times(&values.columns(panel), run)?);
    }
    let norms: Vec<f32> = (0..m).map(|j| gram.row(j)[j].sqrt()).collect();
    sparse::from_rows((m, m), run, |i, row| {
        let related =
            gram.row(i).iter().enumerate().filter(|&(j, &product)| j != i && product > 0.0);
        row.extend(related.map(|(j, product)| (j as u32, product / (norms[i] * norms[j]))));
        if row.len() > k {
            row.select_nth_unstable_by(k, |a, b| b.1.total_cmp(&a.1));
            row.truncate(k);
        }
    })
}

/// Eq. 2 and 3. Tied neighbours share the decay of the places that they hold.
fn decaying_weights(similarity: &Sparse, run: &Run) -> Result<Sparse> {
    sparse::from_rows(similarity.shape(), run, |i, row| {
        row.extend(sparse::entries(similarity, i).map(|(j, value)| (j as u32, value)));
        row.sort_by(|a, b| b.1.total_cmp(&a.1));
        let total: f32 = row.iter().map(|entry| entry.1).sum();
        let mut place = 0;
        for tied in row.chunk_by_mut(|a, b| a.1 - b.1 <= 1e-6 * a.1) {
            let places = place..place + tied.len() as i32;
            place = places.end;
            let decay = places.map(|place| DECAY.powi(place)).sum::<f32>() / tied.len() as f32;
            tied.iter_mut().for_each(|entry| entry.1 *= decay / total);
        }
    })
}
