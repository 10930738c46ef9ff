//! Warm speed of two Truffle languages: Sip beside the same algorithms in Java, and GraalJS beside `node`. The
//! launchers in `bench/truffle` do the repeating and the timing.
//!
//! One process runs all of a language's workloads, each in a new context. Graal's compiler is Java that must warm up
//! itself, which would otherwise take most of the time.

mod warm_up;

use std::path::{Path, absolute};
use std::process::Stdio;

use crate::measure::Contender;
use crate::{Bench, Result};

/// Without these, JDK 25 and Truffle print warnings.
const QUIET: [&str; 3] = [
    "--enable-native-access=ALL-UNNAMED",
    "--sun-misc-unsafe-memory-access=allow",
    "-Dpolyglot.engine.WarnInterpreterOnly=false",
];
const MEASURE_MILLIS: u32 = 600;

#[derive(Clone, clap::Args)]
pub(crate) struct Options {
    /// The workloads to measure [default: all]
    names: Vec<String>,
    /// Warms up this many times as long
    #[arg(long, default_value_t = Self::DEFAULT.patience, value_parser = clap::value_parser!(u32).range(1..100))]
    patience: u32,
}

impl Options {
    pub(crate) const DEFAULT: Self = Self { names: Vec::new(), patience: 1 };
}

/// A language, with its workloads.
struct Suite {
    name: &'static str,
    /// Names the launcher to `java` and to goblet.
    program: Vec<String>,
    /// What the launcher takes ahead of the names of workloads.
    arguments: Vec<String>,
    /// The title and the command line of what has the right results without Truffle.
    reference: (&'static str, Vec<String>),
    /// How long each workload warms up. The reference needs less, and Graal more.
    warm_millis: u32,
}

/// One line of a launcher's output.
struct Sample {
    workload: String,
    checksum: String,
    micros: f64,
}

/// What one engine did with each workload.
struct Column {
    title: &'static str,
    samples: Vec<Sample>,
}

impl Bench<'_> {
    pub(crate) fn truffle(&self, options: &Options) -> Result<()> {
        let mut chosen = Vec::new();
        for suite in self.suites()? {
            let listed = lines(self.reference(&suite).args(["all"]))?;
            let mut names: Vec<_> = listed.iter().filter_map(|line| line.split(' ').next()).map(String::from).collect();
            names.retain(|name| options.names.is_empty() || options.names.contains(name));
            chosen.push((suite, names));
        }
        if let Some(unknown) = options.names.iter().find(|name| !chosen.iter().any(|(_, names)| names.contains(name))) {
            return Err(format!("there is no workload `{unknown}` in bench/truffle").into());
        }
        let has_graal = self.graal(&chosen[0].0)?.args(["fibonacci"]).run().is_ok();
        if !has_graal {
            println!("\nGraal's own Truffle runtime does not start on this JDK, so it is left out.");
        }
        for (suite, names) in chosen.iter().filter(|(_, names)| !names.is_empty()) {
            self.compare_engines(suite, names, options.patience, has_graal)?;
        }
        Ok(())
    }

    /// Compiles the launchers.
    fn suites(&self) -> Result<[Suite; 2]> {
        let at = |folder: &Path, file: &str| absolute(folder.join(file)).map(|path| path.display().to_string());
        let source = |file| at(&self.arguments.sources, file);
        let input = |file| at(&self.arguments.inputs, file);
        let files = [source("Warm.java")?, source("truffle/Algorithms.java")?, source("truffle/GraalJs.java")?];
        let (truffle, packages) = (input("truffle/*")?, input("")?);
        self.command(self.jdk.tool("javac")).args(["-cp", &truffle, "-d", "launchers"]).args(files).run()?;

        let program = |jars: String, main: &str| vec!["-cp".into(), format!("launchers:{jars}"), main.into()];
        let algorithms = program(format!("{}:{truffle}", absolute(&self.arguments.sip)?.display()), "Algorithms");
        let java = [self.jdk.tool("java").display().to_string(), "-XX:+UseSerialGC".into()];
        let sip = Suite {
            name: "Sip",
            arguments: vec![source("truffle/algorithms.sip")?],
            reference: ("Plain Java", [&java[..], &algorithms, &["java".into()]].concat()),
            program: algorithms,
            warm_millis: 1500,
        };
        let graal_js = Suite {
            name: "GraalJS",
            program: program(input("graaljs/*")?, "GraalJs"),
            arguments: vec![source("truffle/js/harness.mjs")?, packages.clone()],
            reference: ("`node`", vec!["node".into(), source("truffle/js/node.mjs")?, packages]),
            warm_millis: 3000,
        };
        Ok([sip, graal_js])
    }

