//! Allocates one instruction of a linear scan.
//!
//! Operands take registers from the most constrained to the least. A value whose register is taken is only *displaced*
//! at first. Once all operands are placed, it moves to a register that is left, or goes home. All the moves form one
//! parallel move, so their order is of no concern here.

use super::{Scan, Tenancy};
use crate::liveness::{NextUse, is_passive};
use crate::plan::{Place, Point, RegisterFile};
use crate::{Block, Constraint, Effects, Inst, Operand, Register, RegisterSet, Role, Value, too_few_registers};

/// A value that could be read from its slot is loaded if it is needed again within this many instructions.
const WORTH_LOADING: u32 = 32;

/// A constant counts as this many times further from its use, as it needs no store and usually no load.
const CONSTANT_DISCOUNT: u32 = 4;

struct Step<'s, 'a> {
    scan: &'s mut Scan<'a>,
    inst: Inst,
    operands: &'a [Operand],
    next_uses: &'a [NextUse],
    /// The registers ahead of the setup. Meanwhile `scan.registers` holds what survives the instruction.
    before: RegisterFile,
    inputs: RegisterFile,
    /// Registers of temporaries and definitions.
    written: RegisterSet,
    /// Registers of temporaries and early definitions.
    scratch: RegisterSet,
    /// Registers of late uses.
    kept: RegisterSet,
    clobbers: RegisterSet,
}

impl Scan<'_> {
    pub(super) fn step(&mut self, block: Block, inst: Inst) {
        let function = self.cx.function;
        let (operands, effects) = (function.operands(inst), function.effects(inst));
        if operands.is_empty() && effects == Effects::NONE {
            return;
        }
        let mut step = Step {
            inst,
            operands,
            next_uses: self.cx.liveness.after(function, inst),
            before: self.registers,
            inputs: RegisterFile::EMPTY,
            written: RegisterSet::EMPTY,
            scratch: RegisterSet::EMPTY,
            kept: RegisterSet::EMPTY,
            clobbers: effects.clobbers,
            scan: self,
        };
        let has_passive = step.advance_uses();
        step.displace(effects.clobbers);
        step.place_operands();
        step.settle();
        if has_passive {
            step.place_passive_operands();
        }
        if effects.safepoint {
            step.record_safepoint(block);
        }
        step.define();
    }
}

impl Step<'_, '_> {
    /// Moves each used value on to its next use, and frees those that die. Returns whether any use is passive.
    fn advance_uses(&mut self) -> bool {
        let (mut dying, mut passive) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
        let mut has_passive = false;
        for (&operand, &next_use) in self.operands.iter().zip(self.next_uses).filter(|(operand, _)| operand.is_use()) {
            let is_passive = is_passive(self.scan.cx.function, operand);
            has_passive |= is_passive;
            let Some(register) = self.before.find(operand.value) else { continue };
            let tenancy = &mut self.scan.tenancies[register.index()];
            tenancy.next_use = next_use;
            if is_passive {
                passive.insert(register);
            } else {
                tenancy.idle_since = None;
            }
            if next_use == NextUse::DEAD {
                dying.insert(register);
            }
        }
        self.scan.registers.free(dying - passive);
        has_passive
    }

    fn place_operands(&mut self) {
        let function = self.scan.cx.function;
        let operands = self.operands;
        let mut reuse = None;
        for (index, operand) in operands.iter().enumerate() {
            match operand.constraint {
                Constraint::Fixed(register) => self.assign(index, register),
                Constraint::Reuse(input) => reuse = Some((index, usize::from(input))),
                Constraint::ReuseEither(first, second) => {
                    reuse = Some((index, self.input_to_reuse(index, first.into(), second.into())));
                }
                _ => {}
            }
        }
        let open_uses = (0..operands.len()).filter(|&index| {
            let operand = operands[index];
            operand.is_use()
                && operand.fixed_register().is_none()
                && !is_passive(function, operand)
                && reuse.is_none_or(|(_, input)| input != index)
        });
        // Inputs that are in place go first, so that no other operand takes their registers.
        let mut all_in_place = true;
        for index in open_uses.clone() {
            match self.holder(index) {
                Some(register) => self.assign(index, register),
                None => all_in_place = false,
            }
        }
        if let Some((output, input)) = reuse {
            let register = self.pick_for_reuse(output, input);
            self.assign(output, register);
            self.assign(input, register);
        }
        if !all_in_place {
            for index in open_uses {
                self.place_use(index);
            }
        }
        for (index, operand) in operands.iter().enumerate().filter(|(_, operand)| !operand.is_use()) {
            let preferred = match operand.constraint {
                Constraint::Register | Constraint::Any => None,
                Constraint::Prefer(input) => self.inputs.find(operands[usize::from(input)].value),
                _ => continue,
            };
            let excluded = match operand.role {
                Role::Def => self.written | self.kept,
                _ => self.written | self.inputs.occupied() | self.clobbers,
            };
            let register = self.pick(index, [self.wish(index), preferred], excluded);
            self.assign(index, register);
        }
    }

