//! The types of the locals and the operand stack at one instruction.

use super::types::Type;
use crate::Bci;

#[derive(Clone, Debug, Default)]
pub(super) struct Frame<'a> {
    /// Locals beyond the end are `Top`.
    pub(super) locals: Vec<Type<'a>>,
    pub(super) stack: Vec<Type<'a>>,
    /// Whether the constructor may not return yet. That can be so with `this` gone from the frame.
    pub(super) this_uninitialized: bool,
}

impl<'a> Frame<'a> {
    pub(super) fn new(locals: Vec<Type<'a>>, stack: Vec<Type<'a>>) -> Self {
        Frame { this_uninitialized: locals.contains(&Type::UninitializedThis), locals, stack }
    }

    pub(super) fn local(&self, index: usize) -> Type<'a> {
        self.locals.get(index).copied().unwrap_or(Type::Top)
    }

    pub(super) fn set_local(&mut self, index: usize, value: Type<'a>) {
        let end = index + value.slots().count();
        if self.locals.len() < end {
            self.locals.resize(end, Type::Top);
        }
        // Overwriting half of a wide value spoils the other half.
        if index > 0 && self.locals[index - 1].is_wide() {
            self.locals[index - 1] = Type::Top;
        }
        if self.local(end) == Type::UpperHalf {
            self.locals[end] = Type::Top;
        }
        self.locals[index..end].iter_mut().zip(value.slots()).for_each(|(slot, value)| *slot = value);
    }

    pub(super) fn replace_all(&mut self, old: Type<'a>, new: Type<'a>) {
        self.locals.iter_mut().chain(&mut self.stack).filter(|slot| **slot == old).for_each(|slot| *slot = new);
    }

    /// Each return address with its place.
    pub(super) fn return_addresses(&self) -> impl Iterator<Item = (usize, Bci)> {
        let places = (0..).zip(&self.locals).chain((1 << u16::BITS..).zip(&self.stack));
        places.filter_map(|(place, slot)| if let Type::ReturnAddress(bci) = *slot { Some((place, bci)) } else { None })
    }
}
