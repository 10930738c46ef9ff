//! Follows objects that already exist: their classes have instances, and their method handles have targets.

use std::sync::atomic::Ordering;

use heap::{Collector, ObjRef, ShapeKind};
use rustc_hash::FxHashSet;
use vm::bindings::{metadata_link, resolved_method_name};
use vm::{Class, Handle, Known, Link, Method, isolate};

use super::analysis::Analysis;
use super::policy::Policy;
use super::worklist::Distance;

/// The objects seen since the last collection. Seeing one twice only costs time.
#[derive(Default)]
pub(super) struct Visited {
    references: FxHashSet<u32>,
    collections: u64,
}

impl<P: Policy> Analysis<P> {
    /// Returns the target of a method handle, if the object holds one.
    pub(super) fn scan_object(&mut self, object: ObjRef, distance: Distance) -> Option<Link<Method>> {
        let class = Class::of(object);
        self.instantiate(class, distance);
        let is_handle_target = class.name == "java/lang/invoke/ResolvedMethodName";
        let method = is_handle_target.then(|| resolved_method_name::TARGET.get(object))??;
        if method.is_constructor() {
            self.instantiate(method.holder, distance);
        }
        self.call(method.holder, method, distance);
        Some(method)
    }

    /// Scans `root` and the objects that belong to it.
    pub(super) fn follow_object(&mut self, root: Handle, distance: Distance) {
        let statistics = isolate().heap.statistics();
        let collections = statistics.young_collections.count + statistics.full_collections.count;
        if std::mem::replace(&mut self.objects.collections, collections) != collections {
            self.objects.references.clear();
        }
        let mut pending = vec![root.get()];
        while let Some(object) = pending.pop() {
            if !self.objects.references.insert(object.bits()) {
                continue;
            }
            self.scan_object(object, distance);
            let class = Class::of(object);
            // Classes, loaders, modules and threads lead to everything, and references to caches.
            let is_hub = metadata_link(object).is_some() || class.is_subtype_of(Known::Thread.class());
            if !is_hub && matches!(class.shape.kind, ShapeKind::Instance | ShapeKind::ReferenceArray) {
                object.for_each_reference_slot(|slot| pending.extend(ObjRef::from_bits(slot.load(Ordering::Relaxed))));
            }
        }
    }
}
