//! How packets name objects, types, members and locations, and carry values.
//!
//! An object's identifier is a number that is never used again. It keeps the object alive only while the debugger has
//! disabled its collection, or has suspended the whole VM. A type has the identifier of its `Class`, and a member that
//! of its type with its slot below.

use std::sync::MutexGuard;
use std::sync::atomic::Ordering::SeqCst;

use classfile::{Bci, bytecode, descriptor};
use rustc_hash::{FxHashMap, FxHashSet};
use vm::bindings::thread_group;
use vm::frame::Activation;
use vm::meta::{ClassState, FieldFlags, Freed};
use vm::{Class, Env, Field, Handle, HoldsLinks, Kind, Known, Link, Method, Persistent, Value};

use super::debugger;
use super::wire::{Error, Input, Outcome, Output, require};

/// A member's identifier has one more than its slot in so many bits.
const SLOT_BITS: u32 = 20;

struct Entry {
    weak: Persistent,
    strong: Option<Persistent>,
    hash: i32,
    /// How often its collection is disabled.
    pins: u32,
    /// How often it was sent and not disposed of.
    uses: i64,
}

#[derive(Default)]
pub(super) struct Objects {
    by_id: FxHashMap<u64, Entry>,
    by_hash: FxHashMap<i32, Vec<u64>>,
    last_id: u64,
    pins_all: bool,
    /// How many entries were left when those of collected objects were last dropped.
    survivors: usize,
    /// The types that the debugger has heard of, and the signatures of those that have been unloaded since.
    types: FxHashSet<Link<Class>>,
    unloaded: Vec<String>,
}

impl HoldsLinks for Objects {
    fn forget(&mut self, freed: &Freed) {
        let unloaded = self.types.extract_if(|&class| freed.has(class));
        self.unloaded.extend(unloaded.filter(|class| !class.is_array()).map(signature));
        if !self.unloaded.is_empty() {
            debugger().needs_attention.store(true, SeqCst);
        }
    }
}

fn objects() -> MutexGuard<'static, Objects> {
    debugger().objects.lock().unwrap()
}

impl Entry {
    fn keep_alive(&mut self, env: &Env, pins_all: bool) {
        self.strong = (pins_all || self.pins > 0).then(|| self.weak.get(env)).flatten().map(Persistent::new);
    }
}

impl Objects {
    fn id_of(&mut self, env: &Env, object: Handle) -> u64 {
        let hash = env.identity_hash(object);
        let is_it = |id: &u64| self.by_id[id].weak.get(env) == Some(object);
        let id = self.by_hash.get(&hash).and_then(|ids| ids.iter().copied().find(is_it)).unwrap_or_else(|| {
            self.last_id += 1;
            let strong = self.pins_all.then(|| Persistent::new(object));
            self.by_id.insert(self.last_id, Entry { weak: Persistent::weak(object), strong, hash, pins: 0, uses: 0 });
            self.by_hash.entry(hash).or_default().push(self.last_id);
            self.last_id
        });
        self.by_id.entry(id).and_modify(|entry| entry.uses += 1);
        if self.by_id.len() > 2 * self.survivors + 1024 {
            let dead = self.by_id.iter().filter(|(_, entry)| entry.weak.get(env).is_none()).map(|(&id, _)| id);
            dead.collect::<Vec<_>>().into_iter().for_each(|id| self.remove(id));
            self.survivors = self.by_id.len();
        }
        id
    }

    fn remove(&mut self, id: u64) {
        let Some(Entry { hash, .. }) = self.by_id.remove(&id) else { return };
        let ids = self.by_hash.entry(hash).or_default();
        ids.retain(|&other| other != id);
        if ids.is_empty() {
            self.by_hash.remove(&hash);
        }
    }
}

pub(super) fn find<'s>(env: &Env<'s>, id: u64) -> Option<Handle<'s>> {
    objects().by_id.get(&id)?.weak.get(env)
}

/// Disables an object's collection once more, or once less.
pub(super) fn pin(env: &Env, id: u64, change: i32) {
    let Objects { by_id, pins_all, .. } = &mut *objects();
    if let Some(entry) = by_id.get_mut(&id) {
        entry.pins = entry.pins.saturating_add_signed(change);
        entry.keep_alive(env, *pins_all);
    }
}

pub(super) fn pin_all(env: &mut Env, pins_all: bool) {
    let mut objects = objects();
    if std::mem::replace(&mut objects.pins_all, pins_all) != pins_all {
        objects.by_id.values_mut().for_each(|entry| env.scope(|env| entry.keep_alive(env, pins_all)));
    }
}

pub(super) fn dispose(id: u64, uses: i32) {
    let mut objects = objects();
    let Some(entry) = objects.by_id.get_mut(&id) else { return };
    entry.uses -= i64::from(uses);
    if entry.uses <= 0 {
        objects.remove(id);
    }
}

pub(super) fn clear() {
    let mut objects = objects();
    *objects = Objects { last_id: objects.last_id, ..Objects::default() };
}

pub(super) fn has_unloaded() -> bool {
    !objects().unloaded.is_empty()
}

