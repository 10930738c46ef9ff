//! `VirtualMachine`.

use rustc_hash::FxHashSet;
use vm::bindings::system;
use vm::meta::Module;
use vm::{Env, Global, Handle, Link};

use crate::debugger::ids::{self, is_prepared, signature, status};
use crate::debugger::wire::{Error, Input, Outcome, Output, out_of_memory};
use crate::debugger::{classes, state, threads};

/// The protocol has the version of the JDK.
const VERSION: i32 = 25;
const ID_SIZE: i32 = 8;

/// In the order of `CapabilitiesNew`, whose other eleven are reserved.
const CAPABILITIES: [(&str, bool); 21] = [
    ("canWatchFieldModification", true),
    ("canWatchFieldAccess", true),
    ("canGetBytecodes", true),
    ("canGetSyntheticAttribute", true),
    ("canGetOwnedMonitorInfo", true),
    ("canGetCurrentContendedMonitor", true),
    ("canGetMonitorInfo", true),
    ("canRedefineClasses", true),
    ("canAddMethod", false),
    ("canUnrestrictedlyRedefineClasses", false),
    ("canPopFrames", true),
    ("canUseInstanceFilters", true),
    ("canGetSourceDebugExtension", true),
    ("canRequestVMDeathEvent", true),
    ("canSetDefaultStratum", true),
    ("canGetInstanceInfo", true),
    ("canRequestMonitorEvents", true),
    ("canGetMonitorFrameInfo", true),
    ("canUseSourceNameFilters", true),
    ("canGetConstantPool", true),
    ("canForceEarlyReturn", true),
];

pub(super) fn virtual_machine(env: &mut Env, number: u8, input: &mut Input, out: &mut Output) -> Outcome {
    match number {
        // Version
        1 => {
            let [version, name] = ["java.version", "java.vm.name"].map(|name| property(env, name));
            let description = format!("Java Debug Wire Protocol version {VERSION}.0\nJVM version {version} ({name})");
            out.string(&description).int(VERSION).int(0).string(&version).string(&name);
        }
        // ClassesBySignature
        2 => {
            let wanted = input.string()?;
            let found = classes(env).into_iter().filter(|&class| is_prepared(class) && signature(class) == wanted);
            out.list(found, |out, class| out.tagged_class(env, class).int(status(class)));
        }
        // AllClasses, AllClassesWithGeneric
        3 | 20 => {
            out.list(classes(env).into_iter().filter(|&class| is_prepared(class)), |out, class| {
                out.tagged_class(env, class).string(&signature(class));
                if number == 20 {
                    out.generic(class.current().info.signature);
                }
                out.int(status(class))
            });
        }
        // AllThreads
        4 => {
            let mut all = threads::platform_threads(env);
            all.extend(state().virtual_threads.values().filter_map(|thread| thread.get(env)));
            out.list(all, |out, thread| out.object(env, thread));
        }
        // TopLevelThreadGroups
        5 => _ = out.count(1).object(env, Global::SystemThreadGroup.get(env)),
        // IDSizes
        7 => _ = (0..5).fold(out, |out, _| out.int(ID_SIZE)),
        // Suspend
        8 => {
            state().change_suspension(env, None, 1);
            threads::settle(env);
        }
        // Resume
        9 => state().change_suspension(env, None, -1),
        // Exit
        10 => {
            let (status, connection) = (input.int()?, state().connection.clone());
            env.blocking(|| connection.map(|connection| connection.send(std::mem::take(out))));
            jdk::exit(env, status)
        }
        // CreateString
        11 => {
            let string = env.new_string(&input.string()?).map_err(|throw| out_of_memory(env, throw))?;
            out.object(env, string);
        }
        // Capabilities, CapabilitiesNew
        12 | 17 => {
            let all = CAPABILITIES.into_iter().map(|(_, has)| has).chain(std::iter::repeat(false));
            all.take(if number == 12 { 7 } else { 32 }).fold(out, Output::boolean);
        }
        // ClassPaths
        13 => {
            let [base, path] = ["user.dir", "java.class.path"].map(|name| property(env, name));
            out.string(&base).list(path.split_terminator(':'), Output::string).count(0);
        }
        // DisposeObjects
        14 => _ = input.list(|input| input.long().and_then(|id| input.int().map(|uses| ids::dispose(id, uses))))?,
        // HoldEvents, ReleaseEvents
        15 | 16 => {
            let mut state = state();
            state.holds_events = number == 15;
            state.publish();
        }
        // RedefineClasses
        18 => {
            let definitions = input.list(|input| Ok((input.class(env)?, input.bytes()?)))?;
            vm::link::redefine(env, &definitions).map_err(|throw| refusal(env, env.catch(throw)))?;
        }
        // SetDefaultStratum. A filter on source names looks at all strata, and nothing else depends on one.
        19 => _ = input.string()?,
        // InstanceCounts
        21 => {
            let classes = input.list(|input| input.class(env))?;
            let counts = super::heap::instance_counts(env, &classes);
            out.list(counts, Output::long);
        }
        // AllModules
        22 => {
            let loaders: FxHashSet<_> = classes(env).into_iter().map(|class| class.loader).collect();
            let of_packages = loaders.iter().flat_map(|loader| loader.packages.iter()).map(|it| it.module());
            let all: FxHashSet<Link<Module>> = of_packages.chain(loaders.iter().map(|it| it.unnamed_module)).collect();
            let objects = all.into_iter().filter_map(|module| module.object.get());
            out.list(objects, |out, module| out.object(env, env.handle(module)));
        }
        _ => return Err(Error::NotImplemented),
    }
    Ok(())
}

/// Reading one takes no lock, which a suspended thread might hold.
fn property(env: &mut Env, name: &str) -> String {
    let value = env.new_string(name).and_then(|name| system::GET_PROPERTY.call(env, &[name.into()]));
    let value = value.map_err(|throw| env.catch(throw)).ok().and_then(|value| value.object());
    value.map(|value| env.string(value)).unwrap_or_default()
}

/// The error for what a redefinition has thrown.
fn refusal(env: &Env, exception: Handle) -> Error {
    const CHANGES: [(&str, Error); 7] = [
        ("add a method", Error::CannotAddMethod),
        ("delete a method", Error::CannotDeleteMethod),
        ("the schema", Error::CannotChangeSchema),
        ("superclass or interfaces", Error::CannotChangeHierarchy),
        ("class modifiers", Error::CannotChangeClassModifiers),
        ("method modifiers", Error::CannotChangeMethodModifiers),
        ("NestHost", Error::CannotChangeClassAttribute),
    ];
    let message = env.message_of(exception).unwrap_or_default();
    match exception.class().name.bytes() {
        b"java/lang/UnsupportedOperationException" => {
            CHANGES.into_iter().find(|(words, _)| message.contains(words)).map_or(Error::InvalidClass, |it| it.1)
        }
        b"java/lang/NoClassDefFoundError" if message.contains("names don't match") => Error::NamesDontMatch,
        b"java/lang/UnsupportedClassVersionError" => Error::UnsupportedVersion,
        b"java/lang/ClassFormatError" => Error::InvalidClassFormat,
        b"java/lang/ClassCircularityError" => Error::CircularClassDefinition,
        b"java/lang/OutOfMemoryError" => Error::OutOfMemory,
        _ => Error::FailsVerification,
    }
}
