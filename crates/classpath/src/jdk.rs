//! Finds the JDK whose class library goblet runs.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::{Error, JImage, Result};

/// The one feature release whose native methods goblet implements.
pub(crate) const FEATURE_RELEASE: u32 = 25;

const HOW_TO_GET_ONE: &str = "install a JDK 25 of any vendor (https://adoptium.net, or `sdk install java 25-tem`), \
                              then set `JAVA_HOME` to its folder or pass `--jdk FOLDER`";

/// Folders whose children are JDKs.
const SYSTEM_FOLDERS: &[&str] = &["/usr/lib/jvm", "/usr/lib64/jvm", "/usr/java", "/opt/java", "/opt/jdk", "/opt"];
const HOME_FOLDERS: &[&str] =
    &[".sdkman/candidates/java", ".jdks", ".gradle/jdks", ".asdf/installs/java", ".local/share/mise/installs/java"];

/// An installed JDK of the right version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Jdk {
    home: PathBuf,
    release: String,
}

impl Jdk {
    /// The JDK in `explicit`, if given. Otherwise the first of the right version in `JAVA_HOME`, on `PATH`, in the usual
    /// install folders or in goblet's cache.
    pub fn find(explicit: Option<&Path>) -> Result<Jdk> {
        match explicit {
            Some(folder) => Jdk::at(folder),
            None => Jdk::first_of(candidates(&|name| env::var_os(name).filter(|value| !value.is_empty()))),
        }
    }

    pub fn at(folder: &Path) -> Result<Jdk> {
        Jdk::inspect(folder, env::consts::ARCH)
            .map_err(|cause| Error::new(format!("cannot use the JDK in `{}`", folder.display()), cause, HOW_TO_GET_ONE))
    }

    /// The JDK whose class library goes into an executable for another machine. None of its programs can run here.
    pub fn for_target(folder: &Path, architecture: &str) -> Result<Jdk> {
        let hint = format!(
            "unpack a JDK 25 for Linux on {architecture} (https://adoptium.net), and pass its folder to `--target-jdk`"
        );
        let unusable = |cause| Error::new(format!("cannot use the JDK in `{}`", folder.display()), cause, hint);
        Jdk::inspect(folder, architecture).map_err(unusable)
    }

    fn first_of(candidates: impl Iterator<Item = PathBuf>) -> Result<Jdk> {
        let mut passed_over = Vec::new();
        for folder in candidates {
            let Ok(jdk) = Jdk::read(&folder) else { continue };
            let Some(objection) = jdk.objection(env::consts::ARCH) else { return Ok(jdk) };
            let note = format!("; passed over `{}`: {objection}", jdk.home.display());
            if !passed_over.contains(&note) {
                passed_over.push(note);
            }
        }
        let cause = format!("there is none in `JAVA_HOME`, on `PATH` or in the usual folders{}", passed_over.concat());
        Err(Error::new(format!("cannot find a JDK {FEATURE_RELEASE}"), cause, HOW_TO_GET_ONE))
    }

    fn inspect(folder: &Path, architecture: &str) -> std::result::Result<Jdk, String> {
        let jdk = Jdk::read(folder)?;
        jdk.objection(architecture).map_or(Ok(jdk), Err)
    }

    fn read(folder: &Path) -> std::result::Result<Jdk, String> {
        let folder = folder.canonicalize().map_err(|_| "there is no such folder")?;
        // Conda and macOS keep the JDK proper further down.
        let homes = [folder.clone(), folder.join("lib/jvm"), folder.join("Contents/Home")];
        let found = homes
            .into_iter()
            .find_map(|home| Some(Jdk { release: fs::read_to_string(home.join("release")).ok()?, home }));
        found.ok_or_else(|| "it has no `release` file, so it is not the top folder of a JDK".to_owned())
    }

    /// The class library differs by system and by architecture, whose name is as `uname -m` prints it.
    fn objection(&self, architecture: &str) -> Option<String> {
        let own = match self.release_property("OS_ARCH").unwrap_or(env::consts::ARCH) {
            "amd64" => "x86_64",
            other => other,
        };
        let system = self.release_property("OS_NAME").unwrap_or("Linux");
        let version = self.version();
        let feature = version.split(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse().ok());
        if version.is_empty() {
            Some("its `release` file names no version".to_owned())
        } else if feature != Some(FEATURE_RELEASE) {
            Some(format!("its version is {version}, and goblet needs {FEATURE_RELEASE}"))
        } else if (system, own) != ("Linux", architecture) {
            Some(format!("it is for {system} on {own}, and not for Linux on {architecture}"))
        } else if !self.modules_file().is_file() {
            Some("it has no `lib/modules` file".to_owned())
        } else {
            None
        }
    }

