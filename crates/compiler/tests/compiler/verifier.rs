//! The rules that passes rely on, each with a graph that breaks it.

use goblet_compiler::ir;

#[track_caller]
fn refuses(text: &str, fault: &str) {
    assert_eq!(ir::verify(&ir::parse(text).unwrap(), false), Err(fault.to_owned()));
}

#[track_caller]
fn accepts(text: &str) {
    assert_eq!(ir::verify(&ir::parse(text).unwrap(), false), Ok(()));
}

#[test]
fn an_address_dies_before_the_next_safepoint() {
    let text = "
        b0(v0: ref, v1: int):
          v2: long = address_of i8 element object+12 v0
          v3: long = add v2, 4L
          bounds_check 0, v1 @1:0
          jump b1(v3)
        b1(v4: long):
          HERE
          runtime CopyBytes v4, v4, 1L
          return";
    accepts(&text.replace("HERE", ""));
    let rule = "a raw address is live across this safepoint";
    refuses(&text.replace("HERE", "v5: ref = new class#2 @1:1"), &format!("b1, node 1 (`new class#2`): {rule}"));
    refuses(&text.replace("HERE", "poll @1:1"), &format!("b1, node 1 (`poll`): {rule}"));
}

#[test]
fn an_address_does_not_go_round_a_loop_that_polls() {
    let text = "
        b0(v0: ref):
          v1: long = address_of i8 element object+12 v0
          jump b1
        b1:
          store i8 bytes raw+0 v1, 0
          poll @1:1
          jump b1";
    refuses(text, "b1, node 2 (`poll`): a raw address is live across this safepoint");
    accepts(&text.replace("poll @1:1", ""));
}

#[test]
fn a_new_object_gets_its_type_before_the_next_safepoint() {
    let text = "
        b0(v0: int):
          store i32 immutable object+0 v0, class#2
          poll @1:1
          v1: ref = bitcast v0
          return v1";
    refuses(text, "b0, node 2 (`poll`): a raw address is live across this safepoint");
}

const NESTED: &str = "
    b0(v0: ref, v1: ref, v2: int):
      monitor_enter v0 @1:0
      monitor_enter v1 @1:1
      branch eq v2, 0, b1, b2
    b1:
      runtime Deoptimize @1:2{; ; v0, v1}
      unreachable
    b2:
      monitor_exit v1 @1:3
      monitor_exit v0 @1:4
      return";

#[test]
fn monitors_nest() {
    accepts(NESTED);
    refuses(&NESTED.replace("monitor_exit v1", "monitor_exit v0"), "b2, node 1 (`monitor_exit`): monitors must nest");
    refuses(&NESTED.replace("monitor_exit v0 @1:4", ""), "the exit of b2: a monitor is still held");
    refuses(
        &NESTED.replace("monitor_exit v0", "null_check v1"),
        "b2, node 2 (`null_check`): an exception would unwind the frame with a monitor held",
    );
}

#[test]
fn a_state_lists_the_monitors_in_their_order() {
    let fault = "b1, node 1 (`runtime Deoptimize`): the state must list the monitors that are held, in their order";
    refuses(&NESTED.replace("; v0, v1}", "; v1, v0}"), fault);
    refuses(&NESTED.replace("; v0, v1}", "; v0}"), fault);
}
