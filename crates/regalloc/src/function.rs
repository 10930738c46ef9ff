//! The allocator's input: blocks, instructions and operands in flat arrays.

use std::ops::Range;

use crate::{Class, Operand, RegisterSet, Role};

id! {
    /// An SSA value: a virtual register.
    Value, "v"
}

id! {
    /// A basic block. The first one added is the entry.
    Block, "b"
}

id! {
    /// An instruction. They count from 0 in the order they were pushed, so the client can keep its own in a `Vec`.
    Inst, "i"
}

impl Block {
    pub const ENTRY: Self = Self(0);
}

impl Value {
    pub(crate) const NONE: Self = Self(u32::MAX);
}

/// What a value holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Int,
    Float,
    /// A general value that the collector may change at a safepoint.
    Reference,
    /// It takes so many slots in a row. A safepoint keeps its register only if the client saves it.
    Vector(u8),
}

impl Kind {
    pub const fn class(self) -> Class {
        match self {
            Self::Int | Self::Reference => Class::General,
            Self::Float | Self::Vector(_) => Class::Float,
        }
    }
}

/// What an instruction does besides reading and writing its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    pub clobbers: RegisterSet,
    /// Whether the collector may run here. Only such an instruction gets a reference map.
    pub safepoint: bool,
}

impl Effects {
    pub const NONE: Self = Self::clobbering(RegisterSet::EMPTY);
    /// A call that keeps no register and may collect.
    pub const CALL: Self = Self { clobbers: RegisterSet::ALL, safepoint: true };
    /// A poll, a call that keeps every register, or a memory access that may fault.
    pub const SAFEPOINT: Self = Self { clobbers: RegisterSet::EMPTY, safepoint: true };

    pub const fn clobbering(clobbers: RegisterSet) -> Self {
        Self { clobbers, safepoint: false }
    }

    /// Whether no allocatable register survives.
    pub(crate) fn is_call(self, allocatable: RegisterSet) -> bool {
        (allocatable - self.clobbers).is_empty()
    }
}

/// Where control goes after a block's last instruction.
#[derive(Clone, Copy, Debug)]
pub enum Exit<'a> {
    /// Out of the function: a return, a throw or a trap.
    Leave,
    /// To one block, with an argument for each of its parameters.
    Jump(Block, &'a [Value]),
    /// To one of several distinct blocks.
    Branch(&'a [Block]),
    /// To `normal`, or with an exception to `landing`. A call that never returns has no `normal`.
    Invoke { normal: Option<Block>, landing: Block },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ExitKind {
    #[default]
    Leave,
    Jump,
    Branch,
    Invoke,
}

/// A range of one of the flat arrays.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    pub(crate) fn append<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Self {
        let start = pool.len() as u32;
        pool.extend_from_slice(items);
        Self { start, end: pool.len() as u32 }
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Default)]
struct BlockData {
    frequency: f32,
    exit: ExitKind,
    insts: Span,
    params: Span,
    arguments: Span,
    successors: Span,
}

#[derive(Clone, Copy)]
struct InstData {
    operands: Span,
    effects: Effects,
}

#[derive(Clone, Copy)]
struct ValueData {
    kind: Kind,
    constant: bool,
}

/// A function to allocate. The [crate documentation](crate) has the rules that it must follow.
///
/// Add blocks and values at any time. Fill one block at a time, in any order: [`start_block`](Self::start_block),
/// [`push`](Self::push) for each instruction, [`end_block`](Self::end_block).
#[derive(Clone, Default)]
pub struct Function {
    blocks: Vec<BlockData>,
    insts: Vec<InstData>,
    values: Vec<ValueData>,
    operands: Vec<Operand>,
    value_lists: Vec<Value>,
    block_lists: Vec<Block>,
    current: Option<Block>,
    vector_slots: u8,
}

