//! Puts copies of a loop's body in front of the loop, for peeling and unrolling. A single merge can be copied
//! in the same way.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ssa::Variable;
use crate::cfg::{self, Cfg};
use crate::ir::{Block, BlockData, Exit, Graph, Op, Value, Values};
use crate::loops::Loop;

/// The largest loop that is peeled or unrolled.
const MAX_SIZE: usize = 150;

/// Whether a loop is small enough to be peeled or unrolled, and its own code matters enough.
pub(super) fn is_worth_copying(graph: &Graph, it: &Loop) -> bool {
    is_worth_copying_without(graph, it, 0)
}

/// The same for a loop that will then be so much smaller.
pub(super) fn is_worth_copying_without(graph: &Graph, it: &Loop, shed: usize) -> bool {
    it.is_innermost() && !it.is_cold(graph) && it.size(graph) <= MAX_SIZE + shed && !it.calls(graph)
}

/// One copy of a body. Nothing leads to it yet, and its back edges lead to the loop's own header.
pub(super) struct Iteration {
    pub(super) blocks: FxHashMap<Block, Block>,
    pub(super) values: FxHashMap<Value, Value>,
}

#[derive(Default)]
pub(super) struct Iterations {
    /// Each value of a copied loop, and its copies, with their blocks. The original is first.
    definitions: FxHashMap<Value, SmallVec<[(Block, Value); 2]>>,
    /// The header of the copied loop that a block is in.
    headers: SecondaryMap<Block, Option<Block>>,
}

impl Iterations {
    /// Leaves out the polls.
    pub(super) fn copy(&mut self, graph: &mut Graph, body: &[Block]) -> Iteration {
        self.copy_polling_if(false, graph, body)
    }

    pub(super) fn copy_polling_if(&mut self, polls: bool, graph: &mut Graph, body: &[Block]) -> Iteration {
        let header = body[0];
        let blocks: FxHashMap<_, _> = body.iter().map(|&block| (block, graph.add_block())).collect();
        let mut values = FxHashMap::default();
        for &block in body {
            if self.headers[block].replace(header).is_none() {
                for index in 0..graph[block].exit.successors().len() {
                    if !blocks.contains_key(&graph[block].exit.successors()[index]) {
                        split_exit(graph, block, index);
                    }
                }
            }
            let (copy, mut data) = (blocks[&block], graph[block].clone());
            data.nodes.retain(|&node| polls || graph[node].op != Op::Poll);
            for value in data.params.iter_mut().chain(&mut data.nodes) {
                let twin = graph.nodes.push(graph[*value].clone());
                graph.map_inputs(twin, |input| values.get(&input).copied().unwrap_or(input));
                self.definitions
                    .entry(*value)
                    .or_insert_with(|| smallvec::smallvec![(block, *value)])
                    .push((copy, twin));
                values.insert(std::mem::replace(value, twin), twin);
            }
            data.exit.args_mut().iter_mut().for_each(|arg| *arg = values.get(arg).copied().unwrap_or(*arg));
            for target in data.exit.successors_mut().iter_mut().filter(|target| **target != header) {
                *target = blocks.get(target).copied().unwrap_or_else(|| copy_exit(graph, *target));
            }
            graph[copy] = data;
        }
        Iteration { blocks, values }
    }

    /// Gives each use after a loop whichever copy of its value was computed last. Returns whether anything was copied.
    pub(super) fn finish(self, graph: &mut Graph) -> bool {
        if self.definitions.is_empty() {
            return false;
        }
        cfg::list_blocks(graph);
        let cfg = Cfg::new(graph);
        let mut uses = Vec::new();
        for &block in &cfg.order {
            let mut note = |value: Value| {
                if self.definitions.get(&value).is_some_and(|it| self.headers[block] != self.headers[it[0].0]) {
                    uses.push((block, value, graph[block].exit.args().len()));
                }
            };
            graph[block].nodes.iter().for_each(|&node| graph.for_each_input(node, &mut note));
            graph[block].exit.args().iter().copied().for_each(note);
        }
        uses.dedup();
        let mut variables = FxHashMap::default();
        for (block, value, arguments) in uses {
            let definitions = self.definitions[&value].iter().copied();
            let variable = variables
                .entry(value)
                .or_insert_with(|| Variable::new(graph.ty(value), graph[value].stamp, definitions));
            let merged = variable.at_start(graph, &cfg, block);
            let replace = |input| if input == value { merged } else { input };
            for index in 0..graph[block].nodes.len() {
                graph.map_inputs(graph[block].nodes[index], replace);
            }
            graph[block].exit.args_mut()[..arguments].iter_mut().for_each(|arg| *arg = replace(*arg));
        }
        true
    }
}

/// Makes the target of an edge out of the loop do nothing but jump on, to a block at which its copy can join it.
fn split_exit(graph: &mut Graph, block: Block, index: usize) {
    let (exit, merge) = (graph[block].exit.successors()[index], graph.add_block());
    let mut args = Values::new();
    if let Some(&caught) = graph[exit].nodes.first().filter(|&&first| graph[first].op == Op::CaughtException) {
        graph[exit].nodes.remove(0);
        args.push(graph.append(merge, graph[caught].clone()));
        graph[caught].op = Op::Param;
        graph[exit].params.push(caught);
    }
    graph[merge].exit = Exit::Jump(exit, args);
    graph[block].exit.successors_mut()[index] = merge;
}

fn copy_exit(graph: &mut Graph, exit: Block) -> Block {
    let copy = graph.add_block();
    let BlockData { nodes, exit, .. } = graph[exit].clone();
    let args = nodes.iter().map(|&caught| graph.append(copy, graph[caught].clone())).collect();
    graph[copy].exit = Exit::Jump(exit.successors()[0], args);
    copy
}
