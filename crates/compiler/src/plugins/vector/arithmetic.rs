//! Lanewise operations, comparisons and reductions. An operation leaves the lanes outside its mask as its first operand
//! has them.

use super::{Site, Species};
use crate::builder::Builder;
use crate::ir::{Binary, Condition, Constant, Lanewise, Op, Stamp, Storage, Type, Value, Values, VectorOp};

const ROTATE_LEFT: i64 = 24;
const ROTATE_RIGHT: i64 = 25;

/// By the numbers of `VectorSupport.VECTOR_OP_*`.
fn operation(number: i64, lane: Storage) -> Option<Lanewise> {
    use Lanewise::*;
    let op = match number {
        0..=16 => {
            [Abs, Neg, Sqrt, BitCount, Add, Sub, Mul, Div, Min, Max, And, Or, Xor, Fma, Shl, Shr, UShr][number as usize]
        }
        29..=32 => [TrailingZeros, LeadingZeros, ReverseBits, ReverseBytes][number as usize - 29],
        119..=124 => [SaturatingAdd, SaturatingSub, USaturatingAdd, USaturatingSub, UMin, UMax][number as usize - 119],
        _ => return None,
    };
    op.exists_for(lane).then_some(op)
}

pub(super) fn unary(site: &mut Site) -> Option<Value> {
    lanewise::<1>(site)
}

pub(super) fn binary(site: &mut Site) -> Option<Value> {
    lanewise::<2>(site)
}

pub(super) fn ternary(site: &mut Site) -> Option<Value> {
    lanewise::<3>(site)
}

/// `(operation, class, mask class, element class, length, operands, mask)`.
fn lanewise<const OPERANDS: usize>(site: &mut Site) -> Option<Value> {
    let species = site.species(1)?;
    let args: [Value; OPERANDS] = std::array::from_fn(|index| site.operand(species, 5 + index));
    apply(site, species, &args)
}

/// The same, with an `int` as the second operand.
pub(super) fn shift(site: &mut Site) -> Option<Value> {
    let species = site.species(1)?;
    let args = [site.operand(species, 5), site.args[6]];
    apply(site, species, &args)
}

/// `(function, class, element class, length, name, operands)`: a function of the JDK's vector math library. As on
/// `java`, its last bit may differ from what the interpreter gives.
pub(super) fn in_library<const OPERANDS: usize>(site: &mut Site) -> Option<Value> {
    let species @ Species { lane, ty, .. } = site.species(1)?;
    let args: [Value; OPERANDS] = std::array::from_fn(|index| site.operand(species, 5 + index));
    // The library has no functions for the smallest vectors.
    let (b, passed) = (&mut *site.b, if ty == Type::V64 { Type::V128 } else { ty });
    let vectors = args.map(|arg| b.vector(VectorOp::Resize, lane, passed, &[arg]));
    let whole =
        b.emit(Op::CallVector, passed, &site.args[..1].iter().copied().chain(vectors).collect::<Values>(), Stamp::Any);
    let result = b.vector(VectorOp::Resize, lane, ty, &[whole]);
    site.result(species, result)
}

fn apply(site: &mut Site, species: Species, args: &[Value]) -> Option<Value> {
    let (mask, lane) = (site.mask(species.ty, 2, 5 + args.len())?, species.lane);
    let result = match (site.constant(0)?, args) {
        (number @ (ROTATE_LEFT | ROTATE_RIGHT), &[vector, count]) if lane.ty().is_integer() => {
            rotate(site.b, number, lane, vector, count)
        }
        (number, _) => site.b.lanewise(operation(number, lane).filter(|op| op.operands() == args.len())?, lane, args),
    };
    let result = site.b.blend(lane, mask, result, args[0]);
    site.result(species, result)
}

