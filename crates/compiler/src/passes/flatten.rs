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

use super::iterations::{self, Iterations};
use crate::builder::Builder;
use crate::cfg::Cfg;
use crate::ir::{Binary, Block, Constant, Exit, Graph, Op, Type};
use crate::vm::Vm;

const MAX_TRIPS: usize = 8;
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
    for body in iterations::innermost_loops(&cfg) {
        let header = body[0];
        let entries: Vec<_> = cfg.predecessors(header).iter().filter(|&&it| !cfg.is_back_edge(it, header)).collect();
        let &[&entry] = &entries[..] else { continue };
        let Some(trips) = count_trips(graph, &cfg, entry, &body) else { continue };
        if graph[header].frequency < 0.5 || trips * iterations::size(graph, &body) > MAX_SIZE {
            continue;
        }
        // The last copy folds down to its test, which fails. Nothing then leads to the loop itself.
        let mut edges = vec![entry];
        for _ in 0..=trips {
            let blocks = copies.copy(graph, &body).blocks;
            edges.iter().for_each(|&from| graph[from].exit.successors_mut()[0] = blocks[&header]);
            edges = cfg.back_edges(header).map(|latch| blocks[&latch]).collect();
        }
    }
    copies.finish(graph)
}

/// How often the test in the header lets the loop run, if that is known and not too often.
fn count_trips(graph: &mut Graph, cfg: &Cfg, entry: Block, body: &[Block]) -> Option<usize> {
    let Exit::Branch { condition, args: [counter, limit], targets, .. } = graph[body[0]].exit else { return None };
    let index = graph[body[0]].params.iter().position(|&it| it == counter && graph.ty(it) == Type::Int)?;
    let stride = |latch: Block| {
        let next = &graph[graph[latch].exit.args()[index]];
        (next.op == Op::Binary(Binary::Add) && next.args[0] == counter).then(|| graph.as_integer(next.args[1]))?
    };
    let stride = cfg.back_edges(body[0]).map(stride).reduce(|a, b| a.filter(|_| a == b))??;
    let start = graph.as_constant(limit).and(graph.as_integer(graph[entry].exit.args()[index]))?;
    (0..=MAX_TRIPS).find(|&trips| {
        let value = graph.constant(Constant::integer(Type::Int, start + stride * trips as i64));
        let holds = Builder::decide_by_stamps(graph, condition, value, limit);
        holds.is_some_and(|holds| !body.contains(&targets[usize::from(!holds)]))
    })
}
