//! How much border each pair of labels shares.

use std::collections::BTreeMap;

use super::borders::Borders;
use super::mesh::Mesh;
use super::pieces::settled_labels;
use super::{solid, Map};
use crate::{Result, Run};

pub struct Contact {
    pub section: u32,
    /// The lower first.
    pub labels: [u32; 2],
    /// A length, or in a section with depth the number of pairs of neighbours.
    pub border: f64,
}

/// The pairs that touch, in each section.
pub fn contacts(map: &Map, run: &Run) -> Result<Vec<Contact>> {
    let sections = map.each_section(run, |section, sites| {
        let mut totals = BTreeMap::new();
        let mut add = |[a, b]: [u32; 2], border: f64| {
            if a != b && border > 0.0 {
                *totals.entry([a.min(b), a.max(b)]).or_insert(0.0) += border;
            }
        };
        if sites.is_flat() {
            let mesh = Mesh::new(sites, run)?;
            let labels = settled_labels(sites, &mesh.links(), map.min_spots);
            let borders = Borders::new(&mesh, &labels);
            for &edge in &borders.shared {
                add(mesh.ends(edge).map(|site| labels[site]), borders.length(edge));
            }
        } else {
            let links = solid::links(sites, run)?;
            let labels = settled_labels(sites, &links, map.min_spots);
            links.iter().for_each(|link| add(link.map(|site| labels[site as usize]), 1.0));
        }
        Ok(totals.into_iter().map(move |(labels, border)| Contact { section, labels, border }))
    })?;
    Ok(sections.into_iter().flatten().collect())
}
