//! The new objects at one point of the graph, each either a set of values or materialized.

use std::cell::Cell;
use std::rc::Rc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashSet;

use crate::builder::Builder;
use crate::ir::{
    Access, Base, Constant, Description, Graph, Location, Op, Shape, Stamp, State, Storage, Unary, Value, Values,
    VirtualObject,
};
use crate::vm::{ClassId, ClassKind, Vm};

/// Stands for the first value of a [`Shape`] that has one: the primitive in a box, or the real object.
pub(super) const WHOLE: Access = crate::builder::CLASS_OF;

/// The number of the object that an allocation or a parameter of the old graph stands for.
pub(super) fn number_for(old: &Graph, value: Value) -> u32 {
    old.virtual_numbers + value.index() as u32
}

/// The inverse of [`number_for`].
pub(super) fn value_for(old: &Graph, number: u32) -> Value {
    Value::from_u32(number - old.virtual_numbers)
}

pub(super) fn number_of(graph: &Graph, value: Value) -> Option<u32> {
    if let Op::Const(Constant::Virtual(number)) = graph[value].op { Some(number) } else { None }
}

/// The value that stands for a new object, which has this stamp.
pub(super) fn placeholder(b: &mut Builder, number: u32, stamp: Stamp) -> Value {
    let placeholder = b.constant(Constant::Virtual(number));
    b.graph[placeholder].stamp = stamp;
    placeholder
}

pub(super) fn class_of(shape: Shape) -> ClassId {
    match shape {
        Shape::Instance(class) | Shape::Mixed(class) | Shape::Box(class) => class,
        Shape::Array(class, _) | Shape::Borrowed(class, _) => class,
        Shape::Allocated => unreachable!("the real object has the stamp"),
    }
}

pub(super) fn is_same_slot(a: Access, b: Access) -> bool {
    (a.offset, a.storage) == (b.offset, b.storage)
}

/// Where an object's fields or elements lie.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    start: i32,
    end: i32,
    holds_only_references: bool,
}

impl Extent {
    pub(super) fn of(vm: &dyn Vm, shape: Shape) -> Self {
        let (class, length) = match shape {
            Shape::Instance(class) | Shape::Mixed(class) => (vm.class(class), 0),
            Shape::Array(class, length) | Shape::Borrowed(class, length) => (vm.class(class), length),
            Shape::Box(_) | Shape::Allocated => return Self::default(),
        };
        let elements = |storage: Storage| {
            let start = abi::object::array_base(storage.shift().into());
            (start, start + (length << storage.shift()))
        };
        let (start, end) = match class.kind {
            ClassKind::PrimitiveArray(storage) => elements(storage),
            ClassKind::ReferenceArray(_) => elements(Storage::Ref),
            _ => (abi::object::ARRAY_LENGTH, class.instance_size),
        };
        let holds_only_references = matches!(class.kind, ClassKind::ReferenceArray(_));
        Self { start: start as i32, end: end as i32, holds_only_references }
    }

    /// Whether the access names a fixed slot that only the program changes. The collector clears a referent.
    pub(super) fn admits(self, access: Access) -> bool {
        (access.base, access.shift) == (Base::Object, None)
            && !matches!(access.location, Location::Internal | Location::Peek)
            && !access.storage.ty().is_vector()
            && (self.start..=self.end - (1 << access.storage.shift())).contains(&access.offset)
            && (access.storage == Storage::Ref || !self.holds_only_references)
    }
}

#[derive(Clone)]
pub(super) struct Object {
    pub(super) shape: Shape,
    extent: Extent,
    /// What has been stored, by offset. So [`WHOLE`] comes first.
    fields: Vec<(Access, Value)>,
    description: Cell<Option<Description>>,
}

impl Object {
    pub(super) fn new(vm: &dyn Vm, shape: Shape, whole: Option<Value>) -> Self {
        let fields = Vec::from_iter(whole.map(|value| (WHOLE, value)));
        Self { shape, extent: Extent::of(vm, shape), fields, description: Cell::new(None) }
    }

    pub(super) fn whole(&self) -> Value {
        self.fields[0].1
    }

    pub(super) fn accesses(&self) -> impl Iterator<Item = Access> {
        self.fields.iter().map(|field| field.0)
    }

    pub(super) fn values(&self) -> impl Iterator<Item = Value> {
        self.fields.iter().map(|field| field.1)
    }

    fn position(&self, access: Access) -> Result<usize, usize> {
        self.fields.binary_search_by_key(&access.offset, |field| field.0.offset)
    }

    /// Whether the access names a slot of the object, and overlaps no field or exactly one.
    pub(super) fn fits(&self, access: Access) -> bool {
        self.extent.admits(access)
            && match self.position(access) {
                Ok(index) => self.fields[index].0.storage == access.storage,
                Err(index) => self.fields[index.saturating_sub(1)..].iter().take(2).all(|it| !it.0.overlaps(access)),
            }
    }

    /// A new object starts out as zero. `None` for what has not been stored in one that existed before.
    pub(super) fn get(&self, b: &mut Builder, access: Access) -> Option<Value> {
        let stored = self.position(access).ok().map(|index| self.fields[index]).filter(|it| is_same_slot(it.0, access));
        let is_new = matches!(self.shape, Shape::Instance(_) | Shape::Array(..));
        stored.map(|field| field.1).or_else(|| is_new.then(|| b.zero(access.storage.ty())))
    }

