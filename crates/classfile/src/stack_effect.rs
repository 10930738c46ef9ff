//! What an instruction takes from the operand stack and leaves there, for analyses that need no types.

use crate::bytecode::InvokeKind;
use crate::{Instruction, Kind, descriptor};

/// The slots that `instruction` pops, and the kind of the value it then pushes, or `Void`.
///
/// A shuffle counts as having no effect here, since it has no one result: see `Shuffle::effect`. `descriptor_of` is as
/// for [`crate::ReferenceMaps::compute`].
pub fn stack_effect<'c>(instruction: &Instruction, descriptor_of: impl Fn(u16) -> &'c [u8]) -> (usize, Kind) {
    use Instruction::*;
    let kind_of = |constant| Kind::of(descriptor_of(constant));
    let call = |constant, receiver: bool| {
        let method = descriptor_of(constant);
        (descriptor::parameter_slots(method) + usize::from(receiver), descriptor::return_kind(method))
    };
    match *instruction {
        Nop | Increment { .. } | Goto(_) | Ret { .. } | Shuffle(_) => (0, Kind::Void),
        Null | New(_) => (0, Kind::Reference),
        Int(_) | Jsr(_) => (0, Kind::Int),
        Long(_) => (0, Kind::Long),
        Float(_) => (0, Kind::Float),
        Double(_) => (0, Kind::Double),
        Ldc(constant) | Ldc2(constant) | GetStatic(constant) => (0, kind_of(constant)),
        Load { kind, .. } => (0, kind),
        Store { kind, .. } | Return(kind) => (kind.slots(), Kind::Void),
        ArrayLoad(kind) => (2, kind),
        ArrayStore(kind) => (2 + kind.slots(), Kind::Void),
        Binary(op, kind) => (kind.slots() + if op.is_shift() { 1 } else { kind.slots() }, kind),
        Negate(kind) => (kind.slots(), kind),
        Convert { from, to } => (from.slots(), to),
        Compare { kind, .. } => (2 * kind.slots(), Kind::Int),
        If(..) | IfNull(..) | Switch(_) | Throw | MonitorEnter | MonitorExit => (1, Kind::Void),
        IfInts(..) | IfReferences(..) => (2, Kind::Void),
        PutStatic(field) => (kind_of(field).slots(), Kind::Void),
        GetField(field) => (1, kind_of(field)),
        PutField(field) => (1 + kind_of(field).slots(), Kind::Void),
        Invoke(kind, method) => call(method, kind != InvokeKind::Static),
        InvokeDynamic { constant, .. } => call(constant, false),
        NewPrimitiveArray(_) | NewReferenceArray(_) | CheckCast(_) => (1, Kind::Reference),
        NewMultiArray { dimensions, .. } => (dimensions.into(), Kind::Reference),
        ArrayLength | InstanceOf(_) => (1, Kind::Int),
    }
}
