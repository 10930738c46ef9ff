//! Shapes that are common in Java code get the moves that one would write by hand.

use expect_test::expect;
use goblet_regalloc::{
    Allocation, Allocator, Block, EditCounts, Effects, Exit, Function, Kind, Operand, Options, Phase, Register,
    RegisterSet, Strategy, Value, check,
};

const NO_EDITS: EditCounts = EditCounts { moves: 0, spills: 0, reloads: 0, constants: 0 };

/// Writes code for a two-address machine.
struct Code {
    function: Function,
    current: Block,
}

impl Code {
    fn with_arguments<const N: usize>() -> (Self, [Value; N]) {
        let mut function = Function::default();
        let current = function.add_block(1.0);
        function.start_block(current, &[]);
        let arguments = [(); N].map(|()| function.add_value(Kind::Reference));
        let operands = (0..).zip(arguments).map(|(number, it)| Operand::output(it).fixed(Register::general(number)));
        function.push(&operands.collect::<Vec<_>>(), Effects::NONE);
        (Self { function, current }, arguments)
    }

    fn start<const N: usize>(&mut self, block: Block) -> [Value; N] {
        let params = [(); N].map(|()| self.function.add_value(Kind::Reference));
        self.function.start_block(block, &params);
        self.current = block;
        params
    }

    fn add(&mut self, a: Value, b: Value) -> Value {
        let sum = self.function.add_value(Kind::Reference);
        let operands = [Operand::input(a), Operand::input(b).any(), Operand::output(sum).reuse_either(0, 1)];
        self.function.push(&operands, Effects::NONE);
        sum
    }

    fn load(&mut self, address: Value) -> Value {
        let result = self.function.add_value(Kind::Reference);
        self.function.push(&[Operand::input(address), Operand::output(result)], Effects::NONE);
        result
    }

    fn call(&mut self, arguments: &[Value]) {
        let operands = (0..).zip(arguments).map(|(number, &it)| Operand::input(it).fixed(Register::general(number)));
        self.function.push(&operands.collect::<Vec<_>>(), Effects::CALL);
    }

    fn jump(&mut self, target: Block, arguments: &[Value]) {
        self.function.push(&[], Effects::NONE);
        self.function.end_block(Exit::Jump(target, arguments));
    }

    /// Goes on in a new block, and returns the other target.
    fn branch_off(&mut self, condition: Value, frequency: f32) -> Block {
        let remaining = self.function.frequency(self.current) - frequency;
        let targets = [remaining, frequency].map(|frequency| self.function.add_block(frequency));
        self.function.push(&[Operand::input(condition)], Effects::NONE);
        self.function.end_block(Exit::Branch(&targets));
        self.start::<0>(targets[0]);
        targets[1]
    }

    /// Adds a call that is made with this frequency, and returns its block.
    fn call_sometimes(&mut self, argument: Value, frequency: f32) -> Block {
        let merge = self.function.add_block(self.function.frequency(self.current));
        let side = self.branch_off(argument, frequency);
        self.jump(merge, &[]);
        self.start::<0>(side);
        self.call(&[argument]);
        self.jump(merge, &[]);
        self.start::<0>(merge);
        side
    }