    /// The access must fit.
    pub(super) fn set(&mut self, access: Access, value: Value) {
        self.description.set(None);
        match self.position(access) {
            Ok(index) => self.fields[index].1 = value,
            Err(index) => self.fields.insert(index, (access, value)),
        }
    }

    /// The fields whose values the real object lacks until they are stored.
    pub(super) fn stores(&self, graph: &Graph) -> Vec<(Access, Value)> {
        let is_needed = |&(access, value): &(Access, Value)| {
            let is_zero = graph.as_constant(value) == Some(Constant::zero(access.storage.ty()));
            access != WHOLE && (!is_zero || matches!(self.shape, Shape::Borrowed(..)))
        };
        self.fields.iter().copied().filter(is_needed).collect()
    }

    fn describe(&self, graph: &mut Graph, number: u32) -> Description {
        let description = self.description.get().unwrap_or_else(|| {
            // The runtime only copies bits, so the code need not convert them.
            let bits = |value: Value| match graph[value].op {
                Op::Unary(Unary::Bitcast | Unary::ZeroExtend) => graph[value].args[0],
                _ => value,
            };
            let fields = self.fields.first().filter(|it| it.0 == WHOLE).copied().into_iter().chain(self.stores(graph));
            let (slots, values) = fields.map(|(it, value)| ((it.offset, it.storage), bits(value))).unzip();
            graph.descriptions.push(VirtualObject { number, shape: self.shape, slots, values })
        });
        self.description.set(Some(description));
        description
    }
}

/// Sorted by number. Copies share what neither has changed. The objects of earlier rounds are not here.
#[derive(Clone, Default)]
pub(super) struct Objects(Rc<Vec<(u32, Rc<Object>)>>);

impl Objects {
    fn position(&self, number: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&number, |entry| entry.0)
    }

    pub(super) fn get(&self, number: u32) -> Option<&Rc<Object>> {
        Some(&self.0[self.position(number).ok()?].1)
    }

    /// The object that the value stands for, unless it is real by now.
    pub(super) fn get_virtual(&self, graph: &Graph, value: Value) -> Option<(u32, Rc<Object>)> {
        let number = number_of(graph, value)?;
        Some((number, self.get(number).filter(|object| object.shape != Shape::Allocated)?.clone()))
    }

    pub(super) fn get_mut(&mut self, number: u32) -> &mut Object {
        let position = self.position(number).expect("a live object");
        Rc::make_mut(&mut Rc::make_mut(&mut self.0)[position].1)
    }

    pub(super) fn insert(&mut self, number: u32, object: Object) {
        match (self.position(number), Rc::make_mut(&mut self.0)) {
            (Ok(position), entries) => entries[position].1 = Rc::new(object),
            (Err(position), entries) => entries.insert(position, (number, Rc::new(object))),
        }
    }

    pub(super) fn numbers(&self) -> impl Iterator<Item = u32> {
        self.0.iter().map(|entry| entry.0)
    }

    /// `kept` is sorted, and has only objects that are here.
    pub(super) fn retain(&mut self, kept: &[u32]) {
        if kept.len() < self.0.len() {
            self.0 = Rc::new(self.0.iter().filter(|entry| kept.binary_search(&entry.0).is_ok()).cloned().collect());
        }
    }

    /// Those of `roots` that are here, and all that they refer to by the fields that `follows` chooses, sorted.
    pub(super) fn reachable(
        &self,
        graph: &Graph,
        mut roots: Vec<u32>,
        follows: impl Fn(u32, Access) -> bool,
    ) -> Vec<u32> {
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(number) = roots.pop() {
            if let Some(object) = self.get(number).filter(|_| seen.insert(number)) {
                found.push(number);
                let referent = |&(access, value): &_| number_of(graph, value).filter(|_| follows(number, access));
                roots.extend(object.fields.iter().filter_map(referent));
            }
        }
        found.sort_unstable();
        found
    }

    /// The real object if the value stands for one that is materialized by now, and otherwise the value.
    pub(super) fn resolve(&self, graph: &Graph, value: Value) -> Value {
        let object = number_of(graph, value).and_then(|number| self.get(number));
        object.filter(|it| it.shape == Shape::Allocated).map_or(value, |object| object.whole())
    }

    /// The state with the descriptions of the objects that it refers to.
    ///
    /// A materialized object keeps its placeholder, so that states go on sharing their callers. Only a lock that is
    /// really held must be named by the real object.
    pub(super) fn describe(&self, graph: &mut Graph, mut state: State, is_confined: impl Fn(u32) -> bool) -> State {
        if self.0.is_empty() || graph.states[state].values.is_none() {
            return state;
        }
        let locks = graph.frames(state).flat_map(|frame| &frame.values).flat_map(|values| &values.locks);
        for lock in Values::from_iter(locks.copied()) {
            let real = self.resolve(graph, lock);
            if real != lock && !number_of(graph, lock).is_some_and(&is_confined) {
                state = graph.map_state(state, &|value| if value == lock { real } else { value });
            }
        }
        let mut roots = Vec::new();
        graph.for_each_in_state(state, |value| roots.extend(number_of(graph, value)));
        let numbers = self.reachable(graph, roots, |_, _| true);
        if numbers.is_empty() {
            return state;
        }
        let mut described = graph.states[state].clone();
        let descriptions = numbers.iter().filter_map(|&number| Some(self.get(number)?.describe(graph, number)));
        described.values.as_mut().expect("a state with values").objects.extend(descriptions);
        graph.states.push(described)
    }
}
