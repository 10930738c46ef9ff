//! Checks that a function follows the input rules.

use super::CheckError;
use crate::cfg::Cfg;
use crate::{Block, Constraint, Effects, Function, Inst, RegisterSet, Role, Value};

/// Tells whether a function follows the [input rules](crate), apart from having enough registers.
pub fn validate(function: &Function) -> Result<(), CheckError> {
    ensure!(function.block_count() > 0, Block::ENTRY, "the function has no entry");
    let mut cfg = Cfg::default();
    cfg.compute(function);
    let is_bare = function.params(Block::ENTRY).is_empty() && cfg.predecessors(Block::ENTRY).is_empty();
    ensure!(is_bare, Block::ENTRY, "the entry has parameters or predecessors");
    let mut scopes = Scopes { function, cfg: &cfg, origins: vec![None; function.value_count()] };
    // A definition comes before the uses that it dominates in this order.
    for &block in cfg.postorder().iter().rev() {
        validate_exit(function, &cfg, block)?;
        function.params(block).iter().try_for_each(|&param| scopes.define(block, param, None))?;
        for inst in function.insts(block) {
            validate_operands(function, inst)?;
            let operands = function.operands(inst);
            for operand in operands.iter().filter(|operand| operand.is_use()) {
                ensure!(scopes.reaches(operand.value, block), inst, "no definition dominates {:?}", operand.value);
            }
            let landing = function.landing(block).filter(|_| inst == function.last_inst(block));
            for operand in operands.iter().filter(|operand| operand.is_def()) {
                scopes.define(block, operand.value, landing)?;
            }
        }
        for &argument in function.arguments(block) {
            ensure!(scopes.reaches(argument, block), block, "no definition dominates the argument {argument:?}");
        }
    }
    Ok(())
}

struct Scopes<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    /// By value: its block, and the landing block that its definition does not reach.
    origins: Vec<Option<(Block, Option<Block>)>>,
}

impl Scopes<'_> {
    fn define(&mut self, block: Block, value: Value, landing: Option<Block>) -> Result<(), CheckError> {
        ensure!(!self.function.is_constant(value), block, "the constant {value:?} has a definition");
        ensure!(self.origins[value.index()].replace((block, landing)).is_none(), block, "{value:?} is defined twice");
        Ok(())
    }

    fn reaches(&self, value: Value, block: Block) -> bool {
        self.function.is_constant(value)
            || self.origins[value.index()].is_some_and(|(origin, landing)| match landing {
                None => self.cfg.dominates(origin, block),
                Some(landing) => {
                    let normal = self.function.successors(origin)[0];
                    normal != landing && self.cfg.dominates(normal, block)
                }
            })
    }
}

fn validate_exit(function: &Function, cfg: &Cfg, block: Block) -> Result<(), CheckError> {
    ensure!(function.insts(block).len() > 0, block, "the block has no instructions");
    let frequency = function.frequency(block);
    ensure!(frequency >= 0.0 && frequency.is_finite(), block, "the frequency is {frequency}");
    let last = function.last_inst(block);
    if let Some(target) = function.jump_target(block) {
        let is_bare = function.operands(last).is_empty() && function.effects(last) == Effects::NONE;
        ensure!(is_bare, last, "a jump has operands or effects");
        let (arguments, params) = (function.arguments(block), function.params(target));
        ensure!(arguments.len() == params.len(), last, "the jump passes {arguments:?} for {params:?}");
        for (&argument, &param) in arguments.iter().zip(params) {
            let (given, wanted) = (function.kind(argument), function.kind(param));
            let fits = given == wanted || (function.is_constant(argument) && given.class() == wanted.class());
            ensure!(fits, last, "the jump passes the {given:?} {argument:?} for the {wanted:?} {param:?}");
        }
    } else {
        for &target in function.successors(block) {
            let is_split = cfg.predecessors(target).len() == 1 && function.params(target).is_empty();
            ensure!(is_split, last, "the target {target:?} has parameters or another incoming edge");
        }
    }
    let may_land = function.landing(block).is_none() || function.effects(last).safepoint;
    ensure!(may_land, last, "an instruction with a landing block is no safepoint");
    Ok(())
}

fn validate_operands(function: &Function, inst: Inst) -> Result<(), CheckError> {
    let operands = function.operands(inst);
    let (mut fixed_early, mut fixed_late) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
    let mut reuses = 0;
    for (index, &operand) in operands.iter().enumerate() {
        let is_input = |input: u8, may_be_any: bool| {
            operands.get(usize::from(input)).is_some_and(|&input| {
                input.role == Role::Use
                    && function.class(input) == function.class(operand)
                    && (input.constraint == Constraint::Register || (may_be_any && input.constraint == Constraint::Any))
            })
        };
        let role = operand.role;
        let is_valid = match operand.constraint {
            Constraint::Register => true,
            Constraint::Any => operand.is_use(),
            Constraint::KeepAlive => role == Role::LateUse,
            Constraint::Reuse(input) => role == Role::Def && is_input(input, false),
            Constraint::ReuseEither(a, b) => role == Role::Def && is_input(a, false) && is_input(b, true),
            Constraint::Prefer(input) => {
                role == Role::Def && operands.get(usize::from(input)).is_some_and(|input| input.is_use())
            }
            Constraint::Fixed(register) => {
                let mut is_alone = true;
                for (taken, applies) in [(&mut fixed_early, role != Role::Def), (&mut fixed_late, role != Role::Use)] {
                    if applies {
                        is_alone &= !taken.contains(register);
                        taken.insert(register);
                    }
                }
                let must_survive = matches!(role, Role::LateUse | Role::EarlyDef);
                is_alone
                    && register.class() == function.class(operand)
                    && !(must_survive && function.effects(inst).clobbers.contains(register))
            }
        };
        ensure!(is_valid, inst, "operand {index} cannot be {role:?} with {:?}", operand.constraint);
        reuses += usize::from(matches!(operand.constraint, Constraint::Reuse(_) | Constraint::ReuseEither(..)));
    }
    ensure!(reuses <= 1, inst, "more than one definition reuses an input");
    Ok(())
}
