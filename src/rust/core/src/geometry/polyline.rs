//! The nearest point of a path, in any number of dimensions.

use faer::{Mat, MatRef};

use crate::run::ranges;
use crate::{Result, Run};

/// For each of the `spots` among the rows of `points`: how far along the `path` its nearest point
/// lies, and the squared distance to it. The path joins its rows, of which it has two or more.
pub fn project_on_path(
    points: MatRef<f64>,
    spots: &[usize],
    path: MatRef<f64>,
    run: &Run,
) -> Result<Vec<[f64; 2]>> {
    // From the path's start, so that squares far from the origin lose no digits.
    let corners = Mat::from_fn(path.nrows(), path.ncols(), |i, d| path[(i, d)] - path[(0, d)]);
    let squares: Vec<f64> = corners.row_iter().map(|corner| corner.squared_norm_l2()).collect();
    let lengths: Vec<f64> =
        (1..path.nrows()).map(|i| (corners.row(i) - corners.row(i - 1)).norm_l2()).collect();
    let nearest = |squared_norm: f64, products: &[f64]| {
        let to_corner = |i: usize| squared_norm - 2.0 * products[i] + squares[i];
        let (mut best, mut arc) = ([0.0, to_corner(0)], 0.0);
        for (i, &length) in lengths.iter().enumerate().filter(|segment| *segment.1 > 0.0) {
            // The law of cosines gives the foot of the perpendicular.
            let foot = (to_corner(i) - to_corner(i + 1) + length * length) / (2.0 * length);
            let along = foot.clamp(0.0, length);
            let distance = to_corner(i) - 2.0 * foot * along + along * along;
            if distance < best[1] {
                best = [arc + along, distance];
            }
            arc += length;
        }
        [best[0], best[1].max(0.0)]
    };
    let of_piece = |piece: &std::ops::Range<usize>| {
        let own = &spots[piece.clone()];
        let own = Mat::from_fn(own.len(), path.ncols(), |i, d| points[(own[i], d)] - path[(0, d)]);
        let products = &corners * own.transpose();
        let place = |i: usize| nearest(own.row(i).squared_norm_l2(), products.col_as_slice(i));
        Ok((0..own.nrows()).map(place).collect::<Vec<_>>())
    };
    let mut placed = Vec::with_capacity(spots.len());
    run.reduce(&ranges(spots.len(), 256), of_piece, |piece| placed.extend(piece))?;
    Ok(placed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{random_block, seeded};

    proptest::proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn no_point_of_the_path_is_nearer(corners in 2usize..7, dims in 1usize..6, repeat: bool) {
            let (points, mut path) = (random_block(300, dims, 1).to_mat(), random_block(corners, dims, 2).to_mat());
            if repeat {
                (0..dims).for_each(|d| path[(1, d)] = path[(0, d)]);
            }
            let (mut walk, mut arc) = (Vec::new(), 0.0);
            for i in 1..corners {
                let step = path.row(i) - path.row(i - 1);
                let at = |share: f64| (arc + share * step.norm_l2(), path.row(i - 1) + &step * share);
                walk.extend((0..=400).map(|part| at(f64::from(part) / 400.0)));
                arc += step.norm_l2();
            }
            let spots: Vec<usize> = (0..300).rev().step_by(7).collect();
            let placed = project_on_path(points.as_ref(), &spots, path.as_ref(), &Run::new(0)).unwrap();
            for (&spot, [along, distance]) in spots.iter().zip(placed) {
                let gap = |stop: &(f64, faer::Row<f64>)| (&stop.1 - points.row(spot)).norm_l2();
                let least = walk.iter().map(gap).fold(f64::INFINITY, f64::min);
                let there = walk.iter().min_by(|a, b| (a.0 - along).abs().total_cmp(&(b.0 - along).abs()));
                assert!((-1e-6..0.01).contains(&(least - distance.sqrt())));
                assert!((gap(there.unwrap()) - distance.sqrt()).abs() < 0.01);
            }
        }
    }
}
