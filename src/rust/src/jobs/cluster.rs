//! Clusterings of an embedding.

use cantons_core::cluster::{self, Assignment, Bases};
use cantons_core::{Result, Run};

use crate::input::Input;
use crate::output::{named, Output};

impl From<Assignment> for Output {
    fn from(Assignment { labels, confidence }: Assignment) -> Self {
        named!(labels = labels, confidence = confidence)
    }
}

fn clusterings(list: &Input) -> Vec<Vec<u32>> {
    list.items().map(Input::labels).collect()
}

pub fn kmeans(input: &Input, run: &Run) -> Result<Output> {
    let points = input["points"].block();
    let centres = cluster::kmeans(&points, input["k"].count(), input["restarts"].count(), run)?;
    Ok(cluster::nearest_centres(&points, &centres).into())
}

pub fn nearest_centres(input: &Input, _: &Run) -> Result<Output> {
    Ok(cluster::nearest_centres(&input["points"].block(), &input["centres"].block()).into())
}

pub fn gaussian_mixture(input: &Input, run: &Run) -> Result<Output> {
    Ok(cluster::gaussian_mixture(
        &input["points"].block(),
        input["k"].count(),
        input["restarts"].count(),
        run,
    )?
    .into())
}

pub fn base_clusterings(input: &Input, run: &Run) -> Result<Output> {
    let bases = Bases {
        count: input["count"].count(),
        start: input["start"].count(),
        levels: input["lowest"].count()..input["highest"].count() + 1,
    };
    Ok(cluster::base_clusterings(&input["points"].block(), &bases, run)?.into_iter().collect())
}

pub fn consensus(input: &Input, run: &Run) -> Result<Output> {
    Ok(cluster::consensus(&clusterings(&input["bases"]), run)?.into())
}

pub fn agreement(input: &Input, _: &Run) -> Result<Output> {
    Ok(cluster::agreement(&clusterings(&input["left"]), &clusterings(&input["right"])).into())
}
