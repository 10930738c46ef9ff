//! Partial escape analysis over the text form. Class 2 is `Number`, whose instances have fields from offset 8 on.

use expect_test::{Expect, expect};
use goblet_compiler::ir;

use crate::passes::{is_left_alone, transform};

fn plain(text: &str) -> ir::Graph {
    ir::parse(text).unwrap()
}

fn hot(text: &str) -> ir::Graph {
    let mut graph = plain(text);
    graph.is_hot = true;
    graph
}

fn in_try(text: &str) -> ir::Graph {
    let mut graph = plain(text);
    graph.has_try_blocks = true;
    graph
}

fn check(graph: ir::Graph, expected: Expect) {
    expected.assert_eq(&transform("escape", graph));
}

fn leaves_alone(graph: ir::Graph) {
    is_left_alone("escape", graph);
}

const COUNTER: &str = "
    b0(v0: int):
      v1: ref = new class#2 @1:0
      jump b1
    b1:
      v2: int = load i32 field object+8 v1
      v3: int = add v2, v0
      store i32 field object+8 v1, v3
      branch lt v3, 100, b2, b3 0.9
    b2:
      jump b1
    b3:
      branch eq v3, 100, b4, b5 0.01
    b4:
      runtime Deoptimize @1:9{v1, v0; ; }
      unreachable
    b5:
      v4: int = load i32 field object+8 v1
      return v4";

