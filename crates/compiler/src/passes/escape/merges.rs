//! Brings the objects of several edges into one form.
//!
//! An object that is live after a merge is *shared*: it stays virtual if it is on every edge, and the fields that
//! differ become parameters. Different objects that one parameter receives become one virtual object, if nothing else
//! names them. Where only some of them are new, that object is *mixed*: it is the real one unless that is null.
//!
//! ```text
//! b1: v1 = new; store v1, v0; jump b3(v1)         b1: jump b3(null, v0)
//! b2: jump b3(v2)                            =>   b2: jump b3(v2, load v2)
//! b3(v3: ref): ... load v3                        b3(v3: ref, v4: int): ... v4
//! ```
//!
//! A header is copied before its later edges are known. So it follows a [`Plan`] that outlives the attempt, and an edge
//! that does not fit widens the plan for the next one.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::candidates::{Candidates, Merged};
use super::materialize::Materializer;
use super::objects::{Object, Objects, WHOLE, class_of, is_same_slot, number_for, placeholder};
use crate::builder::Builder;
use crate::cfg::Cfg;
use crate::ir::{Access, Base, Block, Constant, Graph, Location, Op, Shape, Stamp, Storage, Type, Value, Values};

/// An open block that leads to a merge.
pub(super) struct Edge {
    pub(super) block: Option<Block>,
    pub(super) values: Values,
    pub(super) objects: Objects,
}

/// What the edges to a merge are known to disagree on.
#[derive(Default)]
pub(super) struct Plan {
    /// The shared objects that must be real.
    materialized: FxHashSet<u32>,
    /// The fields of shared objects that are parameters.
    varying: FxHashMap<u32, Vec<Access>>,
    /// The inputs whose objects cannot be merged after all.
    unmerged: Vec<usize>,
}

impl Plan {
    pub(super) fn materialize_all(&mut self, numbers: &[u32]) {
        self.materialized.extend(numbers);
    }

    /// Returns whether that is news.
    fn vary(&mut self, number: u32, access: Access) -> bool {
        let varying = self.varying.entry(number).or_default();
        match varying.iter().find(|it| it.overlaps(access)) {
            Some(&known) => !is_same_slot(known, access) && self.materialized.insert(number),
            None => {
                varying.push(access);
                true
            }
        }
    }

    /// All that can vary of a real object is which one it is.
    fn varying(&self, number: u32, shape: Shape) -> impl Iterator<Item = Access> {
        let varying = self.varying.get(&number).into_iter().flatten().copied();
        varying.filter(move |&access| (access == WHOLE) == (shape == Shape::Allocated))
    }
}

/// The plans of the headers.
#[derive(Default)]
pub(super) struct Plans {
    plans: FxHashMap<Block, Plan>,
    /// Whether to materialize everything before each header.
    pub(super) is_cautious: bool,
}

impl Plans {
    /// Saves an attempt by expecting a store in a loop to change its field. The exception is an array of bytes: the
    /// tags of a Truffle frame mostly get what they had.
    pub(super) fn new(graph: &Graph, cfg: &Cfg, candidates: &Candidates) -> Self {
        let mut this = Self::default();
        for &block in cfg.order.iter().filter(|&&block| cfg.loops_of(block).next().is_some()) {
            for node in graph[block].nodes.iter().map(|&node| &graph[node]) {
                if let Op::Store(access @ Access { base: Base::Object, shift: None, .. }) = node.op
                    && candidates.includes(node.args[0])
                    && (access.storage != Storage::I8 || matches!(graph[node.args[0]].op, Op::New(_)))
                {
                    for id in cfg.loops_of(block) {
                        this.of(cfg.loops[id].header).vary(number_for(graph, node.args[0]), access);
                    }
                }
            }
        }
        this
    }

    pub(super) fn of(&mut self, header: Block) -> &mut Plan {
        self.plans.entry(header).or_default()
    }
}

/// What becomes of a parameter of the old block.
#[derive(Clone, Copy)]
pub(super) enum Input<'a> {
    /// Every edge brings the same value.
    Same,
    /// It stays a parameter, so its values must be real.
    Param,
    Object(Merged<'a>),
}

/// The form that all edges to a merge take.
pub(super) struct Merge<'a> {
    inputs: SmallVec<[Input<'a>; 4]>,
    /// The shared objects, sorted, and what they are on the first edge.
    shared: Vec<u32>,
    objects: Objects,
    /// Those of their fields that are the last parameters.
    fields: Vec<(u32, Access)>,
}

