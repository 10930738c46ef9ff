//! The commands `JFR.*` and the two options, which the library's classes in `jdk.jfr.internal.dcmd` carry out.

use vm::bindings::{
    Constructor, jfr_argument, jfr_check, jfr_command, jfr_configure, jfr_dump, jfr_start, jfr_stop, jfr_view,
};
use vm::{Env, Handle, Kind, Result, Value};

use super::log;
use crate::commands::{Action, Arguments, Command, Parameter, Source};
use crate::library::load_module;

macro_rules! command {
    ($name:literal, $class:ident, $impact:literal, $description:literal) => {
        Command {
            name: $name,
            description: $description,
            impact: $impact,
            is_in_bean: true,
            action: Action::Own {
                run: |env, source, line| {
                    let source = if source == Source::Bean { "mbean" } else { "attach" };
                    execute(env, $class::NEW, source, line, b' ').map(|lines| text(&lines))
                },
                help: |env| {
                    let command = new_command(env, $class::NEW)?;
                    jfr_command::GET_HELP.call(env, command, &[]).map(|help| text(&lines(env, help)))
                },
                parameters: |env| parameters(env, $class::NEW),
            },
        }
    };
}

pub(crate) const COMMANDS: &[Command] = &[
    command!("JFR.check", jfr_check, "Low", "Lists the flight recordings."),
    command!("JFR.dump", jfr_dump, "Low", "Copies what has been recorded to a file."),
    command!("JFR.start", jfr_start, "Medium: It depends on the settings.", "Starts a flight recording."),
    command!("JFR.stop", jfr_stop, "Low", "Stops a flight recording."),
    command!("JFR.view", jfr_view, "Medium", "Shows a table of what has been recorded."),
    Command {
        name: "JFR.configure",
        description: "Shows or changes the options of Flight Recorder.",
        impact: "Low",
        is_in_bean: true,
        action: Action::Parsed(CONFIGURATION, configure_by_command),
    },
];

/// In the order of the library's parameters.
const CONFIGURATION: &[Parameter] = &[
    Parameter::option("repositorypath", "The folder for chunks", "STRING"),
    Parameter::option("dumppath", "The folder for an emergency dump", "STRING"),
    Parameter::option("stackdepth", "The most frames in a stack trace", "INT"),
    Parameter::option("globalbuffercount", "The number of buffers", "INT"),
    Parameter::option("globalbuffersize", "The size of each", "MEMORY SIZE"),
    Parameter::option("thread_buffer_size", "The size of a thread's buffer", "MEMORY SIZE"),
    Parameter::option("memorysize", "What a recording that is not on disk keeps", "MEMORY SIZE"),
    Parameter::option("maxchunksize", "The size at which a chunk ends", "MEMORY SIZE"),
    Parameter::switch("preserve-repository", "Whether chunks stay after the program has ended"),
];

/// The same, as `-XX:FlightRecorderOptions` names them.
const OPTION_NAMES: [&str; CONFIGURATION.len()] = [
    "repository",
    "dumppath",
    "stackdepth",
    "numglobalbuffers",
    "globalbuffersize",
    "threadbuffersize",
    "memorysize",
    "maxchunksize",
    "preserve-repository",
];

/// These choose among HotSpot's ways to do the same, or tune an event that goblet does not have.
const IGNORED_OPTIONS: [&str; 4] = ["retransform", "samplethreads", "sampleprotection", "old-object-queue-size"];

fn new_command<'s>(env: &mut Env<'s>, class: Constructor) -> Result<Handle<'s>> {
    load_module(env, "jdk.jfr")?;
    class.construct(env, &[])
}

fn lines(env: &Env, array: Value) -> Vec<String> {
    let all =
        |array: Handle| (0..array.length()).filter_map(|index| Some(env.string(env.element(array, index)?))).collect();
    array.object().map(all).unwrap_or_default()
}

