//! x86-64, with the System V convention for C.
//!
//! | Role | Registers |
//! |---|---|
//! | Base of the range, current thread | `r14`, `r15` |
//! | Arguments | `rdi`, `rsi`, `rdx`, `rcx`, `r8`, `r9` |
//! | Result, callee of an entry cell, exception | `rax` |
//! | Lost in a trampoline | `r10` |
//! | The portable assembler's own | `r11`, `xmm0`, `xmm1` |
//!
//! A direct call is a 5-byte `call`, whose slot is its distance.

mod assembler;
#[cfg(target_arch = "x86_64")]
pub(crate) mod host;
mod operand;

use asm_x64::encoder::Width::{Dword, Qword};
use asm_x64::encoder::{Address, Alu, Encoder, Gpr};
pub(crate) use assembler::Assembler;

use crate::description::Description;
use crate::{CodeFormat, FrameLayout, Processor, Registers, ReturnAddress};

const REGISTERS: Registers = {
    let [a, b, c, d, e, f] = Gpr::ARGUMENTS;
    let [rbx, rbp, r12, r13] = [Gpr::RBX.0, Gpr::RBP.0, Gpr::R12.0, Gpr::R13.0];
    Registers {
        general: 16,
        float: 16,
        roles: [
            Gpr::RAX.0,
            a.0,
            b.0,
            c.0,
            d.0,
            e.0,
            f.0,
            Gpr::R10.0,
            rbx,
            rbp,
            r12,
            r13,
            Gpr::BASE.0,
            Gpr::THREAD.0,
            Gpr::RSP.0,
        ],
        saved_for_c: &[Gpr::RBX.0, Gpr::RBP.0, Gpr::R12.0, Gpr::R13.0, Gpr::R14.0, Gpr::R15.0],
        // The psABI orders the first eight differently.
        dwarf: &[0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15],
        dwarf_return_address: 16,
    }
};

const TRAMPOLINE_SIZE: usize = 16;

pub(crate) const DESCRIPTION: Description = Description {
    name: "x86-64",
    linux_name: "x86_64",
    java_name: "amd64",
    elf_machine: 62,
    interpreter: "/lib64/ld-linux-x86-64.so.2",
    open_flags: [0o200_000, 0o400_000, 0o40_000],
    page_size: 4 << 10,
    registers: REGISTERS,
    frame: FrameLayout::of(ReturnAddress::Pushed, &REGISTERS),
    code: CodeFormat {
        // `int3`.
        filler: 0xcc,
        trampoline_size: TRAMPOLINE_SIZE,
        forwarding_jump: &[0xe9, 0, 0, 0, 0],
        end: abi::range::CODE_END,
        // A cache line.
        atomic_block: 64,
    },
    // The levels of the psABI. The baseline has up to SSE4.2 and `popcnt`.
    processors: &[
        Processor {
            name: "x86-64-v2",
            extensions: "",
            vector_size: 0,
            vector_features: "",
            has_fma: false,
            has_atomics: true,
            has_bit_manipulation: false,
        },
        Processor {
            name: "x86-64-v3",
            extensions: "AVX2, FMA, BMI1, BMI2 or LZCNT",
            vector_size: 32,
            vector_features: "avx, avx2",
            has_fma: true,
            has_atomics: true,
            has_bit_manipulation: true,
        },
    ],
};

pub(crate) fn trampoline(method: u32) -> Vec<u8> {
    let mut code = Encoder::with_capacity(TRAMPOLINE_SIZE);
    code.mov_constant(Gpr::RAX, method.into());
    code.mov(Dword, Gpr::R10, Address::indexed(Gpr::BASE, Gpr::RAX, 0, abi::metadata::method::ENTRY as i32));
    code.alu(Alu::Add, Qword, Gpr::R10, Gpr::BASE);
    code.jump_indirect(Gpr::R10);
    code.trap();
    let bytes = code.finish().bytes;
    assert_eq!(bytes.len(), TRAMPOLINE_SIZE);
    bytes
}

pub(crate) fn entry_thunk(number: u32, distance: i32) -> Vec<u8> {
    const MOV_R10D: &[u8] = &[0x41, 0xba];
    const JMP: &[u8] = &[0xe9];
    const END_OF_JUMP: i32 = 11;
    let traps = [DESCRIPTION.code.filler; 5];
    [MOV_R10D, &number.to_le_bytes(), JMP, &(distance - END_OF_JUMP).to_le_bytes(), &traps].concat()
}

pub(crate) fn map_calls(code: &mut [u8], map: impl Fn(usize, u32) -> u32) {
    const CALL: u8 = 0xe8;
    let mut at = 0;
    while let Some(skipped) = code[at..].iter().position(|&byte| byte == CALL)
        && let Some(distance) = code[at + skipped + 1..].first_chunk_mut()
    {
        at += skipped + 5;
        *distance = map(at, u32::from_le_bytes(*distance)).to_le_bytes();
    }
}
