//! Finds the locals that hold the monitors which a method has entered, for an entry in the middle of it.
//!
//! Compilers keep the object of a `synchronized` block in a local that nothing else writes. Code that does otherwise
//! has no answer.

use classfile::bytecode::Shuffle;
use classfile::{Bci, Instruction, Kind};
use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::blocks::{BlockMap, can_throw};
use crate::ir::Block;

/// Outermost first.
type MonitorLocals = SmallVec<[u16; 2]>;

/// The locals at the start of each block that can be reached from the start of the method.
pub(super) type Monitors = SecondaryMap<Block, Option<MonitorLocals>>;

pub(super) fn find(map: &BlockMap, code: &[u8]) -> Option<Monitors> {
    let mut known = Monitors::new();
    let mut work = vec![(map.block_at(Bci(0)), MonitorLocals::new())];
    while let Some((block, mut held)) = work.pop() {
        match known[block].replace(held.clone()) {
            Some(earlier) if earlier == held => continue,
            Some(_) => return None,
            None => {}
        }
        let data = &map.blocks[block];
        // The local that equals the top of the stack, and whether the top two values are equal.
        let (mut on_top, mut is_doubled) = (None, false);
        for (_, instruction) in data.instructions(code) {
            work.extend(data.handler.filter(|_| can_throw(&instruction)).map(|handler| (handler, held.clone())));
            on_top = match instruction {
                Instruction::Load { local, .. } => Some(local),
                Instruction::Store { kind, local } => {
                    let last = local + u16::from(matches!(kind, Kind::Long | Kind::Double));
                    if held.iter().any(|it| (local..=last).contains(it)) {
                        return None;
                    }
                    is_doubled.then_some(local)
                }
                Instruction::MonitorEnter => {
                    held.push(on_top?);
                    None
                }
                Instruction::MonitorExit if held.pop()? != on_top? => return None,
                _ => None,
            };
            is_doubled = matches!(instruction, Instruction::Shuffle(Shuffle::Dup));
        }
        // A test for one handler passes the exception on to the next.
        let next_test = data.handler.filter(|_| !data.is_code());
        work.extend(data.normal_successors().iter().copied().chain(next_test).map(|next| (next, held.clone())));
    }
    let is_live = |block: Block, &local: &u16| map.live.contains(block.index(), local.into());
    let all_live = map.cfg.order.iter().all(|&block| known[block].iter().flatten().all(|it| is_live(block, it)));
    all_live.then_some(known)
}
