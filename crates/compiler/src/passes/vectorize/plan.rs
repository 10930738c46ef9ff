//! Finds the operations on lanes that compute what a loop stores and what it accumulates.
//!
//! It works back from those values. Each is asked for in the lanes that its user needs, which may be narrower than its
//! type: the low bits of a sum or a product depend only on the low bits of its operands. An operation that needs whole
//! values takes the narrowest lanes that their stamps allow. The widest lane decides how many lanes all vectors have.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Pack;
use super::streams::{Hazard, Stream};
use crate::ir::{Binary, Block, Condition, Exit, Graph, Lanewise, Op, Range, Storage, Type, Unary, Value, VectorOp};
use crate::loops::{Guard, Inductions, Loop, Test};

/// These keep the code before the loop short, and the loop's values mostly in registers.
const MAX_STEPS: usize = 128;
const MAX_STREAMS: usize = 12;
const MAX_HAZARDS: usize = 24;
const MAX_TERMS: usize = 32;

pub(super) type StepId = usize;

/// A vector, and the lanes that it is divided into.
pub(super) struct Step {
    pub(super) lane: Storage,
    pub(super) kind: Kind,
    /// Whether it is the same in all iterations.
    pub(super) is_uniform: bool,
}

pub(super) enum Kind {
    /// From the stream with this number.
    Load(usize),
    /// Values that no iteration changes. A load among them is also a stream, whose stride is 0.
    Uniform(Pack),
    Constant(i64),
    /// Induction variables of one stride.
    Induction(Pack, i64),
    Shift(Lanewise, StepId, u8),
    Operation(VectorOp, SmallVec<[StepId; 3]>),
}

/// A parameter of the header with which each iteration combines terms.
pub(super) struct Reduction {
    pub(super) param: Value,
    pub(super) op: Lanewise,
    /// The terms of one vector, combined.
    pub(super) term: StepId,
}

pub(super) struct Plan {
    pub(super) inductions: Inductions,
    pub(super) tests: Vec<Test>,
    /// The number of values in a pack.
    pub(super) width: u32,
    /// Each comes after those that it uses.
    pub(super) steps: Vec<Step>,
    /// Each with the step that it loads or stores, unless its stride is 0.
    pub(super) streams: Vec<(Stream, Option<StepId>)>,
    pub(super) reductions: Vec<Reduction>,
    /// Each with its streams, in the order of their accesses.
    pub(super) hazards: Vec<(Hazard, [usize; 2])>,
}

impl Plan {
    pub(super) fn new(graph: &Graph, of: &Loop, latch: Block) -> Option<Self> {
        let inductions = Inductions::new(graph, of);
        let tests = inductions.tests(graph, of);
        let accesses = accesses(graph, of, &inductions, &tests).filter(|_| !tests.is_empty())?;
        let width = accesses.iter().map(|it| it.stride.unsigned_abs() as u32).max().unwrap_or(1).max(1);
        let moves_alike = |it: &Stream| it.stride == width.into() || (it.stride, width) == (-1, 1);
        if !width.is_power_of_two() || !accesses.iter().all(|it| moves_alike(it) || (it.stride == 0 && !it.is_store)) {
            return None;
        }
        let (steps, streams, reductions, hazards) = Default::default();
        let plan = Self { inductions, tests, width, steps, streams, reductions, hazards };
        let mut analysis = Analysis { graph, of, accesses, plan, known: FxHashMap::default() };
        analysis.stores()?;
        for (&param, &next) in graph[of.header].params.iter().zip(graph[latch].exit.args()) {
            if analysis.plan.inductions.get(param).is_none() {
                analysis.reduce(param, next)?;
            }
        }
        let mut plan = analysis.plan;
        let (order, streams) = (plan.order(), &plan.streams);
        let pairs =
            order.iter().enumerate().flat_map(|(at, &second)| order[..at].iter().map(move |&first| [first, second]));
        plan.hazards =
            pairs.filter_map(|it| Some((Hazard::between(&streams[it[0]].0, &streams[it[1]].0)?, it))).collect();
        (!plan.steps.is_empty() && plan.streams.len() <= MAX_STREAMS && plan.hazards.len() <= MAX_HAZARDS)
            .then_some(plan)
    }

