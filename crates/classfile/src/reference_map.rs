//! Which slots of an interpreter frame hold references, before each instruction.
//!
//! The answer comes from data flow, since old classes have no stack maps. A slot that is unassigned on some path, or
//! holds different kinds on two paths, is no reference: verified code does not read it.
//!
//! Subroutines break that rule. A local may be a reference for one caller of a subroutine and an `int` for another, and
//! each reads it again after the `ret`. So states that hold different return addresses are never merged, and a query
//! picks among them by the return addresses in the frame.

use std::ops::Range;

use crate::bytecode::{self, DecodeError};
use crate::stack_effect::stack_effect;
use crate::{Bci, ClassFile, ExceptionHandler, Instruction, Kind, Method, descriptor};

/// How many ways a block may be reached through subroutines. Each level of nesting multiplies them.
pub(crate) const MAX_VARIANTS: usize = 4096;

/// What the analyses of bytecode need of a method.
#[derive(Clone, Copy, Debug)]
pub struct MethodShape<'a> {
    pub code: &'a [u8],
    pub max_locals: u16,
    pub max_stack: u16,
    pub handlers: &'a [ExceptionHandler],
    pub descriptor: &'a [u8],
    pub is_static: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReferenceMapError {
    #[error(transparent)]
    Undecodable(#[from] DecodeError),
    #[error("the code would not pass verification")]
    Unverifiable,
    #[error("the code has more than {MAX_VARIANTS} paths through its subroutines")]
    TooManySubroutines,
}

type Result<T> = std::result::Result<T, ReferenceMapError>;

/// The maps of one method. Slots are numbered through the locals and on up the operand stack.
#[derive(Clone, Debug, Default)]
pub struct ReferenceMaps {
    max_locals: usize,
    /// Sorted by `bci`, which repeats only in methods with subroutines.
    entries: Box<[Entry]>,
    /// One bit for each slot in use, for each entry. Neighbours with equal bits share them.
    bits: Box<[u8]>,
    /// Sorted by entry.
    guards: Box<[Guard]>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    bci: Bci,
    stack_depth: u16,
    bits_start: u32,
}

/// An entry applies only to frames whose `slot` holds `return_address`.
#[derive(Clone, Copy, Debug)]
struct Guard {
    entry: u32,
    slot: u32,
    return_address: Bci,
}

/// The state before one instruction.
#[derive(Clone, Debug)]
pub struct ReferenceMap<'m> {
    maps: &'m ReferenceMaps,
    entries: Range<usize>,
}

impl ReferenceMaps {
    /// Analyses verified code.
    ///
    /// `descriptor_of` gives the descriptor of the field, method or call site at a constant index. For the operand of an
    /// `ldc` it gives a descriptor of the constant's type, of which only the first letter is read.
    pub fn compute<'c>(method: &MethodShape, descriptor_of: impl Fn(u16) -> &'c [u8]) -> Result<Self> {
        let mut flow = Flow::new(method, descriptor_of)?;
        flow.solve()?;
        flow.finish()
    }

    /// Analyses a method of a parsed class. One without code has no maps.
    pub fn of(class: &ClassFile, method: &Method) -> Result<Self> {
        let Some(code) = &method.code else { return Ok(Self::default()) };
        let shape = MethodShape {
            code: code.bytes,
            max_locals: code.max_locals,
            max_stack: code.max_stack,
            handlers: &code.exception_table.iter().collect::<Vec<_>>(),
            descriptor: method.descriptor,
            is_static: method.is_static(),
        };
        Self::compute(&shape, |index| class.constants.descriptor(index).unwrap_or_default())
    }

    /// The state before the instruction at `bci`, or `None` if no path leads there.
    pub fn at(&self, bci: Bci) -> Option<ReferenceMap<'_>> {
        let start = self.entries.partition_point(|entry| entry.bci < bci);
        let count = self.entries[start..].iter().take_while(|entry| entry.bci == bci).count();
        (count > 0).then_some(ReferenceMap { maps: self, entries: start..start + count })
    }

    fn applies(&self, entry: usize, return_address_in: impl Fn(usize) -> Bci) -> bool {
        let first = self.guards.partition_point(|guard| (guard.entry as usize) < entry);
        let mut guards = self.guards[first..].iter().take_while(|guard| guard.entry as usize == entry);
        guards.all(|guard| return_address_in(guard.slot as usize) == guard.return_address)
    }

    fn is_reference(&self, entry: usize, slot: usize) -> bool {
        self.bits[self.entries[entry].bits_start as usize + slot / 8] >> (slot % 8) & 1 != 0
    }
}

