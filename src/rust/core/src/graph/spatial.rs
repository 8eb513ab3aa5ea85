//! Neighbours in space. No edge ever joins two sections.

use std::num::NonZero;
use std::ops::Range;

use kiddo::{Eytzinger, SquaredEuclidean, VecOfArenas};

use crate::run::even_sample;
use crate::{sparse, Error, Result, Run, Sparse};

/// Spots in two or three dimensions, with each section's spots together.
pub struct Positions {
    pub(super) points: Vec<[f64; 3]>,
    pub(super) sections: Vec<Range<usize>>,
}

/// A neighbour and its distance.
pub(super) type Neighbour = (usize, f64);

/// More edges than this would not fit R's sparse matrices once made symmetric.
pub(super) const MAX_EDGES: usize = 1_000_000_000;

/// Leaves of 16 answer a search for few neighbours faster than kiddo's usual 32.
type KdTree<const AXES: usize> =
    kiddo::KdTree<f64, u32, Eytzinger, VecOfArenas<f64, u32, AXES, 16>, AXES, 16>;

enum Tree {
    Flat(KdTree<2>),
    Solid(KdTree<3>),
}

/// A search structure for one section.
pub(super) struct Index<'a> {
    points: &'a [[f64; 3]],
    section: Range<usize>,
    tree: Tree,
    /// Distances within this factor of each other are ties.
    tie: f64,
    on_lattice: bool,
}

impl<'a> Index<'a> {
    fn new(points: &'a [[f64; 3]], section: Range<usize>) -> Result<Self> {
        let own = &points[section.clone()];
        let tree = if own.iter().all(|point| point[2] == own[0][2]) {
            let flat: Vec<[f64; 2]> = own.iter().map(|point| [point[0], point[1]]).collect();
            KdTree::new_from_slice_parallel(&flat).map(Tree::Flat)
        } else {
            KdTree::new_from_slice_parallel(own).map(Tree::Solid)
        };
        let tree =
            tree.map_err(|error| Error::Input(format!("Can't index the positions: {error}")))?;
        let mut index = Self { points, section, tree, tie: 1.0 + 1e-7, on_lattice: false };
        // Arrays report their grid in rounded pixels, so there a tie needs a wider margin.
        const LATTICE_TIE: f64 = 1.02;
        let probes = even_sample(own.len(), 200);
        let regular =
            probes.iter().filter(|&&i| match index.search(index.section.start + i, 2)[..] {
                [first, second] => first.1 > 0.0 && second.1 <= LATTICE_TIE * first.1,
                _ => false,
            });
        if 2 * regular.count() > probes.len() {
            (index.tie, index.on_lattice) = (LATTICE_TIE, true);
        }
        Ok(index)
    }

    /// Up to `count` other spots, nearest first.
    fn search(&self, spot: usize, count: usize) -> Vec<Neighbour> {
        let wanted = NonZero::<usize>::MIN.saturating_add(count);
        let [x, y, z] = self.points[spot];
        let found = match &self.tree {
            Tree::Flat(tree) => {
                tree.query(&[x, y]).nearest_n::<SquaredEuclidean<f64>>(wanted).execute()
            }
            Tree::Solid(tree) => {
                tree.query(&[x, y, z]).nearest_n::<SquaredEuclidean<f64>>(wanted).execute()
            }
        };
        self.others(spot, found).take(count).collect()
    }

    fn within(&self, spot: usize, radius: f64) -> impl Iterator<Item = Neighbour> {
        let limit = (radius * (1.0 + 1e-9)).powi(2);
        let [x, y, z] = self.points[spot];
        let found = match &self.tree {
            Tree::Flat(tree) => {
                tree.query(&[x, y]).within::<SquaredEuclidean<f64>>(limit).execute()
            }
            Tree::Solid(tree) => {
                tree.query(&[x, y, z]).within::<SquaredEuclidean<f64>>(limit).execute()
            }
        };
        self.others(spot, found)
    }

    fn others(
        &self,
        spot: usize,
        found: Vec<kiddo::QueryResultItem<(), u32, f64>>,
    ) -> impl Iterator<Item = Neighbour> {
        let first = self.section.start;
        let neighbours =
            found.into_iter().map(move |hit| (first + hit.item as usize, hit.distance.sqrt()));
        neighbours.filter(move |neighbour| neighbour.0 != spot)
    }

