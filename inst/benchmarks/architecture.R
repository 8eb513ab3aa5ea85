# Patches, contacts and gradients on known shapes and on real tissue.

# A disc in a ring in stroma, on spots one unit apart.
shape_errors <- function(layout, radius) {
  coords <- lay_spots(layout, 6 * radius)
  from_centre <- distance_from(coords, c(3, 3) * radius) / radius
  labels <- findInterval(from_centre, 1:2)
  found <- on_labels(domain_patches, coords, labels)
  distance <- as.double(on_labels(border_distance, coords, labels, 0))
  worst <- \(measured, truth) max(abs(measured[1:2] / truth - 1))
  c(
    patches = nrow(found$patches), area_error = worst(found$patches$area, c(1, 3) * pi * radius^2),
    perimeter_error = worst(found$patches$perimeter, c(2, 6) * pi * radius),
    distance_error = max(abs(distance - (from_centre - 1) * radius)),
    invalid_outlines = sum(!sf::st_is_valid(as_polygons(found)))
  )
}
shapes <- over(layout = spot_layouts, radius = sized(c(10, 30), 10), fun = shape_errors)
save_result(shapes, "architecture-shapes")

spleen <- read_section("spleen_balbc1", "celltype")
zone <- sub("PALS|B-zone", "white pulp", spleen$domain)
patches <- domain_patches(spleen$counts, group = zone, coords = spleen$coords)$patches
pulp <- subset(patches, domain == "white pulp", c(n_spots, area, perimeter, elongation, at_edge))
save_result(pulp, "architecture-spleen")
contacts <- domain_contacts(spleen$counts, group = zone, coords = spleen$coords)
with_margin <- subset(contacts, domain == "white pulp" & neighbour == "marginal zone")$share

idc <- read_section("xenium_idc")
tumour <- c("DCIS", "Invasive Tumor")
distance <- border_distance(idc$counts, tumour, group = idc$domain, coords = idc$coords)
genes <- gradient_genes(idc$counts, distance, coords = idc$coords)
best <- \(direction) utils::head(genes[sign(genes$effect) == direction, ], 10)
save_result(as.data.frame(rbind(best(-1), best(1))), "architecture-tumour")

save_targets(
  "architecture",
  target("shapes with a wrong count of patches", sum(shapes$patches != 3), at_most = 0),
  target("largest error of an area", max(shapes$area_error), at_most = 0.1),
  target("largest error of a distance, in spacings", max(shapes$distance_error), at_most = 1),
  target("invalid outlines", sum(shapes$invalid_outlines), at_most = 0),
  target("patches of white pulp", nrow(pulp), at_least = 2),
  target("share of their border with the marginal zone", with_margin, at_least = 0.5)
)