impl ReferenceMap<'_> {
    /// The slots in use on the operand stack, with the instruction's operands.
    pub fn stack_depth(&self) -> usize {
        self.maps.entries[self.entries.start].stack_depth.into()
    }

    /// The slots that hold references, ascending. Slot `max_locals` is the bottom of the operand stack.
    ///
    /// `return_address_in` reads a slot of the frame as a `jsr` would have left it: the index of the instruction after
    /// the `jsr`. It is called only for methods with subroutines, and may be given a slot that holds something else.
    pub fn references<F: Fn(usize) -> Bci>(&self, return_address_in: F) -> impl Iterator<Item = usize> + use<'_, F> {
        // The frame's true state always applies. Another can apply too, when a number happens to look like a return
        // address that is no longer needed. The verifier merged two such states, so what they agree on is enough.
        let maps = self.maps;
        let mut applying = self.entries.clone().filter(|&entry| maps.applies(entry, &return_address_in));
        let first = if self.entries.len() == 1 { None } else { applying.next() }.unwrap_or(self.entries.start);
        let others: Vec<usize> = if self.entries.len() == 1 { Vec::new() } else { applying.collect() };
        (0..maps.max_locals + self.stack_depth()).filter(move |&slot| {
            maps.is_reference(first, slot) && others.iter().all(|&entry| maps.is_reference(entry, slot))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Slot {
    Value,
    Reference,
    ReturnAddress(Bci),
}

impl Slot {
    fn of(kind: Kind) -> impl Iterator<Item = Slot> {
        std::iter::repeat_n(if kind == Kind::Reference { Slot::Reference } else { Slot::Value }, kind.slots())
    }

    fn return_address(&self) -> Option<Bci> {
        if let Slot::ReturnAddress(bci) = *self { Some(bci) } else { None }
    }
}

/// The state at the start of a block, for one placement of return addresses.
struct Variant {
    start: Bci,
    slots: Vec<Slot>,
    queued: bool,
}

struct Flow<'a, D> {
    method: &'a MethodShape<'a>,
    descriptor_of: D,
    max_locals: usize,
    /// For each index where a block starts, its variants.
    blocks: Vec<Option<Vec<usize>>>,
    variants: Vec<Variant>,
    queue: Vec<usize>,
}

impl<'a, 'c, D: Fn(u16) -> &'c [u8]> Flow<'a, D> {
    fn new(method: &'a MethodShape<'a>, descriptor_of: D) -> Result<Self> {
        let mut blocks = vec![None; method.code.len()];
        let mut start_block = |bci: Bci| blocks.get_mut(bci.index()).map(|block| *block = Some(Vec::new()));
        for decoded in bytecode::instructions(method.code) {
            decoded?.1.targets().for_each(|target| _ = start_block(target));
        }
        for handler in method.handlers {
            start_block(handler.start).and(start_block(handler.handler)).ok_or(ReferenceMapError::Unverifiable)?;
        }
        let max_locals = method.max_locals.into();
        Ok(Flow { method, descriptor_of, max_locals, blocks, variants: Vec::new(), queue: Vec::new() })
    }

    fn solve(&mut self) -> Result<()> {
        let receiver = (!self.method.is_static).then_some(Kind::Reference);
        let arguments = receiver.into_iter().chain(descriptor::parameter_kinds(self.method.descriptor));
        let mut slots: Vec<Slot> = arguments.flat_map(Slot::of).collect();
        slots.resize(self.max_locals, Slot::Value);
        self.merge(Bci(0), &slots)?;
        while let Some(variant) = self.queue.pop() {
            self.variants[variant].queued = false;
            self.walk(variant, |_, _| {})?;
        }
        Ok(())
    }

    /// Runs a block from one of its variants, showing `visit` the state before each instruction.
    fn walk(&mut self, variant: usize, mut visit: impl FnMut(Bci, &[Slot])) -> Result<()> {
        let (mut bci, mut slots) = (self.variants[variant].start, self.variants[variant].slots.clone());
        let mut locals_changed = true;
        loop {
            visit(bci, &slots);
            if locals_changed {
                for handler in self.method.handlers.iter().filter(|handler| handler.covers(bci)) {
                    self.merge(handler.handler, &[&slots[..self.max_locals], &[Slot::Reference]].concat())?;
                }
            }
            let (instruction, next) = bytecode::decode(self.method.code, bci)?;
            locals_changed = matches!(instruction, Instruction::Store { .. });
            self.execute(&instruction, next, &mut slots).ok_or(ReferenceMapError::Unverifiable)?;
            instruction.targets().try_for_each(|target| self.merge(target, &slots))?;
            if let Instruction::Ret { local } = instruction {
                let address = slots.get(usize::from(local)).and_then(Slot::return_address);
                let address = address.ok_or(ReferenceMapError::Unverifiable)?;
                // Forgetting the spent address lets the paths through the subroutine join again.
                slots
                    .iter_mut()
                    .filter(|slot| slot.return_address() == Some(address))
                    .for_each(|slot| *slot = Slot::Value);
                return self.merge(address, &slots);
            }
            if !instruction.falls_through() {
                return Ok(());
            }
            if self.blocks.get(next.index()).is_some_and(Option::is_some) {
                return self.merge(next, &slots);
            }
            bci = next;
        }
    }

    /// `None` if the instruction leaves the bounds of the frame.
    fn execute(&self, instruction: &Instruction, next: Bci, slots: &mut Vec<Slot>) -> Option<()> {
        let below = |count: usize| slots.len().checked_sub(count).filter(|&base| base >= self.max_locals);
        match *instruction {
            Instruction::Store { kind, local } => {
                let base = below(kind.slots())?;
                let (locals, value) = slots.split_at_mut(base);
                locals[..self.max_locals]
                    .get_mut(local.into()..usize::from(local) + value.len())?
                    .copy_from_slice(value);
                slots.truncate(base);
            }
            Instruction::Shuffle(shuffle) => {
                let (count, order) = shuffle.effect();
                let base = below(count)?;
                order.iter().for_each(|&popped| slots.push(slots[base + popped]));
                slots.drain(base..base + count);
            }
            Instruction::Jsr(_) => slots.push(Slot::ReturnAddress(next)),
            _ => {
                let (count, result) = stack_effect(instruction, &self.descriptor_of);
                slots.truncate(below(count)?);
                slots.extend(Slot::of(result));
            }
        }
        (slots.len() - self.max_locals <= self.method.max_stack.into()).then_some(())
    }

    fn merge(&mut self, start: Bci, slots: &[Slot]) -> Result<()> {
        let block = self.blocks.get_mut(start.index()).ok_or(ReferenceMapError::Unverifiable)?.get_or_insert_default();
        for &index in block.iter() {
            let variant = &mut self.variants[index];
            if variant.slots.len() != slots.len() {
                return Err(ReferenceMapError::Unverifiable);
            }
            if !variant.slots.iter().map(Slot::return_address).eq(slots.iter().map(Slot::return_address)) {
                continue;
            }
            for (known, new) in variant.slots.iter_mut().zip(slots) {
                if (*known, *new) == (Slot::Reference, Slot::Value) {
                    *known = Slot::Value;
                    if !std::mem::replace(&mut variant.queued, true) {
                        self.queue.push(index);
                    }
                }
            }
            return Ok(());
        }
        if block.len() == MAX_VARIANTS {
            return Err(ReferenceMapError::TooManySubroutines);
        }
        block.push(self.variants.len());
        self.queue.push(self.variants.len());
        self.variants.push(Variant { start, slots: slots.to_vec(), queued: true });
        Ok(())
    }

    fn finish(mut self) -> Result<ReferenceMaps> {
        let max_locals = self.max_locals;
        let (mut entries, mut bits, mut packed) = (Vec::new(), Vec::new(), Vec::new());
        for variant in 0..self.variants.len() {
            self.walk(variant, |bci, slots| {
                let pack = |byte: u8, slot: &Slot| byte << 1 | u8::from(*slot == Slot::Reference);
                packed.clear();
                packed.extend(slots.chunks(8).map(|eight| eight.iter().rfold(0, pack)));
                if !bits.ends_with(&packed) {
                    bits.extend_from_slice(&packed);
                }
                let (stack_depth, bits_start) = ((slots.len() - max_locals) as u16, (bits.len() - packed.len()) as u32);
                let addresses = (0..).zip(slots).filter_map(|(number, slot)| Some((number, slot.return_address()?)));
                entries.push((Entry { bci, stack_depth, bits_start }, addresses.collect::<Vec<_>>()));
            })?;
        }
        entries.sort_by_key(|(entry, _)| entry.bci);
        let guards = (0..).zip(&entries).flat_map(|(entry, (_, addresses))| {
            addresses.iter().map(move |&(slot, return_address)| Guard { entry, slot, return_address })
        });
        let guards = guards.collect();
        Ok(ReferenceMaps {
            max_locals,
            entries: entries.iter().map(|entry| entry.0).collect(),
            bits: bits.into(),
            guards,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::opcode::*;

    fn maps(code: &[u8], handlers: &[ExceptionHandler]) -> ReferenceMaps {
        let descriptor = b"(Ljava/lang/Object;)V";
        let method = MethodShape { code, max_locals: 3, max_stack: 4, handlers, descriptor, is_static: true };
        ReferenceMaps::compute(&method, |_| b"(J)[I").unwrap()
    }

    fn references(maps: &ReferenceMaps, bci: u16, return_address: u16) -> Vec<usize> {
        maps.at(Bci(bci)).unwrap().references(|_| Bci(return_address)).collect()
    }

    #[test]
    fn follows_values_through_the_stack() {
        let maps = maps(&[LCONST_0, ALOAD_0, DUP_X2, POP, INVOKESTATIC, 0, 1, ARETURN, NOP], &[]);
        assert_eq!((references(&maps, 3, 0), maps.at(Bci(3)).unwrap().stack_depth()), (vec![0, 3, 6], 4));
        assert_eq!(references(&maps, 7, 0), [0, 3, 4]);
        assert!(maps.at(Bci(8)).is_none());
    }

    #[test]
    fn a_handler_keeps_what_is_a_reference_all_through_its_range() {
        let handler = ExceptionHandler { start: Bci(0), end: Bci(5), handler: Bci(5), catch_type: 0 };
        let maps = maps(&[ALOAD_0, ASTORE_1, ICONST_0, ISTORE_0, RETURN, ATHROW], &[handler]);
        assert_eq!(references(&maps, 2, 0), [0, 1]);
        assert_eq!(references(&maps, 5, 0), [3]);
    }

    #[test]
    fn a_subroutine_keeps_the_references_of_the_caller_it_will_return_to() {
        let code = [ICONST_0, ISTORE_1, JSR, 0, 10, ALOAD_0, ASTORE_1, JSR, 0, 5, ALOAD_1, ARETURN, ASTORE_2, RET, 2];
        let maps = maps(&code, &[]);
        assert_eq!(references(&maps, 13, 5), [0]);
        assert_eq!(references(&maps, 13, 10), [0, 1]);
        assert_eq!(references(&maps, 10, 0), [0, 1]);
    }
}
