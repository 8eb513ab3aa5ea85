# JGR-NMF's time: as plain NMF beside RcppML and scikit-learn, and whole beside the paper's
# algorithm on dense matrices in R. Then its memory on 100,000 cells.

# RcppML looks for Matrix on the search path.
library(Matrix)

section <- read_section(sized("dlpfc_151673", "mpfc_bz5"))
rank <- 20

# The paper's preprocessing: spots sum to one, 2,000 genes by variance, each scaled to its maximum.
shares <- section$counts %*% Matrix::Diagonal(x = 1 / Matrix::colSums(section$counts))
variance <- Matrix::rowMeans(shares^2) - Matrix::rowMeans(shares)^2
x <- shares[sort(utils::head(order(-variance), 2000)), ]
x <- x / apply(x, 1, max)

squared_error <- function(w, h) sum((as.matrix(x) - w %*% h)^2)
ours <- seconds(times = 3, {
  fit <- run_jgrnmf(
    x,
    coords = section$coords, rank = rank, alpha_spatial = 0, alpha_expression = 0,
    normalize = "none", verbose = FALSE
  )
})
rcppml <- seconds(model <- RcppML::nmf(x, rank, seed = 1, verbose = FALSE), times = 3)
plain <- data.frame(method = c("cantons", "RcppML", "scikit-learn"), rbind(
  c(seconds = ours, loss = squared_error(fit$loadings, t(fit$embedding))),
  c(rcppml, squared_error(model$w, model$d * model$h)),
  unlist(run_peer("nmf", x, rank = rank))
))
save_result(plain, "jgrnmf-speed-nmf")

whole <- c(
  cantons = seconds(fit_section(run_jgrnmf, section), times = 3),
  "cantons, as the dense form" = seconds(
    fit_section(
      run_jgrnmf, section,
      algorithm = "published", rank = 50, alpha_spatial = 1.5, scaling = "max"
    )
  ),
  "dense R" = seconds(dense_jgrnmf(as.matrix(x), section$coords, nlevels(section$domain)))
)
save_result(data.frame(method = names(whole), seconds = whole), "jgrnmf-speed")

large <- fit_cost(run_jgrnmf, large_section("135 genes", sized(1e5, 5000)))
save_targets(
  "jgrnmf-speed",
  target("loss over RcppML's", plain$loss[1] / plain$loss[2], at_most = 1.001),
  target(
    paste("times faster than", plain$method[-1]), plain$seconds[-1] / ours,
    at_least = c(4, 2)
  ),
  target("times faster than dense R", whole[["dense R"]] / whole[["cantons"]], at_least = 20),
  target("GB beyond the input, 100,000 cells", large[["extra_gb"]], at_most = 1)
)
