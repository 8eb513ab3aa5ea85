//! Maps of the tissue.

use cantons_core::draw::{self, Stamp};
use cantons_core::{Result, Run};

use crate::output::{named, Output};
use crate::parse::{kinds, record, Indices};

kinds! {
    Shape<'a> {
        "disc" => Disc { radius: f64 },
        "tile" => Tile { x: &'a [f64], y: &'a [f64] },
    }
}

record! {
    /// A pixel's place along one axis, from the top left corner, is `at + per_x * x + per_y * y`.
    #[derive(Clone, Copy)]
    Axis { at: f64, per_x: f64, per_y: f64, pixels: usize }
}

record! {
    /// Spots whose `paint` is NA are not drawn.
    Picture<'a> {
        x: &'a [f64], y: &'a [f64], paint: Indices<'a>, shape: Shape<'a>, across: Axis, down: Axis,
    }
}

fn pairs<'a>(x: &'a [f64], y: &'a [f64]) -> impl Iterator<Item = [f64; 2]> + 'a {
    x.iter().zip(y).map(|(&x, &y)| [x, y])
}

/// Each pixel's paint. An empty pixel has the first.
pub fn paint(job: Picture, run: &Run) -> Result<Output> {
    let stamp = match job.shape {
        Shape::Disc { radius } => Stamp::disc(radius),
        Shape::Tile { x, y } => Stamp::tile(&pairs(x, y).collect::<Vec<_>>()),
    };
    let axes = [job.across, job.down];
    let place = |[x, y]: [f64; 2]| axes.map(|axis| axis.at + axis.per_x * x + axis.per_y * y);
    let spots = pairs(job.x, job.y).zip(job.paint.iter());
    let spots = spots.filter_map(|(centre, paint)| Some((place(centre), paint? as u32)));
    Ok(draw::paint(spots, &stamp, axes.map(|axis| axis.pixels), run)?.into())
}

record!(Probes<'a> { x: &'a [f64], y: &'a [f64], probes: Indices<'a>, k: usize });

pub fn nearest_offsets(job: Probes, _: &Run) -> Result<Output> {
    let offsets = draw::nearest_offsets(job.x, job.y, &job.probes.places(), job.k);
    let (x, y): (Vec<f64>, Vec<f64>) = offsets.into_iter().map(|[x, y]| (x, y)).unzip();
    Ok(named!(x = x, y = y))
}
