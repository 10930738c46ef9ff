//! Removes the nodes and parameters on which no effect depends, cycles included.
//!
//! It assumes that no program can tell whether a plain load ran or an unused object was allocated. An unused array
//! stays, since its length may be negative, and so does a load that stands in for a null check.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{Exit, Graph, Node, Op, Value};
use crate::vm::Vm;

fn is_removable(node: &Node) -> bool {
    match node.op {
        Op::Load(access) => !access.order.acquires() && node.state.is_none(),
        Op::AddressOf(_) | Op::New(_) | Op::BoxVector(_) => true,
        op => op.is_pure(),
    }
}

pub(super) fn run(graph: &mut Graph, _: &dyn Vm) {
    let mut work = Vec::with_capacity(graph.nodes.len());
    // The arguments of each parameter, as linked lists.
    let mut first_argument = SecondaryMap::<Value, Option<u32>>::new();
    let mut arguments = Vec::new();
    for &block in &graph.layout {
        let data = &graph[block];
        work.extend(data.nodes.iter().filter(|&&node| !is_removable(&graph[node])));
        match &data.exit {
            Exit::Jump(target, args) => {
                for (&param, &arg) in graph[*target].params.iter().zip(args) {
                    arguments.push((arg, first_argument[param].replace(arguments.len() as u32)));
                }
            }
            Exit::Catch(_) => work.extend(data.nodes.last()),
            exit => work.extend(exit.args()),
        }
    }
    let mut live = EntitySet::with_capacity(graph.nodes.len());
    let mut states = EntitySet::new();
    while let Some(value) = work.pop() {
        if live.insert(value) {
            graph.for_each_new_input(value, &mut states, |input| work.push(input));
            let mut next = first_argument[value];
            while let Some(index) = next {
                work.push(arguments[index as usize].0);
                next = arguments[index as usize].1;
            }
        }
    }
    for &block in &graph.layout {
        graph.blocks[block].nodes.retain(|&node| live.contains(node));
    }
    super::params::retain(graph, |param| live.contains(param));
}
