//! The order in which spots are stored: along a space-filling curve, section by section.
//!
//! Neighbours then lie close together in memory. The curve is drawn in a frame that the tissue
//! itself defines, so the order, and with it every random draw, is the same however the spots were
//! listed and however their positions were moved, mirrored or scaled.

use rayon::prelude::*;

const BITS: u32 = 21;

/// `weights` is any property of a spot's content, such as its depth. It breaks symmetries and ties.
pub fn curve_order(points: &[[f64; 3]], sections: &[u32], weights: &[f64]) -> Vec<usize> {
    let mut members = vec![Vec::new(); sections.iter().max().map_or(0, |&last| last as usize + 1)];
    sections.iter().enumerate().for_each(|(i, &section)| members[section as usize].push(i));
    let total_weight = |spots: &[usize]| spots.iter().map(|&i| weights[i]).sum::<f64>();
    members.sort_by_cached_key(|spots| (spots.len(), (total_weight(spots) as f32).to_bits()));

    let mut order = Vec::with_capacity(points.len());
    for spots in members.iter().rev().filter(|spots| !spots.is_empty()) {
        let largest = spots.iter().map(|&i| weights[i].abs()).fold(f64::MIN_POSITIVE, f64::max);
        let frame =
            Frame::new(spots.iter().map(|&i| (points[i], 0.1 + weights[i].abs() / largest)));
        let key = |&i: &usize| (frame.morton_code(points[i]), (weights[i] as f32).to_bits(), i);
        let mut keys: Vec<_> = spots.par_iter().map(key).collect();
        keys.par_sort_unstable();
        order.extend(keys.iter().map(|key| key.2));
    }
    order
}

/// Centred on the weighted centroid, with axes that point the way the weights pull it.
struct Frame {
    origin: [f64; 3],
    /// Each axis and its signed scale, the most strongly pulled first.
    axes: [(usize, f64); 3],
}

impl Frame {
    fn new(spots: impl Iterator<Item = ([f64; 3], f64)> + Clone) -> Self {
        let anchor = spots.clone().next().map_or([0.0; 3], |spot| spot.0);
        let centroid = |weight: fn(f64) -> f64| -> [f64; 3] {
            let total: f64 = spots.clone().map(|spot| weight(spot.1)).sum();
            let moment =
                |a: usize| spots.clone().map(|(p, w)| weight(w) * (p[a] - anchor[a])).sum::<f64>();
            [0, 1, 2].map(|a| anchor[a] + moment(a) / total)
        };
        let (origin, middle) = (centroid(|weight| weight), centroid(|_| 1.0));
        let offsets = spots.flat_map(|(point, _)| [0, 1, 2].map(|a| (point[a] - origin[a]).abs()));
        let scale = 1.0 / offsets.fold(f64::MIN_POSITIVE, f64::max);
        let pull = [0, 1, 2].map(|a| origin[a] - middle[a]);
        let mut axes = [0, 1, 2].map(|a| (a, scale.copysign(pull[a])));
        axes.sort_by(|a, b| pull[b.0].abs().total_cmp(&pull[a.0].abs()));
        Self { origin, axes }
    }

    fn morton_code(&self, point: [f64; 3]) -> u64 {
        let half = f64::from(1u32 << (BITS - 1)) - 0.5;
        let cells =
            self.axes.map(|(a, scale)| (((point[a] - self.origin[a]) * scale + 1.0) * half) as u64);
        spread(cells[0]) << 2 | spread(cells[1]) << 1 | spread(cells[2])
    }
}

/// Moves bit i to place 3i.
fn spread(value: u64) -> u64 {
    const STEPS: [(u32, u64); 5] = [
        (32, 0x001f_0000_0000_ffff),
        (16, 0x001f_0000_ff00_00ff),
        (8, 0x100f_00f0_0f00_f00f),
        (4, 0x10c3_0c30_c30c_30c3),
        (2, 0x1249_2492_4924_9249),
    ];
    STEPS.iter().fold(value, |code, (shift, mask)| (code | code << shift) & mask)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{random_points, seeded};

    proptest::proptest! {
        #![proptest_config(seeded(32))]

        #[test]
        fn bits_are_spread_to_every_third_place(value in 0u64..1 << BITS) {
            assert_eq!(spread(value), (0..BITS).map(|bit| (value >> bit & 1) << (3 * bit)).sum());
        }

        #[test]
        fn the_order_ignores_the_listing_and_the_frame(n in 3usize..300, scale in 0.01f64..100.0, shift in -1e4f64..1e4) {
            let points = random_points(n, 1);
            let weights: Vec<f64> = random_points(n, 2).iter().map(|p| 100.0 * p[0]).collect();
            let moved: Vec<_> = points.iter().rev().map(|p| [shift - scale * p[1], scale * p[0], 0.0]).collect();
            let reversed: Vec<f64> = weights.iter().rev().copied().collect();
            let order = curve_order(&moved, &vec![0; n], &reversed);
            let order: Vec<usize> = order.iter().map(|i| n - 1 - i).collect();
            assert_eq!(order, curve_order(&points, &vec![0; n], &weights));
        }
    }
}
