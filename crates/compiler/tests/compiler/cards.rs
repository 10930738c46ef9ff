//! The collector cleans cards while the program runs. So each store of a reference needs a mark of its own, after it.

use abi::barrier::CARDS;
use goblet_compiler::ir::{self, Base, Op, Storage};
use goblet_compiler::run_pass;

use crate::model::Model;

const PASSES: [&str; 12] = [
    "optimize",
    "hoist",
    "peel",
    "unroll",
    "polls",
    "barriers",
    "lower",
    "dead-code",
    "thread-jumps",
    "sink",
    "null-checks",
    "array-addresses",
];

#[test]
fn each_store_of_a_reference_is_followed_by_its_own_mark() {
    for body in [
        // The same card twice, and in each iteration.
        "store ref field object+8 va, vx\n store ref field object+12 va, vx\n store ref field object+8 va, va",
        "store ref element object+12*4 va, vi, vx",
        "vr: int = compare_and_set ref any object+8 va, va, vx",
        "vr: ref = compare_and_exchange ref any object+8 va, va, vx",
        "vr: ref = exchange ref any object+8 va, vx",
        // An object is no longer new after a poll.
        "store ref field object+8 vo, vx",
    ] {
        let text = format!(
            "b0(va: ref[nonnull], vx: ref, vn: int):
               vo: ref = new class#0 @1:0
               jump b1(0)
             b1(vi: int):
               poll @1:0
               branch lt vi, vn, b2, b3 0.99
             b2:
               {body}
               vj: int = add vi, 1
               jump b1(vj)
             b3:
               return vo"
        );
        let (mut graph, model) = (ir::parse(&text).unwrap(), Model::default());
        model.load(b"java/lang/Object");
        graph.is_hot = true;
        PASSES.iter().for_each(|pass| assert!(run_pass(pass, &mut graph, &model)));
        ir::verify(&graph, true).unwrap();
        let letter = |op: Op| match (op, op.access()) {
            (Op::Load(_) | Op::AddressOf(_) | Op::OffsetOf(_), _) => None,
            (_, Some(access)) if access.storage == Storage::Ref => Some('s'),
            (_, Some(access)) if access.base == Base::Link && access.offset == CARDS.start as i32 => Some('m'),
            _ => op.passes_safepoint().then_some('p'),
        };
        let letters = |&block: &ir::Block| graph[block].nodes.iter().filter_map(|&it| letter(graph[it].op)).collect();
        let blocks: Vec<String> = graph.layout.iter().map(letters).collect();
        assert!(blocks.iter().any(|block| block.contains("smsm")), "{graph}");
        assert!(blocks.iter().all(|block| !block.replace("sm", "").contains(['s', 'm'])), "{graph}");
    }
}
