//! What leaves a loop by hoisting and by peeling, and what must stay.

use expect_test::expect;
use goblet_compiler::cfg::Cfg;
use goblet_compiler::ir::{self, Graph};
use goblet_compiler::run_pass;

use crate::model::Model;

/// `Point` has the `int`s `x` at offset 16 and `y` at 24.
const CLASSES: [(&str, &str); 2] = [("POINT", "java/awt/Point"), ("INTS", "[I")];

/// A counted loop with these lines in its header and in its body.
fn counted(header: &str, body: &str) -> String {
    format!(
        "b0(vp: ref[POINT nonnull], vq: ref[POINT], vo: ref[nonnull], va: ref[INTS], vn: int, vd: int[1 9]):
           jump b1(0)
         b1(vi: int):
           poll @1:0
           {header}
           branch lt vi, vn, b2, b3 0.9
         b2:
           {body}
           vnext: int = add vi, 1
           jump b1(vnext)
         b3:
           return vi"
    )
}

fn after(passes: &[&str], is_hot: bool, text: &str) -> Graph {
    let model = Model::default();
    let link = |name: &str| format!("class#{}", model.load(name.as_bytes()).unwrap().0);
    let mut graph =
        ir::parse(&CLASSES.iter().fold(text.to_owned(), |text, it| text.replace(it.0, &link(it.1)))).unwrap();
    graph.is_hot = is_hot;
    for pass in passes {
        assert!(run_pass(pass, &mut graph, &model));
        ir::verify(&graph, false).unwrap_or_else(|fault| panic!("{fault}\n{graph}"));
    }
    graph
}

/// The operations that are in so many loops, without those that each test has.
fn at_depth(graph: &Graph, depth: usize) -> String {
    let cfg = Cfg::new(graph);
    let nodes = cfg.order.iter().filter(|&&it| cfg.loops_of(it).count() == depth).flat_map(|&it| &graph[it].nodes);
    let names = nodes.map(|&node| graph[node].op.to_string().split(' ').next().unwrap().to_owned());
    names.filter(|name| !["poll", "add", "keep_alive"].contains(&name.as_str())).collect::<Vec<_>>().join(" ")
}

/// What is hoisted from a loop in code that is not hot.
fn hoisted(header: &str, body: &str) -> String {
    let graph = after(&["hoist"], false, &counted(header, body));
    let names = graph[Graph::ENTRY].nodes.iter().map(|&node| graph[node].op.to_string());
    names.map(|name| name.split(' ').next().unwrap().to_owned()).collect::<Vec<_>>().join(" ")
}

const LENGTH: &str = "null_check va @1:1\n vl: int = load i32 immutable object+8 va\n keep_alive vl";
const X: &str = "vx: int = load i32 field object+16 vp\n keep_alive vx";

