//! Bytecode to SSA, by abstract interpretation of each method's blocks in reverse postorder.
//!
//! Calls are inlined as they are met, so constants and types flow into the callee, and its dead branches are never
//! built. That is what folds a method handle down to its target. If the graph fills up before the best calls are met,
//! the method is parsed again (`priorities.rs`).

mod allocation;
mod blocks;
mod call_sites;
mod calls;
mod defined;
mod directives;
mod explosion;
mod fields;
mod hierarchy;
mod ignored_exceptions;
mod inlining;
mod instructions;
mod invalidation;
mod monitors;
mod priorities;
mod profiling;
mod specialized;
mod speculation;
mod vectors;

use std::sync::Arc;

use abi::RuntimeCall;
use classfile::{Bci, Instruction, Kind, bytecode, descriptor};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::builder::{Builder, Effect, Label};
use crate::ir::{Block, Condition, Constant, Exit, FrameState, Graph, Op, Stamp, State, Storage, Type, Value, Values};
use crate::record::Dependency;
use crate::vm::{ClassKind, MethodId, MethodInfo, ObjectId, Vm};
use crate::{Bailout, Compiled, Options, States, types};
use blocks::{BlockMap, Role};
use explosion::Exploder;
pub use inlining::Inlining;
use priorities::Priorities;
use specialized::Locking;
pub(crate) use specialized::refuse_forbidden;
use speculation::Caller;
use vectors::LoopClasses;

/// What one compilation leaves to the next on its thread: the control flow of the methods that it thought of inlining.
/// It must not outlive the meaning of their ids.
#[derive(Default)]
pub struct Cache(FxHashMap<MethodId, Result<Arc<BlockMap>, Bailout>>);

impl Cache {
    pub fn methods(&self) -> usize {
        self.0.len()
    }
}

/// What the parsers of a method and of its inlined callees share.
struct Unit<'a> {
    options: &'a Options,
    cache: &'a mut Cache,
    loop_classes: &'a mut LoopClasses,
    priorities: &'a mut Priorities,
    locking: &'a mut Locking,
    /// The arrays read from `@Stable` fields, each with the number of dimensions that are stable.
    stable_arrays: FxHashMap<ObjectId, usize>,
    dependencies: Vec<Dependency>,
    inlined: Vec<MethodId>,
    /// In specialized code: the conditions whose probabilities the program has given, and the blocks parsed.
    probabilities: FxHashMap<Value, f32>,
    steps: usize,
    /// The methods that it is in, outermost first, each with a hash of its constant arguments.
    specialized_calls: Vec<(MethodId, u64)>,
    /// The further returns of the call that was just parsed: see [`Parser::parts_returns`].
    parted_returns: Vec<Label>,
}

impl Unit<'_> {
    fn block_map(&mut self, vm: &dyn Vm, method: MethodId, info: &MethodInfo) -> Result<Arc<BlockMap>, Bailout> {
        let analyze = || {
            let mut map = BlockMap::new(info, &vm.handlers(method), Bci(0), self.options.is_inspected)?;
            if let Some(specialization) = vm.specialization() {
                map.prune(info.code, |index| specialized::directive_at(vm, specialization, method, index));
            }
            Ok(Arc::new(map))
        };
        self.cache.0.entry(method).or_insert_with(analyze).clone()
    }
}

pub(crate) fn value_type(kind: Kind) -> Type {
    if kind == Kind::Void { Type::Void } else { Storage::of_descriptor(kind.letter()).ty() }
}

pub(crate) fn parse(vm: &dyn Vm, method: MethodId, options: &Options, cache: &mut Cache) -> Result<Compiled, Bailout> {
    let (mut loop_classes, mut priorities, mut locking) = Default::default();
    loop {
        let outcome = parse_once(vm, method, options, cache, &mut loop_classes, &mut priorities, &mut locking);
        // All must learn from each parse.
        if !(loop_classes.is_outdated() | priorities.is_outdated() | locking.is_outdated()) {
            return outcome;
        }
    }
}

