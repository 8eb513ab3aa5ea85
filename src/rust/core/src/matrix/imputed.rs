//! Zeros filled in from nearby spots and similar features.

use std::ops::Range;

use super::derived::{Derived, Panels, PANEL};
use super::Operator;

use crate::{sparse, Block, Result, Run, Sparse};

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

    fn panels<'b>(
        &'b self,
        run: &'b Run,
    ) -> Panels<'b, impl Fn(Range<usize>, Block) -> Result<Block> + 'b> {
        let derive = |features: Range<usize>, values| {
            run.progress(features.start, self.values.n_features())?;
            Ok(self.fill_zeros(values, features))
        };
        Panels { base: self.values, derive }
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

    fn rows(&self, spots: &[usize], run: &Run) -> Result<Block> {
        self.panels(run).rows(spots)
    }

    fn times(&self, right: &Block, run: &Run) -> Result<Block> {
        self.panels(run).times(0..self.values.n_spots(), right)
    }
}

/// Each feature's `k` highest cosine similarities to other features.
fn most_similar_features(values: &Operator, k: usize, run: &Run) -> Result<Sparse> {
    let m = values.n_features();
    let mut gram = Block::zeros(m, m);
    for (panel, columns) in values.panels(PANEL) {
        gram.set_columns(panel.start, &values.transpose_times(&columns, run)?);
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
