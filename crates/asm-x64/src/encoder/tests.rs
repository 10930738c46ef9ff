//! iced-x86 decodes what the encoder wrote.

use iced_x86::{Decoder, Formatter, Instruction, IntelFormatter, Register};

use super::Width::*;
use super::*;

fn decode(emit: impl FnOnce(&mut Encoder)) -> Vec<Instruction> {
    let mut encoder = Encoder::default();
    emit(&mut encoder);
    Decoder::new(64, &encoder.finish().bytes, 0).into_iter().collect()
}

#[test]
fn every_address_decodes_to_itself() {
    let choices = || (0..16).map(|number| Some(Gpr(number))).chain([None]);
    let name = |gpr: Option<Gpr>| gpr.map_or(Register::None, |gpr| Register::RAX + u32::from(gpr.0));
    for (base, index) in choices().flat_map(|base| choices().map(move |index| (base, index))) {
        for (shift, displacement, relocated) in [(0, 0, false), (1, -128, false), (2, 128, false), (3, 0, true)] {
            if index == Some(Gpr::RSP) {
                continue;
            }
            let address = Address { base, index, shift, displacement, relocated };
            let [decoded] = decode(|code| code.mov(Qword, Gpr::R9, address))[..] else { panic!("{address:?}") };
            assert_eq!(decoded.op0_register(), Register::R9);
            assert_eq!((decoded.memory_base(), decoded.memory_index()), (name(base), name(index)));
            assert_eq!(decoded.memory_displacement32() as i32, displacement);
            assert!(index.is_none() || decoded.memory_index_scale() == 1 << shift);
        }
    }
}

#[test]
fn each_form_is_the_instruction_it_names() {
    let (rax, rsi, r9, cell) = (Gpr::RAX, Gpr::RSI, Gpr::R9, Address::at(Gpr::R12, 8));
    let (xmm1, xmm9) = (Xmm(1), Xmm(9));
    macro_rules! check {
        ($($method:ident($($argument:expr),*) => $text:literal;)*) => {$(
            let [decoded] = decode(|code| code.$method($($argument),*))[..] else { panic!($text) };
            let mut text = String::new();
            IntelFormatter::new().format(&decoded, &mut text);
            assert_eq!(text, $text);
        )*};
    }
    check! {
        store(Byte, Address::at(rax, 0), rsi) => "mov [rax],sil";
        store(Word, cell, r9) => "mov [r12+8],r9w";
        store_immediate(Byte, cell, 1) => "mov byte ptr [r12+8],1";
        store_immediate(Word, cell, 2) => "mov word ptr [r12+8],2";
        mov_constant(r9, 7) => "mov r9d,7";
        mov_constant(rax, u64::MAX) => "mov rax,0FFFFFFFFFFFFFFFFh";
        mov_constant(r9, 1 << 32) => "mov r9,100000000h";
        zero_extend(Byte, rax, rsi) => "movzx eax,sil";
        zero_extend(Word, r9, cell) => "movzx r9d,word ptr [r12+8]";
        sign_extend(Qword, Byte, rax, rsi) => "movsx rax,sil";
        sign_extend(Dword, Word, rax, rsi) => "movsx eax,si";
        sign_extend(Qword, Dword, rax, r9) => "movsxd rax,r9d";
        lea(Dword, rax, cell) => "lea eax,[r12+8]";
        alu(Alu::Sub, Qword, rax, r9) => "sub rax,r9";
        alu_into(Alu::Or, Dword, cell, rsi) => "or [r12+8],esi";
        alu_immediate(Alu::Cmp, Byte, cell, 4) => "cmp byte ptr [r12+8],4";
        alu_immediate(Alu::And, Dword, r9, 256) => "and r9d,100h";
        alu_immediate(Alu::Cmp, Dword, rsi, Immediate::Relocated) => "cmp esi,0";
        test(Dword, rsi, r9) => "test esi,r9d";
        test_immediate(Dword, rsi, 2) => "test sil,2";
        test_immediate(Qword, rsi, 128) => "test rsi,80h";
        imul(Dword, rax, cell) => "imul eax,[r12+8]";
        imul_immediate(Qword, rax, r9, 512) => "imul rax,r9,200h";
        unary(Unary::Imul, Qword, r9) => "imul r9";
        spread_sign(Qword) => "cqo";
        shift(Shift::Rol, Dword, r9) => "rol r9d,cl";
        shift_immediate(Shift::Sar, Qword, rsi, 3) => "sar rsi,3";
        bit_count(BitCount::Popcnt, Qword, r9, rsi) => "popcnt r9,rsi";
        bit_count(BitCount::Bsr, Dword, r9, rsi) => "bsr r9d,esi";
        bit_count(BitCount::Lzcnt, Dword, r9, rsi) => "lzcnt r9d,esi";
        shift_by(Shift::Sar, Qword, r9, rsi, rax) => "sarx r9,rsi,rax";
        vex(Vex::VPSRLD_BY.on(Length::Ymm), 9, 0, xmm1, Some(3)) => "vpsrld ymm9,ymm1,3";
        vex(Vex::VMOVDQU.on(Length::Ymm), 9, 0, cell, None) => "vmovdqu ymm9,[r12+8]";
        vex(Vex::VPADDQ, 9, 12, xmm1, None) => "vpaddq xmm9,xmm12,xmm1";
        vex(Vex::VMOVQ_OUT, 9, 0, rsi, None) => "vmovq rsi,xmm9";
        vex(Vex::VEXTRACTI128.on(Length::Ymm), 9, 0, xmm1, Some(1)) => "vextracti128 xmm1,ymm9,1";
        vex(Vex::VPBLENDVB, 1, 2, xmm9, Some(12 << 4)) => "vpblendvb xmm1,xmm2,xmm9,xmm12";
        vex(Vex::VPGATHERDD, 1, 2, Address::indexed(r9, Gpr(4), 2, 0), None) => "vpgatherdd xmm1,[r9+xmm4*4],xmm2";
        prefetch(cell) => "prefetcht1 [r12+8]";
        bswap(Qword, r9) => "bswap r9";
        cmov(Flags::Lt.negate(), Dword, rax, r9) => "cmovge eax,r9d";
        set(Flags::Above, rsi) => "seta sil";
        xchg(Dword, cell, rsi) => "xchg [r12+8],esi";
        lock_cmpxchg(Word, cell, r9) => "lock cmpxchg [r12+8],r9w";
        lock_xadd(Qword, cell, rsi) => "lock xadd [r12+8],rsi";
        call_indirect(r9) => "call r9";
        jump_indirect(cell) => "jmp qword ptr [r12+8]";
        scalar(Scalar::Sqrt, Qword, xmm9, xmm1) => "sqrtsd xmm9,xmm1";
        store_scalar(Dword, cell, xmm9) => "movss [r12+8],xmm9";
        packed(Packed::Move, xmm1, xmm9) => "movaps xmm1,xmm9";
        compare_scalar(Dword, xmm1, xmm9) => "ucomiss xmm1,xmm9";
        round(Rounding::Down, Qword, xmm9, xmm1) => "roundsd xmm9,xmm1,9";
        int_to_scalar(Dword, Qword, xmm9, rsi) => "cvtsi2ss xmm9,rsi";
        truncate_scalar(Dword, Qword, r9, xmm1) => "cvttsd2si r9d,xmm1";
        bits_to_xmm(Qword, xmm9, rsi) => "movq xmm9,rsi";
        bits_from_xmm(Dword, r9, xmm1) => "movd r9d,xmm1";
    }
}

