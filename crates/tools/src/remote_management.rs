//! JMX connectors, which the JDK's own agent opens and guards: by default with a password and TLS.

use vm::bindings::management_agent;
use vm::{Env, Result};

use crate::commands::{Action, Arguments, Command, Parameter};
use crate::library::{load_module, summarize};

const MODULE: &str = "jdk.management.agent";
const PREFIX: &str = "com.sun.management.";

/// The properties that the agent acts on. Without one of them it would do nothing.
const REQUESTS: [&str; 4] = ["agent.class", "config.file", "jmxremote", "jmxremote.port"];

/// Starts the agent if a property asks for it. If it cannot start, the program does not run.
#[inline]
pub(crate) fn start(env: &mut Env) {
    let asks = |name: &str| name.strip_prefix(PREFIX).is_some_and(|rest| REQUESTS.contains(&rest));
    if jdk::options().properties.iter().any(|(name, _)| asks(name)) {
        start_agent(env);
    }
}

#[cold]
fn start_agent(env: &mut Env) {
    if let Err(throw) = load_module(env, MODULE).and_then(|()| management_agent::START.call(env, &[]).map(drop)) {
        let (cause, hint) = (summarize(env, env.catch(throw)), "check the `com.sun.management` properties");
        eprintln!("error: {}", classpath::Error::new("cannot start the JMX agent", cause, hint));
        jdk::exit(env, 1)
    }
}

/// Only attach has these: a client of JMX must not open further ways in.
const fn command(name: &'static str, description: &'static str, action: Action) -> Command {
    Command { name, description, impact: "Low: No impact", is_in_bean: false, action }
}

pub(crate) const COMMANDS: &[Command] = &[
    command("ManagementAgent.start", "Opens a remote JMX connector.", Action::Parsed(OPTIONS, start_remote)),
    command(
        "ManagementAgent.start_local",
        "Opens a JMX connector for this machine.",
        Action::Parsed(&[], |env, _| call(env, management_agent::START_LOCAL, None)),
    ),
    command(
        "ManagementAgent.status",
        "Lists the JMX connectors.",
        Action::Parsed(&[], |env, _| call(env, management_agent::STATUS, None).map(|status| status + "\n")),
    ),
    command(
        "ManagementAgent.stop",
        "Closes the remote JMX connector.",
        Action::Parsed(&[], |env, _| call(env, management_agent::STOP_REMOTE, None)),
    ),
];

macro_rules! properties {
    ($($name:literal)*) => {
        &[$(Parameter::option($name, concat!("Sets com.sun.management.", $name), "STRING")),*]
    };
}

const OPTIONS: &[Parameter] = properties! {
    "config.file" "jmxremote.host" "jmxremote.port" "jmxremote.rmi.port" "jmxremote.local.port" "jmxremote.ssl"
    "jmxremote.registry.ssl" "jmxremote.authenticate" "jmxremote.password.file" "jmxremote.access.file"
    "jmxremote.login.config" "jmxremote.ssl.enabled.cipher.suites" "jmxremote.ssl.enabled.protocols"
    "jmxremote.ssl.need.client.auth" "jmxremote.ssl.config.file" "jmxremote.autodiscovery" "jdp.port" "jdp.address"
    "jdp.source_addr" "jdp.ttl" "jdp.pause" "jdp.name"
};

fn start_remote(env: &mut Env, arguments: &Arguments) -> Result<String> {
    let given = OPTIONS.iter().filter_map(|it| Some(format!("{PREFIX}{}={}", it.name, arguments.text(&it.name)?)));
    call(env, management_agent::START_REMOTE, Some(&given.collect::<Vec<_>>().join(",")))
}

fn call(env: &mut Env, method: vm::bindings::StaticMethod, argument: Option<&str>) -> Result<String> {
    load_module(env, MODULE)?;
    let argument = argument.map(|text| env.new_string(text).map(Into::into)).transpose()?;
    let result = method.call(env, argument.as_slice())?;
    Ok(if let vm::Value::Object(Some(text)) = result { env.string(text) } else { String::new() })
}
