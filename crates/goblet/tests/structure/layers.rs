//! Inside a crate, dependencies point down.
//!
//! A `lib.rs` lists its top-level modules under `# Layers`, lowest first, as in ``//! 2. `code`, `stack`: what they
//! do``. A module may use only those before it. That covers paths, names that `lib.rs` re-exports, and the methods that
//! a module adds to `Env` or `Thread`, as far as they are called on `env`, `thread` or `self`.

use std::collections::{BTreeMap, BTreeSet};

use regex_lite::Regex;

use crate::{Crate, Source, code_of, crates};

fn captures<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

/// The modules in the order of the list, if there is one.
fn listed(lib: &str) -> Option<Vec<&str>> {
    let (_, section) = lib.split_once("//! # Layers\n")?;
    let items = captures(r"(?m)^//! +\d+\. ([^:]*):", section.split("//! # ").next().unwrap());
    Some(items.into_iter().flat_map(|item| captures(r"`(\w+)[^`]*`", item)).collect())
}

/// The first segment of the path at the start of `text`, or of each path in the group there.
fn first_segments(text: &str) -> Vec<&str> {
    fn word(text: &str) -> &str {
        text.trim_start().split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap()
    }
    let Some(group) = text.strip_prefix('{') else { return vec![word(text)] };
    let (mut depth, mut segments) = (0, vec![word(group)]);
    for (at, letter) in group.char_indices() {
        match letter {
            '{' => depth += 1,
            '}' if depth == 0 => break,
            '}' => depth -= 1,
            ',' if depth == 0 => segments.push(word(&group[at + 1..])),
            _ => {}
        }
    }
    segments
}

impl Source {
    fn module(&self) -> &str {
        self.path.iter().next().unwrap().to_str().unwrap().trim_end_matches(".rs")
    }

    /// The names that it takes from the crate's root.
    fn root_names(&self) -> Vec<&str> {
        let depth = self.path.iter().count() - usize::from(self.path.ends_with("mod.rs"));
        let after = |prefix: &str| -> Vec<_> {
            self.code
                .match_indices(prefix)
                .flat_map(|(at, _)| first_segments(&self.code[at + prefix.len()..]))
                .collect()
        };
        [after("crate::"), after(&"super::".repeat(depth))].concat()
    }
}

fn violations(krate: &Crate, order: &[&str]) -> BTreeSet<String> {
    let (mut found, lib) = (BTreeSet::new(), code_of(&krate.lib));
    let rank = |module: &str| order.iter().position(|&other| other == module);
    let modules = captures(r"(?m)^(?:pub )?mod (\w+);", &lib);
    found.extend(
        modules.iter().filter(|&&it| it != "tests" && rank(it).is_none()).map(|it| format!("`{it}` is not listed")),
    );
    found.extend(order.iter().filter(|it| !modules.contains(it)).map(|it| format!("`{it}` is not a module")));

    let mut homes: BTreeMap<&str, usize> = order.iter().copied().zip(0..).collect();
    for path in captures(r"(?m)^(?:pub\S* )?use (?:self::|crate::)?([^;]*);", &lib) {
        let Some(home) = rank(first_segments(path)[0]) else { continue };
        captures(r"(\w+)\s*(?:[,}]|$)", path).into_iter().for_each(|name| _ = homes.entry(name).or_insert(home));
    }
    let ranked: Vec<_> = krate.sources.iter().filter_map(|source| Some((source, rank(source.module())?))).collect();
    // For each name of a method, the lowest module that defines one.
    let mut methods: BTreeMap<&str, usize> = BTreeMap::new();
    for &(source, own) in &ranked {
        for name in captures(r"\bfn (\w+)(?:<[^(]*>)?\(\s*&?(?:'\w+ )?(?:mut )?self\b", &source.code) {
            methods.entry(name).and_modify(|lowest| *lowest = own.min(*lowest)).or_insert(own);
        }
    }
    let extensions = r"(?ms)^impl(?:<[^>]*>)? (?:Env|Thread)\b(.*?)^}";
    let blocks = ranked.iter().flat_map(|(source, _)| captures(extensions, &source.code));
    let added: BTreeSet<_> = blocks.flat_map(|block| captures(r"\bfn (\w+)", block)).collect();
    methods.retain(|name, _| added.contains(name));
    for &(source, own) in &ranked {
        let calls = captures(r"\b(?:env|self|thread|thread\(\))\s*\.(\w+)\(", &source.code);
        let named = source.root_names().into_iter().map(|name| (name, homes.get(name)));
        for (name, home) in named.chain(calls.into_iter().map(|name| (name, methods.get(name)))) {
            if let Some(&home) = home.filter(|&&home| home > own) {
                found.insert(format!("{} uses `{name}`, of the higher `{}`", source.path.display(), order[home]));
            }
        }
    }
    found
}

#[test]
fn dependencies_point_down() {
    let (mut layered, mut found) = (Vec::new(), String::new());
    for krate in crates() {
        let Some(order) = listed(&krate.lib) else { continue };
        found.extend(violations(&krate, &order).iter().map(|violation| format!("\n{}: {violation}", krate.name)));
        layered.push(krate.name.clone());
    }
    assert!(found.is_empty(), "move the code to where it belongs, or correct the list in `lib.rs`:{found}");
    assert!(layered.contains(&"vm".to_owned()));
}

#[test]
fn each_kind_of_upward_dependency_is_found() {
    let lib = "//! # Layers\n//! 1. `low`: one\n//! 2. `high/`: two\nmod high;\nmod low;\nmod stray;\npub use high::{a::B};\n";
    let sources = [
        ("low.rs", "use crate::{low::{x, y}, B};\nfn f(env: &Env) { super::high::g(); env.throw(); }"),
        ("high/mod.rs", "use crate::low;\nimpl Env { fn throw(&self) {}\n}"),
    ];
    let sources = sources.map(|(path, code)| Source { path: path.into(), code: code.into() }).into();
    let found = violations(&Crate { name: String::new(), lib: lib.into(), sources }, &listed(lib).unwrap());
    let uses = ["B", "high", "throw"].map(|name| format!("low.rs uses `{name}`, of the higher `high`"));
    assert_eq!(found, uses.into_iter().chain(["`stray` is not listed".to_owned()]).collect());
}
