//! The operations that fill, pick, move and convert lanes, and those that ask about a mask.

use super::{Site, Species};
use crate::builder::Builder;
use crate::ir::{Binary, Condition, Lanewise, Storage, Type, Unary, Value, VectorOp};

/// `(class, element class, length, bits, mode)`. Mode 1 gives each lane of a mask one of the bits.
pub(super) fn from_bits(site: &mut Site) -> Option<Value> {
    let species @ Species { lane, ty, .. } = site.species(0)?;
    let (mode, bits, b) = (site.constant(4)?, site.args[3], &mut *site.b);
    if mode == 0 {
        let scalar = b.bits_to_lane(lane, bits);
        let vector = b.broadcast(lane, ty, scalar);
        return site.result(species, vector);
    }
    let numbers = b.vector(VectorOp::Iota, lane, ty, &[]);
    // Only bytes are too narrow for a bit of each lane. Each takes the byte that has its bit.
    let (bits, own_bit) = if lane == Storage::I8 {
        let (words, bytes) = (b.broadcast(Storage::I64, ty, bits), b.lanewise_with(Lanewise::UShr, lane, numbers, 3));
        let powers = b.splat(Storage::I64, ty, 0x8040_2010_0804_0201_u64 as i64);
        (b.vector(VectorOp::Permute, lane, ty, &[words, bytes]), powers)
    } else {
        let ones = b.splat(lane, ty, 1);
        (b.broadcast(lane, ty, bits), b.lanewise(Lanewise::Shl, lane, &[ones, numbers]))
    };
    let chosen = b.lanewise(Lanewise::And, lane, &[bits, own_bit]);
    let mask = b.compare_lanes(Condition::Eq, lane, chosen, own_bit);
    site.result(species, mask)
}

/// `(mask class, element class, length, offset, limit)`, where fewer than all lanes lie below the limit.
pub(super) fn first_lanes(site: &mut Site) -> Option<Value> {
    let species = site.species(0)?;
    let count = site.b.binary(Binary::Sub, site.args[4], site.args[3]);
    let mask = site.b.lanes_where(Condition::Lt, species.lane, species.ty, count);
    site.result(species, mask)
}

/// `(class, element class, length, vector or mask, index)`.
pub(super) fn extract(site: &mut Site) -> Option<Value> {
    let species @ Species { lane, ty, lanes, .. } = site.species(0)?;
    let (mut vector, b) = (site.operand(species, 3), &mut *site.b);
    let index = b.binary_with(Binary::And, site.args[4], i64::from(lanes) - 1);
    if species.is_mask {
        let bits = b.vector(VectorOp::MaskBits, lane, Type::Long, &[vector]);
        let shifted = b.binary(Binary::UShr, bits, index);
        return Some(b.binary_with(Binary::And, shifted, 1));
    }
    let known = b.graph.as_integer(index).unwrap_or_else(|| {
        let indices = b.broadcast(lane.integral(), ty, index);
        vector = b.vector(VectorOp::Permute, lane, ty, &[vector, indices]);
        0
    });
    let scalar = b.vector(VectorOp::Extract(known as u8), lane, lane.ty(), &[vector]);
    Some(b.lane_to_bits(scalar))
}

/// `(class, element class, length, vector, index, bits)`.
pub(super) fn insert(site: &mut Site) -> Option<Value> {
    let species = site.species(0)?;
    let (vector, scalar) = (site.operand(species, 3), site.b.bits_to_lane(species.lane, site.args[5]));
    let result = site.b.with_lane(species.lane, vector, site.args[4], scalar);
    site.result(species, result)
}

/// `(class, mask class, element class, length, if clear, if set, mask)`.
pub(super) fn blend(site: &mut Site) -> Option<Value> {
    let species = site.species(0)?;
    let (if_clear, if_set, mask) = (site.operand(species, 4), site.operand(species, 5), site.mask(species.ty, 1, 6)?);
    let result = site.b.blend(species.lane, mask, if_set, if_clear);
    site.result(species, result)
}

/// Indices wrap around.
fn permute(b: &mut Builder, Species { lane, ty, lanes, .. }: Species, vector: Value, indices: Value) -> Value {
    let indices = b.lanewise_with(Lanewise::And, lane.integral(), indices, i64::from(lanes) - 1);
    b.vector(VectorOp::Permute, lane, ty, &[vector, indices])
}

/// The lanes outside the mask become zero.
fn permute_masked(site: &mut Site, species: Species, [vector, indices, mask]: [Value; 3]) -> Option<Value> {
    let permuted = permute(site.b, species, vector, indices);
    let result = site.b.lanewise(Lanewise::And, species.lane, &[permuted, mask]);
    site.result(species, result)
}

/// `(class, shuffle class, mask class, element class, length, vector, shuffle, mask)`.
pub(super) fn rearrange(site: &mut Site) -> Option<Value> {
    let (species, of_shuffle) = (site.species(0)?, site.species(1)?);
    let operands = [site.operand(species, 5), site.operand(of_shuffle, 6), site.mask(species.ty, 2, 7)?];
    permute_masked(site, species, operands)
}

/// `(class, mask class, element class, length, indices, vector, mask)`.
pub(super) fn select_from(site: &mut Site) -> Option<Value> {
    let species @ Species { lane, ty, lanes, .. } = site.species(0)?;
    let (indices, vector, mask) = (site.operand(species, 4), site.operand(species, 5), site.mask(ty, 1, 6)?);
    let indices = site.b.convert_lanes(lane, lane.integral(), lanes, indices);
    permute_masked(site, species, [vector, indices, mask])
}

