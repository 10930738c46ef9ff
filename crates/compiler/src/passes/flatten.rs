//! Replaces a loop that counts a few times between constants by a copy of its body for each count.
//!
//! ```text
//! for (i = 0; i < 3; i++) sum += a[i];      =>      sum += a[0]; sum += a[1]; sum += a[2];
//! ```
//!
//! What depends on the counter then folds. An array of a few steps, or that of a varargs call, is indexed only by
//! constants afterwards, and so need not be allocated.
//!
//! It assumes nothing: the copies keep their tests, and lead to the loop itself if the count was wrong.

use super::iterations::Iterations;
use crate::cfg::Cfg;
use crate::ir::Graph;
use crate::loops::{self, Guard, Inductions, Loop};
use crate::vm::Vm;

const MAX_TRIPS: u64 = 8;
/// The nodes of all copies of one loop.
const MAX_SIZE: usize = 300;
/// A loop becomes innermost when those in it are gone.
const MAX_NESTING: usize = 3;

pub(super) fn run(graph: &mut Graph, vm: &dyn Vm) {
    for _ in 0..MAX_NESTING {
        if !graph.has_cycle() || !flatten_innermost(graph) {
            return;
        }
        super::reoptimize(graph, vm);
    }
}

fn flatten_innermost(graph: &mut Graph) -> bool {
    let (cfg, mut copies) = (Cfg::new(graph), Iterations::default());
    for it in loops::innermost(&cfg) {
        let size = it.size(graph);
        let Some(entry) = it.only_entry().filter(|_| !it.is_cold(graph)) else { continue };
        let Some(trips) = count_trips(graph, &it).filter(|&trips| trips * size <= MAX_SIZE) else { continue };
        // The last copy ends at the test that fails. Nothing then leads to the loop itself.
        let mut edges = vec![entry];
        for _ in 0..=trips {
            let blocks = copies.copy(graph, &it.blocks).blocks;
            edges.iter().for_each(|&from| graph[from].exit.successors_mut()[0] = blocks[&it.header]);
            edges = it.latches.iter().map(|latch| blocks[latch]).collect();
        }
    }
    copies.finish(graph)
}

/// How often the loop's branches let it repeat at most, if that is a small constant.
fn count_trips(graph: &Graph, of: &Loop) -> Option<usize> {
    let tests = Inductions::new(graph, of).tests(graph, of);
    let branches = tests.iter().filter(|test| matches!(test.guard, Guard::Branch { .. }) && of.always_runs(test.block));
    let trips = branches.filter_map(|test| test.constant_trips(graph)).min()?;
    (trips <= MAX_TRIPS).then_some(trips as usize)
}
