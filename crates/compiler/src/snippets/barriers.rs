//! Lowers an access to a reference in an object, with the barrier that `abi::barrier` defines.

use abi::barrier::{self, Load, Mutator, Store, Table};

use crate::builder::Builder;
use crate::ir::{Access, Base, Location, Node, Op, Order, Stamp, Storage, Type, Value};

struct Lowering<'b, 'a>(&'b mut Builder<'a>);

impl<'b> Mutator for Lowering<'b, '_> {
    /// With the operands of its address.
    type Slot = (Access, &'b [Value]);
    type Reference = Value;

    fn mark(&mut self, (access, address): Self::Slot, table: Table, value: u8) {
        let b = &mut *self.0;
        let (access, mut args) = b.canonical_address(access.at(Location::Internal).ordered(Order::Plain), address);
        args.push(b.int(table.shift as i32));
        let (index, value) = (b.emit(Op::OffsetOf(access), Type::Int, &args, Stamp::Any), b.int(value.into()));
        b.store(
            Access::new(Storage::U8, Base::Link, table.start, Location::Internal).ordered(Order::Release),
            &[index],
            value,
        );
    }
}

/// Adds any node that is already in the lowered subset.
pub(super) fn emit<'b>(b: &'b mut Builder, node: &Node, args: &'b [Value]) -> Value {
    let plain = |lowering: &mut Lowering| lowering.0.emit(node.op, node.ty, args, node.stamp);
    let lowering = &mut Lowering(b);
    let Some(access) = node.op.access().filter(|it| it.storage == Storage::Ref && it.base == Base::Object) else {
        return plain(lowering);
    };
    let load = match access.location {
        Location::Peek => Load::Peek,
        // `Reference.get` reads an internal field, and `Unsafe` or an unresolved instruction may read any.
        Location::Internal | Location::Any => Load::Weak,
        _ => Load::Strong,
    };
    let store = |lowering: &mut Lowering<'b, '_>| {
        let store = match access.location {
            Location::New => Store::Initializing,
            _ if lowering.0.reference(args[args.len() - 1]).always_null => Store::Null,
            _ => Store::Any,
        };
        barrier::store(lowering, (access, &args[..access.operands()]), store, plain)
    };
    match node.op {
        Op::Load(_) => barrier::load(lowering, load, plain),
        Op::Store(_) | Op::CompareAndSet(_) => store(lowering),
        Op::CompareAndExchange(_) | Op::Exchange(_) => barrier::load(lowering, load, store),
        _ => plain(lowering),
    }
}
