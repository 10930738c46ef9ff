//! The text form. Values and blocks are numbered in the order of the layout, so equal graphs print alike.
//!
//! ```text
//! b0(v0: ref, v1: int[0 9]):
//!   v2: int = load i32 element object+12*4 v0, v1 @1:3 @2:17
//!   branch lt v2, 10, b1, b2 0.9
//! ```
//!
//! An access that is not plain starts with its order, as in `load acquire i32 field object+12 v0`.
//!
//! `@1:3 @2:17` is a state: method 1 at bytecode 3, inlined in method 2. Its values follow each position as
//! `{locals; stack; locks}`. A stamp follows the type of a parameter, load or call. That of a `ref` lists its facts,
//! as in `ref[class#4 exact nonnull]`. A state may end with `because` and the reason to deoptimize, and with
//! `where` and each virtual object. Those two are not read back.

use std::fmt::{self, Display, Formatter};

use cranelift_entity::SecondaryMap;

use super::{
    Access, Block, Constant, Exit, Graph, Op, Order, Range, Shape, Stamp, Type, Value, VectorOp, VirtualObject,
};
use crate::vm::Dispatch;

/// The operations that have no fields.
pub(super) const PLAIN_OPS: &[(Op, &str)] = &[
    (Op::CaughtException, "caught"),
    (Op::Fma, "fma"),
    (Op::CallIndirect, "call_indirect"),
    (Op::CallVector, "call_vector"),
    (Op::EntryPoll, "entry_poll"),
    (Op::Poll, "poll"),
    (Op::KeepAlive, "keep_alive"),
    (Op::Pause, "pause"),
    (Op::Line, "line"),
    (Op::NullCheck, "null_check"),
    (Op::ZeroCheck, "zero_check"),
    (Op::BoundsCheck, "bounds_check"),
    (Op::CastCheck, "cast_check"),
    (Op::StoreCheck, "store_check"),
    (Op::InitializeClass, "initialize"),
    (Op::InstanceOf, "instance_of"),
    (Op::IsSubtype, "is_subtype"),
    (Op::NewArray, "new_array"),
    (Op::Borrow, "borrow"),
    (Op::Publish, "publish"),
    (Op::MonitorEnter, "monitor_enter"),
    (Op::MonitorExit, "monitor_exit"),
];

type AccessOp = fn(Access) -> Op;

pub(super) const ACCESS_OPS: &[(AccessOp, &str)] = &[
    (Op::Load, "load"),
    (Op::Store, "store"),
    (Op::CompareAndSet, "compare_and_set"),
    (Op::CompareAndExchange, "compare_and_exchange"),
    (Op::Exchange, "exchange"),
    (Op::FetchAdd, "fetch_add"),
    (Op::AddressOf, "address_of"),
    (Op::OffsetOf, "offset_of"),
    (Op::Prefetch, "prefetch"),
    (Op::LoadMasked, "load_masked"),
    (Op::StoreMasked, "store_masked"),
    (Op::Gather, "gather"),
];

pub(super) const PLAIN_VECTOR_OPS: &[(VectorOp, &str)] = &[
    (VectorOp::Blend, "blend"),
    (VectorOp::Broadcast, "broadcast"),
    (VectorOp::Iota, "iota"),
    (VectorOp::Permute, "permute"),
    (VectorOp::Compress, "compress"),
    (VectorOp::Expand, "expand"),
    (VectorOp::Resize, "resize"),
    (VectorOp::MaskBits, "mask_bits"),
];

impl Display for VectorOp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Lanewise(op) => f.write_str(op.name()),
            Self::Compare(condition) => write!(f, "compare {}", condition.name()),
            Self::Convert(from) => write!(f, "from {}", from.name()),
            Self::Extract(lane) => write!(f, "extract {lane}"),
            Self::Reduce(op) => write!(f, "reduce {}", op.name()),
            op => f.write_str(PLAIN_VECTOR_OPS.iter().find(|entry| entry.0 == op).ok_or(fmt::Error)?.1),
        }
    }
}

