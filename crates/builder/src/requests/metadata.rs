//! Reads GraalVM's reachability metadata: `reachability-metadata.json`, and the older `*-config.json` files.
//!
//! Only the names of classes, resources and bundles matter, since a class is kept with all its members. Conditions and
//! exclusions are not evaluated, which can only keep more.

use std::path::Path;

use classpath::{Error, Folder, Result, Source};
use serde_json::Value;

use super::Requests;

pub(crate) const EMBEDDED: &str = "META-INF/native-image/";

pub(crate) fn read_embedded(source: &Source, requests: &mut Requests) -> Result<()> {
    read_under(source, EMBEDDED, requests)
}

pub(crate) fn read_folder(folder: &Path, requests: &mut Requests) -> Result<()> {
    if !folder.is_dir() {
        let failure = format!("cannot read the metadata in `{}`", folder.display());
        return Err(Error::new(failure, "it is not a folder", "name the folder that holds the `.json` files"));
    }
    read_under(&Source::Folder(Folder::new(folder)), "", requests)
}

/// Reads a `resource-config.json` of any name.
pub(crate) fn read_resource_file(file: &Path, requests: &mut Requests) -> Result<()> {
    let folder = Source::Folder(Folder::new(crate::output::folder_of(file)));
    parse(&folder, &file.file_name().unwrap_or_default().to_string_lossy()).map(|json| resources(&json, requests))
}

fn read_under(source: &Source, prefix: &str, requests: &mut Requests) -> Result<()> {
    for path in source.files()?.iter().filter(|path| path.starts_with(prefix)) {
        let Some(read) = reader(path.rsplit('/').next().unwrap_or(path)) else { continue };
        read(&parse(source, path)?, requests);
    }
    Ok(())
}

fn parse(source: &Source, path: &str) -> Result<Value> {
    serde_json::from_slice(&source.read(path)?.unwrap_or_default()).map_err(|error| {
        let failure = format!("cannot read `{path}` in `{}`", source.path().display());
        Error::new(failure, format!("it is not valid JSON: {error}"), "correct the file")
    })
}

fn reader(file_name: &str) -> Option<fn(&Value, &mut Requests)> {
    Some(match file_name {
        "reachability-metadata.json" => |json, requests| {
            ["reflection", "jni", "serialization"].into_iter().for_each(|key| types(&json[key], requests));
            resources(json, requests);
        },
        "reflect-config.json" | "jni-config.json" | "proxy-config.json" | "serialization-config.json" => types,
        "resource-config.json" => resources,
        _ => return None,
    })
}

/// Under each of these keys is a class's name, or a list or an object that leads to more.
const TYPE_KEYS: &[&str] = &[
    "name",
    "type",
    "types",
    "proxy",
    "proxies",
    "interfaces",
    "lambda",
    "declaringClass",
    "lambdaCapturingTypes",
    "customTargetConstructorClass",
];

/// The parser limits how deep this recurses.
fn types(json: &Value, requests: &mut Requests) {
    match json {
        Value::String(name) => requests.add_class(name),
        Value::Array(items) => items.iter().for_each(|item| types(item, requests)),
        Value::Object(_) => TYPE_KEYS.iter().for_each(|&key| types(&json[key], requests)),
        _ => {}
    }
}

fn resources(json: &Value, requests: &mut Requests) {
    let lists = [&json["resources"], &json["resources"]["includes"], &json["globs"], &json["bundles"]];
    for entry in lists.into_iter().filter_map(Value::as_array).flatten() {
        // Any of these may begin with `MODULE:`.
        let text = |key: &str| entry[key].as_str().map(without_module);
        text("glob").inspect(|glob| requests.add_resource_glob(glob));
        text("pattern").inspect(|pattern| requests.add_resource_regex(pattern));
        text("bundle").or(text("name")).inspect(|bundle| requests.add_bundle(bundle));
        types(&entry["classNames"], requests);
    }
}

fn without_module(text: &str) -> &str {
    let is_module = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    text.split_once(':').filter(|(module, _)| is_module(module)).map_or(text, |(_, rest)| rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(files: &[(&str, &str)]) -> Requests {
        let mut requests = Requests::default();
        files.iter().for_each(|(name, text)| reader(name).unwrap()(&text.parse().unwrap(), &mut requests));
        requests
    }

    #[test]
    fn both_formats_give_the_same_requests() {
        let mut expected = Requests::default();
        ["a.A", "a.B", "a.I", "a.S"].into_iter().for_each(|class| expected.add_class(class));
        expected.add_resource_glob("x/*.txt");
        expected.add_bundle("a.Messages");
        let new = r#"{
            "reflection": [
                {"condition": {"typeReached": "a.Other"}, "type": "a.A", "methods": [{"name": "run"}]},
                {"type": {"proxy": ["a.I"]}}
            ],
            "jni": [{"type": "a.B[]"}],
            "serialization": [{"type": "a.S"}],
            "resources": [{"glob": "x/*.txt"}, {"bundle": "a.Messages"}]
        }"#;
        assert_eq!(read(&[("reachability-metadata.json", new)]), expected);

        expected.add_resource_regex("(?:y|z)");
        let resources = r#"{
            "resources": {"includes": [{"pattern": "java.base:(?:y|z)"}]},
            "globs": [{"glob": "x/*.txt"}],
            "bundles": [{"name": "a.Messages"}]
        }"#;
        let old = [
            ("reflect-config.json", r#"[{"name": "a.A", "fields": [{"name": "size"}]}]"#),
            ("jni-config.json", r#"[{"name": "[[La.B;"}]"#),
            ("proxy-config.json", r#"[{"interfaces": ["a.I"]}, ["a.I"]]"#),
            ("serialization-config.json", r#"{"types": [{"name": "a.S"}], "lambdaCapturingTypes": []}"#),
            ("resource-config.json", resources),
        ];
        assert_eq!(read(&old), expected);
    }
}
