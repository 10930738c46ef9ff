//! Chooses the allocations to virtualize, and the block parameters at which objects merge into one.
//!
//! All start out chosen. One is dropped if its uses show that it would be materialized about as often as it is
//! allocated now, or in a `try` block, and then those that depend on it are judged again. The judgment is an estimate
//! that spares most methods a copy of their graph: the copy itself finds out what is possible, and reports the
//! mistakes.
//!
//! In specialized code every allocation is chosen, since most of its uses are on paths that only the copy can fold.

mod estimate;
mod survey;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use self::survey::{allocations, shape_of};
use super::liveness::Liveness;
use super::materialize::{Cost, Place};
use super::objects::{Object, WHOLE, class_of, is_same_slot, number_for};
use crate::ir::{Access, Block, Constant, Graph, Op, Shape, Stamp, Value};
use crate::vm::{ClassId, Vm};

pub(super) struct Candidates<'a> {
    pub(super) graph: &'a Graph,
    vm: &'a dyn Vm,
    liveness: &'a Liveness<'a>,
    /// The allocations, and then the parameters.
    all: Vec<Candidate>,
    indices: FxHashMap<Value, usize>,
    /// For each shape that a parameter has.
    layouts: Vec<Layout>,
}

/// An allocation, or a parameter that one may reach.
struct Candidate {
    value: Value,
    home: Block,
    shape: Shape,
    /// Itself, or one that reaches the parameter.
    allocation: Value,
    /// The least that must be known of a place to materialize it there.
    required: Place,
    /// In reverse postorder, without those that can never make it escape.
    uses: Vec<Use>,
    /// The arguments of a parameter.
    inputs: SmallVec<[Value; 2]>,
    /// The candidates whose verdicts depend on this one's.
    dependents: SmallVec<[usize; 2]>,
    verdict: Verdict,
    /// Whether a parameter also gets real objects.
    is_mixed: bool,
    /// Whether it gets virtual ones at all.
    is_reached: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Real,
    /// It is materialized before a jump passes it.
    Virtual,
    /// It stays virtual even then, because it has no other name after the jump.
    HandedOver,
}

#[derive(Clone, Copy)]
struct Use {
    block: Block,
    place: Place,
    kind: UseKind,
}

#[derive(Clone, Copy, PartialEq)]
enum UseKind {
    Read(Access),
    Write(Access),
    /// It is locked or compared.
    Identity,
    /// It is stored in a field of this object.
    Stored(Value, Access),
    /// It is the argument of this parameter.
    Passed(Value),
    Escape,
}

/// The fields that the merged objects of one shape carry.
struct Layout {
    shape: Shape,
    fields: Vec<Access>,
    /// The loads whose value a real object can give on the edge to a merge, because it never changes.
    final_reads: Vec<Access>,
}

/// The virtual object that a parameter becomes.
#[derive(Clone, Copy)]
pub(super) struct Merged<'a> {
    pub(super) number: u32,
    pub(super) shape: Shape,
    layout: &'a Layout,
}

impl Merged<'_> {
    pub(super) fn accesses(&self) -> impl Iterator<Item = Access> {
        let whole = matches!(self.shape, Shape::Box(_) | Shape::Mixed(_)).then_some(WHOLE);
        whole.into_iter().chain(self.layout.fields.iter().copied())
    }

    /// Whether it can stand for a virtual object.
    pub(super) fn accepts(&self, object: &Object) -> bool {
        [self.shape, self.layout.shape].contains(&object.shape)
            && object.accesses().all(|access| self.accesses().any(|it| is_same_slot(it, access)))
    }

    pub(super) fn final_read(&self, field: Access) -> Option<Access> {
        self.layout.final_reads.iter().copied().find(|&read| is_same_slot(read, field))
    }
}

impl<'a> Candidates<'a> {
    pub(super) fn new(
        graph: &'a Graph,
        vm: &'a dyn Vm,
        liveness: &'a Liveness<'a>,
        allocations: &[(Block, Value)],
    ) -> Self {
        let mut this =
            Self { graph, vm, liveness, all: Vec::new(), indices: FxHashMap::default(), layouts: Vec::new() };
        this.survey(allocations);
        this.settle((0..this.all.len()).rev().collect());
        this
    }

    fn get(&self, value: Value) -> Option<&Candidate> {
        Some(&self.all[*self.indices.get(&value)?])
    }

    fn is_specialized(&self) -> bool {
        self.vm.specialization().is_some()
    }

    fn is_vector(&self, shape: Shape) -> bool {
        matches!(shape, Shape::Box(class) if self.vm.vector_class(class).is_some())
    }

    fn chosen_allocations(&self) -> impl Iterator<Item = &Candidate> {
        self.all.iter().filter(|it| it.value == it.allocation && it.verdict != Verdict::Real)
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.is_specialized() && self.chosen_allocations().next().is_none()
    }

    /// Whether an allocation or a parameter is to become a virtual object.
    pub(super) fn includes(&self, value: Value) -> bool {
        match self.graph[value].op {
            Op::New(_) | Op::NewArray | Op::Box(_) | Op::Borrow if self.is_specialized() => true,
            _ => self.get(value).is_some_and(|it| it.verdict != Verdict::Real && it.is_reached),
        }
    }

