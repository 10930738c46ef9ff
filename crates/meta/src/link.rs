//! Links between metadata, and the traversal by which the image writer copies it.
#![expect(unsafe_code, reason = "a link is an offset into the reserved range")]

use std::any::TypeId;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};

use heap::range;

use crate::{Class, Entry, Method, Root, Table};

/// The offset of a `T` in the range. It stays valid as long as the arena that it came from.
///
/// A reference through a link borrows the link, or something that [keeps it loaded](KeepsLoaded):
///
/// ```
/// # use goblet_meta::{Class, Link};
/// fn name(class: &Link<Class>) -> &[u8] {
///     class.name.bytes()
/// }
/// ```
///
/// So it cannot be kept for good, and outlive an unloading:
///
/// ```compile_fail,E0515
/// # use goblet_meta::{Class, Link};
/// fn name(class: Link<Class>) -> &'static [u8] {
///     class.name.bytes()
/// }
/// ```
///
/// ```compile_fail,E0515
/// # use goblet_meta::{Class, Link, Method};
/// fn methods(class: Link<Class>) -> &'static [Link<Method>] {
///     class.methods.as_slice()
/// }
/// ```
#[repr(transparent)]
pub struct Link<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T: 'static> Link<T> {
    /// # Safety
    /// `offset` is zero or came from [`Link::offset`] of a live `T`.
    #[inline]
    pub unsafe fn from_offset(offset: u32) -> Option<Self> {
        NonZeroU32::new(offset).map(|offset| Self(offset, PhantomData))
    }

    #[inline]
    pub fn offset(self) -> u32 {
        self.0.get()
    }

    /// A link to a part of the target, or of what that links to.
    #[inline]
    pub fn part<U: 'static>(self, select: impl FnOnce(&T) -> &U) -> Link<U> {
        Link::to(select(&self))
    }

    /// Panics unless `part` lies among the metadata.
    #[inline]
    pub(crate) fn to(part: &T) -> Self {
        let offset = std::ptr::from_ref(part).addr().wrapping_sub(range::base());
        let offset = u32::try_from(offset).ok().filter(|&offset| offset < abi::range::METADATA_END);
        Self(offset.and_then(NonZeroU32::new).expect("a part of some metadata"), PhantomData)
    }

    /// The target, for as long as `keeper` is borrowed rather than the link.
    #[inline]
    pub fn kept_by(self, _keeper: &impl KeepsLoaded) -> &T {
        // SAFETY: a link is only made for an allocation of its type.
        unsafe { &*range::address(self.offset()).cast::<T>() }
    }
}

/// While a value of such a type is borrowed, the metadata that was reached through it cannot be unloaded.
pub trait KeepsLoaded {}

// Metadata retains what it links to.
impl KeepsLoaded for Class {}
impl KeepsLoaded for Method {}
impl<T: Entry> KeepsLoaded for Table<T> {}
impl<T: KeepsLoaded> KeepsLoaded for Link<T> {}

/// A build unloads nothing.
#[derive(Clone, Copy)]
pub struct Building(());

impl KeepsLoaded for Building {}

impl Building {
    /// Panics unless the isolate is to become an image.
    pub fn get() -> &'static Self {
        assert!(crate::space::state().is_permanent, "only a build keeps every class");
        &Self(())
    }
}

/// The offset in the range of a part of some metadata.
#[inline]
pub fn offset_of<T>(part: &T) -> u32 {
    (std::ptr::from_ref(part).addr() - range::base()) as u32
}

impl<T: 'static> Deref for Link<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: a link is only made for an allocation of its type.
        unsafe { &*range::address(self.offset()).cast::<T>() }
    }
}

impl<T> Clone for Link<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Link<T> {}

impl<T> PartialEq for Link<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Link<T> {}

impl<T> Hash for Link<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

impl<T: fmt::Display + 'static> fmt::Display for Link<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T> fmt::Debug for Link<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{:#x}", self.0)
    }
}

/// A link that is set, or changed, after its holder was published.
#[repr(transparent)]
pub struct LinkCell<T>(AtomicU32, PhantomData<fn() -> T>);

