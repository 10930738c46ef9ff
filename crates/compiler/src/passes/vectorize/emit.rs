//! Writes the vector loop of a plan, and the code that decides how many iterations it takes over.
//!
//! The loop counts a *position*: the elements by which a rising stream has moved.

use super::plan::{Kind, Plan, Reduction, StepId, natural};
use super::streams::{Hazard, Stream};
use crate::ir::{
    Access, Base, Binary, Block, Condition, Exit, Lanewise, Location, Op, Stamp, Storage, Type, Unary, Value, Values,
    VectorOp,
};
use crate::loops::Preheader;
use crate::passes::strips::Strips;

/// That of another vector. It is too low for the loop to be unrolled, which would gain nothing.
const REPEATS: f32 = 0.9;

/// `length` is the most iterations in a strip.
pub(super) fn run(code: Preheader, plan: &Plan, lanes: u32, length: i32, header: Block, strips: Option<Strips>) {
    // The lanes are in the order of the first stream's addresses.
    let descends = plan.streams.iter().find(|it| it.0.stride != 0).is_some_and(|it| it.0.stride < 0);
    let mut emitter =
        Emitter { code, plan, lanes, descends, addresses: Vec::new(), values: Vec::new(), firsts: Vec::new() };
    let (entry, aligned) = (emitter.code.block, emitter.store_to_align());
    emitter.take_addresses();
    let count = emitter.count(length, aligned.is_some());

    let (params, starts) =
        (emitter.code.graph[header].params.clone(), Values::from(emitter.code.graph[entry].exit.args()));
    let (zero, length) = (emitter.code.int(0), emitter.code.int(length));
    let skip = emitter.go_on_if(Condition::Ne, [count, zero]);
    emitter.prepare();
    let end = emitter.end(count);
    let totals = match aligned {
        Some(store) => emitter.repeat_aligned(store, end),
        None => emitter.repeat_with_reductions(end),
    };

    let mut code = emitter.code;
    let advance = |&param: &Value| match plan.reductions.iter().position(|it| it.param == param) {
        Some(reduction) => totals[reduction],
        None => code.after(param, count),
    };
    let advanced = params.iter().map(advance).collect();
    let (graph, done) = (code.graph, code.block);
    let merge = graph.add_block();
    (graph[done].exit, graph[skip].exit) = (Exit::Jump(merge, advanced), Exit::Jump(merge, starts));
    let merged = params.iter().map(|&it| graph.add_param(merge, graph.ty(it), graph[it].stamp)).collect();
    graph[merge].exit = Exit::Jump(header, merged);
    if let Some(strips) = strips {
        strips.end(graph, done, [count, length]);
    }
}

struct Emitter<'a, 'p> {
    code: Preheader<'a>,
    plan: &'p Plan,
    lanes: u32,
    descends: bool,
    /// By stream: that of its first access.
    addresses: Vec<Value>,
    /// By step: its value in the vector at hand.
    values: Vec<Option<Value>>,
    /// By step: what an induction variable is in the first vector.
    firsts: Vec<Option<Value>>,
}

impl Emitter<'_, '_> {
    /// Returns the block for the other case.
    fn go_on_if(&mut self, condition: Condition, args: [Value; 2]) -> Block {
        let targets @ [next, other] = [(); 2].map(|()| self.code.graph.add_block());
        self.code.graph[self.code.block].exit = Exit::Branch { condition, args, targets, probability: REPEATS };
        self.code.block = next;
        other
    }

    /// The stream of a loop that does nothing but store it last, unless the loop may well load what it has stored.
    fn store_to_align(&self) -> Option<usize> {
        let (plan, last) = (self.plan, *self.plan.order().last()?);
        let store = &plan.streams[last].0;
        let is_independent = |(index, (other, _)): (usize, &(Stream, _))| {
            let is_behind = other.distance_to(store).map_or(other.shares_base(store, self.code.graph), |it| it > 0);
            index == last || !(other.is_store || is_behind)
        };
        let is_alone = plan.reductions.is_empty() && plan.streams.iter().enumerate().all(is_independent);
        (store.is_store && store.stride == 1 && !self.descends && is_alone).then_some(last)
    }

    fn take_addresses(&mut self) {
        for (stream, _) in &self.plan.streams {
            let operands = Values::from(&self.code.graph[stream.nodes[0]].args[..stream.access.operands()]);
            let operands: Values = operands.iter().map(|&operand| self.code.first(operand)).collect();
            // Nothing says yet that the index is in bounds, so this must not pass for an element.
            self.addresses.push(self.code.add(Op::AddressOf(stream.access.at(Location::Any)), Type::Long, &operands));
        }
    }

