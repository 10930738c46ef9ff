//! What stands in for `java`'s command line in an executable.

use std::ffi::OsString;

use classpath::{Error, Result};
use image_format::JDK_HOME;
use jdk::sys::installed::{self, Role};
use jdk::sys::process::is_privileged;
use jdk::{AssertionRule, AssertionScope, Entry, Options};

use crate::variables::Variable;

const AGENTS: [&str; 4] = ["-javaagent:", "-agentlib:", "-agentpath:", "-Xrun"];

/// Where Java code finds a file of the archive.
pub fn embedded_path(path: &str) -> String {
    format!("{}/{path}", jdk::sys::embedded::ROOT)
}

/// The command line that a build stores in the image's header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub entry: Entry,
    /// Like `module_path`, a list of paths in the embedded archive.
    pub class_path: String,
    pub module_path: String,
    /// The names of all modules in the archive, with commas.
    pub modules: String,
    /// Where the program's files show at run time, as [`installed::install`] takes it.
    pub places: String,
    pub state: State,
    /// The [table of entry points](image_format::entry_points), if the program uses GraalVM's C interface. Only then
    /// can it make isolates.
    pub entry_points: Option<String>,
    pub vm_options: Vec<String>,
}

/// What an image holds that booting the JDK from its archive would not give again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Nothing.
    Ordinary,
    /// Nothing, and the program's jar names an agent. So each start boots the JDK.
    WithAgent,
    /// What GraalVM's features and substitutions have made.
    Hosted,
    /// Classes whose files `--closed-world` has left out.
    Closed,
}

const STATES: [(State, &str); 4] =
    [(State::Ordinary, "ordinary"), (State::WithAgent, "agent"), (State::Hosted, "hosted"), (State::Closed, "closed")];

/// Options, parsed.
#[derive(Default)]
pub struct VmOptions {
    pub jdk: Options,
    pub compiler: jit::Settings,
}

impl Settings {
    pub fn to_words(&self) -> Vec<String> {
        let (kind, name) = match &self.entry {
            Entry::Class(name) => ("class", name),
            Entry::Jar(name) => ("jar", name),
            Entry::Module(name) => ("module", name),
        };
        let state = STATES[self.state as usize].1;
        let entry_points = self.entry_points.as_ref().map_or(String::new(), |table| format!("+{table}"));
        let fixed =
            [kind, name, &self.class_path, &self.module_path, &self.modules, &self.places, state, &entry_points];
        fixed.into_iter().map(str::to_owned).chain(self.vm_options.iter().cloned()).collect()
    }