    fn compare_engines(&self, suite: &Suite, names: &[String], patience: u32, has_graal: bool) -> Result<()> {
        let launch = |command: Contender| command.args(QUIET).args(&suite.program);
        let executable = self.work.join(suite.name);
        launch(self.goblet("build")?.args([Path::new("-o"), &executable])).run()?;

        let warm = suite.warm_millis * patience;
        let mut peers = vec![
            measure(suite.reference.0, self.reference(suite), names, warm / 4)?,
            measure("Truffle on `java`", launch(self.serial_java()).args(&suite.arguments), names, warm)?,
        ];
        if has_graal {
            // The first round only warms up the compiler.
            let mut graal = measure("Graal", self.graal(suite)?, &[&names[..1], names].concat(), warm * 2)?;
            graal.samples.remove(0);
            peers.push(graal);
        }
        let own = [
            measure("`goblet run`", launch(self.goblet("run")?).args(&suite.arguments), names, warm)?,
            measure("Executable", self.command(&executable).args(&suite.arguments), names, warm)?,
        ];
        peers.iter().chain(&own).try_for_each(|column| column.check_against(&peers[0]))?;
        print_table(suite.name, &peers, &own);
        Ok(())
    }

    fn reference(&self, suite: &Suite) -> Contender {
        let (_, line) = &suite.reference;
        let mut reference = self.command(&line[0]).args(&line[1..]);
        reference.command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        reference
    }

    fn serial_java(&self) -> Contender {
        self.command(self.jdk.tool("java")).args(["-XX:+UseSerialGC"])
    }

    /// `java` with Graal's Truffle runtime and compiler. Their modules take the place of those on the class path.
    fn graal(&self, suite: &Suite) -> Result<Contender> {
        let modules = absolute(self.arguments.inputs.join("graal"))?;
        let java = self.serial_java().args(["-XX:+UnlockExperimentalVMOptions", "-XX:+EnableJVMCI"]).args(QUIET);
        Ok(java
            .args([Path::new("--upgrade-module-path"), &modules])
            .args(["--add-modules=org.graalvm.truffle.runtime", "--enable-native-access=org.graalvm.truffle"])
            // The default interpreter refuses this option, so it cannot pass for Graal.
            .args(["-Dpolyglot.engine.Compilation=true"])
            .args(&suite.program)
            .args(&suite.arguments))
    }
}

impl Column {
    fn check_against(&self, reference: &Self) -> Result<()> {
        let mut pairs = self.samples.iter().zip(&reference.samples);
        let Some((own, expected)) = pairs.find(|(own, expected)| own.checksum != expected.checksum) else {
            return Ok(());
        };
        let (found, expected) = ((self.title, &own.checksum), (reference.title, &expected.checksum));
        Err(format!("the results of {} differ: {found:?} and {expected:?}", own.workload).into())
    }

    /// The geometric mean of this engine's times over the other's.
    fn ratio_to(&self, other: &Self) -> f64 {
        let logarithms = self.samples.iter().zip(&other.samples).map(|(own, other)| (own.micros / other.micros).ln());
        (logarithms.sum::<f64>() / self.samples.len() as f64).exp()
    }
}

fn measure(title: &'static str, launcher: Contender, names: &[String], warm_millis: u32) -> Result<Column> {
    let printed = lines(launcher.args([names.join(","), warm_millis.to_string(), MEASURE_MILLIS.to_string()]))?;
    let parse = |line: &String| match line.split(' ').collect::<Vec<_>>()[..] {
        [workload, checksum, micros, ..] => {
            Some(Sample { workload: workload.into(), checksum: checksum.into(), micros: micros.parse().ok()? })
        }
        _ => None,
    };
    match printed.iter().map(parse).collect::<Option<Vec<_>>>() {
        Some(samples) if samples.iter().map(|sample| &sample.workload).eq(names) => Ok(Column { title, samples }),
        _ => Err(format!("{title} printed {printed:?}").into()),
    }
}

fn lines(mut launcher: Contender) -> Result<Vec<String>> {
    let command = launcher.command.stdout(Stdio::piped()).stderr(Stdio::inherit());
    let output = command.output().map_err(|error| format!("cannot start {command:?}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command:?} ended with {}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?.lines().map(String::from).collect())
}

fn print_table(language: &str, peers: &[Column], own: &[Column]) {
    let row = |heading: &str, cell: &dyn Fn(&Column) -> String| {
        let cells: Vec<_> = peers.iter().chain(own).map(cell).collect();
        println!("| {heading} | {} |", cells.join(" | "));
    };
    println!();
    row(&format!("{language}, ms for one run"), &|column| column.title.into());
    row("---", &|_| "---".into());
    for (index, sample) in peers[0].samples.iter().enumerate() {
        row(&sample.workload, &|column| format!("{:.1}", column.samples[index].micros / 1000.0));
    }
    for peer in peers {
        row(&format!("Geometric mean ÷ {}", peer.title), &|column| format!("{:.3}", column.ratio_to(peer)));
    }
}