impl Display for Constant {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Long(value) => write!(f, "{value}L"),
            Self::Float(bits) if f32::from_bits(bits).is_nan() => write!(f, "float#{bits}"),
            Self::Double(bits) if f64::from_bits(bits).is_nan() => write!(f, "double#{bits}"),
            Self::Float(bits) => write!(f, "{:?}F", f32::from_bits(bits)),
            Self::Double(bits) => write!(f, "{:?}D", f64::from_bits(bits)),
            Self::Null => write!(f, "null"),
            Self::Object(id) => write!(f, "object#{}", id.0),
            Self::Class(id) => write!(f, "class#{}", id.0),
            Self::Method(id) => write!(f, "method#{}", id.0),
            Self::ClassHash(id) => write!(f, "hash#{}", id.0),
            Self::Mask(ty, is_set) => write!(f, "{}#{}", if is_set { "ones" } else { "zeros" }, ty.bits()),
            Self::Virtual(number) => write!(f, "virtual#{number}"),
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.order != Order::Plain {
            write!(f, "{} ", self.order.name())?;
        }
        write!(f, "{} {} {}+{}", self.storage.name(), self.location.name(), self.base.name(), self.offset)?;
        self.shift.map_or(Ok(()), |shift| write!(f, "*{}", 1 << shift))
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Const(constant) => constant.fmt(f),
            Self::Param => f.write_str("param"),
            Self::Unary(op) => f.write_str(op.name()),
            Self::Binary(op) => f.write_str(op.name()),
            Self::Compare(condition) => write!(f, "compare {}", condition.name()),
            Self::Select(condition) => write!(f, "select {}", condition.name()),
            Self::CompareThreeWay(unordered) => write!(f, "compare3 {unordered}"),
            Self::Fence(fence) => write!(f, "fence {}", fence.name()),
            Self::Call(method) => write!(f, "call method#{}", method.0),
            Self::CallRuntime(call) => write!(f, "runtime {call:?}"),
            Self::Vector(op, lane) => write!(f, "lanes {} {op}", lane.name()),
            Self::BoxVector(class) => write!(f, "box_vector class#{}", class.0),
            Self::UnboxVector(class) => write!(f, "unbox_vector class#{}", class.0),
            Self::Box(class) => write!(f, "box class#{}", class.0),
            Self::New(class) => write!(f, "new class#{}", class.0),
            Self::SelectMethod(Dispatch::Virtual { index }) => write!(f, "select_virtual {index}"),
            Self::SelectMethod(Dispatch::Interface { interface, index }) => {
                write!(f, "select_interface class#{} {index}", interface.0)
            }
            op => {
                let plain = PLAIN_OPS.iter().find(|entry| entry.0 == op).map(|entry| f.write_str(entry.1));
                plain.unwrap_or_else(|| {
                    let access = op.access().ok_or(fmt::Error)?;
                    let entry = ACCESS_OPS.iter().find(|entry| entry.0(access) == op).ok_or(fmt::Error)?;
                    write!(f, "{} {access}", entry.1)
                })
            }
        }
    }
}

struct Printer<'a> {
    graph: &'a Graph,
    values: SecondaryMap<Value, Option<usize>>,
    blocks: SecondaryMap<Block, Option<usize>>,
}

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut printer = Printer { graph: self, values: SecondaryMap::new(), blocks: SecondaryMap::new() };
        for (number, &block) in self.layout.iter().enumerate() {
            printer.blocks[block] = Some(number);
        }
        let defined = self.layout.iter().flat_map(|&block| self[block].params.iter().chain(&self[block].nodes));
        for (number, &value) in defined.filter(|&&value| self.ty(value) != Type::Void).enumerate() {
            printer.values[value] = Some(number);
        }
        self.layout.iter().try_for_each(|&block| printer.print_block(f, block))
    }
}

