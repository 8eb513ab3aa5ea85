merging <- c("3" = "Tumour", "2" = "Stroma", "1" = "Tumour")

test_that("names rename, merge and order the domains, in every container", {
  tissue <- fitted_tissue()
  expected <- factor(c("Tumour", "Stroma", "Tumour")[tissue$fit$domain], c("Tumour", "Stroma"))
  expect_equal(name_domains(tissue$fit, merging)$domain, expected)
  for (object in list(as_seurat(tissue), as_spe(tissue))) {
    named <- name_domains(add_domains(object, tissue$fit), merging)
    expect_equal(unname(named$graphpca_domain), expected)
    expect_equal(get_fit(named)$domain, expected)
    expect_equal(get_fit(named)$id, tissue$fit$id)
  }
  renamed <- \(names) levels(name_domains(tissue$fit, names)$domain)
  expect_equal(renamed(c("3" = "c", "1" = "a")), c("c", "2", "a"))
  expect_equal(renamed(c("x", "y", "z")), c("x", "y", "z"))
  expect_equal(renamed(list("2" = NA)), c("1", "3"))
  swapped <- name_domains(tissue$fit, c("2" = 1, "1" = 2))
  expect_equal(as.integer(swapped$domain), c(2L, 1L, 3L)[tissue$fit$domain])
})

test_that("names and edits by hand reach predict(), add_domains() and splits", {
  tissue <- simulate_tissue(300, 40, 3)
  object <- fit_quickly(as_spe(tissue))
  new <- as_spe(simulate_tissue(200, 40, 3))
  names <- c("Tumour", "Stroma", "Fat")
  expected <- names[predict(get_fit(object), new)$graphpca_domain]
  edited <- object
  edited$graphpca_domain <- names[object$graphpca_domain]
  for (named in list(name_domains(object, names), edited, edited[, 300:100])) {
    expect_equal(as.character(predict(get_fit(named), new)$graphpca_domain), expected)
    added <- add_domains(as_spe(tissue), get_fit(named))
    expect_equal(as.character(added$graphpca_domain), edited$graphpca_domain)
  }
  split <- cluster_domains(name_domains(object, names), 2, within = "Stroma")
  expect_equal(levels(get_fit(split)$domain), c("Tumour", "Stroma.1", "Stroma.2", "Fat"))

  edited$graphpca_domain[1:3] <- c("Fold", "Fold", NA)
  expect_equal(as.character(get_fit(edited)$domain), edited$graphpca_domain)
  expect_equal(get_fit(edited)$found, get_fit(object)$domain)
})

test_that("a second clustering and a merged object can be named", {
  object <- fit_quickly(as_seurat(simulate_tissue(200, 30, 3, n_sections = 2)))
  other <- name_domains(cluster_domains(object, 2, name = "two"), c("a", "b"))
  expect_equal(other$graphpca_domain, object$graphpca_domain)
  expect_equal(get_fit(other)$domain, unname(other$two_domain))
  expect_equal(levels(get_fit(other)$domain), c("a", "b"))

  parts <- quietly(lapply(split(colnames(object), get_fit(object)$sample), \(own) object[, own]))
  named <- lapply(parts, name_domains, merging)
  expect_setequal(summarize_domains(named)$shares$domain, merging)
  merged <- name_domains(quietly(merge(parts[[1]], parts[[2]])), merging)
  expect_setequal(plot_domains(merged)$data$domain, merging)
  expect_equal(levels(fit_quickly(merged)$graphpca_domain), c("1", "2", "3"))
})

test_that("a domain keeps its colour when it is renamed, subset or written elsewhere", {
  tissue <- simulate_tissue(600, 30, 3, n_sections = 2)
  for (k in c(4, 16)) {
    object <- fit_quickly(as_spe(tissue), k)
    colours <- stats::setNames(domain_colours(object), rev(letters)[seq_len(k)])
    named <- name_domains(object, names(colours))
    edited <- object
    edited$graphpca_domain <- names(colours)[object$graphpca_domain]
    part <- named[, named$graphpca_domain %in% c("x", "w")]
    part$graphpca_domain <- droplevels(part$graphpca_domain)
    added <- add_domains(as_spe(take_spots(tissue, 1:100)), get_fit(named))
    for (other in list(named, get_fit(named), edited, part, added)) {
      expect_mapequal(domain_colours(other), colours[names(domain_colours(other))])
    }
    drawn <- ggplot2::ggplot_build(plot(domain_patches(named, min_spots = 1)))
    expect_equal(drawn$plot$scales$get_scales("fill")$map(names(colours)), unname(colours))
    expect_equal(domain_colours(named, group = "graphpca_domain"), colours)
  }
})

test_that("signatures name the domains that they mark, and leave the others", {
  tissue <- fitted_tissue(600, 100, 4)
  signatures <- list(
    C = toupper(tissue$markers[[3]]), A = c(tissue$markers[[1]], "absent"), B = tissue$markers[[2]],
    Flat = setdiff(rownames(tissue$counts), unlist(tissue$markers))[1:5]
  )
  name <- \(signatures) name_domains(tissue$fit, signatures = signatures, data = tissue$counts)
  expect_message(fit <- name(signatures), "margin", class = "cantons_message_matches")
  found <- vapply(1:4, \(layer) domain_of(fit, tissue$domain, layer), "")
  expect_equal(found, c("A", "B", "C", domain_of(tissue$fit, tissue$domain, 4)))
  expect_equal(intersect(levels(fit$domain), LETTERS), c("C", "A", "B"))
  expect_equal(fit$matches$clear, fit$matches$name %in% LETTERS)

  twins <- suppressMessages(name(list(A = tissue$markers[[1]], Twin = tissue$markers[[1]][-1])))
  expect_false(any(twins$matches$clear))
  expect_error(name(list(A = "absent")), class = "cantons_error_gene_ids")
})

test_that("wrong calls name the cause", {
  fit <- fitted_tissue()$fit
  expect_error(name_domains(fit), "either")
  expect_error(name_domains(fit, c(Tumour = "1")), "wrong way round")
  expect_error(name_domains(fit, c("9" = "a")), class = "cantons_error_unknown_name")
  expect_error(name_domains(fit, c("a", "b")), "3 domains")
  expect_error(name_domains(fit, c("1" = "a", "1" = "b")), "once")
  expect_error(name_domains(fit, c("1" = " ")), "empty")
  expect_error(name_domains(fit, signatures = list("gene1")), "named list")
  expect_error(name_domains(fit, signatures = list(a = "gene1")), class = "cantons_error_no_data")
})

test_that("fits and objects of format 1 can be named", {
  need_package("Seurat", "SpatialExperiment")
  stored <- readRDS(test_path("fixtures", "results-format-1.rds"))
  for (x in c(stored$fits[1], stored$objects)) {
    expected <- unname(merging[as.character(get_fit(x)$domain)])
    expect_equal(as.character(get_fit(name_domains(x, merging))$domain), expected)
  }
})
