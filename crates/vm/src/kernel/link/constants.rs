//! Numbers the constants of a class anew, leaving out what the VM does not look up by index.
//!
//! Seven in ten entries of a class file's pool are texts and name-and-type pairs, which mostly spell out the others.
//!
//! ```text
//! | 0 | what can be loaded or resolved, in the file's order | call sites | texts that attributes name |
//!  '------------------- `Class::pool` and `Class::resolved` ------------' '---- `ClassInfo::texts` ---'
//! ```

use std::cell::{Cell, OnceCell, RefCell};
use std::ops::Range;

use classfile::{ClassFile, Constant as Raw, ConstantPool, opcode, renumber};
use rustc_hash::FxHashSet;

use crate::Symbol;
use crate::meta::{Arena, Class, Constant, List, MemberRef, PoolEntry};

/// The constants of a class that is being defined. An `index` is the class file's, and a *number* the VM's.
pub(super) struct Pool<'a> {
    raw: &'a ConstantPool<'a>,
    /// What the symbols must last as long as.
    arena: Arena,
    slots: Vec<Slot>,
    constants: Vec<Constant>,
    texts: RefCell<Vec<Symbol>>,
    /// The renumbered code of all methods, and where each one's is.
    code: Vec<u8>,
    bodies: Vec<Range<usize>>,
    /// For each number, whether a method other than the field's initializer stores through it.
    late_stores: Vec<bool>,
    /// What those name, in a class that may store to its final fields anywhere.
    late_fields: FxHashSet<(Symbol, Symbol)>,
}

#[derive(Default)]
struct Slot {
    /// Zero while it has none.
    number: Cell<u16>,
    text: OnceCell<Symbol>,
}

impl<'a> Pool<'a> {
    /// `None` if the constants and call sites together are too many to index.
    pub(super) fn convert(file: &'a ClassFile<'a>, arena: Arena) -> Option<Self> {
        let (raw, mut last) = (&file.constants, 0);
        let slots = raw.entries().iter().map(|constant| {
            use Raw::{Module, NameAndType, Package, Unusable, Utf8};
            let is_kept = !matches!(constant, Unusable | Utf8(_) | NameAndType { .. } | Module { .. } | Package { .. });
            last += u16::from(is_kept);
            Slot { number: Cell::new(if is_kept { last } else { 0 }), text: OnceCell::new() }
        });
        let (constants, texts, code, bodies, late_stores, late_fields) = Default::default();
        let mut pool =
            Self { raw, arena, slots: slots.collect(), constants, texts, code, bodies, late_stores, late_fields };
        let kept = raw.entries().iter().zip(&pool.slots).filter(|(_, slot)| slot.number.get() != 0);
        let kept = kept.map(|(&constant, _)| pool.spell_out(constant).unwrap_or(Constant::Unused));
        pool.constants = std::iter::once(Constant::Unused).chain(kept).collect();

        let Self { slots, constants, code, bodies, late_stores, late_fields, .. } = &mut pool;
        late_stores.resize(constants.len(), false);
        for method in &file.methods {
            let start = code.len();
            let number = |opcode, index| {
                let number = slots.get(usize::from(index)).map_or(0, |slot| slot.number.get());
                late_stores[usize::from(number)] |= match opcode {
                    opcode::PUTFIELD => method.name != b"<init>",
                    opcode::PUTSTATIC => method.name != b"<clinit>",
                    _ => false,
                };
                number
            };
            // Each `invokedynamic` instruction links on its own (JVMS 5.4.3.6), so each gets a copy of its constant.
            let call_site = |constant| {
                constants.push(constants[usize::from(constant)]);
                (constants.len() - 1) as u16
            };
            renumber::code(method.code.as_ref().map_or(&[], |code| code.bytes), code, number, call_site);
            bodies.push(start..code.len());
        }
        if file.version.major < Class::FIRST_GUARDING_FINAL_FIELDS.into() {
            let stored = constants.iter().zip(late_stores).filter_map(|(it, is_late)| it.member().filter(|_| *is_late));
            late_fields.extend(stored.map(|member| (member.name, member.descriptor)));
        }
        let call_sites = constants.len() - 1 - usize::from(last);
        u16::try_from(slots.len() - 1 + call_sites).is_ok().then_some(pool)
    }

