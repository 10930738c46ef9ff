//! Loop-invariant code motion.
//!
//! ```text
//!                                                   null_check v0
//!                                                   v2: int = load i32 immutable object+8 v0
//! b1(v1: int):                                      v3: int = mul v2, 3
//!   null_check v0                           =>    b1(v1: int):
//!   v2: int = load i32 immutable object+8 v0        branch lt v1, v2, b2, b3
//!   branch lt v1, v2, b2, b3                      b2:
//! b2:                                               ... v3 ...
//!   v3: int = mul v2, 3
//! ```
//!
//! The pass copies the graph, and computes each chosen node once more in front of its loop. The builder then finds the
//! node in the loop redundant. So a hoisted value gets the stamp that holds in front of the loop, and a load leaves its
//! loop only if load elimination may reuse it. It never reuses one that must see another thread's stores.
//!
//! - A node is *anticipated* if each entry to the loop runs it before anything that can be observed. Such a node can go
//!   in front as it is, even a check: exceptions keep their order, and a loop of no iterations ran it too.
//! - Any other node is *speculated*: it now runs where it may not have run before. So it must not throw or fault, and
//!   only what is known in front of the loop can prove that. The checks among these nodes are left to `peel.rs`.
//!
//! No raw address is hoisted, since taking one is not pure. One that is invariant already lives through the whole loop.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::copy::{Copier, Rewrite};
use super::iterations::is_worth_copying;
use crate::builder::{ARRAY_LENGTH, Builder, CLASS_OF};
use crate::cfg::Cfg;
use crate::ir::{
    Access, Base, Binary, Block, Condition, Constant, Exit, Graph, Location, Node, Op, Stamp, Storage, Type, Unary,
    Value,
};
use crate::loops::{self, Loop};
use crate::vm::{ClassKind, Vm};

/// The general and floating-point registers that a loop's variables and invariants cannot have: those that the VM
/// reserves, and three for temporaries.
const OTHER_REGISTERS: [i32; 2] = [6, 3];

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    if !graph.has_cycle() {
        return;
    }
    let (cfg, mut hoist) = (Cfg::new(graph), Hoist::default());
    for it in loops::all(&cfg).filter(|it| !it.is_cold(graph)) {
        let candidates = find_candidates(graph, &it, &mut hoist.anticipated);
        let chosen = if candidates.is_empty() { candidates } else { choose(graph, vm, &it, candidates) };
        hoist.chosen.extend((!chosen.is_empty()).then_some((it.header, chosen)));
    }
    if !hoist.chosen.is_empty() {
        super::params::run(graph, vm);
        cfg.estimate_frequencies(graph);
        *graph = Copier::new(graph, &cfg, vm, &mut hoist).run();
        super::dead_code::run(graph, vm);
    }
}

/// The invariant nodes that are expected to run more than once, and may be safe in front of the loop. Operands come
/// before their users. Notes the anticipated ones, each with the header.
fn find_candidates(graph: &Graph, of: &Loop, anticipated: &mut FxHashMap<Value, Block>) -> Vec<Value> {
    let (mut candidates, mut is_candidate) = (Vec::new(), EntitySet::new());
    // What the loop tests is not known in front of it, or the builder would have dropped the test.
    let mut tested = EntitySet::new();
    let exit_probability = of.exit_probability(graph);
    for block in of.common_blocks(graph).filter(|&block| of.share(graph, block) > exit_probability) {
        let mut is_anticipated = block == of.header;
        for &value in &graph[block].nodes {
            let node = &graph[value];
            let is_invariant = node.args.iter().all(|&arg| is_candidate.contains(arg) || of.is_invariant(graph, arg))
                && of.is_repeatable(graph, node.op);
            let moves = is_invariant
                && if is_anticipated { can_lead(graph, block, value) } else { may_speculate(graph, of, node, &tested) };
            if moves {
                candidates.push(value);
                is_candidate.insert(value);
                anticipated.extend(is_anticipated.then_some((value, of.header)));
            } else {
                is_anticipated &= is_unobservable(node.op);
                if matches!(node.op, Op::NullCheck | Op::ZeroCheck | Op::CastCheck) {
                    tested.insert(node.args[0]);
                }
            }
        }
        if let Exit::Branch { args: [a, b], .. } = graph[block].exit
            && graph.as_constant(b) == Some(Constant::zero(graph.ty(a)))
        {
            tested.insert(a);
        }
    }
    candidates
}

/// Whether nothing shows if a later check runs before this operation.
fn is_unobservable(op: Op) -> bool {
    match op {
        Op::Load(access) => op.is_pure() || access.is_remembered(),
        _ => op == Op::Poll || (op.is_pure() && !op.needs_state()),
    }
}

