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

const CACHED_OR_NEW: &str = "
    b0(v0: int, v1: ref[class#2 exact nonnull]):
      branch lt v0, 128, b1, b2
    b1:
      jump b3(v1)
    b2:
      v2: ref = new class#2 @1:0
      store i32 final object+8 v2, v0
      jump b3(v2)
    b3(v3: ref[class#2 exact nonnull]):
      v4: int = load i32 final object+8 v3
      return v4";

#[test]
fn a_new_object_that_merges_with_an_old_one_is_not_allocated() {
    check(
        "escape",
        CACHED_OR_NEW,
        expect![[r#"
        b0(v0: int, v1: ref[class#2 exact nonnull]):
          branch lt v0, 128, b1, b2
        b1:
          v2: int = load i32 final object+8 v1
          jump b3(v2)
        b2:
          jump b3(v0)
        b3(v3: int):
          return v3
    "#]],
    );
    leaves_alone("escape", &CACHED_OR_NEW.replace("final", "field"));
    leaves_alone("escape", &CACHED_OR_NEW.replace("return v4", "call method#1 v3 @1:9\nreturn v4"));
}

#[test]
fn a_private_object_is_locked_only_for_the_interpreter() {
    let text = "
        b0(v0: int, v1: ref):
          v2: ref = new class#2 @1:0
          monitor_enter v2 @1:1
          branch eq v0, 7, b2, b1
        b1:
          runtime Deoptimize @1:4{v2; ; v2}
          unreachable
        b2:
          monitor_exit v2 @1:5
          return";
    check(
        "private-locks",
        text,
        expect![[r#"
        b0(v0: int, v1: ref):
          v2: ref = new class#2 @1:0
          branch eq v0, 7, b1, b2
        b1:
          return
        b2:
          monitor_enter v2 @1:0
          runtime Deoptimize @1:4{v2; ; v2}
          unreachable
    "#]],
    );
    leaves_alone("private-locks", &text.replace("monitor_exit", "store ref field object+8 v1, v2\nmonitor_exit"));
}

#[test]
fn a_private_monitor_stays_if_the_interpreter_would_find_it_below_a_shared_one() {
    let text = "
        b0(v0: int, v1: ref):
          v2: ref = new class#2 @1:0
          monitor_enter OUTER @1:1
          monitor_enter INNER @1:2
          branch eq v0, 7, b2, b1
        b1:
          runtime Deoptimize @1:4{; ; OUTER, INNER}
          unreachable
        b2:
          monitor_exit INNER @1:5
          monitor_exit OUTER @1:6
          return";
    leaves_alone("private-locks", &text.replace("OUTER", "v2").replace("INNER", "v1"));
    check(
        "private-locks",
        &text.replace("OUTER", "v1").replace("INNER", "v2"),
        expect![[r#"
        b0(v0: int, v1: ref):
          v2: ref = new class#2 @1:0
          monitor_enter v1 @1:1
          branch eq v0, 7, b1, b2
        b1:
          monitor_exit v1 @1:6
          return
        b2:
          monitor_enter v2 @1:0
          runtime Deoptimize @1:4{; ; v1, v2}
          unreachable
    "#]],
    );
}

#[test]
fn an_allocation_on_the_way_to_the_interpreter_releases_the_monitors_if_it_fails() {
    let text = "
        b0(v0: ref):
          monitor_enter v0 @1:1
          v1: ref = new class#2 @1:0
          runtime Deoptimize @1:4{v1; ; v0}
          unreachable";
    check(
        "unlock",
        text,
        expect![[r#"
        b0(v0: ref):
          monitor_enter v0 @1:1
          v1: ref = new class#2 @1:0
          catch b1, b2
        b1:
          runtime Deoptimize @1:4{v1; ; v0}
          unreachable
        b2:
          v2: ref = caught
          runtime UnlockAndThrow v2, 1 @1:0
          unreachable
    "#]],
    );
    leaves_alone("unlock", &text.replace("monitor_enter v0 @1:1", "").replace("; v0}", "; }"));
}

#[test]
fn an_allocation_does_not_move_to_where_it_may_pass_a_finally_by() {
    let text = "
        b0(v0: int, v1: ref):
          v2: ref = new class#2 @1:0
          branch eq v0, 7, b1, b2 0.1
        b1:
          store ref field object+8 v1, v2
          return
        b2:
          return";
    let in_try = |text: &str| {
        let mut graph = hot(text);
        graph.has_try_blocks = true;
        graph
    };
    is_left_alone("escape", in_try(text));
    // A call without a handler shows that no `try` is around it.
    let moved = transform("escape", in_try(&text.replace("store ref field object+8 v1, v2", "call method#1 v2 @1:1")));
    expect![[r#"
        b0(v0: int, v1: ref):
          branch eq v0, 7, b1, b2 0.1
        b1:
          v2: ref = new class#2 @1:0
          call method#1 v2 @1:1
          return
        b2:
          return
    "#]]
    .assert_eq(&moved);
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
