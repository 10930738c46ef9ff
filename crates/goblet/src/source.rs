//! Programs given as a source file, which the JDK's `javac` compiles.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use classfile::ClassFile;
use classpath::{ClassPath, Error, Jdk, OwnJar, Result};
use launcher::java_line::JavaLine;
use tempfile::TempDir;

use crate::native_image::{api, library, lowering};

pub(crate) struct Compiled {
    classes: TempDir,
    pub(crate) main_class: String,
}

impl Compiled {
    pub(crate) fn folder(&self) -> &Path {
        self.classes.path()
    }

    /// For a program that ends the process itself.
    #[expect(unsafe_code, reason = "registers an exit handler")]
    pub(crate) fn keep_until_exit(self) -> PathBuf {
        static KEPT: Mutex<Option<TempDir>> = Mutex::new(None);
        extern "C" fn remove() {
            KEPT.lock().unwrap().take();
        }
        let folder = self.folder().to_owned();
        *KEPT.lock().unwrap() = Some(self.classes);
        // SAFETY: the handler is a plain function that does not unwind.
        unsafe { libc::atexit(remove) };
        folder
    }
}

/// The options that mean the same to `javac`.
const SHARED_OPTIONS: [&str; 3] = ["--add-modules=", "--add-exports=", "--add-reads="];

pub(crate) fn compile(jdk: &Jdk, file: &Path, java: &JavaLine) -> Result<Compiled> {
    compile_against(jdk, file, java, None, None)
}

/// For a build, in which a program may use GraalVM's API. A library needs no main class.
pub(crate) fn compile_with_api(jdk: &Jdk, file: &Path, java: &JavaLine, is_library: bool) -> Result<Compiled> {
    let imports_api =
        || std::fs::read(file).is_ok_and(|text| lowering::is_imported_by(&String::from_utf8_lossy(&text)));
    let api = (is_library || imports_api()).then(|| api::jar(jdk)).transpose()?;
    compile_against(jdk, file, java, api.as_ref().map(OwnJar::path), is_library.then_some(library::NO_MAIN))
}

fn compile_against(
    jdk: &Jdk,
    file: &Path,
    java: &JavaLine,
    api: Option<&Path>,
    default_main: Option<&str>,
) -> Result<Compiled> {
    let fail = |cause: String, hint: &str| Error::new(format!("cannot compile `{}`", file.display()), cause, hint);
    let text = std::fs::read(file).map_err(|error| fail(error.to_string(), "check the path"))?;
    let classes =
        TempDir::with_prefix("goblet-").map_err(|error| fail(error.to_string(), "set TMPDIR to a writable folder"))?;
    let mut javac = jdk.javac();
    javac.arg("-d").arg(classes.path()).arg("-sourcepath").arg(source_root(file, &text));
    let given = java.options.class_path.as_deref().map_or(classes.path(), Path::new);
    let class_path: Vec<_> = [given].into_iter().chain(api).map(Path::as_os_str).collect();
    javac.arg("-cp").arg(class_path.join(":".as_ref()));
    javac.args(java.options.property("jdk.module.path").into_iter().flat_map(|path| ["-p", path]));
    javac.args(java.vm_options.iter().filter(|option| SHARED_OPTIONS.iter().any(|name| option.starts_with(name))));
    if java.options.enable_preview {
        javac.args(["--enable-preview", "--source", "25"]);
    }
    // The dot keeps a name that starts with `-` or `@` from being read as an option.
    javac.arg(Path::new(".").join(file));
    let no_javac =
        |error| fail(format!("cannot run `{}`: {error}", jdk.tool("javac").display()), "use a full JDK, not a runtime");
    if !javac.status().map_err(no_javac)?.success() {
        return Err(fail("javac reported the errors above".into(), "correct the source"));
    }
    let main_class = main_class(classes.path(), file)?.or(default_main.map(str::to_owned));
    let main_class = main_class
        .ok_or_else(|| fail("it declares no `main` method".into(), "add `void main()` to its first class"))?;
    Ok(Compiled { classes, main_class })
}

/// The folder in which the program's other source files are looked up: the one above those of its package.
fn source_root(file: &Path, text: &[u8]) -> PathBuf {
    let text = String::from_utf8_lossy(text);
    let package = text.lines().find_map(|line| line.trim_start().strip_prefix("package ")?.split_once(';'));
    let mut root = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    root.pop();
    let folders: PathBuf = package.iter().flat_map(|(name, _)| name.split('.')).map(str::trim).collect();
    if root.ends_with(&folders) {
        folders.iter().for_each(|_| _ = root.pop());
    }
    root
}

/// The first top-level class in `file` that has a `main` method.
fn main_class(classes: &Path, file: &Path) -> Result<Option<String>> {
    let class_path = ClassPath::open(&[classes])?;
    let mut candidates = Vec::new();
    for name in class_path.classes()? {
        let Some((_, bytes)) = class_path.class_bytes(name.as_bytes())? else { continue };
        let Ok(class) = ClassFile::parse_trusted(&bytes) else { continue };
        let source = class.constants.utf8(class.source_file).map(classfile::mutf8::to_str);
        let is_here = source.is_ok_and(|source| file.file_name().is_some_and(|name| *name == *source));
        if is_here && class.nest_host == 0 {
            let lines = class.methods.iter().flat_map(|method| &method.code).flat_map(|code| code.line_numbers());
            let inherits_main = !class.methods.iter().any(|method| method.name == b"main");
            if !inherits_main || class.super_name != Some(b"java/lang/Object") || !class.interfaces.is_empty() {
                candidates.push((inherits_main, lines.map(|row| row.line).min(), name.replace('/', ".")));
            }
        }
    }
    Ok(candidates.into_iter().min().map(|(_, _, name)| name))
}
