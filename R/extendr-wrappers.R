# Generated from src/rust by `make document`: do not edit by hand.

rust_run <- function(job, arguments, threads, seed, poll) .Call(wrap__rust_run, job, arguments, threads, seed, poll)
