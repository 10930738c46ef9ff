//! Measures goblet beside `java`, GraalVM Native Image and C in one run. `scripts/bench` fetches the inputs and starts
//! it.
//!
//! Every run of a program must print what `java` prints, and a build must give the same bytes with a cold cache as with
//! a warm one. Executables run after their jar and goblet's cache are deleted.

mod closed_world;
mod framework;
mod isolates;
mod jdk;
mod libraries;
mod measure;
mod pauses;
mod peak;
mod table;
mod trained;
mod truffle;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use clap::{Parser, Subcommand};
use classpath::Jdk;
use measure::{Contender, checked_race, digest, race};
use table::{Figure, row};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Hello world ends so soon that it takes this many runs for each round to get a steady median.
const START_UPS_PER_ROUND: u32 = 30;

#[derive(Clone, Subcommand)]
enum Part {
    /// Building and starting hello world
    Hello,
    /// Building Closure Compiler, and one run of it
    Closure,
    /// Trained builds of Closure Compiler and Spring Boot, and `goblet run` on hello world
    Trained,
    /// Hello world and Closure Compiler, built with `--closed-world`
    ClosedWorld,
    /// The start of a Spring Boot application with a database, untrained
    Framework,
    /// A shared library and its isolates, and hello world with `--pie`
    Isolates,
    /// Warm speed on everyday Java and on real programs
    Peak {
        /// The workloads to measure [default: all]
        names: Vec<String>,
    },
    /// Warm speed on the parts of the JDK that HotSpot speeds up by hand
    Jdk {
        /// The workloads to measure [default: all]
        names: Vec<String>,
    },
    /// Warm speed on widely used libraries
    Libraries {
        /// The libraries to measure [default: all]
        names: Vec<String>,
    },
    /// The collector's pauses, memory and throughput beside G1's
    Pauses,
    /// The latency and memory of Spring Boot under a steady load, beside G1's. It runs only when it is named
    Service {
        #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..10_000))]
        minutes: u32,
    },
    /// Warm speed of Truffle languages: Sip beside Java, and GraalJS beside node
    Truffle(truffle::Options),
    /// The first line of GraalJS and GraalPy, and the warm-up of the TypeScript compiler
    WarmUp,
}

/// Stands in for a class of Closure that much of it inlines. It also has a lambda, whose class the original lacks.
const CHANGED_CLASS: &str = "package com.google.javascript.jscomp;
    public enum CheckLevel {
        ERROR, WARNING, OFF;
        boolean isOn() {
            Runnable complain = () -> System.err.println(this);
            if (ordinal() > ROUND) complain.run();
            return this != OFF;
        }
    }";

const EVERYTHING: &[Part] = &[
    Part::Hello,
    Part::Closure,
    Part::Trained,
    Part::ClosedWorld,
    Part::Framework,
    Part::Isolates,
    Part::Peak { names: Vec::new() },
    Part::Jdk { names: Vec::new() },
    Part::Libraries { names: Vec::new() },
    Part::Pauses,
    Part::Truffle(truffle::Options::DEFAULT),
    Part::WarmUp,
];

