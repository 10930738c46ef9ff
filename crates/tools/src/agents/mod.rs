//! Java agents, and `java.lang.instrument`.
//!
//! The JDK's `InstrumentationImpl` keeps an agent's transformers and checks its arguments. This module starts agents
//! (here), shows them classes (`transform.rs`, `prepared.rs`) and has that class's natives (`natives.rs`).
//!
//! - An agent lives as long as its VM, and Java knows it by its position in [`Agents`].
//! - No lock of this module is held while Java runs.

mod natives;
mod prepared;
mod transform;

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock, RwLock};

use classpath::{Error, Jar, Manifest};
use jdk::resume::append_to_class_path;
use vm::bindings::instrumentation_impl;
use vm::{Component, Env, Handle, Persistent, Result, Throw, isolate};

pub(crate) use self::natives::NATIVES;
pub(crate) use self::transform::transform_new;

const OPTION: &str = "-javaagent:";
const LAUNCHER_ATTRIBUTE: &str = "Launcher-Agent-Class";

struct Agent {
    jar: String,
    can_retransform: bool,
    instrumentation: OnceLock<Persistent>,
    /// These two are for its transformers that cannot retransform, and for those that can.
    has_transformers: [AtomicBool; 2],
    native_prefixes: Mutex<[Vec<Vec<u8>>; 2]>,
    /// Whether its `premain` or `agentmain` has returned.
    has_started: AtomicBool,
    /// The threads that are in one of its transformers. It does not see the classes that those load.
    busy: Mutex<Vec<usize>>,
}

/// Present once there is an agent.
#[derive(Default)]
struct Agents(RwLock<Vec<Arc<Agent>>>);

impl Component for Agents {}

fn agents() -> Vec<Arc<Agent>> {
    isolate().existing_state::<Agents>().map(|all| all.0.read().unwrap().clone()).unwrap_or_default()
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    CommandLine,
    /// The manifest of the program's jar names it.
    Launcher,
    Attach,
}

impl Occasion {
    fn attribute(self) -> &'static str {
        match self {
            Self::CommandLine => "Premain-Class",
            Self::Launcher => LAUNCHER_ATTRIBUTE,
            Self::Attach => "Agent-Class",
        }
    }
}

/// Whether the main jar of a program names an agent.
pub fn has_launcher_agent(jar: &Jar) -> bool {
    jar.manifest().is_some_and(|manifest| manifest.get(LAUNCHER_ATTRIBUTE).is_some())
}

/// The path and the options in `JAR[=OPTIONS]`.
fn split(text: &str) -> (&str, Option<&str>) {
    text.split_once('=').map_or((text, None), |(jar, options)| (jar, Some(options)))
}

/// Starts the agents of the command line, in its order.
pub(crate) fn start(env: &mut Env) {
    let named = jdk::options().vm_arguments.iter().filter_map(|word| word.strip_prefix(OPTION)).map(split);
    let opened = named.map(|(jar, options)| Ok((AgentJar::open(jar, Occasion::CommandLine)?, options)));
    let opened = opened.collect::<classpath::Result<Vec<_>>>().unwrap_or_else(|error| vm::fatal(&error.to_string()));
    // An agent may need what a later one gives to the boot loader.
    opened.iter().for_each(|(jar, _)| jar.extend_boot_class_path());
    for (jar, options) in opened {
        if let Err(throw) = env.scope(|env| jar.start(env, options)) {
            let (failure, cause) = (format!("cannot start the agent `{}`", jar.path), env.describe(env.catch(throw)));
            vm::fatal(&Error::new(failure, cause, "check its options, or leave it out").to_string());
        }
    }
}

/// Serves a request of attach, and returns the answer that its clients expect.
pub(crate) fn load_dynamically(env: &mut Env, jar_and_options: &str) -> String {
    const BAD_JAR: u8 = 100;
    const FAILED: u8 = 102;
    if jdk::options().switch("EnableDynamicAgentLoading") == Some(false) {
        return "Dynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading to launch target VM.\n"
            .into();
    }
    if jdk::closed_world::is_closed() {
        return "this executable takes no agent: build it without `--closed-world`\n".into();
    }
    let (path, options) = split(jar_and_options);
    let outcome =
        AgentJar::open(path, Occasion::Attach).map_err(|error| (BAD_JAR, error.to_string())).and_then(|jar| {
            jar.extend_boot_class_path();
            env.scope(|env| jar.start(env, options).map_err(|throw| (FAILED, env.describe(env.catch(throw)))))
        });
    let code = outcome.inspect_err(|(_, message)| eprintln!("warning: the agent `{path}` did not start: {message}"));
    format!("return code: {}\n", code.map_or_else(|(code, _)| code, |()| 0))
}

