//! What each instruction needs in the frame, and what it leaves there (JVMS 4.10.1.9). Where it goes next is the
//! driver's business.

use super::types::{Named, Type};
use super::{Hierarchy, Outcome, Verifier, require};
use crate::bytecode::Shuffle;
use crate::{Bci, Instruction, Kind, descriptor};

pub(super) const BAD_OPERAND: &str = "Bad type on operand stack";

impl<'a, H: Hierarchy> Verifier<'a, H> {
    /// Applies an instruction whose operands have been checked. `next` is where the following one starts.
    pub(super) fn execute(&mut self, instruction: &Instruction, next: Bci) -> Outcome<(), H> {
        use Instruction::*;
        let pool = self.class;
        match *instruction {
            Nop | Goto(_) | Ret { .. } => Ok(()),
            Null => self.push(Type::Null),
            Int(_) => self.push(Type::Int),
            Long(_) => self.push(Type::Long),
            Float(_) => self.push(Type::Float),
            Double(_) => self.push(Type::Double),
            Ldc(index) | Ldc2(index) | GetStatic(index) => self.push(Type::of_descriptor(pool.descriptor(index)?)),
            Load { kind, local } => self.push(self.local(local, kind)?),
            Store { kind, local } => self.store(local, kind),
            Increment { local, .. } => self.local(local, Kind::Int).map(drop),
            ArrayLoad(kind) => self.array_load(kind),
            ArrayStore(kind) => {
                self.pop_kinds(&[kind, Kind::Int])?;
                self.pop_array(Some(kind)).map(drop)
            }
            Shuffle(shuffle) => self.shuffle(shuffle),
            Binary(op, kind) => self.operation(&[if op.is_shift() { Kind::Int } else { kind }, kind], kind),
            Negate(kind) => self.operation(&[kind], kind),
            Convert { from, to } => self.operation(&[from], to),
            Compare { kind, .. } => self.operation(&[kind, kind], Kind::Int),
            If(..) | Switch(_) => self.pop_kinds(&[Kind::Int]),
            IfInts(..) => self.pop_kinds(&[Kind::Int, Kind::Int]),
            IfReferences(..) => self.pop_reference().and_then(|_| self.pop_reference()).map(drop),
            IfNull(..) | MonitorEnter | MonitorExit => self.pop_reference().map(drop),
            Jsr(_) => self.push(Type::ReturnAddress(next)),
            Return(kind) => self.leave(kind),
            PutStatic(field) => self.pop(Type::of_descriptor(pool.descriptor(field)?)).map(drop),
            GetField(field) => self.get_field(pool.member(field)?),
            PutField(field) => self.put_field(pool.member(field)?),
            Invoke(kind, method) => self.invoke(kind, method),
            InvokeDynamic { constant, .. } => {
                let descriptor = pool.descriptor(constant)?;
                self.pop_arguments(descriptor)?;
                self.push_result(descriptor)
            }
            New(_) => {
                // An object from an earlier turn of a loop must not pass as constructed along with this one.
                let object = Type::Uninitialized(self.bci);
                self.frame.replace_all(object, Type::Top);
                self.push(object)
            }
            NewPrimitiveArray(kind) => self.new_array(1, Named::primitive_array(kind)),
            NewReferenceArray(class) => self.new_array(1, Named::new(pool.class_name(class)?).array()),
            NewMultiArray { class, dimensions } => self.new_array(dimensions, Named::new(pool.class_name(class)?)),
            ArrayLength => self.pop_array(None).and_then(|_| self.push(Type::Int)),
            Throw => self.pop(Type::Reference(Named::THROWABLE)).map(drop),
            CheckCast(class) => self.pop_kinds(&[Kind::Reference]).and_then(|()| self.push(self.class_at(class)?)),
            InstanceOf(_) => self.operation(&[Kind::Reference], Kind::Int),
        }
    }

    pub(super) fn push(&mut self, value: Type<'a>) -> Outcome<(), H> {
        self.frame.stack.extend(value.slots());
        require!(self.frame.stack.len() <= self.method.max_stack.into(), "Operand stack overflow");
        Ok(())
    }

