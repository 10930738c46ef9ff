//! The passes, and the parts of passes, that only hot code gets.

use expect_test::{Expect, expect};
use goblet_compiler::cfg::Cfg;
use goblet_compiler::ir;

use crate::passes::{is_left_alone, transform};

fn hot(text: &str) -> ir::Graph {
    let mut graph = ir::parse(text).unwrap();
    graph.is_hot = true;
    Cfg::new(&graph).estimate_frequencies(&mut graph);
    graph
}

fn check(pass: &str, text: &str, expected: Expect) {
    expected.assert_eq(&transform(pass, hot(text)));
}

fn leaves_alone(pass: &str, text: &str) {
    is_left_alone(pass, hot(text));
}

#[test]
fn a_value_that_only_the_interpreter_needs_is_computed_for_it() {
    let text = "
        b0(v0: int):
          v1: int = and v0, 3
          v2: int = compare gt v1, 0
          branch eq v0, 7, b2, b1
        b1:
          runtime Deoptimize @1:4{v2; ; }
          unreachable
        b2:
          return v0";
    check(
        "sink",
        text,
        expect![[r#"
        b0(v0: int):
          branch eq v0, 7, b1, b2
        b1:
          return v0
        b2:
          v1: int = and v0, 3
          v2: int = compare gt v1, 0
          runtime Deoptimize @1:4{v2; ; }
          unreachable
    "#]],
    );
    leaves_alone("sink", &text.replace("return v0", "return v2"));
}

#[test]
fn an_array_has_one_address_in_a_loop_without_safepoints() {
    let text = "
        b0(v0: ref):
          jump b1(0)
        b1(v1: int):
          store i32 element object+12*4 v0, v1, v1
          v2: int = add v1, 1
          branch lt v2, 100, b2, b3
        b2:
          jump b1(v2)
        b3:
          return";
    check(
        "array-addresses",
        text,
        expect![[r#"
        b0(v0: ref):
          v1: long = address_of u8 any object+0 v0
          jump b1(0)
        b1(v2: int):
          store i32 element raw+12*4 v1, v2, v2
          v3: int = add v2, 1
          branch lt v3, 100, b2, b3
        b2:
          jump b1(v3)
        b3:
          return
    "#]],
    );
    leaves_alone("array-addresses", &text.replace("jump b1(v2)", "poll @1:2\njump b1(v2)"));
}

#[test]
fn a_check_makes_no_exception_that_nothing_uses() {
    let text = "
        b0(v0: int):
          zero_check v0 @1:0
          catch b1, b2
        b1:
          return 1
        b2:
          v1: ref = caught
          return 2";
    check(
        "lower",
        text,
        expect![[r#"
        b0(v0: int):
          branch eq v0, 0, b1, b2 0.0001
        b1:
          return 2
        b2:
          return 1
    "#]],
    );
    assert!(
        transform("lower", hot(&text.replace("return 2", "keep_alive v1\nreturn 2"))).contains("ThrowDivisionByZero")
    );
}

#[test]
fn a_rare_back_edge_makes_an_outer_loop() {
    let text = "
        b0(v0: int, v1: int):
          jump b1(v0, v1)
        b1(v2: int, v3: int):
          poll @1:2
          branch lt v3, 100, b2, b3 0.99
        b2:
          v4: int = add v3, 1
          jump b1(v2, v4)
        b3:
          v5: int = add v2, 1
          jump b1(v5, 0)";
    check(
        "nest",
        text,
        expect![[r#"
        b0(v0: int, v1: int):
          jump b1(v0, v1)
        b1(v2: int, v3: int):
          poll @1:2
          jump b2(v3)
        b2(v4: int):
          poll @1:2
          branch lt v4, 100, b3, b4 0.99
        b3:
          v5: int = add v4, 1
          jump b2(v5)
        b4:
          v6: int = add v2, 1
          jump b1(v6, 0)
    "#]],
    );
    leaves_alone("nest", &text.replace("0.99", "0.5"));
}

#[test]
fn a_value_is_sunk_into_the_jumps_to_a_shared_deoptimization() {
    let text = "
        b0(v0: int):
          v1: int = and v0, 3
          v2: int = and v0, 5
          branch eq v0, 7, b1, b2
        b1:
          jump b5(v1)
        b2:
          branch eq v0, 9, b3, b4
        b3:
          jump b5(v2)
        b4:
          return v0
        b5(v3: int):
          runtime Deoptimize @1:4{v3; ; }
          unreachable";
    check(
        "sink",
        text,
        expect![[r#"
        b0(v0: int):
          branch eq v0, 7, b1, b2
        b1:
          v1: int = and v0, 3
          jump b4(v1)
        b2:
          branch eq v0, 9, b3, b5
        b3:
          v2: int = and v0, 5
          jump b4(v2)
        b4(v3: int):
          runtime Deoptimize @1:4{v3; ; }
          unreachable
        b5:
          return v0
    "#]],
    );
}

#[test]
fn what_follows_a_long_loop_is_not_rare() {
    let text = "
        b0(v0: int):
          jump b1(0)
        b1(v1: int):
          branch lt v1, v0, b2, b3 0.9999
        b2:
          v2: int = add v1, 1
          jump b1(v2)
        b3:
          return v1";
    assert!(transform("rare-paths", hot(text)).contains("b2, b3 0.984375"));
    leaves_alone("rare-paths", &text.replace("return v1", "runtime Deoptimize @1:4{v1; ; }\nunreachable"));
}

#[test]
fn a_loop_on_a_rare_path_is_laid_out_apart_from_its_deoptimization() {
    let text = "
        b0(v0: int):
          branch eq v0, 0, b1, b6 0.002
        b1:
          jump b2(0)
        b2(v1: int):
          branch eq v1, v0, b3, b4 0.0001
        b3:
          runtime Deoptimize @1:4{v1; ; }
          unreachable
        b4:
          v2: int = add v1, 1
          branch lt v2, 100, b5, b7 0.9
        b5:
          jump b2(v2)
        b6:
          return 0
        b7:
          return 1";
    check(
        "layout",
        text,
        expect![[r#"
        b0(v0: int):
          branch eq v0, 0, b2, b1 0.002
        b1:
          return 0
        b2:
          jump b3(0)
        b3(v1: int):
          branch eq v1, v0, b7, b4 0.0001
        b4:
          v2: int = add v1, 1
          branch lt v2, 100, b5, b6 0.9
        b5:
          jump b3(v2)
        b6:
          return 1
        b7:
          runtime Deoptimize @1:4{v1; ; }
          unreachable
    "#]],
    );
}

#[test]
fn a_loop_gets_a_copy_for_each_side_of_an_invariant_branch() {
    let text = "
        b0(v0: int, v1: int):
          jump b1(0)
        b1(v2: int):
          branch lt v2, v0, b2, b6 0.99
        b2:
          branch eq v1, 0, b3, b4
        b3:
          store i32 internal thread+8 v2
          jump b5
        b4:
          store i32 internal thread+12 v2
          jump b5
        b5:
          v3: int = add v2, 1
          jump b1(v3)
        b6:
          return";
    check(
        "unswitch",
        text,
        expect![[r#"
        b0(v0: int, v1: int):
          branch eq v1, 0, b1, b5
        b1:
          jump b2(0)
        b2(v2: int):
          branch lt v2, v0, b3, b4 0.99
        b3:
          store i32 internal thread+8 v2
          v3: int = add v2, 1
          jump b2(v3)
        b4:
          jump b9
        b5:
          jump b6(0)
        b6(v4: int):
          branch lt v4, v0, b7, b8 0.99
        b7:
          store i32 internal thread+12 v4
          v5: int = add v4, 1
          jump b6(v5)
        b8:
          jump b9
        b9:
          return
    "#]],
    );
    leaves_alone("unswitch", &text.replace("eq v1, 0", "eq v2, 7"));
}

#[test]
fn a_check_that_some_iterations_run_becomes_a_guard_before_the_loop() {
    let text = "
        b0(v0: int, v1: int):
          jump b1(0)
        b1(v2: int):
          poll @1:2{v0, v1, v2; ; }
          branch lt v2, v0, b2, b6 0.99
        b2:
          branch nobits v2, 1, b3, b4
        b3:
          zero_check v1 @1:9
          store i32 internal thread+8 v2
          jump b5
        b4:
          jump b5
        b5:
          v3: int = add v2, 1
          jump b1(v3)
        b6:
          return";
    let speculative = |text: &str| {
        let mut graph = hot(text);
        graph.can_be_invalidated = true;
        graph
    };
    expect![[r#"
        b0(v0: int, v1: int):
          branch eq v1, 0, b1, b2 0.0001
        b1:
          runtime Deoptimize @1:2{v0, v1, 0; ; }
          unreachable
        b2:
          jump b3(0)
        b3(v2: int):
          poll @1:2{v0, v1, v2; ; }
          branch lt v2, v0, b4, b8 0.99
        b4:
          branch nobits v2, 1, b5, b6
        b5:
          store i32 internal thread+8 v2
          jump b7
        b6:
          jump b7
        b7:
          v3: int = add v2, 1
          jump b3(v3)
        b8:
          return
    "#]]
    .assert_eq(&transform("predicate", speculative(text)));
    // The branch may be what keeps the divisor from being zero.
    is_left_alone("predicate", speculative(&text.replace("nobits v2, 1", "gt v0, v1")));
    leaves_alone("predicate", text);
}

#[test]
fn a_field_is_carried_round_a_loop_unless_another_object_may_share_it() {
    let text = "
        b0(v0: ref[nonnull], v1: ref[nonnull]):
          jump b1
        b1:
          v2: int = load i32 field object+12 v0
          v3: int = add v2, 1
          store i32 field object+12 v0, v3
          branch lt v3, 100, b2, b3 0.99
        b2:
          jump b1
        b3:
          return";
    check(
        "peel",
        text,
        expect![[r#"
        b0(v0: ref[nonnull], v1: ref[nonnull]):
          v2: int = load i32 field object+12 v0
          v3: int = add v2, 1
          store i32 field object+12 v0, v3
          branch lt v3, 100, b1, b5 0.99
        b1:
          jump b2(v3)
        b2(v4: int):
          v5: int = add v4, 1
          store i32 field object+12 v0, v5
          branch lt v5, 100, b3, b4 0.99
        b3:
          jump b2(v5)
        b4:
          jump b6
        b5:
          jump b6
        b6:
          return
    "#]],
    );
    leaves_alone("peel", &text.replace("b2:", "b2:\nstore i32 field object+12 v1, 0"));
}

#[test]
fn a_store_spares_the_fields_of_other_classes_at_its_offset() {
    let loads_left = |owners: [u16; 3]| {
        let mut graph = hot("
            b0(v0: ref[nonnull], v1: ref[nonnull]):
              v2: int = load i32 field object+12 v0
              store i32 field object+12 v1, v2
              v3: int = load i32 field object+12 v0
              jump b1
            b1:
              return v3");
        for (node, owner) in graph[ir::Graph::ENTRY].nodes.clone().into_iter().zip(owners) {
            let (ir::Op::Load(access) | ir::Op::Store(access)) = &mut graph[node].op else { unreachable!() };
            access.owner = owner.try_into().ok();
        }
        transform("optimize", graph).matches("load").count()
    };
    assert_eq!([[1, 2, 1], [1, 1, 1], [1, 0, 1], [0, 2, 0]].map(loads_left), [1, 2, 2, 2]);
}
