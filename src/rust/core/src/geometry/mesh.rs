//! The Delaunay triangulation of a flat section, and which of its edges span gaps in the tissue.
//!
//! A frame of extra vertices surrounds the sites. Every site thus has triangles all around it, and
//! the outside is one more gap. Edges are delaunator's half-edges: each runs one way, and has a twin.

use std::f64::consts::PI;

use delaunator::{next_halfedge, prev_halfedge, triangulate, Point, EMPTY};
use rayon::prelude::*;

use super::pieces::Forest;
use super::sites::Sites;
use super::spacing::{Neighbours, Spacings};
use super::{between, separation, Link};
use crate::{Result, Run};

/// A gap that so few edges span is a missing spot or chance, and counts as tissue.
const CHANCE_GAP: u32 = 7;
/// The angles that face a square's diagonal sum to π, give or take this for rounded positions.
const CORNER_TOLERANCE: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
pub enum Edge {
    /// The territories of its ends share a side.
    Side,
    /// They meet at a point, as across a square. The other diagonal would have done as well.
    Corner,
    Gap,
}

pub struct Mesh {
    /// The sites, and then the frame.
    pub points: Vec<[f64; 2]>,
    pub edges: Vec<Edge>,
    /// For each site, the typical distance between the sites around it.
    pub spacings: Vec<f64>,
    starts: Vec<usize>,
    twins: Vec<usize>,
    /// For each site, an edge that leaves it.
    exits: Vec<usize>,
}

impl Mesh {
    pub fn new(sites: &Sites, run: &Run) -> Result<Self> {
        let mut points: Vec<[f64; 2]> = sites.points.iter().map(|p| [p[0], p[1]]).collect();
        points.extend(frame(sites));
        let triangulation =
            triangulate(&points.iter().map(|&p| Point::from(p)).collect::<Vec<_>>());
        run.check()?;
        let (starts, twins) = (triangulation.triangles, triangulation.halfedges);
        let mut exits = vec![EMPTY; points.len()];
        starts.iter().enumerate().for_each(|(edge, &start)| exits[start] = edge);
        exits.truncate(sites.points.len());

        let mut mesh = Self { points, edges: vec![], spacings: vec![], starts, twins, exits };
        let Spacings { typical, reaches } = Spacings::new(&mesh.points, &mesh.neighbours());
        mesh.spacings = typical;
        run.check()?;
        mesh.classify_edges(&reaches);
        Ok(mesh)
    }

    pub fn ends(&self, edge: usize) -> [usize; 2] {
        [self.starts[edge], self.starts[next_halfedge(edge)]]
    }

    /// Every edge of a site has one.
    pub fn twin(&self, edge: usize) -> usize {
        self.twins[edge]
    }

    pub fn length(&self, edge: usize) -> f64 {
        let [from, to] = self.ends(edge);
        separation(self.points[from], self.points[to])
    }

    pub fn is_site(&self, vertex: usize) -> bool {
        vertex < self.exits.len()
    }

    /// The edges from a site to other sites.
    pub fn around(&self, site: usize) -> impl Iterator<Item = usize> + '_ {
        let first = self.exits[site];
        let turn = move |&edge: &usize| {
            Some(self.twins[prev_halfedge(edge)]).filter(|&next| next != first && next != EMPTY)
        };
        std::iter::successors((first != EMPTY).then_some(first), turn)
            .filter(|&edge| self.is_site(self.ends(edge)[1]))
    }

    pub fn links(&self) -> Vec<Link> {
        let once = |&edge: &usize| self.edges[edge] == Edge::Side && edge < self.twins[edge];
        let link = |edge| self.ends(edge).map(|site| site as u32);
        (0..self.edges.len()).filter(once).map(link).collect()
    }

    /// Each site's neighbouring sites. Lists are far quicker to read than triangles are to walk.
    fn neighbours(&self) -> Neighbours {
        let pairs = (0..self.starts.len()).map(|edge| self.ends(edge));
        Neighbours::new(self.exits.len(), pairs.filter(|&[a, b]| self.is_site(a.max(b))))
    }

    fn classify_edges(&mut self, reaches: &[f64]) {
        let is_framed = |edge: usize| !self.ends(edge).iter().all(|&end| self.is_site(end));
        let classify = |edge: usize| {
            let [from, to] = self.ends(edge);
            if is_framed(edge) || self.length(edge) > reaches[from].max(reaches[to]) {
                Edge::Gap
            } else {
                self.side_or_corner(edge)
            }
        };
        let mut edges: Vec<Edge> = (0..self.starts.len()).into_par_iter().map(classify).collect();

        // A gap is a run of triangles that are joined by such edges.
        let once = |&edge: &usize| edges[edge] == Edge::Gap && self.twins[edge] < edge;
        let spanning: Vec<usize> = (0..edges.len()).filter(once).collect();
        let mut gaps = Forest::new(edges.len() / 3);
        spanning.iter().for_each(|&edge| gaps.join(edge / 3, self.twins[edge] / 3));
        let mut sizes = vec![0u32; edges.len() / 3];
        spanning.iter().for_each(|&edge| sizes[gaps.root(edge / 3)] += 1);
        for edge in spanning {
            if sizes[gaps.root(edge / 3)] <= CHANCE_GAP && !is_framed(edge) {
                let kind = self.side_or_corner(edge);
                (edges[edge], edges[self.twins[edge]]) = (kind, kind);
            }
        }
        self.edges = edges;
    }

    fn side_or_corner(&self, edge: usize) -> Edge {
        // The cosine and sine of the angle that faces an edge, both times one positive factor.
        let facing = |edge: usize| {
            let apex = self.points[self.starts[prev_halfedge(edge)]];
            let [u, v] = self.ends(edge).map(|end| [0, 1].map(|i| self.points[end][i] - apex[i]));
            (u[0] * v[0] + u[1] * v[1], (u[0] * v[1] - u[1] * v[0]).abs())
        };
        let (a, b) = (facing(edge), facing(self.twins[edge]));
        let (cosine, sine) = (a.0 * b.0 - a.1 * b.1, a.1 * b.0 + a.0 * b.1);
        if sine < (PI - CORNER_TOLERANCE).tan() * cosine {
            Edge::Corner
        } else {
            Edge::Side
        }
    }
}

/// A rectangle of vertices a few spacings outside the sites, dense enough to face each squarely.
fn frame(sites: &Sites) -> impl Iterator<Item = [f64; 2]> {
    let [width, height, _] = sites.extent;
    let across = (sites.points.len() as f64).sqrt();
    let longest = if width.max(height) > 0.0 { width.max(height) } else { 1.0 };
    let (pad, steps) = (3.0 * longest / across, 2 * across as usize + 8);
    let corners =
        [[-pad, -pad], [width + pad, -pad], [width + pad, height + pad], [-pad, height + pad]];
    (0..4 * steps).map(move |i| {
        let (side, share) = (i / steps, (i % steps) as f64 / steps as f64);
        between(corners[side], corners[(side + 1) % 4], share)
    })
}
