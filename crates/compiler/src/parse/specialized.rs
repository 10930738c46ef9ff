//! How the parser differs in a partial evaluation: what it inlines, and what it speculates on.

use std::hash::{Hash, Hasher};

use classfile::{Instruction, opcode};
use rustc_hash::{FxHashSet, FxHasher};
use smallvec::SmallVec;

use super::Parser;
use super::blocks::Role;
use crate::ir::{Block, Condition, Graph, Reason, State, Value};
use crate::plugins::{self, Call};
use crate::specialization::{Directive, Explosion, Specialization, Treatment};
use crate::vm::{Callee, MethodId, Vm};
use crate::{Bailout, types};

const MAX_NODES: usize = 150_000;
/// Blocks of bytecode, most of which add no node.
const MAX_STEPS: usize = 1_500_000;
const MAX_DEPTH: u32 = 800;
/// How often a method is inlined in itself with the same constants. The classes of its other arguments may end that.
const MAX_REPEATS: usize = 3;
/// The bytes of a library method on the paths that return.
const MAX_LIBRARY_SIZE: u32 = 110;

/// The methods whose monitors a parse has reached. The next one calls those, since an allocation that escape analysis
/// has moved could leave a monitor locked. Most monitors of an interpreter lie behind a deoptimization.
#[derive(Default)]
pub(super) struct Locking {
    known: FxHashSet<MethodId>,
    found: FxHashSet<MethodId>,
}

impl Locking {
    pub(super) fn note(&mut self, method: MethodId) {
        self.found.insert(method);
    }

    fn excludes(&self, method: MethodId, treatment: Treatment) -> bool {
        !matches!(treatment, Treatment::Inline(_)) || self.known.contains(&method)
    }

    pub(super) fn is_outdated(&mut self) -> bool {
        let before = self.known.len();
        self.known.extend(self.found.drain());
        self.known.len() > before
    }
}

fn blame(specialization: &dyn Specialization, graph: &Graph, state: Option<State>) {
    let frames = state.into_iter().flat_map(|state| graph.frames(state));
    specialization.blame(&mut frames.map(|frame| (frame.method, frame.bci)));
}

/// What the `invokestatic` of a constant in `method` is replaced by. A constant counts only if it is a `boolean`.
pub(super) fn directive_at(vm: &dyn Vm, of: &dyn Specialization, method: MethodId, index: u16) -> Option<Directive> {
    of.resolve(method, index, opcode::INVOKESTATIC);
    let Callee::Direct(callee) = vm.callee_at(vm.method(method).constants, index, opcode::INVOKESTATIC)? else {
        return None;
    };
    let Treatment::Directive(directive) = of.treatment(callee) else { return None };
    (!matches!(directive, Directive::Constant(_)) || vm.method(callee).descriptor.ends_with(b"Z")).then_some(directive)
}

/// Fails if optimization has left a path to what must never be compiled.
pub(crate) fn refuse_forbidden(vm: &dyn Vm, graph: &Graph) -> Result<(), Bailout> {
    let Some(specialization) = vm.specialization() else { return Ok(()) };
    let is_forbidden =
        |&state: &State| graph.states[state].values.as_ref().is_some_and(|it| it.reason == Some(Reason::Forbidden));
    let nodes = graph.layout.iter().flat_map(|&block| &graph[block].nodes);
    nodes.filter_map(|&node| graph[node].state).find(is_forbidden).map_or(Ok(()), |state| {
        blame(specialization, graph, Some(state));
        Err(Bailout::Forbidden)
    })
}

impl Parser<'_, '_> {
    pub(super) fn bail_out<T>(&mut self, bailout: Bailout) -> Result<T, Bailout> {
        self.mark();
        self.b.specialization.inspect(|&it| blame(it, &self.b.graph, self.b.state));
        Err(bailout)
    }

    pub(super) fn begin_specialized_block(&mut self) -> Result<(), Bailout> {
        self.unit.steps += 1;
        if self.unit.steps > MAX_STEPS || self.b.graph.nodes.len() > MAX_NODES {
            return self.bail_out(Bailout::TooLarge);
        }
        // Which paths end in the interpreter is not known yet, so no block may count as cold.
        self.b.set_frequency(1.0);
        Ok(())
    }

    pub(super) fn resolve_ahead(&self, instruction: &Instruction) {
        if let Some(specialization) = self.b.specialization
            && let Some(index) = instruction.constant()
        {
            specialization.resolve(self.method, index, self.info.code[self.bci.index()]);
        }
    }

    pub(super) fn resolve_catch_type(&self, index: u16) {
        self.b.specialization.inspect(|it| it.resolve(self.method, index, opcode::INSTANCEOF));
    }

    /// Before a cast that needs a test: most never see null, and then that test decides the null checks after it.
    pub(super) fn speculate_not_null(&mut self, object: Value, class: Value) {
        let is_usual =
            self.b.guarding && self.b.specialization.is_some_and(|it| !it.has_ever_failed(self.method, self.bci.0));
        let known = self.b.reference(object);
        let is_decided = || self.b.as_class(class).and_then(|it| types::is_instance(self.b.vm, known, it)).is_some();
        if is_usual && !known.always_null && !is_decided() {
            let (is_instance, zero) = (self.b.instance_of(object, class), self.b.int(0));
            self.b.guard(Condition::Ne, is_instance, zero);
        }
    }