    fn input_to_reuse(&self, output: usize, first: usize, second: usize) -> usize {
        let merit = |input: usize| {
            let register = self.before.find(self.operands[input].value);
            let is_spent = self.next_uses[input] >= NextUse::IN_MEMORY;
            (register.is_some() && is_spent, register.is_some() && register == self.wish(output))
        };
        if merit(second) > merit(first) { second } else { first }
    }

    fn pick_for_reuse(&mut self, output: usize, input: usize) -> Register {
        let value = self.operands[input].value;
        let others = self.inputs.matching(|other| other != value);
        let excluded = others | self.written | self.kept;
        let wish = self.wish(output);
        if let Some(register) = self.before.find(value).filter(|&register| !excluded.contains(register)) {
            // If the result is wanted here, it is the input that should move: that saves moving the result back.
            let gives_way = wish == Some(register) && self.wish(input) != wish;
            if gives_way || self.scan.registers.get(register).is_none() {
                return register;
            }
        }
        self.pick(output, [wish, None], excluded)
    }

    /// Registers that a use cannot have, whatever they hold.
    fn unfit_for(&self, index: usize) -> RegisterSet {
        if self.operands[index].role == Role::LateUse { self.written | self.clobbers } else { self.scratch }
    }

    /// A register that a use can read its value from without a further move.
    fn holder(&self, index: usize) -> Option<Register> {
        let value = self.operands[index].value;
        let fit = RegisterSet::ALL - self.unfit_for(index);
        self.before.find_among(fit - self.inputs.occupied(), value).or_else(|| self.inputs.find_among(fit, value))
    }

    fn place_use(&mut self, index: usize) {
        if let Some(register) = self.holder(index) {
            return self.assign(index, register);
        }
        let cx = self.scan.cx;
        let Operand { value, constraint, .. } = self.operands[index];
        let excluded = self.unfit_for(index) | self.inputs.occupied();
        if constraint == Constraint::Any && !cx.function.is_constant(value) && self.before.find(value).is_none() {
            let free = cx.registers_for(value) - excluded - self.scan.registers.occupied();
            // The last free register is left for the result.
            if free.len() < 2 || self.next_uses[index].since(self.inst).distance() > WORTH_LOADING {
                return self.scan.plan.locate(cx.function, self.inst, index, Place::Home(value));
            }
        }
        let register = self.pick(index, [self.wish(index), None], excluded);
        self.assign(index, register);
    }

    fn wish(&self, index: usize) -> Option<Register> {
        let base = self.scan.cx.function.operand_range(self.inst).start;
        self.scan.lookahead.operand_wish(self.scan.plan, base + index)
    }

    /// The first hint that is free, or another free register, or that of the best value to evict.
    fn pick(&self, index: usize, hints: [Option<Register>; 2], excluded: RegisterSet) -> Register {
        let scan = &*self.scan;
        let allowed = RegisterSet::of_class(scan.cx.function.class(self.operands[index])) - excluded;
        let free = allowed - scan.registers.occupied();
        (hints.into_iter().flatten().find(|&hint| free.contains(hint)))
            .or_else(|| scan.lookahead.quietest(scan.plan, self.inst, free & scan.cx.allocatable))
            .or_else(|| self.victim(allowed & scan.cx.allocatable).map(|(_, register)| register))
            .unwrap_or_else(|| too_few_registers(self.inst))
    }

    /// The register whose value is furthest from its next use, and how far.
    fn victim(&self, candidates: RegisterSet) -> Option<(u32, Register)> {
        let occupants = self.scan.registers.iter().filter(|&(register, _)| candidates.contains(register));
        occupants.map(|(register, value)| (self.slack(value, self.scan.tenancies[register.index()]), register)).max()
    }

    fn slack(&self, value: Value, tenancy: Tenancy) -> u32 {
        let discount = if self.scan.cx.function.is_constant(value) { CONSTANT_DISCOUNT } else { 1 };
        tenancy.next_use.since(self.inst).distance().saturating_mul(discount)
    }

