//! Connected pieces, with their outlines and the measures of those.

use std::cmp::Reverse;

use super::borders::Borders;
use super::mesh::{Edge, Mesh};
use super::pieces::Pieces;
use super::sites::Sites;
use super::{separation, Map};
use crate::{Result, Run};

/// A closed curve, whose first vertex is not repeated.
pub struct Ring {
    pub vertices: Vec<[f64; 2]>,
    /// Whether it runs along a gap or the edge of the tissue.
    pub at_edge: bool,
}

pub struct Patch {
    pub section: u32,
    pub label: u32,
    pub n_spots: usize,
    pub shape: Shape,
}

pub struct Shape {
    /// The outer ring, anticlockwise, and then the holes, clockwise.
    pub rings: Vec<Ring>,
    pub area: f64,
    pub perimeter: f64,
    pub centre: [f64; 2],
    /// The long axis over the short one, for an ellipse with the same second moments.
    pub elongation: f64,
}

pub struct Patches {
    /// By section and label, the largest first.
    pub patches: Vec<Patch>,
    /// For each spot. A stray has none, though the outline of a patch around it takes it in.
    pub membership: Vec<Option<u32>>,
}

/// Uses x and y: every section must be flat.
pub fn patches(map: &Map, run: &Run) -> Result<Patches> {
    let sections = map.each_section(run, |section, sites| {
        let mesh = Mesh::new(sites, run)?;
        let links = mesh.links();
        let pieces = Pieces::new(sites, &links);
        // A section that is one point has no spacing, and so no area.
        let is_point = sites.points.len() == 1;
        let is_stray = |piece: usize| is_point || pieces.sizes[piece] < map.min_spots.max(1);
        let mut kept: Vec<usize> = (0..pieces.sizes.len()).filter(|&i| !is_stray(i)).collect();
        kept.sort_by_key(|&piece| (sites.labels[piece], Reverse(pieces.sizes[piece])));
        let mut numbers = vec![None; pieces.sizes.len()];
        kept.iter().zip(0u32..).for_each(|(&piece, number)| numbers[piece] = Some(number));

        let regions = pieces.absorb(&links, is_stray);
        let mut outlines: Vec<Vec<Ring>> = kept.iter().map(|_| Vec::new()).collect();
        trace_rings(&mesh, &regions, |region, ring| {
            if let Some(number) = numbers[region as usize] {
                outlines[number as usize].push(ring);
            }
        });
        let patch = |(&piece, rings): (&usize, Vec<Ring>)| Patch {
            section,
            label: sites.labels[piece],
            n_spots: pieces.sizes[piece],
            shape: measure(rings, sites),
        };
        let member = |&(spot, site): &(u32, u32)| {
            let number = numbers[pieces.piece[site as usize] as usize]?;
            (map.labels[spot as usize] == sites.labels[site as usize]).then_some((spot, number))
        };
        let patches: Vec<Patch> = kept.iter().zip(outlines).map(patch).collect();
        Ok((patches, sites.spots.iter().filter_map(member).collect::<Vec<_>>()))
    })?;

    let mut all = Patches { patches: vec![], membership: vec![None; map.points.len()] };
    for (patches, members) in sections {
        for (spot, number) in members {
            all.membership[spot as usize] = Some(all.patches.len() as u32 + number);
        }
        all.patches.extend(patches);
    }
    Ok(all)
}

/// Hands `found` every ring, with its region.
fn trace_rings(mesh: &Mesh, regions: &[u32], mut found: impl FnMut(u32, Ring)) {
    let borders = Borders::new(mesh, regions);
    let mut traced = vec![false; mesh.edges.len()];
    for first in 0..mesh.edges.len() {
        let site = mesh.ends(first)[0];
        if traced[first] || !mesh.is_site(site) || !borders.is_crossed(first) {
            continue;
        }
        let (mut ring, mut edge) = (Ring { vertices: vec![], at_edge: false }, first);
        while !std::mem::replace(&mut traced[edge], true) {
            let step = borders.step(edge);
            ring.vertices.push(borders.crossing(edge));
            ring.vertices.extend(step.via);
            ring.at_edge |= mesh.edges[edge] == Edge::Gap;
            edge = step.next;
        }
        // delaunator's triangles run clockwise where y points up.
        ring.vertices.reverse();
        found(regions[site], ring);
    }
}

impl Ring {
    fn sides(&self) -> impl Iterator<Item = ([f64; 2], [f64; 2])> + '_ {
        self.vertices.iter().copied().zip(self.vertices.iter().copied().cycle().skip(1))
    }

    /// The integrals of 1, x, y, x², y² and xy over its inside, by Green's theorem. They are taken
    /// about `origin`, and are negated for a hole.
    fn moments(&self, origin: [f64; 2]) -> [f64; 6] {
        self.sides().fold([0.0; 6], |sums, (from, to)| {
            let [[x0, y0], [x1, y1]] = [from, to].map(|p| [p[0] - origin[0], p[1] - origin[1]]);
            let terms = [
                1.0 / 2.0,
                (x0 + x1) / 6.0,
                (y0 + y1) / 6.0,
                (x0 * x0 + x0 * x1 + x1 * x1) / 12.0,
                (y0 * y0 + y0 * y1 + y1 * y1) / 12.0,
                (2.0 * x0 * y0 + x0 * y1 + x1 * y0 + 2.0 * x1 * y1) / 24.0,
            ];
            std::array::from_fn(|i| sums[i] + terms[i] * (x0 * y1 - x1 * y0))
        })
    }
}

/// The shape that these rings enclose, back in the user's frame.
fn measure(mut rings: Vec<Ring>, sites: &Sites) -> Shape {
    let anchor = rings.first().map_or([0.0; 2], |ring| ring.vertices[0]);
    rings.sort_by_cached_key(|ring| ring.moments(anchor)[0] < 0.0);
    let moments: Vec<[f64; 6]> = rings.iter().map(|ring| ring.moments(anchor)).collect();
    let total = |i: usize| moments.iter().map(|ring| ring[i]).sum::<f64>();
    let area = total(0);
    let [x, y, xx, yy, xy] =
        [1, 2, 3, 4, 5].map(|i| if area > 0.0 { total(i) / area } else { 0.0 });
    let (xx, yy, xy) = (xx - x * x, yy - y * y, xy - x * y);
    let (mean, spread) = ((xx + yy) / 2.0, ((xx - yy) / 2.0).hypot(xy));
    let perimeter = rings.iter().flat_map(Ring::sides).map(|(a, b)| separation(a, b)).sum();

    let restore = |point: [f64; 2]| [0, 1].map(|axis| point[axis] + sites.origin[axis]);
    rings.iter_mut().flat_map(|ring| &mut ring.vertices).for_each(|point| *point = restore(*point));
    Shape {
        rings,
        area,
        perimeter,
        centre: restore([anchor[0] + x, anchor[1] + y]),
        elongation: ((mean + spread) / (mean - spread)).sqrt(),
    }
}
