# The constants of find_domains() and of the steps that the other methods share with it. Those of
# a paper stand with its method. inst/benchmarks/ablation-find-domains.R varies them.
tuning <- list(
  # Size ----
  # Up to this many spots are learned whole. More are learned on a sample of patches, each wide
  # enough for strong smoothing. This share of them is evenly spaced, and the rest seek rare tissue.
  whole_spots = 60000,
  sample_spots = 48000,
  patch_spots = 800L,
  even_patches = 0.7,
  # A patch is looked at in this many pieces, and every fourth spot is enough for their means.
  patch_pieces = 4,
  patch_step = 4L,
  # Pieces are compared in this many random directions, with each spot brought to this depth.
  patch_rank = 16,
  patch_depth = 1000,
  # A cohort's fit keeps the embedding and the names of this many spots at most.
  embedded_spots = 1e6,
  # Values on disk or in a cohort that take no more than this are read once, and held.
  held_bytes = 5e8,
  # Past this many spots R's garbage is worth collecting.
  large_spots = 2e5,

  # Features and components ----
  # More genes add noise as fast as signal.
  features = 1000,
  # Entries held at once while Moran's I is measured.
  moran_entries = 3e7,
  # A dozen regions show in this many components. Tissue of `wide_spots` can hold many more, and
  # gets those that hold `rank_share` of its pattern in space.
  rank = 20,
  most_rank = 64,
  wide_spots = 10000,
  rank_share = 0.95,
  # The last components are taken for noise. The Moran's I that it reaches lies within this range.
  noise_components = 8,
  chance_moran = c(0.02, 0.06),
  # Scores are compressed past this many robust deviations, and each spot's are divided by this
  # power of their length. Otherwise outliers take the spare domains.
  temper_width = 4,
  temper_radial = 0.5,
  # Pooling reaches this many edges. At each, a spot takes three units' worth of its counts from its
  # neighbours, and keeps a quarter at least.
  pool_steps = 4,
  pool_units = 3,
  pool_share = 0.75,
  # A modality has a clear pattern once this share of its variance is common to neighbours.
  clear_pattern = 0.1,
  # The columns that each kind of part usually keeps. The core smooths 32 as fast as 17.
  part_rank = 16,

  # Smoothing. A strength is a lambda on six neighbours ----
  # A hexagonal lattice has six neighbours, and scattered cells six on average.
  neighbours = 6,
  # The components and the spots on which the unit of smoothing is chosen.
  unit_rank = 15,
  unit_spots = 8000,
  # Domains are broader than the pattern that best predicts one spot, by about this many units.
  broad_units = 8,
  spots_per_lambda = 250,
  most_lambda = 5,
  # Single cells have a unit of about this or more.
  cell_unit = 0.6,
  # By noise alone, neighbours differ this many times more along one direction than along most.
  noise_unevenness = 1.3,
  # The broadest picture is smoothed this many times as strongly as the unit. A small section has
  # room for less: one more time for each `spots_per_span`.
  ladder_span = 16,
  spots_per_span = 120,
  # A larger section affords a broader picture, up to `broadest`.
  spots_per_strength = 1000,
  broadest = 30,
  # Smoothing must not flatten a small section.
  least_spots_per_strength = 40,
  least_smoothing = 0.02,
  most_smoothing = 100,
  # The solver's steps grow with the root of the strength that `scale` asks for.
  most_scale = 5000,
  # Pictures between the unit and the broadest, the one that labels graded tissue, and the factors
  # by which those for thin structures are finer than the unit.
  scales = 4,
  middle_scale = 3,
  finer = c(8, 3),
  # A structure holds this many molecules or more. Each unit of strength averages this many spots.
  least_counts = 800,
  spots_averaged = 18,
  # The least smoothing of the field from which the grain is read.
  grain_strength = 0.1,

  # Clustering ----
  # With this many base clusterings, seeds change the consensus little.
  bases = 96,
  base_rank = 16,
  # A base starts from this many times the clusters wanted, since merging finds unequal domains.
  surplus = 2,
  # The best of some trial bases agree this well, and give neighbours one label this often, only on
  # distinct domains.
  trial_bases = 24,
  trial_agreement = 0.95,
  trial_coherence = 0.75,
  coherence_edges = 10000,
  # A domain keeps this share of its edges, in a sample of them. Stray spots are this few, or this
  # share of a sample.
  cohesion_edges = 30000,
  least_cohesion = c(compact = 0.4, firm = 0.7),
  stray_spots = 9,
  stray_share = 0.003,
  # Two domains are this part of the usual distance apart. The halves of one are nearer.
  least_apart = 0.6,
  # The same for all bases, where the number is being chosen.
  distinct_agreement = 0.9,
  distinct_coherence = 0.8,
  # They also leave at most this share of the pattern in space unexplained: less if they are two, or
  # few and heavily smoothed, and hardly any if two lie as close as the slices of a gradient do.
  distinct_rest = c(any = 0.4, two = 0.3, easy = 0.16, close = 0.045),
  # More domains from a coarser picture must leave this part as much.
  distinct_gain = 0.85,
  # A small domain has less than this part of an equal share of the spots.
  small_domain = 1 / 3,
  # Log odds are divided by this on their way to a confidence.
  odds_temperature = 8,
  # The neighbours that vote with `refine = TRUE`, as in GraphPCA's tutorials.
  vote_neighbours = 15,

  # The number of domains ----
  # Standard errors of autocorrelation that 20 components don't reach by chance.
  structure_z = 5,
  # The ladder grows through these tops while its highest numbers do well, or leave more than
  # `ladder_rest` of the pattern unexplained. A domain needs spots.
  ladder_tops = c(24, 80, 200),
  ladder_rest = 0.3,
  near_top = 0.7,
  ladder_spots = 2000,
  ladder_bases = 5,
  domain_spots = 30,
  shortest_ladder = 9,
  every_number = 16,
  # On graded tissue, what stability is worth and a logarithm of the number costs, in shares of the
  # pattern explained. Stability is evened out over `level_blur`.
  worth_of_stability = 0.7,
  price_of_number = 0.32,
  fewest_graded = 4,
  level_blur = 0.15,
  # Merits this close count as about equal, and numbers whose logarithms are this close as alike.
  merit_doubt = 0.05,
  level_reach = 0.5,

  # Batches ----
  # Landmarks of each batch (fewer where there are many batches), their least size, and the spots
  # and components that they are found in.
  landmarks = 24,
  all_landmarks = 2400,
  landmark_size = 12,
  landmark_spots = 2000,
  landmark_rank = 10,
  # The best measured features, on which landmarks are compared with a reference of this many.
  landmark_features = 500,
  reference_landmarks = 150,
  # A smaller panel has no room outside the space in which its spots vary.
  batch_features = 24,
  # An effect is real if it passes this standard deviation, and removing it brings landmarks this
  # much nearer to the reference's. Like landmarks that differ this much in depth have one too.
  batch_effect = 0.1,
  batch_improvement = 0.25,
  batch_large = 0.33,
  batch_depth = 2,
  # A batch must share this much of its variation with the reference, or it is other tissue.
  batch_shared = 0.14,
  # A batch whose landmarks vary less than this many times their noise is one kind of spot. Its
  # effect must be larger than domains differ by.
  batch_uniform = 1.5,
  batch_beyond_domains = 0.5,
  # Real effects lean on the axes of biology, so there they may be this many times larger.
  batch_inside = 6,
  # Landmarks that are this close to their matches, from zero to one, settle the shift alone.
  batch_matched = 0.6,
  # A landmark's offset is that of the landmarks within this part of the batch's variance.
  batch_reach = 0.5
)
