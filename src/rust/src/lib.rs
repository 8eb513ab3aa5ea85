//! The one door from R into the core.
//!
//! R names a job and passes a list of arguments. `input` borrows them, `runner` runs the job off
//! R's thread, and `output` copies the result back. The jobs themselves never touch R.

mod input;
mod jobs;
mod memory;
mod output;
mod runner;

use std::time::Instant;

use cantons_core::spare;
use extendr_api::prelude::*;

// Returns `list(value)`, or `list(kind, message)` for an error. Errors are raised on the R side,
// since extendr would use their text as a format string.
#[extendr]
fn rust_run(job: &str, arguments: List, threads: usize, seed: i32, poll: Function) -> List {
    let started = Instant::now();
    let outcome = runner::run(job, &arguments, threads, seed, &poll);
    spare::release();
    let result = match outcome {
        Ok(value) => list!(value = value.into_r()),
        Err(failure) => list!(kind = failure.kind, message = failure.message),
    };
    spare::release();
    // A short job would spend more time on this than on itself.
    if started.elapsed() > runner::POLL_EVERY {
        memory::release_freed();
    }
    result
}

extendr_module! {
    mod cantons;
    fn rust_run;
}
