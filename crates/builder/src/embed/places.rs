//! Decides where each jar and folder of the program shows, relative to the executable's folder.
//!
//! The jar or folder with the main class is in the executable's folder. The others keep their places relative to it,
//! unless that would tell of the build's machine, as the way to a repository in a user's home would. Those go by their
//! file names alone, and so does what goblet itself has added to a path.

use std::collections::BTreeSet;
use std::env;
use std::path::{Component, Path, PathBuf};

use classpath::{ClassPath, Source};
use jdk::sys::installed::{Placement, Role};
use jdk::sys::tidy;

use super::module_path::ModulePath;
use crate::options::{BuildOptions, Program};

/// A folder's own name may be that of a project or a temporary one.
const FOLDER_NAME: &str = "classes";

pub(super) struct Places {
    pub(super) class_path: Vec<PathBuf>,
    pub(super) module_path: Vec<PathBuf>,
}

/// A jar or folder as the command line names it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Named<'a> {
    path: &'a Path,
    is_folder: bool,
}

impl<'a> Named<'a> {
    fn of(source: &'a Source) -> Self {
        Self { path: source.path(), is_folder: matches!(source, Source::Folder(_)) }
    }

    fn on_class_path(entry: &'a classpath::Entry) -> Self {
        // A jar that the build has changed is read from a copy.
        let is_copy = entry.source.path().canonicalize().is_ok_and(|real| real != entry.real_path);
        Self { path: if is_copy { &entry.real_path } else { entry.source.path() }, ..Self::of(&entry.source) }
    }
}

struct Layout<'a> {
    here: PathBuf,
    main: Option<Named<'a>>,
    /// The folder of this machine that the executable's stands for.
    base: PathBuf,
    /// Whether the way from `here` to it is on the command line.
    is_base_relative: bool,
}

impl<'a> Layout<'a> {
    fn new(here: PathBuf, main: Option<Named<'a>>) -> Self {
        let mut layout = Self { base: here.clone(), here, main, is_base_relative: true };
        if let Some(main) = main {
            let whole = layout.whole(main);
            let parent = whole.parent().filter(|_| !layout.holds_the_project(main)).unwrap_or(&whole);
            // A source file is compiled into a temporary folder.
            if !main.is_folder || main.path.is_relative() || parent != env::temp_dir() {
                (layout.base, layout.is_base_relative) = (parent.to_owned(), main.path.is_relative());
            }
        }
        layout
    }

    fn whole(&self, named: Named) -> PathBuf {
        tidy(&self.here.join(named.path))
    }

    fn holds_the_project(&self, named: Named) -> bool {
        named.is_folder && self.here.starts_with(named.path.canonicalize().unwrap_or_else(|_| self.whole(named)))
    }

    fn place(&self, named: Named) -> PathBuf {
        let whole = self.whole(named);
        let (levels, common) =
            self.base.ancestors().enumerate().find(|(_, it)| whole.starts_with(it)).unwrap_or((0, &whole));
        let below = whole.strip_prefix(common).unwrap_or(&whole);
        let is_hidden = below.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
        let is_near = levels <= 1 && common.parent().is_some() && !is_hidden;
        if self.holds_the_project(named) {
            PathBuf::new()
        } else if self.main != Some(named) && (is_near || self.is_base_relative && named.path.is_relative()) {
            std::iter::repeat_n(Component::ParentDir, levels).chain(below.components()).collect()
        } else if named.is_folder {
            FOLDER_NAME.into()
        } else {
            whole.file_name().unwrap_or_default().into()
        }
    }
}

/// The position of the jar whose manifest leads to this entry, and what it says.
fn reference(class_path: &ClassPath, position: usize) -> Option<&(usize, PathBuf)> {
    let entry = &class_path.entries()[position];
    entry.in_manifest.as_ref().filter(|(jar, _)| *jar < position || matches!(entry.source, Source::Folder(_)))
}

