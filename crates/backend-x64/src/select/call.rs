//! Both ends of the calling convention, and polls.

use abi::{Convention, REGISTER_ARGUMENTS, RuntimeCall};
use compiler::ir::{self, Constant, Storage, Type};
use compiler::record::Symbol;
use regalloc::{Effects, Operand, Register, RegisterSet, Value};
use smallvec::SmallVec;

use super::{Operands, Selector, register};

use crate::lir::{Base, Fetch, Immediate, Inst, Place, Source, Transform, argument_offset, width_of};
use asm_x64::encoder::Gpr;

fn argument_word(position: usize) -> Place<Value> {
    Place::at(Base::Thread, argument_offset(position))
}

fn bits_type(ty: Type) -> Type {
    if ty.is_wide() { Type::Long } else { Type::Int }
}

impl Selector<'_> {
    pub(super) fn receive_arguments(&mut self, params: &[ir::Value]) {
        let mut operands = Operands::default();
        let mut floats = SmallVec::<[(Value, Value); REGISTER_ARGUMENTS]>::new();
        for (&param, gpr) in params.iter().zip(Gpr::ARGUMENTS) {
            if self.folding.is_used(param) {
                let (ty, mut value) = (self.graph.ty(param), self.value(param));
                if ty.is_floating() {
                    let bits = self.add_value(bits_type(ty), None);
                    floats.push((std::mem::replace(&mut value, bits), bits));
                }
                operands.add(Operand::output(value).fixed(register(gpr)));
            }
        }
        self.push(Inst::Marker, operands);
        for (value, bits) in floats {
            self.transform(Transform::BitsToFloat, width_of(self.ty(value)), value, Source::Value(bits));
        }
        for (position, &param) in params.iter().enumerate().skip(REGISTER_ARGUMENTS) {
            if self.folding.is_used(param) {
                let (ty, value) = (self.graph.ty(param), self.value(param));
                self.transform(Transform::Copy, width_of(ty), value, Source::Memory(argument_word(position)));
            }
        }
    }

    /// The node's value as calls pass it: in a general register.
    pub(super) fn bits(&mut self, node: ir::Value) -> Value {
        match (self.graph.as_constant(node), self.graph.ty(node)) {
            (Some(Constant::Float(bits)), _) => self.constant(Constant::Int(bits as i32)),
            (Some(Constant::Double(bits)), _) => self.constant(Constant::Long(bits as i64)),
            (_, ty) if ty.is_floating() => {
                let src = Source::Value(self.value(node));
                self.temporary(bits_type(ty), |this, dst| {
                    this.transform(Transform::BitsFromFloat, width_of(ty), dst, src)
                })
            }
            _ => self.value(node),
        }
    }

    pub(super) fn call(&mut self, id: ir::Value) {
        let node = &self.graph[id];
        let (mut operands, (callee, convention, args)) = (Operands(self.keep_state_alive(id)), self.callee(id));
        if callee.is_none() {
            operands.add(Operand::input(self.value(node.args[0])).fixed(register(Gpr::RAX)));
        }
        let registers = if convention == Convention::Java { &Gpr::ARGUMENTS[..] } else { &[] };
        for (position, &arg) in args.iter().enumerate().skip(registers.len()) {
            let src = match self.immediate(arg) {
                // The store would extend the sign of a 32-bit value. Links are never negative.
                Some(immediate @ (Immediate::Known(0..) | Immediate::Relocated(Symbol::Class(_)))) => {
                    Source::Immediate(immediate)
                }
                _ => Source::Value(self.bits(arg)),
            };
            self.store_at(Storage::I64, argument_word(position), src);
        }
        for (&arg, &gpr) in args.iter().zip(registers) {
            operands.add(Operand::input(self.bits(arg)).fixed(register(gpr)));
        }

        let mut fetch = Fetch::Nothing;
        if self.folding.is_used(id) {
            let (output, width) = (Operand::output(self.value(id)), width_of(node.ty));
            if convention == Convention::Preserving {
                fetch = Fetch::FromThread(width);
                operands.add(output);
            } else if node.ty.is_floating() {
                fetch = Fetch::FloatFromRax(width);
                operands.add(output);
            } else {
                operands.add(output.fixed(register(Gpr::RAX)));
            }
        }
        self.push_call(Inst::Call { callee, node: id, fetch }, id, &operands.0);
    }

    /// C takes its vectors in the first registers, and returns one in the very first.
    pub(super) fn call_vector(&mut self, id: ir::Value) {
        let (mut operands, args) = (Operands::default(), &self.graph[id].args);
        operands.add(Operand::input(self.value(args[0])).fixed(register(Gpr::RAX)));
        for (number, &vector) in (0..).zip(&args[1..]) {
            operands.add(Operand::input(self.value(vector)).fixed(Register::float(number)));
        }
        operands.add(Operand::output(self.value(id)).fixed(Register::float(0)));
        self.program.calls = true;
        self.push_with(Inst::CallC, &operands.0, Effects { clobbers: RegisterSet::ALL, safepoint: false });
    }

    pub(super) fn poll(&mut self, call: RuntimeCall, id: ir::Value) {
        self.program.calls = true;
        let operands = self.keep_state_alive(id);
        self.push_with(Inst::Poll { call, node: id }, &operands, Effects::SAFEPOINT);
    }
}
