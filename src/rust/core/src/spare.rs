//! The storage of large blocks that were just dropped, kept for the next block of their size.
//!
//! Memory that comes fresh from the system is twenty times slower to fill than memory in use, and
//! the solvers ask for the same sizes over and over.

use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::simd::Lanes;

/// Below 16 MB the allocator does this itself.
const LARGE: usize = 1 << 18;
const MOST: usize = 3;

static SPARE: Mutex<Vec<Vec<Lanes>>> = Mutex::new(Vec::new());

fn spare() -> MutexGuard<'static, Vec<Vec<Lanes>>> {
    SPARE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Empty storage with room for `len` vectors.
pub(crate) fn take(len: usize) -> Vec<Lanes> {
    if len >= LARGE {
        let mut spare = spare();
        if let Some(found) =
            spare.iter().position(|storage| (len..=2 * len).contains(&storage.capacity()))
        {
            return spare.swap_remove(found);
        }
        // What does not fit is freed first, so that keeping it never raises the peak.
        spare.clear();
    }
    Vec::with_capacity(len)
}

pub(crate) fn give(mut storage: Vec<Lanes>) {
    if storage.capacity() >= LARGE {
        let mut spare = spare();
        if spare.len() < MOST {
            storage.clear();
            spare.push(storage);
        }
    }
}

/// Gives it all back to the system. Call this when a job has ended.
pub fn release() {
    spare().clear();
}