    /// The iterations that can run on vectors.
    fn count(&mut self, length: i32, is_aligned: bool) -> Value {
        let count = self.code.trip_count(&self.plan.tests);
        let (most, zero) = (self.code.at_most(count, length), self.code.int(0));
        let (iterations, mut count) = (self.code.add(Op::Unary(Unary::ZeroExtend), Type::Long, &[most]), most);
        for &(hazard, pair) in &self.plan.hazards {
            let [first, second] = pair.map(|stream| &self.plan.streams[stream].0);
            // The distances from `low` on are forbidden, and there are so many.
            let (low, span) = match hazard {
                Hazard::Distance { .. } if first.distance_to(second).is_some() => continue,
                // The last vector is loaded before any is stored.
                Hazard::Distance { .. } if is_aligned => (self.long(1), self.extent(second, iterations).1),
                Hazard::Distance { in_order } => {
                    let forbidden =
                        Hazard::forbidden(in_order, first.stride, first.element_size() * i64::from(self.lanes));
                    (self.long(forbidden.start), self.long(forbidden.end - forbidden.start))
                }
                Hazard::Overlap => {
                    let [(start, size), (other_start, other_size)] =
                        [first, second].map(|it| self.extent(it, iterations));
                    let other_end = self.code.binary(Binary::Add, other_start, other_size);
                    let (touching, sizes) = (
                        self.code.binary(Binary::Sub, start, other_end),
                        self.code.binary(Binary::Add, size, other_size),
                    );
                    (self.code.binary_with(Binary::Add, touching, 1), self.code.binary_with(Binary::Add, sizes, -1))
                }
            };
            let distance = self.code.binary(Binary::Sub, self.addresses[pair[1]], self.addresses[pair[0]]);
            let beyond = self.code.binary(Binary::Sub, distance, low);
            count = self.code.select(Condition::ULt, [beyond, span, zero, count]);
        }
        let in_vector = (self.lanes / self.plan.width) as i32;
        if is_aligned {
            let least = self.code.int(in_vector);
            self.code.select(Condition::Lt, [count, least, zero, count])
        } else {
            self.code.binary_with(Binary::And, count, (-in_vector).into())
        }
    }

    fn long(&mut self, value: i64) -> Value {
        self.code.integer(Type::Long, value)
    }

    /// The bytes that a stream covers: where they start from its first address, and how many they are.
    fn extent(&mut self, stream: &Stream, iterations: Value) -> (Value, Value) {
        let element = self.long(stream.element_size());
        let size = match stream.stride {
            0 => element,
            stride => self.code.binary_with(Binary::Mul, iterations, stride.abs() * stream.element_size()),
        };
        (if stream.stride < 0 { self.code.binary(Binary::Sub, element, size) } else { self.long(0) }, size)
    }

    /// The position after so many iterations.
    fn end(&mut self, count: Value) -> Value {
        let count = self.code.add(Op::Unary(Unary::ZeroExtend), Type::Long, &[count]);
        self.code.binary_with(Binary::Mul, count, if self.descends { -1 } else { self.plan.width.into() })
    }

    /// Computes what is the same in all vectors.
    fn prepare(&mut self) {
        self.values = vec![None; self.plan.steps.len()];
        for (id, step) in self.plan.steps.iter().enumerate() {
            let first = if let Kind::Induction(pack, stride) = &step.kind {
                let (starts, stride) = (self.pattern(step.lane, pack), self.splat(step.lane, *stride));
                let iterations = self.iteration_numbers(step.lane);
                let distances = self.lanewise(Lanewise::Mul, step.lane, &[iterations, stride]);
                Some(self.lanewise(Lanewise::Add, step.lane, &[starts, distances]))
            } else {
                None
            };
            self.firsts.push(first);
            if step.is_uniform {
                self.value(id, None);
            }
        }
    }

    fn repeat_with_reductions(&mut self, end: Value) -> Values {
        let plan = self.plan;
        let mut starts = Values::from_slice(&[self.long(0)]);
        for reduction in &plan.reductions {
            let (lane, first) = (self.lane_of(reduction.param), self.code.first(reduction.param));
            // The first value may be in each lane only if combining it with itself changes nothing.
            starts.push(match reduction.op {
                Lanewise::Add | Lanewise::Xor => self.splat(lane, 0),
                Lanewise::Mul => self.splat(lane, 1),
                _ => self.broadcast(lane, first),
            });
        }
        let vectors = self.repeat(starts, Condition::Ne, end);
        let total = |(reduction, &vector): (&Reduction, &Value)| {
            let (lane, first) = (self.lane_of(reduction.param), self.code.first(reduction.param));
            let total = self.code.add(Op::Vector(VectorOp::Reduce(reduction.op), lane), lane.ty(), &[vector]);
            match reduction.op {
                Lanewise::Add => self.code.binary(Binary::Add, first, total),
                Lanewise::Xor => self.code.binary(Binary::Xor, first, total),
                Lanewise::Mul => self.code.binary(Binary::Mul, first, total),
                _ => total,
            }
        };
        plan.reductions.iter().zip(&vectors[1..]).map(total).collect()
    }

