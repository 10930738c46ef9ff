//! The rules of rapid type analysis.

use rustc_hash::{FxHashMap, FxHashSet};
use vm::meta::{ClassFlags, Dispatch};
use vm::{Class, Env, Link, Method};

use super::causes::{Causes, How};
use super::objects::Visited;
use super::policy::Policy;
use super::scan::Scan;
use super::types::{self, Types};
use super::worklist::{Distance, Worklist};

/// Tries to initialize a class in the build, and says whether it is initialized.
pub(crate) type Initialize<'a> = dyn FnMut(&mut Env, Link<Class>) -> bool + 'a;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Work<Task> {
    Scan(Link<Method>),
    Task(Task),
}

/// A call that dispatches on its receiver.
#[derive(Clone, Copy)]
struct Selector {
    method: Link<Method>,
    distance: Distance,
    /// The methods that it has reached so far. The more there are, the less likely is each.
    targets: u32,
}

pub(crate) struct Analysis<P: Policy> {
    pub(super) policy: P,
    worklist: Worklist<Work<P::Task>>,
    reachable: Vec<Link<Method>>,
    types: Types,
    /// By the class that the calls name.
    selectors: FxHashMap<Link<Class>, Vec<Selector>>,
    initialized: FxHashSet<Link<Class>>,
    pub(super) objects: Visited,
    pub(crate) causes: Causes,
}

impl<P: Policy + Default> Default for Analysis<P> {
    fn default() -> Self {
        Self::new(P::default())
    }
}

impl<P: Policy> Analysis<P> {
    pub(super) fn new(policy: P) -> Self {
        let (reachable, types, selectors, initialized, objects, causes) = Default::default();
        Self { policy, worklist: Worklist::new(), reachable, types, selectors, initialized, objects, causes }
    }

    /// Adds a method that the program starts with, or that is called where no bytecode shows it.
    pub(crate) fn add_root(&mut self, method: Link<Method>) {
        if method.is_constructor() {
            self.instantiate(method.holder, Distance::ZERO);
        }
        self.reach(method, Distance::ZERO);
    }

    /// Adds a root that runs with this `chance`, on an instance of its own class if it needs one.
    pub(super) fn add_unlikely_root(&mut self, method: Link<Method>, chance: f32) {
        let distance = P::farther(Distance::ZERO, chance);
        if !method.is_static() {
            self.instantiate(method.holder, distance);
        }
        self.reach(method, distance);
    }

    /// Like [`Self::add_root`], with the reason that the executable gives.
    pub(crate) fn add_root_by(&mut self, how: How, method: Link<Method>) {
        let outer = self.causes.reaching_by(how);
        self.add_root(method);
        self.causes.reaching_by(outer);
    }

    /// Like [`Self::add_root`], with the methods that override it in instantiated classes.
    pub(crate) fn add_call(&mut self, method: Link<Method>) {
        self.call(method.holder, method, Distance::ZERO);
        if !method.is_abstract() {
            self.add_root(method);
        }
    }

    /// Adds a class that gets instances where no bytecode shows it.
    pub(crate) fn add_instance(&mut self, class: Link<Class>) {
        self.instantiate(class, Distance::ZERO);
    }

    pub(super) fn add_task(&mut self, task: P::Task) {
        self.worklist.add(Work::Task(task), Distance::ZERO);
    }

    /// Offers the policy once more a method that it refused to enter.
    pub(super) fn retry(&mut self, method: Link<Method>) {
        self.worklist.repeat(Work::Scan(method));
    }

    /// Follows the roots as far as they and the budget lead. `progress` gets the counts of methods scanned and found.
    pub(crate) fn run(&mut self, env: &mut Env, initialize: &mut Initialize, mut progress: impl FnMut(usize, usize)) {
        while let Some((work, distance)) = self.worklist.take(|distance| self.policy.has_budget(distance)) {
            let method = match work {
                Work::Scan(method) => method,
                Work::Task(task) => {
                    P::perform(self, task);
                    continue;
                }
            };
            self.causes.scanning(Some(method));
            if env.scope(|env| Scan { analysis: self, env, initialize, method, distance }.run()) {
                self.reachable.push(method);
                progress(self.reachable.len(), self.worklist.found());
            }
            self.causes.scanning(None);
        }
    }

