//! The allocator's view of a graph, while instructions are selected for it.

use abi::frame::SLOT_SIZE;
use abi::{Convention, RuntimeCall, object};
use compiler::ir::{self, Access, Constant, Exit, Graph, Op, Storage, Type, VectorOp};
use compiler::record::Symbol;
use cranelift_entity::EntityRef;
use regalloc::{Block, Effects, Kind, Operand, RegisterSet, Value};
use smallvec::SmallVec;

use crate::nodes::{frame_values, known_bits};
use crate::{Base, Known, Options, Place, Program, ValueInfo};

pub struct Selection<'a, I> {
    pub graph: &'a Graph,
    pub options: &'a Options<'a>,
    pub program: &'a mut Program<I>,
    /// By block of the graph.
    blocks: Vec<Block>,
    /// By node of the graph.
    values: Vec<Option<Value>>,
    /// The addresses that were computed since the last safepoint.
    addresses: SmallVec<[(Terms, Value); 8]>,
    /// That of the block before.
    previous_exit: &'a Exit,
}

/// A base unless that is the range, an index and its shift.
type Terms = (Option<Value>, Value, u8);

/// The bytes that a vector takes in a register or in slots. The upper half of the smallest is unspecified.
fn vector_size(ty: Type) -> u32 {
    ty.size().max(16)
}

impl<'a, I> Selection<'a, I> {
    pub(crate) fn new(graph: &'a Graph, options: &'a Options<'a>, program: &'a mut Program<I>) -> Self {
        program.clear();
        let mut blocks = vec![Block::new(0); graph.blocks.len()];
        for &block in &graph.layout {
            blocks[block.index()] = program.function.add_block(graph[block].frequency);
        }
        let values = vec![None; graph.nodes.len()];
        Self { graph, options, program, blocks, values, addresses: SmallVec::new(), previous_exit: &Exit::Unreachable }
    }

    /// Blocks come in the order of the layout. The entry's parameters are left to its first instruction.
    pub fn start_block(&mut self, id: ir::Block) {
        let block = &self.graph[id];
        // Only a branch's target is sure to have no other way in.
        if !matches!(self.previous_exit, Exit::Branch { targets, .. } if targets.contains(&id)) {
            self.addresses.clear();
        }
        self.previous_exit = &block.exit;
        let params = self.values_of(if id == Graph::ENTRY { &[] } else { &block.params });
        self.program.function.start_block(self.blocks[id.index()], &params);
    }

    pub fn successors(&self, id: ir::Block) -> SmallVec<[Block; 2]> {
        self.graph[id].exit.successors().iter().map(|it| self.blocks[it.index()]).collect()
    }

    /// The instruction that takes the exit has been pushed.
    pub fn end_block(&mut self, id: ir::Block) {
        let (targets, arguments) = (
            self.successors(id),
            match &self.graph[id].exit {
                Exit::Jump(_, args) => self.values_of(args),
                _ => SmallVec::new(),
            },
        );
        self.program.function.end_block(match self.graph[id].exit {
            Exit::Jump(..) => regalloc::Exit::Jump(targets[0], &arguments),
            Exit::Branch { .. } | Exit::Switch(_) => regalloc::Exit::Branch(&targets),
            Exit::Catch(_) => regalloc::Exit::Invoke { normal: Some(targets[0]), landing: targets[1] },
            Exit::Return(_) | Exit::Unreachable => regalloc::Exit::Leave,
        });
    }

    pub fn ends_in_call_without_return(&self, id: ir::Block) -> bool {
        self.graph[id].nodes.last().is_some_and(|&last| self.graph[last].op.never_returns())
    }

    pub fn push_with(&mut self, inst: I, operands: &[Operand], effects: Effects) {
        if effects != Effects::NONE {
            self.addresses.clear();
        }
        self.program.insts.push(inst);
        self.program.function.push(operands, effects);
    }

    pub fn add_value(&mut self, ty: Type, constant: Option<Known>) -> Value {
        let kind = match ty {
            Type::Ref => Kind::Reference,
            Type::Float | Type::Double => Kind::Float,
            Type::Int | Type::Long | Type::Void => Kind::Int,
            _ => {
                let slots = vector_size(ty) / SLOT_SIZE;
                self.program.vector_slots = self.program.vector_slots.max(slots as usize);
                Kind::Vector(slots as u8)
            }
        };
        self.program.values.push(ValueInfo { ty, constant });
        let function = &mut self.program.function;
        if constant.is_some() { function.add_constant(kind) } else { function.add_value(kind) }
    }

    pub fn constant(&mut self, constant: Constant) -> Value {
        match constant {
            Constant::Mask(ty, is_set) => self.constant_lanes(ty, Storage::I64, |_| if is_set { u64::MAX } else { 0 }),
            _ => self.add_value(constant.ty(), Some(Known::Scalar(constant))),
        }
    }

    /// The vector with these bits in the lane of each number.
    pub fn constant_lanes(&mut self, ty: Type, lane: Storage, bits: impl Fn(u32) -> u64) -> Value {
        let (size, lanes) = (1 << lane.shift(), 0..vector_size(ty) >> lane.shift());
        let bytes: Vec<u8> = lanes.flat_map(|number| bits(number).to_le_bytes().into_iter().take(size)).collect();
        let known = self.program.vectors.iter().find(|it| it.1 == bytes && self.ty(it.0) == ty);
        known.map(|it| it.0).unwrap_or_else(|| {
            let value = self.add_value(ty, Some(Known::Vector(self.program.vectors.len())));
            self.program.vectors.push((value, bytes));
            value
        })
    }

    pub fn ty(&self, value: Value) -> Type {
        self.program.values[value.index()].ty
    }

