//! Estimates how likely each instruction of a method is to run.

use classfile::bytecode::{Condition, instructions};
use classfile::{Bci, Instruction};

/// The chance that a branch leads to an exception, or that a handler runs.
pub(super) const EXCEPTIONAL: f32 = 1.0 / 256.0;
/// Of the two ways at a branch, each is taken in some run more often than half the time.
const EITHER_WAY: f32 = 0.7;
const ANY_CASE: f32 = 0.3;

pub(super) fn has_loop(code: &[u8]) -> bool {
    instructions(code).flatten().any(|(bci, instruction)| instruction.targets().any(|target| target <= bci))
}

/// The instructions, each with the chance that it runs once the method does. That is zero behind a flag that is off,
/// such as that of assertions: `flag` gives the value of a static field if it is constant.
pub(super) fn chances(
    code: &[u8],
    handlers: impl Iterator<Item = Bci>,
    mut flag: impl FnMut(u16) -> Option<bool>,
) -> Vec<(Instruction<'_>, f32)> {
    let mut all = Vec::with_capacity(code.len() / 2);
    all.extend(instructions(code).flatten());
    let is_plain: Vec<_> = all.iter().map(|(_, it)| it.falls_through() && it.targets().next().is_none()).collect();
    let position = |bci: Bci| all.partition_point(|&(other, _)| other < bci);
    let successors = |at: usize| {
        let instruction = &all[at].1;
        let next = (instruction.falls_through() || matches!(instruction, Instruction::Jsr(_))).then_some(at + 1);
        instruction.targets().map(position).chain(next).filter(|&next| next < all.len())
    };

    // A backward branch finds its target not yet doomed, so loops never are.
    let mut doomed = vec![false; all.len()];
    for at in (0..all.len()).rev() {
        if is_plain[at] {
            doomed[at] = doomed.get(at + 1) == Some(&true);
            continue;
        }
        let mut next = successors(at).peekable();
        doomed[at] = all[at].1 == Instruction::Throw || (next.peek().is_some() && next.all(|next| doomed[next]));
    }

    let mut chance = vec![0.0_f32; all.len()];
    handlers.for_each(|bci| chance[position(bci)] = EXCEPTIONAL);
    chance[0] = 1.0;
    let mut at = 0;
    while at < all.len() {
        let here = chance[at].min(1.0);
        let mut resume = at + 1;
        if let [(_, Instruction::GetStatic(field)), (_, Instruction::If(test, target)), ..] = all[at..]
            && matches!(test, Condition::Equal | Condition::NotEqual)
            && here > 0.0
            && let Some(value) = flag(field)
        {
            chance[if value == (test == Condition::NotEqual) { position(target) } else { at + 2 }] += here;
        } else if here > 0.0 && is_plain[at] {
            chance.get_mut(at + 1).into_iter().for_each(|next| *next += here.max(f32::EPSILON));
        } else if here > 0.0 {
            let share = match successors(at).filter(|&next| !doomed[next]).count() {
                0 | 1 => 1.0,
                2 => EITHER_WAY,
                _ => ANY_CASE,
            };
            for next in successors(at) {
                let passed = (here * if doomed[next] && !doomed[at] { EXCEPTIONAL } else { share }).max(f32::EPSILON);
                if next > at {
                    chance[next] += passed;
                } else if chance[next] == 0.0 {
                    // A loop that is entered at its end.
                    chance[next] = passed;
                    resume = resume.min(next);
                }
            }
        }
        at = resume;
    }
    all.into_iter().map(|(_, instruction)| instruction).zip(chance.into_iter().map(|chance| chance.min(1.0))).collect()
}

#[cfg(test)]
mod tests {
    use classfile::opcode::*;

    use super::*;

    fn of(code: &[u8], flag: Option<bool>) -> Vec<f32> {
        chances(code, std::iter::empty(), |_| flag).into_iter().map(|(_, chance)| chance).collect()
    }

    #[test]
    fn a_path_that_must_throw_is_unlikely_and_one_behind_a_constant_flag_is_dead() {
        let code = [GETSTATIC, 0, 1, IFNE, 0, 5, ACONST_NULL, ATHROW, RETURN];
        assert_eq!(of(&code, None), [1.0, 1.0, EXCEPTIONAL, EXCEPTIONAL, 1.0]);
        assert_eq!(of(&code, Some(true)), [1.0, 0.0, 0.0, 0.0, 1.0]);
    }

    #[test]
    fn paths_add_up_where_they_meet() {
        assert_eq!(of(&[ILOAD_0, IFEQ, 0, 4, NOP, RETURN], None), [1.0, 1.0, EITHER_WAY, 1.0]);
    }

    #[test]
    fn an_endless_loop_runs_even_if_it_is_entered_at_its_end() {
        let code = [GOTO, 0, 4, NOP, GOTO, 0xff, 0xff];
        assert_eq!(of(&code, None), [1.0; 3]);
        assert!(has_loop(&code));
    }
}
