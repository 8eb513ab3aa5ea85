library(testthat)
library(cantons)

test_check("cantons")