    pub(super) fn merged(&self, param: Value) -> Option<Merged<'_>> {
        let candidate = self.get(param).filter(|_| self.includes(param))?;
        let shape = if candidate.is_mixed { Shape::Mixed(class_of(candidate.shape)) } else { candidate.shape };
        Some(Merged { number: number_for(self.graph, param), shape, layout: self.layout(candidate.shape)? })
    }

    /// The node whose position a materialized object takes.
    pub(super) fn allocation_of(&self, value: Value) -> Value {
        self.get(value).map_or(value, |candidate| candidate.allocation)
    }

    fn layout(&self, shape: Shape) -> Option<&Layout> {
        self.layouts.iter().find(|layout| layout.shape == shape)
    }

    /// Whether a mixed object of the class can answer a load.
    pub(super) fn is_final(&self, class: ClassId, read: Access) -> bool {
        self.layout(Shape::Instance(class)).is_some_and(|layout| layout.final_reads.contains(&read))
    }

    /// Given what a copy has materialized: the candidates that it should not have had, and whether it has gained any.
    pub(super) fn review(&self, costs: &FxHashMap<Value, Cost>) -> (Vec<Value>, bool) {
        let cost = |candidate: &Candidate| costs.get(&candidate.value).copied().unwrap_or_default();
        let is_gain = |candidate: &Candidate| cost(candidate).is_gain(self.graph, candidate.home);
        let is_mistake = |it: &&Candidate| {
            let is_vector = self.is_vector(it.shape);
            (is_vector && (cost(it).is_locked_box || cost(it).is_loss(self.graph, it.home)))
                || !self.is_specialized()
                    && (!cost(it).is_allowed(it.required) || (cost(it).is_repeated() && !is_gain(it)))
        };
        (self.all.iter().filter(is_mistake).map(|it| it.value).collect(), self.chosen_allocations().any(is_gain))
    }

    pub(super) fn reject(&mut self, mistakes: &[Value]) {
        let mut work = Vec::new();
        for mistake in mistakes {
            let candidate = &mut self.all[self.indices[mistake]];
            candidate.verdict = Verdict::Real;
            work.extend(&candidate.dependents);
        }
        self.settle(work);
    }

    /// Judges these candidates, and the dependents of each that changes. Verdicts only fall, so that ends.
    fn settle(&mut self, mut work: Vec<usize>) {
        while let Some(index) = work.pop() {
            let (verdict, is_mixed) = self.judge(&self.all[index]);
            let candidate = &mut self.all[index];
            if (verdict, is_mixed) != (candidate.verdict, candidate.is_mixed) {
                (candidate.verdict, candidate.is_mixed) = (verdict, is_mixed);
                work.extend(&candidate.dependents);
            }
        }
        for (index, candidate) in self.all.iter_mut().enumerate() {
            candidate.is_reached = candidate.value == candidate.allocation || matches!(candidate.shape, Shape::Box(_));
            work.extend(candidate.is_reached.then_some(index));
        }
        while let Some(index) = work.pop() {
            let candidate = &self.all[index];
            let params: SmallVec<[_; 2]> = self.merging_jumps(candidate).map(|it| self.indices[&it.1]).collect();
            if candidate.verdict == Verdict::HandedOver {
                work.extend(params.into_iter().filter(|&it| !std::mem::replace(&mut self.all[it].is_reached, true)));
            }
        }
    }

    /// Returns the verdict, and whether the candidate is mixed.
    fn judge(&self, candidate: &Candidate) -> (Verdict, bool) {
        let Some(is_mixed) = self.judge_inputs(candidate).filter(|_| candidate.verdict != Verdict::Real) else {
            return (Verdict::Real, candidate.is_mixed);
        };
        let merges = self.merging_jumps(candidate).next().is_some();
        let is_chosen_anyway = self.is_specialized() && !merges && candidate.value == candidate.allocation;
        let verdict = if is_chosen_anyway || matches!(candidate.shape, Shape::Box(_)) {
            candidate.verdict
        } else if merges && candidate.verdict == Verdict::HandedOver && self.pays(candidate, is_mixed, true) {
            Verdict::HandedOver
        } else if self.pays(candidate, is_mixed, false) {
            Verdict::Virtual
        } else {
            Verdict::Real
        };
        (verdict, is_mixed)
    }

    /// Whether a parameter gets real objects too, or `None` if it gets something that it cannot merge.
    fn judge_inputs(&self, candidate: &Candidate) -> Option<bool> {
        let (graph, class) = (self.graph, class_of(candidate.shape));
        let is_exact = |value: Value| graph[value].stamp == Stamp::exactly(class);
        let mut is_mixed = candidate.is_mixed;
        for &input in &candidate.inputs {
            let source = self.get(input).filter(|it| it.shape == candidate.shape && it.verdict == Verdict::HandedOver);
            is_mixed |= match (source, candidate.shape) {
                (Some(source), _) => source.is_mixed,
                (None, _) if self.is_vector(candidate.shape) && (is_exact(input) || is_exact(candidate.value)) => false,
                // Any other box would be allocated again where the merged one escapes.
                (None, Shape::Box(_)) => match graph.as_constant(input)? {
                    Constant::Object(object) if self.vm.class_of(object) == class => false,
                    _ => return None,
                },
                (None, Shape::Instance(_)) if is_exact(input) || is_exact(candidate.value) => true,
                _ => return None,
            };
        }
        // It takes more code, and a load on each edge.
        (!is_mixed || (graph.is_hot && !self.is_specialized())).then_some(is_mixed)
    }

    /// The blocks that pass the candidate to a parameter that is still chosen, each with that parameter.
    fn merging_jumps(&self, candidate: &Candidate) -> impl Iterator<Item = (Block, Value)> {
        candidate.uses.iter().filter_map(|it| match it.kind {
            UseKind::Passed(param) if self.get(param)?.verdict != Verdict::Real => Some((it.block, param)),
            _ => None,
        })
    }
}
