//! Nearest neighbours in an embedding: exact on small data, and approximate on large.

use ann_search_rs::prelude::{
    EMeansParams, KMeansAlgorithm, KMeansInit, KMeansTrainingParams, Verbosity,
};
use ann_search_rs::{build_ivf_index, query_ivf_index};
use rand::Rng;
use rayon::prelude::*;

use crate::cluster::{kmeans, nearest_centres};
use crate::run::ranges;
use crate::simd::{squared_distance, vectorized, Lanes, LANES};
use crate::{sparse, Block, Error, Result, Run, Sparse};

/// The index keeps spots in lists of about this length, and searches the nearest few lists.
const LIST_LENGTH: usize = 400;
const LISTS_SEARCHED: usize = 6;
/// Rounding in the fast distances can swap near ties, so a few more are measured exactly.
const SPARE: usize = 3;

/// Distances to each row's `k` nearest other rows.
///
/// Sparse counts give thousands of identical rows. If they all chose the same few of their number,
/// every pair would share neighbours. So each row takes the copies that come next after itself.
pub fn expression_neighbours(points: &Block, k: usize, run: &Run) -> Result<Sparse> {
    let n = points.rows();
    let copies = identical_rows(points, run)?;
    let profile_of = sparse::transpose(&copies);
    let first_copy = |profile| sparse::row(&copies, profile).0[0] as usize;
    let profiles = points.select_rows(&(0..copies.rows()).map(first_copy).collect::<Vec<_>>());
    let nearest = nearest_rows(&profiles, k + 1, run)?;
    sparse::from_rows((n, n), run, |i, row| {
        let found = &nearest[profile_of.indices()[i] as usize];
        let others = found.iter().flat_map(|&(profile, distance)| {
            let rows = sparse::row(&copies, profile as usize).0;
            let (before, after) = rows.split_at(rows.partition_point(|&j| j as usize <= i));
            after.iter().chain(before).map(move |&j| (j, distance))
        });
        row.extend(others.filter(|other| other.0 as usize != i).take(k));
    })
}

/// Distinct profiles, in order of appearance, × the rows that have them.
fn identical_rows(points: &Block, run: &Run) -> Result<Sparse> {
    // The first entry settles nearly every comparison, without a look at the row.
    let key = |i: usize| {
        let bits: &[u32] = bytemuck::cast_slice(points.row(i));
        ((bits.first().copied(), bits), i as u32)
    };
    let mut rows: Vec<_> = (0..points.rows()).into_par_iter().map(key).collect();
    rows.par_sort_unstable();
    let mut groups: Vec<_> =
        rows.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].1, same)).collect();
    groups.par_sort_unstable_by_key(|group| group.0);
    sparse::from_rows((groups.len(), points.rows()), run, |profile, row| {
        row.extend(groups[profile].1.iter().map(|&(_, i)| (i, 1.0)));
    })
}

/// For each row, at least `count` rows and their distances, nearest first. It is among them itself.
fn nearest_rows(points: &Block, count: usize, run: &Run) -> Result<Vec<Vec<(u32, f32)>>> {
    let candidates = match points.rows() {
        n if n <= run.thresholds.exact_neighbours => compare_all(points, count + SPARE, run)?,
        n if n <= run.thresholds.indexed_neighbours => search_index(points, count, run)?,
        n => {
            let mut result = vec![Vec::new(); n];
            for cell in bisect(points, run)? {
                let nearest = nearest_rows(&points.select_rows(&cell), count, run)?;
                for (&i, mut found) in cell.iter().zip(nearest) {
                    found.iter_mut().for_each(|(j, _)| *j = cell[*j as usize] as u32);
                    result[i] = found;
                }
            }
            return Ok(result);
        }
    };
    let measure = |(i, candidates): (usize, Vec<u32>)| {
        let mut found = Vec::with_capacity(candidates.len());
        vectorized!(for j in candidates {
            let squared = squared_distance(points.row_lanes(i), points.row_lanes(j as usize));
            found.push((j, squared.sqrt() as f32));
        });
        found.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
        found
    };
    Ok(candidates.into_par_iter().enumerate().map(measure).collect())
}