    pub(crate) fn from_words<'a>(words: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut words = words.map(str::to_owned);
        let entry = match (words.next()?.as_str(), words.next()?) {
            ("class", name) => Entry::Class(name),
            ("jar", name) => Entry::Jar(name),
            (_, name) => Entry::Module(name),
        };
        let (class_path, module_path, modules, places) = (words.next()?, words.next()?, words.next()?, words.next()?);
        let (state, _) = words.next().and_then(|word| STATES.into_iter().find(|(_, name)| word == *name))?;
        let entry_points = words.next()?.strip_prefix('+').map(str::to_owned);
        Some(Self { entry, class_path, module_path, modules, places, state, entry_points, vm_options: words.collect() })
    }

    /// Shows the program's files in the executable's folder, and names them by their paths there.
    pub(crate) fn install(&mut self) {
        installed::install(std::mem::take(&mut self.places).leak());
        if let Some(class_path) = installed::search_path(Role::ClassPath) {
            if let Entry::Jar(jar) = &mut self.entry {
                *jar = class_path.split(':').next().unwrap_or_default().to_owned();
            }
            self.class_path = class_path;
        }
        if !self.module_path.is_empty()
            && let Some(module_path) = installed::search_path(Role::ModulePath)
        {
            self.module_path = module_path;
        }
    }

    /// Keeps a JDK that boots from the archive from looking for the modules that it lacks.
    pub fn limit_modules(&self, options: &mut Options) {
        if options.property("jdk.module.limitmods").is_none() {
            options.set_property("jdk.module.limitmods", &self.modules);
        }
    }

    /// The options that were baked in.
    pub fn options(&self, arguments: &[OsString]) -> Result<VmOptions> {
        self.with_options(VmOptions::default(), arguments)
    }

    fn with_options(&self, mut all: VmOptions, arguments: &[OsString]) -> Result<VmOptions> {
        all.apply_baked(&self.vm_options)?;
        let options = &mut all.jdk;
        options.java_home = embedded_path(JDK_HOME);
        options.class_path = Some(self.class_path.clone());
        options.set_entry(&self.entry, arguments);
        // What a manifest cannot lead to is listed too: under the root, that is all its neighbours.
        options.set_property("java.class.path", &self.class_path);
        if !self.module_path.is_empty() {
            options.set_property("jdk.module.path", &self.module_path);
        }
        Ok(all)
    }

    /// Takes the VM options out of `arguments`, wherever they stand, if the build asked for that.
    pub(crate) fn take_options(&self, arguments: &mut Vec<OsString>) -> Vec<String> {
        const PREFIXES: [&str; 5] = ["-Xmx", "-Xms", "-Xmn", "-Xss", "-XX:"];
        let is_option = |word: &str| {
            word.starts_with("-D") && word.contains('=') || PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        };
        let takes_any = self.vm_options.iter().any(|option| option == jdk::OPTIONS_FROM_ARGUMENTS) && !is_privileged();
        let taken = arguments.extract_if(.., |word| takes_any && word.to_str().is_some_and(is_option));
        taken.filter_map(|word| word.into_string().ok()).collect()
    }

    /// The baked options together with those in the environment and among the arguments.
    pub(crate) fn options_at_start(&self, arguments: &mut Vec<OsString>) -> Result<VmOptions> {
        let given = self.take_options(arguments);
        let baked = self.options(arguments)?;
        let read = |variable: Variable| variable.options().map(|words| (Some(variable), words));
        let weaker = [read(Variable::Tool)?, read(Variable::Launcher)?];
        let stronger = [read(Variable::Goblet)?, (None, given), read(Variable::Overriding)?];
        if weaker.iter().chain(&stronger).all(|(_, words)| words.is_empty()) {
            return Ok(baked);
        }
        let mut options = VmOptions::default();
        weaker.into_iter().try_for_each(|(origin, words)| options.apply_at_start(words, origin, &baked))?;
        options = self.with_options(options, arguments)?;
        stronger.into_iter().try_for_each(|(origin, words)| options.apply_at_start(words, origin, &baked))?;
        options.jdk.find_late_grants(&baked.jdk);
        check_options(&options.jdk).map(|()| options)
    }

    /// The same for a guest isolate. `java`'s variables are meant for its host, and so is `GOBLET_OPTS` if that is an
    /// executable.
    pub(crate) fn options_of_guest(&self, given: Vec<String>, is_library: bool) -> Result<VmOptions> {
        let mut options = self.options(&[])?;
        let inherited = if is_library { Variable::Goblet.options()? } else { Vec::new() };
        if !inherited.is_empty() || !given.is_empty() {
            let baked = self.options(&[])?;
            options.apply_at_start(inherited, Some(Variable::Goblet), &baked)?;
            options.apply_at_start(given, None, &baked)?;
            options.jdk.find_late_grants(&baked.jdk);
        }
        (options.jdk.is_guest, options.compiler.for_library) = (true, is_library);
        check_options(&options.jdk).map(|()| options)
    }
}

impl VmOptions {
    /// Applies options that the build has already warned of.
    pub fn apply_baked(&mut self, words: &[String]) -> Result<()> {
        let mut words = words.iter().cloned();
        while let Some(word) = words.next() {
            self.apply(&word, &mut words, "the build's options")?;
        }
        self.jdk.warnings.clear();
        Ok(())
    }

    /// Applies the options of a variable, or with none those among the arguments. One that is meant for every JVM of
    /// the machine must not stop this program, and is dropped if it comes too late.
    fn apply_at_start(&mut self, words: Vec<String>, variable: Option<Variable>, baked: &Self) -> Result<()> {
        let origin = variable.map_or("the arguments", Variable::name);
        let is_for_all = variable.is_some_and(|variable| variable != Variable::Goblet);
        let mut words = words.into_iter();
        self.jdk.class_path.clone_from(&baked.jdk.class_path);
        self.jdk.system_assertions = baked.jdk.system_assertions;
        while let Some(word) = words.next() {
            if is_for_all && !jdk::is_for_a_tool(&word) && AGENTS.iter().any(|prefix| word.starts_with(prefix)) {
                eprintln!("warning: `{word}` in {origin} has no effect: goblet loads no agent that is written in C");
                continue;
            }
            let mark = Mark::of(&self.jdk);
            self.apply(&word, &mut words, origin)?;
            match mark.changed_build_option(&self.jdk, &baked.jdk) {
                None => {}
                Some(changed) if is_for_all => {
                    mark.roll_back(&mut self.jdk, &baked.jdk);
                    eprintln!(
                        "warning: `{word}` in {origin} has no effect: this executable's build has fixed {changed}"
                    )
                }
                Some(changed) => {
                    let cause = "the JDK read it when this executable was built";
                    let hint = format!("pass it to `goblet build`, and take it out of {origin}");
                    return Err(Error::new(format!("cannot change {changed} at start"), cause, hint));
                }
            }
            self.jdk.warn();
        }
        Ok(())
    }

