//! Which files of a folder go into an executable.
//!
//! A folder on a class path often holds more than a program: keys, settings, version control. So a file is *exposed* only
//! if no part of its path is hidden, and no link takes it out of the folder or to something hidden. Only a glob that
//! names it selects a file that is not exposed.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use glob::{MatchOptions, Pattern};

use crate::folder::Listing;
use crate::{Error, Folder, Result};

/// A walk from `/` would never end in these, and they hold no program.
const KERNEL_FOLDERS: [&str; 3] = ["/dev", "/proc", "/sys"];

const AS_IN_A_SHELL: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

/// How many of a folder's exposed files are selected.
#[derive(Clone, Copy)]
pub enum Share<'a> {
    All,
    /// Classes, `META-INF` and the resources for whose names this holds.
    Code(&'a dyn Fn(&str) -> bool),
}

/// A glob that selects more files, by their paths in a folder. One that matches a folder selects what is exposed in it.
#[derive(Clone, Debug)]
pub struct Include {
    text: String,
    /// The glob's first part, its first two, and so on up to the whole.
    leading: Vec<Pattern>,
    below: Pattern,
    has_matched: bool,
}

impl Include {
    pub fn new(text: &str) -> Result<Self> {
        let invalid = |cause: &str| {
            let hint = "give a path inside a folder of the class path, such as `static/**` or `*.properties`";
            Error::new(format!("cannot use `--include {text}`"), cause, hint)
        };
        let parts: Vec<&str> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if text.starts_with('/') || parts.is_empty() || parts.contains(&"..") {
            return Err(invalid("it names nothing inside a folder"));
        }
        let pattern = |parts: &[&str]| Pattern::new(&parts.join("/")).map_err(|error| invalid(error.msg));
        let leading = (1..=parts.len()).map(|count| pattern(&parts[..count])).collect::<Result<_>>()?;
        let below = pattern(&[&parts[..], &["**"]].concat())?;
        Ok(Self { text: text.to_owned(), leading, below, has_matched: false })
    }

    /// The glob as it was given, unless it has selected a file.
    pub fn unmatched(&self) -> Option<&str> {
        (!self.has_matched).then_some(&self.text)
    }

    /// Whether to look into a folder that is not exposed.
    fn enters(&self, name: &str) -> bool {
        self.leading.iter().any(|pattern| spells(pattern, name))
    }

    fn selects(&mut self, name: &str, is_exposed: bool) -> bool {
        let whole = &self.leading[self.leading.len() - 1];
        let selects = match is_exposed {
            true => [whole, &self.below].iter().any(|pattern| pattern.matches_with(name, AS_IN_A_SHELL)),
            false => spells(whole, name),
        };
        self.has_matched |= selects;
        selects
    }
}

/// Whether the pattern matches, and has a part of its own for the end of `name`, with the dot if that is hidden.
fn spells(pattern: &Pattern, name: &str) -> bool {
    let [wanted, found] = [pattern.as_str(), name].map(|path| path.rsplit('/').next().unwrap_or(path));
    wanted != "**" && (wanted.starts_with('.') || !found.starts_with('.')) && pattern.matches_with(name, AS_IN_A_SHELL)
}

fn is_code(path: &Path) -> bool {
    path.starts_with("META-INF") || path.extension().is_some_and(|extension| extension == "class")
}

/// The choices for all the folders of one build, and what they came to.
pub struct Selection {
    pub includes: Vec<Include>,
    /// Real paths that nobody would miss: what is embedded in another way, and the output.
    pub unreported: Vec<PathBuf>,
    /// What was not selected. A folder stands for all its files, and ends in a slash.
    pub left_out: Vec<PathBuf>,
}

