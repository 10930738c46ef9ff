//! `java.lang.Float`, `Double` and `String`.

use vm::{Env, Natives, natives};

pub(crate) const FLOAT: Natives = natives!(
    "java/lang/Float",
    [
        ("floatToRawIntBits", "(F)I", |_: &mut Env, value: f32| value.to_bits().cast_signed()),
        ("intBitsToFloat", "(I)F", |_: &mut Env, bits: i32| f32::from_bits(bits.cast_unsigned())),
    ]
);

pub(crate) const DOUBLE: Natives = natives!(
    "java/lang/Double",
    [
        ("doubleToRawLongBits", "(D)J", |_: &mut Env, value: f64| value.to_bits().cast_signed()),
        ("longBitsToDouble", "(J)D", |_: &mut Env, bits: i64| f64::from_bits(bits.cast_unsigned())),
    ]
);

pub(crate) const STRING: Natives =
    natives!("java/lang/String", [("intern", "()Ljava/lang/String;", |env: &mut Env<'s>, this| env.intern(this)),]);
