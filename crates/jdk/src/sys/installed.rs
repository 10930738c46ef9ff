//! Shows the program's embedded jars and folders in the executable's own folder, among the real files.
//!
//! An image cannot know where its executable will lie. So it holds only paths under [`ROOT`], which always work. Each
//! jar and folder also has a *place*, and the paths that a program is given lead there.
//!
//! | At a path | The program sees |
//! |---|---|
//! | An embedded jar | That jar, read-only, even if a real file is there. The image's classes came from it |
//! | What an embedded folder has, or a folder on the way to a place | The real one if there is one. A change makes it real first |
//! | Anything else | The real file |
//!
//! The system class loader reads folders under [`ROOT`], by the rules of [`super::beside`]. It assumes, as the class
//! library does, that the working directory never changes.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString};
use std::io::Write;
use std::path::Path;
use std::sync::{LazyLock, Mutex, OnceLock};
use std::{env, fmt, fs};

use super::embedded::{self, Node, ROOT, Shown};
use super::locale::{Locales, UTF_8};
use super::status::Status;
use super::{Errno, Fd, SysResult, call, path, process};

/// Stands in for the executable's folder where that cannot be used. No real file is there.
const NOWHERE: &str = "/.goblet/installed";

/// The property that lists a jar or folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    ClassPath,
    ModulePath,
    /// A manifest or the program's own launcher finds it.
    Unlisted,
}

/// A line in the list that [`install`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement<'a> {
    pub role: Role,
    pub is_folder: bool,
    /// Under [`ROOT`].
    pub embedded: &'a str,
    /// Absolute, or relative to the executable's folder. It is `embedded` for what has no other place.
    pub place: &'a str,
}

impl fmt::Display for Placement<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}{}{}\t{}", self.role as u8, u8::from(self.is_folder), self.embedded, self.place)
    }
}

impl<'a> Placement<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let &[role, is_folder, ..] = line.as_bytes() else { return None };
        let role = *[Role::ClassPath, Role::ModulePath, Role::Unlisted].get(usize::from(role.wrapping_sub(b'0')))?;
        let (embedded, place) = line.get(2..)?.split_once('\t')?;
        Some(Self { role, is_folder: is_folder == b'1', embedded, place })
    }

    /// Like every path here, it is absolute, has no `.` or `..`, and is empty for the root.
    fn path(&self) -> String {
        let mut path = if self.place.starts_with('/') { String::new() } else { FOLDER.clone() };
        self.place.split('/').for_each(|name| step(&mut path, name));
        path
    }
}

fn step(path: &mut String, name: &str) {
    match name {
        "" | "." => {}
        ".." => path.truncate(path.rfind('/').unwrap_or(0)),
        _ => path.extend(["/", name]),
    }
}

fn or_root(path: &str) -> &str {
    if path.is_empty() { "/" } else { path }
}

/// Whether the path survives in a class path, in a `jar:` URL and in this locale.
fn can_be_spelled(path: &str) -> bool {
    let splits = path.contains(':') || path.split('/').any(|name| name.ends_with('!'));
    !splits && (path.is_ascii() || Locales::current().encoding == UTF_8)
}

static LIST: OnceLock<&'static str> = OnceLock::new();
static FOLDER: LazyLock<String> = LazyLock::new(|| {
    // Whoever can link to a set-user-ID executable chooses its folder.
    let folder = process::image_folder().filter(|_| !process::is_privileged());
    let folder = folder.as_deref().and_then(Path::to_str).filter(|folder| can_be_spelled(folder));
    folder.unwrap_or(NOWHERE).trim_end_matches('/').to_owned()
});
static TABLE: LazyLock<Table> = LazyLock::new(Table::new);

/// Shows what these lines of [`Placement`] list. A build never does, so that its image holds no real path.
pub fn install(list: &'static str) {
    LIST.get_or_init(|| list);
}

pub(crate) fn is_active() -> bool {
    LIST.get().is_some()
}

fn placements() -> impl Iterator<Item = Placement<'static>> {
    LIST.get().into_iter().flat_map(|list| list.split('\n')).filter_map(Placement::parse)
}

/// The value for a role's property, unless it is empty or some jar cannot be shown.
pub fn search_path(role: Role) -> Option<String> {
    let mut list = String::new();
    for placement in placements() {
        if !can_be_spelled(placement.place) {
            return None;
        } else if placement.role == role {
            list.extend([if list.is_empty() { "" } else { ":" }, or_root(&placement.path())]);
        }
    }
    Some(list).filter(|list| !list.is_empty())
}

/// `list`, for a class loader that must keep the rules of the program's folders.
pub fn for_loader(list: &str) -> String {
    let own =
        |element| placements().find(|it| it.is_folder && it.role != Role::Unlisted && or_root(&it.path()) == element);
    list.split(':').map(|element| own(element).map_or(element, |it| it.embedded)).collect::<Vec<_>>().join(":")
}

