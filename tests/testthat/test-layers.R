layers <- c("base", "container", "study", "step", "method", "fit", "analysis", "plot")

# For each file of the package's source, the other files whose definitions it uses.
file_uses <- function() {
  need_package("codetools")
  folder <- Find(dir.exists, test_path("..", "..", c("R", "00_pkg_src/cantons/R")))
  skip_if(length(list.files(as.character(folder), "[.]R$")) == 0, "The source is not at hand")
  files <- setdiff(list.files(folder, "[.]R$"), c("cantons-package.R", "extendr-wrappers.R"))
  code <- lapply(rlang::set_names(files), function(file) {
    Filter(\(line) rlang::is_call(line, "<-"), as.list(parse(file.path(folder, file))))
  })
  defined <- lapply(code, \(lines) vapply(lines, \(line) as.character(line[[2]]), ""))
  expect_identical(anyDuplicated(unlist(defined)), 0L)
  home <- rlang::set_names(rep(files, lengths(defined)), unlist(defined))
  uses <- \(line) codetools::findGlobals(rlang::new_function(NULL, line[[3]]))
  lapply(rlang::set_names(files), function(file) {
    used <- home[intersect(unlist(lapply(code[[file]], uses)), names(home))]
    used[used != file]
  })
}

test_that("every file names its layer, and calls only go down", {
  uses <- file_uses()
  height <- \(files) match(sub("-.*", "", files), layers)
  expect_false(anyNA(height(names(uses))))
  upwards <- Map(\(file, used) names(used)[height(used) > height(file)], names(uses), uses)
  expect_identical(names(Filter(length, upwards)), character())
})

test_that("no files call each other in a circle", {
  uses <- file_uses()
  edges <- cbind(rep(names(uses), lengths(uses)), unlist(uses))
  groups <- igraph::components(igraph::graph_from_edgelist(edges), "strong")
  expect_identical(
    names(which(groups$csize[groups$membership] > 1 & groups$membership)), character()
  )
})
