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
