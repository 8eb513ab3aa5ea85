//! Seeded inputs and comparisons for the tests.

use faer::Mat;
use proptest::test_runner::{Config, RngSeed};
use rand::Rng;

use crate::graph::{Combine, Positions};
use crate::{sparse, Block, Run, Sparse};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// What `work` returns in a pool of this many threads.
pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

pub fn random_block(rows: usize, cols: usize, seed: u64) -> Block {
    Block::from_rows(rows, cols, |i, row| {
        let mut rng = Run::new(seed).rng(i);
        row.fill_with(|| rng.random_range(-1.0..1.0));
    })
}

pub fn random_counts(rows: usize, cols: usize, seed: u64) -> Sparse {
    let run = Run::new(seed);
    let fill = |i: usize, row: &mut Vec<(u32, f32)>| {
        let mut rng = run.rng(i);
        let counts = (0..cols as u32).map(|j| (j, rng.random_range(-12..=2 + i as i32 % 7) as f32));
        row.extend(counts.filter(|entry| entry.1 > 0.0));
    };
    sparse::from_rows((rows, cols), &run, fill).unwrap()
}

pub fn random_points(n: usize, seed: u64) -> Vec<[f64; 3]> {
    let mut rng = Run::new(seed).rng(0);
    (0..n).map(|_| [rng.random(), rng.random(), 0.0]).collect()
}

pub fn one_section(points: Vec<[f64; 3]>) -> Positions {
    let section = vec![0; points.len()];
    Positions::new(points, &section)
}

pub fn random_graph(n: usize, seed: u64) -> Sparse {
    let run = Run::new(seed);
    let nearest = one_section(random_points(n, seed)).nearest(6, &run).unwrap();
    Combine::Average.apply(nearest, &run).unwrap()
}

pub fn dense(matrix: &Sparse) -> Mat<f64> {
    Mat::from_fn(matrix.rows(), matrix.cols(), |i, j| matrix.get(i, j).map_or(0.0, |&x| x.into()))
}

/// `shift * I + L` for the graph with this adjacency matrix.
pub fn shifted_laplacian(adjacency: &Mat<f64>, shift: f64) -> Mat<f64> {
    Mat::from_fn(adjacency.nrows(), adjacency.nrows(), |i, j| {
        let diagonal = if i == j { shift + adjacency.row(i).sum() } else { 0.0 };
        diagonal - adjacency[(i, j)]
    })
}

#[track_caller]
pub fn assert_close(actual: &Mat<f64>, expected: &Mat<f64>, tolerance: f64) {
    let (error, size) = ((actual - expected).norm_l2(), expected.norm_l2());
    assert!(error <= tolerance * size + 1e-6, "error {error} against a norm of {size}");
}
