//! Call frame information: how a debugger finds a frame's caller.
//!
//! DWARF names a frame by its *CFA*, the stack pointer before the call that made it. The rules for compiled methods
//! hold at every instruction. Those for stubs hold at their entry and at their calls, which is where a thread is found.

use std::mem::offset_of;

use abi::frame::{RETURN_ADDRESS_SIZE, SLOT_SIZE};
use gimli::write::CallFrameInstruction::{self, Cfa, CfaExpression, CfaOffset, Offset, Restore};
use gimli::write::{Address, CommonInformationEntry, Expression, FrameDescriptionEntry, FrameTable};
use gimli::{Encoding, Register};
use target::asm::Reg;
use target::{ReturnAddress, Target};
use vm::Method;
use vm::interpreter::Header;

use super::stubs::{Stub, StubFrame};
use super::{ENCODING, Placed, RANGE_BASE, address};

const WORD: i32 = SLOT_SIZE as i32;
const RETURN_ADDRESS: i32 = RETURN_ADDRESS_SIZE as i32;

pub(super) fn describe(target: Target, methods: &[Placed], stubs: &[Stub]) -> FrameTable {
    let return_address = Register(target.registers().dwarf_return_address);
    let mut at_entry = CommonInformationEntry::new(Encoding { version: 1, ..ENCODING }, 1, -WORD as i8, return_address);
    at_entry.add_instruction(Cfa(register(target, Reg::SP), target.frame().size_at_entry() as i32));
    let saved = Offset(return_address, -RETURN_ADDRESS);
    // The rule that a frame adds when it is made.
    let in_frame = match target.frame().return_address {
        ReturnAddress::Pushed => {
            at_entry.add_instruction(saved);
            None
        }
        ReturnAddress::InRegister => Some(saved),
    };
    let mut table = FrameTable::default();
    let at_entry = table.add_cie(at_entry);
    let entry = |start, size| FrameDescriptionEntry::new(Address::Constant(address(start)), size);

    for Stub { symbol, frame } in stubs {
        let mut rules = entry(symbol.start, symbol.size);
        let own = stub_rules(target, *frame);
        let in_frame = in_frame.clone().filter(|_| !own.is_empty());
        own.into_iter().chain(in_frame).for_each(|rule| rules.add_instruction(1, rule));
        table.add_fde(at_entry, rules);
    }
    for Placed { record, start, .. } in methods {
        let mut rules = entry(*start, record.code.len() as u32);
        for &(offset, frame_size) in record.debug.iter().flat_map(|debug| &debug.frame_sizes) {
            let (depth, place) = match frame_size {
                0 => (target.frame().size_at_entry() as i32, in_frame.as_ref().map(|_| Restore(return_address))),
                size => (size as i32 + RETURN_ADDRESS, in_frame.clone()),
            };
            [CfaOffset(depth)].into_iter().chain(place).for_each(|rule| rules.add_instruction(offset, rule));
        }
        table.add_fde(at_entry, rules);
    }
    table
}

fn register(target: Target, register: Reg) -> Register {
    Register(target.registers().dwarf_number(register))
}

fn stub_rules(target: Target, frame: StubFrame) -> Vec<CallFrameInstruction> {
    match frame {
        StubFrame::None => Vec::new(),
        StubFrame::Bytes(size) => vec![CfaOffset(size as i32 + RETURN_ADDRESS)],
        StubFrame::Realigned(size) => vec![Cfa(register(target, Reg::KEPT[0]), size as i32 + RETURN_ADDRESS)],
        StubFrame::Entry => {
            let registers = target.registers();
            let kept = registers.saved_for_c.iter().map(|&number| Register(registers.dwarf[usize::from(number)]));
            let saved = kept.zip(1..).map(|(kept, slot)| Offset(kept, -RETURN_ADDRESS - WORD * slot));
            saved.chain([CfaOffset(target.frame().entry_frame_size as i32 + RETURN_ADDRESS)]).collect()
        }
        StubFrame::Interpreted => {
            // sp + frame.method.frame_size + the return address
            let (mut cfa, sp) = (Expression::new(), register(target, Reg::SP));
            cfa.op_breg(sp, offset_of!(Header, method) as i64);
            cfa.op_deref_size(4);
            cfa.op_plus_uconst(RANGE_BASE + offset_of!(Method, frame_size) as u64);
            cfa.op_deref_size(4);
            cfa.op_breg(sp, RETURN_ADDRESS.into());
            cfa.op(gimli::DW_OP_plus);
            vec![CfaExpression(cfa)]
        }
    }
}
