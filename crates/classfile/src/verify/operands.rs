//! The constraints on an instruction's operands that hold whatever the frame (JVMS 4.9.1).

use super::{Hierarchy, Operand, Outcome, Verifier, require};
use crate::bytecode::{InvokeKind, Switch};
use crate::format::MAX_DIMENSIONS;
use crate::mutf8::to_str;
use crate::{Instruction, Kind, descriptor};

impl<'a, H: Hierarchy> Verifier<'a, H> {
    pub(super) fn check_operands(&self, instruction: &Instruction) -> Outcome<(), H> {
        use Instruction::*;
        let pool = self.class;
        let fits = |local: u16, slots: usize| usize::from(local) + slots <= self.method.max_locals.into();
        let is_class = |constant| matches!(constant, Operand::Class(_));
        let is_field = |constant| matches!(constant, Operand::Field(_));
        let dimensions_of = |class| -> Outcome<usize, H> {
            self.check_constant(class, is_class)?;
            Ok(descriptor::dimensions(pool.class_name(class)?))
        };
        match *instruction {
            Load { kind, local } if kind.slots() == 2 => require!(fits(local, 2), "get long/double overflows locals"),
            Load { local, .. } | Increment { local, .. } | Ret { local } => {
                require!(fits(local, 1), "Local variable table overflow");
            }
            Store { kind, local } => require!(fits(local, kind.slots()), "Local variable table overflow"),
            Ldc(index) | Ldc2(index) => {
                let slots = if matches!(instruction, Ldc(_)) { 1 } else { 2 };
                let has_size = pool.descriptor(index).is_ok_and(|descriptor| Kind::of(descriptor).slots() == slots);
                self.check_constant(index, |constant| {
                    matches!(constant, Operand::Class(_) | Operand::Value(_)) && has_size
                })?;
            }
            Switch(switch) => self.check_switch(&switch)?,
            GetStatic(index) | PutStatic(index) => self.check_constant(index, is_field)?,
            GetField(index) | PutField(index) => {
                self.check_constant(index, is_field)?;
                let (in_array, class) = (pool.member(index)?.class.starts_with(b"["), to_str(self.class.name));
                require!(!in_array, "Expecting reference to class in class {class} at constant pool index {index}");
            }
            Invoke(kind, index) => self.check_invoke(kind, index)?,
            InvokeDynamic { constant, site } => {
                self.check_constant(constant, |constant| matches!(constant, Operand::CallSite { .. }))?;
                let is_numbered = matches!(pool.operand(site), Operand::CallSite { .. });
                require!(site == 0 || is_numbered, "Third and fourth operand bytes of invokedynamic must be zero");
                let is_internal = matches!(pool.operand(constant), Operand::CallSite { name: [b'<', ..], .. });
                require!(!is_internal, "Illegal call to internal method");
            }
            New(class) => require!(dimensions_of(class)? == 0, "Illegal new instruction"),
            NewReferenceArray(class) => require!(
                dimensions_of(class)? < MAX_DIMENSIONS,
                "Illegal anewarray instruction, array has more than {MAX_DIMENSIONS} dimensions"
            ),
            NewMultiArray { class, dimensions } => {
                let available = dimensions_of(class)?;
                require!(available > 0, "Illegal constant pool index in multianewarray instruction");
                let is_legal = (1..=available).contains(&dimensions.into());
                require!(is_legal, "Illegal dimension in multianewarray instruction: {dimensions}");
            }
            CheckCast(class) | InstanceOf(class) => self.check_constant(class, is_class)?,
            _ => {}
        }
        Ok(())
    }

    fn check_constant(&self, index: u16, suits: impl Fn(Operand<'a>) -> bool) -> Outcome<(), H> {
        let (pool, class) = (self.class, || to_str(self.class.name));
        require!(
            (1..pool.operands.len()).contains(&index.into()),
            "Illegal constant pool index {index} in class {}",
            class()
        );
        require!(suits(pool.operand(index)), "Illegal type at constant pool entry {index} in class {}", class());
        Ok(())
    }

    fn check_switch(&self, switch: &Switch) -> Outcome<(), H> {
        let padding = &self.bytes()[1..4 - self.bci.index() % 4];
        let padding_is_legal = self.class.major_version >= 51 || padding.iter().all(|&byte| byte == 0);
        require!(padding_is_legal, "Nonzero padding byte in lookupswitch or tableswitch");
        require!(switch.cases().is_sorted_by(|left, right| left.0 < right.0), "Bad lookupswitch instruction");
        Ok(())
    }

    fn check_invoke(&self, kind: InvokeKind, index: u16) -> Outcome<(), H> {
        self.check_constant(index, |constant| match constant {
            Operand::Method(_) => kind != InvokeKind::Interface,
            Operand::InterfaceMethod(_) => {
                kind == InvokeKind::Interface || kind != InvokeKind::Virtual && self.class.major_version >= 52
            }
            _ => false,
        })?;
        let method = self.class.member(index)?;
        if let (InvokeKind::Interface, &[_, _, _, count, zero, ..]) = (kind, self.bytes()) {
            let slots = 1 + descriptor::parameter_slots(method.descriptor);
            require!(usize::from(count) == slots, "Inconsistent args count operand in invokeinterface");
            require!(zero == 0, "Fourth operand byte of invokeinterface must be zero");
        }
        let calls_constructor = kind == InvokeKind::Special && method.name == b"<init>";
        require!(calls_constructor || !method.name.starts_with(b"<"), "Illegal call to internal method");
        Ok(())
    }
}
