//! Loads and stores, at an offset in an array of primitives or, without one, at an address.

use super::{Site, Species};
use crate::builder::{Builder, Label};
use crate::ir::{Access, Base, Condition, Constant, Lanewise, Location, Op, Stamp, Storage, Type, Value, VectorOp};

impl Site<'_, '_> {
    /// Builds an access of lanes for the array and the offset that start at this argument.
    fn access(
        &mut self,
        position: usize,
        lane: Storage,
        build: impl Fn(&mut Builder, Access, &[Value]) -> Value,
    ) -> Value {
        let (b, array, offset) = (&mut *self.b, self.args[position], self.args[position + 1]);
        let [mut raw, mut done] = [Label::default(), Label::default()];
        b.goto_if_constant(Condition::Eq, array, 0, 0.5, &mut raw);
        let in_array = Access::new(lane, Base::Object, 0, Location::Bytes).indexed(0);
        let (access, address) = b.canonical_address(in_array, &[array, offset]);
        let result = build(b, access, &address);
        b.goto(&mut done, &[result]);
        if b.bind(raw).is_none() {
            return b.bind(done).map_or(result, |values| values[0]);
        }
        let other = build(b, Access::new(lane, Base::Raw, 0, Location::Bytes), &[offset]);
        b.join_with(done, other)
    }
}

impl Species {
    fn size_shift(self) -> u8 {
        self.ty.size().ilog2() as u8
    }
}

fn emit(b: &mut Builder, op: Op, ty: Type, address: &[Value], operands: &[Value]) -> Value {
    let value = b.emit(op, ty, &[address, operands].concat(), Stamp::Any);
    if ty == Type::Void { b.int(0) } else { value }
}

/// `(class, element class, length, array, offset)`.
pub(super) fn load(site: &mut Site) -> Option<Value> {
    let species = site.species(0)?;
    let vector = site.access(3, species.lane, |b, access, address| match species.is_mask {
        true => b.load_mask(access, address, species.lane, species.lanes),
        false => b.load_bytes(access, address, species.size_shift()),
    });
    site.result(species, vector)
}

/// `(class, element class, length, array, offset, whether in a segment, vector)`.
pub(super) fn store(site: &mut Site) -> Option<Value> {
    let species = site.species(0)?;
    let vector = site.operand(species, 6);
    Some(site.access(3, species.lane, |b, access, address| {
        match species.is_mask {
            true => b.store_mask(access, address, species.lane, vector),
            false => b.store_bytes(access, address, species.size_shift(), vector),
        }
        b.int(0)
    }))
}

/// `(class, mask class, element class, length, array, offset, whether in a segment, mask, whether all is in range)`.
pub(super) fn load_masked(site: &mut Site) -> Option<Value> {
    let species @ Species { lane, ty, .. } = site.species(0)?;
    let (mask, is_in_range) = (site.mask(ty, 1, 7)?, site.constant(8) == Some(1));
    if !is_in_range && lane.bits() < 32 {
        return None;
    }
    let vector = site.access(4, lane, |b, access, address| {
        if !is_in_range {
            return emit(b, Op::LoadMasked(access), ty, address, &[mask]);
        }
        let all = b.load_bytes(access, address, species.size_shift());
        b.lanewise(Lanewise::And, lane, &[all, mask])
    });
    site.result(species, vector)
}

/// `(class, mask class, element class, length, array, offset, whether in a segment, vector, mask)`. Another thread may
/// be writing the lanes outside the mask, so they must not be stored again.
pub(super) fn store_masked(site: &mut Site) -> Option<Value> {
    let species = site.species(0).filter(|it| it.lane.bits() >= 32)?;
    let operands = [site.operand(species, 7), site.mask(species.ty, 1, 8)?];
    Some(
        site.access(4, species.lane, |b, access, address| {
            emit(b, Op::StoreMasked(access), Type::Void, address, &operands)
        }),
    )
}

/// The class and the indices of `(class, mask class, element class, length, index class, array, offset, indices)`.
/// Narrow lanes come without a vector of indices.
fn mapped(site: &mut Site) -> Option<(Species, Value)> {
    let (species, of_indices) = (site.species(0).filter(|it| it.lane.bits() >= 32)?, site.species(4)?);
    (of_indices.lanes >= species.lanes).then(|| (species, site.operand(of_indices, 7)))
}

/// Those arguments, and a mask.
pub(super) fn gather(site: &mut Site) -> Option<Value> {
    let (species @ Species { lane, ty, .. }, indices) = mapped(site)?;
    let operands = [indices, site.mask(ty, 1, 8)?];
    let vector = site.access(5, lane, |b, access, address| emit(b, Op::Gather(access), ty, address, &operands));
    site.result(species, vector)
}

/// Those arguments, a vector and a mask. It stores the lanes one by one, so the last of equal indices wins.
pub(super) fn scatter(site: &mut Site) -> Option<Value> {
    let (species @ Species { lane, lanes, .. }, indices) = mapped(site)?;
    let (array, start) = (site.args[5], site.constant(6)?);
    if site.b.graph.as_constant(site.args[9]) != Some(Constant::Null) || !site.b.reference(array).non_null {
        return None;
    }
    let (vector, b) = (site.operand(species, 8), &mut *site.b);
    let access = Access::new(lane, Base::Object, start.try_into().ok()?, Location::Bytes).indexed(lane.shift());
    for number in 0..lanes as u8 {
        let index = b.vector(VectorOp::Extract(number), Storage::I32, Type::Int, &[indices]);
        let value = b.vector(VectorOp::Extract(number), lane, lane.ty(), &[vector]);
        b.store(access, &[array, index], value);
    }
    Some(b.int(0))
}
