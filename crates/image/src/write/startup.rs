//! Guesses which metadata and objects every run touches, so that they can share a few pages.

use std::collections::VecDeque;

use classfile::bytecode::{Instruction, instructions};
use heap::ObjRef;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::meta::{Block, Links, Visitor, World};
use vm::{Class, Env, Global, Known, Link, Method};

use super::Compiled;
use super::code::targets;
use super::graph::{Node, references};

/// How many objects count as touched for each one that code names. A standard stream has about twenty parts.
const NEIGHBOURS: usize = 24;
/// A run touches little of a larger object, so it would only push the others apart.
const LARGEST_OBJECT: usize = 1024;

#[derive(Default)]
struct WorkingSet {
    nodes: Vec<Node>,
    objects: FxHashSet<ObjRef>,
}

pub(super) fn working_set(env: &Env, methods: &[Link<Method>], compiled: &[Compiled]) -> Vec<Node> {
    let records: FxHashMap<_, _> = compiled.iter().map(|compiled| (compiled.method, &compiled.record)).collect();
    let mut set = WorkingSet::default();
    set.nodes.extend([Block::of(World::link()), Block::of(vm::world().boot_loader())].map(Node::Block));
    Global::MainThread.get(env).into_iter().for_each(|thread| set.add_near(thread.get()));
    for method in methods {
        set.nodes.push(Node::Block(Block::of(*method)));
        set.add_class(method.holder);
        match records.get(method) {
            Some(record) => targets(record).for_each(|node| set.add(node)),
            None => set.add_interpreted(*method),
        }
        set.add_static_values(env, *method);
    }
    set.nodes
}

/// The constants that the instructions of `method` use.
fn constants(method: Link<Method>) -> impl Iterator<Item = &'static vm::meta::Resolved> {
    use Instruction::*;
    instructions(method.code.as_slice()).flatten().filter_map(move |(_, instruction)| match instruction {
        Ldc(index)
        | GetStatic(index)
        | PutStatic(index)
        | GetField(index)
        | PutField(index)
        | Invoke(_, index)
        | New(index)
        | NewReferenceArray(index)
        | CheckCast(index)
        | InstanceOf(index) => method.holder.resolved.as_slice().get(usize::from(index)),
        _ => None,
    })
}

impl Visitor for WorkingSet {
    fn link(&mut self, _: u32, target: Block) {
        self.add(Node::Block(target));
    }

    fn object(&mut self, _: u32, object: ObjRef) {
        self.add_near(object);
    }
}

impl WorkingSet {
    fn add(&mut self, node: Node) {
        match node {
            Node::Block(block) if let Some(class) = block.downcast() => self.add_class(class),
            Node::Block(_) => self.nodes.push(node),
            Node::Object(object) => self.add_near(object),
        }
    }

    fn add_class(&mut self, class: Link<Class>) {
        self.nodes.push(Node::Block(Block::of(class)));
        self.nodes.extend(class.supertypes.0.map(|table| Node::Block(Block::of(table))));
        let statics = [&class.static_references, &class.static_primitives].into_iter().filter_map(|root| root.get());
        self.nodes.extend(statics.map(Node::Object));
    }

    fn add_interpreted(&mut self, method: Link<Method>) {
        method.code.visit(self);
        method.holder.resolved.visit(self);
        constants(method).for_each(|resolved| resolved.visit(self));
    }

    fn add_static_values(&mut self, env: &Env, method: Link<Method>) {
        for field in constants(method).filter_map(|resolved| resolved.field(vm::meta::Use::GetStatic)) {
            self.add_class(field.holder);
            if let vm::Value::Object(Some(value)) = env.field(None, field) {
                self.add_near(value.get());
            }
        }
    }

    /// Adds `object` and the objects nearest to it.
    fn add_near(&mut self, object: ObjRef) {
        let (mut pending, mut budget) = (VecDeque::from([object]), NEIGHBOURS);
        while let (Some(object), 1..) = (pending.pop_front(), budget) {
            if object.size() > LARGEST_OBJECT || !self.objects.insert(object) {
                continue;
            }
            budget -= 1;
            self.nodes.push(Node::Object(object));
            let class = Class::of(object);
            self.nodes.push(Node::Block(Block::of(class)));
            // These lead to everything.
            if class != Known::Class.class() && !class.is_subtype_of(Known::ClassLoader.class()) {
                references(object, |_, next| pending.push_back(next));
            }
        }
    }
}
