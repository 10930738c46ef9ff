//! The rules for instructions that use fields and methods, with those for constructors and protected members.

use super::execute::BAD_OPERAND;
use super::types::{Named, Type};
use super::{Error, Hierarchy, Outcome, Verifier, require};
use crate::bytecode::{self, InvokeKind};
use crate::{Instruction, MemberRef, descriptor};

impl<'a, H: Hierarchy> Verifier<'a, H> {
    pub(super) fn get_field(&mut self, field: MemberRef<'a>) -> Outcome<(), H> {
        let object = self.pop(Type::of_class(field.class))?;
        self.push(Type::of_descriptor(field.descriptor))?;
        self.check_protected(field, object)
    }

    pub(super) fn put_field(&mut self, field: MemberRef<'a>) -> Outcome<(), H> {
        self.pop(Type::of_descriptor(field.descriptor))?;
        let mut object = self.pop_slot()?;
        // A constructor may set the fields that its own class declares before it calls the next one.
        let is_declared_here = || self.class.fields.contains(&(field.name, field.descriptor));
        if object == Type::UninitializedThis && field.class == self.class.name && is_declared_here() {
            object = self.this();
        }
        require!(self.is_assignable(object, Type::of_class(field.class))?, "{BAD_OPERAND} in putfield");
        self.check_protected(field, object)
    }

    pub(super) fn invoke(&mut self, kind: InvokeKind, index: u16) -> Outcome<(), H> {
        let method = self.class.member(index)?;
        let is_constructor = method.name == b"<init>";
        if kind == InvokeKind::Special && !is_constructor {
            self.check_special_target(method.class)?;
        }
        self.pop_arguments(method.descriptor)?;
        match kind {
            InvokeKind::Static => {}
            InvokeKind::Special if is_constructor => self.construct(method)?,
            InvokeKind::Special => _ = self.pop(self.this())?,
            InvokeKind::Interface => _ = self.pop(Type::of_class(method.class))?,
            InvokeKind::Virtual => {
                let receiver = self.pop(Type::of_class(method.class))?;
                // Arrays make the protected `clone` of `Object` public.
                let is_clone = method.class == Named::OBJECT.class && method.name == b"clone";
                if !(is_clone && self.classes(&receiver).iter().all(|class| class.is_array())) {
                    self.check_protected(method, receiver)?;
                }
            }
        }
        self.push_result(method.descriptor)
    }

    pub(super) fn pop_arguments(&mut self, method: &'a [u8]) -> Outcome<(), H> {
        let parameters: Vec<&[u8]> = descriptor::parameters(method).collect();
        parameters.into_iter().rev().try_for_each(|parameter| self.pop(Type::of_descriptor(parameter)).map(drop))
    }

    pub(super) fn push_result(&mut self, method: &'a [u8]) -> Outcome<(), H> {
        match descriptor::return_type(method) {
            b"V" => Ok(()),
            result => self.push(Type::of_descriptor(result)),
        }
    }

    /// `invokespecial` reaches only into this class, its superclasses and its direct superinterfaces.
    fn check_special_target(&mut self, target: &'a [u8]) -> Outcome<(), H> {
        let class = self.class;
        if target == class.name || Some(target) == class.super_name || class.interfaces.contains(&target) {
            return Ok(());
        }
        require!(
            self.is_assignable(self.this(), Type::of_class(target))?,
            "Bad invokespecial instruction: current class isn't assignable to reference class."
        );
        require!(
            target == Named::OBJECT.class || !self.hierarchy.is_interface(target).map_err(Error::Hierarchy)?,
            "Bad invokespecial instruction: interface method to invoke is not in a direct superinterface."
        );
        Ok(())
    }

    fn construct(&mut self, constructor: MemberRef<'a>) -> Outcome<(), H> {
        let object = self.pop_reference()?;
        let constructed = if let Type::Uninitialized(origin) = object {
            let class = Type::of_class(constructor.class);
            let made = match bytecode::decode(self.method.bytes, origin) {
                Ok((Instruction::New(index), _)) => self.class_at(index).ok(),
                _ => None,
            };
            require!(made == Some(class), "Call to wrong <init> method");
            require!(self.may_use(constructor, class)?, "Bad access to protected <init> method");
            class
        } else {
            require!(object == Type::UninitializedThis, "Bad operand type when invoking <init>");
            let is_own_or_super =
                constructor.class == self.class.name || Some(constructor.class) == self.class.super_name;
            require!(is_own_or_super, "Bad <init> method call");
            self.frame.this_uninitialized = false;
            self.this()
        };
        self.frame.replace_all(object, constructed);
        Ok(())
    }

    fn check_protected(&mut self, member: MemberRef<'a>, object: Type<'a>) -> Outcome<(), H> {
        require!(self.may_use(member, object)?, "Bad access to protected data in {}", self.mnemonic());
        Ok(())
    }

    /// A protected member from another package may be used only on instances of this class (JVMS 4.10.1.8).
    fn may_use(&mut self, member: MemberRef<'a>, object: Type<'a>) -> Outcome<bool, H> {
        if object == self.this() || !self.hierarchy.is_protected_elsewhere(member) {
            return Ok(true);
        }
        // An `Object` passes for any interface, but that must not open its protected methods to interfaces.
        Ok(object != Type::Reference(Named::OBJECT) && self.is_assignable(object, self.this())?)
    }
}
