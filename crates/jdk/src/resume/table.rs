//! The one table of the class library's state that belongs to a process, and not to an image.

use vm::bindings::{self, JavaClass, Member};
use vm::{Class, Env, Field, Link, Result};

use self::Remedy::{Cleared, Emptied, InitializedLater, SetAlong, SetAnew};
use super::steps;

/// Runs only if the row's class is initialized.
pub(super) type Step = fn(&mut Env) -> Result<()>;

pub(super) enum Remedy {
    /// The step sets the fields when an executable starts.
    SetAnew(Step),
    /// Something else sets the fields at start: the step of the row above, unless the table says otherwise.
    SetAlong,
    /// The static fields are zero in an image, and whoever needs them computes them.
    Cleared,
    /// The collections in the static fields are empty in an image.
    Emptied,
    /// The class is not initialized in an image, even if the build had to initialize it.
    InitializedLater,
}

pub(super) struct Row {
    pub(super) class: JavaClass,
    /// None stands for all the static fields.
    pub(super) fields: &'static [Member],
    pub(super) remedy: Remedy,
}

macro_rules! row {
    ($class:ident [$($field:ident),*] $remedy:expr) => {
        Row { class: bindings::$class::CLASS, fields: &[$(bindings::$class::$field.member()),*], remedy: $remedy }
    };
}

/// Steps run in this order, and each may use what the earlier ones set.
pub(super) const TABLE: &[Row] = &[
    // Properties, and the library's copies of them.
    row!(system [PROPS, LINE_SEPARATOR, NOT_SUPPORTED_JNU_ENCODING] SetAnew(steps::system_properties)),
    row!(misc_vm [SAVED_PROPS, PAGE_ALIGN_DIRECT_MEMORY] SetAlong),
    row!(system_props [CUSTOM_TMPDIR] SetAlong),
    row!(static_property [] SetAnew(steps::static_properties)),
    row!(system [IN, OUT, ERR, INITIAL_IN, INITIAL_ERR] SetAnew(steps::standard_streams)),
    row!(file_descriptor [APPEND] SetAnew(steps::standard_descriptors)),
    row!(locale [DEFAULT_LOCALE] SetAnew(steps::default_locale)),
    row!(io_file_system [USER_DIR] SetAnew(steps::io_directory)),
    row!(nio_util [JNU_ENCODING] SetAnew(steps::file_name_encoding)),
    row!(nio_file_system [DEFAULT_DIRECTORY, NEED_TO_RESOLVE_AGAINST_DEFAULT_DIRECTORY] SetAnew(steps::nio_directory)),
    row!(charset [DEFAULT_CHARSET] Cleared),
    row!(locale [DEFAULT_DISPLAY_LOCALE, DEFAULT_FORMAT_LOCALE] Cleared),
    row!(time_zone [DEFAULT_TIME_ZONE] Cleared),
    row!(launcher_helper [ENCODING, IS_CHARSET_SUPPORTED] Cleared),
    row!(temp_directory [] InitializedLater),
    row!(temp_file_helper [] InitializedLater),
    row!(library_paths [] InitializedLater),
    row!(security [] InitializedLater),
    row!(legacy_merge_sort [] InitializedLater),
    row!(proxy_builder [DEBUG] SetAnew(steps::proxy_tracing)),
    row!(proxy_generator [] InitializedLater),
    row!(security_debug [] InitializedLater),
    // The environment and the process.
    row!(process_environment [] InitializedLater),
    row!(process_handle_impl [] InitializedLater),
    row!(process_impl [] InitializedLater),
    row!(inet_address [] InitializedLater),
    row!(net [] InitializedLater),
    row!(management_factory_helper [RUNTIME_M_BEAN] Cleared),
    // Whom the machine trusts.
    row!(default_managers_holder [] InitializedLater),
    row!(trust_store_manager [] InitializedLater),
    // Processors and memory. `VM.maxDirectMemory` is a native here, so that start-up need not size the heap.
    row!(concurrent_hash_map [NCPU] SetAnew(|env| steps::processors(env, bindings::concurrent_hash_map::NCPU))),
    row!(striped64 [NCPU] SetAnew(|env| steps::processors(env, bindings::striped64::NCPU))),
    row!(unsafe_constants [PAGE_SIZE] SetAnew(steps::page_size)),
    row!(misc_vm [DIRECT_MEMORY] Cleared),
    row!(bits [] InitializedLater),
    row!(exchanger [] InitializedLater),
    row!(fork_join_pool [] InitializedLater),
    // It stays initialized only if the program keeps an instance.
    row!(completable_future [ASYNC_POOL] SetAnew(steps::async_pool)),
    row!(phaser [] InitializedLater),
    // Threads that an initializer starts.
    row!(virtual_thread [] InitializedLater),
    row!(poller [] InitializedLater),
    // Seeds.
    row!(thread_local_random [] InitializedLater),
    row!(math_random [] InitializedLater),
    row!(strict_math_random [] InitializedLater),
    row!(splittable_random [] InitializedLater),
    row!(uuid_holder [] InitializedLater),
    // Checking a signed jar sets up the security providers, and their generators.
    row!(providers [] InitializedLater),
    row!(cached_secure_random_holder [] InitializedLater),
    row!(jca_util [DEF] Cleared),
    row!(native_prng [] InitializedLater),
    row!(blocking_prng [] InitializedLater),
    row!(non_blocking_prng [] InitializedLater),
    row!(seeder_holder [] InitializedLater),
    row!(seed_generator [] InitializedLater),
    row!(sun_entries [] InitializedLater),
    row!(secure_random_holder [] InitializedLater),
    row!(collections [R] Cleared),
    // An image of the JDK alone gets a class path: see `set_class_path`.
    row!(builtin_class_loader [UCP] SetAlong),
    // Options that may come at start: see `late_options`.
    row!(preview_features [ENABLED] SetAlong),
    row!(switch_bootstraps [PREVIEW_ENABLED] SetAlong),
    row!(module_bootstrap [ILLEGAL_NATIVE_ACCESS] SetAlong),
    // Buffers over the JDK's modules.
    row!(system_image [] InitializedLater),
    row!(image_reader_factory [READERS] Emptied),
    row!(shared_image_reader [OPEN_FILES] Emptied),
];