pub(super) fn take_unloaded() -> Vec<String> {
    std::mem::take(&mut objects().unloaded)
}

/// A descriptor. That of a hidden class has a dot before its suffix.
pub(super) fn signature(class: Link<Class>) -> String {
    let mut name = class.name.to_string();
    if let Some(plus) = name.rfind('+').filter(|_| class.element().is_hidden()) {
        name.replace_range(plus..=plus, ".");
    }
    match class.kind {
        Kind::Reference if class.is_array() => name,
        Kind::Reference => format!("L{name};"),
        primitive => char::from(primitive.letter()).to_string(),
    }
}

/// A debugger sees a class only from then on.
pub(super) fn is_prepared(class: Link<Class>) -> bool {
    class.is_array() || class.state() != ClassState::Loaded
}

/// The bits of `ClassStatus`: verified, prepared, initialized and failed.
pub(super) fn status(class: Link<Class>) -> i32 {
    match class.state() {
        _ if class.is_array() || class.is_primitive() => 0,
        ClassState::Loaded => 0,
        ClassState::Linked | ClassState::Initializing => 1 | 2,
        ClassState::Initialized => 1 | 2 | 4,
        ClassState::Failed => 1 | 2 | 8,
    }
}

/// Whether a variable of the declared type may hold an instance of `class`. It goes by names, and so loads nothing.
pub(super) fn fits(class: Link<Class>, declared: &[u8]) -> bool {
    match (declared.strip_prefix(b"["), descriptor::class_name(declared)) {
        (Some(element), _) => class.component.is_some_and(|component| fits(component, element)),
        _ if class.is_primitive() => declared == [class.kind.letter()],
        (None, name) => class.ancestry().chain(class.all_interfaces()).any(|it| Some(it.name.bytes()) == name),
    }
}

/// A value with the type that [`Value`] forgets.
#[derive(Clone, Copy)]
pub(super) struct Typed<'s>(pub(super) Kind, pub(super) Value<'s>);

impl<'s> Typed<'s> {
    /// The value, if a variable of the declared type may hold it.
    pub(super) fn as_a(self, declared: &[u8]) -> Outcome<Value<'s>> {
        let is_right = self.0 == Kind::of(declared)
            && !matches!(self.1, Value::Object(Some(object)) if !fits(object.class(), declared));
        require(is_right, Error::TypeMismatch).map(|()| self.1)
    }
}

/// A value on its way to another thread.
pub(super) enum Kept {
    Primitive(Kind, u64),
    Object(Option<Persistent>),
}

impl Kept {
    pub(super) fn new(Typed(kind, value): Typed) -> Self {
        match value {
            Value::Object(object) => Self::Object(object.map(Persistent::new)),
            _ => Self::Primitive(kind, value.bits()),
        }
    }

    pub(super) fn get<'s>(&self, env: &Env<'s>) -> Value<'s> {
        match self {
            &Self::Primitive(kind, bits) => Value::from_bits(env, kind, bits),
            Self::Object(object) => object.as_ref().and_then(|object| object.get(env)).into(),
        }
    }
}

pub(super) fn kind_of_tag(tag: u8) -> Outcome<Kind> {
    Kind::from_letter(tag).or(b"stglc".contains(&tag).then_some(Kind::Reference)).ok_or(Error::InvalidTag)
}

fn tag_of(class: Link<Class>) -> u8 {
    let known = [(Known::String, b's'), (Known::Class, b'c'), (Known::Thread, b't'), (Known::ClassLoader, b'l')];
    match known.into_iter().find(|(known, _)| class.is_subtype_of(known.class())) {
        Some((_, tag)) => tag,
        None if class.is_array() => b'[',
        None if thread_group::CLASS.is_supertype_of(class) => b'g',
        None => b'L',
    }
}

