# The core's hand-written kernels beside faer's and sprs's, on one thread. They are timed in Rust:
# see src/rust/core/benches/kernels.

printed <- processx::run(
  "cargo", c("bench", "--locked", "--workspace", "--bench", "kernels"),
  wd = "src/rust"
)$stdout
times <- utils::read.csv(text = printed)
case <- paste(times$kernel, times$input)
ours <- times$by == "cantons"
times$over_cantons <- times$seconds / times$seconds[ours][match(case, case[ours])]
save_result(times, "kernels")

least <- tapply(times$over_cantons[!ours], times$kernel[!ours], min)
save_targets(
  "kernels",
  target(paste("times faster than the best library,", names(least)), least, at_least = 1)
)
