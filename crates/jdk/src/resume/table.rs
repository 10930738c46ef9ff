//! The one table of the class library's state that belongs to a process, and not to an image.

use vm::{Class, Env, Field, Link, Result};

use super::steps;

/// Takes the row's class, which is initialized.
pub(super) type Step = fn(&mut Env, Link<Class>) -> Result<()>;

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
    pub(super) class: &'static str,
    /// None stands for all the static fields.
    pub(super) fields: &'static [&'static str],
    pub(super) remedy: Remedy,
}

const fn anew(class: &'static str, fields: &'static [&'static str], step: Step) -> Row {
    Row { class, fields, remedy: Remedy::SetAnew(step) }
}

const fn along(class: &'static str, fields: &'static [&'static str]) -> Row {
    Row { class, fields, remedy: Remedy::SetAlong }
}

const fn cleared(class: &'static str, fields: &'static [&'static str]) -> Row {
    Row { class, fields, remedy: Remedy::Cleared }
}

const fn emptied(class: &'static str, fields: &'static [&'static str]) -> Row {
    Row { class, fields, remedy: Remedy::Emptied }
}

const fn later(class: &'static str) -> Row {
    Row { class, fields: &[], remedy: Remedy::InitializedLater }
}

/// Steps run in this order, and each may use what the earlier ones set.
pub(super) const TABLE: &[Row] = &[
    // Properties, and the library's copies of them.
    anew("java/lang/System", &["props", "lineSeparator", "notSupportedJnuEncoding"], steps::system_properties),
    along("jdk/internal/misc/VM", &["savedProps", "pageAlignDirectMemory"]),
    along("jdk/internal/util/SystemProps", &["customTmpdir"]),
    anew("jdk/internal/util/StaticProperty", &[], steps::run_initializer),
    anew("java/lang/System", &["in", "out", "err", "initialIn", "initialErr"], steps::standard_streams),
    anew("java/io/FileDescriptor", &["append"], steps::standard_descriptors),
    anew("java/util/Locale", &["defaultLocale"], steps::default_locale),
    anew("java/io/UnixFileSystem", &["userDir"], steps::io_directory),
    anew("sun/nio/fs/Util", &["jnuEncoding"], steps::file_name_encoding),
    anew(
        "sun/nio/fs/UnixFileSystem",
        &["defaultDirectory", "needToResolveAgainstDefaultDirectory"],
        steps::nio_directory,
    ),
    cleared("java/nio/charset/Charset", &["defaultCharset"]),
    cleared("java/util/Locale", &["defaultDisplayLocale", "defaultFormatLocale"]),
    cleared("java/util/TimeZone", &["defaultTimeZone"]),
    cleared("sun/launcher/LauncherHelper", &["encoding", "isCharsetSupported"]),
    later("java/io/File$TempDirectory"),
    later("java/nio/file/TempFileHelper"),
    later("jdk/internal/loader/NativeLibraries$LibraryPaths"),
    later("java/security/Security"),
    later("java/util/Arrays$LegacyMergeSort"),
    later("sun/security/util/Debug"),
    // The environment and the process.
    later("java/lang/ProcessEnvironment"),
    later("java/lang/ProcessHandleImpl"),
    later("java/lang/ProcessImpl"),
    later("java/net/InetAddress"),
    later("sun/nio/ch/Net"),
    cleared("sun/management/ManagementFactoryHelper", &["runtimeMBean"]),
    // Whom the machine trusts.
    later("sun/security/ssl/SSLContextImpl$DefaultManagersHolder"),
    later("sun/security/ssl/TrustStoreManager"),
    // Processors and memory. `VM.maxDirectMemory` is a native here, so that start-up need not size the heap.
    anew("java/util/concurrent/ConcurrentHashMap", &["NCPU"], steps::processors),
    anew("java/util/concurrent/atomic/Striped64", &["NCPU"], steps::processors),
    cleared("jdk/internal/misc/VM", &["directMemory"]),
    later("java/nio/Bits"),
    later("java/util/concurrent/Exchanger"),
    later("java/util/concurrent/ForkJoinPool"),
    later("java/util/concurrent/Phaser"),
    // Threads that an initializer starts.
    later("java/lang/VirtualThread"),
    later("sun/nio/ch/Poller"),
    // Seeds.
    later("java/util/concurrent/ThreadLocalRandom"),
    later("java/lang/Math$RandomNumberGeneratorHolder"),
    later("java/lang/StrictMath$RandomNumberGeneratorHolder"),
    later("java/util/SplittableRandom"),
    later("java/util/UUID$Holder"),
    // Checking a signed jar sets up the security providers, and their generators.
    later("sun/security/jca/Providers"),
    later("sun/security/jca/JCAUtil$CachedSecureRandomHolder"),
    cleared("sun/security/jca/JCAUtil", &["def"]),
    later("sun/security/provider/NativePRNG"),
    later("sun/security/provider/NativePRNG$Blocking"),
    later("sun/security/provider/NativePRNG$NonBlocking"),
    later("sun/security/provider/SecureRandom$SeederHolder"),
    later("sun/security/provider/SeedGenerator"),
    later("sun/security/provider/SunEntries"),
    later("com/sun/crypto/provider/SunJCE$SecureRandomHolder"),
    cleared("java/util/Collections", &["r"]),
    // An image of the JDK alone gets a class path: see `set_class_path`.
    along("jdk/internal/loader/BuiltinClassLoader", &["ucp"]),
    // Options that may come at start: see `late_options`.
    along("jdk/internal/misc/PreviewFeatures", &["ENABLED"]),
    along("java/lang/runtime/SwitchBootstraps", &["previewEnabled"]),
    along("jdk/internal/module/ModuleBootstrap", &["ILLEGAL_NATIVE_ACCESS"]),
    // Buffers over the JDK's modules.
    later("jdk/internal/module/SystemModuleFinders$SystemImage"),
    emptied("jdk/internal/jimage/ImageReaderFactory", &["readers"]),
    emptied("jdk/internal/jimage/ImageReader$SharedImageReader", &["OPEN_FILES"]),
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
    TABLE.iter().filter(move |row| class.name == row.class && class.loader.is_boot())
}

/// Whether the field's value in an executable may differ from its value in the build, `final` or not. If so, code that
/// is compiled ahead must not fold it, and an initializer that runs at build time must not read it.
pub fn is_process_state(field: Link<Field>) -> bool {
    rows_of(field.holder).any(|row| match row.fields {
        [] => field.is_static() && field.constant_value == 0,
        names => names.iter().any(|&name| field.name == name),
    })
}

/// Whether the class must not be initialized in an image, and so neither must its subclasses.
pub fn initializes_at_run_time(class: Link<Class>) -> bool {
    class.ancestry().flat_map(rows_of).any(|row| matches!(row.remedy, Remedy::InitializedLater))
}

#[cfg(test)]
mod tests {
    use classfile::ClassFile;

    use super::*;

    #[test]
    fn every_row_names_what_the_jdk_has() {
        let image = classpath::Jdk::find(None).unwrap().open_image().unwrap();
        for row in TABLE {
            let (_, bytes) = image.class_bytes(row.class.as_bytes()).unwrap_or_else(|| panic!("no {}", row.class));
            let class = ClassFile::parse_trusted(&bytes).unwrap();
            for name in row.fields {
                assert!(class.fields.iter().any(|field| field.name == name.as_bytes()), "no {}.{name}", row.class);
            }
        }
    }
}
