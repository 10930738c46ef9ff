//! Reads what the interpreter would hold from a compiled frame, at the safepoints that have a snapshot.

use compiler::ir::{Constant, FrameValues, Shape, Type, Value, VirtualObject};
use compiler::record::{Home, Layouts, Resumption, Snapshot};
use vm::frame::{Activation, Frame, FrameKind};
use vm::interpreter::FrameContents;
use vm::meta::{List, Root};

use crate::Linked;

/// Those of one compiled method.
#[derive(Default)]
pub(super) struct Snapshots {
    /// By their return offsets.
    pub(super) snapshots: Vec<(u32, Snapshot)>,
    pub(super) layouts: Layouts,
    /// The id of an object among the constants is its index here.
    pub(super) objects: List<Root>,
    /// See [`compiler::record::Record::deoptimization_entry`].
    pub(super) entry: Option<u32>,
}

impl Snapshots {
    /// `frame` runs this code.
    pub(super) fn at(&self, frame: Frame) -> Option<StoppedFrame<'_>> {
        let FrameKind::Compiled(_, stack_map) = frame.kind else { return None };
        let index = self.snapshots.binary_search_by_key(&stack_map.return_offset, |it| it.0).ok()?;
        Some(StoppedFrame { all: self, snapshot: &self.snapshots[index].1, frame })
    }
}

/// A frame that is stopped at a snapshot.
#[derive(Clone, Copy)]
pub struct StoppedFrame<'a> {
    all: &'a Snapshots,
    snapshot: &'a Snapshot,
    pub(super) frame: Frame,
}

/// Gives the reference that the virtual object with some number has become.
type Allocated<'a> = &'a dyn Fn(u32) -> u32;

impl<'a> StoppedFrame<'a> {
    pub(super) fn layouts(self) -> &'a Layouts {
        &self.all.layouts
    }

    pub(super) fn resumption(self) -> Resumption {
        self.snapshot.resumption
    }

    /// The virtual objects of all its methods.
    pub(super) fn objects(self) -> impl Iterator<Item = &'a VirtualObject> {
        let descriptions = &self.layouts().descriptions;
        self.frames().take(1).flat_map(|(_, values)| &values.objects).map(|&it| &descriptions[it])
    }

    pub(super) fn object(self, number: u32) -> &'a VirtualObject {
        self.objects().find(|object| object.number == number).expect("a state describes its virtual objects")
    }

    pub(super) fn number_of(self, value: Value) -> Option<u32> {
        if let Some(&Constant::Virtual(number)) = self.layouts().constants.get(&value) { Some(number) } else { None }
    }

    /// Whether a value is an object that the code has not allocated.
    pub fn is_virtual(self, value: Value) -> bool {
        self.number_of(value).is_some_and(|number| {
            let object = self.object(number);
            object.shape != Shape::Allocated || self.is_virtual(object.values[0])
        })
    }

    /// The monitors of all its methods, oldest first, each with whether the code has elided it.
    pub(super) fn monitors(self) -> Vec<(Value, bool)> {
        let frames: Vec<_> = self.frames().collect();
        frames
            .iter()
            .rev()
            .flat_map(|(_, values)| &values.locks)
            .map(|&it| (it, self.number_of(it).is_some()))
            .collect()
    }

    /// The methods that run in the frame, innermost first.
    pub fn frames(self) -> impl Iterator<Item = (Activation, &'a FrameValues)> {
        self.layouts().frames(self.snapshot.state).map(|state| {
            let values = state.values.as_deref().expect("the callers of a state with values have some too");
            (Activation { method: state.method.link(), bci: state.bci }, values)
        })
    }

    /// The frames for the interpreter. They are good until the next safepoint.
    pub(super) fn contents(self, allocated: Allocated) -> Vec<FrameContents> {
        let bits = |&value: &Value| self.bits(value, allocated);
        let slots = |values: &[Option<Value>]| values.iter().map(|value| value.as_ref().map_or(0, bits)).collect();
        let contents = self.frames().map(|(activation, values)| FrameContents {
            activation,
            locals: slots(&values.locals),
            stack: slots(&values.stack),
            locked: values.locks.first().filter(|_| activation.method.is_synchronized()).map_or(0, bits) as u32,
            monitors: values.locks.len(),
        });
        contents.collect()
    }

    /// A value of 32 bits is zero-extended.
    pub(super) fn bits(self, value: Value, allocated: Allocated) -> u64 {
        self.typed_bits(value, allocated).1
    }

    pub(super) fn typed_bits(self, value: Value, allocated: Allocated) -> (Type, u64) {
        let (ty, word) = match self.home(value) {
            Some(Home::Register(ty, number)) if ty.is_floating() => (ty, self.frame.saved_float(number)),
            Some(Home::Register(ty, number)) => (ty, self.frame.saved_general(number)),
            Some(Home::Slot(ty, slot)) => (ty, self.frame.slot(slot)),
            None => {
                let constant = self.layouts().constants[&value];
                (constant.ty(), self.constant(constant, allocated))
            }
        };
        (ty, if ty.is_wide() { word } else { (word as u32).into() })
    }

    /// The bytes of a vector, which is in slots unless it is a constant.
    pub(super) fn vector(self, value: Value) -> Vec<u8> {
        match (self.home(value), self.layouts().constants.get(&value)) {
            (Some(Home::Slot(ty, first)), _) => {
                (first..first + ty.size() as u16 / 8).flat_map(|slot| self.frame.slot(slot).to_le_bytes()).collect()
            }
            (_, Some(&Constant::Mask(ty, is_set))) => vec![if is_set { u8::MAX } else { 0 }; ty.size() as usize],
            _ => unreachable!("{value} is no vector"),
        }
    }

    /// `None` for a constant.
    fn home(self, value: Value) -> Option<Home> {
        let homes = &self.snapshot.homes;
        Some(homes[homes.binary_search_by_key(&value, |home| home.0).ok()?].1)
    }

    fn constant(self, constant: Constant, allocated: Allocated) -> u64 {
        match constant {
            Constant::Int(value) => value as u64,
            Constant::Long(value) => value as u64,
            Constant::Float(bits) => bits.into(),
            Constant::Double(bits) => bits,
            Constant::Null => 0,
            Constant::Object(id) => self.all.objects[id.0 as usize].get().map_or(0, |object| object.bits().into()),
            Constant::Virtual(number) => allocated(number).into(),
            Constant::Mask(..) => unreachable!("a vector is only ever in a box"),
            Constant::Class(_) | Constant::Method(_) | Constant::ClassHash(_) => unreachable!("Java sees no link"),
        }
    }
}
