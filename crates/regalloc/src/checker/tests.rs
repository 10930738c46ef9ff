//! The checker rejects broken input, and correct allocations that were tampered with.

use crate::{
    Allocation, Allocator, Block, Edit, Effects, Exit, Function, Inst, Kind, Location, Operand, Options, Register,
    RegisterSet, Slot, check, validate,
};

const POLL: usize = 1;
const CALL: usize = 2;

/// A reference lives through a poll, then through a call whose handler uses it.
fn sample() -> Function {
    let mut function = Function::default();
    let object = function.add_value(Kind::Reference);
    let number = function.add_value(Kind::Int);
    let [entry, landing] = [1.0, 0.0].map(|frequency| function.add_block(frequency));
    function.start_block(entry, &[]);
    function.push(&[Operand::output(object), Operand::output(number)], Effects::NONE);
    function.push(&[], Effects::SAFEPOINT);
    function.push(&[Operand::input(object), Operand::input(number).fixed(Register::general(1))], Effects::SAFEPOINT);
    function.end_block(Exit::Invoke { normal: None, landing });
    function.start_block(landing, &[]);
    function.push(&[Operand::input(object)], Effects::NONE);
    function.end_block(Exit::Leave);
    function
}

#[track_caller]
fn assert_rejected(tamper: impl FnOnce(&mut Allocation), message: &str) {
    let function = sample();
    let mut allocation = Allocator::default().allocate(&function, &Options::new(RegisterSet::ALL)).clone();
    assert_eq!(check(&function, &allocation), Ok(()));
    tamper(&mut allocation);
    assert_eq!(check(&function, &allocation).unwrap_err().to_string(), message);
}

#[test]
fn an_unlisted_register_is_stale() {
    assert_rejected(
        |it| it.insts[POLL].reference_registers = RegisterSet::EMPTY,
        "i2: r0 should hold v0, but holds []",
    );
}

#[test]
fn an_unlisted_slot_is_stale() {
    assert_rejected(|it| it.insts[CALL].reference_slots = Default::default(), "i3: s0 should hold v0, but holds []");
}

#[test]
fn a_listed_register_must_hold_a_reference() {
    assert_rejected(
        |it| it.insts[POLL].reference_registers.insert(Register::general(1)),
        "i1: the map lists r1, which holds no valid reference",
    );
}

#[test]
fn registers_do_not_reach_a_landing_block() {
    let skip_reload = |it: &mut Allocation| {
        it.insts[CALL].reference_registers.insert(Register::general(0));
        it.insts[CALL + 1].edits = Default::default();
    };
    assert_rejected(skip_reload, "i3: r0 should hold v0, but holds []");
}

#[test]
fn a_fixed_operand_must_be_in_its_register() {
    assert_rejected(
        |it| it.locations[sample().operand_range(Inst::new(CALL)).start + 1] = Location::Register(Register::general(2)),
        "i2: r2 does not suit Operand { value: v1, role: Use, constraint: Fixed(r1) }",
    );
}

#[test]
fn a_slot_must_be_in_the_frame() {
    let store_further = |it: &mut Allocation| {
        if let Edit::Move { to, .. } = &mut it.edits[0] {
            *to = Location::Slot(Slot::new(1));
        }
    };
    assert_rejected(store_further, "i1: s1 is not a place in the frame");
}

#[test]
fn a_critical_edge_breaks_the_rules() {
    let mut function = Function::default();
    let [entry, side, merge] = [1.0; 3].map(|frequency| function.add_block(frequency));
    for (block, exit) in [(entry, Exit::Branch(&[side, merge])), (side, Exit::Jump(merge, &[])), (merge, Exit::Leave)] {
        function.start_block(block, &[]);
        function.push(&[], Effects::NONE);
        function.end_block(exit);
    }
    let error = validate(&function).unwrap_err();
    assert_eq!(error.to_string(), "i0: the target b2 has parameters or another incoming edge");
}

#[test]
fn a_result_does_not_reach_the_handler() {
    let mut function = Function::default();
    let result = function.add_value(Kind::Int);
    let [_, landing] = [1.0; 2].map(|frequency| function.add_block(frequency));
    function.start_block(Block::ENTRY, &[]);
    function.push(&[Operand::output(result)], Effects::CALL);
    function.end_block(Exit::Invoke { normal: None, landing });
    function.start_block(landing, &[]);
    function.push(&[Operand::input(result)], Effects::NONE);
    function.end_block(Exit::Leave);
    assert_eq!(validate(&function).unwrap_err().to_string(), "i1: no definition dominates v0");
}
