//! Writes archives and reads them back.

use std::process::Command;

use goblet_classpath::archive::Node;
use goblet_classpath::{Archive, ArchiveWriter, JImage, Jdk, PackedModule, pack_module};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Text that compresses, then noise that does not.
fn mixed_bytes() -> Vec<u8> {
    let noise = std::iter::successors(Some(1_u64), |seed| Some(seed.wrapping_mul(0x5851_f42d_4c95_7f2d) + 1));
    let text = (0..70_000).flat_map(|number: u32| number.to_string().into_bytes());
    text.chain(noise.map(|seed| (seed >> 56) as u8).take(150_000)).collect()
}

fn sample(contents: &[u8]) -> Vec<u8> {
    let mut writer = ArchiveWriter::new();
    writer.add_compressed("a/b/packed", contents).unwrap();
    writer.add_stored("a/app.jar", b"jar").unwrap();
    writer.add_compressed("a/empty", b"").unwrap();
    writer.add_directory("a/void").unwrap();
    for taken in ["a/app.jar", "a/b", "a/app.jar/x", "../x", "a/"] {
        assert!(writer.add_stored(taken, b"").is_err(), "{taken}");
    }
    assert_eq!(writer.size(), writer.to_bytes().len() as u64);
    writer.to_bytes()
}

#[test]
fn looks_up_and_lists() {
    let bytes = sample(b"text");
    let archive = Archive::new(&bytes).unwrap();
    let Some(Node::Directory(directory)) = archive.lookup("/a/./b/../") else { panic!("`a` is a directory") };
    assert_eq!(directory.children().map(|child| child.name()).collect::<Vec<_>>(), ["app.jar", "b", "empty", "void"]);
    assert_eq!(archive.file("a/app.jar").unwrap().as_slice().unwrap(), b"jar");
    assert_eq!(archive.file("a/empty").unwrap().as_slice().unwrap(), b"");
    for absent in ["b", "a/app", "a/app.jar/", "a/void/x", ".."] {
        assert!(archive.lookup(absent).is_none(), "{absent}");
    }
    assert!((0..bytes.len()).all(|length| Archive::new(&bytes[..length]).is_none()));
}

#[test]
fn reads_any_range() {
    let contents = mixed_bytes();
    let bytes = sample(&contents);
    assert!(bytes.len() < contents.len());
    let archive = Archive::new(&bytes).unwrap();
    let file = archive.file("a/b/packed").unwrap();
    let config = ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() };
    proptest!(config, |(offset in 0..contents.len() + 9_000, length in 0..200_000_usize)| {
        let mut buffer = vec![0; length];
        let count = file.read_at(offset as u64, &mut buffer).unwrap();
        let expected = &contents[offset.min(contents.len())..(offset + length).min(contents.len())];
        prop_assert!(buffer[..count] == *expected);
    });
}

#[test]
fn notices_a_damaged_block() {
    let mut bytes = sample(&mixed_bytes());
    bytes[10_000] ^= 1;
    assert!(Archive::new(&bytes).unwrap().file("a/b/packed").unwrap().read_all().is_err());
}

#[test]
fn a_trimmed_jdk_is_read_by_goblet_and_by_java() {
    let jdk = Jdk::find(None).unwrap();
    let original = jdk.open_image().unwrap();
    let names = ["java.base", "java.logging", "jdk.zipfs"];
    let packed = names.map(|name| pack_module(&original, name).unwrap());
    let home = |order: [usize; 3]| {
        let modules = order.map(|index| PackedModule::new(&packed[index]).unwrap());
        let mut writer = ArchiveWriter::new();
        writer.add_jdk("jdk", &jdk, &modules).unwrap();
        writer.to_bytes()
    };
    let bytes = home([0, 1, 2]);
    assert!(bytes == home([2, 0, 1]));

    let archive = Box::leak(Box::new(Archive::new(bytes.leak()).unwrap()));
    assert!(archive.file("jdk/conf/security/java.security").is_some() && archive.file("jdk/lib/ct.sym").is_none());
    let modules_file = archive.file("jdk/lib/modules").unwrap();
    let image = JImage::embedded(modules_file);
    assert_eq!(image.modules(), names);
    assert_eq!(image.class_bytes(b"java/util/logging/Level"), original.class_bytes(b"java/util/logging/Level"));
    assert!(image.class_bytes(b"java/sql/Date").is_none());
    let mut listing = Vec::new();
    for resource in names.iter().flat_map(|name| original.resources(name)) {
        let (module, path) = (resource.module(), resource.path());
        assert!(image.find(module, &path).unwrap().bytes() == resource.bytes(), "{path}");
        listing.push(format!("/modules/{module}/{path} {}\n", resource.size()));
    }
    listing.sort();

    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("lib")).unwrap();
    std::fs::write(folder.path().join("lib/modules"), modules_file.read_all().unwrap()).unwrap();
    std::fs::copy(jdk.home().join("lib/jrt-fs.jar"), folder.path().join("lib/jrt-fs.jar")).unwrap();
    let lister = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/ListImage.java");
    let output = Command::new(jdk.tool("java")).arg(lister).arg(folder.path()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.stdout == (listing.concat() + "java.base\njava.logging\n").as_bytes());
}
