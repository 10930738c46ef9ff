//! Each operation against Rust's, on edge values, with operands in registers and as constants.

use compiler::ir::{Binary, Condition, Constant, Type};

use crate::machine::Machine;

const INTEGERS: &[i64] = &[
    0,
    1,
    -1,
    2,
    3,
    5,
    7,
    -7,
    8,
    -8,
    10,
    31,
    255,
    641,
    65535,
    1_000_000_007,
    0x7fff_ffff,
    -0x8000_0000,
    0x1_0000_0000,
    0x1234_5678_9abc_def1,
    i64::MAX,
    i64::MIN,
    i64::MIN + 1,
];
const FLOATS: &[f64] = &[0.0, -0.0, 1.5, -2.5, 3e9, -1e30, f64::INFINITY, f64::NAN];
const NUMBERS: [Type; 4] = [Type::Int, Type::Long, Type::Float, Type::Double];

fn float(ty: Type, value: f64) -> Constant {
    if ty.is_wide() { Constant::Double(value.to_bits()) } else { Constant::Float((value as f32).to_bits()) }
}

fn samples(ty: Type) -> Vec<Constant> {
    if ty.is_floating() {
        FLOATS.iter().map(|&value| float(ty, value)).collect()
    } else {
        INTEGERS.iter().map(|&value| Constant::integer(ty, value)).collect()
    }
}

fn bits(constant: Constant) -> u64 {
    match constant {
        Constant::Int(value) => (value as u32).into(),
        Constant::Long(value) => value as u64,
        Constant::Float(bits) => bits.into(),
        Constant::Double(bits) => bits,
        _ => unreachable!(),
    }
}

fn real(ty: Type, bits: u64) -> f64 {
    if ty.is_wide() { f64::from_bits(bits) } else { f32::from_bits(bits as u32).into() }
}

fn assert_same(actual: u64, expected: Constant, context: impl FnOnce() -> String) {
    let ty = expected.ty();
    let both_nan = ty.is_floating() && real(ty, actual).is_nan() && real(ty, bits(expected)).is_nan();
    assert!(both_nan || actual == bits(expected), "got {actual:#x}, not {expected}, from {}", context());
}

/// Checks the method that `body` writes around two operands, in each form that they can have.
fn check_pairs(
    types: [Type; 2],
    body: impl Fn(&str, &str) -> String,
    oracle: impl Fn(Constant, Constant) -> Option<Constant>,
) {
    let mut machine = Machine::new();
    let [lefts, rights] = types.map(samples);
    let mut check = |operands: [&str; 2], prelude: &str, lefts: &[Constant], rights: &[Constant]| {
        let [left, right] = types.map(Type::name);
        let text = format!("b0(v0: {left}, v1: {right}):\n{prelude}\n{}", body(operands[0], operands[1]));
        let needs_extension = [Binary::Compress, Binary::Expand].iter().any(|op| text.contains(op.name()));
        let levels = [target::Target::HOST, target::Target::native()];
        for level in levels.into_iter().filter(|it| !needs_extension || it.processor().has_bit_manipulation) {
            let entry = machine.compile_for_level(level, &text);
            for (&left, &right) in lefts.iter().flat_map(|left| rights.iter().map(move |right| (left, right))) {
                if let Some(expected) = oracle(left, right) {
                    assert_same(machine.run(entry, &[bits(left), bits(right)]), expected, || {
                        format!("{left}, {right}:\n{text}")
                    });
                }
            }
        }
    };
    check(["v0", "v1"], "", &lefts, &rights);
    rights.iter().for_each(|&right| check(["v0", &right.to_string()], "", &lefts, &[right]));
    lefts.iter().for_each(|&left| check([&left.to_string(), "v1"], "", &[left], &rights));
    // The arguments are still in the thread, so they can be loaded as well.
    let load = |position: usize| {
        let storage = ["i32", "i64", "f32", "f64"][NUMBERS.iter().position(|&ty| ty == types[position]).unwrap()];
        let offset = abi::ThreadLocal::Arguments.offset() as usize + 8 * position;
        format!("v9: {} = load {storage} internal thread+{offset}", types[position].name())
    };
    check(["v9", "v1"], &load(0), &lefts, &rights);
    check(["v0", "v9"], &load(1), &lefts, &rights);
}

