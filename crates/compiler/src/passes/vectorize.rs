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
//! It must be one path, on which each test compares an induction variable with an invariant. All indices rise by one,
//! or all fall by one. Vectors always go upwards, so in the second case an element that one iteration stores must be
//! used by no other.
//!
//! The vector loop is strip-mined. It assumes that no safepoint comes between taking the arrays' addresses and the end
//! of a strip, and that arrays whose elements differ in size are different arrays. All other overlaps are tested when
//! the code runs.

use rustc_hash::FxHashMap;
use target::Target;

use super::strips::Strips;
use crate::cfg::Cfg;
use crate::ir::{
    Access, Binary, Block, Condition, Exit, Graph, Kernel, Lanewise, Location, Node, Op, OperandId, Step, StepId,
    Storage, Type, Unary, Value, Values,
};
use crate::loops::{self, Guard, Inductions, Loop, Preheader, Test};
use crate::vm::Vm;

/// A loop that mostly ends within its first two vectors is better off without them.
const MAX_CHANCE_IN_A_VECTOR: f32 = 0.5;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    let target = vm.target();
    let vector_size = target.processor().vector_size;
    if vector_size == 0 || !graph.has_cycle() {
        return;
    }
    let (cfg, before) = (Cfg::new(graph), graph.kernels.len());
    for it in loops::innermost(&cfg) {
        let Some((entry, latch)) = it.only_entry().zip(it.only_latch()) else { continue };
        let Some(plan) = Analysis::plan(graph, &it, latch, target) else { continue };
        let lanes = vector_size >> plan.kernel.lane.shift();
        if it.exit_probability(graph) * lanes as f32 > MAX_CHANCE_IN_A_VECTOR {
            continue;
        }
        // A vector takes about as long as one iteration of the loop.
        let Some(length) = it.strip_length(graph).map(|vectors| vectors as i32 * lanes as i32) else { continue };
        let strips = if it.is_short(graph) {
            None
        } else {
            let Some(strips) = Strips::begin(graph, &it, entry) else { continue };
            Some(strips)
        };
        let code = Preheader::new(graph, &it, &plan.inductions, strips.as_ref().map_or(entry, |strips| strips.header));
        Prologue { code, plan: &plan, lanes, length }.build(it.header, strips);
    }
    if graph.kernels.len() > before {
        crate::cfg::list_blocks(graph);
        super::reoptimize(graph, vm);
    }
}

/// An operand of the kernel.
#[derive(Clone, PartialEq)]
enum Operand {
    Invariant(Value),
    /// The address of an array's element at an induction variable.
    Element(Access, [Value; 2]),
    /// What a parameter of the header starts as.
    Initial(Value),
}

struct Plan {
    kernel: Kernel,
    /// The first operand is the count, and is not listed.
    operands: Vec<Operand>,
    inductions: Inductions,
    tests: Vec<Test>,
    /// The stride of every index: 1 or -1.
    direction: Option<i64>,
}

struct Analysis<'a> {
    graph: &'a Graph,
    of: &'a Loop<'a>,
    target: Target,
    plan: Plan,
    steps: FxHashMap<Value, StepId>,
}

impl<'a> Analysis<'a> {
    fn plan(graph: &'a Graph, of: &'a Loop, latch: Block, target: Target) -> Option<Plan> {
        let inductions = Inductions::new(graph, of);
        let params = graph[of.header].params.iter().copied().zip(graph[latch].exit.args().iter().copied());
        let carried: Vec<_> = params.filter(|&(param, _)| inductions.get(param).is_none()).collect();
        let stored =
            of.nodes(graph).find_map(|node| if let Op::Store(it) = graph[node].op { Some(it.storage) } else { None });
        let lane = match carried[..] {
            [] => stored.filter(|&storage| storage != Storage::Ref)?,
            [(param, _)] if graph.ty(param) == Type::Int => Storage::I32,
            [(param, _)] if graph.ty(param) == Type::Long => Storage::I64,
            _ => return None,
        };
        let (kernel, tests) = (Kernel { lane, steps: Vec::new(), reduction: None }, inductions.tests(graph, of));
        let plan = Plan { kernel, operands: Vec::new(), inductions, tests, direction: None };

        let mut this = Self { graph, of, target, plan, steps: FxHashMap::default() };
        for (position, &block) in of.blocks.iter().enumerate() {
            graph[block].nodes.iter().try_for_each(|&node| this.visit(node))?;
            this.goes_on(block, of.blocks.get(position + 1).copied().unwrap_or(of.header)).then_some(())?;
        }
        carried.into_iter().try_for_each(|(param, next)| this.reduce(param, next))?;
        let Plan { kernel, operands, tests, .. } = &this.plan;
        let fits = kernel.steps.len() <= Kernel::max_steps(target) && operands.len() < Kernel::max_operands(target);
        (fits && !tests.is_empty()).then_some(this.plan)
    }

