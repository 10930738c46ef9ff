//! What the code for AArch64 looks like, where that is the point.
//!
//! An emulator has its host's memory order, so only these listings show that each order gets its instructions.

use expect_test::{Expect, expect};
use target::{Architecture, Target};

use crate::machine::listing;

const BASELINE: Target = Target::baseline(Architecture::A64);

fn check(text: &str, expected: Expect) {
    expected.assert_eq(&listing(BASELINE, text));
}

/// The names of the instructions that reach memory or order it.
fn accesses(target: Target, body: &str) -> String {
    let text = listing(target, &format!("b0(v0: long, v1: int, v2: int):\n{body}"));
    let instructions = text.lines().filter_map(|line| line.split_once("  ")).map(|it| it.1);
    let names = instructions.filter_map(|it| {
        if it.starts_with("dmb") { Some(it) } else { it.split(' ').next().filter(|_| it.contains('[')) }
    });
    names.collect::<Vec<_>>().join(", ")
}

#[test]
fn loads_and_stores_have_the_instructions_of_their_orders() {
    for (order, expected) in [("", "ldr"), ("opaque", "ldr"), ("acquire", "ldar"), ("volatile", "ldar")] {
        assert_eq!(accesses(BASELINE, &format!("v3: int = load {order} i32 any raw+8 v0\nreturn v3")), expected);
    }
    for (order, expected) in [("", "str"), ("opaque", "str"), ("release", "stlr"), ("volatile", "stlr")] {
        assert_eq!(accesses(BASELINE, &format!("store {order} i32 any raw+8 v0, v1\nreturn")), expected);
    }
    for (storage, ty, expected) in
        [("i8", "int", "ldarb, stlrb"), ("u16", "int", "ldarh, stlrh"), ("f64", "double", "ldar, stlr")]
    {
        let body = format!(
            "v3: {ty} = load volatile {storage} any raw+8 v0\nstore volatile {storage} any raw+16 v0, v3\nreturn"
        );
        assert_eq!(accesses(BASELINE, &body), expected);
    }
}

#[test]
fn fences_have_their_barriers() {
    for (fence, expected) in
        [("acquire", "dmb ishld"), ("release", "dmb ish"), ("store_store", "dmb ishst"), ("full", "dmb ish")]
    {
        assert_eq!(accesses(BASELINE, &format!("fence {fence}\nreturn")), expected);
    }
}

#[test]
fn atomic_updates_have_the_instructions_of_their_orders() {
    let with_lse = BASELINE.levels().last().unwrap();
    let orders = [
        ("", "ldxr, stxr", ""),
        ("acquire", "ldaxr, stxr", "a"),
        ("release", "ldxr, stlxr", "l"),
        ("volatile", "ldaxr, stlxr", "al"),
    ];
    let updates = [
        ("compare_and_set", "v1, v2", "cas"),
        ("compare_and_exchange", "v1, v2", "cas"),
        ("exchange", "v1", "swp"),
        ("fetch_add", "v1", "ldadd"),
    ];
    for (order, exclusive, suffix) in orders {
        for (update, operands, instruction) in updates {
            let body = format!("v3: int = {update} {order} i32 any raw+8 v0, {operands}\nreturn v3");
            assert_eq!(accesses(BASELINE, &body), exclusive, "{body}");
            assert_eq!(accesses(with_lse, &body), format!("{instruction}{suffix}"), "{body}");
        }
    }
}

#[test]
fn only_plain_neighbours_become_a_pair_and_never_across_a_fence() {
    let stores = |first, between| {
        accesses(
            BASELINE,
            &format!("store {first} i32 any raw+8 v0, v1\n{between}\nstore i32 any raw+12 v0, v2\nreturn"),
        )
    };
    assert_eq!(stores("", ""), "stp");
    assert_eq!(stores("opaque", ""), "str, str");
    assert_eq!(stores("", "fence store_store"), "str, dmb ishst, str");
}

#[test]
fn a_pair_of_fields_is_one_load_and_its_own_null_check() {
    check(
        "b0(v0: ref):
            v1: int = load i32 field object+12 v0 @1:1
            v2: int = load i32 field object+16 v0
            v3: int = shl v2, 3
            v4: int = add v1, v3
            return v4",
        expect![[r#"
            0000  add x1, x27, x1, lsl #3
            0004  ldp w2, w1, [x1, #0xc] ; at Method(MethodId(1)) 1
            0008  add w0, w2, w1, lsl #3
            000c  ret
            0010  brk #0x0
        "#]],
    );
}

#[test]
fn a_loop_needs_no_frame_until_it_throws() {
    check(
        "b0(v0: ref, v1: int):
            jump b1(0, 0)
        b1(v2: int, v3: int):
            branch lt v2, v1, b2, b4 0.9
        b2:
            v4: int = load i32 immutable object+8 v0 @1:5
            branch ult v2, v4, b3, b5 1
        b3:
            v5: int = load i8 element object+12*1 v0, v2
            v6: int = and v5, 255
            v7: int = mul v3, 31
            v8: int = add v7, v6
            v9: int = add v2, 1
            jump b1(v9, v8)
        b4:
            return v3
        b5:
            runtime ThrowArrayIndex v2, 0 @1:5
            unreachable",
        expect![[r#"
            0000  mov w0, #0x0
            0004  mov w3, #0x0
            0008  mov w4, #0x1f
            000c  cmp w0, w2
            0010  b.ge 0x3c
            0014  add x5, x27, x1, lsl #3
            0018  ldr w6, [x5, #0x8] ; at Method(MethodId(1)) 5
            001c  cmp w0, w6
            0020  b.hs 0x44
            0024  add x5, x5, x0
            0028  ldrb w5, [x5, #0xc]
            002c  madd w3, w3, w4, w5
            0030  add w0, w0, #0x1
            0034  cmp w0, w2
            0038  b.lt 0x14
            003c  mov w0, w3
            0040  ret
            0044  mov w1, w0
            0048  mov w2, #0x0
            004c  sub sp, sp, #0x10
            0050  str x30, [sp, #0x8]
            0054  bl 0x54 ; Runtime(ThrowArrayIndex) ; at Method(MethodId(1)) 5
            0058  brk #0x0
        "#]],
    );
}

#[test]
fn symbols_are_words_behind_the_code() {
    check(
        "b0(v0: ref):
            store ref field object+16 object#2, object#3
            v1: int = load i32 immutable object+0 v0
            v2: ref = select eq v1, class#4, v0, null
            return v2",
        expect![[r#"
            0000  ldr w2, 0x28 ; Object(ObjectId(3))
            0004  ldr w17, 0x2c ; ObjectOffset(ObjectId(2)) + 16
            0008  str w2, [x27, x17]
            000c  add x2, x27, x1, lsl #3
            0010  ldr w2, [x2]
            0014  ldr w3, 0x30 ; Class(ClassId(4))
            0018  cmp w2, w3
            001c  csel w0, w1, wzr, eq
            0020  ret
            0024  brk #0x0
        "#]],
    );
}