    fn assign(&mut self, index: usize, register: Register) {
        let Operand { value, role, .. } = self.operands[index];
        let scan = &mut *self.scan;
        scan.plan.locate(scan.cx.function, self.inst, index, Place::Register(register));
        match role {
            Role::Use | Role::LateUse => {
                if role == Role::LateUse {
                    self.kept.insert(register);
                }
                if self.inputs.get(register).is_none() {
                    self.inputs.set(register, value);
                    scan.plan.fetch(Point::setup(self.inst), &self.before, value, register);
                }
                if scan.registers.get(register) == Some(value) {
                    return;
                }
                // A value that was just loaded stays for its next use.
                let next_use = self.next_uses[index];
                let stays = next_use < NextUse::IN_MEMORY
                    && self.before.find(value).is_none()
                    && scan.registers.find(value).is_none()
                    && !(self.written | self.clobbers).contains(register);
                self.displace(RegisterSet::of(register));
                if stays {
                    self.scan.occupy(register, value, Tenancy::until(next_use));
                }
            }
            Role::Def | Role::EarlyDef | Role::Temp(_) => {
                self.written.insert(register);
                if role != Role::Def {
                    self.scratch.insert(register);
                }
                self.displace(RegisterSet::of(register));
            }
        }
    }

    fn displace(&mut self, registers: RegisterSet) {
        let scan = &mut *self.scan;
        for register in (registers & scan.registers.occupied()).iter() {
            let occupant = scan.registers.get(register).map(|value| (value, scan.tenancies[register.index()]));
            scan.buffers.displaced.extend(occupant);
        }
        scan.registers.free(registers);
    }

    /// Finds each displaced value another register, or sends it home.
    fn settle(&mut self) {
        let function = self.scan.cx.function;
        let point = Point::setup(self.inst);
        while let Some((value, tenancy)) = self.scan.buffers.displaced.pop() {
            if self.scan.registers.find(value).is_some() {
                continue;
            }
            let surviving = RegisterSet::ALL - self.written - self.clobbers;
            if let Some(copy) = self.inputs.find_among(surviving, value) {
                self.scan.occupy(copy, value, tenancy);
            } else if let Some(origin) = self.before.find(value) {
                if let Some(refuge) = self.refuge(value, tenancy, surviving - self.inputs.occupied()) {
                    self.displace(RegisterSet::of(refuge));
                    // A victim that had only just moved there must not move after all.
                    self.scan.plan.cancel_fetch(point, refuge);
                    self.scan.plan.fetch(point, &self.before, value, refuge);
                    self.scan.occupy(refuge, value, tenancy);
                } else {
                    self.scan.plan.lose(function, point, value, origin);
                    self.scan.note_eviction(tenancy);
                }
            }
        }
    }

    /// A register for a displaced value: a free one, or that of a value which can wait longer.
    fn refuge(&self, value: Value, tenancy: Tenancy, allowed: RegisterSet) -> Option<Register> {
        let scan = &*self.scan;
        let candidates = allowed & scan.cx.registers_for(value);
        let awaits_call =
            tenancy.next_use == NextUse::IN_MEMORY && scan.lookahead.demand(self.inst).call_frequency.is_some();
        if candidates.is_empty() || awaits_call || scan.cx.function.is_constant(value) {
            return None;
        }
        scan.lookahead.quietest(scan.plan, self.inst, candidates - scan.registers.occupied()).or_else(|| {
            let (slack, register) = self.victim(candidates)?;
            (slack > self.slack(value, tenancy)).then_some(register)
        })
    }

    fn place_passive_operands(&mut self) {
        let scan = &mut *self.scan;
        let function = scan.cx.function;
        for (index, &operand) in self.operands.iter().enumerate() {
            if is_passive(function, operand) {
                let value = operand.value;
                let place = if function.is_constant(value) { Place::Home(value) } else { scan.registers.place(value) };
                scan.plan.locate(function, self.inst, index, place);
            }
        }
    }

    fn record_safepoint(&mut self, block: Block) {
        let scan = &mut *self.scan;
        let function = scan.cx.function;
        scan.plan.reference_registers[self.inst.index()] =
            scan.registers.references(function) | (self.inputs.references(function) & self.kept);
        if self.inst == function.last_inst(block) {
            scan.plan.save_for_landing(scan.cx, block, &scan.registers);
        }
    }

    /// Frees what was only kept for the instruction's duration, and enters the results.
    fn define(&mut self) {
        let scan = &mut *self.scan;
        let base = scan.cx.function.operand_range(self.inst).start;
        for (index, (operand, &next_use)) in self.operands.iter().zip(self.next_uses).enumerate() {
            let Some(register) = scan.plan.locations[base + index].register() else { continue };
            if next_use != NextUse::DEAD {
                if operand.is_def() {
                    scan.occupy(register, operand.value, Tenancy::until(next_use));
                }
            } else if operand.is_late() && scan.registers.get(register) == operand.value() {
                scan.registers.free(RegisterSet::of(register));
            }
        }
    }
}
