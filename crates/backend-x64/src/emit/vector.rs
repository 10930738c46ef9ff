//! Loops on vectors, in AVX2. Step `n` of a kernel has register `n`, and the three after the last are for the loop.

use compiler::ir::{self, Binary, Kernel, Lanewise, OperandId, Step, StepId, Storage};

use super::{Emitter, LOOP_ALIGNMENT, rm};
use crate::VECTOR_SIZE;
use crate::lir::storage_width;
use asm_x64::encoder::Width::{Dword, Qword};
use asm_x64::encoder::{Address, Alu, Flags, Gpr, Rm, Scalar, Shift, Unary, Vex};

fn lanes(kernel: &Kernel) -> i32 {
    (VECTOR_SIZE >> kernel.lane.shift()) as i32
}

impl Emitter<'_> {
    /// The instruction's operands are the node's, then a temporary, then the result or else another temporary.
    pub(super) fn vector_loop(&mut self, kernel: &Kernel) {
        let (lane, total) = (kernel.lane, kernel.steps.len() as u8 + 1);
        let [index, last] = [2, 1].map(|from_end| self.gpr(self.locations.len() as OperandId - from_end));
        for (register, &step) in (0..).zip(&kernel.steps) {
            if let Step::Broadcast(operand) = step {
                self.broadcast(lane, register, operand);
            }
        }
        match kernel.reduction {
            // These would count the initial value once for each lane.
            Some((Lanewise::Add | Lanewise::Xor, _, initial)) => self.load_low_lane(lane, total, initial),
            Some((_, _, initial)) => self.broadcast(lane, total, initial),
            None => {}
        }
        self.code.zero(index);
        match kernel.only_store() {
            Some(store) => self.repeat_aligned(kernel, store, index, last),
            None => self.repeat(kernel, index, self.gpr(0)),
        }
        if let Some((op, ..)) = kernel.reduction {
            self.fold_lanes(op, lane, total);
            self.code.vex(Vex::to_bits(storage_width(lane)), total, 0, last);
        }
        self.code.zero_upper_halves();
    }

    /// Runs the kernel from `index` on, once and then while that is below `end`.
    fn repeat(&mut self, kernel: &Kernel, index: Gpr, end: Gpr) {
        let next = self.code.label();
        self.code.align(LOOP_ALIGNMENT, LOOP_ALIGNMENT - 1);
        self.code.bind(next);
        self.steps(kernel, &kernel.steps, index);
        if let Some((op, term, _)) = kernel.reduction {
            let total = kernel.steps.len() as u8 + 1;
            self.lanewise(op, kernel.lane, total, total, term);
        }
        self.code.alu_immediate(Alu::Add, Dword, index, lanes(kernel));
        self.code.alu(Alu::Cmp, Dword, index, end);
        self.code.jump_if(Flags::Below, next);
    }

    /// A store across two cache lines costs as much as two. So the loop takes the aligned vectors, and a first and a last
    /// vector overlap it. Those are computed before anything is stored, and stored after everything is loaded.
    fn repeat_aligned(&mut self, kernel: &Kernel, (operand, value): (OperandId, StepId), index: Gpr, last: Gpr) {
        let (array, shift, count) = (self.gpr(operand), kernel.lane.shift(), kernel.steps.len());
        let ends = [count as u8 + 1, count as u8 + 2];
        self.code.lea(Dword, last, Address::at(self.gpr(0), -lanes(kernel)));
        for (end, position) in ends.into_iter().zip([index, last]) {
            self.steps(kernel, &kernel.steps[..count - 1], position);
            self.code.vex(Vex::LOAD, end, 0, Rm::Register(value));
        }
        // The elements up to the next boundary, or a whole vector from one.
        self.code.lea(Dword, index, Address::at(array, 0));
        self.code.alu_immediate(Alu::Or, Dword, index, -(VECTOR_SIZE as i32));
        self.code.unary(Unary::Neg, Dword, index);
        if shift > 0 {
            self.code.shift_immediate(Shift::Shr, Dword, index, shift);
        }
        let done = self.code.label();
        self.code.alu(Alu::Cmp, Dword, index, last);
        self.code.jump_if(Flags::AboveEq, done);
        self.repeat(kernel, index, last);
        self.code.bind(done);
        self.code.vex(Vex::STORE, ends[0], 0, Address::at(array, 0));
        self.code.vex(Vex::STORE, ends[1], 0, Address::indexed(array, last, shift.into(), 0));
    }

    fn steps(&mut self, kernel: &Kernel, steps: &[Step], index: Gpr) {
        let (lane, scratch) = (kernel.lane, kernel.steps.len() as u8);
        for (register, &step) in (0..).zip(steps) {
            let element =
                |storage: Storage, operand| Address::indexed(self.gpr(operand), index, storage.shift().into(), 0);
            match step {
                Step::Broadcast(_) => {}
                Step::Load(storage, operand) => {
                    let (from, to, address) = (storage_width(storage), storage_width(lane), element(storage, operand));
                    let signed = !matches!(storage, Storage::U8 | Storage::U16);
                    let op = if from == to { Vex::LOAD } else { Vex::extend(signed, from, to) };
                    self.code.vex(op, register, 0, address);
                }
                Step::Store(operand, value) => {
                    let address = element(lane, operand);
                    self.code.vex(Vex::STORE, value, 0, address);
                }
                Step::Combine(op, lane, left, right) => self.lanewise(op, lane, register, left, right),
                Step::Convert(Storage::F32, value) => {
                    self.code.vex(Vex::INTS_TO_FLOATS, register, 0, Rm::Register(value))
                }
                Step::Convert(_, value) => self.saturating_truncate(register, value, scratch),
                Step::Shift(op, value, count) => {
                    let op = match op {
                        Binary::Shl => Shift::Shl,
                        Binary::Shr => Shift::Sar,
                        _ => Shift::Shr,
                    };
                    self.code.shift_lanes(op, storage_width(lane), register, value, count);
                }
                Step::Unary(op, lane, value) => self.unary_lanes(op, lane, register, value),
            }
        }
    }

    fn unary_lanes(&mut self, op: ir::Unary, lane: Storage, dst: u8, src: u8) {
        let (width, src) = (storage_width(lane), Rm::Register(src));
        match op {
            ir::Unary::Sqrt => self.code.vex(Vex::floating(Scalar::Sqrt, width), dst, 0, src),
            _ if lane.ty().is_integer() => {
                self.code.vex(Vex::XOR, dst, dst, Rm::Register(dst));
                self.code.vex(Vex::subtract(width), dst, dst, src);
            }
            _ => {
                self.code.vex(Vex::EQUAL_DWORDS, dst, dst, Rm::Register(dst));
                self.code.shift_lanes(Shift::Shl, width, dst, dst, width.bits() - 1);
                self.code.vex(if op == ir::Unary::Neg { Vex::XOR } else { Vex::AND_NOT }, dst, dst, src);
            }
        }
    }

    /// `f2i`. A negative result from a positive value means overflow, and is inverted. NaN gives zero.
    fn saturating_truncate(&mut self, dst: u8, src: u8, scratch: u8) {
        const IS_ORDERED: u8 = 7;
        self.code.vex(Vex::FLOATS_TO_INTS, dst, 0, Rm::Register(src));
        self.code.vex(Vex::AND_NOT, scratch, src, Rm::Register(dst));
        self.code.shift_lanes(Shift::Sar, Dword, scratch, scratch, 31);
        self.code.vex(Vex::XOR, dst, dst, Rm::Register(scratch));
        self.code.vex_immediate(Vex::COMPARE_FLOATS, scratch, src, src, IS_ORDERED);
        self.code.vex(Vex::AND, dst, dst, Rm::Register(scratch));
    }

    /// The other lanes become zero.
    fn load_low_lane(&mut self, lane: Storage, register: u8, operand: OperandId) {
        let source = rm(self.locations[usize::from(operand)]);
        self.code.vex(Vex::from_bits(storage_width(lane).max(Dword)), register, 0, source);
    }

    fn broadcast(&mut self, lane: Storage, register: u8, operand: OperandId) {
        self.load_low_lane(lane, register, operand);
        self.code.vex(Vex::broadcast(storage_width(lane)), register, 0, Rm::Register(register));
    }

    /// Combines all lanes of `total` into its lowest, by halves.
    fn fold_lanes(&mut self, op: Lanewise, lane: Storage, total: u8) {
        const SWAP_PAIRS: u8 = 0b01_00_11_10;
        const SWAP_NEIGHBOURS: u8 = 0b10_11_00_01;
        let half = 0;
        self.code.vex_immediate(Vex::EXTRACT_HALF, total, 0, half, 1);
        self.lanewise(op, lane, total, total, half);
        let shuffles: &[u8] = if storage_width(lane) == Qword { &[SWAP_PAIRS] } else { &[SWAP_PAIRS, SWAP_NEIGHBOURS] };
        for &order in shuffles {
            self.code.vex_immediate(Vex::SHUFFLE_DWORDS, half, 0, total, order);
            self.lanewise(op, lane, total, total, half);
        }
    }

    fn lanewise(&mut self, op: Lanewise, lane: Storage, dst: u8, left: u8, right: u8) {
        let width = storage_width(lane);
        let op = match (op, lane.ty().is_floating()) {
            (Lanewise::Add, true) => Vex::floating(Scalar::Add, width),
            (Lanewise::Sub, true) => Vex::floating(Scalar::Sub, width),
            (Lanewise::Mul, true) => Vex::floating(Scalar::Mul, width),
            (Lanewise::Div, _) => Vex::floating(Scalar::Div, width),
            (Lanewise::Add, _) => Vex::add(width),
            (Lanewise::Sub, _) => Vex::subtract(width),
            (Lanewise::Mul, _) if width == Dword => Vex::MULTIPLY_DWORDS,
            (Lanewise::Mul, _) => Vex::MULTIPLY_WORDS,
            (Lanewise::And, _) => Vex::AND,
            (Lanewise::Or, _) => Vex::OR,
            (Lanewise::Xor, _) => Vex::XOR,
            (Lanewise::Min, _) => Vex::MIN_DWORDS,
            (Lanewise::Max, _) => Vex::MAX_DWORDS,
        };
        self.code.vex(op, dst, left, Rm::Register(right));
    }
}
