//! Decides which nodes become part of the instruction that uses them.
//!
//! ```text
//! v1 = load [v0 + 12]
//! v2 = add v1, 1             add dword [r14 + v0*8 + 12], 1
//! store [v0 + 12], v2
//! ```
//!
//! A folded node has one use, later in its own block. A load moves down to that use, so nothing between the two may
//! write memory or be observed. A load that is also a null check cannot pass other loads either: they may rely on it.
//! Nor can a load that is not plain.

use backend::nodes::count_uses;
use compiler::ir::{
    Binary, Block, Condition, Exit, Fence, Graph, Lanewise, Node, Op, Order, Storage, Type, Unary, Value, VectorOp,
};
use cranelift_entity::EntityRef;

use crate::lir::lanewise_instruction;

#[derive(Clone, Copy, Default)]
struct Facts {
    uses: u32,
    /// The node's place among all nodes of the layout, from 1. Constants and parameters have 0.
    position: u32,
    /// For a load, the last position that it can move down to.
    reach: u32,
    folded: bool,
}

pub(super) struct Folding<'a> {
    graph: &'a Graph,
    facts: Vec<Facts>,
    /// The position of the first node of the block at hand.
    block_start: u32,
}

impl<'a> Folding<'a> {
    pub(super) fn plan(graph: &'a Graph) -> Self {
        let facts = count_uses(graph).into_iter().map(|uses| Facts { uses, ..Facts::default() }).collect();
        let mut this = Self { graph, facts, block_start: 1 };
        graph.layout.iter().for_each(|&block| this.plan_block(block));
        this
    }

    pub(super) fn is_folded(&self, value: Value) -> bool {
        self.facts[value.index()].folded
    }

    pub(super) fn is_used(&self, value: Value) -> bool {
        self.facts[value.index()].uses > 0
    }

    fn plan_block(&mut self, block: Block) {
        let block = &self.graph[block];
        let exit = self.block_start + block.nodes.len() as u32;
        let (mut next_effect, mut next_access) = (exit, exit);
        for (&value, position) in block.nodes.iter().zip(self.block_start..exit).rev() {
            let node = &self.graph[value];
            let facts = &mut self.facts[value.index()];
            facts.position = position;
            let is_ordered = matches!(node.op, Op::Load(access) if access.order != Order::Plain);
            facts.reach = if node.state.is_some() || is_ordered { next_access } else { next_effect };
            match node.op {
                Op::Unary(_) | Op::Binary(_) | Op::Compare(_) | Op::Select(_) | Op::Fma | Op::Vector(..) => {}
                Op::Fence(Fence::StoreStore) => {}
                Op::Load(access) if node.state.is_none() && !access.order.acquires() => {
                    next_access = position;
                }
                _ => (next_effect, next_access) = (position, position),
            }
        }

        if let Exit::Branch { condition, args, .. } = block.exit {
            self.plan_comparison(condition, args[0], args[1], exit);
        }
        for (&value, position) in block.nodes.iter().zip(self.block_start..exit).rev() {
            if !self.is_folded(value) {
                self.plan_node(&self.graph[value], position);
            }
        }
        self.block_start = exit;
    }

    fn plan_node(&mut self, node: &Node, position: u32) {
        let args = &node.args[..];
        match node.op {
            Op::Compare(condition) | Op::Select(condition) => {
                self.plan_comparison(condition, args[0], args[1], position);
            }
            Op::Binary(Binary::Add) if node.ty.is_integer() && args.iter().any(|&arg| self.fold_scaling(arg)) => {}
            // The load then extends by zeros.
            Op::Binary(Binary::And) if node.ty == Type::Int && self.graph.as_integer(args[1]) == Some(0xff) => {
                self.facts[args[0].index()].folded |= self.movable_load(args[0], position) == Some(Storage::I8);
            }
            Op::Binary(op) if has_memory_form(op, node.ty) && self.graph.as_constant(args[1]).is_none() => {
                _ = self.fold_load(args[1], position) || (op.is_commutative() && self.fold_load(args[0], position));
            }
            Op::Unary(Unary::Convert) if node.ty == Type::Long && self.graph.ty(args[0]) == Type::Int => {
                self.fold_load(args[0], position);
            }
            Op::Store(_) => self.plan_update(node, position),
            Op::Vector(op, lane) => self.plan_vector(op, lane, node, position),
            _ => {}
        }
    }

