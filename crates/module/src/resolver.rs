/// Restricts a static glibc to its built-in name services. Otherwise it loads the
/// host's NSS plugins (`myhostname`, `resolve`, `mdns4_minimal`), and crashes if they
/// were built for another glibc.
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
#[expect(unsafe_code, reason = "glibc offers this only as a C function")]
pub fn use_built_in_services() {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    // SAFETY: both arguments are static C strings, and no other thread has started yet.
    unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
}

#[cfg(not(all(target_env = "gnu", target_feature = "crt-static")))]
pub fn use_built_in_services() {}