    pub fn range(&self, node: ir::Value) -> ir::Range {
        self.graph[node].stamp.range(self.graph.ty(node))
    }

    /// The value of a node that is no part of another's instruction.
    pub fn value(&mut self, node: ir::Value) -> Value {
        self.values[node.index()].unwrap_or_else(|| {
            let value = match self.graph.as_constant(node) {
                Some(constant) => self.constant(constant),
                None => self.add_value(self.graph.ty(node), None),
            };
            *self.values[node.index()].insert(value)
        })
    }

    fn values_of(&mut self, nodes: &[ir::Value]) -> SmallVec<[Value; 8]> {
        nodes.iter().map(|&node| self.value(node)).collect()
    }

    /// A node as the operand of an operation on vectors.
    pub fn lanes(&mut self, id: ir::Value) -> Value {
        let node = &self.graph[id];
        match node.op {
            Op::Vector(VectorOp::Iota, lane) => self.constant_lanes(node.ty, lane, u64::from),
            Op::Vector(VectorOp::Broadcast, lane) if let Some(bits) = known_bits(self.graph, node.args[0]) => {
                self.constant_lanes(node.ty, lane, |_| bits)
            }
            _ => self.value(id),
        }
    }

    /// Makes a value the node's, unless that takes a copy.
    pub fn adopt(&mut self, node: ir::Value, value: Value) -> bool {
        let info = self.program.values[value.index()];
        let fits = self.values[node.index()].is_none() && info.ty == self.graph.ty(node) && info.constant.is_none();
        if fits {
            self.values[node.index()] = Some(value);
        }
        fits
    }

    /// The first operands of a safepoint, which a [`Recorder`](crate::Recorder) finds by counting.
    pub fn keep_state_alive(&mut self, id: ir::Value) -> SmallVec<[Operand; 8]> {
        let node = &self.graph[id];
        let has_values = node.state.is_some_and(|state| self.graph.states[state].values.is_some());
        self.program.deoptimizes_lazily |= has_values && node.op != Op::CallRuntime(RuntimeCall::Deoptimize);
        frame_values(self.graph, node.state).into_iter().map(|value| Operand::keep_alive(self.value(value))).collect()
    }

    /// What a call goes to unless that is its first operand, how, and with what.
    pub fn callee(&self, id: ir::Value) -> (Option<Symbol>, Convention, &'a [ir::Value]) {
        let node = &self.graph[id];
        match node.op {
            Op::Call(method) => (Some(Symbol::Call(method)), Convention::Java, &node.args),
            Op::CallRuntime(call) => (Some(Symbol::Runtime(call)), call.descriptor().convention, &node.args),
            _ => (None, Convention::Java, &node.args[1..]),
        }
    }

    pub fn push_call(&mut self, inst: I, id: ir::Value, operands: &[Operand]) {
        let (node, preserves) = (&self.graph[id], self.callee(id).1 == Convention::Preserving);
        self.program.calls |= preserves || !node.op.never_returns();
        let clobbers = if preserves { RegisterSet::EMPTY } else { RegisterSet::ALL };
        // Only a safepoint learns which of the kept registers hold vectors.
        self.push_with(inst, operands, Effects { clobbers, safepoint: node.state.is_some() || preserves });
    }

    /// Where the access of node `id` starts from. An object or a link that is no constant is an index into the range.
    pub fn start_of(&mut self, access: Access, id: ir::Value) -> Place<Value> {
        let args = &self.graph[id].args;
        let shift = match access.base {
            ir::Base::Thread => return Place::at(Base::Thread, 0),
            ir::Base::Raw => return Place::at(Base::Register(self.value(args[0])), 0),
            ir::Base::Link => 0,
            ir::Base::Object => object::REF_SHIFT as u8,
        };
        let relocation = match self.graph.as_constant(args[0]) {
            Some(Constant::Int(link @ 0..0x4000_0000)) if shift == 0 => return Place::at(Base::Range, link),
            Some(Constant::Class(class)) if shift == 0 => Symbol::Class(class),
            Some(Constant::Method(method)) if shift == 0 => Symbol::Method(method),
            Some(Constant::Object(object)) if (self.options.is_fixed)(object) => Symbol::ObjectOffset(object),
            _ => return Place::at(Base::Range, 0).indexed(self.value(args[0]), shift),
        };
        Place { relocation: Some(relocation), ..Place::at(Base::Range, 0) }
    }

    pub fn index_and_displacement(&mut self, access: Access, id: ir::Value) -> (Option<(Value, u8)>, i32) {
        let Some(shift) = access.shift else { return (None, access.offset) };
        let index = self.graph[id].args[access.operands() - 1];
        match self.graph.as_integer(index) {
            // Small enough that no sum with an offset or a relocation overflows.
            Some(known @ 0..0x10_0000) => (None, access.offset + ((known as i32) << shift)),
            _ => (Some((self.value(index), shift)), access.offset),
        }
    }

    /// The sum of a base and an index, which `define` computes unless it is that of an object or an element and is
    /// still at hand. Computing one again is cheaper than spilling it, so only the last `kept` are.
    pub fn address(&mut self, start: Place<Value>, kept: usize, define: impl FnOnce(&mut Self, Value)) -> Value {
        let terms = start.index.and_then(|index| match start.base {
            Base::Register(base) => Some((Some(base), index, start.shift)),
            _ => (u32::from(start.shift) == object::REF_SHIFT).then_some((None, index, start.shift)),
        });
        if let Some(&(_, address)) = self.addresses.iter().find(|known| Some(known.0) == terms) {
            return address;
        }
        let address = self.add_value(Type::Long, None);
        define(self, address);
        self.addresses.extend(terms.map(|terms| (terms, address)));
        if self.addresses.len() > kept {
            self.addresses.remove(0);
        }
        address
    }
}
