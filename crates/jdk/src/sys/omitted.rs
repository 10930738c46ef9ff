//! The JDK's modules that an executable lacks, and the warnings when its program asks for one.
//!
//! A warning comes at once, since a program may catch the miss and carry on with less than it has on `java`.

use std::collections::BTreeSet;
use std::sync::{LazyLock, Mutex};

use super::embedded;

/// In the archive: a line `MODULE` for each, and a line `MODULE PACKAGE CLASS...` for each package that one exports, by
/// internal name and with the simple names of its top-level classes.
pub const OMITTED_MODULES: &str = "omitted-modules";

/// What the JDK's exported packages begin with. It spares a program's own classes the reading of the list.
const PREFIXES: [&str; 8] = ["java", "jdk/", "sun/", "com/sun/", "org/ietf/", "org/w3c/", "org/xml/", "netscape/"];
const COMPILER: &str = "jdk.compiler";

static LISTING: LazyLock<String> = LazyLock::new(|| {
    let bytes = embedded::archive().and_then(|archive| archive.file(OMITTED_MODULES)?.read_all().ok());
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
});

pub fn has_module(module: &str) -> bool {
    LISTING.lines().any(|line| line == module)
}

/// The omitted module that has the class with this internal name.
pub(crate) fn module_of(class: &str) -> Option<&'static str> {
    let (package, name) = class.rsplit_once('/').filter(|_| PREFIXES.iter().any(|it| class.starts_with(it)))?;
    let name = name.split('$').next()?;
    LISTING.lines().find_map(|line| {
        let mut words = line.split(' ');
        let module = words.next()?;
        (words.next()? == package && words.any(|word| word == name)).then_some(module)
    })
}

fn warn_once(modules: &'static str, what: &str) {
    static WARNED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    if !vm::isolate().config.building && WARNED.lock().unwrap().insert(modules) {
        eprintln!(
            "warning: the program asks for {what}, which this executable lacks: build it with `--add-modules {modules}`"
        );
    }
}

/// Notes that the JDK has no such class for a loader of the program. The JDK's own probes do not come here.
pub(crate) fn class_missed(name: &[u8]) {
    let Some(name) = str::from_utf8(name).ok().filter(|_| embedded::archive().is_some()) else { return };
    // `java` lacks an incubating module too, unless it is told otherwise.
    if let Some(module) = module_of(name).filter(|module| !module.contains(".incubator.")) {
        warn_once(module, &format!("`{}`", name.replace('/', ".")));
    }
}

/// Notes that a built-in loader is asked for a class. A build that saw these two named would have added the tools.
pub(crate) fn class_wanted(name: &[u8]) {
    match name {
        b"javax/tools/ToolProvider" if has_module(COMPILER) => warn_once(COMPILER, "the JDK's compiler"),
        b"java/util/spi/ToolProvider" if has_module(COMPILER) => warn_once("ALL-SYSTEM", "the JDK's tools"),
        _ => {}
    }
}