/// `(class, element class, length, indices, first, second)`. Each index is cast to `int`.
pub(super) fn select_from_two(site: &mut Site) -> Option<Value> {
    let species @ Species { lane, ty, lanes, .. } = site.species(0)?;
    let [mut indices, first, second] = [3, 4, 5].map(|position| site.operand(species, position));
    let (b, integral) = (&mut *site.b, lane.integral());
    if lane.ty().is_floating() {
        let ints = b.convert_lanes(lane, Storage::I32, lanes, indices);
        indices = b.convert_lanes(Storage::I32, integral, lanes, ints);
    }
    let [first, second] = [first, second].map(|vector| permute(b, species, vector, indices));
    let (upper, zero) = (b.lanewise_with(Lanewise::And, integral, indices, lanes.into()), b.zero(ty));
    let is_first = b.compare_lanes(Condition::Eq, integral, upper, zero);
    let result = b.blend(lane, is_first, first, second);
    site.result(species, result)
}

/// `(operation, class, mask class, element class, length, vector, mask)`.
pub(super) fn compress_or_expand(site: &mut Site) -> Option<Value> {
    const COMPRESS: i64 = 26;
    const EXPAND: i64 = 27;
    const COMPRESS_MASK: i64 = 28;
    let (species @ Species { lane, ty, .. }, of_mask) = (site.species(1)?, site.species(2)?);
    let mask = site.operand(of_mask, 6);
    let op = match site.constant(0)? {
        COMPRESS_MASK => {
            let bits = site.b.vector(VectorOp::MaskBits, of_mask.lane, Type::Long, &[mask]);
            let count = site.b.unary(Unary::BitCount, Type::Int, bits);
            let first = site.b.lanes_where(Condition::Lt, lane, ty, count);
            return site.result(of_mask, first);
        }
        COMPRESS if lane.bits() >= 32 => VectorOp::Compress,
        EXPAND if lane.bits() >= 32 => VectorOp::Expand,
        _ => return None,
    };
    let vector = site.operand(species, 5);
    let result = site.b.vector(op, lane, ty, &[vector, mask]);
    site.result(species, result)
}

/// `(operation, class, element class, length, the same three for the result, vector)`. What the operand does not fill
/// is zero.
pub(super) fn convert(site: &mut Site) -> Option<Value> {
    const CAST: i64 = 17;
    const UNSIGNED_CAST: i64 = 18;
    const REINTERPRET: i64 = 19;
    let (op, from, to) = (site.constant(0)?, site.species(1)?, site.species(4)?);
    let (mut vector, b, lanes) = (site.operand(from, 7), &mut *site.b, from.lanes.min(to.lanes));
    match (op, from.lane) {
        (REINTERPRET, _) => {}
        (UNSIGNED_CAST, Storage::I8) => vector = b.convert_lanes(Storage::U8, to.lane, lanes, vector),
        (UNSIGNED_CAST, Storage::I16) => vector = b.convert_lanes(Storage::U16, to.lane, lanes, vector),
        (UNSIGNED_CAST, Storage::I32) => {
            let extended = b.convert_lanes(Storage::I32, to.lane, lanes, vector);
            vector = b.lanewise_with(Lanewise::And, to.lane, extended, u32::MAX.into());
        }
        (CAST, _) => vector = b.convert_lanes(from.lane, to.lane, lanes, vector),
        _ => return None,
    }
    if let filled @ ..64 = lanes * to.lane.bits()
        && op != REINTERPRET
    {
        vector = b.lanewise_with(Lanewise::And, Storage::I64, vector, (1 << filled) - 1);
    }
    let result = b.vector(VectorOp::Resize, to.lane, to.ty, &[vector]);
    site.result(to, result)
}

fn mask_bits(site: &mut Site) -> Option<(Value, u32)> {
    let species = site.species(1)?;
    let mask = site.operand(species, 4);
    Some((site.b.vector(VectorOp::MaskBits, species.lane, Type::Long, &[mask]), species.lanes))
}

/// `(condition, mask class, element class, length, mask, a mask of all lanes)`.
pub(super) fn test_mask(site: &mut Site) -> Option<Value> {
    const ALL: i64 = 2;
    const ANY: i64 = 4;
    let (bits, lanes) = mask_bits(site)?;
    let (condition, other) = match site.constant(0)? {
        ALL => (Condition::Eq, u64::MAX >> (64 - lanes)),
        ANY => (Condition::Ne, 0),
        _ => return None,
    };
    let other = site.b.integer(Type::Long, other as i64);
    Some(site.b.compare(condition, bits, other))
}

/// `(operation, mask class, element class, length, mask)`.
pub(super) fn reduce_mask(site: &mut Site) -> Option<Value> {
    const TRUE_COUNT: i64 = 20;
    const FIRST_TRUE: i64 = 21;
    const LAST_TRUE: i64 = 22;
    const TO_LONG: i64 = 23;
    let (op, (bits, lanes), b) = (site.constant(0)?, mask_bits(site)?, &mut *site.b);
    let number = match op {
        TRUE_COUNT => b.unary(Unary::BitCount, Type::Int, bits),
        FIRST_TRUE => {
            let ended = b.binary_with(Binary::Or, bits, 1_i64.unbounded_shl(lanes));
            b.unary(Unary::TrailingZeros, Type::Int, ended)
        }
        LAST_TRUE => {
            let (last, zeros) = (b.int(63), b.unary(Unary::LeadingZeros, Type::Int, bits));
            b.binary(Binary::Sub, last, zeros)
        }
        TO_LONG => return Some(bits),
        _ => return None,
    };
    Some(b.convert(Type::Long, number))
}
