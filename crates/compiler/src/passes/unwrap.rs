//! Merges what is inside wrappers instead of the wrappers: the primitive in a box, and the `int` or `double` whose bits
//! are in a frame's `long`. A loop then keeps its variables in registers of their own types.
//!
//! ```text
//! b1: v1 = box v0; jump b3(v1)            b1: jump b3(v0)
//! b2: v3 = box v2; jump b3(v3)     =>     b2: jump b3(v2)
//! b3(v4: ref): ...                        b3(v5: int): v4 = box v5; ...
//! ```
//!
//! Each edge unwraps its argument, which the next copy of the graph folds.
//!
//! It assumes that a box has no identity, as Truffle allows its compiled code.

use rustc_hash::FxHashMap;

use crate::cfg::Cfg;
use crate::ir::{Access, Base, Block, Constant, Graph, Location, Node, Op, Stamp, Type, Unary, Value};
use crate::vm::Vm;

/// An operation, and the type that it wraps.
type Wrapper = (Op, Type);

const BITS: Wrapper = (Op::Unary(Unary::Bitcast), Type::Double);
const EXTENDED: Wrapper = (Op::Unary(Unary::ZeroExtend), Type::Int);

struct Param {
    value: Value,
    block: Block,
    index: usize,
    incoming: Vec<Value>,
}

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    let cfg = Cfg::new(graph);
    let mut params = Vec::new();
    for &block in &cfg.order[1..] {
        for (index, &value) in graph[block].params.iter().enumerate() {
            if matches!(graph.ty(value), Type::Ref | Type::Long) {
                let incoming = cfg.predecessors(block).iter().map(|&from| graph[from].exit.args()[index]).collect();
                params.push(Param { value, block, index, incoming });
            }
        }
    }
    let mut chosen = propose(graph, &params);
    while reject(graph, vm, &params, &mut chosen) {}
    for param in &params {
        if let Some(&wrapper) = chosen.get(&param.value) {
            unwrap(graph, vm, &cfg, param, wrapper);
        }
    }
}

fn wrapper_of(graph: &Graph, value: Value) -> Option<Wrapper> {
    let node = &graph[value];
    let wrapper = (node.op, graph.ty(*node.args.first()?));
    (matches!(node.op, Op::Box(_)) || [BITS, EXTENDED].contains(&wrapper)).then_some(wrapper)
}

/// Gives each parameter the first wrapper that flows into it, or into a parameter that it flows into.
fn propose(graph: &Graph, params: &[Param]) -> FxHashMap<Value, Wrapper> {
    let mut chosen = FxHashMap::default();
    loop {
        let known = chosen.len();
        for param in params {
            let mut related = std::iter::once(&param.value).chain(&param.incoming);
            if let Some(wrapper) = related.find_map(|it| chosen.get(it).copied().or_else(|| wrapper_of(graph, *it))) {
                let merged = param.incoming.iter().filter(|&&it| graph[it].op == Op::Param);
                merged.chain([&param.value]).for_each(|&it| _ = chosen.entry(it).or_insert(wrapper));
            }
        }
        if chosen.len() == known {
            graph[Graph::ENTRY].params.iter().for_each(|argument| _ = chosen.remove(argument));
            return chosen;
        }
    }
}

/// Drops the parameters that get something which their wrapper cannot have made. Returns whether there were any.
fn reject(graph: &Graph, vm: &dyn Vm, params: &[Param], chosen: &mut FxHashMap<Value, Wrapper>) -> bool {
    let before = chosen.len();
    for param in params {
        let Some(&wrapper) = chosen.get(&param.value) else { continue };
        let fits = |&value: &Value| match (graph.as_constant(value), wrapper.0) {
            _ if wrapper == BITS => true,
            (Some(Constant::Long(bits)), _) => u32::try_from(bits).is_ok(),
            (Some(Constant::Object(object)), Op::Box(class)) => vm.class_of(object) == class,
            _ => chosen.get(&value).copied().or_else(|| wrapper_of(graph, value)) == Some(wrapper),
        };
        if !param.incoming.iter().all(fits) {
            chosen.remove(&param.value);
        }
    }
    chosen.len() < before
}

fn unwrap(graph: &mut Graph, vm: &dyn Vm, cfg: &Cfg, param: &Param, (op, ty): Wrapper) {
    let inverse = match op {
        Op::Box(class) => {
            let boxing = vm.specialization().and_then(|it| it.boxing(class)).expect("the class of a box");
            Op::Load(Access::new(boxing.storage, Base::Object, boxing.offset, Location::Final))
        }
        _ if (op, ty) == BITS => op,
        _ => Op::Unary(Unary::Convert),
    };
    for (&from, &wrapped) in cfg.predecessors(param.block).iter().zip(&param.incoming) {
        let inner = graph.append(from, Node::new(inverse, ty, &[wrapped]));
        graph[from].exit.args_mut()[param.index] = inner;
    }
    let inner = graph.nodes.push(Node::new(Op::Param, ty, &[]));
    graph[param.block].params[param.index] = inner;
    // A box needs some position, for the stack trace of a failed allocation.
    let state = graph.states.keys().find(|&it| op.needs_state() && graph.states[it].values.is_none());
    let stamp = if let Op::Box(class) = op { Stamp::exactly(class) } else { Stamp::Any };
    graph[param.value] = Node { state, stamp, ..Node::new(op, graph.ty(param.value), &[inner]) };
    graph[param.block].nodes.insert(0, param.value);
}