impl Selection {
    /// From now on, `folder` has only the selected files.
    pub fn apply(&mut self, folder: &mut Folder, share: Share) -> Result<()> {
        let (path, here) = (folder.path(), env::current_dir().unwrap_or_default());
        let top: PathBuf = path.strip_prefix(here).or(path.strip_prefix(".")).unwrap_or(path).components().collect();
        let mut walk = Walk { selection: self, top: &top, share, listing: Listing::default(), open: Vec::new() };
        if let Ok(real) = path.canonicalize() {
            walk.folder(Path::new(""), &real, Fence { folder: &real, is_top: true })?;
        }
        folder.restrict(walk.listing);
        Ok(())
    }
}

/// The real folder that exposed files lie in: the top one, or the last that only a glob led into.
#[derive(Clone, Copy)]
struct Fence<'a> {
    folder: &'a Path,
    is_top: bool,
}

impl Fence<'_> {
    /// The path of `real` inside the fence, if it is exposed under `name`.
    fn exposed<'a>(self, name: &Path, real: &'a Path) -> Option<&'a Path> {
        let is_hidden = |part: &std::ffi::OsStr| part.as_encoded_bytes().starts_with(b".");
        real.strip_prefix(self.folder).ok().filter(|inside| !inside.iter().chain(name.file_name()).any(is_hidden))
    }
}

struct Walk<'a> {
    selection: &'a mut Selection,
    /// For messages: from the working directory, if it lies below that.
    top: &'a Path,
    share: Share<'a>,
    listing: Listing,
    /// The real paths of the folders that the walk is in.
    open: Vec<PathBuf>,
}

