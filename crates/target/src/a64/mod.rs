//! AArch64, with its standard convention for C.
//!
//! | Role | Registers |
//! |---|---|
//! | Base of the range, current thread | `x27`, `x28` |
//! | Address of the card table, which is set along with the base | `x29` |
//! | Arguments | `x1` to `x6` |
//! | Result, callee of an entry cell, exception | `x0` |
//! | Lost in a trampoline, and in any sequence of the encoder | `x16`, `x17` |
//! | The portable assembler's own | `v30`, `v31` |
//! | Never changed | `v8` to `v15` |
//!
//! A direct call is a `bl`, which is its own slot: it is among the few instructions that may change while they run.

mod assembler;
#[cfg(target_arch = "aarch64")]
pub(crate) mod host;

use asm_a64::reg::{ARGUMENTS, BASE, IP0, RESULT, SP, THREAD};
use asm_a64::{Encoder, Op, Width};
pub(crate) use assembler::Assembler;

use crate::description::Description;
use crate::{CodeFormat, FrameLayout, Processor, Registers, ReturnAddress};

const REGISTERS: Registers = {
    let [a, b, c, d, e, f] = ARGUMENTS;
    Registers {
        general: BASE,
        float: 32,
        roles: [RESULT, a, b, c, d, e, f, 9, 19, 20, 21, 22, BASE, THREAD, SP % 32],
        saved_for_c: &[29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19],
        dwarf: &[
            0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28,
            29, 30, 31,
        ],
        dwarf_return_address: 30,
    }
};

const BASELINE: Processor = Processor {
    name: "armv8-a",
    extensions: "",
    vector_size: 16,
    vector_features: "asimd",
    has_fma: true,
    has_atomics: false,
    has_bit_manipulation: false,
};

pub(crate) const DESCRIPTION: Description = Description {
    name: "AArch64",
    linux_name: "aarch64",
    java_name: "aarch64",
    elf_machine: 183,
    interpreter: "/lib/ld-linux-aarch64.so.1",
    open_flags: [0o40_000, 0o100_000, 0o200_000],
    page_size: 64 << 10,
    registers: REGISTERS,
    frame: FrameLayout::of(ReturnAddress::InRegister, &REGISTERS),
    code: CodeFormat {
        // `udf`.
        filler: 0,
        trampoline_size: 20,
        forwarding_jump: &Op::B.0.to_le_bytes(),
        end: abi::range::CODE_START + (128 << 20),
        atomic_block: 4,
    },
    processors: &[BASELINE, Processor { name: "armv8.1-a", extensions: "LSE atomics", has_atomics: true, ..BASELINE }],
};

/// Always two instructions.
fn load_number(register: u8, number: u32) -> [Op; 2] {
    [Op::movz(Width::W, number as u16, 0), Op::movk(Width::W, (number >> 16) as u16, 1)].map(|op| op.d(register))
}

pub(crate) fn trampoline(method: u32) -> Vec<u8> {
    let mut code = Encoder::default();
    load_number(RESULT, method).into_iter().for_each(|op| code.put(op));
    code.through_entry_cell(Op::BR);
    assert_eq!(code.size() as usize, DESCRIPTION.code.trampoline_size);
    code.finish().expect("it has no label")
}

pub(crate) fn entry_thunk(number: u32, distance: i32) -> Vec<u8> {
    let [low, high] = load_number(IP0, number);
    let mut words = [low, high, Op::B, Op::BRK].map(|op| op.0.to_le_bytes());
    set_distance(&mut words[2], (distance - 8) as u32);
    words.concat()
}

pub(crate) fn distance(branch: [u8; 4]) -> u32 {
    (i32::from_le_bytes(branch) << 6 >> 4) as u32
}

pub(crate) fn set_distance(branch: &mut [u8; 4], distance: u32) {
    *branch = (u32::from_le_bytes(*branch) & !Op::DISTANCE | distance >> 2 & Op::DISTANCE).to_le_bytes();
}

pub(crate) fn map_calls(code: &mut [u8], map: impl Fn(usize, u32) -> u32) {
    for (index, word) in code.as_chunks_mut().0.iter_mut().enumerate() {
        if u32::from_le_bytes(*word) & !Op::DISTANCE == Op::BL.0 {
            set_distance(word, map(4 * index, distance(*word)));
        }
    }
}
