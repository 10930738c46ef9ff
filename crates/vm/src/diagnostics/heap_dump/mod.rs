//! Writes the heap as HPROF, the format that memory analyzers read.
//!
//! An object's identifier is its offset in the range, and a class's is that of its `Class` object. The format has no
//! place for the fields of that object, nor for the objects that a class's metadata holds. They become static fields
//! with names in angle brackets, so that an analyzer finds every path.
#![expect(unsafe_code, reason = "reads objects as bytes")]

mod hprof;

use std::fs::File;
use std::io;
use std::sync::Arc;

use abi::object::array_base;
use heap::{Collector, ObjRef};
use rustc_hash::{FxHashMap, FxHashSet};

use self::hprof::{HeapTag, Id, LARGEST_ARRAY, Tag, Writer};
use crate::bindings::class;
use crate::frame::Frame;
use crate::meta::{Arena, FieldFlags, Resolved, root_slots};
use crate::thread::{Thread, stop_the_world};
use crate::{Class, Env, Field, Kind, Known, Link, Persistent, isolate, world};

/// The serial number of the empty stack trace, which stands for where an object was allocated. Threads' traces follow.
const NO_TRACE: u32 = 1;
const NO_FRAME: u32 = u32::MAX;
const NO_LINE: i32 = -1;
const NATIVE_LINE: i32 = -3;

/// Writes every object, the dead ones too unless a full collection has just run. Returns the size of the file.
pub fn write(env: &mut Env, file: File) -> io::Result<u64> {
    stop_the_world(env, |_, threads| {
        let mut dump = Dump { out: Writer::new(file), serials: FxHashMap::default(), held: FxHashSet::default() };
        let mut classes = Vec::new();
        isolate().heap.for_each_object(|object| classes.extend(mirrored(object).map(ClassDump::of)));
        // Readers want all names before the heap.
        classes.iter().for_each(|class| dump.names(class));
        dump.traces(threads);
        classes.iter().for_each(|class| dump.class(class));
        isolate().heap.for_each_object(|object| dump.object(object));
        dump.roots(threads, &classes);
        dump.out.finish()
    })
}

impl From<Option<ObjRef>> for Id {
    fn from(object: Option<ObjRef>) -> Self {
        Self(object.map_or(0, |object| object.offset() as u64))
    }
}

impl From<ObjRef> for Id {
    fn from(object: ObjRef) -> Self {
        Some(object).into()
    }
}

impl From<Link<Class>> for Id {
    fn from(class: Link<Class>) -> Self {
        class.mirror_root().get().into()
    }
}

/// The class that an object is the `Class` of. Those of primitive types count as plain instances.
fn mirrored(object: ObjRef) -> Option<Link<Class>> {
    let class = (Class::of(object) == Known::Class.class()).then(|| class::METADATA.get(object))??;
    (!class.is_primitive() && class.mirror_root().get() == Some(object)).then_some(class)
}

/// The fields that a class declares and Java can see.
fn fields(class: Link<Class>, are_static: bool) -> impl Iterator<Item = Link<Field>> {
    let fields = class.fields.values();
    fields.filter(move |field| field.is_static() == are_static && !field.flags.has(FieldFlags::INJECTED))
}

/// In the order of an instance's record.
fn instance_fields(class: Link<Class>) -> impl Iterator<Item = Link<Field>> {
    class.ancestry().flat_map(|class| fields(class, false))
}

fn instance_size(class: Link<Class>) -> u32 {
    instance_fields(class).map(|field| size(field.kind) as u32).sum()
}

/// The format numbers the primitive types as `newarray` does.
fn basic_type(kind: Kind) -> u8 {
    if kind == Kind::Reference { 2 } else { kind as u8 }
}

fn size(kind: Kind) -> usize {
    if kind == Kind::Reference { Id::SIZE } else { kind.size() }
}

fn contents(object: ObjRef) -> &'static [u8] {
    // SAFETY: the world is stopped for as long as the dump uses them.
    unsafe { std::slice::from_raw_parts(object.address(), object.size()) }
}

