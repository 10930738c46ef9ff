//! Both ends of the calling convention, and polls.

use abi::{Convention, RuntimeCall};
use asm_a64::reg::{ARGUMENTS, RESULT};
use asm_a64::{Op, Transfer};
use backend::{Base, Index, Place, argument_offset};
use compiler::ir::{self, Constant, Type};
use regalloc::{Effects, Operand, Register, RegisterSet, Value};

use super::Selector;
use crate::lir::{Fetch, Form, Inst, transfer_of, width_of};

fn bits_type(ty: Type) -> Type {
    if ty.is_wide() { Type::Long } else { Type::Int }
}

fn passed(value: Value, register: u8) -> Operand {
    Operand::input(value).fixed(Register::general(register))
}

impl Selector<'_> {
    fn access_argument(&mut self, transfer: Transfer, register: Index, position: usize) {
        let place = Place::at(Base::Thread, argument_offset(position));
        self.push(Inst::Access { transfer, register: Some(register), place, is_plain: true });
    }

    pub(super) fn receive_arguments(&mut self, params: &[ir::Value]) {
        let mut floats = Vec::new();
        for (&param, register) in params.iter().zip(ARGUMENTS) {
            if self.folding.is_used(param) {
                let ty = self.graph.ty(param);
                let value =
                    if ty.is_floating() { self.to.add_value(bits_type(ty), None) } else { self.to.value(param) };
                floats.extend(ty.is_floating().then_some((param, ty, value)));
                self.add(Operand::output(value).fixed(Register::general(register)));
            }
        }
        self.push(Inst::Marker);
        for (param, ty, bits) in floats {
            self.define(param, |this| this.op(Op::bits_to_float(width_of(ty)), ty, &[bits]));
        }
        for (position, &param) in params.iter().enumerate().skip(ARGUMENTS.len()) {
            if self.folding.is_used(param) {
                let dst = self.write(param);
                self.access_argument(transfer_of(Transfer::load, self.graph.ty(param)), dst, position);
            }
        }
    }

    /// The node's value as calls pass it: in a general register.
    pub(super) fn bits(&mut self, node: ir::Value) -> Value {
        match (self.graph.as_constant(node), self.graph.ty(node)) {
            (Some(Constant::Float(bits)), _) => self.to.constant(Constant::Int(bits as i32)),
            (Some(Constant::Double(bits)), _) => self.to.constant(Constant::Long(bits as i64)),
            (_, ty) => match self.to.value(node) {
                float if ty.is_floating() => self.op(Op::bits_from_float(width_of(ty)), bits_type(ty), &[float]),
                value => value,
            },
        }
    }

    pub(super) fn call(&mut self, id: ir::Value) {
        let (node, (callee, convention, args)) = (&self.graph[id], self.to.callee(id));
        let registers = if convention == Convention::Java { &ARGUMENTS[..] } else { &[] };
        for (position, &arg) in args.iter().enumerate().skip(registers.len()) {
            let bits = self.bits(arg);
            let src = self.input(bits);
            self.access_argument(Transfer::store(3), src, position);
        }
        let mut operands = self.to.keep_state_alive(id);
        operands.extend(callee.is_none().then(|| passed(self.to.value(node.args[0]), RESULT)));
        operands.extend(args.iter().zip(registers).map(|(&arg, &register)| passed(self.bits(arg), register)));
        let fetch = match convention {
            _ if !self.folding.is_used(id) => None,
            Convention::Preserving => Some(Fetch::FromThread(node.ty)),
            Convention::Java if node.ty.is_floating() => Some(Fetch::FloatFromResult(width_of(node.ty))),
            Convention::Java => Some(Fetch::Nothing),
        };
        operands.extend(fetch.map(|fetch| match (fetch, Operand::output(self.to.value(id))) {
            (Fetch::Nothing, output) => output.fixed(Register::general(RESULT)),
            (_, output) => output,
        }));
        self.to.push_call(Inst::Call { callee, node: id, fetch: fetch.unwrap_or(Fetch::Nothing) }, id, &operands);
    }

    /// C takes its vectors in the first registers, and returns one in the very first.
    pub(super) fn call_vector(&mut self, id: ir::Value) {
        let args = &self.graph[id].args;
        let mut operands = vec![passed(self.to.value(args[0]), RESULT)];
        let vectors = args[1..].iter().zip(0..);
        operands.extend(vectors.map(|(&it, number)| Operand::input(self.to.value(it)).fixed(Register::float(number))));
        operands.push(Operand::output(self.to.value(id)).fixed(Register::float(0)));
        self.to.program.calls = true;
        let call = Inst::Plain(Form { op: Op::BLR.n(RESULT), fields: [None; 4] });
        self.to.push_with(call, &operands, Effects::clobbering(RegisterSet::ALL));
    }

    pub(super) fn poll(&mut self, call: RuntimeCall, id: ir::Value) {
        self.to.program.calls = true;
        let operands = self.to.keep_state_alive(id);
        self.to.push_with(Inst::Poll { call, node: id }, &operands, Effects::SAFEPOINT);
    }
}
