//! Splits the blocks into traces.
//!
//! A trace follows the likeliest successor until the function ends or it jumps to a block that a trace already has. The
//! next one starts at the hottest block that branches off an earlier trace. So every trace but the first begins in a
//! known register state, and a colder trace adapts to a hotter one at both of its ends.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::cfg::Cfg;
use crate::{Block, Function, reset};

/// Orders blocks by frequency, then by loop depth, then by who was added first.
type Heat = (u32, u32, Reverse<Block>);

#[derive(Default)]
pub(crate) struct TraceBuilder {
    taken: Vec<bool>,
    heads: BinaryHeap<Heat>,
}

impl TraceBuilder {
    pub(crate) fn start(&mut self, function: &Function) {
        reset(&mut self.taken, function.block_count(), false);
        self.heads.clear();
        self.heads.push((0, 0, Reverse(Block::ENTRY)));
    }

    /// Appends the next trace to `blocks`. Returns whether there was one.
    pub(crate) fn next(&mut self, function: &Function, cfg: &Cfg, blocks: &mut Vec<Block>) -> bool {
        // Floats that are not negative order as their bits do.
        let heat = |&block: &Block| (function.frequency(block).abs().to_bits(), cfg.loop_depth(block), Reverse(block));
        let start = blocks.len();
        let mut next = self.heads.pop();
        while let Some((_, _, Reverse(block))) = next {
            self.taken[block.index()] = true;
            blocks.push(block);
            let open = function.successors(block).iter().filter(|successor| !self.taken[successor.index()]).map(heat);
            next = open.clone().max();
            self.heads.extend(open.filter(|&other| Some(other) != next));
        }
        blocks.len() > start
    }
}
