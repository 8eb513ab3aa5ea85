//! How far apart sites lie, place by place, and so how long an edge may be before it spans a gap.

use rayon::prelude::*;

use super::{median, separation};

/// On a lattice, an edge spans a gap past this many spacings: more than a square's diagonal, and
/// less than the way round a missing spot.
const LATTICE_REACH: f64 = 1.6;
/// The reach grows by this times the disorder, which is about a half for cells placed at random.
const DISORDER_REACH: f64 = 2.2;
/// No spacing counts as more than this many times the section's median, or debris would be tissue.
const SPARSEST: f64 = 12.0;

/// A list of neighbours for each site, end to end.
pub struct Neighbours {
    starts: Vec<usize>,
    sites: Vec<u32>,
}

impl Neighbours {
    /// `pairs` has each site with each of its neighbours.
    pub fn new(n_sites: usize, pairs: impl Iterator<Item = [usize; 2]> + Clone) -> Self {
        let mut starts = vec![0; n_sites + 1];
        pairs.clone().for_each(|[site, _]| starts[site] += 1);
        (0..n_sites).for_each(|site| starts[site + 1] += starts[site]);
        let mut sites = vec![0; starts[n_sites]];
        for [site, neighbour] in pairs {
            starts[site] -= 1;
            sites[starts[site]] = neighbour as u32;
        }
        Self { starts, sites }
    }

    fn of(&self, site: usize) -> impl Iterator<Item = usize> + '_ {
        self.sites[self.starts[site]..self.starts[site + 1]].iter().map(|&other| other as usize)
    }

    /// `work` gets an empty buffer with each site.
    fn each_site<T: Send>(&self, work: impl Fn(&mut Vec<f64>, usize) -> T + Sync + Send) -> Vec<T> {
        let cleared = |buffer: &mut Vec<f64>, site| {
            buffer.clear();
            work(buffer, site)
        };
        (0..self.starts.len() - 1).into_par_iter().map_init(Vec::new, cleared).collect()
    }

    /// A summary of the values of each site and its neighbours.
    fn pool(&self, values: &[f64], summary: fn(&mut [f64]) -> f64) -> Vec<f64> {
        self.each_site(|nearby, site| {
            nearby.extend(self.of(site).chain([site]).map(|other| values[other]));
            summary(nearby)
        })
    }
}

/// Both have a value for each site.
pub struct Spacings {
    pub typical: Vec<f64>,
    /// The longest edge that is still tissue.
    pub reaches: Vec<f64>,
}

impl Spacings {
    pub fn new(points: &[[f64; 2]], neighbours: &Neighbours) -> Self {
        let length = |a: usize, b: usize| separation(points[a], points[b]);
        // The third neighbour is a lattice's pitch away, even at the edge of the tissue.
        let third_and_disorder = |lengths: &mut Vec<f64>, site| {
            lengths.extend(neighbours.of(site).map(|other| length(site, other)));
            lengths.sort_unstable_by(f64::total_cmp);
            let third = lengths.iter().take(3).next_back();
            third.map_or((0.0, 0.0), |third| (*third, 1.0 - lengths[0] / third))
        };
        let (mut thirds, mut disorders): (Vec<f64>, Vec<f64>) =
            neighbours.each_site(third_and_disorder).into_iter().unzip();

        // A median first, so that a lone cell in a gap passes its spacing to no other.
        let mut typical = neighbours.pool(&thirds, median);
        let overall = median(&mut thirds);
        for spacing in &mut typical {
            // A site far from all others may be joined to the frame alone.
            *spacing = if *spacing > 0.0 { spacing.min(SPARSEST * overall) } else { overall };
        }
        let mean = |values: &mut [f64]| values.iter().sum::<f64>() / values.len() as f64;
        let typical = neighbours.pool(&neighbours.pool(&typical, mean), mean);

        // A sparse region's last site has mostly dense neighbours, so it borrows from behind it.
        let factor = LATTICE_REACH + DISORDER_REACH * median(&mut disorders);
        let reaches = neighbours.each_site(|_, site| {
            let reaching = |&other: &usize| length(site, other) <= factor * typical[other];
            let lent = neighbours.of(site).filter(reaching).map(|other| typical[other]);
            factor * lent.fold(typical[site], f64::max)
        });
        Self { typical, reaches }
    }
}
