//! goblet under the name `native-image`. GraalVM's command line is translated into that of `goblet build`.

pub(crate) mod api;
mod conventions;
pub(crate) mod home;
mod jar_settings;
pub(crate) mod library;
mod line;
pub(crate) mod lowering;
mod options;
mod reports;
mod rewriting;
mod substitutions;
mod version;

use std::env;
use std::ffi::{OsStr, OsString};

use classpath::{Jdk, Result};

pub(crate) use self::conventions::Conventions;
use self::line::{Line, Task};
pub(crate) use self::reports::Built;

pub(crate) const NAME: &str = "native-image";
const VARIABLE: &str = "NATIVE_IMAGE_OPTIONS";

const HELP: &str = "\
Builds a Java program into an executable or a library. This is goblet, taking the options of GraalVM's native-image.

Usage: native-image [OPTIONS] CLASS [NAME]
       native-image [OPTIONS] -jar APP.jar [NAME]
       native-image [OPTIONS] -p PATH -m MODULE[/CLASS] [NAME]

Options, also from @argfiles, NATIVE_IMAGE_OPTIONS and each jar's META-INF/native-image/**/native-image.properties:
  -cp, -p <PATH>                        The class path and the module path
  -o <FILE>                             The executable to write
  -D<NAME>=<VALUE>, -E<NAME>[=<VALUE>]  A property or an environment variable, for the code that runs in the build
      --features=<CLASSES>              Run these implementations of org.graalvm.nativeimage.hosted.Feature
      --initialize-at-build-time[=<NAMES>], --initialize-at-run-time=<NAMES>
      --exclude-config <JAR> <FILE>     Pass over the settings whose jar and name match these regular expressions
      --add-modules, --add-exports, --add-opens, --add-reads, --enable-native-access, --enable-preview, -ea
  -H:IncludeResources=<REGEX>           Also embed these resources of the current folder; --include=<GLOB> too
  -H:ExcludeResources=<REGEX>           Leave these resources out
  -R:MaxHeapSize=<SIZE>                 The executable's default for -Xmx, in place of 80% of the memory
  -H:BuildOutputJSONFile=<FILE>         Write the build's figures
  -Werror                               Fail if the build warns
      --shared                              Build NAME.so and its headers
  --static, -march=<NAME>           Need no C library; name the oldest processor to run on
  -g                                    Keep what debuggers and profilers need
      --verbose, --dry-run              Print the same build as a goblet command; do only that
      --silent, --version, --help

Options that an open world does not need, such as --no-fallback and -H:ReflectionConfigurationFiles, are accepted.
One that goblet cannot honour is an error.

Examples:
  native-image -jar app.jar
  native-image -cp 'classes:lib/*' -o server com.example.Server";

/// The arguments for `goblet build`, or none if the command has been answered.
pub(crate) fn translate(program: &OsStr, words: Vec<OsString>) -> Result<Option<(Vec<OsString>, Conventions)>> {
    let words =
        [launcher::argfile::split(env::var_os(VARIABLE).unwrap_or_default().as_encoded_bytes()), words].concat();
    let mut given = Line::default();
    given.read(words.clone(), "the command line")?;
    let jdk = home::around(program).and_then(|folder| home::behind(&folder));
    match given.task {
        Task::Help => println!("{HELP}"),
        Task::Version => println!("{}", version::banner(&Jdk::find(jdk.as_deref())?)),
        Task::Build | Task::DryRun => {
            // The command line says which jars to look in, and has the last word.
            let mut line = Line::default();
            for settings in jar_settings::find(&given.paths(), &given.exclusions)? {
                line.read(settings.words, &settings.origin)?;
            }
            line.read(words, "the command line")?;
            line.notes().for_each(|note| eprintln!("note: {note}"));
            let (task, is_verbose) = (line.task, line.is_verbose);
            let (mut arguments, mut conventions) = line.finish()?;
            conventions.is_verbose = is_verbose;
            arguments.extend(jdk.into_iter().flat_map(|jdk| ["--jdk".into(), jdk.into()]));
            if is_verbose || task == Task::DryRun {
                println!("goblet build {}", arguments.join(OsStr::new(" ")).display());
            }
            return Ok((task == Task::Build).then_some((arguments, conventions)));
        }
    }
    Ok(None)
}
