//! Runs most iterations of a simple loop over arrays on vectors.
//!
//! ```text
//!                                           count = the iterations that pass every test
//! for (i = from; i < to; i++)       =>      vector_loop count, &a[from], &b[from]
//!     a[i] += b[i];                         for (i = from + count; i < to; i++)
//!                                               a[i] += b[i];
//! ```
//!
//! The loop itself stays as it is and does the rest, so whatever throws or deoptimizes does so where it always did.
//! It must be one path, on which each test compares a counter with a limit. Peeling has made the limits invariant.
//!
//! It assumes that no safepoint comes between taking the arrays' addresses and the end of the vector loop, and that
//! arrays whose elements differ in size are different arrays. All other overlaps are tested when the code runs.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::iterations::innermost_loops;
use crate::cfg::{Cfg, edge_probability};
use crate::ir::{
    Access, Binary, Block, Condition, Constant, Exit, Graph, Kernel, Lanewise, Location, Node, Op, OperandId, Step,
    StepId, Storage, Type, Unary, Value, Values,
};
use crate::vm::Vm;

/// A loop that mostly ends within its first two vectors is better off without them.
const MAX_CHANCE_IN_A_VECTOR: f32 = 0.5;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    let vector_size = vm.vector_size();
    if vector_size == 0 || !graph.has_cycle() {
        return;
    }
    let (cfg, before) = (Cfg::new(graph), graph.kernels.len());
    for body in innermost_loops(&cfg) {
        let &[first, second] = cfg.predecessors(body[0]) else { continue };
        let [entry, latch] = if cfg.is_back_edge(first, body[0]) { [second, first] } else { [first, second] };
        let Some(plan) = Analysis::plan(graph, &body, latch) else { continue };
        let lanes = vector_size >> plan.kernel.lane.shift();
        if !cfg.is_back_edge(entry, body[0]) && chance_of_leaving(graph, &body) * lanes as f32 <= MAX_CHANCE_IN_A_VECTOR
        {
            Prologue { graph, plan: &plan, block: entry, header: body[0], firsts: FxHashMap::default() }.build(lanes);
        }
    }
    if graph.kernels.len() > before {
        crate::cfg::list_blocks(graph);
        super::reoptimize(graph, vm);
    }
}

/// The probability that an iteration of a loop with one path is the last.
fn chance_of_leaving(graph: &Graph, body: &[Block]) -> f32 {
    let exits = body.iter().map(|&block| &graph[block].exit);
    let edges = exits.flat_map(|exit| exit.successors().iter().enumerate().map(move |edge| (exit, edge)));
    edges.filter(|(_, edge)| !body.contains(edge.1)).map(|(exit, edge)| edge_probability(exit, edge.0)).sum()
}

/// An operand of the kernel.
#[derive(Clone, PartialEq)]
enum Operand {
    Invariant(Value),
    /// The address of an array's element at a counter, in the first iteration.
    Element(Access, [Value; 2]),
    /// What a parameter of the header starts as.
    Initial(Value),
}

struct Plan {
    kernel: Kernel,
    /// The first operand is the count, and is not listed.
    operands: Vec<Operand>,
    /// An iteration goes on to the next if each counter is below its limit, compared in the given way.
    limits: Vec<(Condition, Value, Value)>,
    /// All that the loop defines.
    varying: EntitySet<Value>,
    /// Those of the header's parameters that rise by one.
    counters: Values,
}

struct Analysis<'a> {
    graph: &'a Graph,
    plan: Plan,
    steps: FxHashMap<Value, StepId>,
}

