//! Escape analysis for specialized code, where nearly every new object is a frame, its arguments or a box.
//!
//! It is a copy of the graph in which a new object is a `Constant::Virtual`, and its fields are values that the pass
//! carries along each path. So what is read from a frame folds as the copy goes, and dead branches are never built. An
//! object is allocated where it escapes. A state is no escape: it describes the object, for the runtime to allocate.
//!
//! ```text
//! v1 = new class#1
//! store i32 field object+8 v1, v0
//! v2 = load i32 field object+8 v1        =>
//! runtime LeaveSpecialized @1:0{v1, v2; ; }     runtime ... @1:0{virtual#1, v0; ; } where virtual#1 = class#1 (+8 v0)
//! ```
//!
//! It assumes that a slot holds a reference only if it was stored as one, that a box has no identity, and that nothing
//! else names a borrowed object.

mod liveness;
mod merges;
mod objects;

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use self::merges::{Edge, Headers};
use self::objects::{Object, Objects, WHOLE, number_of};
use super::copy::{self, Copier, Rewrite};
use crate::builder::{ARRAY_LENGTH, Builder, CLASS_OF, Label};
use crate::cfg::Cfg;
use crate::ir::{Access, Base, Block, Constant, Exit, Graph, Node, Op, Shape, Stamp, Storage, Type, Value, Values};
use crate::types;
use crate::vm::{ClassKind, Vm};

const MAX_ARRAY_LENGTH: u32 = 2048;
/// After this many wrong guesses about headers, nothing stays virtual across one.
const MAX_ATTEMPTS: usize = 12;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    let cfg = copy::prepare(graph);
    let first_number = graph.virtual_numbers;
    graph.virtual_numbers += graph.nodes.len() as u32;
    let mut pass = Virtualizer {
        cfg: &cfg,
        first_number,
        last_uses: liveness::last_uses(graph, &cfg),
        headers: Headers::new(graph, &cfg, |old| first_number + old.index() as u32),
        live_until: FxHashMap::default(),
        objects: Objects::default(),
        at_end: FxHashMap::default(),
    };
    for attempt in 1.. {
        (pass.headers.has_guessed_wrong, pass.headers.is_cautious) = (false, attempt > MAX_ATTEMPTS);
        (pass.live_until, pass.objects, pass.at_end) = Default::default();
        let copy = Copier::new(graph, &cfg, vm, &mut pass).run();
        if !pass.headers.has_guessed_wrong {
            *graph = copy;
            break;
        }
    }
    super::params::run(graph, vm);
    super::dead_code::run(graph, vm);
}

struct Virtualizer<'a> {
    cfg: &'a Cfg,
    /// An object's number is this plus the index of its old node.
    first_number: u32,
    last_uses: SecondaryMap<Value, usize>,
    headers: Headers,
    /// By number: the last use of any old value that has turned out to be the object.
    live_until: FxHashMap<u32, usize>,
    /// In the current block.
    objects: Objects,
    /// By new block, for those that wait to be merged.
    at_end: FxHashMap<Block, Objects>,
}

