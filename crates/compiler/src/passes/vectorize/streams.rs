//! How the accesses of a loop move through memory, and where vectors would change the order of two that overlap.

use smallvec::SmallVec;

use super::Pack;
use crate::ir::{Access, Base, Binary, Graph, Location, Op, Order, Storage, Value};
use crate::loops::{Inductions, Loop, Test};

/// How deep the arithmetic of an address is followed.
const MAX_DEPTH: u32 = 4;

/// An address as a sum of multiples of values, and a constant. Two with the same terms are a known distance apart.
#[derive(Clone, Default)]
struct Linear {
    terms: SmallVec<[(Value, i64); 3]>,
    constant: i64,
}

impl Linear {
    fn add(&mut self, graph: &Graph, value: Value, factor: i64, depth: u32) {
        let node = &graph[value];
        let constant = node.args.get(1).and_then(|&it| graph.as_integer(it));
        match (node.op, constant) {
            _ if let Some(known) = graph.as_integer(value) => {
                self.constant = self.constant.wrapping_add(known.wrapping_mul(factor));
            }
            (Op::Binary(Binary::Add), _) if depth < MAX_DEPTH => {
                node.args.iter().for_each(|&arg| self.add(graph, arg, factor, depth + 1));
            }
            (Op::Binary(Binary::Shl), Some(count @ 0..8)) if depth < MAX_DEPTH => {
                self.add(graph, node.args[0], factor << count, depth + 1);
            }
            _ => self.terms.push((value, factor)),
        }
    }

    /// Only a short one counts, which the wrapping of an `int` index cannot have made.
    fn distance_to(&self, other: &Self) -> Option<i64> {
        let distance = other.constant.wrapping_sub(self.constant);
        (self.terms == other.terms && i16::try_from(distance).is_ok()).then_some(distance)
    }
}

/// Loads or stores of neighbouring elements, which move through memory together.
#[derive(Clone)]
pub(super) struct Stream {
    /// In the order of their addresses.
    pub(super) nodes: Pack,
    /// Those of the nodes in the loop.
    positions: SmallVec<[usize; 4]>,
    /// This and the address are the first node's.
    pub(super) access: Access,
    address: Linear,
    pub(super) is_store: bool,
    /// The elements by which it moves in each iteration.
    pub(super) stride: i64,
}

impl Stream {
    /// The stream of one access, if that is plain and moves by whole elements.
    pub(super) fn of(
        graph: &Graph,
        (of, inductions, tests): (&Loop, &Inductions, &[Test]),
        node: Value,
        position: usize,
    ) -> Option<Self> {
        let (Op::Load(access) | Op::Store(access)) = graph[node].op else { return None };
        let is_data = matches!(access.location, Location::Element | Location::Bytes) && access.order == Order::Plain;
        if !is_data || access.storage == Storage::Ref || access.storage.ty().is_vector() {
            return None;
        }
        let (mut address, mut bytes) = (Linear { constant: access.offset.into(), ..Linear::default() }, 0i64);
        for (&operand, shift) in graph[node].args[..access.operands()].iter().zip([0, access.shift.unwrap_or(0)]) {
            address.add(graph, operand, 1 << shift, 0);
            if of.is_invariant(graph, operand) {
                continue;
            }
            let (induction, ty) = (inductions.get(operand)?, graph.ty(operand));
            let is_exact = match induction.widened {
                // The trip count ends before the `int` in a test wraps.
                Some(narrow) => tests.iter().any(|test| test.induction.widened == Some(narrow)),
                // An index that is never negative has not wrapped between two accesses.
                None => ty.is_wide() || access.location == Location::Element || graph[operand].stamp.range(ty).min >= 0,
            };
            bytes += i64::from(i16::try_from(induction.stride).ok().filter(|_| is_exact)?) << shift;
        }
        address.terms.sort_unstable();
        let (is_store, size) = (matches!(graph[node].op, Op::Store(_)), 1 << access.storage.shift());
        let (nodes, positions) = (Pack::from_slice(&[node]), SmallVec::from_slice(&[position]));
        (bytes % size == 0).then_some(Self { nodes, positions, access, address, is_store, stride: bytes / size })
    }

    pub(super) fn element_size(&self) -> i64 {
        1 << self.access.storage.shift()
    }

    /// Whether the other accesses the element after this one's last, in the same way.
    pub(super) fn goes_on_with(&self, other: &Self) -> bool {
        let kind = |it: &Self| (it.access.storage, it.access.base, it.access.location, it.is_store, it.stride);
        kind(self) == kind(other)
            && self.address.distance_to(&other.address) == Some(self.element_size() * self.nodes.len() as i64)
    }

    pub(super) fn extend(&mut self, other: &Self) {
        self.nodes.extend_from_slice(&other.nodes);
        self.positions.extend_from_slice(&other.positions);
    }

    /// When the vector loop makes the access: a load with its first node, and a store with its last.
    pub(super) fn position(&self) -> usize {
        let positions = self.positions.iter().copied();
        if self.is_store { positions.max() } else { positions.min() }.expect("a stream has a node")
    }

    /// Whether both are certain to be in one array or one piece of memory.
    pub(super) fn shares_base(&self, other: &Self, graph: &Graph) -> bool {
        self.access.base == Base::Object && graph[self.nodes[0]].args[0] == graph[other.nodes[0]].args[0]
    }

    pub(super) fn distance_to(&self, other: &Self) -> Option<i64> {
        self.address.distance_to(&other.address)
    }
}

/// What must hold for the vector loop to make all of one stream's accesses in a vector before those of another.
#[derive(Clone, Copy)]
pub(super) enum Hazard {
    /// They move alike, so their distance stays. It must not be within a vector in the direction of the movement, nor
    /// zero or within a vector the other way unless the nodes are `in_order`.
    Distance { in_order: bool },
    /// They must have no byte in common during a whole strip.
    Overlap,
}

impl Hazard {
    pub(super) fn between(first: &Stream, second: &Stream) -> Option<Self> {
        let (a, b) = (first.access, second.access);
        let are_elements = a.location == Location::Element && b.location == Location::Element;
        if !(first.is_store || second.is_store)
            || (are_elements && Access::element(a.storage) != Access::element(b.storage))
        {
            return None;
        }
        if (first.stride, first.element_size()) != (second.stride, second.element_size()) {
            return Some(Self::Overlap);
        }
        let mut later = second.positions.iter().enumerate();
        Some(Self::Distance {
            in_order: later.all(|(lane, it)| first.positions[..=lane].iter().all(|earlier| earlier < it)),
        })
    }

    /// The distances that are forbidden, given the bytes of a vector.
    pub(super) fn forbidden(in_order: bool, stride: i64, bytes: i64) -> std::ops::Range<i64> {
        match (in_order, stride > 0) {
            (true, true) => 1..bytes,
            (true, false) => 1 - bytes..0,
            (false, _) => 1 - bytes..bytes,
        }
    }
}
