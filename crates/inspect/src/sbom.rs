//! A software bill of materials for an executable, in CycloneDX 1.6.
//!
//! It has no serial number and no time, so an executable always gives the same one. What lies inside a component is
//! nested in it, and is listed as its dependency as well, since tools read one or the other.

use image_format::inventory::{Artifact, Crate, Inventory, Library};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::executable::{jdk_version, own_artifact};

/// What a part of a package URL must encode.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const APPLICATION: &str = "application";

/// `name` is the executable's.
pub fn sbom(name: &str, inventory: &Inventory) -> String {
    let (mut components, mut libraries) = (Vec::new(), &inventory.libraries[..]);
    while !libraries.is_empty() {
        components.push(take_library(&mut libraries, ""));
    }
    components.extend([jdk(inventory), runtime(inventory)]);
    let mut dependencies = Vec::new();
    add_dependencies(&mut dependencies, &APPLICATION.into(), &components);
    let document = json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "lifecycles": [{ "phase": "post-build" }],
            "tools": { "components": [{ "type": "application", "name": "goblet", "version": env!("CARGO_PKG_VERSION") }] },
            "component": {
                "type": "application",
                "bom-ref": APPLICATION,
                "name": name,
                "properties": [{ "name": "goblet:main-class", "value": inventory.main_class }],
            },
        },
        "components": components,
        "dependencies": dependencies,
    });
    // JSON allows some control characters in a string as they are, and has the same escape for them.
    format!("{document:#}").lines().map(|line| classfile::printable(line).into_owned() + "\n").collect()
}

fn add_dependencies(dependencies: &mut Vec<Value>, reference: &Value, inside: &[Value]) {
    let references: Vec<_> = inside.iter().map(|component| &component["bom-ref"]).collect();
    dependencies.push(json!({ "ref": reference, "dependsOn": references }));
    for component in inside {
        // An empty list would claim that a library needs nothing, which is not known.
        if let Some(parts) = component["components"].as_array() {
            add_dependencies(dependencies, &component["bom-ref"], parts);
        }
    }
}

fn package_url(kind: &str, path: &[&str], version: &str) -> String {
    let path: Vec<_> = path.iter().map(|part| utf8_percent_encode(part, RESERVED).to_string()).collect();
    format!("pkg:{kind}/{}@{}", path.join("/"), utf8_percent_encode(version, RESERVED))
}

fn maven_component(reference: String, Artifact { group, name, version }: &Artifact) -> Value {
    let purl = package_url("maven", &[group, name], version);
    json!({ "type": "library", "bom-ref": reference, "group": group, "name": name, "version": version, "purl": purl })
}

/// Takes the first of `libraries`, with those inside it. `around` is the path of the one that it lies in.
fn take_library(libraries: &mut &[Library], around: &str) -> Value {
    let library = libraries.split_off_first().expect("the caller looked");
    let reference = format!("{around}{}", library.path);
    let own = own_artifact(library);
    let mut component = match own {
        Some(position) => maven_component(reference.clone(), &library.artifacts[position]),
        None => json!({ "type": "library", "bom-ref": reference, "name": library.name() }),
    };
    if let (None, Some(version)) = (own, &library.version) {
        component["version"] = version.as_str().into();
    }
    if let Some(digests) = &library.digests {
        component["hashes"] =
            json!([{ "alg": "SHA-1", "content": digests.sha1 }, { "alg": "SHA-256", "content": digests.sha256 }]);
    }
    component["evidence"] = json!({ "occurrences": [{ "location": reference }] });
    let merged = library.artifacts.iter().enumerate().filter(|&(position, _)| own != Some(position));
    let mut inside: Vec<_> =
        merged.map(|(position, it)| maven_component(format!("{reference}#{position}"), it)).collect();
    while libraries.first().is_some_and(|next| next.depth > library.depth) {
        inside.push(take_library(libraries, &format!("{reference}!/")));
    }
    if !inside.is_empty() {
        component["components"] = inside.into();
    }
    component
}

fn jdk(inventory: &Inventory) -> Value {
    let version = jdk_version(inventory);
    let module =
        |name: &str| json!({ "type": "library", "bom-ref": format!("jdk/{name}"), "name": name, "version": version });
    let mut component = json!({
        "type": "platform",
        "bom-ref": "jdk",
        "name": "jdk",
        "version": version,
        "description": "The class library of the JDK, without its VM and its native libraries",
        "purl": package_url("generic", &["jdk"], version),
        "components": inventory.modules.iter().map(|it| module(&it.name)).collect::<Vec<_>>(),
    });
    if let Some(vendor) = inventory.jdk.get("IMPLEMENTOR") {
        component["supplier"] = json!({ "name": vendor });
    }
    component
}

fn runtime(inventory: &Inventory) -> Value {
    let component = |Crate { name, version, licence, sha256 }: &Crate| {
        let purl = package_url("cargo", &[name], version);
        json!({
            "type": "library",
            "bom-ref": purl,
            "name": name,
            "version": version,
            "purl": purl,
            "licenses": [{ "expression": licence }],
            "hashes": [{ "alg": "SHA-256", "content": sha256 }],
        })
    };
    let standard_library = json!({
        "type": "library",
        "bom-ref": "rust-std",
        "name": "std",
        "description": "Rust's standard library",
        "licenses": [{ "expression": "MIT OR Apache-2.0" }],
    });
    let c_library = inventory.has_c_library.then(|| {
        json!({ "type": "library", "bom-ref": "glibc", "name": "glibc", "licenses": [{ "expression": "LGPL-2.1-or-later" }] })
    });
    json!({
        "type": "platform",
        "bom-ref": "goblet",
        "name": "goblet",
        "version": inventory.goblet_version,
        "description": "The runtime: the VM, the collector and the compiler",
        "components": inventory.crates.iter().map(component).chain([standard_library]).chain(c_library).collect::<Vec<_>>(),
    })
}
