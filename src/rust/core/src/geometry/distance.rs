//! Each spot's distance to the nearest border between labels.

use kiddo::{ImmutableKdTree, SquaredEuclidean};
use rayon::prelude::*;

use super::borders::Borders;
use super::mesh::Mesh;
use super::pieces::settled_labels;
use super::sites::Sites;
use super::{between, separation, solid, Link, Map};
use crate::run::ranges;
use crate::{Error, Result, Run};

/// How many sites are measured between two checks for cancellation.
const BATCH: usize = 1 << 14;

/// NaN in a section without a border. A stray makes no border for others, but lies at its own.
pub fn border_distances(map: &Map, run: &Run) -> Result<Vec<f64>> {
    let sections = map.each_section(run, |_, sites| {
        let distances = site_distances(sites, map.min_spots, run)?;
        let of_spot = |&(spot, site): &(u32, u32)| (spot, distances[site as usize]);
        Ok(sites.spots.iter().map(of_spot).collect::<Vec<_>>())
    })?;
    let mut distances = vec![f64::NAN; map.points.len()];
    sections.into_iter().flatten().for_each(|(spot, distance)| distances[spot as usize] = distance);
    Ok(distances)
}

fn site_distances(sites: &Sites, min_spots: usize, run: &Run) -> Result<Vec<f64>> {
    if sites.labels.iter().all(|&label| label == sites.labels[0]) {
        return Ok(vec![f64::NAN; sites.points.len()]);
    }
    let mesh = sites.is_flat().then(|| Mesh::new(sites, run)).transpose()?;
    let links = mesh.as_ref().map_or_else(|| solid::links(sites, run), |mesh| Ok(mesh.links()))?;
    let labels = settled_labels(sites, &links, min_spots);
    let crossings: Vec<[f64; 3]> = if let Some(mesh) = &mesh {
        let borders = Borders::new(mesh, &labels).taut();
        borders
            .shared
            .iter()
            .map(|&edge| borders.crossing(edge))
            .map(|[x, y]| [x, y, 0.0])
            .collect()
    } else {
        crossed(&links, &labels)
            .map(|[a, b]| between(sites.points[a], sites.points[b], 0.5))
            .collect()
    };

    if crossings.is_empty() {
        return Ok(vec![f64::NAN; sites.points.len()]);
    }
    let mut distances = nearest_distances(&sites.points, &crossings, run)?;
    for [a, b] in crossed(&links, &sites.labels) {
        for stray in [a, b].into_iter().filter(|&site| labels[site] != sites.labels[site]) {
            let own = separation(sites.points[a], sites.points[b]) / 2.0;
            distances[stray] = distances[stray].min(own);
        }
    }
    Ok(distances)
}

/// The links whose ends differ in label.
fn crossed<'a>(links: &'a [Link], labels: &'a [u32]) -> impl Iterator<Item = [usize; 2]> + 'a {
    let ends = links.iter().map(|link| link.map(|site| site as usize));
    ends.filter(|&[a, b]| labels[a] != labels[b])
}

fn nearest_distances(points: &[[f64; 3]], targets: &[[f64; 3]], run: &Run) -> Result<Vec<f64>> {
    let tree: ImmutableKdTree<f64, 3> = ImmutableKdTree::new_from_slice_parallel(targets)
        .map_err(|error| Error::Input(format!("Can't index the border: {error}")))?;
    let nearest = |point: &[f64; 3]| {
        tree.query(point).nearest_one::<SquaredEuclidean<f64>>().execute().distance.sqrt()
    };
    let mut distances = Vec::with_capacity(points.len());
    for batch in ranges(points.len(), BATCH) {
        run.check()?;
        distances.par_extend(points[batch].par_iter().map(nearest));
    }
    Ok(distances)
}
