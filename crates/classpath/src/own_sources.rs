//! goblet's own Java. It is embedded as source, compiled on first use by the user's JDK, and kept in the cache as a jar.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use tempfile::{NamedTempFile, TempDir};

use crate::{Error, Folder, Jdk, Result, write_jar};

/// Files that are compiled together. [`own_sources!`](crate::own_sources) embeds them.
pub struct OwnSources {
    /// The folder under `java/`. The jar is `goblet-NAME.jar`.
    pub name: &'static str,
    /// Each file's path in that folder, and its text. One that is not `.java` goes into the jar as it is. Those under
    /// `declared/` only declare what the rest use of a library, and stay out.
    pub files: &'static [(&'static str, &'static str)],
}

/// Embeds files of `java/NAME/`: `own_sources!("name", ["a/B.java", "META-INF/services/a.C"])`.
#[macro_export]
macro_rules! own_sources {
    ($name:literal, [$($file:literal),* $(,)?]) => {
        $crate::OwnSources {
            name: $name,
            files: &[$(($file, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../java/", $name, "/", $file)))),*],
        }
    };
}

/// Compiled [`OwnSources`].
pub struct OwnJar {
    path: PathBuf,
    /// Holds the jar if the cache cannot, for as long as this value lives.
    _scratch: Option<TempDir>,
}

impl OwnJar {
    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// `$XDG_CACHE_HOME/goblet`, which need not exist.
pub fn cache_folder() -> Option<PathBuf> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?.join("goblet"))
}

impl OwnSources {
    /// Runs `javac`, unless the cache has the result.
    pub fn compile(&self, jdk: &Jdk) -> Result<OwnJar> {
        self.compile_into(cache_folder().as_deref(), jdk)
    }

    fn compile_into(&self, cache: Option<&Path>, jdk: &Jdk) -> Result<OwnJar> {
        let (file, key) = (format!("goblet-{}.jar", self.name), self.key(jdk));
        let cached = cache.map(|cache| cache.join("java").join(key).join(&file));
        if let Some(path) = cached.clone().filter(|path| is_whole(path)) {
            return Ok(OwnJar { path, _scratch: None });
        }
        let scratch = TempDir::with_prefix("goblet-").map_err(|error| self.no_scratch(&error))?;
        let bytes = self.run_javac(scratch.path(), jdk)?;
        if let Some(path) = cached.filter(|path| {
            store(path, &bytes).and_then(|()| store(&digest_file(path), blake3::hash(&bytes).as_bytes())).is_ok()
        }) {
            return Ok(OwnJar { path, _scratch: None });
        }
        let path = scratch.path().join(file);
        fs::write(&path, bytes).map_err(|error| self.no_scratch(&error))?;
        Ok(OwnJar { path, _scratch: Some(scratch) })
    }

    fn key(&self, jdk: &Jdk) -> String {
        let mut hasher = blake3::Hasher::new();
        for text in self.files.iter().flat_map(|&(path, text)| [path, text]).chain([jdk.version()]) {
            hasher.update(&text.len().to_le_bytes()).update(text.as_bytes());
        }
        hasher.finalize().to_hex()[..24].to_owned()
    }

    /// Returns the jar.
    fn run_javac(&self, scratch: &Path, jdk: &Jdk) -> Result<Vec<u8>> {
        let (sources, classes) = (scratch.join("sources"), scratch.join("classes"));
        let mut javac = jdk.javac();
        javac.args(["-nowarn", "-implicit:none", "-sourcepath", "sources/declared", "-cp", "classes", "-d", "classes"]);
        javac.arg("--add-exports=java.base/jdk.internal.misc=ALL-UNNAMED").current_dir(scratch);
        for (name, text) in self.files {
            let is_source = name.ends_with(".java");
            let path = if is_source { sources.join(name) } else { classes.join(name) };
            let written = fs::create_dir_all(path.parent().unwrap_or(scratch)).and_then(|()| fs::write(&path, text));
            written.map_err(|error| self.no_scratch(&error))?;
            javac.args((is_source && !name.starts_with("declared/")).then(|| format!("sources/{name}")));
        }
        let output = javac.output().map_err(|error| {
            self.failure(
                format!("cannot run `{}`: {error}", jdk.tool("javac").display()),
                "use a full JDK, not a runtime",
            )
        })?;
        if !output.status.success() {
            let cause = format!("javac says:\n{}", String::from_utf8_lossy(&output.stderr).trim_end());
            return Err(self.failure(cause, "use a JDK 25 that is whole"));
        }
        let classes = Folder::new(classes);
        let read = |name: String| classes.read_listed(&name).map(|bytes| (name, bytes));
        Ok(write_jar(classes.files()?.into_iter().map(read).collect::<Result<Vec<_>>>()?))
    }

    fn failure(&self, cause: String, hint: &str) -> Error {
        Error::new(format!("cannot compile goblet's `{}` classes", self.name), cause, hint)
    }

    fn no_scratch(&self, error: &io::Error) -> Error {
        self.failure(error.to_string(), "set TMPDIR to a writable folder")
    }
}

impl Jdk {
    /// A command that runs `javac` for a short job, whatever the environment says.
    pub fn javac(&self) -> Command {
        let mut javac = Command::new(self.tool("javac"));
        // So short a run is over before HotSpot's optimizer pays.
        javac.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-encoding", "UTF-8"]);
        javac
            .env_remove("JAVA_TOOL_OPTIONS")
            .env_remove("_JAVA_OPTIONS")
            .env_remove("JDK_JAVAC_OPTIONS")
            .stdin(Stdio::null());
        javac
    }
}

fn digest_file(jar: &Path) -> PathBuf {
    jar.with_extension("digest")
}

fn is_whole(jar: &Path) -> bool {
    fs::read(jar).ok().zip(fs::read(digest_file(jar)).ok()).is_some_and(|(jar, digest)| blake3::hash(&jar) == *digest)
}

/// The file appears whole or not at all, so builds that run at once can share it.
fn store(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::NotFound)?;
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;
    use crate::Jar;

    #[test]
    fn sources_are_compiled_once_unless_the_jar_is_damaged() {
        let sources = OwnSources { name: "t", files: &[("a/B.java", "package a; class B {}"), ("note.txt", "kept")] };
        let (cache, jdk) = (tempfile::tempdir().unwrap(), Jdk::find(None).unwrap());
        let compile = || sources.compile_into(Some(cache.path()), &jdk).unwrap().path;
        let path = compile();
        assert_eq!(Jar::open(&path).unwrap().files(), ["a/B.class", "note.txt"]);
        let (inode, bytes) = (path.metadata().unwrap().ino(), fs::read(&path).unwrap());
        assert_eq!(compile().metadata().unwrap().ino(), inode);

        let mut damaged = bytes.clone();
        // A name in the directory, which no checksum of the format covers.
        damaged[bytes.windows(9).rposition(|name| name == b"a/B.class").unwrap()] ^= 1;
        fs::write(&path, damaged).unwrap();
        assert_eq!(fs::read(compile()).unwrap(), bytes);
    }
}
