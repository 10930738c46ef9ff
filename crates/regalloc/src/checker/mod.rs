//! Proves an allocation correct, sharing none of the allocator's reasoning.
//!
//! The checker runs the allocated code symbolically. Each location holds the set of values that it is known to equal on
//! every path, and each use must find its value there. At a safepoint the collector is assumed to move everything: a
//! location in the reference map must hold a reference, and a reference anywhere else turns stale. So does a vector in
//! a register that the map does not list.

use std::collections::BTreeSet;
use std::fmt;

use smallvec::SmallVec;

use crate::cfg::Cfg;
use crate::{
    Allocation, Block, Class, Constraint, Edit, Function, Inst, Kind, Location, Operand, Register, RegisterSet, Role,
    Value,
};

macro_rules! ensure {
    ($condition:expr, $site:expr, $($message:tt)*) => {
        if !$condition {
            return Err(CheckError(format!("{:?}: {}", $site, format_args!($($message)*))));
        }
    };
}

mod rules;
#[cfg(test)]
mod tests;

pub use rules::validate;

/// A broken input rule or a wrong allocation, with the block or instruction at fault.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckError(String);

impl fmt::Display for CheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for CheckError {}

/// Proves that the function follows the input rules and that the allocation preserves its meaning.
pub fn check(function: &Function, allocation: &Allocation) -> Result<(), CheckError> {
    validate(function)?;
    let mut cfg = Cfg::default();
    cfg.compute(function);
    let order = cfg.postorder();
    let mut ranks = vec![0; function.block_count()];
    for (rank, block) in order.iter().enumerate() {
        ranks[block.index()] = rank;
    }
    let mut entries: Vec<Option<Facts>> = vec![None; function.block_count()];
    entries[Block::ENTRY.index()] = Some(Facts::new());
    let mut pending = BTreeSet::from([ranks[Block::ENTRY.index()]]);
    let mut machine =
        Machine { function, allocation, cells: vec![Cell::new(); Register::COUNT + allocation.slot_count()] };
    // Facts only shrink, so whatever fails on the way would also fail at the fixed point.
    while let Some(rank) = pending.pop_last() {
        let block = order[rank];
        machine.load(entries[block.index()].as_deref().unwrap_or_default());
        for (successor, facts) in machine.run(block)? {
            let changed = match &mut entries[successor.index()] {
                Some(known) => {
                    let before = known.len();
                    known.retain(|fact| facts.binary_search(fact).is_ok());
                    known.len() < before
                }
                unknown => {
                    *unknown = Some(facts);
                    true
                }
            };
            if changed {
                pending.insert(ranks[successor.index()]);
            }
        }
    }
    Ok(())
}

/// The values that a location equals.
type Cell = SmallVec<[Value; 4]>;

/// Which cell holds which value, in ascending order.
type Facts = Vec<(u32, Value)>;

struct Machine<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    /// Registers, then slots.
    cells: Vec<Cell>,
}

impl<'a> Machine<'a> {
    fn load(&mut self, facts: &[(u32, Value)]) {
        self.cells.iter_mut().for_each(Cell::clear);
        for &(cell, value) in facts {
            self.cells[cell as usize].push(value);
        }
    }

    fn facts(&self, first_cell: usize) -> Facts {
        let cells = (0..).zip(&self.cells).skip(first_cell);
        let mut facts: Facts =
            cells.flat_map(|(cell, values)| values.iter().map(move |&value| (cell, value))).collect();
        facts.sort_unstable();
        facts
    }

    /// Returns what is known at the start of each successor.
    fn run(&mut self, block: Block) -> Result<Vec<(Block, Facts)>, CheckError> {
        let function = self.function;
        let landing = function.landing(block);
        let mut edges = Vec::new();
        for inst in function.insts(block) {
            self.allocation.edits_before(inst).iter().try_for_each(|&edit| self.apply(inst, edit))?;
            self.check_constraints(inst)?;
            self.begin(inst)?;
            if let Some(landing) = landing.filter(|_| inst == function.last_inst(block)) {
                edges.push((landing, self.facts(Register::COUNT)));
            }
            self.finish(inst)?;
        }
        if let Some(target) = function.jump_target(block) {
            self.bind(function.params(target), function.arguments(block));
        }
        let normal = function.successors(block).iter().filter(|&&successor| Some(successor) != landing);
        edges.extend(normal.map(|&successor| (successor, self.facts(0))));
        Ok(edges)
    }

    /// Each parameter forgets what it was, and is now wherever its argument is.
    fn bind(&mut self, params: &[Value], arguments: &[Value]) {
        for cell in self.cells.iter_mut().filter(|cell| !cell.is_empty()) {
            let passed = params.iter().zip(arguments).filter(|(_, argument)| cell.contains(argument));
            let bound: Cell = passed.map(|(&param, _)| param).collect();
            cell.retain(|value| !params.contains(value));
            cell.extend(bound);
        }
    }

    fn cell(&mut self, inst: Inst, location: Location) -> Result<&mut Cell, CheckError> {
        let index = match location {
            Location::Register(register) => register.index(),
            Location::Slot(slot) => Register::COUNT + slot.index(),
            Location::Constant => usize::MAX,
        };
        ensure!(index < self.cells.len(), inst, "{location:?} is not a place in the frame");
        Ok(&mut self.cells[index])
    }

