//! Estimates which metadata and objects a run touches, and in what order, so that they can share a few pages.

use std::collections::VecDeque;

use classfile::bytecode::instructions;
use heap::ObjRef;
use jit::Record;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::meta::{Block, Links, SymbolIndex, Use, Visitor};
use vm::{Class, Env, Field, Global, Known, Link, Method, World};

use super::code::targets;
use crate::boot::Roots;
use crate::compile::Compilation;
use crate::nodes::{Node, references};

/// How many objects count as touched for each one that code names. A standard stream has about twenty parts.
const NEIGHBOURS: usize = 24;
/// A run touches little of a larger object, so it would only push the others apart.
const LARGEST_OBJECT: usize = 2048;

/// What is touched, with repeats.
pub(super) struct Touched {
    pub(super) by_every_run: Vec<Node>,
    /// In the order of the training runs.
    pub(super) by_training: Vec<Node>,
    /// The metadata that it takes to run the methods which are expected to. It is in no order.
    pub(super) by_prediction: Vec<Node>,
}

#[derive(Default)]
struct WorkingSet {
    nodes: Vec<Node>,
    objects: FxHashSet<ObjRef>,
    classes: FxHashSet<Link<Class>>,
    searched_classes: FxHashSet<Link<Class>>,
}

pub(super) fn working_set(env: &Env, roots: &Roots, compilation: &Compilation, searched: &[Block]) -> Touched {
    let records: FxHashMap<_, _> =
        compilation.methods.iter().map(|compiled| (compiled.method, &compiled.record)).collect();
    let mut set = WorkingSet::default();
    set.nodes.extend([Block::of(World::link()), Block::of(vm::world().boot_loader())].map(Node::Block));
    // Searches by name and for a frame's code pass through these.
    Node::Block(Block::of(World::link())).successors(|part| set.nodes.extend(part.block().map(Node::Block)));
    vm::world().meta.image_symbols.get().inspect(|index| SymbolIndex::visit(index, &mut set));
    Global::MainThread.get(env).into_iter().for_each(|thread| set.add_near(thread.get()));
    Global::ThreadIdentifiers.get(env).into_iter().for_each(|counter| set.add_near(counter.get()));
    [Known::Reference, Known::SoftReference].into_iter().for_each(|known| set.add_searched_class(known.class()));
    for &block in searched {
        set.nodes.push(Node::Block(block));
        if let Some(field) = block.downcast::<Field>() {
            set.add_searched_class(field.holder);
            set.add_static_value(env, field);
        }
        block.downcast::<Method>().into_iter().for_each(|method| set.add_searched_class(method.holder));
    }
    for method in roots.startup.iter().copied().chain(roots.main.map(|main| main.method)) {
        set.add_method(env, method, records.get(&method).copied());
    }
    if let Some(main) = roots.main {
        // The launch looks at the method's descriptor, and for an instance method searches the constructor.
        main.method.descriptor.visit(&mut set);
        if !main.method.is_static() {
            set.add_searched_class(main.class);
            set.nodes.extend(main.class.methods.values().map(|method| Node::Block(Block::of(method))));
        }
    }
    let by_every_run = std::mem::take(&mut set.nodes);

    // Adoption writes to each of these.
    let prepared = vm::world().prepared_loader.get().map(|prepared| prepared.classes).unwrap_or_default();
    set.nodes.extend(prepared.iter().filter_map(|it| it.class.mirror_root().get()).map(Node::Object));
    for &method in &compilation.trained {
        set.add_method(env, method, records.get(&method).copied());
    }
    let by_training = std::mem::take(&mut set.nodes);

    for &method in compilation.outlook.likely() {
        set.nodes.push(Node::Block(Block::of(method)));
        if !records.contains_key(&method) && !method.is_abstract() {
            set.add_interpreted(method);
        }
    }
    Touched { by_every_run, by_training, by_prediction: set.nodes }
}

/// The constants that the instructions of `method` use.
fn constants(method: Link<Method>) -> impl Iterator<Item = &'static vm::meta::Resolved> {
    let method = method.kept_by(vm::meta::Building::get());
    let indices = instructions(method.code.as_slice()).flatten().filter_map(|(_, instruction)| instruction.constant());
    indices.filter_map(move |index| method.holder.resolved.as_slice().get(usize::from(index)))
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
    fn add_method(&mut self, env: &Env, method: Link<Method>, record: Option<&Record>) {
        self.nodes.push(Node::Block(Block::of(method)));
        self.add_class(method.holder);
        match record {
            Some(record) => targets(record).for_each(|node| self.add(node)),
            None => self.add_interpreted(method),
        }
        let callees = constants(method)
            .filter_map(|resolved| resolved.method(Use::InvokeStatic).or(resolved.method(Use::InvokeVirtual)));
        // The stub that calls a native reads its metadata, and the native the fields of its class.
        for native in callees.filter(|callee| !callee.has_bytecode() && !callee.is_abstract()) {
            Method::visit(&native, self);
            self.add_searched_class(native.holder);
        }
        let statics =
            constants(method).filter_map(|resolved| resolved.field(Use::GetStatic).or(resolved.field(Use::PutStatic)));
        statics.for_each(|field| self.add_static_value(env, field));
    }

    fn add(&mut self, node: Node) {
        match node {
            Node::Block(block) if let Some(class) = block.downcast() => self.add_class(class),
            Node::Block(_) => self.nodes.push(node),
            Node::Object(object) => self.add_near(object),
        }
    }

    fn add_class(&mut self, class: Link<Class>) {
        if !self.classes.insert(class) {
            return;
        }
        self.nodes.push(Node::Block(Block::of(class)));
        self.nodes.extend(class.supertypes.0.map(|table| Node::Block(Block::of(table))));
        class
            .supertypes
            .iter()
            .filter_map(|entry| entry.methods.0)
            .for_each(|methods| self.nodes.push(Node::Block(Block::of(methods))));
        let statics = [&class.static_references, &class.static_primitives].into_iter().filter_map(|root| root.get());
        self.nodes.extend(statics.map(Node::Object));
    }

    /// The runtime finds a field by comparing names, also in the superclasses.
    fn add_searched_class(&mut self, class: Link<Class>) {
        for class in class.ancestry() {
            if self.searched_classes.insert(class) {
                self.add_class(class);
                class.name.visit(self);
                class.methods.visit(self);
                class.fields.visit(self);
                for field in &class.fields {
                    self.nodes.push(Node::Block(Block::of(*field)));
                    field.name.visit(self);
                }
            }
        }
    }

    fn add_interpreted(&mut self, method: Link<Method>) {
        Method::visit(&method, self);
        method.holder.resolved.visit(self);
        self.nodes.extend(method.holder.pool.0.map(|pool| Node::Block(Block::of(pool))));
        constants(method).for_each(|resolved| resolved.visit(self));
    }

    fn add_static_value(&mut self, env: &Env, field: Link<Field>) {
        self.add_class(field.holder);
        if field.is_static()
            && let vm::Value::Object(Some(value)) = env.field(None, field)
        {
            self.add_near(value.get());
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
            class.name.visit(self);
            // These lead to everything.
            if class != Known::Class.class() && !class.is_subtype_of(Known::ClassLoader.class()) {
                references(object, |_, next| pending.push_back(next));
            }
        }
    }
}
