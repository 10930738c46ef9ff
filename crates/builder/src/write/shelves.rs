//! Decides which metadata an executable stores as it is, and which it compresses until a run first touches it.
//!
//! Unpacking a piece takes several times as long as a page fault. So what a run is expected to touch stays stored: the
//! classes themselves, the methods that are expected to run, and the symbols that many classes share. The rest goes on
//! a *shelf* by the occasion that needs it, so that one occasion unpacks few pieces, and like data compresses together.
//! A wrong guess costs only time.

use classfile::access;
use rustc_hash::FxHashSet;
use vm::meta::{Block, ClassFlags, CompiledMethod, Links, Metadata, Visitor};
use vm::{Class, Field, Link, Method};

use super::graph::{BlockMap, Graph};
use super::startup::Touched;
use crate::compile::{Compilation, Outlook};
use crate::nodes::Node;

/// In the order of the image.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shelf {
    Stored,
    /// For reflection, and for linking a class that the build has not.
    Members,
    /// For the interpreter and the JIT.
    Bytecode,
    /// For walking the frames of compiled code.
    Frames,
    /// For printing a stack trace.
    Lines,
    /// For deoptimization and redefinition.
    Snapshots,
    /// For the messages of null pointers, debuggers and agents.
    Variables,
}

/// A symbol with so many links to it is likely to be wanted by any class that a run defines.
const POPULAR: u8 = 16;

/// A program that reaches no more methods uses none of the JDK's facilities that define classes.
const FEW_METHODS: usize = 1000;

#[derive(Clone, Copy, Default)]
struct Mark {
    shelf: Option<Shelf>,
    is_symbol: bool,
    links: u8,
}

struct Shelver {
    marks: BlockMap<Mark>,
    /// The blocks that are not stored.
    order: Vec<(Shelf, Block)>,
    /// Where the links that are being visited lead.
    shelf: Shelf,
}

/// The blocks to compress, in their order.
pub(super) fn cold_blocks(graph: &Graph, touched: &Touched, compilation: &Compilation) -> Vec<Block> {
    let mut shelver = Shelver { marks: BlockMap::new(graph), order: Vec::new(), shelf: Shelf::Stored };
    graph.symbols.iter().for_each(|symbol| shelver.marks[Block::of(symbol.link())].is_symbol = true);
    for node in [&touched.by_every_run, &touched.by_training, &touched.by_prediction].into_iter().flatten() {
        if let Node::Block(block) = *node {
            shelver.marks[block].shelf = Some(Shelf::Stored);
        }
    }
    let outlook = &compilation.outlook;
    let all = graph.blocks.iter().filter_map(|block| block.downcast());
    let classes = distinct(outlook.near().iter().map(|method| method.holder).chain(all));
    let methods = || classes.iter().flat_map(|class| class.methods.values());
    for class in &classes {
        shelver.put(Shelf::Stored, &class.name);
        shelver.put(Shelf::Stored, &class.interfaces);
    }
    // Initializing a class gives its constant fields their values.
    for class in distinct(outlook.likely().iter().map(|method| method.holder)) {
        if !class.is_initialized() && class.flags.has(ClassFlags::HAS_CONSTANT_FIELDS) {
            shelver.put(Shelf::Stored, &class.fields);
            class.fields.iter().for_each(|&field| _ = shelver.put_alone(Shelf::Stored, Block::of(field)));
        }
    }

    // What an owner is not to take along comes first.
    for method in methods() {
        shelver.put(Shelf::Lines, &method.info.lines);
        shelver.put(Shelf::Variables, &method.info.local_variables);
        shelver.put(Shelf::Variables, &method.info.stack_map);
    }
    let near: FxHashSet<_> = outlook.near().iter().collect();
    for code in compilation.methods.iter().filter_map(|compiled| compiled.method.compiled.get()) {
        shelver.put(Shelf::Snapshots, &code.snapshots);
        shelver.put(Shelf::Snapshots, &code.inlined);
        shelver.put_whole(if near.contains(&code.method()) { Shelf::Stored } else { Shelf::Frames }, code);
    }
    let reflected = searched(&classes, outlook);
    reflected.iter().for_each(|&class| shelver.put_members(Shelf::Stored, class));
    // Whatever the prediction lacks is interpreted, and links to the classes around it.
    let [members, bytecode] = if outlook.is_complete { [Shelf::Members, Shelf::Bytecode] } else { [Shelf::Stored; 2] };
    classes.iter().for_each(|&class| shelver.put_members(members, class));
    for class in &classes {
        shelver.put(bytecode, &class.pool);
        shelver.put(bytecode, &class.resolved);
        class.methods.iter().for_each(|method| shelver.put(bytecode, &method.code));
    }

    let Shelver { marks, mut order, .. } = shelver;
    order.retain(|&(_, block)| !marks[block].is_symbol || marks[block].links < POPULAR);
    order.sort_by_key(|&(shelf, _)| shelf);
    order.into_iter().map(|(_, block)| block).collect()
}

