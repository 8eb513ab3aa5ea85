//! The two samples of spots that need no random numbers.

use cantons_core::{run, Result, Run};

use crate::output::Output;
use crate::parse::record;

record!(Even { n: usize, size: usize });

pub fn even_sample(job: Even, _: &Run) -> Result<Output> {
    Ok(run::even_sample(job.n, job.size).into())
}

record!(Patches { n: usize, size: usize, patch: usize });

pub fn patch_sample(job: Patches, _: &Run) -> Result<Output> {
    Ok(run::patch_sample(job.n, job.size, job.patch).into())
}
