//! The instructions other than calls, field accesses and allocations.

use abi::RuntimeCall;
use abi::metadata::{self, class, resolved};
use classfile::bytecode::{self, BinaryOp, InvokeKind, Shuffle, Switch};
use classfile::{Bci, Instruction, Kind, descriptor, opcode};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::{Parser, value_type};
use crate::Bailout;
use crate::builder::Label;
use crate::cfg::{LOOP_TRIPS, MAX_LOOP_TRIPS, RARELY};
use crate::ir::{
    Access, Base, Binary, Block, Condition, Constant, Exit, Location, Op, Range, Stamp, Storage, Type, Unary, Value,
};
use crate::vm::{ClassId, ClassKind, Counters, Loadable};

fn condition(condition: bytecode::Condition) -> Condition {
    match condition {
        bytecode::Condition::Equal => Condition::Eq,
        bytecode::Condition::NotEqual => Condition::Ne,
        bytecode::Condition::Less => Condition::Lt,
        bytecode::Condition::GreaterOrEqual => Condition::Ge,
        bytecode::Condition::Greater => Condition::Gt,
        bytecode::Condition::LessOrEqual => Condition::Le,
    }
}

fn binary(op: BinaryOp) -> Binary {
    match op {
        BinaryOp::Add => Binary::Add,
        BinaryOp::Sub => Binary::Sub,
        BinaryOp::Mul => Binary::Mul,
        BinaryOp::Div => Binary::Div,
        BinaryOp::Rem => Binary::Rem,
        BinaryOp::Shl => Binary::Shl,
        BinaryOp::Shr => Binary::Shr,
        BinaryOp::Ushr => Binary::UShr,
        BinaryOp::And => Binary::And,
        BinaryOp::Or => Binary::Or,
        BinaryOp::Xor => Binary::Xor,
    }
}

fn storage(kind: Kind) -> Storage {
    Storage::of_descriptor(kind.letter())
}

impl Parser<'_, '_> {
    pub(super) fn parse_instruction(&mut self, instruction: Instruction, next: Bci) -> Result<(), Bailout> {
        use Instruction as I;
        match instruction {
            I::Nop => {}
            I::Store { local, .. } => self.locals[usize::from(local)] = self.pop(),
            I::Increment { local, by } => {
                let local = &mut self.locals[usize::from(local)];
                *local = self.b.binary_with(Binary::Add, *local, by.into());
            }
            I::Shuffle(shuffle) => self.shuffle(shuffle),
            I::ArrayStore(kind) => self.store_element(kind),
            I::GetStatic(index) => self.access_field(index, opcode::GETSTATIC),
            I::PutStatic(index) => self.access_field(index, opcode::PUTSTATIC),
            I::GetField(index) => self.access_field(index, opcode::GETFIELD),
            I::PutField(index) => self.access_field(index, opcode::PUTFIELD),
            I::Invoke(InvokeKind::Virtual, index) => self.invoke(index, opcode::INVOKEVIRTUAL)?,
            I::Invoke(InvokeKind::Special, index) => self.invoke(index, opcode::INVOKESPECIAL)?,
            I::Invoke(InvokeKind::Static, index) => self.invoke(index, opcode::INVOKESTATIC)?,
            I::Invoke(InvokeKind::Interface, index) => self.invoke(index, opcode::INVOKEINTERFACE)?,
            I::InvokeDynamic { constant, site } => self.invoke_dynamic(constant, site)?,
            I::CheckCast(index) => self.check_cast(index),
            I::If(test, target) | I::IfNull(test, target) => {
                let a = self.pop();
                let zero = self.b.zero(self.b.graph.ty(a));
                self.branch(condition(test), a, zero, [target, next])?;
            }
            I::IfInts(test, target) | I::IfReferences(test, target) => {
                let [a, b] = self.pop_array();
                self.branch(condition(test), a, b, [target, next])?;
            }
            I::Goto(target) => self.go_on(self.map.block_at(target))?,
            I::Switch(switch) => self.switch(switch)?,
            I::Return(kind) => self.parse_return(kind)?,
            I::Throw if self.b.graph.is_inspected => {
                self.deoptimize_for(Some(crate::ir::Reason::Transfer), &self.stack.clone());
            }
            I::Throw => {
                let exception = self.pop();
                self.b.null_check(exception);
                self.throw(exception);
            }
            I::MonitorEnter if self.b.specialization.is_some() => {
                self.unit.locking.note(self.method);
                self.b.end(Exit::Unreachable);
            }
            I::MonitorEnter => {
                let object = self.pop();
                self.b.null_check(object);
                self.b.effect(Op::MonitorEnter, &[object]);
                self.route_exceptions()?;
                self.locks.push(object);
            }
            I::MonitorExit => {
                self.mark();
                let object = self.pop();
                if self.locks.len() == usize::from(self.info.is_synchronized) || self.locks.pop() != Some(object) {
                    return Err(Bailout::UnbalancedMonitors);
                }
                self.b.effect(Op::MonitorExit, &[object]);
            }
            _ => {
                let value = self.evaluate(instruction).ok_or(Bailout::Subroutine)?;
                self.stack.push(value);
            }
        }
        Ok(())
    }