fn rotate(b: &mut Builder, direction: i64, lane: Storage, vector: Value, count: Value) -> Value {
    let last = i64::from(lane.bits()) - 1;
    let opposite = if b.graph.ty(count).is_vector() {
        let negated = b.lanewise(Lanewise::Neg, lane, &[count]);
        b.lanewise_with(Lanewise::And, lane, negated, last)
    } else {
        let negated = b.binary_with(Binary::Mul, count, -1);
        b.binary_with(Binary::And, negated, last)
    };
    let (left, right) = if direction == ROTATE_LEFT { (count, opposite) } else { (opposite, count) };
    let parts = [b.lanewise(Lanewise::Shl, lane, &[vector, left]), b.lanewise(Lanewise::UShr, lane, &[vector, right])];
    b.lanewise(Lanewise::Or, lane, &parts)
}

/// `(condition, class, mask class, element class, length, a, b, mask)`.
pub(super) fn compare(site: &mut Site) -> Option<Value> {
    let (species, of_mask) = (site.species(1)?, site.species(2)?);
    // By the numbers of `VectorSupport.BT_*`.
    let condition = match (site.constant(0)?, species.lane.ty().is_integer()) {
        (0, _) => Condition::Eq,
        (1, _) => Condition::Gt,
        (3, _) => Condition::Lt,
        (4, _) => Condition::Ne,
        (5, _) => Condition::Le,
        (7, _) => Condition::Ge,
        (17, true) => Condition::UGt,
        (19, true) => Condition::ULt,
        (21, true) => Condition::ULe,
        (23, true) => Condition::UGe,
        _ => return None,
    };
    let (a, b, mask) = (site.operand(species, 5), site.operand(species, 6), site.mask(species.ty, 2, 7)?);
    let holds = site.b.compare_lanes(condition, species.lane, a, b);
    let result = site.b.lanewise(Lanewise::And, species.lane, &[holds, mask]);
    site.result(of_mask, result)
}

/// `(operation, class, mask class, element class, length, vector, mask)`. The API leaves open in which order the lanes
/// of floating point are added or multiplied.
pub(super) fn reduce(site: &mut Site) -> Option<Value> {
    let species @ Species { lane, ty, .. } = site.species(1)?;
    let (op, greatest) = (operation(site.constant(0)?, lane)?, i64::MAX >> (64 - lane.bits()));
    let identity = match (op, lane.ty().is_floating()) {
        (Lanewise::Add | Lanewise::Or | Lanewise::Xor, _) => Constant::Long(0),
        (Lanewise::Mul, _) => Constant::Long(1),
        (Lanewise::And, _) => Constant::Long(-1),
        (Lanewise::Min, false) => Constant::Long(greatest),
        (Lanewise::Max, false) => Constant::Long(!greatest),
        (Lanewise::Min, true) => Constant::Double(f64::INFINITY.to_bits()),
        (Lanewise::Max, true) => Constant::Double(f64::NEG_INFINITY.to_bits()),
        _ => return None,
    };
    let (vector, mask) = (site.operand(species, 5), site.mask(ty, 2, 6)?);
    let b = &mut *site.b;
    let identity = b.constant(identity);
    let identities = b.broadcast(lane, ty, identity);
    let chosen = b.blend(lane, mask, vector, identities);
    let mut result = b.vector(VectorOp::Reduce(op), lane, lane.ty(), &[chosen]);
    if op == Lanewise::Add && lane.ty().is_floating() {
        // The sum starts from a positive zero.
        let zero = b.zero(lane.ty());
        result = b.binary(Binary::Add, result, zero);
    }
    Some(b.lane_to_bits(result))
}

/// `(class, element class, length, vector, step)`.
pub(super) fn add_index(site: &mut Site) -> Option<Value> {
    let species @ Species { lane, ty, lanes, .. } = site.species(0)?;
    let (vector, b) = (site.operand(species, 3), &mut *site.b);
    let numbers = b.vector(VectorOp::Iota, lane.integral(), ty, &[]);
    let mut addend = b.convert_lanes(lane.integral(), lane, lanes, numbers);
    if b.graph.as_integer(site.args[4]) != Some(1) {
        let step = b.broadcast(lane, ty, site.args[4]);
        addend = b.lanewise(Lanewise::Mul, lane, &[addend, step]);
    }
    let sum = b.lanewise(Lanewise::Add, lane, &[vector, addend]);
    site.result(species, sum)
}
