//! The options of `java` that shape a VM.

use crate::Query;

/// What a VM starts with.
#[derive(Clone, Debug)]
pub struct Options {
    /// What `java.home` says. Classes come from the image that [`crate::configure`] is given, wherever that is.
    pub java_home: String,
    /// As the user wrote it, wildcards and all.
    pub class_path: Option<String>,
    /// System properties, of which later ones win. The module options are among them, as the library expects.
    pub properties: Vec<(String, String)>,
    /// `-ea` and `-da`, in order.
    pub assertions: Vec<AssertionRule>,
    /// `-esa`.
    pub system_assertions: bool,
    /// `-Xmx`.
    pub max_heap: Option<u64>,
    pub heap: heap::Config,
    /// `-Xss`.
    pub stack_size: usize,
    /// `-XX:ActiveProcessorCount`.
    pub processors: Option<i32>,
    /// Whether `System.gc` collects.
    pub explicit_gc: bool,
    /// Whether a full heap ends the process instead of throwing.
    pub exit_when_full: bool,
    /// Whether a full heap is dumped, and `-XX:HeapDumpPath`.
    pub dump_when_full: bool,
    pub heap_dump_path: String,
    pub enable_preview: bool,
    pub log_exceptions: bool,
    pub log_class_loading: bool,
    /// What to print before the program runs.
    pub preludes: Vec<Query>,
    /// Whether the VM is to become an image.
    pub building: bool,
    /// The options that were applied, for `RuntimeMXBean.getInputArguments`.
    pub vm_arguments: Vec<String>,
}

/// Turns assertions on or off.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssertionRule {
    pub scope: AssertionScope,
    pub enabled: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AssertionScope {
    /// Every class but the boot loader's.
    Program,
    /// A package and those below it.
    Package(String),
    Class(String),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("`{0}` needs a value after it")]
    MissingValue(String),
    #[error("`{0}` does not end in a size, such as `512m` or `2g`")]
    BadSize(String),
    #[error("`{0}` does not end in a number in its range")]
    BadNumber(String),
}

/// Options that take a value, and the property that passes it on. A name that ends in a dot is numbered, so that the
/// option can be repeated.
const MODULE_OPTIONS: &[(&str, &str)] = &[
    ("-p", "jdk.module.path"),
    ("--module-path", "jdk.module.path"),
    ("--upgrade-module-path", "jdk.module.upgrade.path"),
    ("--limit-modules", "jdk.module.limitmods"),
    ("--illegal-native-access", "jdk.module.illegal.native.access"),
    ("--sun-misc-unsafe-memory-access", "sun.misc.unsafe.memory.access"),
    ("--add-modules", "jdk.module.addmods."),
    ("--add-exports", "jdk.module.addexports."),
    ("--add-opens", "jdk.module.addopens."),
    ("--add-reads", "jdk.module.addreads."),
    ("--patch-module", "jdk.module.patch."),
    ("--enable-native-access", "jdk.module.enable.native.access."),
];

/// A share of a large machine's memory stops at what references can reach.
const LARGEST_SHARE: u64 = 26 << 30;

const CLASS_PATH_OPTIONS: [&str; 3] = ["-cp", "-classpath", "--class-path"];

/// Makes an executable take VM options from among its arguments, as GraalVM's do.
pub const OPTIONS_FROM_ARGUMENTS: &str = "-XX:+ParseRuntimeOptions";

/// Options that choose among HotSpot's parts. Start scripts are full of them, and they change no program's meaning.
const IGNORED: &[&str] = &["-server", "-client", "-Xshare:auto", "-Xshare:off"];

