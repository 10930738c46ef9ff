//! Each pass on its own, over the text form. Class 0 is `Object`, 1 is `Serializable` and 2 is `Number`.

use expect_test::{Expect, expect};
use goblet_compiler::cfg::Cfg;
use goblet_compiler::{ir, run_pass};

use crate::model::Model;

fn model() -> Model {
    let model = Model::default();
    model.load(b"java/lang/Number");
    model
}

pub(crate) fn transform(pass: &str, mut graph: ir::Graph) -> String {
    ir::verify(&graph, false).unwrap();
    assert!(run_pass(pass, &mut graph, &model()));
    ir::verify(&graph, false).unwrap_or_else(|fault| panic!("{fault}\n{graph}"));
    graph.to_string()
}

fn check(pass: &str, text: &str, expected: Expect) {
    expected.assert_eq(&transform(pass, ir::parse(text).unwrap()));
}

fn leaves_alone(pass: &str, text: &str) {
    is_left_alone(pass, ir::parse(text).unwrap());
}

pub(crate) fn is_left_alone(pass: &str, mut graph: ir::Graph) {
    graph.layout = Cfg::new(&graph).order;
    assert_eq!(transform(pass, graph.clone()), graph.to_string());
}

#[test]
fn params_of_a_counted_loop() {
    let text = "
        b0(vn: int):
          jump b1(0, vn)
        b1(vi: int, vm: int):
          branch lt vi, vm, b2, b3
        b2:
          vj: int[-2147483647 2147483647] = add vi, 1
          jump b1(vj, vm)
        b3:
          return vi";
    check(
        "params",
        text,
        expect![[r#"
        b0(v0: int):
          jump b1(0)
        b1(v1: int[0 2147483647]):
          branch lt v1, v0, b2, b3
        b2:
          v2: int = add v1, 1
          jump b1(v2)
        b3:
          return v1
    "#]],
    );
    check(
        "params",
        &text.replace("[-2147483647 2147483647]", ""),
        expect![[r#"
        b0(v0: int):
          jump b1(0)
        b1(v1: int):
          branch lt v1, v0, b2, b3
        b2:
          v2: int = add v1, 1
          jump b1(v2)
        b3:
          return v1
    "#]],
    );
}

#[test]
fn dead_code_takes_cycles_and_keeps_effects() {
    let text = "
        b0(v0: ref):
          v1: int = load i32 field object+8 v0
          v2: int = load volatile i32 field object+12 v0
          jump b1(v1)
        b1(v3: int):
          v4: int = add v3, 1
          jump b1(v4)";
    check(
        "dead-code",
        text,
        expect![[r#"
        b0(v0: ref):
          v1: int = load volatile i32 field object+12 v0
          jump b1
        b1:
          jump b1
    "#]],
    );
}

#[test]
fn a_plain_load_is_reused_until_an_access_or_fence_synchronizes() {
    for (between, is_reused) in [
        ("publish v0", true),
        ("fence store_store", true),
        ("v2: int = load opaque i32 field object+12 v0", true),
        ("store opaque i32 field object+12 v0, 1", true),
        ("v2: int = load acquire i32 field object+12 v0", false),
        ("v2: int = load volatile i32 field object+12 v0", false),
        ("store volatile i32 field object+12 v0, 1", false),
        ("fence acquire", false),
        ("fence full", false),
    ] {
        let load = "int = load i32 field object+8 v0";
        let text = format!("b0(v0: ref):\n v1: {load}\n {between}\n jump b1\n b1:\n v3: {load}\n return v3");
        let after = transform("optimize", ir::parse(&text).unwrap()).to_string();
        assert_eq!(after.matches(load).count() == 1, is_reused, "{after}");
    }
}

const PREDICATE: &str = "
    b0(v0: int, v1: int):
      branch eq v0, 0, b1, b2
    b1:
      jump b3(1)
    b2:
      jump b3(v1)
    b3(v2: int):
      branch ne v2, 0, b4, b5
    b4:
      return 7
    b5:
      return 8";

#[test]
fn threads_a_jump_unless_the_value_lives_on() {
    check(
        "thread-jumps",
        PREDICATE,
        expect![[r#"
        b0(v0: int, v1: int):
          branch eq v0, 0, b1, b2
        b1:
          jump b5
        b2:
          jump b3(v1)
        b3(v2: int):
          branch ne v2, 0, b4, b6
        b4:
          jump b5
        b5:
          return 7
        b6:
          return 8
    "#]],
    );
    leaves_alone("thread-jumps", &PREDICATE.replace("return 7", "return v2"));
}

#[test]
fn an_edge_that_decides_a_test_gets_its_own_copy_of_the_merge() {
    let text = PREDICATE.replace("return 7", "return v2");
    check(
        "duplicate",
        &text,
        expect![[r#"
        b0(v0: int, v1: int):
          branch eq v0, 0, b1, b4
        b1:
          jump b2(1)
        b2(v2: int):
          jump b3
        b3:
          jump b7(v2)
        b4:
          jump b5(v1)
        b5(v3: int):
          branch ne v3, 0, b6, b8 0.019607844
        b6:
          jump b7(v3)
        b7(v4: int):
          return v4
        b8:
          jump b9
        b9:
          return 8
    "#]],
    );
    leaves_alone("duplicate", &text.replace("b3(1)", "b3(v0)"));
    let switch = text.replace("branch ne v2, 0, b4, b5", "v3: int = add v2, v0\nswitch v2, b5, 1: b4");
    check(
        "duplicate",
        &switch.replace("return v2", "return v3"),
        expect![[r#"
        b0(v0: int, v1: int):
          branch eq v0, 0, b1, b4
        b1:
          jump b2(1)
        b2(v2: int):
          v3: int = add v2, v0
          jump b3
        b3:
          jump b9(v3)
        b4:
          jump b5(v1)
        b5(v4: int):
          v5: int = add v4, v0
          switch v4, b6, 1: b8
        b6:
          jump b7
        b7:
          return 8
        b8:
          jump b9(v5)
        b9(v6: int):
          return v6
    "#]],
    );
}

#[test]
fn selects_unless_the_branch_is_predictable() {
    check(
        "selects",
        PREDICATE,
        expect![[r#"
        b0(v0: int, v1: int):
          v2: int = select eq v0, 0, 1, v1
          jump b1(v2)
        b1(v3: int):
          branch ne v3, 0, b2, b3
        b2:
          return 7
        b3:
          return 8
    "#]],
    );
    leaves_alone("selects", &PREDICATE.replace("b1, b2", "b1, b2 0.01"));
}

#[test]
fn a_short_constant_loop_becomes_straight_code() {
    let text = "
        b0(v0: int):
          jump b1(1, v0)
        b1(vi: int, vp: int):
          branch lt vi, 6, b2, b3
        b2:
          vq: int = mul vp, vi
          vj: int = add vi, 2
          jump b1(vj, vq)
        b3:
          return vp";
    check(
        "flatten",
        text,
        expect![[r#"
        b0(v0: int):
          v1: int = mul v0, 3
          v2: int = mul v1, 5
          return v2
    "#]],
    );
    leaves_alone("flatten", &text.replace("vi, 6", "vi, 60"));
    leaves_alone("flatten", &text.replace("vi, 6", "vi, v0"));
}

#[test]
fn a_path_that_throws_is_rare() {
    check(
        "rare-paths",
        &PREDICATE.replace("return 8", "runtime ThrowNullPointer @1:0\nunreachable"),
        expect![[r#"
        b0(v0: int, v1: int):
          branch eq v0, 0, b1, b2
        b1:
          jump b3(1)
        b2:
          jump b3(v1)
        b3(v2: int):
          branch ne v2, 0, b4, b5 0.9999
        b4:
          return 7
        b5:
          runtime ThrowNullPointer @1:0
          unreachable
    "#]],
    );
}

#[test]
fn folds_and_numbers_arithmetic() {
    let text = "
        b0(v0: int, v1: double):
          jump b1
        b1:
          v2: int = and v0, 255
          v3: int = div v2, 4
          v4: int = div v0, 4
          v5: int = mul 2, 21
          v6: int = add v3, v4
          v7: int = add v4, v3
          v8: int = sub v6, v7
          v9: int = add v8, v5
          va: double = add v1, 0.0D
          vb: int = compare3 1 va, 1.0D
          vc: int = compare ge vb, 0
          call method#1 v6, v9, vc @1:0
          return";
    check(
        "optimize",
        text,
        expect![[r#"
        b0(v0: int, v1: double):
          v2: int = and v0, 255
          v3: int = ushr v2, 2
          v4: int = div v0, 4
          v5: int = add v3, v4
          v6: double = add v1, 0.0D
          v7: int = compare3 1 v6, 1.0D
          v8: int = compare uge v6, 1.0D
          call method#1 v5, 42, v8 @1:0
          return
    "#]],
    );
}

#[test]
fn eliminates_checks_that_dominating_ones_imply() {
    let text = "
        b0(v0: ref, v1: int[0 2147483647]):
          null_check v0 @1:0
          v2: int = load i32 immutable object+8 v0
          branch lt v1, v2, b1, b2
        b1:
          null_check v0 @1:1
          bounds_check v1, v2 @1:1
          v3: int = instance_of v0, class#2
          branch eq v3, 0, b3, b4
        b2:
          bounds_check v1, v2 @1:2
          return
        b3:
          cast_check v0, class#1 @1:3
          cast_check v0, class#1 @1:4
          return
        b4:
          cast_check v0, class#2 @1:5
          cast_check v0, class#1 @1:6
          return";
    check(
        "optimize",
        text,
        expect![[r#"
        b0(v0: ref, v1: int[0 2147483647]):
          null_check v0 @1:0
          v2: int = load i32 immutable object+8 v0
          branch lt v1, v2, b1, b4
        b1:
          v3: int = instance_of v0, class#2
          branch eq v3, 0, b2, b3
        b2:
          cast_check v0, class#1 @1:3
          return
        b3:
          return
        b4:
          bounds_check v1, v2 @1:2
          return
    "#]],
    );
}

#[test]
fn eliminates_loads_up_to_what_may_write_them() {
    let text = "
        b0(v0: ref[nonnull], v1: ref[nonnull]):
          jump b1
        b1:
          store i32 field object+8 v0, 5
          v2: int = load i32 final object+16 v0
          store i32 field object+12 v1, 6
          v3: int = load i32 field object+8 v0
          store i32 field object+8 v1, 7
          v4: int = load i32 field object+8 v0
          call method#1 v3, v4 @1:0
          v5: int = load i32 field object+8 v0
          v6: int = load i32 final object+16 v0
          call method#1 v5, v6 @1:1
          return";
    check(
        "optimize",
        text,
        expect![[r#"
        b0(v0: ref[nonnull], v1: ref[nonnull]):
          store i32 field object+8 v0, 5
          v2: int = load i32 final object+16 v0
          store i32 field object+12 v1, 6
          store i32 field object+8 v1, 7
          v3: int = load i32 field object+8 v0
          call method#1 5, v3 @1:0
          v4: int = load i32 field object+8 v0
          call method#1 v4, v2 @1:1
          return
    "#]],
    );
}

#[test]
fn a_handler_goes_with_the_check_that_needed_it() {
    let text = "
        b0(v0: ref[nonnull]):
          null_check v0 @1:0
          catch b1, b2
        b1:
          return v0
        b2:
          v1: ref = caught
          return v1";
    check(
        "optimize",
        text,
        expect![[r#"
        b0(v0: ref[nonnull]):
          return v0
    "#]],
    );
}

const SEARCH: &str = "
    b0(v0: ref[nonnull], v1: int):
      jump b1(0)
    b1(v2: int):
      poll @1:0
      v3: int = load i32 field object+8 v0
      v4: int[-2147483647 2147483647] = add v2, 1
      store i32 field object+12 v0, v4
      branch lt v4, v3, b2, b3 0.9
    b2:
      jump b1(v4)
    b3:
      return v4";

#[test]
fn peeling_takes_an_invariant_load_out_of_a_loop() {
    check(
        "peel",
        SEARCH,
        expect![[r#"
            b0(v0: ref[nonnull], v1: int):
              v2: int = load i32 field object+8 v0
              store i32 field object+12 v0, 1
              branch gt v2, 1, b1, b5 0.9
            b1:
              jump b2(1)
            b2(v3: int[-2147483647 2147483647]):
              poll @1:0
              v4: int = add v3, 1
              store i32 field object+12 v0, v4
              branch lt v4, v2, b3, b4 0.9
            b3:
              jump b2(v4)
            b4:
              jump b6(v4)
            b5:
              jump b6(1)
            b6(v5: int[1 2147483647]):
              return v5
        "#]],
    );
    leaves_alone("peel", &SEARCH.replace("object+12", "object+8"));
}

const FILL: &str = "
    b0(v0: ref[nonnull], v1: int, v2: int[0 2147483647]):
      jump b1(0)
    b1(v3: int):
      branch lt v3, v1, b2, b3 0.99
    b2:
      bounds_check v3, v2 @1:0
      store i8 element object+12*1 v0, v3, 7
      v4: int = add v3, 1
      jump b1(v4)
    b3:
      return v3";

#[test]
fn a_long_counted_loop_gets_a_main_loop_without_checks() {
    check(
        "unroll",
        FILL,
        expect![[r#"
            b0(v0: ref[nonnull], v1: int, v2: int[0 2147483647]):
              v3: int = select gt v1, 0, v1, 0
              v4: int = select ugt v2, 0, v2, 0
              v5: int = select ult v3, v4, v3, v4
              v6: int = and v5, -4
              branch anybits v5, -4, b1, b5 0.9
            b1:
              jump b2(0)
            b2(v7: int[0 2147483647]):
              store i8 element object+12*1 v0, v7, 7
              store i8 element object+13*1 v0, v7, 7
              store i8 element object+14*1 v0, v7, 7
              store i8 element object+15*1 v0, v7, 7
              v8: int = add v7, 4
              branch ne v8, v6, b3, b4 0.95
            b3:
              jump b2(v8)
            b4:
              jump b6(v8)
            b5:
              jump b6(0)
            b6(v9: int[0 2147483647]):
              jump b7(v9)
            b7(v10: int):
              branch lt v10, v1, b8, b9 0.99
            b8:
              bounds_check v10, v2 @1:0
              store i8 element object+12*1 v0, v10, 7
              v11: int = add v10, 1
              jump b7(v11)
            b9:
              return v10
        "#]],
    );
    leaves_alone("unroll", &FILL.replace("0.99", "0.7"));
}

#[test]
fn a_loop_that_never_repeats_loses_its_poll() {
    assert!(!transform("polls", ir::parse("b0():\npoll @1:0\nreturn").unwrap()).contains("poll"));
}

const CONSTRUCTOR: &str = "
    b0(v0: ref):
      v1: ref = new class#0 @1:0
      store ref field object+8 v1, v0
      poll @1:1
      store ref field object+12 v1, v0
      store ref field object+16 v1, null
      return v1";

#[test]
fn a_store_has_a_barrier_unless_the_object_is_new_or_the_value_null() {
    check(
        "lower",
        &transform("barriers", ir::parse(CONSTRUCTOR).unwrap()),
        expect![[r#"
            b0(v0: ref):
              v1: int = load i32 internal thread+0
              v2: int = add v1, 2
              v3: int = load i32 internal thread+4
              branch ugt v2, v3, b1, b2 0.0001
            b1:
              v4: ref = runtime NewInstance class#0 @1:0
              jump b3(v4)
            b2:
              store i32 internal thread+0 v2
              store i32 immutable object+0 v1, class#0
              v5: ref = bitcast v1
              jump b3(v5)
            b3(v6: ref[nonnull]):
              fence store_store
              store ref new object+8 v6, v0
              poll @1:1
              store ref field object+12 v6, v0
              v7: int = offset_of ref internal object+12 v6, 9
              store release u8 internal link+671088640 v7, 254
              store ref field object+16 v6, null
              return v6
        "#]],
    );
}

#[test]
fn a_lowered_check_keeps_its_handler() {
    let text = "
        b0(v0: ref):
          cast_check v0, class#2 @1:0
          catch b1, b2
        b1:
          return v0
        b2:
          v1: ref = caught
          return v1";
    check(
        "lower",
        text,
        expect![[r#"
        b0(v0: ref):
          branch eq v0, null, b1, b2 0.05
        b1:
          jump b7
        b2:
          v1: int = load i32 immutable object+0 v0
          v2: int = load i32 immutable link+56 v1
          branch ne v2, class#2, b3, b6 0.0001
        b3:
          runtime ThrowClassCast v0, class#2 @1:0
          catch b4, b5
        b4:
          unreachable
        b5:
          v3: ref = caught
          return v3
        b6:
          jump b7
        b7:
          return v0
    "#]],
    );
}

#[test]
fn a_null_check_waits_for_an_access_but_not_past_an_effect() {
    let text = "
        b0(v0: ref, v1: ref):
          null_check v0 @1:0
          v2: int = load i32 field object+8 v0
          null_check v1 @1:1
          store i32 field object+8 v0, 1
          store i32 field object+8 v1, v2
          return";
    check(
        "null-checks",
        text,
        expect![[r#"
        b0(v0: ref, v1: ref):
          v2: int = load i32 field object+8 v0 @1:0
          v3: int = load i32 internal object+0 v1 @1:1
          store i32 field object+8 v0, 1
          store i32 field object+8 v1, v2
          return
    "#]],
    );
}

#[test]
fn likely_blocks_fall_through_and_rare_ones_come_last() {
    check(
        "layout",
        &PREDICATE.replace("b1, b2", "b1, b2 0.001").replace("b4, b5", "b4, b5 0.3"),
        expect![[r#"
        b0(v0: int, v1: int):
          branch eq v0, 0, b5, b1 0.001
        b1:
          jump b2(v1)
        b2(v2: int):
          branch ne v2, 0, b4, b3 0.3
        b3:
          return 8
        b4:
          return 7
        b5:
          jump b2(1)
    "#]],
    );
}

#[test]
fn the_verifier_names_the_fault() {
    let fault = |text: &str| ir::verify(&ir::parse(text).unwrap(), true).unwrap_err();
    expect!["b0, node 1 (`add`): a definition must dominate its uses"]
        .assert_eq(&fault("b0:\n v0: int = add v1, 1\n v1: int = add v0, 1\n return"));
    expect!["b0, node 1 (`add`): the types do not fit the operation"]
        .assert_eq(&fault("b0(v0: long):\n v1: int = add v0, 1\n return"));
    expect!["b0, node 1 (`null_check`): the operation is not lowered"]
        .assert_eq(&fault("b0(v0: ref):\n null_check v0 @1:0\n return"));
    expect!["the exit of b0: only a jump may lead to a merge"]
        .assert_eq(&fault("b0(v0: int):\n branch eq v0, 0, b1, b2\n b1:\n jump b2\n b2:\n return"));
}
