//! The commands about the VM as a whole.

use std::cmp::Reverse;

use heap::Collector;
use jdk::{Flag, FlagOrigin, FlagValue, vm_property};
use logging::{CalendarTime, Setting};
use rustc_hash::FxHashMap;
use vm::bindings::{class, class_loader, version_props, vm_support};
use vm::thread::stop_the_world;
use vm::{Class, Env, Known, Link, Loader, Result, isolate};

use super::{Action, Arguments, Command, Parameter, refuse};
use crate::library::call_for_text;

const fn command(
    name: &'static str,
    description: &'static str,
    parameters: &'static [Parameter],
    run: fn(&mut Env, &Arguments) -> Result<String>,
) -> Command {
    Command { name, description, impact: "Low", is_in_bean: true, action: Action::Parsed(parameters, run) }
}

pub(super) const COMMANDS: &[Command] = &[
    command("Compiler.codecache", "Prints how much machine code the JIT holds.", &[], |_, _| Ok(code_cache())),
    command(
        "JVMTI.agent_load",
        "Loads a Java agent.",
        const {
            &[
                Parameter::positional("library path", "The agent's jar", "STRING"),
                Parameter::positional("agent option", "What its agentmain gets", "STRING").optional(),
            ]
        },
        agent_load,
    ),
    Command {
        impact: "High: Depends on Java heap size and content.",
        ..command("VM.classloader_stats", "Counts the classes of each loader.", &[], |env, _| Ok(loaders(env)))
    },
    command("VM.command_line", "Prints the options and the program.", &[], |_, _| Ok(command_line())),
    command("VM.dynlibs", "Prints what is mapped into the process.", &[], |env, _| {
        std::fs::read_to_string("/proc/self/maps").map_err(|error| env.throw("java/io/IOException", error))
    }),
    command(
        "VM.flags",
        "Prints the flags that are not at their defaults.",
        const { &[Parameter::switch("-all", "Prints every flag")] },
        |_, arguments| Ok(if arguments.is_on("-all") { all_flags() } else { chosen_flags() }),
    ),
    command(
        "VM.log",
        "Lists, changes or rotates the outputs of the log.",
        const {
            &[
                Parameter::option("output", "The output to change, by its name or as #NUMBER", "STRING"),
                Parameter::option("output_options", "Its options, as in -Xlog", "STRING"),
                Parameter::option("what", "The tags and levels that it gets", "STRING"),
                Parameter::option("decorators", "What stands before each message", "STRING"),
                Parameter::switch("disable", "Turns all logging off"),
                Parameter::switch("list", "Lists the outputs"),
                Parameter::switch("rotate", "Begins a new file for each output"),
            ]
        },
        configure_log,
    ),
    command(
        "VM.set_flag",
        "Changes a manageable flag.",
        const {
            &[
                Parameter::positional("flag name", "The flag", "STRING"),
                Parameter::positional("string value", "Its new value", "STRING").optional(),
            ]
        },
        |_, it| {
            let outcome = Flag::set(it.or_empty("flag name"), it.or_empty("string value"));
            Ok(outcome.err().map(|reason| reason + "\n").unwrap_or_default())
        },
    ),
    command("VM.system_properties", "Prints the system properties.", &[], |env, _| {
        call_for_text(env, vm_support::SERIALIZE_PROPERTIES, &[])
    }),
    command(
        "VM.uptime",
        "Prints how long the VM has run.",
        const { &[Parameter::switch("-date", "Prints the present time first")] },
        |_, arguments| {
            let date = arguments.is_on("-date").then(|| format!("{}: ", CalendarTime::local()));
            Ok(format!("{}{:.3} s\n", date.unwrap_or_default(), isolate().heap.age().as_secs_f64()))
        },
    ),
    command("VM.version", "Prints the versions of the VM and of the JDK.", &[], version),
];

fn agent_load(env: &mut Env, arguments: &Arguments) -> Result<String> {
    let path = arguments.or_empty("library path");
    if !path.ends_with(".jar") {
        return Err(refuse(env, "goblet loads no agent that is written in C: name a jar"));
    }
    let options = arguments.text("agent option").map(|options| format!("={options}"));
    Ok(crate::agents::load_dynamically(env, &format!("{path}{}", options.unwrap_or_default())))
}

fn code_cache() -> String {
    let vm::Occupancy { now, peak, max } = vm::code::occupancy();
    let [size, used, most, free] = [max, now.used, peak.used, max.saturating_sub(now.used)].map(|bytes| bytes >> 10);
    format!("CodeCache: size={size}Kb used={used}Kb max_used={most}Kb free={free}Kb\n")
}

