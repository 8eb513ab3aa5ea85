# Rscript tools/check.R FOLDER
# Runs R CMD check --as-cran in FOLDER and prints the tests' result. An error or a warning fails
# it, and so, in CI, does a test that was skipped for want of a package.

folder <- commandArgs(trailingOnly = TRUE)
unlink(file.path(folder, "cantons.Rcheck"), recursive = TRUE)

result <- rcmdcheck::rcmdcheck(
  args = c("--as-cran", "--no-manual"), build_args = "--no-manual", check_dir = folder,
  # The checks that ask a server are off, so that the result is the same with no network.
  repos = character(),
  env = c(`_R_CHECK_CRAN_INCOMING_REMOTE_` = "false", `_R_CHECK_SYSTEM_CLOCK_` = "false"),
  error_on = "never"
)
print(result)

logs <- list.files(file.path(folder, "cantons.Rcheck", "tests"), "[.]Rout", full.names = TRUE)
log <- cli::ansi_strip(unlist(lapply(logs, readLines)))
tallies <- grep("^\\[ FAIL [0-9]+ ", log)
if (length(tallies) == 0) {
  writeLines(utils::tail(log, 40))
  stop("The tests did not run to their end.", call. = FALSE)
}
report <- log[min(tallies):max(tallies)]
count <- function(kind) sub(paste0(".*", kind, " ([0-9]+).*"), "\\1", log[max(tallies)])
writeLines(c("", report, ""))
cat(count("PASS"), "passed,", count("FAIL"), "failed,", count("SKIP"), "skipped\n")

# That this machine lacks a script of Debian's says nothing about the package.
not_ours <- paste(
  "checking top-level files ... WARNING A complete check needs the checkbashisms script.",
  "See section Configure and cleanup in the Writing R Extensions manual."
)
letters_of <- function(text) gsub("[^A-Za-z]", "", text)
warnings <- setdiff(letters_of(result$warnings), letters_of(not_ours))
if (result$status != 0 || length(c(result$errors, warnings)) > 0) {
  stop("R CMD check found an error or a warning.", call. = FALSE)
}
if (identical(Sys.getenv("CI"), "true") && any(grepl("not installed|cannot be loaded", report))) {
  stop("In CI, no test may be skipped for want of a package.", call. = FALSE)
}
