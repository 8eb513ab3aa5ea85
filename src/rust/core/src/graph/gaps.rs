//! Values for spots that have none of their own.

use crate::sparse::entries;
use crate::{Block, Sparse};

/// A gap is filled this many spots deep at most.
const RINGS: usize = 50;

/// Gives the `empty` spots the weighted mean of their neighbours, from the rim of a gap inwards.
pub fn fill_gaps(values: &mut Block, mut empty: Vec<usize>, graph: &Sparse) {
    let mut known = vec![true; values.rows()];
    empty.iter().for_each(|&spot| known[spot] = false);
    let mut sum = vec![0.0; values.cols()];
    for _ in 0..RINGS {
        let mut ring = Vec::new();
        empty.retain(|&spot| {
            let edges = entries(graph, spot).filter(|edge| known[edge.0]);
            let total: f32 = edges.clone().map(|edge| edge.1).sum();
            if total > 0.0 {
                sum.fill(0.0);
                for (other, weight) in edges {
                    sum.iter_mut()
                        .zip(values.row(other))
                        .for_each(|(sum, x)| *sum += weight / total * x);
                }
                values.row_mut(spot).copy_from_slice(&sum);
                ring.push(spot);
            }
            total <= 0.0
        });
        if ring.is_empty() {
            break;
        }
        ring.into_iter().for_each(|spot| known[spot] = true);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{sparse, Run};

    #[test]
    fn a_gap_is_filled_ring_by_ring_and_an_island_is_left() {
        // A path of five spots, and a sixth without edges.
        let path = sparse::from_rows((6, 6), &Run::new(0), |i, row| {
            row.extend((0..5u32).filter(|&j| i < 5 && j.abs_diff(i as u32) == 1).map(|j| (j, 1.0)));
        });
        let mut values = Block::from_fn(6, 1, |i, _| [2.0, 0.0, 0.0, 0.0, 8.0, -1.0][i]);
        fill_gaps(&mut values, vec![1, 2, 3, 5], &path.unwrap());
        let filled: Vec<f32> = (0..6).map(|i| values.row(i)[0]).collect();
        assert_eq!(filled, [2.0, 2.0, 5.0, 8.0, 8.0, -1.0]);
    }
}
