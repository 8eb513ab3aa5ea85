//! Features × spots values, borrowed from the caller or served by it in blocks.

use crate::prefetch::Prefetcher;
use crate::run::ranges;
use crate::{Error, Result, Run, Thresholds};

/// Compressed sparse columns. Nothing in them is trusted until it is read.
#[derive(Clone, Copy)]
pub struct Compressed<'a> {
    pub starts: &'a [i32],
    pub rows: &'a [i32],
    pub values: &'a [f64],
}

pub struct OwnedColumns {
    pub starts: Vec<i32>,
    pub rows: Vec<i32>,
    pub values: Vec<f64>,
}

type Server<'a> = dyn Fn(&[usize]) -> Result<OwnedColumns> + Send + Sync + 'a;

pub enum Storage<'a> {
    Sparse(Compressed<'a>),
    Real(&'a [f64]),
    /// The smallest integer stands for a missing value.
    Integer(&'a [i32]),
    /// Fetches the given columns, for a matrix that is not in memory. Unless it `stays_sparse`, the
    /// server may make a block dense on the way.
    Served {
        serve: Box<Server<'a>>,
        stays_sparse: bool,
    },
}

/// One of the matrices that together hold a modality.
pub struct Part<'a> {
    storage: Storage<'a>,
    /// Each row's feature, or `UNUSED`.
    features: Vec<u32>,
    features_ascend: bool,
    /// Each row is the feature of its own number.
    keeps_rows: bool,
    /// (column, spot) pairs, in the order in which they are read.
    columns: Vec<(usize, usize)>,
}

/// One spot's non-zero values, by ascending feature.
pub struct Column<'a> {
    pub spot: usize,
    pub features: &'a [u32],
    pub values: &'a [f64],
}

pub struct Source<'a> {
    pub parts: Vec<Part<'a>>,
    pub n_features: usize,
    pub n_spots: usize,
}

const UNUSED: u32 = u32::MAX;
/// Entries per parallel task.
const TASK_ENTRIES: usize = 1 << 18;

impl<'a> Part<'a> {
    /// `features` and `spots` say where each row and column belongs, if anywhere.
    pub fn new(
        storage: Storage<'a>,
        features: impl Iterator<Item = Option<usize>>,
        spots: impl Iterator<Item = Option<usize>>,
    ) -> Self {
        let features: Vec<u32> = features.map(|f| f.map_or(UNUSED, |f| f as u32)).collect();
        let features_ascend = features.iter().filter(|&&feature| feature != UNUSED).is_sorted();
        let keeps_rows = features.iter().copied().eq(0..features.len() as u32);
        let mut columns: Vec<_> =
            spots.enumerate().filter_map(|(j, spot)| Some((j, spot?))).collect();
        // Disks are fast in stored order. In memory, spot order makes sums independent of it.
        if !matches!(storage, Storage::Served { .. }) {
            use rayon::slice::ParallelSliceMut;
            columns.par_sort_unstable_by_key(|column| column.1);
        }
        Self { storage, features, features_ascend, keeps_rows, columns }
    }

    /// A column's used, non-zero entries. They go through `buffer` unless they can be borrowed.
    fn decode<'b>(
        &'b self,
        storage: &'b Storage,
        column: usize,
        buffer: &'b mut Buffer,
    ) -> Result<(&'b [u32], &'b [f64])> {
        let n_rows = self.features.len();
        let dense = column * n_rows..(column + 1) * n_rows;
        let features = self.features.iter().copied();
        let length = match storage {
            // Scaled values, say, have no zeros to drop.
            Storage::Real(values) if self.keeps_rows && !has_zero(&values[dense.clone()]) => {
                return Ok((&self.features, &values[dense]));
            }
            Storage::Real(values) => buffer.fill(features.zip(values[dense].iter().copied())),
            Storage::Integer(values) => {
                let widen = |&x: &i32| if x == i32::MIN { f64::NAN } else { f64::from(x) };
                buffer.fill(features.zip(values[dense].iter().map(widen)))
            }
            Storage::Sparse(sparse) => {
                let (rows, values) = sparse.checked_column(column, n_rows)?;
                if self.keeps_rows && !has_zero(values) {
                    return Ok((bytemuck::cast_slice(rows), values));
                }
                let features = rows.iter().map(|&row| self.features[row as usize]);
                buffer.fill(features.zip(values.iter().copied()))
            }
            Storage::Served { .. } => {
                unreachable!("served columns are fetched before they are read")
            }
        };
        if !self.features_ascend {
            buffer.sort(length);
        }
        Ok((&buffer.features[..length], &buffer.values[..length]))
    }
}

/// Each piece is tested without an early exit, and so vectorises.
fn has_zero(values: &[f64]) -> bool {
    values.chunks(128).any(|piece| piece.iter().fold(false, |any, &x| any | (x == 0.0)))
}