impl<'a> Merge<'a> {
    /// Materializes objects until the edges agree, and gives each edge its arguments. `roots` are the objects that live
    /// values stand for.
    pub(super) fn new(
        b: &mut Builder,
        materializer: &mut Materializer,
        plan: &mut Plan,
        inputs: SmallVec<[Input<'a>; 4]>,
        roots: &[u32],
        edges: &mut [Edge],
    ) -> Self {
        let mut this = Self { inputs, shared: Vec::new(), objects: Objects::default(), fields: Vec::new() };
        loop {
            plan.unmerged.iter().for_each(|&index| this.inputs[index] = Input::Param);
            this.share(b, plan, roots, &edges[0]);
            if edges[1..].iter().fold(false, |is_widened, edge| is_widened | this.widen(b, plan, edge)) {
                this.share(b, plan, roots, &edges[0]);
            }
            let mut has_changed = false;
            for edge in edges.iter_mut() {
                has_changed |= this.conform(b, materializer, plan, edge) | this.unmerge(b, plan, edge);
            }
            if !has_changed {
                break;
            }
        }
        this.objects.retain(&this.shared);
        for &number in &this.shared {
            let shape = this.objects.get(number).expect("a shared object").shape;
            this.fields.extend(plan.varying(number, shape).map(|access| (number, access)));
        }
        edges.iter_mut().for_each(|edge| this.pass_arguments(b, materializer, edge));
        this
    }

    /// Gives a later edge to a header its arguments. Returns whether it fits: if not, they are of no use.
    pub(super) fn add_edge(
        &self,
        b: &mut Builder,
        materializer: &mut Materializer,
        plan: &mut Plan,
        edge: &mut Edge,
    ) -> bool {
        while self.conform(b, materializer, plan, edge) {}
        let is_widened = self.widen(b, plan, edge) | self.unmerge(b, plan, edge);
        self.pass_arguments(b, materializer, edge);
        !is_widened
    }

    /// The objects after the merge. Turns the new block's parameters into the values of the old one's.
    pub(super) fn enter(&self, b: &mut Builder, params: &mut Values) -> Objects {
        let mut added = Values::from_iter(params.drain(self.inputs.len()..)).into_iter();
        let mut next = || added.next().expect("a parameter for each argument");
        let mut objects = self.objects.clone();
        for (input, value) in self.inputs.iter().zip(params) {
            let Input::Object(merged) = input else { continue };
            let mut object = Object::new(b.vm, merged.shape, None);
            merged.accesses().for_each(|access| object.set(access, next()));
            objects.insert(merged.number, object);
            *value = placeholder(b, merged.number, Stamp::exactly(class_of(merged.shape)));
        }
        self.fields.iter().for_each(|&(number, access)| objects.get_mut(number).set(access, next()));
        objects
    }

    /// Finds the shared objects. What a varying field refers to is materialized, and so is not among them.
    fn share(&mut self, b: &Builder, plan: &Plan, roots: &[u32], first: &Edge) {
        let is_fixed = |number, access| {
            plan.varying.get(&number).is_none_or(|varying| !varying.iter().any(|&it| is_same_slot(it, access)))
        };
        self.shared = first.objects.reachable(&b.graph, roots.to_vec(), is_fixed);
        self.objects = first.objects.clone();
    }

    /// Adds to the plan how the shared objects of an edge differ from those of the first. Returns whether that is news.
    fn widen(&self, b: &mut Builder, plan: &mut Plan, edge: &Edge) -> bool {
        let mut is_widened = false;
        for &number in &self.shared {
            // If the edge lacks it, the field that refers to it differs.
            let (Some(first), Some(other)) = (self.objects.get(number), edge.objects.get(number)) else { continue };
            if first.shape != other.shape {
                is_widened |= plan.materialized.insert(number);
            } else if !Rc::ptr_eq(first, other) {
                for access in first.accesses().chain(other.accesses()) {
                    is_widened |= first.get(b, access) != other.get(b, access) && plan.vary(number, access);
                }
            }
        }
        is_widened
    }

    /// Gives up each input that must be virtual and is real on this edge. Returns whether that is news.
    fn unmerge(&self, b: &Builder, plan: &mut Plan, edge: &Edge) -> bool {
        let known = plan.unmerged.len();
        for (index, input) in self.inputs.iter().enumerate() {
            if let Input::Object(Merged { shape: Shape::Instance(_) | Shape::Array(..), .. }) = input
                && edge.objects.get_virtual(&b.graph, edge.values[index]).is_none()
                && !plan.unmerged.contains(&index)
            {
                plan.unmerged.push(index);
            }
        }
        plan.unmerged.len() > known
    }

    /// Materializes what the plan cannot keep virtual on an edge. Returns whether there was any, which may concern any
    /// other object.
    fn conform(&self, b: &mut Builder, materializer: &mut Materializer, plan: &Plan, edge: &mut Edge) -> bool {
        let (count, objects) = (materializer.count, &mut edge.objects);
        b.resume(edge.block);
        for &number in &self.shared {
            let Some(object) = objects.get(number).cloned() else { continue };
            if matches!(object.shape, Shape::Box(_) | Shape::Allocated) {
                continue;
            }
            let read = |access| object.fits(access).then(|| object.get(b, access))?;
            let varying: Option<Values> = plan.varying(number, object.shape).map(read).collect();
            match varying.filter(|_| !plan.materialized.contains(&number)) {
                Some(values) => values.iter().for_each(|&value| _ = materializer.materialize(b, objects, value)),
                None => {
                    let whole = b.constant(Constant::Virtual(number));
                    materializer.materialize(b, objects, whole);
                }
            }
        }
        let mut merged_already = SmallVec::<[u32; 4]>::new();
        for (input, value) in self.inputs.iter().zip(&mut edge.values) {
            match (input, objects.get_virtual(&b.graph, *value)) {
                (Input::Same, _) => {}
                (Input::Object(Merged { shape: shape @ Shape::Box(_), .. }), ref object)
                    if object.as_ref().is_none_or(|(_, object)| object.shape == *shape) => {}
                (Input::Object(merged), Some((number, object)))
                    if !self.shared.contains(&number)
                        && !merged_already.contains(&number)
                        && merged.accepts(&object) =>
                {
                    merged_already.push(number);
                    object.values().for_each(|value| _ = materializer.materialize(b, objects, value));
                }
                _ => *value = materializer.materialize(b, objects, *value),
            }
        }
        edge.block = b.suspend();
        materializer.count > count
    }

    /// Appends the fields of the merged objects, and then those of the shared ones.
    fn pass_arguments(&self, b: &mut Builder, materializer: &mut Materializer, edge: &mut Edge) {
        b.resume(edge.block);
        for (index, input) in self.inputs.iter().enumerate() {
            let Input::Object(merged) = input else { continue };
            let value = std::mem::replace(&mut edge.values[index], b.null());
            let (object, real) = (edge.objects.get_virtual(&b.graph, value), edge.objects.resolve(&b.graph, value));
            for access in merged.accesses() {
                let field = match &object {
                    // Only a new instance has no `WHOLE`, and its real object is null.
                    Some((_, object)) if access == WHOLE && object.shape != merged.shape => b.null(),
                    Some((_, object)) => object.get(b, access).expect("the merged object accepts it"),
                    None => read_real(b, merged, real, access),
                };
                edge.values.push(materializer.materialize(b, &mut edge.objects, field));
            }
        }
        for &(number, access) in &self.fields {
            let (expected, found) = (self.objects.get(number), edge.objects.get(number));
            let found = found.filter(|found| expected.is_some_and(|it| it.shape == found.shape)).cloned();
            let ty = if access == WHOLE { Type::Ref } else { access.storage.ty() };
            let field = found.and_then(|object| object.get(b, access)).unwrap_or_else(|| b.zero(ty));
            edge.values.push(materializer.materialize(b, &mut edge.objects, field));
        }
        edge.block = b.suspend();
    }
}

/// What a real object gives a field of the merged one. That is zero if the field is needed only to allocate it.
fn read_real(b: &mut Builder, merged: &Merged, real: Value, access: Access) -> Value {
    match merged.shape {
        Shape::Box(class) if b.vm.vector_class(class).is_some() => b.unbox_vector(class, real),
        Shape::Box(class) => {
            let boxing = b.boxing(class).expect("the class of a box");
            b.load(Access::new(boxing.storage, Base::Object, boxing.offset, Location::Final), &[real])
        }
        Shape::Mixed(_) if access == WHOLE => real,
        Shape::Mixed(_) if let Some(read) = merged.final_read(access) => b.load(read, &[real]),
        _ => b.zero(access.storage.ty()),
    }
}
