//! How well clusterings fit a graph or an embedding.

use std::ops::Range;

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::consensus::{n_clusters, sizes, Clusterings};
use crate::run::{even_sample, ranges};
use crate::simd::vectorized;
use crate::{sparse, Block, Sparse};

/// The share of each spot's edges, by weight, that lead to its own label. A spot without any gets
/// `alone`.
pub fn neighbour_agreement(graph: &Sparse, labels: &[u32], alone: f32) -> Vec<f32> {
    let of_spot = |(spot, own): (usize, &u32)| {
        let (mut within, mut all) = (0.0, 0.0);
        for (other, weight) in sparse::entries(graph, spot) {
            within += weight * f32::from(labels[other] == *own);
            all += weight;
        }
        if all > 0.0 {
            within / all
        } else {
            alone
        }
    };
    labels.par_iter().enumerate().map(of_spot).collect()
}

/// For each cluster: its spots, the sampled edges that end in it, and those that also start there.
pub struct EdgeCounts {
    pub spots: Vec<f64>,
    pub edges: Vec<f64>,
    pub inside: Vec<f64>,
}

/// The counts of each clustering, over at most `size` evenly spaced edges. Spots whose label is
/// `u32::MAX` have none, and neither they nor their edges count.
pub fn edge_counts(clusterings: &Clusterings, graph: &Sparse, size: usize) -> Vec<EdgeCounts> {
    let (starts, mut from) = (graph.indptr().into_raw_storage(), 0);
    let ends = |edge: usize| {
        from += starts[from + 1..].iter().take_while(|&&start| start <= edge).count();
        (from, graph.indices()[edge] as usize)
    };
    let sample: Vec<_> = even_sample(graph.nnz(), size).into_iter().map(ends).collect();
    let count = |labels: &Vec<u32>| {
        let given: Vec<u32> = labels.iter().copied().filter(|&label| label != u32::MAX).collect();
        let k = n_clusters(&given);
        let mut counts = vec![[0u32; 2]; k];
        for (from, to) in sample.iter().map(|&(from, to)| (labels[from], labels[to])) {
            if from.max(to) != u32::MAX {
                counts[to as usize][usize::from(from == to)] += 1;
            }
        }
        EdgeCounts {
            spots: sizes(&given, k),
            edges: counts.iter().map(|[across, inside]| f64::from(across + inside)).collect(),
            inside: counts.iter().map(|count| count[1].into()).collect(),
        }
    };
    clusterings.par_iter().map(count).collect()
}

/// For each clustering, the share of the points' variance that lies between its clusters.
pub fn explained_shares(points: MatRef<f64>, clusterings: &Clusterings) -> Vec<f64> {
    let (n, dims) = points.shape();
    let means: Vec<f64> = points.col_iter().map(|column| column.sum() / n as f64).collect();
    let spots = Mat::from_fn(dims, n, |d, i| points[(i, d)] - means[d]);
    let total = spots.squared_norm_l2().max(1e-12);
    let share = |labels: &Vec<u32>| {
        let sizes = sizes(labels, n_clusters(labels));
        let mut sums = Mat::<f64>::zeros(dims, sizes.len());
        vectorized!(for (i, &label) in labels.iter().enumerate() {
            let sum = sums.col_as_slice_mut(label as usize);
            sum.iter_mut().zip(spots.col_as_slice(i)).for_each(|(sum, x)| *sum += x);
        });
        let between = |c: usize| sums.col(c).squared_norm_l2() / sizes[c].max(1.0);
        (0..sizes.len()).map(between).sum::<f64>() / total
    };
    clusterings.par_iter().map(share).collect()
}

/// Each point's squared distance from the centre of its label, once both are multiplied by `unit`.
pub fn distances_from_own(
    points: &Block,
    labels: &[u32],
    centres: &Block,
    unit: &Block,
) -> Vec<f32> {
    let of_piece = |rows: Range<usize>| {
        let offsets = Block::from_fn(rows.len(), points.cols(), |i, d| {
            points.row(rows.start + i)[d] - centres.row(labels[rows.start + i] as usize)[d]
        });
        let offsets = offsets.into_times(unit);
        (0..rows.len()).map(move |i| offsets.row(i).iter().map(|x| x * x).sum::<f32>())
    };
    ranges(points.rows(), 2048).into_par_iter().flat_map_iter(of_piece).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{dense, random_block, random_graph, seeded};

    proptest::proptest! {
        #![proptest_config(seeded(32))]

        #[test]
        fn agreement_along_edges_matches_a_dense_count(n in 2usize..90, k in 1u32..6) {
            let graph = random_graph(n, 1);
            let (weights, labels) = (dense(&graph), (0..n as u32).map(|i| i * i % 7 % k).collect::<Vec<_>>());
            let shares = neighbour_agreement(&graph, &labels, 1.0);
            for i in 0..n {
                let within: f64 = (0..n).filter(|&j| labels[j] == labels[i]).map(|j| weights[(i, j)]).sum();
                assert!((f64::from(shares[i]) - within / weights.row(i).sum()).abs() < 1e-6);
            }
            let counts = edge_counts(std::slice::from_ref(&labels), &graph, usize::MAX).remove(0);
            for (c, (edges, inside)) in (0..).zip(counts.edges.iter().zip(&counts.inside)) {
                let pairs = (0..n * n).map(|e| (e / n, e % n)).filter(|&(i, j)| weights[(i, j)] > 0.0 && labels[j] == c);
                assert_eq!(*edges as usize, pairs.clone().count());
                assert_eq!(*inside as usize, pairs.filter(|&(i, _)| labels[i] == c).count());
            }
        }
    }

    #[test]
    fn distances_from_the_own_centre_match_their_formula() {
        let (points, centres, unit) =
            (random_block(5000, 7, 1), random_block(3, 7, 2), random_block(7, 7, 3));
        let labels: Vec<u32> = (0..5000).map(|i| i % 3).collect();
        let offsets =
            points.to_mat() - Mat::from_fn(5000, 7, |i, d| f64::from(centres.row(i % 3)[d]));
        let found = distances_from_own(&points, &labels, &centres, &unit);
        for (row, distance) in (offsets * unit.to_mat()).row_iter().zip(found) {
            assert!((row.squared_norm_l2() / f64::from(distance) - 1.0).abs() < 1e-4);
        }
    }

    #[test]
    fn unlabelled_spots_and_their_edges_are_not_counted() {
        let complete = sparse::from_rows((4, 4), &crate::Run::new(0), |i, row| {
            row.extend((0..4).filter(|&j| j as usize != i).map(|j| (j, 1.0)));
        });
        let bases = [vec![0, u32::MAX, 1, 1], vec![u32::MAX; 4]];
        let counts = edge_counts(&bases, &complete.unwrap(), 100);
        assert_eq!(
            [&counts[0].spots, &counts[0].edges, &counts[0].inside],
            [&[1., 2.], &[2., 4.], &[0., 2.]]
        );
        assert!(counts[1].spots.is_empty());
    }

    #[test]
    fn a_spot_without_edges_gets_the_value_asked_for() {
        assert_eq!(neighbour_agreement(&Sparse::zero((2, 2)), &[0, 1], 0.25), [0.25; 2]);
    }
}
