//! Drops the locking of a new object that no other thread can see, such as a local `StringBuffer` or `Stack`.
//!
//! Unlike in escape analysis, the object may be passed to methods that were not inlined, if they keep it to themselves
//! too. The interpreter expects its monitors, so they are taken just before deoptimizing.

use abi::RuntimeCall;
use cranelift_entity::EntitySet;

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
    if !objects.is_empty() {
        objects.into_iter().for_each(|object| drop_locking(graph, object));
        cfg::list_blocks(graph);
        super::reoptimize(graph, vm);
    }
}

/// Whether the object is new, and not one that the collector may hand to another thread.
fn is_unseen(graph: &Graph, vm: &dyn Vm, object: Value) -> bool {
    let Op::New(class) = graph[object].op else { return false };
    vm.class_named(class, b"Ljava/lang/ref/Reference;").is_none_or(|reference| !vm.is_subtype(class, reference))
}

fn locks(node: &Node, object: Value) -> bool {
    matches!(node.op, Op::MonitorEnter | Op::MonitorExit) && node.args[0] == object
}

/// The node with which the block ends, if it deoptimizes.
fn deoptimization(graph: &Graph, block: Block) -> Option<Value> {
    graph[block].nodes.last().copied().filter(|&last| graph[last].op == Op::CallRuntime(RuntimeCall::Deoptimize))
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
            Op::Store(_) => {
                // Escape analysis puts a holder together there.
                let is_locked = graph[block].nodes.iter().any(|&node| locks(&graph[node], object));
                deoptimization(graph, block).is_some() && !is_locked
            }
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

fn drop_locking(graph: &mut Graph, object: Value) {
    let mut dropped = EntitySet::new();
    dropped.extend(graph.listed_nodes().map(|(_, node)| node).filter(|&node| locks(&graph[node], object)));
    for position in 0..graph.layout.len() {
        let block = graph.layout[position];
        if let (Exit::Catch([normal, _]), Some(&last)) = (&graph[block].exit, graph[block].nodes.last())
            && dropped.contains(last)
        {
            graph[block].exit = Exit::Jump(*normal, Values::new());
        }
        graph[block].nodes.retain(|&node| !dropped.contains(node));
        if let Some(last) = deoptimization(graph, block) {
            let frames = graph[last].state.into_iter().flat_map(|state| graph.frames(state));
            let held =
                frames.flat_map(|frame| &frame.values).flat_map(|it| &it.locks).filter(|&&it| it == object).count();
            // A store there may show the object to other threads.
            let first_use =
                graph[block].nodes.iter().position(|&node| node == last || graph[node].args.contains(&object));
            let entry = Node { state: graph[object].state, ..Node::new(Op::MonitorEnter, Type::Void, &[object]) };
            for _ in 0..held {
                let entry = graph.nodes.push(entry.clone());
                graph[block].nodes.insert(first_use.expect("the block has its last node"), entry);
            }
        }
    }
}
