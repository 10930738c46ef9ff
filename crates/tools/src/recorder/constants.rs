//! Encodes values, and gathers the constants that they name: classes, methods, threads, stack traces and the like.
//!
//! A constant is encoded when it is first named, so nothing here holds a link or an object. A reader keeps a constant
//! from one chunk to the next, so a key never comes to mean something else.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use classfile::mutf8;
use rustc_hash::{FxHashMap, FxHashSet};
use vm::bindings::class_loader;
use vm::meta::{Arena, MethodFlags, Module, Package};
use vm::{Class, Env, Link, Loader, Method, Symbol, world};

use super::bytes::{NULL_STRING, Put};
use super::schema::{Encoding, Schema, Type};
use super::value::{Execution, Fields, Identity, ThreadKind, Trace, Value, fields};

/// The ids below are those of the schema's types.
const FIRST_CLASS_ID: u64 = 500;

/// The key of a class, and the id of its type if it is an event or an annotation.
pub(super) fn class_id(class: Link<Class>) -> u64 {
    FIRST_CLASS_ID + u64::from(class.number)
}

/// The library's method tracer takes the class's id out of it again.
pub(super) fn method_id(method: Link<Method>) -> u64 {
    class_id(method.holder) << 16 | u64::from(method.slot)
}

/// The key of a loader, or of one of its modules or packages. Unloading may give the link to another.
fn key_in<T: 'static>(loader: Link<Loader>, link: Link<T>) -> u64 {
    let unloaded = if loader.arena == Arena::PERMANENT { 0 } else { world().meta.unloaded_classes.load(Relaxed) + 1 };
    u64::from(unloaded) << 32 | u64::from(link.offset())
}

#[derive(Default)]
struct Pool {
    count: u64,
    bytes: Vec<u8>,
}

/// A frame of a known trace: the class's number, the method's slot and the bci.
type FrameKey = (u32, u16, u16, Execution);

#[derive(Default)]
pub(super) struct Constants {
    /// Those that no segment has yet, by the id of their type.
    pools: BTreeMap<u64, Pool>,
    pending_bytes: usize,
    /// The type and key of those that have a key of their own.
    known: FxHashSet<(u64, u64)>,
    /// The keys of the others. A truncated trace ends in [`TRUNCATED`].
    texts: FxHashMap<u64, FxHashMap<Box<str>, u64>>,
    traces: FxHashMap<Box<[FrameKey]>, u64>,
    last_key: u64,
}

const TRUNCATED: FrameKey = (u32::MAX, 0, 0, Execution::Native);

impl Constants {
    pub(super) fn pending_bytes(&self) -> usize {
        self.pending_bytes
    }

    /// Adds a constant whose value is encoded.
    pub(super) fn add(&mut self, type_id: u64, key: u64, value: &[u8]) {
        let pool = self.pools.entry(type_id).or_default();
        pool.count += 1;
        pool.bytes.number(key);
        pool.bytes.extend(value);
        self.pending_bytes += value.len() + size_of_val(&key);
    }

    /// The pools of a [`Segment`](super::chunk::Segment).
    pub(super) fn take_pools(&mut self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(std::mem::take(&mut self.pending_bytes));
        if !self.pools.is_empty() {
            bytes.number(self.pools.len() as u64);
        }
        for (type_id, pool) in std::mem::take(&mut self.pools) {
            bytes.number(type_id);
            bytes.number(pool.count);
            bytes.extend(pool.bytes);
        }
        bytes
    }

    /// Has each constant added again when it is next named.
    pub(super) fn forget(&mut self) {
        *self = Self { last_key: self.last_key, ..Self::default() };
    }
}

/// It reaches no safepoint.
pub(super) struct Encoder<'a, 's> {
    pub(super) env: &'a Env<'s>,
    pub(super) schema: &'a Schema,
    pub(super) constants: &'a mut Constants,
}

