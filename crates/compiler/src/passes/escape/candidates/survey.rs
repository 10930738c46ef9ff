//! Lists the candidates and their uses, in one walk over the graph.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Candidate, Candidates, Layout, Use, UseKind, Verdict};
use crate::builder::{ARRAY_LENGTH, CLASS_OF};
use crate::ir::{Access, Base, Block, Constant, Exit, Graph, Location, Node, Op, Shape, Type, Value};
use crate::passes::escape::materialize::Place;
use crate::passes::escape::objects::{Extent, is_same_slot};
use crate::specialization::MAX_VIRTUAL_LENGTH;
use crate::vm::Vm;

const MAX_ARRAY_LENGTH: i64 = 16;

/// What a node allocates, if that can be virtual.
pub(in crate::passes::escape) fn shape_of(graph: &Graph, vm: &dyn Vm, op: Op, args: &[Value]) -> Option<Shape> {
    match op {
        Op::New(class) => Some(Shape::Instance(class)),
        Op::Box(class) | Op::BoxVector(class) => Some(Shape::Box(class)),
        Op::NewArray => {
            let limit = if vm.specialization().is_some() { MAX_VIRTUAL_LENGTH } else { MAX_ARRAY_LENGTH };
            let length = graph.as_integer(args[1]).filter(|length| (0..=limit).contains(length))?;
            let Constant::Class(class) = graph.as_constant(args[0])? else { return None };
            Some(Shape::Array(class, length as u32))
        }
        _ => None,
    }
}

/// The allocations with their blocks, except those that go straight to a call or a return. Most graphs have no others,
/// and cost no more than this.
pub(in crate::passes::escape) fn allocations(graph: &Graph, vm: &dyn Vm) -> Vec<(Block, Value)> {
    let (mut found, mut escaping) = (Vec::new(), FxHashSet::<Value>::default());
    let is_specialized = vm.specialization().is_some();
    let allocates = |&node: &Value| match graph[node].op {
        Op::NewArray | Op::Borrow if is_specialized => true,
        op => shape_of(graph, vm, op, &graph[node].args).is_some(),
    };
    for &block in &graph.layout {
        let Some(first) = graph[block].nodes.iter().position(allocates) else { continue };
        let nodes = &graph[block].nodes[first..];
        if !is_specialized {
            escaping.clear();
            let calls = nodes.iter().map(|&node| &graph[node]).filter(|node| is_call(node.op));
            escaping.extend(calls.flat_map(|call| &call.args));
            if let Exit::Return(value) = graph[block].exit {
                escaping.extend(value);
            }
        }
        found.extend(nodes.iter().filter(|it| allocates(it) && !escaping.contains(it)).map(|&node| (block, node)));
    }
    found
}

fn is_call(op: Op) -> bool {
    matches!(op, Op::Call(_) | Op::CallIndirect | Op::CallRuntime(_))
}

/// An argument of a jump, with its parameter and the block of that.
type Passing = (Value, Value, Block);

