//! Asks Linux to back large allocations with huge pages.
//!
//! Blocks for a million spots are hundreds of megabytes each. With ordinary pages, a fifth of a fit
//! goes to page faults and address translation.

use std::alloc::{GlobalAlloc, Layout, System};

const HUGE_PAGE: usize = 2 << 20;

struct HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

fn advise(start: *mut u8, size: usize) -> *mut u8 {
    if size >= 16 * HUGE_PAGE && !start.is_null() {
        let skipped = start.align_offset(HUGE_PAGE);
        // SAFETY: the range lies within the allocation, and the advice leaves its contents alone.
        // A refusal only means ordinary pages.
        unsafe {
            libc::madvise(
                start.add(skipped).cast(),
                (size - skipped) / HUGE_PAGE * HUGE_PAGE,
                libc::MADV_HUGEPAGE,
            )
        };
    }
    start
}

// SAFETY: every method passes its arguments to the system allocator, and returns its result.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advise(System.alloc(layout), layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advise(System.alloc_zeroed(layout), layout.size())
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        System.realloc(start, layout, size)
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        System.dealloc(start, layout);
    }
}