fn parse_once(
    vm: &dyn Vm,
    method: MethodId,
    options: &Options,
    cache: &mut Cache,
    loop_classes: &mut LoopClasses,
    priorities: &mut Priorities,
    locking: &mut Locking,
) -> Result<Compiled, Bailout> {
    let info = vm.method(method);
    if info.code.is_empty() {
        return Err(Bailout::NoBytecode);
    }
    let (stable_arrays, dependencies, inlined, probabilities) = Default::default();
    let mut unit = Unit {
        options,
        cache,
        loop_classes,
        priorities,
        locking,
        stable_arrays,
        dependencies,
        inlined,
        probabilities,
        steps: 0,
        specialized_calls: Vec::new(),
        parted_returns: Vec::new(),
    };
    let mut b = Builder::new(vm, 64 + 2 * info.code.len());
    (b.graph.is_hot, b.graph.for_debugger) = (options.is_hot, options.for_debugger);
    b.graph.explicit_null_checks = options.explicit_null_checks;
    (b.graph.can_be_invalidated, b.graph.is_inspected) = (options.can_depend, options.is_inspected);
    let map =
        Arc::new(BlockMap::new(&info, &vm.handlers(method), Bci(options.entry.unwrap_or(0)), options.is_inspected)?);
    let mut entry_locals = Vec::new();
    if let Some(entry) = options.entry.map(Bci) {
        let mut parser = Parser::new(&mut b, &mut unit, method, map.clone(), &[], 0);
        for local in 0..info.max_locals {
            if let Some(kind) = map.kind_of_local(map.block_at(entry), local, info.code) {
                parser.locals[usize::from(local)] =
                    parser.b.graph.add_param(Graph::ENTRY, value_type(kind), Stamp::Any);
                entry_locals.push(local);
            }
        }
        if info.is_synchronized {
            parser.locks.push(parser.b.graph.add_param(Graph::ENTRY, Type::Ref, Stamp::NON_NULL));
            entry_locals.push(info.max_locals);
        }
        let monitors = monitors::find(&map, info.code).ok_or(Bailout::UnbalancedMonitors)?;
        let held = monitors[map.block_at(entry)].iter().flatten();
        parser.locks.extend(held.map(|&local| parser.locals[usize::from(local)]));
        parser.b.graph.entry_locks = parser.locks.len();
        parser.monitors = Some(monitors);
        parser.bci = entry;
        parser.run()?;
    } else {
        let mut args = add_arguments(&mut b, &info);
        if let Some(specialization) = b.specialization {
            args[0] = b.constant(Constant::Object(specialization.subject()));
        }
        Parser::new(&mut b, &mut unit, method, map, &args, 0).run()?;
    }
    let Unit { dependencies, inlined, .. } = unit;
    if b.lacks_state && options.can_depend {
        if !dependencies.is_empty() || b.specialization.is_some() {
            return Err(Bailout::NoState);
        }
        b.graph.can_be_invalidated = false;
    }
    Ok(Compiled { graph: b.finish(), dependencies: distinct(dependencies), inlined, entry_locals })
}

fn distinct<T: Ord>(mut all: Vec<T>) -> Vec<T> {
    all.sort_unstable();
    all.dedup();
    all
}

fn add_arguments(b: &mut Builder, info: &MethodInfo) -> Values {
    let mut args = Values::new();
    if !info.is_static {
        let is_class = b.vm.class(info.holder).kind != ClassKind::Interface;
        let stamp = if is_class { types::instance(b.vm, info.holder, true) } else { Stamp::NON_NULL };
        args.push(b.graph.add_param(Graph::ENTRY, Type::Ref, stamp));
    }
    for parameter in descriptor::parameters(info.descriptor) {
        let stamp = types::declared_reference(b.vm, info.holder, parameter);
        args.push(b.graph.add_param(Graph::ENTRY, value_type(Kind::of(parameter)), stamp));
    }
    args
}

/// The edges that lead to a block of bytecode. Each carries the live locals and then the stack.
#[derive(Default)]
struct Target {
    pending: Label,
    /// Set once later edges must jump to this block: it heads a loop, or the method is irreducible.
    header: Option<Block>,
    /// Whether the block waits to be parsed.
    is_due: bool,
    /// The monitors held, which all edges must agree on.
    locks: Option<SmallVec<[Value; 2]>>,
    has_effects: bool,
}

