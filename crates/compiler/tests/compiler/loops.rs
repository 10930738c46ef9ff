//! The passes that depend on induction variables and trip counts. Most tests run a loop before and after a pass.

use goblet_compiler::cfg::Cfg;
use goblet_compiler::ir::{self, Graph, Op, Range, Type};
use goblet_compiler::run_pass;

use crate::evaluator::{End, evaluate, wrap};
use crate::model::Model;

const CONDITIONS: [&str; 9] = ["lt", "le", "gt", "ge", "ult", "ule", "ugt", "uge", "ne"];

/// `for (i = from; x CONDITION to; i += STRIDE) store(x)`, where `x` is derived from `i`.
#[derive(Clone, Copy, Debug)]
struct Counting {
    ty: Type,
    stride: i64,
    /// The type of `vx`, and the nodes that compute it from `vi` and the invariant `vk`.
    derived: (Type, &'static str),
    condition: &'static str,
}

const DERIVED_FROM_INT: &[(Type, &str)] = &[
    (Type::Int, ""),
    (Type::Int, "vx: int = sub vk, vi"),
    (Type::Int, "vy: int = mul vi, 3\n vz: int = not vy\n vx: int = add vz, vi"),
    (Type::Long, "vy: int = add vi, vk\n vz: long = convert vy\n vx: long = shl vz, 1"),
];
const DERIVED_FROM_LONG: &[(Type, &str)] =
    &[(Type::Long, ""), (Type::Long, "vy: long = add vk, vi\n vx: long = neg vy"), (Type::Int, "vx: int = convert vi")];

fn literal(ty: Type, value: i64) -> String {
    format!("{}{}", wrap(ty, value), if ty.is_wide() { "L" } else { "" })
}

impl Counting {
    fn plain(ty: Type, condition: &'static str, stride: i64) -> Self {
        Self { ty, stride, derived: (ty, ""), condition }
    }

    fn all() -> impl Iterator<Item = Self> {
        [(Type::Int, DERIVED_FROM_INT), (Type::Long, DERIVED_FROM_LONG)].into_iter().flat_map(|(ty, derived)| {
            let Range { min, max } = Range::full(ty);
            let shapes = [1, -1, 2, -3, max / 3, min].into_iter().flat_map(|it| derived.iter().map(move |&x| (it, x)));
            shapes
                .flat_map(move |(stride, derived)| CONDITIONS.map(|condition| Self { ty, stride, derived, condition }))
        })
    }

    /// The arguments are `from`, `to` and `k`.
    fn text(&self) -> String {
        let (ty, (bound_type, derive)) = (self.ty.name(), self.derived);
        let (x, stride, condition) =
            (if derive.is_empty() { "vi" } else { "vx" }, literal(self.ty, self.stride), self.condition);
        format!(
            "b0(vfrom: {ty}, vto: {}, vk: {ty}):
               jump b1(vfrom)
             b1(vi: {ty}):
               poll @1:0
               {derive}
               branch {condition} {x}, vto, b2, b3 0.99
             b2:
               store i{} internal thread+8 {x}
               vnext: {ty} = add vi, {stride}
               jump b1(vnext)
             b3:
               return vi",
            bound_type.name(),
            bound_type.bits()
        )
    }