/// Where the program sees what is at this path under [`ROOT`].
pub(crate) fn shown_path(embedded: &str) -> Option<String> {
    let inside = |&(_, folder): &(Placement, &str)| folder.is_empty() || folder.starts_with('/');
    let (placement, rest) =
        placements().filter_map(|it| Some((it, embedded.strip_prefix(it.embedded)?))).find(inside)?;
    let has_place = placement.place != placement.embedded && can_be_spelled(placement.place);
    has_place.then(|| or_root(&(placement.path() + rest)).to_owned())
}

struct Table {
    /// By the path at which each shows, its path in the archive.
    files: BTreeMap<String, &'static str>,
    folders: Vec<(String, &'static str)>,
    /// The folders on the way to a place, each with the next names.
    ways: BTreeMap<String, BTreeSet<String>>,
    /// The names that places are made of. Only a path that ends in one is worth looking for links in.
    names: BTreeSet<&'static str>,
    working_directory: Option<String>,
    /// The real folders that were looked up and that show more than they have, by device and inode.
    merged: Mutex<BTreeMap<(u64, u64), String>>,
    /// What [`make_real`] has replaced. It stays away if the program deletes the real one.
    replaced: Mutex<BTreeSet<String>>,
}

fn table() -> Option<&'static Table> {
    is_active().then(|| &*TABLE)
}

fn real_status(path: &str) -> SysResult<Status> {
    Status::of_real_file(Fd::WORKING_DIRECTORY, &path::c_string(or_root(path)), 0)
}

fn without_links(path: &str) -> Option<String> {
    Some(fs::canonicalize(or_root(path)).ok()?.to_str()?.trim_end_matches('/').to_owned())
}

impl Table {
    fn new() -> Self {
        let (mut files, mut folders, mut names) = (BTreeMap::new(), Vec::new(), BTreeSet::new());
        let mut ways = BTreeMap::<_, BTreeSet<_>>::new();
        for placement in placements().filter(|it| it.place != it.embedded) {
            let (path, inside) = (placement.path(), &placement.embedded[ROOT.len()..]);
            // A manifest may name a folder that does not exist.
            if placement.is_folder
                && Node::at(inside.to_owned()).is_none_or(|it| it.embedded_children().next().is_none())
            {
                continue;
            }
            let mut rest = path.as_str();
            while let Some((parent, name)) = rest.rsplit_once('/').filter(|_| rest != ROOT) {
                if !ways.entry(parent.to_owned()).or_default().insert(name.to_owned()) {
                    break;
                }
                rest = parent;
            }
            names.extend(placement.place.split('/'));
            match placement.is_folder {
                true => folders.push((path, inside)),
                false => _ = files.entry(path).or_insert(inside),
            }
        }
        let here = env::current_dir().ok().and_then(|it| Some(it.to_str()?.trim_end_matches('/').to_owned()));
        Self {
            files,
            folders,
            ways,
            names,
            working_directory: here,
            merged: Mutex::default(),
            replaced: Mutex::default(),
        }
    }

    fn in_folders<'a>(&'a self, path: &'a str) -> impl Iterator<Item = Node> + 'a {
        self.folders.iter().filter_map(move |(folder, inside)| {
            let rest = path.strip_prefix(folder.as_str()).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Node::at(format!("{inside}{rest}"))
        })
    }

    /// What shows at this path, unless that is the real file.
    fn node(&self, path: &str) -> Option<Node> {
        let shown = |node: Node, yields| node.shown(Shown { path: path.to_owned(), yields });
        if let Some(&inside) = self.files.get(path) {
            return Node::at(inside.to_owned()).map(|node| shown(node, false));
        }
        let on_the_way = || self.ways.contains_key(path).then(|| Node::at(String::new()))?;
        let node = self.in_folders(path).next().or_else(on_the_way)?;
        match real_status(path) {
            Ok(real) if real.is_directory() => {
                self.merged.lock().unwrap().insert((real.device, real.inode), path.to_owned());
                None
            }
            Err(Errno(libc::ENOENT | libc::ENOTDIR)) if !self.replaced.lock().unwrap().contains(path) => {
                Some(shown(node, true))
            }
            _ => None,
        }
    }

    /// The same for a path that may lead through a link, such as one to the current version's folder.
    fn node_behind_links(&self, path: &str) -> Option<Node> {
        path.rsplit_once('/').filter(|(_, name)| self.names.contains(name))?;
        let ends = [path.len()].into_iter().chain(path.rmatch_indices('/').map(|(end, _)| end));
        let direct = ends.into_iter().find_map(|end| Some(without_links(&path[..end])? + &path[end..]))?;
        (direct != path).then(|| self.node(&direct))?
    }

