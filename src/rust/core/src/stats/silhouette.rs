//! The mean silhouette width, without a matrix of distances.

use rayon::prelude::*;

use crate::run::even_sample;
use crate::simd::{vectorized, Lanes, LANES};
use crate::{Block, Result, Run};

/// Each group is represented by its share of this many spots, and by 500 at least.
const SAMPLE: usize = 20_000;

/// Exact up to 20,000 spots. A spot that is alone in its group counts as zero.
pub fn mean_silhouette(points: &Block, groups: &[u32], n_groups: usize, run: &Run) -> Result<f64> {
    let n = points.rows();
    let mut members = vec![Vec::new(); n_groups];
    groups.iter().enumerate().for_each(|(i, &group)| members[group as usize].push(i));
    members.retain(|spots| !spots.is_empty());
    let sample = |spots: &Vec<usize>| {
        let kept = even_sample(spots.len(), (spots.len() * SAMPLE).div_ceil(n).max(500));
        kept.iter().map(|&i| spots[i]).collect::<Vec<_>>()
    };
    let samples: Vec<Vec<usize>> = members.iter().map(sample).collect();
    let by_dimension: Vec<Block> =
        samples.iter().map(|spots| points.select_rows(spots).transpose()).collect();
    let mut total = 0.0;
    for (own, spots) in samples.iter().enumerate().filter(|(_, spots)| spots.len() > 1) {
        let width = |&i: &usize| {
            run.check()?;
            let (mut within, mut nearest) = (0.0, f64::INFINITY);
            for (group, others) in by_dimension.iter().enumerate() {
                let sum = distance_sum(points.row(i), others);
                if group == own {
                    within = sum / (others.cols() - 1) as f64;
                } else {
                    nearest = nearest.min(sum / others.cols() as f64);
                }
            }
            Ok((nearest - within) / nearest.max(within).max(f64::MIN_POSITIVE))
        };
        let widths = spots.par_iter().map(width).collect::<Result<Vec<f64>>>()?;
        total += widths.iter().sum::<f64>() * members[own].len() as f64 / spots.len() as f64;
    }
    Ok(total / n as f64)
}

/// `others` has a column for each spot.
fn distance_sum(point: &[f32], others: &Block) -> f64 {
    let mut squares = vec![Lanes::ZERO; others.width()];
    vectorized!({
        for (d, &x) in point.iter().enumerate() {
            for (sum, &other) in squares.iter_mut().zip(others.row_lanes(d)) {
                *sum += (other - x) * (other - x);
            }
        }
        bytemuck::cast_slice_mut::<Lanes, f32>(&mut squares)[others.cols()..others.width() * LANES]
            .fill(0.0);
        let mut total = Lanes::ZERO;
        for &square in &squares {
            total += square.map(f32::sqrt);
        }
        total.sum()
    })
}
