//! The entry point of the process, which every built executable shares and so must cost as little as it can.
#![expect(unsafe_code, reason = "defines symbols of the C library")]

/// Rust's own entry point would read `/proc/self/maps` and map a signal stack, for a stack guard that the VM replaces.
#[cfg_attr(not(test), unsafe(no_mangle))]
#[cfg_attr(test, expect(dead_code, reason = "the test harness has its own"))]
extern "C" fn main() -> i32 {
    crate::main_status()
}

/// The progress bar's estimate is the only user of the C math library, and loading that takes a tenth of an
/// executable's start.
#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}
