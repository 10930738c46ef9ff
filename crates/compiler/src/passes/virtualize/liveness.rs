//! Until when a reference may be used, as a position in the order of the blocks. It errs on the late side.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::cfg::{Cfg, LoopId};
use crate::ir::{Block, Graph, Type, Value};

/// A value is dead at each merge whose position is greater.
pub(super) fn last_uses(graph: &Graph, cfg: &Cfg) -> SecondaryMap<Value, usize> {
    if cfg.is_irreducible {
        return SecondaryMap::with_default(usize::MAX);
    }
    let mut loop_ends = SecondaryMap::<LoopId, usize>::new();
    for (position, &block) in cfg.order.iter().enumerate() {
        cfg.loops_of(block).for_each(|id| loop_ends[id] = position);
    }
    let mut last_uses = SecondaryMap::<Value, usize>::new();
    // A use counts at the nearest merge before it, since the order puts a path that ends after all that it branches off.
    let mut merges = SecondaryMap::with_default(Graph::ENTRY);
    let mut homes = SecondaryMap::<Value, Block>::with_default(Graph::ENTRY);
    // The states that have been counted at the merge at hand.
    let (mut counted, mut previous) = (EntitySet::new(), Graph::ENTRY);
    for &block in &cfg.order {
        let merge = if let &[only] = cfg.predecessors(block) { merges[only] } else { block };
        merges[block] = merge;
        if std::mem::replace(&mut previous, merge) != merge {
            counted.clear();
        }
        graph[block].params.iter().chain(&graph[block].nodes).for_each(|&value| homes[value] = merge);
        let mut note = |value: Value| {
            if graph.ty(value) == Type::Ref && graph.as_constant(value).is_none() {
                let repeats = cfg.loops_of(merge).take_while(|&id| !cfg.is_in_loop(homes[value], id)).last();
                let position = repeats.map_or(cfg.position(merge), |id| loop_ends[id]);
                last_uses[value] = last_uses[value].max(position);
            }
        };
        graph[block].nodes.iter().for_each(|&node| graph.for_each_new_input(node, &mut counted, &mut note));
        graph[block].exit.args().iter().copied().for_each(note);
    }
    last_uses
}
