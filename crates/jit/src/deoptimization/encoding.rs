//! Packs the snapshots of a record into metadata, where an image can hold them. Most are never read.
//!
//! The encoding is four lists of small numbers: snapshots, states, virtual objects and constants. Each has only what a
//! snapshot leads to, numbered in the order of first use. An optional number is stored as one more, or zero. A method
//! goes by the index of one of its scopes.

use std::hash::Hash;

use compiler::ir::{
    Constant, Description, FrameState, FrameValues, Reason, Shape, State, Storage, Type, Value, VirtualObject,
};
use compiler::record::{Home, Layouts, Record, Resumption, Snapshot};
use compiler::vm::{ClassId, MethodId, ObjectId};
use rustc_hash::FxHashMap;
use vm::Link;
use vm::meta::{CompiledMethod, Scope};

use super::snapshots::Snapshots;
use crate::Identified;
use crate::link::EncodedSnapshots;

/// The deoptimization entry, and the four lists.
type Encoded = (Option<u32>, [Vec<u32>; 4]);

/// Numbers things in the order in which they are met.
struct Numbering<T>(FxHashMap<T, u32>, Vec<T>);

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self(FxHashMap::default(), Vec::new())
    }
}

impl<T: Copy + Eq + Hash> Numbering<T> {
    fn of(&mut self, item: T) -> u32 {
        *self.0.entry(item).or_insert_with(|| {
            self.1.push(item);
            self.1.len() as u32 - 1
        })
    }

    /// Visits each, also those that are met meanwhile.
    fn each<C>(context: &mut C, list: impl Fn(&C) -> &Self, mut visit: impl FnMut(&mut C, T)) {
        for index in 0.. {
            let Some(&item) = list(context).1.get(index) else { return };
            visit(context, item);
        }
    }
}

#[derive(Default)]
struct Encoder {
    words: Vec<u32>,
    states: Numbering<State>,
    descriptions: Numbering<Description>,
    values: Numbering<Value>,
    classes: Numbering<ClassId>,
    objects: Numbering<ObjectId>,
}

/// `None` if the record has no snapshot.
pub(crate) fn encode(record: &Record, scopes: &[Scope]) -> Option<EncodedSnapshots> {
    let (layouts, mut encoder) = (record.layouts.as_ref()?, Encoder::default());
    let scope_of: FxHashMap<MethodId, u32> = scopes.iter().map(|scope| scope.method.id()).zip(0..).collect();
    let mut previous = 0;
    for (offset, snapshot) in record.stack_maps.iter().filter_map(|it| Some((it.return_offset, it.snapshot.as_ref()?)))
    {
        encoder.snapshot(offset - std::mem::replace(&mut previous, offset), snapshot);
    }
    let snapshots = std::mem::take(&mut encoder.words);
    Numbering::each(&mut encoder, |it| &it.states, |it, state| it.state(&layouts.states[state], &scope_of));
    let states = std::mem::take(&mut encoder.words);
    Numbering::each(&mut encoder, |it| &it.descriptions, |it, object| it.object(&layouts.descriptions[object]));
    let descriptions = std::mem::take(&mut encoder.words);
    Numbering::each(&mut encoder, |it| &it.values, |it, value| it.constant(layouts.constants.get(&value).copied()));
    let encoded: Encoded = (record.deoptimization_entry, [snapshots, states, descriptions, encoder.words]);
    let bytes = postcard::to_allocvec(&encoded).expect("numbers can be written");
    Some(EncodedSnapshots { bytes, classes: encoder.classes.1, objects: encoder.objects.1 })
}

const TYPES: u32 = Type::ALL.len() as u32;

impl Encoder {
    fn snapshot(&mut self, distance: u32, snapshot: &Snapshot) {
        let resumption = match snapshot.resumption {
            Resumption::Return(ty) => ty as u32,
            Resumption::Execute => TYPES,
            Resumption::Unlock => TYPES + 1,
        };
        self.words.extend([distance, self.states.of(snapshot.state), resumption, snapshot.homes.len() as u32]);
        for &(value, home) in &snapshot.homes {
            let (ty, place) = match home {
                Home::Register(ty, number) => (ty, 2 * u32::from(number)),
                Home::Slot(ty, slot) => (ty, 2 * u32::from(slot) + 1),
            };
            self.words.extend([self.values.of(value), place * TYPES + ty as u32]);
        }
    }

    fn slots(&mut self, slots: impl ExactSizeIterator<Item = Option<Value>>) {
        self.words.push(slots.len() as u32);
        self.words.extend(slots.map(|slot| slot.map_or(0, |value| self.values.of(value) + 1)));
    }

    fn state(&mut self, state: &FrameState, scope_of: &FxHashMap<MethodId, u32>) {
        let values = state.values.as_deref().expect("the callers of a state with values have some too");
        let caller = state.caller.map_or(0, |caller| self.states.of(caller) + 1);
        let reason = values.reason.map_or(0, |reason| reason as u32 + 1);
        self.words.extend([scope_of[&state.method], state.bci.into(), caller, reason, values.objects.len() as u32]);
        self.words.extend(values.objects.iter().map(|&object| self.descriptions.of(object)));
        self.slots(values.locals.iter().copied());
        self.slots(values.stack.iter().copied());
        self.slots(values.locks.iter().copied().map(Some));
    }

