//! Load elimination: each block remembers what some fields and elements hold.
//!
//! It assumes that only this thread's own stores change them until the thread synchronizes, as JLS 17.4 allows. So a
//! field whose change must be seen without that needs [`Location::Internal`], and an access that could overlap memory
//! of another kind needs [`Location::Bytes`] or [`Location::Any`].

use std::rc::Rc;

use abi::metadata::class;
use abi::{RuntimeCall, object};
use smallvec::SmallVec;

use super::{Builder, ranges};
use crate::ir::{
    Access, Base, Binary, Constant, Fence, Location, Op, Order, Stamp, Storage, Type, Unary, Value, Values,
};
use crate::types;

pub(crate) const CLASS_OF: Access = Access::new(Storage::I32, Base::Object, object::CLASS, Location::Immutable);
pub(crate) const ARRAY_LENGTH: Access =
    Access::new(Storage::I32, Base::Object, object::ARRAY_LENGTH, Location::Immutable);
pub(crate) const CLASS_FLAGS: Access = Access::new(Storage::U16, Base::Link, class::FLAGS, Location::Immutable);
pub(crate) const MIRROR: Access = Access::new(Storage::Ref, Base::Link, class::MIRROR, Location::Immutable);
pub(crate) const ARRAY_CLASS: Access =
    Access::new(Storage::I32, Base::Link, class::ARRAY_CLASS, Location::Internal).ordered(Order::Acquire);

/// Older contents are forgotten: keeping them would cost a spill, which is no cheaper than the load.
const REMEMBERED: usize = 24;

/// What an operation may do to fields and elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    Nothing,
    /// Writes this field in some object.
    Field(Access),
    /// Writes an element of this storage in some array.
    Element(Storage),
    Elements,
    Everything,
}

impl Effect {
    pub(crate) fn of(op: Op) -> Self {
        use RuntimeCall::*;
        match op {
            Op::Load(access) if access.order.acquires() => Self::Everything,
            // A link leads to no variable of the program. Such a store marks a card, for the collector alone.
            Op::Store(access) if access.order.releases() && access.base != Base::Link => Self::Everything,
            Op::Store(access) => match access.location {
                Location::Field | Location::Final | Location::New => Self::Field(access),
                Location::Element => Self::Element(access.storage),
                Location::Bytes => Self::Elements,
                Location::Immutable | Location::Internal | Location::Peek => Self::Nothing,
                Location::Any => Self::Everything,
            },
            Op::CallRuntime(CopyBytes | CopyReferences | WidenBytes | NarrowChars) => Self::Elements,
            Op::CallRuntime(MultiplyDigits | MultiplyModular) | Op::StoreMasked(_) => Self::Elements,
            Op::CallRuntime(FindByte | FindChar | FindBytes | FindChars | FindBytesInChars) => Self::Nothing,
            Op::CallRuntime(Mismatch | MismatchMemory | CountAscii) => Self::Nothing,
            Op::CallRuntime(Sin | Cos | Tan | Tanh | Exp | Log | Log10 | Cbrt | Pow | Fma | FloatFma) => Self::Nothing,
            Op::CallRuntime(HashUnsignedBytes | HashBytes | HashChars | HashInts) => Self::Nothing,
            Op::CallRuntime(BudgetSpent | CountReceiver | IsSubtype | FloatRemainder | DoubleRemainder) => {
                Self::Nothing
            }
            Op::CompareAndSet(_) | Op::CompareAndExchange(_) | Op::Exchange(_) | Op::FetchAdd(_) => Self::Everything,
            Op::Call(_) | Op::CallIndirect | Op::CallRuntime(_) | Op::InitializeClass => Self::Everything,
            // It orders no load, so it shows this thread no other thread's store.
            Op::Fence(Fence::StoreStore) => Self::Nothing,
            Op::Fence(_) | Op::Pause | Op::MonitorEnter => Self::Everything,
            _ => Self::Nothing,
        }
    }

