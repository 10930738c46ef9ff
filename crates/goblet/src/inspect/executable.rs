//! `goblet inspect` on an executable, and the report of a build.

use std::path::Path;
use std::time::Duration;

use classpath::{Error, Result};
use inspect::{Executable, executable, page};

use super::{Arguments, print, unreadable, write_page};

fn open(path: &Path) -> Result<(String, Executable)> {
    let bytes = std::fs::read(path).map_err(|error| unreadable(path, &error))?;
    Ok((path.file_name().unwrap_or_default().display().to_string(), Executable::parse(path, bytes.leak())?))
}

pub(super) fn inspect(arguments: &Arguments) -> Result<()> {
    let (name, file) = open(&arguments.target)?;
    match arguments {
        Arguments { html: Some(path), .. } => write_page(path, &page::report(&name, &file, &[]), "--html"),
        Arguments { why: Some(wanted), .. } => print(executable::why(&file, wanted).ok_or_else(|| {
            let hint = "give a binary name such as `java.util.Map$Entry`; `--classes` lists those of the image";
            Error::new(format!("cannot find `{wanted}` in `{name}`"), "it has no such class or JDK module", hint)
        })?),
        Arguments { classes: true, .. } => print(executable::classes(&file.inventory)),
        Arguments { sbom: true, .. } => print(inspect::sbom(&name, &file.inventory)),
        Arguments { licences: true, .. } => print(executable::licences(&file.inventory)),
        _ => print(executable::summary(&name, &file)),
    }
}

/// Writes the page about `built`, whose build went through `stages`.
pub(crate) fn write_report(path: &Path, built: &Path, stages: &[(String, Duration)]) -> Result<()> {
    let (name, file) = open(built)?;
    write_page(path, &page::report(&name, &file, stages), "--report")
}
