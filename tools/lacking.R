# Rscript tools/lacking.R FIELD ...
# Prints what this R lacks of the packages that those fields of DESCRIPTION name, one a line:
# conda-forge's name for it, or "bioconductor" for any package in tools/bioconductor.txt.

is_satisfied <- function(package, minimum) {
  if (package == "R") {
    return(getRversion() >= minimum)
  }
  nzchar(system.file(package = package)) && utils::packageVersion(package) >= minimum
}

fields <- commandArgs(trailingOnly = TRUE)
entries <- trimws(unlist(strsplit(stats::na.omit(c(read.dcf("DESCRIPTION", fields))), ",")))
packages <- sub("[[:space:]]*[(].*", "", entries)
minimums <- ifelse(packages == entries, "0.0", gsub(".*[(]|[^0-9.-]", "", entries))
lacking <- packages[!mapply(is_satisfied, packages, minimums)]

bioconductor <- scan("tools/bioconductor.txt", "", comment.char = "#", quiet = TRUE)
lacking <- ifelse(lacking %in% bioconductor, "bioconductor", sprintf("r-%s", tolower(lacking)))

# Left alone, the solver may give sf an old sqlite, whose library hides the one that GDAL needs.
lacking <- c(lacking, if ("r-sf" %in% lacking) "sqlite>=3.45")

# R CMD build and R CMD check call these for the vignettes.
programs <- if ("Config/Needs/check" %in% fields) c("pandoc", "qpdf") else character()
writeLines(unique(c(lacking, programs[!nzchar(Sys.which(programs))])))
