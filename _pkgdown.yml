template:
  bootstrap: 5

articles:
  - title: Get started
    navbar: ~
    contents:
      - seurat
      - imaging
      - spatialexperiment
  - title: Larger studies
    navbar: Larger studies
    contents:
      - sections
      - architecture
      - "`multi-omics`"
      - "`large-data`"
  - title: Background
    navbar: Background
    contents:
      - methods
      - benchmarks

reference:
  - title: Find domains
    contents:
      - "`cantons-package`"
      - find_domains
      - run_jgrnmf
      - run_graphpca
      - run_smodel
      - cluster_domains
  - title: Work with a fit
    contents:
      - get_fit
      - add_domains
      - matches("cantons_fit")
      - cohort
  - title: Graphs and features
    contents:
      - spatial_graph
      - adaptive_graph
      - select_sigma
      - spatial_genes
      - denoise
  - title: From domains to biology
    contents:
      - name_domains
      - domain_markers
      - summarize_domains
      - enrich_domains
      - domain_trajectory
  - title: Architecture
    contents:
      - has_concept("architecture")
  - title: Figures and viewers
    contents:
      - starts_with("plot")
      - domain_colours
      - export_domains
  - title: Simulate and score
    contents:
      - simulate_tissue
      - score_domains
