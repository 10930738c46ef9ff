//! Makes random functions that follow the input rules.
//!
//! A program reads and writes a fixed set of variables along random edges, so loops are often irreducible. Each block
//! picks at random which variables it takes as parameters, and for the others sees what a dominator left.

use fastrand::Rng;
use goblet_regalloc::{Block, Class, Effects, Exit, Function, Kind, Operand, Register, RegisterSet, Value};

/// Operands fix and clobber only registers below this number.
const FIXED: u8 = 3;

/// The fewest registers that suffice for each instruction. Register 0 can be fixed, but is not allocatable.
pub(crate) const FEW_REGISTERS: RegisterSet = RegisterSet::from_masks(0b11_1110, 0b11_1110);

pub(crate) fn generate(seed: u64, blocks: usize) -> Function {
    let mut rng = Rng::with_seed(seed);
    let kinds = (0..rng.usize(3..24)).map(|index| match index {
        0..3 => KINDS[index],
        _ => KINDS[rng.usize(0..5) % 3],
    });
    let kinds = kinds.collect();
    let call_rate = [0.0, 0.03, 0.2][rng.usize(0..3)];
    let mut generator = Generator { rng, function: Function::default(), kinds, call_rate, constants: Vec::new() };
    generator.run(blocks);
    generator.function
}

const KINDS: [Kind; 4] = [Kind::Int, Kind::Reference, Kind::Float, Kind::Vector(4)];

struct Generator {
    rng: Rng,
    function: Function,
    /// By variable.
    kinds: Vec<Kind>,
    call_rate: f64,
    constants: Vec<Value>,
}

/// A block of the program. Each edge gets a block of its own as well.
#[derive(Clone, Default)]
struct Node {
    successors: Vec<usize>,
    /// The variables that are parameters.
    merged: Vec<usize>,
    /// Bit `n` is set if node `n` dominates this one.
    dominators: u128,
    /// The variables ahead of the last instruction.
    variables: Vec<Value>,
}

impl Generator {
    fn run(&mut self, count: usize) {
        self.constants = KINDS.repeat(2).into_iter().map(|kind| self.function.add_constant(kind)).collect();
        let mut nodes = self.shape(count);
        let blocks: Vec<_> = (0..count).map(|index| self.add_block(index == 0)).collect();
        for index in 0..count {
            let above = nodes[index].dominators & !(1 << index);
            let mut variables = match above.checked_ilog2() {
                Some(dominator) => nodes[dominator as usize].variables.clone(),
                None => self.kinds.clone().into_iter().map(|kind| self.constant(kind)).collect(),
            };
            let params: Vec<_> = nodes[index].merged.iter().map(|&at| self.define(&mut variables, at)).collect();
            self.function.start_block(blocks[index], &params);
            if index == 0 {
                self.receive(&mut variables, 3);
            }
            self.straight_line(&mut variables, 8);
            nodes[index].variables.clone_from(&variables);
            let targets: Vec<_> =
                nodes[index].successors.iter().map(|&to| (blocks[to], &nodes[to].merged[..])).collect();
            self.exit(variables, &targets);
        }
    }

    /// Each node has an edge from an earlier one, so its dominators are earlier too.
    fn shape(&mut self, count: usize) -> Vec<Node> {
        let mut nodes = vec![Node { dominators: u128::MAX, ..Node::default() }; count];
        for index in 1..count {
            let rate = [0.0, 0.2, 0.9][self.rng.usize(0..3)];
            nodes[index].merged = (0..self.kinds.len()).filter(|_| self.chance(rate)).collect();
            nodes[self.rng.usize(index.saturating_sub(3)..index)].successors.push(index);
            if self.chance(0.6) {
                nodes[index].successors.push(self.rng.usize(1..count));
            }
        }
        nodes[0].dominators = 1;
        for _ in 0..count {
            for from in 0..count {
                for to in nodes[from].successors.clone() {
                    nodes[to].dominators &= nodes[from].dominators | 1 << to;
                }
            }
        }
        nodes
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.rng.f64() < probability
    }

    fn add_block(&mut self, is_entry: bool) -> Block {
        let frequency = [0.0, 0.001, 0.01, 0.5, 1.0, 1.0, 10.0, 100.0][self.rng.usize(0..8)];
        self.function.add_block(if is_entry { 1.0 } else { frequency })
    }

    fn exit(&mut self, mut variables: Vec<Value>, targets: &[(Block, &[usize])]) {
        let invokes = (1..=2).contains(&targets.len()) && self.chance(0.3);
        if let (&[target], false) = (targets, invokes) {
            return self.jump(&variables, target);
        }
        let unchanged = variables.clone();
        self.instruction(&mut variables, invokes);
        let edges: Vec<_> = targets.iter().map(|_| self.add_block(false)).collect();
        self.function.end_block(match (&edges[..], invokes) {
            ([], _) => Exit::Leave,
            (&[landing], true) => Exit::Invoke { normal: None, landing },
            (&[normal, landing], true) => Exit::Invoke { normal: Some(normal), landing },
            _ => Exit::Branch(&edges),
        });
        for (index, (&edge, &target)) in edges.iter().zip(targets).enumerate() {
            self.function.start_block(edge, &[]);
            let lands = invokes && index == edges.len() - 1;
            let mut variables = if lands { unchanged.clone() } else { variables.clone() };
            if lands {
                self.receive(&mut variables, 1);
            }
            self.straight_line(&mut variables, 2);
            self.jump(&variables, target);
        }
    }

