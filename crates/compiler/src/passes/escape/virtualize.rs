//! One attempt at the copy: does to virtual objects what each node would do to real ones.

use rustc_hash::FxHashMap;

use super::candidates::{Candidates, shape_of};
use super::liveness::Liveness;
use super::materialize::{Materializer, Place};
use super::merges::{Edge, Input, Merge, Plan, Plans};
use super::objects::{Object, Objects, class_of, number_for, number_of, placeholder, value_for};
use crate::builder::{ARRAY_LENGTH, Builder, CLASS_OF, Label};
use crate::ir::{Block, Exit, Graph, Node, Op, Shape, Stamp, Type, Value, Values};
use crate::passes::copy::{Copier, Rewrite};
use crate::types;
use crate::vm::Vm;

pub(super) struct Attempt {
    pub(super) graph: Graph,
    /// Whether every edge to a header was as its plan expected. If not, the graph is wrong.
    pub(super) fits_loops: bool,
    /// The candidates that were materialized where they must not be, or at too great a cost.
    pub(super) mistakes: Vec<Value>,
    /// Whether some object is allocated less often than before.
    pub(super) has_gained: bool,
}

pub(super) struct Virtualizer<'a> {
    old: &'a Graph,
    candidates: &'a Candidates<'a>,
    liveness: &'a Liveness<'a>,
    /// The allocations that stay, but whose locks are elided.
    confined: &'a [Value],
    plans: &'a mut Plans,
    materializer: Materializer<'a>,
    /// The old block that is being copied, and the objects there.
    block: Block,
    objects: Objects,
    /// The objects of the new blocks that wait to be merged.
    at_end: FxHashMap<Block, Objects>,
    /// By old merge: the objects that its live values have turned out to be.
    roots: FxHashMap<Block, Vec<u32>>,
    headers: FxHashMap<Block, Merge<'a>>,
    fits_loops: bool,
}

impl<'a> Virtualizer<'a> {
    pub(super) fn new(
        candidates: &'a Candidates<'a>,
        liveness: &'a Liveness<'a>,
        confined: &'a [Value],
        plans: &'a mut Plans,
    ) -> Self {
        Self {
            old: candidates.graph,
            candidates,
            liveness,
            confined,
            plans,
            materializer: Materializer::new(candidates),
            block: Graph::ENTRY,
            objects: Objects::default(),
            at_end: FxHashMap::default(),
            roots: FxHashMap::default(),
            headers: FxHashMap::default(),
            fits_loops: true,
        }
    }

    pub(super) fn run(mut self, vm: &dyn Vm) -> Attempt {
        let (old, cfg) = (self.old, self.liveness.cfg);
        let mut graph = Copier::new(old, cfg, vm, &mut self).run();
        graph.virtual_numbers += old.nodes.len() as u32;
        let (mistakes, has_gained) = self.candidates.review(&self.materializer.costs);
        Attempt { graph, fits_loops: self.fits_loops, mistakes, has_gained }
    }

    /// Keeps the object that `new` stands for, if any, wherever `old` is live.
    fn note_alias(&mut self, b: &Builder, old: Value, new: Value) {
        let Some(number) = number_of(&b.graph, new) else { return };
        for &merge in self.liveness.merges(old) {
            let roots = self.roots.entry(merge).or_default();
            if roots.last() != Some(&number) {
                roots.push(number);
            }
        }
    }

    fn note_aliases(&mut self, b: &Builder, old: &[Value], new: &[Value]) {
        old.iter().zip(new).for_each(|(&old, &new)| self.note_alias(b, old, new));
    }

    /// Returns the placeholder.
    fn track(&mut self, b: &mut Builder, old: Value, object: Object, stamp: Stamp) -> Value {
        let number = number_for(self.old, old);
        self.objects.insert(number, object);
        placeholder(b, number, stamp)
    }

    /// Makes a virtual object in place of an allocation.
    fn create(&mut self, b: &mut Builder, old: Value, node: &Node, args: &[Value]) -> Option<Value> {
        let shape = match node.op {
            Op::Borrow if number_of(&b.graph, args[0]).is_none() => {
                let class = Some(node.stamp.reference()).filter(|it| it.exact && it.non_null)?.class?;
                Shape::Borrowed(class, b.graph.as_integer(args[1])? as u32)
            }
            op => shape_of(&b.graph, b.vm, op, args)?,
        };
        let whole = matches!(shape, Shape::Box(_) | Shape::Borrowed(..)).then(|| args[0]);
        let object = self.candidates.includes(old).then(|| Object::new(b.vm, shape, whole))?;
        Some(self.track(b, old, object, Stamp::exactly(class_of(shape))))
    }

