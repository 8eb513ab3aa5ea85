# Metadata columns, reductions and labels, over the spots of all containers.

# Labels that the user brings (`truth`, `group`, `by`), as a factor over `spots`, a spot_set().
# `labels` is a vector, or the name of one of the metadata columns of `x`.
read_labels <- function(x, labels, spots, arg = rlang::caller_arg(labels), convert = as_labels) {
  if (is_string(labels) && !is_label_vector(x)) {
    return(convert(read_column(x, labels)))
  }
  if (!is_label_vector(labels)) {
    abort_argument(labels, arg, "a vector of labels or the name of a metadata column")
  }
  convert(as_utf8(labels))[match_spots(spots, vector_spots(labels, arg))]
}

# The same for sections or other units, of which a blank is one like any other.
read_sections <- function(x, labels, spots, arg = rlang::caller_arg(labels)) {
  read_labels(x, labels, spots, arg, \(values) as_labels(name_blank_level(as_domains(values))))
}

# The spots of the input behind a result, a tissue or a study.
input_spots <- function(input, label = "`x`") {
  spot_set(input$spot_names, input$n_input, label)
}

# A metadata column over all spots. A fit offers its own labels.
read_column <- function(x, column) {
  if (inherits(x, "cantons_fit")) {
    check_known(column, c("domain", "confidence", "sample"), "column")
    return(x[[column]])
  }
  stack_column(as_containers(x), column)
}

stack_column <- function(containers, column) {
  stack_values(lapply(containers, function(container) {
    check_has_metadata(container, column)
    columns <- container_columns(container)
    check_known(column, names(columns), "metadata column")
    values <- columns[[column]]
    as_utf8(if (isS4(values)) as.vector(values) else values)
  }))
}

stack_reduction <- function(containers, reduction) {
  embeddings <- lapply(containers, function(container) {
    check_has_metadata(container, reduction)
    check_known(reduction, container_reduction_names(container), "reduction")
    embedding <- container_reduction(container, reduction)
    names <- list(container_spots(container)$names, colnames(embedding))
    attributes(embedding) <- list(dim = dim(embedding), dimnames = names)
    embedding
  })
  stack_embeddings(embeddings) %||% abort_cantons(
    "The reduction {.val {reduction}} must have as many components in each object of {.arg x}.",
    "argument"
  )
}

stack_embeddings <- function(embeddings) {
  if (length(unique(lapply(embeddings, ncol))) == 1) stack_rows(embeddings)
}
