//! Rules about the workspace's own source, which the compiler cannot check.

mod layers;
mod statics;

use std::fs;
use std::path::{Path, PathBuf};

/// A source file without its comments and unit tests.
struct Source {
    /// From the crate's `src`.
    path: PathBuf,
    code: String,
}

struct Crate {
    name: String,
    /// Empty if it has no library.
    lib: String,
    sources: Vec<Source>,
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}

fn code_of(text: &str) -> String {
    let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    product.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect()
}

fn crates() -> Vec<Crate> {
    let folders = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()).unwrap();
    let read = |folder: PathBuf| {
        let src = folder.join("src");
        let files = files_in(&src).into_iter().filter(|path| path.extension().is_some_and(|it| it == "rs"));
        let source = |path: PathBuf| Source {
            code: code_of(&fs::read_to_string(&path).unwrap()),
            path: path.strip_prefix(&src).unwrap().to_owned(),
        };
        Crate {
            name: folder.file_name().unwrap().to_str().unwrap().to_owned(),
            lib: fs::read_to_string(src.join("lib.rs")).unwrap_or_default(),
            sources: files.map(source).filter(|source| !source.path.starts_with("tests")).collect(),
        }
    };
    folders.map(|entry| entry.unwrap().path()).filter(|folder| folder.join("Cargo.toml").exists()).map(read).collect()
}
