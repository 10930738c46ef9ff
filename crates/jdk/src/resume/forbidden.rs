//! Objects that only make sense in the process that made them.

use heap::ObjRef;
use vm::bindings::{
    JavaClass, buffer, deflater_z_stream_ref, direct_byte_buffer, file_descriptor, inflater_z_stream_ref,
    native_buffer, native_library_impl, native_memory_segment_impl, object, secure_random, thread, thread_holder,
};
use vm::meta::LoaderKind;
use vm::{Class, Env, Handle, Link};

use super::initializes_at_run_time;
use crate::sys::Fd;

pub struct Forbidden {
    class: JavaClass,
    /// For an error message.
    pub what: &'static str,
    test: fn(&Env, Handle) -> bool,
}

const fn rule(class: JavaClass, what: &'static str, test: fn(&Env, Handle) -> bool) -> Forbidden {
    Forbidden { class, what, test }
}

const RULES: &[Forbidden] = &[
    rule(file_descriptor::CLASS, "an open file or socket", is_open),
    rule(thread::CLASS, "a thread that was started", is_own_thread),
    rule(direct_byte_buffer::CLASS, "memory outside the heap", owns_memory),
    rule(secure_random::CLASS, "a source of secrets whose seed every run would share", |_, _| true),
    rule(deflater_z_stream_ref::CLASS, "a compressor that was not ended", |env, it| {
        deflater_z_stream_ref::ADDRESS.get(env, it) != 0
    }),
    rule(inflater_z_stream_ref::CLASS, "a decompressor that was not ended", |env, it| {
        inflater_z_stream_ref::ADDRESS.get(env, it) != 0
    }),
    rule(native_memory_segment_impl::CLASS, "memory outside the heap", |env, it| {
        native_memory_segment_impl::MIN.get(env, it) != 0
    }),
    rule(native_library_impl::CLASS, "a loaded C library", is_own_library),
    rule(native_buffer::CLASS, "memory outside the heap", |_, _| true),
];

static OF_LATER_CLASS: Forbidden =
    rule(object::CLASS, "an instance of a class that must initialize at run time", |_, _| true);

/// The rule for instances of `class`, if there is one.
pub fn forbidden(class: Link<Class>) -> Option<&'static Forbidden> {
    let listed = class.ancestry().find_map(|class| RULES.iter().find(|rule| rule.class.is(class)));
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

/// The JDK's libraries have constant handles, and a build never really loads one.
fn is_own_library(env: &Env, library: Handle) -> bool {
    let loader = native_library_impl::FROM_CLASS.get(env, library).map(|class| class.as_class().loader.kind);
    matches!(loader, Some(LoaderKind::Application | LoaderKind::Custom))
}

pub(super) fn has_capacity(env: &Env, buffer: Handle) -> bool {
    buffer::CAPACITY.get(env, buffer) != 0
}

fn owns_memory(env: &Env, buffer: Handle) -> bool {
    has_capacity(env, buffer) || direct_byte_buffer::CLEANER.get(env, buffer).is_some()
}
