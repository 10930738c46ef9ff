//! Integer arithmetic on constants and on ranges.

use crate::ir::{Binary, Condition, Range, Storage, Type};

/// The operation on two sign-extended constants. `None` for a division by zero.
pub(super) fn evaluate(op: Binary, ty: Type, a: i64, b: i64) -> Option<i64> {
    let unsigned = |value: i64| if ty.is_wide() { value as u64 } else { u64::from(value as u32) };
    let count = b as u32 & (ty.bits() - 1);
    let mask_bits = || (0..ty.bits()).filter(|bit| b >> bit & 1 != 0).enumerate();
    let result = match op {
        _ if op.is_division() && b == 0 => return None,
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div => a.wrapping_div(b),
        Binary::Rem => a.wrapping_rem(b),
        Binary::UDiv => (unsigned(a) / unsigned(b)) as i64,
        Binary::URem => (unsigned(a) % unsigned(b)) as i64,
        Binary::Compress => mask_bits().fold(0, |all, (low, bit)| all | (a >> bit & 1) << low),
        Binary::Expand => mask_bits().fold(0, |all, (low, bit)| all | (a >> low & 1) << bit),
        Binary::Min | Binary::Max | Binary::CopySign => unreachable!("{op:?} takes no integers"),
        Binary::MulHigh => ((i128::from(a) * i128::from(b)) >> 64) as i64,
        Binary::UMulHigh => ((u128::from(a as u64) * u128::from(b as u64)) >> 64) as i64,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << count,
        Binary::Shr => a >> count,
        Binary::UShr => (unsigned(a) >> count) as i64,
        Binary::RotateLeft if ty.is_wide() => a.rotate_left(count),
        Binary::RotateLeft => (a as i32).rotate_left(count).into(),
    };
    Some(if ty.is_wide() { result } else { (result as i32).into() })
}

/// Bounds on the result. If a sum, difference or product may overflow, they are the full range.
pub(super) fn binary(op: Binary, ty: Type, a: Range, b: Range) -> Range {
    let full = Range::full(ty);
    if a.min == a.max && b.min == b.max {
        return evaluate(op, ty, a.min, b.min).map_or(full, |value| Range::new(value, value));
    }
    // For operations that are monotonic in each operand.
    let corners = |f: fn(i64, i64) -> Option<i64>, b: Range| {
        let [p, q, r, s] = [f(a.min, b.min)?, f(a.min, b.max)?, f(a.max, b.min)?, f(a.max, b.max)?];
        Some(Range::new(p.min(q).min(r).min(s), p.max(q).max(r).max(s))).filter(|range| range.is_within(full))
    };
    let any_count = Range::new(0, i64::from(ty.bits()) - 1);
    let count = if b.is_within(any_count) { b } else { any_count };
    let bounds = match op {
        Binary::Add => corners(i64::checked_add, b),
        Binary::Sub => corners(i64::checked_sub, b),
        Binary::Mul => corners(i64::checked_mul, b),
        Binary::Div if b.min > 0 => corners(i64::checked_div, b),
        Binary::Rem if b.min >= 0 && b.max > 0 => {
            Some(Range::new(a.min.clamp(1 - b.max, 0), a.max.clamp(0, b.max - 1)))
        }
        Binary::Rem if a.min >= 0 => Some(Range::new(0, a.max)),
        Binary::And => [a, b].iter().filter(|it| it.min >= 0).map(|it| it.max).min().map(|max| Range::new(0, max)),
        Binary::Or | Binary::Xor if a.min >= 0 && b.min >= 0 => {
            Some(Range::new(0, (((a.max | b.max) as u64 + 1).next_power_of_two() - 1) as i64))
        }
        Binary::Shl if count.max < 63 => corners(|a, count| a.checked_mul(1 << count), count),
        Binary::Shr => corners(|a, count| Some(a >> count), count),
        Binary::UShr if a.min >= 0 => corners(|a, count| Some(a >> count), count),
        Binary::UShr if count.min > 0 => Some(Range::new(0, full.max >> (count.min - 1))),
        _ => None,
    };
    bounds.unwrap_or(full)
}

/// The part of `a` for which the condition can hold against some value of `b`.
pub(super) fn satisfying(condition: Condition, a: Range, b: Range) -> Range {
    let bound = match condition {
        Condition::Eq => b,
        Condition::Ne if b.min == b.max && b.min == a.min => Range::new(a.min.saturating_add(1), a.max),
        Condition::Ne if b.min == b.max && b.min == a.max => Range::new(a.min, a.max.saturating_sub(1)),
        Condition::Lt => Range::new(a.min, b.max.saturating_sub(1)),
        Condition::Le => Range::new(a.min, b.max),
        Condition::Gt => Range::new(b.min.saturating_add(1), a.max),
        Condition::Ge => Range::new(b.min, a.max),
        Condition::ULt if b.min >= 0 => Range::new(0, b.max - 1),
        Condition::ULe if b.min >= 0 => Range::new(0, b.max),
        Condition::UGt if a.min >= 0 => Range::new(b.min.max(0).saturating_add(1), a.max),
        Condition::UGe if a.min >= 0 => Range::new(b.min, a.max),
        _ => a,
    };
    a.intersection(bound).unwrap_or(a)
}

/// The values that a narrow storage holds.
pub(super) fn of_storage(storage: Storage) -> Option<Range> {
    match storage {
        Storage::I8 => Some(Range::new(-0x80, 0x7f)),
        Storage::U8 => Some(Range::new(0, 0xff)),
        Storage::I16 => Some(Range::new(-0x8000, 0x7fff)),
        Storage::U16 => Some(Range::new(0, 0xffff)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_hold_the_result_for_all_edge_values() {
        for ty in [Type::Int, Type::Long] {
            let Range { min, max } = Range::full(ty);
            let points = [min, min + 1, -65, -2, -1, 0, 1, 3, 31, 32, 63, 64, max - 1, max];
            let spans: Vec<_> = (0..points.len()).flat_map(|i| (i..points.len()).map(move |j| (i, j))).collect();
            for &op in Binary::ALL.iter().filter(|op| op.takes_integers()) {
                for (&(i, j), &(k, l)) in spans.iter().flat_map(|a| spans.iter().map(move |b| (a, b))) {
                    let (a, b) = (Range::new(points[i], points[j]), Range::new(points[k], points[l]));
                    let bounds = binary(op, ty, a, b);
                    for (&x, &y) in points[i..=j].iter().flat_map(|x| points[k..=l].iter().map(move |y| (x, y))) {
                        let result = evaluate(op, ty, x, y);
                        assert!(result.is_none_or(|it| bounds.contains(it)), "{op:?} {ty:?} {x} {y} {a:?} {b:?}");
                    }
                }
            }
        }
    }
}
