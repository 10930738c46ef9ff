//! Takes back the initialization of the classes that the build only used, so that the executable initializes them anew.
//!
//! A class cannot be forgotten while an instance of it stays. If it was to be initialized at run time, that is an
//! error. If nothing was said of it, it stays initialized, with a warning.

use classpath::{Error, Result};
use heap::{ObjRef, ShapeKind};
use rustc_hash::FxHashSet;
use vm::bindings::{JavaField, Object, class, reference};
use vm::meta::{Block, ClassState};
use vm::{Class, Env, Field, Link, Value, World};

use super::schedule::{Choices, prerequisites};
use crate::initialize::Choice;
use crate::java::is_jdk;
use crate::nodes::{Node, path_from};
use crate::progress::Progress;

/// The fields of a `java.lang.Class` that cache what may lead to the program's objects, such as an annotation's enums.
const CACHES: [JavaField<Object>; 6] = [
    class::ANNOTATION_DATA,
    class::ANNOTATION_TYPE,
    class::CLASS_VALUE_MAP,
    class::ENUM_CONSTANT_DIRECTORY,
    class::ENUM_CONSTANTS,
    class::REFLECTION_DATA,
];

/// Returns the program's classes that stay initialized. Of the JDK's, only `of_library` are forgotten.
/// The [`CACHES`] may be kept if all of the program's classes are asked for. No Java runs meanwhile.
pub(super) fn unasked_classes(
    env: &Env,
    choice: Choices,
    of_library: &FxHashSet<Link<Class>>,
    keeps_caches: bool,
    progress: &dyn Progress,
) -> Result<Vec<Link<Class>>> {
    let mut search = Search {
        env,
        choice,
        of_library,
        keeps_caches,
        pending: vec![Node::Block(Block::of(World::link()))],
        found: Found::default(),
    };
    search.run();
    let Found { classes, kept, held, .. } = search.found;
    let roots: Vec<_> = classes.iter().copied().filter(|class| is_jdk(*class) || kept.contains(class)).collect();
    let path = |class: Link<Class>, object: ObjRef| {
        let others: Vec<_> = roots.iter().copied().filter(|&root| root != class).collect();
        format!("a `{}` is reachable:{}", Class::of(object), path_from(&others, object).1)
    };
    if let Some(&(class, object)) = held.iter().find(|&&(class, _)| choice(class) == Choice::Wait) {
        let hint = "initialize it at build time, or initialize the class of that static field at run time too";
        return Err(Error::new(
            format!("cannot leave `{class}` to be initialized at run time"),
            path(class, object),
            hint,
        ));
    }
    // The initializer of a proxy class only looks up methods.
    let mut unasked = held.iter().filter(|(class, _)| class.ancestry().all(|it| it.name != "java/lang/reflect/Proxy"));
    if let Some(&(class, object)) = unasked.next() {
        let names: String = unasked.map(|(class, _)| format!(",{class}")).collect();
        progress.warn(&format!(
            "`{class}` is initialized at build time without being asked to, since {}\n  \
             hint: if that is intended, say so: `--initialize-at-build-time={class}{names}`",
            path(class, object)
        ));
    }
    for &class in classes.iter().filter(|class| !kept.contains(class)) {
        forget(env, class, &kept, of_library);
    }
    Ok(roots.into_iter().filter(|&class| !is_jdk(class)).collect())
}

fn forget(env: &Env, class: Link<Class>, kept: &FxHashSet<Link<Class>>, of_library: &FxHashSet<Link<Class>>) {
    let runs_again = |class: Link<Class>| class.initializer.is_some() && !kept.contains(&class);
    let starts_over = match class.state() {
        ClassState::Failed => true,
        ClassState::Initialized if of_library.contains(&class) => true,
        ClassState::Initialized if !is_jdk(class) => prerequisites(class).chain([class]).any(runs_again),
        _ => return,
    };
    let is_variable = |field: &&Link<Field>| field.is_static() && (starts_over || field.constant_value == 0);
    for &field in class.fields.iter().filter(is_variable) {
        env.set_field(None, field, Value::from_bits(env, field.kind, 0));
    }
    if starts_over {
        class.set_state(ClassState::Linked);
    }
}

