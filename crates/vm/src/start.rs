//! Brings the VM up, from nothing or from an image, as far as it gets without running Java.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64};

use heap::{Heap, ReferenceLayout};

use crate::bindings::{reference, soft_reference};
use crate::interpreter::InterpretedFrame;
use crate::meta::{Arena, Loader, LoaderKind, Module, World, set_world};
use crate::{
    Env, Global, Handle, Known, Link, Method, Natives, Result, Symbol, Value, code, link, stubs, thread, world,
};

/// Where the boot loader's classes come from.
pub trait BootClasses: Send + Sync {
    /// The name of the module that has the class, and its bytes.
    fn find(&self, internal_name: &[u8]) -> Option<(&str, Cow<'_, [u8]>)>;

    /// The bytes of a class that the user has put into `module`, or else into the boot loader's unnamed module.
    fn find_added(&self, _module: Option<Symbol>, _internal_name: &[u8]) -> Option<Cow<'_, [u8]>> {
        None
    }

    /// Compares [`crate::bindings`] with the JDK, as the user has patched it.
    fn check_bindings(&self) -> std::result::Result<(), crate::bindings::Mismatch> {
        Ok(())
    }
}

pub struct Config {
    pub boot_classes: Box<dyn BootClasses>,
    /// Groups of tables. An image is only good for the tables that it was made with.
    pub natives: &'static [&'static [Natives]],
    pub heap: heap::Config,
    /// The default for a thread's Java frames, in bytes.
    pub stack_size: usize,
    /// The most bytes of each beyond an image's, as far as their parts of the range have room.
    pub max_metadata: usize,
    pub max_code: usize,
    /// Whether this VM is to become an image. If so, only the main thread runs.
    pub building: bool,
    /// `-Xlog:exceptions`.
    pub log_exceptions: bool,
    /// `-Xlog:class+load`.
    pub log_class_loading: bool,
    pub enable_preview: bool,
}

/// Runs a native method that no table has, given its arguments.
pub type ForeignNative = fn(&mut Env, Link<Method>, &[Value]) -> Result<Value>;

/// Finds the bytes of a class by its internal name.
pub type ClassFinder = Box<dyn Fn(&[u8]) -> Option<Vec<u8>> + Send + Sync>;

/// What the crates above plug in.
#[derive(Default)]
pub struct Hooks {
    pub foreign_native: OnceLock<ForeignNative>,
    /// In a build, the classes that the stand-in of [`link::prepared`] defines.
    pub prepared_class: OnceLock<ClassFinder>,
    /// Called with each path that a class loader searches for a resource.
    pub resource_wanted: OnceLock<fn(&str)>,
    /// Called when the heap or the metadata is full, with the message of the error that is about to be thrown.
    pub out_of_memory: OnceLock<fn(&mut Env, &str)>,
    /// Called when the interpreter enters a method whose counter has reached [`stubs::set_hot_threshold`]. If the
    /// method's entry has changed on return, the call starts over there.
    pub hot_method: OnceLock<fn(&mut Env, Link<Method>)>,
    /// The same at the head of a loop. It serves [`abi::RuntimeCall::HotLoop`].
    pub hot_loop: OnceLock<fn(&mut Env, InterpretedFrame) -> Option<u32>>,
    /// These two serve the runtime calls of their names.
    pub budget_spent: OnceLock<fn(&mut Env)>,
    pub deoptimize: OnceLock<fn(&mut Env)>,
    /// Serves [`abi::RuntimeCall::LeaveSpecialized`].
    pub leave_specialized: OnceLock<fn(&mut Env) -> Result<()>>,
    /// Natives for classes that are not the JDK's. An image is only good for the ones that it was made with.
    pub library_natives: OnceLock<&'static [Natives]>,
    /// Called after each poll that fired, with whether it was the one at the entry of a method.
    pub polled: OnceLock<fn(&mut Env, bool)>,
    /// The same, for what a signal handler could not do itself.
    pub signalled: OnceLock<fn()>,
    /// Sees a `RuntimeCall::LoopPoll` first, and returns whether it has moved the frame.
    pub leave_loop: OnceLock<fn(&mut Env) -> bool>,
}

/// What belongs to the process rather than to an image.
pub struct Vm {
    pub config: Config,
    pub heap: Heap,
    pub hooks: Hooks,
    /// Whether it started from an image.
    pub resumed: bool,
    /// Starts as the configuration says. The management beans can change it.
    pub logs_class_loading: AtomicBool,
    /// The time that the JIT has taken.
    pub compilation_nanos: AtomicU64,
}

static VM: OnceLock<Vm> = OnceLock::new();

#[inline]
pub fn vm() -> &'static Vm {
    VM.get().expect("the VM has started")
}

fn start_process(config: Config, resumed: bool) {
    let heap = Heap::new(config.heap);
    let (logs_class_loading, compilation_nanos) = (config.log_class_loading.into(), AtomicU64::new(0));
    let vm = Vm { config, heap, hooks: Hooks::default(), resumed, logs_class_loading, compilation_nanos };
    assert!(VM.set(vm).is_ok(), "one VM per process");
    stubs::fill_process_page();
    crate::runtime::install_fault_handler();
    crate::crash::report_signals();
}

/// Makes a VM in the reserved range, with the calling thread attached. See [`thread::with_stack`].
pub fn create(config: Config) -> Env {
    start_process(config, false);
    set_world(Arena::PERMANENT.add(World::default()));
    let boot = Loader::create(LoaderKind::Boot, Arena::PERMANENT);
    world().boot_loader.set(boot);
    world().java_base.set(Module::create(Arena::PERMANENT, Some(Symbol::new("java.base")), boot));
    stubs::generate();
    let mut env = thread::attach(vm().config.stack_size, false);
    if env.scope(load_core).is_err() {
        crate::fatal("cannot start the VM: the JDK's core classes do not load");
    }
    env
}

fn load_core(env: &mut Env) -> Result<()> {
    link::load_known_classes(env)?;
    describe_references();
    stubs::generate_linkers(env)?;
    let globals = env.new_array(Known::ObjectArray.class(), Global::COUNT)?;
    world().globals.set(Arena::PERMANENT, globals.get());
    env.boot_class("java/lang/StackOverflowError")?;
    let spare: Handle = env.bare_error("java/lang/OutOfMemoryError", Some("Java heap space"))?;
    Global::OutOfMemoryError.set(env, Some(spare));
    Ok(())
}

fn describe_references() {
    vm().heap.set_reference_layout(ReferenceLayout {
        referent: reference::REFERENT.offset(),
        discovered: reference::DISCOVERED.offset(),
        next: reference::NEXT.offset(),
        timestamp: soft_reference::TIMESTAMP.offset(),
    });
}

/// Where the parts of an image are, as offsets in the range.
#[derive(Clone, Copy)]
pub struct ImageLayout {
    pub world: Link<World>,
    pub metadata_end: u32,
    pub code_end: u32,
}

/// Takes up the VM of an image that is mapped into the reserved range, with the calling thread attached.
pub fn resume(config: Config, image: ImageLayout) -> Env {
    set_world(image.world);
    Arena::start_after(image.metadata_end);
    code::start_after(image.code_end);
    start_process(config, true);
    describe_references();
    thread::attach(vm().config.stack_size, false)
}
