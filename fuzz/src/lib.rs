//! What the fuzz targets require of code that the verifier accepts. `scripts/fuzz` runs them.
//!
//! The code is run on a machine that knows only what kind of value each slot holds, along paths that the input picks.
//! A collection happens before every instruction. It must meet nothing but references, and miss none that is used later.

use classfile::verify::Hierarchy;
use classfile::{Bci, Instruction, Kind, MemberRef, MethodShape, ReferenceMaps, bytecode, descriptor, stack_effect};

const RUNS: usize = 4;
const STEPS: usize = 200;

/// Makes up a class for any name, and lets any two fit, so that the verifier accepts as much as it ever could.
pub struct AnyClasses;

impl Hierarchy for AnyClasses {
    type Error = ();

    fn is_interface(&mut self, class: &[u8]) -> Result<bool, ()> {
        Ok(class.ends_with(b"able"))
    }

    fn is_subclass(&mut self, _: &[u8], _: &[u8]) -> Result<bool, ()> {
        Ok(true)
    }

    fn is_protected_elsewhere(&mut self, member: MemberRef) -> bool {
        member.name == b"clone"
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Slot {
    Number,
    Reference,
    ReturnAddress(Bci),
    /// Never written, or a reference that a collection missed.
    Junk,
}

fn slots_of(kind: Kind) -> impl Iterator<Item = Slot> {
    std::iter::repeat_n(if kind == Kind::Reference { Slot::Reference } else { Slot::Number }, kind.slots())
}

/// Panics if the method, which is verified, could lead the interpreter or the collector astray.
pub fn check_verified<'c>(method: &MethodShape, descriptor_of: impl Fn(u16) -> &'c [u8]) {
    let maps = ReferenceMaps::compute(method, &descriptor_of).expect("verified code has reference maps");
    let mut state = method.code.iter().fold(1u64, |hash, &byte| hash.wrapping_mul(31) ^ u64::from(byte));
    let mut choose = |count: usize| {
        state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        (state >> 33) as usize % count
    };
    (0..RUNS).for_each(|_| run(method, &maps, &descriptor_of, &mut choose));
}

fn run<'c>(
    method: &MethodShape,
    maps: &ReferenceMaps,
    descriptor_of: &impl Fn(u16) -> &'c [u8],
    choose: &mut impl FnMut(usize) -> usize,
) {
    let (locals, receiver) = (usize::from(method.max_locals), (!method.is_static).then_some(Kind::Reference));
    let arguments = receiver.into_iter().chain(descriptor::parameter_kinds(method.descriptor));
    let (mut bci, mut slots) = (Bci(0), arguments.flat_map(slots_of).collect::<Vec<_>>());
    assert!(slots.len() <= locals, "the arguments fit");
    slots.resize(locals, Slot::Junk);
    for _ in 0..STEPS {
        assert!((locals..=locals + usize::from(method.max_stack)).contains(&slots.len()), "the stack at {bci}");
        collect(maps, bci, locals, &mut slots);
        let handlers: Vec<_> = method.handlers.iter().filter(|handler| handler.covers(bci)).collect();
        if let Some(handler) = handlers.get(choose(handlers.len() + 4)) {
            slots.truncate(locals);
            slots.push(Slot::Reference);
            bci = handler.handler;
            continue;
        }
        let (instruction, next) = bytecode::decode(method.code, bci).expect("verified code decodes");
        execute(&instruction, next, &mut slots, locals, descriptor_of);
        let ways: Vec<_> = match instruction {
            Instruction::Ret { local } => match slots[..locals][usize::from(local)] {
                Slot::ReturnAddress(address) => vec![address],
                other => panic!("`ret` at {bci} finds {other:?}"),
            },
            _ => instruction.targets().chain(instruction.falls_through().then_some(next)).collect(),
        };
        if ways.is_empty() {
            return;
        }
        bci = ways[choose(ways.len())];
    }
}

fn collect(maps: &ReferenceMaps, bci: Bci, locals: usize, slots: &mut [Slot]) {
    let map = maps.at(bci).expect("each instruction that runs has a map");
    assert_eq!(locals + map.stack_depth(), slots.len(), "the depth at {bci}");
    let address_in = |slot: usize| if let Slot::ReturnAddress(address) = slots[slot] { address } else { Bci(0) };
    let visited: Vec<_> = map.references(address_in).collect();
    for (index, slot) in slots.iter_mut().enumerate() {
        if visited.binary_search(&index).is_ok() {
            assert_eq!(*slot, Slot::Reference, "the collector visits slot {index} at {bci}");
        } else if *slot == Slot::Reference {
            *slot = Slot::Junk;
        }
    }
}

fn execute<'c>(
    instruction: &Instruction,
    next: Bci,
    slots: &mut Vec<Slot>,
    locals: usize,
    descriptor_of: &impl Fn(u16) -> &'c [u8],
) {
    let mut pop = |count: usize| {
        assert!(slots.len() >= locals + count, "{instruction:?} finds its operands");
        let popped = slots.split_off(slots.len() - count);
        assert!(!popped.contains(&Slot::Junk), "{instruction:?} uses junk");
        popped
    };
    match *instruction {
        Instruction::Store { kind, local } => {
            let value = pop(kind.slots());
            slots[..locals][local.into()..][..value.len()].copy_from_slice(&value);
        }
        Instruction::Load { kind, local } => {
            let value = slots[..locals][local.into()..][..kind.slots()].to_vec();
            assert!(value.iter().copied().eq(slots_of(kind)), "{instruction:?} finds {value:?}");
            slots.extend(value);
        }
        Instruction::Increment { local, .. } => assert_eq!(slots[..locals][usize::from(local)], Slot::Number),
        Instruction::Shuffle(shuffle) => {
            let (count, order) = shuffle.effect();
            let popped = pop(count);
            slots.extend(order.iter().map(|&index| popped[index]));
        }
        Instruction::Jsr(_) => slots.push(Slot::ReturnAddress(next)),
        _ => {
            let (count, result) = stack_effect(instruction, descriptor_of);
            pop(count);
            slots.extend(slots_of(result));
        }
    }
}