    /// Loads and stores become steps in their order. All else that is needed does so when it is first used.
    fn visit(&mut self, value: Value) -> Option<()> {
        let (node, lane) = (&self.graph[value], self.plan.kernel.lane);
        match node.op {
            Op::BoundsCheck => self.plan.tests.iter().any(|test| test.guard == Guard::Check(value)).then_some(()),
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

    /// Whether an iteration that passes the tests goes from the block to `next`.
    fn goes_on(&self, block: Block, next: Block) -> bool {
        match self.graph[block].exit {
            Exit::Jump(target, _) => target == next,
            Exit::Catch([normal, pad]) => normal == next && !self.of.contains(pad),
            Exit::Branch { targets, .. } => self.plan.tests.iter().any(|test| {
                test.block == block && matches!(test.guard, Guard::Branch { stays } if targets[stays] == next)
            }),
            _ => false,
        }
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.of.is_invariant(self.graph, value)
    }

    fn element(&mut self, access: Access, node: &Node) -> Option<OperandId> {
        let is_plain_element = access.location == Location::Element && access.is_remembered();
        if !is_plain_element || access.shift != Some(access.storage.shift()) {
            return None;
        }
        let (array, index) = (node.args[0], node.args[1]);
        let stride = self.plan.inductions.get(index).filter(|it| it.widened.is_none())?.stride;
        (self.is_invariant(array) && stride.unsigned_abs() == 1 && *self.plan.direction.get_or_insert(stride) == stride)
            .then(|| self.operand(Operand::Element(access, [array, index])))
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
        (steps.len() <= Kernel::max_steps(self.target)).then_some(steps.len() as StepId - 1)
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
    code: Preheader<'a>,
    plan: &'a Plan,
    lanes: u32,
    /// The most iterations in a strip.
    length: i32,
}

impl Prologue<'_> {
    fn build(mut self, header: Block, strips: Option<Strips>) {
        let (entry, zero) = (self.code.block, self.code.int(0));
        let (params, starts) =
            (self.code.graph[header].params.clone(), Values::from(self.code.graph[entry].exit.args()));
        let mut operands = self.operands(None);
        let (count, length) = (self.count(&operands), self.code.int(self.length));

        let [skip, run, merge] = [(); 3].map(|()| self.code.graph.add_block());
        let (condition, args, targets) = (Condition::Ne, [count, zero], [run, skip]);
        self.code.graph[entry].exit = Exit::Branch { condition, args, targets, probability: 0.9 };
        self.code.block = run;
        if self.descends() {
            let last = self.code.binary_with(Binary::Add, count, -1);
            operands = self.operands(Some(last));
        }
        operands.insert(0, count);
        let Self { mut code, plan, .. } = self;
        let carried = params.iter().copied().find(|&param| plan.inductions.get(param).is_none());
        code.graph.kernels.push(plan.kernel.clone());
        let op = Op::VectorLoop(code.graph.kernels.len() as u32 - 1);
        let reduced = code.add(op, carried.map_or(Type::Void, |param| code.graph.ty(param)), &operands);
        let advance = |&param: &Value| if Some(param) == carried { reduced } else { code.after(param, count) };
        let advanced = params.iter().map(advance).collect();

        let graph = code.graph;
        graph[run].exit = Exit::Jump(merge, advanced);
        graph[skip].exit = Exit::Jump(merge, starts);
        let merged = params.iter().map(|&it| graph.add_param(merge, graph.ty(it), graph[it].stamp)).collect();
        graph[merge].exit = Exit::Jump(header, merged);
        if let Some(strips) = strips {
            strips.end(graph, run, [count, length]);
        }
    }

    fn descends(&self) -> bool {
        self.plan.direction == Some(-1)
    }

    /// The operands, with the elements of the first iteration or of the one with this number.
    fn operands(&mut self, iteration: Option<Value>) -> Values {
        let code = &mut self.code;
        let value_of = |operand: &Operand| match *operand {
            Operand::Invariant(value) | Operand::Initial(value) => code.first(value),
            Operand::Element(access, [array, index]) => {
                let index = if let Some(number) = iteration { code.after(index, number) } else { code.first(index) };
                // Nothing says yet that the index is in bounds, so this must not pass for an element.
                code.add(Op::AddressOf(access.at(Location::Any)), Type::Long, &[array, index])
            }
        };
        self.plan.operands.iter().map(value_of).collect()
    }

    /// The iterations that can run on vectors.
    fn count(&mut self, operands: &[Value]) -> Value {
        let count = self.code.trip_count(&self.plan.tests);
        let count = self.code.at_most(count, self.length);
        let (zero, lanes, only_store) =
            (self.code.int(0), self.code.int(self.lanes as i32), self.plan.kernel.only_store());
        let count = match only_store {
            _ if self.descends() => self.unless_closer_than(count, operands, count),
            Some((stored, _)) => self.unless_read_later(operands, usize::from(stored) - 1, count),
            // A store and another access keep their order unless they overlap within one vector, at different lanes.
            None => self.unless_closer_than(lanes, operands, count),
        };
        match only_store {
            Some(_) => self.code.select(Condition::Lt, [count, lanes, zero, count]),
            None => self.code.binary_with(Binary::And, count, -i64::from(self.lanes)),
        }
    }

    /// The size of the elements at an operand, as a logarithm. Arrays that differ in it are different arrays.
    fn element_shift(&self, position: usize) -> Option<u8> {
        match self.plan.operands[position] {
            Operand::Element(access, _) => Some(access.storage.shift()),
            _ => None,
        }
    }

    /// The size of so many lanes, as a `long`.
    fn bytes(&mut self, lanes: Value) -> Value {
        let lanes = self.code.add(Op::Unary(Unary::ZeroExtend), Type::Long, &[lanes]);
        self.code.binary_with(Binary::Shl, lanes, self.plan.kernel.lane.shift().into())
    }

    /// The count, or 0 if an iteration loads what an earlier one stores.
    fn unless_read_later(&mut self, operands: &[Value], stored: usize, mut count: Value) -> Value {
        let (zero, bytes) = (self.code.int(0), self.bytes(count));
        for other in 0..operands.len() {
            if other != stored && self.element_shift(other) == self.element_shift(stored) {
                let distance = self.code.binary(Binary::Sub, operands[stored], operands[other]);
                // A distance of zero then counts among the negative ones.
                let between = self.code.binary_with(Binary::Sub, distance, 1);
                count = self.code.select(Condition::ULt, [between, bytes, zero, count]);
            }
        }
        count
    }

    /// The count, or 0 if a store and another access are apart, but by less than so many elements.
    fn unless_closer_than(&mut self, elements: Value, operands: &[Value], mut count: Value) -> Value {
        let steps = &self.plan.kernel.steps;
        let is_stored = |position: usize| {
            steps.iter().any(|step| matches!(*step, Step::Store(it, _) if usize::from(it) == position + 1))
        };
        let pairs = (0..operands.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let hazards: Vec<_> = pairs
            .filter(|&(a, b)| (is_stored(a) || is_stored(b)) && self.element_shift(a) == self.element_shift(b))
            .collect();
        let (zero, bytes) = (self.code.int(0), self.bytes(elements));
        let reach = self.code.binary_with(Binary::Sub, bytes, 1);
        let span = self.code.binary(Binary::Add, reach, bytes);
        for (a, b) in hazards {
            let distance = self.code.binary(Binary::Sub, operands[a], operands[b]);
            let biased = self.code.binary(Binary::Add, distance, reach);
            let if_different = self.code.select(Condition::ULt, [biased, span, zero, count]);
            count = self.code.select(Condition::Eq, [operands[a], operands[b], count, if_different]);
        }
        count
    }
}
