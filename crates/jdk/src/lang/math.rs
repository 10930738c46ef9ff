//! `java.lang.Math`, in place of bytecode that calls `StrictMath` or `BigDecimal`.

use vm::{Env, Natives, math, natives};

pub(crate) const NATIVES: Natives = natives!(
    "java/lang/Math",
    [
        ("cbrt", "(D)D", |_: &mut Env, x| math::cbrt(x)),
        ("cos", "(D)D", |_: &mut Env, x| math::cos(x)),
        ("exp", "(D)D", |_: &mut Env, x| math::exp(x)),
        ("fma", "(DDD)D", |_: &mut Env, a, b, c| math::fma(a, b, c)),
        ("fma", "(FFF)F", |_: &mut Env, a, b, c| math::float_fma(a, b, c)),
        ("log", "(D)D", |_: &mut Env, x| math::log(x)),
        ("log10", "(D)D", |_: &mut Env, x| math::log10(x)),
        ("pow", "(DD)D", |_: &mut Env, base, exponent| math::pow(base, exponent)),
        ("sin", "(D)D", |_: &mut Env, x| math::sin(x)),
        ("tan", "(D)D", |_: &mut Env, x| math::tan(x)),
        ("tanh", "(D)D", |_: &mut Env, x| math::tanh(x)),
    ]
);
