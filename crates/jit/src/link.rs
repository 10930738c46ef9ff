//! Turns a record into code and tables of the VM. Installation at run time and the image writer share this.

use abi::RuntimeCall;
use compiler::record::{self, Record, Symbol};
use compiler::vm::{ClassId, ObjectId};
use rustc_hash::{FxHashMap, FxHashSet};
use vm::meta::{Arena, CompiledMethod, Root, Scope, Snapshots, StackMap};
use vm::{Class, Link, Method};

use crate::deoptimization::encoding;
use crate::{Linked, Objects};

/// What code is aligned to.
pub const CODE_ALIGNMENT: u32 = 16;

/// Where the things that a record names are, as offsets in the range that the code will run in.
///
/// `slot` is the offset in that range of the four bytes that are being filled.
pub trait Symbols {
    /// The code that a direct call runs: the method's own, or its trampoline.
    fn callee(&mut self, method: Link<Method>, slot: u32) -> u32;
    fn stub(&mut self, call: RuntimeCall) -> u32;
    fn class(&mut self, class: Link<Class>) -> u32;
    fn method(&mut self, method: Link<Method>) -> u32;
    /// The object's reference.
    fn object(&mut self, object: ObjectId, slot: u32) -> u32;
}

/// Something that must exist wherever a record's code does.
#[derive(Clone, Copy)]
pub enum Reference {
    Callee(Link<Method>),
    Class(Link<Class>),
    Method(Link<Method>),
    Object(ObjectId),
}

/// What the code names, in its order and with repeats. Its [`Tables`] list their own links.
pub fn references(record: &Record) -> impl Iterator<Item = Reference> {
    record.relocations.iter().filter_map(|relocation| match relocation.symbol {
        Symbol::Call(method) => Some(Reference::Callee(method.link())),
        Symbol::Class(class) => Some(Reference::Class(class.link())),
        Symbol::Method(method) => Some(Reference::Method(method.link())),
        Symbol::Object(object) | Symbol::ObjectOffset(object) => Some(Reference::Object(object)),
        Symbol::Runtime(_) | Symbol::ClassHash(_) => None,
    })
}

/// Writes the record's code to `code`, which will run at offset `start` of the range.
pub fn relocate(record: &Record, code: &mut [u8], start: u32, symbols: &mut impl Symbols) {
    code.copy_from_slice(&record.code);
    for relocation in &record.relocations {
        let slot = start + relocation.offset;
        let bytes = code[relocation.offset as usize..].first_chunk_mut().expect("a relocation lies in its code");
        let value = match relocation.symbol {
            Symbol::Call(method) => symbols.callee(method.link(), slot),
            Symbol::Runtime(call) => symbols.stub(call),
            Symbol::Class(class) => symbols.class(class.link()),
            Symbol::Method(method) => symbols.method(method.link()),
            Symbol::ClassHash(class) => class.link().hash,
            Symbol::Object(object) => symbols.object(object, slot),
            Symbol::ObjectOffset(object) => symbols.object(object, slot) << abi::object::REF_SHIFT,
        };
        match relocation.symbol {
            Symbol::Call(_) | Symbol::Runtime(_) => record.target.aim(bytes, slot, value),
            _ => *bytes = value.wrapping_add_signed(relocation.addend).to_le_bytes(),
        }
    }
}

/// What the VM needs in order to walk the frames of some code, before that has a place.
pub struct Tables {
    pub frame_size: u32,
    pub stack_maps: Vec<StackMap>,
    pub scopes: Vec<Scope>,
    pub large_maps: Vec<u32>,
    pub inlined: Vec<Link<Method>>,
    pub snapshots: Option<EncodedSnapshots>,
}

/// As [`vm::meta::Snapshots`].
pub struct EncodedSnapshots {
    pub bytes: Vec<u8>,
    pub classes: Vec<ClassId>,
    pub objects: Vec<ObjectId>,
}

