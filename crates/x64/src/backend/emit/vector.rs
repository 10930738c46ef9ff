//! Loops on vectors, in AVX2. Step `n` of a kernel has register `n`, and the reduction has the one after the last.

use compiler::ir::{Binary, Kernel, Lanewise, OperandId, Step, Storage};

use super::{Emitter, LOOP_ALIGNMENT, rm};
use crate::backend::VECTOR_SIZE;
use crate::backend::lir::storage_width;
use crate::encoder::Width::{Dword, Qword};
use crate::encoder::{Address, Alu, Flags, Rm, Scalar, Shift, Vex};

impl Emitter<'_> {
    /// The instruction's operands are the node's, then a temporary, then the result if there is one.
    pub(super) fn vector_loop(&mut self, kernel: &Kernel) {
        let (lane, total) = (kernel.lane, kernel.steps.len() as u8);
        let operands = (self.locations.len() - usize::from(kernel.reduction.is_some())) as OperandId;
        let (count, index) = (self.gpr(0), self.gpr(operands - 1));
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

        let next = self.code.label();
        self.code.zero(index);
        self.code.align(LOOP_ALIGNMENT, LOOP_ALIGNMENT - 1);
        self.code.bind(next);
        for (register, &step) in (0..).zip(&kernel.steps) {
            let element =
                |storage: Storage, operand| Address::indexed(self.gpr(operand), index, storage.shift().into(), 0);
            match step {
                Step::Broadcast(_) => {}
                Step::Load(storage, operand) => {
                    let (from, to, address) = (storage_width(storage), storage_width(lane), element(storage, operand));
                    let signed = !matches!(storage, Storage::U8 | Storage::U16);
                    self.code.vex(
                        if from == to { Vex::LOAD } else { Vex::extend(signed, from, to) },
                        register,
                        0,
                        address,
                    );
                }
                Step::Store(operand, value) => {
                    let address = element(lane, operand);
                    self.code.vex(Vex::STORE, value, 0, address);
                }
                Step::Combine(op, left, right) => self.lanewise(op, lane, register, left, right),
                Step::Shift(op, value, count) => {
                    let op = match op {
                        Binary::Shl => Shift::Shl,
                        Binary::Shr => Shift::Sar,
                        _ => Shift::Shr,
                    };
                    self.code.shift_lanes(op, storage_width(lane), register, value, count);
                }
                Step::Sqrt(value) => {
                    self.code.vex(Vex::floating(Scalar::Sqrt, storage_width(lane)), register, 0, Rm::Register(value));
                }
            }
        }
        if let Some((op, term, _)) = kernel.reduction {
            self.lanewise(op, lane, total, total, term);
        }
        self.code.alu_immediate(Alu::Add, Dword, index, (VECTOR_SIZE >> lane.shift()) as i32);
        self.code.alu(Alu::Cmp, Dword, index, count);
        self.code.jump_if(Flags::Below, next);

        if let Some((op, ..)) = kernel.reduction {
            self.fold_lanes(op, lane, total);
            self.code.vex(Vex::to_bits(storage_width(lane)), total, 0, self.gpr(operands));
        }
        self.code.zero_upper_halves();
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
