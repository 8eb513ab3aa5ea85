# Any input as a list of containers.

# Any input as a list of containers, whose spots are laid end to end.
as_containers <- function(x) {
  if (is_object(x)) {
    list(x)
  } else if (is_object_list(x)) {
    x
  } else {
    list(new_matrices(x))
  }
}

# A spot_set(), with `container`, a factor that says where each spot is.
list_spots <- function(containers) {
  spots <- lapply(unname(containers), container_spots)
  sizes <- vapply(spots, `[[`, integer(1), "n")
  names <- stack_values(lapply(spots, `[[`, "names"))
  container <- new_factor(rep(seq_along(sizes), sizes), as.character(seq_along(sizes)))
  c(spot_set(if (length(names) == sum(sizes)) names, sum(sizes)), list(container = container))
}
