//! Initializes classes during a build, where no run of the program could tell.
//!
//! An initializer runs as a transaction: interpreted, with every heap access shown to [`transaction`]. It may write
//! its own statics and the objects that it made, and read those and what never changes. Anything else rolls it back,
//! and the class is initialized when the executable needs it. [`audit`] lists every exemption.
//!
//! `goblet build --initialization-report FILE` gives the outcome and the reason for each class.
//!
//! - The interpreter's second dispatch table shows heap accesses, calls and loops to an observer
//!   (`vm/src/observer.rs`). So code that is not observed pays nothing.
//! - Nothing moves during a transaction, so an object's address tells which initializer made it.
//! - An initializer writes only to its own statics and objects. So rolling back is zeroing the statics.
//! - A class that another needs commits on its own, because a program could have initialized it first. For the same
//!   reason the other may not read its mutable state. Only the classes of a cycle commit together.
//! - Another class's array can be read only if it was loaded from an array field of one of the JDK's value classes,
//!   from a table of the JDK or the compiler, or from a private field that has the only reference to it and whose nest
//!   only reads it. No field is trusted that reflection may write (`embed/reflective_writes.rs`).
//! - Class loading, linking and reflection's caches run unchecked apart from their arguments, and their effects stay
//!   after a rollback. Access that a module denies rolls the initializer back, since a run may grant it.
//! - A class of the program that has assertions waits, since `-ea` may come at start. So does one that leaves a new
//!   object in a static variable: an image's objects are never collected, which a weak reference would show.
//! - What can still be seen is listed in `docs/compatibility.md`.

mod access;
mod audit;
mod natives;
mod owners;
mod private;
mod reason;
mod state;
mod survey;
mod transaction;

pub(crate) use self::audit::PURE_BOOTSTRAPS;

use std::path::PathBuf;

use classpath::{Error, Result};
use reason::Reason;
use rustc_hash::FxHashSet;
use state::State;
use transaction::Transactions;
use vm::{Class, Env, Link, Loader, Symbol};

use crate::embed::ReflectiveWrites;
use crate::java::{attempt, is_jdk};
use crate::output;

/// Which classes a build initializes. A name is that of a class or of a package with those below it, and the longest
/// one that matches decides.
#[derive(Clone, Debug)]
pub struct InitializationPolicy {
    /// Whether to try the classes that neither list names.
    pub early: bool,
    /// These run without a transaction, as does whatever they initialize. The empty name matches every class.
    pub at_build_time: Vec<String>,
    pub at_run_time: Vec<String>,
    /// Where to list each class that has an initializer, with when that runs and why.
    pub report: Option<PathBuf>,
}

