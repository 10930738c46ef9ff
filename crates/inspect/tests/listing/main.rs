//! Listings show all of a class, agree with `javap`, and survive damage.

mod javap;

use std::process::Command;

use classpath::Jdk;
use expect_test::expect_file;
use goblet_inspect::Listing;

fn sample() -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let mut javac = Command::new(Jdk::find(None).unwrap().tool("javac"));
    javac.args(["-g", "-parameters", "-d"]).arg(folder.path()).arg("tests/listing/Sample.java");
    assert!(javac.status().unwrap().success());
    std::fs::read(folder.path().join("Sample.class")).unwrap()
}

#[test]
fn a_class_is_listed_in_full_and_its_mutants_without_a_panic() {
    let bytes = sample();
    let listing = Listing::of(&bytes).unwrap();
    assert_eq!(listing.faults, [""; 0]);
    expect_file!["Sample.txt"].assert_eq(&listing.text);

    assert!((0..bytes.len()).all(|length| Listing::of(&bytes[..length]).is_err()));
    let (mut random, mut faulty) = (fastrand::Rng::with_seed(6), 0);
    for _ in 0..5_000 {
        let mut mutant = bytes.clone();
        for _ in 0..random.u8(1..4) {
            mutant[random.usize(..bytes.len())] = [0, 0xff, random.u8(..), random.u8(..32)][random.usize(..4)];
        }
        let Ok(listing) = Listing::of(&mutant) else { continue };
        assert!(!listing.text.contains(|character: char| character.is_control() && character != '\n'));
        faulty += usize::from(listing.text.contains("(damaged: "));
    }
    assert!(faulty > 100, "only {faulty} mutants reached the attributes");
}

#[test]
fn a_module_shows_its_directives() {
    let image = Jdk::find(None).unwrap().open_image().unwrap();
    let text = Listing::of(&image.find("java.sql", "module-info.class").unwrap().bytes().unwrap()).unwrap().text;
    for line in ["Module: java.sql@25", "exports javax.sql\n", "[ACC_TRANSITIVE]\n", "uses java.sql.Driver\n"] {
        assert!(text.contains(line), "{line} is not in\n{text}");
    }
}
