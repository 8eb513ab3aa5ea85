//! The Delaunay graph, without the edges that only the triangulation's convex hull calls for.

use std::f64::consts::PI;

use delaunator::{next_halfedge, prev_halfedge, triangulate, Point, EMPTY};

use super::spatial::{check_edges, distance, Positions};
use crate::{sparse, Result, Run, Sparse};

/// An edge is long past this multiple of its ends' distances to their sixth neighbours.
const LONG: f32 = 1.75;
/// An edge that faces a wider angle passes by a spot that lies between its ends.
const SLIVER: f64 = PI * 5.0 / 6.0;

impl Positions {
    /// Uses x and y. Spots at one position share their edges.
    pub fn delaunay(&self, run: &Run) -> Result<Sparse> {
        let nearest = self.nearest(6, run)?;
        let reach = |spot: usize| sparse::row(&nearest, spot).1.iter().copied().fold(0.0, f32::max);
        let mut neighbours = vec![Vec::new(); self.points.len()];
        for section in &self.sections {
            run.check()?;
            let mut spots: Vec<usize> = section.clone().collect();
            spots.sort_by(|&a, &b| {
                self.points[a].partial_cmp(&self.points[b]).expect("finite positions")
            });
            let sites: Vec<&[usize]> =
                spots.chunk_by(|&a, &b| self.points[a] == self.points[b]).collect();
            check_edges(sites.iter().map(|site| 7 * site.len().pow(2)).sum())?;
            let points: Vec<[f64; 3]> = sites.iter().map(|site| self.points[site[0]]).collect();
            let is_short = |&(a, b): &(usize, usize)| {
                distance(points[a], points[b]) as f32
                    <= LONG * (reach(sites[a][0]) + reach(sites[b][0])) / 2.0
            };
            let between =
                edges(&points).into_iter().filter(is_short).flat_map(|(a, b)| [(a, b), (b, a)]);
            for (a, b) in between.chain((0..sites.len()).map(|a| (a, a))) {
                for &spot in sites[a] {
                    neighbours[spot]
                        .extend(sites[b].iter().filter(|&&j| j != spot).map(|&j| (j as u32, 1.0)));
                }
            }
        }
        sparse::from_rows(nearest.shape(), run, |spot, row| row.extend(&neighbours[spot]))
    }
}

/// Each edge once, between distinct points in sorted order.
fn edges(points: &[[f64; 3]]) -> Vec<(usize, usize)> {
    let flat: Vec<Point> =
        points.iter().map(|p| Point { x: p[0] - points[0][0], y: p[1] - points[0][1] }).collect();
    let mesh = triangulate(&flat);
    if mesh.triangles.is_empty() {
        return (1..points.len()).map(|i| (i - 1, i)).collect();
    }
    let ends = |edge: usize| (mesh.triangles[edge], mesh.triangles[next_halfedge(edge)]);
    let facing_angle = |edge: usize| {
        if edge == EMPTY {
            return 0.0;
        }
        let (apex, (a, b)) = (&flat[mesh.triangles[prev_halfedge(edge)]], ends(edge));
        let [u, v] = [a, b].map(|end| (flat[end].x - apex.x, flat[end].y - apex.y));
        (u.0 * v.1 - u.1 * v.0).abs().atan2(u.0 * v.0 + u.1 * v.1)
    };
    let keep = |&edge: &usize| {
        let twin = mesh.halfedges[edge];
        let angles = [facing_angle(edge), facing_angle(twin)];
        // Where the angles sum to π, as in a square, either diagonal would do: keep neither.
        edge < twin && angles[0].max(angles[1]) < SLIVER && angles[0] + angles[1] < PI - 1e-6
    };
    (0..mesh.triangles.len()).filter(keep).map(ends).collect()
}

#[cfg(test)]
mod tests {
    use crate::testing::one_section;
    use crate::{sparse, Run};

    #[test]
    fn two_grids_get_their_sides_and_no_bridge() {
        let point = |i: i32| [f64::from(i % 5 + 20 * (i / 25)), f64::from(i % 25 / 5), 0.0];
        let graph = one_section((0..50).map(point).collect()).delaunay(&Run::new(0)).unwrap();
        assert_eq!(graph.nnz(), 2 * 2 * 40);
        assert_eq!(sparse::row(&graph, 12).0, [7, 11, 13, 17]);
    }

    #[test]
    fn a_line_with_a_repeated_spot_is_a_chain() {
        let points = [0.0, 1.0, 1.0, 2.0].map(|x| [x, x, 0.0]).to_vec();
        let graph = one_section(points).delaunay(&Run::new(0)).unwrap();
        assert_eq!(sparse::row(&graph, 0).0, [1, 2]);
        assert_eq!(sparse::row(&graph, 1).0, [0, 2, 3]);
    }
}