    /// The instructions that push one value.
    fn evaluate(&mut self, instruction: Instruction) -> Option<Value> {
        use Instruction as I;
        Some(match instruction {
            I::Null => self.b.null(),
            I::Int(value) => self.b.int(value),
            I::Long(value) => self.b.constant(Constant::Long(value)),
            I::Float(value) => self.b.constant(Constant::Float(value.to_bits())),
            I::Double(value) => self.b.constant(Constant::Double(value.to_bits())),
            I::Ldc(index) | I::Ldc2(index) => self.load_constant(index),
            I::Load { local, .. } => self.locals[usize::from(local)],
            I::Binary(op, kind) => {
                let [a, b] = self.pop_array();
                if binary(op).is_division() && value_type(kind).is_integer() {
                    self.b.effect(Op::ZeroCheck, &[b]);
                }
                self.b.binary(binary(op), a, b)
            }
            I::Negate(kind) => {
                let a = self.pop();
                self.b.unary(Unary::Neg, value_type(kind), a)
            }
            I::Convert { to, .. } => {
                let a = self.pop();
                if to.on_stack() == to { self.b.convert(value_type(to), a) } else { self.b.narrow(storage(to), a) }
            }
            I::Compare { unordered, .. } => {
                let [a, b] = self.pop_array();
                self.b.compare_three_way(unordered, a, b)
            }
            I::ArrayLength => {
                let array = self.pop();
                self.b.null_check(array);
                let length = self.b.array_length(array);
                // An interpreter may need the number of its arguments as a constant, once that has been tested.
                if self.b.specialization.is_some() { self.b.settled(length) } else { length }
            }
            I::ArrayLoad(kind) => self.load_element(kind),
            I::InstanceOf(index) => self.instance_of(index),
            I::New(index) => self.new_instance(index),
            I::NewPrimitiveArray(kind) => {
                let (class, length) = (self.primitive_array_class(kind), self.pop());
                self.b.new_array(class, length)
            }
            I::NewReferenceArray(index) => {
                let (class, length) = (self.reference_array_class(index), self.pop());
                self.b.new_array(class, length)
            }
            I::NewMultiArray { class, dimensions } => self.new_multi_array(class, dimensions),
            _ => return None,
        })
    }

    fn shuffle(&mut self, shuffle: Shuffle) {
        let (count, pushed) = shuffle.effect();
        let top = &self.stack[self.stack.len().saturating_sub(count)..];
        let slots: smallvec::SmallVec<[_; 8]> = super::speculation::slots(&self.b.graph, top).collect();
        let slots = &slots[slots.len() - count..];
        self.stack.truncate(self.stack.len() - slots.iter().flatten().count());
        self.stack.extend(pushed.iter().filter_map(|&slot| slots[slot]));
    }

    fn branch(&mut self, condition: Condition, a: Value, b: Value, targets: [Bci; 2]) -> Result<(), Bailout> {
        let targets = targets.map(|target| self.map.block_at(target));
        if let Some(holds) = self.b.decide(condition, a, b).filter(|_| self.b.specialization.is_some()) {
            return self.go_on(targets[usize::from(!holds)]);
        }
        let profiled = self.b.vm.branch_probability(self.method, self.bci.0);
        // However long a loop runs, what follows it is not rare.
        let least =
            |target, share: f32| if share > 0.0 && self.leaves_loop(target) { 1.0 / MAX_LOOP_TRIPS } else { RARELY };
        let bounded = |taken: f32| taken.clamp(least(targets[0], taken), 1.0 - least(targets[1], 1.0 - taken));
        let probability = profiled.map_or_else(|| self.estimate_probability(condition, a, targets), bounded);
        let (blocks, counters) = (self.b.branch(condition, a, b, probability), self.counters(Counters::Branch));
        let shares = profiled.map(|taken| [taken, 1.0 - taken]);
        self.follow(&blocks, &targets, shares.as_ref().map(|it| &it[..]), counters)
    }

    /// Leads the blocks that a branch or switch has opened to their targets. `shares` comes from a profile.
    fn follow(
        &mut self,
        blocks: &[Option<Block>],
        targets: &[Block],
        shares: Option<&[f32]>,
        counters: Option<Value>,
    ) -> Result<(), Bailout> {
        // A profile that contradicts a constant comes from other callers.
        let is_open = blocks.iter().flatten().count() > 1;
        for (index, (&block, &target)) in blocks.iter().zip(targets).enumerate() {
            self.b.resume(block);
            if is_open && shares.is_some_and(|shares| shares[index] == 0.0) && self.may_speculate() {
                self.deoptimize();
            }
            if shares.is_some() && self.leaves_loop(target) {
                self.b.set_frequency(self.b.frequency().max(self.frequency_before_loop()));
            }
            self.count(counters, index as u32);
            if is_open { self.goto(target)? } else { self.go_on(target)? }
        }
        Ok(())
    }

