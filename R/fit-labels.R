# Domains and other labels, as the analyses and figures read them.

# read_result(). Unless one is `required` or named, an input without a result gives only its spots.
find_result <- function(x, name, required = TRUE, labelled = FALSE) {
  if (inherits(x, "cantons_fit")) {
    return(read_result(x, name))
  }
  containers <- as_containers(x)
  if (required && !holds_objects(x)) {
    abort_cantons(
      c(
        "{.arg x} is a matrix, which holds no domains.",
        i = "Pass its fit as {.arg x}, with the matrix as {.arg data} where counts are needed."
      ),
      "no_fit"
    )
  }
  has_result <- holds_objects(x) && all(lengths(lapply(containers, result_names)) > 0)
  if (required || has_result || !is.null(name)) {
    return(read_result(x, name, labelled))
  }
  spots <- list_spots(containers)
  list(spot_names = spots$names, n_input = spots$n)
}

# A result whose `domain` is the user's `group` where one is given, and is never NULL.
read_domains <- function(x, name, group = NULL, need_embedding = FALSE) {
  result <- find_result(x, name, required = is.null(group) || need_embedding, is.null(group))
  if (need_embedding) {
    check_embedded(result)
  }
  if (is.null(group)) {
    check_clustered(result)
  } else {
    labels <- read_labels(x, group, input_spots(result))
    result$is_group <- !identical(labels, result$domain) || are_fitted_apart(result$labelling)
    result$domain <- labels
    result$confidence <- result$labelling <- NULL
  }
  result
}

check_clustered <- function(result) {
  if (is.null(result$domain)) {
    abort_cantons(
      c(
        "The result {.val {result$name}} has an embedding but no domains.",
        i = "Call {.fn cluster_domains} on it first."
      ),
      "no_domains"
    )
  }
  check_one_labelling(list(result$labelling))
}