impl Storage<'_> {
    fn per_column(&self, n_rows: usize) -> usize {
        match self {
            Self::Sparse(sparse) => sparse.values.len() / sparse.starts.len().max(1),
            _ => n_rows,
        }
    }

    /// Asks for one of the `coming` columns, and for where a later one starts.
    fn prefetch(&self, coming: &[(usize, usize)], n_rows: usize, ahead: Prefetcher) {
        let (Some(&(soon, _)), Some(&(later, _))) = (coming.get(4), coming.get(8)) else { return };
        match self {
            Self::Real(values) => ahead.start_of(&values[soon * n_rows..][..n_rows]),
            Self::Integer(values) => ahead.start_of(&values[soon * n_rows..][..n_rows]),
            Self::Sparse(sparse) => {
                ahead.item(sparse.starts, later);
                if let Some((rows, values)) = sparse.column(soon) {
                    ahead.start_of(rows);
                    ahead.start_of(values);
                }
            }
            Self::Served { .. } => {}
        }
    }
}

impl<'a> Compressed<'a> {
    fn column(&self, column: usize) -> Option<(&'a [i32], &'a [f64])> {
        let ends = self.starts.get(column..column + 2)?;
        let span = usize::try_from(ends[0]).ok()?..usize::try_from(ends[1]).ok()?;
        self.rows.get(span.clone()).zip(self.values.get(span))
    }

    fn checked_column(&self, column: usize, n_rows: usize) -> Result<(&'a [i32], &'a [f64])> {
        let (rows, values) =
            self.column(column).ok_or(Error::Malformed("its column offsets are out of range"))?;
        // Without an early exit this loop vectorises.
        if rows.iter().zip(rows.iter().skip(1)).fold(false, |bad, (a, b)| bad | (a >= b)) {
            return Err(Error::Malformed("its row indices are unsorted or repeated"));
        }
        if rows.first().is_some_and(|&row| row < 0)
            || rows.last().is_some_and(|&row| row as usize >= n_rows)
        {
            return Err(Error::Malformed("a row index is out of range"));
        }
        Ok((rows, values))
    }
}

struct Buffer {
    features: Vec<u32>,
    values: Vec<f64>,
}

impl Buffer {
    fn new(n_rows: usize) -> Self {
        Self { features: vec![0; n_rows], values: vec![0.0; n_rows] }
    }

    fn fill(&mut self, entries: impl Iterator<Item = (u32, f64)>) -> usize {
        let (features, values) = (&mut self.features[..], &mut self.values[..]);
        let mut length = 0;
        // Always write and sometimes advance: a branch here would be unpredictable.
        for (feature, value) in entries {
            (features[length], values[length]) = (feature, value);
            length += usize::from((feature != UNUSED) & (value != 0.0));
        }
        length
    }

    fn sort(&mut self, length: usize) {
        let mut entries: Vec<_> =
            self.features[..length].iter().copied().zip(self.values.iter().copied()).collect();
        entries.sort_unstable_by_key(|entry| entry.0);
        self.fill(entries.into_iter());
    }
}

/// A source in memory, whose spots can be read in any order.
pub struct Indexed<'a> {
    pub(super) source: &'a Source<'a>,
    /// Each spot's part and column.
    places: Vec<(u32, u32)>,
}

impl<'a> Indexed<'a> {
    /// `None` unless every spot has a column in memory.
    pub fn new(source: &'a Source<'a>) -> Option<Self> {
        let mut places = vec![(UNUSED, UNUSED); source.n_spots];
        for (number, part) in source.parts.iter().enumerate() {
            if !matches!(part.storage, Storage::Served { .. }) {
                for &(column, spot) in &part.columns {
                    places[spot] = (number as u32, column as u32);
                }
            }
        }
        places.iter().all(|place| place.0 != UNUSED).then_some(Self { source, places })
    }

    /// The entries that a column of the first part stores, on average.
    pub(super) fn typical_length(&self) -> usize {
        self.source.parts.first().map_or(0, |part| part.storage.per_column(part.features.len()))
    }

    pub(super) fn for_each(&self, spots: &[usize], mut step: impl FnMut(Column)) -> Result<()> {
        let (parts, ahead) = (&self.source.parts, Prefetcher::new());
        let mut buffer = Buffer::new(parts.iter().map(|p| p.features.len()).max().unwrap_or(0));
        let locate = |&spot: &usize| (self.places[spot].1 as usize, spot);
        let columns: Vec<_> = spots.iter().map(locate).collect();
        for (place, &(column, spot)) in columns.iter().enumerate() {
            let part = &parts[self.places[spot].0 as usize];
            if parts.len() == 1 {
                part.storage.prefetch(&columns[place..], part.features.len(), ahead);
            }
            let (features, values) = part.decode(&part.storage, column, &mut buffer)?;
            step(Column { spot, features, values });
        }
        Ok(())
    }
}

