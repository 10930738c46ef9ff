//! Tests, jumps, switches, calls and polls.

use abi::frame::MIN_SIZE;
use abi::{RuntimeCall, ThreadLocal};
use asm_a64::Width::{W, X};
use asm_a64::reg::{IP0, IP1, RESULT, SP, THREAD, ZR};
use asm_a64::{Address, Alu, Cond, Extend, Label, Op, Shift, Transfer};
use backend::switch::{self, Jumps};
use backend::{Flow, Safepoint, argument_offset};
use compiler::ir::{self, Exit, Type};
use compiler::record::Symbol;
use regalloc::{Block, Register, Slot};

use super::moves::slot_address;
use super::{Datum, Emitter};
use crate::lir::{Fetch, Test, transfer_of};

/// Where a call that keeps the registers has its result.
const FIRST_ARGUMENT: Address = Address::at(THREAD, argument_offset(0));

/// The out-of-line half of a poll.
pub(super) struct SlowPoll {
    entry: Label,
    resume: Label,
    call: RuntimeCall,
    node: ir::Value,
    inst: regalloc::Inst,
    pad: Option<Label>,
}

impl Emitter<'_> {
    pub(super) fn jump(&mut self, target: Block) {
        if self.next != Some(self.flow.destination(target)) {
            self.code.jump(self.label(target));
        }
    }

    pub(super) fn jump_or_copy(&mut self, target: Block) {
        match self.flow.destination(target) {
            target if self.next == Some(target) => {}
            target if Flow::copies(self.program, self.allocation, self.current, target) => self.block(target),
            target => self.jump(target),
        }
    }

    /// Sets the flags, and returns those that mean it holds.
    pub(super) fn test(&mut self, test: Test) -> Cond {
        let is_unequal = match test {
            Test::Flags(form, holds) => {
                self.form(form);
                return holds;
            }
            Test::Zero { width, value, is_zero } => {
                self.code.alu_constant(Alu::Subs, width, ZR, self.register(value), 0);
                !is_zero
            }
            Test::Bit { bit, value, is_set } => {
                self.code.alu_constant(Alu::Ands, X, ZR, self.register(value), 1 << bit);
                is_set
            }
            Test::Product { width, factors, overflows } => {
                let [a, b] = factors.map(|factor| self.register(factor));
                let steps: &[Op] = match width {
                    W => &[Op::SMULL.d(IP0).n(a).m(b), Op::extended(Alu::Subs, Extend::Sxtw, 0).d(ZR).n(IP0).m(IP0)],
                    X => &[
                        Op::mul(X).d(IP0).n(a).m(b),
                        Op::SMULH.d(IP1).n(a).m(b),
                        Op::shifted(Alu::Subs, X, Shift::Asr, 63).d(ZR).n(IP1).m(IP0),
                    ],
                };
                steps.iter().for_each(|&step| self.code.put(step));
                overflows
            }
        };
        if is_unequal { Cond::Ne } else { Cond::Eq }
    }

    pub(super) fn branch(&mut self, test: Test, targets: [Block; 2]) {
        let negates = self.flow.negates(&self.program.function, targets, self.next);
        let taken = self.label(targets[usize::from(negates)]);
        match test {
            Test::Zero { width, value, is_zero } => {
                self.code.jump_if_zero(is_zero != negates, width, self.register(value), taken);
            }
            Test::Bit { bit, value, is_set } if self.tests_bits => {
                self.code.jump_if_bit(is_set != negates, bit, self.register(value), taken);
            }
            _ => {
                let holds = self.test(test);
                self.code.jump_if(if negates { holds.negate() } else { holds }, taken);
            }
        }
        self.jump(targets[usize::from(!negates)]);
    }

    pub(super) fn switch(&mut self, block: ir::Block, targets: &[Block]) {
        let Exit::Switch(cases) = &self.graph[block].exit else { unreachable!("{block} ends in a switch") };
        switch::dispatch(self, cases, &Vec::from_iter(targets.iter().map(|&target| self.label(target))));
    }

    fn call_symbol(&mut self, symbol: Symbol) {
        self.recorder.relocate(self.code.size(), symbol, 0);
        self.code.put(Op::BL);
    }

    fn transfer_vectors(&mut self, kind: fn(u8) -> Transfer, saved: &[(Register, Slot)]) {
        for &(register, slot) in saved {
            self.code.access_or_join(transfer_of(kind, Type::V128), register.number(), slot_address(slot));
        }
    }

    pub(super) fn call(
        &mut self,
        inst: regalloc::Inst,
        callee: Option<Symbol>,
        node: ir::Value,
        fetch: Fetch,
        pad: Option<Label>,
    ) {
        let (state, saved_vectors) = (self.graph[node].state, &self.program.saved_vectors(self.allocation, inst));
        state.inspect(|&state| self.recorder.position(self.code.mark(), state, false));
        if self.frame_size == 0 {
            self.enter_frame(MIN_SIZE);
        }
        self.transfer_vectors(Transfer::store, saved_vectors);
        match callee {
            Some(symbol) => self.call_symbol(symbol),
            None => self.code.through_entry_cell(Op::BLR),
        }
        if state.is_some() {
            let (locations, references) = (self.locations, self.allocation.references(inst));
            self.recorder
                .call(self.code.size(), Safepoint { node, locations, references, saved_vectors, landing_pad: pad });
        }
        if self.frame_size == 0 {
            self.recorder.frame_size(self.code.size(), 0);
        }
        if !self.graph[node].op.never_returns() {
            self.transfer_vectors(Transfer::load, saved_vectors);
        }
        // The result is the last operand. A state may have more values than an `Index` can count.
        match (fetch, self.locations.last().and_then(|it| it.register()).map_or(0, Register::number)) {
            (Fetch::Nothing, _) => {}
            (Fetch::FloatFromResult(width), result) => self.code.put(Op::bits_to_float(width).d(result).n(RESULT)),
            (Fetch::FromThread(ty), result) => {
                self.code.access(transfer_of(Transfer::load, ty), result, FIRST_ARGUMENT)
            }
        }
    }

    pub(super) fn poll(&mut self, inst: regalloc::Inst, call: RuntimeCall, node: ir::Value, pad: Option<Label>) {
        let entry = self.code.label();
        self.code.access(Transfer::load(3), IP0, Address::at(THREAD, ThreadLocal::PollLimit.offset() as i32));
        self.code.alu(Alu::Subs, X, ZR, SP, IP0);
        self.code.jump_if(Cond::Ls, entry);
        self.polls.push(SlowPoll { entry, resume: self.code.here(), call, node, inst, pad });
    }

    pub(super) fn slow_polls(&mut self) {
        for poll in std::mem::take(&mut self.polls) {
            self.code.bind(poll.entry);
            self.locations = self.allocation.locations(&self.program.function, poll.inst);
            self.call(poll.inst, Some(Symbol::Runtime(poll.call)), poll.node, Fetch::Nothing, poll.pad);
            self.code.jump(poll.resume);
        }
    }

    /// See [`compiler::record::Record::deoptimization_entry`].
    pub(super) fn deoptimization_entry(&mut self) -> u32 {
        let entry = self.code.mark();
        self.code.access(Transfer::store(3), RESULT, FIRST_ARGUMENT);
        self.call_symbol(Symbol::Runtime(RuntimeCall::Deoptimize));
        self.code.put(Op::BRK);
        entry
    }

    fn compare_and_jump(&mut self, key: u8, condition: Cond, value: i32, target: Label) {
        self.code.alu_constant(Alu::Subs, W, ZR, key, value.into());
        self.code.jump_if(condition, target);
    }
}

/// The operand is the key.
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
        self.compare_and_jump(self.register(0), Cond::Eq, case, target);
    }

    fn if_at_least(&mut self, case: i32, target: Label) {
        self.compare_and_jump(self.register(0), Cond::Ge, case, target);
    }

    fn through_table(&mut self, first: i32, entries: Vec<Label>, default: Label) {
        let mut index = self.register(0);
        if first != 0 {
            self.code.alu_constant(Alu::Sub, W, IP0, std::mem::replace(&mut index, IP0), first.into());
        }
        self.compare_and_jump(index, Cond::Hs, entries.len() as i32, default);
        let table = self.datum(Datum::Table(entries));
        self.code.address_of(IP1, table);
        self.code.access(Transfer::load_signed(2, X), IP0, Address::indexed(IP1, index, 2));
        self.code.alu(Alu::Add, X, IP1, IP1, IP0);
        self.code.put(Op::BR.n(IP1));
    }
}
