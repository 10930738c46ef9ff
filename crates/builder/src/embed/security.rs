//! Makes the JDK's `java.security` stand alone, so that the settings it includes hold on any machine.
//!
//! An `include` line gives way to the text of its file. One that chooses among the JDK's own files by a system property
//! stays a choice, among embedded copies of those files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use classpath::properties::{self, Property};
use classpath::{Error, Result};

use crate::progress::Progress;

const MASTER: &str = "conf/security/java.security";
/// In `java.home`. It has a numbered folder for each choice.
const CHOICES: &str = "conf/security/included";

/// Files for the embedded `java.home`, which replace those of the JDK. `property` gives a system property as `java`
/// would have it on this machine, with the build's options.
pub(super) fn self_contained(
    home: &Path,
    property: &dyn Fn(&str) -> Option<String>,
    progress: &dyn Progress,
) -> Result<BTreeMap<String, Vec<u8>>> {
    let Ok(master) = home.join(MASTER).canonicalize() else { return Ok(BTreeMap::new()) };
    let own_folders = [home, master.parent().unwrap_or(home)];
    let mut includer =
        Includer { own_folders, property, progress, open: Vec::new(), choices: 0, files: BTreeMap::new() };
    let text = includer.flatten(&master)?;
    includer.files.insert(MASTER.to_owned(), text);
    Ok(includer.files)
}

struct Includer<'a> {
    /// The JDK's home, and the folder that its `java.security` really lies in.
    own_folders: [&'a Path; 2],
    property: &'a dyn Fn(&str) -> Option<String>,
    progress: &'a dyn Progress,
    /// The real paths of the files that are being included.
    open: Vec<PathBuf>,
    choices: usize,
    files: BTreeMap<String, Vec<u8>>,
}

impl Includer<'_> {
    fn flatten(&mut self, file: &Path) -> Result<Vec<u8>> {
        let failed = |cause: String| {
            let failure = format!("cannot embed the security settings in `{}`", file.display());
            Error::new(failure, cause, "correct the file, or choose another JDK with `--jdk`")
        };
        // As in the JDK, a relative path starts from where the including file really lies.
        let real = file.canonicalize().map_err(|error| failed(error.to_string()))?;
        if self.open.contains(&real) {
            return Err(failed("it includes itself".to_owned()));
        }
        let text = fs::read(&real).map_err(|error| failed(error.to_string()))?;
        let (mut flat, mut done) = (Vec::new(), 0);
        self.open.push(real.clone());
        for Property { lines, value, .. } in properties::parse(&text).into_iter().filter(|it| it.key == "include") {
            flat.extend(&text[done..lines.start]);
            flat.extend(self.include(&real, &value)?.as_deref().unwrap_or(&text[lines.clone()]));
            // The empty line ends a last line that has a backslash.
            flat.extend(b"\n\n");
            done = lines.end;
        }
        self.open.pop();
        flat.extend(&text[done..]);
        Ok(flat)
    }

    /// What stands for `include WRITTEN` in `file`. `None` if there is nothing to embed.
    fn include(&mut self, file: &Path, written: &str) -> Result<Option<Vec<u8>>> {
        let fixed = |name: &str| (self.property)(name).filter(|_| matches!(name, "java.home" | "file.separator" | "/"));
        let written = &expand(written, |name| fixed(name).unwrap_or_else(|| format!("${{{name}}}")));
        if let Some(line) = self.choice(file, written)? {
            return Ok(Some(line.into_bytes()));
        }
        let path = file.with_file_name(self.expand_now(written));
        if path.exists() && !path.is_dir() {
            return self.flatten(&path).map(Some);
        }
        let (file, path) = (file.display(), path.display());
        self.progress
            .warn(&format!("`{file}` includes `{path}`, which is no file here; the executable will look for it"));
        Ok(None)
    }

    fn expand_now(&self, written: &str) -> String {
        expand(written, |name| (self.property)(name).unwrap_or_default())
    }

    /// Embeds each file that `written` can stand for, if those are the JDK's own, and returns the line that chooses
    /// one.
    fn choice(&mut self, file: &Path, written: &str) -> Result<Option<String>> {
        let Some(first) = written.find("${") else { return Ok(None) };
        let (folder, rest) = written.split_at(written[..first].rfind('/').map_or(0, |slash| slash + 1));
        let now = self.expand_now(rest);
        // After a folder, an empty property before a slash makes no absolute path.
        let now = if folder.is_empty() { &now } else { now.trim_start_matches('/') };
        let folder = file.with_file_name("").join(folder);
        let stays_inside = Path::new(now).components().all(|part| matches!(part, Component::Normal(_)));
        let is_own = |path: &Path| self.own_folders.iter().any(|own| path.starts_with(own));
        let is_plain = !folder.components().any(|part| part == Component::ParentDir);
        let is_own = is_plain && is_own(&folder) || folder.canonicalize().is_ok_and(|real| is_own(&real));
        // A property that is the whole path can be given any file.
        if !is_own || !stays_inside || expand(written, |_| String::new()).is_empty() {
            return Ok(None);
        }
        let place = format!("{CHOICES}/{}", self.choices);
        self.choices += 1;
        let literal: Vec<_> = expand(rest, |_| "\0".to_owned()).split('\0').map(glob::Pattern::escape).collect();
        let pattern =
            Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(literal.join("*").replace("**", "*"));
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let matches = glob::glob_with(&pattern.to_string_lossy(), options).into_iter().flatten().flatten();
        for path in matches.chain([folder.join(now)]).filter(|path| path.is_file()) {
            // A pattern may match the including file too, which no run can choose.
            if let Ok(name) = path.strip_prefix(&folder)
                && !path.canonicalize().is_ok_and(|real| self.open.contains(&real))
            {
                let text = self.flatten(&path)?;
                self.files.insert(format!("{place}/{}", name.components().collect::<PathBuf>().display()), text);
            }
        }
        Ok(Some(format!("include ${{java.home}}/{place}/{}", properties::escape(rest))))
    }
}

/// Replaces each `${NAME}`.
fn expand(mut text: &str, value: impl Fn(&str) -> String) -> String {
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((name, after)) = rest.split_once('}')
    {
        expanded.extend([before, &value(name)]);
        text = after;
    }
    expanded + text
}
