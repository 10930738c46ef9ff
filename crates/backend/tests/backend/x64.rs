//! What the code for x86-64 looks like, where that is the point.

use expect_test::{Expect, expect};

use target::{Architecture, Target};

use crate::machine::listing;

fn check(text: &str, expected: Expect) {
    expected.assert_eq(&listing(Target::baseline(Architecture::X64), text));
}

#[test]
fn an_increment_is_one_instruction_and_its_own_null_check() {
    check(
        "b0(v0: ref):
           v1: int = load i32 field object+12 v0 @1:1
           v2: int = add v1, 1
           store i32 field object+12 v0, v2
           return",
        expect![[r#"
            0000  add dword ptr [r14+rdi*8+0xc], 1 ; at Method(MethodId(1)) 1
            0006  ret
            0007  int3
        "#]],
    );
}

#[test]
fn a_null_check_stays_ahead_of_the_loads_that_rely_on_it() {
    check(
        "b0(v0: ref):
           v1: int = load i32 field object+8 v0 @1:1
           v2: int = load u8 field object+12 v0
           v3: int = sub v2, v1
           return v3",
        expect![[r#"
            0000  mov ecx, [r14+rdi*8+8] ; at Method(MethodId(1)) 1
            0005  movzx eax, byte ptr [r14+rdi*8+0xc]
            000b  sub eax, ecx
            000d  ret
            000e  int3
        "#]],
    );
}

#[test]
fn a_loop_tests_at_its_bottom_and_needs_no_frame() {
    check(
        "b0(v0: ref, v1: int):
           jump b1(0, 0)
         b1(v2: int, v3: int):
           branch lt v2, v1, b2, b4 0.9
         b2:
           v4: int = load i32 immutable object+8 v0 @1:5
           branch ult v2, v4, b3, b5 1
         b3:
           v5: int = load i32 element object+12*4 v0, v2
           v6: int = add v3, v5
           v7: int = add v2, 1
           jump b1(v7, v6)
         b4:
           return v3
         b5:
           runtime ThrowArrayIndex v2, 0 @1:5
           unreachable",
        expect![[r#"
            0000  xor eax, eax
            0002  xor ecx, ecx
            0004  nop
            0005  cmp eax, esi
            0007  jge 0x26
            0009  nop [rax]
            0010  cmp eax, [r14+rdi*8+8] ; at Method(MethodId(1)) 5
            0015  jae 0x29
            0017  lea rdx, [r14+rdi*8]
            001b  add ecx, [rdx+rax*4+0xc]
            001f  add eax, 1
            0022  cmp eax, esi
            0024  jl 0x10
            0026  mov eax, ecx
            0028  ret
            0029  xor esi, esi
            002b  mov edi, eax
            002d  call 0x32 ; Runtime(ThrowArrayIndex) ; at Method(MethodId(1)) 5
            0032  int3
        "#]],
    );
}

#[test]
fn symbols_are_immediates_and_displacements() {
    check(
        "b0(v0: ref):
           v1: int = load u8 internal link+24 class#1
           branch eq v1, 4, b1, b2 1
         b1:
           store ref field object+16 object#2, object#3
           v2: int = load i32 immutable object+0 v0
           v3: int = compare eq v2, class#4
           return v3
         b2:
           return 0",
        expect![[r#"
            0000  cmp byte ptr [r14], 4 ; Class(ClassId(1)) + 24
            0008  jne 0x24
            000a  mov dword ptr [r14], 0 ; ObjectOffset(ObjectId(2)) + 16 ; Object(ObjectId(3))
            0015  cmp dword ptr [r14+rdi*8], 0 ; Class(ClassId(4))
            001d  sete al
            0020  movzx eax, al
            0023  ret
            0024  xor eax, eax
            0026  ret
            0027  int3
        "#]],
    );
}

#[test]
fn only_a_volatile_store_and_a_full_fence_cost_an_instruction() {
    check(
        "b0(v0: ref):
           v1: int = load volatile i32 field object+8 v0
           store release i32 field object+12 v0, v1
           fence acquire
           fence release
           fence store_store
           store volatile i32 field object+16 v0, v1
           store opaque i32 field object+20 v0, v1
           fence full
           return",
        expect![[r#"
            0000  mov eax, [r14+rdi*8+8]
            0005  mov [r14+rdi*8+0xc], eax
            000a  mov [r14+rdi*8+0x10], eax
            000f  lock add dword ptr [rsp-0x40], 0
            0015  mov [r14+rdi*8+0x14], eax
            001a  lock add dword ptr [rsp-0x40], 0
            0020  ret
            0021  int3
        "#]],
    );
}

#[test]
fn a_load_that_acquires_stays_ahead_of_later_loads() {
    check(
        "b0(v0: ref):
           v1: int = load acquire i32 field object+8 v0
           v2: int = load u8 field object+12 v0
           v3: int = sub v2, v1
           return v3",
        expect![[r#"
            0000  mov ecx, [r14+rdi*8+8]
            0005  movzx eax, byte ptr [r14+rdi*8+0xc]
            000b  sub eax, ecx
            000d  ret
            000e  int3
        "#]],
    );
}
