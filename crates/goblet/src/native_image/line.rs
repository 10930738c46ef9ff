//! Reads GraalVM's options, and writes them as those of `goblet build`.

use std::collections::BTreeMap;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use builder::NamedResources;
use classpath::{Error, Jar, Result};
use launcher::java_line::{Words, text};
use target::Target;

use super::conventions::{Conventions, manifest_options};
use super::jar_settings::Exclusion;
use super::{lowering, options};

/// These mean the same to `goblet build`. Those of the first list may have their value in the next word.
const MODULE_OPTIONS: [&str; 6] =
    ["--add-exports", "--add-modules", "--add-opens", "--add-reads", "--enable-native-access", "--limit-modules"];
const SAME: &[&str] = &[
    "--enable-preview",
    "--features",
    "--illegal-native-access",
    "--include",
    "--initialization-report",
    "--initialize-at-build-time",
    "--initialize-at-run-time",
    "--no-early-initialization",
    "--profile",
    "--report",
    "--shared",
    "--static",
    "--sun-misc-unsafe-memory-access",
    "--system-roots",
    "--train",
    "-g",
];
const ASSERTIONS: [&str; 8] = [
    "-da",
    "-disableassertions",
    "-disablesystemassertions",
    "-dsa",
    "-ea",
    "-enableassertions",
    "-enablesystemassertions",
    "-esa",
];

/// As GraalVM documents for its default collector. Any option that sizes the heap comes later, and wins.
const DEFAULT_HEAP: &str = "-XX:MaximumHeapSizePercent=80";

/// Every executable has these.
const MONITORING: [&str; 8] = ["all", "heapdump", "jcmd", "jfr", "jmxclient", "jmxserver", "jvmstat", "threaddump"];

