//! Leads a failed check straight to its handler, if that never looks at the exception.
//!
//! Nothing then uses the exception, so lowering makes none. HotSpot instead throws one that has no stack trace and no
//! message once a check fails often, which a program can see.

use classfile::Instruction;
use classfile::bytecode::{self, Shuffle};

use super::Parser;
use super::blocks::Role;
use crate::ir::{Block, Value};

impl Parser<'_, '_> {
    /// The code that the chain of `handler` leads the exception of a check to, if that code drops it.
    pub(super) fn handler_that_ignores(&self, exception: Value, mut handler: Block) -> Option<Block> {
        let (vm, map) = (self.b.vm, &*self.map);
        let class =
            vm.class_named(self.info.holder, self.b.failures.get(&exception).filter(|_| !self.b.graph.is_inspected)?)?;
        let start = loop {
            let data = &map.blocks[handler];
            let Role::Catch { catch_type } = data.role else { unreachable!("a chain has only tests") };
            // A loop must be entered through its header.
            if map.cfg.is_irreducible || map.cfg.loop_headed_by(handler).is_some() {
                return None;
            }
            if catch_type == 0 || vm.is_subtype(class, vm.class_at(self.info.constants, catch_type)?) {
                break data.start;
            }
            handler = data.handler?;
        };
        let code = map.block_at(start);
        let is_dropped = match bytecode::decode(self.info.code, start).ok()? {
            (Instruction::Store { local, .. }, next) => {
                let (live, row) = map.liveness_at(code, next, self.info.code);
                !live.contains(row, local.into())
            }
            (instruction, _) => instruction == Instruction::Shuffle(Shuffle::Pop),
        };
        is_dropped.then_some(code)
    }
}
