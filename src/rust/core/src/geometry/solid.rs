//! Neighbours in a section with depth.

use super::sites::Sites;
use super::{median, separation, Link};
use crate::graph::Positions;
use crate::run::even_sample;
use crate::{sparse, Result, Run};

/// Six in a plane, one above and one below.
const NEIGHBOURS: usize = 8;
/// Planes are brought this many spacings apart: nearer than a square's diagonal, yet far enough for
/// a site to keep the neighbours in its own plane.
const PLANE_STEP: f64 = 1.35;
/// How many sites the spacing is measured at.
const PROBES: usize = 25;

/// Each pair once. The planes of a stack are neighbours however far apart they were cut.
pub fn links(sites: &Sites, run: &Run) -> Result<Vec<Link>> {
    let n = sites.points.len();
    let step = PLANE_STEP * spacing(&sites.points);
    let closed = close_planes(&sites.points, step);
    let nearest = Positions::new(closed.clone(), &vec![0; n]).nearest(NEIGHBOURS, run)?;
    let is_link = |&[a, b]: &[usize; 2]| {
        let [rise, closed_rise] = [&sites.points, &closed].map(|p| (p[a][2] - p[b][2]).abs());
        let skips_a_plane = closed_rise > 1.5 * step && rise > closed_rise + step;
        !skips_a_plane && (a < b || nearest.get(b, a).is_none())
    };
    let pairs = (0..n).flat_map(|a| sparse::entries(&nearest, a).map(move |(b, _)| [a, b]));
    Ok(pairs.filter(is_link).map(|link| link.map(|site| site as u32)).collect())
}

/// The points, with no step from one depth to the next longer than `step`.
fn close_planes(points: &[[f64; 3]], step: f64) -> Vec<[f64; 3]> {
    let mut by_depth: Vec<(f64, usize)> = points.iter().map(|point| point[2]).zip(0..).collect();
    by_depth.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut closed, mut depth) = (points.to_vec(), by_depth[0].0);
    for pair in by_depth.windows(2) {
        depth += (pair[1].0 - pair[0].0).min(step);
        closed[pair[1].1][2] = depth;
    }
    closed
}

/// The typical distance to the third neighbour.
fn spacing(points: &[[f64; 3]]) -> f64 {
    let third = |probe: usize| {
        let mut distances: Vec<f64> =
            points.iter().map(|&p| separation(p, points[probe])).collect();
        *distances.select_nth_unstable_by(3.min(points.len() - 1), f64::total_cmp).1
    };
    median(&mut even_sample(points.len(), PROBES).into_iter().map(third).collect::<Vec<_>>())
}
