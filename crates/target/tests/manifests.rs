//! Which crates may know an instruction set, or the compiler.

use std::collections::BTreeMap;
use std::fs;

/// The names of what each crate of the workspace depends on, its tests aside. A crate goes by its folder.
fn dependencies() -> BTreeMap<String, Vec<String>> {
    let crates = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).unwrap().map(Result::unwrap);
    let read = |folder: fs::DirEntry| {
        let manifest = fs::read_to_string(folder.path().join("Cargo.toml")).ok()?;
        let tables = manifest.split("\n[").filter_map(|table| table.split_once("]\n"));
        let lines =
            tables.filter(|(name, _)| name.rsplit('.').next() == Some("dependencies")).flat_map(|it| it.1.lines());
        let names = lines.filter_map(|line| Some(line.split_once(['.', ' ', '='])?.0.to_owned()));
        Some((folder.file_name().into_string().unwrap(), names.collect()))
    };
    crates.filter_map(read).collect()
}

#[test]
fn only_two_crates_outside_the_back_ends_name_an_instruction_set() {
    let is_specific = |name: &String| name.starts_with("asm-") || name.starts_with("backend-");
    let naming = dependencies().into_iter().filter(|(name, used)| !is_specific(name) && used.iter().any(is_specific));
    assert_eq!(naming.map(|(name, _)| name).collect::<Vec<_>>(), ["jit", "target"]);
}

#[test]
fn the_vm_does_not_depend_on_the_compiler() {
    let (all, mut reached) = (dependencies(), Vec::new());
    let mut pending = vec!["vm"];
    while let Some(name) = pending.pop() {
        if !reached.contains(&name) {
            reached.push(name);
            pending.extend(all.get(name).into_iter().flatten().map(String::as_str));
        }
    }
    assert!(reached.contains(&"asm-x64") && !reached.contains(&"compiler"), "{reached:?}");
}
