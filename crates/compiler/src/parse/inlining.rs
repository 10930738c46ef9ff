//! Which calls to inline, and doing so.

use std::sync::Arc;

use super::Parser;
use super::blocks::BlockMap;
use super::explosion::Exploder;
use super::priorities::Candidate;
use super::speculation::Waiting;
use crate::ir::{Constant, Exit, Graph, Op, Stamp, Value};
use crate::plugins::vector;
use crate::specialization::Explosion;
use crate::vm::{MethodId, MethodInfo};
use crate::{Bailout, States};

/// How eagerly to inline. Sizes are bytes of bytecode on the paths that return.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inlining {
    /// The size up to which the code is no larger than a call, so that it is inlined even where it hardly runs.
    pub trivial_size: u32,
    /// The limit at a common call once the graph is full, or deep down.
    pub late_size: u32,
    /// The limit at a call that runs for some calls of the root, and at one that runs for most.
    pub size: u32,
    pub usual_size: u32,
    /// The limit at a call in a loop.
    pub loop_size: u32,
    /// The number of nodes beyond which only small and `@ForceInline` methods are inlined. Loops get twice that.
    pub graph_size: usize,
    pub depth: u32,
    /// How often a method may be inlined in itself.
    pub recursion: usize,
}

impl Inlining {
    pub const NONE: Self = Self {
        trivial_size: 0,
        late_size: 0,
        size: 0,
        usual_size: 0,
        loop_size: 0,
        graph_size: 0,
        depth: 0,
        recursion: 0,
    };
    /// For code that is compiled in bulk, most of which seldom runs.
    pub const AHEAD_OF_TIME: Self = Self {
        trivial_size: 6,
        late_size: 6,
        size: 30,
        usual_size: 30,
        loop_size: 70,
        graph_size: 700,
        depth: 8,
        recursion: 0,
    };
    /// For code that is unlikely to run at all. It takes half the room.
    pub const SMALL: Self = Self { size: 6, usual_size: 6, loop_size: 30, ..Self::AHEAD_OF_TIME };
    /// For code that is known to be hot.
    pub const HOT: Self = Self {
        trivial_size: 6,
        late_size: 6,
        size: 100,
        usual_size: 100,
        loop_size: 325,
        graph_size: 4000,
        depth: 15,
        recursion: 1,
    };
    /// For the nodes of a Truffle interpreter, which are made of many small methods.
    pub const INTERPRETER: Self = Self {
        size: 60,
        usual_size: 100,
        loop_size: 100,
        late_size: 35,
        graph_size: 1000,
        depth: 10,
        ..Self::AHEAD_OF_TIME
    };
    /// For speculative code, which leaves out what never ran and knows how large its callees have turned out.
    pub const SPECULATIVE: Self = Self { usual_size: 200, late_size: 35, ..Self::HOT };
}

/// A method whose own optimized code has more bytes than this gains too little from inlining to be compiled again.
const LARGE_CODE: u32 = 3000;
/// Bounds on `@ForceInline`, which method handles nest deeply.
const FORCED_DEPTH: u32 = 64;
const FORCED_GRAPH_SIZE: usize = 30_000;
/// The Vector API builds some of its operations from others, which pass through the same methods.
const VECTOR_RECURSION: usize = 3;

impl Parser<'_, '_> {
    pub(super) fn should_inline(
        &mut self,
        method: MethodId,
        info: &MethodInfo,
        args: &[Value],
        frequency: f32,
    ) -> bool {
        let (policy, nodes) = (self.unit.options.inlining, self.b.graph.nodes.len());
        if info.code.is_empty()
            || info.dont_inline
            || policy.depth == 0
            || self.depth >= FORCED_DEPTH
            || nodes > FORCED_GRAPH_SIZE
        {
            return false;
        }
        let frames = || self.b.state.into_iter().flat_map(|state| self.b.graph.frames(state));
        // The adapters of a method handle fold away, so they do not count.
        let depth = || frames().skip(1).filter(|frame| !self.b.vm.method(frame.method).hidden).count() as u32;
        let recursion = frames().filter(|frame| frame.method == method).count();
        let may_recur = || recursion <= VECTOR_RECURSION && self.b.graph.is_hot && vector::is_in_api(self.b.vm, info);
        let is_forced = info.force_inline && !self.b.is_cold() && (info.hidden || recursion == 0 || may_recur());
        let limit = if is_forced {
            u32::MAX
        } else if recursion > policy.recursion {
            return false;
        } else {
            let depth = if self.depth < policy.depth { self.depth } else { depth() };
            self.size_limit(method, args, frequency, depth, recursion > 0)
        };
        // Paths that throw are seldom more than this, so a longer method is not worth analyzing.
        if info.code.len() as u32 > limit.saturating_mul(4) {
            return false;
        }
        let Ok(map) = self.unit.block_map(self.b.vm, method, info) else { return false };
        let overhead =
            20 * (u32::from(info.is_synchronized) + u32::from(map.has_handlers) + map.cfg.loops.len() as u32);
        // Speculative code has nothing of what never ran.
        let is_profiled = self.unit.options.speculate && map.hot_size + overhead > policy.late_size;
        let size = overhead + if is_profiled { map.reached_size(self.b.vm, method, info.code) } else { map.hot_size };
        if size > limit || map.cfg.is_irreducible || map.blocks[Graph::ENTRY].is_doomed {
            return false;
        }
        is_forced
            || size <= policy.trivial_size
            || !self.b.vm.is_slow_path(method) && self.has_room_for(Candidate { frequency, size })
    }

