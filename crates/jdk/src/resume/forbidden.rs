//! Objects that only make sense in the process that made them.

use heap::ObjRef;
use vm::{Class, Env, Handle, JavaField, Link};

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
    rule("java/nio/DirectByteBuffer", "memory outside the heap", |_, _| true),
    rule("java/security/SecureRandom", "a source of secrets whose seed every run would share", |_, _| true),
    rule("java/util/zip/Deflater$DeflaterZStreamRef", "a compressor that was not ended", has_address),
    rule("java/util/zip/Inflater$InflaterZStreamRef", "a decompressor that was not ended", has_address),
    rule("jdk/internal/foreign/NativeMemorySegmentImpl", "memory outside the heap", has_segment_address),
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
    static FD: JavaField<i32> = JavaField::new("java/io/FileDescriptor", "fd");
    let number = FD.get(env, descriptor);
    number > libc::STDERR_FILENO && !Fd(number).is_embedded()
}

/// The library's threads that wait for the collector have done nothing yet, and start with the executable.
fn is_own_thread(env: &Env, thread: Handle) -> bool {
    static EETOP: JavaField<i64> = JavaField::new("java/lang/Thread", "eetop");
    static HOLDER: JavaField<Option<Handle>> = JavaField::new("java/lang/Thread", "holder");
    static TASK: JavaField<Option<Handle>> = JavaField::new("java/lang/Thread$FieldHolder", "task");
    const HELPERS: &[&str] = &[
        "java/lang/ref/Finalizer$FinalizerThread",
        "java/lang/ref/Reference$ReferenceHandler",
        "jdk/internal/ref/CleanerImpl",
    ];
    let task = HOLDER.get(env, thread).and_then(|holder| TASK.get(env, holder)).unwrap_or(thread);
    EETOP.get(env, thread) != 0 && !HELPERS.iter().any(|&name| task.class().name == name)
}

fn long_field(env: &Env, object: Handle, name: &str) -> i64 {
    let field = object.class().ancestry().find_map(|class| class.field_named(name));
    env.field(Some(object), field.expect("the rule's class has the field")).long()
}

fn has_address(env: &Env, stream: Handle) -> bool {
    long_field(env, stream, "address") != 0
}

fn has_segment_address(env: &Env, segment: Handle) -> bool {
    long_field(env, segment, "min") != 0
}
