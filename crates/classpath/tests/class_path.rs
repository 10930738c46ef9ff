//! Jars and class paths, made on the spot.

use std::fs;
use std::io::Write;
use std::path::Path;

use goblet_classpath::{ClassPath, Jar};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rawzip::{CompressionMethod, ZipArchiveWriter};

const MANIFEST: &str = "META-INF/MANIFEST.MF";

fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = ZipArchiveWriter::new(&mut bytes);
    for (name, contents) in files {
        let (mut entry, config) =
            archive.new_file(name).compression_method(CompressionMethod::Deflate).start().unwrap();
        let mut writer = config.wrap(flate2::write::DeflateEncoder::new(&mut entry, flate2::Compression::fast()));
        writer.write_all(contents.as_bytes()).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

fn jar(bytes: Vec<u8>) -> goblet_classpath::Result<Jar> {
    Jar::from_bytes(Path::new("app.jar"), bytes)
}

#[test]
fn a_multi_release_jar_shows_the_newest_version_that_fits() {
    let files = |manifest| {
        let version = |number: u32| format!("META-INF/versions/{number}/A.class");
        let only_versioned = ("META-INF/versions/9/B.class", "9");
        let versions = [(&*version(11), "11"), (&*version(21), "21"), (&*version(26), "26")];
        jar(zip(&[&[(MANIFEST, manifest), ("A.class", "base"), only_versioned], &versions[..]].concat())).unwrap()
    };
    let (multi, plain) = (files("Multi-Release: true\n"), files(""));
    assert_eq!(*multi.read("A.class").unwrap().unwrap(), *b"21");
    assert_eq!(*plain.read("A.class").unwrap().unwrap(), *b"base");
    assert!(multi.files().contains(&"B.class") && !plain.files().contains(&"B.class"));
}

#[test]
fn reads_past_a_launch_script() {
    let bytes = [b"#!/bin/sh\nexec java -jar $0\n".to_vec(), zip(&[(MANIFEST, "Main-Class: a.Main\r\n")])].concat();
    assert_eq!(jar(bytes).unwrap().main_class().unwrap(), "a.Main");
}

#[test]
fn reads_more_entries_than_a_plain_zip_holds() {
    let mut bytes = Vec::new();
    let mut archive = ZipArchiveWriter::new(&mut bytes);
    for number in 0..70_000 {
        let name = number.to_string();
        let (mut entry, config) = archive.new_file(&name).start().unwrap();
        let descriptor = config.wrap(&mut entry).finish().unwrap().1;
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    assert_eq!(jar(bytes).unwrap().files().len(), 70_000);
}

#[test]
fn errors_name_the_file_the_cause_and_the_remedy() {
    let bytes = zip(&[(MANIFEST, "Created-By: hand\n")]);
    assert_eq!(
        jar(bytes[..bytes.len() - 30].to_vec()).err().unwrap().to_string(),
        "cannot read `app.jar`\n  cause: it is cut short or damaged: its zip directory is missing\n  \
         hint: download or build the jar again"
    );
    assert_eq!(jar(bytes).unwrap().main_class().unwrap_err().cause, "its manifest has no `Main-Class` entry");
    assert_eq!(jar(Vec::new()).err().unwrap().cause, "it is not a jar: it has no zip directory");
    assert_eq!(ClassPath::open(&["absent.jar"]).err().unwrap().cause, "there is no such file");
}

#[test]
fn refuses_an_entry_that_claims_to_be_huge() {
    let mut bytes = zip(&[("A.class", "small")]);
    let size_field = bytes.windows(4).position(|window| window == b"PK\x01\x02").unwrap() + 24;
    bytes[size_field..][..4].copy_from_slice(&2_000_000_000_u32.to_le_bytes());
    let cause = jar(bytes).unwrap().read("A.class").unwrap_err().cause;
    assert_eq!(cause, "its entry `A.class` unpacks to 2000000000 bytes, and the limit is 1073741824");
}

#[test]
fn a_damaged_jar_is_read_or_refused_by_name() {
    let original = zip(&[(MANIFEST, "Multi-Release: true\n"), ("META-INF/versions/9/A.class", "a")]);
    let config =
        ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    proptest!(config, |(changes in prop::collection::vec((0..original.len(), any::<u8>()), 1..6))| {
        let mut bytes = original.clone();
        changes.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        if let Err(error) = jar(bytes).and_then(|jar| jar.files().iter().try_for_each(|name| jar.read(name).map(drop))) {
            prop_assert_eq!(error.failure, "cannot read `app.jar`");
        }
    });
}

#[test]
fn searches_in_the_order_of_java() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: Vec<u8>| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    };
    write("lib/a.jar", zip(&[(MANIFEST, "Class-Path: absent.jar ../with%20space.jar ../classes/ ../no-slash\n")]));
    write("lib/b.jar", zip(&[("p/A.class", "from b"), ("module-info.class", "")]));
    write("lib/notes.txt", Vec::new());
    write("with space.jar", zip(&[(MANIFEST, "Class-Path: lib/a.jar\n")]));
    write("classes/p/A.class", b"from classes".to_vec());
    write("no-slash/B.class", Vec::new());

    let option = std::env::join_paths(["lib/*", "absent"].map(|name| folder.path().join(name))).unwrap();
    let class_path = ClassPath::parse(&option).unwrap();
    let order: Vec<_> = class_path.entries().iter().map(|entry| entry.real_path.file_name().unwrap()).collect();
    assert_eq!(order, ["a.jar", "with space.jar", "classes", "b.jar"]);
    assert_eq!(*class_path.class_bytes(b"p/A").unwrap().unwrap().1, *b"from classes");
    assert!(class_path.class_bytes(b"../no-slash/B").unwrap().is_none());
    assert_eq!(class_path.classes().unwrap(), ["p/A"]);
}