impl Virtualizer<'_> {
    fn note_alias(&mut self, b: &Builder, old: Value, new: Value) {
        if let Some(number) = number_of(&b.graph, new) {
            let until = self.live_until.entry(number).or_default();
            *until = self.last_uses[old].max(*until);
        }
    }

    fn is_live(&self, number: u32, block: Block) -> bool {
        self.live_until[&number] >= self.cfg.position(block)
    }

    fn create(&mut self, b: &mut Builder, old: Value, node: &Node, args: &[Value]) -> Option<Value> {
        let (class, shape, value) = match node.op {
            Op::New(class) => (class, Shape::Instance(class), None),
            Op::Box(class) => (class, Shape::Box(class), Some(args[0])),
            Op::NewArray => {
                let length = u32::try_from(b.graph.as_integer(args[1])?).ok().filter(|&it| it <= MAX_ARRAY_LENGTH)?;
                b.as_class(args[0]).map(|class| (class, Shape::Array(class, length), None))?
            }
            Op::Borrow if number_of(&b.graph, args[0]).is_none() => {
                let class = Some(node.stamp.reference()).filter(|it| it.exact && it.non_null)?.class?;
                (class, Shape::Borrowed(class, b.graph.as_integer(args[1])? as u32), Some(args[0]))
            }
            _ => return None,
        };
        let number = self.first_number + old.index() as u32;
        self.objects.insert(number, Object::new(shape, b.state, value));
        let placeholder = b.constant(Constant::Virtual(number));
        b.graph[placeholder].stamp = Stamp::exactly(class);
        Some(placeholder)
    }

    /// Does what a node does to the virtual object that is its first operand, if that needs no real one.
    fn simulate(&mut self, b: &mut Builder, node: &Node, args: &[Value]) -> Option<Value> {
        let number = number_of(&b.graph, *args.first()?)?;
        let (object, nothing) = (self.objects.get(number)?.clone(), b.int(0));
        let is_instance = |b: &Builder| types::is_instance(b.vm, b.reference(args[0]), b.as_class(args[1])?);
        match (node.op, object.shape) {
            (Op::KeepAlive, Shape::Borrowed(..)) => None,
            (Op::KeepAlive, _) => {
                self.keep_contents_alive(b, number);
                Some(nothing)
            }
            (Op::NullCheck, _) => Some(nothing),
            (Op::CastCheck, _) => is_instance(b)?.then_some(nothing),
            (Op::StoreCheck, _) => b.accepts(args[0], args[1]).then_some(nothing),
            (Op::InstanceOf, _) => is_instance(b).map(|it| b.int(it.into())),
            (Op::Load(CLASS_OF), _) => Some(b.class_of(args[0])),
            (Op::Load(ARRAY_LENGTH), Shape::Array(_, length) | Shape::Borrowed(_, length)) => {
                Some(b.int(length as i32))
            }
            (Op::Load(access), Shape::Box(class)) => {
                let is_value =
                    b.boxing(class).is_some_and(|it| (it.offset as i32, it.storage) == (access.offset, access.storage));
                (is_value && access.shift.is_none()).then(|| object.get(b, WHOLE))
            }
            (Op::Load(access), _) => {
                let access = field(b, &object, access, args).filter(|&it| object.knows(it))?;
                let value = object.get(b, access);
                b.refine(value, node.stamp);
                Some(self.objects.resolve(&b.graph, value))
            }
            (Op::Store(access), Shape::Instance(_) | Shape::Array(..) | Shape::Borrowed(..)) => {
                let access = field(b, &object, access, &args[..access.operands()])?;
                let value = b.narrow(access.storage, args[args.len() - 1]);
                drop(object);
                self.objects.get_mut(number).set(access, value);
                Some(nothing)
            }
            _ => None,
        }
    }

    /// A reachability fence also holds all that its object refers to.
    fn keep_contents_alive(&self, b: &mut Builder, number: u32) {
        for number in self.objects.reachable(&b.graph, vec![number]) {
            for value in self.objects.get(number).expect("a reachable object").values() {
                if b.graph.ty(value) == Type::Ref && b.graph.as_constant(value).is_none() {
                    b.effect(Op::KeepAlive, &[value]);
                }
            }
        }
    }

    /// A virtual object differs from all others, which the builder knows. A box may be one that a cache holds.
    fn prepare_comparison(&mut self, b: &mut Builder, args: &mut [Value]) {
        let is_box = |value| {
            let object = number_of(&b.graph, value).and_then(|number| self.objects.get(number));
            object.is_some_and(|object| matches!(object.shape, Shape::Box(_)))
        };
        let [left, right] = [args[0], args[1]].map(|value| b.reference(value));
        let differ = left.always_null || right.always_null || (left.exact && right.exact && left.class != right.class);
        if (is_box(args[0]) || is_box(args[1])) && !differ {
            self.allocate_all(b, &mut args[..2]);
        }
    }

    fn resolve_all(&self, b: &Builder, values: &mut [Value]) {
        values.iter_mut().for_each(|value| *value = self.objects.resolve(&b.graph, *value));
    }

    fn allocate_all(&mut self, b: &mut Builder, values: &mut [Value]) {
        values.iter_mut().for_each(|value| *value = self.objects.allocate(b, *value));
    }
}