    pub(super) fn pop_slot(&mut self) -> Outcome<Type<'a>, H> {
        self.frame.stack.pop().ok_or_else(|| super::Error::Verify("Operand stack underflow".to_owned()))
    }

    /// Pops a value that can be used as `expected`, and returns its own type.
    pub(super) fn pop(&mut self, expected: Type<'a>) -> Outcome<Type<'a>, H> {
        if expected.is_wide() {
            require!(self.pop_slot()? == Type::UpperHalf, "{BAD_OPERAND}");
        }
        let value = self.pop_slot()?;
        require!(self.is_assignable(value, expected)?, "{BAD_OPERAND}");
        Ok(value)
    }

    /// Pops any reference, constructed or not.
    pub(super) fn pop_reference(&mut self) -> Outcome<Type<'a>, H> {
        let value = self.pop_slot()?;
        require!(value.is_reference(), "{BAD_OPERAND}");
        Ok(value)
    }

    /// Pops values, the topmost first.
    fn pop_kinds(&mut self, kinds: &[Kind]) -> Outcome<(), H> {
        kinds.iter().try_for_each(|&kind| self.pop(Type::of_kind(kind)).map(drop))
    }

    fn operation(&mut self, operands: &[Kind], result: Kind) -> Outcome<(), H> {
        self.pop_kinds(operands)?;
        self.push(Type::of_kind(result))
    }

    fn local(&self, index: u16, kind: Kind) -> Outcome<Type<'a>, H> {
        let value = self.frame.local(index.into());
        let suits = if kind == Kind::Reference { value.is_reference() } else { value == Type::of_kind(kind) };
        require!(suits, "Bad local variable type");
        Ok(value)
    }

    fn store(&mut self, index: u16, kind: Kind) -> Outcome<(), H> {
        let value = match (kind, self.frame.stack.last()) {
            (Kind::Reference, Some(Type::ReturnAddress(_))) => self.pop_slot(),
            (Kind::Reference, _) => self.pop_reference(),
            _ => self.pop(Type::of_kind(kind)),
        }?;
        self.frame.set_local(index.into(), value);
        Ok(())
    }

    /// Pops null or an array, with components of `kind` if one is given.
    fn pop_array(&mut self, kind: Option<Kind>) -> Outcome<Type<'a>, H> {
        let array = self.pop_reference()?;
        let suits = |class: &Named| match (kind, class.component_kind()) {
            (None, _) => class.is_array(),
            (Some(Kind::Byte), Kind::Boolean) => true,
            (Some(kind), component) => kind == component,
        };
        require!(array.is_object() && self.classes(&array).iter().all(suits), "{BAD_OPERAND} in {}", self.mnemonic());
        Ok(array)
    }

    fn array_load(&mut self, kind: Kind) -> Outcome<(), H> {
        self.pop(Type::Int)?;
        let array = self.pop_array(Some(kind))?;
        let component = match kind {
            Kind::Reference => self.one_of(self.classes(&array).iter().filter_map(|class| class.component()).collect()),
            _ => Type::of_kind(kind),
        };
        self.push(component)
    }

    fn new_array(&mut self, lengths: u8, array: Named<'a>) -> Outcome<(), H> {
        (0..lengths).try_for_each(|_| self.pop_kinds(&[Kind::Int]))?;
        self.push(Type::Reference(array))
    }

    fn shuffle(&mut self, shuffle: Shuffle) -> Outcome<(), H> {
        // The slots move in one or two groups, and no group may begin in the middle of a wide value.
        let groups: &[usize] = match shuffle {
            Shuffle::Pop | Shuffle::Dup => &[1],
            Shuffle::Pop2 | Shuffle::Dup2 => &[2],
            Shuffle::DupX1 | Shuffle::Swap => &[1, 1],
            Shuffle::DupX2 => &[1, 2],
            Shuffle::Dup2X1 => &[2, 1],
            Shuffle::Dup2X2 => &[2, 2],
        };
        let (count, order) = shuffle.effect();
        let mut popped = [Type::Top; 4];
        let mut places = popped[..count].iter_mut().rev();
        for &size in groups {
            for (remaining, place) in (0..size).rev().zip(&mut places) {
                *place = self.pop_slot()?;
                require!(*place != Type::Top && (remaining > 0 || *place != Type::UpperHalf), "{BAD_OPERAND}");
            }
        }
        self.frame.stack.extend(order.iter().map(|&index| popped[index]));
        require!(self.frame.stack.len() <= self.method.max_stack.into(), "Operand stack overflow");
        Ok(())
    }

    fn leave(&mut self, kind: Kind) -> Outcome<(), H> {
        let declared = descriptor::return_type(self.method.descriptor);
        if kind == Kind::Void {
            require!(declared == b"V", "Method expects a return value");
            let is_unfinished = self.method.name == b"<init>" && self.frame.this_uninitialized;
            require!(!is_unfinished, "Constructor must call super() or this() before return");
            return Ok(());
        }
        let value = if kind == Kind::Reference { self.pop_reference() } else { self.pop(Type::of_kind(kind)) }?;
        require!(declared != b"V", "Method does not expect a return value");
        require!(self.is_assignable(value, Type::of_descriptor(declared))?, "Bad return type");
        Ok(())
    }
}
