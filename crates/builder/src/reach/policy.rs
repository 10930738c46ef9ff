//! What differs between an analysis that predicts and one that must be sound.

use std::hash::Hash;

use classfile::Instruction;
use vm::meta::Use;
use vm::{Class, Field, Link, Method};

use super::analysis::Analysis;
use super::scan::Scan;
use super::worklist::Distance;

/// Where a call instruction leads.
pub(crate) enum Target {
    Direct(Link<Method>),
    /// To what a receiver of this type selects for the method.
    Dispatched(Link<Class>, Link<Method>),
}

impl Target {
    /// For the call of the constant at `index` of `caller`, which has resolved to `callee`.
    pub(super) fn of(caller: Link<Class>, index: u16, usage: Use, callee: Link<Method>) -> Self {
        let bound = caller.named_by(index).filter(|_| matches!(usage, Use::InvokeVirtual | Use::InvokeInterface));
        bound.map_or(Self::Direct(callee), |bound| Self::Dispatched(bound, callee))
    }
}

/// An `index` is that of a constant of the method being scanned. A constant that does not resolve leads nowhere, since
/// its instruction throws in a run too.
pub(crate) trait Policy: Sized {
    /// Work of the policy's own, which shares the worklist with the methods.
    type Task: Copy + Eq + Hash;

    fn perform(analysis: &mut Analysis<Self>, task: Self::Task);

    // What is taken, and in which order.

    /// Whether a call of a final or private method waits for an instance of its class, as a dispatched call does.
    const AWAITS_RECEIVER: bool;

    /// Whether the methods and the initializer of `class` count at all.
    fn covers(&self, class: Link<Class>) -> bool;

    /// The distance of what runs with this `chance` once something at `from` does.
    fn farther(from: Distance, chance: f32) -> Distance;

    /// The distance of `method`, when a call at this one reaches it.
    fn distance_of(_method: Link<Method>, distance: Distance) -> Distance {
        distance
    }

    /// Whether to go on with work at this distance.
    fn has_budget(&self, distance: Distance) -> bool;

    // The steps of a scan, in their order.

    /// Returns whether to scan the method.
    fn enter(scan: &mut Scan<Self>) -> bool;

    /// Follows what the method does beyond its own bytecode.
    fn follow_implicit(scan: &mut Scan<Self>);

    /// The instructions to follow, each with the chance that it runs once the method does.
    fn paths(scan: &mut Scan<Self>) -> impl Iterator<Item = (Instruction<'static>, f32)> + use<Self>;

    fn resolve_class(scan: &mut Scan<Self>, index: u16) -> Option<Link<Class>>;

    /// For an instruction that makes an array of the class at `index`.
    fn resolve_array_of(scan: &mut Scan<Self>, index: u16) {
        Self::resolve_class(scan, index);
    }

    /// The scan needs the result only for a static field.
    fn resolve_field(scan: &mut Scan<Self>, index: u16, usage: Use) -> Option<Link<Field>>;

    /// Follows the value that a static field has in the build.
    fn follow_static(_scan: &mut Scan<Self>, _field: Link<Field>) {}

    /// The policy itself follows a signature-polymorphic call, which has no [`Target`].
    fn resolve_call(scan: &mut Scan<Self>, index: u16, usage: Use) -> Option<Target>;

    /// For `ldc`.
    fn follow_constant(scan: &mut Scan<Self>, index: u16);

    /// For an `invokedynamic` that runs with this `chance`.
    fn follow_call_site(scan: &mut Scan<Self>, index: u16, chance: f32);

    fn leave(_scan: &mut Scan<Self>) {}

    // What the analysis has found. Each comes once for a class.

    fn on_initialization(_analysis: &mut Analysis<Self>, _class: Link<Class>) {}

    fn on_instantiation(_analysis: &mut Analysis<Self>, _class: Link<Class>) {}

    /// An instance of `class` is also one of `supertype`, and the calls that name that have been dispatched to it.
    fn on_subtype(_analysis: &mut Analysis<Self>, _class: Link<Class>, _supertype: Link<Class>, _distance: Distance) {}
}
