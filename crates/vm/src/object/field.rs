//! Reads and writes the fields of objects.
#![expect(unsafe_code, reason = "heap access")]

use std::sync::atomic::{Ordering, fence};

use heap::{Load, ReferenceSlot};

use crate::{Class, Env, Field, Handle, Kind, Link, Value};

/// A Rust type that stands for a Java type in a field.
pub trait JavaType<'s>: Copy {
    const KIND: Kind;

    /// # Safety
    /// `address` is an aligned slot of this type, in an object that cannot move meanwhile.
    unsafe fn read(env: &Env<'s>, address: *mut u8) -> Self;

    /// # Safety
    /// As for `read`.
    unsafe fn write(self, address: *mut u8);
}

macro_rules! primitives {
    ($($type:ty: $kind:ident),*) => {
        $(impl JavaType<'_> for $type {
            const KIND: Kind = Kind::$kind;

            #[inline]
            unsafe fn read(_: &Env, address: *mut u8) -> Self {
                // SAFETY: by the contract.
                unsafe { address.cast::<Self>().read_volatile() }
            }

            #[inline]
            unsafe fn write(self, address: *mut u8) {
                // SAFETY: by the contract.
                unsafe { address.cast::<Self>().write_volatile(self) }
            }
        })*
    };
}

primitives!(i8: Byte, u16: Char, i16: Short, i32: Int, i64: Long, f32: Float, f64: Double);

impl JavaType<'_> for bool {
    const KIND: Kind = Kind::Boolean;

    unsafe fn read(env: &Env, address: *mut u8) -> Self {
        // SAFETY: by the contract.
        unsafe { i8::read(env, address) != 0 }
    }

    unsafe fn write(self, address: *mut u8) {
        // SAFETY: by the contract.
        unsafe { i8::from(self).write(address) }
    }
}

impl<'s> JavaType<'s> for Option<Handle<'s>> {
    const KIND: Kind = Kind::Reference;

    #[inline]
    unsafe fn read(env: &Env<'s>, address: *mut u8) -> Self {
        // SAFETY: by the contract.
        unsafe { ReferenceSlot::at(address) }.load(Load::Weak).map(|object| env.handle(object))
    }

    #[inline]
    unsafe fn write(self, address: *mut u8) {
        // SAFETY: by the contract.
        unsafe { ReferenceSlot::at(address) }.store(self.map(Handle::get));
    }
}

impl<'s> Env<'s> {
    pub(crate) fn field_address(object: Option<Handle>, field: Link<Field>) -> *mut u8 {
        let base = if field.is_static() {
            field.statics().get()
        } else {
            object.filter(|object| object.is_instance_of(field.holder)).map(Handle::get)
        };
        base.expect("an object that has the field").address().wrapping_add(field.offset as usize)
    }

    /// Reads any field. `object` is ignored for a static one, whose class this does not initialize.
    pub fn field(&self, object: Option<Handle>, field: Link<Field>) -> Value<'s> {
        // SAFETY: the address is that of the field.
        let read = || unsafe { self.read(field.kind, Self::field_address(object, field)) };
        if field.is_volatile() { target::host::load_volatile(read) } else { read() }
    }

    /// Writes any field, final or not.
    pub fn set_field(&self, object: Option<Handle>, field: Link<Field>, value: Value) {
        if field.is_volatile() {
            fence(Ordering::Release);
        }
        // SAFETY: the address is that of the field.
        unsafe { Self::write(field.kind, Self::field_address(object, field), value) };
        if field.is_volatile() {
            fence(Ordering::SeqCst);
        }
    }

    fn element_address(array: Handle, index: usize) -> (Kind, *mut u8) {
        let kind = array.class().component.filter(|_| index < array.length()).expect("an element").kind;
        (kind, array.data().wrapping_add(index * kind.size()))
    }

    /// An element of any array.
    pub fn any_element(&self, array: Handle, index: usize) -> Value<'s> {
        let (kind, address) = Self::element_address(array, index);
        // SAFETY: the address is that of the element.
        unsafe { self.read(kind, address) }
    }

    /// The array must accept the value.
    pub fn set_any_element(&self, array: Handle, index: usize, value: Value) {
        let (kind, address) = Self::element_address(array, index);
        // SAFETY: the address is that of the element.
        unsafe { Self::write(kind, address, value) }
    }

    /// Writes a static field that `class` declares. For those of the JDK, see [`crate::bindings`].
    pub fn set_static_field<'v>(&self, class: Link<Class>, name: &str, value: impl Into<Value<'v>>) {
        let field = class.field_named(name).unwrap_or_else(|| panic!("no field {class}.{name}"));
        self.set_field(None, field, value.into());
    }

    /// # Safety
    /// As for [`JavaType::read`].
    pub unsafe fn read(&self, kind: Kind, address: *mut u8) -> Value<'s> {
        // SAFETY: by the contract.
        unsafe {
            match kind {
                Kind::Boolean => bool::read(self, address).into(),
                Kind::Byte => i8::read(self, address).into(),
                Kind::Char => u16::read(self, address).into(),
                Kind::Short => i16::read(self, address).into(),
                Kind::Int => i32::read(self, address).into(),
                Kind::Long => i64::read(self, address).into(),
                Kind::Float => f32::read(self, address).into(),
                Kind::Double => f64::read(self, address).into(),
                Kind::Reference => Option::<Handle>::read(self, address).into(),
                Kind::Void => Value::Void,
            }
        }
    }

    /// # Safety
    /// As for [`JavaType::write`].
    pub unsafe fn write(kind: Kind, address: *mut u8, value: Value) {
        let bits = value.bits();
        // SAFETY: by the contract.
        unsafe {
            match kind {
                Kind::Boolean => (bits & 1 != 0).write(address),
                Kind::Byte => (bits as i8).write(address),
                Kind::Char | Kind::Short => (bits as i16).write(address),
                Kind::Int | Kind::Float => (bits as i32).write(address),
                Kind::Long | Kind::Double => (bits as i64).write(address),
                Kind::Reference => value.object().write(address),
                Kind::Void => {}
            }
        }
    }
}
