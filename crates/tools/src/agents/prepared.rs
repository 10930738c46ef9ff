//! Shows the classes that an image has prepared to an agent which comes after the start.
//!
//! On `java` most of them would be loaded later, and pass through its transformers. Here they are loaded already, and
//! compiled code uses them without a trace. So each that shows no sign of use is passed through at once, as if it were
//! new, and what comes back redefines it. Such a change cannot add a field or a method.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use heap::Collector;
use rustc_hash::FxHashSet;
use vm::meta::{ClassState, LoaderKind};
use vm::thread::stop_the_world;
use vm::{Class, Env, Link, Result, isolate, link, world};

use super::Agent;
use super::transform::Passage;

/// `kinds` is as for [`Passage::pass`].
pub(super) fn show(env: &mut Env, agent: &Arc<Agent>, kinds: [bool; 2]) -> Result<()> {
    let is_watching = kinds.iter().zip(&agent.has_transformers).any(|(&is_asked, has)| is_asked && has.load(Relaxed));
    if !is_watching || !heap::is_immortal(env.mirror(world().primitive(vm::Kind::Int)).get().bits()) {
        return Ok(());
    }
    for class in env.scope(unused) {
        env.scope(|env| {
            let bytes = link::class_file(class);
            let mut passage = Passage::of(env, class, &bytes, true);
            passage.pass(env, std::slice::from_ref(agent), kinds)?;
            let Some(changed) = passage.changed.take() else { return Ok(()) };
            match link::redefine(env, &[(class, &changed)]) {
                Ok(()) => passage.commit(&class.name),
                Err(throw) => eprintln!(
                    "warning: the agent `{}` cannot change `{class}`, which was loaded ahead: {}\n  \
                     hint: name the agent at start, as in `JAVA_TOOL_OPTIONS=-javaagent:{0}`",
                    agent.jar,
                    crate::library::summarize(env, env.catch(throw))
                ),
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// An image's classes are never unloaded.
fn unused(env: &mut Env) -> Vec<Link<Class>> {
    let (mut used, mut instantiated) = (FxHashSet::default(), FxHashSet::default());
    stop_the_world(env, |_, threads| {
        used.extend(threads.iter().flat_map(|thread| thread.activations()).map(|at| at.method.holder));
        isolate().heap.for_each_object(|object| {
            if heap::is_immortal(object.bits()) { &mut instantiated } else { &mut used }.insert(Class::of(object));
        });
    });
    let [used, instantiated]: [FxHashSet<_>; 2] = [used, instantiated]
        .map(|all| all.into_iter().flat_map(|class| class.ancestry().chain(class.all_interfaces())).collect());
    let is_unused = |class: &Link<Class>| {
        // A build initializes the program's classes that it can. The JDK's may be among those that every start uses,
        // unless they are there to have instances and have none.
        let is_jdk = matches!(class.loader.kind, LoaderKind::Boot | LoaderKind::Platform);
        let lacks_instances = class.instance_fields().next().is_some() && !instantiated.contains(class);
        let has_run = is_jdk && !matches!(class.state(), ClassState::Loaded | ClassState::Linked) && !lacks_instances;
        link::is_modifiable(*class) && class.newest.get().is_none() && !has_run && !used.contains(class)
    };
    let prepared = link::all_classes(env).into_iter().filter(|mirror| heap::is_immortal(mirror.get().bits()));
    prepared.map(vm::Handle::as_class).filter(is_unused).collect()
}