    pub(crate) fn may_write(self, access: Access) -> bool {
        match (self, access.location) {
            (Self::Nothing, _) | (_, Location::Immutable) => false,
            _ if access.order != Order::Plain => true,
            (Self::Everything, location) => location != Location::Final,
            (Self::Field(field), Location::Field | Location::Final) => {
                field.overlaps(access) && field.owner.zip(access.owner).is_none_or(|(one, other)| one == other)
            }
            (Self::Element(storage), Location::Element) => storage == access.storage,
            (Self::Elements, Location::Element) => true,
            (_, location) => {
                matches!(location, Location::Bytes | Location::Any | Location::Internal | Location::Peek)
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Slot {
    access: Access,
    object: Value,
    index: Option<Value>,
}

impl Slot {
    /// `None` for memory that is never remembered.
    fn new(access: Access, address: &[Value]) -> Option<Self> {
        access.is_remembered().then(|| Self { access, object: address[0], index: address.get(1).copied() })
    }
}

/// Shared between blocks until one changes it.
#[derive(Clone, Default)]
pub(super) struct Memory(Option<Rc<Contents>>);

type Contents = SmallVec<[(Slot, Value); 8]>;

impl Memory {
    fn contents(&self) -> &[(Slot, Value)] {
        self.0.as_deref().map_or(&[], |contents| contents)
    }

    fn get(&self, slot: Slot) -> Option<Value> {
        // One object has only one field at an offset.
        let key = |slot: Slot| Slot { access: slot.access.without_owner(), ..slot };
        self.contents().iter().find(|entry| key(entry.0) == key(slot)).map(|entry| entry.1)
    }

    fn insert(&mut self, slot: Slot, value: Value) {
        let contents = Rc::make_mut(self.0.get_or_insert_default());
        if contents.len() == REMEMBERED {
            contents.remove(0);
        }
        contents.push((slot, value));
    }

    fn remove(&mut self, is_stale: impl Fn(&(Slot, Value)) -> bool) {
        let stale = self.contents().iter().filter(|entry| is_stale(entry)).count();
        match &mut self.0 {
            Some(contents) if stale == contents.len() => self.0 = None,
            Some(contents) if stale > 0 => Rc::make_mut(contents).retain(|entry| !is_stale(entry)),
            _ => {}
        }
    }

    pub(super) fn intersect(&mut self, other: &Self) {
        if self.contents().as_ptr() != other.contents().as_ptr() {
            self.remove(|entry| !other.contents().contains(entry));
        }
    }
}

impl Builder<'_> {
    pub(super) fn forget(&mut self, effect: Effect) {
        if let Some(block) = self.current.filter(|_| effect != Effect::Nothing) {
            self.memory[block].remove(|entry| effect.may_write(entry.0.access));
        }
    }

    pub(crate) fn load(&mut self, access: Access, address: &[Value]) -> Value {
        self.load_as(access, address, Stamp::Any)
    }

    /// Loads a value of which `declared` is known.
    pub(crate) fn load_as(&mut self, access: Access, address: &[Value], declared: Stamp) -> Value {
        let ty = access.storage.ty();
        let Some(block) = self.current else { return self.zero(ty) };
        let (access, address) = self.canonical_address(access, address);
        let stamp = match (access.storage, access.location, declared) {
            (Storage::Ref, Location::Element, _) => {
                let component = self.reference(address[0]).class.and_then(|class| types::component(self.vm, class));
                component.map_or(declared, |class| {
                    types::intersection(self.vm, declared, types::instance(self.vm, class, false))
                })
            }
            (storage, _, Stamp::Any) => ranges::of_storage(storage).map_or(Stamp::Any, Stamp::Integer),
            _ => declared,
        };
        if access.location == Location::Immutable {
            let folded = address.first().and_then(|&base| self.fold_immutable(access, base));
            return folded.unwrap_or_else(|| self.numbered(Op::Load(access), ty, &address, stamp));
        }
        if let Some(known) = self.fold_specialized(access, &address) {
            return known;
        }
        let slot = Slot::new(access, &address).filter(|_| self.remembers_memory);
        if let Some(known) = slot.and_then(|slot| self.memory[block].get(slot)) {
            self.effects += 1;
            self.refine(known, stamp);
            return known;
        }
        let value = self.append(Op::Load(access), ty, &address, stamp);
        if let Some(slot) = slot {
            self.memory[block].insert(slot, value);
        }
        value
    }

    /// What the interpreter declares constant, the primitive in a box, and a final field of a new object.
    fn fold_specialized(&mut self, access: Access, address: &[Value]) -> Option<Value> {
        let (specialization, &[object], Base::Object) = (self.specialization?, address, access.base) else {
            return None;
        };
        match self.graph[object].op {
            Op::Const(Constant::Object(object)) if !matches!(access.location, Location::Internal | Location::Peek) => {
                specialization.constant_at(object, access.offset, access.storage).map(|it| self.constant(it))
            }
            Op::Box(class) => {
                let boxing = specialization.boxing(class)?;
                ((boxing.offset as i32, boxing.storage) == (access.offset, access.storage))
                    .then(|| self.graph[object].args[0])
            }
            Op::New(_) | Op::Borrow => self.find_equal(Op::Load(access), access.storage.ty(), address),
            _ => None,
        }
    }

    fn fold_immutable(&mut self, access: Access, base: Value) -> Option<Value> {
        let node = &self.graph[base];
        let constant = match (access, node.op) {
            (CLASS_OF, Op::NewArray) => return Some(node.args[0]),
            (CLASS_OF, _) => Constant::Class(Some(self.reference(base)).filter(|it| it.exact)?.class?),
            (ARRAY_LENGTH, Op::NewArray) => return Some(node.args[1]),
            (ARRAY_LENGTH, Op::Const(Constant::Object(array))) => Constant::Int(self.vm.array_length(array)?),
            (CLASS_FLAGS, Op::Const(Constant::Class(class))) => Constant::Int(self.vm.class(class).flags.into()),
            (MIRROR, Op::Const(Constant::Class(class))) => Constant::Object(self.vm.mirror(class)?),
            _ => return None,
        };
        Some(self.constant(constant))
    }

    pub(crate) fn store(&mut self, access: Access, address: &[Value], value: Value) {
        let Some(block) = self.current else { return };
        let (access, mut args) = self.canonical_address(access, address);
        let slot = Slot::new(access, &args).filter(|_| self.remembers_memory);
        args.push(value);
        let Some(slot) = slot else {
            self.append(Op::Store(access), Type::Void, &args, Stamp::Any);
            return;
        };
        let mut memory = std::mem::take(&mut self.memory[block]);
        let effect = Effect::of(Op::Store(access));
        memory.remove(|entry| effect.may_write(entry.0.access) && self.may_overlap(entry.0, slot));
        if ranges::of_storage(access.storage).is_none_or(|range| self.range(value).is_within(range)) {
            memory.insert(slot, value);
            let is_new = matches!(self.graph[slot.object].op, Op::New(_) | Op::Borrow);
            if self.specialization.is_some() && access.location == Location::Final && is_new {
                self.record_equal(Op::Load(access), access.storage.ty(), &[slot.object], value);
            }
        }
        self.append(Op::Store(access), Type::Void, &args, Stamp::Any);
        self.memory[block] = memory;
    }

    fn may_overlap(&self, a: Slot, b: Slot) -> bool {
        let is_constant = |value| self.graph.as_constant(value).is_some();
        let other_object = a.object != b.object
            && ((is_constant(a.object) && is_constant(b.object)) || self.are_distinct_allocations(a.object, b.object));
        let other_offset = a.index == b.index && !a.access.overlaps(b.access);
        !other_object && !other_offset
    }

    /// Moves what it can of an index into the address mode.
    pub(crate) fn canonical_address(&self, mut access: Access, address: &[Value]) -> (Access, Values) {
        let mut address = Values::from_slice(address);
        while let (Some(shift), Some(&index)) = (access.shift, address.last()) {
            let moved =
                |constant: i64| i32::try_from(constant.checked_mul(1 << shift)?).ok()?.checked_add(access.offset);
            let node = &self.graph[index];
            let replacement = if let Some(offset) = self.graph.as_integer(index).filter(|&it| it >= 0).and_then(moved) {
                (access.offset, access.shift) = (offset, None);
                None
            } else if let Some((rest, constant)) = self.match_with_constant(Binary::Add, index)
                && let Some(offset) = moved(constant)
                // An element's index is in bounds, so the sum of one that is not negative has not wrapped.
                && (node.ty == Type::Long || (access.location == Location::Element && self.range(rest).min >= 0))
            {
                access.offset = offset;
                Some(rest)
            } else if node.ty != Type::Long {
                break;
            } else if let Some((rest, count)) = self.match_with_constant(Binary::Shl, index)
                && i64::from(shift) + count <= 3
            {
                access.shift = Some(shift + count as u8);
                Some(rest)
            } else if matches!(node.op, Op::Unary(Unary::Convert | Unary::ZeroExtend))
                && self.graph.ty(node.args[0]) == Type::Int
                && self.range(node.args[0]).min >= 0
            {
                Some(node.args[0])
            } else {
                break;
            };
            address.pop();
            address.extend(replacement);
        }
        (access, address)
    }
}