    fn apply(&mut self, word: &str, rest: &mut dyn Iterator<Item = String>, origin: &str) -> Result<()> {
        if self.compiler.apply(word) {
            self.jdk.vm_arguments.push(word.to_owned());
            return Ok(());
        }
        let cause = match self.jdk.apply(word, rest) {
            Ok(true) => return Ok(()),
            Ok(false) => "goblet has no such option".to_owned(),
            Err(error) => error.to_string(),
        };
        Err(Error::new(format!("cannot use `{word}` in {origin}"), cause, "correct it or leave it out"))
    }
}

/// Checks the options against one another, once all are known.
pub fn check_options(options: &Options) -> Result<()> {
    options
        .check()
        .map_err(|error| Error::new("cannot size the heap", error.to_string(), "lower `-Xms` or raise `-Xmx`"))
}

fn names_the_jdk(rule: &AssertionRule) -> bool {
    let (AssertionScope::Package(name) | AssertionScope::Class(name)) = &rule.scope else { return false };
    matches!(name.split('.').next(), Some("java" | "jdk" | "sun"))
}

/// How long the lists of some options were before one more option was applied. Options only add to those lists.
#[derive(Clone, Copy)]
struct Mark {
    properties: usize,
    assertions: usize,
    vm_arguments: usize,
}

impl Mark {
    fn of(options: &Options) -> Self {
        let Options { properties, assertions, vm_arguments, .. } = options;
        Self { properties: properties.len(), assertions: assertions.len(), vm_arguments: vm_arguments.len() }
    }

    /// What the option has changed that the build fixed. A build option may be repeated at start, but not changed.
    fn changed_build_option(self, wanted: &Options, baked: &Options) -> Option<String> {
        let mut added = wanted.properties[self.properties..].iter().map(|(name, _)| name.as_str());
        let differs = |name| wanted.properties_beyond(baked).any(|(other, _)| other == name);
        let is_new_rule = |rule| names_the_jdk(rule) && !baked.assertions.contains(rule);
        Some(match added.find(|&name| jdk::resume::is_fixed_by_build(name) && differs(name)) {
            Some(name) if name.starts_with("jdk.module.") => "the modules".to_owned(),
            Some(name) => format!("the property `{name}`"),
            None if wanted.class_path != baked.class_path => "the class path".to_owned(),
            None if wanted.system_assertions != baked.system_assertions
                || wanted.assertions[self.assertions..].iter().any(is_new_rule) =>
            {
                "the JDK's assertions".to_owned()
            }
            None => return None,
        })
    }

    /// Takes back an option that has changed what the build fixed.
    fn roll_back(self, options: &mut Options, baked: &Options) {
        options.properties.truncate(self.properties);
        options.assertions.truncate(self.assertions);
        options.vm_arguments.truncate(self.vm_arguments);
        options.class_path.clone_from(&baked.class_path);
        options.system_assertions = baked.system_assertions;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(String::from).collect()
    }

    fn settings(vm_options: &str) -> Settings {
        let (class_path, module_path) = ("/a.jar:/b.jar".to_owned(), String::new());
        let (entry, modules) = (Entry::Jar("/a.jar".into()), "java.base".to_owned());
        let places = "00/a.jar\ta.jar\n".to_owned();
        Settings {
            entry,
            class_path,
            module_path,
            modules,
            places,
            state: State::Hosted,
            entry_points: Some(String::new()),
            vm_options: words(vm_options),
        }
    }

    #[test]
    fn settings_survive_as_words() {
        let settings = settings("-Xmx1g --add-opens a/b=c");
        assert_eq!(Settings::from_words(settings.to_words().iter().map(String::as_str)), Some(settings));
    }

    #[test]
    fn a_build_option_can_be_repeated_but_not_changed() {
        let check = |at_start: &str| {
            let baked = || settings("--add-modules a -Djdk.util.jar.version=11").options(&[]).unwrap();
            baked().apply_at_start(words(at_start), Some(Variable::Goblet), &baked())
        };
        assert_eq!(check("-Dcolour=teal --add-opens a/b=c --add-modules=a -Djdk.util.jar.version=11"), Ok(()));
        assert_eq!(
            check("-Djdk.util.jar.version=9").unwrap_err().failure,
            "cannot change the property `jdk.util.jar.version` at start"
        );
        assert!(check("--add-modules b").is_err() && check("-cp other.jar").is_err() && check("-Xnothing").is_err());
    }

    #[test]
    fn an_option_for_every_jvm_that_comes_too_late_leaves_no_trace() {
        let baked = || settings("--add-modules a").options(&[]).unwrap();
        let after = |line: &str| {
            let mut options = baked();
            options.apply_at_start(words(line), Some(Variable::Overriding), &baked()).unwrap();
            format!("{:?}", options.jdk)
        };
        assert_eq!(after("-cp b.jar -Da=1 --add-modules b -esa -ea:java.util... -Xmx1g"), after("-Da=1 -Xmx1g"));
        assert_ne!(after("-Da=1 -Xmx1g"), format!("{:?}", baked().jdk));
    }
}
