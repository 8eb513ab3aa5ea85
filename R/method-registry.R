# The methods, by the name that a fit knows each under.

method_named <- function(name) {
  methods <- list(domains_method(), graphpca_method(), jgrnmf_method(), smodel_method())
  Find(\(method) method$name == name, methods)
}