impl Default for InitializationPolicy {
    fn default() -> Self {
        Self { early: true, at_build_time: Vec::new(), at_run_time: Vec::new(), report: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Choice {
    Force,
    Try,
    Wait,
}

impl InitializationPolicy {
    pub(crate) fn choice(&self, class: &str) -> Choice {
        let covers = |name: &&String| {
            name.is_empty() || class.strip_prefix(*name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let longest = |names: &[String]| names.iter().filter(covers).map(String::len).max();
        match (longest(&self.at_build_time), longest(&self.at_run_time)) {
            (None, None) if self.early => Choice::Try,
            (build, run) if build > run => Choice::Force,
            _ => Choice::Wait,
        }
    }
}

/// Why a class was initialized, or was not.
pub(crate) struct Verdict {
    pub(crate) reason: String,
    pub(crate) needs: Option<Link<Class>>,
}

pub(crate) struct Initializer {
    policy: InitializationPolicy,
    state: State,
    /// The classes that the program's part in the build has left initialized.
    adopted: FxHashSet<Link<Class>>,
}

impl Initializer {
    pub(crate) fn new(policy: InitializationPolicy) -> Self {
        Self { policy, state: State::default(), adopted: FxHashSet::default() }
    }

    /// Distrusts the fields that reflection may write.
    pub(crate) fn expect(&mut self, writes: &ReflectiveWrites) {
        self.state.memory.reflective_writes = writes.clone();
    }

    /// Takes over what the program's features have decided.
    pub(crate) fn adopt(&mut self, initialized: &[Link<Class>], at_run_time: &[String]) {
        self.policy.at_run_time.extend_from_slice(at_run_time);
        self.state.tried.extend_from_slice(initialized);
        self.adopted.extend(initialized);
    }

    /// Initializes the classes that the policy names one by one, reachable or not.
    pub(crate) fn force_named(&mut self, env: &mut Env, loader: Link<Loader>) {
        for name in self.policy.at_build_time.clone() {
            if let Some(class) = attempt(env, |env| env.load_class(loader, Symbol::new(name.replace('.', "/")))) {
                self.try_initialize(env, class);
            }
        }
    }

    /// Initializes `class` now if that is invisible or asked for. Otherwise the VM is as if its initializer had not
    /// run.
    pub(crate) fn try_initialize(&mut self, env: &mut Env, class: Link<Class>) -> bool {
        if self.state.is_open(class) {
            Transactions::run(env, &self.policy, &mut self.state, class);
        }
        class.is_initialized() && !jdk::resume::initializes_at_run_time(class)
    }

    /// Why each class that was tried is initialized, or is not.
    pub(crate) fn verdicts(&self) -> impl Iterator<Item = (Link<Class>, Verdict)> {
        let initialized = self.state.outcomes().filter(|(class, reason)| class.is_initialized() && reason.is_none());
        let initialized = initialized.map(|(class, _)| {
            let reason = match self.policy.choice(&class.java_name()) {
                Choice::Force => "the build's options ask for that",
                _ if audit::has_unchecked_initializer(class) => "loading and linking need it",
                _ => "no run could tell",
            };
            (class, Verdict { reason: reason.to_owned(), needs: None })
        });
        let waiting = self.state.reasons.iter().filter(|(class, _)| !class.is_initialized()).map(|(&class, reason)| {
            let needs = if let Reason::Needs(other) = *reason { Some(other) } else { None };
            (class, Verdict { reason: reason.to_string(), needs })
        });
        initialized.chain(waiting)
    }

    /// Fails if the policy could not be followed for the classes of `loader`, and writes the report.
    pub(crate) fn finish(&self, loader: Link<Loader>) -> Result<()> {
        let listed = InitializationPolicy { early: true, ..self.policy.clone() };
        let is_overruled = |class: &Link<Class>| {
            class.is_initialized()
                && !is_jdk(*class)
                && !self.adopted.contains(class)
                && class.initializer.is_some()
                && listed.choice(&class.java_name()) == Choice::Wait
        };
        if let Some(class) = loader.classes.iter().find(is_overruled) {
            let cause = "a class that `--initialize-at-build-time` names initializes it";
            return Err(Error::new(
                format!("cannot initialize `{class}` at run time"),
                cause,
                "take one of the two out of its list",
            ));
        }
        let mut lines = Vec::new();
        for (class, reason) in self.state.outcomes() {
            match reason {
                Some(Reason::Broken(exception)) => {
                    return Err(Error::new(
                        format!("cannot initialize `{class}` at build time"),
                        exception,
                        "take it out of `--initialize-at-build-time`",
                    ));
                }
                Some(reason) if !class.is_initialized() => {
                    lines.push(format!("{class}: at run time, since {reason}\n"))
                }
                _ if class.initializer.is_some() => lines.push(format!("{class}: at build time\n")),
                _ => {}
            }
        }
        let Some(path) = &self.policy.report else { return Ok(()) };
        lines.sort_unstable();
        output::write_file(path, lines.concat().as_bytes(), "--initialization-report")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_name_decides() {
        let names = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        let policy = InitializationPolicy {
            at_build_time: names(&["a", "a.b.C"]),
            at_run_time: names(&["a.b"]),
            ..Default::default()
        };
        assert_eq!(policy.choice("a.A"), Choice::Force);
        assert_eq!(policy.choice("a.b.c.B"), Choice::Wait);
        assert_eq!(policy.choice("a.b.C"), Choice::Force);
        assert_eq!(policy.choice("ab.C"), Choice::Try);
        assert_eq!(InitializationPolicy { early: false, ..policy }.choice("ab.C"), Choice::Wait);
    }
}