impl Function {
    /// Empties the function and keeps its memory.
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.insts.clear();
        self.values.clear();
        self.operands.clear();
        self.value_lists.clear();
        self.block_lists.clear();
        self.current = None;
        self.vector_slots = 0;
    }

    pub fn add_value(&mut self, kind: Kind) -> Value {
        self.add(ValueData { kind, constant: false })
    }

    /// Adds a value that no instruction defines and that is never spilled. The allocator asks for it with an
    /// [`Edit::Materialize`](crate::Edit::Materialize) where it is needed, and ahead of loops that use it.
    pub fn add_constant(&mut self, kind: Kind) -> Value {
        self.add(ValueData { kind, constant: true })
    }

    fn add(&mut self, value: ValueData) -> Value {
        if let Kind::Vector(slots) = value.kind {
            self.vector_slots = self.vector_slots.max(slots);
        }
        self.values.push(value);
        Value::new(self.values.len() - 1)
    }

    /// The slots that its widest vector takes.
    pub(crate) fn vector_slots(&self) -> usize {
        self.vector_slots.into()
    }

    /// Adds a block that runs `frequency` times for each time the entry does.
    pub fn add_block(&mut self, frequency: f32) -> Block {
        self.blocks.push(BlockData { frequency, ..BlockData::default() });
        Block::new(self.blocks.len() - 1)
    }

    pub fn start_block(&mut self, block: Block, params: &[Value]) {
        assert!(self.current.replace(block).is_none(), "the previous block was not ended");
        let data = &mut self.blocks[block.index()];
        data.params = Span::append(&mut self.value_lists, params);
        data.insts.start = self.insts.len() as u32;
    }

    pub fn push(&mut self, operands: &[Operand], effects: Effects) -> Inst {
        self.insts.push(InstData { operands: Span::append(&mut self.operands, operands), effects });
        Inst::new(self.insts.len() - 1)
    }

    /// Ends the current block. The instruction pushed last is the one that takes the exit.
    pub fn end_block(&mut self, exit: Exit<'_>) {
        let block = self.current.take().expect("no block was started");
        let data = &mut self.blocks[block.index()];
        data.insts.end = self.insts.len() as u32;
        let lists = &mut self.block_lists;
        (data.exit, data.successors) = match exit {
            Exit::Leave => (ExitKind::Leave, Span::default()),
            Exit::Jump(target, arguments) => {
                data.arguments = Span::append(&mut self.value_lists, arguments);
                (ExitKind::Jump, Span::append(lists, &[target]))
            }
            Exit::Branch(targets) => (ExitKind::Branch, Span::append(lists, targets)),
            Exit::Invoke { normal: Some(normal), landing } => {
                (ExitKind::Invoke, Span::append(lists, &[normal, landing]))
            }
            Exit::Invoke { normal: None, landing } => (ExitKind::Invoke, Span::append(lists, &[landing])),
        };
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub fn kind(&self, value: Value) -> Kind {
        self.values[value.index()].kind
    }

    pub fn is_constant(&self, value: Value) -> bool {
        self.values[value.index()].constant
    }

    pub fn frequency(&self, block: Block) -> f32 {
        self.blocks[block.index()].frequency
    }

    pub fn params(&self, block: Block) -> &[Value] {
        &self.value_lists[self.blocks[block.index()].params.range()]
    }

    pub fn insts(&self, block: Block) -> impl DoubleEndedIterator<Item = Inst> + ExactSizeIterator + use<> {
        self.blocks[block.index()].insts.range().map(Inst::new)
    }

    /// The blocks that may run next. A landing block comes last.
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.block_lists[self.blocks[block.index()].successors.range()]
    }

    /// The arguments of the block's jump.
    pub fn arguments(&self, block: Block) -> &[Value] {
        &self.value_lists[self.blocks[block.index()].arguments.range()]
    }

    /// Where an exception of the block's last instruction lands.
    pub fn landing(&self, block: Block) -> Option<Block> {
        self.successors(block).last().copied().filter(|_| self.blocks[block.index()].exit == ExitKind::Invoke)
    }

    pub fn operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.operand_range(inst)]
    }

    pub fn effects(&self, inst: Inst) -> Effects {
        self.insts[inst.index()].effects
    }

    /// The target of the block's jump, if it ends in one.
    pub fn jump_target(&self, block: Block) -> Option<Block> {
        self.successors(block).first().copied().filter(|_| self.blocks[block.index()].exit == ExitKind::Jump)
    }

    pub(crate) fn first_inst(&self, block: Block) -> Inst {
        Inst(self.blocks[block.index()].insts.start)
    }

    pub(crate) fn last_inst(&self, block: Block) -> Inst {
        Inst(self.blocks[block.index()].insts.end - 1)
    }

    pub(crate) fn class(&self, operand: Operand) -> Class {
        if let Role::Temp(class) = operand.role { class } else { self.kind(operand.value).class() }
    }

    pub(crate) fn operand_count(&self) -> usize {
        self.operands.len()
    }

    /// Where the instruction's operands are among those of the whole function.
    pub(crate) fn operand_range(&self, inst: Inst) -> Range<usize> {
        self.insts[inst.index()].operands.range()
    }
}