impl Source<'_> {
    /// One parallel pass. Each task folds its columns into a state, and states are merged in order.
    pub fn fold<A: Send>(
        &self,
        run: &Run,
        start: impl Fn() -> A + Sync,
        step: impl Fn(&mut A, Column) + Sync,
        mut merge: impl FnMut(A),
    ) -> Result<()> {
        let ahead = Prefetcher::new();
        let mut read = |part: &Part, storage: &Storage, columns: &[(usize, usize)]| {
            let n_rows = part.features.len();
            let per_column = storage.per_column(n_rows);
            // A state usually has an entry per feature, so a task reads many more than that.
            let task_columns = TASK_ENTRIES.max(32 * self.n_features) / per_column.max(16);
            let fold_task = |task: &std::ops::Range<usize>| {
                let mut buffer = Buffer::new(n_rows);
                let mut state = start();
                for (place, &(column, spot)) in task.clone().zip(&columns[task.clone()]) {
                    storage.prefetch(&columns[place..], n_rows, ahead);
                    let (features, values) = part.decode(storage, column, &mut buffer)?;
                    step(&mut state, Column { spot, features, values });
                }
                Ok(state)
            };
            run.reduce(&ranges(columns.len(), task_columns), fold_task, &mut merge)
        };
        for part in &self.parts {
            let Storage::Served { serve, stays_sparse } = &part.storage else {
                read(part, &part.storage, &part.columns)?;
                continue;
            };
            let Thresholds { served_cells, served_entries, .. } = run.thresholds;
            let mut block_columns = served_cells / part.features.len().max(1024);
            let mut left = &part.columns[..];
            while !left.is_empty() {
                run.progress(part.columns.len() - left.len(), part.columns.len())?;
                let block;
                (block, left) = left.split_at(block_columns.clamp(1, left.len()));
                let wanted: Vec<usize> = block.iter().map(|column| column.0).collect();
                let OwnedColumns { starts, rows, values } = &serve(&wanted)?;
                // Each request has a fixed cost, so very sparse blocks grow.
                if *stays_sparse {
                    block_columns =
                        (served_entries * block.len() / values.len().max(1)).min(4 * block.len());
                }
                let renumbered: Vec<_> = block.iter().map(|column| column.1).enumerate().collect();
                read(part, &Storage::Sparse(Compressed { starts, rows, values }), &renumbered)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
impl<'a> Source<'a> {
    /// All of one matrix, as it lies.
    pub fn whole(storage: Storage<'a>, n_features: usize, n_spots: usize) -> Self {
        let part = Part::new(storage, (0..n_features).map(Some), (0..n_spots).map(Some));
        Self { parts: vec![part], n_features, n_spots }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use proptest::collection::vec;

    use super::*;
    use crate::sparse;
    use crate::testing::{random_counts, seeded};

    proptest::proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn arbitrary_indices_are_refused_or_valid(starts in vec(-1i32..5, 3), rows in vec(-1i32..5, 0..5)) {
            let values = vec![1.0; rows.len()];
            let storage = Storage::Sparse(Compressed { starts: &starts, rows: &rows, values: &values });
            let check = |(): &mut (), column: Column| {
                assert!(column.features.is_sorted_by(|a, b| a < b));
                assert!(column.features.iter().all(|&feature| feature < 3));
            };
            let outcome = Source::whole(storage, 3, 2).fold(&Run::new(0), || (), check, |()| ());
            assert!(matches!(outcome, Ok(()) | Err(Error::Malformed(_))));
        }
    }

    #[test]
    fn served_blocks_hand_out_every_spot_once() {
        let (n_spots, counts) = (200, random_counts(200, 30, 1));
        let small =
            Thresholds { served_cells: 7 * 1024, served_entries: 150, ..Default::default() };
        let requests_for = |stays_sparse| {
            let requests = AtomicUsize::new(0);
            let serve = |columns: &[usize]| {
                requests.fetch_add(1, Relaxed);
                let mut block = OwnedColumns { starts: vec![0], rows: vec![], values: vec![] };
                for &column in columns {
                    let entries = sparse::entries(&counts, column);
                    block.rows.extend(entries.clone().map(|entry| entry.0 as i32));
                    block.values.extend(entries.map(|entry| f64::from(entry.1)));
                    block.starts.push(block.rows.len() as i32);
                }
                Ok(block)
            };
            // The spots lie on disk in reverse.
            let storage = Storage::Served { serve: Box::new(serve), stays_sparse };
            let part = Part::new(storage, (0..30).map(Some), (0..n_spots).rev().map(Some));
            let check = |spots: &mut Vec<usize>, column: Column| {
                let (features, values) = sparse::row(&counts, n_spots - 1 - column.spot);
                assert_eq!(column.features, features);
                assert!(column.values.iter().map(|&x| x as f32).eq(values.iter().copied()));
                spots.push(column.spot);
            };
            let (run, mut seen) = (Run::with_thresholds(0, small), Vec::new());
            let source = Source { parts: vec![part], n_features: 30, n_spots };
            source.fold(&run, Vec::new, check, |spots| seen.extend(spots)).unwrap();
            assert!(seen.into_iter().eq((0..n_spots).rev()));
            requests.load(Relaxed)
        };
        assert_eq!(requests_for(false), n_spots.div_ceil(7));
        assert!((2..n_spots / 7).contains(&requests_for(true)));
    }
}
