//! Patches, contacts and distances to borders.

use cantons_core::geometry::{self, Map, Patch, Patches, Ring};
use cantons_core::{Result, Run};
use faer::MatRef;

use crate::arguments::points;
use crate::output::{named, Output};
use crate::parse::{record, Indices};

record! {
    Labelled<'a> { coords: MatRef<'a, f64>, domain: Indices<'a>, sample: Indices<'a>, min_spots: usize }
}

impl Labelled<'_> {
    fn measure<T>(&self, measure: fn(&Map, &Run) -> Result<T>, run: &Run) -> Result<T> {
        let (labels, sections) = (&self.domain.labels(), &self.sample.labels());
        measure(
            &Map { points: &points(self.coords), labels, sections, min_spots: self.min_spots },
            run,
        )
    }
}

fn column<T, V>(rows: &[T], field: impl Fn(&T) -> V) -> Vec<V> {
    rows.iter().map(field).collect()
}

pub fn border_distances(job: Labelled, run: &Run) -> Result<Output> {
    Ok(job.measure(geometry::border_distances, run)?.into())
}

pub fn contacts(job: Labelled, run: &Run) -> Result<Output> {
    let contacts = job.measure(geometry::contacts, run)?;
    Ok(named!(
        sample = column(&contacts, |contact| contact.section),
        domain = column(&contacts, |contact| contact.labels[0]),
        neighbour = column(&contacts, |contact| contact.labels[1]),
        border = column(&contacts, |contact| contact.border),
    ))
}

/// Columns over patches, over their rings and over the vertices of those, each ring closed.
pub fn patches(job: Labelled, run: &Run) -> Result<Output> {
    let Patches { patches, membership } = job.measure(geometry::patches, run)?;
    let rings: Vec<&Ring> = patches.iter().flat_map(|patch| &patch.shape.rings).collect();
    let closed = rings.iter().flat_map(|ring| ring.vertices.iter().chain(ring.vertices.first()));
    let vertices: Vec<[f64; 2]> = closed.copied().collect();
    let at_edge = |patch: &Patch| patch.shape.rings.first().is_none_or(|outer| outer.at_edge);
    Ok(named!(
        patch = column(&membership, |patch| patch.map_or(f64::NAN, |patch| f64::from(patch + 1))),
        sample = column(&patches, |patch| patch.section),
        domain = column(&patches, |patch| patch.label),
        n_spots = column(&patches, |patch| patch.n_spots as f64),
        area = column(&patches, |patch| patch.shape.area),
        perimeter = column(&patches, |patch| patch.shape.perimeter),
        x = column(&patches, |patch| patch.shape.centre[0]),
        y = column(&patches, |patch| patch.shape.centre[1]),
        elongation = column(&patches, |patch| patch.shape.elongation),
        at_edge = column(&patches, |patch| f64::from(at_edge(patch))),
        n_rings = column(&patches, |patch| patch.shape.rings.len() as f64),
        n_vertices = column(&rings, |ring| (ring.vertices.len() + 1) as f64),
        vertex_x = column(&vertices, |vertex| vertex[0]),
        vertex_y = column(&vertices, |vertex| vertex[1]),
    ))
}

record!(Path<'a> { points: MatRef<'a, f64>, spots: Indices<'a>, path: MatRef<'a, f64> });

/// Spots × (place along the path, squared distance from it).
pub fn project_on_path(job: Path, run: &Run) -> Result<Output> {
    let placed = geometry::project_on_path(job.points, &job.spots.places(), job.path, run)?;
    Ok(ndarray::Array2::from(placed).into())
}
