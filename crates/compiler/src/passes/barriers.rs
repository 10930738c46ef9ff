//! Marks the stores that initialize a new object, whose barrier is cheaper: see
//! `abi::barrier::Store::Initializing`.
//!
//! It assumes that no later pass moves an allocation or adds a safepoint before such a store.

use abi::barrier::INITIALIZING_PREFIX;
use cranelift_entity::SecondaryMap;

use crate::ir::{Access, Block, Exit, Graph, Location, Op, Value};
use crate::vm::Vm;

fn is_in_prefix(access: Access) -> bool {
    access.is_remembered() && access.shift.is_none() && (access.offset as u32) < INITIALIZING_PREFIX
}

pub(super) fn run(graph: &mut Graph, _: &dyn Vm) {
    // The newest object at the start of a block, if all edges so far agree. A loop's header knows of none.
    let mut at_start = SecondaryMap::<Block, Option<Option<Value>>>::new();
    let mut seen = cranelift_entity::EntitySet::with_capacity(graph.blocks.len());
    for &block in &graph.layout {
        seen.insert(block);
        if let Exit::Jump(target, _) = graph[block].exit
            && seen.contains(target)
        {
            at_start[target] = Some(None);
        }
    }
    for &block in &graph.layout {
        let mut newest = at_start[block].flatten();
        for &value in &graph.blocks[block].nodes {
            let node = &mut graph.nodes[value];
            match &mut node.op {
                Op::New(_) | Op::NewArray => newest = Some(value),
                Op::Store(access) if Some(node.args[0]) == newest && is_in_prefix(*access) => {
                    access.location = Location::New;
                }
                op if op.passes_safepoint() => newest = None,
                _ => {}
            }
        }
        for &successor in graph[block].exit.successors() {
            at_start[successor] = Some(newest.filter(|_| at_start[successor].is_none_or(|it| it == newest)));
        }
    }
}