    /// The top folder, absolute and without links.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// Such as `25.0.3`.
    pub fn version(&self) -> &str {
        self.release_property("JAVA_VERSION").unwrap_or_default()
    }

    /// A value from the `release` file, such as `IMPLEMENTOR` or `JAVA_RUNTIME_VERSION`.
    pub fn release_property(&self, key: &str) -> Option<&str> {
        let value = self.release.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix('='))?;
        Some(value.trim().trim_matches('"'))
    }

    /// The path of a tool such as `javac`. A bare runtime lacks most of them.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.home.join("bin").join(name)
    }

    pub fn modules_file(&self) -> PathBuf {
        self.home.join("lib/modules")
    }

    pub fn open_image(&self) -> Result<JImage> {
        JImage::open(&self.modules_file())
    }
}

/// Folders that may hold a JDK, best first. Lazy, because the first is usually the one.
fn candidates(variable: &dyn Fn(&str) -> Option<OsString>) -> impl Iterator<Item = PathBuf> + use<> {
    let home = variable("HOME").map(PathBuf::from);
    let path: Vec<PathBuf> = variable("PATH").iter().flat_map(env::split_paths).collect();
    let on_path = path.into_iter().filter_map(|folder| {
        let launcher = folder.join("java").canonicalize().ok()?;
        Some(launcher.parent()?.parent()?.to_owned())
    });
    let mut parents: Vec<PathBuf> = SYSTEM_FOLDERS.iter().map(PathBuf::from).collect();
    parents.extend(home.iter().flat_map(|home| HOME_FOLDERS.iter().map(|folder| home.join(folder))));
    let installed = parents.into_iter().flat_map(|parent| {
        let mut children: Vec<PathBuf> =
            fs::read_dir(parent).into_iter().flatten().flatten().map(|child| child.path()).collect();
        children.sort();
        children
    });
    let cache = variable("XDG_CACHE_HOME").map(PathBuf::from).or(home.map(|home| home.join(".cache")));
    let fetched = cache.map(|cache| cache.join(format!("goblet/jdk-{FEATURE_RELEASE}")));
    variable("JAVA_HOME").map(PathBuf::from).into_iter().chain(on_path).chain(installed).chain(fetched)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn install(home: &Path, version: &str) -> PathBuf {
        for file in ["lib/modules", "bin/java"].map(|file| home.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        fs::write(home.join("release"), format!("JAVA_VERSION_DATE=\"1\"\nJAVA_VERSION=\"{version}\"\n")).unwrap();
        home.canonicalize().unwrap()
    }

    #[test]
    fn passes_over_other_versions() {
        let folder = tempfile::tempdir().unwrap();
        let (old, right) =
            (install(&folder.path().join("old"), "17.0.2"), install(&folder.path().join("right"), "25-ea"));
        let variable = |name: &str| match name {
            "JAVA_HOME" => Some(old.clone().into()),
            "PATH" => env::join_paths([old.join("bin"), right.join("bin")]).ok(),
            _ => None,
        };
        assert_eq!(Jdk::first_of(candidates(&variable)).unwrap().home(), right);

        let error = Jdk::first_of([old.clone(), old.clone()].into_iter()).unwrap_err();
        assert_eq!(error.cause.matches("its version is 17.0.2, and goblet needs 25").count(), 1);
        assert_eq!(Jdk::find(Some(&old)).unwrap_err().cause, "its version is 17.0.2, and goblet needs 25");
    }

    #[test]
    fn refuses_a_jdk_for_another_machine() {
        let folder = tempfile::tempdir().unwrap();
        let home = install(folder.path(), "25");
        let cause = |system: &str, own: &str, wanted| {
            fs::write(home.join("release"), format!("JAVA_VERSION=\"25\"\nOS_NAME=\"{system}\"\nOS_ARCH=\"{own}\"\n"))
                .unwrap();
            Jdk::for_target(&home, wanted).err().map(|error| error.cause)
        };
        assert_eq!(cause("Linux", "amd64", "x86_64"), None);
        assert_eq!(
            cause("Linux", "x86_64", "aarch64").unwrap(),
            "it is for Linux on x86_64, and not for Linux on aarch64"
        );
        assert_eq!(
            cause("Darwin", "aarch64", "aarch64").unwrap(),
            "it is for Darwin on aarch64, and not for Linux on aarch64"
        );
        assert!(Jdk::at(&home).is_err());
    }

    #[test]
    fn looks_inside_a_conda_environment() {
        let folder = tempfile::tempdir().unwrap();
        let home = install(&folder.path().join("lib/jvm"), "25.0.1");
        assert_eq!(Jdk::at(folder.path()).unwrap().home(), home);
    }
}