    /// Adds a loop of 100 rounds, and returns what it carries.
    fn repeat<const N: usize>(
        &mut self,
        first: [Value; N],
        body: impl FnOnce(&mut Self, [Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let entries = self.function.frequency(self.current);
        let header = self.function.add_block(entries * 100.0);
        self.jump(header, &first);
        let carried = self.start(header);
        let exit = self.branch_off(carried[0], entries);
        let next = body(self, carried);
        self.jump(header, &next);
        self.start::<0>(exit);
        carried
    }

    fn finish(mut self, results: &[Value], registers: u8) -> Outcome {
        for &result in results {
            self.function.push(&[Operand::input(result)], Effects::NONE);
        }
        self.function.end_block(Exit::Leave);
        let mut allocator = Allocator::default();
        let options = Options::new((0..registers).map(Register::general).collect::<RegisterSet>());
        let allocation = allocator.allocate(&self.function, &options).clone();
        assert_eq!(check(&self.function, &allocation), Ok(()));
        Outcome { function: self.function, allocation, allocator }
    }
}

struct Outcome {
    function: Function,
    allocation: Allocation,
    allocator: Allocator,
}

impl Outcome {
    /// The edits in the blocks that run at least this often.
    fn edits(&self, frequency: f32) -> EditCounts {
        let blocks = (0..self.function.block_count()).map(Block::new);
        let insts =
            blocks.filter(|&it| self.function.frequency(it) >= frequency).flat_map(|it| self.function.insts(it));
        EditCounts::of(&insts.flat_map(|inst| self.allocation.edits_before(inst)).copied().collect::<Vec<_>>())
    }

    #[track_caller]
    fn assert_edits(&self, frequency: f32, expected: EditCounts) {
        assert_eq!(self.edits(frequency), expected, "\n{}", self.allocation.display(&self.function));
    }
}

#[test]
fn a_slow_path_costs_its_loop_nothing() {
    let (mut code, [array, start]) = Code::with_arguments();
    let [sum] = code.repeat([start], |code, [sum]| {
        let element = code.load(array);
        code.call_sometimes(element, 0.001);
        [code.add(element, sum)]
    });
    let outcome = code.finish(&[sum], 8);
    expect![[r#"
        trace 0: linear scan
          b0[] x1:
            i0: def v0@r0 def v1@r1
            i1: jump b1[v1]
          b1[v2] x100:
            i2: use v2@r1 branch [b2, b3]
          b2[] x99:
            i3: use v0@r0 def v3@r2
            i4: use v3@r2 branch [b5, b6]
          b5[] x98.999:
            i5: jump b4[]
          b4[] x99:
            i8: use v3@r2 use v2@r1 def v4@r1
            i9: jump b1[v4]
        trace 1: linear scan
          b3[] x1:
            i10: use v2@r1 leave
        trace 2: bottom-up
          b6[] x0.001:
                s0 <- r0 (v0)
                r0 <- r2 (v3)
                s1 <- r1 (v2)
                s2 <- r0 (v3)
            i6: use v3@r0 clobbers all safepoint {}[s0, s1, s2]
                r0 <- s0 (v0)
                r1 <- s1 (v2)
                r2 <- s2 (v3)
            i7: jump b4[]
    "#]]
    .assert_eq(&outcome.allocation.display(&outcome.function).to_string());
    let statistics = outcome.allocator.statistics();
    assert_eq!(statistics.phase(Phase::Allocate(Strategy::LinearScan)).traces, 2);
    assert_eq!(statistics.phase(Phase::Allocate(Strategy::BottomUp)).traces, 1);
    assert_eq!(statistics.edits, outcome.edits(0.0));
}

#[test]
fn a_loop_that_calls_stores_invariants_once() {
    let (mut code, [a, b, start]) = Code::with_arguments();
    let [counter] = code.repeat([start], |code, [counter]| {
        code.call(&[]);
        let next = code.add(counter, a);
        [code.add(next, b)]
    });
    code.finish(&[counter], 8).assert_edits(2.0, EditCounts { spills: 1, reloads: 1, ..NO_EDITS });
}

#[test]
fn reloads_and_constants_leave_the_loop() {
    let (mut code, [array, start]) = Code::with_arguments();
    let constant = code.function.add_constant(Kind::Reference);
    code.call(&[]);
    let [sum] = code.repeat([start], |code, [sum]| {
        let element = code.load(array);
        let scaled = code.add(element, constant);
        [code.add(sum, scaled)]
    });
    code.finish(&[sum], 8).assert_edits(2.0, NO_EDITS);
}

#[test]
fn values_that_a_crowded_loop_does_not_use_wait_in_memory() {
    let (mut code, [array, start, idle, also_idle]) = Code::with_arguments();
    let [sum] = code.repeat([start], |code, [sum]| {
        let (a, b) = (code.load(array), code.load(array));
        let both = code.add(a, b);
        [code.add(sum, both)]
    });
    code.finish(&[sum, idle, also_idle], 4).assert_edits(2.0, NO_EDITS);
}

#[test]
fn nested_loops_keep_what_they_carry_in_registers() {
    let (mut code, [rows, step]) = Code::with_arguments();
    let zero = code.function.add_constant(Kind::Reference);
    let [_, total] = code.repeat([zero, zero], |code, [i, total]| {
        let row = code.load(rows);
        let [_, total] = code.repeat([zero, total], |code, [j, total]| {
            let element = code.load(row);
            [code.add(j, step), code.add(element, total)]
        });
        [code.add(i, step), total]
    });
    code.finish(&[total], 10).assert_edits(2.0, EditCounts { constants: 1, ..NO_EDITS });
}

#[test]
fn one_store_serves_many_calls() {
    let (mut code, [value]) = Code::with_arguments();
    for _ in 0..4 {
        code.call_sometimes(value, 0.4);
    }
    assert_eq!(code.finish(&[value], 8).edits(0.0).spills, 1);
}

#[test]
fn a_parameter_shares_its_arguments_slot() {
    let (mut code, [array, first]) = Code::with_arguments();
    let [_, best] = code.repeat([array, first], |code, [cursor, best]| {
        code.call(&[]);
        let merge = code.function.add_block(99.0);
        let better = code.branch_off(cursor, 1.0);
        code.jump(merge, &[best]);
        code.start::<0>(better);
        let found = code.load(cursor);
        code.jump(merge, &[found]);
        let [best] = code.start(merge);
        [code.load(cursor), best]
    });
    // The one spill and the one reload are the cursor's.
    code.finish(&[best], 8).assert_edits(2.0, EditCounts { spills: 1, reloads: 1, ..NO_EDITS });
}

#[test]
fn exchanged_parameters_are_swapped() {
    let (mut code, arguments) = Code::with_arguments::<2>();
    let results = code.repeat(arguments, |_, [a, b]| [b, a]);
    code.finish(&results, 2).assert_edits(0.0, EditCounts { moves: 1, ..NO_EDITS });
}

#[test]
fn a_huge_initializer_needs_a_small_frame() {
    let (mut code, [table]) = Code::with_arguments();
    for _ in 0..10_000 {
        let element = code.load(table);
        code.call(&[element]);
        code.call_sometimes(table, 0.0);
        let constant = code.function.add_constant(Kind::Reference);
        code.add(element, constant);
    }
    assert_eq!(code.finish(&[table], 8).allocation.slot_count(), 2);
}
