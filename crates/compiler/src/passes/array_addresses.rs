//! Takes the addresses of arrays once before a loop that reaches no safepoint, in which they cannot move.
//!
//! ```text
//!                                                     v2: long = address_of u8 any object+0 v0
//! b1(v1: int):                                =>    b1(v1: int):
//!   load i32 element object+12*4 v0, v1               load i32 element raw+12*4 v2, v1
//! ```
//!
//! An address mode cannot hold the range, a reference and an index, so each access would cost one more instruction.
//!
//! It assumes that no later pass adds a safepoint to the loop, and that an exit takes no address along. The verifier
//! checks both.

use cranelift_entity::EntitySet;
use smallvec::SmallVec;

use super::iterations::innermost_loops;
use crate::cfg::Cfg;
use crate::ir::{Access, Base, Block, Graph, Location, Node, Op, Storage, Type, Value};
use crate::vm::Vm;

/// Each takes a register throughout the loop.
const MAX_ARRAYS: usize = 5;
const START: Access = Access::new(Storage::U8, Base::Object, 0, Location::Any);

pub(super) fn run(graph: &mut Graph, _: &dyn Vm) {
    if !graph.has_cycle() {
        return;
    }
    let cfg = Cfg::new(graph);
    for body in innermost_loops(&cfg) {
        let mut entries = cfg.predecessors(body[0]).iter().filter(|&&from| !cfg.is_back_edge(from, body[0]));
        if let (Some(&entry), None) = (entries.next(), entries.next()) {
            for array in arrays(graph, &body) {
                let address = graph.append(entry, Node::new(Op::AddressOf(START), Type::Long, &[array]));
                redirect(graph, &body, array, address);
            }
        }
    }
}

/// The array that a node reads or writes at an index that is not constant.
fn indexed_array(node: &Node) -> Option<Value> {
    let (Op::Load(access) | Op::Store(access)) = node.op else { return None };
    (access.base == Base::Object && access.shift.is_some() && node.state.is_none()).then(|| node.args[0])
}

/// The invariant arrays of the loop's common paths, or none if an address could not stay in a register.
fn arrays(graph: &Graph, body: &[Block]) -> SmallVec<[Value; MAX_ARRAYS]> {
    let (mut varying, mut arrays) = (EntitySet::new(), SmallVec::new());
    for data in body.iter().map(|&block| &graph[block]) {
        varying.extend(data.params.iter().chain(&data.nodes).copied());
        for node in data.nodes.iter().map(|&node| &graph[node]) {
            if node.op.needs_state() || matches!(node.op, Op::CallRuntime(_)) {
                return SmallVec::new();
            }
            let is_common = data.frequency > 0.2 * graph[body[0]].frequency;
            let array = indexed_array(node).filter(|&it| is_common && !varying.contains(it) && !arrays.contains(&it));
            arrays.extend(array);
        }
    }
    arrays.truncate(MAX_ARRAYS);
    arrays
}

fn redirect(graph: &mut Graph, body: &[Block], array: Value, address: Value) {
    for &value in body.iter().flat_map(|&block| &graph.blocks[block].nodes) {
        let node = &mut graph.nodes[value];
        if indexed_array(node) == Some(array)
            && let Op::Load(access) | Op::Store(access) = &mut node.op
        {
            (access.base, node.args[0]) = (Base::Raw, address);
        }
    }
}
