//! Remembers what first led the analysis to each method and class, so that an executable can say why it has them.

use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;
use vm::{Class, Link, Method, world};

/// How a method came to be reachable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum How {
    Entry,
    Startup,
    Training,
    Service,
    Declared,
    /// Any other root.
    #[default]
    Request,
    Call,
    /// Its class got an instance, and some reachable call can select it.
    Instance,
    /// It is a constructor of a class that a literal or a string names.
    Literal,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cause {
    pub(crate) how: How,
    /// The method that was being scanned, which had its own cause before.
    pub(crate) by: Option<Link<Method>>,
}

#[derive(Default)]
pub(crate) struct Causes {
    now: Cause,
    pub(crate) methods: FxHashMap<Link<Method>, Cause>,
    /// The first method that needs each class initialized.
    pub(crate) initializations: FxHashMap<Link<Class>, Link<Method>>,
    /// From each [`Class::number`] on, the method that was being scanned.
    periods: Vec<(u32, Option<Link<Method>>)>,
}

impl Causes {
    /// What follows is for the sake of `method`, or of none.
    pub(super) fn scanning(&mut self, method: Option<Link<Method>>) {
        self.now = Cause { how: method.map_or(How::Request, |_| How::Call), by: method };
        let next_class = world().class_count.load(Relaxed);
        self.periods.pop_if(|&mut (start, _)| start == next_class);
        self.periods.push((next_class, method));
    }

    /// Returns the way that it replaces.
    pub(super) fn reaching_by(&mut self, how: How) -> How {
        std::mem::replace(&mut self.now.how, how)
    }

    pub(super) fn found(&mut self, method: Link<Method>) {
        self.methods.insert(method, self.now);
    }

    pub(super) fn initializes(&mut self, class: Link<Class>) {
        if let Some(method) = self.now.by {
            self.initializations.entry(class).or_insert(method);
        }
    }

    /// The method whose scan loaded `class`.
    pub(crate) fn loader_of(&self, class: Link<Class>) -> Option<Link<Method>> {
        self.periods[..self.periods.partition_point(|&(start, _)| start <= class.number)].last()?.1
    }
}
