//! What the strategies decide, before stores are placed and slots assigned.
//!
//! Strategies deal with registers only. They rely on one invariant: *a live value that is in no register is in its
//! home*, which is its own slot or, for a constant, thin air. To uphold it they record a [`Loss`] wherever a live value
//! leaves its last register, and [`stores`](crate::stores) later finds the cheapest stores that cover all losses.

use crate::cfg::Cfg;
use crate::liveness::Liveness;
use crate::{Block, Function, Inst, Kind, Location, Register, RegisterSet, Value, reset};

/// The function and what is known about it.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) function: &'a Function,
    pub(crate) cfg: &'a Cfg,
    pub(crate) liveness: &'a Liveness,
    pub(crate) allocatable: RegisterSet,
}

impl Context<'_> {
    /// The registers that the allocator may pick for a value.
    pub(crate) fn registers_for(&self, value: Value) -> RegisterSet {
        self.allocatable & RegisterSet::of_class(self.function.kind(value).class())
    }
}

/// What each register holds.
#[derive(Clone, Copy)]
pub(crate) struct RegisterFile {
    occupied: RegisterSet,
    values: [Value; Register::COUNT],
}

impl RegisterFile {
    pub(crate) const EMPTY: Self = Self { occupied: RegisterSet::EMPTY, values: [Value::NONE; Register::COUNT] };

    pub(crate) fn occupied(&self) -> RegisterSet {
        self.occupied
    }

    pub(crate) fn get(&self, register: Register) -> Option<Value> {
        self.occupied.contains(register).then(|| self.values[register.index()])
    }

    pub(crate) fn set(&mut self, register: Register, value: Value) {
        self.occupied.insert(register);
        self.values[register.index()] = value;
    }

    pub(crate) fn free(&mut self, registers: RegisterSet) {
        self.occupied = self.occupied - registers;
    }

    pub(crate) fn find(&self, value: Value) -> Option<Register> {
        self.find_among(self.occupied, value)
    }

    pub(crate) fn find_among(&self, registers: RegisterSet, value: Value) -> Option<Register> {
        (self.occupied & registers).iter().find(|register| self.values[register.index()] == value)
    }

    pub(crate) fn place(&self, value: Value) -> Place {
        self.find(value).map_or(Place::Home(value), Place::Register)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Register, Value)> {
        self.occupied.iter().map(|register| (register, self.values[register.index()]))
    }

    pub(crate) fn matching(&self, mut test: impl FnMut(Value) -> bool) -> RegisterSet {
        self.iter().filter(|&(_, value)| test(value)).map(|(register, _)| register).collect()
    }

    pub(crate) fn references(&self, function: &Function) -> RegisterSet {
        self.matching(|value| matches!(function.kind(value), Kind::Reference | Kind::Vector(_)))
    }
}

/// A moment near an instruction. Three parallel moves go ahead of each one, and a point is one of them or the
/// instruction itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Point(u32);

impl Point {
    /// Where a branch's edge is resolved, ahead of the target's first instruction.
    pub(crate) fn arrival(inst: Inst) -> Self {
        Self(inst.index() as u32 * 4)
    }

    /// Where operands are put in place. Registers are still as the previous instruction left them.
    pub(crate) fn setup(inst: Inst) -> Self {
        Self(Self::arrival(inst).0 + 1)
    }

    /// After the setup. A jump's edge is resolved here.
    pub(crate) fn departure(inst: Inst) -> Self {
        Self(Self::arrival(inst).0 + 2)
    }

    pub(crate) fn during(inst: Inst) -> Self {
        Self(Self::arrival(inst).0 + 3)
    }

    pub(crate) fn inst(self) -> Inst {
        Inst::new(self.0 as usize / 4)
    }

    /// When sources and early uses are read.
    pub(crate) fn early(self) -> Time {
        Time(self.0 * 2)
    }

    /// When destinations are written, the collector runs and late uses are read.
    pub(crate) fn late(self) -> Time {
        Time(self.0 * 2 + 1)
    }
}

/// One half of a [`Point`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Time(u32);

impl Time {
    pub(crate) fn point(self) -> Point {
        Point(self.0 / 2)
    }

    pub(crate) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Register(Register),
    Home(Value),
}

/// One move of the parallel move at `point`.
#[derive(Clone, Copy)]
pub(crate) struct Transfer {
    pub(crate) point: Point,
    pub(crate) value: Value,
    /// The register that has the value, or none if it comes from its home.
    pub(crate) from: Option<Register>,
    pub(crate) to: Place,
}

/// The value must be in its slot after `point`, where `register` still has it.
#[derive(Clone, Copy)]
pub(crate) struct Loss {
    pub(crate) point: Point,
    pub(crate) value: Value,
    pub(crate) register: Register,
}

/// An operand that is read from its value's slot.
#[derive(Clone, Copy)]
pub(crate) struct SlotOperand {
    pub(crate) time: Time,
    pub(crate) value: Value,
    /// Its index among all operands of the function.
    pub(crate) operand: u32,
}

/// The registers at both ends of a block.
#[derive(Clone, Copy)]
pub(crate) struct Boundary {
    pub(crate) entry: RegisterFile,
    pub(crate) exit: RegisterFile,
    pub(crate) entry_is_known: bool,
}

/// How much of a [`Plan`] to keep when a trace is allocated again.
#[derive(Clone, Copy)]
pub(crate) struct Checkpoint([usize; 3]);

#[derive(Default)]
pub(crate) struct Plan {
    boundaries: Vec<Boundary>,
    /// By operand. Those in `slot_operands` are filled in once slots are assigned.
    pub(crate) locations: Vec<Location>,
    /// By instruction.
    pub(crate) reference_registers: Vec<RegisterSet>,
    pub(crate) transfers: Vec<Transfer>,
    pub(crate) losses: Vec<Loss>,
    pub(crate) slot_operands: Vec<SlotOperand>,
}

