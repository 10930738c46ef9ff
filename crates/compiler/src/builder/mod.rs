//! Builds a graph, and optimizes each node on its way in.
//!
//! The parser, the plugins, the snippets and the passes that copy a graph all write through a [`Builder`], so constant
//! folding, value numbering, check elimination and load elimination are written once. Blocks are filled in an order in
//! which dominators come first. The builder grows the dominator tree as it goes, and what it learns in a block holds
//! in the blocks below.
//!
//! After a jump or a throw no block is current. Every method may still be called, and then adds nothing.

mod arithmetic;
mod checks;
mod control;
mod facts;
mod memory;
mod ranges;
mod scoped;
mod vectors;

use abi::RuntimeCall;
use abi::metadata::class;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

pub(crate) use control::Label;
pub(crate) use memory::{ARRAY_CLASS, ARRAY_LENGTH, CLASS_FLAGS, CLASS_OF, Effect, MIRROR};

use crate::ir::{
    Access, Base, Binary, Block, Condition, Constant, Exit, Graph, Location, Node, Op, Stamp, State, Storage, Type,
    Unary, Value, Values,
};
use crate::specialization::{BoxCache, Boxing, MAX_VIRTUAL_LENGTH, Specialization};
use crate::vm::{ClassId, Vm};
use facts::Facts;
use memory::Memory;
use scoped::Dominators;

pub(crate) struct Builder<'a> {
    pub(crate) vm: &'a dyn Vm,
    pub(crate) graph: Graph,
    /// The state of the nodes added next.
    pub(crate) state: Option<State>,
    /// Whether the nodes added next throw to a handler in this graph.
    pub(crate) catching: bool,
    /// The landing pads made while `catching`, each with its exception. The client leads them on to the handler.
    pub(crate) thrown: Label,
    /// In hot code: the exceptions of checks among those, each with the descriptor of its class.
    pub(crate) failures: FxHashMap<Value, &'static [u8]>,
    /// Whether the handler of the nodes added next has no use for the exception, so that a check need not make one.
    pub(crate) ignores_exception: bool,
    /// Whether a check that fails goes to `failed` instead of throwing.
    pub(crate) guarding: bool,
    pub(crate) failed: Label,
    /// Whether the safepoints that are added next get states with values.
    pub(crate) wants_values: bool,
    /// The nodes whose states need values and have none. The parser gives them theirs.
    pub(crate) awaiting_values: Vec<Value>,
    /// Whether the graph has a safepoint that no state describes.
    pub(crate) lacks_state: bool,
    pub(crate) specialization: Option<&'a dyn Specialization>,
    /// Off once monitors and the like are lowered, and nothing shows any more where memory may change.
    pub(crate) remembers_memory: bool,
    /// How likely the type test added next is to succeed.
    pub(crate) likelihood: f32,
    /// How many nodes were added that read or write changing memory.
    pub(crate) effects: u32,
    current: Option<Block>,
    dominators: Dominators,
    facts: Facts,
    memory: SecondaryMap<Block, Memory>,
}

impl<'a> Builder<'a> {
    /// Starts in the entry block, with room for about `nodes` nodes.
    pub(crate) fn new(vm: &'a dyn Vm, nodes: usize) -> Self {
        let mut graph = Graph::default();
        graph.nodes.reserve(nodes);
        graph.blocks.reserve(nodes / 4);
        let entry = graph.add_block();
        graph[entry].frequency = 1.0;
        Self {
            vm,
            graph,
            state: None,
            catching: false,
            thrown: Label::default(),
            failures: FxHashMap::default(),
            ignores_exception: false,
            guarding: false,
            failed: Label::default(),
            wants_values: false,
            awaiting_values: Vec::new(),
            lacks_state: false,
            specialization: vm.specialization(),
            remembers_memory: true,
            likelihood: 0.5,
            effects: 0,
            current: Some(entry),
            dominators: Dominators::with_capacity(nodes / 4),
            facts: Facts::with_capacity(nodes),
            memory: SecondaryMap::with_capacity(nodes / 4),
        }
    }

    pub(crate) fn finish(mut self) -> Graph {
        crate::cfg::list_blocks(&mut self.graph);
        self.graph
    }

