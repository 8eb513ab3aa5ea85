//! Where borders cross the edges of a mesh.
//!
//! An edge between two regions has one crossing, which they share. An edge over a gap has one near
//! each end. Within a triangle, borders run from crossing to crossing. However the crossings slide
//! along their edges, no two borders can then cut each other, so every outline is a valid polygon.

use delaunator::{next_halfedge, prev_halfedge};
use rayon::prelude::*;

use super::mesh::{Edge, Mesh};
use super::{between, separation};

/// A crossing keeps this share of its edge between itself and either end.
const CLEARANCE: f64 = 0.1;
/// The tissue ends this many spacings beyond its last sites.
const MARGIN: f64 = 0.5;
/// Taubin's smoothing: each step inwards is followed by one outwards, so that nothing shrinks.
const SMOOTHING: [f64; 6] = [0.5, -0.5, 0.5, -0.5, 0.5, -0.5];
const TIGHTENING: [f64; 12] = [0.75; 12];

pub struct Borders<'a> {
    mesh: &'a Mesh,
    /// For each edge, whether it joins two regions.
    is_shared: Vec<bool>,
    /// For each edge that a border crosses, how far along it.
    shares: Vec<f32>,
    /// The edges between two regions, each in one direction.
    pub shared: Vec<usize>,
}

/// How a border goes on through a triangle.
pub struct Step {
    /// A point that it passes inside the triangle.
    pub via: Option<[f64; 2]>,
    /// The edge that it reaches, which leaves the same region.
    pub next: usize,
}

impl<'a> Borders<'a> {
    /// `regions` has one for each site.
    pub fn new(mesh: &'a Mesh, regions: &[u32]) -> Self {
        let divides = |edge: usize| {
            let [from, to] = mesh.ends(edge);
            mesh.edges[edge] != Edge::Gap && regions[from] != regions[to]
        };
        let is_shared: Vec<bool> = (0..mesh.edges.len()).into_par_iter().map(divides).collect();
        let once = |&edge: &usize| is_shared[edge] && edge < mesh.twin(edge);
        let shared = (0..mesh.edges.len()).filter(once).collect();
        let mut borders = Self { mesh, is_shared, shares: vec![0.0; mesh.edges.len()], shared };
        borders.place(Self::share_by_density);
        borders.smoothed(&SMOOTHING)
    }

    /// The borders drawn taut. That shrinks small patches, but it also removes the chance bulges
    /// that would be the nearest point for every distant spot.
    pub fn taut(self) -> Self {
        self.smoothed(&TIGHTENING)
    }

    fn smoothed(mut self, steps: &[f64]) -> Self {
        for &step in steps {
            self.place(|borders, edge| borders.smoothed_share(edge, step));
        }
        self
    }

    /// Whether the edge leaves its start's region, for another or for a gap.
    pub fn is_crossed(&self, edge: usize) -> bool {
        self.mesh.edges[edge] == Edge::Gap || self.is_shared[edge]
    }

    pub fn crossing(&self, edge: usize) -> [f64; 2] {
        let [from, to] = self.mesh.ends(edge);
        let share = match self.mesh.edges[edge] {
            Edge::Gap => {
                let margin = MARGIN * self.mesh.spacings[from] / self.mesh.length(edge);
                margin.min(0.5 - CLEARANCE / 2.0)
            }
            // Both regions compute a shared crossing from one end, and so agree to the last bit.
            _ if self.mesh.twin(edge) < edge => return self.crossing(self.mesh.twin(edge)),
            _ => self.shares[edge].into(),
        };
        between(self.mesh.points[from], self.mesh.points[to], share)
    }

    /// Follows the border that crosses `edge` through that edge's triangle.
    pub fn step(&self, edge: usize) -> Step {
        let (ahead, behind) = (next_halfedge(edge), prev_halfedge(edge));
        let sides = [edge, ahead, behind];
        if sides.iter().all(|&side| self.is_shared[side]) {
            let via = centroid(sides.map(|side| self.crossing(side)));
            return Step { via: Some(via), next: self.mesh.twin(behind) };
        }
        if let Some(side) = [behind, ahead].into_iter().find(|&side| self.is_crossed(side)) {
            return Step { via: None, next: self.mesh.twin(side) };
        }
        // A gap ends in this triangle. The border turns inside it, and returns to the same edge.
        let next = self.mesh.twin(edge);
        let apex = self.mesh.points[self.mesh.ends(behind)[0]];
        let mouth = between(self.crossing(edge), self.crossing(next), 0.5);
        Step { via: Some(between(mouth, apex, CLEARANCE)), next }
    }

    /// The length of border that a shared edge stands for.
    pub fn length(&self, edge: usize) -> f64 {
        let here = self.crossing(edge);
        let steps = [edge, self.mesh.twin(edge)].map(|side| self.step(side));
        if self.mesh.edges[edge] == Edge::Corner && steps.iter().all(|step| step.via.is_some()) {
            return 0.0;
        }
        let reach = |step: &Step| match step.via {
            Some(junction) => separation(here, junction),
            None if self.is_shared[step.next] => separation(here, self.crossing(step.next)) / 2.0,
            None => separation(here, self.crossing(step.next)).min(self.mesh.length(edge) / 2.0),
        };
        steps.iter().map(reach).sum()
    }

    fn place(&mut self, share: impl Fn(&Self, usize) -> f64 + Sync) {
        let clear = |&edge: &usize| share(self, edge).clamp(CLEARANCE, 1.0 - CLEARANCE) as f32;
        let shares: Vec<f32> = self.shared.par_iter().map(clear).collect();
        self.shared.iter().zip(shares).for_each(|(&edge, share)| self.shares[edge] = share);
    }

    /// A border lies nearer to the denser side. Halfway would swell a dense nest in loose stroma.
    fn share_by_density(&self, edge: usize) -> f64 {
        let own_spacing = |site: usize| {
            let inner =
                |&edge: &usize| self.mesh.edges[edge] == Edge::Side && !self.is_shared[edge];
            let lengths = self.mesh.around(site).filter(inner).map(|edge| self.mesh.length(edge));
            let (sum, count) = lengths.fold((0.0, 0.0), |(sum, n), length| (sum + length, n + 1.0));
            (count > 0.0).then_some(sum / count)
        };
        match self.mesh.ends(edge).map(own_spacing) {
            [Some(near), Some(far)] => near / (near + far),
            _ => 0.5,
        }
    }

    /// Moves a crossing by `step` of the way to the line between the points before and after it.
    fn smoothed_share(&self, edge: usize, step: f64) -> f64 {
        let share = f64::from(self.shares[edge]);
        let steps = [edge, self.mesh.twin(edge)].map(|side| self.step(side));
        if steps.iter().any(|step| !self.is_shared[step.next]) {
            return share;
        }
        let [a, b] = steps.map(|step| step.via.unwrap_or_else(|| self.crossing(step.next)));
        let side = |p: [f64; 2]| (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0]);
        let [from, to] = self.mesh.ends(edge).map(|end| side(self.mesh.points[end]));
        let straight = if from == to { share } else { (from / (from - to)).clamp(0.0, 1.0) };
        share + step * (straight - share)
    }
}

fn centroid(points: [[f64; 2]; 3]) -> [f64; 2] {
    [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / 3.0)
}
