//! The sizes at which an algorithm changes course. Tests lower them, to reach on small input the
//! branches that only large input takes.

#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// The cells of a block that is served from disk, zeros included.
    pub served_cells: usize,
    /// The non-zero entries of such a block, where the server never makes it dense.
    pub served_entries: usize,
    /// The sort keys that rank sums hold at a time, at 8 bytes each. More take further passes.
    pub rank_keys: usize,
    /// Base clusterings are fitted on this many spots, and then label all.
    pub base_sample: usize,
    /// Up to this many spots, comparing all pairs is as fast as an index of neighbours.
    pub exact_neighbours: usize,
    /// An index's cost per spot grows with its size, so more spots than this are split first.
    pub indexed_neighbours: usize,
    /// Up to this size, forming an operator takes fewer products than Lanczos iteration does.
    pub formed_operator: usize,
    /// The graph solvers keep a few copies, so blocks of more rows go through in narrower panels.
    pub tall_block: usize,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            served_cells: 1 << 24,
            served_entries: 1 << 21,
            rank_keys: 1 << 26,
            base_sample: 12_000,
            exact_neighbours: 30_000,
            indexed_neighbours: 150_000,
            formed_operator: 400,
            tall_block: 200_000,
        }
    }
}
