//! Sinks a value to the blocks that deoptimize or throw, if nothing else needs it.
//!
//! ```text
//! v1: int = compare eq v0, 7                      branch eq v0, 7, b1, b2
//! branch eq v0, 7, b1, b2                 =>      b2: v1: int = compare eq v0, 7
//! b2: runtime Deoptimize @1:4{; v1; }                 runtime Deoptimize @1:4{; v1; }
//! ```
//!
//! Optimizations leave many such values behind: the interpreter wants each step that bytecode takes to a result.
//!
//! It assumes that what it moves is pure, and that its operands may live until there. An address may not.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::ir::{Block, Exit, Graph, Op, Type, Unary, Value};
use crate::vm::Vm;

/// A value with more uses than this stays, since each may get a copy.
const MAX_COPIES: u32 = 24;

pub(super) fn run(graph: &mut Graph, _: &dyn Vm) {
    let ending = ending_blocks(graph);
    let sunk = choose(graph, &ending);
    if sunk.is_empty() {
        return;
    }
    for position in 0..graph.layout.len() {
        let block = graph.layout[position];
        if ending.contains(block) {
            refill(graph, block, &sunk);
        } else {
            graph[block].nodes.retain(|&node| !sunk.contains(node));
        }
    }
}

/// The blocks that deoptimize or throw, and those that jump to one. The copies of a loop's body share theirs.
fn ending_blocks(graph: &Graph) -> EntitySet<Block> {
    let mut ending = EntitySet::with_capacity(graph.blocks.len());
    for &block in graph.layout.iter().rev() {
        let ends = match graph[block].exit {
            Exit::Catch([normal, _]) => matches!(graph[normal].exit, Exit::Unreachable),
            Exit::Jump(target, _) => ending.contains(target),
            ref exit => matches!(exit, Exit::Unreachable),
        };
        ending.extend(ends.then_some(block));
    }
    ending
}

fn can_move(graph: &Graph, value: Value) -> bool {
    let node = &graph[value];
    // An address in an object must not live on past a safepoint, and neither must a new object that is still an `int`.
    let is_new_object = node.op == Op::Unary(Unary::Bitcast) && node.ty == Type::Ref;
    matches!(node.op, Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Select(_))
        && !is_new_object
        && !node.args.iter().any(|&arg| matches!(graph[arg].op, Op::AddressOf(_)))
}

/// Goes backwards, so that it meets all uses of a node before the node.
fn choose(graph: &Graph, ending: &EntitySet<Block>) -> EntitySet<Value> {
    let (mut sunk, mut copies) = (EntitySet::new(), SecondaryMap::<Value, u32>::new());
    for &block in graph.layout.iter().rev() {
        let for_exit = if ending.contains(block) { 1 } else { u32::MAX };
        graph[block].exit.args().iter().for_each(|&arg| copies[arg] = copies[arg].saturating_add(for_exit));
        for &node in graph[block].nodes.iter().rev() {
            let needed = match copies[node] {
                _ if ending.contains(block) => 1,
                count @ ..=MAX_COPIES if can_move(graph, node) => {
                    sunk.insert(node);
                    count
                }
                _ => u32::MAX,
            };
            graph.for_each_input(node, |input| copies[input] = copies[input].saturating_add(needed));
        }
    }
    sunk
}

/// Puts a copy of each sunk value before its first use in the block.
fn refill(graph: &mut Graph, block: Block, sunk: &EntitySet<Value>) {
    let mut copies = FxHashMap::default();
    for node in std::mem::take(&mut graph[block].nodes) {
        append(graph, block, node, sunk, &mut copies);
    }
    for index in 0..graph[block].exit.args().len() {
        let arg = graph[block].exit.args()[index];
        if sunk.contains(arg) {
            graph[block].exit.args_mut()[index] = copy_of(graph, block, arg, sunk, &mut copies);
        }
    }
}

fn copy_of(
    graph: &mut Graph,
    block: Block,
    value: Value,
    sunk: &EntitySet<Value>,
    copies: &mut FxHashMap<Value, Value>,
) -> Value {
    if !copies.contains_key(&value) {
        let copy = graph.nodes.push(graph[value].clone());
        append(graph, block, copy, sunk, copies);
        copies.insert(value, copy);
    }
    copies[&value]
}

fn append(graph: &mut Graph, block: Block, node: Value, sunk: &EntitySet<Value>, copies: &mut FxHashMap<Value, Value>) {
    let mut inputs = Vec::new();
    graph.for_each_input(node, |input| inputs.extend(sunk.contains(input).then_some(input)));
    for &input in &inputs {
        copy_of(graph, block, input, sunk, copies);
    }
    if !inputs.is_empty() {
        graph.map_inputs(node, |input| copies.get(&input).copied().unwrap_or(input));
    }
    graph[block].nodes.push(node);
}