    /// Leaves a failed check, and an exception from a call, to the interpreter until that has happened here once.
    pub(super) fn route_specialized(&mut self) -> Result<(), Bailout> {
        if self.b.failed.is_empty() && self.b.thrown.is_empty() && self.passing.is_empty() {
            return Ok(());
        }
        let (normal, stack) = (self.b.suspend(), std::mem::take(&mut self.stack));
        let failed = std::mem::take(&mut self.b.failed);
        self.b.bind(failed);
        self.deoptimize();
        let mut thrown = std::mem::take(&mut self.b.thrown);
        if self.map.blocks[self.block].is_code() && self.may_speculate() {
            let exception = self.b.bind(std::mem::take(&mut thrown)).unwrap_or_default();
            self.deoptimize_for(Some(Reason::Exception), &exception);
        }
        thrown.append(&mut self.passing);
        for (block, exception) in thrown.into_edges() {
            self.b.resume(Some(block));
            self.stack = SmallVec::from_slice(&exception);
            match self.handler_of(exception[0]) {
                Some(handler) => self.goto_handler(handler)?,
                None => self.b.goto(&mut self.unwinds, &exception),
            }
        }
        self.stack = stack;
        self.b.resume(normal);
        Ok(())
    }

    /// Where an exception goes, past the tests that its stamp decides.
    fn handler_of(&self, exception: Value) -> Option<Block> {
        let mut next = self.map.blocks[self.block].handler;
        while let Some(test) = next.map(|block| &self.map.blocks[block]) {
            let Role::Catch { catch_type: index @ 1.. } = test.role else { break };
            self.resolve_catch_type(index);
            let class = self.b.vm.class_at(self.info.constants, index);
            match class.and_then(|class| types::is_instance(self.b.vm, self.b.reference(exception), class)) {
                Some(true) => return Some(self.map.block_at(test.start)),
                Some(false) => next = test.handler,
                None => break,
            }
        }
        next
    }

    pub(super) fn call_specialized(&mut self, of: &dyn Specialization, call: &Call) -> Result<Value, Bailout> {
        let treatment = of.treatment(call.method);
        if let Treatment::Directive(directive) = treatment
            && let Some(result) = self.follow_directive(of, directive, call)?
        {
            return Ok(result);
        }
        if let Some(result) = plugins::find(self.b.vm, call.info).and_then(|plugin| plugin(self.b, call)) {
            return Ok(result);
        }
        let can_inline = treatment != Treatment::Boundary && !call.info.code.is_empty() && !call.info.is_synchronized;
        let map = can_inline.then(|| self.unit.block_map(self.b.vm, call.method, call.info).ok()).flatten();
        let Some(map) = map.filter(|map| !map.cfg.is_irreducible) else {
            return Ok(call.invoke(self.b));
        };
        let is_small =
            map.hot_size <= MAX_LIBRARY_SIZE && map.cfg.loops.is_empty() && !map.blocks[Graph::ENTRY].is_doomed;
        match treatment {
            _ if map.has_monitors && self.unit.locking.excludes(call.method, treatment) => Ok(call.invoke(self.b)),
            Treatment::Inline(_) if self.recurs_endlessly(of, call) => Ok(call.invoke(self.b)),
            Treatment::Inline(explosion) => self.inline_specialized(call, explosion),
            _ if call.info.hidden && call.info.force_inline => self.inline_specialized(call, None),
            _ if (is_small || call.info.force_inline) && !call.info.dont_inline && !self.is_inside(call) => {
                self.inline_specialized(call, None)
            }
            _ => Ok(call.invoke(self.b)),
        }
    }

    fn with_constants(&self, call: &Call) -> (MethodId, u64) {
        let mut hasher = FxHasher::default();
        call.args.iter().for_each(|&arg| self.b.graph.as_constant(arg).hash(&mut hasher));
        (call.method, hasher.finish())
    }

    /// Whether the guest function is in this method with the same constants, and has been before. What is not constant
    /// then decides where the recursion ends.
    fn recurs_endlessly(&self, of: &dyn Specialization, call: &Call) -> bool {
        let frame_method = of.frame_method();
        let callers = self.unit.specialized_calls.iter().rev().take_while(|it| it.0 != frame_method);
        let mut same = callers.filter(|it| it.0 == call.method && **it == self.with_constants(call));
        same.nth(MAX_REPEATS - 1).is_some()
    }

    fn is_inside(&self, call: &Call) -> bool {
        let callers = self.b.state.into_iter().flat_map(|state| self.b.graph.frames(state));
        callers.take_while(|frame| self.b.vm.method(frame.method).is_boot).any(|frame| frame.method == call.method)
    }

    fn inline_specialized(&mut self, call: &Call, explosion: Option<Explosion>) -> Result<Value, Bailout> {
        if self.depth >= MAX_DEPTH {
            return self.bail_out(Bailout::TooDeep);
        }
        let map = self.unit.block_map(self.b.vm, call.method, call.info)?;
        self.unit.specialized_calls.push(self.with_constants(call));
        let b = &mut *self.b;
        let (thrown, failed) = (std::mem::take(&mut b.thrown), std::mem::take(&mut b.failed));
        let guarding = b.guarding;
        let result = self.parse_callee(call.method, map, call.args, explosion)?;
        self.unit.specialized_calls.pop();
        let b = &mut *self.b;
        self.passing.append(&mut b.thrown);
        (b.thrown, b.failed) = (thrown, failed);
        b.guarding = guarding;
        b.set_frequency(1.0);
        Ok(result.unwrap_or_else(|| b.zero(call.returns.ty)))
    }
}
