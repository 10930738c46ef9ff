//! Loads and stores of references in objects, with the barriers that `abi::barrier` defines.

use abi::Order;
use abi::barrier::{self, Load, Mutator, Store, Table};
use target::asm::{Access, Assembler, IntOp, Mem, Reg, Size};

use super::emit::{BASE, TEMP, at};

/// A barrier keeps every register but `TEMP`.
struct Assembling<'a>(&'a mut Assembler);

impl Mutator for Assembling<'_> {
    /// The register that has its address.
    type Slot = Reg;
    type Reference = Reg;

    fn mark(&mut self, slot: Reg, table: Table, value: u8) {
        self.0.mov(TEMP, slot);
        self.0.int(IntOp::Sub, Size::S64, TEMP, BASE);
        self.0.int(IntOp::Shr, Size::S64, TEMP, table.shift as i32);
        self.0.fence(abi::Fence::StoreStore);
        self.0.store_constant(Access::U8, at(TEMP, table.start), value.into());
    }
}

pub(crate) fn load_reference(asm: &mut Assembler, load: Load, order: Order, dst: Reg, slot: Mem) {
    barrier::load(&mut Assembling(asm), load, |Assembling(asm)| {
        asm.load_ordered(order, Access::U32, dst, slot);
        dst
    });
}

/// Stores `value` at the address in `slot`.
pub(super) fn store_reference(asm: &mut Assembler, order: Order, slot: Reg, value: Reg) {
    barrier::store(&mut Assembling(asm), slot, Store::Any, |Assembling(asm)| {
        asm.store_ordered(order, Access::U32, Mem::at(slot, 0), value);
    });
}