fn evaluate(op: Binary, left: Constant, right: Constant) -> Option<Constant> {
    let ty = left.ty();
    let (a, b) = (i128::from(left.as_integer()?), i128::from(right.as_integer()?));
    let (ua, ub, count) = (u128::from(bits(left)), u128::from(bits(right)), b as u32 % ty.bits());
    let chosen = || (0..ty.bits()).filter(|bit| ub >> bit & 1 != 0);
    let result = match op {
        Binary::Add => a + b,
        Binary::Sub => a - b,
        Binary::Mul => a * b,
        Binary::Div => a.checked_div(b)?,
        Binary::Rem => a.checked_rem(b)?,
        Binary::UDiv => ua.checked_div(ub)? as i128,
        Binary::URem => ua.checked_rem(ub)? as i128,
        Binary::MulHigh => (a * b) >> ty.bits(),
        Binary::UMulHigh => ((ua * ub) >> ty.bits()) as i128,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << count,
        Binary::Shr => a >> count,
        Binary::UShr => (ua >> count) as i128,
        Binary::RotateLeft => (ua << count | ua >> (ty.bits() - count)) as i128,
        Binary::Compress => chosen().rev().fold(0, |all, bit| all << 1 | a >> bit & 1),
        Binary::Expand => chosen().zip(0..).map(|(bit, low)| (a >> low & 1) << bit).sum(),
        Binary::Min | Binary::Max | Binary::CopySign => unreachable!("{op:?} takes no integers"),
    };
    Some(Constant::integer(ty, result as i64))
}

fn binary(op: Binary, ty: Type) -> impl Fn(&str, &str) -> String {
    move |left, right| format!("v2: {} = {} {left}, {right}\nreturn v2", ty.name(), op.name())
}

#[test]
fn integer_operations() {
    for &op in Binary::ALL.iter().filter(|op| op.takes_integers()) {
        for ty in [Type::Int, Type::Long] {
            let types = [ty, if op.is_shift() { Type::Int } else { ty }];
            check_pairs(types, binary(op, ty), |left, right| evaluate(op, left, right));
        }
    }
}

#[test]
fn floating_point_operations() {
    for op in [Binary::Add, Binary::Sub, Binary::Mul, Binary::Div] {
        for ty in [Type::Float, Type::Double] {
            check_pairs([ty; 2], binary(op, ty), |left, right| {
                let (a, b) = (real(ty, bits(left)), real(ty, bits(right)));
                Some(float(ty, [a + b, a - b, a * b, a / b][op as usize]))
            });
        }
    }
}

#[test]
fn extremes_keep_nan_and_order_the_zeros() {
    for (op, ty) in [Binary::Min, Binary::Max].into_iter().flat_map(|op| [(op, Type::Float), (op, Type::Double)]) {
        check_pairs([ty; 2], binary(op, ty), |left, right| {
            let (a, b) = (real(ty, bits(left)), real(ty, bits(right)));
            let extreme = if a.total_cmp(&b).is_lt() == (op == Binary::Min) { a } else { b };
            Some(float(ty, if a.is_nan() || b.is_nan() { f64::NAN } else { extreme }))
        });
    }
}

#[test]
fn a_sign_is_copied() {
    for ty in [Type::Float, Type::Double] {
        check_pairs([ty; 2], binary(Binary::CopySign, ty), |left, right| {
            Some(float(ty, real(ty, bits(left)).copysign(real(ty, bits(right)))))
        });
    }
}

fn holds(condition: Condition, left: Constant, right: Constant) -> bool {
    use Condition::*;
    let ty = left.ty();
    let unsigned = matches!(condition, ULt | ULe | UGt | UGe);
    let order = match ty.is_floating() {
        true => real(ty, bits(left)).partial_cmp(&real(ty, bits(right))),
        false if unsigned => Some(bits(left).cmp(&bits(right))),
        false => Some(left.as_integer().cmp(&right.as_integer())),
    };
    let fits = |op: fn(i64, i64) -> Option<i64>| {
        let result = left.as_integer().zip(right.as_integer()).and_then(|(left, right)| op(left, right));
        result.is_some_and(|result| ty.is_wide() || i32::try_from(result).is_ok())
    };
    order.map_or(unsigned || condition == Ne, |order| match condition {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Lt | ULt => order.is_lt(),
        Le | ULe => order.is_le(),
        Gt | UGt => order.is_gt(),
        Ge | UGe => order.is_ge(),
        NoBits => bits(left) & bits(right) == 0,
        AnyBits => bits(left) & bits(right) != 0,
        SumFits | SumOverflows => fits(i64::checked_add) == (condition == SumFits),
        ProductFits | ProductOverflows => fits(i64::checked_mul) == (condition == ProductFits),
    })
}

