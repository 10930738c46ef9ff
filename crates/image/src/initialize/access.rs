//! Decides which reads and writes an initializer may make.

use heap::ObjRef;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::link::prepared;
use vm::meta::FieldFlags;
use vm::{Class, Env, Field, Link, Method, Value};

use super::owners::Owners;
use super::private::Uses;
use super::{Reason, audit};

pub(super) type Verdict = Result<(), Reason>;

/// What holds of a field in every object.
#[derive(Clone, Copy, PartialEq)]
enum Nature {
    ProcessState,
    Cache,
    Constant,
    /// So is all that it leads to.
    DeeplyConstant,
    Variable,
}

#[derive(Default)]
pub(super) struct Memory {
    pub(super) owners: Owners,
    /// The arrays that were loaded from where only unchanging ones are kept.
    frozen: FxHashSet<ObjRef>,
    /// The objects that were reached from a deeply constant field.
    deeply_frozen: FxHashSet<ObjRef>,
    /// The static fields that were the only way to their array when their initializer ended.
    pub(super) unaliased: FxHashSet<Link<Field>>,
    pub(super) private_uses: FxHashMap<Link<Field>, Uses>,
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
            () if jdk::resume::is_process_state(field) => Nature::ProcessState,
            () if audit::is_cache(field) => Nature::Cache,
            () if audit::holds_constant_objects(field) => Nature::DeeplyConstant,
            () if field.is_truly_final() || audit::is_settled(field) => Nature::Constant,
            () if field.flags.has(FieldFlags::STABLE) => Nature::Cache,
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
        let mirrored = object.filter(|_| prepared::is_set_by_adoption(field)).and_then(|it| vm::links::CLASS.get(it));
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
        if nature == Nature::ProcessState || nature == Nature::Variable && !in_value && !self.uses(field).never_assigned
        {
            return Err(Reason::Reads(field));
        }
        if let Value::Object(Some(array)) = value()
            && array.class().is_array()
            && (in_value || nature == Nature::Cache || self.is_constant_table(field, array.class()))
        {
            self.frozen.insert(array.get());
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
                Nature::Constant | Nature::DeeplyConstant | Nature::ProcessState => false,
            };
        if is_allowed { Ok(()) } else { Err(Reason::Writes(field)) }
    }

    pub(super) fn read_array(&self, actor: Link<Class>, array: ObjRef, method: Link<Method>) -> Verdict {
        if self.frozen.contains(&array) { Ok(()) } else { self.write_array(actor, array, method) }
    }

    pub(super) fn write_array(&self, actor: Link<Class>, array: ObjRef, method: Link<Method>) -> Verdict {
        if self.is_own(actor, array) || array.array_length() == 0 { Ok(()) } else { Err(Reason::SharesArray(method)) }
    }

    /// The rows of an unchanging table do not change either. An array in an `Object[]` is somebody's element, and may.
    pub(super) fn follow_row(&mut self, env: &Env, table: ObjRef, index: i32) {
        let has_rows = Class::of(table).component.is_some_and(|component| component.is_array());
        if has_rows && index.cast_unsigned() < table.array_length() && self.frozen.contains(&table) {
            self.frozen.extend(env.element(env.handle(table), index as usize).map(vm::Handle::get));
        }
    }
}