/// Whether an anticipated node means the same in front of the loop. A handler or a frame state with values describes
/// the place in the loop, and an allocation or a class's initializer must keep its place among the loop's loads.
fn can_lead(graph: &Graph, block: Block, value: Value) -> bool {
    let node = &graph[value];
    !matches!(node.op, Op::InitializeClass | Op::Box(_))
        && !graph.is_caught(block, value)
        && node.state.is_none_or(|state| graph.states[state].values.is_none())
}

/// Whether [`is_safe`] has a chance to hold of an invariant node. A copy that hoists nothing is wasted time.
pub(super) fn may_speculate(graph: &Graph, of: &Loop, node: &Node, tested: &EntitySet<Value>) -> bool {
    match node.op {
        Op::Binary(op) if op.is_division() => !tested.contains(node.args[1]),
        Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Select(_) | Op::Fma | Op::CompareThreeWay(_) => true,
        Op::Vector(..) => true,
        Op::UnboxVector(_) => !tested.contains(node.args[0]),
        Op::InstanceOf => graph.as_constant(node.args[1]).is_some(),
        Op::Load(CLASS_OF | ARRAY_LENGTH) => !tested.contains(node.args[0]),
        Op::Load(
            access @ Access { base: Base::Object, shift: None, location: Location::Field | Location::Final, .. },
        ) => {
            // A loop that synchronizes may be waiting for a constructor, so a final field counts as any other.
            !tested.contains(node.args[0]) && !of.may_change(graph, access.at(Location::Field))
        }
        _ => false,
    }
}

/// Whether an operation costs much more than reloading its result from the stack.
fn is_costly(op: Op) -> bool {
    matches!(op, Op::Binary(op) if op.is_division()) || matches!(op, Op::Unary(Unary::Sqrt) | Op::InstanceOf)
}

/// The candidates that are worth a register throughout the loop.
fn choose(graph: &Graph, vm: &dyn Vm, of: &Loop, mut candidates: Vec<Value>) -> Vec<Value> {
    // Range checks and vectors need all invariants outside the loop, and they give registers back.
    if graph.is_hot && is_worth_copying(graph, of) {
        return candidates;
    }
    let (calls, mut wanted) = (of.calls(graph), EntitySet::new());
    for &value in candidates.iter().rev() {
        let node = &graph[value];
        // A node that is hoisted may depend on each check before it.
        if wanted.contains(value) || is_costly(node.op) || (node.op.is_check() && !(calls && wanted.is_empty())) {
            wanted.insert(value);
            wanted.extend(node.args.iter().copied());
        }
    }
    if calls {
        candidates.retain(|&value| wanted.contains(value));
    } else {
        let mut pressure = Pressure::new(graph, vm, of);
        candidates.retain(|&value| pressure.admit(value, wanted.contains(value)));
    }
    candidates
}

/// Estimates the registers that are taken throughout a loop: by its variables, and by the invariants that it uses.
struct Pressure<'a> {
    graph: &'a Graph,
    /// How often the common paths use each value that is, or has become, invariant.
    invariants: FxHashMap<Value, u32>,
    /// The same for the values that the loop defines.
    others: FxHashMap<Value, u32>,
    /// The general registers, and those for floating point.
    free: [i32; 2],
}

impl<'a> Pressure<'a> {
    fn new(graph: &'a Graph, vm: &dyn Vm, of: &Loop) -> Self {
        let (mut invariants, mut others) = (FxHashMap::default(), FxHashMap::default());
        for data in of.common_blocks(graph).map(|block| &graph[block]) {
            let args = data.nodes.iter().flat_map(|&node| &graph[node].args).chain(data.exit.args());
            for &arg in args.filter(|&&arg| graph.as_constant(arg).is_none()) {
                *if of.is_invariant(graph, arg) { &mut invariants } else { &mut others }.entry(arg).or_default() += 1;
            }
        }
        let registers = vm.target().registers();
        let mut free =
            [i32::from(registers.general) - OTHER_REGISTERS[0], i32::from(registers.float) - OTHER_REGISTERS[1]];
        invariants.keys().chain(&graph[of.header].params).for_each(|&it| free[Self::class(graph, it)] -= 1);
        Self { graph, invariants, others, free }
    }

    fn class(graph: &Graph, value: Value) -> usize {
        graph.ty(value).is_floating_or_vector().into()
    }

    /// Counts a node as hoisted if that `is_required`, or if its operands are outside the loop and a register is left
    /// for it. An operand that nothing else in the loop uses gives up its own.
    fn admit(&mut self, value: Value, is_required: bool) -> bool {
        let (graph, class) = (self.graph, Self::class(self.graph, value));
        let args = || graph[value].args.iter().copied().filter(|&arg| graph.as_constant(arg).is_none());
        let frees = |arg: Value| self.invariants.get(&arg) == Some(&1) && Self::class(graph, arg) == class;
        let fits = args().all(|arg| self.invariants.contains_key(&arg)) && (self.free[class] > 0 || args().any(frees));
        if !is_required && !fits {
            return false;
        }
        for arg in args() {
            let uses = self.invariants.get_mut(&arg).expect("operands are hoisted first");
            *uses -= 1;
            self.free[Self::class(graph, arg)] += i32::from(*uses == 0);
        }
        if let Some(uses) = self.others.remove(&value) {
            self.invariants.insert(value, uses);
            self.free[class] -= 1;
        }
        true
    }
}

