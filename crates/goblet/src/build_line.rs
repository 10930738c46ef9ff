//! The options of `goblet build` that follow `java`'s syntax.

use std::ffi::OsString;

use classpath::{Error, Result};
use launcher::java_line::{JavaLine, Words};
use target::Target;

/// `target` with the processor that `-march` names.
fn with_processor(target: Target, name: &str) -> Result<Target> {
    let wanted = match name {
        "compatibility" => Target::baseline(target.architecture).processor().name,
        "native" => Target::native().processor().name,
        name => name,
    };
    target.levels().find(|level| level.processor().name == wanted).ok_or_else(|| {
        let mut names: Vec<_> = target.levels().map(|level| format!("`{}`", level.processor().name)).collect();
        names[0] += " (the default)";
        let hint = format!("choose {} or `native`", names.join(", "));
        Error::new(format!("cannot use `-march={name}`"), "goblet does not compile for that processor", hint)
    })
}

/// Takes `java`'s options from anywhere in the line, and returns the other words.
pub(crate) fn take_build_options(java: &mut JavaLine, line: Vec<OsString>) -> Result<Vec<OsString>> {
    let (mut words, mut others) = (Words::new(line), Vec::new());
    while let Some(word) = words.next_word()? {
        let is_value = others.last().is_some_and(|last| {
            ["-o", "--output", "--train", "--profile", "--metadata", "--include"].iter().any(|it| last == it)
        });
        match word.to_str() {
            Some(option) if !is_value && let Some(name) = option.strip_prefix("-march=") => {
                java.compiler.image_target = with_processor(java.compiler.image_target, name)?;
            }
            Some(option) if !is_value && java.take(option, &mut words)? => {}
            _ => others.push(word),
        }
    }
    Ok(others)
}
