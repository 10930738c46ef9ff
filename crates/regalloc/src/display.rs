//! The text form of a function, alone or with its allocation.

use std::fmt::{self, Display, Formatter};

use crate::{Allocation, Block, Constraint, Edit, Function, Inst, Location, Operand, Role};

impl Allocation {
    /// Shows the function trace by trace, with strategies, locations, edits and reference maps.
    pub fn display(&self, function: &Function) -> impl Display {
        fmt::from_fn(move |f| {
            for (number, (blocks, strategy)) in self.traces().enumerate() {
                writeln!(f, "trace {number}: {}", strategy.name())?;
                blocks.iter().try_for_each(|&block| write_block(f, function, Some(self), block))?;
            }
            Ok(())
        })
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        (0..self.block_count()).try_for_each(|block| write_block(f, self, None, Block::new(block)))
    }
}

impl Display for Edit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Move { value, from, to } => write!(f, "{to:?} <- {from:?} ({value:?})"),
            Self::Swap(a, b) => write!(f, "{a:?} <-> {b:?}"),
            Self::Materialize { value, to } => write!(f, "{to:?} <- const ({value:?})"),
        }
    }
}

fn write_block(f: &mut Formatter<'_>, function: &Function, result: Option<&Allocation>, block: Block) -> fmt::Result {
    writeln!(f, "  {block:?}{:?} x{}:", function.params(block), function.frequency(block))?;
    for inst in function.insts(block) {
        for edit in result.map_or(&[][..], |result| result.edits_before(inst)) {
            writeln!(f, "        {edit}")?;
        }
        write_inst(f, function, result, inst)?;
        if inst == function.last_inst(block) {
            match (function.jump_target(block), function.successors(block)) {
                (Some(target), _) => write!(f, " jump {target:?}{:?}", function.arguments(block))?,
                (None, []) => write!(f, " leave")?,
                (None, targets) if function.landing(block).is_some() => write!(f, " invoke {targets:?}")?,
                (None, targets) => write!(f, " branch {targets:?}")?,
            }
        }
        writeln!(f)?;
    }
    Ok(())
}

fn write_inst(f: &mut Formatter<'_>, function: &Function, result: Option<&Allocation>, inst: Inst) -> fmt::Result {
    write!(f, "    {inst:?}:")?;
    for (index, &operand) in function.operands(inst).iter().enumerate() {
        write_operand(f, operand, result.map(|result| result.locations(function, inst)[index]))?;
    }
    let effects = function.effects(inst);
    if !effects.clobbers.is_empty() {
        write!(f, " clobbers {:?}", effects.clobbers)?;
    }
    match result.map(|result| result.references(inst)) {
        Some(map) if effects.safepoint => write!(f, " safepoint {:?}{:?}", map.registers, map.slots),
        None if effects.safepoint => write!(f, " safepoint"),
        _ => Ok(()),
    }
}

fn write_operand(f: &mut Formatter<'_>, operand: Operand, location: Option<Location>) -> fmt::Result {
    let value = operand.value;
    match operand.role {
        Role::Use => write!(f, " use {value:?}"),
        Role::LateUse => write!(f, " late-use {value:?}"),
        Role::Def => write!(f, " def {value:?}"),
        Role::EarlyDef => write!(f, " early-def {value:?}"),
        Role::Temp(_) => write!(f, " temp"),
    }?;
    match (location, operand.constraint) {
        (Some(location), _) => write!(f, "@{location:?}"),
        (None, Constraint::Register) => Ok(()),
        (None, constraint) => write!(f, ":{constraint:?}"),
    }
}