impl Printer<'_> {
    fn value(&self, value: Value) -> String {
        match (self.graph.as_constant(value), self.values[value]) {
            (Some(constant), _) => constant.to_string(),
            (None, Some(number)) => format!("v{number}"),
            (None, None) => format!("undefined-{value}"),
        }
    }

    fn list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn slots(&self, slots: &[Option<Value>]) -> String {
        slots.iter().map(|slot| slot.map_or("_".to_owned(), |value| self.value(value))).collect::<Vec<_>>().join(", ")
    }

    fn block(&self, block: Block) -> String {
        self.blocks[block].map_or_else(|| format!("unlisted-{block}"), |number| format!("b{number}"))
    }

    fn definition(&self, value: Value) -> String {
        let node = &self.graph[value];
        let mut facts = Vec::new();
        // Other stamps follow from the operands.
        if matches!(node.op, Op::Param | Op::Load(_) | Op::Call(_) | Op::CallIndirect) {
            match node.stamp {
                Stamp::Integer(range) if range != Range::full(node.ty) => {
                    facts.push(format!("{} {}", range.min, range.max));
                }
                Stamp::Reference(it) => {
                    facts.extend(it.class.map(|class| Constant::Class(class).to_string()));
                    let flags = [(it.exact, "exact"), (it.non_null, "nonnull"), (it.always_null, "null")];
                    facts.extend(flags.iter().filter(|flag| flag.0).map(|flag| flag.1.to_owned()));
                }
                _ => {}
            }
        }
        let stamp = if facts.is_empty() { String::new() } else { format!("[{}]", facts.join(" ")) };
        format!("{}: {}{stamp}", self.value(value), node.ty.name())
    }

    fn print_block(&self, f: &mut Formatter<'_>, block: Block) -> fmt::Result {
        let data = &self.graph[block];
        f.write_str(&self.block(block))?;
        if !data.params.is_empty() {
            write!(f, "({})", data.params.iter().map(|&param| self.definition(param)).collect::<Vec<_>>().join(", "))?;
        }
        writeln!(f, ":")?;
        data.nodes.iter().try_for_each(|&value| self.print_node(f, value))?;
        f.write_str("  ")?;
        self.print_exit(f, &data.exit)?;
        writeln!(f)
    }

    fn print_node(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let node = &self.graph[value];
        f.write_str("  ")?;
        if node.ty != Type::Void {
            write!(f, "{} = ", self.definition(value))?;
        }
        write!(f, "{}", node.op)?;
        if !node.args.is_empty() {
            write!(f, " {}", self.list(&node.args))?;
        }
        for frame in node.state.into_iter().flat_map(|state| self.graph.frames(state)) {
            write!(f, " @{}:{}", frame.method.0, frame.bci)?;
            if let Some(it) = &frame.values {
                write!(f, "{{{}; {}; {}}}", self.slots(&it.locals), self.slots(&it.stack), self.list(&it.locks))?;
            }
        }
        if let Some(values) = node.state.and_then(|state| self.graph.states[state].values.as_ref()) {
            values.reason.iter().try_for_each(|reason| write!(f, " because {}", reason.name()))?;
            values.objects.iter().try_for_each(|&it| self.print_object(f, &self.graph.descriptions[it]))?;
        }
        writeln!(f)
    }

    fn print_object(&self, f: &mut Formatter<'_>, object: &VirtualObject) -> fmt::Result {
        write!(f, " where virtual#{} = ", object.number)?;
        let slots = object.slots.iter().zip(&object.values);
        let slots: Vec<_> = slots.map(|(slot, &value)| format!("+{} {}", slot.0, self.value(value))).collect();
        match object.shape {
            Shape::Instance(class) => write!(f, "class#{} ({})", class.0, slots.join(", ")),
            Shape::Array(class, length) => write!(f, "class#{} * {length} ({})", class.0, slots.join(", ")),
            Shape::Mixed(class) => write!(f, "mixed class#{} ({})", class.0, slots.join(", ")),
            Shape::Borrowed(..) => write!(f, "borrow ({})", slots.join(", ")),
            Shape::Box(class) => write!(f, "box class#{} {}", class.0, self.list(&object.values)),
            Shape::Allocated => f.write_str(&self.list(&object.values)),
        }
    }

    fn print_exit(&self, f: &mut Formatter<'_>, exit: &Exit) -> fmt::Result {
        match exit {
            Exit::Jump(target, args) if args.is_empty() => write!(f, "jump {}", self.block(*target)),
            Exit::Jump(target, args) => write!(f, "jump {}({})", self.block(*target), self.list(args)),
            Exit::Branch { condition, args, targets, probability } => {
                let [taken, other] = targets.map(|target| self.block(target));
                write!(f, "branch {} {}, {taken}, {other}", condition.name(), self.list(args))?;
                if *probability == 0.5 { Ok(()) } else { write!(f, " {probability}") }
            }
            Exit::Switch(switch) => {
                write!(f, "switch {}, {}", self.value(switch.value), self.block(switch.targets[0]))?;
                let mut cases = switch.cases.iter();
                cases.try_for_each(|&(key, index)| write!(f, ", {key}: {}", self.block(switch.targets[index as usize])))
            }
            Exit::Catch([normal, pad]) => write!(f, "catch {}, {}", self.block(*normal), self.block(*pad)),
            Exit::Return(Some(value)) => write!(f, "return {}", self.value(*value)),
            Exit::Return(None) => f.write_str("return"),
            Exit::Unreachable => f.write_str("unreachable"),
        }
    }
}
