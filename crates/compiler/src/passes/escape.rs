//! Partial escape analysis. A new object's fields stay in SSA values, and it is allocated only on the paths where it
//! escapes, such as those that deoptimize. If there are none, its monitor is not taken either.
//!
//! ```text
//! v1: ref = new class#1
//! store i32 field object+8 v1, v0          branch eq v0, 0, b1, b2
//! branch eq v0, 0, b1, b2           =>     b1: v1: ref = new class#1; store ... v1, v0; return v1
//! b1: return v1                            b2: ... v0 ...
//! b2: ... load i32 field object+8 v1
//! ```
//!
//! Objects are taken one at a time, in time proportional to their live ranges. One that is stored in another is
//! freed in the round after its container.
//!
//! It assumes that only the graph's own uses can reach a new object, which is why a finalizable one is no `Op::New`. And a
//! moved allocation can run out of memory in its new place, where it has no handler: see [`can_allocate_in`].

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cfg::{self, Cfg};
use crate::ir::{
    Access, Base, Binary, Block, Constant, Exit, Graph, Node, Op, Stamp, Storage, Type, Unary, Value, Values,
};
use crate::vm::Vm;

const ROUNDS: usize = 7;
const MAX_ARRAY_LENGTH: i64 = 16;
/// An object is left alone if it would still be allocated more often than this, or at more places.
pub(super) const MAX_SHARE: f32 = 0.7;
pub(super) const MAX_PLACES: usize = 64;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    let mut rounds = 0;
    while rounds < ROUNDS && (round(graph) || free_merged(graph)) {
        rounds += 1;
        // Loads have become values, so type checks and comparisons that kept other objects alive may fold.
        super::reoptimize(graph, vm);
    }
}

fn free_merged(graph: &mut Graph) -> bool {
    let changed = super::merged_objects::sink(graph) || (graph.is_hot && super::mixed_merges::split(graph));
    if changed {
        round(graph);
    }
    changed
}

fn is_candidate(graph: &Graph, value: Value) -> bool {
    let node = &graph[value];
    match node.op {
        Op::New(_) => true,
        Op::NewArray => graph.as_integer(node.args[1]).is_some_and(|length| (0..=MAX_ARRAY_LENGTH).contains(&length)),
        _ => false,
    }
}

/// How a node uses an object.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    Field(Access),
    Monitor,
    Escape,
}

pub(super) fn classify(graph: &Graph, user: Value, object: Value) -> Option<Use> {
    let node = &graph[user];
    let mut count = 0;
    graph.for_each_input(user, |input| count += usize::from(input == object));
    (count > 0).then(|| match node.op {
        _ if count > 1 || node.args.first() != Some(&object) => Use::Escape,
        Op::Load(access) | Op::Store(access)
            if access.base == Base::Object && access.shift.is_none() && access.is_remembered() =>
        {
            Use::Field(access)
        }
        Op::MonitorEnter | Op::MonitorExit => Use::Monitor,
        _ => Use::Escape,
    })
}

/// Whether the object can be allocated where the block first needs it, without an `OutOfMemoryError` passing a `finally`
/// by. That holds before a node that has no handler itself. On the way to the interpreter it does not, but as in HotSpot
/// the frame is then unwound with only its monitors released.
pub(super) fn can_allocate_in(graph: &Graph, block: Block, object: Value) -> bool {
    let needs_object = |&&node: &&Value| matches!(classify(graph, node, object), Some(Use::Escape | Use::Monitor));
    !graph.has_try_blocks
        || graph.deoptimization(block).is_some()
        || match graph[block].nodes.iter().find(needs_object) {
            Some(&node) => graph[node].op.can_throw() && !graph.is_caught(block, node),
            None => matches!(graph[block].exit, Exit::Return(_)),
        }
}

/// A node that uses an object, or else the exit of the block.
type User = (Block, Option<Value>);

