//! Predicts what a program will run, and prepares it: loads and links its classes, resolves its constants, links its
//! call sites and initializes what can be initialized unseen.
//!
//! This is rapid type analysis, nearest methods first. All of the program's reachable methods are taken, and the JDK's
//! up to a budget. A miss costs only speed, since the executable can load, interpret and compile.
//!
//! - Whatever fails in the analysis is dropped, and the executable meets that failure itself if it gets there.
//! - The JDK's methods are taken in order of a static estimate of their chance to run. The budget for those grows with
//!   the number of JDK methods that the program calls, so a small program builds quickly.

mod call_sites;
mod causes;
pub(crate) mod closed;
mod fat_jar;
mod flow;
mod objects;
mod reflective;
mod scan;
mod stage;
mod trained;
mod types;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(crate) use causes::{Cause, Causes, How};
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use stage::{entry_points, predict};
pub(crate) use trained::Trained;
pub(crate) use types::Types;
use vm::link::prepared::is_prepared;
use vm::meta::{ClassFlags, Dispatch};
use vm::{Class, Env, Link, Method};

use crate::java::{attempt, is_jdk};

/// The JDK methods that every program gets, and how many more for each one that the program calls itself. Hello world
/// then stays small, and a program that uses a few hundred gets all that they reach.
const BASE_BUDGET: usize = 100;
const BUDGET_PER_ENTRY: usize = 250;

/// The chance of a call that a rehearsal did not make, in a method that it ran.
const UNSEEN: f32 = 1.0 / 16.0;

/// How unlikely a method is to run, on a logarithmic scale: the program's own code is at zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Distance(u32);

impl Distance {
    const PROGRAM: Self = Self(0);
    const STEPS_PER_HALVING: f32 = 8.0;

    /// The distance of what runs with this `chance` once this does. Even a certain call is one step further.
    fn times(self, chance: f32) -> Self {
        // The bits of a float rise with its logarithm, and unlike `log2` they are the same on every machine.
        let halvings = (1.0_f32.to_bits() - chance.to_bits()) as f32 / (1 << 23) as f32;
        Self(self.0 + 1 + (halvings * Self::STEPS_PER_HALVING) as u32)
    }
}

/// Tries to initialize a class now, and says whether it did.
pub(crate) type Initialize<'a> = dyn FnMut(&mut Env, Link<Class>) -> bool + 'a;

/// A call that dispatches on its receiver.
#[derive(Clone, Copy)]
struct Selector {
    method: Link<Method>,
    distance: Distance,
    /// The methods that it has reached so far. The more there are, the less likely is each.
    targets: u32,
}

#[derive(Default)]
pub(crate) struct Analysis {
    /// Ties go to the method that was found first, which makes the order depend on nothing but the program.
    queue: BinaryHeap<Reverse<(Distance, usize)>>,
    found: Vec<Link<Method>>,
    /// The position in `found` and the least distance so far.
    known: FxHashMap<Link<Method>, (usize, Distance)>,
    scanned: FxHashSet<Link<Method>>,
    reachable: Vec<Link<Method>>,
    executed: FxHashSet<Link<Method>>,
    jdk_methods: usize,
    jdk_entries: FxHashSet<Link<Method>>,
    types: Types,
    /// By the class that the calls name.
    selectors: FxHashMap<Link<Class>, Vec<Selector>>,
    initialized: FxHashSet<Link<Class>>,
    objects: objects::Visited,
    trained_classes: FxHashSet<Link<Class>>,
    pub(crate) causes: Causes,
}

impl Analysis {
    /// Adds a method that the program starts with, or that something unseen calls.
    pub(crate) fn add_root(&mut self, method: Link<Method>) {
        if method.is_constructor() {
            self.instantiate(method.holder, Distance::PROGRAM);
        }
        self.reach(method, Distance::PROGRAM);
    }

    /// The same, with the reason that the executable gives for it.
    pub(crate) fn add_root_by(&mut self, how: How, method: Link<Method>) {
        let outer = self.causes.reaching_by(how);
        self.add_root(method);
        self.causes.reaching_by(outer);
    }

    /// Adds a method that something unseen calls, on any receiver that has instances.
    pub(crate) fn add_call(&mut self, method: Link<Method>) {
        self.call(method.holder, method, Distance::PROGRAM);
        if !method.is_abstract() {
            self.add_root(method);
        }
    }

    /// Adds a class whose instances something unseen makes.
    pub(crate) fn add_instance(&mut self, class: Link<Class>) {
        self.instantiate(class, Distance::PROGRAM);
    }

    /// Adds a method that was seen to run, as were its callees. What else it could call is unlikely to matter.
    pub(crate) fn add_executed(&mut self, method: Link<Method>) {
        self.executed.insert(method);
        self.add_root_by(How::Startup, method);
    }

    /// Notes that a training run loaded `class`.
    pub(crate) fn add_trained_class(&mut self, class: Link<Class>) {
        self.trained_classes.insert(class);
    }

    /// A fat jar holds whole frameworks, of which a program uses little. So there only what training loaded counts.
    fn is_beyond_training(&self, class: Link<Class>) -> bool {
        is_prepared(class.loader) && !class.is_hidden() && !self.trained_classes.contains(&class)
    }

