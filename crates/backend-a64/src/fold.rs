//! Decides which nodes become part of another's instruction.
//!
//! ```text
//! v2 = shl v1, 3
//! v3 = add v0, v2            add x3, x0, x1, lsl 3
//! ```
//!
//! A folded node is pure, and has one use later in its block with no safepoint between. No load moves: one that can
//! extend as its only user wants does that user's work in its own place.

use backend::nodes::count_uses;
use compiler::ir::{Binary, Graph, Node, Op, Order, Storage, Type, Unary, Value};
use cranelift_entity::EntityRef;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Own,
    /// It is part of its user.
    Folded,
    /// A load that yields the value of this user.
    Extends(Value),
    /// Such a user.
    Loaded,
}

pub(super) struct Folding<'a> {
    graph: &'a Graph,
    /// All by node.
    uses: Vec<u32>,
    fates: Vec<Fate>,
    /// The run of nodes without a safepoint that it is in, from 1.
    stretches: Vec<u32>,
}

impl<'a> Folding<'a> {
    pub(super) fn plan(graph: &'a Graph) -> Self {
        let (fates, stretches) = (vec![Fate::Own; graph.nodes.len()], vec![0; graph.nodes.len()]);
        let (mut this, mut stretch) = (Self { graph, uses: count_uses(graph), fates, stretches }, 0);
        for block in graph.layout.iter().map(|&block| &graph[block]) {
            stretch += 1;
            for &id in &block.nodes {
                stretch += u32::from(graph[id].op.passes_safepoint());
                this.stretches[id.index()] = stretch;
                this.plan_extension(id);
            }
            for &id in block.nodes.iter().rev() {
                if this.fate(id) == Fate::Own && graph.ty(id).is_integer() {
                    this.plan_operand(id);
                }
            }
        }
        this
    }

    pub(super) fn fate(&self, value: Value) -> Fate {
        self.fates[value.index()]
    }

    pub(super) fn is_used(&self, value: Value) -> bool {
        self.uses[value.index()] > 0
    }

    fn is_only_for(&self, value: Value, user: Value) -> bool {
        let is_near = self.stretches[value.index()] == self.stretches[user.index()];
        is_near && self.uses[value.index()] == 1 && self.fate(value) == Fate::Own
    }

    fn constant_operand(&self, node: &Node) -> Option<i64> {
        self.graph.as_integer(*node.args.get(1)?)
    }

    fn plan_extension(&mut self, user: Value) {
        let node = &self.graph[user];
        let Some(&load) = node.args.first().filter(|&&it| self.is_only_for(it, user)) else { return };
        let Op::Load(access) = self.graph[load].op else { return };
        let extends = match (node.op, access.storage) {
            (Op::Binary(Binary::And), Storage::I8) => self.constant_operand(node) == Some(0xff),
            (Op::Binary(Binary::And), Storage::I16) => self.constant_operand(node) == Some(0xffff),
            (Op::Unary(Unary::Convert), storage) => node.ty == Type::Long && storage.ty() == Type::Int,
            _ => false,
        };
        if extends && access.order == Order::Plain {
            (self.fates[load.index()], self.fates[user.index()]) = (Fate::Extends(user), Fate::Loaded);
        }
    }

    fn plan_operand(&mut self, user: Value) {
        use Binary::{Add, And, Mul, Or, RotateLeft, Shl, Shr, Sub, UShr, Xor};
        let node = &self.graph[user];
        let Op::Binary(op @ (Add | Sub | And | Or | Xor)) = node.op else { return };
        let constant = self.constant_operand(node);
        let folds = |&arg: &Value| {
            let operand = &self.graph[arg];
            let count = self.constant_operand(operand).map(|count| count as u32 % node.ty.bits());
            self.is_only_for(arg, user)
                && match (op, operand.op, constant) {
                    // A field of bits.
                    (And, Op::Binary(UShr | Shr), Some(mask @ 1..)) => count.is_some_and(|count| {
                        mask & mask.wrapping_add(1) == 0 && count + mask.count_ones() <= node.ty.bits()
                    }),
                    (.., Some(_)) => false,
                    (_, Op::Binary(Shl | Shr | UShr), _) | (And | Or | Xor, Op::Binary(RotateLeft), _) => {
                        count.is_some()
                    }
                    (Add | Sub, Op::Binary(Mul), _) | (And | Or | Xor, Op::Unary(Unary::Not), _) => true,
                    (Add | Sub, Op::Unary(Unary::Convert), _) => self.graph.ty(operand.args[0]) == Type::Int,
                    _ => false,
                }
        };
        if let Some(arg) = node.args.iter().copied().rev().take(if op == Sub { 1 } else { 2 }).find(folds) {
            self.fates[arg.index()] = Fate::Folded;
        }
    }
}
