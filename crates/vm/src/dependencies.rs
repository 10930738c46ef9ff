//! The facts that compiled code relies on without testing them, and the protocol for changing one.
//!
//! Code is registered, and a fact is changed, under one lock. Registration checks that the facts still hold. A change
//! waits until no code depends on the fact, and invalidates what does meanwhile. So once a change can be seen, no frame
//! will act on the old fact: each has been marked, and is deoptimized when its call returns.

use std::sync::Mutex;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::frame::Frame;
use crate::meta::{CompiledMethod, Freed};
use crate::{Class, Component, Env, Handle, HoldsLinks, Link, LinkTable, Method, Result, isolate};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dependency {
    /// See [`Method::is_overridden`].
    NotOverridden(Link<Method>),
    /// See [`Class::has_one_concrete_subtype`].
    OneConcreteSubtype(Link<Class>),
    /// The target of each `java.lang.invoke.CallSite` with this identity hash.
    CallSiteTarget(i32),
}

/// What the VM asks of the JIT, which knows the frame states of its code.
pub trait Deoptimizer: Sync {
    /// Has the thread go on in interpreted frames in place of `frame`, which has called `RuntimeCall::Deoptimize` or is
    /// marked. With `exception`, that is thrown in them. No safepoint may follow. If this throws instead, the frame has
    /// released its monitors and is to be unwound.
    fn deoptimize(&self, env: &mut Env, frame: Frame, exception: Option<Handle>) -> Result<()>;

    /// Returns once no call can enter this code, and every frame that runs it is marked or frozen.
    fn invalidate(&self, env: &mut Env, code: &[Link<CompiledMethod>]);

    /// False once an invalidation of the code has returned.
    fn is_valid(&self, code: Link<CompiledMethod>) -> bool;

    /// Counts the times that frames were marked.
    fn epoch(&self) -> u32;

    /// Whether frames that were frozen in this epoch may have to catch up.
    fn has_marked_since(&self, frozen_at: u32) -> bool;

    /// Marks a frozen frame, if it would have been marked on a stack since the epoch in which it was frozen.
    fn catch_up(&self, frame: Frame, frozen_at: u32);

    /// The thread is at a poll that has fired.
    fn polled(&self, env: &mut Env);

    /// The heap has no room for so many bytes. Returns whether it may have now.
    fn make_room(&self, env: &Env, bytes: usize) -> bool;

    /// Marks the frames that could reuse a test that an arena is open, now that a shared one has been closed.
    fn arena_closed(&self, env: &mut Env);
}

struct Registered(&'static dyn Deoptimizer);

impl Component for Registered {}

pub fn set_deoptimizer(deoptimizer: &'static dyn Deoptimizer) {
    isolate().add_state(Registered(deoptimizer));
}

/// Present once the JIT has started.
pub fn deoptimizer() -> Option<&'static dyn Deoptimizer> {
    isolate().existing_state::<Registered>().map(|registered| registered.0)
}

/// No thread reaches a safepoint while it holds these.
#[derive(Default)]
struct Dependents(LinkTable<Mutex<ByDependency>>);

impl Component for Dependents {}

type ByDependency = FxHashMap<Dependency, Vec<Link<CompiledMethod>>>;

/// Runs `install` while no fact can change, and registers the code that it gives. It must check the facts, and reach no
/// safepoint.
pub fn register<E>(
    dependencies: &[Dependency],
    install: impl FnOnce() -> std::result::Result<Link<CompiledMethod>, E>,
) -> std::result::Result<Link<CompiledMethod>, E> {
    let mut dependents = isolate().state::<Dependents>().0.lock().unwrap();
    let code = install()?;
    dependencies.iter().for_each(|&dependency| dependents.entry(dependency).or_default().push(code));
    Ok(code)
}

/// Runs `apply` once no code depends on the facts that `broken` lists at that moment. Neither may reach a safepoint.
pub fn change<Facts: IntoIterator<Item = Dependency>>(
    env: &mut Env,
    broken: impl Fn(&Env) -> Facts,
    apply: impl FnOnce(&Env),
) {
    let find = |env: &Env, dependents: &mut ByDependency| {
        let facts: SmallVec<[_; 8]> =
            if dependents.is_empty() { SmallVec::new() } else { SmallVec::from_iter(broken(env)) };
        let valid = still_valid(facts.iter().filter_map(|fact| dependents.get(fact)).flatten().copied());
        // Until then the entries stay, so that another thread which changes the same fact waits too.
        if valid.is_empty() {
            facts.iter().for_each(|fact| _ = dependents.remove(fact));
        }
        valid
    };
    once_none_depends(env, find, apply);
}

/// The same once no code has compiled or inlined one of `methods`. That is seldom asked, so all code is searched.
pub fn change_bytecode<T>(env: &mut Env, methods: &FxHashSet<Link<Method>>, apply: impl FnOnce(&Env) -> T) -> T {
    let has_one = |code: &Link<CompiledMethod>| code.methods().any(|method| methods.contains(&method));
    let all = || if methods.is_empty() { Vec::new() } else { crate::code::all() };
    once_none_depends(env, |_, _| still_valid(all().into_iter().filter(has_one)), apply)
}

fn still_valid(code: impl Iterator<Item = Link<CompiledMethod>>) -> Vec<Link<CompiledMethod>> {
    code.filter(|&code| deoptimizer().is_some_and(|it| it.is_valid(code))).collect()
}

fn once_none_depends<T>(
    env: &mut Env,
    find: impl Fn(&Env, &mut ByDependency) -> Vec<Link<CompiledMethod>>,
    apply: impl FnOnce(&Env) -> T,
) -> T {
    loop {
        let mut dependents = isolate().state::<Dependents>().0.lock().unwrap();
        let valid = find(env, &mut dependents);
        if valid.is_empty() {
            return apply(env);
        }
        drop(dependents);
        deoptimizer().expect("some code is valid").invalidate(env, &valid);
    }
}

impl HoldsLinks for ByDependency {
    fn forget(&mut self, freed: &Freed) {
        self.retain(|dependency, dependents| {
            dependents.retain(|&code| !freed.has(code));
            !dependents.is_empty()
                && match *dependency {
                    Dependency::NotOverridden(method) => !freed.has(method),
                    Dependency::OneConcreteSubtype(class) => !freed.has(class),
                    Dependency::CallSiteTarget(_) => true,
                }
        });
    }
}
