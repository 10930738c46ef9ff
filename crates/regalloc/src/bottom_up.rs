//! The bottom-up strategy: one backward pass, for code that rarely runs.
//!
//! It starts from the registers of the block that the trace rejoins, and carries upward what the code below needs in
//! which register. A use claims a register and a definition frees it, so arguments are computed where their call wants
//! them. When registers run out, any value will do as a victim.

use crate::liveness::{NextUse, is_passive};
use crate::plan::{Context, Place, Plan, Point, RegisterFile};
use crate::{Block, Constraint, Inst, Operand, Register, RegisterSet, Role, Value, too_few_registers};

pub(crate) fn allocate(cx: Context<'_>, plan: &mut Plan, trace: &[Block]) {
    let function = cx.function;
    let hints = plan.inherited(cx, trace[0]);
    for (position, &block) in trace.iter().enumerate().rev() {
        let mut needed = RegisterFile::EMPTY;
        if let Some(next) = trace.get(position + 1).copied().or(function.jump_target(block))
            && let Some(entry) = plan.known_entry(next)
        {
            for (register, value) in entry.iter() {
                needed.set(register, cx.liveness.across_edge(function, block, next, value));
            }
        }
        let starts_empty = cx.cfg.starts_empty(function, block);
        let first = function.first_inst(block);
        for inst in function.insts(block).rev() {
            let mut step = Step::new(cx, plan, inst, &needed, &hints);
            if starts_empty && inst == first {
                step.through = RegisterFile::EMPTY;
            }
            needed = step.run(block);
        }
        if starts_empty {
            for (register, value) in std::mem::replace(&mut needed, RegisterFile::EMPTY).iter() {
                plan.fetch(Point::setup(first), &RegisterFile::EMPTY, value, register);
            }
        }
        plan.set_entry(block, &needed);
    }
}

/// The allocation of one instruction.
struct Step<'a> {
    cx: Context<'a>,
    plan: &'a mut Plan,
    inst: Inst,
    /// What the code below wants in registers.
    needed: &'a RegisterFile,
    /// Where values are when the trace starts.
    hints: &'a RegisterFile,
    /// The part of `needed` that stays in its registers across the instruction.
    through: RegisterFile,
    inputs: RegisterFile,
    outputs: RegisterFile,
    /// Registers of temporaries and early definitions.
    scratch: RegisterSet,
    /// Registers of late uses.
    kept: RegisterSet,
    clobbers: RegisterSet,
}

impl<'a> Step<'a> {
    fn new(cx: Context<'a>, plan: &'a mut Plan, inst: Inst, needed: &'a RegisterFile, hints: &'a RegisterFile) -> Self {
        let clobbers = cx.function.effects(inst).clobbers;
        let defined = |value| cx.function.operands(inst).iter().any(|other| other.is_def() && other.value == value);
        let mut through = *needed;
        through.free(clobbers);
        // A constant is made right where it is needed, unless the trace inherits it.
        let is_made_below = |value| cx.function.is_constant(value) && hints.find(value).is_none();
        through.free(through.matching(|value| defined(value) || is_made_below(value)));
        let (inputs, outputs) = (RegisterFile::EMPTY, RegisterFile::EMPTY);
        let (scratch, kept) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
        Self { cx, plan, inst, needed, hints, through, inputs, outputs, scratch, kept, clobbers }
    }

    /// Returns what the instruction and the code below want in registers.
    fn run(mut self, block: Block) -> RegisterFile {
        let function = self.cx.function;
        let operands = function.operands(self.inst);
        self.place_active_operands(operands);
        self.place_passive_operands(operands);

        let mut before = self.through;
        for (register, value) in self.inputs.iter() {
            before.set(register, value);
        }
        if function.effects(self.inst).safepoint {
            let surviving = self.through.occupied() | self.kept;
            self.plan.reference_registers[self.inst.index()] = before.references(function) & surviving;
        }
        let mut after = self.through;
        for (register, value) in self.outputs.iter() {
            after.set(register, value);
        }
        let is_last = self.inst == function.last_inst(block);
        let gap = Point::setup(Inst::new(self.inst.index() + 1));
        if is_last {
            self.plan.save_for_landing(self.cx, block, &before);
            self.plan.set_exit(block, &after);
        } else {
            for (register, value) in self.needed.iter() {
                self.plan.fetch(gap, &after, value, register);
            }
        }
        for (&operand, &next_use) in operands.iter().zip(self.cx.liveness.after(function, self.inst)) {
            let value = operand.value;
            if next_use == NextUse::DEAD {
                continue;
            }
            if operand.is_use() {
                if let (Some(register), None) = (before.find(value), after.find(value)) {
                    self.plan.lose(function, Point::departure(self.inst), value, register);
                }
            } else if let (Some(register), None, false) = (after.find(value), self.needed.find(value), is_last) {
                self.plan.lose(function, gap, value, register);
            }
        }
        before
    }