    /// Adds a node unless it folds or is redundant, and returns its value. `declared` is what the client knows of it.
    pub(crate) fn emit(&mut self, op: Op, ty: Type, args: &[Value], declared: Stamp) -> Value {
        if !self.is_reachable() {
            return self.zero(ty);
        }
        match op {
            Op::Unary(op) => self.unary(op, ty, args[0]),
            Op::Binary(op) => self.binary(op, args[0], args[1]),
            Op::Compare(condition) => self.compare(condition, args[0], args[1]),
            Op::Select(condition) => self.select(condition, args[0], args[1], args[2], args[3]),
            Op::CompareThreeWay(unordered) => self.compare_three_way(unordered, args[0], args[1]),
            Op::Load(access) => self.load_as(access, args, declared),
            Op::InstanceOf => self.instance_of(args[0], args[1]),
            Op::IsSubtype => self.is_subtype(args[0], args[1]),
            Op::SelectMethod(_) | Op::Fma => self.numbered(op, ty, args, declared),
            Op::New(class) => self.append(op, ty, args, Stamp::exactly(class)),
            Op::Box(class) => self.boxed(class, args[0]),
            Op::Vector(op, lane) => self.vector(op, lane, ty, args),
            Op::BoxVector(class) => self.box_vector(class, args[0]),
            Op::UnboxVector(class) => self.unbox_vector(class, args[0]),
            Op::Call(_) => {
                let args: Values = args.iter().map(|&arg| self.settled(arg)).collect();
                self.append(op, ty, &args, declared)
            }
            Op::CallRuntime(_) => {
                let args: Values = args.iter().map(|&arg| self.with_fresh_address(arg)).collect();
                self.append(op, ty, &args, declared)
            }
            Op::NewArray => self.new_array(args[0], args[1]),
            Op::Store(access) => {
                self.store(access, &args[..access.operands()], args[access.operands()]);
                self.zero(ty)
            }
            _ if op.is_check() => {
                self.check(op, args);
                self.zero(ty)
            }
            _ => self.append(op, ty, args, declared),
        }
    }

    /// Adds a node that yields nothing.
    pub(crate) fn effect(&mut self, op: Op, args: &[Value]) {
        self.emit(op, Type::Void, args, Stamp::Any);
    }

    pub(crate) fn call_runtime(&mut self, call: RuntimeCall, ty: Type, args: &[Value]) -> Value {
        self.emit(Op::CallRuntime(call), ty, args, Stamp::Any)
    }

    /// Takes an address in an object again, unless no safepoint has come since. A pass that moves an allocation
    /// therefore need not look out for addresses: the next copy of the graph takes them after it.
    fn with_fresh_address(&mut self, value: Value) -> Value {
        let (Some(block), Op::AddressOf(_)) = (self.current, self.graph[value].op) else { return value };
        let nodes = self.graph[block].nodes.iter().rev();
        if nodes.take_while(|&&node| !self.graph[node].op.passes_safepoint()).any(|&node| node == value) {
            return value;
        }
        self.graph.append(block, self.graph[value].clone())
    }

    /// Calls the runtime for a new object.
    pub(crate) fn allocate_in_runtime(&mut self, call: RuntimeCall, args: &[Value]) -> Value {
        let stamp = self.as_class(args[0]).map_or(Stamp::NON_NULL, Stamp::exactly);
        self.append(Op::CallRuntime(call), Type::Ref, args, stamp)
    }

    /// Adds a node as it is.
    fn append(&mut self, op: Op, ty: Type, args: &[Value], stamp: Stamp) -> Value {
        let Some(block) = self.current else { return self.zero(ty) };
        let is_ignored = self.catching && self.ignores_exception && !self.graph.is_inspected;
        if is_ignored && op.never_returns() && op.exception().is_some() {
            let nothing = Values::from_slice(&[self.null()]);
            self.current = None;
            self.thrown.push(block, nothing);
            return self.zero(ty);
        }
        let state = self.state.filter(|_| op.needs_state());
        let value = self.graph.append(block, Node { op, ty, args: Values::from_slice(args), state, stamp });
        self.effects += u32::from(!op.is_pure() && !op.is_check());
        self.forget(Effect::of(op));
        let is_caught = self.catching && op.can_throw() && !self.only_runs_out_of_memory(op, args);
        if self.wants_values
            && op.needs_values(is_caught)
            && state.is_some_and(|state| self.graph.states[state].values.is_none())
        {
            self.awaiting_values.push(value);
        }
        if is_caught {
            let exception = self.catch(block);
            self.failures.extend(op.exception().filter(|_| self.graph.is_hot).map(|class| (exception, class)));
        }
        if op.never_returns() {
            self.end(Exit::Unreachable);
        }
        value
    }

    /// Specialized code has no handler for that, where the object may become virtual.
    fn only_runs_out_of_memory(&self, op: Op, args: &[Value]) -> bool {
        let is_small = || self.graph.as_integer(args[1]).is_some_and(|it| (0..=MAX_VIRTUAL_LENGTH).contains(&it));
        self.specialization.is_some()
            && (matches!(op, Op::New(_) | Op::BoxVector(_)) || op == Op::NewArray && is_small())
    }

    pub(crate) fn boxing(&self, class: ClassId) -> Option<Boxing> {
        self.specialization?.boxing(class)
    }

