//! The names of a shared library's files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The main class of a library that has none.
pub(crate) const NO_MAIN: &str = "goblet.nativeimage.c.NoMain";

/// The file that `-o` stands for. A name with `.so` in it stays as it is. GraalVM never adds the `lib`.
pub(crate) fn file_for(output: &Path, adds_prefix: bool) -> PathBuf {
    let name = output.file_name().unwrap_or_default();
    if stem(output) != name.to_string_lossy() || output.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return output.to_owned();
    }
    let prefix = if adds_prefix && !name.as_encoded_bytes().starts_with(b"lib") { "lib" } else { "" };
    output.with_file_name([prefix.as_ref(), name, ".so".as_ref()].into_iter().collect::<OsString>())
}

/// What the library's header is named after.
pub(super) fn stem(file: &Path) -> String {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.strip_suffix(".so").or_else(|| Some(name.split_once(".so.")?.0)).unwrap_or(&name).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gets_what_it_lacks() {
        let files =
            ["calc", "out/libcalc", "calc.so", "libcalc.so.1", "calc-1.0"].map(|it| file_for(it.as_ref(), true));
        assert_eq!(
            files,
            ["libcalc.so", "out/libcalc.so", "calc.so", "libcalc.so.1", "libcalc-1.0.so"].map(PathBuf::from)
        );
        assert_eq!(files.map(|file| stem(&file)), ["libcalc", "libcalc", "calc", "libcalc", "libcalc-1.0"]);
        assert_eq!(file_for("calc".as_ref(), false), Path::new("calc.so"));
    }
}
