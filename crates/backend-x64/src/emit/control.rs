//! Jumps, branches, switches, calls and polls.

use abi::{RuntimeCall, ThreadLocal, metadata};
use backend::switch::{self, Jumps};
use backend::{Flow, Safepoint};
use compiler::ir::{self, Exit};
use compiler::record::Symbol;
use regalloc::Block;

use super::data::needs_parity;
use super::{Emitter, SlowPoll};
use crate::lir::{Fetch, Test, argument_offset};
use asm_x64::encoder::Width::{Dword, Qword};
use asm_x64::encoder::{Address, Alu, Flags, Gpr, Label, Vex, Xmm};

impl Emitter<'_> {
    pub(super) fn jump(&mut self, target: Block) {
        if self.next != Some(self.flow.destination(target)) {
            self.code.jump(self.label(target));
        }
    }

    pub(super) fn jump_or_copy(&mut self, target: Block) {
        let target = self.flow.destination(target);
        if self.next != Some(target) && Flow::copies(self.program, self.allocation, self.current, target) {
            self.block(target);
        } else {
            self.jump(target);
        }
    }

    pub(super) fn branch(&mut self, test: Test, targets: [Block; 2]) {
        self.test(test);
        let [if_true, if_false] = targets.map(|target| self.flow.destination(target));
        if needs_parity(test) {
            self.code.jump_if(Flags::Parity, self.label(if test.holds == Flags::Ne { if_true } else { if_false }));
        }
        let swap = self.flow.negates(&self.program.function, targets, self.next);
        let (condition, taken, other) =
            if swap { (test.holds.negate(), if_false, if_true) } else { (test.holds, if_true, if_false) };
        self.code.jump_if(condition, self.label(taken));
        self.jump(other);
    }

    pub(super) fn switch(&mut self, block: ir::Block, targets: &[Block]) {
        let Exit::Switch(switch) = &self.graph[block].exit else { unreachable!("{block} ends in a switch") };
        let targets: Vec<_> = targets.iter().map(|&target| self.label(target)).collect();
        switch::dispatch(self, switch, &targets);
    }

    pub(super) fn call(
        &mut self,
        inst: regalloc::Inst,
        callee: Option<Symbol>,
        node: ir::Value,
        fetch: Fetch,
        landing_pad: Option<Label>,
    ) {
        let state = self.graph[node].state;
        state.inspect(|&state| self.recorder.position(self.code.mark(), state, false));
        let saved = self.program.saved_vectors(self.allocation, inst);
        self.transfer_vectors(Vex::VMOVDQU_STORE, &saved);
        self.end_wide_vectors(inst);
        match callee {
            Some(target) => {
                self.code.call_relocated();
                self.relocate(target);
            }
            None => {
                let cell = Address::indexed(Gpr::BASE, Gpr::RAX, 0, metadata::method::ENTRY as i32);
                self.code.mov(Dword, Gpr::R10, cell);
                self.code.alu(Alu::Add, Qword, Gpr::R10, Gpr::BASE);
                self.code.call_indirect(Gpr::R10);
            }
        }
        if state.is_some() {
            let (locations, references) = (self.locations, self.allocation.references(inst));
            self.recorder
                .call(self.code.mark(), Safepoint { node, locations, references, saved_vectors: &saved, landing_pad });
        }
        if !self.graph[node].op.never_returns() {
            self.transfer_vectors(Vex::VMOVDQU, &saved);
        }
        // The result is the last operand. A state may have more values than an `Index` can count.
        let result = || self.locations.last().and_then(|it| it.register()).expect("the result's register").number();
        match fetch {
            Fetch::Nothing => {}
            Fetch::FloatFromRax(width) => self.code.bits_to_xmm(width, Xmm(result()), Gpr::RAX),
            Fetch::FromThread(width) => {
                self.code.mov(width, Gpr(result()), Address::at(Gpr::THREAD, argument_offset(0)));
            }
        }
    }

    pub(super) fn poll(
        &mut self,
        inst: regalloc::Inst,
        call: RuntimeCall,
        node: ir::Value,
        landing_pad: Option<Label>,
    ) {
        let (entry, resume) = (self.code.label(), self.code.label());
        self.code.alu(Alu::Cmp, Qword, Gpr::RSP, Address::at(Gpr::THREAD, ThreadLocal::PollLimit.offset() as i32));
        self.code.jump_if(Flags::BelowEq, entry);
        self.code.bind(resume);
        self.polls.push(SlowPoll { entry, resume, call, node, inst, landing_pad });
    }

    pub(super) fn slow_polls(&mut self) {
        for SlowPoll { entry, resume, call, node, inst, landing_pad } in std::mem::take(&mut self.polls) {
            self.code.bind(entry);
            self.locations = self.allocation.locations(&self.program.function, inst);
            self.call(inst, Some(Symbol::Runtime(call)), node, Fetch::Nothing, landing_pad);
            self.code.jump(resume);
        }
    }

    /// See [`compiler::record::Record::deoptimization_entry`].
    pub(super) fn deoptimization_entry(&mut self) -> Label {
        let entry = self.code.label();
        self.code.bind(entry);
        self.code.store(Qword, Address::at(Gpr::THREAD, argument_offset(0)), Gpr::RAX);
        self.code.call_relocated();
        self.relocate(Symbol::Runtime(RuntimeCall::Deoptimize));
        self.code.trap();
        entry
    }
}

/// The operands are the key and two temporaries.
impl Jumps for Emitter<'_> {
    type Label = Label;

    fn new_label(&mut self) -> Label {
        self.code.label()
    }

    fn bind(&mut self, label: Label) {
        self.code.bind(label);
    }

    fn always(&mut self, target: Label) {
        self.code.jump(target);
    }

    fn if_equal(&mut self, case: i32, target: Label) {
        self.code.alu_immediate(Alu::Cmp, Dword, self.gpr(0), case);
        self.code.jump_if(Flags::Eq, target);
    }

    fn if_at_least(&mut self, case: i32, target: Label) {
        self.code.alu_immediate(Alu::Cmp, Dword, self.gpr(0), case);
        self.code.jump_if(Flags::Ge, target);
    }

    fn through_table(&mut self, first: i32, entries: Vec<Label>, default: Label) {
        let (mut index, offset, start, table) = (self.gpr(0), self.gpr(1), self.gpr(2), self.code.label());
        if first != 0 {
            self.code.lea(Dword, offset, Address::at(index, first.wrapping_neg()));
            index = offset;
        }
        self.code.alu_immediate(Alu::Cmp, Dword, index, entries.len() as i32);
        self.code.jump_if(Flags::AboveEq, default);
        self.code.lea(Qword, start, table);
        self.code.sign_extend(Qword, Dword, offset, Address::indexed(start, index, 2, 0));
        self.code.alu(Alu::Add, Qword, offset, start);
        self.code.jump_indirect(offset);
        self.tables.push((table, entries));
    }
}