#[test]
fn invariants_are_computed_in_front_of_their_loop() {
    let header = "null_check va @1:1\n vl: int[0 2147483647] = load i32 immutable object+8 va";
    let body = "vx: int = load i32 field object+16 vp\n vy: int = mul vx, vl\n store i32 field object+24 vp, vy";
    expect![[r#"
        b0(v0: ref[class#4 nonnull], v1: ref[class#4], v2: ref[nonnull], v3: ref[class#5], v4: int, v5: int[1 9]):
          null_check v3 @1:1
          v6: int[0 2147483647] = load i32 immutable object+8 v3
          v7: int = load i32 field object+16 v0
          v8: int = mul v6, v7
          jump b1(0)
        b1(v9: int):
          poll @1:0
          branch lt v9, v4, b2, b3 0.9
        b2:
          store i32 field object+24 v0, v8
          v10: int = add v9, 1
          jump b1(v10)
        b3:
          return v9
    "#]]
    .assert_eq(&after(&["hoist"], false, &counted(header, body)).to_string());
}

#[test]
fn a_check_is_hoisted_only_if_it_would_run_first_anyway() {
    assert_eq!(hoisted(LENGTH, ""), "null_check load");
    assert_eq!(hoisted(&format!("zero_check vn @1:0\n{LENGTH}"), ""), "zero_check null_check load");
    // The loop may not reach its body.
    assert_eq!(hoisted("", LENGTH), "");
    for earlier in ["store i32 field object+24 vp, vi", "zero_check vi @1:0", "initialize POINT @1:0"] {
        assert_eq!(hoisted(&format!("{earlier}\n{LENGTH}"), ""), "", "{earlier}");
    }
    assert_eq!(hoisted("null_check va @1:1\n catch b4, b5\n b5:\n ve: ref = caught\n return 0\n b4:", ""), "");
    assert_eq!(hoisted("null_check va @1:1{vi; ; }", ""), "");
}

#[test]
fn a_speculated_load_needs_an_object_that_has_the_field() {
    assert_eq!(hoisted("", X), "load");
    // These may be null, or of another class, wherever the loop does not run.
    assert_eq!(hoisted("", &X.replace("vp", "vq")), "");
    assert_eq!(hoisted("", &X.replace("vp", "vo")), "");
    assert_eq!(hoisted("", "vl: int = load i32 immutable object+8 vo\n keep_alive vl"), "");
    assert_eq!(hoisted("", "vx: ref = load ref field object+16 vp\n keep_alive vx"), "");
    assert_eq!(hoisted("", &X.replace("+16", "+32")), "");
    // Nothing proves that the index is in bounds.
    assert_eq!(hoisted(LENGTH, "vx: int = load i32 element object+12*4 va, vn\n keep_alive vx"), "null_check load");
    assert_eq!(hoisted("null_check vq @1:1", &X.replace("vp", "vq")), "null_check load");
}

#[test]
fn a_speculated_division_needs_a_divisor_that_is_not_zero() {
    assert_eq!(hoisted("", "vx: int = div 100, vd\n keep_alive vx"), "div");
    assert_eq!(hoisted("", "vx: int = div 100, vn\n keep_alive vx"), "");
}

#[test]
fn a_speculated_value_loses_the_stamp_that_a_branch_gave_it() {
    let graph = after(&["hoist"], false, &counted("", "vx: int[0 1073741823] = shr vn, 1\n keep_alive vx"));
    assert_eq!(graph[graph[Graph::ENTRY].nodes[0]].stamp, ir::Stamp::between(-1 << 30, (1 << 30) - 1));
}

#[test]
fn a_load_stays_if_the_loop_may_write_what_it_reads() {
    assert_eq!(hoisted("", &format!("{X}\n store i32 field object+24 vo, vi")), "load");
    for write in ["store i32 field object+16 vo, vi", "store i32 any object+24 vo, vi", "call method#1 @1:1", "pause"] {
        assert_eq!(hoisted(X, write), "", "{write}");
    }
}

#[test]
fn a_load_that_must_see_other_threads_stays_in_every_loop() {
    let passes = ["optimize", "hoist", "peel", "closed-form", "unroll", "lower", "dead-code"];
    let loads_in_loops = |kind: &str, in_header: bool, is_hot: bool| {
        let load = X.replace("i32 field", kind).replace("keep_alive", "store i32 internal thread+8");
        let graph = after(&passes, is_hot, &if in_header { counted(&load, "") } else { counted("", &load) });
        let operations = at_depth(&graph, 1);
        (operations.matches("load").count(), operations.matches("store").count())
    };
    for (in_header, is_hot) in [(false, false), (false, true), (true, false), (true, true)] {
        assert_eq!(loads_in_loops("i32 field", in_header, is_hot).0, 0);
        for kind in ["opaque i32 field", "acquire i32 field", "volatile i32 field", "opaque i32 final", "i32 internal"]
        {
            let (loads, iterations) = loads_in_loops(kind, in_header, is_hot);
            assert!(loads == iterations && loads > 0, "{kind}");
        }
    }
}

#[test]
fn only_costly_nodes_leave_a_loop_that_has_no_register_for_them() {
    let products = |count| (0..count).map(|it| format!("v{it}: int = mul vn, {}\n keep_alive v{it}\n", 2 * it + 3));
    let quotient = "vx: int = xor vn, 5\n vy: int = div vx, vd\n keep_alive vy";
    // The counter, the bound and the divisor have three of the ten.
    assert_eq!(hoisted("", &(products(20).collect::<String>() + quotient)), "mul ".repeat(7) + "xor div");
    assert_eq!(hoisted("", &(products(1).collect::<String>() + "call method#1 @1:1\n" + quotient)), "xor div");
}

#[test]
fn a_node_leaves_as_many_loops_as_it_can() {
    let inner = "
          jump b4(0)
        b4(vj: int):
          vx: int = load i32 field object+16 vp
          null_check va @1:1
          vy: int = mul vx, vi
          vz: int = xor vy, vj
          keep_alive vz
          vj1: int = add vj, 1
          branch lt vj1, vn, b5, b6 0.9
        b5:
          jump b4(vj1)
        b6:";
    let graph = after(&["hoist"], false, &counted("", inner));
    assert_eq!([0, 1, 2].map(|depth| at_depth(&graph, depth)), ["load", "null_check mul", "xor"]);
}

#[test]
fn a_loop_is_peeled_only_for_what_hoisting_leaves() {
    let check = |header: &str, body: &str| {
        let hoisted = after(&["hoist"], true, &counted(header, body));
        let peeled = after(&["hoist", "peel"], true, &counted(header, body));
        assert_eq!(at_depth(&peeled, 1), "");
        peeled.layout.len() > hoisted.layout.len()
    };
    assert!(!check(LENGTH, X));
    assert!(check(X, LENGTH));
    assert!(check("", "branch eq vd, 3, b4, b5 0.999\n b5:\n runtime Deoptimize @1:1{vi; ; }\n unreachable\n b4:"));
}
