//! Neighbours that follow the tissue's grain: along its layers, and not across them.

use super::spatial::{distance, Positions};
use crate::solve::Laplacian;
use crate::{sparse, Block, Result, Run, Sparse};

type Vector = [f32; 3];
type Tensor = [Vector; 3];

/// Neighbours are picked among this many nearest spots.
const CANDIDATES: usize = 50;
/// The grain is a property of a region, so the tensors are smoothed this strongly.
const SMOOTHING: f32 = 10.0;
/// Keeps the metric from collapsing along a perfectly straight grain.
const ISOTROPY: f32 = 0.05;

/// Each spot's `k` nearest in a metric that is short along the level sets of the smooth `field`.
pub fn grain_neighbours(
    positions: &Positions,
    graph: &Sparse,
    field: &Block,
    k: usize,
    run: &Run,
) -> Result<Sparse> {
    let mut tensors = Block::from_rows(graph.rows(), 9, |spot, row| {
        row.copy_from_slice(structure_tensor(positions, graph, field, spot).as_flattened());
    });
    let laplacian = Laplacian::new(graph.map(|weight| SMOOTHING * weight)).rough(true);
    tensors = laplacian.smooth(tensors, run)?;
    positions.graph(run, |index, spot, row| {
        let tensor = tensors.row(spot);
        let trace = tensor[0] + tensor[4] + tensor[8] + f32::MIN_POSITIVE;
        let metric: Tensor = [0, 1, 2].map(|a| {
            [0, 1, 2].map(|b| tensor[3 * a + b] / trace + if a == b { ISOTROPY } else { 0.0 })
        });
        let candidates = index.nearest(spot, CANDIDATES);
        let unit = candidates.last().map_or(1.0, |farthest| farthest.1);
        row.extend(candidates.iter().map(|&(j, _)| {
            let stretched = apply(&metric, apply(&metric, offset(positions, spot, j, unit)));
            (j as u32, dot(stretched, stretched))
        }));
        if row.len() > k {
            let last = row.select_nth_unstable_by(k - 1, |a, b| a.1.total_cmp(&b.1)).1 .1;
            // On a grid, opposite neighbours tie.
            row.retain(|candidate| candidate.1 <= last * 1.0001);
        }
    })
}

/// The sum over columns of g g', for each column's least-squares gradient g. It is scaled by the
/// root of its trace, so that strong borders guide their surroundings without drowning them.
fn structure_tensor(positions: &Positions, graph: &Sparse, field: &Block, spot: usize) -> Tensor {
    let edges = || sparse::entries(graph, spot);
    let lengths = edges().map(|(j, _)| distance(positions.points[spot], positions.points[j]));
    let unit = lengths.sum::<f64>() / edges().count().max(1) as f64;
    let mut spread: Tensor = [[0.1, 0.0, 0.0], [0.0, 0.1, 0.0], [0.0, 0.0, 0.1]];
    let mut slopes = vec![[0.0; 3]; field.cols()];
    for (j, weight) in edges() {
        let step = offset(positions, spot, j, unit);
        add_outer(&mut spread, weight, step);
        for ((slope, here), there) in slopes.iter_mut().zip(field.row(spot)).zip(field.row(j)) {
            *slope = [0, 1, 2].map(|a| slope[a] + weight * step[a] * (there - here));
        }
    }
    let (inverse, mut tensor) = (invert(&spread), [[0.0; 3]; 3]);
    slopes.into_iter().for_each(|slope| add_outer(&mut tensor, 1.0, apply(&inverse, slope)));
    let size = (tensor[0][0] + tensor[1][1] + tensor[2][2] + f32::MIN_POSITIVE).sqrt();
    tensor.map(|row| row.map(|entry| entry / size))
}

fn offset(positions: &Positions, from: usize, to: usize, unit: f64) -> Vector {
    let (from, to) = (positions.points[from], positions.points[to]);
    [0, 1, 2].map(|a| ((to[a] - from[a]) / unit.max(f64::MIN_POSITIVE)) as f32)
}

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn apply(tensor: &Tensor, vector: Vector) -> Vector {
    tensor.map(|row| dot(row, vector))
}

fn add_outer(tensor: &mut Tensor, weight: f32, v: Vector) {
    *tensor = [0, 1, 2].map(|a| [0, 1, 2].map(|b| tensor[a][b] + weight * v[a] * v[b]));
}

/// By cofactors, for a symmetric positive definite tensor.
fn invert(t: &Tensor) -> Tensor {
    let cross = |u: Vector, v: Vector| {
        [0, 1, 2].map(|a| u[(a + 1) % 3] * v[(a + 2) % 3] - u[(a + 2) % 3] * v[(a + 1) % 3])
    };
    let cofactors = [cross(t[1], t[2]), cross(t[2], t[0]), cross(t[0], t[1])];
    let determinant = dot(t[0], cofactors[0]);
    cofactors.map(|row| row.map(|entry| entry / determinant))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::Combine;
    use crate::testing::{one_section, random_points};

    #[test]
    fn edges_run_along_the_layers() {
        let (run, points) = (Run::new(0), random_points(2000, 1));
        let positions = one_section(points.clone());
        let graph = Combine::Average.apply(positions.nearest(6, &run).unwrap(), &run).unwrap();
        let field = Block::from_fn(2000, 1, |i, _| points[i][1] as f32);
        let grain = grain_neighbours(&positions, &graph, &field, 6, &run).unwrap();
        let span = |axis: usize| {
            grain
                .iter()
                .map(|(_, (i, j))| (points[i as usize][axis] - points[j as usize][axis]).abs())
                .sum::<f64>()
        };
        assert!(span(0) > 4.0 * span(1));
    }
}
