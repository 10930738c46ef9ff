//! The machine that a build is for: `--target`, `--target-jdk` and `-march`.

use std::path::Path;

use classpath::{Error, Jdk, Result};
use target::{Architecture, Target, host};

/// Takes the system's name on either side, since GraalVM puts it first.
pub(crate) fn parse(name: &str) -> std::result::Result<Architecture, String> {
    let architecture =
        name.strip_suffix("-linux").or_else(|| name.strip_prefix("linux-")).and_then(Architecture::named);
    architecture.ok_or_else(|| "goblet builds for `aarch64-linux` and `x86_64-linux`".to_owned())
}

/// `given` is the host as the options of the VM have left it, and `processor` is the value of `-march`.
pub(crate) fn target(architecture: Architecture, given: Target, processor: Option<&str>) -> Result<Target> {
    let baseline = Target::baseline(architecture);
    let target = baseline.with_page_size(given.page_size()).filter(|_| given != Target::HOST).unwrap_or(baseline);
    let (name, is_host) = (processor.unwrap_or("compatibility"), architecture == host::ARCHITECTURE);
    let wanted = match name {
        "compatibility" => baseline.processor().name,
        "native" if is_host => Target::native().processor().name,
        name => name,
    };
    target.levels().find(|level| level.processor().name == wanted).ok_or_else(|| {
        let mut names: Vec<_> = target.levels().map(|level| format!("`{}`", level.processor().name)).collect();
        names[0] += " (the default)";
        names.extend(is_host.then(|| "`native`".to_owned()));
        let (last, cause) = (
            names.pop().unwrap_or_default(),
            format!("goblet does not compile for that processor on {}", architecture.name()),
        );
        Error::new(format!("cannot use `-march={name}`"), cause, format!("choose {} or {last}", names.join(", ")))
    })
}

/// The JDK whose class library goes into the executable.
pub(crate) fn jdk(architecture: Architecture, given: Option<&Path>, hosts: &Jdk) -> Result<Jdk> {
    let name = architecture.linux_name();
    match given {
        Some(folder) => Jdk::for_target(folder, name),
        None if architecture == host::ARCHITECTURE => Ok(hosts.clone()),
        None => Err(Error::new(
            format!("cannot build for {name}-linux"),
            "the executable needs the class library of a JDK for that machine",
            format!("unpack a JDK 25 for Linux on {name} (https://adoptium.net), and add `--target-jdk FOLDER`"),
        )),
    }
}