impl Walk<'_> {
    /// Passes over what Java could not load either: broken and circular links, devices, and names that are not UTF-8.
    fn folder(&mut self, name: &Path, real: &Path, fence: Fence) -> Result<()> {
        let mut children = match fs::read_dir(real).and_then(Iterator::collect::<io::Result<Vec<_>>>) {
            Ok(children) => children,
            // Nobody asked for all of this folder, and `java` would pass over it.
            Err(_) if matches!(self.share, Share::Code(_)) => {
                self.leave_out(&name.join(""), real);
                return Ok(());
            }
            Err(error) => return Err(Error::io(real, &error)),
        };
        children.sort_by_key(fs::DirEntry::file_name);
        self.open.push(real.to_owned());
        for child in children {
            let name = name.join(child.file_name());
            let is_link = child.file_type().is_ok_and(|kind| kind.is_symlink());
            let real = if is_link { child.path().canonicalize() } else { Ok(child.path()) };
            match (name.to_str(), real) {
                (Some(name), Ok(real)) if real.is_file() => self.file(name, &real, fence),
                (Some(name), Ok(real)) if real.is_dir() && !self.open.contains(&real) => {
                    self.subfolder(name, &real, fence)?;
                }
                _ => {}
            }
        }
        self.open.pop();
        Ok(())
    }

    fn subfolder(&mut self, name: &str, real: &Path, fence: Fence) -> Result<()> {
        let path = Path::new(name);
        let fence = match fence.exposed(path, real) {
            _ if KERNEL_FOLDERS.iter().any(|kernel| real.starts_with(kernel) && !fence.folder.starts_with(kernel)) => {
                None
            }
            Some(_) => Some(fence),
            None if self.selection.includes.iter().any(|include| include.enters(name)) => {
                Some(Fence { folder: real, is_top: false })
            }
            None => None,
        };
        let Some(fence) = fence else {
            self.leave_out(&path.join(""), real);
            return Ok(());
        };
        let (files, left_out) = (self.listing.files.len(), self.selection.left_out.len());
        self.folder(path, real, fence)?;
        let has_files = self.listing.files.len() > files;
        if has_files || fence.is_top && matches!(self.share, Share::All) {
            self.listing.folders.push(name.to_owned());
        }
        let is_elsewhere = self.selection.unreported.iter().any(|known| known == real);
        if self.selection.left_out.len() > left_out + 1 && !has_files || is_elsewhere {
            self.selection.left_out.truncate(left_out);
            self.leave_out(&path.join(""), real);
        }
        Ok(())
    }

    fn file(&mut self, name: &str, real: &Path, fence: Fence) {
        let inside = fence.exposed(Path::new(name), real);
        let is_in_share = inside.filter(|_| fence.is_top).is_some_and(|inside| match self.share {
            Share::All => true,
            Share::Code(is_wanted) => is_code(Path::new(name)) && is_code(inside) || is_wanted(name),
        });
        let includes = self.selection.includes.iter_mut();
        if includes.fold(is_in_share, |found, include| found | include.selects(name, inside.is_some())) {
            self.listing.files.push(name.to_owned());
        } else {
            self.leave_out(Path::new(name), real);
        }
    }

    fn leave_out(&mut self, name: &Path, real: &Path) {
        if !self.selection.unreported.iter().any(|known| known == real) {
            self.selection.left_out.push(self.top.join(name));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    const FILES: &str = "A.class p/B.class p/text p/more META-INF/list META-INF/.swap .env .git/C.class .well/known \
                         docs/a docs/b key ../outside/D.class ../outside/.secret";
    const LINKS: [(&str, &str); 9] = [
        ("alias", "p/text"),
        ("env", ".env"),
        ("out", "../outside"),
        ("up", ".."),
        ("p/loop", ".."),
        ("broken", "absent"),
        ("E.class", "../outside/D.class"),
        ("META-INF/key", "../key"),
        ("git", ".git"),
    ];

    /// The selected files, and what was left out.
    fn select(share: Share, globs: &[&str]) -> [String; 2] {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().join(".hidden/project");
        for file in FILES.split(' ').map(|file| top.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        LINKS.iter().for_each(|(link, target)| symlink(target, top.join(link)).unwrap());
        let includes = globs.iter().map(|glob| Include::new(glob).unwrap()).collect();
        let mut selection = Selection { includes, unreported: Vec::new(), left_out: Vec::new() };
        let mut folder = Folder::new(&top);
        selection.apply(&mut folder, share).unwrap();
        let files = folder.files().unwrap();
        assert_eq!(folder.read(".env").unwrap().is_some(), files.contains(&".env".to_owned()));
        let left_out: Vec<_> =
            selection.left_out.iter().map(|path| &path.to_str().unwrap()[top.as_os_str().len() + 1..]).collect();
        [files.join(" "), left_out.join(" ")]
    }

    const CODE: Share = Share::Code(&|_| false);

    #[test]
    fn a_whole_folder_lacks_what_is_hidden_or_outside() {
        let selected = "A.class META-INF/key META-INF/list alias docs/a docs/b key p/B.class p/more p/text";
        assert_eq!(select(Share::All, &[]), [selected, ".env .git/ .well/ E.class META-INF/.swap env git/ out/ up/"]);
    }

    #[test]
    fn code_is_classes_and_meta_inf() {
        let left_out = ".env .git/ .well/ E.class META-INF/.swap META-INF/key alias docs/ env git/ key out/ p/more \
                        p/text up/";
        assert_eq!(select(CODE, &[]), ["A.class META-INF/list p/B.class", left_out]);
    }

    #[test]
    fn a_glob_selects_what_is_not_exposed_only_by_naming_it() {
        let added = |glob| {
            let [files, _] = select(CODE, &[glob]);
            let is_added = |file: &&str| !["A.class", "META-INF/list", "p/B.class"].contains(file);
            files.split(' ').filter(is_added).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(added("**"), "META-INF/key alias docs/a docs/b key p/more p/text");
        assert_eq!([added("docs"), added("./docs/"), added("docs/*")], ["docs/a docs/b"; 3]);
        assert_eq!([added("**/text"), added("*.env"), added(".env")], ["p/text", "", ".env"]);
        assert_eq!([added(".well/**"), added("out"), added("*.class")], [".well/known", "out/D.class", "E.class"]);
        assert!(["/etc", "../key", "a**", "["].iter().all(|glob| Include::new(glob).is_err()));
    }
}