    fn boxed(&mut self, class: ClassId, primitive: Value) -> Value {
        match (self.boxing(class).map(|it| it.cache), self.graph.as_integer(primitive)) {
            (Some(BoxCache::Booleans(boxes)), Some(value)) => {
                self.constant(Constant::Object(boxes[usize::from(value != 0)]))
            }
            _ => self.numbered(Op::Box(class), Type::Ref, &[primitive], Stamp::exactly(class)),
        }
    }

    /// Adds a node unless an equal one dominates it.
    fn numbered(&mut self, op: Op, ty: Type, args: &[Value], stamp: Stamp) -> Value {
        if let Stamp::Integer(range) = stamp
            && range.min == range.max
        {
            return self.integer(ty, range.min);
        }
        self.find_equal(op, ty, args).unwrap_or_else(|| {
            let value = self.append(op, ty, args, stamp);
            self.record_equal(op, ty, args, value);
            value
        })
    }

    pub(crate) fn constant(&mut self, constant: Constant) -> Value {
        let value = self.graph.constant(constant);
        if let Constant::Object(object) = constant
            && self.graph[value].stamp == Stamp::NON_NULL
        {
            self.graph[value].stamp = Stamp::exactly(self.vm.class_of(object));
        }
        value
    }

    /// The constant that a value is known to equal here, or else the value. That ends its live range early.
    pub(crate) fn settled(&mut self, value: Value) -> Value {
        match self.stamp(value) {
            Stamp::Integer(range) if range.min == range.max => self.integer(self.graph.ty(value), range.min),
            Stamp::Reference(reference) if reference.always_null => self.null(),
            _ => value,
        }
    }

    pub(crate) fn zero(&mut self, ty: Type) -> Value {
        self.graph.constant(Constant::zero(ty))
    }

    pub(crate) fn null(&mut self) -> Value {
        self.zero(Type::Ref)
    }

    pub(crate) fn int(&mut self, value: i32) -> Value {
        self.graph.constant(Constant::Int(value))
    }

    pub(crate) fn integer(&mut self, ty: Type, value: i64) -> Value {
        self.graph.constant(Constant::integer(ty, value))
    }

    /// The link to a class.
    pub(crate) fn class(&mut self, class: ClassId) -> Value {
        self.graph.constant(Constant::Class(class))
    }

    pub(crate) fn as_class(&self, link: Value) -> Option<ClassId> {
        match self.graph.as_constant(link)? {
            Constant::Class(class) => Some(class),
            _ => None,
        }
    }

    /// `a op constant`.
    pub(crate) fn binary_with(&mut self, op: Binary, a: Value, constant: i64) -> Value {
        let b = self.integer(if op.is_shift() { Type::Int } else { self.graph.ty(a) }, constant);
        self.binary(op, a, b)
    }

    pub(crate) fn convert(&mut self, ty: Type, value: Value) -> Value {
        self.unary(Unary::Convert, ty, value)
    }

    /// The smaller of two integers.
    pub(crate) fn min(&mut self, a: Value, b: Value) -> Value {
        self.select(Condition::Le, a, b, a, b)
    }

    /// Reads a field of metadata that never changes.
    pub(crate) fn metadata(&mut self, storage: Storage, link: Value, offset: u32) -> Value {
        self.load(Access::new(storage, Base::Link, offset, Location::Immutable), &[link])
    }

    /// The link to the class of an object that is not null.
    pub(crate) fn class_of(&mut self, object: Value) -> Value {
        self.load(CLASS_OF, &[object])
    }

    pub(crate) fn array_length(&mut self, array: Value) -> Value {
        self.load_as(ARRAY_LENGTH, &[array], Stamp::between(0, i32::MAX.into()))
    }

    /// The `java.lang.Class` of a link.
    pub(crate) fn mirror(&mut self, link: Value) -> Value {
        self.load_as(MIRROR, &[link], Stamp::NON_NULL)
    }

    /// The link in a `java.lang.Class` that is not null.
    pub(crate) fn mirrored(&mut self, mirror: Value) -> Value {
        let node = &self.graph[mirror];
        match node.op {
            Op::Load(MIRROR) => return node.args[0],
            Op::Const(Constant::Object(object)) => {
                if let Some(class) = self.vm.mirrored_class(object) {
                    return self.class(class);
                }
            }
            _ => {}
        }
        self.load(Access::new(Storage::I32, Base::Object, self.vm.mirror_link_offset(), Location::Immutable), &[mirror])
    }

    /// The link to the component type of an array class.
    pub(crate) fn component(&mut self, array_class: Value) -> Value {
        match self.as_class(array_class).and_then(|class| crate::types::component(self.vm, class)) {
            Some(component) => self.class(component),
            None => self.metadata(Storage::I32, array_class, class::COMPONENT),
        }
    }
}