impl<T: 'static> LinkCell<T> {
    pub fn new(link: Option<Link<T>>) -> Self {
        Self(AtomicU32::new(link.map_or(0, Link::offset)), PhantomData)
    }

    #[inline]
    pub fn get(&self) -> Option<Link<T>> {
        // SAFETY: only links to a `T` are stored.
        unsafe { Link::from_offset(self.0.load(Ordering::Acquire)) }
    }

    pub fn set(&self, link: Link<T>) {
        self.0.store(link.offset(), Ordering::Release);
    }

    pub fn clear(&self) {
        self.0.store(0, Ordering::Release);
    }
}

impl<T: 'static> Default for LinkCell<T> {
    fn default() -> Self {
        Self::new(None)
    }
}

/// A length, followed by that many elements.
#[repr(C)]
pub struct Array<T> {
    pub(crate) length: u32,
    /// A symbol's hash. Other arrays leave it zero.
    pub(crate) extra: u32,
    pub(crate) elements: [T; 0],
}

impl<T: 'static> Link<Array<T>> {
    #[inline]
    pub fn as_slice(&self) -> &[T] {
        self.elements()
    }

    /// The caller bounds the lifetime.
    #[inline]
    fn elements<'a>(self) -> &'a [T] {
        let first = range::address(self.offset() + abi::metadata::ARRAY_DATA).cast::<T>();
        // SAFETY: the arena put `length` elements after the header.
        unsafe { std::slice::from_raw_parts(first, self.length as usize) }
    }
}

/// An array that takes no space when it is empty.
#[repr(transparent)]
pub struct List<T>(pub Option<Link<Array<T>>>);

impl<T: 'static> List<T> {
    #[inline]
    pub fn as_slice(&self) -> &[T] {
        self.0.map_or(&[], Link::elements)
    }

    /// The elements, for as long as `keeper` is borrowed rather than the list.
    #[inline]
    pub fn kept_by(self, _keeper: &impl KeepsLoaded) -> &[T] {
        self.0.map_or(&[], Link::elements)
    }

    /// Copies of the elements. Like a link, the iterator borrows nothing.
    pub fn values(self) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator + Clone + use<T>
    where
        T: Copy,
    {
        self.0.map_or(&[][..], Link::elements).iter().copied()
    }

    /// The offset of element 0 in the range.
    pub fn data_offset(self) -> u32 {
        self.0.map_or(0, Link::offset) + abi::metadata::ARRAY_DATA
    }
}

impl<T: 'static> Deref for List<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

impl<'a, T: 'static> IntoIterator for &'a List<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.as_slice().iter()
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(None)
    }
}

/// One allocation of metadata, with its type erased.
#[derive(Clone, Copy)]
pub struct Block {
    pub offset: u32,
    pub size: u32,
    /// Whether it may change after it was published.
    pub writable: bool,
    /// For an array, the size of an element, and whether that holds no links.
    pub elements: Option<(u8, bool)>,
    visit: fn(u32, &mut dyn Visitor),
    type_id: fn() -> TypeId,
}

impl Block {
    pub fn of<T: Metadata>(link: Link<T>) -> Self {
        fn visit<T: Metadata>(offset: u32, visitor: &mut dyn Visitor) {
            // SAFETY: the block was made from a `Link<T>`.
            if let Some(link) = unsafe { Link::<T>::from_offset(offset) } {
                T::visit(&link, visitor);
            }
        }
        Self {
            offset: link.offset(),
            size: link.size(),
            writable: T::WRITABLE,
            elements: T::ELEMENTS,
            visit: visit::<T>,
            type_id: TypeId::of::<T>,
        }
    }

    pub fn is<T: Metadata>(self) -> bool {
        (self.type_id)() == TypeId::of::<T>()
    }

    /// The link that the block was made from, if that was to a `T`.
    pub fn downcast<T: Metadata>(self) -> Option<Link<T>> {
        // SAFETY: the type is checked.
        self.is::<T>().then(|| unsafe { Link::from_offset(self.offset) })?
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the block is an allocation of `size` bytes, and metadata has no padding.
        unsafe { std::slice::from_raw_parts(range::address(self.offset), self.size as usize) }
    }