/// Measures goblet beside java, GraalVM Native Image and C. Without a command, it measures everything
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    part: Option<Part>,
    /// How often to run each command
    #[arg(long, global = true, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..1000))]
    rounds: u32,
    /// The goblet to measure
    #[arg(long)]
    goblet: PathBuf,
    /// The folder with the fetched packages and jars
    #[arg(long)]
    inputs: PathBuf,
    /// The folder with the sources of the workloads
    #[arg(long)]
    sources: PathBuf,
    /// The folder with the classes of the example language
    #[arg(long)]
    sip: PathBuf,
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<()> {
    let work = tempfile::tempdir()?;
    let bench = Bench { jdk: Jdk::find(None)?, work: work.path(), arguments: &arguments };
    let processors = fs::read_to_string("/proc/cpuinfo")?;
    let model = processors.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(':')?.1.trim()));
    let cores = std::thread::available_parallelism()?;
    println!("{cores} cores of {}, JDK {}.", model.unwrap_or("an unnamed processor"), bench.jdk.version());
    println!("Times are medians of wall time, with the shortest and the longest. Memory is the peak resident size.\n");
    let parts = arguments.part.as_ref().map_or(EVERYTHING, std::slice::from_ref);
    if matches!(
        parts[0],
        Part::Hello | Part::Closure | Part::Trained | Part::ClosedWorld | Part::Framework | Part::Isolates
    ) {
        table::heading();
    }
    parts.iter().try_for_each(|part| match part {
        Part::Hello => bench.hello(),
        Part::Closure => bench.closure(),
        Part::Trained => bench.trained(),
        Part::ClosedWorld => bench.closed_world(),
        Part::Framework => bench.framework(),
        Part::Isolates => bench.isolates(),
        Part::Peak { names } => bench.peak(names),
        Part::Jdk { names } => bench.jdk_services(names),
        Part::Libraries { names } => bench.libraries(names),
        Part::Pauses => bench.pauses(),
        Part::Service { minutes } => bench.service(*minutes),
        Part::Truffle(options) => bench.truffle(options),
        Part::WarmUp => bench.warm_up(),
    })
}

struct Bench<'a> {
    arguments: &'a Arguments,
    jdk: Jdk,
    /// The folder that every command runs in.
    work: &'a Path,
}

/// One program's build, with goblet's cache empty and with it filled by the same build.
struct Builds {
    cold: Contender,
    warm: Contender,
    executable: PathBuf,
}

