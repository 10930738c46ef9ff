//! The whole pipeline, on the methods of `Sample.java`.

use std::process::Command;
use std::sync::LazyLock;

use expect_test::{Expect, expect};
use goblet_compiler::vm::Vm;
use goblet_compiler::{Cache, Compiled, Options, compile};

use crate::model::{JDK, Model};

static CLASSES: LazyLock<[Vec<u8>; 2]> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/compiler/Sample.java");
    assert!(Command::new(JDK.tool("javac")).arg("-d").arg(folder.path()).arg(source).status().unwrap().success());
    ["Sample$Point.class", "Sample.class"].map(|name| std::fs::read(folder.path().join(name)).unwrap())
});

fn compile_sample(name: &str, options: Options) -> Compiled {
    let mut model = Model::default();
    model.has_profile = options.speculate;
    let [_, sample] = CLASSES.clone().map(|bytes| model.define(bytes));
    let method = model.methods(sample).find(|&method| model.method(method).name == name.as_bytes()).unwrap();
    compile(&model, method, &Options { verify: true, ..options }, &mut Cache::default()).unwrap()
}

fn check(name: &str, options: Options, expected: Expect) {
    expected.assert_eq(&compile_sample(name, options).graph.to_string());
}

#[test]
fn a_loop_over_an_array_has_no_checks() {
    check(
        "sum",
        Options::default(),
        expect![[r#"
            b0(v0: ref[class#3 nonnull]):
              v1: ref[class#4 exact] = load ref field object+16 v0
              v2: int[0 2147483647] = load i32 immutable object+8 v1 @30001:9
              jump b1(0, 0)
            b1(v3: int, v4: int[0 2147483647]):
              poll @30001:4
              branch ge v4, v2, b3, b2 0.125
            b2:
              v5: int = load i32 element object+12*4 v1, v4
              v6: int = add v3, v5
              v7: int = add v4, 1
              jump b1(v6, v7)
            b3:
              return v3
        "#]],
    );
}

#[test]
fn a_record_that_does_not_escape_is_not_allocated() {
    check(
        "area",
        Options::default(),
        expect![[r#"
        b0(v0: int, v1: int):
          v2: int = mul v0, v1
          return v2
    "#]],
    );
}

#[test]
fn a_constructor_publishes_final_fields_after_it_has_stored_them() {
    let model = Model::default();
    let point = model.define(CLASSES[0].clone());
    let constructor = model.methods(point).find(|&method| model.method(method).name == b"<init>").unwrap();
    let graph = compile(&model, constructor, &Options::default(), &mut Cache::default()).unwrap().graph.to_string();
    let (before, after) = graph.split_once("fence store_store").expect(&graph);
    assert!(before.matches("store i32 final").count() == 2 && !after.contains("store"), "{graph}");
}

#[test]
fn an_inlined_precondition_throws_by_a_real_call() {
    check(
        "checked",
        Options::default(),
        expect![[r#"
            b0(v0: int):
              entry_poll @30004:0
              branch le v0, 0, b3, b1 0.0001
            b1:
              branch ge v0, 10, b4, b2 0.0001
            b2:
              return v0
            b3:
              jump b5
            b4:
              jump b5
            b5:
              call method#30003 0 @30004:15
              unreachable
        "#]],
    );
}

#[test]
fn a_handler_tests_the_type_and_rethrows() {
    check(
        "quotient",
        Options::default(),
        expect![[r#"
            b0(v0: int, v1: int):
              branch eq v1, 0, b2, b1 0.0001
            b1:
              v2: int = div v0, v1
              return v2
            b2:
              runtime ThrowDivisionByZero @30005:2
              catch b3, b4
            b3:
              unreachable
            b4:
              v3: ref = caught
              v4: int = load i32 immutable object+0 v3
              v5: int = load i32 immutable link+68 v4
              branch ne v5, class#8, b5, b7 0.000100016594
            b5:
              jump b6
            b6:
              runtime Throw v3 @30005:4
              unreachable
            b7:
              jump b8
            b8:
              return v0
        "#]],
    );
}

#[test]
fn on_stack_replacement_takes_the_live_locals() {
    let compiled = compile_sample("series", Options { entry: Some(0), ..Options::default() });
    assert_eq!(compiled.entry_locals, [1, 3]);
    expect![[r#"
        b0(v0: long, v1: int):
          jump b1(v0, v1)
        b1(v2: long, v3: int):
          poll @30006:0
          v4: int = add v3, -1
          branch le v3, 0, b3, b2 0.125
        b2:
          v5: long = convert v4
          v6: long = add v2, v5
          jump b1(v6, v4)
        b3:
          return v2
    "#]]
    .assert_eq(&compiled.graph.to_string());
}

#[test]
fn a_branch_never_taken_deoptimizes_through_its_callers() {
    let graph = compile_sample("checked", Options { speculate: true, ..Options::default() }).graph;
    expect![[r#"
        b0(v0: int):
          entry_poll @30004:0
          branch le v0, 0, b4, b1 0.0001
        b1:
          branch ge v0, 10, b3, b2
        b2:
          runtime Deoptimize @30003:1{_; 1; } @30004:15{v0; ; }
          unreachable
        b3:
          call method#30003 0 @30004:15
          unreachable
        b4:
          runtime Deoptimize @30004:1{v0; v0; }
          unreachable
    "#]]
    .assert_eq(&graph.to_string());
}

#[test]
fn instrumented_code_counts_both_sides() {
    check(
        "sign",
        Options { instrument: true, ..Options::default() },
        expect![[r#"
            b0(v0: int):
              v1: int = load i32 internal link+0 1114112
              v2: int = add v1, -8
              store i32 internal link+0 1114112, v2
              branch gt v2, 0, b1, b6 0.9999
            b1:
              jump b2
            b2:
              branch ge v0, 0, b4, b3
            b3:
              v3: int = load i32 internal link+4 1114112
              v4: int = add v3, 1
              store i32 internal link+4 1114112, v4
              jump b5(-1)
            b4:
              v5: int = load i32 internal link+0 1114112
              v6: int = add v5, 1
              store i32 internal link+0 1114112, v6
              jump b5(1)
            b5(v7: int[-1 1]):
              return v7
            b6:
              runtime BudgetSpent @30007:0
              jump b2
        "#]],
    );
}