    /// Follows the roots as far as they lead. `progress` gets the counts of methods scanned and found.
    pub(crate) fn run(&mut self, env: &mut Env, initialize: &mut Initialize, mut progress: impl FnMut(usize, usize)) {
        while let Some(Reverse((distance, position))) = self.queue.pop() {
            let method = self.found[position];
            let over_budget = self.jdk_methods >= BASE_BUDGET + BUDGET_PER_ENTRY * self.jdk_entries.len();
            if distance > Distance::PROGRAM && over_budget {
                self.queue.push(Reverse((distance, position)));
                return;
            }
            self.causes.scanning(Some(method));
            if self.scanned.insert(method) && attempt(env, |env| env.link_class(method.holder)).is_some() {
                let was_executed = self.executed.contains(&method);
                let distance = if was_executed { distance.times(UNSEEN) } else { distance };
                self.jdk_methods += usize::from(is_jdk(method.holder) && !was_executed);
                self.reachable.push(method);
                env.scope(|env| scan::Scan { analysis: self, env, initialize, method, distance }.run());
                progress(self.reachable.len(), self.found.len());
            }
            self.causes.scanning(None);
        }
    }

    /// The reachable methods, nearest first.
    pub(crate) fn reachable(&self) -> &[Link<Method>] {
        &self.reachable
    }

    /// `first`, then the other reachable methods by class, since a class's methods tend to run together.
    pub(crate) fn in_layout_order(&self, first: &[Link<Method>]) -> Vec<Link<Method>> {
        let mut ranks = FxHashMap::default();
        let mut rest: Vec<_> =
            self.reachable.iter().copied().filter(|method| !self.executed.contains(method)).collect();
        rest.iter().enumerate().for_each(|(rank, method)| _ = ranks.entry(method.holder).or_insert(rank));
        rest.sort_by_key(|method| ranks[&method.holder]);
        [first, &rest].concat()
    }

    pub(crate) fn types(&self) -> &Types {
        &self.types
    }

    fn reach(&mut self, method: Link<Method>, distance: Distance) {
        if self.is_beyond_training(method.holder) {
            return;
        }
        let distance = if is_jdk(method.holder) { distance } else { Distance::PROGRAM };
        let (position, least) = self.known.entry(method).or_insert_with(|| {
            self.found.push(method);
            self.causes.found(method);
            (self.found.len() - 1, Distance(u32::MAX))
        });
        if distance < *least {
            *least = distance;
            self.queue.push(Reverse((distance, *position)));
        }
    }

    /// Notes a call of `method` on a receiver of type `bound`.
    fn call(&mut self, bound: Link<Class>, method: Link<Method>, distance: Distance) {
        if method.dispatch == Dispatch::Direct || bound.is_array() {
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
        if let Some(target) = jit::select(receiver, selector.method) {
            selector.targets += 1;
            self.reach(target, selector.distance.times(1.0 / selector.targets.isqrt() as f32));
        }
    }

    fn instantiate(&mut self, class: Link<Class>, distance: Distance) {
        if class.is_abstract() || class.is_interface() || !self.types.add(class) {
            return;
        }
        let outer = self.causes.reaching_by(How::Instance);
        for supertype in types::supertypes(class) {
            let mut selectors = self.selectors.remove(&supertype).unwrap_or_default();
            selectors.iter_mut().for_each(|selector| self.dispatch(selector, class));
            self.selectors.insert(supertype, selectors);
            // The JDK may call back from code that is past the budget.
            if is_jdk(supertype) && !is_jdk(class) {
                let overridable = supertype.methods.iter().filter(|method| method.dispatch != Dispatch::Direct);
                for target in overridable.filter_map(|&method| jit::select(class, method)) {
                    if !is_jdk(target.holder) {
                        self.reach(target, distance);
                    }
                }
            }
        }
        self.causes.reaching_by(outer);
    }

    /// Notes that `class` gets initialized, now if that is invisible and otherwise when the executable runs.
    fn initialize(&mut self, env: &mut Env, initialize: &mut Initialize, class: Link<Class>, distance: Distance) {
        let later = || jdk::resume::initializes_at_run_time(class);
        if self.is_beyond_training(class) || !self.initialized.insert(class) || (class.is_initialized() && !later()) {
            return;
        }
        self.causes.initializes(class);
        if !class.is_interface() {
            let with_defaults = class.all_interfaces().filter(|it| it.flags.has(ClassFlags::DECLARES_DEFAULTS));
            for supertype in class.superclass.into_iter().chain(with_defaults) {
                self.initialize(env, initialize, supertype, distance);
            }
        }
        if let (false, Some(initializer)) = (!later() && initialize(env, class), class.initializer()) {
            self.reach(initializer, distance);
        }
    }
}

/// Whether compiling a reachable method pays. An initializer runs once, so only its loops do.
pub(crate) fn is_worth_compiling(method: Link<Method>) -> bool {
    method.has_bytecode() && (method.name != "<clinit>" || flow::has_loop(&method.code))
}