    /// Lists the slots inside the block that are not plain data.
    pub fn visit(self, visitor: &mut dyn Visitor) {
        (self.visit)(self.offset, visitor);
    }
}

/// Receives the slots of a [`Block`]. Each `slot` is the offset in the range of a `u32`.
pub trait Visitor {
    /// The slot links to `target`.
    fn link(&mut self, slot: u32, target: Block);
    /// The slot holds a reference to an object.
    fn object(&mut self, slot: u32, object: heap::ObjRef);
}

/// A value in metadata that can list its links.
pub trait Links: 'static {
    /// Whether the value holds atomics, and so belongs on a writable page.
    const WRITABLE: bool = false;
    /// Whether `visit` does nothing.
    const PLAIN: bool = false;

    fn visit(&self, visitor: &mut dyn Visitor);
}

/// What a link can point at.
pub trait Metadata: Links + Sized {
    /// See [`Block::elements`].
    const ELEMENTS: Option<(u8, bool)> = None;

    /// The size of the allocation, with whatever trails the value.
    fn size(&self) -> u32 {
        size_of::<Self>() as u32
    }
}

impl<T: Metadata> Links for Link<T> {
    fn visit(&self, visitor: &mut dyn Visitor) {
        visitor.link(offset_of(self), Block::of(*self));
    }
}

impl<T: Links> Links for Option<T> {
    fn visit(&self, visitor: &mut dyn Visitor) {
        if let Some(value) = self {
            value.visit(visitor);
        }
    }
}

impl<T: Links, const N: usize> Links for [T; N] {
    const WRITABLE: bool = T::WRITABLE;

    fn visit(&self, visitor: &mut dyn Visitor) {
        self.iter().for_each(|value| value.visit(visitor));
    }
}

impl<T: Metadata> Links for LinkCell<T> {
    const WRITABLE: bool = true;

    fn visit(&self, visitor: &mut dyn Visitor) {
        if let Some(link) = self.get() {
            visitor.link(offset_of(self), Block::of(link));
        }
    }
}

impl Links for Root {
    const WRITABLE: bool = true;

    fn visit(&self, visitor: &mut dyn Visitor) {
        if let Some(object) = self.get() {
            visitor.object(offset_of(self), object);
        }
    }
}

impl<T: Links> Links for List<T> {
    fn visit(&self, visitor: &mut dyn Visitor) {
        self.0.visit(visitor);
    }
}

impl<T: Links> Links for Array<T> {
    const WRITABLE: bool = T::WRITABLE;

    fn visit(&self, visitor: &mut dyn Visitor) {
        // SAFETY: an `Array` only exists in the range, at the start of its allocation.
        if let (false, Some(link)) = (T::PLAIN, unsafe { Link::<Self>::from_offset(offset_of(self)) }) {
            link.as_slice().iter().for_each(|element| element.visit(visitor));
        }
    }
}

impl<T: Links> Metadata for Array<T> {
    const ELEMENTS: Option<(u8, bool)> = Some((size_of::<T>() as u8, T::PLAIN));

    fn size(&self) -> u32 {
        abi::metadata::ARRAY_DATA + self.length * size_of::<T>() as u32
    }
}

/// Implements [`Links`] for types that hold none.
#[macro_export]
macro_rules! plain {
    ($($type:ty),*) => {
        $(impl $crate::Links for $type {
            const PLAIN: bool = true;

            fn visit(&self, _: &mut dyn $crate::Visitor) {}
        })*
    };
}

/// Implements [`Links`] from the fields that hold them.
#[macro_export]
macro_rules! links {
    ($type:ty { $($field:ident),* } $(writable: $writable:literal)?) => {
        impl $crate::Links for $type {
            $(const WRITABLE: bool = $writable;)?

            fn visit(&self, visitor: &mut dyn $crate::Visitor) {
                $($crate::Links::visit(&self.$field, visitor);)*
            }
        }
    };
}

/// Like [`links`], for a type that is allocated on its own.
#[macro_export]
macro_rules! metadata {
    ($type:ty { $($field:ident),* } $(writable: $writable:literal)?) => {
        $crate::links!($type { $($field),* } $(writable: $writable)?);

        impl $crate::Metadata for $type {}
    };
}

plain!(u8, u16, u32);
