//! Jumps, branches, switches, calls and polls.

use abi::{RuntimeCall, ThreadLocal, metadata};
use compiler::ir::{self, Exit, State};
use compiler::record::{Home, Resumption, Snapshot, Symbol};
use regalloc::{Block, Location, Register, Slot};

use super::data::needs_parity;
use super::{Emitter, SlowPoll, flow};
use crate::fold::frame_values;
use crate::lir::{Callee, Fetch, Test, argument_offset};
use asm_x64::encoder::Width::{Dword, Qword};
use asm_x64::encoder::{Address, Alu, Flags, Gpr, Label, Vex, Xmm};

/// Up to this many cases are tried one by one.
const FEW_CASES: usize = 4;
/// Processors predict a few comparisons better than one indirect jump, so a table needs this many cases.
const TABLE_CASES: usize = 10;
/// A jump table may have this many entries for each case.
const TABLE_SPARSENESS: i64 = 4;
/// A case is tried ahead of the others if it takes more than this share of what comes to it.
const LIKELY_CASE: f32 = 0.5;

/// The cases to try first, in order. Each is the only one for its target.
fn likely_cases(switch: &ir::Switch) -> Vec<(i32, u32)> {
    let (mut likely, mut remaining) = (Vec::new(), 1.0);
    let share = |case: &(i32, u32)| switch.probabilities[case.1 as usize];
    while likely.len() < FEW_CASES
        && let Some(case) = switch.cases.iter().find(|it| share(it) > LIKELY_CASE * remaining && !likely.contains(*it))
        && switch.cases.iter().filter(|other| other.1 == case.1).count() == 1
    {
        likely.push(*case);
        remaining -= share(case);
    }
    likely
}

