//! Names this build by a digest of its sources. An image holds the layout of the VM's metadata and the positions of its
//! natives, so it fits only a runtime that was built from the same ones.

use std::hash::{DefaultHasher, Hash, Hasher};

use walkdir::WalkDir;

/// The crates that define what is in an image.
const CRATES: [&str; 11] =
    ["abi", "asm-x64", "backend-x64", "classfile", "classpath", "heap", "image", "jdk", "jit", "truffle", "vm"];

fn main() -> std::io::Result<()> {
    let mut digest = DefaultHasher::new();
    for folder in CRATES.map(|name| format!("../{name}/src")) {
        println!("cargo::rerun-if-changed={folder}");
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