fn distinct(classes: impl Iterator<Item = Link<Class>>) -> Vec<Link<Class>> {
    let mut seen = FxHashSet::default();
    classes.filter(|&class| seen.insert(class)).collect()
}

/// The classes whose members a run is likely to search or to list, with their supertypes.
fn searched(classes: &[Link<Class>], outlook: &Outlook) -> Vec<Link<Class>> {
    let is_annotated = |class: Link<Class>| {
        let of_methods = class.methods.iter().map(|it| it.info.annotations);
        let all = class.fields.iter().map(|it| it.annotations).chain(of_methods).chain([class.info.annotations]);
        all.into_iter().any(|annotations| !annotations.declaration.is_empty())
    };
    // A framework looks for what is annotated. The JDK's annotations are for compilers, but a class that a run defines
    // links to its core.
    let is_large = outlook.all().len() > FEW_METHODS;
    let is_wanted = |&class: &Link<Class>| if class.loader.is_boot() { is_large } else { is_annotated(class) };
    let near = distinct(outlook.near().iter().map(|method| method.holder)).into_iter().filter(is_wanted);
    let annotations = classes.iter().copied().filter(|class| class.access & access::ANNOTATION != 0);
    distinct(
        near.chain(annotations)
            .chain(outlook.reflected.iter().copied())
            .flat_map(|class| class.ancestry().chain(class.all_interfaces())),
    )
}

impl Shelver {
    /// Returns whether the block had no shelf before.
    fn put_alone(&mut self, shelf: Shelf, block: Block) -> bool {
        let mark = &mut self.marks[block];
        mark.links = mark.links.saturating_add(1);
        let is_new = mark.shelf.is_none();
        mark.shelf.get_or_insert(shelf);
        self.order.extend((is_new && shelf != Shelf::Stored).then_some((shelf, block)));
        is_new
    }

    /// Shelves the parts that `links` lead to, other than classes and members.
    fn put(&mut self, shelf: Shelf, links: &impl Links) {
        self.shelf = shelf;
        links.visit(self);
    }

    /// Shelves a block, and its parts even if it has a shelf already.
    fn put_whole<T: Metadata>(&mut self, shelf: Shelf, link: Link<T>) {
        self.put_alone(shelf, Block::of(link));
        self.put(shelf, &*link);
    }

    fn put_members(&mut self, shelf: Shelf, class: Link<Class>) {
        self.put(shelf, &class.methods);
        self.put(shelf, &class.fields);
        self.put_whole(shelf, class.info);
        class.fields.iter().for_each(|&field| self.put_whole(shelf, field));
        class.methods.iter().for_each(|&method| _ = self.put_alone(shelf, Block::of(method)));
        class.methods.iter().for_each(|method| _ = self.put_alone(shelf, Block::of(method.info)));
        for method in &class.methods {
            self.put(shelf, &[method.name, method.descriptor, method.argument_kinds]);
            self.put(shelf, &*method.info);
        }
    }
}

impl Visitor for Shelver {
    fn link(&mut self, _: u32, target: Block) {
        let is_own =
            target.is::<Class>() || target.is::<Method>() || target.is::<Field>() || target.is::<CompiledMethod>();
        if !is_own && self.put_alone(self.shelf, target) {
            target.visit(self);
        }
    }

    fn object(&mut self, _: u32, _: heap::ObjRef) {}
}