#[test]
fn each_instruction_with_a_vex_prefix_has_its_mnemonic() {
    let operands = [Rm::Register(3), Address::indexed(Gpr::RAX, Gpr::RBX, 0, 0).into()];
    for &(name, op) in Vex::ALL {
        let mut forms = [Length::Xmm, Length::Ymm].into_iter().flat_map(|length| operands.map(|last| (length, last)));
        let decoded = forms.find_map(|(length, last)| {
            Some(decode(|code| code.vex(op.on(length), 1, 0, last, Some(0)))[0]).filter(|it| !it.is_invalid())
        });
        let mut mnemonic = String::new();
        let mut formatter = IntelFormatter::new();
        formatter.options_mut().set_use_pseudo_ops(false);
        formatter.format_mnemonic(&decoded.expect(name), &mut mnemonic);
        assert_eq!(Some(&*mnemonic.to_uppercase()), name.split('_').next());
    }
}

#[test]
fn scalar_instructions_can_have_a_vex_prefix() {
    let (xmm1, xmm9, cell) = (Xmm(1), Xmm(9), Address::at(Gpr::R12, 8));
    let decoded = decode(|code| {
        code.prefer_vex();
        code.scalar(Scalar::Load, Qword, xmm9, cell);
        code.scalar(Scalar::Sub, Dword, xmm9, xmm1);
        code.store_scalar(Dword, cell, xmm9);
        code.packed(Packed::Move, xmm9, xmm1);
        code.packed(Packed::Xor, xmm9, xmm1);
        code.compare_scalar(Qword, xmm9, xmm1);
        code.round(Rounding::Down, Qword, xmm9, xmm1);
        code.int_to_scalar(Dword, Qword, xmm9, Gpr::RSI);
        code.truncate_scalar(Qword, Dword, Gpr::R9, xmm1);
        code.bits_to_xmm(Qword, xmm9, Gpr::RSI);
        code.bits_from_xmm(Dword, Gpr::R9, xmm1);
    });
    let mut text = String::new();
    for instruction in &decoded {
        IntelFormatter::new().format(instruction, &mut text);
        text.push_str("; ");
    }
    assert_eq!(
        text,
        "vmovsd xmm9,[r12+8]; vsubss xmm9,xmm9,xmm1; vmovss [r12+8],xmm9; vmovaps xmm9,xmm1; vxorps xmm9,xmm9,xmm1; \
         vucomisd xmm9,xmm1; vroundsd xmm9,xmm9,xmm1,9; vcvtsi2ss xmm9,xmm9,rsi; vcvttss2si r9,xmm1; vmovq xmm9,rsi; \
         vmovd r9d,xmm1; "
    );
}

#[test]
fn jumps_are_short_just_when_they_reach() {
    for (gap, size) in [(127, 2), (128, 6)] {
        let jump = decode(|code| {
            let end = code.label();
            code.jump_if(Flags::Eq, end);
            code.nops(gap);
            code.bind(end);
        })[0];
        assert_eq!((jump.len(), jump.near_branch_target()), (size, (size + gap) as u64));
    }
}

#[test]
fn growth_spreads_through_jumps_and_alignment() {
    let decoded = decode(|code| {
        let (near, far) = (code.label(), code.label());
        code.jump(near);
        code.jump(far);
        code.nops(124);
        code.bind(near);
        code.lea(Qword, Gpr::RAX, far);
        code.align(16, 15);
        code.bind(far);
        code.jump(near);
    });
    assert_eq!((decoded[0].near_branch_target(), decoded[1].near_branch_target()), (134, 144));
    assert_eq!(decoded.iter().find(|at| at.ip() == 134).unwrap().ip_rel_memory_address(), 144);
    assert_eq!(decoded.last().unwrap().near_branch_target(), 134);
}
