//! Gives an allocation a handler that releases the frame's monitors, if escape analysis has moved it to where some are
//! held. Without one, an `OutOfMemoryError` on the way to the interpreter would leave them locked for good.
//!
//! ```text
//! monitor_enter v0                         monitor_enter v0
//! v1: ref = new class#1            =>      v1: ref = new class#1; catch b1, b2
//! runtime Deoptimize {v1; ; v0}            b1: runtime Deoptimize {v1; ; v0}
//!                                          b2: v2: ref = caught; runtime UnlockAndThrow v2, 1
//! ```

use abi::RuntimeCall;
use cranelift_entity::EntitySet;

use crate::cfg::{self, RARELY};
use crate::ir::{Block, Constant, Exit, Graph, Node, Op, Type};
use crate::vm::Vm;

pub(super) fn run(graph: &mut Graph, _: &dyn Vm) {
    if graph.entry_locks == 0 && !graph.listed_nodes().any(|(_, node)| graph[node].op == Op::MonitorEnter) {
        return;
    }
    // Each block with the number of monitors held at its start, on which all edges agree.
    let (mut work, mut seen) = (vec![(Graph::ENTRY, graph.entry_locks)], EntitySet::new());
    while let Some((block, mut held)) = work.pop() {
        if !seen.insert(block) {
            continue;
        }
        let (mut before_last, mut index) = (held, 0);
        while let Some(&node) = graph[block].nodes.get(index) {
            (before_last, index) = (held, index + 1);
            match graph[node].op {
                Op::MonitorEnter => held += 1,
                Op::MonitorExit => held -= 1,
                Op::New(_) | Op::NewArray if held > 0 && !graph.is_caught(block, node) => {
                    catch(graph, block, index, held)
                }
                _ => {}
            }
        }
        match graph[block].exit {
            Exit::Catch([normal, pad]) => work.extend([(normal, held), (pad, before_last)]),
            ref exit => work.extend(exit.successors().iter().map(|&successor| (successor, held))),
        }
    }
    cfg::list_blocks(graph);
}

/// Ends the block after `count` nodes, of which the last may throw.
fn catch(graph: &mut Graph, block: Block, count: usize, held: usize) {
    let [normal, pad] = [1.0, RARELY].map(|probability| {
        let successor = graph.add_block();
        graph[successor].frequency = graph[block].frequency * probability;
        successor
    });
    graph[normal].nodes = graph[block].nodes.split_off(count);
    graph[normal].exit = std::mem::replace(&mut graph[block].exit, Exit::Catch([normal, pad]));
    let args =
        [graph.append(pad, Node::new(Op::CaughtException, Type::Ref, &[])), graph.constant(Constant::Int(held as i32))];
    let state = graph[graph[block].nodes[count - 1]].state;
    graph.append(pad, Node { state, ..Node::new(Op::CallRuntime(RuntimeCall::UnlockAndThrow), Type::Void, &args) });
}