fn round(graph: &mut Graph) -> bool {
    let mut objects = Vec::new();
    for &block in &graph.layout {
        objects.extend(graph[block].nodes.iter().filter(|&&node| is_candidate(graph, node)).map(|&node| (block, node)));
    }
    if objects.is_empty() {
        return false;
    }
    let mut users = FxHashMap::<Value, Vec<User>>::default();
    for &block in &graph.layout {
        let mut note = |user, input| {
            if is_candidate(graph, input) {
                users.entry(input).or_default().push((block, user));
            }
        };
        graph[block].nodes.iter().for_each(|&node| graph.for_each_input(node, |input| note(Some(node), input)));
        graph[block].exit.args().iter().for_each(|&arg| note(None, arg));
    }
    let mut cfg = None;
    let mut edits = Edits::default();
    for (home, object) in objects {
        let users = users.get(&object).map_or(&[][..], Vec::as_slice);
        let escapes = |user: &User| user.1.is_none_or(|node| classify(graph, node, object) == Some(Use::Escape));
        if edits.has_new_users.contains(object) || users.iter().any(|user| user.0 == home && escapes(user)) {
            continue;
        }
        let cfg = cfg.get_or_insert_with(|| Cfg::new(graph));
        let plan = Plan::new(graph, cfg, home, object, users);
        if plan.is_profitable(graph) {
            plan.apply(graph, cfg, &mut edits);
        }
    }
    if edits.any {
        // Not before now, because the `Cfg` has these edges.
        for block in edits.no_longer_throw {
            graph[block].exit = Exit::Jump(graph[block].exit.successors()[0], Values::new());
        }
        cfg::list_blocks(graph);
        super::replace_uses(graph, |value| super::resolve(&edits.loaded, value));
    }
    edits.any
}

/// What a round has yet to apply to the graph.
#[derive(Default)]
struct Edits {
    any: bool,
    /// The value of each load that is gone.
    loaded: SecondaryMap<Value, Option<Value>>,
    no_longer_throw: Vec<Block>,
    /// The values that were stored in a replaced object.
    has_new_users: EntitySet<Value>,
}

#[derive(Clone)]
enum Form {
    /// The value of each of the plan's fields.
    Virtual(Values),
    Allocated(Value),
}

struct Plan {
    object: Value,
    /// The object's own block, and then those at whose start it is live, in reverse postorder.
    blocks: Vec<Block>,
    /// For each of the latter, whether the object may have escaped before it.
    escaped: FxHashMap<Block, bool>,
    fields: Vec<Access>,
    /// Whether the object never escapes.
    is_private: bool,
    /// The blocks in which it would be allocated.
    places: Vec<Block>,
}

impl Plan {
    fn new(graph: &Graph, cfg: &Cfg, home: Block, object: Value, users: &[User]) -> Self {
        let uses = || {
            users.iter().filter_map(|&(block, node)| {
                Some((block, node.map_or(Some(Use::Escape), |it| classify(graph, it, object))?))
            })
        };
        let is_private = uses().all(|it| it.1 != Use::Escape);
        let mut fields = Vec::new();
        let mut escapes_in = FxHashSet::default();
        for (block, kind) in uses() {
            match kind {
                Use::Field(access) if !fields.contains(&access) => fields.push(access),
                Use::Escape | Use::Monitor if !is_private => drop(escapes_in.insert(block)),
                _ => {}
            }
        }
        let (mut blocks, mut escaped) = (vec![home], FxHashMap::default());
        let mut work: Vec<_> = users.iter().map(|user| user.0).collect();
        while let Some(block) = work.pop() {
            if block != home && escaped.insert(block, false).is_none() {
                blocks.push(block);
                work.extend(cfg.predecessors(block));
            }
        }
        blocks.sort_unstable_by_key(|&block| cfg.position(block));
        work.extend(blocks.iter().filter(|block| escapes_in.contains(block)));
        while let Some(block) = work.pop() {
            let successors = graph[block].exit.successors().iter();
            work.extend(successors.filter(|it| escaped.get_mut(it).is_some_and(|it| !std::mem::replace(it, true))));
        }
        let is_escaped = |block: &Block| escaped.get(block) == Some(&true);
        let allocates = |block: &Block| {
            !is_escaped(block) && (escapes_in.contains(block) || graph[*block].exit.successors().iter().any(is_escaped))
        };
        let places = blocks.iter().copied().filter(allocates).collect();
        Self { object, blocks, escaped, fields, is_private, places }
    }

    fn is_profitable(&self, graph: &Graph) -> bool {
        // If the program has a handler for the allocation itself, that moves only to paths that end.
        let is_caught = graph.is_caught(self.blocks[0], self.object);
        let can_move = |&block: &Block| {
            can_allocate_in(graph, block, self.object) && (!is_caught || matches!(graph[block].exit, Exit::Unreachable))
        };
        let overlaps = |&a: &Access| self.fields.iter().any(|&b| a != b && a.overlaps(b));
        let frequency: f32 = self.places.iter().map(|&block| graph[block].frequency).sum();
        self.places.len() <= MAX_PLACES
            && frequency <= MAX_SHARE * graph[self.blocks[0]].frequency
            && self.places.iter().all(can_move)
            && !self.fields.iter().any(overlaps)
    }

