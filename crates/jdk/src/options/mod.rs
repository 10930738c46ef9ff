//! The options of `java` that shape a VM.

mod assertions;
mod flags;
mod log;
mod modules;
mod query;
mod read_only;
mod sizes;

pub use self::assertions::{AssertionRule, AssertionScope};
pub use self::flags::{Flag, FlagOrigin, FlagValue};
pub(crate) use self::modules::is_grant;
pub use self::query::Query;
pub(crate) use self::read_only::READ_ONLY;
pub use self::read_only::vm_property;
pub use self::sizes::parse_size;

/// The options of the current isolate.
pub fn options() -> &'static Options {
    vm::isolate().config.library.options().downcast_ref().expect("`configure` made the configuration")
}

/// What a VM starts with.
#[derive(Clone, Debug)]
pub struct Options {
    /// What `java.home` says. Classes come from the image that [`crate::configure`] is given, wherever that is.
    pub java_home: String,
    /// As the user wrote it, wildcards and all.
    pub class_path: Option<String>,
    /// System properties, of which later ones win. The module options are among them, as the library expects.
    pub properties: Vec<(String, String)>,
    /// The properties of the module options that an executable was given at start, after the JDK's boot had read them.
    pub late_grants: Vec<(String, String)>,
    /// `-ea` and `-da`, in order.
    pub assertions: Vec<AssertionRule>,
    /// `-esa`.
    pub system_assertions: bool,
    /// `-Xmx`.
    pub max_heap: Option<u64>,
    pub heap: heap::Config,
    /// `-Xss`.
    pub stack_size: usize,
    /// `-XX:MaxMetaspaceSize` and `-XX:ReservedCodeCacheSize`.
    pub max_metadata: usize,
    pub max_code: usize,
    /// `-XX:ActiveProcessorCount`.
    pub processors: Option<i32>,
    /// `-XX:+MaxFDLimit`: whether the soft limit on open files is raised to the hard one.
    pub raises_file_limit: bool,
    /// Whether `goblet run` may start from a cached image of the JDK, which `-Xshare:off` forbids.
    pub shares: bool,
    /// Whether `System.gc` collects.
    pub explicit_gc: bool,
    /// Whether a full heap ends the process instead of throwing.
    pub exit_when_full: bool,
    /// Whether a full heap is dumped, and `-XX:HeapDumpPath`.
    pub dump_when_full: bool,
    pub heap_dump_path: String,
    pub enable_preview: bool,
    /// What to print before the program runs.
    pub preludes: Vec<Query>,
    /// Whether the VM is to become an image.
    pub building: bool,
    /// The one that the class library is for. Only in a build can that be another than the host's.
    pub architecture: target::Architecture,
    /// See [`vm::Config::is_guest`].
    pub is_guest: bool,
    /// The options that were applied, for `RuntimeMXBean.getInputArguments`.
    pub vm_arguments: Vec<String>,
    /// What [`Options::warn`] has yet to say.
    pub warnings: Vec<String>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("`{0}` needs a value after it")]
    MissingValue(String),
    #[error("`{0}` does not end in a size, such as `512m` or `2g`")]
    BadSize(String),
    #[error("`{0}` does not end in a number in its range")]
    BadNumber(String),
    #[error("`{0}` is out of range: give a size {1}")]
    OutOfRange(String, &'static str),
    #[error("in `{0}`, {1}")]
    BadLog(String, logging::SyntaxError),
    #[error("the {0} heap size is larger than the {1} one")]
    HeapSizes(&'static str, &'static str),
}

const CLASS_PATH_OPTIONS: [&str; 3] = ["-cp", "-classpath", "--class-path"];

/// Makes an executable take VM options from among its arguments, as GraalVM's do.
pub const OPTIONS_FROM_ARGUMENTS: &str = "-XX:+ParseRuntimeOptions";

/// Options that choose among HotSpot's parts. Start scripts are full of them, and they change no program's meaning.
fn is_ignored(option: &str) -> bool {
    const SWITCHES: &str = "UseSerialGC UseParallelGC UseG1GC UseZGC ZGenerational UseShenandoahGC UseEpsilonGC \
                            UnlockExperimentalVMOptions UnlockDiagnosticVMOptions";
    matches!(option, "-server" | "-client" | "-XX:+UseContainerSupport")
        || switch_name(option).is_some_and(|name| SWITCHES.split(' ').any(|known| known == name))
}

