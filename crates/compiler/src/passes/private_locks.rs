//! Lock elision: drops the locking of a new object that no other thread can see, such as a local `StringBuffer`.
//!
//! Unlike in escape analysis, the object may be passed to methods that were not inlined, if they keep it to themselves
//! too. The interpreter expects its monitors, so they are taken just before deoptimizing. They then lie on top of the
//! lock stack, so an object keeps its locking if a deoptimization finds another monitor entered after its own.
//!
//! It assumes that a callee's bytecode shows all that it does with its argument. A native method, such as `wait` or
//! `holdsLock`, counts as letting the object go.

use abi::RuntimeCall;

use crate::ir::{Base, Block, Exit, Graph, Node, Op, Type, Value, Values};
use crate::vm::{MethodId, Vm};
use crate::{Cache, Inlining, Options, cfg, parse};

/// How many callees are parsed for one object.
const MAX_CALLEES: usize = 12;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    let entries = graph.listed_nodes().map(|(_, node)| &graph[node]).filter(|node| node.op == Op::MonitorEnter);
    let mut objects: Vec<_> = entries.map(|node| node.args[0]).filter(|&it| is_unseen(graph, vm, it)).collect();
    objects.sort_unstable();
    objects.dedup();
    objects.retain(|&object| Search { vm, assumed: Vec::new() }.is_private(graph, object, false));
    while let Some(object) = graph.layout.iter().find_map(|&block| relocking(graph, block, &objects).err()) {
        objects.retain(|&it| it != object);
    }
    if !objects.is_empty() {
        graph.layout.clone().into_iter().for_each(|block| drop_locking(graph, block, &objects));
        cfg::list_blocks(graph);
        super::reoptimize(graph, vm);
    }
}

/// Whether the object is new, and not one that the collector may hand to another thread.
fn is_unseen(graph: &Graph, vm: &dyn Vm, object: Value) -> bool {
    let Op::New(class) = graph[object].op else { return false };
    vm.class_named(class, b"Ljava/lang/ref/Reference;").is_none_or(|reference| !vm.is_subtype(class, reference))
}

fn is_monitor(node: &Node) -> bool {
    matches!(node.op, Op::MonitorEnter | Op::MonitorExit)
}

/// If the block deoptimizes: before which node to enter which of the objects' monitors. Fails with an object for which
/// that cannot be done.
fn relocking(graph: &Graph, block: Block, objects: &[Value]) -> Result<Option<(Value, Vec<Value>)>, Value> {
    let Some(state) = graph.deoptimization(block).and_then(|last| graph[last].state) else { return Ok(None) };
    let (nodes, mut held) = (&graph[block].nodes, graph.locks(state));
    held.drain(..held.iter().take_while(|it| !objects.contains(it)).count());
    if !held.iter().all(|it| objects.contains(it)) {
        return Err(held[0]);
    }
    // A store there may show an object to other threads, and from then on its monitor must be as the program left it.
    let stored = |&node: &Value| graph[node].args.last().copied().filter(|_| matches!(graph[node].op, Op::Store(_)));
    let shown = nodes
        .iter()
        .enumerate()
        .find_map(|(index, node)| Some((index, stored(node).filter(|it| objects.contains(it))?)));
    match shown {
        Some((index, object)) if nodes[index..].iter().any(|it| is_monitor(&graph[*it]) || held.contains(it)) => {
            Err(object)
        }
        _ => Ok(Some((nodes[shown.map_or(nodes.len() - 1, |it| it.0)], held))),
    }
}

struct Search<'a> {
    vm: &'a dyn Vm,
    /// The parameters that have been or are being searched, each with whether its method may return it.
    assumed: Vec<(MethodId, usize, bool)>,
}

impl Search<'_> {
    fn is_private(&mut self, graph: &Graph, object: Value, may_return: bool) -> bool {
        let uses = super::count_uses(graph);
        let is_passed_on = |exit: &Exit| match exit {
            Exit::Jump(..) => exit.args().contains(&object),
            Exit::Return(value) => *value == Some(object) && !may_return,
            _ => false,
        };
        let mut is_harmless = |(block, value): (Block, Value), position: usize| match graph[value].op {
            Op::MonitorEnter | Op::MonitorExit | Op::NullCheck | Op::CastCheck | Op::InstanceOf | Op::Compare(_) => {
                true
            }
            Op::Load(access) | Op::Store(access) if position == 0 => access.base == Base::Object,
            // Escape analysis puts a holder together there.
            Op::Store(_) => graph.deoptimization(block).is_some(),
            // A constructor has this for a finalizable subclass, and the object is of none.
            Op::CallRuntime(RuntimeCall::RegisterFinalizer) => true,
            Op::Call(method) => self.keeps(method, position, uses[value] == 0),
            _ => false,
        };
        !graph.layout.iter().any(|&block| is_passed_on(&graph[block].exit))
            && graph.listed_nodes().all(|user| {
                graph[user.1]
                    .args
                    .iter()
                    .enumerate()
                    .all(|(position, &arg)| arg != object || is_harmless(user, position))
            })
    }

    /// Whether a method lets nothing else see one of its arguments.
    fn keeps(&mut self, method: MethodId, position: usize, may_return: bool) -> bool {
        if self.assumed.contains(&(method, position, may_return)) {
            return true;
        }
        self.assumed.push((method, position, may_return));
        let options = Options { inlining: Inlining::NONE, ..Options::default() };
        let parsed =
            (self.assumed.len() <= MAX_CALLEES).then(|| parse::parse(self.vm, method, &options, &mut Cache::default()));
        let Some(Ok(mut callee)) = parsed else { return false };
        super::params::run(&mut callee.graph, self.vm);
        self.is_private(&callee.graph, callee.graph[Graph::ENTRY].params[position], may_return)
    }
}

fn drop_locking(graph: &mut Graph, block: Block, objects: &[Value]) {
    let relocking = relocking(graph, block, objects).expect("the objects were chosen for it");
    let mut nodes = Vec::new();
    for node in graph[block].nodes.clone() {
        for &object in relocking.iter().filter(|it| it.0 == node).flat_map(|it| &it.1) {
            let entry = Node { state: graph[object].state, ..Node::new(Op::MonitorEnter, Type::Void, &[object]) };
            nodes.push(graph.nodes.push(entry));
        }
        if !is_monitor(&graph[node]) || !objects.contains(&graph[node].args[0]) {
            nodes.push(node);
        } else if graph.is_caught(block, node) {
            graph[block].exit = Exit::Jump(graph[block].exit.successors()[0], Values::new());
        }
    }
    graph[block].nodes = nodes;
}