impl Tables {
    pub fn of(record: &Record, method: Link<Method>) -> Self {
        // A record's scope is a position. The VM's is an inlined method, which all its positions share.
        let mut scopes = vec![Scope { method, caller: 0, caller_bci: 0 }];
        let mut known = FxHashMap::default();
        let mut scope_of = Vec::<u16>::with_capacity(record.scopes.len());
        for position in &record.scopes {
            let scope = position.caller.map_or(0, |caller| {
                let (caller, caller_bci) = (scope_of[caller as usize], record.scopes[caller as usize].bci);
                *known.entry((position.method, caller, caller_bci)).or_insert_with(|| {
                    scopes.push(Scope { method: position.method.link(), caller, caller_bci });
                    u16::try_from(scopes.len() - 1).expect("inlining has a budget")
                })
            });
            scope_of.push(scope);
        }

        let scoped: FxHashSet<_> = scopes.iter().map(|scope| scope.method).collect();
        let inlined: Vec<_> = record.inlined.iter().map(|it| it.link()).filter(|it| !scoped.contains(it)).collect();
        let mut maps = Maps::default();
        let stack_maps = Vec::from_iter(record.stack_maps.iter().map(|stack_map| StackMap {
            return_offset: stack_map.return_offset,
            landing_pad: stack_map.landing_pad.unwrap_or(0),
            map: maps.encode(stack_map, record.target.registers().general.into()),
            scope: scope_of[stack_map.scope as usize],
            bci: record.scopes[stack_map.scope as usize].bci,
        }));
        let snapshots = encoding::encode(record, &scopes);
        Self { frame_size: record.frame_size, stack_maps, scopes, large_maps: maps.words, inlined, snapshots }
    }

    /// Describes `size` bytes of code at offset `start` of the range. The thread is not in native state, and `arena`
    /// keeps the snapshots' objects alive.
    pub fn describe(&self, start: u32, size: usize, objects: &Objects<'_>, arena: Arena) -> Link<CompiledMethod> {
        let snapshots = self.snapshots.as_ref().map(|snapshots| {
            let roots = arena.list(snapshots.objects.iter().map(|_| Root::default()));
            roots.iter().zip(&snapshots.objects).for_each(|(root, &id)| _ = root.set(arena, objects.get(id)));
            let classes = arena.list(snapshots.classes.iter().map(|class| class.link()));
            arena.add(Snapshots { encoded: arena.copy(&snapshots.bytes), classes, objects: roots })
        });
        arena.add(CompiledMethod {
            start,
            size: size as u32,
            frame_size: self.frame_size,
            stack_maps: arena.copy(&self.stack_maps),
            scopes: arena.copy(&self.scopes),
            large_maps: arena.copy(&self.large_maps),
            keeper: Default::default(),
            inlined: arena.copy(&self.inlined),
            snapshots,
        })
    }
}

/// The reference maps that do not fit in a stack map, each stored once.
#[derive(Default)]
struct Maps {
    words: Vec<u32>,
    known: FxHashMap<Vec<u32>, u32>,
}

impl Maps {
    fn encode(&mut self, stack_map: &record::StackMap, registers: usize) -> u32 {
        let bits = stack_map.reference_slots.iter().map(|&slot| registers + usize::from(slot));
        let highest = bits.clone().next_back().unwrap_or(0);
        if highest < StackMap::LARGE_MAP.ilog2() as usize {
            return bits.fold(stack_map.reference_registers, |map, bit| map | 1 << bit);
        }
        let mut map = vec![0; highest / 32 + 1];
        map[0] = stack_map.reference_registers;
        bits.for_each(|bit| map[bit / 32] |= 1 << (bit % 32));
        *self.known.entry(map).or_insert_with_key(|map| {
            let index = self.words.len() as u32;
            self.words.push(map.len() as u32);
            self.words.extend(map);
            StackMap::LARGE_MAP | index
        })
    }
}
