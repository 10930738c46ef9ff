//! Makes a build follow GraalVM's conventions, which the `native-image` command and `--features` ask for.

use std::ffi::OsString;
use std::path::PathBuf;

use builder::{BuildOptions, Hosted, InitializationPolicy, NamedResources, Program, Progress};
use classpath::{Jar, OwnJar, Result};
use jdk::resume::hosting::Surroundings;
use tempfile::TempDir;

use super::reports::{Built, Reports};
use super::{api, substitutions, version};

const IMAGE_CODE: &str = "org.graalvm.nativeimage.imagecode";

/// `ModuleProviders.java` reads it.
const EXCLUDED_PROVIDERS: &str = "goblet.excludedProviders";

/// What the program's code sees of the build's environment, unless `-E` adds to it.
const SHOWN_VARIABLES: [&str; 5] = ["HOME", "LANG", "LANGUAGE", "PATH", "PWD"];

/// The attributes of an executable jar that stand for options of `java`, for the class path's classes.
const MANIFEST_OPTIONS: [(&str, &str); 2] = [("Add-Exports", "--add-exports"), ("Add-Opens", "--add-opens")];

#[derive(Debug, Default)]
pub(crate) struct Conventions {
    /// For the program's code in the build. The executable gets none of it.
    pub(super) surroundings: Surroundings,
    pub(super) substitutes: bool,
    pub(super) is_verbose: bool,
    pub(super) resources: Option<NamedResources>,
    /// `-H:TempDirectory`.
    pub(super) scratch_folder: Option<PathBuf>,
    pub(super) reports: Reports,
}

/// What is left to do after the build, with the files that the changed paths name, which must last until then.
pub(crate) struct Pending {
    reports: Reports,
    _api: OwnJar,
    _substituted: Option<TempDir>,
}

impl Pending {
    pub(crate) fn finish(self, built: &Built) -> Result<()> {
        self.reports.write(built)
    }
}

impl Conventions {
    /// Changes the paths and options, and takes over the lists of `policy`.
    pub(crate) fn apply(
        self,
        features: Vec<String>,
        options: &mut BuildOptions,
        policy: &mut InitializationPolicy,
        progress: &dyn Progress,
    ) -> Result<(Hosted, Pending)> {
        start_by_class(options)?;
        self.reports.prepare(&options.output, &mut policy.report)?;
        let Surroundings { environment, properties: given } = self.surroundings;
        let mut properties = [version::properties(&options.jdk).into(), given].concat();
        let excluded = self.resources.iter().map(|it| &it.exclusions.providers).filter(|it| !it.is_empty());
        properties.extend(excluded.map(|providers| (EXCLUDED_PROVIDERS.into(), providers.join(","))));
        options.named_resources = self.resources;
        properties.push((IMAGE_CODE.into(), "buildtime".into()));
        let surroundings = Surroundings { environment: shown_variables().chain(environment).collect(), properties };

        let api = api::jar(&options.jdk)?;
        let scratch = self.scratch_folder.unwrap_or_else(std::env::temp_dir);
        let substituted = match self.substitutes {
            true => substitutions::apply(options, api.path(), &surroundings, &scratch, self.is_verbose, progress)?,
            false => None,
        };
        let mut hosted = Hosted::new(options, features, policy.clone(), surroundings);
        let substituted = substituted.map(|substituted| {
            options.added_by_build.push(substituted.loose.clone());
            options.class_path.insert(0, substituted.loose);
            options.replaced_jars = substituted.jars;
            options.vm_options.extend(substituted.vm_options);
            hosted.jdk_changes = substituted.jdk;
            substituted.folder
        });
        options.added_by_build.push(api.path().to_owned());
        // It comes first, to hide GraalVM's own jar if that is there too.
        if options.module_path.is_empty() {
            options.class_path.insert(0, api.path().to_owned());
        } else {
            options.module_path.insert(0, api.path().to_owned());
            options.vm_options.push(format!("--add-modules={}", api::MODULE));
        }
        options.vm_options.push(format!("-D{IMAGE_CODE}=runtime"));
        options.vm_options.push("-Dorg.graalvm.nativeimage.kind=executable".into());
        policy.at_build_time.clear();
        Ok((hosted, Pending { reports: self.reports, _api: api, _substituted: substituted }))
    }
}

fn shown_variables() -> impl Iterator<Item = (OsString, OsString)> {
    let is_shown = |name: &str| SHOWN_VARIABLES.contains(&name) || name.starts_with("LC_");
    std::env::vars_os().filter(move |(name, _)| name.to_str().is_some_and(is_shown))
}

/// `-jar` would leave no room on the class path.
fn start_by_class(options: &mut BuildOptions) -> Result<()> {
    let Program::Jar(path) = &options.program else { return Ok(()) };
    let jar = Jar::open(path)?;
    options.vm_options.extend(manifest_options(&jar));
    options.class_path = vec![PathBuf::from(path)];
    options.program = Program::Class(jar.main_class()?);
    Ok(())
}

/// What `java -jar` would take from the manifest.
pub(super) fn manifest_options(jar: &Jar) -> Vec<String> {
    let values = |name| jar.manifest().and_then(|manifest| manifest.get(name)).unwrap_or_default().split_whitespace();
    let mut options: Vec<_> =
        values("Enable-Native-Access").map(|who| format!("--enable-native-access={who}")).collect();
    for (attribute, option) in MANIFEST_OPTIONS {
        options.extend(values(attribute).map(|package| format!("{option}={package}=ALL-UNNAMED")));
    }
    options
}
