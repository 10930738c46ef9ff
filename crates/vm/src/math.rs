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

/// `drem`, and `frem` too, since a remainder is exact. Most take one division of the significands.
pub fn remainder(dividend: f64, divisor: f64) -> f64 {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    let [(top_exponent, top), (exponent, bottom)] = [dividend, divisor].map(|value| {
        let bits = value.abs().to_bits();
        ((bits >> FRACTION_BITS) as u32, bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS)
    });
    match top_exponent.checked_sub(exponent) {
        None if !divisor.is_nan() => dividend,
        Some(distance @ ..64) if exponent > FRACTION_BITS && dividend.is_finite() => {
            let rest = (u128::from(top) << distance) % u128::from(bottom);
            let unit = f64::from_bits(u64::from(exponent - FRACTION_BITS) << FRACTION_BITS);
            (rest as i64 as f64 * unit).copysign(dividend)
        }
        _ => dividend % divisor,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn remainders_equal_those_of_the_standard_library() {
        let sizes = [
            0.0,
            5e-324,
            1e-300,
            3e-292,
            0.1,
            1.0,
            7.0,
            360.0,
            1234.567,
            9e15,
            1e22,
            f64::MAX,
            f64::INFINITY,
            f64::NAN,
        ];
        let values = || sizes.into_iter().flat_map(|size| [size, -size]);
        for (a, b) in values().flat_map(|a| values().map(move |b| (a, b))) {
            assert_eq!(format!("{:?}", super::remainder(a, b)), format!("{:?}", a % b), "{a} % {b}");
        }
    }
}