/// Two groups that follow the data's own gap, unless that leaves one of them tiny.
fn bisect(points: &Block, run: &Run) -> Result<[Vec<usize>; 2]> {
    let n = points.rows();
    let labels = nearest_centres(points, &kmeans(points, 2, 1, run)?).labels;
    let (first, second): (Vec<usize>, Vec<usize>) = (0..n).partition(|&i| labels[i] == 0);
    if first.len().min(second.len()) < n / 20 {
        return Ok([(0..n / 2).collect(), (n / 2..n).collect()]);
    }
    Ok([first, second])
}

fn compare_all(points: &Block, count: usize, run: &Run) -> Result<Vec<Vec<u32>>> {
    let mut points = points.clone();
    points.centre();
    // The nearest rows have the largest x·y - |y|²/2, so the second term goes in as one more column.
    let (n, p) = (points.rows(), points.cols());
    let queries = Block::from_fn(n, p + 1, |i, j| points.row(i).get(j).copied().unwrap_or(1.0));
    let half_norm = |i: usize| points.row(i).iter().map(|x| x * x).sum::<f32>() / 2.0;
    let targets = Block::from_fn(p + 1, n, |j, i| {
        points.row(i).get(j).copied().unwrap_or_else(|| -half_norm(i))
    });
    let search = |rows: std::ops::Range<usize>| {
        run.check()?;
        let mut scores = Block::zeros(rows.len(), n);
        scores.add_product(
            1.0,
            queries.as_faer().subrows(rows.start, rows.len()),
            targets.as_faer(),
        );
        Ok((0..rows.len()).map(|i| largest(scores.row_lanes(i), n, count)).collect::<Vec<_>>())
    };
    let pieces: Result<Vec<_>> = ranges(n, 48).into_par_iter().map(search).collect();
    Ok(pieces?.into_iter().flatten().collect())
}

/// The places of the `count` largest of the first `n` scores.
fn largest(scores: &[Lanes], n: usize, count: usize) -> Vec<u32> {
    // Each of 16 * groups interleaved subsets has a maximum. The count-th largest of those is a
    // floor that few scores pass.
    let mut maxima = vec![Lanes::splat(f32::NEG_INFINITY); (4 * count).div_ceil(LANES)];
    vectorized!(for group in scores[..n / LANES].chunks(maxima.len()) {
        maxima.iter_mut().zip(group).for_each(|(maximum, &scores)| *maximum = maximum.max(scores));
    });
    let maxima: &mut [f32] = bytemuck::cast_slice_mut(&mut maxima);
    let floor = *maxima.select_nth_unstable_by(count - 1, |a, b| b.total_cmp(a)).1;
    let mut best = Vec::with_capacity(2 * count);
    vectorized!(for (group, scores) in scores.iter().enumerate() {
        if scores.0.iter().fold(false, |any, &score| any | (score >= floor)) {
            let places = scores.0.iter().copied().zip(group * LANES..n);
            best.extend(places.filter(|place| place.0 >= floor));
        }
    });
    if best.len() > count {
        best.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0));
    }
    best.iter().take(count).map(|place| place.1 as u32).collect()
}

