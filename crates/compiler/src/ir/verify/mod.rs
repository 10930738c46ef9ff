//! Checks the rules of the IR.

mod addresses;
mod locks;
mod vectors;

use cranelift_entity::SecondaryMap;

use super::{Access, Base, Binary, Block, Condition, Exit, Graph, Node, Op, Order, Storage, Type, Unary, Value};
use crate::cfg::Cfg;

/// Says where a graph breaks a rule, and which. With `lowered`, high-level operations do too.
pub fn verify(graph: &Graph, lowered: bool) -> Result<(), String> {
    let cfg = Cfg::new(graph);
    let [mut listed, mut reachable] = [graph.layout.clone(), cfg.order.clone()];
    listed.sort_unstable();
    reachable.sort_unstable();
    if listed != reachable || graph.layout[0] != Graph::ENTRY || !cfg.predecessors(Graph::ENTRY).is_empty() {
        return Err("the layout must list the reachable blocks once, from an entry without predecessors".to_owned());
    }
    let mut verifier = Verifier { graph, cfg, lowered, definitions: SecondaryMap::new() };
    for &block in &graph.layout {
        let params = graph[block].params.iter().map(|&param| (param, 0));
        for (value, position) in params.chain(graph[block].nodes.iter().copied().zip(1..)) {
            if verifier.definitions[value].replace((block, position)).is_some() {
                return Err(format!("a `{}` is listed twice", graph[value].op));
            }
        }
    }
    verifier.check_all().map_err(|Fault { block, node, rule }| {
        let number = graph.layout.iter().take_while(|&&it| it != block).count();
        match node {
            Some(index) => format!("b{number}, node {} (`{}`): {rule}", index + 1, graph[graph[block].nodes[index]].op),
            None => format!("the exit of b{number}: {rule}"),
        }
    })
}

struct Fault {
    block: Block,
    /// The index of the node among the block's, or none for the exit.
    node: Option<usize>,
    rule: &'static str,
}

type Outcome = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Outcome {
    if holds { Ok(()) } else { Err(rule) }
}

struct Verifier<'a> {
    graph: &'a Graph,
    cfg: Cfg,
    lowered: bool,
    definitions: SecondaryMap<Value, Option<(Block, usize)>>,
}

fn is_comparable(condition: Condition, a: Type, b: Type) -> bool {
    let fits = match condition {
        Condition::Eq | Condition::Ne => a != Type::Void && !a.is_vector(),
        _ if !condition.is_order() => a.is_integer(),
        _ => a.is_integer() || a.is_floating(),
    };
    fits && a == b
}

/// The types that follow a well-typed address.
fn after_address(access: Access, types: &[Type]) -> Option<&[Type]> {
    let rest = match (access.base, types) {
        (Base::Thread, rest) | (Base::Raw, [Type::Long, rest @ ..]) => rest,
        (Base::Object, [Type::Ref | Type::Int, rest @ ..]) | (Base::Link, [Type::Int, rest @ ..]) => rest,
        _ => return None,
    };
    match (access.shift, rest) {
        (None, rest) | (Some(0..=3), [Type::Int | Type::Long, rest @ ..]) => Some(rest),
        _ => None,
    }
}

fn is_well_typed_access(op: Op, access: Access, ty: Type, args: &[Type]) -> bool {
    let Some(values) = after_address(access, args) else { return false };
    let stored = access.storage.ty();
    let is_atomic = matches!(access.storage, Storage::I32 | Storage::I64 | Storage::Ref);
    match op {
        Op::Load(_) => values.is_empty() && ty == stored && access.order != Order::Release,
        Op::Store(_) => values == [stored] && ty == Type::Void && access.order != Order::Acquire,
        Op::CompareAndSet(_) => is_atomic && values == [stored; 2] && ty == Type::Int,
        Op::CompareAndExchange(_) => is_atomic && values == [stored; 2] && ty == stored,
        Op::Exchange(_) | Op::FetchAdd(_) => is_atomic && values == [stored] && ty == stored,
        Op::OffsetOf(_) => access.base == Base::Object && values == [Type::Int] && ty == Type::Int,
        Op::AddressOf(_) => values.is_empty() && ty == Type::Long,
        Op::LoadMasked(_) | Op::StoreMasked(_) | Op::Gather(_) => vectors::is_well_typed_access(op, access, ty, values),
        _ => values.is_empty() && ty == Type::Void,
    }
}

