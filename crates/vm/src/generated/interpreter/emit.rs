//! Names and sequences that the stubs and the interpreter share.

use std::mem::offset_of;

use abi::ThreadLocal;
use abi::metadata::{ARRAY_DATA, class};
use abi::object::{CLASS, REF_SHIFT};
use target::asm::{Access, Assembler, Cond, IntOp, Label, Mem, Reg, Size, Src};

use crate::Method;
use crate::meta::{Dispatch, Supertype};

pub(crate) const ARG: [Reg; 6] = Reg::ARG;
pub(crate) const BASE: Reg = Reg::BASE;
pub(crate) const KEPT: [Reg; 4] = Reg::KEPT;
pub(crate) const RESULT: Reg = Reg::RESULT;
pub(crate) const SP: Reg = Reg::SP;
pub(crate) const TEMP: Reg = Reg::TEMP;
pub(crate) const THREAD: Reg = Reg::THREAD;
/// The size of the frame of a native method, and of a stub that saves nothing.
pub(crate) const SMALLEST_FRAME: Src = Src::Imm(abi::frame::MIN_SIZE as i32);

pub(crate) fn local(local: ThreadLocal) -> Mem {
    Mem::at(THREAD, local.offset() as i32)
}

/// An argument in the thread's buffer.
pub(crate) fn argument(index: usize) -> Mem {
    Mem::at(THREAD, ThreadLocal::Arguments.offset() as i32 + 8 * index as i32)
}

/// A field of the metadata that `link` names.
pub(crate) fn at(link: Reg, offset: impl TryInto<i32>) -> Mem {
    Mem::indexed(BASE, link, 0, offset.try_into().ok().expect("a small offset"))
}

pub(crate) fn object_field(object: Reg, offset: u32) -> Mem {
    Mem::indexed(BASE, object, REF_SHIFT, offset as i32)
}

/// Jumps through the entry cell of the method in `RESULT`.
pub(crate) fn jump_to_entry(asm: &mut Assembler) {
    asm.load(Access::U32, TEMP, at(RESULT, offset_of!(Method, entry)));
    asm.int(IntOp::Add, Size::S64, TEMP, BASE);
    asm.jump_to(TEMP);
}

/// Leaves in `entry` a link, less `ARRAY_DATA`, to where the supertype table of `class` has `wanted`, or else goes to
/// `absent`.
pub(crate) fn find_supertype(asm: &mut Assembler, class: Reg, wanted: Reg, entry: Reg, absent: Label) {
    asm.load(Access::U32, entry, at(wanted, class::HASH));
    asm.int(IntOp::Mul, Size::S32, entry, at(class, class::TABLE_MULTIPLIER));
    asm.int(IntOp::Shr, Size::S32, entry, class::TABLE_SHIFT as i32);
    asm.int(IntOp::And, Size::S32, entry, at(class, class::TABLE_MASK));
    asm.int(IntOp::Add, Size::S32, entry, at(class, class::TABLE));
    asm.branch(Cond::Ne, Size::S32, wanted, at(entry, ARRAY_DATA), absent);
}

/// Replaces the method in `RESULT` by the one that the non-null `receiver` selects. If the receiver does not implement
/// the method's interface, it goes to `incompatible` with that interface in the second scratch register.
pub(crate) fn select(asm: &mut Assembler, receiver: Reg, [class, interface, table]: [Reg; 3], incompatible: Label) {
    let (by_interface, pick, done) = (asm.label(), asm.label(), asm.label());
    asm.load(Access::U8, table, at(RESULT, offset_of!(Method, dispatch)));
    asm.branch(Cond::Eq, Size::S32, table, Dispatch::Direct as i32, done);
    asm.load(Access::U32, class, object_field(receiver, CLASS));
    asm.branch(Cond::Ne, Size::S32, table, Dispatch::Virtual as i32, by_interface);
    asm.lea(table, at(class, class::VTABLE));
    asm.jump(pick);
    asm.bind(by_interface);
    asm.load(Access::U32, interface, at(RESULT, offset_of!(Method, holder)));
    find_supertype(asm, class, interface, table, incompatible);
    asm.load(Access::U32, table, at(table, ARRAY_DATA as usize + offset_of!(Supertype, methods)));
    asm.lea(table, at(table, ARRAY_DATA));
    asm.bind(pick);
    asm.load(Access::U16, RESULT, at(RESULT, offset_of!(Method, dispatch_index)));
    asm.load(Access::U32, RESULT, Mem::indexed(table, RESULT, 2, 0));
    asm.bind(done);
}