/// Those that [`Options::switch`] and [`Options::values`] find when they are needed.
fn is_read_later(option: &str) -> bool {
    matches!(
        switch_name(option),
        Some(
            "CrashOnOutOfMemoryError"
                | "ExplicitGCInvokesConcurrent"
                | "ErrorFileToStderr"
                | "PrintGC"
                | "PrintGCDetails"
        )
    ) || ["-XX:ErrorFile=", "-XX:OnOutOfMemoryError="].iter().any(|prefix| option.starts_with(prefix))
}

/// The `NAME` of `-XX:+NAME` or `-XX:-NAME`.
fn switch_name(option: &str) -> Option<&str> {
    option.strip_prefix("-XX:")?.strip_prefix(['+', '-'])
}

impl Default for Options {
    fn default() -> Self {
        Self {
            java_home: String::new(),
            class_path: None,
            properties: Vec::new(),
            late_grants: Vec::new(),
            assertions: Vec::new(),
            system_assertions: false,
            max_heap: None,
            heap: heap::Config::default(),
            stack_size: sizes::DEFAULT_STACK,
            max_metadata: usize::MAX,
            max_code: usize::MAX,
            processors: None,
            raises_file_limit: true,
            shares: true,
            explicit_gc: true,
            exit_when_full: false,
            dump_when_full: false,
            heap_dump_path: String::new(),
            enable_preview: false,
            preludes: Vec::new(),
            building: false,
            architecture: target::host::ARCHITECTURE,
            is_guest: false,
            vm_arguments: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

impl Options {
    /// Applies one of `java`'s options, taking its value from `rest` if need be. Returns whether it knew the option.
    pub fn apply(&mut self, option: &str, rest: &mut dyn Iterator<Item = String>) -> Result<bool, OptionError> {
        let (name, attached) = match option.split_once('=') {
            Some((name, value)) if name.starts_with("--") => (name, Some(value.to_owned())),
            _ => (option, None),
        };
        let value = || attached.or_else(|| rest.next()).ok_or_else(|| OptionError::MissingValue(name.into()));
        if CLASS_PATH_OPTIONS.contains(&name) {
            self.class_path = Some(value()?);
        } else if let Some(property) = modules::property_of(name) {
            let value = value()?;
            self.vm_arguments.push(format!("{name}={value}"));
            modules::add(&mut self.properties, property, value);
        } else if self.apply_word(option)? {
            self.vm_arguments.push(option.into());
        } else if has_no_effect(option) {
            self.vm_arguments.push(option.into());
            self.warnings.push(format!("`{option}` has no effect on goblet"));
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Tells the user of the options that were applied since the last call, and that cannot do what they ask.
    pub fn warn(&mut self) {
        self.warnings.drain(..).for_each(|warning| eprintln!("warning: {warning}"));
    }

    /// Applies an option that is complete in one word.
    fn apply_word(&mut self, option: &str) -> Result<bool, OptionError> {
        if let Some(definition) = option.strip_prefix("-D") {
            match definition.split_once('=').unwrap_or((definition, "")) {
                ("java.class.path", path) => self.class_path = Some(path.into()),
                (name, _) if modules::is_reserved(name) => return Ok(false),
                (name, _) if read_only::is_read_only(name) => {}
                (name, value) => self.set_property(name, value),
            }
        } else if let Some(path) = option.strip_prefix("-Xbootclasspath/a:") {
            const APPEND: &str = "jdk.boot.class.path.append";
            self.set_property(APPEND, self.property(APPEND).map_or(path.into(), |earlier| format!("{earlier}:{path}")));
        } else if let Some(text) = option.strip_prefix("-XX:ActiveProcessorCount=") {
            let count: i32 = text.parse().map_err(|_| OptionError::BadNumber(option.into()))?;
            self.processors = Some(count).filter(|&count| count > 0);
        } else if let Some(text) = option.strip_prefix("-XX:VerifyGCInterval=") {
            self.heap.verify_interval = text.parse().map_err(|_| OptionError::BadNumber(option.into()))?;
        } else if let Some(path) = option.strip_prefix("-XX:HeapDumpPath=") {
            self.heap_dump_path = path.into();
        } else if let Some(rule) = AssertionRule::parse(option) {
            self.assertions.push(rule);
        } else if !self.apply_size(option)? && !self.apply_log(option)? {
            match option {
                "-esa" | "-enablesystemassertions" => self.system_assertions = true,
                "-dsa" | "-disablesystemassertions" => self.system_assertions = false,
                "-XX:+DisableExplicitGC" | "-XX:-DisableExplicitGC" => self.explicit_gc = !option.contains('+'),
                "-XX:+ExitOnOutOfMemoryError" | "-XX:-ExitOnOutOfMemoryError" => {
                    self.exit_when_full = option.contains('+')
                }
                "-XX:+HeapDumpOnOutOfMemoryError" | "-XX:-HeapDumpOnOutOfMemoryError" => {
                    self.dump_when_full = option.contains('+')
                }
                "-XX:+MaxFDLimit" | "-XX:-MaxFDLimit" => self.raises_file_limit = option.contains('+'),
                "-Xshare:auto" | "-Xshare:on" | "-Xshare:off" => self.shares = option != "-Xshare:off",
                "--show-module-resolution" => self.set_property("jdk.module.showModuleResolution", "true"),
                "-showversion" | "--show-version" => {
                    self.preludes.push(Query::Version { on_stderr: option == "-showversion" })
                }
                _ if option.split(':').next() == Some("-XshowSettings") => {
                    self.preludes.push(Query::Settings(option.into()))
                }
                "--enable-preview" => self.enable_preview = true,
                "-XX:+VerifyHeap" => self.heap.verify = true,
                "-XX:+CollectAlways" => self.heap.collect_always = true,
                "-XX:+CollectContinuously" => self.heap.collect_continuously = true,
                OPTIONS_FROM_ARGUMENTS => {}
                _ => return Ok(is_ignored(option) || is_read_later(option) || is_for_a_tool(option)),
            }
        }
        Ok(true)
    }

    pub fn set_property(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.properties.push((name.into(), value.into()));
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.iter().rev().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }
}

/// In the name of a file or in a command, `%p` stands for the process's id and `%%` for `%`.
pub fn with_process_id(text: &str) -> String {
    let id = std::process::id().to_string();
    text.split("%%").map(|part| part.replace("%p", &id)).collect::<Vec<_>>().join("%")
}

/// Whether a tool finds this option among [`Options::vm_arguments`], and reads it itself.
pub fn is_for_a_tool(option: &str) -> bool {
    const PREFIXES: [&str; 5] =
        ["-javaagent:", "-agentlib:jdwp=", "-Xrunjdwp:", "-XX:StartFlightRecording", "-XX:FlightRecorderOptions"];
    const SWITCHES: [&str; 4] =
        ["DisableAttachMechanism", "EnableDynamicAgentLoading", "StartAttachListener", "UsePerfData"];
    PREFIXES.iter().any(|prefix| option.starts_with(prefix))
        || switch_name(option).is_some_and(|name| SWITCHES.contains(&name))
}

/// The options that tune a part of HotSpot, and the properties that only the module options may set.
fn has_no_effect(option: &str) -> bool {
    const PREFIXES: &str = "-XX: -Xverify -verify -noverify -Xcheck: -Xdiag -Xdebug -Xnoclassgc -Xrs -Xshare: -splash: \
                            -Xfuture -Xmaxf -Xminf -verbose:jni -verbose:module --illegal-access= --finalization= -D";
    PREFIXES.split(' ').any(|prefix| option.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    pub(super) fn parse(line: &str) -> Result<Options, OptionError> {
        let (mut options, mut words) = (Options::default(), line.split(' ').map(String::from));
        while let Some(word) = words.next() {
            assert!(options.apply(&word, &mut words)?, "{word} is unknown");
        }
        options.check().map(|()| options)
    }

    #[test]
    fn the_last_class_path_wins_however_it_is_given() {
        assert_eq!(parse("-cp a -Djava.class.path=b").unwrap().class_path.unwrap(), "b");
        assert_eq!(parse("-Djava.class.path=b -cp a").unwrap().class_path.unwrap(), "a");
        assert_eq!(parse("-cp").unwrap_err(), OptionError::MissingValue("-cp".into()));
    }

    #[test]
    fn warns_of_what_it_drops() {
        let options = parse("-XX:+UseZGC -XX:+UseNUMA -Djdk.module.path=a -Djdk.module.other=1=2").unwrap();
        assert_eq!(options.properties, [("jdk.module.other".into(), "1=2".into())]);
        assert_eq!(options.warnings.len(), 2);
    }
}