    /// The streams in the order of their accesses.
    pub(super) fn order(&self) -> Vec<usize> {
        let mut order: Vec<_> = (0..self.streams.len()).collect();
        order.sort_by_key(|&stream| self.streams[stream].0.position());
        order
    }

    /// As the logarithm of its size.
    pub(super) fn widest_lane(&self) -> u8 {
        self.steps.iter().map(|step| step.lane.shift()).max().unwrap_or(0)
    }

    /// Whether two streams are known to be too close for vectors with so many lanes.
    pub(super) fn always_overlaps(&self, lanes: u32) -> bool {
        self.hazards.iter().any(|&(hazard, pair)| {
            let [first, second] = pair.map(|stream| &self.streams[stream].0);
            let Hazard::Distance { in_order } = hazard else { return false };
            let forbidden = Hazard::forbidden(in_order, first.stride, first.element_size() * i64::from(lanes));
            first.distance_to(second).is_some_and(|distance| forbidden.contains(&distance))
        })
    }
}

/// The loop's accesses, if it is one path that has no other effect and no other exit than its tests.
fn accesses(graph: &Graph, of: &Loop, inductions: &Inductions, tests: &[Test]) -> Option<Vec<Stream>> {
    for (position, &block) in of.blocks.iter().enumerate() {
        let next = of.blocks.get(position + 1).copied().unwrap_or(of.header);
        let goes_on = match graph[block].exit {
            Exit::Jump(target, ref args) => target == next && (args.is_empty() || next == of.header),
            Exit::Catch([normal, pad]) => normal == next && !of.contains(pad),
            Exit::Branch { targets, .. } => tests.iter().any(|test| {
                test.block == block && matches!(test.guard, Guard::Branch { stays } if targets[stays] == next)
            }),
            _ => false,
        };
        goes_on.then_some(())?;
    }
    let mut accesses = Vec::new();
    for (position, node) in of.nodes(graph).enumerate() {
        match graph[node].op {
            Op::BoundsCheck if tests.iter().any(|test| test.guard == Guard::Check(node)) => {}
            op if op.is_pure() || op == Op::Poll => {}
            // The loop itself still follows, and keeps it alive.
            Op::KeepAlive if of.is_invariant(graph, graph[node].args[0]) => {}
            _ => accesses.push(Stream::of(graph, (of, inductions, tests), node, position)?),
        }
    }
    Some(accesses)
}

/// The lane that holds all of a value of this type.
pub(super) fn natural(ty: Type) -> Option<Storage> {
    [Storage::I32, Storage::I64, Storage::F32, Storage::F64].into_iter().find(|lane| lane.ty() == ty)
}

/// The lane for elements of this storage.
fn lane_of(storage: Storage) -> Storage {
    if storage.ty().is_floating() { storage } else { storage.integral() }
}

struct Analysis<'a> {
    graph: &'a Graph,
    of: &'a Loop<'a>,
    /// Each has one node.
    accesses: Vec<Stream>,
    plan: Plan,
    known: FxHashMap<(Pack, u8), StepId>,
}

