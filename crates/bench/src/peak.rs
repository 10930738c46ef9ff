//! Warm speed under `goblet run` and as an untrained executable: on the everyday Java of `Workloads.java`, and on real
//! programs. `Warm.java` does the repeating and the timing.
//!
//! Each contender warms up alone, and then they take turns, so that a change in the machine's speed meets all alike.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf, absolute};
use std::process::{Child, Command, Stdio};

use crate::{Bench, Contender, Result};

/// A main class that takes a workload's name or the folder of inputs.
pub(crate) struct Program {
    pub(crate) name: &'static str,
    /// Among the benchmark's sources. The first holds the main class.
    pub(crate) sources: &'static [&'static str],
    /// A class path entry among the inputs.
    pub(crate) jars: Option<&'static str>,
    /// The modules that it needs, and that are not there by default or that it names no class of.
    pub(crate) modules: Option<&'static str>,
    pub(crate) timing: Timing,
}

#[derive(Clone, Copy)]
pub(crate) struct Timing {
    /// Seconds to warm up for `java`, whose C2 needs this long to work off its queue on two cores, and for goblet.
    pub(crate) warm_seconds: [u32; 2],
    pub(crate) turn_millis: u32,
}

/// A program that is compiled.
pub(crate) struct Compiled<'a> {
    pub(crate) class_path: String,
    pub(crate) main: String,
    pub(crate) modules: Option<&'a str>,
    pub(crate) timing: Timing,
}

impl Compiled<'_> {
    /// The arguments that name it to both `java` and goblet.
    fn launch(&self) -> Vec<&str> {
        add_modules(self.modules).chain(["-cp", &self.class_path, &self.main]).collect()
    }
}

fn add_modules(modules: Option<&str>) -> impl Iterator<Item = &str> {
    modules.into_iter().flat_map(|modules| ["--add-modules", modules])
}

const TURNS: usize = 7;

const EVERYDAY: Program = Program {
    name: "everyday",
    sources: &["Workloads.java"],
    jars: None,
    modules: None,
    timing: Timing { warm_seconds: [2, 2], turn_millis: 150 },
};

const PROGRAMS: &[Program] = &[
    Program {
        name: "closure",
        sources: &["programs/WarmClosure.java"],
        jars: Some("google-closure-compiler-java/compiler.jar"),
        modules: None,
        timing: Timing { warm_seconds: [45, 25], turn_millis: 1000 },
    },
    Program {
        name: "javac",
        sources: &["programs/WarmJavac.java"],
        jars: None,
        modules: Some("jdk.compiler,java.se"),
        timing: Timing { warm_seconds: [120, 40], turn_millis: 1500 },
    },
    Program {
        name: "h2",
        sources: &["programs/WarmH2.java"],
        jars: Some("h2/*"),
        modules: None,
        timing: Timing { warm_seconds: [25, 12], turn_millis: 400 },
    },
    Program {
        name: "jackson",
        sources: &["programs/WarmJackson.java", "../compatibility/Orders.java"],
        jars: Some("picocli/*"),
        modules: None,
        timing: Timing { warm_seconds: [10, 6], turn_millis: 300 },
    },
    Program {
        name: "lucene",
        sources: &["programs/WarmLucene.java"],
        jars: Some("lucene/*"),
        modules: None,
        timing: Timing { warm_seconds: [30, 15], turn_millis: 400 },
    },
    Program {
        name: "spring",
        sources: &["programs/WarmSpring.java", "../compatibility/shop/Shop.java"],
        jars: Some("spring/*"),
        modules: None,
        timing: Timing { warm_seconds: [35, 20], turn_millis: 500 },
    },
];

/// The times under `goblet run` and of the executable, as ratios to `java`'s.
pub(crate) type Ratios = [f64; 2];

