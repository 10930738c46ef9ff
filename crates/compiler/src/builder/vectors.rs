//! Adds operations on vectors, with their identities, and splits those that no back end has to provide.

use super::Builder;
use crate::ir::{
    Access, Condition, Constant, Lanewise, Op, Stamp, Storage, Type, Unary, Value, Values, VectorOp, converts_directly,
};
use crate::vm::ClassId;

impl Builder<'_> {
    pub(crate) fn vector(&mut self, op: VectorOp, lane: Storage, ty: Type, args: &[Value]) -> Value {
        if !self.is_reachable() {
            return self.zero(ty);
        }
        let mut args = Values::from_slice(args);
        // Not in floating point, where the order chooses between two NaNs.
        if matches!(op, VectorOp::Lanewise(op) if op.is_commutative()) && lane.ty().is_integer() {
            args.sort_by_key(|&arg| (self.graph.as_constant(arg).is_some(), arg));
        }
        if let Some(simpler) = self.simplify_vector(op, lane, ty, &args) {
            return simpler;
        }
        let stamp = match op {
            VectorOp::MaskBits if let lanes @ ..64 = self.graph.ty(args[0]).lanes(lane) => {
                Stamp::between(0, i64::MAX >> (63 - lanes))
            }
            VectorOp::Extract(_) | VectorOp::Reduce(_) => {
                super::ranges::of_storage(lane).map_or(Stamp::Any, Stamp::Integer)
            }
            _ => Stamp::Any,
        };
        // These do not depend on the lanes, so equal ones must look alike.
        let is_bitwise = matches!(op, VectorOp::Lanewise(Lanewise::And | Lanewise::Or | Lanewise::Xor));
        let lane = if is_bitwise || op == VectorOp::Resize { Storage::I64 } else { lane };
        self.numbered(Op::Vector(op, lane), ty, &args, stamp)
    }

    fn simplify_vector(&mut self, op: VectorOp, lane: Storage, ty: Type, args: &[Value]) -> Option<Value> {
        use {Lanewise::*, VectorOp as V};
        let mask = |value: Value| match self.graph[value].op {
            Op::Const(Constant::Mask(_, is_set)) => Some(is_set),
            _ => None,
        };
        let (first, second) = (args.first().and_then(|&it| mask(it)), args.get(1).and_then(|&it| mask(it)));
        Some(match (op, first, second) {
            (V::Lanewise(And), _, Some(true)) | (V::Lanewise(Or | Xor), _, Some(false)) => args[0],
            (V::Lanewise(And), _, Some(false)) | (V::Lanewise(Or), _, Some(true)) => args[1],
            (V::Lanewise(Add | Sub), _, Some(false)) if lane.ty().is_integer() => args[0],
            (V::Lanewise(Xor), Some(a), Some(b)) => self.constant(Constant::Mask(ty, a != b)),
            (V::Lanewise(Xor), _, Some(true))
                if self.graph[args[0]].op == Op::Vector(op, Storage::I64) && self.graph[args[0]].args[1] == args[1] =>
            {
                self.graph[args[0]].args[0]
            }
            (V::Lanewise(op), ..) if op.is_shift() && self.graph.as_integer(args[1]) == Some(0) => args[0],
            (V::Blend, Some(is_set), _) => args[if is_set { 1 } else { 2 }],
            (V::Blend, _, Some(true)) if mask(args[2]) == Some(false) => args[0],
            (V::Blend, ..) if mask(args[2]) == Some(false) => self.lanewise(And, lane, &args[..2]),
            (V::Broadcast, ..) => match self.graph.as_constant(args[0])? {
                Constant::Int(-1) | Constant::Long(-1) => self.constant(Constant::Mask(ty, true)),
                constant if constant == Constant::zero(lane.ty()) => self.zero(ty),
                _ => return None,
            },
            (V::MaskBits, Some(is_set), _) => {
                let all = u64::MAX >> (64 - self.graph.ty(args[0]).lanes(lane));
                self.integer(Type::Long, if is_set { all as i64 } else { 0 })
            }
            (V::Resize, ..) if self.graph.ty(args[0]) == ty => args[0],
            (V::Convert(from), ..) if from.integral() == lane && from.ty().is_integer() || from == lane => {
                self.vector(V::Resize, lane, ty, args)
            }
            (V::Convert(from), ..) if !converts_directly(from, lane) => self.convert_in_steps(from, lane, ty, args[0]),
            _ => return None,
        })
    }

    /// Java converts between floating point and the narrow integers by way of `int`.
    fn convert_in_steps(&mut self, from: Storage, to: Storage, ty: Type, vector: Value) -> Value {
        let lanes = ty.lanes(to).min(self.graph.ty(vector).lanes(from));
        if from != Storage::I64 && to != Storage::I64 {
            let ints = self.convert_lanes(from, Storage::I32, lanes, vector);
            return self.vector(VectorOp::Convert(Storage::I32), to, ty, &[ints]);
        }
        (0..lanes).fold(self.zero(ty), |result, index| {
            let scalar = self.vector(VectorOp::Extract(index as u8), from, from.ty(), &[vector]);
            let (scalar, index) = (self.convert(to.ty(), scalar), self.int(index as i32));
            self.with_lane(to, result, index, scalar)
        })
    }

    pub(crate) fn lanewise(&mut self, op: Lanewise, lane: Storage, args: &[Value]) -> Value {
        self.vector(VectorOp::Lanewise(op), lane, self.graph.ty(args[0]), args)
    }

    /// `vector op constant`, on integer lanes.
    pub(crate) fn lanewise_with(&mut self, op: Lanewise, lane: Storage, vector: Value, constant: i64) -> Value {
        let ty = self.graph.ty(vector);
        let other = if op.is_shift() { self.int(constant as i32) } else { self.splat(lane, ty, constant) };
        self.lanewise(op, lane, &[vector, other])
    }

    pub(crate) fn compare_lanes(&mut self, condition: Condition, lane: Storage, a: Value, b: Value) -> Value {
        self.vector(VectorOp::Compare(condition), lane, self.graph.ty(a), &[a, b])
    }

    pub(crate) fn blend(&mut self, lane: Storage, mask: Value, if_set: Value, if_clear: Value) -> Value {
        self.vector(VectorOp::Blend, lane, self.graph.ty(mask), &[mask, if_set, if_clear])
    }

    /// Converts the first lanes into the smallest vector that holds them.
    pub(crate) fn convert_lanes(&mut self, from: Storage, to: Storage, lanes: u32, vector: Value) -> Value {
        self.vector(VectorOp::Convert(from), to, Type::vector(to, lanes), &[vector])
    }

    /// Puts a scalar of any type in each lane, after converting it to the lane's.
    pub(crate) fn broadcast(&mut self, lane: Storage, ty: Type, scalar: Value) -> Value {
        let scalar = if self.graph.ty(scalar) == lane.ty() { scalar } else { self.convert(lane.ty(), scalar) };
        self.vector(VectorOp::Broadcast, lane, ty, &[scalar])
    }

    pub(crate) fn splat(&mut self, lane: Storage, ty: Type, constant: i64) -> Value {
        let scalar = self.integer(Type::Long, constant);
        self.broadcast(lane, ty, scalar)
    }

    /// The mask of the lanes whose numbers are in this order with an integer.
    pub(crate) fn lanes_where(&mut self, condition: Condition, lane: Storage, ty: Type, number: Value) -> Value {
        let lane = lane.integral();
        let (numbers, number) = (self.vector(VectorOp::Iota, lane, ty, &[]), self.broadcast(lane, ty, number));
        self.compare_lanes(condition, lane, numbers, number)
    }

    pub(crate) fn with_lane(&mut self, lane: Storage, vector: Value, index: Value, scalar: Value) -> Value {
        let ty = self.graph.ty(vector);
        let (chosen, scalar) = (self.lanes_where(Condition::Eq, lane, ty, index), self.broadcast(lane, ty, scalar));
        self.blend(lane, chosen, scalar, vector)
    }

    /// Loads `1 << shift` bytes into the start of a vector, whatever the storage of the access.
    pub(crate) fn load_bytes(&mut self, access: Access, address: &[Value], shift: u8) -> Value {
        let storage = Storage::of_bytes(shift);
        let loaded = self.load(Access { storage, ..access }, address);
        if storage.ty().is_vector() { loaded } else { self.broadcast(storage, Type::V64, loaded) }
    }

    pub(crate) fn store_bytes(&mut self, access: Access, address: &[Value], shift: u8, vector: Value) {
        let storage = Storage::of_bytes(shift);
        let op = if storage.ty().is_vector() { VectorOp::Resize } else { VectorOp::Extract(0) };
        let value = self.vector(op, storage, storage.ty(), &[vector]);
        self.store(Access { storage, ..access }, address, value);
    }

    /// The mask of the first lanes among so many `boolean`s.
    pub(crate) fn load_mask(&mut self, access: Access, address: &[Value], lane: Storage, lanes: u32) -> Value {
        let bytes = self.load_bytes(access, address, lanes.ilog2() as u8);
        let numbers = self.convert_lanes(Storage::U8, lane, lanes, bytes);
        let zero = self.zero(self.graph.ty(numbers));
        self.compare_lanes(if lane == Storage::I8 { Condition::Ne } else { Condition::Gt }, lane, numbers, zero)
    }

    pub(crate) fn store_mask(&mut self, access: Access, address: &[Value], lane: Storage, mask: Value) {
        let lanes = self.graph.ty(mask).lanes(lane);
        let bytes = self.convert_lanes(lane, Storage::I8, lanes, mask);
        let booleans = self.lanewise(Lanewise::Neg, Storage::I8, &[bytes]);
        self.store_bytes(access, address, lanes.ilog2() as u8, booleans);
    }

    /// The bits of a scalar in a lane, as the Vector API passes them.
    pub(crate) fn lane_to_bits(&mut self, scalar: Value) -> Value {
        let bits = match self.graph.ty(scalar) {
            Type::Float => self.unary(Unary::Bitcast, Type::Int, scalar),
            Type::Double => self.unary(Unary::Bitcast, Type::Long, scalar),
            _ => scalar,
        };
        if self.graph.ty(bits).is_wide() { bits } else { self.convert(Type::Long, bits) }
    }

    pub(crate) fn bits_to_lane(&mut self, lane: Storage, bits: Value) -> Value {
        let bits = if lane.ty().is_wide() { bits } else { self.convert(Type::Int, bits) };
        if lane.ty().is_floating() { self.unary(Unary::Bitcast, lane.ty(), bits) } else { bits }
    }

    pub(crate) fn box_vector(&mut self, class: ClassId, vector: Value) -> Value {
        self.numbered(Op::BoxVector(class), Type::Ref, &[vector], Stamp::exactly(class))
    }

    /// The object is of exactly this class.
    pub(crate) fn unbox_vector(&mut self, class: ClassId, object: Value) -> Value {
        if self.graph[object].op == Op::BoxVector(class) {
            return self.graph[object].args[0];
        }
        let ty = self.vm.vector_class(class).expect("the class of a vector").ty();
        self.numbered(Op::UnboxVector(class), ty, &[object], Stamp::Any)
    }
}
