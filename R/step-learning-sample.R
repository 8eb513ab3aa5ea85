# The spots on which find_domains() learns, where there are too many to need them all.

learning_spots <- function(study, recipes, run) {
  if (n_spots(study) <= tuning$whole_spots) {
    return(seq_len(n_spots(study)))
  }
  name <- names(study$modalities)[[1]]
  recipe <- if (recipes[[name]] == "none") "none" else "log"
  check_values(study$modalities[[name]], name, recipe)
  view <- normalized_view(study, name, recipe, run)
  # A random projection keeps the distances between patches, and needs no model.
  signs <- random_signs(length(view$features), 16)
  varied_patches(project_view(study, view, signs, run), tuning$sample_spots)
}
