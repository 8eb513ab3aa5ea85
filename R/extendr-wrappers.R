# Generated from src/rust by `make document`: do not edit by hand.

rust_release_memory <- function() .Call(wrap__rust_release_memory)

rust_blas_threads <- function(threads) .Call(wrap__rust_blas_threads, threads)

rust_run <- function(job, arguments, dimnames, threads, seed, poll) .Call(wrap__rust_run, job, arguments, dimnames, threads, seed, poll)
