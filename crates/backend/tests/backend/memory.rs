//! Address modes, atomics, offsets of slots and thread-locals.

use abi::{LocalKind, ThreadLocal};
use compiler::ir::Access;

use crate::machine::{Machine, Thread};

const OBJECT: u32 = 0x2_0000;
const OBJECT_OFFSET: u32 = OBJECT << 3;

#[test]
fn every_base_and_index_reaches_the_same_element() {
    for mut machine in Machine::both() {
        let raw = machine.range.as_ptr() as u64 + u64::from(OBJECT_OFFSET);
        let args = [OBJECT.into(), OBJECT_OFFSET.into(), raw, 3, 0x8182_8384];
        let bases = [
            ("object+12", "v0".to_owned()),
            ("object+12", format!("object#{OBJECT}")),
            ("object+4", format!("object#{}", OBJECT + 1)),
            ("link+12", "v1".to_owned()),
            ("link+12", format!("class#{OBJECT_OFFSET}")),
            ("raw+12", "v2".to_owned()),
        ];
        let storages = [("i8", 1, 0xffff_ff84), ("u8", 1, 0x84), ("i16", 2, 0xffff_8384), ("u16", 2, 0x8384)];
        for (storage, size, expected) in storages.into_iter().chain([("i32", 4, 0x8182_8384)]) {
            for ((mode, base), index) in bases.iter().flat_map(|base| [(base, "v3"), (base, "3")]) {
                let address = format!("{storage} element {mode}*{size} {base}, {index}");
                let entry = machine.compile(&format!(
                    "b0(v0: ref, v1: int, v2: long, v3: int, v4: int):
                       store {address}, v4
                       v5: int = load {address}
                       return v5"
                ));
                machine.range[OBJECT_OFFSET as usize..][..32].fill(0);
                assert_eq!(machine.run(entry, &args), expected, "{address}");
                assert_eq!(u64::from(machine.read(OBJECT_OFFSET + 12 + 3 * size)), expected & ((1 << (8 * size)) - 1));
            }
        }
    }
}

#[test]
fn a_load_does_not_pass_a_store() {
    let mut machine = Machine::new();
    let entry = machine.compile(
        "b0(v0: ref, v1: int):
           v2: int = load i32 field object+8 v0
           store i32 field object+8 v0, 100
           v3: int = add v1, v2
           return v3",
    );
    machine.write(OBJECT_OFFSET + 8, 5);
    assert_eq!(machine.run(entry, &[OBJECT.into(), 1]), 6);
}

#[test]
fn atomics_return_what_they_found() {
    for mut machine in Machine::both() {
        for (operation, result, after) in [
            ("exchange CELL, v2", 5, 7),
            ("fetch_add CELL, v2", 5, 12),
            ("compare_and_exchange CELL, 5, v2", 5, 7),
            ("compare_and_exchange CELL, v2, 9", 5, 5),
            ("compare_and_set CELL, 5, v2", 1, 7),
            ("compare_and_set CELL, v2, v2", 0, 5),
        ] {
            let operation = operation.replace("CELL", "volatile i32 any object+12*4 v0, v1");
            let entry = machine.compile(&format!("b0(v0: ref, v1: int, v2: int):\nv3: int = {operation}\nreturn v3"));
            machine.write(OBJECT_OFFSET + 16, 5);
            assert_eq!(machine.run(entry, &[OBJECT.into(), 1, 7]), result, "{operation}");
            assert_eq!(machine.read(OBJECT_OFFSET + 16), after, "{operation}");
        }
    }
}

#[test]
fn the_shifted_offset_is_that_of_the_slot() {
    let mut machine = Machine::new();
    for (address, index, offset) in [
        ("object+508 v0", 0, 508),
        ("object+512 v0", 0, 512),
        ("object+12*4 v0, v1", 124, 508),
        ("object+12*4 v0, v1", 125, 512),
        ("object+0*1 v0, v1", 1024, 1024),
    ] {
        let text = format!(
            "b0(v0: ref, v1: int):
v2: int = offset_of ref field {address}, 9
return v2"
        );
        let entry = machine.compile(&text);
        // The offsets of the last objects in the range do not fit in 32 bits.
        for object in [u64::from(OBJECT), 0xf000_0000] {
            assert_eq!(machine.run(entry, &[object, index]), (8 * object + offset) >> 9, "{address}");
        }
    }
}

#[test]
fn thread_locals_of_this_thread_and_another() {
    let mut machine = Machine::new();
    for (&local, on_other) in ThreadLocal::ALL.iter().flat_map(|local| [(local, false), (local, true)]) {
        if let LocalKind::Words(_) = local.kind() {
            continue;
        }
        let access = if on_other { Access::thread_local_of(local) } else { Access::thread_local(local) };
        let volatile = access.ordered(abi::Order::Volatile);
        let (ty, thread) = (access.storage.ty().name(), if on_other { "v0" } else { "" });
        let operands = |rest: &str| if on_other { format!("v0, {rest}") } else { rest.to_owned() };
        let mut threads = [Thread::new(), Thread::new()];
        let addresses = threads.each_mut().map(Thread::address);
        let mut run = |body: String, args: [u64; 2]| {
            let entry = machine.compile(&format!("b0(v0: long, v1: {ty}, v2: {ty}):\n{body}"));
            let result = machine.run_on(&mut threads[0], entry, &[addresses[1], args[0], args[1]]);
            assert_eq!(threads[usize::from(!on_other)].get(local), 0, "{body} reached the wrong thread");
            (result, threads[usize::from(on_other)].get(local))
        };

        for (access, value) in [(access, 11), (volatile, 22)] {
            assert_eq!(run(format!("store {access} {}\nreturn 0", operands("v1")), [value, 0]), (0, value));
            assert_eq!(run(format!("v3: {ty} = load {access} {thread}\nreturn v3"), [0, 0]), (value, value));
        }
        let swap = format!("v3: int = compare_and_set {volatile} {}\nreturn v3", operands("v1, v2"));
        assert_eq!(run(swap.clone(), [11, 33]), (0, 22));
        assert_eq!(run(swap, [22, 33]), (1, 33));
        let (address, _) = run(format!("v3: long = address_of {access} {thread}\nreturn v3"), [0, 0]);
        assert_eq!(address, addresses[usize::from(on_other)] + u64::from(local.offset()));
    }
}

/// Two threads count in one thread's local at once: its owner through the thread register, the other by address.
#[test]
fn compare_and_set_of_a_thread_local_is_atomic() {
    const ROUNDS: u64 = 200_000;
    let mut machine = Machine::new();
    let local = ThreadLocal::StackLimit;
    let [own, foreign] = [("thread", "", ""), ("raw", "v0", "v0,")].map(|(base, only, first)| {
        let cell = format!("volatile i64 any {base}+{}", local.offset());
        machine.compile(&format!(
            "b0(v0: long):
               jump b1({ROUNDS})
             b1(v1: int):
               v2: long = load {cell} {only}
               v3: long = add v2, 1L
               v4: int = compare_and_set {cell} {first} v2, v3
               v5: int = sub v1, v4
               branch ne v5, 0, b2, b3
             b2:
               jump b1(v5)
             b3:
               return"
        ))
    });
    let mut owner = Thread::new();
    let address = owner.address();
    std::thread::scope(|scope| {
        scope.spawn(|| machine.run(foreign, &[address]));
        machine.run_on(&mut owner, own, &[]);
    });
    assert_eq!(owner.get(local), 2 * ROUNDS);
}
