//! Loops, switches, calls, polls and landing pads.

use abi::{RuntimeCall, ThreadLocal};
use target::asm::{Access, IntOp, Mem, Reg, Size};

use crate::machine::{Machine, Thread, argument, compile};

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

#[test]
fn a_loop_rotates_more_values_than_there_are_registers() {
    const COUNT: usize = 20;
    for (ty, suffix, bits) in [("long", "L", (|n| n) as fn(u64) -> u64), ("double", ".0D", |n| (n as f64).to_bits())] {
        let text = format!(
            "b0(v0: int):
               jump b1(v0, {})
             b1(v1: int, {}):
               branch gt v1, 0, b2, b3 0.9
             b2:
               v2: int = sub v1, 1
               jump b1(v2, {})
             b3:
               return v10",
            list((0..COUNT).map(|n| format!("{n}{suffix}"))),
            list((0..COUNT).map(|n| format!("v{}: {ty}", 10 + n))),
            list((1..=COUNT).map(|n| format!("v{}", 10 + n % COUNT))),
        );
        for mut machine in Machine::both() {
            let entry = machine.compile(&text);
            (0..45).for_each(|turns| assert_eq!(machine.run(entry, &[turns]), bits(turns % COUNT as u64)));
        }
    }
}

#[test]
fn switches_find_every_key() {
    let dense = |start: i32| (0..9).filter(|&n| n != 4).map(|n| start + n).collect::<Vec<_>>();
    let mixed = [vec![i32::MIN, -70_000], dense(-3), dense(1000), vec![1 << 20, i32::MAX]].concat();
    for keys in [vec![7], dense(0), dense(i32::MIN), dense(i32::MAX - 8), mixed] {
        let cases = list(keys.iter().zip(2..).map(|(key, block)| format!("{key}: b{block}")));
        let blocks: String = (1..keys.len() + 2).map(|block| format!("b{block}:\nreturn {block}\n")).collect();
        let mut machine = Machine::new();
        let entry = machine.compile(&format!("b0(v0: int):\nswitch v0, b1, {cases}\n{blocks}"));
        for key in keys.iter().flat_map(|&key| [key.wrapping_sub(1), key, key.wrapping_add(1)]) {
            let expected = keys.iter().position(|&it| it == key).map_or(1, |position| position as u64 + 2);
            assert_eq!(machine.run(entry, &[(key as u32).into()]), expected, "{key} among {keys:?}");
        }
    }
}

#[test]
fn calls_pass_many_arguments_and_keep_live_values() {
    for mut machine in Machine::both() {
        machine.define(
            64,
            "b0(v0: float, v1: int, v2: int, v3: int, v4: int, v5: long, v6: double, v7: int):
               v8: double = convert v0
               v9: double = convert v7
               v10: double = sub v6, v8
               v11: double = mul v10, v9
               return v11",
        );
        let entry = machine.compile(
            "b0(v0: double, v1: int):
               v2: double = call method#64 0.5F, 1, 2, v1, v1, 5L, v0, -2 @1:0
               v3: double = call_indirect method#64, 1.0F, v1, 0, 0, 0, 0L, v2, v1 @1:3
               v4: double = add v3, v0
               return v4",
        );
        assert_eq!(f64::from_bits(machine.run(entry, &[4f64.to_bits(), 3])), ((4.0 - 0.5) * -2.0 - 1.0) * 3.0 + 4.0);
    }
}

#[test]
fn a_preserving_call_goes_through_the_thread() {
    let mut machine = Machine::new();
    machine.stub(RuntimeCall::NewArray, |asm| {
        asm.save_registers();
        asm.load(Access::U64, Reg::RESULT, argument(0));
        asm.int(IntOp::Add, Size::S64, Reg::RESULT, argument(1));
        asm.store(Access::U64, argument(0), Reg::RESULT);
        asm.restore_registers();
        asm.ret();
    });
    let entry = machine.compile(
        "b0(v0: int):
           v1: int = runtime NewArray class#40, v0 @1:0
           v2: int = mul v1, v0
           return v2",
    );
    assert_eq!(machine.run(entry, &[2]), 84);
}

/// The stub plays the collector: it moves every reference that the stack map names.
#[test]
fn a_poll_shows_the_collector_every_reference() {
    let text = format!(
        "b0({}):\nentry_poll @1:0\n{}return",
        list((0..16).map(|n| format!("v{n}: ref"))),
        (0..16).map(|n| format!("store ref field link+{} 0, v{n}\n", 4 * n)).collect::<String>(),
    );
    for (mut machine, fires) in Machine::both().into_iter().chain(Machine::both()).zip([true, true, false, false]) {
        let record = compile(&text, machine.few_registers);
        let [stack_map] = &record.stack_maps[..] else { panic!("{:?}", record.stack_maps) };
        assert_eq!(record.frame_size % 16, 8);
        machine.stub(RuntimeCall::EntryPoll, |asm| {
            asm.save_registers();
            let registers =
                (0..32).filter(|number| stack_map.reference_registers >> number & 1 == 1).map(|number| 8 * number);
            let slots = stack_map
                .reference_slots
                .iter()
                .map(|&slot| record.target.frame().save_area_depth() as i32 + 8 * i32::from(slot));
            for cell in registers.chain(slots).map(|offset| Mem::at(Reg::SP, offset)) {
                asm.load(Access::U32, Reg::RESULT, cell);
                asm.int(IntOp::Add, Size::S32, Reg::RESULT, 100);
                asm.store(Access::U32, cell, Reg::RESULT);
            }
            asm.restore_registers();
            asm.ret();
        });
        let (entry, mut thread) = (machine.link(&record), Thread::new());
        thread.set_word(ThreadLocal::PollLimit, if fires { u64::MAX } else { 0 });
        machine.run_on(&mut thread, entry, &(1..=16).collect::<Vec<_>>());
        (0..16).for_each(|n| assert_eq!(machine.read(4 * n), n + 1 + 100 * u32::from(fires)));
    }
}

#[test]
fn a_landing_pad_finds_its_values_in_the_frame() {
    let record = compile(
        "b0(v0: int, v1: ref):
           v2: int = runtime ResolveClass v0, v0 @2:7 @1:3
           catch b1, b2
         b1:
           return v2
         b2:
           v3: ref = caught
           v4: int = compare eq v3, v1
           v5: int = add v4, v0
           return v5",
        false,
    );
    let stack_map = &record.stack_maps[0];
    let scope = record.scopes[stack_map.scope as usize];
    assert_eq!((scope.method.0, scope.bci, record.scopes[scope.caller.unwrap() as usize].bci), (2, 7, 3));
    assert_eq!(stack_map.reference_slots.len(), 1);

    let mut machine = Machine::new();
    machine.stub(RuntimeCall::ResolveClass, |asm| {
        Reg::ARG.into_iter().chain(Reg::KEPT).for_each(|register| asm.constant(register, 0));
        asm.constant(Reg::RESULT, 9);
        let size = abi::frame::MIN_SIZE as i32;
        asm.enter_frame(size.into());
        asm.load(Access::U64, Reg::TEMP, Mem::at(Reg::SP, size));
        asm.leave_frame(size.into());
        asm.int(IntOp::Add, Size::S64, Reg::SP, record.target.frame().size_at_entry() as i32);
        asm.int(IntOp::Add, Size::S64, Reg::TEMP, (stack_map.landing_pad.unwrap() - stack_map.return_offset) as i32);
        asm.jump_to(Reg::TEMP);
    });
    let entry = machine.link(&record);
    assert_eq!(machine.run(entry, &[41, 9]), 42);
}
