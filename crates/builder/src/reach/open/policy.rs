//! The policy of a prediction.

use std::convert::Infallible;
use std::sync::atomic::Ordering::Relaxed;

use classfile::{Bci, Instruction, access};
use rustc_hash::FxHashSet;
use vm::bindings::class_loader;
use vm::link::prepared::is_prepared;
use vm::link::{self, Callee};
use vm::meta::{Constant, Dispatch, Use};
use vm::{Class, Field, Kind, Link, Method};

use super::accessors::Member;
use super::{call_sites, flow, reflective};
use crate::java::{attempt, is_jdk};
use crate::reach::analysis::Analysis;
use crate::reach::causes::How;
use crate::reach::policy::{Policy, Target};
use crate::reach::scan::Scan;
use crate::reach::worklist::Distance;
use crate::requests::declarations::is_class_name;

/// The JDK methods that every program gets, and how many more for each one that the program calls itself. Hello world
/// then stays small, and a program that uses a few hundred gets all that they reach.
const BASE_BUDGET: usize = 100;
const BUDGET_PER_ENTRY: usize = 250;

/// The chance below which a method is not expected to run in a program of few.
const REMOTE: f32 = 1.0 / 32.0;
const FEW_METHODS: usize = 1000;
/// One call can lead to much, as that of `String.format` does. So likelier methods have at least this budget.
const LIKELY_BUDGET: usize = 5000;
/// The chance of a call that a rehearsal did not make, in a method that it ran.
const NOT_REHEARSED: f32 = 1.0 / 16.0;

#[derive(Default)]
pub(crate) struct OpenWorld {
    /// The methods that a rehearsal ran, as it did their callees. What else they could call is unlikely to matter.
    pub(super) rehearsed: FxHashSet<Link<Method>>,
    /// Whether a string that spells the name of a class counts as a use of it. Not where reaching a class runs its
    /// initializer whatever that does, nor where training shows which are used.
    pub(super) follows_strings: bool,
    /// The classes that a training run loaded, if there was one.
    pub(super) trained: Option<FxHashSet<Link<Class>>>,
    /// Those that the program names, other than by using them.
    pub(super) annotation_types: FxHashSet<Link<Class>>,
    /// The members that reflection is expected to use, and the classes whose members it is expected to list.
    pub(super) reflected: Vec<Member>,
    pub(super) listed: Vec<Link<Class>>,
    /// How much of the budget is spent.
    jdk_methods: usize,
    /// The JDK's methods that the program calls.
    pub(super) jdk_entries: FxHashSet<Link<Method>>,
}

/// Whether the build itself has run a method of the JDK. It loads classes, links call sites and reads annotations, and
/// a run does the same for what the build has missed.
pub(super) fn is_exercised(method: Link<Method>) -> bool {
    is_jdk(method.holder) && method.has_bytecode() && method.counter.load(Relaxed) != 0 && method.name != "<clinit>"
}

impl Analysis<OpenWorld> {
    /// The classes whose members reflection is expected to list, with repeats. Of those that only a literal or a string
    /// names, it takes the ones with a constructor among the `near` methods.
    pub(crate) fn reflected_classes(&self, near: &[Link<Method>]) -> Vec<Link<Class>> {
        let near: FxHashSet<_> = near.iter().collect();
        let named = self.policy.reflected.iter().filter_map(|member| match member {
            Member::Method(method) if near.contains(method) => Some(method.holder),
            _ => None,
        });
        self.policy.listed.iter().copied().chain(named).collect()
    }

    /// Whether a run is unlikely to call a method that the budget has left out. The chances of many add up.
    pub(crate) fn is_complete(&self) -> bool {
        let is_remote = |frontier| frontier >= Distance::ZERO.times(REMOTE) && self.reachable().len() <= FEW_METHODS;
        self.frontier().is_none_or(is_remote)
    }

    /// Takes the methods that [the build has run](is_exercised), if the budget has room for them.
    pub(super) fn add_exercised(&mut self) {
        let mut methods: Vec<_> = vm::world().boot_loader().classes.iter().flat_map(|it| it.methods.values()).collect();
        methods.retain(|&method| is_exercised(method));
        methods.sort_unstable_by_key(|method| method.offset());
        methods.into_iter().for_each(|method| self.add_unlikely_root(method, REMOTE));
    }
}

