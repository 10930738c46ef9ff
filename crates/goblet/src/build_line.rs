//! The options of `goblet build` that follow `java`'s syntax.

use std::ffi::OsString;

use classpath::Result;
use launcher::java_line::{JavaLine, Words};

/// Takes `java`'s options from anywhere in the line, and returns the other words.
pub(crate) fn take_build_options(java: &mut JavaLine, line: Vec<OsString>) -> Result<Vec<OsString>> {
    let (mut words, mut others) = (Words::new(line), Vec::new());
    while let Some(word) = words.next_word()? {
        let is_value = others.last().is_some_and(|last| {
            ["-o", "--output", "--train", "--profile", "--metadata", "--include"].iter().any(|it| last == it)
        });
        match word.to_str() {
            Some(option) if !is_value && let Some(name) = option.strip_prefix("-march=") => {
                others.push(format!("--march={name}").into());
            }
            Some(option) if !is_value && java.take(option, &mut words)? => {}
            _ => others.push(word),
        }
    }
    Ok(others)
}
