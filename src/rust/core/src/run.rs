//! One job's link to its caller: cancellation one way, progress the other.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

use rand::{rngs::SmallRng, SeedableRng};
use rayon::prelude::*;

use crate::{Error, Result, Thresholds};

pub struct Run {
    pub thresholds: Thresholds,
    cancelled: AtomicBool,
    percent_done: AtomicU32,
    seed: u64,
}

impl Run {
    pub fn new(seed: u64) -> Self {
        Self::with_thresholds(seed, Thresholds::default())
    }

    pub fn with_thresholds(seed: u64, thresholds: Thresholds) -> Self {
        // faer splits work by the number of threads, which changes the rounding.
        faer::set_global_parallelism(faer::Par::Seq);
        Self {
            thresholds,
            cancelled: AtomicBool::new(false),
            percent_done: AtomicU32::new(0),
            seed,
        }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) {
            return Err(Error::Cancelled);
        }
        Ok(())
    }

    pub fn note_progress(&self, done: usize, total: usize) {
        self.percent_done.store((100 * done / total.max(1)) as u32, Relaxed);
    }

    /// Notes progress, and checks for cancellation.
    pub fn progress(&self, done: usize, total: usize) -> Result<()> {
        self.note_progress(done, total);
        self.check()
    }

    pub fn percent_done(&self) -> u32 {
        self.percent_done.load(Relaxed)
    }

    /// Each parallel task draws from the stream of its own number, so scheduling changes nothing.
    pub fn rng(&self, stream: usize) -> SmallRng {
        SmallRng::seed_from_u64(self.seed << 32 ^ stream as u64)
    }

    /// Maps `tasks` in parallel and merges the results in order, holding few of them at a time.
    pub fn reduce<T: Sync, A: Send>(
        &self,
        tasks: &[T],
        map: impl Fn(&T) -> Result<A> + Sync,
        mut merge: impl FnMut(A),
    ) -> Result<()> {
        for wave in tasks.chunks(8 * rayon::current_num_threads()) {
            let results: Result<Vec<A>> =
                wave.par_iter().map(|task| self.check().and_then(|()| map(task))).collect();
            results?.into_iter().for_each(&mut merge);
        }
        Ok(())
    }
}

/// `0..len` in consecutive pieces of `size`.
pub fn ranges(len: usize, size: usize) -> Vec<Range<usize>> {
    (0..len).step_by(size.max(1)).map(|start| start..len.min(start + size.max(1))).collect()
}

/// At most `limit` evenly spaced indices. Along the space-filling curve they cover the tissue.
pub fn even_sample(len: usize, limit: usize) -> Vec<usize> {
    let size = len.min(limit);
    (0..size).map(|i| i * len / size).collect()
}

/// About `size` ascending indices in evenly spaced runs of `patch`, or all if there are no more.
/// Along the curve a run is a patch of tissue, which keeps most of its spots' neighbours.
pub fn patch_sample(len: usize, size: usize, patch: usize) -> Vec<usize> {
    let patch = patch.max(1);
    let chosen = even_sample(len.div_ceil(patch), size.div_ceil(patch));
    chosen.iter().flat_map(|number| number * patch..len.min((number + 1) * patch)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;

    proptest::proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn a_patch_sample_is_everything_or_whole_patches(len in 0usize..300, size in 0usize..300, patch in 1usize..40) {
            let sample = patch_sample(len, size, patch);
            assert!(sample.is_sorted_by(|a, b| a < b) && sample.iter().all(|&i| i < len));
            assert!((size.min(len)..size + patch).contains(&sample.len()));
            for run in sample.chunks(patch) {
                assert!(run.iter().copied().eq(run[0]..len.min(run[0] + patch)));
            }
        }
    }
}