    fn lane_of(&self, param: Value) -> Storage {
        natural(self.code.graph.ty(param)).expect("a number")
    }

    /// Runs one vector, and more while the next position is in this order with `end`. It takes the position and the
    /// vectors of the reductions, and returns them as they end.
    fn repeat(&mut self, starts: Values, condition: Condition, end: Value) -> Values {
        let (graph, plan) = (&mut *self.code.graph, self.plan);
        let header = graph.add_block();
        let params: Values = starts.iter().map(|&start| graph.add_param(header, graph.ty(start), Stamp::Any)).collect();
        graph[self.code.block].exit = Exit::Jump(header, starts);
        self.code.block = header;

        self.accesses(params[0], &plan.order());
        let step = i64::from(self.lanes) * if self.descends { -1 } else { 1 };
        let mut nexts = Values::new();
        for (reduction, &vector) in plan.reductions.iter().zip(&params[1..]) {
            let term = self.value(reduction.term, Some(params[0]));
            nexts.push(self.lanewise(reduction.op, self.lane_of(reduction.param), &[vector, term]));
        }
        // After the last use of the position, so that both can have one register.
        nexts.insert(0, self.code.binary_with(Binary::Add, params[0], step));
        let done = self.go_on_if(condition, [nexts[0], end]);
        self.code.graph[self.code.block].exit = Exit::Jump(header, nexts.clone());
        self.code.block = done;
        nexts
    }

    /// A store across two cache lines costs as much as two. So the loop takes the aligned vectors, and a first and a
    /// last vector overlap it. Those are computed before anything is stored, and stored after everything is loaded.
    fn repeat_aligned(&mut self, store: usize, end: Value) -> Values {
        let ((stream, step), order) = (&self.plan.streams[store], self.plan.order());
        let last = self.code.binary_with(Binary::Sub, end, self.lanes.into());
        let ends = [self.long(0), last].map(|position| {
            self.accesses(position, &order[..order.len() - 1]);
            (position, self.value(step.expect("a stored step"), Some(position)))
        });
        // The elements up to the next boundary, or a whole vector from one.
        let past =
            self.code.binary_with(Binary::Or, self.addresses[store], -stream.element_size() * i64::from(self.lanes));
        let bytes = self.code.add(Op::Unary(Unary::Neg), Type::Long, &[past]);
        let start = self.code.binary_with(Binary::UShr, bytes, stream.access.storage.shift().into());

        let skip = self.go_on_if(Condition::Lt, [start, last]);
        self.repeat(Values::from_slice(&[start]), Condition::Lt, last);
        let merge = self.code.graph.add_block();
        for block in [skip, std::mem::replace(&mut self.code.block, merge)] {
            self.code.graph[block].exit = Exit::Jump(merge, Values::new());
        }
        ends.into_iter().for_each(|(position, vector)| self.store(store, position, vector));
        Values::new()
    }

    /// Starts the vector at a position, and makes the accesses of these streams.
    fn accesses(&mut self, position: Value, streams: &[usize]) {
        let plan = self.plan;
        self.values.iter_mut().zip(&plan.steps).filter(|it| !it.1.is_uniform).for_each(|it| *it.0 = None);
        for &index in streams {
            let (stream, Some(step)) = &plan.streams[index] else { continue };
            let vector = self.value(*step, Some(position));
            if stream.is_store {
                self.store(index, position, vector);
            }
        }
    }

    /// Only a uniform step needs no position.
    fn value(&mut self, id: StepId, position: Option<Value>) -> Value {
        if let Some(value) = self.values[id] {
            return value;
        }
        let (step, at) = (&self.plan.steps[id], || position.expect("a position"));
        let lane = step.lane;
        let value = match &step.kind {
            Kind::Load(stream) => self.load(*stream, lane, at()),
            Kind::Uniform(pack) => self.pattern(lane, pack),
            Kind::Constant(constant) => self.splat(lane, *constant),
            Kind::Induction(_, stride) => {
                let iterations = self.code.binary_with(Binary::Shr, at(), self.plan.width.ilog2().into());
                let distance = self.code.binary_with(
                    Binary::Mul,
                    iterations,
                    if self.descends { stride.wrapping_neg() } else { *stride },
                );
                let distances = self.broadcast(lane, distance);
                self.lanewise(Lanewise::Add, lane, &[self.firsts[id].expect("it was prepared"), distances])
            }
            Kind::Shift(op, operand, count) => {
                let args = [self.value(*operand, position), self.code.int((*count).into())];
                self.lanewise(*op, lane, &args)
            }
            Kind::Operation(op, operands) => {
                let args: Values = operands.iter().map(|&operand| self.value(operand, position)).collect();
                self.vector(*op, lane, &args)
            }
        };
        *self.values[id].insert(value)
    }

