//! What stands in for `java`'s command line in an executable.

use std::ffi::OsString;

use jdk::{AssertionRule, AssertionScope, Entry, Options, split_options};

use crate::embed::{JDK_HOME, absolute};
use crate::{Error, Result};

/// As on `java`, options that were given for this program beat those that are meant for every JVM.
const WEAKER_VARIABLE: &str = "JAVA_TOOL_OPTIONS";
const STRONGER_VARIABLE: &str = "GOBLET_OPTS";

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Settings {
    pub(crate) entry: Entry,
    /// Like `module_path`, a list of paths in the embedded archive.
    pub(crate) class_path: String,
    pub(crate) module_path: String,
    pub(crate) vm_options: Vec<String>,
}

/// Options, parsed.
#[derive(Clone, Default)]
pub(crate) struct VmOptions {
    pub(crate) jdk: Options,
    pub(crate) compiler: jit::Settings,
}

impl Settings {
    pub(crate) fn to_words(&self) -> Vec<String> {
        let (kind, name) = match &self.entry {
            Entry::Class(name) => ("class", name),
            Entry::Jar(name) => ("jar", name),
            Entry::Module(name) => ("module", name),
        };
        let fixed = [kind, name, &self.class_path, &self.module_path];
        fixed.into_iter().map(str::to_owned).chain(self.vm_options.iter().cloned()).collect()
    }

    pub(crate) fn from_words<'a>(words: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut words = words.map(str::to_owned);
        let entry = match (words.next()?.as_str(), words.next()?) {
            ("class", name) => Entry::Class(name),
            ("jar", name) => Entry::Jar(name),
            (_, name) => Entry::Module(name),
        };
        Some(Self { entry, class_path: words.next()?, module_path: words.next()?, vm_options: words.collect() })
    }

    /// The options that were baked in.
    pub(crate) fn options(&self, arguments: &[OsString]) -> Result<VmOptions> {
        self.with_options(VmOptions::default(), arguments)
    }

    fn with_options(&self, mut all: VmOptions, arguments: &[OsString]) -> Result<VmOptions> {
        apply(&mut all, self.vm_options.clone(), "the build's options")?;
        let options = &mut all.jdk;
        options.java_home = absolute(JDK_HOME);
        options.class_path = Some(self.class_path.clone());
        options.set_entry(&self.entry, arguments);
        // A jar's manifest cannot name its embedded neighbours, so they are all listed.
        options.set_property("java.class.path", &self.class_path);
        if !self.module_path.is_empty() {
            options.set_property("jdk.module.path", &self.module_path);
        }
        Ok(all)
    }

    /// Takes the VM options out of `arguments`, wherever they stand, if the build asked for that.
    fn take_options(&self, arguments: &mut Vec<OsString>) -> Vec<String> {
        const PREFIXES: [&str; 5] = ["-Xmx", "-Xms", "-Xmn", "-Xss", "-XX:"];
        let is_option = |word: &str| {
            word.starts_with("-D") && word.contains('=') || PREFIXES.iter().any(|prefix| word.starts_with(prefix))
        };
        let takes_any = self.vm_options.iter().any(|option| option == jdk::OPTIONS_FROM_ARGUMENTS);
        let taken = arguments.extract_if(.., |word| takes_any && word.to_str().is_some_and(is_option));
        taken.filter_map(|word| word.into_string().ok()).collect()
    }

    /// The baked options together with those in the environment and among the arguments.
    pub(crate) fn options_at_start(&self, arguments: &mut Vec<OsString>) -> Result<VmOptions> {
        let given = self.take_options(arguments);
        let [weaker, stronger] = [WEAKER_VARIABLE, STRONGER_VARIABLE].map(|name| std::env::var(name).ok());
        if weaker.is_none() && stronger.is_none() && given.is_empty() {
            return self.options(arguments);
        }
        weaker.iter().for_each(|text| eprintln!("Picked up {WEAKER_VARIABLE}: {text}"));
        let mut options = VmOptions::default();
        apply(&mut options, split_options(&weaker.unwrap_or_default()), WEAKER_VARIABLE)?;
        options = self.with_options(options, arguments)?;
        apply(&mut options, split_options(&stronger.unwrap_or_default()), STRONGER_VARIABLE)?;
        apply(&mut options, given, "the arguments")?;
        check_build_options(&self.options(arguments)?.jdk, &options.jdk)?;
        Ok(options)
    }
}

