//! Carries a field that a loop both reads and writes from each iteration to the next, in a parameter.
//!
//! ```text
//!                                              v3: int = load i32 field object+12 v0
//! b1:                                        b1(v1: int):
//!   v1: int = load i32 field object+12 v0  =>  v2: int = add v1, 1
//!   v2: int = add v1, 1                        store i32 field object+12 v0, v2
//!   store i32 field object+12 v0, v2           jump b1(v2)
//!   jump b1
//! ```
//!
//! The position of a buffer, a scanner or an iterator becomes an induction variable that way. The stores stay, so
//! memory is right wherever the loop ends. This is the last step of peeling, which makes the load in front of the loop
//! safe.
//!
//! It assumes what load elimination does, and that nothing else in the loop may write the field, in any object.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::ssa::Variable;
use crate::builder::Effect;
use crate::cfg::Cfg;
use crate::ir::{Access, Block, Graph, Location, Node, Op, Stamp, Storage, Value};
use crate::loops::{Invariance, Loop};

/// Each takes a register throughout the loop.
const MAX_FIELDS: usize = 3;

/// One load for each field that is worth carrying. Each iteration runs it.
pub(super) fn find(graph: &Graph, of: &Loop, invariance: &Invariance) -> SmallVec<[Value; MAX_FIELDS]> {
    let mut loads = SmallVec::<[Value; MAX_FIELDS]>::new();
    for &load in of.blocks.iter().filter(|&&block| of.always_runs(block)).flat_map(|&block| &graph[block].nodes) {
        let Op::Load(access @ Access { location: Location::Field, shift: None, .. }) = graph[load].op else { continue };
        let object = graph[load].args[0];
        let is_own = |node: &Node| node.op == Op::Store(access) && node.args[0] == object;
        let mut writers = of.nodes(graph).map(|it| &graph[it]).filter(|it| Effect::of(it.op).may_write(access));
        // A narrow store drops bits, and a parameter would not know the class that a field declares.
        if access.is_remembered()
            && matches!(access.storage, Storage::I32 | Storage::I64 | Storage::F32 | Storage::F64)
            && invariance.has(graph, of, object)
            && of.may_change(graph, access)
            && loads.len() < MAX_FIELDS
            && loads.iter().all(|&other| graph[other].op != graph[load].op)
            && writers.all(is_own)
        {
            loads.push(load);
        }
    }
    loads
}

/// Takes such loads, each with the header of its loop. An iteration must have run in front of that.
pub(super) fn apply(graph: &mut Graph, loads: &[(Block, Value)]) {
    let (cfg, mut replacements) = (Cfg::new(graph), SecondaryMap::new());
    for &(header, load) in loads {
        if let Some(id) = cfg.loop_headed_by(header) {
            replace_loads(graph, &cfg, &Loop::new(&cfg, id), load, &mut replacements);
        }
    }
    super::replace_uses(graph, |value| super::resolve(&replacements, value));
}

fn replace_loads(
    graph: &mut Graph,
    cfg: &Cfg,
    of: &Loop,
    load: Value,
    replacements: &mut SecondaryMap<Value, Option<Value>>,
) {
    // The load's own stamp may depend on its place.
    let field = Node { stamp: Stamp::Any, ..graph[load].clone() };
    let Op::Load(access) = field.op else { unreachable!("a load") };
    let stored = |node: &Node| (node.op == Op::Store(access)).then(|| node.args[1]);
    let mut definitions: Vec<_> = of.entries.iter().map(|&entry| (entry, graph.append(entry, field.clone()))).collect();
    for &block in &of.blocks {
        definitions.extend(graph[block].nodes.iter().rev().find_map(|&it| stored(&graph[it])).map(|it| (block, it)));
    }
    let mut variable = Variable::new(field.ty, Stamp::Any, definitions);
    for &block in &of.blocks {
        for node in graph[block].nodes.clone() {
            // The builder forwards a store within its block.
            if stored(&graph[node]).is_some() {
                break;
            }
            if (graph[node].op, &graph[node].args) == (field.op, &field.args) {
                replacements[node] = Some(variable.at_start(graph, cfg, block));
            }
        }
    }
}
