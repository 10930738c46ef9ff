//! Decides which reads and writes an initializer may make.
//!
//! It assumes that a final field keeps its value, unless [`ReflectiveWrites`] or the audit says otherwise. That says
//! nothing of the object or array in the field, whose own reads are checked in turn.

use classfile::descriptor;
use heap::ObjRef;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::bindings::class;
use vm::link::prepared;
use vm::meta::FieldFlags;
use vm::{Class, Env, Field, Link, Method, Value};

use super::owners::Owners;
use super::private::Uses;
use super::{Reason, audit};
use crate::embed::ReflectiveWrites;

pub(super) type Verdict = Result<(), Reason>;

/// What holds of a field in every object.
#[derive(Clone, Copy, PartialEq)]
enum Nature {
    /// A run can change it, whatever object has it.
    Changing,
    Cache,
    Constant,
    /// So is all that it leads to.
    DeeplyConstant,
    Variable,
}

#[derive(Default)]
pub(super) struct Memory {
    pub(super) owners: Owners,
    /// The arrays that were loaded from where only unchanging ones are kept, each with the dimensions that do not
    /// change.
    frozen: FxHashMap<ObjRef, usize>,
    /// The objects that were reached from a deeply constant field.
    deeply_frozen: FxHashSet<ObjRef>,
    /// The static fields that were the only way to their array when their initializer ended.
    pub(super) unaliased: FxHashSet<Link<Field>>,
    pub(super) private_uses: FxHashMap<Link<Field>, Uses>,
    pub(super) reflective_writes: ReflectiveWrites,
    natures: FxHashMap<Link<Field>, Nature>,
    values: FxHashMap<Link<Class>, bool>,
}

impl Memory {
    /// Drops all that rests on addresses, and lets collection go on.
    pub(super) fn forget_objects(&mut self) {
        self.owners.forget();
        self.frozen.clear();
        self.deeply_frozen.clear();
    }

    fn nature(&mut self, field: Link<Field>) -> Nature {
        *self.natures.entry(field).or_insert_with(|| match () {
            () if jdk::resume::is_process_state(field) || audit::is_variable(field) => Nature::Changing,
            () if audit::is_cache(field) => Nature::Cache,
            () if audit::holds_constant_objects(field) => Nature::DeeplyConstant,
            () if !field.is_static() && self.reflective_writes.may_reach(field) => Nature::Variable,
            () if field.is_truly_final() || audit::is_settled(field) => Nature::Constant,
            () => Nature::Variable,
        })
    }

    fn is_value(&mut self, object: ObjRef) -> bool {
        let class = Class::of(object);
        *self.values.entry(class).or_insert_with(|| audit::is_value(class))
    }

    pub(super) fn is_own(&self, actor: Link<Class>, object: ObjRef) -> bool {
        self.owners.of(object) == Some(actor)
    }

    fn owns_field(&self, actor: Link<Class>, object: Option<ObjRef>, field: Link<Field>) -> bool {
        object.map_or(field.holder == actor, |object| self.is_own(actor, object))
    }

    pub(super) fn get(&mut self, env: &Env, actor: Link<Class>, object: Option<ObjRef>, field: Link<Field>) -> Verdict {
        if self.owns_field(actor, object, field) {
            return Ok(());
        }
        let mirrored = object.filter(|_| prepared::is_set_by_adoption(field)).and_then(|it| class::METADATA.get(it));
        if mirrored.is_some_and(|class| prepared::is_prepared(class.loader)) {
            return Err(Reason::CustomLoader);
        }
        let nature = self.nature(field);
        let value = || env.field(object.map(|object| env.handle(object)), field);
        if nature == Nature::DeeplyConstant || object.is_some_and(|object| self.deeply_frozen.contains(&object)) {
            if let Value::Object(Some(next)) = value() {
                self.deeply_frozen.insert(next.get());
            }
            return Ok(());
        }
        let in_value = object.is_some_and(|object| self.is_value(object));
        if nature == Nature::Changing || nature == Nature::Variable && !in_value && !self.uses(field).never_assigned {
            return Err(Reason::Reads(field));
        }
        if let Value::Object(Some(array)) = value()
            && field.descriptor.starts_with(b"[")
            && (in_value || nature == Nature::Cache || self.is_constant_table(field, array.class()))
        {
            self.frozen.insert(array.get(), descriptor::dimensions(&field.descriptor));
        }
        Ok(())
    }

    fn is_constant_table(&self, field: Link<Field>, array: Link<Class>) -> bool {
        if !field.is_static() {
            return field.flags.has(FieldFlags::STABLE);
        }
        audit::is_constant_table(field, array) || self.unaliased.contains(&field) && self.uses(field).only_read
    }

    fn uses(&self, field: Link<Field>) -> Uses {
        self.private_uses.get(&field).copied().unwrap_or_default()
    }

    /// What is written to an object's cache stays, even if the transaction rolls back.
    pub(super) fn put(&mut self, actor: Link<Class>, object: Option<ObjRef>, field: Link<Field>) -> Verdict {
        let is_allowed = self.owns_field(actor, object, field)
            || match self.nature(field) {
                Nature::Cache => true,
                Nature::Variable => object.is_some_and(|object| self.is_value(object)),
                Nature::Constant | Nature::DeeplyConstant | Nature::Changing => false,
            };
        if is_allowed { Ok(()) } else { Err(Reason::Writes(field)) }
    }

    pub(super) fn read_array(&self, actor: Link<Class>, array: ObjRef, method: Link<Method>) -> Verdict {
        if self.frozen.contains_key(&array) { Ok(()) } else { self.write_array(actor, array, method) }
    }

    pub(super) fn write_array(&self, actor: Link<Class>, array: ObjRef, method: Link<Method>) -> Verdict {
        if self.is_own(actor, array) || array.array_length() == 0 { Ok(()) } else { Err(Reason::SharesArray(method)) }
    }

    /// The rows of an unchanging table do not change either. An array in a field of type `Object[]` is somebody's
    /// element, and may.
    pub(super) fn follow_row(&mut self, env: &Env, table: ObjRef, index: i32) {
        if let Some(&dimensions @ 2..) = self.frozen.get(&table)
            && index.cast_unsigned() < table.array_length()
        {
            self.frozen.extend(env.element(env.handle(table), index as usize).map(|row| (row.get(), dimensions - 1)));
        }
    }

    /// Reading all the fields of an object, or all the elements of an array.
    pub(super) fn read_all(&mut self, env: &Env, actor: Link<Class>, object: ObjRef, method: Link<Method>) -> Verdict {
        if Class::of(object).is_array() {
            return self.read_array(actor, object, method);
        }
        Class::of(object).instance_fields().try_for_each(|field| self.get(env, actor, Some(object), field))
    }

    /// Passing an argument to a method that runs unchecked. A list may be the view of another, or of an array.
    pub(super) fn pass(&mut self, env: &Env, actor: Link<Class>, argument: ObjRef, method: Link<Method>) -> Verdict {
        let (mut pending, mut seen) = (vec![argument], FxHashSet::default());
        while let Some(object) = pending.pop() {
            let class = Class::of(object);
            if !(class.is_array() || audit::is_input_of_unchecked_code(class)) || !seen.insert(object) {
                continue;
            }
            self.read_all(env, actor, object, method)?;
            if class.all_interfaces().any(|it| it.name == "java/util/List") {
                let parts = class.instance_fields().map(|field| env.field(Some(env.handle(object)), field));
                pending.extend(
                    parts.filter_map(|part| if let Value::Object(Some(it)) = part { Some(it.get()) } else { None }),
                );
            }
        }
        Ok(())
    }
}