    fn object(&mut self, object: &VirtualObject) {
        let (shape, class, length) = match object.shape {
            Shape::Instance(class) => (0, Some(class), 0),
            Shape::Array(class, length) => (1, Some(class), length),
            Shape::Box(class) => (2, Some(class), 0),
            Shape::Borrowed(class, length) => (3, Some(class), length),
            Shape::Mixed(class) => (4, Some(class), 0),
            Shape::Allocated => (5, None, 0),
        };
        let class = class.map_or(0, |class| self.classes.of(class));
        self.words.extend([object.number, shape, class, length, object.slots.len() as u32]);
        self.words.extend(object.slots.iter().flat_map(|&(offset, storage)| [offset as u32, storage as u32]));
        self.slots(object.values.iter().copied().map(Some));
    }

    fn constant(&mut self, constant: Option<Constant>) {
        let (kind, bits) = match constant {
            None => return self.words.push(0),
            Some(Constant::Null) => return self.words.push(1),
            Some(Constant::Int(value)) => (2, (value as u32).into()),
            Some(Constant::Long(value)) => (3, value as u64),
            Some(Constant::Float(bits)) => (4, bits.into()),
            Some(Constant::Double(bits)) => (5, bits),
            Some(Constant::Object(id)) => (6, self.objects.of(id).into()),
            Some(Constant::Virtual(number)) => (7, number.into()),
            Some(Constant::Mask(ty, is_set)) => (8, u64::from(is_set) << 32 | ty as u64),
            Some(Constant::Class(_) | Constant::Method(_) | Constant::ClassHash(_)) => {
                unreachable!("Java sees no link")
            }
        };
        self.words.extend([kind, bits as u32, (bits >> 32) as u32]);
    }
}

pub(super) fn decode(code: Link<CompiledMethod>) -> Snapshots {
    let Some(packed) = code.snapshots else { return Snapshots::default() };
    let (entry, lists): Encoded = postcard::from_bytes(&packed.encoded).expect("`encode` wrote it");
    let [snapshots, states, descriptions, constants] = lists.map(|words| Decoder(words.into_iter()));
    let mut offset = 0;
    let snapshots = snapshots.all(|it| {
        offset += it.word();
        (offset, it.snapshot())
    });
    let constants = constants.all(Decoder::constant).zip(0..);
    let layouts = Layouts {
        states: states.all(|it| it.state(&code.scopes)).collect(),
        descriptions: descriptions.all(|it| it.object(&packed)).collect(),
        constants: constants.filter_map(|(constant, number)| Some((Value::from_u32(number), constant?))).collect(),
    };
    Snapshots { snapshots: snapshots.collect(), layouts, objects: packed.objects, entry }
}

struct Decoder(std::vec::IntoIter<u32>);

impl Decoder {
    fn all<T>(mut self, mut item: impl FnMut(&mut Self) -> T) -> impl Iterator<Item = T> {
        std::iter::from_fn(move || (self.0.len() > 0).then(|| item(&mut self)))
    }

    fn word(&mut self) -> u32 {
        self.0.next().expect("each item is whole")
    }

    fn optional(&mut self) -> Option<u32> {
        self.word().checked_sub(1)
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..self.word()).map(|_| item(self)).collect()
    }

    fn slots(&mut self) -> Vec<Option<Value>> {
        self.list(|it| it.optional().map(Value::from_u32))
    }

    fn snapshot(&mut self) -> Snapshot {
        let state = State::from_u32(self.word());
        let resumption = match self.word() {
            TYPES => Resumption::Execute,
            number => Type::ALL.get(number as usize).copied().map_or(Resumption::Unlock, Resumption::Return),
        };
        let mut homes = self.list(|it| {
            let (value, home) = (Value::from_u32(it.word()), it.word());
            let (place, ty) = (home / TYPES, Type::ALL[(home % TYPES) as usize]);
            (
                value,
                if place % 2 == 0 { Home::Register(ty, (place / 2) as u8) } else { Home::Slot(ty, (place / 2) as u16) },
            )
        });
        homes.sort_unstable_by_key(|home| home.0);
        Snapshot { state, homes: homes.into(), resumption }
    }

    fn state(&mut self, scopes: &[Scope]) -> FrameState {
        let (method, bci) = (scopes[self.word() as usize].method.id(), self.word() as u16);
        let (caller, reason) = (self.optional().map(State::from_u32), self.optional());
        let values = FrameValues {
            objects: self.list(|it| Description::from_u32(it.word())),
            locals: self.slots(),
            stack: self.slots(),
            locks: self.slots().into_iter().flatten().collect(),
            reason: reason.map(|reason| Reason::ALL[reason as usize]),
        };
        FrameState { method, bci, caller, values: Some(Box::new(values)) }
    }

    fn object(&mut self, packed: &vm::meta::Snapshots) -> VirtualObject {
        let [number, shape, class, length] = [(); 4].map(|()| self.word());
        let class = || packed.classes[class as usize].id();
        let shape = match shape {
            0 => Shape::Instance(class()),
            1 => Shape::Array(class(), length),
            2 => Shape::Box(class()),
            3 => Shape::Borrowed(class(), length),
            4 => Shape::Mixed(class()),
            _ => Shape::Allocated,
        };
        let slots = self.list(|it| (it.word() as i32, Storage::ALL[it.word() as usize]));
        VirtualObject { number, shape, slots, values: self.slots().into_iter().flatten().collect() }
    }

    fn constant(&mut self) -> Option<Constant> {
        let kind = self.word();
        if kind < 2 {
            return (kind == 1).then_some(Constant::Null);
        }
        let low = self.word();
        let bits = u64::from(low) | u64::from(self.word()) << 32;
        Some(match kind {
            2 => Constant::Int(low as i32),
            3 => Constant::Long(bits as i64),
            4 => Constant::Float(low),
            5 => Constant::Double(bits),
            6 => Constant::Object(ObjectId(low)),
            7 => Constant::Virtual(low),
            _ => Constant::Mask(Type::ALL[low as usize], bits >> 32 != 0),
        })
    }
}