    fn expect(&mut self, inst: Inst, value: Value, location: Location) -> Result<(), CheckError> {
        if location == Location::Constant {
            ensure!(self.function.is_constant(value), inst, "{value:?} is not a constant");
        } else {
            let cell = self.cell(inst, location)?;
            ensure!(cell.contains(&value), inst, "{location:?} should hold {value:?}, but holds {cell:?}");
        }
        Ok(())
    }

    fn apply(&mut self, inst: Inst, edit: Edit) -> Result<(), CheckError> {
        let (value, from, to) = match edit {
            Edit::Move { value, from, to } => {
                ensure!(from != Location::Constant, inst, "`{edit}` has no source");
                (value, from, to)
            }
            Edit::Materialize { value, to } => (value, Location::Constant, to),
            Edit::Swap(a, b) => {
                ensure!(a.class() == b.class(), inst, "`{edit}` mixes classes");
                self.cells.swap(a.index(), b.index());
                return Ok(());
            }
        };
        let class = self.function.kind(value).class();
        let mut registers = [from, to].into_iter().filter_map(Location::register);
        ensure!(registers.all(|register| register.class() == class), inst, "`{edit}` mixes classes");
        self.expect(inst, value, from)?;
        let contents =
            if from == Location::Constant { Cell::from_elem(value, 1) } else { self.cell(inst, from)?.clone() };
        *self.cell(inst, to)? = contents;
        Ok(())
    }

    fn check_constraints(&self, inst: Inst) -> Result<(), CheckError> {
        let locations = self.allocation.locations(self.function, inst);
        let clobbers = self.function.effects(inst).clobbers;
        let mut written = RegisterSet::EMPTY;
        for (&operand, &location) in self.function.operands(inst).iter().zip(locations) {
            let register = location.register();
            let is_at = |input: u8| register.is_some() && locations[usize::from(input)] == location;
            let is_met = match operand.constraint {
                Constraint::Register | Constraint::Prefer(_) => register.is_some(),
                Constraint::Fixed(fixed) => register == Some(fixed),
                Constraint::Any => location != Location::Constant,
                Constraint::KeepAlive => true,
                Constraint::Reuse(input) => is_at(input),
                Constraint::ReuseEither(first, second) => is_at(first) || is_at(second),
            };
            let has_class = register.is_none_or(|register| register.class() == self.function.class(operand));
            ensure!(is_met && has_class, inst, "{location:?} does not suit {operand:?}");
            if let Some(register) = register.filter(|_| !operand.is_use()) {
                ensure!(!written.contains(register), inst, "{register:?} is written twice");
                written.insert(register);
                let may_be_clobbered = operand.role == Role::Def || operand.fixed_register().is_some();
                ensure!(may_be_clobbered || !clobbers.contains(register), inst, "{register:?} is clobbered");
            }
        }
        Ok(())
    }

    fn operands(&self, inst: Inst) -> impl Iterator<Item = (Operand, Location)> + use<'a> {
        let locations = self.allocation.locations(self.function, inst);
        self.function.operands(inst).iter().copied().zip(locations.iter().copied())
    }

    /// The part of an instruction that happens even if it throws.
    fn begin(&mut self, inst: Inst) -> Result<(), CheckError> {
        for (_, location) in self.operands(inst).filter(|(it, _)| matches!(it.role, Role::EarlyDef | Role::Temp(_))) {
            self.cell(inst, location)?.clear();
        }
        for (operand, location) in self.operands(inst).filter(|(operand, _)| operand.role == Role::Use) {
            self.expect(inst, operand.value, location)?;
        }
        let effects = self.function.effects(inst);
        for register in effects.clobbers.iter() {
            self.cells[register.index()].clear();
        }
        if effects.safepoint { self.collect(inst) } else { Ok(()) }
    }

    fn collect(&mut self, inst: Inst) -> Result<(), CheckError> {
        let (function, map) = (self.function, self.allocation.references(inst));
        ensure!(map.slots.is_sorted_by(|a, b| a < b), inst, "the map {:?} is not in ascending order", map.slots);
        let is_reference = |value: &Value| function.kind(*value) == Kind::Reference;
        for register in (RegisterSet::of_class(Class::Float) - map.registers).iter() {
            self.cells[register.index()].retain(|value| !matches!(function.kind(*value), Kind::Vector(_)));
        }
        let registers = map.registers & RegisterSet::of_class(Class::General);
        let listed = registers.iter().map(Location::Register).chain(map.slots.iter().copied().map(Location::Slot));
        let mut updated = Vec::new();
        for location in listed {
            let cell = self.cell(inst, location)?;
            let references: Cell = cell.drain(..).filter(is_reference).collect();
            ensure!(!references.is_empty(), inst, "the map lists {location:?}, which holds no valid reference");
            updated.push((location, references));
        }
        for cell in &mut self.cells {
            cell.retain(|value| !is_reference(value));
        }
        for (location, references) in updated {
            *self.cell(inst, location)? = references;
        }
        Ok(())
    }

    fn finish(&mut self, inst: Inst) -> Result<(), CheckError> {
        // No cell can hold an older instance of the value: the path that first reaches its definition has none.
        for (operand, location) in self.operands(inst).filter(|(operand, _)| operand.is_def()) {
            *self.cell(inst, location)? = Cell::from_elem(operand.value, 1);
        }
        for (operand, location) in self.operands(inst).filter(|(operand, _)| operand.role == Role::LateUse) {
            self.expect(inst, operand.value, location)?;
        }
        Ok(())
    }
}
