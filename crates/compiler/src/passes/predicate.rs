//! Loop predication: an invariant check that only some iterations run becomes a guard in front of the loop.
//!
//! ```text
//!                                                  if (i >= rows.length) deoptimize;
//!                                                  row = rows[i];
//! for (...) if (c(j)) x += rows[i][j];      =>     if (row == null) deoptimize;
//!                                                  for (...) if (c(j)) x += row[j];
//! ```
//!
//! Peeling cannot take such a check out, since the first iteration may pass it by. As in `hoist.rs`, the builder must
//! prove each load safe in front of the loop, and then finds the nodes in the loop redundant.
//!
//! It speculates that a check on a common path would pass even if no iteration gets to it. If not, the interpreter
//! takes over at the head of the loop. The failure is noted there, so the loop ends up compiled without predicates.

use abi::RuntimeCall;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::copy::{Copier, Rewrite};
use super::hoist;
use super::iterations::is_worth_copying;
use crate::builder::Builder;
use crate::cfg::{Cfg, RARELY, edge_probability};
use crate::ir::{Block, Exit, Graph, Location, Node, Op, State, Type, Value};
use crate::loops::{self, Loop};
use crate::vm::Vm;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    if !graph.can_be_invalidated || graph.is_inspected || !graph.has_cycle() {
        return;
    }
    let (cfg, mut plans) = (Cfg::new(graph), Predicates::default());
    for it in loops::innermost(&cfg) {
        if is_worth_copying(graph, &it) && may_deoptimize_before(graph, vm, &it) {
            plans.0.extend(plan(graph, &cfg, &it).map(|steps| (it.header, steps)));
        }
    }
    if !plans.0.is_empty() {
        cfg.estimate_frequencies(graph);
        *graph = Copier::new(graph, &cfg, vm, &mut plans).run();
        super::dead_code::run(graph, vm);
    }
}

fn may_deoptimize_before(graph: &Graph, vm: &dyn Vm, of: &Loop) -> bool {
    let frame = of.leading_poll(graph).and_then(|poll| graph[poll].state).map(|state| &graph.states[state]);
    of.only_entry().is_some() && frame.is_some_and(|it| it.values.is_some() && vm.may_speculate(it.method, it.bci))
}

/// What goes in front of the loop, in order: its own invariant values, and new nodes for the guards. Those have a
/// state.
fn plan(graph: &mut Graph, cfg: &Cfg, of: &Loop) -> Option<Vec<Value>> {
    let (mut steps, mut moved, mut reached) = (Vec::new(), EntitySet::new(), EntitySet::new());
    let (mut state, mut gains) = (None, false);
    for block in of.common_blocks(graph).collect::<Vec<_>>() {
        if !of.always_runs(block) && cfg.dominator(block).is_some_and(|it| !reached.contains(it)) {
            continue;
        }
        let is_invariant = |graph: &Graph, moved: &EntitySet<Value>, args: &[Value]| {
            args.iter().all(|&arg| moved.contains(arg) || of.is_invariant(graph, arg))
        };
        let mut guard = |graph: &mut Graph, op, args: &[Value]| {
            let state = Some(*state.get_or_insert_with(|| state_at_entry(graph, of)));
            graph.nodes.push(Node { state, ..Node::new(op, Type::Void, args) })
        };
        for value in graph[block].nodes.clone() {
            let Node { op, args, .. } = graph[value].clone();
            if !is_invariant(graph, &moved, &args) || !of.is_repeatable(graph, op) {
                continue;
            }
            if matches!(op, Op::NullCheck | Op::ZeroCheck | Op::BoundsCheck | Op::CastCheck) {
                steps.push(guard(graph, op, &args));
                gains = true;
            } else if op.access().is_some_and(|it| it.location == Location::Element)
                || hoist::may_speculate(graph, of, &graph[value], &EntitySet::new())
            {
                steps.push(value);
                moved.insert(value);
            }
        }
        let exit = graph[block].exit.clone();
        match exit {
            Exit::Branch { condition, args, targets, .. } if is_invariant(graph, &moved, &args) => {
                let fails = |&way: &usize| !of.contains(targets[way]) && edge_probability(&exit, way) < 2.0 * RARELY;
                // Any other branch on invariants may be what keeps the checks behind it from failing.
                let Some(way) = (0..2).find(fails).filter(|_| !graph.ty(args[0]).is_floating()) else { continue };
                let condition = if way == 1 { condition } else { condition.negated(graph.ty(args[0])) };
                steps.push(guard(graph, Op::Compare(condition), &args));
                gains = true;
            }
            Exit::Switch(switch) if is_invariant(graph, &moved, &[switch.value]) => continue,
            _ => {}
        }
        reached.insert(block);
    }
    gains.then_some(steps)
}

fn state_at_entry(graph: &mut Graph, of: &Loop) -> State {
    let state = of.leading_poll(graph).and_then(|poll| graph[poll].state).expect("the loop has a state");
    let (params, args) = (graph[of.header].params.clone(), graph[of.entries[0]].exit.args().to_vec());
    graph.map_state(state, &|value| params.iter().position(|&it| it == value).map_or(value, |at| args[at]))
}

/// By header.
#[derive(Default)]
struct Predicates(FxHashMap<Block, Vec<Value>>);

impl Rewrite for Predicates {
    fn node(&mut self, b: &mut Builder, _: Value, node: &Node, args: &[Value]) -> Value {
        b.emit(node.op, node.ty, args, node.stamp)
    }

    fn invariants(&mut self, header: Block) -> Vec<Value> {
        self.0.remove(&header).unwrap_or_default()
    }

    fn invariant(&mut self, b: &mut Builder, _: Block, _: Value, node: &Node, args: &[Value]) -> Option<Value> {
        if node.state.is_none() {
            return hoist::speculate(b, node, args);
        }
        b.guarding = true;
        match node.op {
            Op::Compare(condition) => b.guard(condition, args[0], args[1]),
            check => b.effect(check, args),
        }
        b.guarding = false;
        let (passed, failed) = (b.suspend(), std::mem::take(&mut b.failed));
        b.bind(failed);
        b.call_runtime(RuntimeCall::Deoptimize, Type::Void, &[]);
        b.resume(passed);
        None
    }
}
