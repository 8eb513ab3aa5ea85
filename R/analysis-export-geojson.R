# Outlines as GeoJSON, with the properties that QuPath 0.4 and later reads.

# In microns, in the morphology image.
xenium_pixel <- 0.2125

platform_pixel <- function(platform) {
  if (!identical(platform, "xenium")) {
    return(1)
  }
  inform_cantons(
    c(
      "Writing Xenium's microns as pixels of {xenium_pixel} microns, for QuPath.",
      i = "{.code pixel_size = 1} keeps the units of the positions."
    ),
    "export"
  )
  xenium_pixel
}

# domain_patches() of the `spots` of one section.
section_patches <- function(domain, positions, spots, min_spots) {
  map <- list(
    domain = domain[spots], sample = positions$sample[spots],
    coords = positions$coords[spots, , drop = FALSE], spots = spot_set(NULL, length(spots))
  )
  found <- map_patches(map, min_spots, threads = NULL)
  if (nrow(found$patches) == 0) {
    abort_cantons(
      c(
        "Section {.val {as.character(map$sample[[1]])}} has no patch of {min_spots} spots or more.",
        i = "Lower {.arg min_spots}, or leave it out of {.arg sections}."
      ),
      "no_domains"
    )
  }
  found
}

geojson_text <- function(found, colours) {
  patches <- found$patches
  vertices <- cbind(found$outlines$x, found$outlines$y)
  polygons <- lapply(split(seq_len(nrow(vertices)), found$outlines$patch), function(rows) {
    unname(lapply(split(rows, found$outlines$ring[rows]), \(ring) vertices[ring, ]))
  })
  geometry <- data.frame(type = rep("Polygon", nrow(patches)))
  geometry$coordinates <- unname(polygons)
  if (!is.null(patches[["z"]])) {
    geometry$plane <- data.frame(c = -1L, z = as.integer(as_factor(patches$z)) - 1L, t = 0L)
  }
  features <- data.frame(type = rep("Feature", nrow(patches)))
  features$geometry <- geometry
  features$properties <- patch_properties(patches, colours)
  collection <- list(type = jsonlite::unbox("FeatureCollection"), features = features)
  # All digits, as rounding could make a ring cross itself.
  jsonlite::toJSON(collection, digits = NA)
}

patch_properties <- function(patches, colours) {
  domain <- enc2utf8(as.character(patches$domain))
  properties <- data.frame(objectType = "annotation", domain, patch = patches$patch)
  # QuPath keeps the colour of a class that it knows already, such as "Tumor", unless the object
  # has its own.
  properties$color <- unname(t(grDevices::col2rgb(colours)))[patches$domain, , drop = FALSE]
  properties$classification <- data.frame(name = gsub("\\s*[:\r\n]\\s*", " ", domain))
  properties$classification$color <- properties$color
  properties$measurements <- data.frame(Spots = patches$n_spots)
  properties
}
