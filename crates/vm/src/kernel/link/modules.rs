//! Which modules read which, and to whom packages are exported (JVMS 5.3.6).

use std::sync::atomic::Ordering;

use crate::meta::{Arena, Edge, Freed, LinkCell, Module, Package};
use crate::{HoldsLinks, Link, world};

fn lists(list: &LinkCell<Edge>, module: Link<Module>) -> bool {
    std::iter::successors(list.get(), |edge| edge.next.get()).any(|edge| edge.module == module)
}

pub fn reads(module: Link<Module>, other: Link<Module>) -> bool {
    let implied = module == other || module.name.is_none() || other == world().java_base();
    implied || (other.name.is_none() && module.has(Module::READS_UNNAMED)) || lists(&module.reads, other)
}

pub fn is_exported(package: Link<Package>, to: Link<Module>) -> bool {
    let (module, exported) = (package.module(), package.exported.load(Ordering::Relaxed));
    let wholly = module == to || module.name.is_none() || module.has(Module::OPEN) || exported & Package::TO_ALL != 0;
    wholly || (to.name.is_none() && exported & Package::TO_UNNAMED != 0) || lists(&package.exported_to, to)
}

pub fn add_reads(module: Link<Module>, other: Link<Module>) {
    if !reads(module, other) {
        add(EdgeList::Reads(module), other);
    }
}

pub fn add_exports(package: Link<Package>, to: Link<Module>) {
    if !is_exported(package, to) {
        add(EdgeList::Exports(package), to);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum EdgeList {
    Reads(Link<Module>),
    Exports(Link<Package>),
}

impl EdgeList {
    fn head(self) -> Link<LinkCell<Edge>> {
        match self {
            Self::Reads(module) => module.part(|module| &module.reads),
            Self::Exports(package) => package.part(|package| &package.exported_to),
        }
    }

    fn module(self) -> Link<Module> {
        match self {
            Self::Reads(module) => module,
            Self::Exports(package) => package.module(),
        }
    }
}

/// An edge does not keep its target loaded. It lies in the target's arena, and goes with that.
fn add(list: EdgeList, module: Link<Module>) {
    let (own, target) = (list.module().loader.arena, module.loader.arena);
    let mut fragile = super::state().fragile_edges.lock().unwrap();
    let arena = if target == Arena::PERMANENT { own } else { target };
    if arena != own {
        fragile.insert(list);
    }
    list.head().set(arena.add(Edge { module, next: LinkCell::new(list.head().get()) }));
}

pub(super) type FragileEdges = rustc_hash::FxHashSet<EdgeList>;

impl HoldsLinks for FragileEdges {
    fn forget(&mut self, freed: &Freed) {
        self.retain(|list| {
            let mut cell = list.head();
            while let Some(edge) = cell.get() {
                match edge.next.get() {
                    _ if !freed.has(edge) => cell = edge.part(|edge| &edge.next),
                    Some(next) => cell.set(next),
                    None => cell.clear(),
                }
            }
            !freed.has(list.module())
        });
    }
}