    /// The access of a stream's vector at a position, with its operands. It is a scalar if it has under 8 bytes.
    fn place(&mut self, index: usize, position: Value) -> (Access, Values) {
        let stream = &self.plan.streams[index].0;
        let shift = stream.access.storage.shift();
        let offset = if stream.stride < 0 { (1 - self.lanes as i32) << shift } else { 0 };
        let access = Access::new(Storage::of_bytes(shift + self.lanes.ilog2() as u8), Base::Raw, 0, Location::Bytes);
        let position = if self.is_reversed(index) {
            self.code.add(Op::Unary(Unary::Neg), Type::Long, &[position])
        } else {
            position
        };
        (Access { offset, ..access.indexed(shift) }, Values::from_slice(&[self.addresses[index], position]))
    }

    fn is_reversed(&self, stream: usize) -> bool {
        (self.plan.streams[stream].0.stride < 0) != self.descends
    }

    /// Turns the lanes around if the stream moves against the others.
    fn orient(&mut self, stream: usize, vector: Value) -> Value {
        if !self.is_reversed(stream) {
            return vector;
        }
        let lane = self.plan.streams[stream].0.access.storage.integral();
        let indices = self.lane_numbers(lane, true);
        self.vector(VectorOp::Permute, lane, &[vector, indices])
    }

    fn load(&mut self, stream: usize, lane: Storage, position: Value) -> Value {
        let (access, address) = self.place(stream, position);
        let mut loaded = self.code.add(Op::Load(access), access.storage.ty(), &address);
        if !access.storage.ty().is_vector() {
            loaded = self.code.add(
                Op::Vector(VectorOp::Broadcast, access.storage),
                Type::vector(lane, self.lanes),
                &[loaded],
            );
        }
        self.orient(stream, loaded)
    }

    fn store(&mut self, stream: usize, position: Value, vector: Value) {
        let ((access, mut args), mut stored) = (self.place(stream, position), self.orient(stream, vector));
        if !access.storage.ty().is_vector() {
            stored = self.code.add(Op::Vector(VectorOp::Extract(0), access.storage), access.storage.ty(), &[stored]);
        }
        args.push(stored);
        self.code.add(Op::Store(access), Type::Void, &args);
    }

    fn vector(&mut self, op: VectorOp, lane: Storage, args: &[Value]) -> Value {
        self.code.add(Op::Vector(op, lane), Type::vector(lane, self.lanes), args)
    }

    fn lanewise(&mut self, op: Lanewise, lane: Storage, args: &[Value]) -> Value {
        self.vector(VectorOp::Lanewise(op), lane, args)
    }

    fn broadcast(&mut self, lane: Storage, mut scalar: Value) -> Value {
        if self.code.graph.ty(scalar) != lane.ty() {
            scalar = self.code.add(Op::Unary(Unary::Convert), lane.ty(), &[scalar]);
        }
        self.vector(VectorOp::Broadcast, lane, &[scalar])
    }

    fn splat(&mut self, lane: Storage, constant: i64) -> Value {
        let scalar = self.code.integer(lane.ty(), constant);
        self.broadcast(lane, scalar)
    }

    fn lane_numbers(&mut self, lane: Storage, are_reversed: bool) -> Value {
        let (numbers, last) = (
            self.vector(VectorOp::Iota, lane, &[]),
            self.splat(lane, if are_reversed { (self.lanes - 1).into() } else { 0 }),
        );
        self.lanewise(Lanewise::Xor, lane, &[numbers, last])
    }

    /// In each lane, which of the vector's iterations it belongs to.
    fn iteration_numbers(&mut self, lane: Storage) -> Value {
        let args = [self.lane_numbers(lane, self.descends), self.code.int(self.plan.width.ilog2() as i32)];
        self.lanewise(Lanewise::UShr, lane, &args)
    }

    /// The first values of a pack, over and over.
    fn pattern(&mut self, lane: Storage, pack: &[Value]) -> Value {
        let first = self.code.first(pack[0]);
        let (mut vector, integral) = (self.broadcast(lane, first), lane.integral());
        for (&member, number) in pack.iter().zip(0..).filter(|it| *it.0 != pack[0]) {
            let args = [self.lane_numbers(integral, false), self.splat(integral, pack.len() as i64 - 1)];
            let args = [self.lanewise(Lanewise::And, integral, &args), self.splat(integral, number)];
            let (own, first) =
                (self.vector(VectorOp::Compare(Condition::Eq), integral, &args), self.code.first(member));
            let scalars = self.broadcast(lane, first);
            vector = self.vector(VectorOp::Blend, lane, &[own, scalars, vector]);
        }
        vector
    }
}
