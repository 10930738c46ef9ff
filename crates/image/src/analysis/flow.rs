//! Sorts a method's instructions by how likely they are to run.

use classfile::bytecode::{Condition, instructions};
use classfile::{Bci, Instruction};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Heat {
    /// Behind a flag that is off, such as that of assertions.
    Dead,
    /// Only on the way to an exception, or after one.
    Cold,
    Normal,
}

pub(super) fn has_loop(code: &[u8]) -> bool {
    instructions(code).flatten().any(|(bci, instruction)| instruction.targets().any(|target| target <= bci))
}

/// The instructions with their heat. `flag` gives the value of a static field if it is constant.
pub(super) fn classify(
    code: &[u8],
    handlers: impl Iterator<Item = Bci>,
    mut flag: impl FnMut(u16) -> Option<bool>,
) -> impl Iterator<Item = (Instruction<'_>, Heat)> {
    let all: Vec<_> = instructions(code).flatten().collect();
    let position = |bci: Bci| all.partition_point(|&(other, _)| other < bci);
    let successors = |at: usize| {
        let instruction = &all[at].1;
        let next = (instruction.falls_through() || matches!(instruction, Instruction::Jsr(_))).then_some(at + 1);
        instruction.targets().map(position).chain(next).filter(|&next| next < all.len())
    };

    // A backward branch finds its target not yet doomed, so loops never are.
    let mut doomed = vec![false; all.len()];
    for at in (0..all.len()).rev() {
        let mut next = successors(at).peekable();
        doomed[at] = all[at].1 == Instruction::Throw || (next.peek().is_some() && next.all(|next| doomed[next]));
    }

    let mut heat = vec![Heat::Dead; all.len()];
    let mut pending: Vec<_> = handlers.map(|bci| (position(bci), Heat::Cold)).chain([(0, Heat::Normal)]).collect();
    while let Some((at, reached)) = pending.pop() {
        let reached = if doomed[at] { Heat::Cold } else { reached };
        if reached <= heat[at] {
            continue;
        }
        heat[at] = reached;
        if let [
            (_, Instruction::GetStatic(field)),
            (_, Instruction::If(test @ (Condition::Equal | Condition::NotEqual), target)),
            ..,
        ] = all[at..]
            && let Some(value) = flag(field)
        {
            pending.push((if value == (test == Condition::NotEqual) { position(target) } else { at + 2 }, reached));
        } else {
            pending.extend(successors(at).map(|next| (next, reached)));
        }
    }
    all.into_iter().map(|(_, instruction)| instruction).zip(heat)
}

#[cfg(test)]
mod tests {
    use classfile::opcode::*;

    use super::Heat::*;
    use super::*;

    fn heats(code: &[u8], flag: Option<bool>) -> Vec<Heat> {
        classify(code, std::iter::empty(), |_| flag).map(|(_, heat)| heat).collect()
    }

    #[test]
    fn a_path_that_must_throw_is_cold_and_one_behind_a_constant_flag_is_dead() {
        let code = [GETSTATIC, 0, 1, IFNE, 0, 5, ACONST_NULL, ATHROW, RETURN];
        assert_eq!(heats(&code, None), [Normal, Normal, Cold, Cold, Normal]);
        assert_eq!(heats(&code, Some(true)), [Normal, Dead, Dead, Dead, Normal]);
    }

    #[test]
    fn an_endless_loop_is_not_cold() {
        let code = [NOP, GOTO, 0xff, 0xff];
        assert_eq!(heats(&code, None), [Normal, Normal]);
        assert!(has_loop(&code));
    }
}
