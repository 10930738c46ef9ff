//! What allocation made of the control flow.
//!
//! Most blocks that exist only to split an edge got no moves, and jumps go straight through them. A jump to a short
//! block that ends in a branch or a return is replaced by a copy of that block, which puts a loop's test at its bottom.

use regalloc::{Allocation, Block, Function};

use crate::{Instruction, Program, Role};

/// The most instructions and moves in a block that is copied.
const SHORT_BLOCK: usize = 3;
/// How often a loop's header must run, for each call, to be worth padding.
const HOT_LOOP: f32 = 4.0;
/// The share of a header's runs below which a backward jump is only the return from a slow path.
const COLD_EDGE: f32 = 0.1;
/// A loop with more is long in any case.
const MAX_COUNTED_BLOCKS: usize = 16;

pub struct Flow {
    /// The blocks to emit.
    pub order: Vec<Block>,
    /// By block: the first block from there on that has code.
    destinations: Vec<Block>,
    /// By block: the instructions of the hot loop that starts there.
    loops: Vec<Option<usize>>,
    pub has_backward_jump: bool,
}

impl Flow {
    pub fn new(program: &Program<impl Instruction>, allocation: &Allocation) -> Self {
        let function = &program.function;
        let blocks = || (0..function.block_count()).map(Block::new);
        let mut destinations: Vec<Block> = blocks().collect();
        let follow = |destinations: &[Block], mut block: Block| {
            while destinations[block.index()] != block {
                block = destinations[block.index()];
            }
            block
        };
        // One block of an empty loop leads to itself, and so stays.
        for block in blocks().skip(1).rev() {
            let is_empty = function.insts(block).all(|inst| {
                program.insts[inst.index()].role() == Role::Passage && allocation.edits_before(inst).is_empty()
            });
            if is_empty {
                destinations[block.index()] = follow(&destinations, function.successors(block)[0]);
            }
        }
        for block in blocks() {
            destinations[block.index()] = follow(&destinations, block);
        }

        let order: Vec<Block> = blocks().filter(|&block| destinations[block.index()] == block).collect();
        let mut flow =
            Self { order, destinations, loops: vec![None; function.block_count()], has_backward_jump: false };
        flow.align_loops(program, allocation);
        flow
    }

    fn align_loops(&mut self, program: &Program<impl Instruction>, allocation: &Allocation) {
        let function = &program.function;
        for &block in &self.order {
            for &edge in function.successors(block) {
                let header = self.destination(edge);
                self.has_backward_jump |= header <= block;
                let frequency = function.frequency(header);
                if header <= block && frequency >= HOT_LOOP && function.frequency(block) >= COLD_EDGE * frequency {
                    let rotated = function.successors(block).len() == 1 && is_copied(program, allocation, header);
                    let position = self.order.partition_point(|&it| it < header) + usize::from(rotated);
                    let body = self.order[position..].iter().take_while(|&&it| it <= block);
                    let size = body.take(MAX_COUNTED_BLOCKS).map(|&it| function.insts(it).len()).sum();
                    self.loops[self.order.get(position).unwrap_or(&header).index()] = Some(size);
                }
            }
        }
    }

    pub fn destination(&self, block: Block) -> Block {
        self.destinations[block.index()]
    }

    /// Whether a jump from one block to another that does not follow it is better made a copy of that.
    pub fn copies(program: &Program<impl Instruction>, allocation: &Allocation, from: Block, to: Block) -> bool {
        // A copy costs more bytes than a jump, so it must save a jump often: in a loop, or on a common way out.
        let function = &program.function;
        function.frequency(from) >= 0.25 * function.frequency(to).max(1.0) && is_copied(program, allocation, to)
    }

    /// Whether a branch had better jump if its condition fails. `next` is the block that it falls into.
    pub fn negates(&self, function: &Function, targets: [Block; 2], next: Option<Block>) -> bool {
        let [if_true, if_false] = targets.map(|target| Some(self.destination(target)));
        next == if_true || (next != if_false && function.frequency(targets[1]) > function.frequency(targets[0]))
    }

    pub fn loop_size(&self, block: Block) -> Option<usize> {
        self.loops[block.index()]
    }
}

/// Whether a copy of the block can stand in for a jump to it.
fn is_copied(program: &Program<impl Instruction>, allocation: &Allocation, block: Block) -> bool {
    let insts = || program.function.insts(block);
    insts().len() <= SHORT_BLOCK
        && insts().next_back().is_some_and(|last| program.insts[last.index()].role() == Role::Exit)
        && insts().all(|inst| program.insts[inst.index()].role() != Role::Unique)
        && insts().map(|inst| 1 + allocation.edits_before(inst).len()).sum::<usize>() <= SHORT_BLOCK
}
