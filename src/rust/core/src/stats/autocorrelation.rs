//! Moran's I: of a few dense columns, and in halves for every feature of a sparse matrix.

use std::ops::Range;

use crate::run::ranges;
use crate::sparse::{self, entries};
use crate::{Block, Result, Run, Sparse};

/// Each column's Moran's I, with spots weighed by their degree in the variance. Zero if it is
/// constant.
pub fn moran(mut values: Block, graph: &Sparse) -> Vec<f64> {
    values.centre();
    let (degrees, around) = (sparse::row_sums(graph), sparse::times(graph, &values));
    let [mut products, mut squares] = [(); 2].map(|()| vec![0.0; values.cols()]);
    for (i, degree) in degrees.iter().enumerate() {
        let sums = products.iter_mut().zip(&mut squares);
        for ((product, square), (x, near)) in sums.zip(values.row(i).iter().zip(around.row(i))) {
            *product += f64::from(x * near);
            *square += f64::from(degree * x * x);
        }
    }
    products.iter().zip(squares).map(|(a, b)| if b > 0.0 { a / b } else { 0.0 }).collect()
}

/// For each of the first `n_features` columns: its covariance along the graph's edges, and its
/// variance. Both weigh a spot by its degree, so their ratio lies between -1 and 1.
pub fn autocovariances(
    values: &Sparse,
    n_features: usize,
    graph: &Sparse,
    run: &Run,
) -> Result<Vec<[f64; 2]>> {
    let degrees = sparse::row_sums(graph);
    let sums_over = |spots: &Range<usize>| {
        let (mut sums, mut around) = (vec![[0f64; 3]; values.cols()], vec![0f32; values.cols()]);
        for i in spots.clone() {
            // Each edge once, from its later end.
            let earlier = || entries(graph, i).take_while(|edge| edge.0 < i);
            earlier().for_each(|(j, weight)| {
                entries(values, j).for_each(|(g, x)| around[g] += weight * x)
            });
            for (g, x) in entries(values, i) {
                let terms = [degrees[i] * x, degrees[i] * x * x, 2.0 * x * around[g]];
                sums[g].iter_mut().zip(terms).for_each(|(sum, term)| *sum += f64::from(term));
            }
            if 16 * sparse::row(values, i).0.len() > around.len() {
                around.fill(0.0);
            } else {
                earlier().for_each(|(j, _)| entries(values, j).for_each(|(g, _)| around[g] = 0.0));
            }
        }
        Ok(sums)
    };
    let mut totals = vec![[0.0; 3]; n_features];
    run.reduce(&ranges(values.rows(), (values.rows() / 16).clamp(64, 8192)), sums_over, |sums| {
        totals
            .as_flattened_mut()
            .iter_mut()
            .zip(sums.as_flattened())
            .for_each(|(total, sum)| *total += sum);
    })?;
    let volume =
        degrees.iter().map(|&degree| f64::from(degree)).sum::<f64>().max(f64::MIN_POSITIVE);
    let centred = |&[sum, squares, products]: &[f64; 3]| {
        [products, squares].map(|raw| raw - sum * sum / volume)
    };
    Ok(totals.iter().map(centred).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{dense, random_counts, random_graph};

    #[test]
    fn both_halves_match_the_formula() {
        let (counts, graph) = (random_counts(300, 40, 1), random_graph(300, 2));
        let (x, a) = (dense(&counts), dense(&graph));
        let degrees = &a * faer::Col::<f64>::ones(300);
        for (g, [covariance, variance]) in
            autocovariances(&counts, 40, &graph, &Run::new(0)).unwrap().into_iter().enumerate()
        {
            let centred = x.col(g)
                - faer::Col::<f64>::ones(300) * (degrees.transpose() * x.col(g) / degrees.sum());
            assert!((covariance - centred.transpose() * &a * &centred).abs() < 1e-2);
            assert!(
                (variance - (0..300).map(|i| degrees[i] * centred[i].powi(2)).sum::<f64>()).abs()
                    < 1e-2
            );
        }
    }
}
