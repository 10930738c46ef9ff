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
        expect![[r#""#]],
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
        expect![[r#""#]],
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
        expect![[r#""#]],
    );
}