    fn leaves_loop(&self, target: Block) -> bool {
        let cfg = &self.map.cfg;
        cfg.loops_of(self.block).next().is_some_and(|id| !cfg.is_in_loop(target, id))
    }

    /// How often the current loop is entered.
    fn frequency_before_loop(&self) -> f32 {
        let cfg = &self.map.cfg;
        let header =
            cfg.loops_of(self.block).next().and_then(|id| self.targets.get(cfg.loops[id].header.index())?.header);
        header.map_or(0.0, |header| self.b.graph[header].frequency / LOOP_TRIPS)
    }

    /// Paths that throw are rare, loops repeat, and references are seldom null or equal.
    fn estimate_probability(&self, condition: Condition, a: Value, targets: [Block; 2]) -> f32 {
        if let Some(&given) = self.unit.probabilities.get(&a) {
            return if condition == Condition::Eq { 1.0 - given } else { given };
        }
        // An interpreter throws to break out of a loop or to return.
        let is_rare = |target| self.map.blocks[target].is_doomed && self.b.specialization.is_none();
        match (targets.map(is_rare), targets.map(|target| self.leaves_loop(target) && self.exploder.is_none())) {
            ([true, false], _) => RARELY,
            ([false, true], _) => 1.0 - RARELY,
            (_, [true, false]) => 1.0 / LOOP_TRIPS,
            (_, [false, true]) => 1.0 - 1.0 / LOOP_TRIPS,
            _ if self.b.graph.ty(a) != Type::Ref => 0.5,
            _ if condition == Condition::Eq => 0.35,
            _ => 0.65,
        }
    }

    fn switch(&mut self, switch: Switch) -> Result<(), Bailout> {
        let value = self.pop();
        let mut targets = vec![switch.default];
        let mut numbers = FxHashMap::from_iter([(switch.default, 0)]);
        let mut number = |target| {
            *numbers.entry(target).or_insert_with(|| {
                targets.push(target);
                targets.len() as u32 - 1
            })
        };
        let cases: Vec<_> = switch.cases().map(|(key, target)| (key, number(target))).collect();
        let targets: Vec<_> = targets.into_iter().map(|target| self.map.block_at(target)).collect();
        let shares = self.b.vm.switch_probabilities(self.method, self.bci.0).filter(|it| it.len() == targets.len());
        let weights: Vec<_> = match &shares {
            Some(shares) => shares.iter().map(|share| share.max(RARELY)).collect(),
            None => {
                targets.iter().map(|&target| if self.map.blocks[target].is_doomed { RARELY } else { 1.0 }).collect()
            }
        };
        let (blocks, counters) =
            (self.b.switch(value, &cases, &weights), self.counters(Counters::Switch(targets.len() as u32)));
        self.follow(&blocks, &targets, shares.as_deref(), counters)
    }

    fn parse_return(&mut self, kind: Kind) -> Result<(), Bailout> {
        self.check_only_method_is_locked()?;
        if let Some(&monitor) = self.locks.first() {
            self.mark();
            self.b.effect(Op::MonitorExit, &[monitor]);
        }
        self.freeze_final_fields();
        let mut result = (kind != Kind::Void).then(|| self.pop());
        if kind == Kind::Int {
            // JVMS 6.5, ireturn.
            result = result.map(|value| self.b.narrow(storage(descriptor::return_kind(self.info.descriptor)), value));
        }
        if self.depth == 0 {
            self.b.end(Exit::Return(result));
        }
        self.b.goto(&mut self.returns, result.as_slice());
        Ok(())
    }

    fn check_element(&mut self, array: Value, index: Value) {
        self.b.null_check(array);
        let length = self.b.array_length(array);
        self.b.effect(Op::BoundsCheck, &[index, length]);
    }

    fn load_element(&mut self, kind: Kind) -> Value {
        let [array, index] = self.pop_array();
        self.stable_element(array, index).unwrap_or_else(|| {
            self.check_element(array, index);
            let is_cache = kind == Kind::Reference && super::calls::cached_boxing(&self.info).is_some();
            let stamp = if is_cache { Stamp::exactly(self.info.holder) } else { Stamp::Any };
            self.b.load_as(Access::element(storage(kind)), &[array, index], stamp)
        })
    }

