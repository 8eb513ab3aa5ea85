//! Compressed rows, and their products with a [`Block`]. Counts and graphs both use them.

use std::ops::Range;

use rayon::prelude::*;

use crate::run::ranges;
use crate::simd::{vectorized, Lanes};
use crate::{Block, Error, Result, Run};

/// 32-bit columns keep it small, and 64-bit offsets let it hold more than 2^31 entries.
pub type Sparse = sprs::CsMatI<f32, u32, usize>;

#[inline(always)]
pub fn row(matrix: &Sparse, i: usize) -> (&[u32], &[f32]) {
    let span = matrix.indptr().outer_inds_sz(i);
    (&matrix.indices()[span.clone()], &matrix.data()[span])
}

pub fn entries(matrix: &Sparse, i: usize) -> impl Iterator<Item = (usize, f32)> + Clone + '_ {
    let (columns, values) = row(matrix, i);
    columns.iter().zip(values).map(|(&j, &value)| (j as usize, value))
}

pub fn row_sums(matrix: &Sparse) -> Vec<f32> {
    (0..matrix.rows()).into_par_iter().map(|i| row(matrix, i).1.iter().sum()).collect()
}

/// Checks the structure, so that later code can rely on sorted columns that are in range.
pub fn from_parts(
    cols: usize,
    starts: Vec<usize>,
    columns: Vec<u32>,
    values: Vec<f32>,
) -> Result<Sparse> {
    Sparse::try_new((starts.len().saturating_sub(1), cols), starts, columns, values)
        .map_err(|_| Error::Malformed("its indices are unsorted, repeated or out of range"))
}

/// Builds rows in parallel. `fill` pushes a row's (column, value) pairs, in any order.
pub fn from_rows(
    (rows, cols): (usize, usize),
    run: &Run,
    fill: impl Fn(usize, &mut Vec<(u32, f32)>) + Sync,
) -> Result<Sparse> {
    let (mut starts, task_rows) = (vec![0; rows + 1], (rows / 64).clamp(64, 2048));
    let build = |(task, lengths): (usize, &mut [usize])| {
        run.check()?;
        let (mut piece, mut row, n_rows) = (Vec::new(), Vec::new(), lengths.len());
        for (done, length) in lengths.iter_mut().enumerate() {
            fill(task * task_rows + done, &mut row);
            row.sort_unstable_by_key(|entry| entry.0);
            *length = row.len();
            if done == 32 {
                piece.reserve_exact(piece.len() * (n_rows - done) / 30);
            }
            piece.append(&mut row);
        }
        Ok(piece)
    };
    let pieces: Vec<Vec<(u32, f32)>> =
        starts[1..].par_chunks_mut(task_rows).enumerate().map(build).collect::<Result<_>>()?;
    (0..rows).for_each(|i| starts[i + 1] += starts[i]);

    // Also in parallel, since first touching fresh memory costs more than filling it.
    let (mut columns, mut values) = (vec![0; starts[rows]], vec![0.0; starts[rows]]);
    let targets: Vec<_> =
        split_rows(&mut columns, &mut values, pieces.iter().map(Vec::len)).collect();
    targets.into_par_iter().zip(pieces).for_each(|((columns, values), piece)| {
        for ((column, value), entry) in columns.iter_mut().zip(values).zip(piece) {
            (*column, *value) = entry;
        }
    });
    from_parts(cols, starts, columns, values)
}

/// A matrix's storage in consecutive pieces of the given `lengths`.
pub(crate) fn split_rows<'a>(
    mut columns: &'a mut [u32],
    mut values: &'a mut [f32],
    lengths: impl Iterator<Item = usize>,
) -> impl Iterator<Item = (&'a mut [u32], &'a mut [f32])> {
    lengths.map_while(move |n| columns.split_off_mut(..n).zip(values.split_off_mut(..n)))
}

pub fn select_rows(matrix: &Sparse, rows: &[usize]) -> Result<Sparse> {
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for &i in rows {
        columns.extend_from_slice(row(matrix, i).0);
        values.extend_from_slice(row(matrix, i).1);
        starts.push(columns.len());
    }
    from_parts(matrix.cols(), starts, columns, values)
}

/// The edges among `spots`, which must ascend.
pub fn among(graph: &Sparse, spots: &[usize]) -> Result<Sparse> {
    let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
    for (i, &spot) in spots.iter().enumerate() {
        for (j, weight) in entries(graph, spot) {
            // Within a run of spots, a neighbour is as many places away as it was.
            let guess = (i + j).checked_sub(spot).filter(|&place| spots.get(place) == Some(&j));
            if let Some(place) = guess.or_else(|| spots.binary_search(&j).ok()) {
                columns.push(place as u32);
                values.push(weight);
            }
        }
        starts.push(columns.len());
    }
    from_parts(spots.len(), starts, columns, values)
}

