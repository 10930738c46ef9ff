//! Skips the iterations of a loop that only counts, and sums up invariants and counters.
//!
//! ```text
//!                                             count = the iterations that pass every test
//! for (i = 0; i < n; i++) x += i;      =>     for (i = count, x += count * (count - 1) / 2; i < n; i++) x += i;
//! ```
//!
//! The loop's body stays, and runs the iteration that ends it. So its exits need no change. Where the count is exact,
//! the back edge goes.
//!
//! It assumes that the skipped iterations do nothing that can be observed.

use crate::cfg::Cfg;
use crate::ir::{Binary, Block, Condition, Exit, Graph, Op, Type, Value, Values};
use crate::loops::{self, Guard, Inductions, Loop, Preheader, Test};
use crate::vm::Vm;

/// A longer loop is not skipped: counting towards `Long.MAX_VALUE` is a way to wait, and the wait may end by a
/// deoptimization at its poll.
const MAX_TRIPS: i64 = 1 << 48;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    if !graph.has_cycle() {
        return;
    }
    let (cfg, mut changed) = (Cfg::new(graph), false);
    for it in loops::innermost(&cfg) {
        changed |= skip_iterations(graph, &it).is_some();
    }
    if changed {
        crate::cfg::list_blocks(graph);
        super::reoptimize(graph, vm);
    }
}

/// How a parameter of the header changes.
enum Change {
    Counts,
    /// Each iteration adds or subtracts this invariant or induction variable.
    Sums(Binary, Value),
}

fn skip_iterations(graph: &mut Graph, of: &Loop) -> Option<()> {
    let is_harmless = |op: Op| op.is_pure() || matches!(op, Op::Poll | Op::BoundsCheck);
    let entry = of.only_entry().filter(|_| of.nodes(graph).all(|node| is_harmless(graph[node].op)))?;
    let (params, inductions) = (graph[of.header].params.clone(), Inductions::new(graph, of));
    let changes =
        (0..params.len()).map(|index| change_of(graph, of, &inductions, index)).collect::<Option<Vec<_>>>()?;
    let mut tests = inductions.tests(graph, of);
    if tests.is_empty() || !only_tests(graph, of, &tests) {
        return None;
    }
    for change in &changes {
        if let &Change::Sums(_, term) = change
            && let Some(induction) = inductions.get(term).filter(|it| it.widened.is_some())
        {
            tests.push(Test::of_formula(graph, of, term, induction));
        }
    }
    let mut before = Preheader::new(graph, of, &inductions, entry);
    let mut count = before.trip_count(&tests);
    if let ty = before.graph.ty(count)
        && ty.is_wide()
    {
        let (max, zero) = (before.integer(ty, MAX_TRIPS), before.integer(ty, 0));
        count = before.select(Condition::ULe, [count, max, count, zero]);
    }
    let advance = |(&param, change): (&Value, Change)| match change {
        Change::Counts => before.after(param, count),
        Change::Sums(op, term) => {
            let (first, sum) = (before.first(param), before.sum(term, count));
            before.binary(op, first, sum)
        }
    };
    let advanced: Values = params.iter().zip(changes).map(advance).collect();
    graph[entry].exit = Exit::Jump(of.header, advanced);
    if let [test @ Test { guard: Guard::Branch { stays }, block, .. }] = tests[..]
        && is_exact(graph, of, &test)
    {
        graph[block].exit = Exit::Jump(graph[block].exit.successors()[1 - stays], Values::new());
    }
    Some(())
}

/// Whether the test fails in the first iteration that its count leaves out.
fn is_exact(graph: &Graph, of: &Loop, test: &Test) -> bool {
    (test.block == of.header || Some(test.block) == of.only_latch())
        && matches!((test.condition, test.induction.stride), (Condition::Lt, 1) | (Condition::Gt, -1))
        && graph.ty(test.value) == Type::Int
}

fn change_of(graph: &Graph, of: &Loop, inductions: &Inductions, index: usize) -> Option<Change> {
    let param = graph[of.header].params[index];
    if inductions.get(param).is_some() {
        return Some(Change::Counts);
    }
    let next = Some(&graph[graph[of.only_latch()?].exit.args()[index]]).filter(|it| it.ty.is_integer())?;
    let (op, term) = match (next.op, &next.args[..]) {
        (Op::Binary(op @ (Binary::Add | Binary::Sub)), &[a, b]) if a == param => (op, b),
        (Op::Binary(Binary::Add), &[a, b]) if b == param => (Binary::Add, a),
        _ => return None,
    };
    (of.is_invariant(graph, term) || inductions.get(term).is_some()).then_some(Change::Sums(op, term))
}

/// Whether an iteration that passes the tests goes on to the next.
fn only_tests(graph: &Graph, of: &Loop, tests: &[Test]) -> bool {
    let is_test = |node| tests.iter().any(|test| test.guard == Guard::Check(node));
    let ends_in_test = |block: Block| match graph[block].exit {
        Exit::Catch([normal, _]) => of.contains(normal),
        _ => tests.iter().any(|test| test.block == block && matches!(test.guard, Guard::Branch { .. })),
    };
    of.nodes(graph).all(|node| graph[node].op != Op::BoundsCheck || is_test(node))
        && of.exits(graph).all(|(block, _)| ends_in_test(block))
}
