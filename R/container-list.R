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

# A spot_set(), with the `sizes` of the containers.
list_spots <- function(containers) {
  spots <- lapply(unname(containers), container_spots)
  sizes <- vapply(spots, `[[`, integer(1), "n")
  names <- stack_values(lapply(spots, `[[`, "names"))
  c(spot_set(if (length(names) == sum(sizes)) names, sum(sizes)), list(sizes = sizes))
}

# Each container's part of `values`, which has an item or a row for each of all `spots`.
by_container <- function(values, spots) {
  part <- \(size, end) take_rows(values, seq.int(end - size + 1L, length.out = size))
  Map(part, spots$sizes, cumsum(spots$sizes))
}
