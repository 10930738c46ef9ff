//! Finds the static fields that lead to what an executable cannot hold, where that need not fail the build.

use heap::ObjRef;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::{Class, Env, Field, Global, Kind, Link, Value};

use super::schedule::Choices;
use super::walk::is_vm_internal;
use crate::initialize::Choice;
use crate::java::is_jdk;
use crate::nodes::Node;
use crate::progress::Progress;

/// No Java may run while this lives.
pub(super) struct Unfit<'a> {
    env: &'a Env<'a>,
    choice: Choices<'a>,
    /// The objects that are known to lead to no culprit.
    sound: FxHashSet<ObjRef>,
    waits: FxHashMap<Link<Class>, bool>,
}

impl<'a> Unfit<'a> {
    pub(super) fn new(env: &'a Env, choice: Choices<'a>) -> Self {
        let sound = Global::MainThread.get(env).map(vm::Handle::get).into_iter().collect();
        Self { env, choice, sound, waits: FxHashMap::default() }
    }

    /// GraalVM leaves every unread field out of an image, and libraries rely on that: Netty keeps a network interface
    /// in a class that it asks to have initialized at build time. An open world keeps such fields wherever it can.
    pub(super) fn clear_unread(
        &mut self,
        classes: &[Link<Class>],
        read: &FxHashSet<Link<Field>>,
        progress: &dyn Progress,
    ) {
        let fields = classes.iter().flat_map(|class| class.fields.values());
        for field in fields.filter(|field| !read.contains(field)) {
            if let Some(culprit) = self.culprit_in(field) {
                self.env.set_field(None, field, Value::NULL);
                progress.note(&format!(
                    "`{field}` is null in the executable, since it leads to a `{culprit}` and no reachable code reads it"
                ));
            }
        }
    }

    /// The JDK's classes that the program's code has initialized, and that cannot stay so. `CompletableFuture`, for
    /// one, holds a pool of threads.
    pub(super) fn library_classes(&mut self, initialized_before: &FxHashSet<Link<Class>>) -> FxHashSet<Link<Class>> {
        let new = initialized_in_boot_loader().filter(|class| !initialized_before.contains(class));
        new.filter(|class| class.fields.iter().any(|&field| self.culprit_in(field).is_some())).collect()
    }

    fn culprit_in(&mut self, field: Link<Field>) -> Option<Link<Class>> {
        let value = (field.is_static() && field.kind == Kind::Reference).then(|| self.env.field(None, field))?;
        self.culprit(value.object()?.get())
    }

    /// The class of an object that `root` leads to, and that an executable cannot hold.
    fn culprit(&mut self, root: ObjRef) -> Option<Link<Class>> {
        let (mut seen, mut pending) = (FxHashSet::default(), vec![root]);
        while let Some(object) = pending.pop() {
            if self.sound.contains(&object) || !seen.insert(object) {
                continue;
            }
            if self.is_culprit(object) {
                return Some(Class::of(object));
            }
            if !is_vm_internal(object) {
                Node::Object(object).successors(|next| pending.extend(next.object()));
            }
        }
        self.sound.extend(seen);
        None
    }

    fn is_culprit(&mut self, object: ObjRef) -> bool {
        let class = Class::of(object);
        let waits = || !is_jdk(class) && class.initializer.is_some() && (self.choice)(class) == Choice::Wait;
        *self.waits.entry(class).or_insert_with(waits)
            || jdk::resume::forbidden(class).is_some_and(|rule| rule.applies_to(self.env, object))
    }
}

pub(super) fn initialized_in_boot_loader() -> impl Iterator<Item = Link<Class>> {
    vm::world().boot_loader().classes.iter().filter(|class| class.loader.is_boot() && class.is_initialized())
}
