//! Damages a class file at random. Nothing may panic, and `java` is the judge of what is still a class.

mod support;

use std::process::Command;

use goblet_classfile::verify::Error;
use goblet_classfile::{ClassFile, ReferenceMaps, annotation};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

const MUTANTS: usize = 4000;
const MAJOR_VERSION_LOW_BYTE: usize = 7;

fn source(name: &str) -> String {
    format!("{}/tests/java/{name}.java", env!("CARGO_MANIFEST_DIR"))
}

fn mutants(major: u8) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let mut javac = Command::new(support::jdk().tool("javac"));
    assert!(javac.args(["-g:lines", "-d"]).arg(folder.path()).arg(source("Specimen")).status().unwrap().success());
    let mut original = std::fs::read(folder.path().join("Specimen.class")).unwrap();
    original[MAJOR_VERSION_LOW_BYTE] = major;

    let first_code = ClassFile::parse(&original).unwrap().methods[0].code.as_ref().unwrap().bytes.as_ptr();
    let methods_start = first_code.addr() - original.as_ptr().addr();
    let mut rng = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let mut below = |limit: usize| rng.next_u32() as usize % limit;
    let mutant = |number: usize| {
        let mut bytes = original.clone();
        // Most changes go to the methods, or few would get as far as the verifier.
        let start = if number.is_multiple_of(4) { 0 } else { methods_start };
        let at = start + below(bytes.len() - start);
        bytes[at] = if below(2) == 0 { below(256) } else { usize::from(bytes[at]) + 252 + below(9) } as u8;
        bytes
    };
    (0..MUTANTS).map(mutant).collect()
}

fn verdicts_of_java(classes: &[Vec<u8>]) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let framed = classes.iter().flat_map(|class| [&(class.len() as u32).to_be_bytes()[..], class].concat());
    std::fs::write(&file, framed.collect::<Vec<u8>>()).unwrap();
    let output = Command::new(support::jdk().tool("java")).arg(source("Judge")).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).lines().map(str::to_owned).collect()
}

fn verdict(classes: &mut support::Classes, bytes: &[u8]) -> String {
    annotation::type_indices(bytes).for_each(drop);
    // What skips the format check must not panic either.
    if let Ok(class) = ClassFile::parse_trusted(bytes) {
        class.methods.iter().for_each(|method| _ = ReferenceMaps::of(&class, method));
    }
    let class = match ClassFile::parse(bytes) {
        Ok(class) => class,
        Err(error) => return format!("{}: {error}", error.java_class().trim_start_matches("java/lang/")),
    };
    match classes.verify(&class) {
        Ok(()) => {
            assert!(class.methods.iter().all(|method| ReferenceMaps::of(&class, method).is_ok()));
            "ok".to_owned()
        }
        Err(Error::Verify(message)) => format!("VerifyError: {}", message.lines().next().unwrap()),
        Err(Error::Format(message)) => format!("ClassFormatError: {message}"),
        Err(Error::Hierarchy(class)) => format!("NoClassDefFoundError: {class}"),
    }
}

/// Each mutant's verdict from `java` and from this crate.
fn verdicts(major: u8) -> Vec<(String, String)> {
    let (mutants, image) = (mutants(major), support::jdk().open_image().unwrap());
    let mut classes = support::Classes::new(&image);
    let expected = verdicts_of_java(&mutants);
    assert_eq!(expected.len(), MUTANTS);
    expected.into_iter().zip(mutants.iter().map(|bytes| verdict(&mut classes, bytes))).collect()
}

#[test]
fn type_checking_agrees_with_java() {
    let verdicts = verdicts(69);
    assert_same_classes_pass(&verdicts);
    // A mutant with several faults may be refused for another of them.
    let refusals: Vec<_> = verdicts.iter().filter(|(java, _)| java.starts_with("VerifyError")).collect();
    let same_words = refusals.iter().filter(|(java, own)| java == own).count();
    assert!(same_words > refusals.len() * 3 / 4, "{same_words} of {}", refusals.len());
}

#[test]
fn type_inference_agrees_with_java() {
    assert_same_classes_pass(&verdicts(49));
}

#[test]
fn version_50_falls_back_on_type_inference() {
    let mut verdicts = verdicts(50);
    // HotSpot gives up on a stack map that it cannot parse. JVMS 4.10 allows either.
    verdicts.retain(|(java, _)| !java.contains("StackMapTable format error"));
    assert_same_classes_pass(&verdicts);
}

fn assert_same_classes_pass(verdicts: &[(String, String)]) {
    let differences: Vec<_> = verdicts.iter().filter(|(java, own)| (java == "ok") != (own == "ok")).collect();
    assert!(differences.is_empty(), "{differences:#?}");
    assert!(verdicts.iter().filter(|(java, _)| java == "ok").count() > MUTANTS / 20);
}
