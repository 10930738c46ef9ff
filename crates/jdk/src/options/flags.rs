//! The options as HotSpot's flags, which tools list and libraries ask for. goblet has those that are true of it.

use std::fmt;
use std::sync::Mutex;

use heap::Collector;
use vm::isolate;

use super::{Options, options, switch_name};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FlagValue {
    Switch(bool),
    Number(i64),
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagOrigin {
    Default,
    /// It follows from the machine, or from other options.
    Ergonomic,
    CommandLine,
    /// A tool or a bean has set it.
    Management,
}

pub struct Flag {
    pub name: &'static str,
    pub value: FlagValue,
    pub origin: FlagOrigin,
}

/// Those that can change while the VM runs.
const MANAGEABLE: [&str; 2] = ["HeapDumpOnOutOfMemoryError", "HeapDumpPath"];

/// The flags that have another name as an option.
const SHORT_NAMES: [(&str, &str); 4] =
    [("InitialHeapSize", "-Xms"), ("MaxHeapSize", "-Xmx"), ("NewSize", "-Xmn"), ("ThreadStackSize", "-Xss")];
const ERGONOMIC: [&str; 3] = ["MaxHeapSize", "ReservedCodeCacheSize", "UseCompressedOops"];

/// The new value of each of [`MANAGEABLE`].
#[derive(Default)]
struct Changed(Mutex<[Option<FlagValue>; MANAGEABLE.len()]>);

impl vm::Component for Changed {}

impl Options {
    /// What the last `-XX:+NAME` or `-XX:-NAME` says.
    pub fn switch(&self, name: &str) -> Option<bool> {
        self.vm_arguments.iter().rfind(|word| switch_name(word) == Some(name)).map(|word| word.contains('+'))
    }

    /// What each `-XX:NAME=VALUE` says, in order.
    pub fn values(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        self.vm_arguments
            .iter()
            .filter_map(move |word| word.strip_prefix("-XX:")?.strip_prefix(name)?.strip_prefix('='))
    }

    /// Tools can load code, which the user of a privileged process must not.
    pub fn allows_attach(&self) -> bool {
        self.switch("DisableAttachMechanism") != Some(true) && !crate::sys::process::is_privileged()
    }

    fn names_flag(&self, name: &str) -> bool {
        let short = SHORT_NAMES.into_iter().find(|&(long, _)| long == name);
        self.vm_arguments.iter().any(|word| match word.strip_prefix("-XX:") {
            Some(rest) => rest.trim_start_matches(['+', '-']).split('=').next() == Some(name),
            None => short.is_some_and(|(_, short)| word.starts_with(short)),
        })
    }
}

impl Flag {
    /// In the order of their names.
    pub fn all() -> Vec<Self> {
        use FlagValue::{Number, Switch, Text};

        let options = options();
        let switch = |name, default| (name, Switch(options.switch(name).unwrap_or(default)));
        // Zero stands for the default, which is the heap's maximum.
        let direct_memory = options.property("sun.nio.MaxDirectMemorySize").and_then(|size| size.parse().ok());
        let values = [
            ("ActiveProcessorCount", Number(options.processors.unwrap_or(-1).into())),
            ("ConcGCThreads", Number(options.heap.concurrent_threads() as i64)),
            switch("CrashOnOutOfMemoryError", false),
            switch("DisableAttachMechanism", false),
            ("DisableExplicitGC", Switch(!options.explicit_gc)),
            switch("EnableDynamicAgentLoading", true),
            ("ErrorFile", Text(options.values("ErrorFile").next_back().unwrap_or_default().to_owned())),
            ("ExitOnOutOfMemoryError", Switch(options.exit_when_full)),
            switch("ExplicitGCInvokesConcurrent", false),
            ("HeapDumpOnOutOfMemoryError", Switch(options.dump_when_full)),
            ("HeapDumpPath", Text(options.heap_dump_path.clone())),
            ("InitialHeapSize", Number(options.heap.initial_bytes.unwrap_or(0) as i64)),
            ("MaxDirectMemorySize", Number(direct_memory.unwrap_or(0))),
            ("MaxFDLimit", Switch(options.raises_file_limit)),
            ("MaxGCPauseMillis", Number(options.heap.pause_goal().as_millis() as i64)),
            ("MaxHeapSize", Number(isolate().heap.statistics().max as i64)),
            ("MaxMetaspaceSize", Number(options.max_metadata as i64)),
            ("NewSize", Number(options.heap.young_bytes.unwrap_or(0) as i64)),
            ("ObjectAlignmentInBytes", Number(abi::object::ALIGNMENT.into())),
            ("OnOutOfMemoryError", Text(options.values("OnOutOfMemoryError").collect::<Vec<_>>().join("\n"))),
            ("ParallelGCThreads", Number(options.heap.threads() as i64)),
            switch("PrintGC", false),
            switch("PrintGCDetails", false),
            ("ReservedCodeCacheSize", Number(vm::code::occupancy().max as i64)),
            switch("StartAttachListener", false),
            ("ThreadStackSize", Number(isolate().config.stack_size as i64 >> 10)),
            ("UseCompactObjectHeaders", Switch(true)),
            ("UseCompressedClassPointers", Switch(true)),
            ("UseCompressedOops", Switch(true)),
            switch("UsePerfData", true),
        ];
        let changed = isolate().state::<Changed>().0.lock().unwrap().clone();
        let describe = |(name, value)| match MANAGEABLE.iter().zip(&changed).find(|&(&known, _)| known == name) {
            Some((_, Some(value))) => Self { name, value: value.clone(), origin: FlagOrigin::Management },
            _ if options.names_flag(name) => Self { name, value, origin: FlagOrigin::CommandLine },
            _ if ERGONOMIC.contains(&name) => Self { name, value, origin: FlagOrigin::Ergonomic },
            _ => Self { name, value, origin: FlagOrigin::Default },
        };
        values.into_iter().map(describe).collect()
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().into_iter().find(|flag| flag.name == name)
    }

    pub fn is_manageable(&self) -> bool {
        MANAGEABLE.contains(&self.name)
    }

    /// Fails with the reason.
    pub fn set(name: &str, text: &str) -> Result<(), String> {
        let flag = Self::named(name).ok_or_else(|| format!("flag {name} does not exist"))?;
        let index = MANAGEABLE.iter().position(|&known| known == name).ok_or("only 'writeable' flags can be set")?;
        let value = match (flag.value, &*text.to_ascii_lowercase()) {
            (FlagValue::Text(_), _) => FlagValue::Text(text.to_owned()),
            (_, "1" | "true") => FlagValue::Switch(true),
            (_, "0" | "false") => FlagValue::Switch(false),
            _ => return Err("flag value must be a boolean (1/0 or true/false)".to_owned()),
        };
        isolate().state::<Changed>().0.lock().unwrap()[index] = Some(value);
        Ok(())
    }
}

impl fmt::Display for FlagValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Switch(is_on) => is_on.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// As an option.
impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            FlagValue::Switch(is_on) => write!(f, "-XX:{}{}", if *is_on { '+' } else { '-' }, self.name),
            value => write!(f, "-XX:{}={value}", self.name),
        }
    }
}