/// Parses one method, as the root or inlined.
struct Parser<'p, 'a> {
    b: &'p mut Builder<'a>,
    unit: &'p mut Unit<'a>,
    method: MethodId,
    info: MethodInfo<'a>,
    args: &'p [Value],
    map: Arc<BlockMap>,
    /// How many callers are in this graph, the state of the nearest, and whether one of them has a handler.
    depth: u32,
    caller: Option<State>,
    caller_catches: bool,
    /// With [`States::InLoops`]: whether one of them is in a loop.
    caller_loops: bool,
    waiting_caller: Option<&'p dyn Caller>,

    /// By block. Empty until an edge has to wait.
    targets: Vec<Target>,
    /// How many blocks are due.
    due: usize,
    /// The block of bytecode that follows at once, with the open block of the graph that it goes on in.
    next: Option<(Block, Block)>,
    /// No block before this position in the order is due.
    cursor: usize,
    returns: Label,
    /// The exceptions that no handler of this method takes.
    unwinds: Label,
    /// In specialized code: the exceptions of the current instruction that come from a `throw` in the graph.
    passing: Label,
    exploder: Option<Exploder>,
    /// Whether the caller goes on separately for each constant that this method returns.
    parts_returns: bool,

    block: Block,
    bci: Bci,
    locals: SmallVec<[Value; 16]>,
    /// One entry a value, however wide.
    stack: SmallVec<[Value; 8]>,
    locks: SmallVec<[Value; 2]>,
    /// After an entry at a loop. A loop around a `synchronized` block then has its head inside, and brings other
    /// objects.
    monitors: Option<monitors::Monitors>,
    /// Whether the path from the method's entry to here depends on, or changes, anything but the arguments.
    has_effects: bool,
    /// In code that has states with values, the stack before the current instruction.
    stack_before: SmallVec<[Value; 8]>,
}

impl<'p, 'a> Parser<'p, 'a> {
    fn new(
        b: &'p mut Builder<'a>,
        unit: &'p mut Unit<'a>,
        method: MethodId,
        map: Arc<BlockMap>,
        args: &'p [Value],
        depth: u32,
    ) -> Self {
        let info = b.vm.method(method);
        let mut locals = smallvec::smallvec![b.int(0); info.max_locals.into()];
        let mut slot = 0;
        for &arg in args {
            locals[slot] = arg;
            slot += 1 + usize::from(b.graph.ty(arg).is_wide());
        }
        Self {
            targets: Vec::new(),
            due: 0,
            next: None,
            caller: b.state,
            caller_catches: b.catching,
            caller_loops: false,
            b,
            unit,
            method,
            info,
            args,
            map,
            depth,
            cursor: 0,
            returns: Label::default(),
            unwinds: Label::default(),
            passing: Label::default(),
            exploder: None,
            parts_returns: false,
            block: Graph::ENTRY,
            bci: Bci(0),
            locals,
            stack: SmallVec::new(),
            locks: SmallVec::new(),
            monitors: None,
            has_effects: false,
            stack_before: SmallVec::new(),
            waiting_caller: None,
        }
    }

    /// Leaves the builder where an inlined method returns, and gives the result if there is one.
    fn run(mut self) -> Result<Option<Value>, Bailout> {
        let (mut thrown, wants_values) = (std::mem::take(&mut self.b.thrown), self.b.wants_values);
        let monitor = self.enter_method();
        thrown.append(&mut self.b.thrown);
        self.go_on(self.map.block_at(self.bci))?;
        self.parse_following()?;
        self.parse_due_blocks()?;
        if self.b.specialization.is_some() && self.caller_catches {
            // Merging them would lose the classes that decide which handler each one goes to.
            thrown.append(&mut self.unwinds);
        } else if self.caller_catches && monitor.is_none() {
            // The same holds for those of checks.
            for (pad, exception) in std::mem::take(&mut self.unwinds).into_edges() {
                let is_of_check = self.b.failures.contains_key(&exception[0]);
                if is_of_check { &mut thrown } else { &mut self.unwinds }.push(pad, exception);
            }
        }
        if let Some(exception) = self.b.bind(std::mem::take(&mut self.unwinds)) {
            self.b.state = Some(self.b.graph.states.push(FrameState {
                method: self.method,
                bci: 0,
                caller: self.caller,
                values: None,
            }));
            self.b.catching = false;
            if let Some(monitor) = monitor {
                self.b.effect(Op::MonitorExit, &[monitor]);
            }
            if self.caller_catches {
                self.b.goto(&mut thrown, &exception);
            }
            self.b.call_runtime(RuntimeCall::Throw, Type::Void, &exception);
        }
        (self.b.thrown, self.b.state, self.b.catching) = (thrown, self.caller, self.caller_catches);
        self.b.wants_values = wants_values;
        self.part_returns();
        Ok(self.b.bind(self.returns).and_then(|result| result.first().copied()))
    }