/// The properties that the library reads while a build boots it, loads classes and links call sites, and whose effect
/// no step above repeats. One that ends in a dot stands for all that begin so.
const BUILD_OPTIONS: &[&str] = &[
    "file.separator",
    "java.class.path",
    "java.home",
    "java.lang.Integer.IntegerCache.high",
    "java.lang.invoke.",
    "java.locale.useOldISOCodes",
    "java.security.manager",
    "java.system.class.loader",
    "jdk.boot.class.path.append",
    "jdk.disableSerialConstructorChecks",
    "jdk.internal.lambda.",
    "jdk.invoke.",
    "jdk.jar.maxSignatureFileSize",
    "jdk.module.",
    "jdk.net.URLClassPath.",
    "jdk.net.allowAmbiguousIPAddressLiterals",
    "jdk.net.url.delayParsing",
    "jdk.preserveScopedValueCache",
    "jdk.reflect.",
    "jdk.system.module.finder.",
    "jdk.traceVirtualThreadLocals",
    "jdk.util.jar.",
    "jdk.util.zip.",
    "org.openjdk.java.util.stream.tripwire",
    "path.separator",
    "sun.misc.URLClassPath.",
];

/// Whether a system property shapes an image.
pub fn is_build_option(property: &str) -> bool {
    BUILD_OPTIONS.iter().any(|&name| if name.ends_with('.') { property.starts_with(name) } else { property == name })
}

/// Whether a system property can only be set when building.
pub fn is_fixed_by_build(property: &str) -> bool {
    is_build_option(property) && !crate::options::is_grant(property)
}

fn rows_of(class: Link<Class>) -> impl Iterator<Item = &'static Row> {
    TABLE.iter().filter(move |row| row.class.is(class))
}

/// Whether the field's value in an executable may differ from its value in the build, `final` or not. If so, code that
/// is compiled ahead must not fold it, and an initializer that runs at build time must not read it.
pub fn is_process_state(field: Link<Field>) -> bool {
    rows_of(field.holder).any(|row| match row.fields {
        [] => field.is_static() && field.constant_value == 0,
        members => members.iter().any(|member| member.is(field)),
    })
}

/// Whether the class must not be initialized in an image, and so neither must its subclasses.
pub fn initializes_at_run_time(class: Link<Class>) -> bool {
    // Flight Recorder's state is all of one process, and it hears of an event class when that initializes.
    let is_recorders =
        |class: Link<Class>| class.name.starts_with(b"jdk/jfr/") && !class.is_interface() && !class.is_hidden();
    class.ancestry().any(|it| is_recorders(it) || rows_of(it).any(|row| matches!(row.remedy, InitializedLater)))
}