fn command_line() -> String {
    let options = jdk::options();
    let [command, class_path] =
        ["sun.java.command", "java.class.path"].map(|it| options.property(it).unwrap_or_default());
    let words: String = options.vm_arguments.iter().map(|word| format!("{word} ")).collect();
    let given = if words.is_empty() { words } else { format!("jvm_args: {words}\n") };
    let launcher = vm_property("sun.java.launcher");
    format!(
        "VM Arguments:\n{given}java_command: {command}\njava_class_path (initial): {class_path}\nLauncher Type: {launcher}\n"
    )
}

fn configure_log(env: &mut Env, arguments: &Arguments) -> Result<String> {
    let log = &isolate().config.log;
    let parts = ["what", "output", "decorators", "output_options"].map(|name| arguments.or_empty(name));
    let setting = match parts {
        _ if arguments.is_on("disable") => Some(Setting::parse("disable")),
        ["", "", "", ""] => None,
        [what, output, decorators, options] => Some(Setting::from_parts(what, output, decorators, options)),
    };
    let (mut text, is_idle) = (String::new(), setting.is_none() && !arguments.is_on("rotate"));
    if let Some(setting) = setting.transpose().map_err(|error| refuse(env, error))? {
        env.blocking(|| log.configure(&setting)).map_err(|error| refuse(env, error))?;
        text.extend(setting.idle_selections().map(|it| format!("`{it}` selects nothing that goblet logs\n")));
    }
    if arguments.is_on("rotate") {
        env.blocking(|| log.rotate()).map_err(|error| env.throw("java/io/IOException", error))?;
    }
    Ok(if is_idle || arguments.is_on("list") { text + &log.describe() } else { text })
}

fn chosen_flags() -> String {
    let chosen = Flag::all().into_iter().filter(|flag| flag.origin != FlagOrigin::Default);
    chosen.map(|flag| format!("{flag} ")).collect::<String>() + "\n"
}

fn all_flags() -> String {
    let line = |flag: Flag| {
        let kind = match flag.value {
            FlagValue::Switch(_) => "bool",
            FlagValue::Number(_) => "intx",
            FlagValue::Text(_) => "ccstr",
        };
        let origin = match flag.origin {
            FlagOrigin::Default => "default",
            FlagOrigin::Ergonomic => "ergonomic",
            FlagOrigin::CommandLine => "command line",
            FlagOrigin::Management => "management",
        };
        let access = if flag.is_manageable() { "{manageable}" } else { "{product}" };
        format!("{kind:>9} {:40} = {:30} {access:>20} {{{origin}}}\n", flag.name, flag.value.to_string())
    };
    std::iter::once("[Global flags]\n".to_owned()).chain(Flag::all().into_iter().map(line)).collect()
}

fn version(env: &mut Env, _: &Arguments) -> Result<String> {
    version_props::CLASS.initialize(env)?;
    let library = version_props::VERSION.get(env).map(|version| env.string(version)).unwrap_or_default();
    Ok(format!("{} version {}\nJDK {library}\n", vm_property("java.vm.name"), vm_property("java.vm.version")))
}

/// Hidden classes are in no loader's table, but each class has its `Class` object.
fn loaders(env: &mut Env) -> String {
    let mut rows: Vec<_> = stop_the_world(env, |env, _| {
        let mut counts = FxHashMap::<Link<Loader>, usize>::default();
        isolate().heap.for_each_object(|object| {
            if Class::of(object) == Known::Class.class()
                && let Some(class) = class::METADATA.get(object)
                && class.mirror_root().get() == Some(object)
            {
                *counts.entry(class.loader).or_default() += 1;
            }
        });
        let describe = |(loader, count): (Link<Loader>, usize)| {
            let object = loader.object.get().map(|object| env.handle(object));
            let parent = object.and_then(|object| class_loader::PARENT.get(env, object));
            let [own, parent] = [object, parent].map(|it| it.map_or(0, |it| it.get().offset()));
            let kind = object.map_or("<boot class loader>".to_owned(), |object| object.class().to_string());
            (Reverse(count), format!("{own:#018x}  {parent:#018x}  {count:7}  {kind}\n"))
        };
        counts.into_iter().map(describe).collect()
    });
    rows.sort();
    let classes: usize = rows.iter().map(|(Reverse(count), _)| count).sum();
    let lines: String = rows.iter().map(|(_, line)| line.as_str()).collect();
    format!("{:20}{:20}Classes  Type\n{lines}Total = {:<32}{classes:7}\n", "ClassLoader", "Parent", rows.len())
}
