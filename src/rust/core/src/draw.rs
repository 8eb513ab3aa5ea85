//! Spots as pixels, and how far apart spots lie, for maps of the tissue.

use rayon::prelude::*;

use crate::{Result, Run};

type Point = [f64; 2];

/// What one spot covers, around its centre and in pixels.
pub struct Stamp {
    radius: f64,
    /// An offset is covered if its dot product with each of these is at most one.
    sides: Vec<Point>,
}

impl Stamp {
    /// Within this distance of any point lies the centre of a pixel, so no spot is lost.
    const LEAST_RADIUS: f64 = 0.75;

    pub fn disc(radius: f64) -> Self {
        Self { radius: radius.max(Self::LEAST_RADIUS), sides: Vec::new() }
    }

    /// A convex polygon around the origin, from its corners in order.
    pub fn tile(corners: &[Point]) -> Self {
        let radius = corners.iter().map(|corner| corner[0].hypot(corner[1])).fold(0.0, f64::max);
        if radius < Self::LEAST_RADIUS {
            return Self::disc(radius);
        }
        let side = |(from, to): (&Point, &Point)| {
            let area = from[0] * to[1] - from[1] * to[0];
            // A square may come as a hexagon with two sides of no length.
            (area.abs() > 1e-6 * radius * radius)
                .then(|| [(to[1] - from[1]) / area, (from[0] - to[0]) / area])
        };
        let sides = corners.iter().zip(corners.iter().cycle().skip(1)).filter_map(side).collect();
        Self { radius, sides }
    }

    fn covers(&self, [x, y]: Point) -> bool {
        x * x + y * y <= self.radius * self.radius
            && self.sides.iter().all(|side| side[0] * x + side[1] * y <= 1.0)
    }

    /// The pixels, of `n` along an axis, that a spot at `centre` may cover.
    fn span(&self, centre: f64, n: usize) -> std::ops::Range<usize> {
        (centre - self.radius + 0.5) as usize..((centre + self.radius + 0.5) as usize).min(n)
    }
}

/// For each pixel, row by row, the paint of the nearest spot that covers it, or zero for none.
/// Blending the spots instead would mix two domains into the colour of a third.
pub fn paint(
    spots: impl Iterator<Item = (Point, u32)>,
    stamp: &Stamp,
    [width, height]: [usize; 2],
    run: &Run,
) -> Result<Vec<u32>> {
    let mut pixels = vec![(f32::INFINITY, 0); width * height];
    for (centre, paint) in spots {
        run.check()?;
        for row in stamp.span(centre[1], height) {
            for column in stamp.span(centre[0], width) {
                let offset = [column as f64 + 0.5 - centre[0], row as f64 + 0.5 - centre[1]];
                let squared = (offset[0] * offset[0] + offset[1] * offset[1]) as f32;
                let pixel = &mut pixels[row * width + column];
                if squared < pixel.0 && stamp.covers(offset) {
                    *pixel = (squared, paint);
                }
            }
        }
    }
    Ok(pixels.into_iter().map(|(_, paint)| paint).collect())
}

/// The offsets from each probe to the `k` nearest other positions, nearest first, and NaN where
/// there are fewer. For a few probes one pass each is quicker than building a tree.
pub fn nearest_offsets(x: &[f64], y: &[f64], probes: &[usize], k: usize) -> Vec<Point> {
    let around = |&probe: &usize| {
        let mut nearest = vec![(f64::INFINITY, [f64::NAN; 2]); k];
        let mut bound = f64::INFINITY;
        for offset in x.iter().zip(y).map(|(a, b)| [a - x[probe], b - y[probe]]) {
            let squared = offset[0] * offset[0] + offset[1] * offset[1];
            if squared < bound && squared > 0.0 && nearest.iter().all(|near| near.1 != offset) {
                nearest
                    .insert(nearest.partition_point(|near| near.0 <= squared), (squared, offset));
                nearest.pop();
                bound = nearest.last().map_or(0.0, |near| near.0);
            }
        }
        nearest.into_iter().map(|near| near.1)
    };
    probes.par_iter().flat_map_iter(around).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn each_pixel_takes_the_nearest_spot_that_covers_it(
            centres in prop::collection::vec([-3.0..15.0, -3.0..12.0], 1..20),
            radius in 0.8..4.0,
        ) {
            let spots = centres.iter().copied().zip(1..);
            let painted = paint(spots, &Stamp::disc(radius), [12, 9], &Run::new(1)).unwrap();
            for (pixel, &spot) in painted.iter().enumerate() {
                let at = [(pixel % 12) as f64 + 0.5, (pixel / 12) as f64 + 0.5];
                let distance = |centre: &Point| (centre[0] - at[0]).hypot(centre[1] - at[1]);
                let least = centres.iter().map(distance).fold(f64::INFINITY, f64::min);
                prop_assert_eq!(spot > 0, least <= radius);
                prop_assert!(spot == 0 || distance(&centres[spot as usize - 1]) < least + 1e-5);
            }
        }
    }

    #[test]
    fn square_tiles_cover_a_grid_and_no_more() {
        let tile = Stamp::tile(&[[2.0, 2.0], [2.0, 2.0], [-2.0, 2.0], [-2.0, -2.0], [2.0, -2.0]]);
        let painted =
            paint([[2.0, 2.0], [6.0, 2.0]].into_iter().zip(1..), &tile, [9, 4], &Run::new(1));
        assert_eq!(painted.unwrap(), [1, 1, 1, 1, 2, 2, 2, 2, 0].repeat(4));
    }

    #[test]
    fn offsets_skip_repeated_positions() {
        let offsets = nearest_offsets(&[0.0, 0.0, 3.0, 1.0, 1.0], &[0.0; 5], &[0], 3);
        assert_eq!(offsets[..2], [[1.0, 0.0], [3.0, 0.0]]);
        assert!(offsets[2][0].is_nan());
    }
}