fn is_well_typed(op: Op, ty: Type, args: &[Type]) -> bool {
    use Type::*;
    match (op, args) {
        _ if let Some(access) = op.access() => is_well_typed_access(op, access, ty, args),
        (Op::Vector(op, lane), _) => vectors::is_well_typed(op, lane, ty, args),
        (Op::BoxVector(_), &[a]) => a.is_vector() && ty == Ref,
        (Op::UnboxVector(_), [Ref]) => ty.is_vector(),
        (Op::CallVector, [Long, vectors @ ..]) => ty.is_vector() && (vectors == [ty] || vectors == [ty; 2]),
        _ if ty.is_vector() || args.iter().any(|arg| arg.is_vector()) => false,
        (Op::Unary(Unary::LeadingZeros | Unary::TrailingZeros | Unary::BitCount), &[a]) => a.is_integer() && ty == Int,
        (Op::Unary(Unary::Convert), &[a]) => a != ty && a != Ref && ty != Ref,
        (Op::Unary(Unary::ZeroExtend), &[a]) => a == Int && ty == Long,
        (Op::Unary(Unary::Bitcast), &[a]) => a != ty && a != Ref && a.is_wide() == ty.is_wide(),
        (Op::Unary(_), &[a]) => a == ty && a != Ref,
        (Op::Binary(op), &[a, b]) if op.is_shift() => a == ty && ty.is_integer() && b == Int,
        (Op::Binary(Binary::Min | Binary::Max | Binary::CopySign), [_, _]) | (Op::Fma, [_, _, _]) => {
            ty.is_floating() && args.iter().all(|&arg| arg == ty)
        }
        (Op::Binary(_), &[a, b]) => a == ty && b == ty && ty != Ref,
        (Op::Compare(condition), &[a, b]) => is_comparable(condition, a, b) && ty == Int,
        (Op::Select(condition), &[a, b, x, y]) => {
            is_comparable(condition, a, b) && [x, y] == [ty; 2] && !ty.is_floating()
        }
        (Op::CompareThreeWay(_), &[a, b]) => a == b && ty == Int,
        (Op::CallRuntime(call), _) => args.len() == usize::from(call.descriptor().arguments),
        (Op::Call(_), _) | (Op::CallIndirect, [Int, ..]) => true,
        (Op::CaughtException | Op::New(_), []) | (Op::NewArray, [Int, Int]) | (Op::Borrow, [Ref, Int]) => ty == Ref,
        (Op::Box(_), &[a]) => a != Ref && ty == Ref,
        (Op::KeepAlive, [_]) | (Op::Poll, []) => ty == Void,
        (Op::InstanceOf, [Ref, Int]) | (Op::IsSubtype, [Int, Int]) | (Op::SelectMethod(_), [Ref]) => ty == Int,
        (Op::Fence(_) | Op::EntryPoll | Op::Pause | Op::Line, [])
        | (Op::NullCheck | Op::Publish | Op::MonitorEnter | Op::MonitorExit, [Ref])
        | (Op::ZeroCheck, [Int | Long])
        | (Op::BoundsCheck, [Int, Int])
        | (Op::CastCheck, [Ref, Int])
        | (Op::StoreCheck, [Ref, Ref])
        | (Op::InitializeClass, [Int]) => ty == Void,
        _ => false,
    }
}

