//! What the JDK needs where its bytecode does not show it, and what it does not need although its bytecode says so.
//!
//! An entry is a class to take whole, `class.method`, or `folder/prefix*suffix` for the files that match in one folder.

/// What the runtime calls and throws.
pub(super) const ALWAYS: &[&str] = &[
    "java/io/*Exception",
    "java/lang/*Error",
    "java/lang/*Exception",
    "java/lang/AssertionStatusDirectives.<init>",
    "java/lang/Class.<init>",
    "java/lang/ClassLoader.findNative",
    "java/lang/ClassLoader.loadClass",
    "java/lang/Object.finalize",
    "java/lang/Shutdown.shutdown",
    "java/lang/StackTraceElement.<init>",
    "java/lang/Thread.dispatchUncaughtException",
    "java/lang/Thread.exit",
    "java/lang/Thread.run",
    "java/lang/Throwable.getStackTrace",
    "java/lang/invoke/*Exception",
    "java/lang/invoke/BoundMethodHandle$Species_*",
    "java/lang/invoke/MethodHandleNatives",
    "java/lang/invoke/VarHandleGuards",
    "java/lang/ref/Finalizer.register",
    "java/lang/ref/Reference.processPendingReferences",
    "java/lang/reflect/*Exception",
    "java/lang/reflect/Parameter.<init>",
    "jdk/internal/misc/Signal.dispatch",
    "jdk/internal/module/ModuleBootstrap.addEnableNativeAccess",
    "jdk/internal/module/ModuleBootstrap.addExtraExportsAndOpens",
    "jdk/internal/module/ModuleBootstrap.addExtraReads",
    "jdk/internal/module/ModuleBootstrap.addIllegalNativeAccess",
    "jdk/internal/module/ModuleBootstrap.decodeEnableNativeAccess",
    "sun/launcher/LauncherHelper.makePlatformString",
];

/// The parser of annotations initializes these by reflection.
pub(super) const FOR_ANNOTATIONS: &[&str] =
    &["java/lang/annotation/*", "java/lang/Deprecated", "java/lang/FunctionalInterface"];

/// A class, and what it or its natives need.
const NEEDED_BY: &[(&str, &[&str])] = &[
    (
        "java/lang/StackStreamFactory$AbstractStackWalker",
        &["java/lang/StackStreamFactory$AbstractStackWalker.doStackWalk"],
    ),
    ("java/lang/management/ManagementFactory", &["sun/management/*", "com/sun/management/internal/*"]),
    ("java/lang/reflect/Proxy", &["java/lang/reflect/InvocationHandler.invoke", "java/lang/reflect/Proxy"]),
    ("java/net/InetAddress", &["java/net/*Exception", "java/net/Inet4Address.<init>", "java/net/Inet6Address.<init>"]),
    ("java/net/NetworkInterface", &["java/net/InterfaceAddress.<init>"]),
    ("java/util/Currency", &["java/util/currency.*"]),
    ("java/util/zip/Inflater", &["java/util/zip/*Exception"]),
    ("jdk/internal/vm/Continuation", &["jdk/internal/vm/Continuation", "jdk/internal/vm/StackChunk"]),
    ("sun/nio/ch/IOUtil", &["java/nio/channels/*Exception", "sun/net/*Exception"]),
    ("sun/nio/cs/StandardCharsets", &["sun/nio/cs/UTF_*"]),
    ("sun/nio/fs/UnixNativeDispatcher", &["sun/nio/fs/UnixException"]),
    (
        "sun/util/resources/LocaleData",
        &["sun/text/resources/*", "sun/text/resources/cldr/*", "sun/util/resources/*", "sun/util/resources/cldr/*"],
    ),
];

pub(super) fn needed_by(class: &[u8]) -> impl Iterator<Item = &'static str> {
    let row = NEEDED_BY.iter().find(|(user, _)| user.as_bytes() == class);
    row.into_iter().flat_map(|(_, entries)| entries.iter().copied())
}

/// Methods that every program reaches, and that lead to much of the JDK. They run only for a feature that few use, so
/// they count once the program itself, or training, calls one of them or of the `wakers`. A class or a method that ends
/// in `*` stands for all that begin so.
pub(super) struct Dormant {
    methods: &'static [&'static str],
    wakers: &'static [&'static str],
}

const fn dormant(methods: &'static [&'static str], wakers: &'static [&'static str]) -> Dormant {
    Dormant { methods, wakers }
}

/// Wakes the checking of signed jars.
pub(super) const JAR_VERIFIER: [&str; 2] = ["java/util/jar/JarVerifier", "processEntry"];