    fn parse_due_blocks(&mut self) -> Result<(), Bailout> {
        while let Some(&block) = self.map.cfg.order.get(self.cursor).filter(|_| self.due > 0) {
            self.cursor += 1;
            if std::mem::take(&mut self.targets[block.index()].is_due) {
                self.due -= 1;
                self.part_edges(block);
                match self.map.cfg.loop_headed_by(block).filter(|_| self.exploder.is_some()) {
                    Some(id) => self.explode(id)?,
                    None if self.parse_parted_return(block)? => {}
                    None => self.parse_block(block)?,
                }
            }
        }
        Ok(())
    }

    /// Returns the monitor of a synchronized method.
    fn enter_method(&mut self) -> Option<Value> {
        // The caller of a static method has checked. An instance proves nothing: it may have left the initializer
        // early.
        if self.info.is_static {
            self.b.assume_initialized(self.info.holder);
        }
        if self.monitors.is_some() {
            // The interpreter has checked the stack and entered the monitor. A poll here could throw past the handlers.
            return self.info.is_synchronized.then(|| self.locks[0]);
        }
        if self.depth == 0 {
            self.mark();
            self.b.effect(Op::EntryPoll, &[]);
            self.attach_state_at_entry();
            self.spend_on_call();
        }
        if !self.info.is_synchronized {
            return None;
        }
        let holder = self.b.class(self.info.holder);
        let monitor = if self.info.is_static { self.b.mirror(holder) } else { self.args[0] };
        self.mark();
        self.b.effect(Op::MonitorEnter, &[monitor]);
        self.attach_state_at_entry();
        self.locks.push(monitor);
        Some(monitor)
    }

    fn live_locals(&self, block: Block) -> impl Iterator<Item = usize> {
        (0..self.locals.len()).filter(move |&local| self.map.live.contains(block.index(), local))
    }

    /// For each value on an edge to a block with a `header`, whether it is a parameter there.
    fn varying(&self, block: Block) -> impl Iterator<Item = bool> {
        let id = self.map.cfg.loop_headed_by(block).filter(|_| !self.map.cfg.is_irreducible);
        let locals = self.live_locals(block).map(move |local| id.is_none_or(|id| self.map.is_assigned_in(id, local)));
        locals.chain(std::iter::repeat(true))
    }

    fn goto(&mut self, block: Block) -> Result<(), Bailout> {
        if !self.b.is_reachable() {
            return Ok(());
        }
        let values: Values =
            self.live_locals(block).map(|it| self.locals[it]).chain(self.stack.iter().copied()).collect();
        self.targets.resize_with(self.map.blocks.len(), Target::default);
        if self.goto_exploded(block, &values) {
            return Ok(());
        }
        let target = &mut self.targets[block.index()];
        if *target.locks.get_or_insert_with(|| self.locks.clone()) != self.locks && self.monitors.is_none() {
            return Err(Bailout::UnbalancedMonitors);
        }
        target.has_effects |= self.has_effects;
        if target.header.is_none() {
            self.due += usize::from(!std::mem::replace(&mut target.is_due, true));
            self.cursor = self.cursor.min(self.map.cfg.position(block));
            target.header = self.map.cfg.is_irreducible.then(|| self.b.add_open_block(Graph::ENTRY, &values));
        }
        match target.header {
            None => self.b.goto(&mut target.pending, &values),
            Some(header) => {
                let args: Values = values.iter().zip(self.varying(block)).filter(|it| it.1).map(|it| *it.0).collect();
                if !self.map.cfg.is_irreducible {
                    self.check_classes(block, header, &args);
                }
                self.b.end(Exit::Jump(header, args));
            }
        }
        Ok(())
    }