    fn has_room_for(&mut self, call: Candidate) -> bool {
        let (policy, nodes) = (self.unit.options.inlining, self.b.graph.nodes.len());
        let has_room = nodes <= policy.graph_size * if call.frequency >= 2.0 { 2 } else { 1 };
        let is_small = call.size <= policy.late_size && call.frequency >= 0.15;
        // Other code has no profile to rank its calls by.
        let is_ranked = self.unit.options.speculate && self.b.specialization.is_none();
        nodes <= 3 * policy.graph_size
            && (is_small || if is_ranked { self.unit.priorities.admit(call, has_room) } else { has_room })
    }

    fn size_limit(&self, method: MethodId, args: &[Value], frequency: f32, depth: u32, is_recursive: bool) -> u32 {
        let policy = self.unit.options.inlining;
        let ops = || args.iter().map(|&arg| self.b.graph[arg].op);
        // With a known object, the callee may well shrink to much less than it is alone.
        let knows_object = || ops().any(|op| matches!(op, Op::Const(Constant::Object(_)) | Op::New(_)));
        let is_large = || self.b.vm.optimized_size(method).is_some_and(|bytes| bytes > LARGE_CODE);
        if frequency < 0.02 || (self.unit.options.speculate && is_large() && !knows_object()) {
            return policy.trivial_size;
        }
        if depth >= policy.depth {
            let has_room = depth < policy.depth * 4 / 3;
            return if frequency >= 0.15 && has_room { policy.late_size } else { policy.trivial_size };
        }
        let size = match frequency {
            _ if is_recursive => policy.size / 2,
            2.0.. => policy.loop_size,
            0.5.. => policy.usual_size,
            0.15.. => policy.size,
            _ => policy.size * 2 / 3,
        };
        // Constants fold the callee's branches, and a new object may not escape once the callee is seen.
        size + size * ops().filter(|op| matches!(op, Op::Const(_) | Op::New(_))).count().min(2) as u32 / 2
    }

    pub(super) fn inline(&mut self, method: MethodId, args: &[Value]) -> Result<Option<Value>, Bailout> {
        self.unit.inlined.push(method);
        let frequency = self.b.frequency();
        let map = self.unit.block_map(self.b.vm, method, &self.b.vm.method(method))?;
        let result = self.parse_callee(method, map, args, None)?;
        // Estimates for the callee's loops need not add up.
        self.b.set_frequency(frequency);
        Ok(result)
    }

    pub(super) fn parse_callee(
        &mut self,
        method: MethodId,
        map: Arc<BlockMap>,
        args: &[Value],
        explosion: Option<Explosion>,
    ) -> Result<Option<Value>, Bailout> {
        self.attach_states();
        let (position, code) = ((self.method, self.block, self.bci), (&*self.map, self.info.code));
        let waiting = Waiting::new(position, code, [&self.locals, &self.stack, &self.locks], self.waiting_caller);
        let loops = self.unit.options.states == States::InLoops && self.is_in_loop();
        let (exploder, parts_returns) = match explosion {
            Some(Explosion::InCaller) if self.is_in_merged_loop() => (Some(Exploder::new(Explosion::Merge)), true),
            Some(Explosion::InCaller) | None => (None, false),
            Some(explosion) => (Some(Exploder::new(explosion)), false),
        };
        let mut parser = Parser::new(self.b, self.unit, method, map, args, self.depth + 1);
        parser.waiting_caller = Some(&waiting);
        (parser.exploder, parser.parts_returns, parser.caller_loops) = (exploder, parts_returns, loops);
        parser.run()
    }

    /// Whether calling this inlined method anew would take the same path to the current block, and throw from there.
    pub(super) fn can_restart(&self) -> bool {
        self.b.specialization.is_none()
            && self.depth > 0
            && !self.has_effects
            && !self.map.has_handlers
            && !self.info.is_synchronized
    }

    /// Leaves building and throwing the exception to the method's own code, so that an inlined precondition costs one
    /// call instead of an allocation, a message and a throw.
    pub(super) fn restart(&mut self) -> Result<(), Bailout> {
        (self.b.state, self.b.catching) = (self.caller, self.caller_catches);
        self.b.wants_values = self.wants_values();
        self.b.emit(Op::Call(self.method), crate::ir::Type::Void, self.args, Stamp::Any);
        self.attach_state_of_caller();
        self.b.end(Exit::Unreachable);
        self.route_exceptions()
    }
}
