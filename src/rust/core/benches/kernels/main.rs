//! The hand-written kernels beside faer's and sprs's, as CSV on the standard output.
//!
//! All run on one thread, as the libraries' sparse products do. Name groups to run only those:
//! `cargo bench --bench kernels -- products solvers`.

mod inputs;
mod libraries;

use std::time::Instant;

use cantons_core::factorize::graphpca;
use cantons_core::matrix::{
    self, Compressed, Layout, Operator, Part, Recipe, Scaling, Source, Storage, Transform,
};
use cantons_core::solve::Laplacian;
use cantons_core::{sparse, Block, Run};
use faer::Mat;
use inputs::{counts, noise, sized, tissue_graph};
use libraries::{sprs_times, sprs_transpose_times, to_faer, Gram, System};
use rand::seq::SliceRandom;

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global().unwrap();
    let chosen: Vec<String> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let groups = [
        ("products", products as fn(&Run)),
        ("solvers", solvers),
        ("eigen", eigen),
        ("passes", passes),
        ("smoother", smoother),
    ];
    println!("kernel,input,by,seconds");
    for (name, group) in groups {
        if chosen.is_empty() || chosen.iter().any(|word| word == name) {
            group(&Run::new(0));
        }
    }
}

/// Prints the best of three timings, or of fewer once a second has passed.
fn time<T>(kernel: &str, input: &str, by: &str, work: impl Fn() -> T) -> T {
    let mut times = Vec::new();
    loop {
        let started = Instant::now();
        let result = std::hint::black_box(work());
        times.push(started.elapsed().as_secs_f64());
        if times.len() == 3 || times.iter().sum::<f64>() > 1.0 {
            println!("{kernel},{input},{by},{}", times.into_iter().fold(f64::MAX, f64::min));
            return result;
        }
    }
}

fn products(run: &Run) {
    for (n, m, density, rank) in
        [(200_000, 135, 0.3, 16), (200_000, 135, 0.3, 64), (50_000, 3000, 0.05, 16)]
    {
        let n = sized(n);
        let (x, right, tall) = (counts(n, m, density), noise(m, rank), noise(n, rank));
        let input = format!("{n} x {m} at density {density}; {rank} columns");
        let (faer_x, [faer_right, faer_tall]) =
            (to_faer(&x), [&right, &tall].map(|block| block.as_faer().to_owned()));
        let dense = Block::from_rows(n, m, |i, row| {
            sparse::entries(&x, i).for_each(|(j, value)| row[j] = value);
        });
        time("product", &input, "cantons", || sparse::times(&x, &right));
        time("product", &input, "sprs", || sprs_times(&x, &right));
        time("product", &input, "faer", || &faer_x * &faer_right);
        time("product", &input, "faer dense", || dense.times(&right));
        let kernel = "transposed product";
        time(kernel, &input, "cantons", || sparse::transpose_times(&x, &tall, run).unwrap());
        time(kernel, &input, "sprs", || sprs_transpose_times(&x, &tall));
        time(kernel, &input, "faer", || faer_x.transpose() * &faer_tall);
        time(kernel, &input, "faer dense", || dense.cross(&tall));
    }
}

fn solvers(run: &Run) {
    let n = sized(100_000);
    let (graph, right) = (tissue_graph(n), noise(n, 16));
    let faer_right = right.as_faer().to_owned();
    for (kernel, lambda) in
        [("Chebyshev", 0.5), ("Chebyshev", 10.0), ("conjugate gradients", 200.0)]
    {
        let graph = graph.map(|weight| lambda * weight);
        let (system, laplacian) = (System::new(&graph), Laplacian::new(graph));
        let input = format!("{n} spots; 16 columns; lambda {lambda}");
        let ours =
            time(kernel, &input, "cantons", || laplacian.smooth(right.clone(), run).unwrap());
        let theirs = time(kernel, &input, "faer", || system.solve(faer_right.as_ref()));
        assert!((ours.as_faer() - theirs).norm_l2() < 1e-3 * faer_right.norm_l2());
    }
}

fn eigen(run: &Run) {
    let (n, m, rank) = (sized(50_000), 3000, 30);
    let entries = counts(n, m, 0.05);
    let (gram, input) =
        (Gram(to_faer(&entries)), format!("{n} x {m} at density 0.05; rank {rank}"));
    let (x, no_graph) =
        (Operator::Sparse { entries, offsets: Block::zeros(0, m) }, graphpca::no_graph(n));
    let ours = time("Lanczos", &input, "cantons", || {
        graphpca::loadings(&x, &no_graph, rank, 1e-4, run).unwrap().values
    });
    // faer's tolerance is absolute. The first eigenvalue, that of the means, dwarfs the rest.
    let tolerance = 1e-4 * ours[1] as f32;
    let theirs = time("Lanczos", &input, "faer", || gram.top_eigenvalues(rank, tolerance));
    assert!(ours
        .iter()
        .zip(theirs)
        .all(|(ours, theirs)| (f64::from(theirs) / ours - 1.0).abs() < 1e-3));
}

/// No library does these. The spots are stored in no order, which is the slowest case.
fn passes(run: &Run) {
    let (n, m) = (sized(1_000_000), 135);
    let x = counts(n, m, 0.3);
    let starts: Vec<i32> = x.indptr().raw_storage().iter().map(|&start| start as i32).collect();
    let rows: Vec<i32> = x.indices().iter().map(|&row| row as i32).collect();
    let values: Vec<f64> = x.data().iter().map(|&value| value.into()).collect();
    let mut spots: Vec<usize> = (0..n).collect();
    spots.shuffle(&mut run.rng(0));
    let storage = Storage::Sparse(Compressed { starts: &starts, rows: &rows, values: &values });
    let part = Part::new(storage, (0..m).map(Some), spots.into_iter().map(Some));
    let source = Source { parts: vec![part], n_features: m, n_spots: n };
    let sizes: Vec<f64> = sparse::row_sums(&x).into_iter().map(f64::from).collect();
    let (shares, loadings) = (Mat::full(m, 1, 1.0 / m as f64), noise(m, 32));
    let scaling = Scaling { centres: shares.as_ref(), weights: shares.as_ref() };
    for (name, recipe) in [("log", Recipe::Log), ("Pearson", Recipe::Pearson { clip: 30.0 })] {
        let transform = Transform::new(recipe, &sizes, vec![0; n], shares.as_ref());
        let input = format!("{n} x {m} at density 0.3; {name}");
        let summary = time("summary", &input, "cantons", || {
            matrix::summarize(&source, &transform, run).unwrap()
        });
        let packed = time("packing", &input, "cantons", || {
            let layout = Layout::Sparse(Some(&summary.lengths));
            Operator::pack(&source, &transform, &scaling, layout, run).unwrap()
        });
        time("projection on 32 loadings", &input, "cantons", || {
            matrix::project(&source, &transform, &scaling, &loadings, run).unwrap()
        });
        time("Gram matrix", &input, "cantons", || {
            graphpca::gram(&packed, &graphpca::no_graph(n), run).unwrap()
        });
    }
}

fn smoother(run: &Run) {
    let n = sized(1_000_000);
    let graph = tissue_graph(n);
    for (cols, lambda) in [(16, 0.5), (32, 0.5), (16, 10.0), (32, 10.0)] {
        let laplacian = Laplacian::new(graph.map(|weight| lambda * weight)).rough(true);
        let (right, input) =
            (noise(n, cols), format!("{n} spots; {cols} columns; lambda {lambda}"));
        time("rough Chebyshev", &input, "cantons", || {
            laplacian.smooth(right.clone(), run).unwrap()
        });
    }
}
