//! Takes the class library through its three phases of initialization.

use std::sync::OnceLock;

use classpath::JImage;
use vm::{Env, Global, Result, Value};

use crate::Options;
use crate::boot_classes::BootClasses;
use crate::lang::thread::adopt;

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

static OPTIONS: OnceLock<Options> = OnceLock::new();

pub(crate) fn options() -> &'static Options {
    OPTIONS.get().expect("`configure` comes first")
}

/// Fixes the options of this process's VM, which is then made by [`boot`] or taken up from an image.
pub fn configure(options: Options, classes: JImage) -> vm::Config {
    assert!(OPTIONS.set(options).is_ok(), "one VM per process");
    let options = self::options();
    if options.raises_file_limit {
        crate::sys::fd::raise_limit();
    }
    vm::Config {
        boot_classes: Box::new(BootClasses::new(classes, options)),
        natives: crate::NATIVES,
        heap: heap::Config { deterministic: options.heap.deterministic || options.building, ..options.heap },
        stack_size: options.stack_size,
        max_metadata: if options.building { usize::MAX } else { options.max_metadata },
        max_code: if options.building { usize::MAX } else { options.max_code },
        building: options.building,
        log_exceptions: options.log_exceptions,
        log_class_loading: options.log_class_loading,
        enable_preview: options.enable_preview,
    }
}

/// Makes a VM whose main thread is the calling one. Call it inside [`vm::thread::with_stack`].
pub fn boot(config: vm::Config) -> std::result::Result<Env, BootError> {
    config.boot_classes.check_bindings()?;
    heap::range::reserve(options().max_heap)?;
    let mut env = vm::create(config);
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
        crate::misc::signal::start(env);
    }
    env.call_static(SYSTEM, "initPhase1", "()V", &[])?;
    initialize_all(env, &ERRORS)?;
    initialize_all(env, &METHOD_HANDLES)?;
    let (to_stderr, with_stack_trace) = (Value::from(false), Value::from(false));
    if env.call_static(SYSTEM, "initPhase2", "(ZZ)I", &[to_stderr, with_stack_trace])?.int() != 0 {
        return Ok(false);
    }
    env.call_static(SYSTEM, "initPhase3", "()V", &[])?;
    Ok(true)
}

fn initialize_all(env: &mut Env, classes: &[&str]) -> Result<()> {
    classes.iter().try_for_each(|class| env.initialized_class(class).map(drop))
}

/// Overwrites the placeholders that `Unsafe` copies when it is initialized.
fn describe_machine(env: &mut Env) -> Result<()> {
    let constants = env.initialized_class("jdk/internal/misc/UnsafeConstants")?;
    env.set_static_field(constants, "ADDRESS_SIZE0", size_of::<usize>() as i32);
    env.set_static_field(constants, "PAGE_SIZE", abi::range::PAGE_SIZE.cast_signed());
    env.set_static_field(constants, "BIG_ENDIAN", cfg!(target_endian = "big"));
    env.set_static_field(constants, "UNALIGNED_ACCESS", true);
    Ok(())
}

fn make_main_thread(env: &mut Env) -> Result<()> {
    const GROUP: &str = "java/lang/ThreadGroup";
    let system = env.construct(GROUP, "()V", &[])?;
    Global::SystemThreadGroup.set(env, Some(system));
    let arguments = [system.into(), env.new_string("main")?.into()];
    let main = env.construct(GROUP, "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", &arguments)?;
    Global::MainThreadGroup.set(env, Some(main));
    let thread = adopt(env, Global::MainThreadGroup, "main")?;
    Global::MainThread.set(env, Some(thread));
    Ok(())
}
