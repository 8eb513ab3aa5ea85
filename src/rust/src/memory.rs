//! How memory is got from Linux, and given back. Elsewhere the system's own ways apply.

use std::alloc::{GlobalAlloc, Layout, System};

/// Asks for huge pages behind a large array that has not been written yet.
///
/// Blocks for a million spots are hundreds of megabytes each. With ordinary pages, a fifth of a fit
/// goes to page faults and address translation.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn advise_huge_pages(start: *mut u8, size: usize) -> *mut u8 {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        if size >= 16 * HUGE_PAGE && !start.is_null() {
            let skipped = start.align_offset(HUGE_PAGE);
            let length = (size - skipped) / HUGE_PAGE * HUGE_PAGE;
            // SAFETY: the advice leaves the contents alone, and a refusal only means ordinary pages.
            unsafe {
                libc::madvise(start.wrapping_add(skipped).cast(), length, libc::MADV_HUGEPAGE)
            };
        }
    }
    start
}

/// Gives back what R and the core have freed. glibc would keep it, in pieces too small for the next
/// large array, and the process would grow with every step and every section.
pub fn release_freed() {
    // SAFETY: the call has no preconditions.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}

struct HugePages;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

// SAFETY: every method passes its arguments to the system allocator, and returns its result.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advise_huge_pages(System.alloc(layout), layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advise_huge_pages(System.alloc_zeroed(layout), layout.size())
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        System.realloc(start, layout, size)
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        System.dealloc(start, layout);
    }
}