    fn apply(&self, graph: &mut Graph, cfg: &Cfg, edits: &mut Edits) {
        edits.any = true;
        let zeros = self.fields.iter().map(|field| graph.constant(Constant::zero(field.storage.ty()))).collect();
        let mut at_start = FxHashMap::from_iter([(self.blocks[0], Form::Virtual(zeros))]);
        let is_merge = |block| cfg.predecessors(block).len() > 1;
        for &block in self.blocks[1..].iter().filter(|&&block| is_merge(block)) {
            let form = if self.escaped[&block] {
                Form::Allocated(graph.add_param(block, Type::Ref, graph[self.object].stamp))
            } else {
                Form::Virtual(
                    self.fields.iter().map(|field| graph.add_param(block, field.storage.ty(), Stamp::Any)).collect(),
                )
            };
            at_start.insert(block, form);
        }
        for &block in &self.blocks {
            let mut form = at_start[&block].clone();
            self.rewrite(graph, block, &mut form, edits);
            for successor in graph[block].exit.successors().to_vec() {
                match self.escaped.get(&successor) {
                    None => {}
                    Some(_) if !is_merge(successor) => drop(at_start.insert(successor, form.clone())),
                    Some(&escaped) => {
                        let values = match &form {
                            Form::Virtual(values) if !escaped => values.clone(),
                            _ => Values::from_slice(&[self.allocate(graph, block, &mut form)]),
                        };
                        if let Exit::Jump(_, args) = &mut graph[block].exit {
                            args.extend(values);
                        }
                    }
                }
            }
        }
    }

    fn rewrite(&self, graph: &mut Graph, block: Block, form: &mut Form, edits: &mut Edits) {
        let nodes = std::mem::take(&mut graph[block].nodes);
        for &node in &nodes {
            match (classify(graph, node, self.object), &mut *form) {
                (None, _) if node != self.object => graph[block].nodes.push(node),
                (Some(Use::Field(access)), Form::Virtual(values)) => {
                    let field = &mut values[self.fields.iter().position(|&it| it == access).expect("a planned field")];
                    match graph[node].args.get(1) {
                        Some(&stored) => {
                            edits.has_new_users.insert(super::resolve(&edits.loaded, stored));
                            *field = truncate(graph, block, access.storage, stored);
                        }
                        None => edits.loaded[node] = Some(*field),
                    }
                }
                (None, _) => {}
                (Some(Use::Monitor), _) if self.is_private => {}
                _ => {
                    let allocated = self.allocate(graph, block, form);
                    graph.map_inputs(node, |input| if input == self.object { allocated } else { input });
                    graph[block].nodes.push(node);
                }
            }
        }
        let still_throws = graph[block].nodes.last() == nodes.last();
        if matches!(graph[block].exit, Exit::Catch(_)) && !still_throws {
            edits.no_longer_throw.push(block);
        }
        for index in 0..graph[block].exit.args().len() {
            if graph[block].exit.args()[index] == self.object {
                graph[block].exit.args_mut()[index] = self.allocate(graph, block, form);
            }
        }
    }

    /// The real object, allocated at the end of `block` if it is still virtual.
    fn allocate(&self, graph: &mut Graph, block: Block, form: &mut Form) -> Value {
        let values = match form {
            Form::Allocated(object) => return *object,
            Form::Virtual(values) => values,
        };
        let object = graph.append(block, graph[self.object].clone());
        for (&field, &value) in self.fields.iter().zip(values.iter()) {
            if graph.as_constant(value) != Some(Constant::zero(field.storage.ty())) {
                graph.append(block, Node::new(Op::Store(field), Type::Void, &[object, value]));
            }
        }
        *form = Form::Allocated(object);
        object
    }
}

/// What a load gives back of a stored value.
fn truncate(graph: &mut Graph, block: Block, storage: Storage, value: Value) -> Value {
    let mut masked =
        |mask| Node::new(Op::Binary(Binary::And), Type::Int, &[value, graph.constant(Constant::Int(mask))]);
    let node = match storage {
        Storage::U8 => masked(0xff),
        Storage::U16 => masked(0xffff),
        Storage::I8 => Node::new(Op::Unary(Unary::SignExtend8), Type::Int, &[value]),
        Storage::I16 => Node::new(Op::Unary(Unary::SignExtend16), Type::Int, &[value]),
        _ => return value,
    };
    graph.append(block, node)
}