    /// Places operands from the most constrained to the least.
    fn place_active_operands(&mut self, operands: &[Operand]) {
        let mut reused = None;
        for (index, &operand) in operands.iter().enumerate() {
            if let Constraint::Fixed(register) = operand.constraint {
                self.assign(index, operand, register);
            }
        }
        for (index, &operand) in operands.iter().enumerate() {
            if let Constraint::Reuse(input) | Constraint::ReuseEither(input, _) = operand.constraint {
                let excluded = self.inputs.occupied() | self.written();
                let register = self.pick(operand, self.needed.find(operand.value), excluded);
                self.assign(index, operand, register);
                self.assign(input.into(), operands[usize::from(input)], register);
                reused = Some(usize::from(input));
            }
        }
        for (index, &operand) in operands.iter().enumerate() {
            let is_open = matches!(operand.constraint, Constraint::Register | Constraint::Any | Constraint::Prefer(_));
            if !is_open || reused == Some(index) || is_passive(self.cx.function, operand) {
                continue;
            }
            let value = operand.value;
            let register = match operand.role {
                Role::Use => self.pick_input(operand, self.scratch),
                Role::LateUse => self.pick_input(operand, self.written() | self.clobbers),
                Role::Def => self.pick(operand, self.needed.find(value), self.written() | self.kept),
                Role::EarlyDef | Role::Temp(_) => {
                    let excluded = self.inputs.occupied() | self.written() | self.clobbers;
                    self.pick(operand, self.needed.find(value), excluded)
                }
            };
            self.assign(index, operand, register);
        }
    }

    fn place_passive_operands(&mut self, operands: &[Operand]) {
        let function = self.cx.function;
        for (index, &operand) in operands.iter().enumerate().filter(|&(_, &operand)| is_passive(function, operand)) {
            let value = operand.value;
            let lost = self.written() | self.clobbers;
            // Leaving the value where the trace found it saves a store.
            let taken = lost | self.through.occupied() | self.inputs.occupied();
            let inherited = self.hints.find_among(RegisterSet::ALL - taken, value);
            if let Some(register) = self.holder(value, lost).or(inherited).filter(|_| !function.is_constant(value)) {
                self.assign(index, operand, register);
                continue;
            }
            if let Some(register) = self.inputs.find(value) {
                self.plan.lose(function, Point::departure(self.inst), value, register);
            }
            self.plan.locate(function, self.inst, index, Place::Home(value));
        }
    }

    fn written(&self) -> RegisterSet {
        self.outputs.occupied() | self.scratch
    }

    /// A register that has the value ahead of the instruction anyway.
    fn holder(&self, value: Value, excluded: RegisterSet) -> Option<Register> {
        let allowed = RegisterSet::ALL - excluded;
        self.through.find_among(allowed, value).or_else(|| self.inputs.find_among(allowed, value))
    }

    fn pick_input(&self, operand: Operand, excluded: RegisterSet) -> Register {
        self.holder(operand.value, excluded).unwrap_or_else(|| {
            let hint = self.needed.find(operand.value).or_else(|| self.hints.find(operand.value));
            self.pick(operand, hint, excluded | self.inputs.occupied())
        })
    }

    fn pick(&self, operand: Operand, hint: Option<Register>, excluded: RegisterSet) -> Register {
        let taken = excluded | self.through.occupied();
        if let Some(hint) = hint.filter(|&hint| !taken.contains(hint)) {
            return hint;
        }
        let candidates = (self.cx.allocatable & RegisterSet::of_class(self.cx.function.class(operand))) - excluded;
        let free = candidates - taken;
        let choice = (free - self.hints.occupied()).first().or(free.first()).or(candidates.first());
        choice.unwrap_or_else(|| too_few_registers(self.inst))
    }

    fn assign(&mut self, index: usize, operand: Operand, register: Register) {
        if !operand.is_use() || self.through.get(register) != Some(operand.value) {
            self.through.free(RegisterSet::of(register));
        }
        if operand.is_use() {
            self.inputs.set(register, operand.value);
        } else if operand.is_def() {
            self.outputs.set(register, operand.value);
        }
        match operand.role {
            Role::LateUse => self.kept.insert(register),
            Role::EarlyDef | Role::Temp(_) => self.scratch.insert(register),
            Role::Use | Role::Def => {}
        }
        self.plan.locate(self.cx.function, self.inst, index, Place::Register(register));
    }
}
