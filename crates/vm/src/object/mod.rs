//! Reads and writes the objects that exist: arrays, fields, strings, mirrors and identity hashes. `world.rs` is the
//! root of the metadata, and `bindings/` names the JDK's members. Nothing here allocates or reaches a safepoint.
#![expect(unsafe_code, reason = "heap access")]

pub mod bindings;
mod field;
mod global;
pub mod strings;
mod stubs;
mod world;

use std::sync::atomic::Ordering;

use abi::object::{HASH_SHIFT, REF_SIZE, array_base};

use crate::bindings::class;
use crate::{Class, Env, Handle, Kind, Link};

pub use self::field::JavaType;
pub use self::global::Global;
pub use self::stubs::{Linker, Stubs};
pub use self::world::{InternedString, Known, World, world};

/// The element type of a primitive array. `u8` stands for both `byte` and `boolean`.
pub trait Primitive: Copy + 'static {
    const KIND: Kind;
}

macro_rules! primitive {
    ($($type:ty: $kind:ident),*) => { $(impl Primitive for $type { const KIND: Kind = Kind::$kind; })* };
}

primitive!(u8: Byte, i8: Byte, u16: Char, i16: Short, i32: Int, i64: Long, f32: Float, f64: Double);

impl Handle<'_> {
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

impl<'s> Env<'s> {
    /// The `java.lang.Class` of `class`.
    #[inline]
    pub fn mirror(&self, class: Link<Class>) -> Handle<'s> {
        self.handle(class.mirror_root().get().expect("a published class has a mirror"))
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
    pub fn element(&self, array: Handle, index: usize) -> Option<Handle<'s>> {
        // SAFETY: the slot is inside the array.
        unsafe { JavaType::read(self, array.reference_slot(index)) }
    }

    /// Stores an element of an array of references, which must accept it.
    pub fn set_element<'v>(&self, array: Handle, index: usize, value: impl Into<Option<Handle<'v>>>) {
        // SAFETY: the slot is inside the array.
        unsafe { JavaType::write(value.into(), array.reference_slot(index)) }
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