    fn spell_out(&self, constant: Raw) -> Option<Constant> {
        let member = |class, index| {
            self.pair(index).map(|(name, descriptor)| MemberRef { class: self.number(class), name, descriptor })
        };
        Some(match constant {
            Raw::Integer(value) => Constant::Integer(value),
            Raw::Float(value) => Constant::Float(value),
            Raw::Long(value) => Constant::Long(value),
            Raw::Double(value) => Constant::Double(value),
            Raw::Class { name } => Constant::Class(self.optional_text(name)?),
            Raw::String { text } => Constant::String(self.optional_text(text)?),
            Raw::Field { class, name_and_type } => Constant::Field(member(class, name_and_type)?),
            Raw::Method { class, name_and_type } => Constant::Method(member(class, name_and_type)?),
            Raw::InterfaceMethod { class, name_and_type } => Constant::InterfaceMethod(member(class, name_and_type)?),
            Raw::MethodHandle { kind, member } => {
                Constant::MethodHandle { kind: kind as u8, member: self.number(member) }
            }
            Raw::MethodType { descriptor } => Constant::MethodType(self.optional_text(descriptor)?),
            Raw::Dynamic { bootstrap_method: bootstrap, name_and_type } => {
                self.pair(name_and_type).map(|(name, descriptor)| Constant::Dynamic { bootstrap, name, descriptor })?
            }
            Raw::InvokeDynamic { bootstrap_method: bootstrap, name_and_type } => self
                .pair(name_and_type)
                .map(|(name, descriptor)| Constant::InvokeDynamic { bootstrap, name, descriptor })?,
            _ => return None,
        })
    }

    /// The number of a constant, or zero if there can be none. A text gets its own when it is first asked for.
    pub(super) fn number(&self, index: u16) -> u16 {
        let Some(Slot { number, .. }) = self.slots.get(usize::from(index)) else { return 0 };
        if number.get() == 0
            && let Some(text) = self.optional_text(index)
        {
            let mut texts = self.texts.borrow_mut();
            number.set((self.constants.len() + texts.len()) as u16);
            texts.push(text);
        }
        number.get()
    }

    pub(super) fn set(&mut self, index: u16, constant: Constant) {
        let number = self.number(index);
        self.constants[usize::from(number)] = constant;
    }

    pub(super) fn optional_text(&self, index: u16) -> Option<Symbol> {
        let Raw::Utf8(text) = self.raw.get(index) else { return None };
        Some(*self.slots[usize::from(index)].text.get_or_init(|| self.arena.symbol(text)))
    }

    pub(super) fn text(&self, index: u16) -> Symbol {
        self.optional_text(index).expect("the parser checked the index")
    }

    /// A name and a descriptor.
    pub(super) fn pair(&self, index: u16) -> Option<(Symbol, Symbol)> {
        let Raw::NameAndType { name, descriptor } = self.raw.get(index) else { return None };
        self.optional_text(name).zip(self.optional_text(descriptor))
    }

    /// The renumbered code of the method in `slot`.
    pub(super) fn code(&self, slot: usize) -> &[u8] {
        &self.code[self.bodies[slot].clone()]
    }

    /// Whether a final field of the class may change after its initializer.
    pub(super) fn is_stored_late(&self, name: Symbol, descriptor: Symbol) -> bool {
        self.late_fields.contains(&(name, descriptor))
    }

    pub(super) fn store(&self, arena: Arena) -> List<PoolEntry> {
        let is_late = |number| self.late_stores.get(number) == Some(&true);
        arena.list(self.constants.iter().enumerate().map(|(number, &it)| PoolEntry::encode(it, is_late(number))))
    }

    /// This comes once all attributes are converted.
    pub(super) fn store_texts(&self, arena: Arena) -> List<Symbol> {
        arena.copy(&self.texts.take())
    }
}