impl Analysis<'_> {
    /// Groups the stores into streams that leave no gap.
    fn stores(&mut self) -> Option<()> {
        let mut left: Vec<_> = self.accesses.iter().filter(|it| it.is_store).cloned().collect();
        while !left.is_empty() {
            let lowest = left.iter().position(|it| !left.iter().any(|other| other.goes_on_with(it)))?;
            let mut stream = left.remove(if self.plan.width == 1 { 0 } else { lowest });
            for _ in 1..self.plan.width {
                stream.extend(&left.remove(left.iter().position(|it| stream.goes_on_with(it))?));
            }
            let stored: Pack = stream.nodes.iter().filter_map(|&node| self.graph[node].args.last().copied()).collect();
            let step = self.lanes(&stored, lane_of(stream.access.storage))?;
            self.plan.streams.push((stream, Some(step)));
        }
        Some(())
    }

    fn reduce(&mut self, param: Value, next: Value) -> Option<()> {
        use Lanewise::*;
        let lane = natural(self.graph.ty(param))?;
        let op = self.combination(next).map(|it| if it.0 == Sub { Add } else { it.0 })?;
        // Floating point must be added and multiplied in order.
        if !(matches!(op, Min | Max) || (lane.ty().is_integer() && matches!(op, Add | Mul | And | Or | Xor))) {
            return None;
        }
        let (mut terms, mut pending) = (Vec::new(), vec![(next, false)]);
        while let Some((value, is_negated)) = pending.pop() {
            match self.combination(value).filter(|_| !self.of.is_invariant(self.graph, value)) {
                _ if terms.len() + pending.len() > MAX_TERMS => return None,
                Some((inner, [a, b])) if inner == op || (inner, op) == (Sub, Add) => {
                    pending.extend([(a, is_negated), (b, is_negated ^ (inner == Sub))]);
                }
                _ => terms.push((value, is_negated)),
            }
        }
        terms.remove(terms.iter().position(|&it| it == (param, false))?);
        terms.sort_unstable_by_key(|&(value, is_negated)| (is_negated, value));
        let mut total = None;
        for chunk in terms.chunks(self.plan.width as usize) {
            if chunk.len() < self.plan.width as usize || chunk.iter().any(|it| it.1 != chunk[0].1) {
                return None;
            }
            let term = self.lanes(&chunk.iter().map(|it| it.0).collect::<Pack>(), lane)?;
            total = Some(match (total, chunk[0].1) {
                (None, false) => term,
                (None, true) => self.lanewise(Neg, lane, &[term])?,
                (Some(total), is_negated) => self.lanewise(if is_negated { Sub } else { op }, lane, &[total, term])?,
            });
        }
        self.plan.reductions.push(Reduction { param, op, term: total? });
        Some(())
    }

    /// The operation that a value applies to two others. A choice may be their minimum or maximum.
    fn combination(&self, value: Value) -> Option<(Lanewise, [Value; 2])> {
        let node = &self.graph[value];
        let op = match (node.op, &node.args[..]) {
            (Op::Binary(op), _) => Lanewise::of_binary(op)?,
            (Op::Select(condition), &[a, b, x, y]) if [a, b] == [x, y] || [a, b] == [y, x] => {
                match if a == x { condition } else { condition.swapped() } {
                    Condition::Lt | Condition::Le => Lanewise::Min,
                    Condition::Gt | Condition::Ge => Lanewise::Max,
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some((op, [node.args[0], node.args[1]]))
    }

    fn add(&mut self, lane: Storage, kind: Kind) -> Option<StepId> {
        let steps = &mut self.plan.steps;
        let is_uniform = match &kind {
            Kind::Load(_) | Kind::Induction(..) => false,
            Kind::Uniform(_) | Kind::Constant(_) => true,
            Kind::Shift(_, operand, _) => steps[*operand].is_uniform,
            Kind::Operation(_, operands) => operands.iter().all(|&operand| steps[operand].is_uniform),
        };
        steps.push(Step { lane, kind, is_uniform });
        (steps.len() <= MAX_STEPS).then_some(steps.len() - 1)
    }

    fn operation(&mut self, op: VectorOp, lane: Storage, operands: &[StepId]) -> Option<StepId> {
        self.add(lane, Kind::Operation(op, operands.into()))
    }

    fn lanewise(&mut self, op: Lanewise, lane: Storage, operands: &[StepId]) -> Option<StepId> {
        op.exists_for(lane).then(|| self.operation(VectorOp::Lanewise(op), lane, operands))?
    }

    fn lanewise_with(&mut self, op: Lanewise, lane: Storage, operand: StepId, constant: i64) -> Option<StepId> {
        let constant = self.add(lane, Kind::Constant(constant))?;
        self.lanewise(op, lane, &[operand, constant])
    }

    fn convert(&mut self, step: StepId, from: Storage, to: Storage) -> Option<StepId> {
        if lane_of(from) == to { Some(step) } else { self.operation(VectorOp::Convert(from), to, &[step]) }
    }

    /// The step whose lanes have the values or, if they are narrower, their low bits.
    fn lanes(&mut self, pack: &[Value], lane: Storage) -> Option<StepId> {
        let key = (Pack::from_slice(pack), lane.shift());
        if let Some(&step) = self.known.get(&key) {
            return Some(step);
        }
        let stride = |value| self.plan.inductions.get(value).filter(|it| it.widened.is_none()).map(|it| it.stride);
        let (node, stride) =
            (&self.graph[pack[0]], stride(pack[0]).filter(|&it| pack.iter().all(|&other| stride(other) == Some(it))));
        let step = match (node.op, stride) {
            _ if pack.iter().all(|&value| self.is_uniform(value)) => self.uniform(pack, lane),
            (_, Some(stride)) => self.add(lane, Kind::Induction(pack.into(), stride)),
            (Op::Load(_), _) => self.load(pack, lane),
            _ if pack.iter().any(|&other| self.graph[other].op != node.op || self.graph.ty(other) != node.ty) => None,
            _ => self.compute(pack, lane),
        }?;
        self.known.insert(key, step);
        Some(step)
    }

    fn access(&self, node: Value) -> Option<&Stream> {
        self.accesses.iter().find(|it| it.nodes[0] == node)
    }

    fn is_uniform(&self, value: Value) -> bool {
        self.of.is_invariant(self.graph, value) || self.access(value).is_some_and(|it| it.stride == 0)
    }

    fn uniform(&mut self, pack: &[Value], lane: Storage) -> Option<StepId> {
        for &value in pack {
            let is_new = !self.plan.streams.iter().any(|it| it.0.nodes[0] == value);
            self.plan.streams.extend(self.access(value).filter(|_| is_new).cloned().map(|stream| (stream, None)));
        }
        self.add(lane, Kind::Uniform(pack.into()))
    }

    /// The lanes may also be wider than the type.
    fn load(&mut self, pack: &[Value], lane: Storage) -> Option<StepId> {
        let mut stream = self.access(pack[0]).filter(|it| it.stride != 0)?.clone();
        for &next in &pack[1..] {
            stream.extend(self.access(next).filter(|it| stream.goes_on_with(it))?);
        }
        let storage = stream.access.storage;
        let step = match self.plan.streams.iter().find(|it| it.0.nodes == stream.nodes) {
            Some(known) => known.1?,
            None => {
                let step = self.add(lane_of(storage), Kind::Load(self.plan.streams.len()))?;
                self.plan.streams.push((stream, Some(step)));
                step
            }
        };
        self.convert(step, storage, lane)
    }

    fn operands(&self, pack: &[Value], position: usize) -> Pack {
        pack.iter().map(|&value| self.graph[value].args[position]).collect()
    }

    fn operand(&mut self, pack: &[Value], position: usize, lane: Storage) -> Option<StepId> {
        self.lanes(&self.operands(pack, position), lane)
    }

    /// The narrowest lanes from `least` on that hold all of these integers, and whether they do as unsigned numbers.
    fn exact_lane(&self, values: &[Value], least: Storage) -> Option<(Storage, bool)> {
        let ty = self.graph.ty(values[0]);
        let range = values.iter().map(|&value| self.graph[value].stamp.range(ty)).reduce(Range::union)?;
        let narrow = (least.shift()..natural(ty)?.shift()).map(Storage::integer).find_map(|lane| {
            let half = 1 << (lane.bits() - 1);
            let is_signed = -half <= range.min && range.max < half;
            (is_signed || (0 <= range.min && range.max < 2 * half)).then_some((lane, !is_signed))
        });
        narrow.or(Some((natural(ty)?, false)))
    }

    /// All values of the pack have the same operation.
    fn compute(&mut self, pack: &[Value], lane: Storage) -> Option<StepId> {
        let node = &self.graph[pack[0]];
        let op = match node.op {
            Op::Unary(op) => return self.unary(op, pack, lane),
            Op::Binary(op) if op.is_shift() => return self.shift(op, pack, lane),
            Op::Binary(op) => Lanewise::of_binary(op)?,
            Op::Fma => Lanewise::Fma,
            Op::Select(condition) => return self.select(condition, pack, lane),
            Op::Compare(condition) => {
                let mask = self.mask(condition, pack, lane)?;
                return self.lanewise(Lanewise::Neg, lane, &[mask]);
            }
            _ => return None,
        };
        let operands: Option<SmallVec<[_; 3]>> = (0..node.args.len()).map(|at| self.operand(pack, at, lane)).collect();
        self.lanewise(op, lane, &operands?)
    }

    fn unary(&mut self, op: Unary, pack: &[Value], lane: Storage) -> Option<StepId> {
        use Storage::{F32, I8, I16, I32, I64};
        let operands = self.operands(pack, 0);
        let (from, to) = (natural(self.graph.ty(operands[0]))?, natural(self.graph.ty(pack[0]))?);
        if operands.iter().any(|&operand| self.graph.ty(operand) != from.ty()) {
            return None;
        }
        let are_integers = from.ty().is_integer() && to.ty().is_integer();
        // The lanes in which the operation is done or, for a conversion, from which.
        let source = match op {
            Unary::SignExtend8 => I8,
            Unary::SignExtend16 if lane == I8 => I8,
            Unary::SignExtend16 => I16,
            Unary::Convert if are_integers && self.access(operands[0]).is_some_and(|it| it.stride != 0) => {
                return self.load(&operands, lane);
            }
            Unary::Neg | Unary::Not => lane,
            Unary::Convert | Unary::ZeroExtend if are_integers => Storage::integer(lane.shift().min(from.shift())),
            // These would be converted one lane at a time.
            Unary::Convert if to == I64 || (from, to) == (I64, F32) => return None,
            _ => from,
        };
        let operand = self.lanes(&operands, source)?;
        let result = match op {
            Unary::Bitcast => return self.convert(operand, to, lane),
            Unary::Not => self.lanewise_with(Lanewise::Xor, lane, operand, -1)?,
            Unary::ZeroExtend if lane == I64 => {
                let extended = self.convert(operand, I32, I64)?;
                return self.lanewise_with(Lanewise::And, lane, extended, u32::MAX.into());
            }
            Unary::Convert if !are_integers => {
                let converted = self.convert(operand, from, to)?;
                return self.convert(converted, to, lane);
            }
            _ if let Some(op) = Lanewise::of_unary(op) => self.lanewise(op, source, &[operand])?,
            _ => operand,
        };
        self.convert(result, source, lane)
    }

    fn shift(&mut self, op: Binary, pack: &[Value], lane: Storage) -> Option<StepId> {
        use Lanewise::{And, Or, Shl, Shr, UShr};
        let (whole, operands, counts) =
            (natural(self.graph.ty(pack[0]))?, self.operands(pack, 0), self.operands(pack, 1));
        let known = self.graph.as_integer(counts[0]).filter(|_| counts.iter().all(|&it| it == counts[0]));
        let Some(count) = known.map(|count| count as u32 % whole.bits()) else {
            let (operand, counts) = (self.lanes(&operands, whole)?, self.lanes(&counts, Storage::I32)?);
            let counts = self.lanewise_with(And, Storage::I32, counts, i64::from(whole.bits()) - 1)?;
            let counts = self.convert(counts, Storage::I32, whole)?;
            let shifted = self.lanewise(Lanewise::of_binary(op)?, whole, &[operand, counts])?;
            return self.convert(shifted, whole, lane);
        };
        let (exact, is_unsigned) = self.exact_lane(&operands, lane)?;
        let may_be_negative = operands.iter().any(|&it| self.graph[it].stamp.range(whole.ty()).min < 0);
        let (op, source) = match op {
            Binary::Shl if count < lane.bits() => (Shl, lane),
            Binary::Shr | Binary::UShr if count < exact.bits() && is_unsigned => (UShr, exact),
            Binary::Shr if count < exact.bits() => (Shr, exact),
            Binary::UShr if count < exact.bits() && !may_be_negative => (UShr, exact),
            Binary::RotateLeft => {
                let operand = self.lanes(&operands, whole)?;
                let left = self.add(whole, Kind::Shift(Shl, operand, count as u8))?;
                let right =
                    self.add(whole, Kind::Shift(UShr, operand, ((whole.bits() - count) % whole.bits()) as u8))?;
                let rotated = self.lanewise(Or, whole, &[left, right])?;
                return self.convert(rotated, whole, lane);
            }
            _ => (Lanewise::of_binary(op)?, whole),
        };
        let operand = self.lanes(&operands, source)?;
        let shifted = self.add(source, Kind::Shift(op, operand, count as u8))?;
        self.convert(shifted, source, lane)
    }

    fn select(&mut self, condition: Condition, pack: &[Value], lane: Storage) -> Option<StepId> {
        let kind = |&value| self.combination(value).map(|it| it.0);
        let Some(op) = kind(&pack[0]).filter(|&op| pack.iter().all(|it| kind(it) == Some(op))) else {
            let operands =
                [self.mask(condition, pack, lane)?, self.operand(pack, 2, lane)?, self.operand(pack, 3, lane)?];
            return self.operation(VectorOp::Blend, lane, &operands);
        };
        let (exact, is_unsigned) = self.exact_lane(&[self.operands(pack, 0), self.operands(pack, 1)].concat(), lane)?;
        let op = match (op, is_unsigned) {
            (Lanewise::Min, true) => Lanewise::UMin,
            (_, true) => Lanewise::UMax,
            _ => op,
        };
        let operands = [self.operand(pack, 0, exact)?, self.operand(pack, 1, exact)?];
        let extreme = self.lanewise(op, exact, &operands)?;
        self.convert(extreme, exact, lane)
    }

    /// The mask of the lanes in which the condition holds of the first two operands.
    fn mask(&mut self, condition: Condition, pack: &[Value], lane: Storage) -> Option<StepId> {
        use Condition::*;
        let compared = [self.operands(pack, 0), self.operands(pack, 1)].concat();
        let ty = self.graph.ty(compared[0]);
        if condition.is_about_overflow() || compared.iter().any(|&it| self.graph.ty(it) != ty) {
            return None;
        }
        let (exact, is_unsigned) =
            if ty.is_integer() { self.exact_lane(&compared, lane)? } else { (natural(ty)?, false) };
        let mut operands = [self.operand(pack, 0, exact)?, self.operand(pack, 1, exact)?];
        // Sign extension keeps the unsigned order too.
        let condition = match (condition, is_unsigned) {
            (NoBits | AnyBits, _) => {
                operands = [self.lanewise(Lanewise::And, exact, &operands)?, self.add(exact, Kind::Constant(0))?];
                if condition == NoBits { Eq } else { Ne }
            }
            (Lt, true) => ULt,
            (Le, true) => ULe,
            (Gt, true) => UGt,
            (Ge, true) => UGe,
            _ => condition,
        };
        let mask = self.operation(VectorOp::Compare(condition), exact, &operands)?;
        self.convert(mask, exact.integral(), lane)
    }
}