#[derive(Default)]
struct Found {
    blocks: FxHashSet<u32>,
    objects: FxHashSet<ObjRef>,
    classes: Vec<Link<Class>>,
    instantiated: FxHashSet<Link<Class>>,
    /// The program's classes that stay initialized.
    kept: FxHashSet<Link<Class>>,
    /// Those among them that an instance holds back, each with that instance.
    held: Vec<(Link<Class>, ObjRef)>,
}

/// Finds what an image would hold if it had the statics of only those classes that stay.
struct Search<'a> {
    env: &'a Env<'a>,
    choice: Choices<'a>,
    of_library: &'a FxHashSet<Link<Class>>,
    keeps_caches: bool,
    pending: Vec<Node>,
    found: Found,
}

impl Search<'_> {
    fn run(&mut self) {
        while let Some(node) = self.pending.pop() {
            let passed_over = match node {
                Node::Block(block) if self.found.blocks.insert(block.offset) => {
                    block.downcast::<Class>().and_then(|class| self.class(class))
                }
                Node::Object(object) if self.found.objects.insert(object) => self.object(object),
                _ => continue,
            };
            let is_followed = |next: &Node| passed_over.is_none() || next.object() != passed_over;
            node.successors(|next| self.pending.extend(Some(next).filter(is_followed)));
        }
    }

    /// Returns the statics, unless they are sure to stay.
    fn class(&mut self, class: Link<Class>) -> Option<ObjRef> {
        self.found.classes.push(class);
        if is_jdk(class) {
            return class.static_references.get().filter(|_| self.of_library.contains(&class));
        }
        if self.is_asked(class) {
            prerequisites(class).chain([class]).for_each(|class| self.keep(class));
        }
        class.static_references.get()
    }

    /// Nothing could initialize a hidden class again, such as one that holds its class data in a static field.
    fn is_asked(&self, class: Link<Class>) -> bool {
        let has_own_state = class.is_hidden() && class.initializer.is_some();
        class.is_initialized() && (has_own_state || !class.is_hidden() && (self.choice)(class) == Choice::Force)
    }

    fn keep(&mut self, class: Link<Class>) {
        if self.found.kept.insert(class) {
            self.pending.extend(class.static_references.get().map(Node::Object));
        }
    }

    /// Returns the referent, if the next collection would let go of it.
    fn object(&mut self, object: ObjRef) -> Option<ObjRef> {
        let class = Class::of(object);
        if self.found.instantiated.insert(class) {
            self.instance(class, object);
        }
        if !self.keeps_caches
            && class.name == "java/lang/Class"
            && class::METADATA.get(object).is_some_and(|class| !is_jdk(class))
        {
            let mirror = self.env.handle(object);
            CACHES.into_iter().for_each(|cache| cache.set(mirror, None));
        }
        let is_weak = matches!(class.shape.kind, ShapeKind::WeakReference | ShapeKind::PhantomReference);
        is_weak.then(|| reference::REFERENT.peek(object)).flatten()
    }

    fn instance(&mut self, class: Link<Class>, object: ObjRef) {
        // The check of the image will say what is wrong with such a class.
        let of_library = self.of_library;
        class.ancestry().filter(|class| of_library.contains(class)).for_each(|class| self.keep(class));
        if is_jdk(class) {
            return;
        }
        // One that is asked for, or that such a class needs, may not have been met yet.
        let is_asked = self.is_asked(class);
        for needed in prerequisites(class).chain([class]).filter(|it| it.initializer.is_some() && it.is_initialized()) {
            if !is_asked && !self.is_asked(needed) && !self.found.kept.contains(&needed) {
                self.found.held.push((needed, object));
            }
            self.keep(needed);
        }
    }
}
