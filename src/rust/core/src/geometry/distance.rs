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
        let Some(distances) = site_distances(sites, map.min_spots, run)? else { return Ok(vec![]) };
        let of_spot = |&(spot, site): &(u32, u32)| (spot, distances[site as usize]);
        Ok(sites.spots.iter().map(of_spot).collect::<Vec<_>>())
    })?;
    let mut distances = vec![f64::NAN; map.points.len()];
    sections.into_iter().flatten().for_each(|(spot, distance)| distances[spot as usize] = distance);
    Ok(distances)
}

fn site_distances(sites: &Sites, min_spots: usize, run: &Run) -> Result<Option<Vec<f64>>> {
    if sites.labels.iter().all(|&label| label == sites.labels[0]) {
        return Ok(None);
    }
    let mesh = sites.is_flat().then(|| Mesh::new(sites, run)).transpose()?;
    let links = mesh.as_ref().map_or_else(|| solid::links(sites, run), |mesh| Ok(mesh.links()))?;
    let labels = settled_labels(sites, &links, min_spots);
    let measured = if let Some(mesh) = &mesh {
        let borders = Borders::new(mesh, &labels).taut();
        let crossings: Vec<_> = borders.shared.iter().map(|&edge| borders.crossing(edge)).collect();
        nearest_distances(&mesh.points[..labels.len()], &crossings, run)?
    } else {
        let middle = |[a, b]: [usize; 2]| between(sites.points[a], sites.points[b], 0.5);
        let crossings: Vec<_> = crossed(&links, &labels).map(middle).collect();
        nearest_distances(&sites.points, &crossings, run)?
    };
    let Some(mut distances) = measured else { return Ok(None) };
    for [a, b] in crossed(&links, &sites.labels) {
        for stray in [a, b].into_iter().filter(|&site| labels[site] != sites.labels[site]) {
            let own = separation(sites.points[a], sites.points[b]) / 2.0;
            distances[stray] = distances[stray].min(own);
        }
    }
    Ok(Some(distances))
}

/// The links whose ends differ in label.
fn crossed<'a>(links: &'a [Link], labels: &'a [u32]) -> impl Iterator<Item = [usize; 2]> + 'a {
    let ends = links.iter().map(|link| link.map(|site| site as usize));
    ends.filter(|&[a, b]| labels[a] != labels[b])
}

/// `None` without targets.
fn nearest_distances<const N: usize>(
    points: &[[f64; N]],
    targets: &[[f64; N]],
    run: &Run,
) -> Result<Option<Vec<f64>>> {
    if targets.is_empty() {
        return Ok(None);
    }
    let tree: ImmutableKdTree<f64, N> = ImmutableKdTree::new_from_slice_parallel(targets)
        .map_err(|error| Error::Input(format!("Can't index the border: {error}")))?;
    let nearest = |point: &[f64; N]| {
        tree.query(point).nearest_one::<SquaredEuclidean<f64>>().execute().distance.sqrt()
    };
    let mut distances = Vec::with_capacity(points.len());
    for batch in ranges(points.len(), BATCH) {
        run.check()?;
        distances.par_extend(points[batch].par_iter().map(nearest));
    }
    Ok(Some(distances))
}
