//! The functions of `java.lang.Math` that need not be `StrictMath`'s. Interpreted and compiled code share them.
//!
//! Each result is correctly rounded. That meets the specification's bounds and monotonicity, and makes it the same on
//! every processor, so a build may compute it too.

pub use pxfm::{
    f_cbrt as cbrt, f_cos as cos, f_exp as exp, f_log as log, f_log10 as log10, f_sin as sin, f_tan as tan,
    f_tanh as tanh,
};

pub fn pow(base: f64, exponent: f64) -> f64 {
    // Java departs from IEEE 754 here, which gives 1.
    if base.abs() == 1.0 && !exponent.is_finite() { f64::NAN } else { pxfm::f_pow(base, exponent) }
}

pub fn fma(a: f64, b: f64, c: f64) -> f64 {
    libm::fma(a, b, c)
}

pub fn float_fma(a: f32, b: f32, c: f32) -> f32 {
    libm::fmaf(a, b, c)
}
