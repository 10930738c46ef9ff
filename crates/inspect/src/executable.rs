//! Describes an executable as text.

use std::fmt::Write;
use std::path::Path;

use classfile::printable;
use image_format::inventory::{Class, Initialization, Inventory, Library};

use crate::Executable;
use crate::sizes::{self, Node};
use crate::units::{count, percent, size};

/// How many of its largest children a part of the file shows.
const LARGEST: usize = 5;

/// Like `writeln!`, and makes the whole line printable.
macro_rules! line {
    ($text:expr, $($format:tt)+) => {
        _ = writeln!($text, "{}", printable(format!($($format)+).trim_end()))
    };
}

pub fn summary(name: &str, executable: &Executable) -> String {
    let (inventory, mut text) = (&executable.inventory, String::new());
    line!(text, "{name}: {}, built by goblet {}", size(executable.sizes.file), inventory.goblet_version);
    line!(text, "  main class: {}", inventory.main_class);
    line!(text, "  JDK: {}", jdk_name(inventory));
    line!(
        text,
        "  trusts: the authorities of {}",
        if executable.trusts_machine() { "the machine that it runs on" } else { "that JDK" }
    );
    if !inventory.vm_options.is_empty() {
        line!(text, "  options: {}", inventory.vm_options.join(" "));
    }
    let totals = Totals::of(inventory);
    let [classes, methods, objects] = [inventory.classes.len(), totals.compiled_methods, totals.objects].map(count);
    line!(text, "  image: {classes} classes, {methods} methods compiled, {objects} objects");
    line!(text, "  initializers: {} ran at build time, {} wait", count(totals.initialized), count(totals.waiting));

    text += "\nSize\n";
    let tree = sizes::tree(executable);
    for Node { name, size: bytes, children } in &tree.children {
        line!(text, "  {:>9} {:5.1}%  {name}", size(*bytes), percent(*bytes as f64, tree.size as f64));
        for child in children.iter().take(LARGEST).filter(|_| ![sizes::JDK, sizes::PROGRAM].contains(&name.as_str())) {
            line!(text, "  {:18}{:>9}  {}", "", size(child.size), child.name);
        }
    }
    text += "\nProgram's files\n";
    for library in &inventory.libraries {
        let indent = "  ".repeat(library.depth.into());
        line!(text, "  {:>9}  {indent}{}  {}", size(library.size), library.name(), coordinates(library));
        if library.digests.is_none() {
            executable
                .files(&library.path)
                .iter()
                .for_each(|(name, bytes)| line!(text, "  {:>9}    {name}", size(*bytes)));
        }
        if let Some(overlay) = executable.overlay(library) {
            let kinds = if overlay.shows_classes { "classes and resources" } else { "resources" };
            let place = Path::new("<the executable's folder>").join(overlay.real);
            line!(text, "  {:9}    (other {kinds} come from {})", "", place.display());
        }
    }
    text += "\nJDK's files\n";
    executable.jdk_files().iter().for_each(|(name, bytes)| line!(text, "  {:>9}  {name}", size(*bytes)));
    text += "\nJDK modules\n";
    let width = inventory.modules.iter().map(|module| module.name.len()).max().unwrap_or(0);
    for module in &inventory.modules {
        line!(text, "  {:>9}  {:width$}  {}", size(module.size.into()), module.name, module.reason);
    }
    text
}

/// A table, with tabs between its columns.
pub fn classes(inventory: &Inventory) -> String {
    let mut text = "class\torigin\tinitialized\tcompiled methods\tcode\tmetadata\tinstances\n".to_owned();
    for class in &inventory.classes {
        let (name, origin) = (printable(&class.name), printable(&class.origin));
        let initialized = class.initialization.as_ref().map_or("-", moment);
        let Class { compiled_methods, code_size, metadata_size, instances, .. } = class;
        _ = writeln!(
            text,
            "{name}\t{origin}\t{initialized}\t{compiled_methods}\t{code_size}\t{metadata_size}\t{instances}"
        );
    }
    text
}

/// Why the executable has the class or the JDK module `name`. `None` if it has neither.
pub fn why(executable: &Executable, name: &str) -> Option<String> {
    let (inventory, mut text) = (&executable.inventory, String::new());
    if let Some(class) = inventory.class(name) {
        return Some(why_class(inventory, class));
    }
    let module = |name: &str| inventory.modules.iter().find(|module| module.name == name);
    let mut source = name.to_owned();
    if module(name).is_none() {
        source = executable.source_of(name)?;
        line!(text, "{name} is not in the image. A run that needs it loads it from {source}.");
    }
    if let Some(module) = module(&source) {
        line!(text, "The module {source} ({}) is there because {}.", size(module.size.into()), module.reason);
    }
    Some(text)
}

