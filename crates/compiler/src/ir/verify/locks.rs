//! Checks that monitors nest on every path, and that the interpreter will find those that a frame state lists.

use cranelift_entity::SecondaryMap;

use super::{Fault, Outcome, require};
use crate::ir::{Block, Constant, Exit, Graph, Op, Value};

/// The monitors held, oldest first. One that was held at the entry has no name.
type Held = Vec<Option<Value>>;

/// Gives one name to the values that jumps connect, since a pass may enter a monitor by one and exit it by another.
struct Names(SecondaryMap<Value, Option<Value>>);

impl Names {
    fn new(graph: &Graph) -> Self {
        let mut names = Self(SecondaryMap::new());
        for &block in &graph.layout {
            let Exit::Jump(target, args) = &graph[block].exit else { continue };
            for (&arg, &param) in args.iter().zip(&graph[*target].params) {
                let [a, b] = [param, arg].map(|value| names.of(value));
                names.0[a] = Some(b).filter(|_| a != b);
            }
        }
        names
    }

    fn of(&self, mut value: Value) -> Value {
        while let Some(next) = self.0[value] {
            value = next;
        }
        value
    }

    fn matches(&self, held: Option<Value>, value: Value) -> bool {
        held.is_none_or(|name| name == self.of(value))
    }
}

pub(super) fn check(graph: &Graph) -> Result<(), Fault> {
    let names = Names::new(graph);
    let mut seen = SecondaryMap::<Block, Vec<Held>>::new();
    let mut work = vec![(Graph::ENTRY, vec![None; graph.entry_locks])];
    while let Some((block, mut held)) = work.pop() {
        // What a landing pad finds: the last node has had no effect.
        let mut before_last = held.clone();
        for (index, &node) in graph[block].nodes.iter().enumerate() {
            before_last.clone_from(&held);
            step(graph, &names, block, node, &mut held).map_err(|rule| Fault { block, node: Some(index), rule })?;
        }
        let exit = &graph[block].exit;
        let fault = |rule| Fault { block, node: None, rule };
        require(held.is_empty() || !matches!(exit, Exit::Return(_)), "a monitor is still held").map_err(fault)?;
        for (index, &successor) in exit.successors().iter().enumerate() {
            let held = if index == 1 && matches!(exit, Exit::Catch(_)) { &before_last } else { &held };
            let agrees = seen[successor].iter().all(|other| other.len() == held.len());
            require(agrees, "another edge brings another number of monitors").map_err(fault)?;
            if !seen[successor].contains(held) {
                seen[successor].push(held.clone());
                work.push((successor, held.clone()));
            }
        }
    }
    Ok(())
}

fn step(graph: &Graph, names: &Names, block: Block, value: Value, held: &mut Held) -> Outcome {
    let node = &graph[value];
    if let Some(state) = node.state.filter(|&state| graph.states[state].values.is_some()) {
        let mut listed = graph.locks(state);
        // The runtime takes the elided locks when it deoptimizes the frame.
        listed.retain(|&lock| !matches!(graph.as_constant(lock), Some(Constant::Virtual(_))));
        let agrees = listed.len() == held.len() && held.iter().zip(listed).all(|(&a, b)| names.matches(a, b));
        require(agrees, "the state must list the monitors that are held, in their order")?;
    }
    match node.op {
        Op::MonitorEnter => held.push(Some(names.of(node.args[0]))),
        Op::MonitorExit => {
            require(held.pop().is_some_and(|last| names.matches(last, node.args[0])), "monitors must nest")?;
        }
        op if op.can_throw() && !held.is_empty() => {
            require(graph.is_caught(block, value), "an exception would unwind the frame with a monitor held")?;
        }
        _ => {}
    }
    Ok(())
}