impl Plan {
    pub(crate) fn start(&mut self, function: &Function) {
        let unknown = Boundary { entry: RegisterFile::EMPTY, exit: RegisterFile::EMPTY, entry_is_known: false };
        reset(&mut self.boundaries, function.block_count(), unknown);
        reset(&mut self.locations, function.operand_count(), Location::Constant);
        reset(&mut self.reference_registers, function.inst_count(), RegisterSet::EMPTY);
        self.roll_back(Checkpoint([0; 3]), &[]);
    }

    pub(crate) fn checkpoint(&self) -> Checkpoint {
        Checkpoint([self.transfers.len(), self.losses.len(), self.slot_operands.len()])
    }

    pub(crate) fn roll_back(&mut self, Checkpoint([transfers, losses, slot_operands]): Checkpoint, trace: &[Block]) {
        self.transfers.truncate(transfers);
        self.losses.truncate(losses);
        self.slot_operands.truncate(slot_operands);
        for block in trace {
            self.boundaries[block.index()].entry_is_known = false;
        }
    }

    pub(crate) fn entry(&self, block: Block) -> &RegisterFile {
        &self.boundaries[block.index()].entry
    }

    /// The registers at the start of a block, if they are decided yet.
    pub(crate) fn known_entry(&self, block: Block) -> Option<&RegisterFile> {
        let boundary = &self.boundaries[block.index()];
        boundary.entry_is_known.then_some(&boundary.entry)
    }

    pub(crate) fn exit(&self, block: Block) -> &RegisterFile {
        &self.boundaries[block.index()].exit
    }

    pub(crate) fn set_entry(&mut self, block: Block, registers: &RegisterFile) {
        let boundary = &mut self.boundaries[block.index()];
        boundary.entry = *registers;
        boundary.entry_is_known = true;
    }

    pub(crate) fn set_exit(&mut self, block: Block, registers: &RegisterFile) {
        self.boundaries[block.index()].exit = *registers;
    }

    /// The live values that are in registers when control reaches the first block of a trace.
    pub(crate) fn inherited(&self, cx: Context<'_>, head: Block) -> RegisterFile {
        let mut registers = RegisterFile::EMPTY;
        if !cx.cfg.starts_empty(cx.function, head) {
            let exit = self.exit(cx.cfg.predecessors(head)[0]);
            for &(value, _) in cx.liveness.live_in(head) {
                if let Some(register) = exit.find(value) {
                    registers.set(register, value);
                }
            }
        }
        registers
    }

    /// Puts `value` into `to`, from wherever `registers` says that it is.
    pub(crate) fn fetch(&mut self, point: Point, registers: &RegisterFile, value: Value, to: Register) {
        if registers.get(to) != Some(value) {
            self.transfers.push(Transfer { point, value, from: registers.find(value), to: Place::Register(to) });
        }
    }

    /// Takes back the [`fetch`](Self::fetch) into `to`, if there is one. `point` is the latest point with any.
    pub(crate) fn cancel_fetch(&mut self, point: Point, to: Register) {
        let mut recent = self.transfers.iter().enumerate().rev().take_while(|(_, transfer)| transfer.point == point);
        if let Some((index, _)) = recent.find(|(_, transfer)| transfer.to == Place::Register(to)) {
            self.transfers.remove(index);
        }
    }

    pub(crate) fn lose(&mut self, function: &Function, point: Point, value: Value, register: Register) {
        if !function.is_constant(value) {
            self.losses.push(Loss { point, value, register });
        }
    }

    pub(crate) fn locate(&mut self, function: &Function, inst: Inst, index: usize, place: Place) {
        let position = function.operand_range(inst).start + index;
        self.locations[position] = match place {
            Place::Register(register) => Location::Register(register),
            Place::Home(value) => {
                if !function.is_constant(value) {
                    let point = Point::during(inst);
                    let time = if function.operands(inst)[index].is_late() { point.late() } else { point.early() };
                    self.slot_operands.push(SlotOperand { time, value, operand: position as u32 });
                }
                Location::Constant
            }
        };
    }

    /// Sends home what the handler of a block's last instruction needs. `registers` is as of that instruction.
    pub(crate) fn save_for_landing(&mut self, cx: Context<'_>, block: Block, registers: &RegisterFile) {
        let Some(landing) = cx.function.landing(block) else { return };
        let point = Point::departure(cx.function.last_inst(block));
        for &(value, _) in cx.liveness.live_in(landing) {
            if let Some(register) = registers.find(value) {
                self.lose(cx.function, point, value, register);
            }
        }
    }

    /// Adds the moves that take an edge from the registers of its source to those of its target.
    pub(crate) fn resolve_edge(&mut self, cx: Context<'_>, from: Block, to: Block) {
        let function = cx.function;
        let point = if function.jump_target(from).is_some() {
            Point::departure(function.last_inst(from))
        } else {
            Point::arrival(function.first_inst(to))
        };
        let (exit, entry) = (*self.exit(from), *self.entry(to));
        for (register, value) in entry.iter() {
            self.fetch(point, &exit, cx.liveness.across_edge(function, from, to, value), register);
        }
        for &(value, _) in cx.liveness.live_in(to).iter().filter(|&&(value, _)| entry.find(value).is_none()) {
            let source = cx.liveness.across_edge(function, from, to, value);
            if source != value {
                self.transfers.push(Transfer { point, value: source, from: exit.find(source), to: Place::Home(value) });
            } else if let Some(register) = exit.find(value) {
                self.lose(function, point, value, register);
            }
        }
    }
}