    /// As [`Self::goto`], for the last edge of the current block. If no other can join it, the frame stays as it is.
    fn go_on(&mut self, block: Block) -> Result<(), Bailout> {
        let cfg = &self.map.cfg;
        if self.due > 0 || self.exploder.is_some() || cfg.is_irreducible || cfg.back_edges(block).next().is_some() {
            return self.goto(block);
        }
        self.next = self.next.or(self.b.suspend().map(|open| (block, open)));
        Ok(())
    }

    /// Goes to the block's code with the frame that its edges bring.
    fn enter(&mut self, block: Block) {
        let target = &mut self.targets[block.index()];
        self.locks = target.locks.clone().unwrap_or_default();
        self.has_effects = target.has_effects;
        self.b.resume(target.header);
        let header = target.header;
        let mut values = match header {
            Some(header) => self.b.graph[header].params.clone(),
            None => self.b.bind(std::mem::take(&mut target.pending)).unwrap_or_default(),
        };
        self.set_frame(block, &values);
        if header.is_none() && self.map.cfg.loop_headed_by(block).is_some() && self.exploder.is_none() {
            let mut varying: SmallVec<[_; 8]> = values.iter_mut().zip(self.varying(block)).filter(|it| it.1).collect();
            let entry = self.assume_classes(block, &varying.iter().map(|it| *it.0).collect::<Values>());
            if !self.b.is_reachable() {
                return;
            }
            let header = self.b.begin_loop(&entry, [Effect::Everything]);
            varying.iter_mut().zip(&self.b.graph[header].params).for_each(|(it, &param)| *it.0 = param);
            drop(varying);
            self.targets[block.index()].header = Some(header);
            self.set_frame(block, &values);
        }
        if self.map.cfg.back_edges(block).next().is_some() && self.exploder.is_none() {
            self.poll();
        }
    }

    /// Takes the live locals and the stack at the start of a block.
    fn set_frame(&mut self, block: Block, values: &[Value]) {
        let mut values = values.iter().copied();
        for local in (0..self.locals.len()).filter(|&local| self.map.live.contains(block.index(), local)) {
            self.locals[local] = values.next().expect("each edge brings the live locals");
        }
        if let Some(monitors) = &self.monitors {
            self.locks.truncate(self.info.is_synchronized.into());
            self.locks.extend(monitors[block].iter().flatten().map(|&local| self.locals[usize::from(local)]));
        }
        self.stack = values.collect();
        (self.block, self.bci) = (block, self.map.blocks[block].start);
    }

    fn poll(&mut self) {
        self.has_effects = true;
        self.mark();
        self.b.wants_values |= self.unit.options.states == States::AtLoopHeads && self.depth == 0;
        // The interpreter tests for a handler in one step, so no frame is ever at such a test.
        if let Role::Catch { catch_type: 1.. } = self.map.blocks[self.block].role {
            (self.b.lacks_state, self.b.wants_values) = (true, false);
        }
        self.b.effect(Op::Poll, &[]);
        self.attach_state_between_instructions();
        self.spend_on_iteration();
    }

    fn parse_block(&mut self, block: Block) -> Result<(), Bailout> {
        self.enter(block);
        self.parse_current()?;
        self.parse_following()
    }

    fn parse_following(&mut self) -> Result<(), Bailout> {
        while let Some((block, open)) = self.next.take() {
            (self.block, self.bci) = (block, self.map.blocks[block].start);
            self.b.resume(Some(open));
            self.parse_current()?;
        }
        Ok(())
    }

