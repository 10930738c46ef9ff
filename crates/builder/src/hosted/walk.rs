//! Shows the objects that the program's statics lead to, to its object replacers and field value transformers.
//!
//! Java runs during a walk, so objects are held in handles. Only the last walk writes: until then the features go on
//! seeing their own objects, as they do under GraalVM.

use classpath::{Error, Result};
use heap::ObjRef;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use vm::bindings::metadata_link;
use vm::meta::FieldFlags;
use vm::{Class, Env, Field, Handle, Kind, Known, Link, Method, Persistent, Value, link};

use super::glue::{self, Glue};
use super::schedule::prerequisites;
use crate::java::is_jdk;

/// The fields that have transformers, each with its `java.lang.reflect.Field`.
#[derive(Default)]
pub(super) struct Transformed {
    reflected: FxHashMap<Link<Field>, Persistent>,
    /// Those among them that no walk of the program's classes would meet.
    library_statics: Vec<Link<Field>>,
}

impl Transformed {
    pub(super) fn add(&mut self, field: Link<Field>, reflected: Handle) {
        if self.reflected.insert(field, Persistent::new(reflected)).is_none()
            && field.is_static()
            && is_jdk(field.holder)
        {
            self.library_statics.push(field);
        }
    }
}

pub(super) struct Walk<'s, 'a> {
    transformed: &'a Transformed,
    transform: Link<Method>,
    /// None if there is no replacer and no handler.
    replace: Option<Link<Method>>,
    writes: bool,
    /// By identity hash.
    seen: FxHashMap<i32, SmallVec<[Handle<'s>; 1]>>,
    pending: Vec<Handle<'s>>,
    /// The classes of the objects, in the order they were met.
    classes: Vec<Link<Class>>,
    known_classes: FxHashSet<Link<Class>>,
    statics_seen: FxHashSet<Link<Class>>,
}

impl<'s, 'a> Walk<'s, 'a> {
    pub(super) fn new(env: &mut Env<'s>, glue: Glue, transformed: &'a Transformed) -> Result<Self> {
        const TRANSFORM: &str = "(Ljava/lang/reflect/Field;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";
        let is_watched = glue.call(env, "ImageHeap", "isWatched", "()Z", &[])?.int() != 0;
        let replace = glue.method(env, "ImageHeap", "replace", "(Ljava/lang/Object;)Ljava/lang/Object;")?;
        let (seen, pending, classes, known_classes, statics_seen) = Default::default();
        Ok(Self {
            transformed,
            transform: glue.method(env, "ImageHeap", "transform", TRANSFORM)?,
            replace: is_watched.then_some(replace),
            writes: false,
            seen,
            pending,
            classes,
            known_classes,
            statics_seen,
        })
    }

    /// Returns the classes that have instances, apart from what the transformers will bring.
    pub(super) fn survey(mut self, env: &mut Env<'s>, roots: &[Link<Class>]) -> Result<Vec<Link<Class>>> {
        self.run(env, roots).map(|()| self.classes)
    }

    pub(super) fn rewrite(mut self, env: &mut Env<'s>, roots: &[Link<Class>]) -> Result<()> {
        if self.replace.is_none() && self.transformed.reflected.is_empty() {
            return Ok(());
        }
        self.writes = true;
        self.transformed.library_statics.iter().try_for_each(|&field| self.field(env, None, field))?;
        self.run(env, roots)
    }

    fn run(&mut self, env: &mut Env<'s>, roots: &[Link<Class>]) -> Result<()> {
        roots.iter().try_for_each(|&class| self.statics(env, class))?;
        while let Some(object) = self.pending.pop() {
            let class = object.class();
            if self.known_classes.insert(class) {
                self.classes.push(class);
                self.statics(env, class)?;
            }
            if class.is_reference_array() {
                self.elements(env, object)?;
            } else if !is_vm_internal(object.get()) {
                class.instance_fields().try_for_each(|field| self.field(env, Some(object), field))?;
            }
        }
        Ok(())
    }