impl Input<'_> {
    pub(super) fn nullable<'s>(&mut self, env: &Env<'s>) -> Outcome<Option<Handle<'s>>> {
        let id = self.long()?;
        (id != 0).then(|| find(env, id).ok_or(Error::InvalidObject)).transpose()
    }

    pub(super) fn object<'s>(&mut self, env: &Env<'s>) -> Outcome<Handle<'s>> {
        self.nullable(env)?.ok_or(Error::InvalidObject)
    }

    /// An object whose class passes the test, or else `error`.
    pub(super) fn object_where<'s>(
        &mut self,
        env: &Env<'s>,
        test: impl Fn(Link<Class>) -> bool,
        error: Error,
    ) -> Outcome<Handle<'s>> {
        self.object(env).and_then(|object| require(test(object.class()), error).map(|()| object))
    }

    pub(super) fn thread<'s>(&mut self, env: &Env<'s>) -> Outcome<Handle<'s>> {
        self.object_where(env, |class| class.is_subtype_of(Known::Thread.class()), Error::InvalidThread)
    }

    /// It stays loaded as long as the present handles.
    pub(super) fn nullable_class(&mut self, env: &Env) -> Outcome<Option<Link<Class>>> {
        self.nullable(env)?.map(|mirror| mirrored(mirror).ok_or(Error::InvalidClass)).transpose()
    }

    pub(super) fn class(&mut self, env: &Env) -> Outcome<Link<Class>> {
        self.nullable_class(env)?.ok_or(Error::InvalidObject)
    }

    fn member(&mut self, env: &Env) -> Outcome<Option<(Link<Class>, usize)>> {
        let id = self.long()?;
        let class = find(env, id >> SLOT_BITS).and_then(mirrored).filter(|&class| is_prepared(class));
        Ok(class.zip((id as usize % (1 << SLOT_BITS)).checked_sub(1)))
    }

    /// Its current version.
    pub(super) fn method(&mut self, env: &Env) -> Outcome<Link<Method>> {
        let method = self.member(env)?.and_then(|(class, slot)| class.methods.get(slot).copied());
        method.map(|method| method.current()).ok_or(Error::InvalidMethod)
    }

    pub(super) fn field(&mut self, env: &Env) -> Outcome<Link<Field>> {
        let field = self.member(env)?.and_then(|(class, slot)| class.fields.get(slot).copied());
        field.filter(|field| !field.flags.has(FieldFlags::INJECTED)).ok_or(Error::InvalidField)
    }

    /// The start of an instruction.
    pub(super) fn location(&mut self, env: &Env) -> Outcome<Activation> {
        let (_, _, method, index) = (self.byte()?, self.class(env)?, self.method(env)?, self.long()?);
        let bci = u16::try_from(index).map_err(|_| Error::InvalidLocation)?;
        // A method that the runtime implements in the place of its bytecode never gets there.
        let is_replaced = method.code.is_empty() && !method.is_native() && !method.is_abstract();
        let is_start = bytecode::instructions(&method.code).flatten().any(|(at, _)| at == Bci(bci));
        require(is_start || is_replaced, Error::InvalidLocation).map(|()| Activation { method, bci })
    }

    pub(super) fn untagged<'s>(&mut self, env: &Env<'s>, kind: Kind) -> Outcome<Typed<'s>> {
        let value = match kind {
            Kind::Reference => self.nullable(env)?.into(),
            Kind::Boolean => self.boolean()?.into(),
            Kind::Byte => (self.byte()? as i8).into(),
            Kind::Short => (self.bits(2)? as i16).into(),
            _ => Value::from_bits(env, kind, self.bits(kind.size())?),
        };
        Ok(Typed(kind, value))
    }

    pub(super) fn value<'s>(&mut self, env: &Env<'s>) -> Outcome<Typed<'s>> {
        let kind = kind_of_tag(self.byte()?)?;
        self.untagged(env, kind)
    }
}

fn mirrored(object: Handle) -> Option<Link<Class>> {
    (object.class() == Known::Class.class()).then(|| vm::bindings::class::METADATA.get(object.get()))?
}

fn class_id(env: &Env, class: Link<Class>) -> u64 {
    let mut objects = objects();
    objects.types.insert(class);
    objects.id_of(env, env.mirror(class))
}

impl Output {
    pub(super) fn object<'v>(&mut self, env: &Env, object: impl Into<Option<Handle<'v>>>) -> &mut Self {
        self.long(object.into().map_or(0, |object| objects().id_of(env, object)))
    }

    pub(super) fn tagged<'v>(&mut self, env: &Env, object: impl Into<Option<Handle<'v>>>) -> &mut Self {
        let object = object.into();
        self.byte(object.map_or(b'L', |object| tag_of(object.class()))).object(env, object)
    }

    pub(super) fn class(&mut self, env: &Env, class: impl Into<Option<Link<Class>>>) -> &mut Self {
        self.long(class.into().map_or(0, |class| class_id(env, class)))
    }

    /// A class after its `TypeTag`.
    pub(super) fn tagged_class(&mut self, env: &Env, class: Link<Class>) -> &mut Self {
        self.byte(if class.is_array() { 3 } else { 1 + u8::from(class.is_interface()) }).class(env, class)
    }

    /// An obsolete version is zero.
    pub(super) fn method(&mut self, env: &Env, method: Link<Method>) -> &mut Self {
        let id = class_id(env, method.holder) << SLOT_BITS | (u64::from(method.slot) + 1);
        self.long(if method.is_obsolete() { 0 } else { id })
    }

    pub(super) fn field(&mut self, env: &Env, field: Link<Field>) -> &mut Self {
        self.long(class_id(env, field.holder) << SLOT_BITS | (u64::from(field.slot) + 1))
    }

    pub(super) fn location(&mut self, env: &Env, at: impl Into<Option<Activation>>) -> &mut Self {
        let Some(Activation { method, bci }) = at.into() else { return self.byte(1).long(0).long(0).long(0) };
        let index = if method.is_native() { u64::MAX } else { bci.into() };
        self.tagged_class(env, method.holder).method(env, method).long(index)
    }

    pub(super) fn value(&mut self, env: &Env, Typed(kind, value): Typed) -> &mut Self {
        match value {
            Value::Object(object) => self.tagged(env, object),
            _ => self.byte(kind.letter()).bits(value.bits(), kind.size()),
        }
    }
}
