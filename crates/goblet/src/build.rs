//! `goblet build`.

use std::path::{Path, PathBuf};

use builder::{BuildOptions, InitializationPolicy, Plan, Product, Program, Progress};
use classpath::{Error, Include, Jar, Jdk, Result};
use jdk::Entry;
use launcher::is_source;
use launcher::java_line::{JavaLine, SEE_HELP};
use target::Architecture;

use crate::native_image::{Built, Conventions, library};
use crate::progress::Display;
use crate::{inspect, machine, runtimes, source, train};

pub(crate) const USAGE: &str = "\
goblet build [OPTIONS] [-jar] APP.jar
       goblet build [OPTIONS] -cp PATH MAIN
       goblet build [OPTIONS] -p PATH -m MODULE[/MAIN]
       goblet build [OPTIONS] Main.java
       goblet build [OPTIONS] --shared [-cp PATH | LIBRARY.jar | Library.java] -o NAME";

pub(crate) const HELP: &str = "\
The options of `java` (-D, -Xmx, -Xss, -ea, --add-modules, --add-opens and so on) are built into the executable.
At run time, GOBLET_OPTS and `java`'s variables add to them, but cannot change the class path or the set of modules.
Every argument goes to the program.
-march=NAME names the oldest processor to run on: x86-64-v2 (the default) or x86-64-v3, armv8-a (the default) or
armv8.1-a, or native.

Examples:
  goblet build Hello.java
  goblet build -o tool -Xmx1g -jar tool.jar
  goblet build --train 'check sample.txt' -jar tool.jar
  goblet build --report tool.html -jar tool.jar
  goblet build -o server -cp 'classes:lib/*' com.example.Server
  goblet build --target aarch64-linux --target-jdk jdk-25-aarch64 -jar tool.jar
  goblet build --shared -o libcalc -cp classes";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A jar, a source file or the main class
    program: Option<String>,
    /// The executable to write [default: named after the program]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The JDK 25 to use, before JAVA_HOME, PATH and the usual folders
    #[arg(long, value_name = "FOLDER")]
    jdk: Option<PathBuf>,
    /// The machine to build for: aarch64-linux or x86_64-linux [default: this one]
    #[arg(long, value_name = "MACHINE", value_parser = machine::parse)]
    target: Option<Architecture>,
    /// A JDK 25 for that machine, whose class library goes into the executable
    #[arg(long, value_name = "FOLDER")]
    target_jdk: Option<PathBuf>,
    /// Users write `-march=`.
    #[arg(long, hide = true, overrides_with = "march")]
    march: Option<String>,
    /// The goblet binary to use as the runtime [default: the goblet-runtime that came with goblet]
    #[arg(long, value_name = "FILE")]
    runtime: Option<PathBuf>,
    /// Link the C library in, so that the executable needs no other file; it cannot load native libraries
    #[arg(long = "static")]
    is_static: bool,
    /// Build a shared library with C headers, which exports the methods that have @CEntryPoint
    #[arg(long, conflicts_with_all = ["is_static", "pie"])]
    shared: bool,
    /// Make the executable position-independent, so that all of it gets random addresses; it starts more slowly
    #[arg(long, conflicts_with_all = ["is_static", "symbols"])]
    pie: bool,
    /// Also embed the files of class-path folders that match, such as 'static/**' or '*.properties' (repeatable)
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,
    /// Trust the certificate authorities of the machine that the executable runs on, instead of the JDK's
    #[arg(long)]
    system_roots: bool,
    /// Add debug information: source lines for gdb, and the names of methods for perf
    #[arg(short = 'g', long)]
    symbols: bool,
    /// Run these initializers now, whatever they do: classes or packages, or all if none is named
    #[arg(long, value_name = "NAMES", value_delimiter = ',', num_args = 0..=1, require_equals = true, default_missing_value = "")]
    initialize_at_build_time: Vec<String>,
    /// Leave the initializers of these classes or packages to the executable
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    initialize_at_run_time: Vec<String>,
    /// Leave all other initializers to the executable, even if running them now would be invisible
    #[arg(long)]
    no_early_initialization: bool,
    /// List when each class is initialized, and why
    #[arg(long, value_name = "FILE")]
    initialization_report: Option<PathBuf>,
    /// Write one web page with the executable's sizes, the stages and what ran at build time
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Run these implementations of org.graalvm.nativeimage.hosted.Feature, and follow GraalVM's conventions
    #[arg(long, value_name = "CLASSES", value_delimiter = ',')]
    features: Vec<String>,
    /// Run the program with these arguments first, and build with what that shows (repeatable)
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    train: Vec<String>,
    /// Build with a profile that -XX:RecordProfile=FILE wrote (repeatable)
    #[arg(long, value_name = "FILE")]
    profile: Vec<PathBuf>,
    /// Keep only the classes and resources that the analysis, training and reachability metadata name
    #[arg(long)]
    closed_world: bool,
    /// Also read reachability metadata from this folder (repeatable)
    #[arg(long, value_name = "FOLDER", requires = "closed_world")]
    metadata: Vec<PathBuf>,
    /// Print only errors and warnings
    #[arg(short, long)]
    quiet: bool,
}

