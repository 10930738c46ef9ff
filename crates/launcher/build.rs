//! Names the runtime by a digest of its sources. An image holds the layout of the VM's metadata and the positions of
//! its natives, so it fits only a runtime that was built from the same ones.

use std::hash::{DefaultHasher, Hash, Hasher};

use walkdir::WalkDir;

/// The crates that no runtime links. Every other one counts.
const OUTSIDE_THE_RUNTIME: [&str; 4] = ["bench", "builder", "goblet", "inspect"];

fn main() -> std::io::Result<()> {
    let mut digest = DefaultHasher::new();
    for package in WalkDir::new("..").min_depth(1).max_depth(1).sort_by_file_name() {
        let package = package?;
        let folder = package.path().join("src");
        if !folder.is_dir() || OUTSIDE_THE_RUNTIME.iter().any(|name| package.file_name() == *name) {
            continue;
        }
        println!("cargo::rerun-if-changed={}", folder.display());
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let path = entry?.into_path();
            if path.extension().is_some_and(|extension| extension == "rs") {
                std::fs::read(path)?.hash(&mut digest);
            }
        }
    }
    println!("cargo::rustc-env=SOURCES_DIGEST={:016x}", digest.finish());
    Ok(())
}