    /// Does what a node does to the virtual object that is its first operand, if that needs no real one.
    fn simulate(&mut self, b: &mut Builder, node: &Node, args: &[Value]) -> Option<Value> {
        let ((number, object), nothing) = (self.objects.get_virtual(&b.graph, *args.first()?)?, b.int(0));
        let is_instance = |b: &Builder| types::is_instance(b.vm, b.reference(args[0]), b.as_class(args[1])?);
        match (node.op, object.shape) {
            (Op::KeepAlive, Shape::Borrowed(..)) => None,
            (Op::KeepAlive, _) => {
                self.keep_contents_alive(b, number);
                Some(nothing)
            }
            (Op::NullCheck | Op::Publish, _) => Some(nothing),
            (Op::MonitorEnter | Op::MonitorExit, Shape::Instance(_) | Shape::Array(..)) => Some(nothing),
            (Op::CastCheck, _) => is_instance(b)?.then_some(nothing),
            (Op::InstanceOf, _) => is_instance(b).map(|it| b.int(it.into())),
            (Op::Load(CLASS_OF), _) => Some(b.class_of(args[0])),
            (Op::Load(ARRAY_LENGTH), Shape::Array(_, length) | Shape::Borrowed(_, length)) => {
                Some(b.int(length as i32))
            }
            (Op::UnboxVector(expected), Shape::Box(class)) if class == expected => Some(object.whole()),
            (Op::MonitorEnter, Shape::Box(_)) => {
                self.materializer.costs.entry(value_for(self.old, number)).or_default().is_locked_box = true;
                None
            }
            (Op::Load(access), Shape::Box(class)) => {
                let is_value =
                    b.boxing(class).is_some_and(|it| (it.offset as i32, it.storage) == (access.offset, access.storage));
                (is_value && access.shift.is_none()).then(|| object.whole())
            }
            (Op::Load(access), Shape::Mixed(class)) if !self.candidates.is_final(class, access) => None,
            (Op::Load(access), _) => {
                let access = Some(b.canonical_address(access, args).0).filter(|&it| object.fits(it))?;
                let value = object.get(b, access)?;
                b.refine(value, node.stamp);
                Some(self.objects.resolve(&b.graph, value))
            }
            (Op::Store(access), Shape::Instance(_) | Shape::Array(..) | Shape::Borrowed(..)) => {
                let access = b.canonical_address(access, &args[..access.operands()]).0;
                let value = object.fits(access).then(|| b.narrow(access.storage, args[args.len() - 1]))?;
                // So that the change need not copy it.
                drop(object);
                self.objects.get_mut(number).set(access, value);
                Some(nothing)
            }
            _ => None,
        }
    }

    /// A reachability fence also holds all that its object refers to.
    fn keep_contents_alive(&self, b: &mut Builder, number: u32) {
        for number in self.objects.reachable(&b.graph, vec![number], |_, _| true) {
            for value in self.objects.get(number).expect("a reachable object").values() {
                if b.graph.ty(value) == Type::Ref && b.graph.as_constant(value).is_none() {
                    b.effect(Op::KeepAlive, &[value]);
                }
            }
        }
    }

    /// A new object differs from all others, which the builder knows. A box or a mixed object may be an old one.
    fn prepare_comparison(&mut self, b: &mut Builder, args: &mut [Value]) {
        let may_be_old = |&value: &Value| {
            let object = self.objects.get_virtual(&b.graph, value);
            object.is_some_and(|(_, object)| matches!(object.shape, Shape::Box(_) | Shape::Mixed(_)))
        };
        let [left, right] = [args[0], args[1]].map(|value| b.reference(value));
        let differ = left.always_null || right.always_null || (left.exact && right.exact && left.class != right.class);
        if args[..2].iter().any(may_be_old) && !differ {
            self.materialize_all(b, &mut args[..2]);
        }
    }

    fn resolve_all(&self, b: &Builder, values: &mut [Value]) {
        values.iter_mut().for_each(|value| *value = self.objects.resolve(&b.graph, *value));
    }

    fn materialize_all(&mut self, b: &mut Builder, values: &mut [Value]) {
        values.iter_mut().for_each(|value| *value = self.materializer.materialize(b, &mut self.objects, *value));
    }

    /// Copies a node that needs real operands.
    fn emit(&mut self, b: &mut Builder, old: Value, node: &Node, args: &mut [Value]) -> Value {
        self.materializer.place = Place::before(self.old, self.block, Some(old));
        match node.op {
            Op::Compare(_) => self.prepare_comparison(b, args),
            Op::Select(_) => {
                self.materialize_all(b, &mut args[2..]);
                self.resolve_all(b, args);
                self.prepare_comparison(b, args);
            }
            _ => self.materialize_all(b, args),
        }
        let is_confined = |number| self.confined.contains(&value_for(self.old, number));
        b.state = b.state.map(|state| self.objects.describe(&mut b.graph, state, is_confined));
        let value = b.emit(node.op, node.ty, args, node.stamp);
        if !self.confined.contains(&old) {
            return value;
        }
        self.track(b, old, Object::new(b.vm, Shape::Allocated, Some(value)), b.stamp(value))
    }

