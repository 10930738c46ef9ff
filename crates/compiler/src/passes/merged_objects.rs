//! Lets escape analysis see through a merge of new objects, such as a value object that a loop accumulates.
//!
//! The fields are merged instead, and one object is made of them after the merge. That leaves each object with nothing
//! but loads and stores.
//!
//! ```text
//! b1: v1 = new; jump b3(v1)             b1: v1 = new; jump b3(load v1)
//! b2: v2 = new; jump b3(v2)      =>     b2: v2 = new; jump b3(load v2)
//! b3(v3: ref): ...                      b3(v4: int): v3 = new; store v3, v4; ...
//! ```
//!
//! It assumes that no other name reaches an object after the merge, so that `==` and stores cannot tell the new one
//! from it.

use rustc_hash::FxHashMap;

use super::escape::{Use, can_allocate_in, classify};
use crate::cfg::Cfg;
use crate::ir::{Access, Block, Exit, Graph, Node, Op, Stamp, Type, Value};

/// What is done with a reference, other than on a path that ends.
#[derive(Default)]
struct Usage {
    fields: Vec<Access>,
    /// Where it is used at all.
    blocks: Vec<Block>,
    jumps: usize,
    escapes: bool,
}

/// Returns whether it changed anything.
pub(super) fn sink(graph: &mut Graph) -> bool {
    let is_new = |value: Value| matches!(graph[value].op, Op::New(_));
    let mut usages = FxHashMap::<Value, Usage>::default();
    for &block in &graph.layout {
        if let Exit::Jump(target, args) = &graph[block].exit {
            let pairs = args.iter().zip(&graph[*target].params).filter(|it| is_new(*it.0));
            usages.extend(pairs.flat_map(|(&arg, &param)| [arg, param]).map(|value| (value, Usage::default())));
        }
    }
    if usages.is_empty() {
        return false;
    }
    let cfg = Cfg::new(graph);
    let homes = survey(graph, &mut usages);
    let mut changed = false;
    for &merge in &cfg.order[1..] {
        for index in (0..graph[merge].params.len()).rev() {
            let usage = usages.get(&graph[merge].params[index]).filter(|it| !it.escapes && it.jumps == 0);
            let Some(mut fields) = usage.map(|it| it.fields.clone()) else { continue };
            let incoming = |from: Block| graph[from].exit.args()[index];
            let model = graph[incoming(cfg.predecessors(merge)[0])].clone();
            // The parameter must be the only way to reach the object from here on.
            let is_handed_over = |&from: &Block| {
                let (Some(usage), Some(&home)) = (usages.get(&incoming(from)), homes.get(&incoming(from))) else {
                    return false;
                };
                let is_used_later =
                    cfg.dominates(home, merge) && usage.blocks.iter().any(|&it| may_follow(&cfg, it, merge));
                fields.extend(&usage.fields);
                graph[incoming(from)].op == model.op
                    && (!usage.escapes && usage.jumps == 1 && !is_used_later)
                    && cfg.loops_of(home).next() == cfg.loops_of(from).next()
            };
            if !cfg.is_irreducible && cfg.predecessors(merge).iter().all(is_handed_over) {
                fields.sort_by_key(|field| field.offset);
                fields.dedup();
                merge_fields(graph, &cfg, (merge, index), model, &fields);
                changed = true;
            }
        }
    }
    changed
}

/// Whether forward edges may lead from `merge` to `block`.
fn may_follow(cfg: &Cfg, block: Block, merge: Block) -> bool {
    let is_later = |block| cfg.position(block) >= cfg.position(merge);
    is_later(block) && !matches!(cfg.predecessors(block), &[only] if !is_later(only))
}

/// Fills in the usages, and returns the block of each allocation among them.
fn survey(graph: &Graph, usages: &mut FxHashMap<Value, Usage>) -> FxHashMap<Value, Block> {
    let mut homes = FxHashMap::default();
    for &block in &graph.layout {
        let data = &graph[block];
        for &node in &data.nodes {
            if usages.contains_key(&node) {
                homes.insert(node, block);
            }
            graph.for_each_input(node, |input| {
                let Some(usage) = usages.get_mut(&input) else { return };
                usage.blocks.push(block);
                match classify(graph, node, input) {
                    Some(Use::Field(access)) => usage.fields.push(access),
                    _ => {
                        usage.escapes |=
                            !(matches!(data.exit, Exit::Unreachable) && can_allocate_in(graph, block, input))
                    }
                }
            });
        }
        for arg in data.exit.args() {
            if let Some(usage) = usages.get_mut(arg) {
                usage.jumps += 1;
                usage.escapes |= !matches!(data.exit, Exit::Jump(..));
            }
        }
    }
    homes
}

fn merge_fields(graph: &mut Graph, cfg: &Cfg, (merge, index): (Block, usize), allocation: Node, fields: &[Access]) {
    for &from in cfg.predecessors(merge) {
        let object = graph[from].exit.args()[index];
        let load = |&field: &Access| graph.append(from, Node::new(Op::Load(field), field.storage.ty(), &[object]));
        let loads: Vec<_> = fields.iter().map(load).collect();
        if let Exit::Jump(_, args) = &mut graph[from].exit {
            args.remove(index);
            args.extend(loads);
        }
    }
    let object = graph[merge].params.remove(index);
    graph[object] = allocation;
    let rest = std::mem::replace(&mut graph[merge].nodes, vec![object]);
    for &field in fields {
        let value = graph.add_param(merge, field.storage.ty(), Stamp::Any);
        graph.append(merge, Node::new(Op::Store(field), Type::Void, &[object, value]));
    }
    graph[merge].nodes.extend(rest);
}