/// The same graph among `n` spots, where its own have the numbers `spots`.
pub fn renumber(graph: &Sparse, spots: &[usize], n: usize, run: &Run) -> Result<Sparse> {
    let mut old = vec![None; n];
    spots.iter().enumerate().for_each(|(i, &spot)| old[spot] = Some(i));
    from_rows((n, n), run, |spot, row| {
        if let Some(i) = old[spot] {
            row.extend(entries(graph, i).map(|(j, weight)| (spots[j] as u32, weight)));
        }
    })
}

pub fn transpose(matrix: &Sparse) -> Sparse {
    matrix.transpose_view().to_other_storage()
}

/// Calls `$kernel::<N>` on successive groups of up to four vectors, which fit in registers.
macro_rules! in_register_groups {
    ($width:expr, $kernel:ident($($argument:expr),*)) => {{
        let mut first = 0;
        while first < $width {
            match $width - first {
                1 => $kernel::<1>($($argument,)* first),
                2 => $kernel::<2>($($argument,)* first),
                3 => $kernel::<3>($($argument,)* first),
                _ => $kernel::<4>($($argument,)* first),
            }
            first += 4;
        }
    }};
}

/// `sum = Σ weight * source[column]` over one sparse row: the hot loop of the whole package.
#[inline(always)]
pub(crate) fn gather(row: (&[u32], &[f32]), source: &[Lanes], sum: &mut [Lanes]) {
    #[inline(always)]
    fn group<const N: usize>(
        row: (&[u32], &[f32]),
        source: &[Lanes],
        sum: &mut [Lanes],
        first: usize,
    ) {
        let mut total = [Lanes::ZERO; N];
        for (&j, &weight) in row.0.iter().zip(row.1) {
            let start = j as usize * sum.len() + first;
            let values = &source[start..start + N];
            for v in 0..N {
                total[v] += values[v] * weight;
            }
        }
        sum[first..first + N].copy_from_slice(&total);
    }
    in_register_groups!(sum.len(), group(row, source, sum));
}

/// `target[column] += weight * values` over one sparse row.
#[inline(always)]
pub(crate) fn scatter(row: (&[u32], &[f32]), values: &[Lanes], target: &mut [Lanes]) {
    #[inline(always)]
    fn group<const N: usize>(
        row: (&[u32], &[f32]),
        values: &[Lanes],
        target: &mut [Lanes],
        first: usize,
    ) {
        let own: [Lanes; N] = values[first..first + N].try_into().expect("N vectors");
        for (&j, &weight) in row.0.iter().zip(row.1) {
            let start = j as usize * values.len() + first;
            let sums = &mut target[start..start + N];
            for v in 0..N {
                sums[v] += own[v] * weight;
            }
        }
    }
    in_register_groups!(values.len(), group(row, values, target));
}

/// `matrix * block`.
pub fn times(matrix: &Sparse, block: &Block) -> Block {
    let mut result = Block::zeros(matrix.rows(), block.cols());
    times_into(matrix, block, &mut result);
    result
}

pub fn times_into(matrix: &Sparse, block: &Block, result: &mut Block) {
    let (source, width) = (block.lanes(), block.width());
    result.tasks_mut().for_each(|(rows, lanes)| {
        vectorized!(for (i, sum) in rows.zip(lanes.chunks_exact_mut(width)) {
            gather(row(matrix, i), source, sum);
        })
    });
}

/// `matrix' * block`.
pub fn transpose_times(matrix: &Sparse, block: &Block, run: &Run) -> Result<Block> {
    // Each task sums into a result of its own, so it needs many entries per column to pay off.
    let tasks = (matrix.nnz() / (200 * matrix.cols()).max(1 << 16)).next_power_of_two();
    let partial = |rows: &Range<usize>| {
        let mut sums = Block::zeros(matrix.cols(), block.cols());
        let target = sums.lanes_mut();
        vectorized!(for i in rows.clone() {
            scatter(row(matrix, i), block.row_lanes(i), target);
        });
        Ok(sums)
    };
    let mut total = Block::zeros(matrix.cols(), block.cols());
    let tasks = ranges(matrix.rows(), matrix.rows().div_ceil(tasks));
    run.reduce(&tasks, partial, |sums| total.add_scaled(1.0, &sums))?;
    Ok(total)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, dense, random_block, random_counts, seeded};

    proptest::proptest! {
        #![proptest_config(seeded(24))]

        #[test]
        fn products_match_dense_ones(rows in 1usize..600, cols in 1usize..50, rank in 1usize..90) {
            let matrix = random_counts(rows, cols, 3);
            let (right, tall) = (random_block(cols, rank, 1), random_block(rows, rank, 2));
            assert_close(&times(&matrix, &right).to_mat(), &(dense(&matrix) * right.to_mat()), 1e-5);
            let product = transpose_times(&matrix, &tall, &Run::new(0)).unwrap();
            assert_close(&product.to_mat(), &(dense(&matrix).transpose() * tall.to_mat()), 1e-5);
        }
    }
}
