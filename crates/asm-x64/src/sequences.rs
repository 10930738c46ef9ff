//! The places where Java's arithmetic differs from the processor's, shared by the interpreter and the compiler.

use crate::encoder::{Alu, Encoder, Flags, Gpr, Packed, Scalar, Shift, Unary, Width, Xmm};

/// `f2i`, `f2l`, `d2i` and `d2l`: NaN gives zero, and values out of range saturate (JVMS 6.5).
pub fn saturating_truncate(code: &mut Encoder, to: Width, precision: Width, dst: Gpr, src: Xmm) {
    truncate(code, to, precision, dst, src);
    code.skip_if(Flags::NoOverflow, |code| saturate(code, to, precision, dst, src));
}

/// The first half of that. It sets the overflow flag if the second is needed.
pub fn truncate(code: &mut Encoder, to: Width, precision: Width, dst: Gpr, src: Xmm) {
    code.truncate_scalar(to, precision, dst, src);
    // Subtracting one overflows only from the least integer, which is how the processor reports trouble.
    code.alu_immediate(Alu::Cmp, to, dst, 1);
}

pub fn saturate(code: &mut Encoder, to: Width, precision: Width, dst: Gpr, src: Xmm) {
    code.zero(dst);
    code.compare_scalar(precision, src, src);
    code.skip_if(Flags::Parity, |code| {
        code.bits_from_xmm(precision, dst, src);
        code.sign_extend(Width::Qword, precision, dst, dst);
        code.shift_immediate(Shift::Sar, Width::Qword, dst, 63);
        code.unary(Unary::Not, to, dst);
        code.complement_bit(to, dst, to.bits() - 1);
    });
}

/// Divides `rax`, leaving the quotient there and the remainder in `rdx`. The divisor is in neither and not zero.
///
/// The processor faults on `MIN / -1` where Java wants `MIN` (JVMS 6.5, idiv), so a divisor of -1 negates instead.
pub fn divide(code: &mut Encoder, width: Width, divisor: Gpr) {
    code.alu_immediate(Alu::Cmp, width, divisor, -1);
    code.skip_if(Flags::Ne, |code| {
        code.unary(Unary::Neg, width, Gpr::RAX);
        code.zero(Gpr::RDX);
    });
    // Both ways here have the zero flag set just when the divisor is -1.
    code.skip_if(Flags::Eq, |code| {
        code.spread_sign(width);
        code.unary(Unary::Idiv, width, divisor);
    });
}

/// `fcmpl` and its kin: -1, 0 or 1, or `unordered` if either value is NaN.
pub fn compare_floats(code: &mut Encoder, precision: Width, dst: Gpr, left: Xmm, right: Xmm, unordered: i32) {
    code.compare_scalar(precision, left, right);
    code.mov_constant(dst, (unordered as u32).into());
    code.skip_if(Flags::Parity, |code| {
        code.set(Flags::Above, dst);
        code.zero_extend(Width::Byte, dst, dst);
        code.alu_immediate(Alu::SubBorrow, Width::Dword, dst, 0);
    });
}

/// `Math.min` or `Math.max` of operands that have just compared as equal or unordered. The processor's own instructions
/// would take the second, be it a zero of the wrong sign or the one that is not NaN.
pub fn extreme_of_tie(code: &mut Encoder, op: Scalar, precision: Width, dst: Xmm, src: Xmm) {
    let of_signs = if op == Scalar::Min { Packed::Or } else { Packed::And };
    code.skip_if(Flags::Parity, |code| code.packed(of_signs, dst, src));
    code.skip_if(Flags::NoParity, |code| code.scalar(Scalar::Add, precision, dst, src));
}
