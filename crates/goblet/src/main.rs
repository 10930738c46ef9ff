//! Builds Java programs into native executables, and runs them.
#![cfg_attr(not(test), no_main)]

mod build;
mod build_line;
mod completions;
mod inspect;
mod machine;
mod native_image;
mod process;
mod progress;
mod run;
mod runtimes;
mod source;
mod train;

use std::ffi::OsString;
use std::path::Path;

use clap::{CommandFactory, Parser, Subcommand};
use launcher::java_line::JavaLine;

const HELP: &str = "\
Examples:
  goblet build -o tool -jar tool.jar
  goblet run Hello.java
  goblet inspect ./tool";

#[derive(Parser)]
#[command(name = "goblet", version, about = "Builds Java programs into native executables, and runs them")]
#[command(after_help = HELP)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Build a program into one executable that needs no JDK
    #[command(override_usage = build::USAGE, after_help = build::HELP)]
    Build(Box<build::Arguments>),
    /// Run a program as `java` would
    #[command(override_usage = run::USAGE, after_help = run::HELP)]
    Run,
    /// Make a folder that serves as GRAALVM_HOME, in which this goblet is `native-image`, and `java` if you wish
    #[command(after_help = native_image::home::HELP)]
    Home(native_image::home::Arguments),
    /// Show what is in a class or an executable, or how a method is compiled
    #[command(override_usage = inspect::USAGE, after_help = inspect::HELP)]
    Inspect(Box<inspect::Arguments>),
    /// Print a script that completes goblet's commands in a shell
    #[command(after_help = completions::HELP)]
    Completions { shell: completions::Shell },
}

fn main_status() -> i32 {
    // In a built executable, this runs the program and does not return.
    launcher::start(|| std::env::args_os().collect());
    let Err(error) = dispatch(std::env::args_os().collect()) else { return 0 };
    eprintln!("error: {error}");
    1
}

/// `java`'s options have a syntax of their own, so they are taken out before the rest is parsed.
fn dispatch(mut words: Vec<OsString>) -> classpath::Result<()> {
    let (mut conventions, mut own_jdk) = (None, None);
    let name = words.first().and_then(|program| Path::new(program).file_name());
    if name.is_some_and(|name| name == run::LAUNCHER) {
        own_jdk = native_image::home::around(&words[0]);
        words.splice(..1, ["goblet".into(), "run".into()]);
    } else if name.is_some_and(|name| name == native_image::NAME) {
        let line = words.split_off(1);
        let Some((arguments, given)) = native_image::translate(&words[0], line)? else { return Ok(()) };
        words = [vec!["goblet".into(), "build".into()], arguments].concat();
        conventions = Some(given);
    }
    let asks_for_help = words.get(2).is_none_or(|word| ["--help", "-help", "-h", "-?"].iter().any(|it| word == it));
    let mut java = JavaLine::default();
    match words.get(1).and_then(|word| word.to_str()) {
        Some("run") if !asks_for_help => return run::run(words.split_off(2), own_jdk),
        Some("build") if !asks_for_help => {
            let others = build_line::take_build_options(&mut java, words.split_off(2))?;
            words.extend(others);
        }
        Some("inspect") if !asks_for_help => inspect::respell(&mut words),
        Some("run" | "build" | "inspect") if words.get(2).is_none_or(|word| word != "-h") => {
            words.splice(2.., ["--help".into()]);
        }
        _ => {}
    }
    match CommandLine::parse_from(words).command {
        Command::Build(arguments) => build::build(*arguments, java, conventions),
        Command::Home(arguments) => native_image::home::make(arguments),
        Command::Inspect(arguments) => inspect::inspect(&arguments),
        Command::Completions { shell } => completions::print(shell, CommandLine::command()),
        Command::Run => unreachable!("only its help is parsed"),
    }
}