impl Verifier<'_> {
    fn check_all(&self) -> Result<(), Fault> {
        for &block in &self.graph.layout {
            for (index, &value) in self.graph[block].nodes.iter().enumerate() {
                self.check_node(block, index + 1, value).map_err(|rule| Fault { block, node: Some(index), rule })?;
            }
            self.check_exit(block).map_err(|rule| Fault { block, node: None, rule })?;
        }
        addresses::check(self.graph, &self.cfg)?;
        if self.graph.is_lowered { Ok(()) } else { locks::check(self.graph) }
    }

    fn is_available(&self, value: Value, block: Block, position: usize) -> bool {
        let Some((defined_in, defined_at)) = self.definitions[value] else {
            return self.graph.as_constant(value).is_some();
        };
        let data = &self.graph[defined_in];
        self.graph.ty(value) != Type::Void
            && match data.exit {
                _ if defined_in == block => defined_at < position,
                Exit::Catch([normal, _]) if defined_at == data.nodes.len() => self.cfg.dominates(normal, block),
                _ => self.cfg.dominates(defined_in, block),
            }
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.graph.ty(value)).collect()
    }

    fn is_landing_pad(&self, block: Block) -> bool {
        matches!(self.cfg.predecessors(block), &[from] if matches!(self.graph[from].exit, Exit::Catch([_, pad]) if pad == block))
    }

    fn check_node(&self, block: Block, position: usize, value: Value) -> Outcome {
        let Node { op, ty, ref args, state, .. } = self.graph[value];
        let mut is_available = true;
        self.graph.for_each_input(value, |input| is_available &= self.is_available(input, block, position));
        require(is_available, "a definition must dominate its uses")?;
        require(is_well_typed(op, ty, &self.types(args)), "the types do not fit the operation")?;
        require(state.is_some() == op.needs_state() || op.access().is_some(), "a state is missing or needless")?;
        self.check_values(block, value)?;
        let starts_pad = position == 1 && self.is_landing_pad(block);
        require(starts_pad == (op == Op::CaughtException), "a landing pad, and only that, starts with its exception")?;
        let is_lowered = op.is_lowered() && !(op == Op::Binary(Binary::Rem) && ty.is_floating());
        require(is_lowered || !self.lowered, "the operation is not lowered")
    }

    /// Escape analysis adds allocations. Snippets bring their slow paths.
    fn check_values(&self, block: Block, value: Value) -> Outcome {
        let (graph, Node { op, state, .. }) = (self.graph, &self.graph[value]);
        let is_exempt = matches!(op, Op::New(_) | Op::NewArray | Op::BoxVector(_))
            || (graph.is_lowered && matches!(op, Op::CallRuntime(_)));
        let is_needed = graph.can_be_invalidated && !is_exempt && op.needs_values(graph.is_caught(block, value));
        let has_values = state.is_some_and(|state| graph.states[state].values.is_some());
        require(has_values || !is_needed, "the frame could not be deoptimized here")
    }

    fn check_exit(&self, block: Block) -> Outcome {
        let data = &self.graph[block];
        require(
            data.exit.args().iter().all(|&arg| self.is_available(arg, block, usize::MAX)),
            "a definition must dominate its uses",
        )?;
        let types = self.types(data.exit.args());
        match &data.exit {
            Exit::Jump(target, _) => {
                return require(
                    types == self.types(&self.graph[*target].params),
                    "the arguments do not fit the parameters",
                );
            }
            Exit::Branch { condition, .. } => {
                require(is_comparable(*condition, types[0], types[1]), "the types do not fit")?
            }
            Exit::Switch(switch) => {
                require(
                    types == [Type::Int] && switch.cases.is_sorted_by(|a, b| a.0 < b.0),
                    "keys are ascending ints",
                )?;
            }
            Exit::Catch([_, pad]) => {
                let throws = data.nodes.last().is_some_and(|&last| self.graph[last].op.can_throw());
                require(throws && !self.graph[*pad].nodes.is_empty(), "a catch follows a node that throws to a pad")?;
            }
            Exit::Return(_) | Exit::Unreachable => {}
        }
        let is_private =
            |&target: &Block| self.cfg.predecessors(target).len() == 1 && self.graph[target].params.is_empty();
        require(data.exit.successors().iter().all(is_private), "only a jump may lead to a merge")
    }
}
