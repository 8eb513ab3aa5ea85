# The one shape of a method, and of what it finds. Nothing above this layer knows one from another.

# A method is its `name` in a fit, its `title`, the `clustering` of its domains, and five functions:
#   settings(...)                    checks the user's arguments of those names, and lists them
#   size(settings)                   list(rank, neighbours), from which memory is estimated
#   fit(study, settings, run)        a new_model()
#   embed(fit, study, views, run)    list(embedding, graph, pictures) for any spots, whose `views`
#                                    are made as the fit's. The last two may be NULL
#   describe(params)                 sentences for summary()
# One that `samples` is fitted to some spots of large tissue, and then labels all as predict() does.
new_method <- function(name, title, settings, size, fit, embed, describe, clustering = "kmeans",
                       samples = FALSE) {
  stopifnot(vapply(list(settings, size, fit, embed, describe), is.function, logical(1)))
  mget(names(formals()))
}

# What a method finds, over the study's spots. `loadings` has a matrix for each of `views`, and
# `params` the settings as used. `clusters` is list(labels, confidence, evidence), or NULL.
# `pictures` are further spots x components matrices that clustering again needs, and `encoder`
# whatever else embedding new spots does.
new_model <- function(views, embedding, loadings, params, clusters = NULL,
                      convergence = list(converged = TRUE, objective = numeric()),
                      view_weights = rlang::set_names(1, names(views)), error_weights = 1,
                      domain_view_weights = NULL, pictures = NULL, encoder = NULL,
                      records = lapply(views, view_record)) {
  stopifnot(length(dim(embedding)) == 2, is.list(loadings), length(loadings) == length(views))
  mget(names(formals()))
}

all_loadings <- function(fit) {
  if (is.list(fit$loadings)) {
    fit$loadings
  } else {
    rlang::set_names(list(fit$loadings), names(fit$preprocessing))
  }
}

# The fit's loadings of the features that `views` have.
loadings_for <- function(fit, views) {
  Map(\(all, view) all[view$features, , drop = FALSE], all_loadings(fit), views)
}

# The unsmoothed scores that best reproduce `views` from the fit's loadings.
project_like <- function(fit, study, views, graph, run) {
  maps <- least_squares_maps(loadings_for(fit, views), fit$error_weights)
  scores <- Reduce(`+`, Map(\(view, map) project_view(study, view, map, run), views, maps))
  fill_empty(scores, empty_spots(views), graph)
}

describe_settings <- function(params, shown) {
  values <- unlist(lapply(Filter(length, params[shown]), format, digits = 3))
  paste("Settings:", toString(paste(names(values), "=", values)))
}
