//! Wilcoxon rank sums of sparse features. Only the non-zero values are sorted.

use ndarray::Array2;
use rayon::prelude::*;

use crate::matrix::{Column, Source};
use crate::{Result, Run};

/// A sort key holds the value's leading 52 bits, and the group in the rest.
const GROUP_BITS: u32 = 12;
pub const MAX_GROUPS: usize = 1 << GROUP_BITS;
const SIGN: u64 = 1 << 63;

/// Features × groups, but for `ties`.
pub struct RankSums {
    pub rank_sum: Array2<f64>,
    /// How many values are above zero.
    pub detected: Array2<f64>,
    pub total: Array2<f64>,
    /// `Σ t³ - t` over each feature's sets of `t` equal values.
    pub ties: Vec<f64>,
}

/// Ranks `x / divisors[spot]` over all spots of the source.
pub fn rank_sums(
    source: &Source,
    divisors: &[f64],
    groups: &[u32],
    n_groups: usize,
    run: &Run,
) -> Result<RankSums> {
    let m = source.n_features;
    let mut sizes = vec![0.0; n_groups];
    groups.iter().for_each(|&group| sizes[group as usize] += 1.0);
    let mut lengths = vec![0; m];
    source.fold(
        run,
        || vec![0; m],
        count,
        |part| lengths.iter_mut().zip(part).for_each(|(a, b)| *a += b),
    )?;

    let mut features: Vec<Ranked> = Vec::with_capacity(m);
    while features.len() < m {
        let first = features.len();
        let held = lengths[first..]
            .iter()
            .scan(0, |held, length| Some(std::mem::replace(held, *held + length)));
        let end = first + held.take_while(|&held| held < run.thresholds.rank_keys).count();
        let mut keys: Vec<Vec<u64>> =
            lengths[first..end].iter().map(|&length| Vec::with_capacity(length)).collect();
        let step = |entries: &mut Vec<(u32, u64)>, column: Column| {
            let from =
                |feature: usize| column.features.partition_point(|&g| (g as usize) < feature);
            let key =
                |e: usize| sort_key(column.values[e] / divisors[column.spot], groups[column.spot]);
            entries.extend(
                (from(first)..from(end)).map(|e| (column.features[e] - first as u32, key(e))),
            );
        };
        source.fold(run, Vec::new, step, |entries| {
            entries.into_iter().for_each(|(g, key)| keys[g as usize].push(key))
        })?;
        let ranked = keys.into_par_iter().map(|keys| run.check().map(|()| rank(keys, &sizes)));
        features.extend(ranked.collect::<Result<Vec<_>>>()?);
    }
    let table = |field: usize| {
        Array2::from_shape_fn((m, n_groups), |(g, group)| features[g].by_group[group][field])
    };
    Ok(RankSums {
        rank_sum: table(0),
        detected: table(1),
        total: table(2),
        ties: features.iter().map(|f| f.ties).collect(),
    })
}

#[expect(clippy::ptr_arg, reason = "the state of a fold")]
fn count(lengths: &mut Vec<usize>, column: Column) {
    column.features.iter().for_each(|&g| lengths[g as usize] += 1);
}

/// Orders as the value does, rounded to 40 bits of precision.
fn sort_key(value: f64, group: u32) -> u64 {
    let rounded = (value.to_bits() + (1 << (GROUP_BITS - 1))) >> GROUP_BITS << GROUP_BITS;
    (if value < 0.0 { !rounded >> GROUP_BITS << GROUP_BITS } else { rounded | SIGN })
        | u64::from(group)
}

fn value_of(key: u64) -> f64 {
    f64::from_bits((if key & SIGN == 0 { !key } else { key ^ SIGN }) >> GROUP_BITS << GROUP_BITS)
}

struct Ranked {
    /// Rank sum, number detected and total.
    by_group: Vec<[f64; 3]>,
    ties: f64,
}

fn rank(mut keys: Vec<u64>, sizes: &[f64]) -> Ranked {
    keys.sort_unstable();
    let zeros = sizes.iter().sum::<f64>() - keys.len() as f64;
    let zero_rank = keys.partition_point(|key| key & SIGN == 0) as f64 + (zeros + 1.0) / 2.0;
    // Every spot starts as a zero, and the non-zero ones are then moved to their own rank.
    let mut by_group: Vec<[f64; 3]> =
        sizes.iter().map(|size| [size * zero_rank, 0.0, 0.0]).collect();
    let (mut ties, mut below) = (zeros.powi(3) - zeros, 0.0);
    for tied in keys.chunk_by(|a, b| a >> GROUP_BITS == b >> GROUP_BITS) {
        let (value, count) = (value_of(tied[0]), tied.len() as f64);
        let positive = f64::from(tied[0] & SIGN != 0);
        let shift = below + positive * zeros + (count + 1.0) / 2.0 - zero_rank;
        for key in tied {
            let [rank_sum, detected, total] = &mut by_group[*key as usize % MAX_GROUPS];
            (*rank_sum, *detected, *total) =
                (*rank_sum + shift, *detected + positive, *total + value);
        }
        ties += count.powi(3) - count;
        below += count;
    }
    Ranked { by_group, ties }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::Storage;
    use crate::testing::seeded;
    use crate::Thresholds;

    proptest::proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn several_passes_give_what_one_does(values in proptest::collection::vec(-1i32..4, 9 * 20), rank_keys in 1usize..100) {
            let groups: Vec<u32> = (0..20).map(|i| i % 3).collect();
            let source = Source::whole(Storage::Integer(&values), 9, 20);
            let [one, several] = [usize::MAX, rank_keys].map(|rank_keys| {
                let run = Run::with_thresholds(0, Thresholds { rank_keys, ..Default::default() });
                let sums = rank_sums(&source, &[2.0; 20], &groups, 3, &run).unwrap();
                (sums.rank_sum, sums.detected, sums.total, sums.ties)
            });
            assert_eq!(one, several);
        }

        #[test]
        fn sums_match_plain_mid_ranks(values in proptest::collection::vec(-3i32..4, 1..60)) {
            let n = values.len();
            let groups: Vec<u32> = (0..n as u32).map(|i| i % 3).collect();
            let source = Source::whole(Storage::Integer(&values), 1, n);
            let sums = rank_sums(&source, &vec![2.0; n], &groups, 3, &Run::new(0)).unwrap();
            let rank = |x: i32| values.iter().map(|&y| f64::from(y < x) + f64::from(y == x) / 2.0).sum::<f64>() + 0.5;
            assert_eq!(sums.rank_sum[(0, 0)], values.iter().step_by(3).map(|&x| rank(x)).sum::<f64>());
            assert_eq!(sums.total[(0, 0)], values.iter().step_by(3).map(|&x| f64::from(x) / 2.0).sum::<f64>());
        }
    }
}
