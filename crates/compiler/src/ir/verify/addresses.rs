//! Checks that nothing which the collector cannot update is live across a safepoint: an address in an object, or a new
//! object that is still an `int`.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Fault;
use crate::cfg::Cfg;
use crate::ir::{Base, Binary, Block, Exit, Graph, Op, Type, Unary, Value};

pub(super) fn check(graph: &Graph, cfg: &Cfg) -> Result<(), Fault> {
    let raw = raw_values(graph);
    if raw.is_empty() {
        return Ok(());
    }
    // The raw values that are live at the end of each block, and have been followed from there.
    let mut followed = SecondaryMap::<Block, Vec<Value>>::new();
    let mut work = Vec::new();
    for &block in &graph.layout {
        let data = &graph[block];
        for (index, &node) in data.nodes.iter().enumerate() {
            // A call that can reach a safepoint still needs its operands there.
            let end = index + usize::from(graph[node].op.passes_safepoint());
            graph.for_each_input(node, |input| work.extend(raw.contains(input).then_some((input, block, end))));
        }
        work.extend(
            data.exit.args().iter().filter(|&&arg| raw.contains(arg)).map(|&arg| (arg, block, data.nodes.len())),
        );
    }
    while let Some((value, block, end)) = work.pop() {
        let nodes = &graph[block].nodes[..end];
        match nodes.iter().rposition(|&node| node == value || graph[node].op.passes_safepoint()) {
            Some(index) if nodes[index] != value => {
                return Err(Fault { block, node: Some(index), rule: "a raw address is live across this safepoint" });
            }
            None if !graph[block].params.contains(&value) => {
                for &from in cfg.predecessors(block) {
                    if !followed[from].contains(&value) {
                        followed[from].push(value);
                        work.push((value, from, graph[from].nodes.len()));
                    }
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn raw_values(graph: &Graph) -> EntitySet<Value> {
    let mut raw = EntitySet::new();
    for (_, value) in graph.listed_nodes() {
        let node = &graph[value];
        let is_object = |operand: usize| graph.ty(node.args[operand]) == Type::Int;
        match node.op {
            Op::AddressOf(access) | Op::OffsetOf(access) if access.base == Base::Object => _ = raw.insert(value),
            Op::Store(access) if access.base == Base::Object && is_object(0) => _ = raw.insert(node.args[0]),
            Op::Unary(Unary::Bitcast) if node.ty == Type::Ref => _ = raw.insert(node.args[0]),
            _ => {}
        }
    }
    let mut changed = !raw.is_empty();
    while std::mem::take(&mut changed) {
        for &block in &graph.layout {
            for &value in &graph[block].nodes {
                // The difference of two addresses is a number.
                let is_derived = match (graph[value].op, &graph[value].args[..]) {
                    (Op::Binary(Binary::Add | Binary::Sub), &[a, b]) => raw.contains(a) != raw.contains(b),
                    (Op::AddressOf(access), &[base, ..]) => access.base == Base::Raw && raw.contains(base),
                    (Op::Select(_), &[_, _, a, b]) => raw.contains(a) || raw.contains(b),
                    _ => false,
                };
                changed |= is_derived && raw.insert(value);
            }
            if let Exit::Jump(target, args) = &graph[block].exit {
                for (&arg, &param) in args.iter().zip(&graph[*target].params) {
                    changed |= raw.contains(arg) && raw.insert(param);
                }
            }
        }
    }
    raw
}