    /// The path of a real folder that is open, if it shows more than it has.
    fn merged_folder(&self, fd: Fd) -> Option<String> {
        if self.merged.lock().unwrap().is_empty() {
            return None;
        }
        let key = |status: SysResult<Status>| status.ok().map(|it| (it.device, it.inode));
        let open = key(fd.status())?;
        let path = self.merged.lock().unwrap().get(&open).cloned()?;
        // A folder that was deleted leaves its inode to another.
        (key(real_status(&path)) == Some(open)).then_some(path)
    }
}

pub(super) enum Found {
    Embedded(Node),
    /// The path leads through a folder that the kernel does not know, to this one.
    Elsewhere(CString),
}

/// Looks up a path as `openat` would. `None` if nothing here bears on it.
pub(super) fn find(directory: Fd, path: &CStr) -> Option<Found> {
    let (table, path) = (table()?, path.to_str().ok().filter(|path| !path.is_empty())?);
    let (mut whole, mut needs_rerouting) = match directory {
        _ if path.starts_with('/') => (String::new(), false),
        Fd::WORKING_DIRECTORY => (table.working_directory.clone()?, false),
        _ if let Some(open) = embedded::opened(directory) => (open.node.shown.as_ref()?.path.clone(), true),
        _ => (table.merged_folder(directory)?, false),
    };
    let mut may_be_link = directory != Fd::WORKING_DIRECTORY;
    for name in path.split('/') {
        if name == ".." && may_be_link {
            match table.node(&whole) {
                Some(_) => needs_rerouting = true,
                None if fs::symlink_metadata(or_root(&whole)).ok()?.is_dir() => {}
                None => whole = without_links(&whole)?,
            }
        }
        may_be_link |= !matches!(name, "" | "." | "..");
        step(&mut whole, name);
    }
    match table.node(&whole).or_else(|| table.node_behind_links(&whole)) {
        Some(node) => Some(Found::Embedded(node)),
        None => needs_rerouting.then(|| Found::Elsewhere(path::c_string(or_root(&whole)))),
    }
}

/// The names that show in the folder at this path, whether or not it has them.
pub(super) fn children(path: &str) -> BTreeSet<Vec<u8>> {
    let Some(table) = table() else { return BTreeSet::new() };
    let on_the_way = table.ways.get(path).into_iter().flatten().map(String::as_str);
    let embedded = table.in_folders(path).flat_map(|folder| folder.embedded_children());
    let replaced = table.replaced.lock().unwrap();
    let names = on_the_way.chain(embedded.collect::<Vec<_>>()).filter(|it| !replaced.contains(&format!("{path}/{it}")));
    names.map(Vec::from).collect()
}

/// The same for a real folder that is open.
pub(super) fn children_of_open(fd: Fd) -> BTreeSet<Vec<u8>> {
    table().and_then(|table| table.merged_folder(fd)).map(|path| children(&path)).unwrap_or_default()
}

/// The path of a node that gives way to a real file, if there can be one.
fn yielding(node: &Node) -> SysResult<&str> {
    let shown = node.shown.as_ref().filter(|shown| shown.yields && !Path::new(&shown.path).starts_with(ROOT));
    shown.map(|shown| shown.path.as_str()).ok_or(Errno(libc::EROFS))
}

/// The real folder in or below which a node shows.
pub(super) fn nearest_real_folder(node: &Node) -> Option<CString> {
    let folder = Path::new(&node.shown.as_ref()?.path).ancestors().find(|folder| folder.is_dir());
    folder?.to_str().map(path::c_string)
}

/// Whether [`make_real`] would be allowed to.
pub(super) fn check_writable(node: &Node) -> SysResult<()> {
    let folder = yielding(node).ok().and_then(|_| nearest_real_folder(node)).ok_or(Errno(libc::EROFS))?;
    call::access(&folder, libc::W_OK).map(drop)
}

/// Puts a real file or folder where `node` shows, so that the program can change it.
pub(super) fn make_real(node: &Node) -> SysResult<CString> {
    let path = yielding(node)?;
    match node.file() {
        Ok(file) => {
            Path::new(path).parent().map(fs::create_dir_all).transpose()?;
            match fs::File::create_new(path) {
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {}
                // A part of the file would hide the whole from every later run.
                created => created?.write_all(&file.read_all()?).inspect_err(|_| _ = fs::remove_file(path))?,
            }
        }
        Err(_) => fs::create_dir_all(path)?,
    }
    TABLE.replaced.lock().unwrap().insert(path.to_owned());
    Ok(path::c_string(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placement_survives_as_a_line() {
        let (embedded, place) = ("/.goblet/app/1/a b.jar", "/opt/./tool/bin/../lib//a b.jar");
        let placement = Placement { role: Role::Unlisted, is_folder: false, embedded, place };
        assert_eq!(Placement::parse(placement.to_string().trim_end()), Some(placement));
        assert_eq!(placement.path(), "/opt/tool/lib/a b.jar");
        assert!(!can_be_spelled("/a:b") && !can_be_spelled("/new!/a.jar") && can_be_spelled("/a!b"));
    }
}
