//! Makes the remaining null checks implicit: the next access to the object faults in their place, or else a load of
//! its class does.
//!
//! ```text
//! null_check v0 @1:3                       =>     v1: int = load i32 field object+12 v0 @1:3
//! v1: int = load i32 field object+12 v0
//! ```
//!
//! It assumes that the access has a constant offset within the null guard, and that nothing between the two can be
//! observed or can fault.

use abi::range::NULL_GUARD_END;

use crate::builder::CLASS_OF;
use crate::ir::{Base, Graph, Location, Op, Type, Value};
use crate::vm::Vm;

/// How many nodes a check may be put off for.
const REACH: usize = 8;

pub(super) fn run(graph: &mut Graph, _: &dyn Vm) {
    for position in 0..graph.layout.len() {
        let block = graph.layout[position];
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        for (index, &check) in nodes.iter().enumerate() {
            if graph[check].op == Op::NullCheck {
                match faulting_access(graph, graph[check].args[0], &nodes[index + 1..]) {
                    Some(access) => graph[access].state = graph[check].state,
                    None => (graph[check].op, graph[check].ty) = (Op::Load(CLASS_OF.at(Location::Internal)), Type::Int),
                }
            }
        }
        nodes.retain(|&node| graph[node].op != Op::NullCheck);
        graph[block].nodes = nodes;
    }
}

/// The first of the nodes that faults if the object is null, if nothing can be observed before it.
fn faulting_access(graph: &Graph, object: Value, nodes: &[Value]) -> Option<Value> {
    for &value in nodes.iter().take(REACH) {
        let node = &graph[value];
        match node.op {
            _ if node.state.is_some() => return None,
            Op::Load(access) | Op::Store(access) if access.base == Base::Object && node.args[0] == object => {
                return (access.shift.is_none() && (access.offset as u32) < NULL_GUARD_END).then_some(value);
            }
            Op::Load(_) => {}
            op if op.is_pure() => {}
            _ => return None,
        }
    }
    None
}
