//! What the tests that generate programs share.

use std::env;
use std::ops::Range;

/// `javac` and the generators do not run long enough to repay `java`'s optimizing compiler.
pub(crate) const THRIFTY: [&str; 2] = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"];

/// The seeds that `GOBLET_TEST_SEEDS` names, or else the first `count`.
pub(crate) fn seeds(count: u64) -> Range<u64> {
    let text = env::var("GOBLET_TEST_SEEDS").unwrap_or_else(|_| format!("0..{count}"));
    let (from, to) = text.split_once("..").expect("GOBLET_TEST_SEEDS is FROM..TO");
    from.parse().unwrap()..to.parse().unwrap()
}