    /// Arguments with which the loop starts or ends close to where a number wraps, as signed or as unsigned.
    fn arguments(&self) -> impl Iterator<Item = [i64; 3]> {
        let edges = |ty: Type| {
            let Range { min, max } = Range::full(ty);
            [min, min + 1, min + 9, -10, -1, 0, 1, 13, max - 10, max - 1, max]
        };
        let bounds = edges(self.derived.0);
        edges(self.ty).into_iter().flat_map(move |from| bounds.map(|to| [from, to, from % 3]))
    }
}

fn after(pass: &str, graph: &Graph) -> Graph {
    let mut graph = graph.clone();
    graph.is_hot = true;
    let mut model = Model::default();
    model.has_vectors = true;
    assert!(run_pass(pass, &mut graph, &model));
    ir::verify(&graph, false).unwrap_or_else(|fault| panic!("{fault}\n{graph}"));
    graph
}

fn loops(graph: &Graph) -> usize {
    Cfg::new(graph).loops.len()
}

#[track_caller]
fn assert_same(original: &Graph, changed: &Graph, arguments: &[i64]) {
    let [expected, actual] = [original, changed].map(|graph| evaluate(graph, arguments, 16));
    assert_eq!((actual.stores, actual.end), (expected.stores, expected.end), "{arguments:?}\n{original}\n{changed}");
}

#[test]
fn an_unrolled_loop_does_the_same_at_the_limits_of_its_type() {
    for counting in Counting::all() {
        let original = ir::parse(&counting.text()).unwrap();
        let unrolled = after("unroll", &original);
        counting.arguments().for_each(|arguments| assert_same(&original, &unrolled, &arguments));
    }
}

#[test]
fn the_main_loop_runs_all_but_the_last_few_iterations() {
    for ty in [Type::Int, Type::Long] {
        let Range { min, max } = Range::full(ty);
        for (condition, stride, from, to) in [
            ("lt", 1, 0, 103),
            ("lt", 2, max - 207, max - 1),
            ("le", 3, min, min + 306),
            ("ne", 1, max - 50, min + 52),
            ("ge", -1, 102, 0),
            ("gt", -7, 721, 0),
            ("ult", -1, 102, 200),
            ("gt", 1, max - 102, 0),
            ("uge", 2, -206, 5),
        ] {
            let unrolled = after("unroll", &ir::parse(&Counting::plain(ty, condition, stride).text()).unwrap());
            let run = evaluate(&unrolled, &[from, to, 0], 200);
            // One test for the entry, one for each four iterations, one for the strip, and four for the last three.
            assert_eq!((run.stores.len(), run.tests), (103, 1 + 25 + 1 + 4), "{condition} {stride}\n{unrolled}");
            assert_eq!(run.polls.len(), 4);
        }
    }
}

#[test]
fn the_checks_of_two_counters_leave_the_main_loop() {
    let original = ir::parse(
        "b0(vi0: long, vj0: int, vn: long, vlength: int[0 2147483647]):
           jump b1(vi0, vj0)
         b1(vi: long, vj: int):
           poll @1:0
           branch lt vi, vn, b2, b3 0.99
         b2:
           vindex: int = convert vi
           bounds_check vindex, vlength @1:1
           bounds_check vj, vlength @1:2
           store i32 internal thread+8 vj
           vi1: long = add vi, 1L
           vj1: int = add vj, -2
           jump b1(vi1, vj1)
         b3:
           return vi",
    )
    .unwrap();
    let unrolled = after("unroll", &original);
    let run = evaluate(&unrolled, &[0, 79, i64::MAX, 100], 100);
    assert_eq!((run.stores.len(), run.end, run.tests, run.polls.len()), (40, End::OutOfBounds(-1), 1 + 10 + 1 + 2, 1));
    for i in [-1, 0, 95, (1 << 32) - 2, 1 << 32, i64::MAX - 3] {
        for (j, n) in [(-1, 50), (100, 50), (99, 6), (8, i64::MAX), (99, i64::MAX), (99, i64::MIN)] {
            assert_same(&original, &unrolled, &[i, j, n, 100]);
        }
    }
}

#[test]
fn a_loop_between_constants_is_flattened_if_it_is_short() {
    for counting in
        Counting::all().filter(|it| it.derived.1.is_empty() || (it.stride == 2 && it.derived.0 == Type::Int))
    {
        let text = counting.text();
        for [from, to, k] in counting.arguments().step_by(7) {
            let (ty, (_, body)) = (counting.ty, text.split_once('\n').unwrap());
            let body = body.replace("vfrom", &literal(ty, from)).replace("vk", &literal(ty, k));
            let original =
                ir::parse(&format!("b0:\n{}", body.replace("vto", &literal(counting.derived.0, to)))).unwrap();
            let flattened = after("flatten", &original);
            assert_same(&original, &flattened, &[]);
            // With a small step, a variable cannot jump over the values that fail unless there are only a few.
            let trips = evaluate(&original, &[], 9).stores.len();
            if counting.stride.unsigned_abs() == 1 || trips > 8 {
                assert_eq!(loops(&flattened), usize::from(trips > 8), "{original}\n{flattened}");
            }
        }
    }
}

const SUM: &str = "
    b0(vn: int, vx0: long):
      jump b1(0, vx0)
    b1(vi: int, vx: long):
      poll @1:0
      branch lt vi, vn, b2, b3 0.99
    b2:
      vx1: long = add vx, 3L
      vi1: int = add vi, 2
      jump b1(vi1, vx1)
    b3:
      return vx";

#[test]
fn a_loop_that_only_counts_runs_only_its_last_test() {
    let closed = after("closed-form", &ir::parse(SUM).unwrap());
    for (n, trips) in [(i32::MIN, 0), (0, 0), (1, 1), (7, 4), (i32::MAX - 1, (1 << 30) - 1)] {
        let run = evaluate(&closed, &[n.into(), i64::MAX], 0);
        assert_eq!((run.end, run.polls.len()), (End::Returned(i64::MAX.wrapping_add(3 * trips)), 1));
    }
    for (from, to) in [
        ("add vx, 3L", "mul vx, 3L"),
        ("poll @1:0", "store i32 internal thread+8 vi"),
        ("poll @1:0", "zero_check vx @1:0"),
        ("poll @1:0", "branch nobits vi, vn, b4, b5\n b5:\n return 0L\n b4:"),
    ] {
        crate::passes::is_left_alone("closed-form", ir::parse(&SUM.replace(from, to)).unwrap());
    }
}

#[test]
fn a_loop_with_an_exact_count_is_gone() {
    for text in
        [SUM.replace("add vi, 2", "add vi, 1"), SUM.replace("add vi, 2", "add vi, -1").replace("lt vi", "gt vi")]
    {
        let original = ir::parse(&text).unwrap();
        let closed = after("closed-form", &original);
        assert_eq!(loops(&closed), 0);
        [-9, -1, 0, 1, 13].into_iter().for_each(|n| assert_same(&original, &closed, &[n, 5]));
    }
}

/// The most iterations of a small loop between two polls.
const STRIP: usize = 4096;

#[test]
fn a_strip_mined_loop_polls_after_each_strip_with_the_state_of_the_next_iteration() {
    for ty in [Type::Int, Type::Long] {
        let Range { min, max } = Range::full(ty);
        for (condition, stride, from) in [("lt", 1, 0), ("ge", -3, 50_000), ("ne", 1, max - 5000), ("lt", 7, min)] {
            let text = Counting::plain(ty, condition, stride).text().replace("@1:0", "@1:0{vi vk; ; }");
            let original = ir::parse(&text).unwrap();
            let mined = ["unroll", "polls"].iter().fold(original.clone(), |it, pass| after(pass, &it));
            for trips in [STRIP - 1, STRIP, STRIP + 1, STRIP + 4, 2 * STRIP, 3 * STRIP + 7] {
                let arguments = [from, wrap(ty, from.wrapping_add(stride * trips as i64)), 9];
                let [expected, actual] = [&original, &mined].map(|graph| evaluate(graph, &arguments, usize::MAX));
                assert_eq!((&actual.stores, &actual.end), (&expected.stores, &expected.end), "{mined}");
                assert!(actual.polls.iter().all(|poll| *poll == expected.polls[poll.0]), "{mined}");
                let places: Vec<_> = [0].into_iter().chain(actual.polls.iter().map(|poll| poll.0)).collect();
                assert!(places.is_sorted_by(|a, b| b - a <= STRIP) && places.len() <= trips / STRIP + 5, "{places:?}");
            }
        }
    }
}

#[test]
fn a_vector_loop_takes_its_addresses_anew_for_each_strip() {
    let text = "
        b0(va: ref[nonnull], vn: int, vx: int):
          jump b1(0)
        b1(vi: int):
          poll @1:0{va vi; ; }
          branch lt vi, vn, b2, b3 0.999
        b2:
          store i32 element object+12*4 va, vi, vx
          vj: int = add vi, 1
          jump b1(vj)
        b3:
          return vi";
    // The verifier refuses an address that lives across the poll.
    let graph = ["vectorize", "polls"].iter().fold(ir::parse(text).unwrap(), |it, pass| after(pass, &it));
    let cfg = Cfg::new(&graph);
    let has = |block: ir::Block, wanted: fn(Op) -> bool| graph[block].nodes.iter().any(|&node| wanted(graph[node].op));
    let stores_vector = |op: Op| matches!(op, Op::Store(access) if access.storage.ty().is_vector());
    let kernel = *graph.layout.iter().find(|&&it| has(it, stores_vector) && cfg.loops_of(it).count() == 2).unwrap();
    let strips = cfg.loops_of(kernel).nth(1).unwrap_or_else(|| panic!("{graph}"));
    assert!(cfg.back_edges(cfg.loops[strips].header).all(|latch| has(latch, |op| op == Op::Poll)), "{graph}");
}

#[test]
fn a_counted_loop_keeps_its_poll_unless_it_is_short() {
    let polls = |ty: Type, to: i64, body: &str| {
        let text = Counting::plain(ty, "lt", 1).text().replace("b1(vfrom)", &format!("b1({})", literal(ty, 0)));
        let text = text.replace("vi, vto", &format!("vi, {}", literal(ty, to))).replace("b2:", &format!("b2:\n{body}"));
        let graph = ["optimize", "params", "polls"].iter().fold(ir::parse(&text).unwrap(), |it, pass| after(pass, &it));
        graph.to_string().contains("poll")
    };
    for ty in [Type::Int, Type::Long] {
        assert_eq!([1000, 1 << 20, i32::MAX.into()].map(|to| polls(ty, to, "")), [false, true, true]);
        assert!(polls(ty, 1000, "vs: long = runtime Sin 1L"));
    }
}

#[test]
fn a_short_loop_keeps_the_only_poll_of_a_loop_around_it() {
    let text = "
        b0:
          jump b1
        b1:
          jump b2(0)
        b2(vi: int[0 10]):
          poll @1:0
          branch lt vi, 10, b3, b4
        b3:
          vj: int[1 10] = add vi, 1
          jump b2(vj)
        b4:
          jump b1";
    for text in [text, &text.replace("b1:", "b1:\n poll @1:0")] {
        assert_eq!(after("polls", &ir::parse(text).unwrap()).to_string().matches("poll").count(), 1);
    }
}

#[test]
fn a_main_loop_that_calls_or_allocates_polls_each_time_round() {
    for body in ["va: ref = new_array vk, 1 @1:1", "vs: long = runtime Sin 1L"] {
        let text = Counting::plain(Type::Int, "lt", 1).text().replace("b2:", &format!("b2:\n{body}"));
        let graph = ["optimize", "unroll", "polls"].iter().fold(ir::parse(&text).unwrap(), |it, pass| after(pass, &it));
        let cfg = Cfg::new(&graph);
        let polls = |header: ir::Block| graph[graph[header].nodes[0]].op == Op::Poll;
        assert!(cfg.loops.len() == 2 && cfg.loops.values().all(|it| polls(it.header)), "{graph}");
    }
}