/// Serves the library's launcher. A build leaves the agent to each start of its executable.
fn load_for_launcher(env: &mut Env, path: Handle) -> Result<()> {
    if jdk::options().building {
        return Ok(());
    }
    let opened = AgentJar::open(&env.string(path), Occasion::Launcher);
    let jar = opened.map_err(|error| env.throw("java/lang/InternalError", error))?;
    jar.extend_boot_class_path();
    jar.start(env, Some(""))
}

struct AgentJar {
    path: String,
    /// The jars that a build has embedded for its `Class-Path`.
    neighbours: Vec<String>,
    manifest: Manifest,
    class: String,
    occasion: Occasion,
}

impl AgentJar {
    fn open(path: &str, occasion: Occasion) -> classpath::Result<Self> {
        let mut paths = path.split(|letter| letter == ':' && path.starts_with(jdk::sys::embedded::ROOT));
        let (path, attribute) = (paths.next().unwrap_or_default().to_owned(), occasion.attribute());
        let manifest = jdk::sys::embedded::open_jar(&path)?.manifest().cloned().unwrap_or_default();
        let class = manifest.get(attribute).map(str::trim).filter(|name| !name.is_empty()).ok_or_else(|| {
            let cause = format!("its manifest has no `{attribute}` entry");
            Error::new(format!("cannot use `{path}` as an agent"), cause, "name the agent's own jar")
        })?;
        Ok(Self { class: class.to_owned(), path, neighbours: paths.map(str::to_owned).collect(), manifest, occasion })
    }

    fn allows(&self, attribute: &str) -> bool {
        self.manifest.get(attribute).is_some_and(|value| value.trim().eq_ignore_ascii_case("true"))
    }

    /// As on `java`, an entry that does not exist has no classes.
    fn extend_boot_class_path(&self) {
        for entry in self.manifest.boot_class_path(Path::new(&self.path)) {
            jdk::append_to_boot_class_path(&entry.to_string_lossy());
        }
    }

    fn start(&self, env: &mut Env, options: Option<&str>) -> Result<()> {
        crate::library::load_module(env, "java.instrument")?;
        if self.occasion != Occasion::Launcher {
            [&self.path].into_iter().chain(&self.neighbours).try_for_each(|jar| append_to_class_path(env, jar))?;
        }
        let agent = Arc::new(Agent {
            jar: self.path.clone(),
            can_retransform: self.allows("Can-Retransform-Classes"),
            instrumentation: OnceLock::new(),
            has_transformers: Default::default(),
            native_prefixes: Mutex::default(),
            has_started: false.into(),
            busy: Mutex::default(),
        });
        let position = {
            let mut all = isolate().state::<Agents>().0.write().unwrap();
            all.push(agent.clone());
            all.len() as i64 - 1
        };
        let warns = self.occasion == Occasion::Attach && jdk::options().switch("EnableDynamicAgentLoading").is_none();
        let [redefines, prefixes] = ["Can-Redefine-Classes", "Can-Set-Native-Method-Prefix"].map(|it| self.allows(it));
        let arguments = [position.into(), redefines.into(), prefixes.into(), warns.into()];
        let instrumentation = instrumentation_impl::NEW.construct(env, &arguments)?;
        agent.instrumentation.get_or_init(|| Persistent::new(instrumentation));

        let main = match self.occasion {
            Occasion::CommandLine => instrumentation_impl::CALL_PREMAIN,
            Occasion::Launcher | Occasion::Attach => instrumentation_impl::CALL_AGENTMAIN,
        };
        let options = options.map(|options| env.new_string(options)).transpose()?;
        let arguments = [env.new_string(&self.class)?.into(), options.into()];
        main.call(env, instrumentation, &arguments).map_err(|throw| unwrapped(env, throw))?;
        agent.has_started.store(true, std::sync::atomic::Ordering::Relaxed);
        prepared::show(env, &agent, [true; 2])
    }
}

/// What the agent's own code threw, which reflection has wrapped.
fn unwrapped(env: &mut Env, throw: Throw) -> Throw {
    match env.catch_only(throw, "java/lang/reflect/InvocationTargetException") {
        Ok(wrapper) => env.throw_object(env.cause_of(wrapper).unwrap_or(wrapper)),
        Err(throw) => throw,
    }
}
