//! Allocates objects, and gives access to arrays, mirrors and identity hashes.
#![expect(unsafe_code, reason = "heap access")]

use std::sync::atomic::Ordering;

use abi::object::{ALIGNMENT, ARRAY_LENGTH, HASH_SHIFT, REF_SIZE, array_base};
use heap::ObjRef;

use crate::bindings::{class, finalizer};
use crate::meta::ClassFlags;
use crate::{Class, Env, Handle, JavaType, Kind, Known, Link, Result, gc, world};

/// The element type of a primitive array. `u8` stands for both `byte` and `boolean`.
pub trait Primitive: Copy + 'static {
    const KIND: Kind;
}

macro_rules! primitive {
    ($($type:ty: $kind:ident),*) => { $(impl Primitive for $type { const KIND: Kind = Kind::$kind; })* };
}

primitive!(u8: Byte, i8: Byte, u16: Char, i16: Short, i32: Int, i64: Long, f32: Float, f64: Double);

/// Keeps the stores that made an object ahead of any that shows it to another thread, as `abi::Fence::StoreStore` does.
#[inline]
fn publish() {
    std::sync::atomic::fence(Ordering::Release);
}

/// As in HotSpot, which programs have come to expect.
const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;

impl Handle {
    /// The length of an array.
    #[inline]
    pub fn length(self) -> usize {
        assert!(self.class().is_array());
        self.get().array_length() as usize
    }

    /// The address of an array's element 0. It goes stale at the next safepoint.
    #[inline]
    pub fn data(self) -> *mut u8 {
        self.get().address().wrapping_add(array_base(self.class().shape.element_shift.into()) as usize)
    }

    /// The class that a `java.lang.Class` stands for.
    #[inline]
    pub fn as_class(self) -> Link<Class> {
        class::METADATA.get(self.get()).expect("a mirror links to its class")
    }

    fn reference_slot(self, index: usize) -> *mut u8 {
        assert!(self.class().is_reference_array() && index < self.length());
        self.data().wrapping_add(index * REF_SIZE as usize)
    }

    fn primitives<T: Primitive>(self) -> *mut [T] {
        let class = self.class();
        assert!(!class.is_reference_array() && 1 << class.shape.element_shift == size_of::<T>());
        std::ptr::slice_from_raw_parts_mut(self.data().cast(), self.length())
    }
}

impl Env {
    /// The `java.lang.Class` of `class`.
    #[inline]
    pub fn mirror(&self, class: Link<Class>) -> Handle {
        self.handle(class.mirror_root().get().expect("a published class has a mirror"))
    }

    /// Initializes `class` and allocates an instance, as `new` does.
    pub fn new_instance(&mut self, class: Link<Class>) -> Result<Handle> {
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
    pub fn allocate(&mut self, class: Link<Class>) -> Result<Handle> {
        let object = self.allocate_bytes(class, class.shape.instance_size as usize)?;
        Ok(self.handle(object))
    }

    fn allocate_bytes(&mut self, class: Link<Class>, bytes: usize) -> Result<ObjRef> {
        let object = gc::allocate(self, bytes)?;
        // SAFETY: the object is fresh and zeroed, and starts with the link to its class.
        unsafe { object.address().cast::<u32>().write(class.offset()) };
        publish();
        Ok(object)
    }

    /// Allocates an array of the array class `class`.
    pub fn new_array(&mut self, class: Link<Class>, length: usize) -> Result<Handle> {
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
    pub fn new_multi_array(&mut self, class: Link<Class>, lengths: &[i32]) -> Result<Handle> {
        for &length in lengths {
            self.array_length(length)?;
        }
        let array = self.new_array(class, lengths[0] as usize)?;
        if let (Some(component), true) = (class.component, lengths.len() > 1) {
            for index in 0..array.length() {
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
    pub fn new_object_array<T: Copy + Into<Option<Handle>>>(
        &mut self,
        component: Link<Class>,
        elements: &[T],
    ) -> Result<Handle> {
        let class = self.array_class(component)?;
        let array = self.new_array(class, elements.len())?;
        elements.iter().enumerate().for_each(|(index, &element)| self.set_element(array, index, element));
        Ok(array)
    }

    /// An `Object[]` that holds `elements`.
    pub fn new_objects(&mut self, elements: &[Option<Handle>]) -> Result<Handle> {
        self.new_object_array(Known::Object.class(), elements)
    }

    pub fn new_primitive_array<T: Primitive>(&mut self, elements: &[T]) -> Result<Handle> {
        let class = self.array_class(world().primitive(T::KIND))?;
        let array = self.new_array(class, elements.len())?;
        self.elements_mut(array).copy_from_slice(elements);
        Ok(array)
    }

    /// The elements of a primitive array.
    #[inline]
    pub fn elements<T: Primitive>(&self, array: Handle) -> &[T] {
        // SAFETY: the array cannot move while `self` is borrowed, and any bits are a valid `T`.
        unsafe { &*array.primitives() }
    }

    #[inline]
    pub fn elements_mut<T: Primitive>(&mut self, array: Handle) -> &mut [T] {
        // SAFETY: as in `elements`. Another thread that uses the array meanwhile has a data race by Java's rules too.
        unsafe { &mut *array.primitives() }
    }

    /// An element of an array of references.
    pub fn element(&self, array: Handle, index: usize) -> Option<Handle> {
        // SAFETY: the slot is inside the array.
        unsafe { JavaType::read(self, array.reference_slot(index)) }
    }

    /// Stores an element of an array of references, which must accept it.
    pub fn set_element(&self, array: Handle, index: usize, value: impl Into<Option<Handle>>) {
        // SAFETY: the slot is inside the array.
        unsafe { JavaType::write(value.into(), array.reference_slot(index)) }
    }

    /// A shallow copy, as `Object.clone` makes it once it has checked for `Cloneable`.
    pub fn clone_object(&mut self, object: Handle) -> Result<Handle> {
        let (class, size) = (object.class(), object.get().size());
        let copy = self.allocate_bytes(class, size)?;
        // SAFETY: the copy was just allocated, with the same class and size.
        unsafe { heap::copy_contents(object.get(), copy) };
        publish();
        let copy = self.handle(copy);
        self.register_finalizer(copy)?;
        Ok(copy)
    }

    /// Never zero. Each thread draws from its own seeded sequence, so a build gives the same hashes every time.
    pub fn identity_hash(&self, object: Handle) -> i32 {
        let object = object.get();
        let status = object.status();
        if status.load(Ordering::Relaxed) >> HASH_SHIFT == 0 {
            let hash = self.thread().next_hash() << HASH_SHIFT;
            let unless_set = |old: u32| (old >> HASH_SHIFT == 0).then_some(old | hash);
            let _ = status.fetch_update(Ordering::Relaxed, Ordering::Relaxed, unless_set);
        }
        (status.load(Ordering::Relaxed) >> HASH_SHIFT) as i32
    }
}
