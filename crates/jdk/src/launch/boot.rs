//! Takes the class library through its three phases of initialization.

use std::any::Any;
use std::borrow::Cow;

use classpath::JImage;
use vm::bindings::{module_bootstrap, system, thread_group, unsafe_constants};
use vm::{Env, Global, Link, Method, Result, Symbol, Value};

use super::boot_classes::BootClasses;
use super::natives::NATIVES;
use crate::options::{Options, options};
use crate::process::adopt;

#[derive(Debug, thiserror::Error)]
pub enum BootError {
    #[error(transparent)]
    Memory(#[from] heap::range::ReserveError),
    /// The library has printed why.
    #[error("the modules do not resolve")]
    Modules,
    #[error("the JDK did not start: {0}")]
    Exception(String),
    #[error("the JDK is not one that goblet supports: {0}")]
    Unsupported(#[from] vm::bindings::Mismatch),
}

impl BootError {
    /// What the user can do about it.
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Unsupported(_) => {
                "name an unmodified JDK 25 with `--jdk` or `JAVA_HOME`, and leave that class out of `--patch-module`"
            }
            _ => "check the module options and the limits on memory",
        }
    }
}

/// The class library of one isolate, as its VM sees it.
struct Library {
    options: Options,
    classes: BootClasses,
}

impl vm::Library for Library {
    fn options(&self) -> &dyn Any {
        &self.options
    }

    fn find_class(&self, internal_name: &[u8]) -> Option<(&str, Cow<'_, [u8]>)> {
        self.classes.find(internal_name)
    }

    fn find_added_class(&self, module: Option<Symbol>, internal_name: &[u8]) -> Option<Cow<'_, [u8]>> {
        self.classes.find_added(module, internal_name)
    }

    fn added_class_location(&self, internal_name: &[u8]) -> Option<String> {
        self.classes.location(internal_name)
    }

    fn call_foreign<'s>(
        &self,
        env: &mut Env<'s>,
        method: Link<Method>,
        arguments: &[Value],
    ) -> Option<Result<Value<'s>>> {
        crate::foreign::c_interface::call(env, method, arguments)
            .or_else(|| crate::jni::call_foreign(env, method, arguments))
    }

    fn jni_env(&self) -> usize {
        crate::jni::env_address()
    }

    fn end_excursion(&self, env: &mut Env, excursion: u64, result: u64) -> Result<u32> {
        crate::jni::end_call(env, excursion, result)
    }

    fn before_collection(&self, env: &mut Env) {
        vm::thread::start_deferred(env);
        crate::process::signal::start_dispatcher_if_due();
    }

    fn out_of_memory(&self, env: &mut Env, space: &str) {
        if !self.options.building {
            super::out_of_memory::when_full(env, space);
        }
    }

    fn polled(&self) {
        crate::process::signal::start_dispatcher_if_due();
    }
}

fn library(config: &vm::Config) -> &Library {
    let library: &dyn Any = &*config.library;
    library.downcast_ref().expect("`configure` made the configuration")
}

/// Has the boot loader search a jar or folder after all others.
pub fn append_to_boot_class_path(path: &str) {
    library(&vm::isolate().config).classes.append(path);
}

/// The configuration of an isolate, which is then made by [`boot`] or taken up from an image.
pub fn configure(options: Options, classes: JImage, extensions: vm::Extensions) -> vm::Config {
    if options.raises_file_limit && !options.is_guest {
        crate::sys::fd::raise_limit();
    }
    if !options.building && !options.is_guest && options.switch("ErrorFileToStderr") != Some(true) {
        vm::crash::keep_report(options.values("ErrorFile").next_back().map(crate::options::with_process_id));
    }
    vm::Config {
        natives: NATIVES,
        extensions,
        heap: heap::Config { deterministic: options.heap.deterministic || options.building, ..options.heap },
        stack_size: options.stack_size,
        max_metadata: if options.building { usize::MAX } else { options.max_metadata },
        max_code: if options.building { usize::MAX } else { options.max_code },
        building: options.building,
        is_guest: options.is_guest,
        log: options.open_log().unwrap_or_else(|error| refuse_log(&error)).into(),
        enable_preview: options.enable_preview,
        library: Box::new(Library { classes: BootClasses::new(classes, &options), options }),
    }
}