impl<'a> Analysis<'a> {
    fn plan(graph: &'a Graph, body: &[Block], latch: Block) -> Option<Plan> {
        let nodes = || body.iter().flat_map(|&block| &graph[block].nodes).copied();
        let params = graph[body[0]].params.iter().copied().zip(graph[latch].exit.args().iter().copied());
        let rises = |&(param, next): &(Value, Value)| {
            let node = &graph[next];
            node.op == Op::Binary(Binary::Add)
                && node.args[0] == param
                && graph.as_constant(node.args[1]) == Some(Constant::Int(1))
        };
        let (counters, carried): (Vec<_>, Vec<_>) = params.partition(rises);
        let stored = nodes().find_map(|node| if let Op::Store(it) = graph[node].op { Some(it.storage) } else { None });
        let lane = match carried[..] {
            [] => stored.filter(|&storage| storage != Storage::Ref)?,
            [(param, _)] if graph.ty(param) == Type::Int => Storage::I32,
            [(param, _)] if graph.ty(param) == Type::Long => Storage::I64,
            _ => return None,
        };
        let mut varying = EntitySet::new();
        varying.extend(nodes().chain(body.iter().flat_map(|&block| graph[block].params.iter().copied())));
        let kernel = Kernel { lane, steps: Vec::new(), reduction: None };
        let counters = counters.into_iter().map(|counter| counter.0).collect();
        let plan = Plan { kernel, operands: Vec::new(), limits: Vec::new(), varying, counters };

        let mut this = Self { graph, plan, steps: FxHashMap::default() };
        for (position, &block) in body.iter().enumerate() {
            graph[block].nodes.iter().try_for_each(|&node| this.visit(node))?;
            this.visit_exit(block, body.get(position + 1).copied().unwrap_or(body[0]), body)?;
        }
        carried.into_iter().try_for_each(|(param, next)| this.reduce(param, next))?;
        let Plan { kernel, operands, limits, .. } = &this.plan;
        let fits = kernel.steps.len() <= Kernel::MAX_STEPS && operands.len() < Kernel::MAX_OPERANDS;
        (fits && !limits.is_empty()).then_some(this.plan)
    }

    /// Loads and stores become steps in their order. All else that is needed does so when it is first used.
    fn visit(&mut self, value: Value) -> Option<()> {
        let (node, lane) = (&self.graph[value], self.plan.kernel.lane);
        match node.op {
            Op::BoundsCheck => self.limit(Condition::ULt, node.args[0], node.args[1]),
            Op::Load(access) if access.location == Location::Element => {
                let is_integer = access.storage.ty().is_integer() && (lane.ty().is_integer() || lane == Storage::F32);
                let widens = is_integer && access.storage.shift() <= lane.shift();
                let address =
                    self.element(access, node).filter(|_| widens || self.lane_for(node.ty) == Some(access.storage))?;
                let step = self.add(Step::Load(access.storage, address))?;
                self.steps.insert(value, step);
                Some(())
            }
            Op::Store(access)
                if access.storage.shift() == lane.shift() && self.lane_for(access.storage.ty()).is_some() =>
            {
                let (address, stored) = (self.element(access, node)?, self.lanes(node.args[2])?);
                self.add(Step::Store(address, stored)).map(drop)
            }
            op => (op.is_pure() || op == Op::Poll).then_some(()),
        }
    }

