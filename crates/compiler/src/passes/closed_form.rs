//! Skips the iterations of a loop that only counts.
//!
//! ```text
//!                                             count = the iterations that pass every test
//! for (i = 0; i < n; i++) x += 3;      =>     for (i = count, x += 3 * count; i < n; i++) x += 3;
//! ```
//!
//! The loop itself stays, and runs the iteration that ends it. So its exits need no change.
//!
//! It assumes that the skipped iterations do nothing that can be observed. A loop whose tests are all of `long`s stays
//! as it is: counting towards `Long.MAX_VALUE` is a way to wait, and the wait may end by a deoptimization at its poll.

use crate::cfg::Cfg;
use crate::ir::{Block, Exit, Graph, Op, Type, Values};
use crate::loops::{self, Guard, Inductions, Loop, Preheader, Test};
use crate::vm::Vm;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    if !graph.has_cycle() {
        return;
    }
    let (cfg, mut changed) = (Cfg::new(graph), false);
    for it in loops::innermost(&cfg) {
        let params = graph[it.header].params.clone();
        let only_counts = it.basics(graph).filter(|basic| basic.stride().is_some()).count() == params.len();
        let Some(entry) = it.only_entry().filter(|_| only_counts) else { continue };
        let inductions = Inductions::new(graph, &it);
        let tests = inductions.tests(graph, &it);
        if tests.iter().any(|test| test.count_type(graph) == Type::Int) && only_tests(graph, &it, &tests) {
            let mut before = Preheader::new(graph, &it, &inductions, entry);
            let count = before.trip_count(&tests);
            let advanced: Values = params.iter().map(|&param| before.after(param, count)).collect();
            graph[entry].exit = Exit::Jump(it.header, advanced);
            changed = true;
        }
    }
    if changed {
        super::reoptimize(graph, vm);
    }
}

/// Whether an iteration that passes the tests has no effect, and goes on to the next.
fn only_tests(graph: &Graph, of: &Loop, tests: &[Test]) -> bool {
    let is_test = |node| tests.iter().any(|test| test.guard == Guard::Check(node));
    let ends_in_test = |block: Block| match graph[block].exit {
        Exit::Catch([normal, _]) => of.contains(normal),
        _ => tests.iter().any(|test| test.block == block && matches!(test.guard, Guard::Branch { .. })),
    };
    of.nodes(graph).all(|node| graph[node].op.is_pure() || graph[node].op == Op::Poll || is_test(node))
        && of.exits(graph).all(|(block, _)| ends_in_test(block))
}
