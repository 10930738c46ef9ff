//! Makes a build follow GraalVM's conventions, which the `native-image` command, `--shared` and `--features` ask for.

use std::ffi::OsString;
use std::path::PathBuf;

use builder::{BuildOptions, Hosted, InitializationPolicy, NamedResources, Program, Progress};
use classpath::{ClassPath, Jar, OwnJar, Result};
use jdk::resume::hosting::Surroundings;
use tempfile::TempDir;

use super::reports::{Built, Reports};
use super::rewriting::{Rewriter, Rewritten};
use super::{api, lowering, substitutions, version};

const IMAGE_CODE: &str = "org.graalvm.nativeimage.imagecode";

const IMAGE_KIND: &str = "org.graalvm.nativeimage.kind";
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
    /// See [`Self::for_c_interface`].
    pub(super) only_lowers: bool,
    pub(super) is_verbose: bool,
    pub(super) resources: Option<NamedResources>,
    /// `-H:TempDirectory`.
    pub(super) scratch_folder: Option<PathBuf>,
    pub(super) reports: Reports,
}

/// What is left to do after the build, with the files that the changed paths name, which must last until then.
pub(crate) struct Pending {
    reports: Reports,
    lowered: Option<Rewritten>,
    _kept: (OwnJar, Option<Rewritten>, Option<TempDir>),
}

impl Pending {
    /// Writes the headers of a library, and the reports.
    pub(crate) fn finish(self, built: &Built) -> Result<()> {
        let folder = self.lowered.iter().flat_map(|lowered| lowered.folder.path().join("headers").read_dir());
        let mut headers: Vec<_> = folder.flatten().flatten().map(|header| header.path()).collect();
        headers.sort();
        self.reports.write(built, &headers)
    }
}

impl Conventions {
    /// For `goblet build` of a program whose main class, or a class in or below its package, uses the C interface. That
    /// code cannot run on `java`. It gets the API, and all else stays as it is.
    pub(crate) fn for_c_interface(options: &BuildOptions) -> Result<Option<Self>> {
        let (main, paths) = match &options.program {
            Program::Class(name) => (name.clone(), options.class_path.clone()),
            Program::Jar(path) => (Jar::open(path)?.main_class()?, vec![path.clone()]),
            Program::Module(_) => return Ok(None),
        };
        let (main, class_path) = (main.replace('.', "/"), ClassPath::open(&paths)?);
        let (file, package) = (format!("{main}.class"), &main[..main.rfind('/').map_or(0, |slash| slash + 1)]);
        let mut sources = class_path.entries().iter().map(|entry| &entry.source);
        let home = Vec::from_iter(sources.find(|source| source.read(&file).is_ok_and(|it| it.is_some())));
        let is_near = |name: &str| if package.is_empty() { !name.contains('/') } else { name.starts_with(package) };
        let users = lowering::find_users(&home, is_near)?;
        Ok((!users.is_empty()).then(|| Self { only_lowers: true, ..Self::default() }))
    }

    /// Changes the paths and options, and takes over the lists of `policy`.
    pub(crate) fn apply(
        self,
        features: Vec<String>,
        is_library: bool,
        options: &mut BuildOptions,
        policy: &mut InitializationPolicy,
        progress: &dyn Progress,
    ) -> Result<(Option<Hosted>, Pending)> {
        start_by_class(options)?;
        self.reports.prepare(&options.output, &mut policy.report)?;
        let Surroundings { environment, properties: given } = self.surroundings;
        let mut properties = [version::properties(&options.jdk).into(), given].concat();
        let excluded = self.resources.iter().map(|it| &it.exclusions.providers).filter(|it| !it.is_empty());
        properties.extend(excluded.map(|providers| (EXCLUDED_PROVIDERS.into(), providers.join(","))));
        options.named_resources = self.resources;
        let kind = if is_library { "shared" } else { "executable" };
        properties.extend([(IMAGE_CODE, "buildtime"), (IMAGE_KIND, kind)].map(|(name, it)| (name.into(), it.into())));
        let surroundings = Surroundings { environment: shown_variables().chain(environment).collect(), properties };
        let mut hosted = Hosted::new(options, features, policy.clone(), surroundings.clone());

        let (api, scratch) = (api::jar(&options.host_jdk)?, self.scratch_folder.unwrap_or_else(std::env::temp_dir));
        let rewriter = Rewriter { surroundings: &surroundings, scratch: &scratch, progress };
        let substituted = if self.substitutes { substitutions::find(&rewriter, options, api.path())? } else { None };
        if let Some(done) = &substituted {
            hosted.jdk_changes = substitutions::apply(&rewriter, done, options, self.is_verbose)?;
        }
        let mut api_file = api.path().to_owned();
        let lowered = lowering::apply(&rewriter, options, &mut api_file, is_library)?;
        let stand_in = api::add(options, api_file, &scratch)?;
        if !self.only_lowers {
            options.vm_options.extend([format!("-D{IMAGE_CODE}=runtime"), format!("-D{IMAGE_KIND}={kind}")]);
            policy.at_build_time.clear();
        }
        let pending = Pending { reports: self.reports, lowered, _kept: (api, substituted, stand_in) };
        Ok(((!self.only_lowers).then_some(hosted), pending))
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
