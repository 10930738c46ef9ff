//! Allocates objects and arrays, which may initialize a class, collect or throw.
#![expect(unsafe_code, reason = "writes the headers of new objects")]

use std::sync::atomic::Ordering;

use abi::ThreadLocal::{AllocationEnd, AllocationTop};
use abi::object::{ALIGNMENT, ARRAY_LENGTH, array_base};
use heap::{ObjRef, ShapeKind};

use crate::bindings::finalizer;
use crate::dependencies::deoptimizer;
use crate::isolate::thread::Thread;
use crate::meta::{Arena, ClassFlags};
use crate::{Class, Env, Handle, Known, Link, Primitive, Result, gc, world};

/// As in HotSpot, which programs have come to expect.
const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;

/// Keeps the stores that made an object ahead of any that shows it to another thread, as `abi::Fence::StoreStore` does.
#[inline]
fn publish() {
    std::sync::atomic::fence(Ordering::Release);
}

impl Thread {
    /// `Object.clone` of an instance, unless that would throw, run Java or need a new buffer.
    #[inline]
    pub(crate) fn clone_in_buffer(&self, object: ObjRef) -> Option<ObjRef> {
        let class = Class::of(object);
        let top = self.int(AllocationTop).load(Ordering::Relaxed);
        let next = top.checked_add(class.shape.instance_size / ALIGNMENT)?;
        let fits =
            !class.is_array() && !class.slow_allocation && next <= self.int(AllocationEnd).load(Ordering::Relaxed);
        let copy = ObjRef::from_bits(top).filter(|_| fits && class.is_subtype_of(Known::Cloneable.class()))?;
        self.int(AllocationTop).store(next, Ordering::Relaxed);
        // SAFETY: the copy is fresh and zeroed, and has the original's size.
        unsafe {
            copy.address().cast::<u32>().write(class.offset());
            heap::copy_contents(object, copy);
        }
        publish();
        Some(copy)
    }
}

impl<'s> Env<'s> {
    /// Initializes `class` and allocates an instance, as `new` does.
    pub fn new_instance(&mut self, class: Link<Class>) -> Result<Handle<'s>> {
        if class.is_abstract() || class.is_interface() {
            return Err(self.throw("java/lang/InstantiationError", class));
        }
        self.initialize(class)?;
        self.allocate(class)
    }

    /// All that `Object`'s constructor does. An object that does not get that far is never finalized (JLS 12.6.1).
    pub fn register_finalizer(&mut self, object: Handle) -> Result<()> {
        if object.class().flags.has(ClassFlags::FINALIZABLE) {
            finalizer::REGISTER.call(self, &[object.into()])?;
        }
        Ok(())
    }

    /// Allocates an instance with no check and no initialization.
    pub fn allocate(&mut self, class: Link<Class>) -> Result<Handle<'s>> {
        let object = self.allocate_bytes(class, class.shape.instance_size as usize)?;
        Ok(self.handle(object))
    }

    fn allocate_bytes(&mut self, class: Link<Class>, bytes: usize) -> Result<ObjRef> {
        let allocate = |env: &mut Self| gc::allocate(env, bytes, class.shape.kind != ShapeKind::PrimitiveArray);
        let object = allocate(self)
            .or_else(|| deoptimizer()?.make_room(self, bytes).then(|| allocate(self))?)
            .ok_or_else(|| self.throw_out_of("Java heap space"))?;
        self.isolate().listeners.each(|listener| listener.allocated(self, class, bytes));
        // SAFETY: the object is fresh and zeroed, and starts with the link to its class.
        unsafe { object.address().cast::<u32>().write(class.offset()) };
        publish();
        Ok(object)
    }

    /// Allocates an array of the array class `class`.
    pub fn new_array(&mut self, class: Link<Class>, length: usize) -> Result<Handle<'s>> {
        if length > MAX_ARRAY_LENGTH {
            return Err(self.throw("java/lang/OutOfMemoryError", "Requested array size exceeds VM limit"));
        }
        let shift = u32::from(class.shape.element_shift);
        let bytes = (array_base(shift) as usize + (length << shift)).next_multiple_of(ALIGNMENT as usize);
        let array = self.allocate_bytes(class, bytes)?;
        // SAFETY: the array is fresh, and large enough for its header.
        unsafe { array.address().add(ARRAY_LENGTH as usize).cast::<u32>().write(length as u32) };
        publish();
        Ok(self.handle(array))
    }

    /// Checks a length that Java code gave.
    pub fn array_length(&mut self, length: i32) -> Result<usize> {
        usize::try_from(length).map_err(|_| self.throw("java/lang/NegativeArraySizeException", length))
    }

    /// Allocates nested arrays, as `multianewarray` does.
    pub fn new_multi_array(&mut self, class: Link<Class>, lengths: &[i32]) -> Result<Handle<'s>> {
        for &length in lengths {
            self.array_length(length)?;
        }
        let array = self.new_array(class, lengths[0] as usize)?;
        if let (Some(component), true) = (class.component, lengths.len() > 1) {
            for index in 0..array.length() {
                if self.thread().is_awaited() {
                    self.blocking(|| ());
                }
                self.scope(|env| {
                    let element = env.new_multi_array(component, &lengths[1..])?;
                    env.set_element(array, index, element);
                    Ok(())
                })?;
            }
        }
        Ok(array)
    }

    /// An array of `component` that holds `elements`.
    pub fn new_object_array<'v, T: Copy + Into<Option<Handle<'v>>>>(
        &mut self,
        component: Link<Class>,
        elements: &[T],
    ) -> Result<Handle<'s>> {
        let class = self.array_class(component)?;
        let array = self.new_array(class, elements.len())?;
        elements.iter().enumerate().for_each(|(index, &element)| self.set_element(array, index, element));
        Ok(array)
    }

    /// An `Object[]` that holds `elements`.
    pub fn new_objects(&mut self, elements: &[Option<Handle>]) -> Result<Handle<'s>> {
        self.new_object_array(Known::Object.class(), elements)
    }

    pub fn new_primitive_array<T: Primitive>(&mut self, elements: &[T]) -> Result<Handle<'s>> {
        let class = self.array_class(world().primitive(T::KIND))?;
        let array = self.new_array(class, elements.len())?;
        self.elements_mut(array).copy_from_slice(elements);
        Ok(array)
    }

    /// A shallow copy, as `Object.clone` makes it once it has checked for `Cloneable`.
    pub fn clone_object(&mut self, object: Handle) -> Result<Handle<'s>> {
        let (class, size) = (object.class(), object.get().size());
        let copy = self.allocate_bytes(class, size)?;
        // SAFETY: the copy was just allocated, with the same class and size.
        unsafe { heap::copy_contents(object.get(), copy) };
        publish();
        let copy = self.handle(copy);
        self.register_finalizer(copy)?;
        Ok(copy)
    }

    /// An arena for one piece of code. The thread has an [`unload::Hold`](crate::unload::Hold) until
    /// [`make_current`](crate::code::make_current).
    pub fn new_code_arena(&mut self) -> Result<Arena> {
        self.allocate(Known::Object.class()).map(|keeper| Arena::owned_by(keeper.get()).0)
    }
}
