//! The one door from R into the core.
//!
//! R names a job and passes a list of arguments. `value` borrows them, `parse` types them, `runner`
//! runs the job off R's thread, and `output` copies the result back. The jobs never touch R.
//! Two switches of the process itself, in `blas` and `memory`, stand beside that door.

mod arguments;
mod blas;
mod jobs;
mod memory;
mod output;
mod parse;
mod runner;
mod value;

use std::time::Instant;

use extendr_api::prelude::*;

// Returns `list(value)`, or `list(kind, message)` for an error. Errors are raised on the R side,
// since extendr would use their text as a format string. A matrix gets its `dimnames` here, since R
// would copy it to name them.
#[extendr]
fn rust_run(
    job: &str,
    arguments: List,
    dimnames: Robj,
    threads: usize,
    seed: i32,
    poll: Function,
) -> List {
    let started = Instant::now();
    let outcome = runner::run(job, &arguments, threads, seed, &poll);
    let result = match outcome {
        Ok(mut value) => {
            if !dimnames.is_null() {
                value.set_attrib(dimnames_symbol(), dimnames).expect("R passes names that fit");
            }
            list!(value = value)
        }
        Err(failure) => list!(kind = failure.kind, message = failure.message),
    };
    // A short job would spend more time on this than on itself.
    if started.elapsed() > runner::POLL_EVERY {
        memory::release_freed();
    }
    result
}

// Returns the number that was in force.
#[extendr]
fn rust_blas_threads(threads: i32) -> i32 {
    blas::set_threads(threads).unwrap_or(1)
}

#[extendr]
fn rust_release_memory() {
    memory::release_freed();
}

extendr_module! {
    mod cantons;
    fn rust_release_memory;
    fn rust_blas_threads;
    fn rust_run;
}
