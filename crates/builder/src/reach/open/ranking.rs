//! Orders the methods of a prediction by their chance to run early, so that an image can keep the first at hand.
//!
//! A prediction takes all of the program at once, so its own order says little. This is the same analysis once more,
//! over what that has resolved. It runs no Java and changes nothing.

use std::convert::Infallible;

use classfile::{Bci, Instruction};
use rustc_hash::FxHashSet;
use vm::meta::{MethodFlags, Resolved, Use};
use vm::{Class, Env, Field, Kind, Link, Method};

use super::policy::is_exercised;
use super::{Prediction, flow};
use crate::java::is_proxy;
use crate::reach::analysis::Analysis;
use crate::reach::causes::How;
use crate::reach::policy::{Policy, Target};
use crate::reach::scan::Scan;
use crate::reach::worklist::Distance;

/// The chance that a run uses something soon which it only finds by its name.
const BY_NAME: f32 = 1.0 / 16.0;

struct Ranking {
    predicted: FxHashSet<Link<Method>>,
}

impl Prediction {
    /// The reachable methods, the likeliest first.
    pub(crate) fn ranked(&self, env: &mut Env) -> Vec<Link<Method>> {
        let mut ranking = Analysis::new(Ranking { predicted: self.reachable().iter().copied().collect() });
        for &method in self.reachable() {
            let distance = match self.causes.methods[&method].how {
                How::Entry | How::Startup | How::Training => Distance::ZERO,
                How::Service | How::Declared | How::Request => Distance::ZERO.times(BY_NAME),
                How::Call | How::Instance | How::Literal => continue,
            };
            ranking.reach(method, distance);
        }
        ranking.run(env, &mut |_, _| false, |_, _| {});
        let rest = self.reachable().iter().filter(|method| ranking.policy.predicted.contains(method));
        let mut ranked: Vec<_> = ranking.reachable().iter().chain(rest).copied().collect();
        // No bytecode leads to a lambda form or to a proxy's method, and what the build ran lies deep in the JDK.
        let is_form = |method: Link<Method>| method.flags.has(MethodFlags::LAMBDA_FORM);
        ranked.sort_by_cached_key(|&method| !(is_exercised(method) || is_form(method) || is_proxy(method.holder)));
        ranked
    }
}

fn resolved(scan: &Scan<Ranking>, index: u16) -> Link<Resolved> {
    scan.method.holder.part(|class| &class.resolved[usize::from(index)])
}

impl Policy for Ranking {
    type Task = Infallible;

    fn perform(_: &mut Analysis<Self>, task: Infallible) {
        match task {}
    }

    const AWAITS_RECEIVER: bool = false;

    fn covers(&self, _: Link<Class>) -> bool {
        true
    }

    fn farther(from: Distance, chance: f32) -> Distance {
        from.times(chance)
    }

    fn has_budget(&self, _: Distance) -> bool {
        true
    }

    fn enter(scan: &mut Scan<Self>) -> bool {
        scan.analysis.policy.predicted.remove(&scan.method)
    }

    fn follow_implicit(scan: &mut Scan<Self>) {
        if scan.method.is_constructor() {
            scan.analysis.instantiate(scan.method.holder, scan.distance);
        }
    }

    fn paths(scan: &mut Scan<Self>) -> impl Iterator<Item = (Instruction<'static>, f32)> + use<> {
        let method = scan.method.kept_by(vm::meta::Building::get());
        let handlers = method.info.handlers.iter().map(|handler| Bci(handler.target));
        flow::chances(&method.code, handlers, |_| None).into_iter().filter(|&(_, chance)| chance > 0.0)
    }

    fn resolve_class(scan: &mut Scan<Self>, index: u16) -> Option<Link<Class>> {
        resolved(scan, index).class()
    }

    fn resolve_field(scan: &mut Scan<Self>, index: u16, usage: Use) -> Option<Link<Field>> {
        resolved(scan, index).field(usage)
    }

    fn follow_static(scan: &mut Scan<Self>, field: Link<Field>) {
        if field.kind == Kind::Reference
            && let Some(value) = scan.env.field(None, field).object()
        {
            scan.analysis.follow_object(value, scan.distance);
        }
    }

    fn resolve_call(scan: &mut Scan<Self>, index: u16, usage: Use) -> Option<Target> {
        let Some(callee) = resolved(scan, index).method(usage) else {
            Self::follow_call_site(scan, index, 1.0);
            return None;
        };
        Some(Target::of(scan.method.holder, index, usage, callee))
    }

    fn follow_constant(scan: &mut Scan<Self>, index: u16) {
        let constructors = resolved(scan, index).class().into_iter().flat_map(|class| class.methods.values());
        let distance = scan.distance.times(BY_NAME);
        constructors.filter(|it| it.is_constructor()).for_each(|it| scan.analysis.reach(it, distance));
    }

    fn follow_call_site(scan: &mut Scan<Self>, index: u16, _: f32) {
        if let Some((target, appendix)) = resolved(scan, index).call_site() {
            scan.analysis.reach(target, scan.distance);
            scan.analysis.follow_object(scan.env.handle(appendix), scan.distance);
        }
    }
}
