//! Strip mining, for unrolling and vectors: the code that they put in front of a loop runs a bounded number of
//! iterations with no poll, and an outer loop polls and repeats it.
//!
//! ```text
//!                                        again:
//! count = ...                              count = min(..., length)
//! run count iterations           =>        run count iterations
//!                                          if (count == length) { poll; goto again; }
//! the loop                               the loop
//! ```
//!
//! Each strip computes its count, its addresses and its tests for overlap anew, so none of them lives across the poll.
//! A loop that is shorter than a strip never gets to that poll.
//!
//! It needs a loop that [starts with its poll](Loop::leading_poll).

use crate::ir::{Block, Condition, Exit, Graph, Value, Values};
use crate::loops::Loop;

/// How often a strip is taken to be full. That keeps the poll out of line, and the outer loop out of the frequencies.
const FULL: f32 = 0.001;

/// An outer loop that still lacks its back edge.
pub(super) struct Strips {
    /// It is the loop's entry now, and so gets the code for each strip.
    pub(super) header: Block,
    poll: Value,
    /// The loop's own parameters.
    params: Values,
}

impl Strips {
    /// Puts the outer header between the loop and its only entry, unless the loop does not start with a poll.
    pub(super) fn begin(graph: &mut Graph, of: &Loop, entry: Block) -> Option<Self> {
        let poll = of.leading_poll(graph)?;
        let (header, params) = (graph.add_block(), graph[of.header].params.clone());
        let args = params.iter().map(|&param| graph.add_param(header, graph.ty(param), graph[param].stamp)).collect();
        graph[header].exit = Exit::Jump(of.header, args);
        graph[header].frequency = graph[entry].frequency;
        graph[entry].exit.successors_mut()[0] = header;
        Some(Self { header, poll, params })
    }

    /// Takes the block that jumps on with the loop's arguments after a strip. If the strip's count equals its greatest
    /// length, the block polls and starts another instead.
    pub(super) fn end(self, graph: &mut Graph, block: Block, count_and_length: [Value; 2]) {
        let (targets @ [again, done], args) = ([(); 2].map(|()| graph.add_block()), graph[block].exit.args().into());
        let branch = Exit::Branch { condition: Condition::Eq, args: count_and_length, targets, probability: FULL };
        graph[done].exit = std::mem::replace(&mut graph[block].exit, branch);
        let (poll, args): (_, Values) = (graph.append(again, graph[self.poll].clone()), args);
        graph.map_inputs(poll, |input| self.params.iter().position(|&it| it == input).map_or(input, |at| args[at]));
        graph[again].exit = Exit::Jump(self.header, args);
    }
}
