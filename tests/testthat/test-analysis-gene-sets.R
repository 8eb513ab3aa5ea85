gmt_file <- function(text, env = parent.frame()) {
  path <- withr::local_tempfile(fileext = ".gmt", .local_envir = env)
  writeBin(if (is.raw(text)) text else charToRaw(text), path)
  path
}

test_that("GMT files are read as Windows and spreadsheets save them", {
  expected <- list(A = c("x", "y"), `B {1}` = "NA")
  forms <- c(
    "A\tabout\tx\ty\nB {1}\t\tNA\n",
    "\ufeffA\tabout\tx\ty\r\n\r\nB {1}\tna\tNA",
    '"A"\t"a, b"\t"x"\t y \tx\nB {1}\tna\tNA\t\t\n\t\t\t\t\n'
  )
  for (form in forms) {
    expect_equal(read_gmt(gmt_file(form)), expected)
  }
  zipped <- withr::local_tempfile(fileext = ".gmt.gz")
  withr::with_connection(list(file = gzfile(zipped, "w")), cat(forms[[1]], file = file))
  expect_equal(read_gmt(zipped), expected)
  expect_equal(read_gmt(gmt_file("A\tna\nB\tna\tx")), list(A = character(), B = "x"))
})

test_that("a GMT file without descriptions is refused, and loses no gene in silence", {
  bare <- gmt_file("A\tMBP\tPLP1\nB\tGFAP\tAQP4\n")
  expect_error(read_gmt(bare, c("MBP", "AQP4")), "second column.*MBP", class = "cantons_error_file")
  named <- gmt_file("SOX2 targets\tSOX2\tPLP1\nB\tna\tSOX2\n")
  expect_equal(read_gmt(named, c("SOX2", "na")), list(`SOX2 targets` = "PLP1", B = "SOX2"))
})

test_that("a file that is not GMT is refused by line", {
  expect_error(read_gmt(gmt_file("A\tna\tx\nB,na,y\n")), "Line 2", class = "cantons_error_file")
  expect_error(read_gmt(gmt_file("A\tx\nA\ty\n")), "Line 1", class = "cantons_error_file")
  expect_error(read_gmt(gmt_file(as.raw(c(65, 9, 233, 9, 66)))), "UTF-8")
  expect_error(read_gmt(gmt_file("")), "empty")
  expect_error(read_gmt("{absent}.gmt"), "does not exist")
})

myelin_ids <- function(kind) {
  need_package("org.Hs.eg.db", "GO.db")
  symbols <- c("MBP", "PLP1", "MAG", "MAL", paste0("RPL", 3:15), paste0("KRT", 1:10))
  if (kind == "SYMBOL") {
    return(symbols)
  }
  human <- org.Hs.eg.db::org.Hs.eg.db
  unname(suppressMessages(AnnotationDbi::mapIds(human, symbols, kind, "SYMBOL")))
}

enrich_first_four <- function(ids, ...) {
  markers <- data.frame(domain = "white", gene = ids[1:4], log2_fc = 1, p_adjusted = 0)
  enrich_domains(markers, universe = ids, ...)
}

test_that("GO works on symbols and on Ensembl ids with versions", {
  for (ids in list(myelin_ids("SYMBOL"), paste0(myelin_ids("ENSEMBL"), ".7"))) {
    enrichment <- enrich_first_four(ids, ontology = "BP")
    myelination <- enrichment[enrichment$go_id == "GO:0042552", ]
    expect_equal(myelination$term, "myelination")
    expect_equal(myelination$genes, toString(ids[1:4]))
    expect_setequal(enrichment$ontology, "BP")
  }
})

test_that("an annotation package translates sets to the markers' ids", {
  ids <- myelin_ids("ENSEMBL")
  path <- gmt_file("myelin\tna\tMBP\tPLP1\tMAG\tKRT1\tUNHEARD\n")
  expect_error(enrich_first_four(ids, path), "MBP.*ENSG", class = "cantons_error_gene_ids")
  enrichment <- enrich_first_four(ids, path, org_db = "org.Hs.eg.db")
  expect_equal(c(enrichment$overlap, enrichment$set_size), c(3, 4))
})

test_that("another species' genes and a missing package are refused", {
  mouse <- c(tools::toTitleCase(tolower(myelin_ids("SYMBOL"))), "C3")
  expect_error(enrich_first_four(mouse), "org_db", class = "cantons_error_gene_ids")
  expect_error(enrich_first_four(mouse, org_db = "org.Zz.eg.db"), class = "cantons_error_package")
  expect_error(enrich_first_four(mouse, org_db = "stats"), "org_db")
})

test_that("a quoted description may have line breaks, and a stray quote swallows nothing", {
  path <- withr::local_tempfile(lines = c(
    'one\t"first', "", 'and ""last"" line"\tA\tB', 'two\t"unclosed\tC', 'three\t5"\tD'
  ))
  expect_identical(read_gmt(path), list(one = c("A", "B"), two = "C", three = "D"))
})
