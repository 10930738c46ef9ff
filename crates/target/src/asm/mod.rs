//! The portable assembler, in which the VM writes its interpreter and stubs. [`Target::assembler`] makes one.
//!
//! The code is position-independent. There are no flags. An operation takes any registers and changes only its
//! destination; floating-point values are bits in general registers. An access is plain unless it states an order.
//!
//! Code is *at its entry* when a call has just reached it. Its return address is then in no known place. It makes a
//! frame before it calls or uses the stack, and is at its entry again once it has left that frame. Only there may it
//! return, or jump to other code that expects to be called.

mod operand;
#[cfg(test)]
mod tests;

use abi::{Fence, Order};
pub use operand::*;

use crate::Target;

pub type Assembler = dyn Instructions;

/// What each architecture implements.
pub trait Instructions {
    fn target(&self) -> Target;
    fn position(&self) -> u32;
    fn finish(self: Box<Self>) -> Vec<u8>;
    fn align(&mut self, alignment: u32);
    fn label(&mut self) -> Label;
    fn bind(&mut self, label: Label);

    fn mov(&mut self, dst: Reg, src: Reg);
    fn constant(&mut self, dst: Reg, value: u64);
    fn lea(&mut self, dst: Reg, address: Mem);
    /// Gives what storing `src` and loading it again would.
    fn extend(&mut self, access: Access, dst: Reg, src: Reg);
    /// From 32 bits to 64.
    fn sign_extend(&mut self, dst: Reg, src: Reg);

    /// The order is not `Release`.
    fn load_ordered(&mut self, order: Order, access: Access, dst: Reg, src: Mem);
    /// The order is not `Acquire`.
    fn store_ordered(&mut self, order: Order, access: Access, dst: Mem, src: Reg);
    /// A store of 64 bits sign-extends the value.
    fn store_constant(&mut self, access: Access, dst: Mem, value: i32);
    /// The address need not be aligned.
    fn load_big_endian(&mut self, access: Access, dst: Reg, src: Mem);
    /// Atomically stores `new` if the cell holds `expected`, and otherwise jumps to `failed`. Clobbers `expected`.
    fn compare_and_swap(&mut self, order: Order, size: Size, cell: Mem, expected: Reg, new: Reg, failed: Label);
    fn fence(&mut self, fence: Fence);

    /// See [`Assembler::int`].
    fn int_with(&mut self, op: IntOp, size: Size, dst: Reg, src: Src);
    fn negate(&mut self, size: Size, dst: Reg);
    fn float(&mut self, op: FloatOp, size: Size, dst: Reg, src: Reg);
    /// Converts in place, as Java's casts do.
    fn convert(&mut self, from: Number, to: Number, register: Reg);
    /// Sets `dst` to the `int` -1, 0 or 1, or to `unordered` if either value is NaN.
    fn compare_floats(&mut self, size: Size, dst: Reg, left: Reg, right: Reg, unordered: i32);

    /// See [`Assembler::branch`].
    fn branch_with(&mut self, condition: Cond, size: Size, left: Reg, right: Src, target: Label);
    /// [`Cond::Eq`] branches if no bit of `mask` is set, and [`Cond::Ne`] if any is.
    fn branch_test(&mut self, condition: Cond, size: Size, register: Reg, mask: i32, target: Label);
    fn jump(&mut self, target: Label);
    fn jump_to(&mut self, target: Reg);
    /// Jumps to the address that the word at `cell` holds.
    fn jump_at(&mut self, cell: Mem);
    fn call(&mut self, target: Label);
    fn call_to(&mut self, target: Reg);
    fn ret(&mut self);
    fn trap(&mut self);

    /// Makes a frame whose size, a register or a constant, is one of `abi::frame::aligned`.
    fn enter_frame(&mut self, size: Src);
    fn leave_frame(&mut self, size: Src);
    /// Makes a frame that holds every register that compiled code uses, as `FrameLayout::save_area_size` says.
    fn save_registers(&mut self);
    /// Reloads the registers, and leaves that frame.
    fn restore_registers(&mut self);

    /// Starts a function that C calls, with its arguments in [`Reg::ARG`]. The frame holds the registers that C expects
    /// to be kept, and its slot 0 is free.
    fn enter_from_c(&mut self);
    /// Leaves that frame, and returns [`Reg::RESULT`].
    fn return_to_c(&mut self);
    /// Calls the C function whose address is at `cell`, with [`Reg::ARG`] and for [`Reg::RESULT`]. It keeps only
    /// [`Reg::KEPT`] and the reserved registers.
    fn call_c(&mut self, cell: Mem);
    /// The same, such that a stack walk can start at the current frame: the return address lies just below the frame
    /// during the call, and `anchor` gets the address of that word. The return address is the position after this.
    fn call_c_anchored(&mut self, cell: Mem, anchor: Mem);
    /// At the entry: has the C function return to the caller.
    fn jump_to_c(&mut self, cell: Mem);
    /// Puts an argument in place for a call of C. It may take the place of any register but [`Reg::TEMP`],
    /// [`Reg::KEPT`] and the reserved ones. Stack arguments start at the stack pointer.
    fn pass_to_c(&mut self, dst: Location, src: Reg);
    /// Takes a result of the C function that has returned. No other result is lost if `dst` is one of those registers.
    fn take_from_c(&mut self, dst: Reg, src: Location);
}

impl Assembler {
    pub fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }

    pub fn load(&mut self, access: Access, dst: Reg, src: Mem) {
        self.load_ordered(Order::Plain, access, dst, src);
    }

    pub fn store(&mut self, access: Access, dst: Mem, src: Reg) {
        self.store_ordered(Order::Plain, access, dst, src);
    }

    /// `dst = dst op src`.
    pub fn int(&mut self, op: IntOp, size: Size, dst: Reg, src: impl Into<Src>) {
        self.int_with(op, size, dst, src.into());
    }

    /// Jumps to `target` if `left condition right`.
    pub fn branch(&mut self, condition: Cond, size: Size, left: Reg, right: impl Into<Src>, target: Label) {
        self.branch_with(condition, size, left, right.into(), target);
    }
}