    fn store_element(&mut self, kind: Kind) {
        let [array, index, mut value] = self.pop_array();
        self.check_element(array, index);
        if kind == Kind::Reference {
            self.b.effect(Op::StoreCheck, &[array, value]);
        }
        // JVMS 6.5, bastore: an array of booleans keeps only the low bit.
        if kind == Kind::Byte && !self.b.range(value).is_within(Range::new(0, 1)) {
            let known = self.b.reference(array).class.map(|class| self.b.vm.class(class).kind);
            if known != Some(ClassKind::PrimitiveArray(Storage::I8)) {
                let (class, booleans) = (self.b.class_of(array), self.primitive_array_class(Kind::Boolean));
                let bit = self.b.narrow(Storage::U8, value);
                value = self.b.select(Condition::Eq, class, booleans, bit, value);
            }
        }
        self.b.store(Access::element(storage(kind)), &[array, index], value);
    }

    /// Reads a part of one of the holder's resolved entries.
    pub(super) fn load_resolved(&mut self, entry: u16, storage: Storage, part: u32) -> Value {
        let holder = self.b.class(self.info.constants);
        let entries = self.b.metadata(Storage::I32, holder, class::RESOLVED);
        let offset = metadata::ARRAY_DATA + u32::from(entry) * resolved::SIZE + part;
        self.b
            .load(Access::new(storage, Base::Link, offset, Location::Internal).ordered(abi::Order::Acquire), &[entries])
    }

    /// Calls the runtime about one of the holder's constants.
    pub(super) fn resolve(&mut self, call: RuntimeCall, ty: Type, index: u16) -> Value {
        let args = [self.b.class(self.info.constants), self.b.int(index.into())];
        self.b.call_runtime(call, ty, &args)
    }

    /// `cached` unless it is zero or null, and otherwise the result of `compute`.
    pub(super) fn or_else(&mut self, cached: Value, compute: impl FnOnce(&mut Self) -> Value) -> Value {
        let [mut missing, mut done] = [Label::default(), Label::default()];
        self.b.goto_if_constant(Condition::Eq, cached, 0, RARELY, &mut missing);
        self.b.goto(&mut done, &[cached]);
        self.b.bind(missing);
        let computed = compute(self);
        self.b.join_with(done, computed)
    }

    fn load_constant(&mut self, index: u16) -> Value {
        match self.b.vm.loadable_at(self.info.constants, index) {
            Loadable::Constant(constant) => self.b.constant(constant),
            Loadable::Class(class) => {
                let link = self.b.class(class);
                self.b.mirror(link)
            }
            Loadable::Entry => {
                let cached = self.load_resolved(index, Storage::Ref, resolved::OBJECT);
                let object = self.or_else(cached, |this| this.resolve(RuntimeCall::LoadConstant, Type::Ref, index));
                self.b.refine(object, Stamp::NON_NULL);
                object
            }
            Loadable::Unresolved(ty) => self.resolve(RuntimeCall::LoadConstant, ty, index),
        }
    }

    /// The link to the class that a constant names.
    pub(super) fn resolve_class(&mut self, index: u16) -> Value {
        if let Some(class) = self.b.vm.class_at(self.info.constants, index) {
            return self.b.class(class);
        }
        self.reached_unresolved();
        let cached = self.load_resolved(index, Storage::I32, resolved::LINK);
        self.or_else(cached, |this| this.resolve(RuntimeCall::ResolveClass, Type::Int, index))
    }

    pub(super) fn initialize(&mut self, class: ClassId) {
        if self.b.vm.class(class).is_initialized {
            return;
        }
        if self.b.guarding {
            self.deoptimize();
        } else {
            let link = self.b.class(class);
            self.b.effect(Op::InitializeClass, &[link]);
        }
    }

    /// Null passes a type test without the class being resolved. Returns the label that it then goes to.
    fn skip_resolution_for_null(&mut self, object: Value, index: u16) -> Label {
        let mut is_null = Label::default();
        if self.b.vm.class_at(self.info.constants, index).is_none() {
            self.b.goto_if_constant(Condition::Eq, object, 0, 0.35, &mut is_null);
        }
        is_null
    }

    fn check_cast(&mut self, index: u16) {
        let object = self.stack[self.stack.len() - 1];
        let is_null = self.skip_resolution_for_null(object, index);
        let class = self.resolve_class(index);
        self.profile_type_test(object, class);
        self.speculate_not_null(object, class);
        self.b.effect(Op::CastCheck, &[object, class]);
        self.b.join(is_null);
    }

    fn instance_of(&mut self, index: u16) -> Value {
        let object = self.pop();
        let is_null = self.skip_resolution_for_null(object, index);
        let class = self.resolve_class(index);
        self.profile_type_test(object, class);
        let (result, zero) = (self.b.instance_of(object, class), self.b.int(0));
        let mut done = Label::default();
        self.b.goto(&mut done, &[result]);
        self.b.bind(is_null);
        self.b.join_with(done, zero)
    }
}
