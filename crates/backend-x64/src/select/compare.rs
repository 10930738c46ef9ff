//! Comparisons, and the instructions that consume one.

use compiler::ir::{self, Condition};
use regalloc::{Class, Operand};

use super::{Operands, Selector};
use crate::lir::{Combine, Compare, Inst, Source, Test, storage_width, width_of};
use asm_x64::encoder::{Alu, Flags};

impl Selector<'_> {
    pub(super) fn set(&mut self, condition: Condition, id: ir::Value) {
        let args = &self.graph[id].args;
        let mut operands = Operands::default();
        let test = self.test(condition, args[0], args[1], &mut operands);
        let dst = operands.add(Operand::output(self.value(id)));
        self.push(Inst::Set { test, dst }, operands);
    }

    pub(super) fn select(&mut self, condition: Condition, id: ir::Value) {
        let node = &self.graph[id];
        let mut operands = Operands::default();
        let test = self.test(condition, node.args[0], node.args[1], &mut operands);
        let (if_true, if_false) = (operands.input(self.value(node.args[2])), operands.input(self.value(node.args[3])));
        let output = Operand::output(self.value(id));
        // A test of two flags can only move in the value that either of them picks.
        let dst = operands.add(match (test.compare, test.holds) {
            (Compare::Floats, Flags::Eq) => output.reuse(if_true),
            (Compare::Floats, Flags::Ne) => output.reuse(if_false),
            _ => output.reuse_either(if_false, if_true),
        });
        self.push(Inst::Select { test, width: width_of(node.ty), dst, if_true, if_false }, operands);
    }

    pub(super) fn test(&mut self, condition: Condition, left: ir::Value, right: ir::Value, to: &mut Operands) -> Test {
        use Condition::*;
        let ty = self.graph.ty(left);
        let swap = if ty.is_floating() {
            // NaN sets the carry flag, so only "above" fails on it and only "below" holds.
            matches!(condition, Lt | Le | UGt | UGe)
        } else {
            self.graph.as_constant(left).is_some() && self.graph.as_constant(right).is_none()
        };
        let (condition, left, right) = if swap { (condition.swapped(), right, left) } else { (condition, left, right) };

        let holds = match condition {
            Eq | NoBits => Flags::Eq,
            Ne | AnyBits => Flags::Ne,
            Gt if ty.is_floating() => Flags::Above,
            Ge if ty.is_floating() => Flags::AboveEq,
            Lt => Flags::Lt,
            Le => Flags::Le,
            Gt => Flags::Gt,
            Ge => Flags::Ge,
            ULt => Flags::Below,
            ULe => Flags::BelowEq,
            UGt => Flags::Above,
            UGe => Flags::AboveEq,
            SumFits | ProductFits => Flags::NoOverflow,
            SumOverflows | ProductOverflows => Flags::Overflow,
        };
        let compare = match condition {
            _ if ty.is_floating() => Compare::Floats,
            NoBits | AnyBits => Compare::Bits,
            SumFits | SumOverflows => Compare::Result(Combine::Alu(Alu::Add), to.add(Operand::temp(Class::General))),
            ProductFits | ProductOverflows => Compare::Result(Combine::Multiply, to.add(Operand::temp(Class::General))),
            _ => Compare::Integers,
        };
        let width = match self.graph[left].op.access() {
            Some(access) if self.folding.is_folded(left) => storage_width(access.storage),
            _ => width_of(ty),
        };
        let (left, right) = match (self.value_or_memory(left), self.source(right)) {
            (left, right @ Source::Immediate(_)) => (to.any(left), to.any(right)),
            (left @ Source::Memory(_), right) => (to.any(left), to.not_in_slot(right)),
            (left, right) => (to.not_in_slot(left), to.any(right)),
        };
        Test { compare, width, left, right, holds }
    }
}