    /// Of a class that stays initialized, and of those that stay with it.
    fn statics(&mut self, env: &mut Env<'s>, class: Link<Class>) -> Result<()> {
        for class in prerequisites(class).chain([class]) {
            if !is_jdk(class) && self.statics_seen.insert(class) {
                class.fields.iter().filter(|it| it.is_static()).try_for_each(|&field| self.field(env, None, field))?;
            }
        }
        Ok(())
    }

    fn elements(&mut self, env: &mut Env<'s>, array: Handle) -> Result<()> {
        for index in 0..array.length() {
            let Some(original) = env.element(array, index) else { continue };
            let replacement = self.visit(env, original)?;
            if self.writes && replacement != original {
                check_type(replacement, array.class().component.expect("an array"), "an array")?;
                env.set_element(array, index, replacement);
            }
        }
        Ok(())
    }

    fn field(&mut self, env: &mut Env<'s>, object: Option<Handle>, field: Link<Field>) -> Result<()> {
        if let Some(reflected) = self.transformed.reflected.get(&field).and_then(|it| it.get(env)) {
            if !self.writes {
                return Ok(());
            }
            self.transform(env, object, field, reflected).map_err(|throw| glue::error(env, throw))?;
        }
        if field.kind != Kind::Reference || field.flags.has(FieldFlags::INJECTED) {
            return Ok(());
        }
        let Some(original) = env.field(object, field).object() else { return Ok(()) };
        let replacement = self.visit(env, original)?;
        if self.writes && replacement != original {
            let declared = link::class_of_descriptor(env, field.holder.loader, &field.descriptor);
            check_type(replacement, declared.map_err(|throw| glue::error(env, throw))?, &format!("`{field}`"))?;
            env.set_field(object, field, replacement.into());
        }
        Ok(())
    }

    /// The Java side checks the type of the result.
    fn transform(
        &self,
        env: &mut Env,
        object: Option<Handle>,
        field: Link<Field>,
        reflected: Handle,
    ) -> vm::Result<()> {
        let original = env.boxed(field.kind, env.field(object, field))?;
        let result = env.call(self.transform, &[reflected.into(), object.into(), original.into()])?;
        let primitive = result.object().filter(|_| field.kind != Kind::Reference).and_then(|boxed| env.unboxed(boxed));
        env.set_field(object, field, primitive.map_or(result, |(_, value): (Kind, Value)| value));
        Ok(())
    }

    /// Returns what stands for `original` in the executable, and sees to it that the walk goes through that.
    fn visit(&mut self, env: &mut Env<'s>, original: Handle<'s>) -> Result<Handle<'s>> {
        let object = match self.replace {
            Some(replace) => {
                let replacement = env.call(replace, &[original.into()]).map_err(|throw| glue::error(env, throw))?;
                replacement.object().expect("the Java side refuses null")
            }
            None => original,
        };
        let alike = self.seen.entry(env.identity_hash(object)).or_default();
        if !alike.contains(&object) {
            alike.push(object);
            self.pending.push(object);
        }
        Ok(object)
    }
}

/// Classes, loaders, modules, threads and method handles lead into the VM's own workings.
pub(super) fn is_vm_internal(object: ObjRef) -> bool {
    let class = Class::of(object);
    metadata_link(object).is_some()
        || class.is_subtype_of(Known::Thread.class())
        || class.name.starts_with(b"java/lang/invoke/")
}

fn check_type(replacement: Handle, declared: Link<Class>, place: &str) -> Result<()> {
    if replacement.is_instance_of(declared) {
        return Ok(());
    }
    let cause = format!("the replacement is a `{}`, where a `{declared}` is needed", replacement.class());
    Err(Error::new(format!("cannot replace an object in {place}"), cause, "correct the object replacer"))
}
