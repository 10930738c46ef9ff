//! Takes a call from C to a method that has `@CEntryPoint`.
//!
//! A library exports a thunk for each, which comes here with its number. A function pointer is a [`Callback`] that does
//! the same. The build has given each method a bridge with only primitive parameters, which applies its exception
//! handler.

#![expect(unsafe_code, reason = "reads the arguments that C passed")]

use std::ptr;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{LazyLock, OnceLock};

use image_format::entry_points::{Action, EntryPoint};
use jdk::attachment::{self, Stay};
use target::host::c_abi::{Assigner, Callback, Incoming, Location};
use vm::bindings::class_loader;
use vm::thread::Thread;
use vm::{Env, Handle, Isolate, Kind, Link, Method, Natives, Result, Symbol, natives};

use super::c_api::status;
use super::{Request, address, at};
use crate::isolates;

struct Entry {
    point: EntryPoint<'static>,
    parameters: Vec<(Kind, Location)>,
    result: Location,
    pointer: OnceLock<Option<Callback>>,
}

impl Entry {
    fn new(point: EntryPoint<'static>) -> Self {
        let (parameters, result) = point.descriptor[1..].split_once(')').expect("a method's descriptor");
        let (mut assigner, is_float) = (Assigner::default(), |letter| matches!(letter, b'F' | b'D'));
        let place = |letter| (Kind::from_letter(letter).expect("a primitive"), assigner.next(is_float(letter)));
        let result = Location::of_result(result.bytes().any(is_float));
        Self { point, parameters: parameters.bytes().map(place).collect(), result, pointer: OnceLock::new() }
    }
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let program = isolates::program().unwrap_or_else(|error| vm::fatal(&error.to_string()));
    EntryPoint::all(program.settings.entry_points.as_deref().unwrap_or_default()).map(Entry::new).collect()
});

/// By the number of an entry, the offset of its bridge once that can be called, or zero. The system class loader has
/// those classes, so they are never unloaded.
struct Bridges(Vec<AtomicU32>);

impl Default for Bridges {
    fn default() -> Self {
        Self(ENTRIES.iter().map(|_| AtomicU32::new(0)).collect())
    }
}

impl vm::Component for Bridges {}

/// # Safety
/// C has called entry point `number` as its header declares.
pub unsafe extern "C" fn enter(number: usize, incoming: &mut Incoming) {
    let entry = &ENTRIES[number];
    // SAFETY: by the contract.
    let result = unsafe {
        let mut word = |index: usize| incoming.argument(entry.parameters[index].1) as usize;
        let attach = |isolate, stay| at(isolate).and_then(|isolate| attachment::attach(isolate, stay));
        match entry.point.action {
            Action::CallInThread(index) => call(at(word(index)), number, entry, incoming),
            Action::CallInIsolate(index) => call(attach(word(index), Stay::Implicit), number, entry, incoming),
            Action::Create { returns_isolate } => create(returns_isolate) as u64,
            Action::Attach(index) => address(attach(word(index), Stay::Asked)) as u64,
            Action::CurrentThread(index) => address(at(word(index)).and_then(Isolate::own_thread)) as u64,
            Action::IsolateOf(index) => address(at::<Thread>(word(index)).map(|thread| thread.isolate)) as u64,
            Action::Detach(index) => status(attachment::detach(ptr::with_exposed_provenance(word(index)))) as u64,
            Action::TearDown(index) => status(isolates::tear_down(word(index))) as u64,
        }
    };
    *incoming.registers.at(entry.result) = result;
}

#[cold]
fn create(returns_isolate: bool) -> usize {
    let created = isolates::create(Request::default(), Stay::Asked).inspect_err(|error| eprintln!("error: {error}"));
    let thread = created.ok().map(|(thread, _)| thread);
    if returns_isolate { address(thread.map(|thread| thread.isolate)) } else { address(thread) }
}

/// An exception that no handler takes is reported as an uncaught one, and C gets zero.
///
/// # Safety
/// As for [`enter`].
#[inline(always)]
unsafe fn call(thread: Option<&'static Thread>, number: usize, entry: &Entry, incoming: &mut Incoming) -> u64 {
    let Some(thread) = thread.filter(|thread| thread.is_own()) else { refuse(entry) };
    let mut call = |env: &mut Env| {
        let known = &env.isolate().state::<Bridges>().0[number];
        // SAFETY: only `find_bridge` sets it, and the arguments are those of the method's descriptor.
        unsafe {
            let bridge = Link::from_offset(known.load(Acquire)).map_or_else(|| find_bridge(env, entry, known), Ok)?;
            for (index, &(kind, location)) in entry.parameters.iter().enumerate() {
                thread.set_argument(index, jdk::from_c(kind, incoming.argument(location)));
            }
            env.call_with_arguments_in_place(bridge)
        }
    };
    // SAFETY: the thread is this one, and runs C.
    unsafe { jdk::call_in(thread, |env| call(env).unwrap_or_else(|throw| report(env, throw))) }
}

#[cold]
fn refuse(entry: &Entry) -> ! {
    let failure = format!("cannot call `{}.{}`", entry.point.class.replace('/', "."), entry.point.method);
    let cause = "its isolate or thread is null, or the thread is another's";
    vm::fatal(
        &classpath::Error::new(failure, cause, "pass what `graal_attach_thread` gives the calling thread").to_string(),
    )
}

#[cold]
fn find_bridge(env: &mut Env, Entry { point, .. }: &Entry, known: &AtomicU32) -> Result<Link<Method>> {
    let loader = class_loader::GET_SYSTEM_CLASS_LOADER.call(env, &[])?.object();
    let class = env.load_class(vm::link::loader_of(env, loader), Symbol::new(point.class))?;
    env.initialize(class)?;
    let bridge = env.method(class, point.method, point.descriptor)?;
    // Its initializer may be what has called C.
    if class.is_initialized() {
        known.store(bridge.offset(), Release);
    }
    Ok(bridge)
}

#[cold]
fn report(env: &mut Env, throw: vm::Throw) -> u64 {
    let exception = env.catch(throw);
    vm::thread::report_uncaught(env, exception);
    0
}

pub(super) const NATIVES: &[Natives] =
    &[natives!("goblet/nativeimage/c/Vm", [("entryPoint", "(Ljava/lang/String;)J", pointer_to)])];

/// `name` is an entry's symbol, or its class and its bridge with a dot between them. Zero if there is none.
fn pointer_to(env: &mut Env, name: Handle) -> Result<i64> {
    jdk::refuse_in_build(env)?;
    let name = env.string(name);
    let is_named =
        |Entry { point, .. }: &Entry| name == point.symbol || name.split_once('.') == Some((point.class, point.method));
    let entries = if isolates::are_allowed() { &ENTRIES[..] } else { &[] };
    let Some(number) = entries.iter().position(is_named) else { return Ok(0) };
    // SAFETY: the program vouches for the calls through the pointer.
    let make = || Callback::new(move |incoming| unsafe { enter(number, incoming) }).ok();
    let pointer = entries[number].pointer.get_or_init(make).as_ref().map(|pointer| pointer.address() as i64);
    pointer.ok_or_else(|| env.throw("java/lang/OutOfMemoryError", "no executable memory for a function pointer"))
}