impl OpenWorld {
    pub(super) fn note_annotation_type(&mut self, class: Link<Class>) {
        self.annotation_types.extend((class.access & access::ANNOTATION != 0).then_some(class));
    }
}

impl Policy for OpenWorld {
    type Task = Infallible;

    fn perform(_: &mut Analysis<Self>, task: Infallible) {
        match task {}
    }

    /// A prediction sees only some of the objects that exist.
    const AWAITS_RECEIVER: bool = false;

    /// A fat jar holds whole frameworks, of which a program uses little. Training shows how little.
    fn covers(&self, class: Link<Class>) -> bool {
        !is_prepared(class.loader) || class.is_hidden() || self.trained.as_ref().is_none_or(|it| it.contains(&class))
    }

    fn farther(from: Distance, chance: f32) -> Distance {
        from.times(chance)
    }

    fn distance_of(method: Link<Method>, distance: Distance) -> Distance {
        if is_jdk(method.holder) { distance } else { Distance::ZERO }
    }

    fn has_budget(&self, distance: Distance) -> bool {
        let least = if distance < Distance::ZERO.times(REMOTE) { LIKELY_BUDGET } else { 0 };
        let budget = least.max(BASE_BUDGET + BUDGET_PER_ENTRY * self.jdk_entries.len());
        distance == Distance::ZERO || self.jdk_methods < budget
    }

    fn enter(scan: &mut Scan<Self>) -> bool {
        let holder = scan.method.holder;
        if attempt(scan.env, |env| env.link_class(holder)).is_none() {
            return false;
        }
        match scan.analysis.policy.rehearsed.contains(&scan.method) {
            true => scan.distance = scan.distance.times(NOT_REHEARSED),
            false => scan.analysis.policy.jdk_methods += usize::from(is_jdk(holder)),
        }
        true
    }

    fn follow_implicit(scan: &mut Scan<Self>) {
        reflective::instantiated_by(scan.method).for_each(|name| _ = scan.instance_by_name(name));
    }

    fn paths(scan: &mut Scan<Self>) -> impl Iterator<Item = (Instruction<'static>, f32)> + use<> {
        let method = scan.method.kept_by(vm::meta::Building::get());
        let handlers = method.info.handlers.iter().map(|handler| Bci(handler.target));
        let chances = flow::chances(&method.code, handlers, |index| scan.flag(index));
        chances.into_iter().filter(|&(_, chance)| chance > 0.0)
    }

    fn resolve_class(scan: &mut Scan<Self>, index: u16) -> Option<Link<Class>> {
        attempt(scan.env, |env| link::resolve_class(env, scan.method.holder, index))
    }

    fn resolve_array_of(scan: &mut Scan<Self>, index: u16) {
        if let Some(component) = Self::resolve_class(scan, index) {
            attempt(scan.env, |env| env.array_class(component));
        }
    }

    fn resolve_field(scan: &mut Scan<Self>, index: u16, usage: Use) -> Option<Link<Field>> {
        attempt(scan.env, |env| link::resolve_field(env, scan.method, index, usage))
    }

    fn follow_static(scan: &mut Scan<Self>, field: Link<Field>) {
        if field.kind == Kind::Reference
            && let Some(value) = scan.env.field(None, field).object()
        {
            scan.analysis.follow_object(value, scan.distance);
        }
    }

    fn resolve_call(scan: &mut Scan<Self>, index: u16, usage: Use) -> Option<Target> {
        let holder = scan.method.holder;
        let Callee::Method(callee) = attempt(scan.env, |env| link::resolve_method(env, holder, index, usage))? else {
            scan.link_call_site(index);
            return None;
        };
        if !is_jdk(holder) && is_jdk(callee.holder) {
            scan.analysis.policy.jdk_entries.insert(callee);
        }
        Some(Target::of(holder, index, usage, callee))
    }

