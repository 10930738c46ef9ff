//! The launchers in an executable's `java.home`, which are all the executable itself.
//!
//! No other process knows the embedded paths. So a child is given the executable's own instead, in a spelling that tells
//! the new process to be `java`. That survives a shell, needs no file, and outlives the parent.
//!
//! The spelling is not enough: `sudo` lets a user choose it. The new process also wants [`VARIABLE`], and whoever can
//! set that can already load code with `GOBLET_OPTS`.
//!
//! Where another program needs a whole home, it gets one of scripts in the user's cache. A temporary folder would not
//! do: once it was removed, anyone could put a `java` there for a script that still runs.

use std::ffi::{CStr, CString, OsStr};
use std::hash::BuildHasher;
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::sync::LazyLock;
use std::{fs, io};

use super::{embedded, path, process};

/// In the archive. A closed world lacks it, as it lacks the classes for a boot.
pub const FOLDER: &str = "jdk/bin";
pub const VARIABLE: &str = "GOBLET_SECOND_VM";

/// Each launcher, with the module and class that it has `java` run.
pub const LAUNCHERS: &[(&str, Option<&str>)] = &[
    ("java", None),
    ("jar", Some("jdk.jartool/sun.tools.jar.Main")),
    ("jarsigner", Some("jdk.jartool/sun.security.tools.jarsigner.Main")),
    ("javac", Some("jdk.compiler/com.sun.tools.javac.Main")),
    ("javadoc", Some("jdk.javadoc/jdk.javadoc.internal.tool.Main")),
    ("javap", Some("jdk.jdeps/com.sun.tools.javap.Main")),
    ("jcmd", Some("jdk.jcmd/sun.tools.jcmd.JCmd")),
    ("jdeps", Some("jdk.jdeps/com.sun.tools.jdeps.Main")),
    ("jps", Some("jdk.jcmd/sun.tools.jps.Jps")),
    ("jstack", Some("jdk.jcmd/sun.tools.jstack.JStack")),
    ("keytool", Some("java.base/sun.security.tools.keytool.Main")),
];

const HOME: &str = "/.goblet/jdk";
/// Stands between the executable's folder and its name.
const MARK: &str = "/.//.//";
/// The plug-ins of a tool, such as annotation processors, may use any module.
const TOOL_OPTIONS: [&str; 2] = ["--add-modules=ALL-DEFAULT", "-m"];

/// Whether a process that was started by this name is meant to be `java`.
pub fn is_named_by(name: &OsStr) -> bool {
    let name = name.as_bytes();
    name.iter().rposition(|&byte| byte == b'/').is_some_and(|slash| name[..=slash].ends_with(MARK.as_bytes()))
}

pub fn is_available() -> bool {
    !process::is_library() && embedded::archive().is_some_and(|archive| archive.lookup(FOLDER).is_some())
}

/// `None` if the file was deleted or replaced.
fn spelling() -> Option<Vec<u8>> {
    let file = process::executable().filter(|file| file.exists())?;
    Some([file.parent()?.as_os_str().as_bytes(), MARK.as_bytes(), file.file_name()?.as_bytes()].concat())
}

/// A command as the kernel must get it.
pub(super) struct Replacement {
    pub(super) file: CString,
    /// With the name first.
    pub(super) arguments: Vec<CString>,
}

/// What to run in place of this command, if it is meant for a launcher of this JDK.
pub(super) fn in_place_of(program: &CStr, arguments: &[&CStr]) -> Option<Replacement> {
    if process::is_library() {
        return None;
    }
    let owned = |word: &&CStr| CString::from(*word);
    let main = match embedded::path_under_root(program.to_str().ok()?) {
        Some(path) => LAUNCHERS.iter().find(|(name, _)| path == format!("{HOME}/bin/{name}"))?.1,
        None if !takes_this_process_for_java(program, arguments) => return None,
        None if embedded::archive().is_none() => {
            let arguments = [c"java"].iter().chain(arguments).map(owned).collect();
            return Some(Replacement { file: program.into(), arguments });
        }
        None => None,
    };
    let file = path::c_string(spelling().unwrap_or_else(|| format!("/proc/self{MARK}exe").into_bytes()));
    let mut line = vec![file.clone()];
    let for_vm = |word: &CStr| word.to_bytes().strip_prefix(b"-J").filter(|_| main.is_some()).map(path::c_string);
    line.extend(arguments.iter().filter_map(|word| for_vm(word)));
    line.extend(main.into_iter().flat_map(|main| TOOL_OPTIONS.into_iter().chain([main])).map(path::c_string));
    line.extend(arguments.iter().filter(|word| for_vm(word).is_none()).map(owned));
    Some(Replacement { file, arguments: line })
}

