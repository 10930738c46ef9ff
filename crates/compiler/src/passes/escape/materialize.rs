//! Allocates virtual objects where they escape, and keeps account of what that costs.

use abi::Order;
use rustc_hash::FxHashMap;

use super::candidates::Candidates;
use super::objects::{Object, Objects, number_of, value_for};
use crate::builder::{Builder, Label};
use crate::ir::{Block, Condition, Exit, FrameState, Graph, Op, Shape, Stamp, State, Type, Value};
use crate::vm::ClassId;

/// Scalar replacement does not pay if an object is still allocated more often than this, or at more places.
const MAX_SHARE: f32 = 0.7;
pub(super) const MAX_PLACES: usize = 64;

/// What is known of the handlers around a point of the graph. An `OutOfMemoryError` at a moved allocation unwinds the
/// frame, and must not pass a `finally` by or leave a monitor locked.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    #[default]
    MaybeInTry,
    /// At a return, or before a node that has no handler itself.
    OutsideTry,
    /// The same, on a path that ends by throwing.
    BeforeThrow,
}

impl Place {
    /// The point before a node of the block, or else before its exit.
    pub(super) fn before(graph: &Graph, block: Block, node: Option<Value>) -> Self {
        let is_uncaught = |node: Value| {
            graph[node].op.can_throw() && graph[node].op != Op::MonitorEnter && !graph.is_caught(block, node)
        };
        match (node, &graph[block].exit) {
            (Some(node), Exit::Unreachable) if is_uncaught(node) => Self::BeforeThrow,
            (Some(node), _) if is_uncaught(node) => Self::OutsideTry,
            (None, Exit::Return(_)) => Self::OutsideTry,
            _ => Self::MaybeInTry,
        }
    }
}

/// The places at which one object is materialized.
#[derive(Clone, Copy, Default)]
pub(super) struct Cost {
    places: usize,
    frequency: f32,
    worst_place: Option<Place>,
    /// A box that is materialized for its monitor would still look like an elided lock in frame states.
    pub(super) is_locked_box: bool,
}

impl Cost {
    pub(super) fn add(&mut self, place: Place, frequency: f32) {
        self.places += 1;
        self.frequency += frequency;
        self.worst_place = Some(self.worst_place.map_or(place, |worst| worst.min(place)));
    }

    pub(super) fn is_allowed(self, required: Place) -> bool {
        self.worst_place.is_none_or(|worst| worst >= required)
    }

    /// Whether it is more than that of allocating the object in `home`, as in a loop that starts after it.
    pub(super) fn is_loss(self, graph: &Graph, home: Block) -> bool {
        self.frequency > 2.0 * graph[home].frequency
    }

    /// Whether it is less than that of allocating the object in `home`.
    pub(super) fn is_gain(self, graph: &Graph, home: Block) -> bool {
        self.places <= MAX_PLACES && self.frequency <= MAX_SHARE * graph[home].frequency
    }

    /// Whether the code grows.
    pub(super) fn is_repeated(self) -> bool {
        self.places > 1
    }
}

pub(super) struct Materializer<'a> {
    candidates: &'a Candidates<'a>,
    /// Where the builder is.
    pub(super) place: Place,
    /// By the allocation or parameter of the old graph.
    pub(super) costs: FxHashMap<Value, Cost>,
    /// How many objects have become real so far.
    pub(super) count: usize,
    positions: FxHashMap<State, State>,
}

impl<'a> Materializer<'a> {
    pub(super) fn new(candidates: &'a Candidates<'a>) -> Self {
        Self {
            candidates,
            place: Place::default(),
            costs: FxHashMap::default(),
            count: 0,
            positions: FxHashMap::default(),
        }
    }

    /// The real value. A virtual object is allocated in the current block, with all that it refers to.
    pub(super) fn materialize(&mut self, b: &mut Builder, objects: &mut Objects, value: Value) -> Value {
        let Some(number) = number_of(&b.graph, value) else { return value };
        let object = objects.get(number).expect("a value that is used is live").clone();
        if object.shape == Shape::Allocated {
            return object.whole();
        }
        let (old, source) = (self.candidates.graph, value_for(self.candidates.graph, number));
        self.costs.entry(source).or_default().add(self.place, b.frequency());
        let position = old[self.candidates.allocation_of(source)].state.map(|it| self.position(&mut b.graph, it));
        let outer = (std::mem::replace(&mut b.state, position), std::mem::take(&mut b.catching));
        let real = match object.shape {
            // Each use makes its own, unless one dominates it. So a box never has to be merged for its identity.
            Shape::Box(class) if b.graph.ty(object.whole()).is_vector() => b.box_vector(class, object.whole()),
            Shape::Box(class) => b.emit(Op::Box(class), Type::Ref, &[object.whole()], Stamp::Any),
            Shape::Mixed(class) => self.build_unless_real(b, objects, number, &object, class),
            _ => self.build(b, objects, number, &object),
        };
        (b.state, b.catching) = outer;
        real
    }

    fn build(&mut self, b: &mut Builder, objects: &mut Objects, number: u32, object: &Object) -> Value {
        // What cannot lead back here goes first, so that the stores follow the allocation and need no card marks.
        for value in object.values() {
            let Some((referent, _)) = objects.get_virtual(&b.graph, value) else { continue };
            if !objects.reachable(&b.graph, vec![referent], |_, _| true).contains(&number) {
                self.materialize(b, objects, value);
            }
        }
        let real = match object.shape {
            Shape::Instance(class) | Shape::Mixed(class) => b.emit(Op::New(class), Type::Ref, &[], Stamp::Any),
            Shape::Array(class, length) => {
                let (class, length) = (b.class(class), b.int(length as i32));
                b.new_array(class, length)
            }
            Shape::Borrowed(..) => object.whole(),
            Shape::Box(_) | Shape::Allocated => unreachable!("it has no fields"),
        };
        self.count += 1;
        objects.insert(number, Object::new(b.vm, Shape::Allocated, Some(real)));
        let stores = object.stores(&b.graph);
        for &(access, value) in &stores {
            let value = self.materialize(b, objects, value);
            // No other thread can see the object yet.
            b.store(access.ordered(Order::Plain), &[real], value);
        }
        if !stores.is_empty() && !matches!(object.shape, Shape::Borrowed(..)) {
            b.effect(Op::Publish, &[real]);
        }
        real
    }

    /// The fields of a mixed object are real, so the branch changes no other object.
    fn build_unless_real(
        &mut self,
        b: &mut Builder,
        objects: &mut Objects,
        number: u32,
        object: &Object,
        class: ClassId,
    ) -> Value {
        let (mut done, null) = (Label::default(), b.null());
        let [exists, is_virtual] = b.branch(Condition::Ne, object.whole(), null, 0.5);
        b.resume(exists);
        b.refine(object.whole(), Stamp::exactly(class));
        b.goto(&mut done, &[object.whole()]);
        b.resume(is_virtual);
        let new = self.build(b, objects, number, object);
        let real = b.join_with(done, new);
        objects.insert(number, Object::new(b.vm, Shape::Allocated, Some(real)));
        real
    }

    /// A state of the old graph without its values: the interpreter cannot go on at an allocation that has moved, but
    /// the stack trace of its failure is that of the `new`.
    fn position(&mut self, new: &mut Graph, state: State) -> State {
        if let Some(&known) = self.positions.get(&state) {
            return known;
        }
        let frame = &self.candidates.graph.states[state];
        let caller = frame.caller.map(|caller| self.position(new, caller));
        let position = new.states.push(FrameState { caller, values: None, ..*frame });
        self.positions.insert(state, position);
        position
    }
}
