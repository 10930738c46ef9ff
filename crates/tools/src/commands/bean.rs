//! `com.sun.management.internal.DiagnosticCommandImpl`.

use jdk::new_array_of;
use vm::bindings::{arrays, diagnostic_command_argument_info, diagnostic_command_info};
use vm::{Env, Handle, Known, Natives, Result, Value, natives, nothing};

use super::{Action, Command, Parameter, Source, available, execute, find, refuse};

pub(crate) const NATIVES: &[Natives] = &[natives!(
    "com/sun/management/internal/DiagnosticCommandImpl",
    [
        ("executeDiagnosticCommand", "(Ljava/lang/String;)Ljava/lang/String;", run),
        (
            "getDiagnosticCommandInfo",
            "([Ljava/lang/String;)[Lcom/sun/management/internal/DiagnosticCommandInfo;",
            infos
        ),
        ("getDiagnosticCommands", "()[Ljava/lang/String;", names),
        // The commands never change, so there is nothing to notify of.
        ("setNotificationEnabled", "(Z)V", nothing),
    ]
)];

/// The server has a new bean describe itself only to learn its class, and the bean keeps no more of that than which
/// commands take arguments. So no help is written then, and no module is loaded: for `JFR.*` that would add half to the
/// time that the platform server takes to start.
fn is_being_registered(env: &Env) -> bool {
    env.thread().activations().any(|at| at.method.name == "getNewMBeanClassName" && at.method.holder.loader.is_boot())
}

fn run(env: &mut Env, _: Handle, line: Handle) -> Result<String> {
    if is_being_registered(env) {
        return Ok(String::new());
    }
    let line = env.string(line);
    // A line break in an argument must not run a second command under the first one's name.
    if line.trim_end().contains('\n') {
        return Err(refuse(env, "Invalid syntax"));
    }
    execute(env, Source::Bean, &line)
}

/// A command whose module is missing cannot even be described, and must not hide the others.
fn names<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    let mut commands = available(Source::Bean);
    commands.retain(|command| env.scope(|env| parameters(env, command).map_err(|throw| _ = env.catch(throw)).is_ok()));
    new_array_of(env, Known::String.class(), &commands, |env, command| env.new_string(command.name))
}

fn infos<'s>(env: &mut Env<'s>, _: Handle, names: Handle) -> Result<Handle<'s>> {
    let names: Vec<_> = (0..names.length()).filter_map(|index| Some(env.string(env.element(names, index)?))).collect();
    let class = diagnostic_command_info::CLASS.load(env)?;
    new_array_of(env, class, &names, |env, name| info(env, name))
}

fn parameters(env: &mut Env, command: &Command) -> Result<Vec<Parameter>> {
    match command.action {
        Action::Parsed(parameters, _) => Ok(parameters.to_vec()),
        Action::Own { .. } if is_being_registered(env) => Ok(vec![Parameter::option("any", "", "STRING")]),
        Action::Own { parameters, .. } => parameters(env),
    }
}

fn info<'s>(env: &mut Env<'s>, name: &str) -> Result<Handle<'s>> {
    let command = find(Source::Bean, name).ok_or_else(|| refuse(env, "Unknown diagnostic command"))?;
    let parameters = parameters(env, command)?;
    let mut positions = 0..;
    let placed: Vec<_> = parameters.iter().map(|it| (it, if it.is_option { None } else { positions.next() })).collect();
    let class = diagnostic_command_argument_info::CLASS.load(env)?;
    let array = new_array_of(env, class, &placed, |env, &(it, position)| argument_info(env, it, position))?;
    let list = arrays::AS_LIST.call(env, &[array.into()])?;
    let mut arguments = strings(env, &[command.name, command.description, command.impact].map(Some))?;
    let is_enabled = Value::from(true);
    arguments.extend([is_enabled, list]);
    diagnostic_command_info::NEW.construct(env, &arguments)
}

fn argument_info<'s>(env: &mut Env<'s>, parameter: &Parameter, position: Option<i32>) -> Result<Handle<'s>> {
    let Parameter { name, description, kind, default, is_mandatory, is_option, is_multiple } = parameter;
    let mut arguments = strings(env, &[Some(name), Some(description), Some(kind), default.as_deref()])?;
    arguments.extend([*is_mandatory, *is_option, *is_multiple].map(Value::from));
    arguments.push(position.unwrap_or(-1).into());
    diagnostic_command_argument_info::NEW.construct(env, &arguments)
}

fn strings<'s>(env: &mut Env<'s>, texts: &[Option<&str>]) -> Result<Vec<Value<'s>>> {
    texts.iter().map(|text| Ok(text.map(|text| env.new_string(text)).transpose()?.into())).collect()
}
