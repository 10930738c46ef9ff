//! Searches the heap for instances and referrers. A full collection comes first, so that only live objects count.

use std::sync::atomic::Ordering::Relaxed;

use heap::{Collector, ObjRef};
use rustc_hash::FxHashMap;
use vm::thread::stop_the_world;
use vm::{Class, Env, Handle, Link};

use crate::debugger::classes;
use crate::debugger::wire::{Error, Outcome};

fn for_each_live<'s>(env: &mut Env<'s>, mut visit: impl FnMut(&Env<'s>, ObjRef)) {
    vm::gc::collect(env);
    stop_the_world(env, |env, _| env.isolate().heap.for_each_object(|object| visit(env, object)));
}

pub(super) fn instance_counts(env: &mut Env, classes: &[Link<Class>]) -> Vec<u64> {
    let mut counts: FxHashMap<_, u64> = classes.iter().map(|&class| (class, 0)).collect();
    for_each_live(env, |_, object| _ = counts.entry(Class::of(object)).and_modify(|count| *count += 1));
    classes.iter().map(|class| counts[class]).collect()
}

/// Zero stands for no limit.
fn limit(most: i32) -> Outcome<usize> {
    usize::try_from(most).map(|most| if most == 0 { usize::MAX } else { most }).map_err(|_| Error::IllegalArgument)
}

pub(super) fn instances<'s>(env: &mut Env<'s>, class: Link<Class>, most: i32) -> Outcome<Vec<Handle<'s>>> {
    let (most, mut found) = (limit(most)?, Vec::new());
    for_each_live(env, |env, object| {
        if Class::of(object) == class && found.len() < most {
            found.push(env.handle(object));
        }
    });
    Ok(found)
}

/// A static field refers from its class.
pub(super) fn referrers<'s>(env: &mut Env<'s>, target: Handle, most: i32) -> Outcome<Vec<Handle<'s>>> {
    let (most, mut found) = (limit(most)?, Vec::new());
    for_each_live(env, |env, object| {
        let mut refers = false;
        object.for_each_reference_slot(|slot| refers |= slot.load(Relaxed) == target.get().bits());
        found.extend(refers.then(|| env.handle(object)));
    });
    for class in classes(env) {
        let statics = found.iter_mut().filter(|it| class.static_references.get() == Some(it.get()));
        statics.for_each(|holder| *holder = env.mirror(class));
    }
    found.truncate(most);
    Ok(found)
}
