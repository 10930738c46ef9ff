//! What selection asks of a graph's nodes.

use compiler::ir::{Constant, Graph, Op, State, Value, VectorOp};
use cranelift_entity::EntityRef;

/// By node. One that is in a state counts as used at least twice, so that it never becomes part of another.
pub fn count_uses(graph: &Graph) -> Vec<u32> {
    let mut uses = vec![0; graph.nodes.len()];
    for block in graph.layout.iter().map(|&block| &graph[block]) {
        for node in block.nodes.iter().map(|&node| &graph[node]) {
            // An operation on vectors makes its constants itself.
            let is_read = |arg: &&Value| !matches!(node.op, Op::Vector(..)) || !is_literal(graph, **arg);
            node.args.iter().filter(is_read).for_each(|arg| uses[arg.index()] += 1);
            node.state.inspect(|&state| graph.for_each_in_state(state, |value| uses[value.index()] |= 2));
        }
        block.exit.args().iter().for_each(|arg| uses[arg.index()] += 1);
    }
    uses
}

/// The bits of a constant, unless the linker fills them in.
pub fn known_bits(graph: &Graph, value: Value) -> Option<u64> {
    match graph.as_constant(value)? {
        Constant::Float(bits) => Some(bits.into()),
        Constant::Double(bits) => Some(bits),
        other => other.as_integer().map(i64::cast_unsigned),
    }
}

/// Whether a node is a vector whose lanes are all constants.
pub fn is_literal(graph: &Graph, value: Value) -> bool {
    match graph[value].op {
        Op::Vector(VectorOp::Broadcast, _) => known_bits(graph, graph[value].args[0]).is_some(),
        op => matches!(op, Op::Vector(VectorOp::Iota, _)),
    }
}

/// What a call's state holds besides constants, in ascending order.
pub fn frame_values(graph: &Graph, state: Option<State>) -> Vec<Value> {
    let mut values = Vec::new();
    if let Some(state) = state {
        graph
            .for_each_in_state(state, |value| values.extend(Some(value).filter(|&it| graph.as_constant(it).is_none())));
    }
    values.sort_unstable();
    values.dedup();
    values
}

/// A factor and a count, such that `dividend * factor >> (bits - 1 + count)` is the quotient rounded down, but one less
/// for a negative multiple. The factor's top bit is set. This is after Granlund and Montgomery, "Division by Invariant
/// Integers using Multiplication" (1994). The divisor is at least 2.
pub fn reciprocal(bits: u32, divisor: u64) -> (i64, u32) {
    let log = (divisor - 1).ilog2() + 1;
    (((1u128 << (bits - 1 + log)) / u128::from(divisor) + 1) as i64, log)
}
