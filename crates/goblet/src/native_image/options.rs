//! GraalVM's options that become nothing: those that goblet does not need, and those that it cannot honour.
//!
//! A name stands for the option with any value, and one that starts with `-H:` or `-R:` for both of its signs.

/// The executable has every class of the class path and every resource of its jars, and links them as `java` does.
const FOR_A_CLOSED_WORLD: &[&str] = &[
    "--allow-incomplete-classpath",
    "--auto-fallback",
    "--enable-all-security-services",
    "--enable-http",
    "--enable-https",
    "--enable-url-protocols",
    "--exact-reachability-metadata",
    "--exact-reachability-metadata-path",
    "--link-at-build-time",
    "--link-at-build-time-paths",
    "--no-fallback",
    "--report-unsupported-elements-at-runtime",
    "-H:AddAllCharsets",
    "-H:AddAllFileSystemProviders",
    "-H:AdditionalSecurityProviders",
    "-H:AdditionalSecurityServiceTypes",
    "-H:AllowIncompleteClasspath",
    "-H:ConfigurationResourceRoots",
    "-H:DynamicProxyConfigurationFiles",
    "-H:DynamicProxyConfigurationResources",
    "-H:EnableAllSecurityServices",
    "-H:EnableURLProtocols",
    "-H:FallbackThreshold",
    "-H:ForeignAPISupport",
    "-H:ForeignConfigurationFiles",
    "-H:ForeignResources",
    "-H:IncludeAllLocales",
    "-H:IncludeAllTimeZones",
    "-H:IncludeLocales",
    "-H:JNI",
    "-H:JNIConfigurationFiles",
    "-H:JNIConfigurationResources",
    "-H:MissingRegistrationReportingMode",
    "-H:Preserve",
    "-H:ReachabilityMetadataResources",
    "-H:ReflectionConfigurationFiles",
    "-H:ReflectionConfigurationResources",
    "-H:ReportUnsupportedElementsAtRuntime",
    "-H:ResourceConfigurationResources",
    "-H:SerializationConfigurationFiles",
    "-H:SerializationConfigurationResources",
    "-H:ServiceLoaderFeatureExcludeServices",
    "-H:SharedArenaSupport",
    "-H:ThrowMissingRegistrationErrors",
    "-H:UseServiceLoaderFeature",
    "-R:MissingRegistrationReportingMode",
];

/// What goblet always does, and what only tunes GraalVM's builder or its messages.
const FOR_GRAALVM: &[&str] = &[
    "--color",
    "--future-defaults",
    "--install-exit-handlers",
    "--native-image-info",
    "--no-server",
    "--static-nolibc",
    "--strict-image-heap",
    "--trace-class-initialization",
    "--trace-object-instantiation",
    "-H:AllowDeprecatedBuilderClassesOnImageClasspath",
    "-H:AllowDeprecatedInitializeAllClassesAtBuildTime",
    "-H:AllowFoldMethods",
    "-H:BuildOutputColorful",
    "-H:BuildOutputLinks",
    "-H:BuildOutputProgress",
    "-H:CheckToolchain",
    "-H:DeadlockWatchdogExitOnTimeout",
    "-H:DeadlockWatchdogInterval",
    "-H:DebugCodeInfoUseSourceMappings",
    "-H:DebugInfoSourceSearchPath",
    "-H:DeleteLocalSymbols",
    "-H:InlineBeforeAnalysis",
    "-H:InstallExitHandlers",
    "-H:InstallSegfaultHandler",
    "-H:Log",
    "-H:Optimize",
    "-H:PreserveFramePointer",
    "-H:RemoveSaturatedTypeFlows",
    "-H:RemoveUnusedSymbols",
    "-H:ReportExceptionStackTraces",
    "-H:SourceLevelDebug",
    "-H:SpawnIsolates",
    "-H:StackTrace",
    "-H:StaticExecutableWithDynamicLibC",
    "-H:StrictImageHeap",
    "-H:TraceClassInitialization",
    "-H:TraceServiceLoaderFeature",
    "-H:TrackNodeSourcePosition",
    "-H:UnlockExperimentalVMOptions",
    "-H:UseContainerSupport",
];

const TAKE_IT_OUT: &str = "take the option out";

/// Beginnings of options, each with why goblet cannot honour it and what to do.
const REFUSED: &[(&[&str], &str, &str)] = &[
    (&["--force-fallback"], "goblet's executables never need a JDK", TAKE_IT_OUT),
    (&["--gc"], "it names no collector", TAKE_IT_OUT),
    (&["--libc"], "goblet's runtime is linked with glibc", "use `--static`, which needs no C library"),
    (&["--pgo"], "goblet has profiles of its own", "use `--train='ARGS'` or `--profile=FILE`"),
    (&["--language:", "--tool:", "--macro:"], "goblet has no macros", "build a Truffle language with `goblet build`"),
    (&["--enable-sbom"], "goblet writes no such file during a build", "run `goblet inspect --sbom` on the executable"),
    (&["--bundle-"], "goblet makes and reads no bundles", "keep the jars and the command line instead"),
    (&["--enable-monitoring"], "goblet has every kind of monitoring but `nmt`", "leave that out"),
    (&["-H:PageSize"], "it is not a size that pages can have", "give a power of two from 4096 to 65536"),
    (&["-H:NativeLinkerOption"], "goblet runs no linker", TAKE_IT_OUT),
];

/// Values of otherwise refused options that say what goblet does anyway.
const AS_IT_IS: &[&str] = &["--enable-sbom", "--enable-sbom=embed", "--enable-sbom=false", "--libc=glibc"];

/// The options for a linker that say how goblet's runtime is linked anyway, or name a library that only GraalVM's needs.
const AS_LINKED: &str = "-no-pie -nopie -pthread -ldl -lm -lpthread -lrt -lz -lstdc++ -static-libgcc -static-libstdc++";
/// The same, after `-Wl,`.
const AS_LINKED_BY_LD: &str = "--as-needed --gc-sections -z noexecstack relro";

pub(super) fn is_as_linked(option: &str) -> bool {
    let has = |list: &str, word: &str| list.split(' ').any(|it| it == word);
    match option.strip_prefix("-Wl,") {
        Some(words) => words.split(',').all(|word| has(AS_LINKED_BY_LD, word)),
        None => has(AS_LINKED, option) || option.starts_with("-fuse-ld="),
    }
}

/// The option without its value and its sign.
pub(super) fn name_of(word: &str) -> String {
    let name = word.split('=').next().unwrap_or(word);
    match name.split_at_checked(3) {
        Some((group @ ("-H:" | "-R:"), rest)) => format!("{group}{}", rest.trim_start_matches(['+', '-'])),
        _ => name.to_owned(),
    }
}

pub(super) fn is_needless(word: &str) -> bool {
    let name = name_of(word);
    // Whatever the level, goblet compiles in seconds and optimizes again at run time.
    let is_level = matches!(word.as_bytes(), [b'-', b'O', b'b' | b's' | b'0'..=b'9']);
    is_level || AS_IT_IS.contains(&word) || [FOR_A_CLOSED_WORLD, FOR_GRAALVM].concat().contains(&name.as_str())
}

/// Why the option cannot be used, and what to do.
pub(super) fn refusal(word: &str) -> (&'static str, &'static str) {
    let found = REFUSED.iter().find(|(names, ..)| names.iter().any(|name| word.starts_with(name)));
    found.map_or(("goblet has no such option", "take it out; `native-image --help` lists the options"), |it| {
        (it.1, it.2)
    })
}