    fn parse_current(&mut self) -> Result<(), Bailout> {
        if self.b.specialization.is_some() {
            self.begin_specialized_block()?;
        }
        let data = &self.map.blocks[self.block];
        match data.role {
            Role::Catch { catch_type } => self.parse_catch(catch_type),
            _ if data.is_doomed && self.can_restart() => self.restart(),
            Role::Entry => unreachable!("no edge leads to the entry"),
            Role::Code { end } => {
                while self.b.is_reachable() && self.bci < end {
                    let (instruction, next) =
                        bytecode::decode(self.info.code, self.bci).map_err(|_| Bailout::BadBytecode)?;
                    let effects = self.b.effects;
                    if self.unit.options.for_debugger && self.b.vm.starts_line(self.method, self.bci.0) {
                        self.mark();
                        self.b.effect(Op::Line, &[]);
                    }
                    if blocks::can_throw(&instruction) {
                        self.mark();
                    }
                    let Options { speculate, states, .. } = *self.unit.options;
                    if (speculate || states >= States::InLoops) && !matches!(instruction, Instruction::Load { .. }) {
                        self.stack_before.clear();
                        self.stack_before.extend_from_slice(&self.stack);
                    }
                    self.resolve_ahead(&instruction);
                    self.parse_instruction(instruction, next)?;
                    self.has_effects |= self.b.effects != effects;
                    self.route_exceptions()?;
                    self.follow_parted_returns(next)?;
                    self.bci = next;
                }
                self.go_on(self.map.block_at(end))
            }
        }
    }

    fn parse_catch(&mut self, catch_type: u16) -> Result<(), Bailout> {
        let (exception, handler) = (self.stack[0], self.map.block_at(self.bci));
        if catch_type == 0 {
            return self.goto(handler);
        }
        self.mark();
        self.b.wants_values = false;
        self.resolve_catch_type(catch_type);
        let class = self.resolve_class(catch_type);
        let (is_instance, zero) = (self.b.instance_of(exception, class), self.b.int(0));
        let [matches, differs] = self.b.branch(Condition::Ne, is_instance, zero, 0.5);
        self.b.resume(matches);
        self.goto(handler)?;
        self.b.resume(differs);
        self.throw(exception);
        self.route_exceptions()
    }

    /// Throws an exception that is not null.
    fn throw(&mut self, exception: Value) {
        if self.b.catching && self.b.specialization.is_some() {
            self.b.goto(&mut self.passing, &[exception]);
        } else if self.b.catching {
            let mut thrown = std::mem::take(&mut self.b.thrown);
            self.b.goto(&mut thrown, &[exception]);
            self.b.thrown = thrown;
        }
        self.b.call_runtime(RuntimeCall::Throw, Type::Void, &[exception]);
    }

    /// Leads what the current instruction throws to its handlers.
    fn route_exceptions(&mut self) -> Result<(), Bailout> {
        self.attach_states();
        if self.b.specialization.is_some() {
            return self.route_specialized();
        }
        if self.b.thrown.is_empty() {
            return Ok(());
        }
        let Some(handler) = self.map.blocks[self.block].handler else {
            self.unwinds.append(&mut self.b.thrown);
            return self.check_only_method_is_locked();
        };
        let (normal, stack) = (self.b.suspend(), std::mem::take(&mut self.stack));
        for (pad, exception) in std::mem::take(&mut self.b.thrown).into_edges() {
            self.b.resume(Some(pad));
            let ignoring = self.handler_that_ignores(exception[0], handler);
            self.stack = smallvec::smallvec![if ignoring.is_some() { self.b.null() } else { exception[0] }];
            match ignoring {
                Some(code) => self.goto(code)?,
                None => self.goto_handler(handler)?,
            }
        }
        self.stack = stack;
        self.b.resume(normal);
        Ok(())
    }

    fn check_only_method_is_locked(&self) -> Result<(), Bailout> {
        if self.locks.len() == usize::from(self.info.is_synchronized) {
            Ok(())
        } else {
            Err(Bailout::UnbalancedMonitors)
        }
    }

    fn pop(&mut self) -> Value {
        self.stack.pop().expect("verified code does not underflow its stack")
    }

    /// The top `N` values, deepest first.
    fn pop_array<const N: usize>(&mut self) -> [Value; N] {
        let mut values = [(); N].map(|()| self.pop());
        values.reverse();
        values
    }

    fn pop_many(&mut self, count: usize) -> Values {
        self.stack.drain(self.stack.len() - count..).collect()
    }
}
