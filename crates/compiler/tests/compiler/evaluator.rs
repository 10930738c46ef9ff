//! Runs graphs that compute with integers, so that a test can compare a graph before and after a pass.

use cranelift_entity::SecondaryMap;
use goblet_compiler::ir::{Binary, Condition, Exit, Graph, Op, Type, Unary, Value};

#[derive(Debug, PartialEq)]
pub(crate) enum End {
    Returned(i64),
    OutOfBounds(i64),
    /// It has stored as many values as were asked for.
    Stopped,
}

pub(crate) struct Run {
    /// The values stored, in their order.
    pub(crate) stores: Vec<i64>,
    pub(crate) end: End,
    /// How many branches and bounds checks ran.
    pub(crate) tests: usize,
    /// At each poll: how many values were stored by then, and the values in its state.
    pub(crate) polls: Vec<(usize, Vec<i64>)>,
}

pub(crate) fn wrap(ty: Type, value: i64) -> i64 {
    if ty.is_wide() { value } else { (value as i32).into() }
}

fn holds(condition: Condition, a: i64, b: i64) -> bool {
    match condition {
        Condition::Eq => a == b,
        Condition::Lt => a < b,
        Condition::Gt => a > b,
        Condition::ULt => (a as u64) < b as u64,
        Condition::UGt => a as u64 > b as u64,
        Condition::NoBits => a & b == 0,
        _ => !holds(condition.negated(Type::Long), a, b),
    }
}

fn compute(op: Op, ty: Type, args: &[i64]) -> i64 {
    match (op, args) {
        (Op::Unary(Unary::Convert), &[a]) => a,
        (Op::Unary(Unary::ZeroExtend), &[a]) => (a as u32).into(),
        (Op::Unary(Unary::Neg), &[a]) => a.wrapping_neg(),
        (Op::Unary(Unary::Not), &[a]) => !a,
        (Op::Binary(Binary::Add), &[a, b]) => a.wrapping_add(b),
        (Op::Binary(Binary::Sub), &[a, b]) => a.wrapping_sub(b),
        (Op::Binary(Binary::Mul), &[a, b]) => a.wrapping_mul(b),
        (Op::Binary(Binary::Div), &[a, b]) => a.wrapping_div(b),
        (Op::Binary(Binary::And), &[a, b]) => a & b,
        (Op::Binary(Binary::Shl), &[a, b]) => a << b,
        (Op::Binary(Binary::UShr), &[a, b]) => ((a as u64 & (u64::MAX >> (64 - ty.bits()))) >> b) as i64,
        (Op::Compare(condition), &[a, b]) => holds(condition, a, b).into(),
        (Op::Select(condition), &[a, b, x, y]) => [y, x][usize::from(holds(condition, a, b))],
        _ => panic!("cannot evaluate `{op}`"),
    }
}

/// Panics if a value is outside its stamp.
pub(crate) fn evaluate(graph: &Graph, arguments: &[i64], max_stores: usize) -> Run {
    let mut run = Run { stores: Vec::new(), end: End::Stopped, tests: 0, polls: Vec::new() };
    let mut values = SecondaryMap::<Value, i64>::with_capacity(graph.nodes.len());
    let define = |values: &mut SecondaryMap<Value, i64>, value: Value, bits: i64| {
        let node = &graph[value];
        values[value] = wrap(node.ty, bits);
        assert!(node.stamp.range(node.ty).contains(values[value]), "{bits} as {node:?} for {arguments:?} in\n{graph}");
    };
    let read = |values: &SecondaryMap<Value, i64>, operands: &[Value], args: &mut Vec<i64>| {
        args.clear();
        args.extend(operands.iter().map(|&it| graph.as_integer(it).unwrap_or(values[it])));
    };
    let (mut block, mut args) = (Graph::ENTRY, arguments.to_vec());
    loop {
        graph[block].params.iter().zip(&args).for_each(|(&param, &arg)| define(&mut values, param, arg));
        for &value in &graph[block].nodes {
            read(&values, &graph[value].args, &mut args);
            match graph[value].op {
                Op::Poll => {
                    let mut state = Vec::new();
                    graph.for_each_input(value, |input| state.push(input));
                    read(&values, &state, &mut args);
                    run.polls.push((run.stores.len(), args.clone()));
                }
                Op::Store(_) if run.stores.len() == max_stores => return run,
                Op::Store(_) => run.stores.extend(args.last()),
                Op::BoundsCheck if holds(Condition::ULt, args[0], args[1]) => run.tests += 1,
                Op::BoundsCheck => return Run { end: End::OutOfBounds(args[0]), ..run },
                op => define(&mut values, value, compute(op, graph.ty(value), &args)),
            }
        }
        read(&values, graph[block].exit.args(), &mut args);
        block = match graph[block].exit {
            Exit::Jump(target, _) => target,
            Exit::Branch { condition, targets, .. } => {
                run.tests += 1;
                targets[usize::from(!holds(condition, args[0], args[1]))]
            }
            Exit::Return(Some(_)) => return Run { end: End::Returned(args[0]), ..run },
            ref exit => panic!("cannot evaluate {exit:?}"),
        };
    }
}