fn main_source<'a>(options: &BuildOptions, class_path: &'a ClassPath, modules: &'a ModulePath) -> Option<Named<'a>> {
    let entries = class_path.entries();
    let mut position = match &options.program {
        Program::Jar(_) => Some(0),
        Program::Class(name) => {
            let file = format!("{}.class", name.replace('.', "/"));
            let has_main = |source: &Source| !is_added(options, source) && matches!(source.read(&file), Ok(Some(_)));
            entries.iter().position(|entry| has_main(&entry.source))
        }
        Program::Module(name) => {
            let position = modules.names.iter().position(|module| Some(module.as_str()) == name.split('/').next());
            return position.map(|position| Named::of(&modules.sources[position]));
        }
    };
    while let Some((jar, _)) = position.and_then(|position| reference(class_path, position)) {
        position = Some(*jar);
    }
    position.map(|position| Named::on_class_path(&entries[position]))
}

fn is_added(options: &BuildOptions, source: &Source) -> bool {
    options.added_by_build.iter().any(|path| path == source.path())
}

pub(super) fn choose(options: &BuildOptions, class_path: &ClassPath, modules: &ModulePath) -> Places {
    fn place(layout: &Layout, class_path: &ClassPath, position: usize) -> PathBuf {
        match reference(class_path, position) {
            Some((jar, local)) => place(layout, class_path, *jar).with_file_name("").join(local),
            None => layout.place(Named::on_class_path(&class_path.entries()[position])),
        }
    }
    let layout = Layout::new(env::current_dir().unwrap_or_default(), main_source(options, class_path, modules));
    let own_name = |source: &Source| source.path().file_name().filter(|_| is_added(options, source)).map(PathBuf::from);
    let on_class_path = class_path
        .entries()
        .iter()
        .enumerate()
        .map(|(position, entry)| own_name(&entry.source).unwrap_or_else(|| place(&layout, class_path, position)));
    let on_module_path = modules.sources.iter().map(|it| own_name(it).unwrap_or_else(|| layout.place(Named::of(it))));
    Places { class_path: on_class_path.collect(), module_path: on_module_path.collect() }
}

/// The list that an executable installs at start.
#[derive(Default)]
pub(super) struct List {
    pub(super) text: String,
    taken: BTreeSet<PathBuf>,
}

impl List {
    /// `role` is told whether it got the place. If not, it shows only at its `embedded` path.
    pub(super) fn add(&mut self, role: impl FnOnce(bool) -> Role, is_folder: bool, embedded: &str, place: &Path) {
        // Deep enough for any `..`, and no absolute place begins so.
        let key = tidy(&Path::new(&"/\0".repeat(64)).join(place));
        let text = place.to_str().filter(|text| !text.contains(char::is_control));
        let text = text.filter(|_| self.taken.insert(key));
        let placement = Placement { role: role(text.is_some()), is_folder, embedded, place: text.unwrap_or(embedded) };
        self.text += &placement.to_string();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A name without `.jar` is a folder, and the first has the main class.
    fn places(line: &str) -> String {
        let named = |path| Named { path: Path::new(path), is_folder: !str::ends_with(path, ".jar") };
        let layout = Layout::new("/home/ada/project".into(), line.split(' ').next().map(named));
        line.split(' ').map(|path| layout.place(named(path)).display().to_string()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn places_are_relative_and_tell_nothing_of_the_machine() {
        assert_eq!(places("app.jar lib/a.jar ./conf"), "app.jar lib/a.jar conf");
        assert_eq!(places("out/bin/app.jar lib/a.jar"), "app.jar ../../lib/a.jar");
        assert_eq!(places("target/out target/lib/a.jar"), "classes lib/a.jar");
        assert_eq!(places("/opt/tool/bin/app.jar /opt/tool/lib/a.jar /opt/b.jar"), "app.jar ../lib/a.jar b.jar");
        assert_eq!(places("app.jar /home/ada/.m2/repository/a.jar /srv/ada"), "app.jar a.jar classes");
        assert_eq!(places("/opt/app.jar lib/a.jar"), "app.jar a.jar");
        assert_eq!(places("/home/ada/project lib/a.jar"), " lib/a.jar");
        assert_eq!(places(&format!("{} lib/a.jar", env::temp_dir().join("xyz").display())), "classes lib/a.jar");
    }
}