/// Programs also find `java` as the command of their own process. An executable may just as well be starting its
/// program again, so there the line must search one of the embedded files. goblet's own lines begin with a command.
fn takes_this_process_for_java(program: &CStr, arguments: &[&CStr]) -> bool {
    const OPTIONS: [&CStr; 6] = [c"-cp", c"-classpath", c"--class-path", c"-jar", c"-p", c"--module-path"];
    let is_ours = |list: &CStr| match embedded::archive() {
        Some(_) => {
            is_available() && list.to_string_lossy().split(':').any(|it| embedded::path_under_root(it).is_some())
        }
        None => arguments[0].to_bytes().starts_with(b"-"),
    };
    arguments.windows(2).any(|pair| OPTIONS.contains(&pair[0]) && is_ours(pair[1]))
        && process::executable().is_some_and(|own| own == path::as_path(program))
}

/// An argument or a variable of another program, such as a shell or `nohup`, if it names this JDK.
pub(super) fn respell(word: &CStr) -> Option<CString> {
    let word = word.to_str().ok().filter(|word| word.contains(HOME) && is_available())?;
    if word.strip_prefix("JAVA_HOME=") == Some(HOME) {
        return Some(path::c_string([b"JAVA_HOME=", &REAL_HOME.as_ref()?[..]].concat()));
    }
    let mut changed = None;
    for (name, main) in LAUNCHERS {
        let (text, embedded) = (changed.as_deref().unwrap_or(word.as_bytes()), format!("{HOME}/bin/{name}"));
        let own = || spelling().filter(|_| main.is_none());
        let script = || Some([REAL_HOME.as_ref()?, &b"/bin/"[..], name.as_bytes()].concat());
        changed = replace(text, &embedded, own).or_else(|| replace(text, &embedded, script)).or(changed);
    }
    changed.map(path::c_string)
}

/// Within a longer text, nobody can tell how the new path would have to be quoted. So there it must need no quotes.
fn replace(text: &[u8], old: &str, new: impl Fn() -> Option<Vec<u8>>) -> Option<Vec<u8>> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"/._-+@%,".contains(byte);
    let (mut replaced, mut done) = (Vec::new(), 0);
    for start in (0..text.len()).filter(|&start| text[start..].starts_with(old.as_bytes())) {
        let end = start + old.len();
        if ![text[..start].last(), text.get(end)].into_iter().flatten().any(is_plain) {
            let new = new().filter(|new| text == old.as_bytes() || new.iter().all(is_plain))?;
            replaced.extend([&text[done..start], &new].concat());
            done = end;
        }
    }
    (done != 0).then(|| [&replaced, &text[done..]].concat())
}

/// A real folder whose `bin` starts this executable.
static REAL_HOME: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| {
    let java = spelling().filter(|_| !process::is_privileged())?;
    let name = format!("homes/{:016x}", rustc_hash::FxBuildHasher.hash_one(&java));
    let home = classpath::cache_folder()?.join(name);
    write_scripts(&home.join("bin"), &java).ok().map(|()| home.into_os_string().into_vec())
});

fn write_scripts(folder: &Path, java: &[u8]) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let quoted = java.split(|&byte| byte == b'\'').collect::<Vec<_>>().join(&br"'\''"[..]);
    for (name, main) in LAUNCHERS {
        let tool = main.map(|main| format!("{} {main} ", TOOL_OPTIONS.join(" "))).unwrap_or_default();
        let (start, end) = (format!("#!/bin/sh\nexport {VARIABLE}=1\nexec '"), format!("' {tool}\"$@\"\n"));
        let (script, file) = ([start.as_bytes(), &quoted, end.as_bytes()].concat(), folder.join(name));
        if fs::read(&file).ok().as_ref() != Some(&script) {
            let new = file.with_extension(std::process::id().to_string());
            fs::File::options().write(true).create(true).truncate(true).mode(0o700).open(&new)?.write_all(&script)?;
            fs::rename(new, file)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_whole_path_is_replaced_and_only_by_what_a_shell_takes_as_it_is() {
        let replace = |text: &str, new: &str| {
            replace(text.as_bytes(), "/java", || Some(new.into())).map(|it| String::from_utf8(it).unwrap())
        };
        assert_eq!(replace("cd x && '/java' A; /java", "/app").unwrap(), "cd x && '/app' A; /app");
        assert_eq!(replace("/java", "/my $app").unwrap(), "/my $app");
        assert_eq!(
            [replace("/javac", "/app"), replace("/a/java", "/app"), replace("/java A", "/$app")],
            [None, None, None]
        );
        assert!(is_named_by("/opt/.//.//app".as_ref()) && !is_named_by("/opt/.//.//bin/app".as_ref()));
    }

    #[test]
    fn each_tool_has_its_main_class() {
        let image = classpath::Jdk::find(None).unwrap().open_image().unwrap();
        for (module, class) in LAUNCHERS.iter().filter_map(|(_, main)| (*main)?.split_once('/')) {
            assert_eq!(image.find_class(class.replace('.', "/").as_bytes()).map(|it| it.module()), Some(module));
        }
    }
}
