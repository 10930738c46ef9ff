//! The passes that follow parsing, in order.
//!
//! Each pass says what it assumes. All rely on this: a node runs where it is listed, so its stamp may depend on the
//! branches before it, and a pass that moves one must drop that stamp or keep it below them.

mod array_addresses;
mod barriers;
mod branches;
mod carry;
mod closed_form;
mod copy;
mod dead_code;
mod duplicate;
mod escape;
mod flatten;
mod hoist;
mod iterations;
mod layout;
mod nest;
mod null_checks;
mod param_types;
mod params;
mod peel;
mod polls;
mod predicate;
mod sink;
mod ssa;
mod strips;
mod unroll;
mod unswitch;
mod vectorize;

use cranelift_entity::SecondaryMap;

use crate::ir::{Graph, Value};
use crate::vm::Vm;

pub(crate) struct Pass {
    pub(crate) name: &'static str,
    pub(crate) run: fn(&mut Graph, &dyn Vm),
    pub(crate) when: When,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum When {
    /// A back end depends on it, so it cannot be skipped.
    Required,
    Optional,
    /// Not in code for a debugger, where each line must have one place.
    UnlessDebugging,
    /// Only in code that is known to be hot, and is neither quick nor for a debugger.
    IfHot,
    /// Only in specialized code, or only in the rest.
    IfSpecialized(bool),
    /// Only in specialized code that is not quick.
    IfThoroughlySpecialized,
    /// Only in hot code that is not specialized.
    IfHotMethod,
    /// Only in code that is not specialized, and whose objects no debugger looks at.
    UnlessInspected,
}

const fn required(name: &'static str, run: fn(&mut Graph, &dyn Vm)) -> Pass {
    Pass { name, run, when: When::Required }
}

const fn optional(name: &'static str, run: fn(&mut Graph, &dyn Vm)) -> Pass {
    Pass { name, run, when: When::Optional }
}

const fn unless_debugging(name: &'static str, run: fn(&mut Graph, &dyn Vm)) -> Pass {
    Pass { name, run, when: When::UnlessDebugging }
}

const fn if_hot(name: &'static str, run: fn(&mut Graph, &dyn Vm)) -> Pass {
    Pass { name, run, when: When::IfHot }
}

const fn if_hot_method(name: &'static str, run: fn(&mut Graph, &dyn Vm)) -> Pass {
    Pass { name, run, when: When::IfHotMethod }
}

const fn if_specialized(is_specialized: bool, name: &'static str, run: fn(&mut Graph, &dyn Vm)) -> Pass {
    Pass { name, run, when: When::IfSpecialized(is_specialized) }
}

pub(crate) const PASSES: &[Pass] = &[
    optional("params", params::run),
    // Before threading, which counts uses and needs empty blocks.
    optional("dead-code", dead_code::run),
    optional("thread-jumps", branches::thread_jumps),
    if_hot_method("duplicate", duplicate::run),
    optional("selects", branches::form_selects),
    optional("rare-paths", branches::mark_rare_paths),
    if_hot_method("nest", nest::run),
    if_specialized(true, "escape", escape::run),
    if_specialized(true, "param-types", param_types::run),
    if_specialized(true, "thread-jumps", branches::thread_jumps),
    // Again, for the boxes that were in the slots of frames and the objects that only a folded branch let escape.
    Pass { name: "escape", run: escape::run, when: When::IfThoroughlySpecialized },
    Pass { name: "thread-jumps", run: branches::thread_jumps, when: When::IfThoroughlySpecialized },
    if_specialized(true, "selects", branches::form_selects),
    if_specialized(true, "rare-paths", branches::mark_rare_paths),
    // The parser had to assume the worst of each loop, and knew nothing across a threaded jump.
    optional("optimize", copy::optimize_branching),
    if_hot_method("flatten", flatten::run),
    // It needs frequencies, and the type checks on new objects folded.
    Pass { name: "escape", run: escape::run, when: When::UnlessInspected },
    if_specialized(true, "dead-code", dead_code::run),
    // After escape analysis, which takes an iterator's stores out of its loop.
    unless_debugging("hoist", hoist::run),
    // Last, so that it copies no more than it must.
    unless_debugging("peel", peel::run),
    // It needs the operands of its branches outside their loops.
    if_hot("unswitch", unswitch::run),
    // It speculates, so it gets only the checks that those three have left.
    if_hot_method("predicate", predicate::run),
    // These three come after hoisting and peeling, which make the lengths of arrays invariant.
    if_hot("closed-form", closed_form::run),
    if_hot("vectorize", vectorize::run),
    if_hot("unroll", unroll::run),
    optional("polls", polls::run),
    optional("barriers", barriers::run),
    required("lower", copy::lower),
    optional("dead-code", dead_code::run),
    // A type test is lowered to a 1 or a 0 that the next branch tests again.
    optional("thread-jumps", branches::thread_jumps),
    if_hot("sink", sink::run),
    // After dead code is gone: a load that stands in for a check must stay.
    required("null-checks", null_checks::run),
    if_hot("array-addresses", array_addresses::run),
    required("layout", layout::run),
];

/// Cleans up after a pass that has added parameters freely, and draws the consequences of what it did.
fn reoptimize(graph: &mut Graph, vm: &dyn Vm) {
    params::run(graph, vm);
    copy::optimize(graph, vm);
    dead_code::run(graph, vm);
}

/// Follows a chain of replacements to its end.
fn resolve(replacements: &SecondaryMap<Value, Option<Value>>, mut value: Value) -> Value {
    while let Some(replacement) = replacements[value] {
        value = replacement;
    }
    value
}

/// Applies `replace` to each operand of the nodes, exits and states.
fn replace_uses(graph: &mut Graph, replace: impl Fn(Value) -> Value) {
    let apply = |value: &mut Value| *value = replace(*value);
    for &block in &graph.layout {
        let data = &mut graph.blocks[block];
        data.nodes.iter().for_each(|&node| graph.nodes[node].args.iter_mut().for_each(apply));
        data.exit.args_mut().iter_mut().for_each(apply);
    }
    graph.states.values_mut().filter_map(|state| state.values.as_mut()).for_each(|it| it.iter_mut().for_each(apply));
    graph.descriptions.values_mut().for_each(|object| object.values.iter_mut().for_each(apply));
}

/// A state counts once, however many nodes share it.
fn count_uses(graph: &Graph) -> SecondaryMap<Value, u32> {
    let mut states = cranelift_entity::EntitySet::new();
    let mut uses = SecondaryMap::new();
    uses.resize(graph.nodes.len());
    for &block in &graph.layout {
        graph[block]
            .nodes
            .iter()
            .for_each(|&node| graph.for_each_new_input(node, &mut states, |input| uses[input] += 1));
        graph[block].exit.args().iter().for_each(|&arg| uses[arg] += 1);
    }
    uses
}
