//! Gives a `long` parameter the type of the `int` or `double` whose bits it carries, as the slots of a Truffle frame
//! do. A loop then keeps its variables in registers of their own types.
//!
//! ```text
//! b1: v1 = zext v0; jump b3(v1)            b1: jump b3(v0)
//! b2: v3 = zext v2; jump b3(v3)     =>     b2: jump b3(v2)
//! b3(v4: long): ...                        b3(v5: int): v4 = zext v5; ...
//! ```
//!
//! Each edge converts its argument back, which the next copy of the graph folds. It assumes nothing.

use rustc_hash::FxHashMap;

use crate::cfg::Cfg;
use crate::ir::{Block, Graph, Node, Op, Type, Unary, Value};
use crate::vm::Vm;

/// A conversion to `long` that loses nothing, and the type that it takes.
type Widening = (Unary, Type);

const BITS: Widening = (Unary::Bitcast, Type::Double);
const EXTENDED: Widening = (Unary::ZeroExtend, Type::Int);

struct Param {
    value: Value,
    block: Block,
    index: usize,
    incoming: Vec<Value>,
}

pub(super) fn run(graph: &mut Graph, _: &dyn Vm) {
    let cfg = Cfg::new(graph);
    let mut params = Vec::new();
    for &block in &cfg.order[1..] {
        for (index, &value) in graph[block].params.iter().enumerate() {
            if graph.ty(value) == Type::Long {
                let incoming = cfg.predecessors(block).iter().map(|&from| graph[from].exit.args()[index]).collect();
                params.push(Param { value, block, index, incoming });
            }
        }
    }
    let mut chosen = propose(graph, &params);
    while reject(graph, &params, &mut chosen) {}
    for param in &params {
        if let Some(&widening) = chosen.get(&param.value) {
            retype(graph, &cfg, param, widening);
        }
    }
}

fn widening_of(graph: &Graph, value: Value) -> Option<Widening> {
    let Op::Unary(op) = graph[value].op else { return None };
    Some((op, graph.ty(graph[value].args[0]))).filter(|widening| [BITS, EXTENDED].contains(widening))
}

/// Gives each parameter the first widening that flows into it, or into a parameter that it flows into.
fn propose(graph: &Graph, params: &[Param]) -> FxHashMap<Value, Widening> {
    let mut chosen = FxHashMap::default();
    loop {
        let known = chosen.len();
        for param in params {
            let mut related = std::iter::once(&param.value).chain(&param.incoming);
            if let Some(widening) = related.find_map(|it| chosen.get(it).copied().or_else(|| widening_of(graph, *it))) {
                let merged = param.incoming.iter().filter(|&&it| graph[it].op == Op::Param);
                merged.chain([&param.value]).for_each(|&it| _ = chosen.entry(it).or_insert(widening));
            }
        }
        if chosen.len() == known {
            graph[Graph::ENTRY].params.iter().for_each(|argument| _ = chosen.remove(argument));
            return chosen;
        }
    }
}

/// Drops the parameters that get something which their widening cannot have made. Returns whether there were any.
fn reject(graph: &Graph, params: &[Param], chosen: &mut FxHashMap<Value, Widening>) -> bool {
    let before = chosen.len();
    for param in params {
        let Some(&widening) = chosen.get(&param.value) else { continue };
        let fits = |&value: &Value| match graph.as_integer(value) {
            _ if widening == BITS => true,
            Some(bits) => u32::try_from(bits).is_ok(),
            None => chosen.get(&value).copied().or_else(|| widening_of(graph, value)) == Some(widening),
        };
        if !param.incoming.iter().all(fits) {
            chosen.remove(&param.value);
        }
    }
    chosen.len() < before
}

fn retype(graph: &mut Graph, cfg: &Cfg, param: &Param, (op, ty): Widening) {
    let inverse = if (op, ty) == BITS { op } else { Unary::Convert };
    for (&from, &wide) in cfg.predecessors(param.block).iter().zip(&param.incoming) {
        let narrow = graph.append(from, Node::new(Op::Unary(inverse), ty, &[wide]));
        graph[from].exit.args_mut()[param.index] = narrow;
    }
    let narrow = graph.nodes.push(Node::new(Op::Param, ty, &[]));
    graph[param.block].params[param.index] = narrow;
    graph[param.value] = Node::new(Op::Unary(op), Type::Long, &[narrow]);
    graph[param.block].nodes.insert(0, param.value);
}