    fn follow_constant(scan: &mut Scan<Self>, index: u16) {
        let holder = scan.method.holder;
        match holder.constant(index) {
            Constant::String(text) => {
                attempt(scan.env, |env| link::load_constant(env, holder, index).map(drop));
                let is_wanted = !is_jdk(holder) && scan.analysis.policy.follows_strings;
                if let Some(name) = str::from_utf8(&text).ok().filter(|text| is_wanted && is_class_name(text)) {
                    let name = vm::Symbol::new(name.replace('.', "/"));
                    let class = attempt(scan.env, |env| env.load_class(holder.loader, name));
                    scan.construct_by_name(class);
                }
            }
            Constant::Class(_) => {
                let class = Self::resolve_class(scan, index);
                class.filter(|_| !is_jdk(holder)).inspect(|&class| scan.analysis.policy.note_annotation_type(class));
                scan.construct_by_name(class);
            }
            _ => {}
        }
    }

    fn follow_call_site(scan: &mut Scan<Self>, index: u16, chance: f32) {
        let holder = scan.method.holder;
        if chance <= flow::EXCEPTIONAL && is_jdk(holder) {
            return;
        }
        let Some(prerequisites) = call_sites::prerequisites(scan.env, holder, index) else { return };
        for class in prerequisites {
            scan.initialize(class);
            if !class.is_initialized() {
                return;
            }
        }
        scan.link_call_site(index);
    }

    /// The JDK may call the program back from code that is past the budget.
    fn on_subtype(analysis: &mut Analysis<Self>, class: Link<Class>, supertype: Link<Class>, distance: Distance) {
        if is_jdk(supertype) && !is_jdk(class) {
            let overridable = supertype.methods.iter().filter(|method| method.dispatch != Dispatch::Direct);
            let selected = overridable.filter_map(|&method| jit::select(class, method));
            selected.filter(|target| !is_jdk(target.holder)).for_each(|target| analysis.reach(target, distance));
        }
    }
}

fn constructors(class: Link<Class>) -> impl Iterator<Item = Link<Method>> {
    class.methods.values().filter(|method| method.is_constructor())
}

impl Scan<'_, '_, '_, OpenWorld> {
    /// A program that names one of its classes often makes instances of it by reflection.
    fn construct_by_name(&mut self, class: Option<Link<Class>>) {
        let class = class.filter(|&class| !is_jdk(class) && !class.is_abstract());
        for constructor in class.into_iter().flat_map(constructors) {
            self.analysis.add_root_by(How::Literal, constructor);
            self.analysis.policy.reflected.push(Member::Method(constructor));
        }
    }

    fn instance_by_name(&mut self, name: &str) -> Option<()> {
        let class = attempt(self.env, |env| {
            let platform = class_loader::GET_PLATFORM_CLASS_LOADER.call(env, &[])?;
            env.load_class(link::loader_of(env, platform.object()), vm::Symbol::new(name))
        })?;
        self.initialize(class);
        self.analysis.instantiate(class, self.distance);
        constructors(class).for_each(|it| self.analysis.reach(it, self.distance));
        Some(())
    }

    /// The value of a static `boolean` that will never change.
    fn flag(&mut self, index: u16) -> Option<bool> {
        let is_boolean =
            matches!(self.method.holder.constant(index), Constant::Field(member) if member.descriptor == "Z");
        let field = is_boolean.then(|| self.field(index, Use::GetStatic))??;
        let is_constant =
            field.is_truly_final() && field.holder.is_initialized() && !jdk::resume::is_process_state(field);
        is_constant.then(|| self.env.field(None, field).int() != 0)
    }

    fn link_call_site(&mut self, index: u16) -> Option<()> {
        let holder = self.method.holder;
        attempt(self.env, |env| link::link_call_site(env, holder, index))?;
        let (target, appendix) = holder.resolved[usize::from(index)].call_site()?;
        // The adapters of a call site belong to its caller, so they are no further away.
        let distance = if is_jdk(holder) { self.distance } else { Distance::ZERO };
        self.analysis.reach(target, distance);
        self.analysis.follow_object(self.env.handle(appendix), distance);
        Some(())
    }
}
