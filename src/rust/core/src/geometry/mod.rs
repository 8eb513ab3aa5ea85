//! The shapes that labelled spots make: patches, the borders between them, and distances to those.
//!
//! Each section is worked on alone. Its distinct positions ([`sites`]) are linked to their
//! neighbours, by a triangulation in the plane ([`mesh`]) and by a search in space ([`solid`]).
//! Links within a label make [`pieces`], and a border crosses every other link ([`borders`]).

mod borders;
mod contacts;
mod distance;
mod mesh;
mod patches;
mod pieces;
mod polyline;
mod sites;
mod solid;
mod spacing;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

pub use contacts::{contacts, Contact};
pub use distance::border_distances;
pub use patches::{patches, Patch, Patches, Ring, Shape};
pub use polyline::project_on_path;

use crate::{Result, Run};
use sites::Sites;

/// Labelled spots, in any order. Positions are finite, and labels and sections count from zero.
pub struct Map<'a> {
    pub points: &'a [[f64; 3]],
    pub labels: &'a [u32],
    pub sections: &'a [u32],
    /// A connected piece with fewer spots is stray.
    pub min_spots: usize,
}

/// Two sites that are neighbours.
type Link = [u32; 2];

impl Map<'_> {
    /// `work` on each section that has spots, in order.
    fn each_section<T: Send>(
        &self,
        run: &Run,
        work: impl Fn(u32, &Sites) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let n_sections = self.sections.iter().max().map_or(0, |&last| last as usize + 1);
        let mut members = vec![Vec::new(); n_sections];
        for (spot, &section) in self.sections.iter().enumerate() {
            members[section as usize].push(spot as u32);
        }
        let occupied = members.par_iter().enumerate().filter(|(_, spots)| !spots.is_empty());
        occupied
            .map(|(section, spots)| {
                run.check()?;
                work(section as u32, &Sites::new(self, spots))
            })
            .collect()
    }
}

/// The point at `share` of the way from `from` to `to`.
fn between<const N: usize>(from: [f64; N], to: [f64; N], share: f64) -> [f64; N] {
    std::array::from_fn(|axis| from[axis] + share * (to[axis] - from[axis]))
}

fn separation<const N: usize>(a: [f64; N], b: [f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

/// The lower median, or zero of nothing.
fn median(values: &mut [f64]) -> f64 {
    match values.len() {
        0 => 0.0,
        n => *values.select_nth_unstable_by((n - 1) / 2, f64::total_cmp).1,
    }
}
