//! Comparisons, and the instructions that consume one.

use asm_a64::reg::ZR;
use asm_a64::{Alu, Cond, Op};
use compiler::ir::{self, Condition};

use super::Selector;
use crate::lir::{Form, Inst, Test, width_of};

/// NaN sets the carry and overflow flags, which the conditions on floating point are chosen for.
fn flags(condition: Condition, is_floating: bool) -> Cond {
    use Condition::*;
    match (condition, is_floating) {
        (Eq | NoBits, _) => Cond::Eq,
        (Ne | AnyBits, _) => Cond::Ne,
        (Gt, _) => Cond::Gt,
        (Ge, _) => Cond::Ge,
        (UGt, _) => Cond::Hi,
        (UGe, _) => Cond::Hs,
        (Lt, false) | (ULt, true) => Cond::Lt,
        (Le, false) | (ULe, true) => Cond::Le,
        (ULt, false) | (Lt, true) => Cond::Lo,
        (ULe, false) | (Le, true) => Cond::Ls,
        (SumFits | ProductFits, _) => Cond::Vc,
        (SumOverflows | ProductOverflows, _) => Cond::Vs,
    }
}

impl Selector<'_> {
    /// A comparison's value, or a choice by one.
    pub(super) fn choose(&mut self, condition: Condition, id: ir::Value) {
        let node = &self.graph[id];
        let test = self.test(condition, [node.args[0], node.args[1]]);
        let inst = match node.args[2..] {
            [if_true, if_false] => {
                let choices = [if_true, if_false].map(|choice| self.read_unless_zero(choice));
                Inst::Select { test, width: width_of(node.ty), dst: self.write(id), choices }
            }
            _ => Inst::Set { test, dst: self.write(id) },
        };
        self.push(inst);
    }

    pub(super) fn test(&mut self, condition: Condition, [left, right]: [ir::Value; 2]) -> Test {
        use Condition::*;
        let swaps = self.graph.as_constant(left).is_some() && self.graph.as_constant(right).is_none();
        let (condition, left, right) =
            if swaps { (condition.swapped(), right, left) } else { (condition, left, right) };
        let (ty, constant) = (self.graph.ty(left), self.graph.as_constant(right));
        let (width, value, is_zero) = (width_of(ty), self.read(left), constant == Some(ir::Constant::zero(ty)));
        let known = self.graph.as_integer(right);
        let mask = known.map_or(0, |mask| mask as u64 & u64::MAX >> (64 - width.bits()));
        let (op, immediate) = match condition {
            _ if ty.is_floating() => (Op::fcmp(width), is_zero.then_some(Op::fcmp_zero(width))),
            Eq | Ne if is_zero => return Test::Zero { width, value, is_zero: condition == Eq },
            Lt | Ge if is_zero => return Test::Bit { bit: width.bits() - 1, value, is_set: condition == Lt },
            NoBits | AnyBits if mask.is_power_of_two() => {
                return Test::Bit { bit: mask.ilog2(), value, is_set: condition == AnyBits };
            }
            ProductFits | ProductOverflows => {
                return Test::Product {
                    width,
                    factors: [value, self.read(right)],
                    overflows: condition == ProductOverflows,
                };
            }
            _ => {
                let alu = match condition {
                    NoBits | AnyBits => Alu::Ands,
                    SumFits | SumOverflows => Alu::Adds,
                    _ => Alu::Subs,
                };
                (Op::alu(alu, width).d(ZR), known.and_then(|it| Op::immediate(alu, width, it)).map(|op| op.d(ZR)))
            }
        };
        let fields = [None, Some(value), immediate.is_none().then(|| self.read(right)), None];
        Test::Flags(Form { op: immediate.unwrap_or(op), fields }, flags(condition, ty.is_floating()))
    }
}