fn names_the_jdk(rule: &AssertionRule) -> bool {
    let (AssertionScope::Package(name) | AssertionScope::Class(name)) = &rule.scope else { return false };
    matches!(name.split('.').next(), Some("java" | "jdk" | "sun"))
}

/// A build option may be repeated at start, but not changed.
fn check_build_options(baked: &Options, wanted: &Options) -> Result<()> {
    // The repeatable module options are numbered.
    let stem = |name: &str| name.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
    let is_baked = |name, value| baked.properties.iter().any(|known| stem(&known.0) == stem(name) && known.1 == value);
    let names =
        wanted.properties.iter().map(|(name, _)| name.as_str()).filter(|name| jdk::resume::is_build_option(name));
    let mut values = names.filter_map(|name| Some((name, wanted.property(name)?)));
    let changed = match values.find(|&(name, value)| !is_baked(name, value)) {
        Some((name, _)) if name.starts_with("jdk.module.") => format!("the module option behind `{name}`"),
        Some((name, _)) => format!("the property `{name}`"),
        None if wanted.class_path != baked.class_path => "the class path".to_owned(),
        None if wanted.system_assertions != baked.system_assertions => "`-esa`".to_owned(),
        None if wanted.assertions.iter().any(|rule| names_the_jdk(rule) && !baked.assertions.contains(rule)) => {
            "the JDK's assertions".to_owned()
        }
        None => return Ok(()),
    };
    let cause = "the JDK read it when this executable was built";
    let hint = format!("pass it to `goblet build`, and take it out of `{STRONGER_VARIABLE}` and `{WEAKER_VARIABLE}`");
    Err(Error::new(format!("cannot change {changed} at start"), cause, hint))
}

/// The options that choose among HotSpot's parts are passed over, since one environment may serve both VMs.
pub(crate) fn apply(options: &mut VmOptions, words: Vec<String>, origin: &str) -> Result<()> {
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        let cause = match options.jdk.apply(&word, &mut words) {
            Ok(known) if known || options.compiler.apply(&word) || jdk::is_hotspot_option(&word) => continue,
            Ok(_) => "goblet has no such option".to_owned(),
            Err(error) => error.to_string(),
        };
        return Err(Error::new(format!("cannot use `{word}` in {origin}"), cause, "correct it or leave it out"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(vm_options: &str) -> Settings {
        let (class_path, module_path) = ("/a.jar:/b.jar".to_owned(), String::new());
        Settings { entry: Entry::Jar("/a.jar".into()), class_path, module_path, vm_options: split_options(vm_options) }
    }

    #[test]
    fn settings_survive_as_words() {
        let settings = settings("-Xmx1g --add-opens a/b=c");
        assert_eq!(Settings::from_words(settings.to_words().iter().map(String::as_str)), Some(settings));
    }

    #[test]
    fn a_build_option_can_be_repeated_but_not_changed() {
        let check = |at_start: &str| {
            let baked = settings("--add-opens a/b=c -Djdk.util.jar.version=11").options(&[]).unwrap();
            let mut wanted = baked.clone();
            apply(&mut wanted, split_options(at_start), "the test")?;
            check_build_options(&baked.jdk, &wanted.jdk)
        };
        assert_eq!(check("-Dcolour=teal -XX:+UseZGC --add-opens=a/b=c -Djdk.util.jar.version=11"), Ok(()));
        assert_eq!(
            check("-Djdk.util.jar.version=9").unwrap_err().failure,
            "cannot change the property `jdk.util.jar.version` at start"
        );
        assert!(check("--add-opens a/b=d").is_err() && check("-cp other.jar").is_err() && check("-Xnothing").is_err());
    }
}
