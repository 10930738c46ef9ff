//! Has an independent disassembler read what the encoder writes.

use abi::Order;
use expect_test::expect_file;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Instruction, Operand};

use crate::Width::{W, X};
use crate::reg::{SP, ZR};
use crate::*;

fn decode(op: Op) -> Instruction {
    InstDecoder::default().decode(&mut U8Reader::new(&op.0.to_le_bytes())).unwrap_or_else(|it| panic!("{op:x?}: {it}"))
}

fn text(write: impl FnOnce(&mut Encoder)) -> String {
    let mut code = Encoder::default();
    write(&mut code);
    let words = code.finish().unwrap();
    let instructions = words.as_chunks().0.iter().map(|&word| decode(Op(u32::from_le_bytes(word))).to_string());
    instructions.collect::<Vec<_>>().join("; ")
}

/// A line for each: the expression, and what its instruction is with the first so many of the registers 1 to 4.
macro_rules! listed {
    ($($count:literal: $($op:expr),*;)*) => {
        [$($((stringify!($op), $count, $op),)*)*].map(|(name, count, op): (&str, usize, Op)| {
            let [d, n, m, a] = [1, 2, 3, 4].map(|it| if usize::from(it) <= count { it } else { 0 });
            format!("{} = {}\n", name.split_whitespace().collect::<Vec<_>>().join(" "), decode(op.d(d).n(n).m(m).a(a)))
        }).concat()
    };
}

#[test]
fn each_instruction_is_what_its_name_says() {
    use Shift::*;
    let immediate = |op, width, value| Op::immediate(op, width, value).unwrap();
    let (load, store) = (Transfer::load, Transfer::store);
    expect_file!["instructions.txt"].assert_eq(&listed! {
        0: Op::NOP, Op::ISB, Op::BRK, Op::RET, Op::BR, Op::BLR, Op::fcmp(X), Op::fcmp_zero(W), Op::mov(X);
        1: Op::movz(X, 7, 3), Op::movn(W, 7, 0), Op::movk(X, 7, 1), Op::cset(Cond::Lo), Op::ZEROS, Op::ONES,
            Op::fmov_immediate(X, -0.125).unwrap(), Op::fmov_immediate(W, 31.0).unwrap();
        2: immediate(Alu::Add, W, -5), immediate(Alu::Subs, X, 0x5000), immediate(Alu::Eor, W, 0xff0),
            Op::extract(true, X, 0, 32), Op::extract(false, W, 3, 5), Op::shift(Lsl, W, 3), Op::shift(Lsr, X, 33),
            Op::shift(Asr, W, 31), Op::rbit(X), Op::rev(W), Op::rev(X), Op::clz(W), Op::fcvt(W), Op::fcvt(X),
            Op::scvtf(X, W), Op::fcvtzs(X, W), Op::bits_from_float(X), Op::bits_to_float(W), Op::fmov(X), Op::fabs(W),
            Op::fneg(X), Op::fsqrt(X), Op::frintn(X), Op::frintp(X), Op::frintm(W), load(0).at(4095).unwrap(),
            load(3).at(-8).unwrap(), store(1).at(6).unwrap(), Transfer::PREFETCH.at(64).unwrap(),
            Transfer::load_signed(0, W).at(1).unwrap(), Transfer::load_signed(2, X).at(4).unwrap(),
            load(4).floating(true).at(32).unwrap(), store(2).floating(true).at(3).unwrap(), load(2).pair(-8).unwrap(),
            store(3).pair(16).unwrap(), load(3).floating(true).pair(8).unwrap(),
            store(4).floating(true).pair(32).unwrap(), Simd::REV64.on(0), Simd::REV32.on(0), Simd::REV16.on(0),
            Simd::UADDLP.on(1), Simd::CLZ.on(2), Simd::CNT.on(0), Simd::ABS.on(3), Simd::NEG.on(1), Simd::FABS.on(2),
            Simd::FNEG.on(3), Simd::FSQRT.on(2), Simd::FRINTN.on(3), Simd::FRINTM.on(2), Simd::FRINTP.on(3),
            Simd::SCVTF.on(3), Simd::FCVTZS.on(2), Simd::XTN.on(1), Simd::SQXTN.on(2), Simd::FCVTN.on(3),
            Simd::FCVTL.on(3), Simd::ADDV.on(0), Simd::SMAXV.on(1), Simd::SMINV.on(2), Simd::UMAXV.on(0),
            Simd::UMINV.on(2), Op::VECTOR_NOT, Op::VECTOR_RBIT, Op::shift_lanes(Lsl, 0, 3), Op::shift_lanes(Lsr, 3, 63),
            Op::shift_lanes(Asr, 2, 1), Op::widen(true, 2), Op::widen(false, 0), Op::dup(1), Op::dup_lane(2, 3),
            Op::umov(3, 1), Op::umov(1, 0), Op::smov(0, 15), Op::ins(2, 3);
        3: Op::alu(Alu::Adds, W), Op::alu(Alu::Ands, X), Op::shifted(Alu::Sub, X, Asr, 63),
            Op::shifted(Alu::Eor, W, Ror, 7), Op::inverted(Alu::And, W), Op::extended(Alu::Add, Extend::Sxtw, 2),
            Op::shift(Ror, X, 9), Op::shift_by(Lsl, W), Op::shift_by(Ror, X), Op::divide(true, W), Op::divide(false, X),
            Op::mul(X), Op::SMULL, Op::SMULH, Op::UMULH, Op::csel(X, Cond::Le), Op::csinc(W, Cond::Vs),
            Op::csinv(W, Cond::Pl), Op::fadd(W), Op::fsub(X), Op::fmul(X), Op::fdiv(W), Op::fmax(X), Op::fmin(W),
            load(2).indexed(2).unwrap(), store(3).indexed(0).unwrap(), Simd::ADD.on(0), Simd::SUB.on(3),
            Simd::MUL.on(2), Simd::SMAX.on(1), Simd::SMIN.on(2), Simd::UMAX.on(0), Simd::UMIN.on(1), Simd::SQADD.on(3),
            Simd::UQADD.on(0), Simd::SQSUB.on(1), Simd::UQSUB.on(2), Simd::SSHL.on(3), Simd::USHL.on(0),
            Simd::ADDP.on(3), Simd::CMEQ.on(0), Simd::CMGT.on(1), Simd::CMHI.on(2), Simd::CMGE.on(3), Simd::CMHS.on(0),
            Simd::FADD.on(2), Simd::FSUB.on(3), Simd::FMUL.on(2), Simd::FDIV.on(3), Simd::FMAX.on(2), Simd::FMIN.on(3),
            Simd::FMLA.on(2), Simd::FCMEQ.on(3), Simd::FCMGE.on(2), Simd::FCMGT.on(3), Op::VECTOR_AND, Op::VECTOR_ORR,
            Op::VECTOR_EOR, Op::BSL, Op::TBL, Op::ext(8);
        4: Op::madd(W), Op::msub(X), Op::fmadd(X);
    });
}

