//! What the VM puts into the fields of an event, and its descriptions of threads and stacks.

use std::sync::atomic::Ordering::Relaxed;

use vm::bindings::{thread, thread_group, thread_holder, virtual_thread};
use vm::frame::{Activation, FrameKind};
use vm::meta::{Module, Package};
use vm::thread::Thread;
use vm::{Class, Env, Handle, Link, Loader, Method};

/// A field's value. The field's type in the schema decides how it is written.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    /// Null, or zero.
    Absent,
    /// Also a `boolean`, or the key of a constant.
    Integer(i64),
    Real(f64),
    /// A string, or a constant that consists of one.
    Text(&'a str),
    Class(Link<Class>),
    Method(Link<Method>),
    Loader(Link<Loader>),
    Module(Link<Module>),
    Package(Link<Package>),
    Thread(&'a Identity),
    Trace(&'a Trace),
    Struct(Fields<'a>),
    /// An array, already encoded.
    Array(&'a [u8]),
}

/// Values by the names of their fields, in any order. A field that is not among them is absent.
pub(super) type Fields<'a> = &'a [(&'a str, Value<'a>)];

/// Makes [`Fields`]: `fields! { gcId: id, name: "Full" }`.
macro_rules! fields {
    ($($name:ident: $value:expr),* $(,)?) => {
        &[$((stringify!($name), $crate::recorder::value::Value::from($value))),*]
    };
}

pub(super) use fields;

macro_rules! conversions {
    ($($type:ty => |$value:ident| $converted:expr;)*) => {$(
        impl<'a> From<$type> for Value<'a> {
            fn from($value: $type) -> Self {
                $converted
            }
        }
    )*};
}

conversions! {
    bool => |value| Self::Integer(value.into());
    u16 => |value| Self::Integer(value.into());
    i32 => |value| Self::Integer(value.into());
    u32 => |value| Self::Integer(value.into());
    i64 => |value| Self::Integer(value);
    u64 => |value| Self::Integer(value as i64);
    usize => |value| Self::Integer(value as i64);
    f64 => |value| Self::Real(value);
    &'a str => |value| Self::Text(value);
    &'a String => |value| Self::Text(value);
    Link<Class> => |value| Self::Class(value);
    Link<Method> => |value| Self::Method(value);
    Link<Loader> => |value| Self::Loader(value);
    Link<Module> => |value| Self::Module(value);
    Link<Package> => |value| Self::Package(value);
    &'a Identity => |value| Self::Thread(value);
    &'a Trace => |value| Self::Trace(value);
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Absent, Into::into)
    }
}

/// What a recording says of a thread. It can outlive the thread.
pub(super) struct Identity {
    /// The Java thread's id, if it has one.
    pub(super) key: i64,
    pub(super) name: String,
    pub(super) os_id: u32,
    pub(super) kind: ThreadKind,
    /// The outermost first.
    pub(super) groups: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ThreadKind {
    Platform,
    Virtual,
    /// One without a `java.lang.Thread`, such as the compiler's.
    Internal,
}

/// The keys of internal threads are beyond the ids that Java gives out.
const INTERNAL_KEYS: i64 = 1 << 48;

impl Identity {
    /// The key of the calling thread, which is the virtual one if one is mounted.
    pub(super) fn current_key(env: &Env) -> i64 {
        let id = env.current_thread().map_or(0, |object| thread::TID.get(env, object));
        if id == 0 { INTERNAL_KEYS + i64::from(env.thread().os_id.load(Relaxed)) } else { id }
    }

    pub(super) fn current(env: &Env) -> Self {
        let key = Self::current_key(env);
        match env.current_thread().filter(|_| key < INTERNAL_KEYS) {
            Some(object) => Self::of(env, object, Some(env.thread())),
            None => {
                let name = std::thread::current().name().unwrap_or("VM Thread").to_owned();
                let os_id = env.thread().os_id.load(Relaxed);
                Self { key, name, os_id, kind: ThreadKind::Internal, groups: Vec::new() }
            }
        }
    }

    /// `running` is the VM's thread for a platform thread that is alive.
    pub(super) fn of(env: &Env, object: Handle, running: Option<&Thread>) -> Self {
        let (key, name) = (thread::TID.get(env, object), env.thread_name(object));
        if virtual_thread::CLASS.is(object.class()) {
            let groups = ["system", "VirtualThreads"].map(String::from).into();
            return Self { key, name, os_id: 0, kind: ThreadKind::Virtual, groups };
        }
        let group = thread::HOLDER.get(env, object).and_then(|holder| thread_holder::GROUP.get(env, holder));
        let name_of = |group| thread_group::NAME.get(env, group).map(|name| env.string(name)).unwrap_or_default();
        let mut groups: Vec<_> =
            std::iter::successors(group, |&group| thread_group::PARENT.get(env, group)).map(name_of).collect();
        groups.reverse();
        let os_id = running.map_or(0, |thread| thread.os_id.load(Relaxed));
        Self { key, name, os_id, kind: ThreadKind::Platform, groups }
    }
}

/// How a method runs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Execution {
    Interpreted,
    Compiled,
    Inlined,
    Native,
}

impl Execution {
    /// Tools go by these names.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Interpreted => "Interpreted",
            Self::Compiled => "JIT compiled",
            Self::Inlined => "Inlined",
            Self::Native => "Native",
        }
    }
}

/// The newest frames of a stack. It holds links, so it is good only until the next safepoint.
pub(super) struct Trace {
    pub(super) frames: Vec<(Activation, Execution)>,
    pub(super) is_truncated: bool,
}

impl Trace {
    /// `thread` is the current one, or is held. The trace starts at the first method that `skips` does not refuse.
    pub(super) fn of(thread: &Thread, depth: usize, mut skips: impl FnMut(Link<Method>) -> bool) -> Self {
        let all = thread.own_frames().flat_map(|frame| {
            let mut methods = frame.activations().peekable();
            std::iter::from_fn(move || {
                let activation = methods.next()?;
                let execution = match frame.kind {
                    _ if activation.method.is_native() => Execution::Native,
                    _ if methods.peek().is_some() => Execution::Inlined,
                    FrameKind::Interpreted(_) => Execution::Interpreted,
                    _ => Execution::Compiled,
                };
                Some((activation, execution))
            })
        });
        let mut all = all.skip_while(|(activation, _)| skips(activation.method));
        let frames = all.by_ref().take(depth).collect();
        Self { frames, is_truncated: all.next().is_some() }
    }
}
