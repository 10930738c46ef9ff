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

use smallvec::SmallVec;

use crate::cfg::Cfg;
use crate::ir::{Access, Base, Graph, Location, Node, Op, Storage, Type, Value};
use crate::loops::{self, Loop};
use crate::vm::Vm;

/// Each takes a register throughout the loop.
const MAX_ARRAYS: usize = 5;
const START: Access = Access::new(Storage::U8, Base::Object, 0, Location::Any);

pub(super) fn run(graph: &mut Graph, _: &dyn Vm) {
    if !graph.has_cycle() {
        return;
    }
    let cfg = Cfg::new(graph);
    for it in loops::innermost(&cfg) {
        let Some(entry) = it.only_entry() else { continue };
        for array in arrays(graph, &it) {
            let address = graph.append(entry, Node::new(Op::AddressOf(START), Type::Long, &[array]));
            redirect(graph, &it, array, address);
        }
    }
}

/// The array that a node reads or writes at an index that is not constant.
fn indexed_array(node: &Node) -> Option<Value> {
    let (Op::Load(access) | Op::Store(access)) = node.op else { return None };
    (access.base == Base::Object && access.shift.is_some() && node.state.is_none()).then(|| node.args[0])
}

/// The invariant arrays of the loop's common paths, or none if an address could not stay in a register.
fn arrays(graph: &Graph, of: &Loop) -> SmallVec<[Value; MAX_ARRAYS]> {
    let mut arrays = SmallVec::new();
    if of.nodes(graph).any(|node| graph[node].op.needs_state() || matches!(graph[node].op, Op::CallRuntime(_))) {
        return arrays;
    }
    for &node in of.common_blocks(graph).flat_map(|block| &graph[block].nodes) {
        let array = indexed_array(&graph[node]).filter(|&it| of.is_invariant(graph, it) && !arrays.contains(&it));
        arrays.extend(array);
    }
    arrays.truncate(MAX_ARRAYS);
    arrays
}

fn redirect(graph: &mut Graph, of: &Loop, array: Value, address: Value) {
    for &value in of.blocks.iter().flat_map(|&block| &graph.blocks[block].nodes) {
        let node = &mut graph.nodes[value];
        if indexed_array(node) == Some(array)
            && let Op::Load(access) | Op::Store(access) = &mut node.op
        {
            (access.base, node.args[0]) = (Base::Raw, address);
        }
    }
}