impl Bench<'_> {
    fn hello(&self) -> Result<()> {
        let sources = &self.arguments.sources;
        self.copy(&sources.join("Hello.java"))?;
        self.copy(&sources.join("hello.c"))?;
        let compiled = Command::new("cc").args(["-O2", "-o", "hello-c", "hello.c"]).current_dir(self.work).status();
        if !compiled.is_ok_and(|status| status.success()) {
            return Err("cannot compile hello.c: the comparison with C needs a `cc`".into());
        }
        let mut javac = self.command(self.jdk.tool("javac")).args(["-d", "classes", "Hello.java"]);
        javac.run()?;
        let builds = self.build("hello", &["-cp", "classes", "Hello"], Some(&mut javac))?;

        let mut java = self.command(self.jdk.tool("java")).args(["-cp", "classes", "Hello"]);
        let mut own = self.command(&builds.executable);
        let mut c = self.command(self.work.join("hello-c"));
        checked_race(self.arguments.rounds * START_UPS_PER_ROUND, &mut [&mut java, &mut own, &mut c])?;

        let (time, memory) = (Figure::time, Figure::memory);
        row("Hello world, start to exit", time(&own), &[("`java`", time(&java)), ("C", time(&c))]);
        row("Hello world, memory", memory(&own), &[("`java`", memory(&java))]);
        row("Hello world, file", size(&builds.executable)?, &[]);
        row("Building hello world", time(&builds.warm), &[("`javac`", time(&javac))]);
        row("Building hello world, cold cache", time(&builds.cold), &[("`javac`", time(&javac))]);
        Ok(())
    }

    /// Builds Closure after each of several changes to one class. The last result must equal a first build's.
    fn rebuild_closure(&self) -> Result<Contender> {
        let (cache, build) =
            (self.work.join("cache"), |output| self.goblet("build").map(|it| it.args(["-o", output, "compiler.jar"])));
        let (mut first, mut rebuild) = (build("first")?, build("rebuilt")?);
        first.run()?;
        for round in 0..self.arguments.rounds {
            fs::write(self.work.join("CheckLevel.java"), CHANGED_CLASS.replace("ROUND", &(round + 5).to_string()))?;
            self.command(self.jdk.tool("javac")).args(["-d", "changed", "CheckLevel.java"]).run()?;
            self.command(self.jdk.tool("jar")).args(["-u", "-f", "compiler.jar", "-C", "changed", "com"]).run()?;
            rebuild.run()?;
        }
        first.with_cold_cache(&cache).run()?;
        fs::remove_dir_all(cache)?;
        if digest(File::open(self.work.join("first"))?)? != digest(File::open(self.work.join("rebuilt"))?)? {
            return Err("a rebuild of Closure differs from a first build".into());
        }
        Ok(rebuild)
    }

    fn closure(&self) -> Result<()> {
        let inputs = &self.arguments.inputs;
        let jar = std::path::absolute(inputs.join("google-closure-compiler-java/compiler.jar"))?;
        let native_image = std::path::absolute(inputs.join("google-closure-compiler-linux/compiler"))?;
        self.copy(&inputs.join("lodash/lodash.js"))?;
        self.copy(&jar)?;
        let builds = self.build("closure", &["-jar", "compiler.jar"], None)?;
        let rebuild = self.rebuild_closure()?;
        fs::remove_file(self.work.join("compiler.jar"))?;

        let job = ["--js", "lodash.js", "--warning_level", "QUIET"];
        let mut java = self.command(self.jdk.tool("java")).args([Path::new("-jar"), &jar]).args(job);
        let mut own = self.command(&builds.executable).args(job);
        let mut peer = self.command(&native_image).args(job);
        checked_race(self.arguments.rounds, &mut [&mut java, &mut own, &mut peer])?;

        let (time, memory) = (Figure::time, Figure::memory);
        row("Closure on lodash", time(&own), &[("`java`", time(&java)), ("Native Image", time(&peer))]);
        row("Closure on lodash, memory", memory(&own), &[("`java`", memory(&java)), ("Native Image", memory(&peer))]);
        row("Closure, file", size(&builds.executable)?, &[("Native Image", size(&native_image)?)]);
        row("Building Closure", time(&builds.warm), &[("its lodash run on `java`", time(&java))]);
        row("Building Closure, cold cache", time(&builds.cold), &[("its lodash run on `java`", time(&java))]);
        row("Rebuilding Closure after a change", time(&rebuild), &[("a full build", time(&builds.warm))]);
        row("Building Closure, memory", Figure::Bytes(builds.cold.peak_bytes().max(builds.warm.peak_bytes())), &[]);
        Ok(())
    }

    fn build(&self, name: &str, program: &[&str], peer: Option<&mut Contender>) -> Result<Builds> {
        let cache = self.work.join("cache");
        let build = |output: &Path| self.goblet("build").map(|it| it.args([Path::new("-o"), output]).args(program));
        let (executable, twin) = (self.work.join(name), self.work.join(format!("{name}-cold")));
        let (mut cold, mut warm) =
            (build(&twin)?.with_cold_cache(&cache), build(&executable)?.without_kept_code(&cache));
        race(self.arguments.rounds, &mut [&mut cold, &mut warm].into_iter().chain(peer).collect::<Vec<_>>())?;
        if digest(File::open(&executable)?)? != digest(File::open(&twin)?)? {
            return Err(format!("two builds of {name} differ").into());
        }
        if cache.exists() {
            fs::remove_dir_all(&cache)?;
        }
        Ok(Builds { cold, warm, executable })
    }

    fn command(&self, program: impl AsRef<Path>) -> Contender {
        Contender::new(program, self.work)
    }

    /// One of goblet's commands, with the benchmark's own cache.
    fn goblet(&self, verb: &str) -> Result<Contender> {
        let mut goblet = self.command(std::path::absolute(&self.arguments.goblet)?).args([verb]);
        goblet.command.env("JAVA_HOME", self.jdk.home()).env("XDG_CACHE_HOME", self.work.join("cache"));
        Ok(goblet)
    }

    fn copy(&self, file: &Path) -> Result<()> {
        let copy = self.work.join(file.file_name().unwrap_or_default());
        fs::copy(file, copy).map_err(|error| format!("cannot read `{}`: {error}", file.display()))?;
        Ok(())
    }
}

fn size(file: &Path) -> Result<Figure> {
    Ok(Figure::Bytes(fs::metadata(file)?.len()))
}