impl Encoder<'_, '_> {
    /// Appends the fields of `layout`. Each takes the first value of its name.
    pub(super) fn put_fields(&mut self, out: &mut Vec<u8>, layout: &Type, values: &[Fields]) {
        for field in &layout.fields {
            let value = values.iter().copied().flatten().find(|(name, _)| name.trim_start_matches("r#") == field.name);
            self.put(out, field.encoding, value.map_or(Value::Absent, |&(_, value)| value));
        }
    }

    fn put(&mut self, out: &mut Vec<u8>, encoding: Encoding, value: Value) {
        let integer = if let Value::Integer(integer) = value { integer as u64 } else { 0 };
        let real = if let Value::Real(real) = value { real } else { 0.0 };
        match (encoding, value) {
            (Encoding::Byte, _) => out.push(integer as u8),
            (Encoding::Integer(bits), _) => out.number(integer & u64::MAX >> (64 - bits)),
            (Encoding::Float, _) => out.extend((real as f32).to_be_bytes()),
            (Encoding::Double, _) => out.extend(real.to_be_bytes()),
            (Encoding::String, Value::Text(text)) => out.text(text),
            (Encoding::String, _) => out.push(NULL_STRING),
            (Encoding::Constant(index), _) => out.number(self.key(self.schema.at(index), value)),
            (Encoding::Struct(index), Value::Struct(values)) => self.put_fields(out, self.schema.at(index), &[values]),
            (Encoding::Struct(index), _) => self.put_fields(out, self.schema.at(index), &[]),
            (Encoding::Array, Value::Array(bytes)) => out.extend(bytes),
            (Encoding::Array, _) => out.number(0),
        }
    }

    /// The key of a value as a constant of the type that has this name.
    pub(super) fn key_as(&mut self, type_name: &str, value: Value) -> u64 {
        self.schema.named(type_name).map_or(0, |layout| self.key(layout, value))
    }

    /// Zero stands for null.
    fn key(&mut self, layout: &Type, value: Value) -> u64 {
        let key = match value {
            Value::Integer(key) => return key as u64,
            Value::Text(text) => {
                let values: Vec<_> = layout.fields.iter().map(|field| (field.name.as_str(), value)).collect();
                return self.key_by_text(layout, text, &values);
            }
            Value::Trace(trace) => return self.trace_key(layout, trace),
            Value::Class(class) => class_id(class),
            Value::Method(method) => method_id(method),
            Value::Loader(loader) => key_in(loader, loader),
            Value::Module(module) => key_in(module.loader, module),
            Value::Package(package) => key_in(package.module().loader, package),
            Value::Thread(identity) => identity.key as u64,
            Value::Absent | Value::Real(_) | Value::Struct(_) | Value::Array(_) => return 0,
        };
        if self.constants.known.insert((layout.id, key)) {
            self.describe(layout, key, value);
        }
        key
    }

    fn define(&mut self, layout: &Type, key: u64, values: Fields) {
        let mut bytes = Vec::new();
        self.put_fields(&mut bytes, layout, &[values]);
        self.constants.add(layout.id, key, &bytes);
    }

    fn new_key(&mut self) -> u64 {
        self.constants.last_key += 1;
        self.constants.last_key
    }

    fn key_by_text(&mut self, layout: &Type, text: &str, values: Fields) -> u64 {
        if let Some(&key) = self.constants.texts.get(&layout.id).and_then(|keys| keys.get(text)) {
            return key;
        }
        let key = self.new_key();
        self.constants.texts.entry(layout.id).or_default().insert(text.into(), key);
        self.define(layout, key, values);
        key
    }