fn search_index(points: &Block, count: usize, run: &Run) -> Result<Vec<Vec<u32>>> {
    let failed = |error| Error::Numerical(format!("The search for neighbours failed: {error}"));
    let seed = run.rng(0).random::<u32>() as usize;
    // Of the crate's ways to make the lists, this one does not depend on the number of threads.
    let training = KMeansTrainingParams {
        algorithm: KMeansAlgorithm::EMeans(EMeansParams::new(1.0)),
        init: Some(KMeansInit::Random),
        ..Default::default()
    };
    let (lists, quiet) = (Some(points.rows() / LIST_LENGTH), Verbosity::Quiet);
    let index = build_ivf_index(points.as_faer(), lists, Some(training), "euclidean", seed, quiet)
        .map_err(failed)?;
    let mut result = Vec::with_capacity(points.rows());
    for rows in ranges(points.rows(), 1 << 15) {
        run.progress(rows.start, points.rows())?;
        let queries = points.as_faer().subrows(rows.start, rows.len());
        let (found, _) =
            query_ivf_index(queries, &index, count, Some(LISTS_SEARCHED), false, quiet)
                .map_err(failed)?;
        result.extend(found.iter().map(|found| found.iter().map(|&j| j as u32).collect()));
    }
    Ok(result)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{on_threads, random_block, seeded};
    use crate::Thresholds;

    proptest::proptest! {
        #![proptest_config(seeded(16))]

        #[test]
        fn small_data_is_searched_exactly(n in 1usize..400, p in 1usize..30, k in 1usize..25) {
            let points = random_block(n, p, 1);
            let graph = expression_neighbours(&points, k, &Run::new(0)).unwrap();
            let exact = points.to_mat();
            for i in 0..n {
                let distance = |j: usize| (exact.row(i) - exact.row(j)).norm_l2();
                let mut others: Vec<usize> = (0..n).filter(|&j| j != i).collect();
                others.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)));
                others.truncate(k);
                others.sort_unstable();
                assert_eq!(sparse::entries(&graph, i).map(|edge| edge.0).collect::<Vec<_>>(), others);
            }
        }
    }

    #[test]
    fn identical_rows_share_the_load() {
        let noise = random_block(3000, 5, 1);
        let points = Block::from_fn(3000, 5, |i, j| if i % 3 == 0 { noise.row(i)[j] } else { 0.0 });
        let graph = expression_neighbours(&points, 10, &Run::new(0)).unwrap();
        assert_eq!(graph.nnz(), 3000 * 10);
        assert!((0..3000).all(|i| i % 3 == 0 || sparse::row(&graph, i).1 == [0.0; 10]));
        let chosen_by = sparse::transpose(&graph);
        assert!((0..3000).all(|j| sparse::row(&chosen_by, j).0.len() < 40));
    }

    #[test]
    fn the_index_finds_most_neighbours_on_any_number_of_threads() {
        let (points, run) = (random_block(4000, 8, 1), Run::new(0));
        let search = || search_index(&points, 20, &run).unwrap();
        let (found, exact) = (on_threads(1, search), compare_all(&points, 20, &run).unwrap());
        assert_eq!(found, on_threads(3, search));
        let hits: usize =
            found.iter().zip(&exact).map(|(a, b)| a.iter().filter(|j| b.contains(j)).count()).sum();
        assert!(hits > 4000 * 18, "{hits}");
    }

    /// Splits data of more than 500 rows, and searches the pieces exactly.
    fn splitting() -> Run {
        let small =
            Thresholds { exact_neighbours: 500, indexed_neighbours: 500, ..Default::default() };
        Run::with_thresholds(0, small)
    }

    #[test]
    fn bisection_along_gaps_loses_no_neighbour() {
        let noise = random_block(1600, 3, 1);
        let centre = |i: usize, j: usize| if j == 0 { [0.0, 10.0, 40.0, 50.0][i % 4] } else { 0.0 };
        let points = Block::from_fn(1600, 3, |i, j| centre(i, j) + noise.row(i)[j]);
        let exact = expression_neighbours(&points, 10, &Run::new(0)).unwrap();
        assert_eq!(expression_neighbours(&points, 10, &splitting()).unwrap(), exact);
    }

    #[test]
    fn bisection_leaves_no_outlier_without_neighbours() {
        let mut points = random_block(900, 3, 1);
        points.row_mut(17)[0] = 1e3;
        let graph = expression_neighbours(&points, 10, &splitting()).unwrap();
        assert_eq!(graph.nnz(), 900 * 10);
    }
}
