//! The merges at which a reference is live. Nothing is computed before it is asked for.

use std::cell::OnceCell;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::cfg::Cfg;
use crate::ir::{Block, Graph, Type, Value};

pub(super) struct Liveness<'a> {
    pub(super) graph: &'a Graph,
    pub(super) cfg: &'a Cfg,
    uses: OnceCell<Uses>,
}

/// Works on *regions*: a merge, with the tree of blocks that follow it up to the next merges.
struct Uses {
    regions: SecondaryMap<Block, Block>,
    /// For the references that are used outside the region that defines them.
    ranges: FxHashMap<Value, LiveRange>,
}

struct LiveRange {
    home: Block,
    uses: SmallVec<[Block; 4]>,
    merges: OnceCell<Vec<Block>>,
}

impl<'a> Liveness<'a> {
    pub(super) fn new(graph: &'a Graph, cfg: &'a Cfg) -> Self {
        Self { graph, cfg, uses: OnceCell::new() }
    }

    /// The nearest merge on the way back from a block. The entry and a block with parameters count as merges.
    pub(super) fn region(&self, block: Block) -> Block {
        self.uses().regions[block]
    }

    /// The merges at whose start the value is live, in reverse postorder.
    pub(super) fn merges(&self, value: Value) -> &[Block] {
        let Some(range) = self.uses().ranges.get(&value) else { return &[] };
        range.merges.get_or_init(|| {
            let (mut merges, mut seen, mut work) = (Vec::new(), FxHashSet::default(), range.uses.clone());
            while let Some(merge) = work.pop() {
                if merge != range.home && seen.insert(merge) {
                    merges.push(merge);
                    work.extend(self.cfg.predecessors(merge).iter().map(|&from| self.region(from)));
                }
            }
            merges.sort_unstable_by_key(|&merge| self.cfg.position(merge));
            merges
        })
    }

    fn uses(&self) -> &Uses {
        self.uses.get_or_init(|| Uses::new(self.graph, self.cfg))
    }
}

impl Uses {
    fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let mut this = Self { regions: SecondaryMap::with_default(Graph::ENTRY), ranges: FxHashMap::default() };
        let mut homes = SecondaryMap::<Value, Block>::with_default(Graph::ENTRY);
        homes.resize(graph.nodes.len());
        // The states that have been visited in the region at hand.
        let (mut visited, mut previous) = (EntitySet::new(), Graph::ENTRY);
        for &block in &cfg.order {
            let data = &graph[block];
            let region = match cfg.predecessors(block) {
                &[only] if data.params.is_empty() => this.regions[only],
                _ => block,
            };
            this.regions[block] = region;
            if std::mem::replace(&mut previous, region) != region {
                visited.clear();
            }
            data.params.iter().chain(&data.nodes).for_each(|&value| homes[value] = region);
            let mut note = |value: Value| {
                let home = homes[value];
                if home != region && graph.ty(value) == Type::Ref && graph.as_constant(value).is_none() {
                    let new = || LiveRange { home, uses: SmallVec::new(), merges: OnceCell::new() };
                    let uses = &mut this.ranges.entry(value).or_insert_with(new).uses;
                    if uses.last() != Some(&region) {
                        uses.push(region);
                    }
                }
            };
            data.nodes.iter().for_each(|&node| graph.for_each_new_input(node, &mut visited, &mut note));
            data.exit.args().iter().copied().for_each(note);
        }
        this
    }
}