    fn visit_exit(&mut self, block: Block, next: Block, body: &[Block]) -> Option<()> {
        match self.graph[block].exit {
            Exit::Jump(target, _) if target == next => Some(()),
            Exit::Catch([normal, pad]) if normal == next && !body.contains(&pad) => Some(()),
            Exit::Branch { condition, args: [a, b], targets, .. } if self.graph.ty(a) == Type::Int => {
                let stays = match targets.map(|target| body.contains(&target)) {
                    [true, false] if targets[0] == next => condition,
                    [false, true] if targets[1] == next => condition.negated(Type::Int),
                    _ => return None,
                };
                let (stays, a, b) = if self.is_invariant(a) { (stays.swapped(), b, a) } else { (stays, a, b) };
                // A stricter test only leaves more iterations to the loop itself.
                match stays {
                    Condition::Lt | Condition::Le | Condition::Ne => self.limit(Condition::Lt, a, b),
                    Condition::ULt | Condition::ULe => self.limit(Condition::ULt, a, b),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn limit(&mut self, condition: Condition, counter: Value, limit: Value) -> Option<()> {
        (self.is_counter(counter) && self.is_invariant(limit))
            .then(|| self.plan.limits.push((condition, counter, limit)))
    }

    fn is_invariant(&self, value: Value) -> bool {
        !self.plan.varying.contains(value)
    }

    /// Whether the value is one higher in each iteration.
    fn is_counter(&self, value: Value) -> bool {
        let node = &self.graph[value];
        let offsets = |a: usize, b: usize| self.is_invariant(node.args[b]) && self.is_counter(node.args[a]);
        match node.op {
            _ if self.is_invariant(value) => false,
            Op::Binary(Binary::Add) => offsets(0, 1) || offsets(1, 0),
            Op::Binary(Binary::Sub) => offsets(0, 1),
            _ => self.plan.counters.contains(&value),
        }
    }

    fn element(&mut self, access: Access, node: &Node) -> Option<OperandId> {
        let is_consecutive = access.location == Location::Element && access.shift == Some(access.storage.shift());
        (is_consecutive && self.is_invariant(node.args[0]) && self.is_counter(node.args[1]))
            .then(|| self.operand(Operand::Element(access, [node.args[0], node.args[1]])))
    }

    fn operand(&mut self, operand: Operand) -> OperandId {
        let operands = &mut self.plan.operands;
        let position = operands.iter().position(|it| *it == operand).unwrap_or_else(|| {
            operands.push(operand);
            operands.len() - 1
        });
        position as OperandId + 1
    }

    fn add(&mut self, step: Step) -> Option<StepId> {
        let steps = &mut self.plan.kernel.steps;
        steps.push(step);
        (steps.len() <= Kernel::MAX_STEPS).then_some(steps.len() as StepId - 1)
    }

    /// How a value of this type lies in the kernel's lanes, if it can.
    fn lane_for(&self, ty: Type) -> Option<Storage> {
        match (self.plan.kernel.lane, ty) {
            (Storage::I32, Type::Float) => Some(Storage::F32),
            (Storage::F32, Type::Int) => Some(Storage::I32),
            (lane, _) => (lane.ty() == ty).then_some(lane),
        }
    }

    /// The step that has the value in its lanes.
    fn lanes(&mut self, value: Value) -> Option<StepId> {
        let node = &self.graph[value];
        let lane = self.lane_for(node.ty)?;
        if let Some(&step) = self.steps.get(&value) {
            return Some(step);
        }
        let step = match node.op {
            _ if self.is_invariant(value) => Step::Broadcast(self.operand(Operand::Invariant(value))),
            Op::Unary(Unary::Convert) if lane == Storage::I64 && matches!(self.graph[node.args[0]].op, Op::Load(_)) => {
                return self.steps.get(&node.args[0]).copied();
            }
            Op::Unary(Unary::Convert) if lane.shift() == 2 => Step::Convert(lane, self.lanes(node.args[0])?),
            Op::Unary(Unary::SignExtend8) if lane.shift() == 0 => return self.lanes(node.args[0]),
            Op::Unary(Unary::SignExtend16) if lane.shift() <= 1 => return self.lanes(node.args[0]),
            Op::Unary(op @ (Unary::Neg | Unary::Abs | Unary::Sqrt)) => Step::Unary(op, lane, self.lanes(node.args[0])?),
            Op::Binary(op @ (Binary::Shl | Binary::UShr | Binary::Shr)) => {
                // In a narrow lane, a shift to the right would bring in bits that are not there.
                let exists = lane == Storage::I32 || (lane == Storage::I64 && op != Binary::Shr);
                let count = self.graph.as_integer(node.args[1]).filter(|_| exists)? as u32 % node.ty.bits();
                Step::Shift(op, self.lanes(node.args[0])?, count as u8)
            }
            _ => {
                let (op, [a, b]) = self.lanewise(value)?;
                Step::Combine(op, lane, self.lanes(a)?, self.lanes(b)?)
            }
        };
        let step = self.add(step)?;
        self.steps.insert(value, step);
        Some(step)
    }

    fn lanewise(&self, value: Value) -> Option<(Lanewise, [Value; 2])> {
        let node = &self.graph[value];
        let op = match (node.op, &node.args[..]) {
            (Op::Binary(op), _) => Lanewise::of(op)?,
            (Op::Select(condition), &[a, b, x, y]) if [a, b] == [x, y] || [a, b] == [y, x] => {
                match if a == x { condition } else { condition.swapped() } {
                    Condition::Lt | Condition::Le => Lanewise::Min,
                    Condition::Gt | Condition::Ge => Lanewise::Max,
                    _ => return None,
                }
            }
            _ => return None,
        };
        op.exists_for(self.lane_for(node.ty)?).then_some((op, [node.args[0], node.args[1]]))
    }

    fn reduce(&mut self, param: Value, next: Value) -> Option<()> {
        let (op, [a, b]) = self.lanewise(next).filter(|it| !matches!(it.0, Lanewise::Sub | Lanewise::Mul))?;
        let term = self.lanes([(a, b), (b, a)].into_iter().find(|pair| pair.0 == param)?.1)?;
        self.plan.kernel.reduction = Some((op, term, self.operand(Operand::Initial(param))));
        Some(())
    }
}

/// Writes the code that runs ahead of the loop.
struct Prologue<'a> {
    graph: &'a mut Graph,
    plan: &'a Plan,
    block: Block,
    header: Block,
    /// The values of the first iteration.
    firsts: FxHashMap<Value, Value>,
}

impl Prologue<'_> {
    fn build(mut self, lanes: u32) {
        let (params, starts) =
            (self.graph[self.header].params.clone(), Values::from(self.graph[self.block].exit.args()));
        self.firsts.extend(params.iter().copied().zip(starts.iter().copied()));
        let mut operands: Values = self.plan.operands.iter().map(|operand| self.operand(operand)).collect();
        let count = self.count(&operands, lanes);
        operands.insert(0, count);

        let ([skip, run, merge], zero) = ([(); 3].map(|()| self.graph.add_block()), self.int(0));
        let (condition, args, targets) = (Condition::Ne, [count, zero], [run, skip]);
        self.graph[self.block].exit = Exit::Branch { condition, args, targets, probability: 0.9 };
        self.block = run;
        let carried = params.iter().find(|param| !self.plan.counters.contains(param));
        self.graph.kernels.push(self.plan.kernel.clone());
        let op = Op::VectorLoop(self.graph.kernels.len() as u32 - 1);
        let reduced = self.add(op, carried.map_or(Type::Void, |&param| self.graph.ty(param)), &operands);
        let advance =
            |(param, &start)| if Some(param) == carried { reduced } else { self.binary(Binary::Add, start, count) };
        let advanced = params.iter().zip(&starts).map(advance).collect();

        self.graph[run].exit = Exit::Jump(merge, advanced);
        self.graph[skip].exit = Exit::Jump(merge, starts);
        let merged = params.iter().map(|&it| self.graph.add_param(merge, self.graph.ty(it), self.graph[it].stamp));
        self.graph[merge].exit = Exit::Jump(self.header, merged.collect());
    }

    fn operand(&mut self, operand: &Operand) -> Value {
        match *operand {
            Operand::Invariant(value) | Operand::Initial(value) => self.first(value),
            Operand::Element(access, [array, index]) => {
                // Nothing says yet that the index is in bounds, so this must not pass for an element.
                let (access, index) = (access.at(Location::Any), self.first(index));
                self.add(Op::AddressOf(access), Type::Long, &[array, index])
            }
        }
    }

    /// The iterations that can run on vectors.
    fn count(&mut self, operands: &[Value], lanes: u32) -> Value {
        let (zero, mut count) = (self.int(0), self.int(i32::MAX));
        for &(condition, counter, limit) in &self.plan.limits {
            let first = self.first(counter);
            let room = self.binary(Binary::Sub, limit, first);
            let room = self.add(Op::Select(condition), Type::Int, &[first, limit, room, zero]);
            count = self.add(Op::Select(Condition::ULt), Type::Int, &[room, count, room, count]);
        }

        match self.plan.kernel.only_store() {
            Some((stored, _)) => self.unless_read_later(operands, usize::from(stored) - 1, count, lanes),
            None => self.unless_within_a_vector(operands, count, lanes),
        }
    }

    /// The size of the elements at an operand, as a logarithm. Arrays that differ in it are different arrays.
    fn element_shift(&self, position: usize) -> Option<u8> {
        match self.plan.operands[position] {
            Operand::Element(access, _) => Some(access.storage.shift()),
            _ => None,
        }
    }

    /// The count, if it fills a vector and no iteration loads what an earlier one stores.
    fn unless_read_later(&mut self, operands: &[Value], stored: usize, mut count: Value, lanes: u32) -> Value {
        let (zero, one) = (self.int(0), self.graph.constant(Constant::Long(1)));
        let shift = self.int(self.plan.kernel.lane.shift().into());
        let elements = self.add(Op::Unary(Unary::ZeroExtend), Type::Long, &[count]);
        let bytes = self.binary(Binary::Shl, elements, shift);
        for other in 0..operands.len() {
            if other != stored && self.element_shift(other) == self.element_shift(stored) {
                let distance = self.binary(Binary::Sub, operands[stored], operands[other]);
                // A distance of zero then counts among the negative ones.
                let between = self.binary(Binary::Sub, distance, one);
                count = self.add(Op::Select(Condition::ULt), Type::Int, &[between, bytes, zero, count]);
            }
        }
        let lanes = self.int(lanes as i32);
        self.add(Op::Select(Condition::Lt), Type::Int, &[count, lanes, zero, count])
    }

    /// The count in whole vectors. A store and another access keep their order unless they overlap within one vector, at
    /// different lanes.
    fn unless_within_a_vector(&mut self, operands: &[Value], mut count: Value, lanes: u32) -> Value {
        let steps = &self.plan.kernel.steps;
        let is_stored = |position: usize| {
            steps.iter().any(|step| matches!(*step, Step::Store(it, _) if usize::from(it) == position + 1))
        };
        let pairs = (0..operands.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let hazards: Vec<_> = pairs
            .filter(|&(a, b)| (is_stored(a) || is_stored(b)) && self.element_shift(a) == self.element_shift(b))
            .collect();
        let (zero, size) = (self.int(0), i64::from(lanes << self.plan.kernel.lane.shift()));
        let [reach, span] = [size - 1, 2 * size - 1].map(|it| self.graph.constant(Constant::Long(it)));
        for (a, b) in hazards {
            let distance = self.binary(Binary::Sub, operands[a], operands[b]);
            let biased = self.binary(Binary::Add, distance, reach);
            let if_different = self.add(Op::Select(Condition::ULt), Type::Int, &[biased, span, zero, count]);
            count = self.add(Op::Select(Condition::Eq), Type::Int, &[operands[a], operands[b], count, if_different]);
        }
        let whole = self.int(-(lanes as i32));
        self.binary(Binary::And, count, whole)
    }

    /// What a counter or an invariant is in the first iteration.
    fn first(&mut self, value: Value) -> Value {
        if !self.plan.varying.contains(value) {
            return value;
        }
        self.firsts.get(&value).copied().unwrap_or_else(|| {
            let Node { op, ty, args, .. } = self.graph[value].clone();
            let args = [self.first(args[0]), self.first(args[1])];
            self.add(op, ty, &args)
        })
    }

    fn add(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.graph.append(self.block, Node::new(op, ty, args))
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.add(Op::Binary(op), self.graph.ty(a), &[a, b])
    }

    fn int(&mut self, value: i32) -> Value {
        self.graph.constant(Constant::Int(value))
    }
}
