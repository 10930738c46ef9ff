//! Call frame information: how a debugger finds a frame's caller.
//!
//! DWARF names a frame by its *CFA*, the stack pointer before the call that made it. The rules for compiled methods
//! hold at every instruction. Those for stubs hold at their entry and at their calls, which is where a thread is found.

use std::mem::offset_of;

use asm_x64::portable::{KEPT_AREA_SIZE, Reg};
use gimli::write::CallFrameInstruction::{self, Cfa, CfaExpression, CfaOffset, Offset};
use gimli::write::{Address, CommonInformationEntry, Expression, FrameDescriptionEntry, FrameTable};
use gimli::{Encoding, Register, X86_64};
use vm::Method;
use vm::interpreter::Header;

use super::stubs::{Stub, StubFrame};
use super::{ENCODING, Placed, RANGE_BASE, address};

const WORD: i32 = 8;

pub(super) fn describe(methods: &[Placed], stubs: &[Stub]) -> FrameTable {
    let mut at_entry = CommonInformationEntry::new(Encoding { version: 1, ..ENCODING }, 1, -WORD as i8, X86_64::RA);
    at_entry.add_instruction(Cfa(X86_64::RSP, WORD));
    at_entry.add_instruction(Offset(X86_64::RA, -WORD));
    let mut table = FrameTable::default();
    let at_entry = table.add_cie(at_entry);
    let entry = |start, size| FrameDescriptionEntry::new(Address::Constant(address(start)), size);

    for Stub { symbol, frame } in stubs {
        let mut rules = entry(symbol.start, symbol.size);
        stub_rules(*frame).into_iter().for_each(|rule| rules.add_instruction(1, rule));
        table.add_fde(at_entry, rules);
    }
    for Placed { record, start, .. } in methods {
        let mut rules = entry(*start, record.code.len() as u32);
        for &(offset, frame_size) in record.debug.iter().flat_map(|debug| &debug.frame_sizes) {
            rules.add_instruction(offset, CfaOffset(frame_size as i32 + WORD));
        }
        table.add_fde(at_entry, rules);
    }
    table
}

fn register(register: Reg) -> Register {
    Register(register.dwarf_number())
}

fn stub_rules(frame: StubFrame) -> Vec<CallFrameInstruction> {
    match frame {
        StubFrame::Bytes(size) => vec![CfaOffset(size as i32 + WORD)],
        StubFrame::Realigned(size) => vec![Cfa(register(Reg::KEPT[0]), size as i32 + WORD)],
        StubFrame::Entry => {
            let saved = Reg::SAVED_FOR_C.into_iter().zip(2..).map(|(kept, slot)| Offset(register(kept), -WORD * slot));
            saved.chain([CfaOffset(KEPT_AREA_SIZE as i32 + 2 * WORD)]).collect()
        }
        StubFrame::Interpreted => {
            // sp + frame.method.frame_size + 8
            let mut cfa = Expression::new();
            cfa.op_breg(X86_64::RSP, offset_of!(Header, method) as i64);
            cfa.op_deref_size(4);
            cfa.op_plus_uconst(RANGE_BASE + offset_of!(Method, frame_size) as u64);
            cfa.op_deref_size(4);
            cfa.op_breg(X86_64::RSP, WORD.into());
            cfa.op(gimli::DW_OP_plus);
            vec![CfaExpression(cfa)]
        }
    }
}