impl Emitter<'_> {
    pub(super) fn jump(&mut self, target: Block) {
        if self.next != Some(self.flow.destination(target)) {
            self.code.jump(self.label(target));
        }
    }

    pub(super) fn jump_or_copy(&mut self, target: Block) {
        let target = self.flow.destination(target);
        let function = &self.program.function;
        // A copy costs more bytes than a jump, so it must save a jump often: in a loop, or on a common way out.
        let is_hot = self.frequency >= 0.25 * function.frequency(target).max(1.0);
        if self.next != Some(target) && is_hot && flow::is_copied(self.program, self.allocation, target) {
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
        let frequency = |block| self.program.function.frequency(block);
        let swap = self.next == Some(if_true)
            || (self.next != Some(if_false) && frequency(targets[1]) > frequency(targets[0]));
        let (condition, taken, other) =
            if swap { (test.holds.negate(), if_false, if_true) } else { (test.holds, if_true, if_false) };
        self.code.jump_if(condition, self.label(taken));
        self.jump(other);
    }

    pub(super) fn switch(&mut self, block: ir::Block, targets: &[Block]) {
        let Exit::Switch(switch) = &self.graph[block].exit else { unreachable!("{block} ends in a switch") };
        let likely = likely_cases(switch);
        let labelled = |&(key, index): &(i32, u32)| (key, self.label(targets[index as usize]));
        let first: Vec<_> = likely.iter().map(labelled).collect();
        let cases: Vec<_> = switch.cases.iter().filter(|case| !likely.contains(case)).map(labelled).collect();
        self.try_each(&first);
        self.search(&cases, self.label(targets[0]));
    }

    fn try_each(&mut self, cases: &[(i32, Label)]) {
        for &(case, target) in cases {
            self.code.alu_immediate(Alu::Cmp, Dword, self.gpr(0), case);
            self.code.jump_if(Flags::Eq, target);
        }
    }

    /// Halves the cases until they are few or dense.
    fn search(&mut self, cases: &[(i32, Label)], default: Label) {
        let key = self.gpr(0);
        if cases.len() <= FEW_CASES {
            self.try_each(cases);
            return self.code.jump(default);
        }
        let span = i64::from(cases[cases.len() - 1].0) - i64::from(cases[0].0) + 1;
        if cases.len() >= TABLE_CASES && span <= TABLE_SPARSENESS * cases.len() as i64 {
            return self.jump_table(cases, span as usize, default);
        }
        let (below, rest) = cases.split_at(cases.len() / 2);
        let upper_half = self.code.label();
        self.code.alu_immediate(Alu::Cmp, Dword, key, rest[0].0);
        self.code.jump_if(Flags::Ge, upper_half);
        self.search(below, default);
        self.code.bind(upper_half);
        self.search(rest, default);
    }

    fn jump_table(&mut self, cases: &[(i32, Label)], span: usize, default: Label) {
        let (mut index, offset, start) = (self.gpr(0), self.gpr(1), self.gpr(2));
        let first = cases[0].0;
        let mut entries = vec![default; span];
        cases.iter().for_each(|&(key, target)| entries[key.abs_diff(first) as usize] = target);
        let table = self.code.label();
        self.tables.push((table, entries));

        if first != 0 {
            self.code.lea(Dword, offset, Address::at(index, first.wrapping_neg()));
            index = offset;
        }
        self.code.alu_immediate(Alu::Cmp, Dword, index, span as i32);
        self.code.jump_if(Flags::AboveEq, default);
        self.code.lea(Qword, start, table);
        self.code.sign_extend(Qword, Dword, offset, Address::indexed(start, index, 2, 0));
        self.code.alu(Alu::Add, Qword, offset, start);
        self.code.jump_indirect(offset);
    }

    pub(super) fn call(
        &mut self,
        inst: regalloc::Inst,
        callee: Callee,
        node: ir::Value,
        fetch: Fetch,
        landing_pad: Option<Label>,
    ) {
        let state = self.graph[node].state;
        state.inspect(|&state| self.note_position(state, false));
        let saved = self.saved_vectors(inst);
        self.transfer_vectors(Vex::VMOVDQU_STORE, &saved);
        self.end_wide_vectors(inst);
        match callee {
            Callee::Direct(target) => {
                self.code.call_relocated();
                self.relocate(target);
            }
            Callee::EntryCell => {
                let cell = Address::indexed(Gpr::BASE, Gpr::RAX, 0, metadata::method::ENTRY as i32);
                self.code.mov(Dword, Gpr::R10, cell);
                self.code.alu(Alu::Add, Qword, Gpr::R10, Gpr::BASE);
                self.code.call_indirect(Gpr::R10);
            }
        }
        if let Some(state) = state {
            let snapshot = self.snapshot(state, Resumption::of(&self.graph[node]), &saved);
            self.stack_maps
                .call(self.graph, self.code.mark(), state, self.allocation.references(inst), landing_pad)
                .snapshot = snapshot;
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

    /// Reads the homes of a state's values off the call's leading operands, if it has such.
    fn snapshot(&self, state: State, resumption: Resumption, saved: &[(Register, Slot)]) -> Option<Snapshot> {
        self.graph.states[state].values.as_ref()?;
        let home = |(value, &location)| match location {
            Location::Register(register) if self.graph.ty(value).is_vector() => {
                let (_, slot) = saved.iter().find(|it| it.0 == register).expect("a live vector is saved");
                (value, Home::Slot(self.graph.ty(value), slot.index() as u16))
            }
            Location::Register(register) => (value, Home::Register(self.graph.ty(value), register.number())),
            Location::Slot(slot) => (value, Home::Slot(self.graph.ty(value), slot.index() as u16)),
            Location::Constant => unreachable!("{value} is no constant"),
        };
        let homes = frame_values(self.graph, Some(state)).into_iter().zip(self.locations.iter()).map(home).collect();
        Some(Snapshot { state, homes, resumption })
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
            self.call(inst, Callee::Direct(Symbol::Runtime(call)), node, Fetch::Nothing, landing_pad);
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

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;

    use super::*;

    #[test]
    fn tries_first_the_cases_that_take_most_of_what_is_left() {
        let likely = |probabilities: [f32; 4]| {
            let (value, cases) = (ir::Value::new(0), vec![(10, 1), (20, 2), (30, 3), (40, 3)]);
            likely_cases(&ir::Switch { value, cases, targets: Vec::new(), probabilities: probabilities.into() })
        };
        assert_eq!(likely([0.05, 0.2, 0.7, 0.05]), [(20, 2), (10, 1)]);
        assert_eq!(likely([0.25; 4]), []);
        assert_eq!(likely([0.0, 0.1, 0.1, 0.8]), []);
    }
}
