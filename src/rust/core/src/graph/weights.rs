//! From directed neighbours to weighted, symmetric graphs.

use std::cell::RefCell;

use crate::sparse::{self, entries};
use crate::{Result, Run, Sparse};

/// What becomes of an edge that only one of its ends chose.
#[derive(Clone, Copy)]
pub enum Combine {
    /// It counts half: `(N + N') / 2`.
    Average,
    /// It is dropped.
    Mutual,
}

impl Combine {
    pub fn apply(self, mut neighbours: Sparse, run: &Run) -> Result<Sparse> {
        neighbours.data_mut().fill(1.0);
        self.weighted(&neighbours, run)
    }

    /// Edges get the mean of their values in the two directions.
    pub fn weighted(self, directed: &Sparse, run: &Run) -> Result<Sparse> {
        let reverse = sparse::transpose(directed);
        sparse::from_rows(directed.shape(), run, |i, row| {
            let mut incoming = entries(&reverse, i).peekable();
            let mut push = |j: usize, sum: f32, both: bool| {
                if both || matches!(self, Self::Average) {
                    row.push((j as u32, sum / 2.0));
                }
            };
            for (j, value) in entries(directed, i) {
                while let Some((earlier, other)) = incoming.next_if(|edge| edge.0 < j) {
                    push(earlier, other, false);
                }
                let back = incoming.next_if(|edge| edge.0 == j);
                push(j, value + back.map_or(0.0, |edge| edge.1), back.is_some());
            }
            incoming.for_each(|(j, value)| push(j, value, false));
        })
    }
}

/// JGR-NMF's Eq. 3 and 4: keeps the neighbours before the distances jump, with their probabilities.
pub fn adaptive_weights(distances: &Sparse, sigma: f64, run: &Run) -> Result<Sparse> {
    sparse::from_rows(distances.shape(), run, |i, row| {
        let roots =
            || entries(distances, i).map(|(j, distance)| (j as u32, f64::from(distance).sqrt()));
        let k = sparse::row(distances, i).0.len() as f64;
        let limit = roots().map(|root| root.1).sum::<f64>() / (k - 1.0 + sigma.abs());
        if limit > 0.0 {
            row.extend(
                roots()
                    .filter(|root| root.1 < limit)
                    .map(|(j, root)| (j, (1.0 - root / limit) as f32)),
            );
        } else {
            // Identical spots are equally probable.
            row.extend(roots().map(|(j, _)| (j, (1.0 / k) as f32)));
        }
    })
}

/// Weights `s / (2k - s)`, where two spots' sets of neighbours, each with the spot itself, overlap
/// in `s`. Weights below 1/15 are pruned.
pub fn shared_neighbours(neighbours: &Sparse, k: usize, run: &Run) -> Result<Sparse> {
    thread_local!(static OVERLAPS: RefCell<Vec<u16>> = const { RefCell::new(Vec::new()) });
    let chosen_by = sparse::transpose(neighbours);
    let with_self = |graph, i: usize| entries(graph, i).map(|edge| edge.0).chain([i]);
    sparse::from_rows(neighbours.shape(), run, |i, row| {
        OVERLAPS.with_borrow_mut(|overlaps| {
            overlaps.resize(neighbours.rows(), 0);
            for j in with_self(neighbours, i).flat_map(|shared| with_self(&chosen_by, shared)) {
                if overlaps[j] == 0 {
                    row.push((j as u32, 0.0));
                }
                overlaps[j] += 1;
            }
            row.retain_mut(|(j, weight)| {
                let overlap = usize::from(std::mem::take(&mut overlaps[*j as usize]));
                // Ties can swell a set past k + 1.
                let rest = 2 * k - overlap.min(k);
                *weight = overlap.min(k) as f32 / rest as f32;
                *j as usize != i && 15 * overlap >= rest
            });
        });
    })
}

/// Inverse distances in units of the typical one. The floor keeps coincident cells finite.
pub fn closeness(distances: &Sparse) -> Sparse {
    let mean = distances.data().iter().map(|&d| f64::from(d)).sum::<f64>() / distances.nnz() as f64;
    let typical = if mean > 0.0 { mean as f32 } else { 1.0 };
    distances.map(|distance| typical / distance.max(0.1 * typical))
}

/// SMODEL's Eq. 15 on a symmetric graph whose rows are first made to sum to one, clipped at zero.
pub fn mutual_information(graph: &Sparse, run: &Run) -> Result<Sparse> {
    let row_sums = sparse::row_sums(graph);
    let normalized = |i: usize| {
        entries(graph, i).map(|(j, weight)| (j, weight / row_sums[i])).collect::<Vec<_>>()
    };
    let column_sum = |j: usize| entries(graph, j).map(|(i, weight)| weight / row_sums[i]).sum();
    let column_sums: Vec<f32> = (0..graph.rows()).map(column_sum).collect();
    let total = row_sums.iter().filter(|&&sum| sum > 0.0).count() as f32;
    let directed = sparse::from_rows(graph.shape(), run, |i, row| {
        let information =
            |(j, share): (usize, f32)| (j as u32, (share * total / column_sums[j]).ln());
        row.extend(normalized(i).into_iter().map(information).filter(|edge| edge.1 > 0.0));
    })?;
    Combine::Average.weighted(&directed, run)
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::testing::{assert_close, dense, one_section, random_points, seeded};

    proptest::proptest! {
        #![proptest_config(seeded(16))]

        #[test]
        fn weightings_match_their_dense_forms(n in 2usize..80, k in 1usize..10) {
            let run = Run::new(0);
            let nearest = one_section(random_points(n, 4)).nearest(k, &run).unwrap();
            let chosen = dense(&nearest.map(|_| 1.0));
            let check = |graph: Result<Sparse>, expected: &dyn Fn(usize, usize) -> f64| {
                assert_close(&dense(&graph.unwrap()), &Mat::from_fn(n, n, expected), 1e-6);
            };
            check(Combine::Average.apply(nearest.clone(), &run), &|i, j| (chosen[(i, j)] + chosen[(j, i)]) / 2.0);
            check(Combine::Mutual.apply(nearest.clone(), &run), &|i, j| chosen[(i, j)] * chosen[(j, i)]);
            let sets = &chosen + Mat::<f64>::identity(n, n);
            let overlap = &sets * sets.transpose();
            check(shared_neighbours(&nearest, k + 1, &run), &|i, j| {
                let weight = overlap[(i, j)] / (2.0 * (k + 1) as f64 - overlap[(i, j)]);
                if i != j && weight >= 1.0 / 15.0 { weight } else { 0.0 }
            });
        }
    }
}