/// The value at the start of `bytes`. A reference is compressed.
fn read(kind: Kind, bytes: &[u8]) -> u64 {
    let mut bits = [0; 8];
    bits[..kind.size()].copy_from_slice(&bytes[..kind.size()]);
    u64::from_le_bytes(bits)
}

fn read_field(holder: ObjRef, field: Link<Field>) -> u64 {
    read(field.kind, &contents(holder)[field.offset as usize..])
}

struct Static {
    name: Vec<u8>,
    kind: Kind,
    bits: u64,
}

struct ClassDump {
    class: Link<Class>,
    statics: Vec<Static>,
}

impl ClassDump {
    fn of(class: Link<Class>) -> Self {
        let declared = fields(class, true).map(|field| {
            let bits = field.statics().get().map_or(0, |holder| read_field(holder, field));
            Static { name: field.name.bytes().to_vec(), kind: field.kind, bits }
        });
        let mirror = class.mirror_root().get().expect("it was found by its mirror");
        let of_mirror = fields(Known::Class.class(), false)
            .filter(|field| field.kind == Kind::Reference)
            .map(|field| (field.name.to_string(), ObjRef::from_bits(read_field(mirror, field) as u32)));
        let arrays =
            [&class.static_references, &class.static_primitives].map(|root| ("statics".to_owned(), root.get()));
        let constants = class.resolved.iter().map(Resolved::object).map(|object| ("constant".to_owned(), object));
        let implied = of_mirror.chain(arrays).chain(constants).filter_map(|(name, object)| {
            Some(Static { name: format!("<{name}>").into(), kind: Kind::Reference, bits: object?.bits().into() })
        });
        Self { class, statics: declared.chain(implied).take(u16::MAX.into()).collect() }
    }
}

struct Dump {
    out: Writer,
    serials: FxHashMap<Link<Class>, u32>,
    /// The references in classes' records, which need no root of their own.
    held: FxHashSet<u32>,
}

impl Dump {
    fn names(&mut self, ClassDump { class, statics }: &ClassDump) {
        let (serial, name) = (self.serials.len() as u32 + 1, self.out.text(class.name.bytes()));
        self.serials.insert(*class, serial);
        self.out.record(Tag::LoadClass, 2, 8).u4(serial).id((*class).into()).u4(NO_TRACE).id(name);
        statics.iter().for_each(|field| _ = self.out.text(&field.name));
        fields(*class, false).for_each(|field| _ = self.out.text(field.name.bytes()));
    }

    fn traces(&mut self, threads: &[Arc<Thread>]) {
        self.out.record(Tag::Trace, 0, 12).u4(NO_TRACE).u4(0).u4(0);
        let mut last_frame = 0;
        for (thread, serial) in threads.iter().zip(1..) {
            let first_frame = last_frame + 1;
            for activation in thread.frames().flat_map(Frame::activations) {
                let method = activation.method;
                let file = method.holder.info.source_file.as_deref().unwrap_or(b"Unknown Source");
                let [name, descriptor, file] =
                    [method.name.bytes(), method.descriptor.bytes(), file].map(|text| self.out.text(text));
                let line = method.line_at(activation.bci).map_or(NO_LINE, i32::from);
                last_frame += 1;
                self.out.record(Tag::Frame, 4, 8).id(Id(last_frame)).id(name).id(descriptor).id(file);
                self.out
                    .u4(self.serials[&method.holder])
                    .u4(if method.is_native() { NATIVE_LINE } else { line } as u32);
            }
            let count = (last_frame + 1 - first_frame) as u32;
            self.out.record(Tag::Trace, count as usize, 12).u4(NO_TRACE + serial).u4(serial).u4(count);
            (first_frame..=last_frame).for_each(|frame| _ = self.out.id(Id(frame)));
        }
    }

    fn value(&mut self, kind: Kind, bits: u64) {
        match kind {
            Kind::Reference => self.out.id(ObjRef::from_bits(bits as u32).into()),
            _ => self.out.bytes(&bits.to_be_bytes()[8 - kind.size()..]),
        };
    }

