//! Induction variables: the `int`s and `long`s that change by a constant from each iteration to the next.
//!
//! ```text
//! b1(i: int):                     basic, with stride 2
//!   j: int = sub n, i             derived, with stride -2
//!   k: long = convert j           derived, with stride -2 for as long as j does not wrap
//!   l: long = shl k, 3            derived, with stride -16 for as long as j does not wrap
//!   jump b1(add i, 2)
//! ```

use rustc_hash::FxHashMap;

use super::Loop;
use crate::cfg::Cfg;
use crate::ir::{Binary, Block, Graph, Op, Range, Type, Unary, Value};

/// A basic induction variable: a parameter of a header to which each back edge adds a constant, all of one sign.
#[derive(Clone, Copy)]
pub(crate) struct Basic {
    pub(crate) param: Value,
    /// Its position among the parameters.
    pub(crate) index: usize,
    /// Whether one of the sums may overflow.
    pub(crate) may_wrap: bool,
    header: Block,
    /// The least and the greatest of the constants.
    steps: Range,
}

impl Basic {
    /// It needs no [`Loop`], and so also serves for a cycle of an irreducible graph.
    pub(crate) fn find(graph: &Graph, cfg: &Cfg, header: Block, index: usize) -> Option<Self> {
        let param = graph[header].params[index];
        let (mut steps, mut may_wrap) = (None::<Range>, false);
        for latch in cfg.back_edges(header) {
            let next = &graph[graph[latch].exit.args()[index]];
            let adds = next.op == Op::Binary(Binary::Add) && next.args[0] == param;
            let step = adds.then(|| graph.as_integer(next.args[1]))?.map(|it| Range::new(it, it))?;
            steps = Some(steps.map_or(step, |steps| steps.union(step)));
            // The builder gives a sum the full range if it may overflow.
            may_wrap |= next.stamp.range(next.ty) == Range::full(next.ty);
        }
        Some(Self { param, index, may_wrap, header, steps: steps.filter(|steps| !steps.contains(0))? })
    }

    /// The constant, if all back edges add the same.
    pub(crate) fn stride(&self) -> Option<i64> {
        (self.steps.min == self.steps.max).then_some(self.steps.min)
    }

    /// Bounds on its values. One that rises without wrapping never gets below where it starts.
    pub(crate) fn range(&self, graph: &Graph, cfg: &Cfg) -> Option<Range> {
        if self.may_wrap {
            return None;
        }
        let brought = |edges: &[Block]| {
            let arguments = edges.iter().map(|&from| &graph[graph[from].exit.args()[self.index]]);
            arguments.map(|node| node.stamp.range(node.ty)).reduce(Range::union)
        };
        let (entries, latches) = cfg.entries_and_latches(self.header);
        let start = brought(entries)?;
        let all = start.union(brought(latches)?);
        Some(if self.steps.min > 0 { Range::new(start.min, all.max) } else { Range::new(all.min, start.max) })
    }

    /// How often a back edge can be taken at most before the variable would leave its stamp.
    pub(crate) fn max_trips(&self, graph: &Graph) -> Option<u64> {
        let range = graph[self.param].stamp.range(graph.ty(self.param));
        let least_step = self.steps.min.unsigned_abs().min(self.steps.max.unsigned_abs());
        (!self.may_wrap).then(|| range.max.abs_diff(range.min) / least_step)
    }
}

/// A value that is `first + k * stride` in iteration `k`, in the wrapping arithmetic of its type.
#[derive(Clone, Copy)]
pub(crate) struct Induction {
    /// Sign-extended, and not zero.
    pub(crate) stride: i64,
    /// The first value, if it is a constant.
    pub(crate) first: Option<i64>,
    /// A basic induction variable from which it is derived.
    pub(crate) basic: Value,
    /// For a `long` that is derived from an `int`: that `int`. The formula holds only until it wraps.
    pub(crate) widened: Option<Value>,
}

/// The induction variables of one loop, basic and derived.
pub(crate) struct Inductions(FxHashMap<Value, Induction>);

/// Sign-extends the bits that a type holds.
pub(super) fn wrap(ty: Type, value: i64) -> i64 {
    if ty.is_wide() { value } else { (value as i32).into() }
}

impl Inductions {
    pub(crate) fn new(graph: &Graph, of: &Loop) -> Self {
        let basics = of.basics(graph).filter_map(|basic| {
            let first = of.only_entry().and_then(|entry| graph.as_integer(graph[entry].exit.args()[basic.index]));
            Some((basic.param, Induction { stride: basic.stride()?, first, basic: basic.param, widened: None }))
        });
        let mut this = Self(basics.collect());
        if !this.0.is_empty() {
            for node in of.nodes(graph).filter(|&node| graph.ty(node).is_integer()) {
                if let Some(induction) = this.derive(graph, of, node) {
                    this.0.insert(node, induction);
                }
            }
        }
        this
    }

    pub(crate) fn get(&self, value: Value) -> Option<Induction> {
        self.0.get(&value).copied()
    }

    /// A node is an induction variable if it is a linear function of such variables and of invariants.
    fn derive(&self, graph: &Graph, of: &Loop, value: Value) -> Option<Induction> {
        let node = &graph[value];
        let source = node.args.iter().find_map(|&arg| self.get(arg))?;
        let constant = |position: usize| graph.as_integer(node.args[position]);
        // The node is `a * args[0] + b * args[1] + offset`.
        let (factors, offset, mut widened): (&[i64], i64, _) = match node.op {
            Op::Binary(Binary::Add) => (&[1, 1], 0, None),
            Op::Binary(Binary::Sub) => (&[1, -1], 0, None),
            Op::Binary(Binary::Mul) => (&[constant(1)?], 0, None),
            Op::Binary(Binary::Shl) => (&[1 << (constant(1)? as u32 % node.ty.bits())], 0, None),
            Op::Unary(Unary::Neg) => (&[-1], 0, None),
            Op::Unary(Unary::Not) => (&[-1], -1, None),
            Op::Unary(Unary::Convert) => (&[1], 0, node.ty.is_wide().then_some(node.args[0])),
            _ => return None,
        };
        let (mut stride, mut first) = (0i64, Some(offset));
        for (&arg, &factor) in node.args.iter().zip(factors) {
            let start = match self.get(arg) {
                Some(term) => {
                    stride = stride.wrapping_add(term.stride.wrapping_mul(factor));
                    // The low half of a `long` is right whether or not an `int` has wrapped.
                    if let Some(narrow) = term.widened.filter(|_| node.ty.is_wide())
                        && *widened.get_or_insert(narrow) != narrow
                    {
                        return None;
                    }
                    term.first
                }
                None if of.is_invariant(graph, arg) => graph.as_integer(arg),
                None => return None,
            };
            first = first.zip(start).map(|(sum, start)| wrap(node.ty, sum.wrapping_add(start.wrapping_mul(factor))));
        }
        Some(Induction { stride: wrap(node.ty, stride), first, basic: source.basic, widened })
            .filter(|it| it.stride != 0)
    }
}