pub(crate) fn build(arguments: Arguments, mut java: JavaLine, conventions: Option<Conventions>) -> Result<()> {
    let usage = |cause: &str| Error::new("cannot tell what to build", cause, SEE_HELP);
    let mut program = match (java.program.take(), arguments.program) {
        (Some(_), Some(extra)) => {
            return Err(usage(&format!("`{extra}` is a second program; arguments belong to the executable")));
        }
        (None, None) if arguments.shared && arguments.output.is_some() => Program::Class(library::NO_MAIN.into()),
        (None, None) if arguments.shared => return Err(usage("a library needs a name: give one with `-o`")),
        (None, None) => return Err(usage("the command names no jar, class, module or source file")),
        (Some(Entry::Jar(path)), None) => Program::Jar(path.into()),
        (Some(Entry::Module(name)), None) => Program::Module(name),
        (Some(Entry::Class(name)), None) => Program::Class(name),
        (None, Some(name)) if name.ends_with(".jar") => Program::Jar(name.into()),
        (None, Some(name)) => Program::Class(name),
    };
    let display = Display::new(arguments.quiet);
    let mut output = arguments.output.unwrap_or_else(|| default_output(&program));
    if arguments.shared {
        output = library::file_for(&output, conventions.is_none());
    }
    check_output(&output)?;
    arguments.report.iter().try_for_each(|path| inspect::check_page(path, "--report"))?;
    let includes = arguments.include.iter().map(|glob| Include::new(glob)).collect::<Result<_>>()?;
    let (architecture, host_jdk) =
        (arguments.target.unwrap_or(target::host::ARCHITECTURE), Jdk::find(arguments.jdk.as_deref())?);
    let jdk = machine::jdk(architecture, arguments.target_jdk.as_deref(), &host_jdk)?;
    java.compiler.image_target = machine::target(architecture, java.compiler.image_target, arguments.march.as_deref())?;
    let mut class_path = Vec::new();
    let compiled = match &program {
        Program::Class(name) if is_source(name) => {
            Some(source::compile_with_api(&host_jdk, Path::new(name), &java, arguments.shared)?)
        }
        _ => None,
    };
    if let Some(compiled) = &compiled {
        class_path.push(compiled.folder().to_owned());
        program = Program::Class(compiled.main_class.clone());
    }
    if let Program::Jar(path) = &program
        && arguments.shared
        && Jar::open(path)?.main_class().is_err()
    {
        (java.options.class_path, program) =
            (Some(path.display().to_string()), Program::Class(library::NO_MAIN.into()));
    }
    let has_main = !matches!(&program, Program::Class(name) if name == library::NO_MAIN);
    let runtime = match (arguments.shared, arguments.pie, arguments.is_static) {
        (true, ..) => runtimes::choose_shared(architecture, arguments.runtime, Product::Library { has_main })?,
        (_, true, _) => runtimes::choose_shared(architecture, arguments.runtime, Product::PositionIndependent)?,
        (.., true) => runtimes::choose_static(architecture, arguments.runtime)?,
        _ => runtimes::choose_dynamic(architecture, arguments.runtime, |message| display.warn(message))?,
    };
    let needs_default =
        compiled.is_none() && matches!(program, Program::Class(_)) && (has_main || java.module_path().is_empty());
    let default = || needs_default.then(|| std::env::var_os("CLASSPATH").unwrap_or_else(|| ".".into()));
    let given = java.options.class_path.clone().map(Into::into).or_else(default);
    class_path.extend(given.iter().flat_map(|path| classpath::expand_class_path(path)));

    let (symbols, module_path) = (arguments.symbols && !arguments.shared, java.module_path());
    if arguments.symbols && arguments.shared {
        display
            .warn("`-g` adds nothing to a library, whose code has no fixed address; `-XX:+PerfMap` names it for perf");
    }
    if !has_main && !module_path.is_empty() {
        java.vm_options.push("--add-modules=ALL-MODULE-PATH".into());
    }
    (java.compiler.for_debugger, java.compiler.for_library) = (symbols, arguments.shared);
    let mut options = BuildOptions {
        jdk,
        host_jdk,
        architecture,
        program,
        class_path,
        replaced_jars: Vec::new(),
        module_path,
        added_by_build: Vec::new(),
        includes,
        named_resources: None,
        vm_options: java.vm_options,
        entry_points: None,
        output,
        symbols,
        system_roots: arguments.system_roots,
    };
    let mut policy = InitializationPolicy {
        early: !arguments.no_early_initialization,
        at_build_time: arguments.initialize_at_build_time,
        at_run_time: arguments.initialize_at_run_time,
        report: arguments.initialization_report,
    };
    let conventions = match conventions {
        None if arguments.shared || !arguments.features.is_empty() => Some(Conventions::default()),
        None => Conventions::for_c_interface(&options)?,
        given => given,
    };
    let applied =
        conventions.map(|it| it.apply(arguments.features, arguments.shared, &mut options, &mut policy, &display));
    let (hosted, pending) = applied.transpose()?.unzip();
    let training = train::gather(&options, &arguments.profile, &arguments.train)?;
    let closed_world = arguments.closed_world.then_some(arguments.metadata);
    let processor = java.compiler.image_target.processor().name;
    let plan = Plan {
        hosted: hosted.flatten(),
        initialization: policy,
        training,
        closed_world,
        compiler: java.compiler,
        runtime,
    };
    let summary = builder::build(&options, plan, &display).inspect_err(|_| display.abandon())?;
    let built = Built { options: &options, processor, summary: &summary, display: &display };
    pending.map_or(Ok(()), |pending| pending.finish(&built)).inspect_err(|_| display.abandon())?;
    display.finish(&options.output, &summary);
    arguments.report.map_or(Ok(()), |path| inspect::write_report(&path, &options.output, &display.stages()))
}

/// A slip of `-o` must not cost the user an input.
fn check_output(output: &Path) -> Result<()> {
    match output.extension().and_then(|extension| extension.to_str()) {
        Some(kind @ ("jar" | "war" | "zip" | "java" | "class")) if output.exists() => Err(Error::new(
            format!("cannot write `{}`", output.display()),
            format!("the executable would replace that .{kind} file"),
            "name another file with `-o`",
        )),
        _ => Ok(()),
    }
}

/// `app` for `lib/app.jar`, and `main` for `Main.java`, `com.example.Main` and `module/com.example.Main`.
fn default_output(program: &Program) -> PathBuf {
    match program {
        Program::Jar(path) if path.extension().is_some() => path.file_stem().unwrap_or_default().into(),
        Program::Jar(path) => Path::new(path.file_name().unwrap_or_default()).with_extension("bin"),
        Program::Class(name) | Program::Module(name) => {
            let name = name.strip_suffix(".java").unwrap_or(name);
            name.rsplit(['.', '/']).next().unwrap_or(name).to_lowercase().into()
        }
    }
}
