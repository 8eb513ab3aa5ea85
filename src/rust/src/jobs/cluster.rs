//! Clusterings of an embedding.

use std::borrow::Cow;

use cantons_core::cluster::{self, Bases};
use cantons_core::{Block, Result, Run};
use faer::MatRef;

use crate::arguments::Graph;
use crate::output::{named, Output};
use crate::parse::{record, Indices};

fn labels(clusterings: Vec<Indices>) -> Vec<Vec<u32>> {
    clusterings.into_iter().map(Indices::labels).collect()
}

record!(Partition { points: Block, k: usize, restarts: usize });

pub fn kmeans(job: Partition, run: &Run) -> Result<Output> {
    let centres = cluster::kmeans(&job.points, job.k, job.restarts, run)?;
    Ok(cluster::nearest_centres(&job.points, &centres).into())
}

pub fn gaussian_mixture(job: Partition, run: &Run) -> Result<Output> {
    Ok(cluster::gaussian_mixture(&job.points, job.k, job.restarts, run)?.into())
}

record!(Nearest { points: Block, centres: Block });

pub fn nearest_centres(job: Nearest, _: &Run) -> Result<Output> {
    Ok(cluster::nearest_centres(&job.points, &job.centres).into())
}

record! {
    Draw<'a> { points: Cow<'a, Block>, columns: usize, count: usize, start: usize, levels: &'a [i32] }
}

pub fn base_clusterings(job: Draw, run: &Run) -> Result<Output> {
    let levels = job.levels.iter().map(|&level| level as usize).collect();
    let bases = Bases { columns: job.columns, count: job.count, start: job.start, levels };
    Ok(cluster::base_clusterings(&job.points, &bases, run)?.into_iter().collect())
}

record!(Consensus<'a> { bases: Vec<Indices<'a>> });

pub fn consensus(job: Consensus, run: &Run) -> Result<Output> {
    Ok(cluster::consensus(&labels(job.bases), run)?.into())
}

record!(Agreement<'a> { bases: Vec<Indices<'a>>, left: Indices<'a>, right: Indices<'a> });

pub fn agreement(job: Agreement, _: &Run) -> Result<Output> {
    let pairs = job.left.labels().into_iter().zip(job.right.labels());
    let pairs: Vec<_> = pairs.map(|(a, b)| (a as usize, b as usize)).collect();
    Ok(cluster::agreement(&labels(job.bases), &pairs).into())
}

record!(Discriminate<'a> { known: Cow<'a, Block>, labels: Indices<'a>, points: Cow<'a, Block> });

pub fn discriminate(job: Discriminate, _: &Run) -> Result<Output> {
    let verdicts = cluster::discriminate(&job.known, &job.labels.labels(), &job.points)?;
    Ok(named!(labels = verdicts.labels, margins = verdicts.margins))
}

record!(Labelled<'a> { graph: Graph<'a>, labels: Indices<'a>, alone: f64 });

pub fn neighbour_agreement(job: Labelled, _: &Run) -> Result<Output> {
    let (graph, labels) = (job.graph.graph()?, job.labels.labels());
    Ok(cluster::neighbour_agreement(&graph, &labels, job.alone as f32).into())
}

record!(Edges<'a> { bases: Vec<Indices<'a>>, graph: Graph<'a>, size: usize });

pub fn edge_counts(job: Edges, _: &Run) -> Result<Output> {
    let counts = cluster::edge_counts(&labels(job.bases), &*job.graph.graph()?, job.size);
    let named = |counts: cluster::EdgeCounts| {
        named!(spots = counts.spots, edges = counts.edges, inside = counts.inside)
    };
    Ok(counts.into_iter().map(named).collect())
}

record!(Explain<'a> { points: MatRef<'a, f64>, bases: Vec<Indices<'a>> });

pub fn explained_shares(job: Explain, _: &Run) -> Result<Output> {
    Ok(cluster::explained_shares(job.points, &labels(job.bases)).into())
}

record!(Own<'a> { points: Cow<'a, Block>, labels: Indices<'a>, centres: Block, unit: Block });

pub fn distances_from_own(job: Own, _: &Run) -> Result<Output> {
    let labels = job.labels.labels();
    Ok(cluster::distances_from_own(&job.points, &labels, &job.centres, &job.unit).into())
}