#[test]
fn comparisons_feed_values_selects_and_branches() {
    for (&condition, ty) in Condition::ALL.iter().flat_map(|condition| NUMBERS.map(|ty| (condition, ty))) {
        if ty.is_floating() && !condition.is_order() {
            continue;
        }
        for form in [
            "v2: int = compare TEST\nreturn v2",
            "v2: int = select TEST, 1, 0\nreturn v2",
            "branch TEST, b1, b2\nb1:\nreturn 1\nb2:\nreturn 0",
            "branch TEST, b2, b1\nb1:\nreturn 0\nb2:\nreturn 1",
        ] {
            let body = |left: &str, right: &str| form.replace("TEST", &format!("{} {left}, {right}", condition.name()));
            check_pairs([ty; 2], body, |left, right| Some(Constant::Int(holds(condition, left, right).into())));
        }
    }
}

fn check_unary(op: &str, from: Type, oracle: impl Fn(Constant) -> Constant) {
    let mut machine = Machine::new();
    let to = oracle(Constant::zero(from)).ty();
    let text = format!("b0(v0: {}):\nv1: {} = {op} v0\nreturn v1", from.name(), to.name());
    let entries = machine.compile_for_levels(&text);
    for (entry, value) in samples(from).into_iter().flat_map(|value| entries.map(|entry| (entry, value))) {
        assert_same(machine.run(entry, &[bits(value)]), oracle(value), || format!("{value}:\n{text}"));
    }
}

#[test]
fn unary_operations() {
    for ty in [Type::Int, Type::Long] {
        let unused = 64 - ty.bits();
        let same = |value: u64| Constant::integer(ty, value as i64);
        check_unary("neg", ty, |it| same(bits(it).wrapping_neg()));
        check_unary("not", ty, |it| same(!bits(it)));
        check_unary("bswap", ty, |it| same(bits(it).swap_bytes() >> unused));
        check_unary("clz", ty, |it| Constant::Int((bits(it).leading_zeros() - unused) as i32));
        check_unary("ctz", ty, |it| Constant::Int(bits(it).trailing_zeros().min(ty.bits()) as i32));
        check_unary("popcount", ty, |it| Constant::Int(bits(it).count_ones() as i32));
    }
    check_unary("sext8", Type::Int, |it| Constant::Int((bits(it) as i8).into()));
    check_unary("sext16", Type::Int, |it| Constant::Int((bits(it) as i16).into()));
    check_unary("zext", Type::Int, |it| Constant::Long(bits(it) as i64));
    check_unary("bitcast", Type::Int, |it| Constant::Float(bits(it) as u32));
    check_unary("bitcast", Type::Double, |it| Constant::Long(bits(it) as i64));
    for ty in [Type::Float, Type::Double] {
        let check = |op, oracle: fn(f64) -> f64| check_unary(op, ty, |it| float(ty, oracle(real(ty, bits(it)))));
        check("neg", |value| -value);
        check("abs", f64::abs);
        check("sqrt", f64::sqrt);
        check("floor", f64::floor);
        check("ceil", f64::ceil);
        check("rint", f64::round_ties_even);
    }
}

#[test]
fn conversions() {
    for (from, to) in NUMBERS.into_iter().flat_map(|from| NUMBERS.map(|to| (from, to))).filter(|(from, to)| from != to)
    {
        check_unary("convert", from, |it| match (it.as_integer(), to) {
            (Some(value), Type::Float) => Constant::Float((value as f32).to_bits()),
            (Some(value), Type::Double) => float(to, value as f64),
            (Some(value), _) => Constant::integer(to, value),
            (None, Type::Int) => Constant::Int(real(from, bits(it)) as i32),
            (None, Type::Long) => Constant::Long(real(from, bits(it)) as i64),
            (None, _) => float(to, real(from, bits(it))),
        });
    }
}
