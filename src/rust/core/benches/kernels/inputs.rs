//! Made-up tissues of a realistic size and sparsity.

use cantons_core::graph::{curve_order, Combine, Positions};
use cantons_core::{sparse, Block, Run, Sparse};
use rand::Rng;

/// `n`, or a fiftieth of it in a quick run.
pub fn sized(n: usize) -> usize {
    let is_quick = std::env::var_os("CANTONS_QUICK").is_some_and(|value| !value.is_empty());
    n / if is_quick { 50 } else { 1 }
}

pub fn noise(rows: usize, cols: usize) -> Block {
    let run = Run::new(1);
    Block::from_rows(rows, cols, |i, row| {
        let mut rng = run.rng(i);
        row.fill_with(|| rng.random_range(-1.0..1.0));
    })
}

/// Spots × genes. Each of 30 kinds of spot has its own genes, which are detected more often.
pub fn counts(n_spots: usize, n_genes: usize, density: f64) -> Sparse {
    let run = Run::new(2);
    let fill = |spot: usize, row: &mut Vec<(u32, f32)>| {
        let mut rng = run.rng(spot);
        let kind = rng.random_range(0..30);
        for gene in 0..n_genes {
            let chance = if gene % 30 == kind { 3.0 * density } else { 27.0 / 29.0 * density };
            if rng.random::<f64>() < chance {
                row.push((gene as u32, rng.random_range(1..6) as f32));
            }
        }
    };
    sparse::from_rows((n_spots, n_genes), &run, fill).unwrap()
}

/// Six nearest neighbours of random points, in the order of the space-filling curve.
pub fn tissue_graph(n: usize) -> Sparse {
    let run = Run::new(3);
    let mut rng = run.rng(0);
    let points: Vec<[f64; 3]> = (0..n).map(|_| [rng.random(), rng.random(), 0.0]).collect();
    let sections = vec![0; n];
    let ordered = curve_order(&points, &sections, &vec![1.0; n]).into_iter().map(|i| points[i]);
    let nearest = Positions::new(ordered.collect(), &sections).nearest(6, &run).unwrap();
    Combine::Average.apply(nearest, &run).unwrap()
}