/// GraalVM's name for an option with a value, and what goblet puts before that value.
const RENAMED: &[(&str, &str)] = &[
    ("--delay-class-initialization-to-runtime", "--initialize-at-run-time="),
    ("--rerun-class-initialization-at-runtime", "--initialize-at-run-time="),
    ("-H:Features", "--features="),
    ("-R:ActiveProcessorCount", "-XX:ActiveProcessorCount="),
    ("-R:HeapDumpPath", "-XX:HeapDumpPath="),
    ("-R:MaxDirectMemorySize", "-XX:MaxDirectMemorySize="),
    ("-R:MaxHeapSize", "-Xmx"),
    ("-R:MaxNewSize", "-Xmn"),
    ("-R:MaxRAMPercentage", "-XX:MaxRAMPercentage="),
    ("-R:MaximumHeapSizePercent", "-XX:MaximumHeapSizePercent="),
    ("-R:MinHeapSize", "-Xms"),
    ("-R:StackSize", "-Xss"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Task {
    #[default]
    Build,
    DryRun,
    Help,
    Version,
}

#[derive(Default)]
pub(super) struct Line {
    pub(super) task: Task,
    pub(super) is_verbose: bool,
    pub(super) exclusions: Vec<Exclusion>,
    class_path: Vec<PathBuf>,
    module_path: Vec<PathBuf>,
    jar: Option<PathBuf>,
    module: Option<String>,
    class: Option<String>,
    /// The main class, unless `-jar` or `-m` gives one, and then the executable's name.
    plain_words: Vec<String>,
    name: Option<String>,
    folder: PathBuf,
    /// Empty for a file beside the executable.
    report: Option<String>,
    keeps_arguments: bool,
    strips: bool,
    /// For `goblet build`.
    translated: Vec<String>,
    /// Each option that goblet only approximates, by its name, with what it does instead.
    notes: BTreeMap<&'static str, String>,
    resources: NamedResources,
    conventions: Conventions,
}

impl Line {
    /// Adds options, which win over those read before.
    pub(super) fn read(&mut self, words: Vec<OsString>, origin: &str) -> Result<()> {
        let mut words = Words::new(words);
        while let Some(word) = words.next_word()?.map(text).transpose()? {
            if !self.take(&word, &mut words)? && !options::is_needless(&word) {
                let (cause, hint) = options::refusal(&word);
                let in_a_jar =
                    if origin.starts_with('`') { "; `--exclude-config` passes over a jar's file" } else { "" };
                return Err(Error::new(
                    format!("cannot honour `{word}` in {origin}"),
                    cause,
                    [hint, in_a_jar].concat(),
                ));
            }
        }
        Ok(())
    }

    /// Returns whether the option means something to goblet.
    fn take(&mut self, word: &str, words: &mut Words) -> Result<bool> {
        let (name, attached) = (options::name_of(word), word.split_once('=').map(|(_, value)| value));
        let is_on = word.get(3..4) == Some("+");
        let mut value = || attached.map_or_else(|| words.value_of(word), |value| Ok(value.to_owned()));
        match (name.as_str(), attached) {
            _ if !word.starts_with('-') => self.plain_words.push(word.to_owned()),
            ("--help" | "--help-extra" | "-help" | "-h" | "-?", _) => self.task = Task::Help,
            ("--version", _) => self.task = Task::Version,
            ("--dry-run", _) => self.task = Task::DryRun,
            ("--verbose", _) => self.is_verbose = true,
            ("--silent", _) => self.pass("-q"),
            ("-cp" | "-classpath" | "--class-path", _) => {
                self.class_path.extend(classpath::expand_class_path(OsStr::new(&value()?)));
            }
            ("-p" | "--module-path", _) => self.module_path.extend(env::split_paths(&value()?)),
            ("-jar", _) => self.jar = Some(value()?.into()),
            ("-m" | "--module", _) => self.module = Some(value()?),
            ("-o", _) | ("-H:Name", Some(_)) => self.name = Some(value()?),
            ("-H:Path", Some(folder)) => self.folder = folder.into(),
            ("-H:Class", Some(class)) => self.class = Some(class.to_owned()),
            ("-H:IncludeResources", Some(regex)) => self.resources.requests.add_resource_regex(regex),
            ("-H:IncludeResourceBundles", Some(list)) => {
                list.split(',').for_each(|it| self.resources.requests.add_bundle(it))
            }
            ("-H:ConfigurationFileDirectories" | "-H:ResourceConfigurationFiles", Some(list)) => {
                self.resources.metadata.extend(list.split(',').map(PathBuf::from));
            }
            ("-H:ExcludeResources", Some(regex)) => self.resources.exclusions.resources.add_resource_regex(regex),
            ("-H:ServiceLoaderFeatureExcludeServiceProviders", Some(list)) => {
                let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
                self.resources.exclusions.providers.extend(names.map(str::to_owned));
            }
            ("-H:BuildOutputJSONFile", Some(file)) => self.conventions.reports.build_output = Some(file.into()),
            ("-H:GenerateBuildArtifactsFile", None) => self.conventions.reports.lists_artifacts = is_on,
            ("-H:PrintClassInitialization", None) => self.conventions.reports.lists_initialization = is_on,
            ("-Werror", None) => self.conventions.reports.fails_on_warnings = true,
            ("-H:TempDirectory", Some(folder)) => self.conventions.scratch_folder = Some(folder.into()),
            ("-H:DefaultCharset", Some(charset)) => self.property(&format!("file.encoding={charset}")),
            ("-H:NativeLinkerOption", Some("-static")) => self.pass("--static"),
            ("-H:NativeLinkerOption", Some("-pie")) => self.pass("--pie"),
            ("-H:NativeLinkerOption", Some(option)) if options::is_as_linked(option) => {}
            ("-H:NativeLinkerOption", Some(option)) if let Some(name) = option.strip_prefix("-l") => {
                self.for_c("libraries", name)
            }
            ("-H:NativeLinkerOption", Some(option)) if let Some(path) = option.strip_prefix("-L") => {
                self.for_c("folders", path)
            }
            ("-H:CLibraryPath", Some(list)) => list.split(',').for_each(|path| self.for_c("folders", path)),
            ("--native-compiler-path" | "-H:CCompilerPath", _) => self.for_c("compiler", &value()?),
            ("--native-compiler-options" | "-H:CCompilerOption", _) => self.for_c("options", &value()?),
            ("-H:SharedLibrary", None) if is_on => self.pass("--shared"),
            ("-R:ExitOnOutOfMemoryError" | "-R:HeapDumpOnOutOfMemoryError", None) if word != name => {
                self.pass(&word.replacen("-R:", "-XX:", 1));
            }
            ("-H:StripDebugInfo", None) => self.strips = is_on,
            ("--target" | "--target-jdk", Some(_)) => self.pass(word),
            ("-march", Some(processor)) => self.processor(processor),
            ("--gc", Some("serial")) => _ = self.notes.remove("--gc"),
            ("--gc", Some(_)) => {
                self.notes.insert("--gc", format!("`{word}` gives goblet's one collector, a generational one"));
            }
            // To GraalVM, a size of zero is the default.
            ("-H:PageSize", Some(size)) if size != "0" => {
                if size.parse().ok().and_then(|size| Target::HOST.with_page_size(size)).is_none() {
                    return Ok(false);
                }
                self.pass(&format!("-XX:ImagePageSize={size}"));
            }
            ("-H:GenerateDebugInfo" | "-H:PageSize" | "-R:MaxHeapSize" | "-R:MaxNewSize", Some("0")) => {}
            ("-H:GenerateDebugInfo", Some(_)) => self.pass("-g"),
            ("-H:ParseRuntimeOptions", None) => self.keeps_arguments = word.starts_with("-H:-"),
            ("-H:ClassInitialization", Some(list)) => return Ok(list.split(',').all(|it| self.initialization(it))),
            ("--parallelism" | "-H:NumberOfThreads", Some(count)) => return Ok(self.limit_threads(count)),
            // What matters about musl is that it links statically, which goblet's glibc does too.
            ("--libc", Some("musl")) => self.pass("--static"),
            ("--enable-monitoring", None) => {}
            ("--enable-monitoring", Some(list)) => return Ok(list.split(',').all(|it| MONITORING.contains(&it))),
            ("--emit", _) => match value()?.strip_prefix("build-report") {
                Some(file) => self.report = Some(file.trim_start_matches('=').to_owned()),
                None => return Ok(false),
            },
            ("--exclude-config", None) => {
                let (jar, file) = (words.value_of(word)?, words.value_of(word)?);
                let invalid = |error: regex_lite::Error| {
                    Error::new(
                        format!("cannot use `{word} {jar} {file}`"),
                        error.to_string(),
                        "simplify the expression",
                    )
                };
                self.exclusions.push(Exclusion::new(&jar, &file).map_err(invalid)?);
            }
            ("--features" | "--include" | "--profile" | "--train", None) => self.pass(&format!("{name}={}", value()?)),
            ("--initialize-at-run-time", None) => self.pass("--initialize-at-run-time="),
            (name, _) if MODULE_OPTIONS.contains(&name) => self.module_option(name, &value()?),
            (name, _) if SAME.contains(&name) => self.pass(word),
            _ => return Ok(self.take_by_prefix(word)),
        }
        Ok(true)
    }

    fn take_by_prefix(&mut self, word: &str) -> bool {
        let renamed = word.split_once('=').and_then(|(name, value)| {
            RENAMED.iter().find(|(known, _)| *known == name).map(|(_, prefix)| format!("{prefix}{value}"))
        });
        if let Some(option) = renamed {
            self.pass(&option);
        } else if let Some(definition) = word.strip_prefix("-D").or_else(|| word.strip_prefix("-J-D")) {
            self.property(definition);
        } else if let Some(variable) = word.strip_prefix("-E").filter(|variable| !variable.is_empty()) {
            let given = variable.split_once('=').map(|(name, value)| (name.into(), value.into()));
            let inherited = || Some((variable.into(), env::var_os(variable)?));
            self.conventions.surroundings.environment.extend(given.or_else(inherited));
        } else if let Some(option) = word.strip_prefix("-J") {
            // The rest size and tune the JVM that GraalVM's builder runs on.
            match option.split_once('=') {
                Some((name, value)) if MODULE_OPTIONS.contains(&name) => self.module_option(name, value),
                Some(("--sun-misc-unsafe-memory-access", "allow")) => self.pass(option),
                None if option == "--enable-preview" => self.pass(option),
                _ => return !option.starts_with("-javaagent") && !option.starts_with("-agent"),
            }
        } else if ASSERTIONS.contains(&word.split(':').next().unwrap_or(word))
            || ["-Xmx", "-Xms", "-Xmn", "-Xss"].iter().any(|prefix| word.starts_with(prefix))
        {
            self.pass(word);
        } else {
            return false;
        }
        true
    }

    /// `goblet build` refuses a repeated switch.
    fn pass(&mut self, option: &str) {
        self.translated.retain(|earlier| earlier != option);
        self.translated.push(option.to_owned());
    }

    /// Adds a line to a setting that `Query.java` reads.
    fn for_c(&mut self, setting: &str, value: &str) {
        let (name, properties) = (format!("goblet.c.{setting}"), &mut self.conventions.surroundings.properties);
        match properties.iter_mut().find(|(other, _)| *other == name) {
            Some((_, lines)) => lines.extend(["\n", value]),
            None => properties.push((name, value.to_owned())),
        }
    }

    fn processor(&mut self, name: &str) {
        let nearest = match name {
            "x86-64" | "x86-64-v1" => "x86-64-v2",
            "armv8.2-a" | "armv8.3-a" | "armv8.4-a" | "armv8.5-a" | "armv9-a" => "armv8.1-a",
            "haswell" | "skylake" | "skylake-avx512" | "x86-64-v4" => "x86-64-v3",
            name => name,
        };
        self.notes.remove("-march");
        if nearest == "x86-64-v2" && nearest != name {
            self.notes.insert("-march", format!("`-march={name}` gives {nearest}, the oldest that goblet runs on"));
        }
        self.pass(&format!("-march={nearest}"));
    }

    /// What to tell the user of the options that goblet only approximates.
    pub(super) fn notes(&self) -> impl Iterator<Item = &str> {
        let has = |option: &str| self.translated.iter().any(|it| it == option);
        let unstripped = "`-g` keeps the debug information in the executable; `strip` takes it out";
        let is_silent = has("-q");
        let notes = self.notes.values().map(String::as_str).chain((self.strips && has("-g")).then_some(unstripped));
        notes.filter(move |_| !is_silent)
    }

    /// goblet has none of GraalVM's modules, and its own classes for the API are open to all.
    fn module_option(&mut self, name: &str, value: &str) {
        let is_graalvm = ["org.graalvm.", "jdk.graal.", "jdk.internal.vm.c"].iter().any(|it| value.starts_with(it));
        if !is_graalvm || name == "--add-modules" {
            self.pass(&format!("{name}={value}"));
        }
    }

    /// A property is the build's alone, unless under GraalVM the JDK would have taken it in for good.
    fn property(&mut self, definition: &str) {
        let (name, value) = definition.split_once('=').unwrap_or((definition, ""));
        if jdk::resume::is_build_option(name) || name == "file.encoding" || name.starts_with("java.util.logging.") {
            self.pass(&format!("-D{definition}"));
        }
        self.conventions.surroundings.properties.push((name.to_owned(), value.to_owned()));
    }

    fn initialization(&mut self, rule: &str) -> bool {
        match rule.rsplit_once(':') {
            Some((name, "build_time")) => self.pass(&format!("--initialize-at-build-time={name}")),
            Some((name, "run_time" | "rerun")) => self.pass(&format!("--initialize-at-run-time={name}")),
            _ => return false,
        }
        true
    }

    /// The first limit holds, which is the command line's, since that is read once before the jars' settings.
    fn limit_threads(&self, count: &str) -> bool {
        count.parse().map(|count| drop(rayon::ThreadPoolBuilder::new().num_threads(count).build_global())).is_ok()
    }

    fn full_class_path(&self) -> Vec<PathBuf> {
        let given: Vec<_> = self.jar.iter().chain(&self.class_path).cloned().collect();
        let has_class = self.class.is_some() || !self.plain_words.is_empty();
        if given.is_empty() && self.module.is_none() && (has_class || self.module_path.is_empty()) {
            return classpath::expand_class_path(&env::var_os("CLASSPATH").unwrap_or_else(|| ".".into()));
        }
        given
    }

    /// Every jar and folder of classes.
    pub(super) fn paths(&self) -> Vec<PathBuf> {
        [self.full_class_path(), lowering::modules(&self.module_path)].concat()
    }

    /// The arguments for `goblet build`.
    pub(super) fn finish(mut self) -> Result<(Vec<OsString>, Conventions)> {
        let unclear = |cause: String| Error::new("cannot tell what to build", cause, "see `native-image --help`");
        let class_path = self.full_class_path();
        let mut plain_words = std::mem::take(&mut self.plain_words).into_iter();
        let is_library = self.translated.iter().any(|option| option == "--shared");
        let (program, default_name) = if let Some(path) = &self.jar {
            let jar = Jar::open(path)?;
            self.translated.extend(manifest_options(&jar));
            let class = jar.main_class().or_else(|error| self.class.take().ok_or(error));
            let class = if is_library { class.ok() } else { Some(class?) };
            (Vec::from_iter(class), path.file_stem().unwrap_or_default().to_string_lossy().into_owned())
        } else if is_library && self.module.is_none() && self.class.is_none() && plain_words.len() == 0 {
            (Vec::new(), self.name.clone().ok_or_else(|| unclear("a library needs a name: give one with `-o`".into()))?)
        } else if let Some(module) = self.module.take() {
            (vec!["-m".into(), module.clone()], module.rsplit('/').next().unwrap_or_default().to_lowercase())
        } else {
            let class = plain_words.next().or(self.class.take());
            let class = class.ok_or_else(|| unclear("the command names no jar, class or module".into()))?;
            (vec![class.clone()], class.to_lowercase())
        };
        let name = plain_words.next().or(self.name).unwrap_or(default_name);
        if let Some(extra) = plain_words.next() {
            return Err(unclear(format!("`{extra}` is neither an option, the main class nor the executable's name")));
        }
        let output = self.folder.join(name);
        let beside = || format!("{}-build-report.html", output.display());
        let report = self.report.map(|file| if file.is_empty() { beside() } else { file });
        self.translated.extend(report.map(|file| format!("--report={file}")));
        let mut arguments: Vec<OsString> = vec!["-o".into(), output.into()];
        for (option, paths) in [("-cp", &class_path), ("-p", &self.module_path)] {
            let paths: Vec<&OsStr> = paths.iter().map(|path| Path::as_os_str(path)).collect();
            arguments.extend([option.into(), paths.join(OsStr::new(":"))].into_iter().filter(|_| !paths.is_empty()));
        }
        arguments.push(DEFAULT_HEAP.into());
        let takes_options = (!self.keeps_arguments).then(|| jdk::OPTIONS_FROM_ARGUMENTS.to_owned());
        arguments.extend(self.translated.into_iter().chain(takes_options).chain(program).map(OsString::from));
        Ok((arguments, Conventions { substitutes: true, resources: Some(self.resources), ..self.conventions }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn translate(line: &str) -> Result<String> {
        let mut read = Line::default();
        read.read(line.split(' ').map(OsString::from).collect(), "the test")?;
        Ok(read.finish()?.0.join(OsStr::new(" ")).into_string().unwrap())
    }

    #[test]
    fn options_become_those_of_goblet() {
        let line = "-cp a -cp b --no-fallback -Ob -H:+UnlockExperimentalVMOptions -H:IncludeResources=.* -J-Xmx8g \
                    -Dsecret=1 -Dfile.encoding=UTF-8 -R:MaxHeapSize=1g --add-opens a/b=c -g -H:GenerateDebugInfo=1 \
                    --add-exports=org.graalvm.sdk/x=y -H:ClassInitialization=p:build_time -H:-ParseRuntimeOptions a.Main";
        let expected = "-o a.main -cp a:b -XX:MaximumHeapSizePercent=80 -Dfile.encoding=UTF-8 -Xmx1g \
                        --add-opens=a/b=c -g --initialize-at-build-time=p a.Main";
        assert_eq!(translate(line).unwrap(), expected);
        assert_eq!(
            translate("-p mods -m app/a.Main -H:Path=out tool").unwrap(),
            "-o out/tool -p mods -XX:MaximumHeapSizePercent=80 -XX:+ParseRuntimeOptions -m app/a.Main"
        );
    }

    #[test]
    fn the_options_of_real_projects_are_taken() {
        let line = "-cp a --gc=G1 -march=x86-64 -R:+ExitOnOutOfMemoryError -R:-HeapDumpOnOutOfMemoryError -H:PageSize=0 \
                    -H:PageSize=65536 -H:DefaultCharset=UTF-16 -H:+StripDebugInfo -H:NativeLinkerOption=-no-pie \
                    -R:MaximumHeapSizePercent=5 -H:-ParseRuntimeOptions Main";
        let expected = "-o main -cp a -XX:MaximumHeapSizePercent=80 -march=x86-64-v2 -XX:+ExitOnOutOfMemoryError \
                        -XX:-HeapDumpOnOutOfMemoryError -XX:ImagePageSize=65536 -Dfile.encoding=UTF-16 \
                        -XX:MaximumHeapSizePercent=5 Main";
        assert_eq!(translate(line).unwrap(), expected);
    }

    #[test]
    fn what_cannot_be_honoured_is_refused() {
        let options = "--gc --pgo=a.iprof -H:+Unheard -J-javaagent:a.jar --parallelism=x -H:PageSize=5000 \
                       -H:NativeLinkerOption=-Wl,-z,execstack";
        for option in options.split(' ') {
            let error = translate(&format!("{option} Main")).unwrap_err();
            assert_eq!(error.failure, format!("cannot honour `{option}` in the test"));
        }
        assert!(translate("Main tool extra").is_err() && translate("Main -o").is_err());
    }
}