pub(super) const DORMANT: &[Dormant] = &[
    // These serve debugging properties, or the runtime replaces them.
    dormant(&["java/lang/Shutdown.logRuntimeExit"], &[]),
    dormant(&["java/lang/ThreadLocal.printStackTrace"], &[]),
    dormant(&["java/util/Tripwire.trip", "java/util/stream/Tripwire.trip"], &[]),
    dormant(&["jdk/internal/classfile/impl/Util.dumpMethod"], &[]),
    dormant(&["jdk/internal/util/ClassFileDumper.dump*", "jdk/internal/util/ClassFileDumper.validateDumpDir"], &[]),
    dormant(&["sun/launcher/LauncherHelper.abort"], &[]),
    dormant(&["sun/security/util/Debug.println"], &[]),
    // `ThreadLocalRandom` calls it if a property asks for that.
    dormant(&["java/security/SecureRandom.getSeed"], &[]),
    dormant(&["java/lang/ConditionalSpecialCasing.isConditionMet"], &["java/lang/String.to*"]),
    dormant(&["java/lang/Module.loadModuleInfoClass"], &["java/lang/Module.*"]),
    dormant(&["java/text/DecimalFormat.toString", "java/text/SimpleDateFormat.toString"], &["java/text/*.*"]),
    dormant(
        &["java/net/URL.getHostAddress", "sun/net/www/protocol/file/FileURLConnection.initializeHeaders"],
        &["java/net/*.*"],
    ),
    dormant(
        &["java/util/Formatter$FormatSpecifier.printDateTime"],
        &["*.format*", "*.printf", "java/lang/System.getLogger", "java/util/logging/*.*"],
    ),
    dormant(
        &["java/util/jar/JarVerifier.processEntry", "sun/security/util/ManifestEntryVerifier.setEntry"],
        &["java/net/URLClassLoader.*", "java/util/jar/*.*"],
    ),
    dormant(
        &[
            "java/util/regex/Pattern$NFCCharProperty.*",
            "java/util/regex/Pattern.N",
            "java/util/regex/Pattern.normalize",
        ],
        &["java/util/regex/Pattern.*"],
    ),
    dormant(
        &["java/util/stream/*.evaluateParallel", "java/util/stream/*.opEvaluateParallel*"],
        &["*.parallel*", "java/util/stream/StreamSupport.*"],
    ),
    dormant(&["jdk/internal/classfile/impl/BoundAttribute.readAttributes"], &["java/lang/classfile/*.*"]),
    dormant(&["sun/net/www/protocol/jar/URLJarFile.retrieve"], &["java/net/URLClassLoader.*"]),
    dormant(&["sun/util/locale/provider/CollatorProviderImpl.getInstance"], &["java/text/Collator.*"]),
];

impl Dormant {
    pub(super) fn has(&self, class: &[u8], method: &[u8]) -> bool {
        lists(self.methods, class, method)
    }

    pub(super) fn is_woken_by(&self, class: &[u8], method: &[u8]) -> bool {
        self.has(class, method) || lists(self.wakers, class, method)
    }
}

fn lists(entries: &[&str], class: &[u8], method: &[u8]) -> bool {
    let fits = |pattern: &str, name: &[u8]| {
        pattern.strip_suffix('*').map_or(pattern.as_bytes() == name, |start| name.starts_with(start.as_bytes()))
    };
    entries
        .iter()
        .filter_map(|entry| entry.split_once('.'))
        .any(|(holder, name)| fits(holder, class) && fits(name, method))
}

/// Whether a call of this method finds a member by its name.
pub(super) fn finds_members(class: &[u8], method: &[u8]) -> bool {
    let prefixes: &[&str] = match class {
        b"java/lang/Class" => &["getDeclared", "getMethod", "getField", "getConstructor"],
        class if class.starts_with(b"java/lang/invoke/") => &["find", "resolveOr", "getNamedFunction", "<init>"],
        class if class.ends_with(b"FieldUpdater") => &["newUpdater"],
        _ => &[],
    };
    prefixes.iter().any(|prefix| method.starts_with(prefix.as_bytes()))
}

#[cfg(test)]
mod tests {
    use classfile::ClassFile;

    use super::*;

    #[test]
    fn every_entry_names_what_the_jdk_has() {
        let image = classpath::Jdk::find(None).unwrap().open_image().unwrap();
        let paths: Vec<_> =
            image.modules().into_iter().flat_map(|it| image.resources(it)).map(|it| it.path()).collect();
        let needed = NEEDED_BY.iter().flat_map(|(user, entries)| entries.iter().chain([user]));
        let dormant = DORMANT.iter().flat_map(|row| row.methods.iter().chain(row.wakers));
        for entry in ALWAYS.iter().chain(FOR_ANNOTATIONS).chain(needed).chain(dormant) {
            let (class, method) = entry.split_once('.').unwrap_or((entry, ""));
            let Some((_, bytes)) = image.class_bytes(class.as_bytes()) else {
                let (prefix, _) = entry.split_once('*').unwrap_or_else(|| panic!("no {entry}"));
                assert!(paths.iter().any(|path| path.starts_with(prefix)), "no {entry}");
                continue;
            };
            let (file, start) = (ClassFile::parse_trusted(&bytes).unwrap(), method.trim_end_matches('*').as_bytes());
            assert!(start.is_empty() || file.methods.iter().any(|it| it.name.starts_with(start)), "no {entry}");
        }
    }
}
