//! The new objects at one point of the graph, each either a set of values or allocated.

use std::cell::Cell;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::builder::Builder;
use crate::ir::{Access, Constant, Description, Graph, Op, Shape, Stamp, State, Type, Unary, Value, VirtualObject};

#[derive(Clone)]
pub(super) struct Object {
    pub(super) shape: Shape,
    /// Where the program allocates it.
    origin: Option<State>,
    /// What has been stored.
    fields: Vec<(Access, Value)>,
    description: Cell<Option<Description>>,
}

/// Stands for the only value of a box or of an allocated object, and for the object that was borrowed.
pub(super) const WHOLE: Access = crate::builder::CLASS_OF;

fn is_same_slot(a: Access, b: Access) -> bool {
    (a.offset, a.storage) == (b.offset, b.storage)
}

pub(super) fn number_of(graph: &Graph, value: Value) -> Option<u32> {
    if let Op::Const(Constant::Virtual(number)) = graph[value].op { Some(number) } else { None }
}

impl Object {
    pub(super) fn new(shape: Shape, origin: Option<State>, value: Option<Value>) -> Self {
        Self { shape, origin, fields: Vec::from_iter(value.map(|it| (WHOLE, it))), description: Cell::new(None) }
    }

    pub(super) fn accesses(&self) -> impl Iterator<Item = Access> {
        self.fields.iter().map(|field| field.0)
    }

    pub(super) fn values(&self) -> impl Iterator<Item = Value> {
        self.fields.iter().map(|field| field.1)
    }

    /// Whether the access overlaps no field, or exactly one.
    pub(super) fn fits(&self, access: Access) -> bool {
        self.accesses().all(|it| is_same_slot(it, access) || !it.overlaps(access))
    }

    /// Whether the field's value is known. A new object starts out as zero, and a borrowed one as anything.
    pub(super) fn knows(&self, access: Access) -> bool {
        !matches!(self.shape, Shape::Borrowed(..)) || self.accesses().any(|it| is_same_slot(it, access))
    }

    /// Whether the real object lacks the field's value until it is stored.
    fn must_store(&self, graph: &Graph, (access, value): (Access, Value)) -> bool {
        matches!(self.shape, Shape::Borrowed(..))
            || graph.as_constant(value) != Some(Constant::zero(access.storage.ty()))
    }

    pub(super) fn get(&self, b: &mut Builder, access: Access) -> Value {
        let stored = self.fields.iter().find(|field| is_same_slot(field.0, access));
        stored.map_or_else(|| b.zero(access.storage.ty()), |field| field.1)
    }

    pub(super) fn set(&mut self, access: Access, value: Value) {
        self.description.set(None);
        match self.fields.iter_mut().find(|field| is_same_slot(field.0, access)) {
            Some(field) => field.1 = value,
            None => self.fields.push((access, value)),
        }
    }

    fn describe(&self, graph: &mut Graph, number: u32) -> Description {
        let description = self.description.get().unwrap_or_else(|| {
            let is_needed = |field: &&(Access, Value)| field.0 == WHOLE || self.must_store(graph, **field);
            // The runtime only copies bits, so the code need not convert them.
            let bits = |value: Value| match graph[value].op {
                Op::Unary(Unary::Bitcast | Unary::ZeroExtend) => graph[value].args[0],
                _ => value,
            };
            let fields =
                self.fields.iter().filter(is_needed).map(|&(it, value)| ((it.offset, it.storage), bits(value)));
            let (slots, values) = fields.unzip();
            graph.descriptions.push(VirtualObject { number, shape: self.shape, slots, values })
        });
        self.description.set(Some(description));
        description
    }
}

/// Sorted by number. Copies share what neither has changed.
#[derive(Clone, Default)]
pub(super) struct Objects(Rc<Vec<(u32, Rc<Object>)>>);

