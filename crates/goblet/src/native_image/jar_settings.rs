//! The options that jars bring with them, in `META-INF/native-image/**/native-image.properties`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use classpath::{ClassPath, Error, Result, properties};
use regex_lite::Regex;

const FOLDER: &str = "META-INF/native-image/";
const FILE: &str = "/native-image.properties";

pub(super) struct Settings {
    /// For messages.
    pub(super) origin: String,
    pub(super) words: Vec<OsString>,
}

/// `--exclude-config`.
pub(super) struct Exclusion {
    jar: Regex,
    file: Regex,
}

impl Exclusion {
    pub(super) fn new(jar: &str, file: &str) -> std::result::Result<Self, regex_lite::Error> {
        Ok(Self { jar: java_regex(jar)?, file: java_regex(file)? })
    }
}

/// The build plugins quote paths with `\Q` and `\E`, which only Java's syntax has.
fn java_regex(pattern: &str) -> std::result::Result<Regex, regex_lite::Error> {
    let mut parts = pattern.split("\\Q");
    let start = parts.next().unwrap_or_default().to_owned();
    Regex::new(&parts.fold(start, |translated, part| {
        let (quoted, rest) = part.split_once("\\E").unwrap_or((part, ""));
        translated + &regex_lite::escape(quoted) + rest
    }))
}

/// In the order of `paths`.
pub(super) fn find(paths: &[PathBuf], exclusions: &[Exclusion]) -> Result<Vec<Settings>> {
    let mut found = Vec::new();
    for entry in ClassPath::open(paths)?.entries() {
        let names = [std::path::absolute(entry.source.path()).unwrap_or_default(), entry.real_path.clone()];
        for file in entry.source.files()?.iter().filter(|file| file.starts_with(FOLDER) && file.ends_with(FILE)) {
            let excludes = |it: &Exclusion| {
                it.file.is_match(&format!("/{file}"))
                    && names.iter().any(|name| it.jar.is_match(&name.to_string_lossy()))
            };
            if !exclusions.iter().any(excludes) {
                let origin = format!("`{file}` of `{}`", entry.source.path().display());
                let words = words(&entry.source.read(file)?.unwrap_or_default(), file.trim_end_matches(FILE));
                let hint = "pass over that file with `--exclude-config`";
                let words = words.map_err(|cause| Error::new(format!("cannot use {origin}"), cause, hint))?;
                found.push(Settings { origin, words });
            }
        }
    }
    Ok(found)
}

/// The options that a file in `folder` stands for.
fn words(bytes: &[u8], folder: &str) -> std::result::Result<Vec<OsString>, String> {
    let mut words = Vec::new();
    // Of two values for a key, the later counts.
    for (key, value) in properties::parse(bytes).into_iter().map(|it| (it.key, it.value)).collect::<BTreeMap<_, _>>() {
        let prefix = match key.as_str() {
            "Args" => "",
            "JavaArgs" => "-J",
            "ImageName" => "-H:Name=",
            // These arrange GraalVM's own modules and macros.
            "ForceOnModulePath" | "ExcludeFromAll" | "ProvidedHostedOptions" => continue,
            _ if value.trim().is_empty() => continue,
            _ => return Err(format!("goblet does not know its key `{key}`")),
        };
        words.extend(value.split_whitespace().map(|word| format!("{prefix}{}", word.replace("${.}", folder)).into()));
    }
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_continued_lines_and_escapes() {
        let text = "# note \\\nArgs = -Da=\\u00e9\\\\ \\\r\n   -H:X=${.}/a.json\nJavaArgs:-Xmx1g\nImageName tool\n";
        let expected = ["-Da=é\\", "-H:X=here/a.json", "-H:Name=tool", "-J-Xmx1g"];
        assert_eq!(words(text.as_bytes(), "here").unwrap(), expected);
        assert_eq!(words(b"Requires = language:js", ""), Err("goblet does not know its key `Requires`".into()));
    }

    #[test]
    fn a_quoted_path_matches_only_itself() {
        let regex = java_regex("^\\Q/a+b/c.jar\\E$").unwrap();
        assert!(regex.is_match("/a+b/c.jar") && !regex.is_match("/aab/cxjar"));
    }
}
