//! Shows what the register allocator made of a program, trace by trace.
//!
//! ```text
//! b3, weight 0.25
//!     spill s0 <- rdi (v0)
//!     v4:rbx = Load(I32) v0:rdi
//! ```

use std::fmt::Write;

use regalloc::{Allocation, Block, Edit, Location, Strategy};

use crate::{Instruction, Machine, Program};

/// A run of blocks that one strategy allocated. They are numbered as in the graph's text after the last pass.
#[derive(Clone, Debug)]
pub struct Trace {
    pub strategy: Strategy,
    pub blocks: Vec<usize>,
    pub text: String,
}

pub(crate) fn traces<M: Machine>(program: &Program<M::Inst>, allocation: &Allocation) -> Vec<Trace> {
    let trace = |(blocks, strategy): (&[Block], Strategy)| Trace {
        strategy,
        blocks: blocks.iter().map(|block| block.index()).collect(),
        text: blocks.iter().map(|&block| block_text::<M>(program, allocation, block)).collect(),
    };
    allocation.traces().map(trace).collect()
}

fn block_text<M: Machine>(program: &Program<M::Inst>, allocation: &Allocation, block: Block) -> String {
    let function = &program.function;
    let mut text = format!("b{}, weight {:.3}\n", block.index(), function.frequency(block));
    for inst in function.insts(block) {
        allocation.edits_before(inst).iter().for_each(|edit| _ = writeln!(text, "    {}", edit_text::<M>(edit)));
        let (mut results, mut inputs) = (Vec::new(), Vec::new());
        for (operand, &location) in function.operands(inst).iter().zip(allocation.locations(function, inst)) {
            let value = operand.value().map_or_else(|| "temp".to_owned(), |value| format!("{value:?}"));
            if operand.is_def() { &mut results } else { &mut inputs }.push(format!("{value}:{}", place::<M>(location)));
        }
        if inst == function.insts(block).next_back().unwrap_or(inst) {
            inputs.extend(function.successors(block).iter().map(|successor| format!("b{}", successor.index())));
        }
        let results = if results.is_empty() { String::new() } else { results.join(", ") + " = " };
        let line = format!("{results}{} {}", operation(&program.insts[inst.index()]), inputs.join(", "));
        _ = writeln!(text, "    {}", line.trim_end());
    }
    text
}

fn operation(inst: &impl Instruction) -> String {
    inst.name().unwrap_or_else(|| format!("{inst:?}").chars().take_while(char::is_ascii_alphanumeric).collect())
}

fn edit_text<M: Machine>(edit: &Edit) -> String {
    match *edit {
        Edit::Move { value, from, to } => {
            let verb = match (from, to) {
                (_, Location::Slot(_)) => "spill",
                (Location::Slot(_), _) => "reload",
                _ => "move",
            };
            format!("{verb} {} <- {} ({value:?})", place::<M>(to), place::<M>(from))
        }
        Edit::Swap(first, second) => format!("swap {}, {}", M::register_name(first), M::register_name(second)),
        Edit::Materialize { value, to } => format!("constant {} ({value:?})", place::<M>(to)),
    }
}

fn place<M: Machine>(location: Location) -> String {
    location.register().map_or_else(|| format!("{location:?}"), M::register_name)
}
