//! Objects that only make sense in the process that made them.

use heap::ObjRef;
use vm::bindings::{buffer, direct_byte_buffer, file_descriptor, native_library_impl, thread, thread_holder};
use vm::meta::LoaderKind;
use vm::{Class, Env, Handle, Link};

use super::initializes_at_run_time;
use crate::sys::Fd;

pub struct Forbidden {
    class: &'static str,
    /// For an error message.
    pub what: &'static str,
    test: fn(&Env, Handle) -> bool,
}

const fn rule(class: &'static str, what: &'static str, test: fn(&Env, Handle) -> bool) -> Forbidden {
    Forbidden { class, what, test }
}

const RULES: &[Forbidden] = &[
    rule("java/io/FileDescriptor", "an open file or socket", is_open),
    rule("java/lang/Thread", "a thread that was started", is_own_thread),
    rule("java/nio/DirectByteBuffer", "memory outside the heap", owns_memory),
    rule("java/security/SecureRandom", "a source of secrets whose seed every run would share", |_, _| true),
    rule("java/util/zip/Deflater$DeflaterZStreamRef", "a compressor that was not ended", has_address),
    rule("java/util/zip/Inflater$InflaterZStreamRef", "a decompressor that was not ended", has_address),
    rule("jdk/internal/foreign/NativeMemorySegmentImpl", "memory outside the heap", has_segment_address),
    rule("jdk/internal/loader/NativeLibraries$NativeLibraryImpl", "a loaded C library", is_own_library),
    rule("sun/nio/fs/NativeBuffer", "memory outside the heap", |_, _| true),
];

static OF_LATER_CLASS: Forbidden = rule("", "an instance of a class that must initialize at run time", |_, _| true);

/// The rule for instances of `class`, if there is one.
pub fn forbidden(class: Link<Class>) -> Option<&'static Forbidden> {
    let mut ancestors = class.ancestry().filter(|class| class.loader.is_boot());
    let listed = ancestors.find_map(|class| RULES.iter().find(|rule| class.name == rule.class));
    listed.or_else(|| initializes_at_run_time(class).then_some(&OF_LATER_CLASS))
}

impl Forbidden {
    pub fn applies_to(&self, env: &Env, object: ObjRef) -> bool {
        (self.test)(env, env.handle(object))
    }
}

/// The standard streams are every process's, and an image keeps embedded files open.
fn is_open(env: &Env, descriptor: Handle) -> bool {
    let number = file_descriptor::FD.get(env, descriptor);
    number > libc::STDERR_FILENO && !Fd(number).is_embedded()
}

/// The library's threads that wait for the collector have done nothing yet, and start with the executable.
fn is_own_thread(env: &Env, thread: Handle) -> bool {
    const HELPERS: &[&str] = &[
        "java/lang/ref/Finalizer$FinalizerThread",
        "java/lang/ref/Reference$ReferenceHandler",
        "jdk/internal/ref/CleanerImpl",
    ];
    let task =
        thread::HOLDER.get(env, thread).and_then(|holder| thread_holder::TASK.get(env, holder)).unwrap_or(thread);
    thread::EETOP.get(env, thread) != 0 && !HELPERS.iter().any(|&name| task.class().name == name)
}

/// The JDK's libraries are never really loaded.
fn is_own_library(env: &Env, library: Handle) -> bool {
    let loader = native_library_impl::FROM_CLASS.get(env, library).map(|class| class.as_class().loader.kind);
    matches!(loader, Some(LoaderKind::Application | LoaderKind::Custom))
}

fn long_field(env: &Env, object: Handle, name: &str) -> i64 {
    let field = object.class().ancestry().find_map(|class| class.field_named(name));
    env.field(Some(object), field.expect("the rule's class has the field")).long()
}

pub(super) fn has_capacity(env: &Env, buffer: Handle) -> bool {
    buffer::CAPACITY.get(env, buffer) != 0
}

fn owns_memory(env: &Env, buffer: Handle) -> bool {
    has_capacity(env, buffer) || direct_byte_buffer::CLEANER.get(env, buffer).is_some()
}

fn has_address(env: &Env, stream: Handle) -> bool {
    long_field(env, stream, "address") != 0
}

fn has_segment_address(env: &Env, segment: Handle) -> bool {
    long_field(env, segment, "min") != 0
}