    fn describe(&mut self, layout: &Type, key: u64, value: Value) {
        let text = |symbol: Symbol| mutf8::to_str(&symbol).into_owned();
        match value {
            Value::Class(class) => {
                let name = if class.element().is_hidden() { class.java_name() } else { text(class.name) };
                let package = Some(class.package).filter(|it| !it.name.is_empty() && !class.element().is_primitive());
                let (modifiers, hidden) = (vm::link::modifiers(class), class.is_hidden());
                self.define(
                    layout,
                    key,
                    fields! { classLoader: class.loader, name: &name, package: package, modifiers: modifiers, hidden: hidden },
                );
            }
            Value::Method(method) => {
                let (name, descriptor) = (text(method.name), text(method.descriptor));
                let values = fields! {
                    r#type: method.holder,
                    name: &name,
                    descriptor: &descriptor,
                    modifiers: method.access,
                    hidden: method.flags.has(MethodFlags::HIDDEN),
                };
                self.define(layout, key, values);
            }
            Value::Loader(loader) => {
                let object = loader.object.get().map(|object| self.env.handle(object));
                let name = object.and_then(|it| class_loader::NAME.get(self.env, it)).map(|it| self.env.string(it));
                let name = if loader.is_boot() { Some("bootstrap") } else { name.as_deref() };
                self.define(layout, key, fields! { r#type: object.map(|object| object.class()), name: name });
            }
            Value::Module(module) => self.describe_module(layout, key, module),
            Value::Package(package) => {
                let (name, module) = (text(package.name), package.module());
                let exported = module.name.is_none() || package.exported.load(Relaxed) & Package::TO_ALL != 0;
                self.define(layout, key, fields! { name: &name, module: module, exported: exported });
            }
            Value::Thread(identity) => self.describe_thread(layout, identity),
            _ => unreachable!("only these have a key of their own"),
        }
    }

    fn describe_module(&mut self, layout: &Type, key: u64, module: Link<Module>) {
        let name = module.name.map(|name| mutf8::to_str(&name).into_owned());
        let [version, location] = [&module.version, &module.location]
            .map(|text| text.get().map(|text| mutf8::to_str(text.as_slice()).into_owned()));
        let values = fields! {
            name: name.as_ref(),
            version: version.as_ref(),
            location: location.as_ref(),
            classLoader: module.loader,
        };
        self.define(layout, key, values);
    }

    fn describe_thread(&mut self, layout: &Type, Identity { key, name, os_id, kind, groups }: &Identity) {
        let group = self.schema.named("jdk.types.ThreadGroup").map(|layout| {
            let add = |parent: u64, name: &String| {
                self.key_by_text(layout, &format!("{parent} {name}"), fields! { parent: parent, name: name })
            };
            groups.iter().fold(0, add)
        });
        let (is_virtual, is_java) = (*kind == ThreadKind::Virtual, *kind != ThreadKind::Internal);
        let values = fields! {
            osName: (!is_virtual).then_some(name),
            osThreadId: *os_id,
            javaName: is_java.then_some(name),
            javaThreadId: is_java.then_some(*key),
            group: group,
            r#virtual: is_virtual,
        };
        self.define(layout, *key as u64, values);
    }

    fn trace_key(&mut self, layout: &Type, trace: &Trace) -> u64 {
        let frames = trace.frames.iter().map(|(at, how)| (at.method.holder.number, at.method.slot, at.bci, *how));
        let frames: Vec<FrameKey> = frames.chain(trace.is_truncated.then_some(TRUNCATED)).collect();
        let frame_layout = self.schema.named("jdk.types.StackFrame");
        let Some(frame_layout) = frame_layout.filter(|_| !trace.frames.is_empty()) else { return 0 };
        if let Some(&key) = self.constants.traces.get(&frames[..]) {
            return key;
        }
        let (key, mut array) = (self.new_key(), Vec::new());
        self.constants.traces.insert(frames.into(), key);
        array.number(trace.frames.len() as u64);
        for (at, execution) in &trace.frames {
            let line = at.method.line_at(at.bci).map_or(-1, i32::from);
            let values =
                fields! { method: at.method, lineNumber: line, bytecodeIndex: at.bci, r#type: execution.name() };
            self.put_fields(&mut array, frame_layout, &[values]);
        }
        self.define(layout, key, fields! { truncated: trace.is_truncated, frames: Value::Array(&array) });
        key
    }
}