#[cold]
fn refuse_log(error: &logging::OpenError) -> ! {
    vm::fatal(
        &classpath::Error::new("cannot start the VM", error.to_string(), "name another output in `-Xlog`").to_string(),
    )
}

/// Makes an isolate whose main thread is the calling one. Call it inside [`vm::thread::with_stack`].
pub fn boot(config: vm::Config) -> std::result::Result<Env<'static>, BootError> {
    library(&config).classes.check_bindings()?;
    let range = heap::AddressRange::reserve(library(&config).options.max_heap)?;
    let mut env = vm::create(range, config);
    match env.scope(initialize) {
        Ok(true) => Ok(env),
        Ok(false) => Err(BootError::Modules),
        Err(throw) => Err(BootError::Exception(env.describe(env.catch(throw)))),
    }
}

const SYSTEM: &str = "java/lang/System";

/// The VM throws these where there may be no stack or heap left to initialize them.
const ERRORS: [&str; 2] = ["java/lang/OutOfMemoryError", "java/lang/StackOverflowError"];

/// Their initializers form a cycle, which two threads must not enter from different ends.
const METHOD_HANDLES: [&str; 4] = [
    "java/lang/invoke/MethodHandle",
    "java/lang/invoke/ResolvedMethodName",
    "java/lang/invoke/MemberName",
    "java/lang/invoke/MethodHandleNatives",
];

/// Returns whether the modules resolved.
fn initialize(env: &mut Env) -> Result<bool> {
    initialize_all(env, &["java/lang/String", SYSTEM, "java/lang/Class"])?;
    describe_machine(env)?;
    make_main_thread(env)?;
    initialize_all(env, &["java/lang/Module", "java/lang/reflect/Method", "java/lang/ref/Finalizer"])?;
    if !options().building {
        crate::process::signal::start(env);
    }
    system::INIT_PHASE1.call(env, &[])?;
    initialize_all(env, &ERRORS)?;
    initialize_all(env, &METHOD_HANDLES)?;
    let (to_stderr, with_stack_trace) = (Value::from(false), Value::from(false));
    if system::INIT_PHASE2.call(env, &[to_stderr, with_stack_trace])?.int() != 0 {
        return Ok(false);
    }
    // The library lists every module of the JDK. A tool's module that is loaded later would bring along the providers
    // of services that an executable lacks.
    if let Some(embedded) = crate::sys::embedded::archive().and_then(|_| module_bootstrap::LIMITED_FINDER.get(env)) {
        module_bootstrap::UNLIMITED_FINDER.set(env, Some(embedded));
    }
    system::INIT_PHASE3.call(env, &[])?;
    Ok(true)
}

fn initialize_all(env: &mut Env, classes: &[&str]) -> Result<()> {
    classes.iter().try_for_each(|class| env.initialized_class(class).map(drop))
}

/// Overwrites the placeholders that `Unsafe` copies when it is initialized.
fn describe_machine(env: &mut Env) -> Result<()> {
    unsafe_constants::CLASS.initialize(env)?;
    unsafe_constants::ADDRESS_SIZE0.set(env, size_of::<usize>() as i32);
    unsafe_constants::PAGE_SIZE.set(
        env,
        if options().building { crate::resume::PAGE_SIZE_IN_IMAGE } else { target::host::page_size() as i32 },
    );
    unsafe_constants::BIG_ENDIAN.set(env, cfg!(target_endian = "big"));
    unsafe_constants::UNALIGNED_ACCESS.set(env, true);
    Ok(())
}

fn make_main_thread(env: &mut Env) -> Result<()> {
    let system = thread_group::NEW_SYSTEM.construct(env, &[])?;
    Global::SystemThreadGroup.set(env, Some(system));
    let arguments = [system.into(), env.new_string("main")?.into()];
    let main = thread_group::NEW.construct(env, &arguments)?;
    Global::MainThreadGroup.set(env, Some(main));
    let thread = adopt(env, Global::MainThreadGroup, "main")?;
    Global::MainThread.set(env, Some(thread));
    Ok(())
}
