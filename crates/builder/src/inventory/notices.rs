//! Gathers the licence notices of all that an executable carries, each text once.

use classpath::{Folder, Jdk, Result};
use image_format::inventory::{Crate, Notice};
use rustc_hash::FxHashMap;

/// `scripts/notices` writes both. A line of the first has a crate's name, version, licence and checksum.
const CRATES: &str = include_str!("../../notices/crates.tsv");
const LICENCES: &str = include_str!("../../notices/licences.txt");
const C_LIBRARY: &str = include_str!("../../notices/glibc.txt");
/// Starts the line that names the subjects of the text below it.
const HEADING: &str = "\n=====> ";

pub(super) fn crates() -> Vec<Crate> {
    let parse = |line: &str| {
        let mut fields = line.split('\t').map(str::to_owned);
        Some(Crate { name: fields.next()?, version: fields.next()?, licence: fields.next()?, sha256: fields.next()? })
    };
    CRATES.lines().filter(|line| !line.starts_with('#')).filter_map(parse).collect()
}

/// Whether a file of a jar is where libraries keep their licence.
pub(super) fn is_notice(path: &str) -> bool {
    let name = path.strip_prefix("META-INF/").unwrap_or(path).to_ascii_uppercase();
    !name.contains('/') && ["LICENSE", "LICENCE", "NOTICE", "COPYING"].iter().any(|word| name.contains(word))
}

#[derive(Default)]
pub(super) struct Notices {
    /// For each text, how many came before it, and its subjects.
    by_text: FxHashMap<String, (usize, Vec<String>)>,
}

impl Notices {
    pub(super) fn add(&mut self, subject: String, text: &[u8]) {
        let count = self.by_text.len();
        let text = String::from_utf8_lossy(text).trim_end().to_owned();
        self.by_text.entry(text).or_insert((count, Vec::new())).1.push(subject);
    }

    pub(super) fn add_runtime(&mut self, has_c_library: bool) {
        for (subjects, text) in LICENCES.split(HEADING).skip(1).filter_map(|section| section.split_once('\n')) {
            self.add(format!("goblet's runtime: {subjects}"), text.as_bytes());
        }
        if has_c_library {
            self.add("goblet's runtime: the GNU C Library".to_owned(), C_LIBRARY.as_bytes());
        }
    }

    /// `jlink` gives each module a folder under `legal`. Some vendors add files at the top.
    pub(super) fn add_jdk(&mut self, jdk: &Jdk, modules: &[String]) -> Result<()> {
        let home = Folder::new(jdk.home());
        let mut paths = ["LICENSE", "NOTICE"].map(str::to_owned).to_vec();
        for folder in modules.iter().map(|module| format!("legal/{module}")) {
            paths.extend(Folder::new(jdk.home().join(&folder)).files()?.iter().map(|file| format!("{folder}/{file}")));
        }
        for path in paths {
            home.read(&path)?.inspect(|text| self.add(format!("JDK: {path}"), text));
        }
        Ok(())
    }

    pub(super) fn into_list(self) -> Vec<Notice> {
        let mut notices: Vec<_> = self.by_text.into_iter().collect();
        notices.sort_unstable_by_key(|(_, (position, _))| *position);
        notices.into_iter().map(|(text, (_, subjects))| Notice { subjects, text }).collect()
    }
}
