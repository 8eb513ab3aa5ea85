//! Runs a job on a pool of threads, while R's own thread watches for interrupts and serves blocks.

use std::any::Any;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use cantons_core::matrix::OwnedColumns;
use cantons_core::Run;
use extendr_api::prelude::*;

use crate::jobs;
use crate::output::{vector, Output};
use crate::value::{Held, Request};

pub const POLL_EVERY: Duration = Duration::from_millis(100);

type Outcome<T = Output> = std::result::Result<T, Failure>;

pub struct Failure {
    pub kind: &'static str,
    pub message: String,
}

impl From<cantons_core::Error> for Failure {
    fn from(error: cantons_core::Error) -> Self {
        Self { kind: error.kind(), message: error.to_string() }
    }
}

enum Message {
    Read(Request),
    Done(Outcome),
}

/// `poll` takes the percentage done, and returns TRUE to go on.
pub fn run(
    job: &str,
    arguments: &List,
    threads: usize,
    seed: i32,
    poll: &Function,
) -> Outcome<Robj> {
    let (sender, messages) = channel();
    let mut readers = Vec::new();
    let held = Held::new(arguments.as_robj().clone(), &mut readers);
    let request = |request| drop(sender.send(Message::Read(request)));
    let input = held.borrow(&request);
    let run = Run::new(seed.cast_unsigned().into());
    // A pool that outlived the call would hang in a forked R.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let pool = pool.map_err(|error| Failure {
        kind: "threads",
        message: format!("Can't start threads: {error}"),
    })?;

    // The scope ends only when the job has, so no thread outlives the memory that it borrows.
    let output = pool.in_place_scope(|scope| {
        scope.spawn(|_| {
            let outcome = match catch_unwind(AssertUnwindSafe(|| jobs::dispatch(job, &input, &run)))
            {
                Ok(Ok(result)) => result.map_err(Failure::from),
                Ok(Err(refusal)) => Err(bug(&format!("in job {job}, {refusal}"))),
                Err(panic) => Err(bug(describe(&*panic))),
            };
            sender.send(Message::Done(outcome)).expect("R's thread waits for this");
        });
        let mut polled = Instant::now();
        loop {
            match messages.recv_timeout(POLL_EVERY) {
                Ok(Message::Done(outcome)) => return outcome,
                Ok(Message::Read(Request { function, columns, reply })) => {
                    drop(read(&readers[function], &columns).map(|block| reply.send(block)))
                }
                Err(_) => {}
            }
            if polled.elapsed() >= POLL_EVERY && run.check().is_ok() {
                let answer = poll.call(pairlist!(run.percent_done()));
                if answer.ok().and_then(|answer| answer.as_bool()) != Some(true) {
                    run.cancel();
                }
                polled = Instant::now();
            }
        }
    })?;
    // An interrupt counts even if the job finished before it noticed.
    run.check()?;
    Ok(output.into_r(&pool))
}

fn read(reader: &Function, columns: &[usize]) -> Option<OwnedColumns> {
    let block =
        reader.call(pairlist!(vector(columns, |column| column as i32 + 1))).ok()?.as_list()?;
    Some(OwnedColumns {
        starts: block.elt(0).ok()?.as_integer_vector()?,
        rows: block.elt(1).ok()?.as_integer_vector()?,
        values: block.elt(2).ok()?.as_real_vector()?,
    })
}

fn bug(problem: &str) -> Failure {
    Failure { kind: "panic", message: format!("This is a bug in cantons: {problem}") }
}

fn describe(panic: &(dyn Any + Send)) -> &str {
    let text = panic
        .downcast_ref::<String>()
        .map(String::as_str)
        .or_else(|| panic.downcast_ref().copied());
    text.unwrap_or("the core panicked")
}