impl Default for Options {
    fn default() -> Self {
        Self {
            java_home: String::new(),
            class_path: None,
            properties: Vec::new(),
            assertions: Vec::new(),
            system_assertions: false,
            max_heap: None,
            heap: heap::Config::default(),
            stack_size: 1 << 20,
            processors: None,
            explicit_gc: true,
            exit_when_full: false,
            dump_when_full: false,
            heap_dump_path: String::new(),
            enable_preview: false,
            log_exceptions: false,
            log_class_loading: false,
            preludes: Vec::new(),
            building: false,
            vm_arguments: Vec::new(),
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
        } else if let Some((_, property)) = MODULE_OPTIONS.iter().find(|(known, _)| *known == name) {
            let value = value()?;
            self.vm_arguments.push(format!("{name}={value}"));
            self.add_module_property(property, value);
        } else if self.apply_word(option)? {
            self.vm_arguments.push(option.into());
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Applies an option that is complete in one word.
    fn apply_word(&mut self, option: &str) -> Result<bool, OptionError> {
        let size = |prefixes: &[&str]| {
            let text = prefixes.iter().find_map(|prefix| option.strip_prefix(prefix));
            text.map(|text| parse_size(text).ok_or_else(|| OptionError::BadSize(option.into()))).transpose()
        };
        if let Some(definition) = option.strip_prefix("-D") {
            let (name, value) = definition.split_once('=').unwrap_or((definition, ""));
            self.set_property(name, value);
        } else if let Some(path) = option.strip_prefix("-Xbootclasspath/a:") {
            const APPEND: &str = "jdk.boot.class.path.append";
            self.set_property(APPEND, self.property(APPEND).map_or(path.into(), |earlier| format!("{earlier}:{path}")));
        } else if let Some(text) = option.strip_prefix("-XX:MaxRAMPercentage=") {
            let percent = text.parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
            let share: f64 = percent.ok_or_else(|| OptionError::BadNumber(option.into()))?;
            // `-Xmx` wins, wherever it stands.
            self.max_heap.get_or_insert(((heap::physical_memory() as f64 * share / 100.0) as u64).min(LARGEST_SHARE));
        } else if let Some(text) = option.strip_prefix("-XX:ActiveProcessorCount=") {
            let count: i32 = text.parse().map_err(|_| OptionError::BadNumber(option.into()))?;
            self.processors = Some(count).filter(|&count| count > 0);
        } else if let Some(path) = option.strip_prefix("-XX:HeapDumpPath=") {
            self.heap_dump_path = path.into();
        } else if let Some(bytes) = size(&["-Xmx", "-mx", "-XX:MaxHeapSize="])? {
            self.max_heap = Some(bytes);
        } else if let Some(bytes) = size(&["-Xms", "-ms", "-XX:InitialHeapSize="])? {
            self.heap.initial_bytes = Some(bytes);
        } else if let Some(bytes) = size(&["-XX:MinHeapSize="])? {
            self.heap.min_bytes = Some(bytes);
        } else if let Some(bytes) = size(&["-Xmn"])? {
            self.heap.young_bytes = Some(bytes);
        } else if let Some(bytes) = size(&["-Xss", "-ss"])? {
            self.stack_size = bytes as usize;
        } else if let Some(kilobytes) = size(&["-XX:ThreadStackSize="])? {
            self.stack_size = (kilobytes as usize).saturating_mul(1 << 10);
        } else if let Some(bytes) = size(&["-XX:MaxDirectMemorySize="])? {
            self.set_property("sun.nio.MaxDirectMemorySize", bytes.to_string());
        } else if let Some(rule) = AssertionRule::parse(option) {
            self.assertions.push(rule);
        } else {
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
                "--show-module-resolution" => self.set_property("jdk.module.showModuleResolution", "true"),
                "-showversion" | "--show-version" => {
                    self.preludes.push(Query::Version { on_stderr: option == "-showversion" })
                }
                _ if option.split(':').next() == Some("-XshowSettings") => {
                    self.preludes.push(Query::Settings(option.into()))
                }
                "--enable-preview" => self.enable_preview = true,
                "-Xlog:exceptions" => self.log_exceptions = true,
                "-Xlog:class+load" | "-verbose:class" | "-verbose" => self.log_class_loading = true,
                "-Xlog:gc" | "-verbose:gc" => self.heap.log = true,
                "-XX:+VerifyHeap" => self.heap.verify = true,
                "-XX:+CollectAlways" => self.heap.collect_always = true,
                OPTIONS_FROM_ARGUMENTS => {}
                _ => return Ok(IGNORED.contains(&option)),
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

    fn add_module_property(&mut self, property: &str, value: String) {
        if property.ends_with('.') {
            let number = self.properties.iter().filter(|(name, _)| name.starts_with(property)).count();
            self.set_property(format!("{property}{number}"), value);
        } else {
            self.set_property(property, value);
        }
    }

    /// Whether assertions are on in the class with this dotted name. The narrowest rule wins, and then the latest.
    pub fn asserts_in(&self, class: &str, is_system: bool) -> bool {
        let ranked = self.assertions.iter().filter_map(|rule| {
            let narrowness = match &rule.scope {
                AssertionScope::Program => (!is_system).then_some(0),
                AssertionScope::Package(name) if name.is_empty() => (!class.contains('.')).then_some(1),
                AssertionScope::Package(name) => class.strip_prefix(name)?.starts_with('.').then_some(name.len()),
                AssertionScope::Class(name) => (name == class).then_some(usize::MAX),
            };
            Some((narrowness?, rule.enabled))
        });
        ranked.max_by_key(|&(narrowness, _)| narrowness).map_or(is_system && self.system_assertions, |rule| rule.1)
    }
}

impl AssertionRule {
    fn parse(option: &str) -> Option<Self> {
        let (switch, target) = option.split_once(':').unwrap_or((option, ""));
        let enabled = match switch {
            "-ea" | "-enableassertions" => true,
            "-da" | "-disableassertions" => false,
            _ => return None,
        };
        let scope = match target.strip_suffix("...") {
            Some(package) => AssertionScope::Package(package.into()),
            None if target.is_empty() => AssertionScope::Program,
            None => AssertionScope::Class(target.into()),
        };
        Some(Self { scope, enabled })
    }
}

/// Splits at white space outside quotes, as `java` does with its variables.
pub fn split_options(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for character in text.chars() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None, '"' | '\'') => quote = Some(character),
            (None, _) if character.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.into_iter().chain(word).collect()
}

/// Whether an option that goblet does not know tunes or logs a part of HotSpot, and so can be passed over.
pub fn is_hotspot_option(option: &str) -> bool {
    const PREFIXES: &str = "-XX: -Xlog -Xverify -verify -noverify -Xcheck: -Xdiag -Xdebug -Xnoclassgc -Xrs -Xshare: -splash: \
                            -verbose:jni -verbose:module --illegal-access= --finalization=";
    PREFIXES.split(' ').any(|prefix| option.starts_with(prefix))
}

fn parse_size(text: &str) -> Option<u64> {
    let unit = "kmgt".find(text.chars().last()?.to_ascii_lowercase());
    let digits = &text[..text.len() - usize::from(unit.is_some())];
    digits.parse::<u64>().ok()?.checked_mul(1 << unit.map_or(0, |unit| 10 * (unit + 1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Options, OptionError> {
        let (mut options, mut words) = (Options::default(), line.split(' ').map(String::from));
        while let Some(word) = words.next() {
            assert!(options.apply(&word, &mut words)?, "{word} is unknown");
        }
        Ok(options)
    }

    #[test]
    fn numbers_repeated_module_options() {
        let options = parse("--add-opens a/b=c -Dx=1=2 --add-opens=d/e=f -p mods").unwrap();
        assert_eq!(options.property("jdk.module.addopens.0"), Some("a/b=c"));
        assert_eq!(options.property("jdk.module.addopens.1"), Some("d/e=f"));
        assert_eq!(options.property("jdk.module.path"), Some("mods"));
        assert_eq!(options.property("x"), Some("1=2"));
    }

    #[test]
    fn quotes_keep_a_word_together() {
        assert_eq!(split_options(" -Da='b c'\t\"-Dd=it's\"  -Xmx1g"), ["-Da=b c", "-Dd=it's", "-Xmx1g"]);
    }

    #[test]
    fn reads_sizes() {
        let options = parse("-Xmx2G -Xss4096").unwrap();
        assert_eq!((options.max_heap, options.stack_size), (Some(2 << 30), 4096));
        for bad in ["-Xmx", "-Xmxm", "-Xmx1.5g", "-Xmx99999999999t", "-Xmx1é"] {
            assert_eq!(parse(bad).unwrap_err(), OptionError::BadSize(bad.into()));
        }
        assert_eq!(parse("-cp").unwrap_err(), OptionError::MissingValue("-cp".into()));
    }

    #[test]
    fn a_share_of_the_memory_yields_to_a_size() {
        for line in ["-XX:MaxRAMPercentage=12.5 -Xmx9m", "-Xmx9m -XX:MaxRAMPercentage=12.5"] {
            assert_eq!(parse(line).unwrap().max_heap, Some(9 << 20));
        }
        let eighth = (heap::physical_memory() / 8).min(LARGEST_SHARE);
        assert_eq!(parse("-XX:MaxRAMPercentage=12.5").unwrap().max_heap, Some(eighth));
        assert!(parse("-XX:MaxRAMPercentage=101").is_err());
    }

    #[test]
    fn the_narrowest_assertion_rule_wins() {
        let options = parse("-ea:a.b.Kept -da:a.b... -ea -ea:java.util... -da:...").unwrap();
        let program = ["a.b.Kept", "a.b.c.Other", "a.bc.Other", "Top"].map(|class| options.asserts_in(class, false));
        assert_eq!(program, [true, false, true, false]);
        assert_eq!(["java.util.List", "java.io.File"].map(|class| options.asserts_in(class, true)), [true, false]);
    }
}