/// The access without an index, if it names a field or element of the object.
fn field(b: &Builder, object: &Object, access: Access, address: &[Value]) -> Option<Access> {
    let (access, _) = b.canonical_address(access, address);
    let (class, length) = match object.shape {
        Shape::Instance(class) => (b.vm.class(class), 0),
        Shape::Array(class, length) | Shape::Borrowed(class, length) => (b.vm.class(class), length),
        Shape::Box(_) | Shape::Allocated => return None,
    };
    let elements = |storage: Storage| {
        let start = abi::object::array_base(storage.shift().into());
        (start, start + (length << storage.shift()))
    };
    let (start, size) = match class.kind {
        ClassKind::PrimitiveArray(storage) => elements(storage),
        ClassKind::ReferenceArray(_) => elements(Storage::Ref),
        _ => (abi::object::ARRAY_LENGTH, class.instance_size),
    };
    let is_inside = access.offset >= start as i32 && access.offset <= size as i32 - (1 << access.storage.shift());
    (access.base == Base::Object && access.shift.is_none() && is_inside && object.fits(access)).then_some(access)
}

impl Rewrite for Virtualizer<'_> {
    fn node(&mut self, b: &mut Builder, old: Value, node: &Node, args: &[Value]) -> Value {
        let mut args = Values::from_slice(args);
        self.resolve_all(b, &mut args);
        if let Some(value) = self.create(b, old, node, &args).or_else(|| self.simulate(b, node, &args)) {
            self.note_alias(b, old, value);
            return value;
        }
        match node.op {
            Op::StoreCheck if b.accepts(args[0], args[1]) => return b.int(0),
            Op::Compare(_) => self.prepare_comparison(b, &mut args),
            Op::Select(_) => {
                self.allocate_all(b, &mut args[2..]);
                self.resolve_all(b, &mut args);
                self.prepare_comparison(b, &mut args);
            }
            _ => self.allocate_all(b, &mut args),
        }
        b.state = b.state.map(|state| self.objects.describe(&mut b.graph, state));
        b.emit(node.op, node.ty, &args, node.stamp)
    }

    fn exit(&mut self, b: &mut Builder, exit: &Exit, args: &mut [Value]) {
        self.resolve_all(b, args);
        if let Exit::Branch { .. } = exit { self.prepare_comparison(b, args) } else { self.allocate_all(b, args) }
    }

    fn leave(&mut self, b: &Builder) {
        self.at_end.extend(b.current().map(|block| (block, self.objects.clone())));
    }

    fn merge(&mut self, b: &mut Builder, block: Block, inputs: &[Value], edges: Label) -> Option<Values> {
        let edge = |(block, values)| Edge { block, values, objects: self.at_end.remove(&block).unwrap_or_default() };
        let mut edges: Vec<_> = edges.into_edges().map(edge).collect();
        let (objects, fields) = match &edges[..] {
            [] => return None,
            [only] => (only.objects.clone(), Vec::new()),
            _ => merges::unify(b, &mut edges, |number| self.is_live(number, block)),
        };
        let mut label = Label::default();
        edges.into_iter().for_each(|edge| label.push(edge.block, edge.values));
        let mut values = b.bind(label)?;
        self.objects = objects;
        for (&(number, access), value) in fields.iter().zip(values.drain(inputs.len()..)) {
            self.objects.get_mut(number).set(access, value);
        }
        inputs.iter().zip(&values).for_each(|(&old, &new)| self.note_alias(b, old, new));
        Some(values)
    }

    fn open_header(&mut self, b: &mut Builder, header: Block, args: &mut Values) {
        self.allocate_all(b, args);
        let roots = self.objects.iter().map(|it| it.0).filter(|&number| self.is_live(number, header)).collect();
        let live = FxHashSet::from_iter(self.objects.reachable(&b.graph, roots));
        self.objects.retain(|number| live.contains(&number));
        self.headers.open(b, header, &mut self.objects, args);
    }

    fn enter_header(&mut self, _: &mut Builder, header: Block, params: &[Value]) {
        self.objects = self.headers.enter(header, params);
    }

    fn close_header(&mut self, b: &mut Builder, header: Block, args: &mut Values) {
        self.allocate_all(b, args);
        self.headers.close(b, header, &mut self.objects, args);
    }
}
