//! Ordered accesses, atomic updates and fences.
//!
//! | Order | Load | Store | Update with LSE | Update without |
//! |---|---|---|---|---|
//! | Plain, opaque | `ldr` | `str` | `cas` | `ldxr`, `stxr` |
//! | Acquire | `ldar` | | `casa` | `ldaxr`, `stxr` |
//! | Release | | `stlr` | `casl` | `ldxr`, `stlxr` |
//! | Volatile | `ldar` | `stlr` | `casal` | `ldaxr`, `stlxr` |
//!
//! No `ldar` moves before an earlier `stlr`, so volatile accesses need no fence. Rust maps `SeqCst` in the same way.
//!
//! Each sequence returns the offset of its first access, which is the one that faults if any does.

use abi::{Fence, Order};

use crate::reg::{IP1, ZR};
use crate::{Address, Alu, Cond, Encoder, Op, Width};

/// What the atomic sequences have in common.
#[derive(Clone, Copy)]
pub struct Update {
    pub order: Order,
    pub width: Width,
    pub cell: Address,
    /// Whether the processor has the large system extensions.
    pub has_lse: bool,
}

impl Update {
    fn op(self, bits: u32, acquires: u32, releases: u32) -> Op {
        let order = (u32::from(self.order.acquires()) * acquires) | (u32::from(self.order.releases()) * releases);
        Op(bits | u32::from(self.width.shift()) << 30 | order)
    }

    fn load_exclusive(self) -> Op {
        self.op(0x085f_7c00, 1 << 15, 0)
    }

    /// `m` gets zero if it has stored.
    fn store_exclusive(self) -> Op {
        self.op(0x0800_7c00, 0, 1 << 15)
    }
}

impl Encoder {
    pub fn fence(&mut self, fence: Fence) {
        self.put(Op(match fence {
            Fence::Acquire => 0xd503_39bf,
            Fence::StoreStore => 0xd503_3abf,
            Fence::Release | Fence::Full => 0xd503_3bbf,
        }));
    }

    /// It extends by zeros.
    pub fn load_acquire(&mut self, size: u8, dst: u8, address: Address) -> u32 {
        let cell = self.in_register(address);
        self.put(Op(0x08df_fc00 | u32::from(size) << 30).d(dst).n(cell));
        self.last()
    }

    pub fn store_release(&mut self, size: u8, src: u8, address: Address) -> u32 {
        let cell = self.in_register(address);
        self.put(Op(0x089f_fc00 | u32::from(size) << 30).d(src).n(cell));
        self.last()
    }

    /// The flags say "equal" if it has stored. If not, `IP1` has the value found.
    pub fn compare_and_swap(&mut self, update: Update, expected: u8, new: u8) -> u32 {
        let cell = self.in_register(update.cell);
        let compare = Op::alu(Alu::Subs, update.width).d(ZR).n(IP1).m(expected);
        if update.has_lse {
            self.mov(update.width, IP1, expected);
            self.put(update.op(0x08a0_7c00, 1 << 22, 1 << 15).m(IP1).d(new).n(cell));
            let access = self.last();
            self.put(compare);
            return access;
        }
        let (again, done) = (self.here(), self.label());
        self.put(update.load_exclusive().d(IP1).n(cell));
        self.put(compare);
        self.jump_if(Cond::Ne, done);
        self.put(update.store_exclusive().m(IP1).d(new).n(cell));
        self.jump_if_zero(false, Width::W, IP1, again);
        self.bind(done);
        self.offset_of(again)
    }

    /// Stores `src`, or adds it. `dst` gets the value found, and shares its register with nothing, as does `status`.
    pub fn exchange(&mut self, update: Update, adds: bool, [dst, src, status]: [u8; 3]) -> u32 {
        let cell = self.in_register(update.cell);
        if update.has_lse {
            self.put(update.op(0x3820_0000 | u32::from(!adds) << 15, 1 << 23, 1 << 22).m(src).d(dst).n(cell));
            return self.last();
        }
        let again = self.here();
        self.put(update.load_exclusive().d(dst).n(cell));
        if adds {
            self.put(Op::alu(Alu::Add, update.width).d(IP1).n(dst).m(src));
        }
        self.put(update.store_exclusive().m(status).d(if adds { IP1 } else { src }).n(cell));
        self.jump_if_zero(false, Width::W, status, again);
        self.offset_of(again)
    }
}
