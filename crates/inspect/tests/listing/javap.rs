//! Compares the members and opcodes in listings of the JDK's classes with what `javap` prints.

use std::process::Command;

use classpath::{Jdk, Resource};
use goblet_inspect::Listing;

/// As many as a command line takes.
const BATCH: usize = 8_000;

#[test]
fn agrees_on_a_sample_of_the_jdk() {
    compare(100);
}

#[test]
#[ignore = "takes minutes: cargo test -p goblet-inspect -- --ignored"]
fn agrees_on_the_whole_jdk() {
    compare(1);
}

fn compare(stride: usize) {
    let jdk = Jdk::find(None).unwrap();
    let image = jdk.open_image().unwrap();
    let resources = image.modules().into_iter().flat_map(|module| image.resources(module));
    let classes: Vec<Resource> = resources.filter(|it| it.path().ends_with(".class")).step_by(stride).collect();
    let mut facts = 0;
    for batch in classes.chunks(BATCH) {
        let urls = batch.iter().map(|class| format!("jrt:/{}/{}", class.module(), class.path()));
        let options = ["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-p", "-s", "-c"];
        let output = Command::new(jdk.tool("javap")).args(options).args(urls).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let printed = String::from_utf8_lossy(&output.stdout);
        let printed: Vec<_> = printed.split_terminator("\n}\n").collect();
        assert_eq!(printed.len(), batch.len());
        for (class, printed) in batch.iter().zip(printed) {
            let listing = Listing::of(&class.bytes().unwrap()).unwrap();
            assert_eq!(listing.faults, [""; 0], "{}", class.path());
            let (ours, theirs) = (our_facts(&listing.text), their_facts(printed, &class.path()));
            assert_eq!(ours, theirs, "{}", class.path());
            facts += ours.len();
        }
    }
    println!("{} classes, {facts} members and instructions", classes.len());
    assert!(classes.len() * stride > 20_000 && facts > 100 * classes.len());
}

/// `NAME DESCRIPTOR` for each member, followed by `INDEX MNEMONIC` for each of its instructions.
fn facts(text: &str, member_name: impl Fn(&str) -> &str, index_end: &str) -> Vec<String> {
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    let fact = |pair: &[&str]| {
        if let Some(descriptor) = pair[1].strip_prefix("descriptor: ") {
            return Some(format!("{} {descriptor}", member_name(pair[0])));
        }
        let (index, rest) = pair[1].split_once(index_end)?;
        let mnemonic = rest.split(' ').next().filter(|word| word.starts_with(char::is_alphabetic))?;
        Some(format!("{} {mnemonic}", index.parse::<u16>().ok()?))
    };
    lines.windows(2).filter_map(fact).collect()
}

fn declared_name(declaration: &str) -> &str {
    declaration.split(['(', ';']).next().and_then(|start| start.rsplit(' ').next()).unwrap()
}

fn our_facts(listing: &str) -> Vec<String> {
    facts(listing, declared_name, "  ")
}

fn their_facts(printed: &str, path: &str) -> Vec<String> {
    let class = path.strip_suffix(".class").unwrap().replace('/', ".");
    facts(
        printed,
        |declaration| match declared_name(declaration) {
            "{}" => "<clinit>",
            name if name == class => "<init>",
            name => name,
        },
        ": ",
    )
}