fn why_class(inventory: &Inventory, class: &Class) -> String {
    let mut text = String::new();
    let chain = |text: &mut String, last| {
        for (position, phrase) in inventory.chain(last).into_iter().enumerate() {
            line!(text, "  {}{phrase}", if position == 0 { "" } else { "which " });
        }
    };
    line!(text, "{} is in the image, from {}, because", class.name, class.origin);
    chain(&mut text, class.loaded_by);
    let Class { methods, compiled_methods, instances, .. } = class;
    let [code, metadata, objects] =
        [class.code_size, class.metadata_size, class.instances_size].map(|it| size(it.into()));
    text += "\n";
    line!(
        text,
        "Methods compiled: {compiled_methods} of {methods} ({code}). Metadata: {metadata}. Instances: {instances} ({objects})."
    );
    text += "\n";
    let Some(initialization) = &class.initialization else { return text + "It has no static initializer.\n" };
    line!(text, "It is initialized at {}, since {}.", moment(initialization), initialization.reason);
    // The classes of a cycle can wait for each other.
    let (mut told, mut next) = (vec![class.name.as_str()], initialization.needs.as_deref());
    while let Some(name) = next.filter(|name| !told.contains(name))
        && let Some(needed) = inventory.class(name).and_then(|class| class.initialization.as_ref())
    {
        line!(text, "  {name} is initialized at {}, since {}.", moment(needed), needed.reason);
        told.push(name);
        next = needed.needs.as_deref();
    }
    if let Some(step) = initialization.asked_by {
        text += "It has to be initialized because\n";
        chain(&mut text, step);
        text += "  which uses it\n";
    }
    text
}

pub fn licences(inventory: &Inventory) -> String {
    let (rule, mut text) = ("=".repeat(80), String::new());
    for notice in &inventory.notices {
        line!(text, "{rule}");
        notice.subjects.iter().for_each(|subject| line!(text, "{subject}"));
        line!(text, "{rule}");
        notice.text.lines().for_each(|line| line!(text, "{}", line.replace('\t', "    ")));
        text += "\n";
    }
    text
}

pub(crate) struct Totals {
    pub(crate) compiled_methods: usize,
    pub(crate) objects: usize,
    pub(crate) initialized: usize,
    pub(crate) waiting: usize,
}

impl Totals {
    pub(crate) fn of(inventory: &Inventory) -> Self {
        let classes = inventory.classes.iter();
        let moments = classes.clone().filter_map(|class| Some(class.initialization.as_ref()?.at_build_time));
        Self {
            compiled_methods: classes.clone().map(|class| usize::from(class.compiled_methods)).sum(),
            objects: classes.map(|class| class.instances as usize).sum(),
            initialized: moments.clone().filter(|&at_build_time| at_build_time).count(),
            waiting: moments.filter(|&at_build_time| !at_build_time).count(),
        }
    }
}

fn moment(initialization: &Initialization) -> &'static str {
    if initialization.at_build_time { "build time" } else { "run time" }
}

pub(crate) fn jdk_version(inventory: &Inventory) -> &str {
    ["JAVA_RUNTIME_VERSION", "JAVA_VERSION"].iter().find_map(|&key| inventory.jdk.get(key)).map_or("", String::as_str)
}

pub(crate) fn jdk_name(inventory: &Inventory) -> String {
    let vendor = inventory.jdk.get("IMPLEMENTOR").map(|vendor| format!(" of {vendor}"));
    format!("{}{}", jdk_version(inventory), vendor.unwrap_or_default())
}

/// The position of the artifact that the jar is. A shaded jar also has the coordinates of what was merged into it.
pub(crate) fn own_artifact(library: &Library) -> Option<usize> {
    library.artifacts.iter().position(|it| library.name().starts_with(&format!("{}-{}", it.name, it.version)))
}

pub(crate) fn coordinates(library: &Library) -> String {
    let mut artifacts: Vec<_> =
        library.artifacts.iter().map(|it| format!("{}:{}:{}", it.group, it.name, it.version)).collect();
    let own = own_artifact(library).map(|position| artifacts.remove(position)).or_else(|| library.version.clone());
    let others = match &artifacts[..] {
        [] => None,
        [one] => Some(format!("holds {one}")),
        several => Some(format!("holds {} Maven artifacts", several.len())),
    };
    own.into_iter().chain(others).collect::<Vec<_>>().join(", ")
}