    /// The reachable methods, nearest first.
    pub(crate) fn reachable(&self) -> &[Link<Method>] {
        &self.reachable
    }

    /// That of the likeliest work which the budget has left undone.
    pub(super) fn frontier(&self) -> Option<Distance> {
        self.worklist.nearest()
    }

    /// Whether a reachable method needs `class` initialized.
    pub(super) fn uses(&self, class: Link<Class>) -> bool {
        self.initialized.contains(&class)
    }

    pub(crate) fn types(&self) -> &Types {
        &self.types
    }

    pub(super) fn reach(&mut self, method: Link<Method>, distance: Distance) {
        let distance = P::distance_of(method, distance);
        if self.policy.covers(method.holder) && self.worklist.add(Work::Scan(method), distance) {
            self.causes.found(method);
        }
    }

    /// Notes a call of `method` on a receiver of type `bound`.
    pub(super) fn call(&mut self, bound: Link<Class>, method: Link<Method>, distance: Distance) {
        let awaits_receiver = P::AWAITS_RECEIVER && !method.is_static() && !method.is_constructor();
        if method.dispatch == Dispatch::Direct && !awaits_receiver || bound.is_array() {
            return self.reach(method, distance);
        }
        let selectors = self.selectors.entry(bound).or_default();
        let position = match selectors.iter().position(|selector| selector.method == method) {
            Some(position) if selectors[position].distance <= distance => return,
            Some(position) => position,
            None => {
                selectors.push(Selector { method, distance, targets: 0 });
                selectors.len() - 1
            }
        };
        let mut selector = Selector { method, distance, targets: 0 };
        for receiver in self.types.instantiated(bound).to_vec() {
            self.dispatch(&mut selector, receiver);
        }
        self.selectors.entry(bound).or_default()[position] = selector;
    }

    fn dispatch(&mut self, selector: &mut Selector, receiver: Link<Class>) {
        if let Some(target) = types::select(receiver, selector.method) {
            selector.targets += 1;
            self.reach(target, P::farther(selector.distance, 1.0 / selector.targets.isqrt() as f32));
        }
    }

    /// Notes an instance of exactly `class`.
    pub(super) fn instantiate(&mut self, class: Link<Class>, distance: Distance) {
        if types::is_concrete(class) {
            self.instantiate_subtype(class, distance);
        }
    }

    /// Notes an instance of `class`, or of an unknown subtype that may inherit any of its methods: a lambda or a proxy
    /// that a run makes.
    pub(super) fn instantiate_subtype(&mut self, class: Link<Class>, distance: Distance) {
        if !self.types.add(class) {
            return;
        }
        let outer = self.causes.reaching_by(How::Instance);
        for supertype in types::supertypes(class) {
            if let Some(mut selectors) = self.selectors.remove(&supertype) {
                selectors.iter_mut().for_each(|selector| self.dispatch(selector, class));
                self.selectors.insert(supertype, selectors);
            }
            P::on_subtype(self, class, supertype, distance);
        }
        P::on_instantiation(self, class);
        self.causes.reaching_by(outer);
    }

    /// Notes that `class` gets initialized, with the supertypes that JVMS 5.5 names. An initializer is reachable unless
    /// the build has run it, or `now` does.
    pub(super) fn initialize(
        &mut self,
        class: Link<Class>,
        distance: Distance,
        now: &mut dyn FnMut(Link<Class>) -> bool,
    ) {
        if !self.policy.covers(class) || !self.initialized.insert(class) {
            return;
        }
        P::on_initialization(self, class);
        let is_per_process = jdk::resume::initializes_at_run_time(class);
        if class.is_initialized() && !is_per_process {
            return;
        }
        self.causes.initializes(class);
        if !class.is_interface() {
            let with_defaults = class.all_interfaces().filter(|it| it.flags.has(ClassFlags::DECLARES_DEFAULTS));
            for supertype in class.superclass.into_iter().chain(with_defaults) {
                self.initialize(supertype, distance, now);
            }
        }
        if let (false, Some(initializer)) = (!is_per_process && now(class), class.initializer) {
            self.reach(initializer, distance);
        }
    }
}
