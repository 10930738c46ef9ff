//! The types of the operations on vectors.

use crate::ir::{Access, Op, Storage, Type, VectorOp};

pub(super) fn is_well_typed(op: VectorOp, lane: Storage, ty: Type, args: &[Type]) -> bool {
    let is_uniform = |count| ty.is_vector() && args.len() == count && args.iter().all(|&arg| arg == ty);
    let is_lane = lane == lane.integral() || lane.ty().is_floating();
    is_lane
        && match (op, args) {
            (VectorOp::Lanewise(op), &[vector, Type::Int]) => op.is_shift() && op.exists_for(lane) && vector == ty,
            (VectorOp::Lanewise(op), _) => op.exists_for(lane) && is_uniform(op.operands()),
            (VectorOp::Compare(condition), _) => condition.is_order() && is_uniform(2),
            (VectorOp::Blend, _) => is_uniform(3),
            (VectorOp::Broadcast, &[scalar]) => ty.is_vector() && scalar == lane.ty(),
            (VectorOp::Iota, _) => lane.ty().is_integer() && is_uniform(0),
            (VectorOp::Permute, _) => is_uniform(2),
            (VectorOp::Compress | VectorOp::Expand, _) => lane.bits() >= 32 && is_uniform(2),
            (VectorOp::Convert(_) | VectorOp::Resize, &[vector]) => vector.is_vector() && ty.is_vector(),
            (VectorOp::Extract(index), &[vector]) => {
                vector.is_vector() && u32::from(index) < vector.lanes(lane) && ty == lane.ty()
            }
            (VectorOp::Reduce(op), &[vector]) => op.is_commutative() && vector.is_vector() && ty == lane.ty(),
            (VectorOp::MaskBits, &[mask]) => mask.is_vector() && ty == Type::Long,
            _ => false,
        }
}

/// `operands` are those after the address.
pub(super) fn is_well_typed_access(op: Op, access: Access, ty: Type, operands: &[Type]) -> bool {
    let lane = access.storage;
    matches!(lane.bits(), 32 | 64)
        && operands.iter().all(|operand| operand.is_vector())
        && match (op, operands) {
            (Op::LoadMasked(_), &[mask]) => mask == ty,
            (Op::StoreMasked(_), &[vector, mask]) => vector == mask && ty == Type::Void,
            (Op::Gather(_), &[indices, mask]) => mask == ty && indices.lanes(Storage::I32) >= ty.lanes(lane),
            _ => false,
        }
}
