//! The diagnostic commands, which `jcmd` and the `DiagnosticCommand` bean share.
//!
//! Their names, options and output are HotSpot's, since scripts and monitoring tools parse them. A command fails by
//! throwing, which both clients report. To add one, add a row to a table in [`TABLES`].

mod arguments;
pub(crate) mod bean;
pub(crate) mod heap;
mod runtime;
mod threads;

use vm::{Env, Result, Throw};

pub(crate) use self::arguments::{Arguments, Parameter};

const TABLES: &[&[Command]] = &[
    HELP,
    heap::COMMANDS,
    runtime::COMMANDS,
    threads::COMMANDS,
    crate::recorder::COMMANDS,
    crate::remote_management::COMMANDS,
];

pub(crate) struct Command {
    pub(crate) name: &'static str,
    pub(crate) description: &'static str,
    /// How much it disturbs the program: `Low`, `Medium` or `High`, and perhaps a colon and why.
    pub(crate) impact: &'static str,
    /// Whether a client of JMX may run it, which can be on another machine.
    pub(crate) is_in_bean: bool,
    pub(crate) action: Action,
}

pub(crate) enum Action {
    Parsed(&'static [Parameter], fn(&mut Env, &Arguments) -> Result<String>),
    /// Java code reads the rest of the line, and knows the parameters.
    Own {
        run: fn(&mut Env, Source, &str) -> Result<String>,
        help: fn(&mut Env) -> Result<String>,
        parameters: fn(&mut Env) -> Result<Vec<Parameter>>,
    },
}

/// Who asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Attach,
    Bean,
}

const HELP: &[Command] = &[Command {
    name: "help",
    description: "Lists the commands, or explains one.",
    impact: "Low",
    is_in_bean: true,
    action: Action::Parsed(
        &[
            Parameter::positional("command name", "The command to explain", "STRING").optional(),
            Parameter::switch("-all", "Describes each command"),
        ],
        help,
    ),
}];

/// In the order of their names.
fn available(source: Source) -> Vec<&'static Command> {
    let mut all: Vec<_> =
        TABLES.iter().copied().flatten().filter(|it| it.is_in_bean || source != Source::Bean).collect();
    all.sort_by_key(|command| command.name);
    all
}

fn find(source: Source, name: &str) -> Option<&'static Command> {
    available(source).into_iter().find(|command| command.name == name)
}

fn refuse(env: &mut Env, reason: impl std::fmt::Display) -> Throw {
    env.throw("java/lang/IllegalArgumentException", reason)
}

/// Runs the command of each line, and returns all that they print.
pub(crate) fn execute(env: &mut Env, source: Source, script: &str) -> Result<String> {
    let lines = script.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.take_while(|&line| line != "stop").map(|line| env.scope(|env| execute_line(env, source, line))).collect()
}

fn execute_line(env: &mut Env, source: Source, line: &str) -> Result<String> {
    let (name, rest) = line.split_once(' ').unwrap_or((line, ""));
    let command = find(source, name).ok_or_else(|| refuse(env, "Unknown diagnostic command"))?;
    match command.action {
        _ if matches!(rest.trim(), "-h" | "-help" | "--help") => command.explain(env),
        Action::Parsed(parameters, run) => {
            let arguments = Arguments::parse(source, parameters, rest).map_err(|reason| refuse(env, reason))?;
            run(env, &arguments)
        }
        Action::Own { run, .. } => run(env, source, rest),
    }
}

fn help(env: &mut Env, arguments: &Arguments) -> Result<String> {
    let all = available(arguments.source).into_iter();
    Ok(match arguments.text("command name") {
        _ if arguments.is_on("-all") => all.map(|it| format!("{}\n\t{}\n\n", it.name, it.description)).collect(),
        Some(name) => match find(arguments.source, name) {
            Some(command) => command.explain(env)?,
            None => format!("Help unavailable : '{name}' : No such command\n"),
        },
        None => {
            let names: String = all.map(|command| format!("{}\n", command.name)).collect();
            format!("The following commands are available:\n{names}\n`help COMMAND` explains one of them.\n")
        }
    })
}

impl Command {
    fn explain(&self, env: &mut Env) -> Result<String> {
        let syntax = match self.action {
            Action::Parsed(parameters, _) => arguments::syntax(self.name, parameters),
            Action::Own { help, .. } => help(env)?,
        };
        Ok(format!("{}\n{}\n\nImpact: {}\n\n{syntax}", self.name, self.description, self.impact))
    }
}
