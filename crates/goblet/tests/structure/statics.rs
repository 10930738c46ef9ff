//! A VM's state belongs to its isolate, so each `static` needs a reason to belong to the process or to a thread.

use std::collections::BTreeSet;

use regex_lite::Regex;

use crate::crates;

/// For each reason, the statics that have it, as `crate/file: NAME...`. A folder's `mod.rs` goes by the folder's name.
const ALLOWED: &[(&str, &[&str])] = &[
    (
        "a constant with one address",
        &["classfile/names: SEPARATORS", "jdk/forbidden: OF_LATER_CLASS", "jdk/table: FUNCTIONS"],
    ),
    ("a section of the runtime's file", &["launcher/map: PADDING", "library/lib: INTERPRETER"]),
    ("a list of isolates, or of threads in several", &["jdk/attachment: ALL", "launcher/c_api: CREATED"]),
    (
        "a fact of the machine, or of the process's environment",
        &[
            "heap/machine: QUOTA LIMIT",
            "jdk/process: LIBRARY",
            "jdk/locale: CURRENT",
            "jdk/locale: SET",
            "jdk/platform: LOCALES",
            "jdk/procfs: BOOT_TIME",
            "jdk/trust: NAMED USUAL",
        ],
    ),
    (
        "the files in the executable, which all isolates share like those of the kernel",
        &[
            "jdk/embedded: ARCHIVE INHERITED OPEN",
            "jdk/beside: ACTIVE LISTED",
            "jdk/installed: LIST FOLDER TABLE",
            "jdk/omitted: LISTING",
            "jdk/second_vm: REAL_HOME",
            "jdk/closed_world: HASHES",
            "launcher/isolates: PROGRAM",
            "launcher/entry_points: ENTRIES",
        ],
    ),
    (
        "signal handlers",
        &[
            "builder/output: NOTED",
            "jdk/signal: PENDING ARRIVAL DISPATCHING MAIN_THREAD SIGNAL",
            "vm/crash: VERSION REPORTER SIGNAL FILE_NAME FILE",
            "vm/fault: ANY_HAS_PAGER HOSTS",
        ],
    ),
    (
        "what the C library or the kernel gives once",
        &["jdk/attachment: KEY", "jdk/libraries: CLAIMED", "jdk/native_image: OPENED", "jdk/static_libc: CONFINED"],
    ),
    (
        "work at the process's exit",
        &["goblet/source: KEPT", "jdk/leftovers: LEFTOVERS", "jit/report: LATEST REGISTERED"],
    ),
    ("a warning that is printed once", &["jdk/closed_world: REPORTED", "jdk/omitted: WARNED", "truffle/runtime: SAID"]),
    (
        "a thread-local, which holds nothing of an isolate once the thread has detached",
        &[
            "heap/current: BASE",
            "heap/allocate: LANE REFUSED",
            "jdk/signal: CURRENT",
            "jdk/stack_walker: WALKS",
            "jdk/table: JNI_ENV",
            "vm/alarm: ALARM",
            "vm/crash: STACK",
            "vm/membership: CURRENT",
            "vm/raw_access: IS_ACCESSING HAS_FAULTED",
            "vm/transfer: FRAMES",
        ],
    ),
];

#[test]
fn each_static_has_a_reason() {
    let declaration = Regex::new(r"(?m)^[^\n\x22]*?(?:^|[ (])static (?:mut )?([A-Z][A-Z_0-9]*):").unwrap();
    let mut found = BTreeSet::new();
    for krate in crates() {
        for source in krate.sources.iter().filter(|source| source.code.contains("static ")) {
            let file = if source.path.ends_with("mod.rs") { source.path.parent().unwrap() } else { &source.path };
            let place = format!("{}/{}", krate.name, file.file_stem().unwrap().display());
            let lines = source.code.lines().filter(|line| line.contains("static "));
            found.extend(lines.filter_map(|line| Some(format!("{place}: {}", &declaration.captures(line)?[1]))));
        }
    }
    let places = ALLOWED.iter().flat_map(|(_, places)| *places).map(|place| place.split_once(": ").unwrap());
    let allowed =
        places.flat_map(|(place, names)| names.split(' ').map(move |name| format!("{place}: {name}"))).collect();
    let (new, gone): (Vec<_>, Vec<_>) = (found.difference(&allowed).collect(), allowed.difference(&found).collect());
    assert!(new.is_empty(), "keep this state in a `vm::Component`, or give it a reason here: {new:?}");
    assert!(gone.is_empty(), "take these off the list: {gone:?}");
}