fn text(lines: &[String]) -> String {
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

fn execute(env: &mut Env, class: Constructor, source: &str, line: &str, delimiter: u8) -> Result<Vec<String>> {
    let command = new_command(env, class)?;
    let arguments = [env.new_string(source)?.into(), env.new_string(line)?.into(), u16::from(delimiter).into()];
    let outcome = jfr_command::EXECUTE.call(env, command, &arguments).map(|output| lines(env, output));
    // `jcmd` prints the library's complaint as if it were the command's output.
    outcome.or_else(|throw| match source {
        "attach" => complaint(env, throw).map(|message| vec![message]),
        _ => Err(throw),
    })
}

fn complaint(env: &Env, throw: vm::Throw) -> Result<String> {
    let exception = env.catch_only(throw, "jdk/jfr/internal/dcmd/DCmdException")?;
    Ok(env.message_of(exception).unwrap_or_default())
}

fn parameters(env: &mut Env, class: Constructor) -> Result<Vec<Parameter>> {
    let command = new_command(env, class)?;
    let Some(all) = jfr_command::GET_ARGUMENT_INFOS.call(env, command, &[])?.object() else { return Ok(Vec::new()) };
    let parameter = |argument| {
        let [name, description, kind, default] =
            [jfr_argument::NAME, jfr_argument::DESCRIPTION, jfr_argument::TYPE, jfr_argument::DEFAULT_VALUE]
                .map(|field| field.get(env, argument).map(|text| env.string(text).into()));
        Parameter {
            name: name.unwrap_or_default(),
            description: description.unwrap_or_default(),
            kind: kind.unwrap_or_default(),
            default,
            is_mandatory: jfr_argument::MANDATORY.get(env, argument),
            is_option: jfr_argument::OPTION.get(env, argument),
            is_multiple: jfr_argument::ALLOW_MULTIPLE.get(env, argument),
        }
    };
    Ok((0..all.length()).filter_map(|index| env.element(all, index)).map(parameter).collect())
}

fn configure_by_command(env: &mut Env, arguments: &Arguments) -> Result<String> {
    let values = std::array::from_fn(|index| arguments.text(&CONFIGURATION[index].name));
    configure(env, values, true).map(|lines| text(&lines))
}

fn configure(env: &mut Env, values: [Option<&str>; CONFIGURATION.len()], is_verbose: bool) -> Result<Vec<String>> {
    const DEFAULT_BUFFERS: (i64, i64) = (20, 512 << 10);
    let command = new_command(env, jfr_configure::NEW)?;
    let [repository, dump, depth, count, size, thread_size, memory, chunk, preserves] = values;
    let mut number = |text: Option<&str>| {
        let parse = |text| jdk::parse_size(text).and_then(|size| i64::try_from(size).ok()).filter(|&size| size > 0);
        let refuse = |text| format!("`{text}` is not a positive number or size, such as `64` or `12m`");
        text.map(|text| parse(text).ok_or_else(|| env.throw("java/lang/IllegalArgumentException", refuse(text))))
            .transpose()
    };
    let (depth, count, size) = (number(depth)?, number(count)?, number(size)?);
    let (thread_size, memory, chunk) = (number(thread_size)?, number(memory)?, number(chunk)?);
    let in_buffers = count.unwrap_or(DEFAULT_BUFFERS.0).saturating_mul(size.unwrap_or(DEFAULT_BUFFERS.1));
    let memory = memory.or(count.or(size).map(|_| in_buffers));

    let mut arguments = vec![Value::from(is_verbose)];
    for path in [repository, dump] {
        arguments.push(path.map(|path| env.new_string(path)).transpose()?.into());
    }
    let depth = (Kind::Int, depth.map(|depth| Value::Int(depth.min(super::natives::MAX_STACK_DEPTH.into()) as i32)));
    let sizes = [count, size, thread_size, memory, chunk].map(|size| (Kind::Long, size.map(Value::Long)));
    let preserves = (Kind::Boolean, preserves.map(|text| Value::from(text != "false")));
    for (kind, value) in [&[depth][..], &sizes, &[preserves]].concat() {
        arguments.push(value.map_or(Ok(None), |value| env.boxed(kind, value))?.into());
    }
    jfr_configure::EXECUTE.call(env, command, &arguments).map(|output| lines(env, output))
}

/// `-XX:FlightRecorderOptions`.
pub(super) fn apply_options(env: &mut Env, list: &str) -> Result<()> {
    let mut values = [None; _];
    for option in list.split(',').filter(|option| !option.is_empty()) {
        let (name, value) = option.split_once('=').unwrap_or((option, "true"));
        match OPTION_NAMES.iter().position(|&known| known == name) {
            Some(index) => values[index] = Some(value.trim_matches(['"', '\''])),
            None if IGNORED_OPTIONS.contains(&name) => {}
            None => {
                let message = format!("there is no option `{name}`, only `{}`", OPTION_NAMES.join("`, `"));
                return Err(env.throw("java/lang/IllegalArgumentException", message));
            }
        }
    }
    configure(env, values, false).map(drop)
}

/// `-XX:StartFlightRecording`.
pub(super) fn start_recording(env: &mut Env, list: &str) -> Result<()> {
    if list == "help" {
        let command = new_command(env, jfr_start::NEW)?;
        let help = jfr_start::GET_STARTUP_HELP.call(env, command, &[])?;
        print!("{}", text(&lines(env, help)));
        std::process::exit(0);
    }
    execute(env, jfr_start::NEW, "internal", list, b',').map(|lines| log::announce(&lines))
}
