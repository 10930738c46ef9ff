//! `goblet home`: a folder that build tools take for an installed GraalVM.

use std::ffi::OsStr;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use classpath::{Error, Jdk, Result};

use super::{NAME, api};
use crate::run::LAUNCHER;

pub(crate) const HELP: &str = "\
The folder links to this goblet and to the JDK, so it serves as GRAALVM_HOME and as JAVA_HOME.

Examples:
  goblet home ~/.goblet-home
  GRAALVM_HOME=~/.goblet-home mvn -Pnative package
  goblet home --java ~/.goblet-java
  JAVA_HOME=~/.goblet-java mvn test";

/// The build plugins read its version, to tell which reachability metadata they may pass.
const SCHEMA: &str = "lib/svm/schemas/reachability-metadata-schema.json";
const SCHEMA_TEXT: &str =
    "{\n  \"title\": \"Reachability metadata that goblet accepts\",\n  \"version\": \"1.2.0\"\n}\n";

/// For compiling features and substitutions without GraalVM's jar.
const API_JAR: &str = "lib/svm/nativeimage.jar";

/// The folders that get files of their own, so that only their contents can be links.
const MERGED: [&str; 2] = ["bin", "lib"];

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The folder to make. If it is such a home already, it is brought up to date
    folder: PathBuf,
    /// The JDK 25 to use, before JAVA_HOME, PATH and the usual folders
    #[arg(long, value_name = "FOLDER")]
    jdk: Option<PathBuf>,
    /// Make `bin/java` goblet too, so that whatever takes the folder for JAVA_HOME runs on goblet
    #[arg(long)]
    java: bool,
}

pub(crate) fn make(Arguments { folder, jdk, java }: Arguments) -> Result<()> {
    let failed =
        |cause: String, hint: &str| Error::new(format!("cannot make a home in `{}`", folder.display()), cause, hint);
    let jdk = Jdk::find(jdk.as_deref())?;
    let jdk = behind(jdk.home()).map_or(Ok(jdk), |home| Jdk::at(&home))?;
    let is_free = folder.read_dir().map_or(!folder.exists(), |mut children| children.next().is_none());
    if !is_free && behind(&folder).is_none() {
        return Err(failed("it exists, and is neither empty nor a home of goblet's".into(), "name a new folder"));
    }
    let api = api::jar(&jdk)?;
    let links = if java { &[NAME, LAUNCHER][..] } else { &[NAME] };
    replace(&folder, |new| lay_out(new, &jdk, api.path(), links))
        .map_err(|error| failed(error.to_string(), "name another folder"))
}

/// Fills a folder beside `folder`, and puts it in its place once it is complete.
fn replace(folder: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let folder = folder.canonicalize()?;
    let scratch = tempfile::TempDir::with_prefix_in(".goblet", folder.parent().unwrap_or(&folder))?;
    let (new, old) = (scratch.path().join("new"), scratch.path().join("old"));
    fill(&new)?;
    fs::rename(&folder, old)?;
    fs::rename(new, folder)
}

fn lay_out(home: &Path, jdk: &Jdk, api: &Path, links: &[&str]) -> io::Result<()> {
    fs::create_dir_all(home.join("bin"))?;
    fs::create_dir_all(home.join(SCHEMA).parent().unwrap_or(home))?;
    fs::write(home.join(SCHEMA), SCHEMA_TEXT)?;
    fs::write(home.join(API_JAR), fs::read(api)?)?;
    links.iter().try_for_each(|name| symlink(env::current_exe()?, home.join("bin").join(name)))?;
    for part in MERGED.into_iter().chain([""]) {
        for child in jdk.home().join(part).read_dir()? {
            let child = child?;
            let link = home.join(part).join(child.file_name());
            // The JDK may be GraalVM itself.
            if link.symlink_metadata().is_err() {
                symlink(child.path(), link)?;
            }
        }
    }
    Ok(())
}

/// The home that has the link by which goblet was started, if that is in one.
pub(crate) fn around(program: &OsStr) -> Option<PathBuf> {
    let on_path =
        || env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(|link| link.is_file());
    let link = if program.as_encoded_bytes().contains(&b'/') { program.into() } else { on_path()? };
    Some(link.parent()?.canonicalize().ok()?.parent()?.to_owned()).filter(|folder| behind(folder).is_some())
}

/// The JDK that `folder` links to, if `goblet home` made it.
pub(super) fn behind(folder: &Path) -> Option<PathBuf> {
    let release = folder.join("release").read_link().ok().filter(|_| folder.join(API_JAR).is_file())?;
    Some(release.parent()?.to_owned())
}