impl Objects {
    fn position(&self, number: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&number, |entry| entry.0)
    }

    pub(super) fn get(&self, number: u32) -> Option<&Rc<Object>> {
        Some(&self.0[self.position(number).ok()?].1)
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

    pub(super) fn iter(&self) -> impl Iterator<Item = (u32, &Rc<Object>)> {
        self.0.iter().map(|(number, object)| (*number, object))
    }

    pub(super) fn retain(&mut self, keep: impl Fn(u32) -> bool) {
        if !self.0.iter().all(|entry| keep(entry.0)) {
            Rc::make_mut(&mut self.0).retain(|entry| keep(entry.0));
        }
    }

    /// Those of `roots` that are here, and all that they refer to, in the order of their discovery.
    pub(super) fn reachable(&self, graph: &Graph, mut roots: Vec<u32>) -> Vec<u32> {
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        while let Some(number) = roots.pop() {
            if let Some(object) = self.get(number).filter(|_| seen.insert(number)) {
                found.push(number);
                roots.extend(object.values().filter_map(|value| number_of(graph, value)));
            }
        }
        found
    }

    /// The real object if the value stands for one that is allocated by now, and otherwise the value.
    pub(super) fn resolve(&self, graph: &Graph, value: Value) -> Value {
        let object = number_of(graph, value).and_then(|number| self.get(number));
        object.filter(|it| it.shape == Shape::Allocated).map_or(value, |object| object.fields[0].1)
    }

    /// The real value, allocated in the current block if need be, with all that it refers to.
    pub(super) fn allocate(&mut self, b: &mut Builder, value: Value) -> Value {
        let Some(number) = number_of(&b.graph, value) else { return value };
        let object = self.get(number).expect("a value that is used is live").clone();
        let outer = (std::mem::replace(&mut b.state, object.origin), std::mem::take(&mut b.catching));
        let allocated = match object.shape {
            Shape::Allocated => object.fields[0].1,
            // Each use makes its own, unless one dominates it. So a box never has to be merged for its identity.
            Shape::Box(class) => b.emit(Op::Box(class), Type::Ref, &[object.fields[0].1], Stamp::Any),
            Shape::Instance(_) | Shape::Array(..) | Shape::Borrowed(..) => self.build(b, number, &object),
        };
        (b.state, b.catching) = outer;
        allocated
    }

    fn build(&mut self, b: &mut Builder, number: u32, object: &Object) -> Value {
        // What cannot lead back here goes first, so that the stores follow the allocation and need no card marks.
        for value in object.values() {
            let referred = Vec::from_iter(number_of(&b.graph, value));
            if !referred.is_empty() && !self.reachable(&b.graph, referred).contains(&number) {
                self.allocate(b, value);
            }
        }
        let allocated = match object.shape {
            Shape::Array(class, length) => {
                let (class, length) = (b.class(class), b.int(length as i32));
                b.new_array(class, length)
            }
            Shape::Instance(class) => b.emit(Op::New(class), Type::Ref, &[], Stamp::Any),
            Shape::Borrowed(..) => object.fields[0].1,
            Shape::Box(_) | Shape::Allocated => unreachable!("it has no fields"),
        };
        self.insert(number, Object::new(Shape::Allocated, None, Some(allocated)));
        for &(access, value) in &object.fields {
            if access != WHOLE && object.must_store(&b.graph, (access, value)) {
                let value = self.allocate(b, value);
                b.store(access, &[allocated], value);
            }
        }
        allocated
    }

    /// The state with the descriptions of the objects that it refers to.
    pub(super) fn describe(&self, graph: &mut Graph, state: State) -> State {
        let mut roots = Vec::new();
        graph.for_each_in_state(state, |value| roots.extend(number_of(graph, value)));
        let (numbers, mut described) = (self.reachable(graph, roots), graph.states[state].clone());
        let Some(values) = described.values.as_mut().filter(|_| !numbers.is_empty()) else { return state };
        values.objects.extend(numbers.iter().filter_map(|&number| Some(self.get(number)?.describe(graph, number))));
        graph.states.push(described)
    }
}
