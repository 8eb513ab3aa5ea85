# What every benchmark script can use: the package with its internal functions, the tests' helpers
# (real sections, objects and the plain dense references) and the harness.

library(cantons)
attach(as.list(asNamespace("cantons")), name = "cantons internals", warn.conflicts = FALSE)

local({
  helpers <- list.files("tests/testthat", "^helper.*[.]R$", full.names = TRUE)
  harness <- list.files("inst/benchmarks/harness", "[.]R$", full.names = TRUE)
  for (file in c(helpers, harness)) source(file)
})

# Loading a package is paid once in a session, and is part of no timing.
invisible(lapply(c("igraph", "Matrix"), loadNamespace))
set.seed(1)
