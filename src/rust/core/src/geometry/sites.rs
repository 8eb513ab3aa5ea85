//! A section's distinct positions, in an order that keeps neighbours close in memory.

use rayon::prelude::*;

use super::Map;

/// Positions that agree to this many bits of the section's width are one.
const BITS: u32 = 30;
/// Sites are listed strip by strip, and there are two to this power strips.
const STRIP_BITS: u32 = 7;

pub struct Sites {
    /// Measured from `origin`, so that a section far from zero loses no precision.
    pub points: Vec<[f64; 3]>,
    pub origin: [f64; 3],
    pub extent: [f64; 3],
    /// Where spots of several labels share a site, it takes the commonest.
    pub labels: Vec<u32>,
    /// How many of the site's spots have its label.
    pub sizes: Vec<u32>,
    /// Each spot of the section, with its site.
    pub spots: Vec<(u32, u32)>,
}

impl Sites {
    pub fn new(map: &Map, spots: &[u32]) -> Self {
        let point = |spot: u32| map.points[spot as usize];
        let bound = |pick: fn(f64, f64) -> f64| {
            let both = |a: [f64; 3], b: [f64; 3]| [0, 1, 2].map(|axis| pick(a[axis], b[axis]));
            spots.iter().map(|&spot| point(spot)).reduce(both).expect("a section has spots")
        };
        let origin = bound(f64::min);
        let shifted = |point: [f64; 3]| [0, 1, 2].map(|axis| point[axis] - origin[axis]);
        let extent = shifted(bound(f64::max));
        let width = extent.into_iter().fold(f64::MIN_POSITIVE, f64::max);

        let key = |&spot: &u32| {
            let snap = |offset: f64| (offset / width * f64::from(1 << BITS)).round() as u32;
            let [x, y, z] = shifted(point(spot)).map(snap);
            ([y >> (BITS - STRIP_BITS), x, y, z], map.labels[spot as usize], spot)
        };
        let mut keys: Vec<_> = spots.par_iter().map(key).collect();
        keys.par_sort_unstable();

        let mut sites =
            Self { points: vec![], origin, extent, labels: vec![], sizes: vec![], spots: vec![] };
        for (site, together) in keys.chunk_by(|a, b| a.0 == b.0).enumerate() {
            let by_label = together.chunk_by(|a, b| a.1 == b.1);
            let commonest = by_label.max_by_key(|alike| alike.len()).expect("a site has spots");
            sites.points.push(shifted(point(commonest[0].2)));
            sites.labels.push(commonest[0].1);
            sites.sizes.push(commonest.len() as u32);
            sites.spots.extend(together.iter().map(|key| (key.2, site as u32)));
        }
        sites
    }

    pub fn is_flat(&self) -> bool {
        self.extent[2] == 0.0
    }
}