#[derive(Default)]
struct Hoist {
    /// By header.
    chosen: FxHashMap<Block, Vec<Value>>,
    /// The header at which a node is anticipated. In front of an outer loop the same node is speculated.
    anticipated: FxHashMap<Value, Block>,
}

impl Rewrite for Hoist {
    fn node(&mut self, b: &mut Builder, _: Value, node: &Node, args: &[Value]) -> Value {
        b.emit(node.op, node.ty, args, node.stamp)
    }

    fn invariants(&mut self, header: Block) -> Vec<Value> {
        self.chosen.remove(&header).unwrap_or_default()
    }

    fn invariant(&mut self, b: &mut Builder, header: Block, old: Value, node: &Node, args: &[Value]) -> Option<Value> {
        if self.anticipated.get(&old) == Some(&header) {
            return Some(b.emit(node.op, node.ty, args, node.stamp));
        }
        speculate(b, node, args)
    }
}

/// Adds a node that may not have run before, if the builder can prove that safe.
pub(super) fn speculate(b: &mut Builder, node: &Node, args: &[Value]) -> Option<Value> {
    // The node's own stamp may depend on a branch in the loop.
    is_safe(b, node.op, args).then(|| match node.op {
        Op::Load(ARRAY_LENGTH) => b.array_length(args[0]),
        op => b.emit(op, node.ty, args, Stamp::Any),
    })
}

/// Whether an operation that [`may_speculate`] accepts, or the load of an element, is certain not to fault in the
/// current block.
fn is_safe(b: &mut Builder, op: Op, args: &[Value]) -> bool {
    match op {
        Op::Binary(op) if op.is_division() && b.graph.ty(args[1]).is_integer() => {
            let zero = b.zero(b.graph.ty(args[1]));
            b.decide(Condition::Ne, args[1], zero) == Some(true)
        }
        Op::UnboxVector(class) => b.stamp(args[0]) == Stamp::exactly(class),
        Op::Load(access) if access.location == Location::Element => has_element(b, access, args),
        Op::Load(access) => b.reference(args[0]).non_null && (access == CLASS_OF || has_slot(b, args[0], access)),
        _ => true,
    }
}

/// Whether the address is known to be that of an element of an array with this storage.
fn has_element(b: &mut Builder, access: Access, address: &[Value]) -> bool {
    let (array, element) = (b.reference(address[0]), Access::element(access.storage));
    let is_array = array.class.filter(|_| array.non_null).is_some_and(|class| match b.vm.class(class).kind {
        ClassKind::PrimitiveArray(storage) => Access::element(storage) == element,
        ClassKind::ReferenceArray(_) => access.storage == Storage::Ref,
        _ => false,
    });
    let index = address.get(1).copied().unwrap_or_else(|| b.int(0));
    if !is_array || b.graph.ty(index) != Type::Int || access.shift.is_some_and(|it| Some(it) != element.shift) {
        return false;
    }
    // The address mode takes the index as unsigned, and may hold a constant part of it.
    let constant = (access.offset - element.offset) >> access.storage.shift();
    let (whole, length) = (b.binary_with(Binary::Add, index, constant.into()), b.array_length(address[0]));
    b.range(index).min >= 0 && b.decide(Condition::ULt, whole, length) == Some(true)
}

/// Whether an object is known to have what a load reads. A reference must never be loaded from other bits, because the
/// collector would follow it.
fn has_slot(b: &Builder, object: Value, access: Access) -> bool {
    let Some(class) = b.reference(object).class else { return false };
    let element = match b.vm.class(class).kind {
        ClassKind::PrimitiveArray(storage) => storage,
        ClassKind::ReferenceArray(_) => Storage::Ref,
        _ => {
            return b
                .vm
                .instance_fields(class)
                .is_some_and(|fields| fields.iter().any(|it| it.access() == access.without_owner()));
        }
    };
    // Static fields lie in constant arrays.
    let Some(Constant::Object(array)) = b.graph.as_constant(object) else { return access == ARRAY_LENGTH };
    let start = i64::from(Access::element(element).offset);
    let end = start + (i64::from(b.vm.array_length(array).unwrap_or(0)) << element.shift());
    let is_within = (start..=end - (1 << access.storage.shift())).contains(&access.offset.into());
    access == ARRAY_LENGTH || (is_within && (element == Storage::Ref) == (access.storage == Storage::Ref))
}