impl Bench<'_> {
    /// Measures the workloads that have these names, or all of them.
    pub(crate) fn peak(&self, names: &[String]) -> Result<()> {
        let (listed, everyday) = self.list(&EVERYDAY)?;
        let known: Vec<_> = listed.lines().chain(PROGRAMS.iter().map(|program| program.name)).collect();
        let is_wanted = begin_table(names, &known)?;
        let (mut small, mut real) = (Vec::new(), Vec::new());
        for name in listed.lines().filter(|name| is_wanted(name)) {
            small.push(self.compare(name, &everyday, &[Path::new(name)])?);
        }
        for program in PROGRAMS.iter().filter(|program| is_wanted(program.name)) {
            let inputs = absolute(&self.arguments.inputs)?;
            real.push(self.compare(program.name, &self.compile(program)?, &[&inputs])?);
        }
        if !small.is_empty() && !real.is_empty() {
            print_mean("Geometric mean of the everyday workloads", &small);
            print_mean("Geometric mean of the real programs", &real);
        }
        print_mean("Geometric mean", &[small, real].concat());
        Ok(())
    }

    /// Compiles a program that lists its workloads, and returns the list with it.
    pub(crate) fn list(&self, program: &Program) -> Result<(String, Compiled<'static>)> {
        let compiled = self.compile(program)?;
        Ok((output(&mut self.command(self.jdk.tool("java")).args(compiled.launch()).command)?, compiled))
    }

    fn compile(&self, program: &Program) -> Result<Compiled<'static>> {
        let class_path = self.javac(program.name, program.jars, program.modules, program.sources)?;
        let main = Path::new(program.sources[0]).file_stem().unwrap_or_default().display().to_string();
        Ok(Compiled { class_path, main, modules: program.modules, timing: program.timing })
    }

    /// Compiles some of the benchmark's sources along with `Warm.java`, and returns their class path.
    pub(crate) fn javac(
        &self,
        name: &str,
        jars: Option<&str>,
        modules: Option<&str>,
        files: &[impl AsRef<Path>],
    ) -> Result<String> {
        let (sources, inputs) = (absolute(&self.arguments.sources)?, absolute(&self.arguments.inputs)?);
        let classes = format!("{name}-classes");
        let class_path = match jars {
            Some(jars) => format!("{classes}:{}", inputs.join(jars).display()),
            None => classes.clone(),
        };
        // Spring reads the names of parameters.
        let options = ["-parameters", "-proc:none", "-cp", &class_path, "-d", &classes];
        let files = files.iter().map(AsRef::as_ref).chain([Path::new("Warm.java")]).map(|file| sources.join(file));
        self.command(self.jdk.tool("javac"))
            .args(options)
            .args(add_modules(modules).collect::<Vec<_>>())
            .args(files)
            .run()?;
        Ok(class_path)
    }

    pub(crate) fn executable_of(&self, program: &Compiled) -> PathBuf {
        self.work.join(format!("warm-{}", program.main))
    }

    /// Prints one row.
    pub(crate) fn compare(&self, name: &str, program: &Compiled, arguments: &[&Path]) -> Result<Ratios> {
        let (executable, launch) = (self.executable_of(program), program.launch());
        if !executable.exists() {
            self.goblet("build")?.args([Path::new("-o"), &executable]).args(&launch).run()?;
        }
        let java = self.command(self.jdk.tool("java")).args(["-XX:+UseSerialGC"]).args(&launch);
        let Timing { warm_seconds: [java_seconds, own_seconds], turn_millis } = program.timing;
        let start = |contender: Contender, seconds| Warmed::start(contender.args(arguments).command, seconds);
        let mut contenders = [
            start(java, java_seconds)?,
            start(self.goblet("run")?.args(&launch), own_seconds)?,
            start(self.command(&executable), own_seconds)?,
        ];
        let mut rounds = Vec::new();
        for _ in 0..TURNS {
            let [java, run, built] = contenders.each_mut().map(|contender| contender.repeat(turn_millis));
            let ((expected, micros), own) = (java?, [run?, built?]);
            if let Some((result, _)) = own.iter().find(|own| own.0 != expected) {
                return Err(format!("{name} gives {result} under goblet, and {expected} under `java`").into());
            }
            rounds.push([micros, own[0].1 / micros, own[1].1 / micros]);
        }
        let [micros, run, built] = [0, 1, 2].map(|column| {
            rounds.sort_by(|a, b| a[column].total_cmp(&b[column]));
            rounds[TURNS / 2][column]
        });
        let time = if micros < 10_000.0 { format!("{micros} µs") } else { format!("{:.1} ms", micros / 1000.0) };
        println!("| {name} | {time} | {run:.2} | {built:.2} |");
        Ok([run, built])
    }
}

/// Prints the heading, and returns the test for the workloads that `names` asks for.
pub(crate) fn begin_table<'a>(names: &'a [String], known: &[&str]) -> Result<impl Fn(&str) -> bool + use<'a>> {
    if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
        return Err(format!("there is no workload `{unknown}`: choose among {}", known.join(" ")).into());
    }
    println!("\n| Workload | `java -XX:+UseSerialGC` | `goblet run` | Executable |\n|---|---|---|---|");
    Ok(|name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name))
}

pub(crate) fn print_mean(title: &str, rows: &[Ratios]) {
    let mean = |column: usize| (rows.iter().map(|row| row[column].ln()).sum::<f64>() / rows.len() as f64).exp();
    if !rows.is_empty() {
        println!("| {title} | | {:.2} | {:.2} |", mean(0), mean(1));
    }
}

/// A process that runs `Warm.measure`.
struct Warmed {
    command: Command,
    process: Child,
}

impl Warmed {
    fn start(mut command: Command, seconds: u32) -> Result<Self> {
        let process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::inherit()).spawn()?;
        let mut this = Self { command, process };
        this.repeat(1000 * seconds)?;
        Ok(this)
    }

    /// The workload's result, and the microseconds of one run by the clock.
    fn repeat(&mut self, millis: u32) -> Result<(String, f64)> {
        writeln!(self.process.stdin.as_ref().expect("a pipe"), "{millis}")?;
        // It prints nothing more until it is asked again, so the buffer takes no later line.
        let mut line = String::new();
        BufReader::new(self.process.stdout.as_mut().expect("a pipe")).read_line(&mut line)?;
        let (result, micros) =
            line.trim().split_once(' ').ok_or_else(|| format!("{:?} printed `{line}`", self.command))?;
        Ok((result.to_owned(), micros.parse()?))
    }
}

impl Drop for Warmed {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

pub(crate) fn output(command: &mut Command) -> Result<String> {
    let output = command.stdout(Stdio::piped()).stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("{command:?} ended with {}", output.status).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
