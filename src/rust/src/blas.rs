//! The threads of the BLAS that R has loaded.
//!
//! After each product, OpenBLAS's threads spin for tens of milliseconds. A fit alternates small
//! products in R with jobs in the core, whose threads would then share their cores with them.

/// Sets the number of threads, and returns what it was. `None` for a BLAS that has no such switch.
#[cfg(target_os = "linux")]
pub fn set_threads(threads: i32) -> Option<i32> {
    use std::mem::transmute;
    let switches = [
        (c"flexiblas_get_num_threads", c"flexiblas_set_num_threads"),
        (c"openblas_get_num_threads", c"openblas_set_num_threads"),
    ];
    // SAFETY: both libraries declare these as `int get(void)` and `void set(int)`, and a symbol
    // that is missing becomes `None`.
    switches.into_iter().find_map(|(get, set)| unsafe {
        let find = |name: &std::ffi::CStr| libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        let get = transmute::<*mut libc::c_void, Option<extern "C" fn() -> i32>>(find(get))?;
        let set = transmute::<*mut libc::c_void, Option<extern "C" fn(i32)>>(find(set))?;
        let before = get();
        if before != threads {
            set(threads);
        }
        Some(before)
    })
}

/// R's builds for macOS and Windows come with a BLAS whose threads do not spin.
#[cfg(not(target_os = "linux"))]
pub fn set_threads(_: i32) -> Option<i32> {
    None
}