    /// Merges the forward edges to a block.
    fn join(&mut self, b: &mut Builder, block: Block, old: &[Value], edges: &mut [Edge]) -> Merge<'a> {
        let mut roots = match self.liveness.region(block) == block {
            true => self.roots.get(&block).cloned().unwrap_or_default(),
            // One node may throw in several ways, so that a landing pad becomes a merge.
            false => edges[0].objects.numbers().collect(),
        };
        let input = |(index, &param): (usize, &Value)| {
            let is_virtual = |edge: &Edge| edge.objects.get_virtual(&b.graph, edge.values[index]).is_some();
            if edges.iter().all(|edge| edge.values[index] == edges[0].values[index]) {
                roots.extend(number_of(&b.graph, edges[0].values[index]));
                return Input::Same;
            }
            let is_worthwhile = |shape| matches!(shape, Shape::Box(_)) || edges.iter().any(is_virtual);
            self.candidates.merged(param).filter(|it| is_worthwhile(it.shape)).map_or(Input::Param, Input::Object)
        };
        let inputs = old.iter().enumerate().map(input).collect();
        self.materializer.place = Place::MaybeInTry;
        Merge::new(b, &mut self.materializer, &mut Plan::default(), inputs, &roots, edges)
    }

    /// Has `work` change the current block as an edge with these arguments.
    fn with_edge<T>(
        &mut self,
        b: &mut Builder,
        args: &mut Values,
        work: impl FnOnce(&mut Self, &mut Builder, &mut Edge) -> T,
    ) -> T {
        let mut edge = Edge { block: b.suspend(), values: std::mem::take(args), objects: self.objects.clone() };
        self.materializer.place = Place::MaybeInTry;
        let result = work(self, b, &mut edge);
        b.resume(edge.block);
        *args = edge.values;
        result
    }
}

impl Rewrite for Virtualizer<'_> {
    fn node(&mut self, b: &mut Builder, old: Value, node: &Node, args: &[Value]) -> Value {
        let mut args = Values::from_slice(args);
        self.resolve_all(b, &mut args);
        let value = match node.op {
            Op::MonitorEnter | Op::MonitorExit if self.confined.contains(&node.args[0]) => b.int(0),
            Op::StoreCheck if b.accepts(args[0], args[1]) => b.int(0),
            _ => (self.create(b, old, node, &args).or_else(|| self.simulate(b, node, &args)))
                .unwrap_or_else(|| self.emit(b, old, node, &mut args)),
        };
        self.note_alias(b, old, value);
        value
    }

    fn exit(&mut self, b: &mut Builder, exit: &Exit, args: &mut [Value]) {
        self.resolve_all(b, args);
        self.materializer.place = Place::before(self.old, self.block, None);
        if let Exit::Branch { .. } = exit { self.prepare_comparison(b, args) } else { self.materialize_all(b, args) }
    }

    fn leave(&mut self, b: &Builder) {
        self.at_end.extend(b.current().map(|block| (block, self.objects.clone())));
    }

    fn merge(&mut self, b: &mut Builder, block: Block, inputs: &[Value], edges: Label) -> Option<Values> {
        let edge = |(block, values)| Edge {
            block: Some(block),
            values,
            objects: self.at_end.remove(&block).unwrap_or_default(),
        };
        let mut edges: Vec<_> = edges.into_edges().map(edge).collect();
        let merge = (edges.len() > 1).then(|| self.join(b, block, inputs, &mut edges));
        (self.block, self.objects) = (block, edges.first()?.objects.clone());
        let mut label = Label::default();
        edges.into_iter().for_each(|edge| label.push(edge.block.expect("an edge stays open"), edge.values));
        let mut values = b.bind(label)?;
        if let Some(merge) = merge {
            self.objects = merge.enter(b, &mut values);
        }
        // These values only start a loop's parameters.
        if self.liveness.cfg.loop_headed_by(block).is_none() {
            self.note_aliases(b, inputs, &values);
        }
        Some(values)
    }

    fn open_header(&mut self, b: &mut Builder, header: Block, args: &mut Values) {
        let (roots, is_cautious) = (self.roots.get(&header).cloned().unwrap_or_default(), self.plans.is_cautious);
        let input = |&param| self.candidates.merged(param).filter(|_| !is_cautious).map_or(Input::Param, Input::Object);
        let inputs = self.old[header].params.iter().map(input).collect();
        let merge = self.with_edge(b, args, |this, b, edge| {
            let plan = this.plans.of(header);
            if is_cautious {
                plan.materialize_all(&roots);
            }
            Merge::new(b, &mut this.materializer, plan, inputs, &roots, std::slice::from_mut(edge))
        });
        self.headers.insert(header, merge);
    }

    fn enter_header(&mut self, b: &mut Builder, header: Block, params: &mut Values) {
        (self.block, self.objects) = (header, self.headers[&header].enter(b, params));
        self.note_aliases(b, &self.old[header].params, params);
    }

    fn close_header(&mut self, b: &mut Builder, header: Block, args: &mut Values) {
        self.with_edge(b, args, |this, b, edge| {
            this.fits_loops &= this.headers[&header].add_edge(b, &mut this.materializer, this.plans.of(header), edge);
        });
    }
}
