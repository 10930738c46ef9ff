//! Restores SSA for a variable that a pass has given several definitions.

use rustc_hash::FxHashMap;

use crate::cfg::Cfg;
use crate::ir::{Block, Exit, Graph, Stamp, Type, Value};

/// Adds a parameter to every merge between a use and the definitions. The `params` pass removes the needless ones.
pub(super) struct Variable {
    ty: Type,
    stamp: Stamp,
    at_end: FxHashMap<Block, Value>,
    at_start: FxHashMap<Block, Value>,
}

impl Variable {
    /// Takes the value at the end of each block that defines it. Every path to a use must pass one of them.
    pub(super) fn new(ty: Type, stamp: Stamp, definitions: impl IntoIterator<Item = (Block, Value)>) -> Self {
        Self { ty, stamp, at_end: definitions.into_iter().collect(), at_start: FxHashMap::default() }
    }

    pub(super) fn at_start(&mut self, graph: &mut Graph, cfg: &Cfg, block: Block) -> Value {
        let mut merges = Vec::new();
        let value = self.find(graph, cfg, block, &mut merges);
        // First in, first out, so that a merge's arguments are added in the order of its parameters.
        let mut next = 0;
        while let Some(&merge) = merges.get(next) {
            next += 1;
            for &from in cfg.predecessors(merge) {
                let incoming =
                    self.at_end.get(&from).copied().unwrap_or_else(|| self.find(graph, cfg, from, &mut merges));
                if let Exit::Jump(_, args) = &mut graph[from].exit {
                    args.push(incoming);
                }
            }
        }
        value
    }

    /// Walks up to a definition or a merge. A merge that gets a parameter is noted in `merges`.
    fn find(&mut self, graph: &mut Graph, cfg: &Cfg, start: Block, merges: &mut Vec<Block>) -> Value {
        let mut block = start;
        let value = loop {
            if let Some(&known) = self.at_start.get(&block) {
                break known;
            }
            let &[from] = cfg.predecessors(block) else {
                merges.push(block);
                break graph.add_param(block, self.ty, self.stamp);
            };
            match self.at_end.get(&from) {
                Some(&defined) => break defined,
                None => block = from,
            }
        };
        self.at_start.extend([(block, value), (start, value)]);
        value
    }
}