    fn jump(&mut self, variables: &[Value], (target, merged): (Block, &[usize])) {
        let mut arguments = Vec::new();
        for &at in merged {
            let shuffles = self.chance(0.3);
            arguments.push(if shuffles { self.value(variables, self.kinds[at]) } else { variables[at] });
        }
        self.function.push(&[], Effects::NONE);
        self.function.end_block(Exit::Jump(target, &arguments));
    }

    /// Defines arguments or an exception.
    fn receive(&mut self, variables: &mut [Value], count: u8) {
        let mut operands = Vec::new();
        for number in 0..count {
            let value = self.define_any(variables);
            operands.push(Operand::output(value).fixed(register(self.function.kind(value).class(), number)));
        }
        self.function.push(&operands, Effects::NONE);
    }

    fn straight_line(&mut self, variables: &mut [Value], most: usize) {
        for _ in 0..self.rng.usize(0..=most) {
            self.instruction(variables, false);
        }
    }

    fn instruction(&mut self, variables: &mut [Value], throws: bool) {
        let is_call = self.chance(if throws { 0.5 } else { self.call_rate });
        let safepoint = is_call || throws || self.chance(0.15);
        let before = variables.to_vec();
        let mut operands = Vec::new();
        let mut clobbers = RegisterSet::EMPTY;
        // Each fixed register is asked for in one way, or for an early use and a late definition.
        for number in 0..FIXED {
            if !self.chance(if is_call { 0.7 } else { 0.12 }) {
                continue;
            }
            let input = self.any_value(&before);
            let class = self.function.kind(input).class();
            let fixed = register(class, number);
            let role = self.rng.usize(0..if is_call { 4 } else { 8 });
            match role {
                0..=2 => operands.push(Operand::input(input).fixed(fixed)),
                3 => operands.push(Operand::temp(class).fixed(fixed)),
                4 => operands.push(Operand::input(input).late().fixed(fixed)),
                5 => operands.push(Operand::output(self.redefine(variables, input)).early().fixed(fixed)),
                _ => clobbers.insert(fixed),
            }
            if matches!(role, 0 | 6) {
                operands.push(Operand::output(self.redefine(variables, input)).fixed(fixed));
            }
        }
        if is_call {
            clobbers = RegisterSet::ALL;
            let target = Operand::input(self.any_value(&before));
            operands.extend([target, target.any()].get(self.rng.usize(0..4)));
        } else {
            self.open_operands(&before, variables, &mut operands);
        }
        if safepoint {
            for _ in 0..self.rng.usize(0..5) {
                operands.push(Operand::keep_alive(self.any_value(&before)));
            }
        }
        self.function.push(&operands, Effects { clobbers, safepoint });
    }

    /// Adds up to three operands whose registers the allocator picks.
    fn open_operands(&mut self, before: &[Value], variables: &mut [Value], operands: &mut Vec<Operand>) {
        let first = operands.len() as u8;
        let a = self.any_value(before);
        let kind = self.function.kind(a);
        let b = self.value(before, kind);
        let result = Operand::output(self.redefine(variables, a));
        let (a, b, temp) = (Operand::input(a), Operand::input(b), Operand::temp(kind.class()));
        operands.extend(match self.rng.usize(0..10) {
            0 => vec![result],
            1 => vec![a, b, result],
            2 => vec![a, b.any(), result.reuse(first)],
            3 => vec![a, b.late(), result.reuse(first)],
            4 => vec![a, b.any(), result.reuse_either(first, first + 1)],
            5 => vec![a, result.prefer(first)],
            6 => vec![result.early(), a.any(), b],
            7 => vec![temp, a.late(), result],
            8 => vec![result, a.late().any(), b.any()],
            _ => vec![result.reuse(first + 2), temp, a],
        });
    }

    fn constant(&mut self, kind: Kind) -> Value {
        let candidates = self.constants.clone();
        self.choose(&candidates, kind)
    }

    fn choose(&mut self, values: &[Value], kind: Kind) -> Value {
        let fitting: Vec<_> = values.iter().filter(|&&value| self.function.kind(value) == kind).collect();
        *fitting[self.rng.usize(0..fitting.len())]
    }

    fn value(&mut self, variables: &[Value], kind: Kind) -> Value {
        if self.chance(0.1) { self.constant(kind) } else { self.choose(variables, kind) }
    }

    fn any_value(&mut self, variables: &[Value]) -> Value {
        let kind = self.kinds[self.rng.usize(0..self.kinds.len())];
        self.value(variables, kind)
    }

    fn define(&mut self, variables: &mut [Value], at: usize) -> Value {
        variables[at] = self.function.add_value(self.kinds[at]);
        variables[at]
    }

    fn define_any(&mut self, variables: &mut [Value]) -> Value {
        let at = self.rng.usize(0..variables.len());
        self.define(variables, at)
    }

    /// Defines some variable of the same class as `like`.
    fn redefine(&mut self, variables: &mut [Value], like: Value) -> Value {
        let class = self.function.kind(like).class();
        let fitting: Vec<_> = (0..variables.len()).filter(|&at| self.kinds[at].class() == class).collect();
        let at = fitting[self.rng.usize(0..fitting.len())];
        self.define(variables, at)
    }
}

fn register(class: Class, number: u8) -> Register {
    match class {
        Class::General => Register::general(number),
        Class::Float => Register::float(number),
    }
}