#[test]
fn a_state_describes_an_object_and_does_not_make_it_escape() {
    check(
        plain(COUNTER),
        expect![[r#"
        b0(v0: int):
          jump b1(0)
        b1(v1: int):
          v2: int = add v0, v1
          branch lt v2, 100, b2, b3 0.9
        b2:
          jump b1(v2)
        b3:
          branch eq v2, 100, b4, b5 0.01
        b4:
          runtime Deoptimize @1:9{virtual#1, v0; ; } where virtual#1 = class#2 (+8 v2)
          unreachable
        b5:
          return v2
    "#]],
    );
    leaves_alone(plain(&COUNTER.replace("return v4", "return v1")));
}

#[test]
fn an_object_is_materialized_where_it_escapes_with_all_that_it_refers_to() {
    let text = "
        b0(v0: int):
          v1: ref = new class#2 @1:0
          v2: ref = new class#2 @1:1
          store i32 field object+8 v1, v0
          store ref field object+12 v1, v2
          store ref field object+12 v2, v1
          publish v1
          branch eq v0, 7, b1, b2 0.1
        b1:
          call method#1 v1 @1:2{v2; ; }
          return
        b2:
          return";
    check(
        plain(text),
        expect![[r#"
        b0(v0: int):
          branch eq v0, 7, b1, b2 0.1
        b1:
          v1: ref = new class#2 @1:0
          store i32 field object+8 v1, v0
          v2: ref = new class#2 @1:1
          store ref field object+12 v2, v1
          publish v2
          store ref field object+12 v1, v2
          publish v1
          call method#1 v1 @1:2{virtual#2; ; } where virtual#2 = v2
          return
        b2:
          return
    "#]],
    );
    // It would be materialized on both edges to the merge.
    let used_later = "jump b3\nb2:\njump b3\nb3:\nstore i32 field object+8 v1, 1\nreturn";
    leaves_alone(plain(&text.replace("return\n        b2:\n          return", used_later)));
}

#[test]
fn an_address_is_taken_after_an_allocation_that_has_moved() {
    let text = "
        b0(v0: ref, v1: int):
          v2: ref = new_array class#0, 4 @1:0
          branch eq v1, 0, b1, b2 0.1
        b1:
          v3: long = address_of i8 element object+12 v0
          v4: long = address_of i8 element object+12 v2
          runtime CopyBytes v3, v4, v1
          return
        b2:
          return";
    check(
        plain(text),
        expect![[r#"
        b0(v0: ref, v1: int):
          branch eq v1, 0, b1, b2 0.1
        b1:
          v2: ref = new_array class#0, 4 @1:0
          v3: long = address_of i8 element object+12 v2
          v4: long = address_of i8 element object+12 v0
          runtime CopyBytes v4, v3, v1
          return
        b2:
          return
    "#]],
    );
}

#[test]
fn what_is_read_from_a_virtual_object_is_freed_in_the_next_round() {
    let text = "
        b0(v0: int):
          v1: ref = new class#2 @1:0
          store i8 field object+8 v1, v0
          v2: ref = new class#2 @1:1
          store ref field object+12 v2, v1
          v3: ref = load ref field object+12 v2
          v4: int = load i8 field object+8 v3
          call method#1 @1:2{v2; ; }
          return v4";
    check(
        plain(text),
        expect![[r#"
        b0(v0: int):
          v1: int = sext8 v0
          call method#1 @1:2{virtual#3; ; } where virtual#3 = class#2 (+12 virtual#9) where virtual#9 = class#2 (+8 v1)
          return v1
    "#]],
    );
}

#[test]
fn a_field_that_the_collector_changes_needs_a_real_object() {
    leaves_alone(plain("b0(v0: ref):\n v1: ref = new class#2 @1:0\n store ref internal object+8 v1, v0\n return"));
}

const ACCUMULATOR: &str = "
    b0(v0: int):
      v1: ref = new class#2 @1:0
      jump b1(v1)
    b1(v2: ref):
      v3: int = load i32 field object+8 v2
      branch lt v3, 100, b2, b3 0.9
    b2:
      v4: int = add v3, v0
      v5: ref = new class#2 @1:1
      store i32 field object+8 v5, v4
      jump b1(v5)
    b3:
      return v3";

#[test]
fn objects_merge_into_one_unless_one_has_an_alias() {
    check(
        plain(ACCUMULATOR),
        expect![[r#"
        b0(v0: int):
          jump b1(0)
        b1(v1: int):
          branch lt v1, 100, b2, b3 0.9
        b2:
          v2: int = add v0, v1
          jump b1(v2)
        b3:
          return v1
    "#]],
    );
    leaves_alone(plain(&ACCUMULATOR.replace("return v3", "v6: int = load i32 field object+8 v1\nreturn v6")));
}

#[test]
fn an_alias_counts_even_where_the_merge_does_not_dominate_it() {
    let text = "
        b0(v0: int, vn: int):
          v1: ref = new class#2 @1:0
          branch eq v0, 0, b1, b5 0.9
        b1:
          branch eq vn, 0, b2, b3
        b2:
          jump b4(v1)
        b3:
          v2: ref = new class#2 @1:1
          jump b4(v2)
        b4(v3: ref):
          store i32 field object+8 v3, 5
          jump b6
        b5:
          jump b6
        b6:
          v4: int = load i32 field object+8 v1
          return v4";
    leaves_alone(plain(text));
}

#[test]
fn an_object_stays_virtual_in_a_cycle_with_two_entries() {
    let text = "
        b0(v0: int):
          v1: ref = new class#2 @1:0
          branch eq v0, 0, b1, b2
        b1:
          jump b3
        b2:
          jump b4
        b3:
          store i32 field object+8 v1, v0
          jump b4
        b4:
          v2: int = load i32 field object+8 v1
          branch eq v2, 7, b5, b6
        b5:
          jump b3
        b6:
          return v2";
    check(
        plain(text),
        expect![[r#"
        b0(v0: int):
          branch eq v0, 0, b1, b2
        b1:
          jump b5
        b2:
          jump b3(0)
        b3(v1: int):
          branch eq v1, 7, b4, b6
        b4:
          jump b5
        b5:
          jump b3(v0)
        b6:
          return v1
    "#]],
    );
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
      call method#1 @1:5{v3; ; }
      branch eq v4, 7, b4, b5 0.01
    b4:
      call method#1 v3 @1:9
      return 0
    b5:
      return v4";

#[test]
fn a_new_object_that_merges_with_an_old_one_is_allocated_only_where_it_escapes() {
    check(
        hot(CACHED_OR_NEW),
        expect![[r#"
        b0(v0: int, v1: ref[class#2 exact nonnull]):
          branch lt v0, 128, b1, b2
        b1:
          v2: int = load i32 final object+8 v1
          jump b3(v1, v2)
        b2:
          jump b3(null, v0)
        b3(v3: ref[class#2 exact], v4: int):
          call method#1 @1:5{virtual#5; ; } where virtual#5 = mixed class#2 (+0 v3, +8 v4)
          branch eq v4, 7, b4, b8 0.01
        b4:
          branch ne v3, null, b5, b6
        b5:
          jump b7(v3)
        b6:
          v5: ref = new class#2 @1:0
          store i32 final object+8 v5, v4
          publish v5
          jump b7(v5)
        b7(v6: ref[class#2 exact nonnull]):
          call method#1 v6 @1:9
          return 0
        b8:
          return v4
    "#]],
    );
    leaves_alone(hot(&CACHED_OR_NEW.replace("final", "field")));
    leaves_alone(hot(&CACHED_OR_NEW.replace("branch eq v4, 7", "branch eq v3, v1")));
    leaves_alone(hot(&CACHED_OR_NEW.replace("v4: int =", "store i32 final object+8 v1, 3\nv4: int =")));
}

const NESTED_LOCKS: &str = "
    b0(v0: int, v1: ref):
      v2: ref = ALLOCATION @1:0
      monitor_enter v2 @1:1
      monitor_enter v1 @1:2
      branch eq v0, 7, b1, b2 0.01
    b1:
      runtime Deoptimize @1:4{; ; v2, v1}
      unreachable
    b2:
      monitor_exit v1 @1:5
      monitor_exit v2 @1:6
      return";

#[test]
fn an_elided_lock_keeps_its_place_in_a_state() {
    check(
        plain(&NESTED_LOCKS.replace("ALLOCATION", "new class#2")),
        expect![[r#"
        b0(v0: int, v1: ref):
          monitor_enter v1 @1:2
          branch eq v0, 7, b1, b2 0.01
        b1:
          runtime Deoptimize @1:4{; ; virtual#2, v1} where virtual#2 = class#2 ()
          unreachable
        b2:
          monitor_exit v1 @1:5
          return
    "#]],
    );
}

#[test]
fn a_real_object_that_no_other_thread_sees_is_not_locked() {
    let text = NESTED_LOCKS.replace("ALLOCATION", "new_array class#0, v0");
    check(
        hot(&text),
        expect![[r#"
        b0(v0: int, v1: ref):
          v2: ref = new_array class#0, v0 @1:0
          monitor_enter v1 @1:2
          branch eq v0, 7, b1, b2 0.01
        b1:
          runtime Deoptimize @1:4{; ; virtual#2, v1} where virtual#2 = v2
          unreachable
        b2:
          monitor_exit v1 @1:5
          return
    "#]],
    );
    leaves_alone(hot(&text.replace("monitor_exit v1", "store ref field object+8 v1, v2\nmonitor_exit v1")));
}

#[test]
fn an_object_that_escapes_while_it_is_locked_is_left_alone() {
    let text = NESTED_LOCKS.replace("ALLOCATION", "new class#2");
    leaves_alone(hot(&text.replace("runtime Deoptimize", "store ref field object+8 v1, v2\nruntime Deoptimize")));
}

#[test]
fn a_lock_that_is_taken_after_materializing_is_real() {
    let text = "
        b0(v0: int):
          v1: ref = new class#2 @1:0
          monitor_enter v1 @1:1
          monitor_exit v1 @1:2
          branch eq v0, 7, b1, b2 0.01
        b1:
          call method#1 v1 @1:3
          monitor_enter v1 @1:4
          runtime Deoptimize @1:5{v1; ; v1}
          unreachable
        b2:
          return";
    check(
        plain(text),
        expect![[r#"
        b0(v0: int):
          branch eq v0, 7, b1, b2 0.01
        b1:
          v1: ref = new class#2 @1:0
          call method#1 v1 @1:3
          monitor_enter v1 @1:4
          runtime Deoptimize @1:5{v1; ; v1}
          unreachable
        b2:
          return
    "#]],
    );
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
    leaves_alone(in_try(text));
    // A call without a handler shows that no `try` is around it.
    check(
        in_try(&text.replace("store ref field object+8 v1, v2", "call method#1 v2 @1:1")),
        expect![[r#"
        b0(v0: int, v1: ref):
          branch eq v0, 7, b1, b2 0.1
        b1:
          v2: ref = new class#2 @1:0
          call method#1 v2 @1:1
          return
        b2:
          return
    "#]],
    );
}