#[test]
fn a_logical_instruction_holds_just_the_repeated_runs_of_ones() {
    let mut patterns = std::collections::HashSet::new();
    for (period, ones) in
        [2, 4, 8, 16, 32, 64].into_iter().flat_map(|period| (1..period).map(move |ones| (period, ones)))
    {
        let value = (0..64).step_by(period).fold(0, |value, at| value | (u64::MAX >> (64 - ones)) << at);
        patterns.extend((0..64).map(|rotation| value.rotate_left(rotation)));
    }
    assert_eq!(patterns.len(), 5334);
    for value in patterns.iter().flat_map(|&it| [it, it ^ 1, it ^ 1 << 40]).chain([0, u64::MAX]) {
        let held = Op::immediate(Alu::Eor, X, value as i64).map(|op| decode(op).operands[2]);
        assert_eq!(held, patterns.contains(&value).then_some(Operand::Imm64(value)), "{value:#x}");
    }
}

#[test]
fn sequences_make_up_for_what_no_instruction_has() {
    let constant = |width, value| text(|code| code.constant(width, 1, value));
    let load = |address| text(|code| code.access(Transfer::load(2), 1, address));
    let update = |has_lse| Update { order: Order::Volatile, width: X, cell: Address::at(2, 8), has_lse };
    let mut lines = vec![constant(X, 0), constant(W, u64::MAX), constant(X, 0xffff_fffe), constant(X, !0x1234_0000)];
    lines.extend([constant(X, 0x5555_5555_5555_5555), constant(X, 0x1234_0000_5678_9abc)]);
    lines.extend([0x10_0004, -0x1000, 0x2800_0000].map(|displacement| load(Address::at(2, displacement))));
    let indexed = |(shift, displacement)| load(Address { displacement, ..Address::indexed(SP, 3, shift) });
    lines.extend([(2, 0), (3, 12), (2, 0x12_3456), (3, 0x2800_0000)].map(indexed));
    lines.extend([text(|code| code.enter_frame(24)), text(|code| code.leave_frame(0x4008))]);
    for has_lse in [false, true] {
        lines.push(text(|code| _ = code.compare_and_swap(update(has_lse), 3, ZR)));
        lines.extend([false, true].map(|adds| text(|code| _ = code.exchange(update(has_lse), adds, [1, 3, 4]))));
    }
    lines.push(text(|code| {
        let (back, ahead) = (code.here(), code.label());
        code.jump_if(Cond::Hi, ahead);
        code.jump_if_zero(true, X, 1, back);
        code.jump_if_bit(true, 40, 1, back);
        code.address_of(1, ahead);
        code.load_literal(Transfer::load(4).floating(true), 1, ahead);
        code.call(back);
        code.bind(ahead);
        code.jump(back);
    }));
    expect_file!["sequences.txt"].assert_eq(&(lines.join("\n") + "\n"));
}

#[test]
fn a_load_joins_its_neighbour_unless_it_needs_that_one_first() {
    let loads = |first: u8, second: u8, offset| {
        text(|code| {
            code.access_or_join(Transfer::load(3), first, Address::at(1, 16));
            code.access_or_join(Transfer::load(3), second, Address::at(1, offset));
        })
    };
    assert_eq!([loads(2, 1, 24), loads(2, 3, 8)], ["ldp x2, x1, [x1, #0x10]", "ldp x3, x2, [x1, #0x8]"]);
    assert!([loads(1, 2, 24), loads(2, 2, 24), loads(2, 3, 32)].iter().all(|it| !it.contains("ldp")));
}

#[test]
fn a_branch_that_cannot_reach_is_refused() {
    for (words, reaches) in [(8190, true), (8191, false)] {
        let mut code = Encoder::default();
        let end = code.label();
        code.jump_if_bit(true, 0, 1, end);
        (0..words).for_each(|_| code.put(Op::NOP));
        code.bind(end);
        assert_eq!(code.finish().is_ok(), reaches);
    }
}
