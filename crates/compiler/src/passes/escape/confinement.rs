//! Finds the objects that must be allocated but that no other thread can see, such as a local `StringBuffer`. Their
//! locks can be elided. Such an object may be passed to methods that were not inlined, if they confine it too.
//!
//! It assumes that a callee's bytecode shows all that it does with its argument, so the code lists it as if it
//! were inlined. A native method, such as `wait` or
//! `holdsLock`, counts as publishing the object.

use abi::RuntimeCall;

use crate::ir::{Base, Exit, Graph, Op, Value};
use crate::vm::{MethodId, Vm};
use crate::{Cache, Inlining, Options, parse, passes};

/// How many callees are parsed for one object.
const MAX_CALLEES: usize = 12;

/// Only hot code is worth parsing its callees for.
pub(super) fn locked_allocations(graph: &Graph) -> Vec<Value> {
    if !graph.is_hot || graph.for_debugger {
        return Vec::new();
    }
    let entries = graph.listed_nodes().map(|(_, node)| &graph[node]).filter(|node| node.op == Op::MonitorEnter);
    let mut objects: Vec<_> = entries.map(|node| node.args[0]).collect();
    objects.retain(|&object| matches!(graph[object].op, Op::New(_) | Op::NewArray));
    objects.sort_unstable();
    objects.dedup();
    objects
}

/// Those of the allocations that are confined to the thread. The callees that this relies on are added to `consulted`.
pub(super) fn select(graph: &Graph, vm: &dyn Vm, allocations: &[Value], consulted: &mut Vec<MethodId>) -> Vec<Value> {
    let is_confined = |&object: &Value| {
        let mut search = Search { vm, assumed: Vec::new() };
        let is_confined = !is_reference(graph, vm, object) && search.is_confined(graph, object, false);
        consulted.extend(search.assumed.iter().filter(|_| is_confined).map(|assumed| assumed.0));
        is_confined
    };
    allocations.iter().copied().filter(is_confined).collect()
}

/// The collector hands a `Reference` to another thread.
fn is_reference(graph: &Graph, vm: &dyn Vm, object: Value) -> bool {
    let Op::New(class) = graph[object].op else { return false };
    vm.class_named(class, b"Ljava/lang/ref/Reference;").is_some_and(|reference| vm.is_subtype(class, reference))
}

struct Search<'a> {
    vm: &'a dyn Vm,
    /// The parameters that have been or are being searched, each with whether its method may return it.
    assumed: Vec<(MethodId, usize, bool)>,
}

impl Search<'_> {
    fn is_confined(&mut self, graph: &Graph, object: Value, may_return: bool) -> bool {
        let uses = passes::count_uses(graph);
        let is_passed_on = |exit: &Exit| match exit {
            Exit::Jump(..) => exit.args().contains(&object),
            Exit::Return(value) => *value == Some(object) && !may_return,
            _ => false,
        };
        let mut is_harmless = |user: Value, position: usize| match graph[user].op {
            Op::MonitorEnter | Op::MonitorExit | Op::NullCheck | Op::CastCheck | Op::InstanceOf | Op::Compare(_) => {
                true
            }
            Op::Load(access) | Op::Store(access) => position == 0 && access.base == Base::Object,
            Op::StoreCheck | Op::KeepAlive | Op::Publish => true,
            // A constructor has this for a finalizable subclass, and the object is of none.
            Op::CallRuntime(RuntimeCall::RegisterFinalizer) => true,
            Op::Call(method) => self.confines(method, position, uses[user] == 0),
            _ => false,
        };
        !graph.layout.iter().any(|&block| is_passed_on(&graph[block].exit))
            && graph.listed_nodes().all(|(_, user)| {
                graph[user].args.iter().enumerate().all(|(position, &arg)| arg != object || is_harmless(user, position))
            })
    }

    /// Whether a method lets nothing else see one of its arguments.
    fn confines(&mut self, method: MethodId, position: usize, may_return: bool) -> bool {
        if self.assumed.contains(&(method, position, may_return)) {
            return true;
        }
        self.assumed.push((method, position, may_return));
        let options = Options { inlining: Inlining::NONE, ..Options::default() };
        let parsed =
            (self.assumed.len() <= MAX_CALLEES).then(|| parse::parse(self.vm, method, &options, &mut Cache::default()));
        let Some(Ok(mut callee)) = parsed else { return false };
        passes::params::run(&mut callee.graph, self.vm);
        self.is_confined(&callee.graph, callee.graph[Graph::ENTRY].params[position], may_return)
    }
}
