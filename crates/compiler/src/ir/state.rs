//! Frame states: where in the bytecode a node is, and what the interpreter would need to go on from there.

use cranelift_entity::{EntitySet, entity_impl};

use super::{Graph, Storage, Value, named_enum};
use crate::vm::{ClassId, MethodId};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct State(u32);
entity_impl!(State, "s");

/// Names a [`VirtualObject`]. States share the descriptions of objects that have not changed between them.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Description(u32);
entity_impl!(Description, "d");

/// The JVM's view of one frame at one bytecode, and through `caller` of the frames that it is inlined in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameState {
    pub method: MethodId,
    pub bci: u16,
    pub caller: Option<State>,
    /// Present only where the frame may be deoptimized or inspected, so that other states keep nothing alive. Then the
    /// callers have values too: each waits at its `invoke`, with the arguments popped. So does the innermost frame of a
    /// node that [completes its instruction](super::Op::completes_instruction).
    pub values: Option<Box<FrameValues>>,
}

/// A frame's contents before its bytecode runs. A dead slot, and the second slot of a wide value, is `None`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FrameValues {
    pub locals: Vec<Option<Value>>,
    pub stack: Vec<Option<Value>>,
    /// The monitors held, oldest first.
    pub locks: Vec<Value>,
    /// In a node's own state: what each `Constant::Virtual` in all its frames, and in these objects, stands for.
    pub objects: Vec<Description>,
    /// In the state of a `RuntimeCall::Deoptimize`.
    pub reason: Option<Reason>,
}

named_enum! {
    /// Why code asks to be deoptimized, unless a guard has failed.
    Reason {
        /// The instruction has thrown what is now alone on the stack, and its handler is not compiled.
        Exception = "exception",
        /// The program asks for it, and for the code to be dropped.
        Invalidation = "invalidation",
        /// The program asks for it, and the code stays.
        Transfer = "transfer",
        /// The program says that this must never be compiled. A compilation that ends with such a node fails.
        Forbidden = "forbidden",
    }
}

/// What a `Constant::Virtual` stands for at one point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VirtualObject {
    pub number: u32,
    pub shape: Shape,
    /// The offset and storage of each value. A value may have another type than its storage, with the same bits.
    pub slots: Vec<(i32, Storage)>,
    pub values: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Instance(ClassId),
    /// With its length.
    Array(ClassId, u32),
    /// What `valueOf` of this class gives for the only value.
    Box(ClassId),
    /// The first value, in which the others are still to be stored. With its length, if it is an array.
    Borrowed(ClassId, u32),
    /// The first value, unless that is null. Then it is a new instance with the others.
    Mixed(ClassId),
    /// It exists by now, and is the only value.
    Allocated,
}

impl FrameValues {
    pub fn iter(&self) -> impl Iterator<Item = Value> {
        self.locals.iter().chain(&self.stack).flatten().chain(&self.locks).copied()
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.locals.iter_mut().chain(&mut self.stack).flatten().chain(&mut self.locks)
    }
}

impl Graph {
    /// A state and those of its callers, innermost first.
    pub fn frames(&self, state: State) -> impl Iterator<Item = &FrameState> {
        std::iter::successors(Some(&self.states[state]), |frame| frame.caller.map(|caller| &self.states[caller]))
    }

    /// The monitors that all frames of a state hold, oldest first.
    pub(crate) fn locks(&self, state: State) -> Vec<Value> {
        let frames: Vec<_> = self.frames(state).flat_map(|frame| &frame.values).collect();
        frames.iter().rev().flat_map(|values| &values.locks).copied().collect()
    }

    /// Visits the values of a state, of its callers and of its virtual objects, with repeats.
    pub fn for_each_in_state(&self, state: State, mut visit: impl FnMut(Value)) {
        for values in self.frames(state).map_while(|frame| frame.values.as_deref()) {
            self.for_each_in_frame(values, &mut visit);
        }
    }

    /// The same without the callers.
    #[inline]
    pub fn for_each_in_frame(&self, values: &FrameValues, visit: &mut impl FnMut(Value)) {
        for slots in [&values.locals, &values.stack] {
            slots.iter().filter_map(|&slot| slot).for_each(&mut *visit);
        }
        values.locks.iter().copied().for_each(&mut *visit);
        for &object in &values.objects {
            self.descriptions[object].values.iter().copied().for_each(&mut *visit);
        }
    }

    /// Visits a node's operands, and the values in those of its states that are not `seen` yet.
    pub(crate) fn for_each_new_input(&self, value: Value, seen: &mut EntitySet<State>, mut visit: impl FnMut(Value)) {
        self[value].args.iter().copied().for_each(&mut visit);
        let mut next = self[value].state;
        while let Some(state) = next
            && let Some(values) = &self.states[state].values
            && seen.insert(state)
        {
            self.for_each_in_frame(values, &mut visit);
            next = self.states[state].caller;
        }
    }

    /// States are shared, so one that changes is made anew.
    pub(crate) fn map_state(&mut self, state: State, map: &impl Fn(Value) -> Value) -> State {
        let FrameState { caller, values: Some(values), .. } = &self.states[state] else { return state };
        let is_changed = |it: Description| self.descriptions[it].values.iter().any(|&value| map(value) != value);
        let changes = values.iter().any(|value| map(value) != value) || values.objects.iter().any(|&it| is_changed(it));
        let old_caller = *caller;
        let caller = old_caller.map(|caller| self.map_state(caller, map));
        if caller == old_caller && !changes {
            return state;
        }
        let mut mapped = FrameState { caller, ..self.states[state].clone() };
        if let Some(values) = &mut mapped.values {
            values.iter_mut().for_each(|value| *value = map(*value));
            values.objects.iter_mut().for_each(|it| *it = self.map_description(*it, map));
        }
        self.states.push(mapped)
    }

    fn map_description(&mut self, description: Description, map: &impl Fn(Value) -> Value) -> Description {
        let object = &self.descriptions[description];
        if object.values.iter().all(|&value| map(value) == value) {
            return description;
        }
        let values = object.values.iter().map(|&value| map(value)).collect();
        self.descriptions.push(VirtualObject { values, slots: object.slots.clone(), ..*object })
    }
}