    /// Folds a load of just the bytes that the instruction reads.
    fn plan_vector(&mut self, op: VectorOp, lane: Storage, node: &Node, position: u32) {
        let mut fold = |operand: usize, bytes: u32| {
            let value = node.args[operand];
            let folds = self.movable_load(value, position).is_some_and(|storage| 1 << storage.shift() == bytes);
            self.facts[value.index()].folded |= folds;
            folds
        };
        match op {
            VectorOp::Broadcast => _ = fold(0, lane.bits() / 8),
            _ if node.ty.size() < 16 => {}
            VectorOp::Lanewise(op) if op == Lanewise::Fma || lanewise_instruction(op, lane).is_some() => {
                _ = fold(1, node.ty.size())
                    || ((op.is_commutative() || op == Lanewise::Fma) && fold(0, node.ty.size()));
            }
            VectorOp::Convert(from) if from.shift() < lane.shift() => {
                fold(0, node.ty.lanes(lane) << from.shift());
            }
            _ => {}
        }
    }

    fn plan_comparison(&mut self, condition: Condition, left: Value, right: Value, position: u32) {
        if self.graph.ty(left).is_floating() {
            return;
        }
        // Equality with a small constant reads the same at any width.
        let any_width = matches!(condition, Condition::Eq | Condition::Ne | Condition::NoBits | Condition::AnyBits)
            && matches!(self.graph.as_integer(right), Some(0..=127));
        if any_width && self.movable_load(left, position).is_some() {
            self.facts[left.index()].folded = true;
        } else if !self.fold_load(right, position) {
            self.fold_load(left, position);
        }
    }

    /// Folds the operation and the load of `x.f = x.f op y` into the store.
    fn plan_update(&mut self, store: &Node, position: u32) {
        let (&stored, address) = store.args.split_last().expect("a store has a value");
        let operation = &self.graph[stored];
        let Op::Binary(Binary::Add | Binary::Sub | Binary::And | Binary::Or | Binary::Xor) = operation.op else {
            return;
        };
        let loaded = operation.args[0];
        if operation.ty.is_integer()
            && store.state.is_none()
            && self.is_private(stored)
            && self.graph[loaded].op.access() == store.op.access()
            && self.graph[loaded].args[..] == *address
            && self.fold_load(loaded, position)
        {
            self.facts[stored.index()].folded = true;
        }
    }

    /// Folds a shift that an address can do.
    fn fold_scaling(&mut self, value: Value) -> bool {
        let node = &self.graph[value];
        let folds = node.op == Op::Binary(Binary::Shl)
            && matches!(self.graph.as_integer(node.args[1]), Some(1..=3))
            && self.is_private(value);
        self.facts[value.index()].folded |= folds;
        folds
    }

    /// Folds a load that needs no extension.
    fn fold_load(&mut self, value: Value, user: u32) -> bool {
        let folds = self.movable_load(value, user).is_some_and(|storage| storage.shift() >= 2);
        self.facts[value.index()].folded |= folds;
        folds
    }

    fn movable_load(&self, value: Value, user: u32) -> Option<Storage> {
        let Op::Load(access) = self.graph[value].op else { return None };
        let movable = self.is_private(value) && user <= self.facts[value.index()].reach;
        movable.then_some(access.storage)
    }

    /// Whether the value is made in this block, for one user.
    fn is_private(&self, value: Value) -> bool {
        let facts = self.facts[value.index()];
        facts.uses == 1 && facts.position >= self.block_start
    }
}

fn has_memory_form(op: Binary, ty: Type) -> bool {
    use Binary::{Add, And, Div, Mul, Or, Sub, Xor};
    matches!(op, Add | Sub | Mul | And | Or | Xor) || (op == Div && ty.is_floating())
}
