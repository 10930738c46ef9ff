//! Passes class files through the agents' transformers, as `Instrumentation.addTransformer` specifies: first those that
//! cannot retransform, then those that can. A retransformation starts again from what lay between the two.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use classfile::ClassFile;
use classfile::descriptor::package_name;
use rustc_hash::FxHashMap;
use vm::bindings::{class, instrumentation_impl, modules};
use vm::{Class, Component, Env, Handle, Link, LinkTable, Loader, NewClass, Result, Symbol, Value, isolate, link};

use super::{Agent, agents};

type ByName = FxHashMap<(Link<Loader>, Vec<u8>), Vec<u8>>;

/// What a retransformation starts from, for each class of which that is not the current file.
#[derive(Default)]
struct Bases(LinkTable<Mutex<ByName>>);

impl Component for Bases {}

fn bases() -> std::sync::MutexGuard<'static, ByName> {
    isolate().state::<Bases>().0.lock().unwrap()
}

/// A class file on its way through the transformers.
pub(super) struct Passage<'a> {
    class: NewClass<'a>,
    redefined: Option<Link<Class>>,
    /// The outcome so far, and the one before the transformers that can retransform, if any of them has changed it.
    pub(super) changed: Option<Vec<u8>>,
    base: Option<Vec<u8>>,
}

impl<'a> Passage<'a> {
    fn new(class: NewClass<'a>, redefined: Option<Link<Class>>) -> Self {
        Self { class, redefined, changed: None, base: None }
    }

    /// For a class that is loaded. With `is_new`, the transformers take it for one that is not.
    pub(super) fn of(env: &Env<'a>, class: Link<Class>, bytes: &'a [u8], is_new: bool) -> Self {
        let protection_domain = class::PROTECTION_DOMAIN.get(env, env.mirror(class));
        let given = NewClass { loader: class.loader, name: Some(class.name), protection_domain, bytes };
        Self::new(given, (!is_new).then_some(class))
    }

    fn bytes(&self) -> &[u8] {
        self.changed.as_deref().unwrap_or(self.class.bytes)
    }

    /// Its named module, if it has one.
    fn module<'s>(&self, env: &Env<'s>) -> Option<Handle<'s>> {
        let package = Symbol::existing(package_name(&self.class.name?))?;
        let module = self.class.loader.find_package(package)?.module();
        module.name.and(module.object.get()).map(|object| env.handle(object))
    }

    /// `kinds` says whether to ask the transformers that cannot retransform, and those that can.
    pub(super) fn pass(&mut self, env: &mut Env, agents: &[Arc<Agent>], kinds: [bool; 2]) -> Result<()> {
        for retransforms in [false, true].into_iter().filter(|&kind| kinds[usize::from(kind)]) {
            for agent in agents.iter().filter(|it| it.has_transformers[usize::from(retransforms)].load(Relaxed)) {
                let Some(changed) = self.ask(env, agent, retransforms)? else { continue };
                if retransforms && self.base.is_none() {
                    self.base = Some(self.bytes().to_vec());
                }
                self.changed = Some(changed);
            }
        }
        // What an agent has put into a module may call the agent's own classes.
        env.scope(|env| match self.module(env).filter(|_| self.changed.is_some()) {
            Some(module) => modules::TRANSFORMED_BY_AGENT.call(env, &[module.into()]).map(drop),
            None => Ok(()),
        })
    }

    fn ask(&self, env: &mut Env, agent: &Agent, retransforms: bool) -> Result<Option<Vec<u8>>> {
        let thread = std::ptr::from_ref(env.thread()).addr();
        {
            let mut busy = agent.busy.lock().unwrap();
            if busy.contains(&thread) {
                return Ok(None);
            }
            busy.push(thread);
        }
        let answer = env.scope(|env| {
            let instrumentation = agent.instrumentation.get().and_then(|it| it.get(env)).expect("it has transformers");
            let arguments: [Value; 7] = [
                self.module(env).into(),
                self.class.loader.object.get().map(|loader| env.handle(loader)).into(),
                self.class.name.map(|name| env.new_string_mutf8(&name)).transpose()?.into(),
                self.redefined.map(|class| env.mirror(class)).into(),
                self.class.protection_domain.into(),
                env.new_primitive_array(self.bytes())?.into(),
                retransforms.into(),
            ];
            let answer = instrumentation_impl::TRANSFORM.call(env, instrumentation, &arguments)?;
            Ok(answer.object().map(|bytes| env.elements(bytes).to_vec()))
        });
        agent.busy.lock().unwrap().retain(|&other| other != thread);
        answer
    }

    /// Notes what the next retransformation starts from.
    pub(super) fn commit(self, name: &[u8]) {
        let key = (self.class.loader, name.to_vec());
        match self.base {
            Some(base) => bases().insert(key, base),
            None => bases().remove(&key),
        };
    }
}

pub(crate) fn transform_new(env: &mut Env, class: NewClass) -> Result<Option<Vec<u8>>> {
    let agents = agents();
    if agents.is_empty() {
        return Ok(None);
    }
    let mut passage = Passage::new(class, None);
    passage.pass(env, &agents, [true; 2])?;
    let Some(changed) = passage.changed.take() else { return Ok(None) };
    // A file that does not parse, or a second one for a name, is about to be refused.
    if let Some(file) = passage.base.is_some().then(|| ClassFile::parse(&changed).ok()).flatten()
        && Symbol::existing(file.name).is_none_or(|name| class.loader.find(name).is_none())
    {
        passage.commit(file.name);
    }
    Ok(Some(changed))
}

pub(super) enum Change {
    Retransform,
    Redefine(Vec<u8>),
}

/// Changes all of the classes or none. The caller keeps them loaded.
pub(super) fn change(env: &mut Env, changes: Vec<(Link<Class>, Change)>) -> Result<()> {
    let start = |(class, change): (Link<Class>, Change)| match change {
        Change::Redefine(bytes) => (class, bytes, [true; 2]),
        Change::Retransform => {
            let base = bases().get(&(class.loader, class.name.to_vec())).cloned();
            (class, base.unwrap_or_else(|| link::class_file(class)), [false, true])
        }
    };
    let (starts, agents): (Vec<_>, _) = (changes.into_iter().map(start).collect(), agents());
    let mut passages = Vec::new();
    for (class, bytes, kinds) in &starts {
        // As on `java`, the classes that verification loads come before the transformers run.
        env.link_class(*class)?;
        let mut passage = Passage::of(env, *class, bytes, false);
        passage.pass(env, &agents, *kinds)?;
        passages.push((*class, passage));
    }
    // Agents retransform many classes that they then leave alone, and each version would take metadata.
    let files = passages.iter().map(|(class, passage)| (*class, passage.bytes()));
    link::redefine(env, &files.filter(|&(class, bytes)| link::class_file(class) != bytes).collect::<Vec<_>>())?;
    passages.into_iter().for_each(|(class, passage)| passage.commit(&class.name));
    Ok(())
}
