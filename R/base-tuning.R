# The constants of find_domains() and of the steps that the other methods share with it. Those of
# a paper stand with its method. inst/benchmarks/ablation-find-domains.R varies them.
tuning <- list(
  # Features ----
  # More genes add noise as fast as signal.
  features = 1000,
  # Components of each modality. Annotated regions seldom show past these.
  rank = 20,
  # Entries held at once while Moran's I is measured.
  moran_entries = 3e7,

  # Smoothing ----
  # A hexagonal lattice has six neighbours, and scattered cells six on average.
  neighbours = 6,
  # The components and the spots on which the strength of smoothing is chosen.
  unit_rank = 15,
  unit_spots = 8000,
  # Domains are broader than the pattern that best predicts one spot, by about this many units.
  broad_units = 8,
  # Pooling reaches this many edges, and a spot keeps a quarter of its own counts at each.
  pool_steps = 4,
  pool_share = 0.75,
  # JGR-NMF's factors vary more from one rank to the next than components do, so they count less.
  factor_rank = 15,
  factor_weight = 0.25,

  # Clustering ----
  # With this many base clusterings, seeds change the consensus little.
  bases = 96,
  # A base starts from this many times the clusters wanted, since merging finds unequal domains.
  surplus = 2,
  # Bases agree this well only on domains that are truly distinct.
  distinct_agreement = 0.9,
  # The neighbours that vote with `refine = TRUE`, as in GraphPCA's tutorials.
  vote_neighbours = 15,

  # Size ----
  # Past this many spots R's garbage is worth collecting, and half the bases do.
  large_spots = 2e5
)
