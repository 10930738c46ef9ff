//! An executable's `bin/java`, which is the executable itself.
//!
//! No other process knows the embedded path. So a child is given the executable's own instead, in a spelling that tells
//! the new process to be `java`. That survives a shell, needs no file, and outlives the parent.
//!
//! The spelling is not enough: `sudo` lets a user choose it. The new process also wants [`VARIABLE`], and whoever can
//! set that can already load code with `GOBLET_OPTS`.

use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;

use super::{embedded, path, process};

/// In the archive. A closed world lacks it, as it lacks the classes for a boot.
pub const LAUNCHER: &str = "jdk/bin/java";
pub const VARIABLE: &str = "GOBLET_SECOND_VM";

const EMBEDDED_PATH: &str = "/.goblet/jdk/bin/java";
/// Stands between the executable's folder and its name.
const MARK: &str = "/.//.//";

/// Whether a process that was started by this name is meant to be `java`.
pub fn is_named_by(name: &OsStr) -> bool {
    let name = name.as_bytes();
    name.iter().rposition(|&byte| byte == b'/').is_some_and(|slash| name[..=slash].ends_with(MARK.as_bytes()))
}

/// `None` if the file was deleted or replaced.
fn spelling() -> Option<Vec<u8>> {
    let file = process::executable().filter(|file| file.exists())?;
    Some([file.parent()?.as_os_str().as_bytes(), MARK.as_bytes(), file.file_name()?.as_bytes()].concat())
}

/// The file to run in place of `program`, if that is the embedded `java`.
pub(super) fn in_place_of(program: &CStr) -> Option<CString> {
    embedded::path_under_root(program.to_str().ok()?).filter(|path| path == EMBEDDED_PATH)?;
    Some(path::c_string(spelling().unwrap_or_else(|| format!("/proc/self{MARK}exe").into_bytes())))
}

/// An argument or a variable of another program, such as a shell or `nohup`, if it names the embedded `java`.
pub(super) fn respell(word: &CStr) -> Option<CString> {
    let word = word.to_str().ok().filter(|word| word.contains(EMBEDDED_PATH))?;
    embedded::archive()?.file(LAUNCHER)?;
    replace(word, &spelling()?).map(path::c_string)
}

/// Within a longer text, nobody can tell how `java` would have to be quoted. So there it must need no quotes.
fn replace(word: &str, java: &[u8]) -> Option<Vec<u8>> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"/._-+@%,".contains(byte);
    if word != EMBEDDED_PATH && !java.iter().all(is_plain) {
        return None;
    }
    let (mut replaced, mut done, bytes) = (Vec::new(), 0, word.as_bytes());
    for (start, _) in word.match_indices(EMBEDDED_PATH) {
        let end = start + EMBEDDED_PATH.len();
        if ![bytes[..start].last(), bytes.get(end)].into_iter().flatten().any(is_plain) {
            replaced.extend([&bytes[done..start], java].concat());
            done = end;
        }
    }
    (done != 0).then(|| [&replaced, &bytes[done..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_path_is_replaced_and_only_by_what_a_shell_takes_as_it_is() {
        let replace = |word: &str, java: &str| {
            replace(&word.replace("JAVA", EMBEDDED_PATH), java.as_bytes()).map(|it| String::from_utf8(it).unwrap())
        };
        assert_eq!(replace("cd x && 'JAVA' A; JAVA", "/app").unwrap(), "cd x && '/app' A; /app");
        assert_eq!(replace("JAVA", "/my $app").unwrap(), "/my $app");
        assert_eq!(
            [replace("JAVAc", "/app"), replace("/rootJAVA", "/app"), replace("JAVA A", "/my $app")],
            [None, None, None]
        );
        assert!(is_named_by("/opt/.//.//app".as_ref()) && !is_named_by("/opt/.//.//bin/app".as_ref()));
    }
}
