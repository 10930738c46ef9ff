//! Field accesses, and the folding of those that are constant.

use std::hash::BuildHasher;
use std::num::NonZeroU16;

use abi::RuntimeCall;
use abi::metadata::{class, field};
use classfile::{descriptor, opcode};
use rustc_hash::FxBuildHasher;

use super::Parser;
use crate::ir::{Access, Base, Constant, Fence, Location, Op, Order, Storage, Type, Value, Values};
use crate::record::Dependency;
use crate::types;
use crate::vm::FieldInfo;

impl Parser<'_, '_> {
    pub(super) fn access_field(&mut self, index: u16, opcode: u8) {
        let vm = self.b.vm;
        let descriptor = vm.descriptor_at(self.info.constants, index);
        let storage = Storage::of_descriptor(descriptor[0]);
        let stored = matches!(opcode, opcode::PUTFIELD | opcode::PUTSTATIC).then(|| self.pop());
        let receiver = matches!(opcode, opcode::GETFIELD | opcode::PUTFIELD).then(|| self.pop());
        let (access, address) = match vm.field_at(self.method, index, opcode) {
            Some(mut field) => {
                if field.location == Location::Internal && self.can_depend() && vm.is_arena_state(field.id) {
                    self.unit.dependencies.push(Dependency::ArenasStayOpen);
                    field.location = Location::Field;
                }
                if receiver.is_none() {
                    self.initialize(field.holder);
                }
                if stored.is_none()
                    && let Some(constant) = self.constant_field(&field, descriptor, receiver)
                {
                    return self.stack.push(constant);
                }
                // A box has only one field.
                if let Some(primitive) = receiver.and_then(|it| self.b.find_boxed(it))
                    && stored.is_none()
                    && self.b.graph.ty(primitive) == storage.ty()
                {
                    return self.stack.push(primitive);
                }
                let holder = self.b.class(field.holder);
                let object = self.container(receiver, holder, storage);
                // Specialized code takes an access by `Unsafe` to the arrays that hold statics for one to an element.
                let may_alias =
                    receiver.is_none() && self.b.specialization.is_some() && field.location == Location::Field;
                let access = field.access().at(if may_alias { Location::Any } else { field.location });
                (Access { owner: self.owner(&field), ..access }, Values::from_slice(&[object]))
            }
            None => {
                self.reached_unresolved();
                let args = [Constant::Method(self.method), Constant::Int(index.into()), Constant::Int(opcode.into())];
                let args = args.map(|constant| self.b.constant(constant));
                let link = self.b.call_runtime(RuntimeCall::ResolveField, Type::Int, &args);
                let [holder, offset] = [field::HOLDER, field::OFFSET].map(|it| self.b.metadata(Storage::I32, link, it));
                let object = self.container(receiver, holder, storage);
                // It may turn out to be volatile.
                (
                    Access::new(storage, Base::Object, 0, Location::Any).ordered(Order::Volatile).indexed(0),
                    Values::from_slice(&[object, offset]),
                )
            }
        };
        match stored {
            Some(value) => {
                let value = if descriptor == b"Z" { self.b.narrow(storage, value) } else { value };
                self.b.store(access, &address, value);
            }
            None => {
                let value = self.b.load_as(access, &address, types::declared(vm, self.info.holder, descriptor));
                self.stack.push(value);
            }
        }
    }

    /// The name is hashed, since code must not depend on the order in which classes were loaded.
    fn owner(&self, field: &FieldInfo) -> Option<NonZeroU16> {
        let hash = || FxBuildHasher.hash_one(self.b.vm.class(field.holder).name) as u16;
        self.b.graph.is_hot.then(hash).and_then(NonZeroU16::new)
    }

    /// At a return: a constructor publishes the final fields of its class (JLS 17.5.1).
    pub(super) fn freeze_final_fields(&mut self) {
        if self.info.name == b"<init>" && self.b.vm.has_final_fields(self.info.holder) {
            match self.args.first() {
                Some(&receiver) => self.b.effect(Op::Publish, &[receiver]),
                // Code that is entered at a loop may no longer have the receiver.
                None => self.b.effect(Op::Fence(Fence::StoreStore), &[]),
            }
        }
    }

    /// The object that a field lies in: the receiver, or one of the holder's arrays of statics.
    fn container(&mut self, receiver: Option<Value>, holder: Value, storage: Storage) -> Value {
        if let Some(receiver) = receiver {
            self.b.null_check(receiver);
            return receiver;
        }
        let references = storage == Storage::Ref;
        match self.b.as_class(holder).and_then(|class| self.b.vm.statics(class, references)) {
            Some(statics) => self.b.constant(Constant::Object(statics)),
            None => {
                let offset = if references { class::STATIC_REFERENCES } else { class::STATIC_PRIMITIVES };
                self.b.metadata(Storage::Ref, holder, offset)
            }
        }
    }

    fn constant_field(&mut self, field: &FieldInfo, descriptor: &[u8], receiver: Option<Value>) -> Option<Value> {
        let receiver = match receiver.map(|receiver| self.b.graph.as_constant(receiver)) {
            None => None,
            Some(Some(Constant::Object(object))) => Some(object),
            Some(_) => return None,
        };
        let declared = self.b.specialization.and_then(|it| it.constant_field(field.id, receiver));
        let constant = declared.or_else(|| self.b.vm.constant_field(field.id, receiver))?;
        Some(self.stable(constant, if field.is_stable { descriptor::dimensions(descriptor) } else { 0 }))
    }

    fn stable(&mut self, constant: Constant, dimensions: usize) -> Value {
        if let (Constant::Object(array), 1..) = (constant, dimensions) {
            self.unit.stable_arrays.insert(array, dimensions);
        }
        self.b.constant(constant)
    }

    /// An element of an array from a `@Stable` field, if it has been set.
    pub(super) fn stable_element(&mut self, array: Value, index: Value) -> Option<Value> {
        let Constant::Object(array) = self.b.graph.as_constant(array)? else { return None };
        let dimensions = *self.unit.stable_arrays.get(&array)?;
        let element = self.b.vm.element(array, self.b.graph.as_integer(index)? as i32)?;
        (element != Constant::zero(element.ty())).then(|| self.stable(element, dimensions - 1))
    }
}