    /// The `k` nearest, and those tied with the last of them, so that a grid favours no direction.
    pub(super) fn nearest(&self, spot: usize, k: usize) -> Vec<Neighbour> {
        let cap = 2 * k + 12;
        for count in [if self.on_lattice { k + 5 } else { k + 1 }, cap] {
            let mut found = self.search(spot, count);
            let reach = found.get(k - 1).map_or(f64::INFINITY, |last| last.1 * self.tie);
            found.retain(|neighbour| neighbour.1 <= reach);
            if found.len() < count || count == cap {
                return found;
            }
        }
        unreachable!("the last count is the cap")
    }
}

impl Positions {
    /// `sections` labels each point, in runs.
    pub fn new(points: Vec<[f64; 3]>, sections: &[u32]) -> Self {
        let mut end = 0;
        let runs = sections.chunk_by(|a, b| a == b).map(|run| {
            end += run.len();
            end - run.len()..end
        });
        Self { points, sections: runs.collect() }
    }

    /// A directed graph whose rows come from `fill`, given the index of the spot's section.
    pub(super) fn graph(
        &self,
        run: &Run,
        fill: impl Fn(&Index, usize, &mut Vec<(u32, f32)>) + Sync,
    ) -> Result<Sparse> {
        let build = |section: &Range<usize>| {
            run.check().and_then(|()| Index::new(&self.points, section.clone()))
        };
        let indices = self.sections.iter().map(build).collect::<Result<Vec<_>>>()?;
        let n = self.points.len();
        sparse::from_rows((n, n), run, |spot, row| {
            fill(&indices[self.sections.partition_point(|section| section.end <= spot)], spot, row);
        })
    }

    /// Distances to each spot's `k` nearest.
    pub fn nearest(&self, k: usize, run: &Run) -> Result<Sparse> {
        check_edges(self.points.len() * k)?;
        self.graph(run, |index, spot, row| {
            row.extend(
                index.nearest(spot, k).iter().map(|&(j, distance)| (j as u32, distance as f32)),
            );
        })
    }

    /// Ones between spots that are at most `radius` apart.
    pub fn within(&self, radius: f64, run: &Run) -> Result<Sparse> {
        let mut estimate = 0;
        for section in &self.sections {
            let index = Index::new(&self.points, section.clone())?;
            let probes = even_sample(section.len(), 8);
            let found: usize =
                probes.iter().map(|i| index.within(section.start + i, radius).count()).sum();
            estimate += found * section.len() / probes.len();
        }
        check_edges(estimate)?;
        self.graph(run, |index, spot, row| {
            row.extend(index.within(spot, radius).map(|(j, _)| (j as u32, 1.0)))
        })
    }
}

pub(super) fn check_edges(edges: usize) -> Result<()> {
    if edges > MAX_EDGES {
        return Err(Error::Input(format!(
            "The graph would have about {} million edges, and the limit is {} million. Ask for fewer neighbours.",
            edges / 1_000_000,
            MAX_EDGES / 1_000_000
        )));
    }
    Ok(())
}

pub(super) fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{one_section, random_points, seeded};

    proptest::proptest! {
        #![proptest_config(seeded(32))]

        #[test]
        fn neighbours_match_brute_force_within_sections(n in 1usize..200, k in 1usize..12, solid: bool) {
            let mut points = random_points(n, 1);
            if solid {
                points.iter_mut().zip(random_points(n, 2)).for_each(|(point, other)| point[2] = other[0]);
            }
            let sections: Vec<u32> = (0..n).map(|i| u32::from(i >= 60)).collect();
            let graph = Positions::new(points.clone(), &sections).nearest(k, &Run::new(0)).unwrap();
            for i in 0..n {
                let mut others: Vec<usize> = (0..n).filter(|&j| j != i && sections[j] == sections[i]).collect();
                others.sort_by(|&a, &b| distance(points[i], points[a]).total_cmp(&distance(points[i], points[b])));
                others.truncate(k);
                others.sort_unstable();
                assert_eq!(sparse::entries(&graph, i).map(|edge| edge.0).collect::<Vec<_>>(), others);
            }
        }
    }

    #[test]
    fn a_grid_keeps_all_tied_neighbours() {
        let grid = (0..81).map(|i| [0.1 * f64::from(i % 9), 0.1 * f64::from(i / 9), 0.0]).collect();
        let graph = one_section(grid).nearest(6, &Run::new(0)).unwrap();
        assert_eq!(sparse::row(&graph, 40).0, [30, 31, 32, 39, 41, 48, 49, 50]);
    }

    #[test]
    fn coincident_spots_are_capped() {
        let graph = one_section(vec![[1.0, 2.0, 0.0]; 500]).nearest(6, &Run::new(0)).unwrap();
        assert_eq!(graph.nnz(), 500 * 24);
    }
}