impl Candidates<'_> {
    pub(super) fn survey(&mut self, allocations: &[(Block, Value)]) {
        let graph = self.graph;
        let has_try_blocks = !self.is_specialized()
            && (graph.has_try_blocks
                || graph.entry_locks > 0
                || graph.listed_nodes().any(|(_, node)| graph[node].op == Op::MonitorEnter));
        for &(home, value) in allocations {
            let Some(shape) = shape_of(graph, self.vm, graph[value].op, &graph[value].args) else { continue };
            let required = match has_try_blocks {
                // The program may mean to handle the failure of this very allocation.
                true if graph.is_caught(home, value) => Place::BeforeThrow,
                true => Place::OutsideTry,
                false => Place::MaybeInTry,
            };
            self.add(value, home, shape, value, required);
        }
        self.add_params();
        self.add_uses();
        self.add_layouts();
    }

    fn add(&mut self, value: Value, home: Block, shape: Shape, allocation: Value, required: Place) {
        self.indices.insert(value, self.all.len());
        self.all.push(Candidate {
            value,
            home,
            shape,
            allocation,
            required,
            uses: Vec::new(),
            inputs: SmallVec::new(),
            dependents: SmallVec::new(),
            verdict: Verdict::HandedOver,
            is_mixed: false,
            is_reached: false,
        });
    }

    /// Adds the parameters that candidates reach, each with the shape of the first to do so. Boxes also spread the
    /// other way, to the parameters that choose among constant boxes for them.
    fn add_params(&mut self) {
        let graph = self.graph;
        let mut jumps = Vec::<Passing>::new();
        for &block in &graph.layout {
            let Exit::Jump(target, args) = &graph[block].exit else { continue };
            let pairs = args.iter().zip(&graph[*target].params).filter(|pair| graph.ty(*pair.1) == Type::Ref);
            jumps.extend(pairs.map(|(&arg, &param)| (arg, param, *target)));
        }
        let mut by_param = jumps.clone();
        jumps.sort_by_key(|jump| jump.0);
        by_param.sort_by_key(|jump| jump.1);
        let to = |param| {
            let start = by_param.partition_point(|jump| jump.1 < param);
            by_param[start..].iter().take_while(move |jump| jump.1 == param)
        };
        let mut next = 0;
        while let Some(&Candidate { value, shape, allocation, required, .. }) = self.all.get(next) {
            self.all[next].inputs.extend(to(value).map(|jump| jump.0));
            let from = jumps[jumps.partition_point(|jump| jump.0 < value)..].iter().take_while(|jump| jump.0 == value);
            let sources = to(value).filter(|_| matches!(shape, Shape::Box(_))).filter_map(|jump| to(jump.0).next());
            for &(_, param, home) in from.chain(sources) {
                if !self.indices.contains_key(&param) {
                    self.add(param, home, shape, allocation, required);
                }
            }
            next += 1;
        }
    }

    fn add_uses(&mut self) {
        let graph = self.graph;
        let mut is_candidate = EntitySet::with_capacity(graph.nodes.len());
        is_candidate.extend(self.all.iter().map(|candidate| candidate.value));
        let extents: Vec<_> = self.all.iter().map(|candidate| Extent::of(self.vm, candidate.shape)).collect();
        for &block in &graph.layout {
            let data = &graph[block];
            let nodes = data.nodes.iter().map(|&node| (Some(node), &graph[node].args[..]));
            for (user, args) in nodes.chain([(None, data.exit.args())]) {
                for (position, arg) in args.iter().enumerate().filter(|it| is_candidate.contains(*it.1)) {
                    let index = self.indices[arg];
                    let kind = match (user, &data.exit) {
                        (Some(node), _) => classify(graph, &graph[node], position, extents[index]),
                        (None, Exit::Jump(target, _)) => Some(UseKind::Passed(graph[*target].params[position])),
                        (None, Exit::Branch { args, .. }) => comparison(graph, args),
                        (None, _) => Some(UseKind::Escape),
                    };
                    let Some(kind) = kind else { continue };
                    self.all[index].uses.push(Use { block, place: Place::before(graph, block, user), kind });
                    if let UseKind::Stored(other, _) | UseKind::Passed(other) = kind
                        && let Some(&other) = self.indices.get(&other)
                    {
                        self.all[other].dependents.push(index);
                        self.all[index].dependents.extend(matches!(kind, UseKind::Passed(_)).then_some(other));
                    }
                }
            }
        }
    }

    fn add_layouts(&mut self) {
        for param in self.all.iter().filter(|it| it.value != it.allocation) {
            if self.layouts.iter().all(|layout| layout.shape != param.shape) {
                self.layouts.push(Layout { shape: param.shape, fields: Vec::new(), final_reads: Vec::new() });
            }
        }
        let may_mix = self.graph.is_hot && !self.is_specialized() && !self.layouts.is_empty();
        let written_late = may_mix.then(|| written_late(self.graph));
        for candidate in &self.all {
            let Some(layout) = self.layouts.iter_mut().find(|it| it.shape == candidate.shape) else { continue };
            let merges = candidate.value != candidate.allocation
                || candidate.uses.iter().any(|it| matches!(it.kind, UseKind::Passed(_)));
            for it in candidate.uses.iter().filter(|_| merges) {
                let (UseKind::Read(access) | UseKind::Write(access)) = it.kind else { continue };
                if !layout.fields.iter().any(|field| field.overlaps(access)) {
                    layout.fields.push(access);
                }
                if it.kind == UseKind::Read(access.at(Location::Final))
                    && written_late.as_ref().is_some_and(|late| !late.iter().any(|it| it.overlaps(access)))
                    && layout.fields.iter().any(|&field| is_same_slot(field, access))
                    && !layout.final_reads.contains(&access)
                {
                    layout.final_reads.push(access);
                }
            }
        }
    }
}

/// How a node uses its operand at `position`. `None` if that never needs a real object.
fn classify(graph: &Graph, node: &Node, position: usize, extent: Extent) -> Option<UseKind> {
    match (node.op, position) {
        (Op::NullCheck | Op::CastCheck | Op::InstanceOf | Op::Load(CLASS_OF | ARRAY_LENGTH), _) => None,
        (Op::KeepAlive | Op::Publish | Op::UnboxVector(_), _) => None,
        (Op::Load(access), 0) if extent.admits(access) => Some(UseKind::Read(access)),
        (Op::Store(access), 0) if extent.admits(access) => Some(UseKind::Write(access)),
        (Op::Store(access @ Access { base: Base::Object, shift: None, .. }), 1) => {
            Some(UseKind::Stored(node.args[0], access))
        }
        (Op::Compare(_) | Op::Select(_), 0 | 1) => comparison(graph, &node.args[..2]),
        (Op::MonitorEnter | Op::MonitorExit, _) => Some(UseKind::Identity),
        _ => Some(UseKind::Escape),
    }
}

fn comparison(graph: &Graph, operands: &[Value]) -> Option<UseKind> {
    operands.iter().all(|&it| graph.as_constant(it) != Some(Constant::Null)).then_some(UseKind::Identity)
}

/// The final fields that the graph stores in an object that may have another name, as a constructor can.
fn written_late(graph: &Graph) -> Vec<Access> {
    let (mut late, mut aliased) = (Vec::new(), EntitySet::new());
    for &block in &graph.layout {
        for node in graph[block].nodes.iter().map(|&node| &graph[node]) {
            if let Op::Store(access @ Access { location: Location::Final, .. }) = node.op
                && (!matches!(graph[node.args[0]].op, Op::New(_)) || aliased.contains(node.args[0]))
            {
                late.push(access);
            }
            let passed = match node.op {
                Op::Load(_) | Op::Store(_) => &node.args[node.args.len().min(1)..],
                op if is_call(op) || op.access().is_some() || matches!(op, Op::Select(_)) => &node.args[..],
                _ => &[],
            };
            aliased.extend(passed.iter().copied());
        }
        aliased.extend(graph[block].exit.args().iter().copied());
    }
    late
}