    fn class(&mut self, ClassDump { class, statics }: &ClassDump) {
        let (superclass, loader) = (class.superclass.map_or_else(Id::default, Id::from), class.loader.object.get());
        self.out.heap_record(HeapTag::Class).id((*class).into()).u4(NO_TRACE).id(superclass).id(loader.into());
        // The signers, the protection domain and two reserved identifiers; later, the size of the constant pool.
        self.out.bytes(&[0; 4 * Id::SIZE]).u4(instance_size(*class)).u2(0).u2(statics.len() as u16);
        for Static { name, kind, bits } in statics {
            let name = self.out.text(name);
            self.out.id(name).u1(basic_type(*kind));
            self.value(*kind, *bits);
            self.held.extend((*kind == Kind::Reference).then_some(*bits as u32));
        }
        self.out.u2(fields(*class, false).count() as u16);
        for field in fields(*class, false) {
            let name = self.out.text(field.name.bytes());
            self.out.id(name).u1(basic_type(field.kind));
        }
    }

    fn object(&mut self, object: ObjRef) {
        let class = Class::of(object);
        if let Some(component) = class.component {
            self.array(object, component.kind);
        } else if mirrored(object).is_none() {
            self.out.heap_record(HeapTag::Instance).id(object.into()).u4(NO_TRACE);
            self.out.id(class.into()).u4(instance_size(class));
            instance_fields(class).for_each(|field| self.value(field.kind, read_field(object, field)));
        }
    }

    /// An array that is too long for the format is cut short.
    fn array(&mut self, array: ObjRef, kind: Kind) {
        let length = (array.array_length() as usize).min(LARGEST_ARRAY / size(kind));
        let tag = if kind == Kind::Reference { HeapTag::ObjectArray } else { HeapTag::PrimitiveArray };
        self.out.heap_record(tag).id(array.into()).u4(NO_TRACE).u4(length as u32);
        match kind {
            Kind::Reference => self.out.id(Class::of(array).into()),
            _ => self.out.u1(basic_type(kind)),
        };
        let elements = &contents(array)[array_base(kind.size().ilog2()) as usize..][..length * kind.size()];
        match kind.size() {
            1 => _ = self.out.bytes(elements),
            size => elements.chunks_exact(size).for_each(|element| self.value(kind, read(kind, element))),
        }
    }

    fn roots(&mut self, threads: &[Arc<Thread>], classes: &[ClassDump]) {
        threads.iter().zip(1..).for_each(|(thread, serial)| self.thread_roots(thread, serial));
        for ClassDump { class, .. } in classes.iter().filter(|dump| dump.class.arena == Arena::PERMANENT) {
            self.out.heap_record(HeapTag::ClassRoot).id((*class).into());
        }
        Persistent::visit_all(false, &mut |bits| {
            if let Some(object) = ObjRef::from_bits(*bits) {
                self.out.heap_record(HeapTag::GlobalRoot).id(object.into()).id(object.into());
            }
        });
        let slots = root_slots();
        let in_metadata = slots.objects().filter(|&(_, arena)| arena == Arena::PERMANENT).map(|(object, _)| object);
        for object in in_metadata.chain(world().globals.get()) {
            if mirrored(object).is_none() && self.held.insert(object.bits()) {
                self.out.heap_record(HeapTag::OtherRoot).id(object.into());
            }
        }
    }

    fn thread_roots(&mut self, thread: &Thread, serial: u32) {
        // A reader knows a thread only by its object.
        let Some(object) = ObjRef::from_bits(thread.reference(abi::ThreadLocal::CarrierThread)) else { return };
        self.out.heap_record(HeapTag::ThreadRoot).id(object.into()).u4(serial).u4(NO_TRACE + serial);
        let mut seen = FxHashSet::from_iter([0, object.bits()]);
        let mut root = |tag, bits: u32, depth| {
            if seen.insert(bits) {
                self.out.heap_record(tag).id(ObjRef::from_bits(bits).into()).u4(serial).u4(depth);
            }
        };
        let mut depth = 0;
        for frame in thread.frames() {
            depth += frame.activations().count() as u32;
            // Nothing says which of the inlined methods holds a reference, so the outermost stands for them all.
            frame.visit_roots(&mut |bits| root(HeapTag::FrameRoot, *bits, depth - 1));
        }
        thread.visit_roots(&mut |bits| root(HeapTag::LocalRoot, *bits, NO_FRAME));
    }
}
