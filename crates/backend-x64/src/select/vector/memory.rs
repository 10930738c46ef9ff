//! The loads and stores of chosen lanes.

use asm_x64::encoder::Vex;
use compiler::ir::{self, Access, Op, Type};
use regalloc::{Class, Operand, Value};

use super::Shape;
use crate::lir::{Inst, Source, Tail, length_of};
use crate::select::{Operands, Selector};

impl Selector<'_> {
    pub(in crate::select) fn masked_access(&mut self, access: Access, id: ir::Value) {
        let node = &self.graph[id];
        let (mask, data) = (self.value(node.args[node.args.len() - 1]), self.value(node.args[access.operands()]));
        let of = Shape { ty: self.ty(mask), lane: access.storage };
        // The instruction has lanes beyond those of the smallest vector.
        let (mask, place) = (self.resize(Type::V128, mask), self.place(access, id));
        let loaded = match node.op {
            Op::LoadMasked(_) => self.op2(of.either(Vex::VPMASKMOVD, Vex::VPMASKMOVQ), of, mask, Source::Memory(place)),
            Op::Gather(_) => {
                let start = self.temporary(Type::Long, |this, dst| this.sum(dst, place));
                self.temporary(of.ty, |this, dst| this.gather(of, dst, [start, data, mask]))
            }
            _ => {
                let op = of.either(Vex::VPMASKMOVD_STORE, Vex::VPMASKMOVQ_STORE).on(length_of(of.ty));
                let mut operands = Operands::default();
                let (first, second) = (operands.input(data), Some(operands.input(mask)));
                let last = Source::Memory(operands.place(place));
                return self.push(Inst::Vex { op, first, second, last, tail: Tail::Nothing }, operands);
            }
        };
        self.define(id, loaded);
    }

    fn gather(&mut self, of: Shape, dst: Value, inputs: [Value; 3]) {
        let mut operands = Operands::default();
        let [start, indices, mask] = inputs.map(|input| operands.input(input));
        let (pending, dst) = (operands.add(Operand::temp(Class::Float)), operands.add(Operand::output(dst).early()));
        self.push(
            Inst::Gather { lane: of.lane, length: length_of(of.ty), dst, start, indices, mask, pending },
            operands,
        );
    }
}
