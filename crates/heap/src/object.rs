//! References to objects, and what the collector knows of their classes.
#![expect(unsafe_code, reason = "reads objects")]

use std::mem::offset_of;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use abi::metadata::{ARRAY_DATA, class};
use abi::object::{ALIGNMENT, ARRAY_LENGTH, CLASS, REF_SHIFT, REF_SIZE, STATUS, array_base};

use crate::range::{at, base};

/// A field or element that holds a reference.
pub(crate) type Slot = &'static AtomicU32;

pub(crate) const WORD: usize = ALIGNMENT as usize;
pub(crate) const SLOT_SIZE: usize = REF_SIZE as usize;
const FIRST_ELEMENT: usize = array_base(REF_SIZE.ilog2()) as usize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum ShapeKind {
    #[default]
    Instance,
    PrimitiveArray,
    ReferenceArray,
    SoftReference,
    WeakReference,
    FinalReference,
    PhantomReference,
}

impl ShapeKind {
    #[inline]
    pub fn is_array(self) -> bool {
        matches!(self, Self::PrimitiveArray | Self::ReferenceArray)
    }
}

/// The start of every class's metadata.
#[derive(Debug, Default)]
#[repr(C)]
pub struct Shape {
    /// In bytes, a multiple of 8. Zero in array classes.
    pub instance_size: u32,
    pub kind: ShapeKind,
    /// In array classes, the logarithm of the element size.
    pub element_shift: u8,
    /// Whether an instance must keep `mirror` alive.
    pub unloadable: bool,
    /// Spelled out, since the bytes of an image must not depend on padding.
    pub unused: u8,
    /// Bit `i` is set if the slot at byte offset `4 * i` holds a reference, be it strong or a referent.
    pub references: u64,
    /// Zero, or a link to the array of the byte offsets of the reference slots from 256 on.
    pub more_references: u32,
    /// The `java.lang.Class`. The VM reports this slot as a root.
    pub mirror: AtomicU32,
}

const _: () = {
    assert!(size_of::<Shape>() == 24);
    assert!(offset_of!(Shape, instance_size) == class::INSTANCE_SIZE as usize);
    assert!(offset_of!(Shape, element_shift) == class::ELEMENT_SHIFT as usize);
    assert!(offset_of!(Shape, mirror) == class::MIRROR as usize);
};

impl Shape {
    #[inline]
    pub(crate) fn of_class(class_offset: u32) -> &'static Self {
        // SAFETY: headers name classes, which start with a shape and outlive their instances.
        unsafe { &*at(class_offset as usize) }
    }

    /// The bytes that an array of this class takes.
    #[inline]
    pub fn array_size(&self, length: u32) -> usize {
        let shift = u32::from(self.element_shift);
        (array_base(shift) as usize + ((length as usize) << shift) + (WORD - 1)) & !(WORD - 1)
    }

    #[inline]
    pub(crate) fn size_of(&self, object: ObjRef) -> usize {
        if self.instance_size != 0 { self.instance_size as usize } else { self.array_size(object.array_length()) }
    }

    /// Visits the offset of each reference field: those that `mask` selects, and all from 256 on.
    #[inline(always)]
    pub(crate) fn for_each_field(&self, mut mask: u64, mut visit: impl FnMut(usize)) {
        while mask != 0 {
            visit(mask.trailing_zeros() as usize * SLOT_SIZE);
            mask &= mask - 1;
        }
        if self.more_references != 0 {
            self.far_fields().iter().for_each(|&field| visit(field as usize));
        }
    }

    fn far_fields(&self) -> &[u32] {
        let array = self.more_references as usize;
        // SAFETY: the link leads to a metadata array, which lives as long as the class.
        unsafe { std::slice::from_raw_parts(at(array + ARRAY_DATA as usize), *at::<u32>(array) as usize) }
    }
}

/// A reference to an object. It is stale after the next safepoint, and its methods must not be called then.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct ObjRef(NonZeroU32);

impl ObjRef {
    #[inline]
    pub fn from_bits(bits: u32) -> Option<Self> {
        NonZeroU32::new(bits).map(Self)
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.0.get()
    }

    #[inline]
    pub(crate) fn at(offset: usize) -> Self {
        debug_assert!(offset >= abi::range::HEAP_START as usize);
        // SAFETY: callers pass offsets in the heap, which does not start at zero.
        Self(unsafe { NonZeroU32::new_unchecked(bits_of(offset)) })
    }

    /// The offset in the range.
    #[inline]
    pub fn offset(self) -> usize {
        offset_of_bits(self.bits())
    }

    #[inline]
    pub fn address(self) -> *mut u8 {
        at(self.offset())
    }

    #[inline]
    pub(crate) fn field(self, offset: u32) -> Slot {
        slot_at(self.offset() + offset as usize)
    }

    #[inline]
    pub fn class_offset(self) -> u32 {
        self.field(CLASS).load(Relaxed)
    }

    #[inline]
    pub fn status(self) -> &'static AtomicU32 {
        self.field(STATUS)
    }

    #[inline]
    pub fn shape(self) -> &'static Shape {
        Shape::of_class(self.class_offset())
    }

    /// The bytes that the object takes, a multiple of 8.
    #[inline]
    pub fn size(self) -> usize {
        self.shape().size_of(self)
    }

    #[inline]
    pub fn array_length(self) -> u32 {
        self.field(ARRAY_LENGTH).load(Relaxed)
    }

    /// The offsets in the range of the elements of an array of references.
    #[inline]
    pub(crate) fn elements(self) -> Range<usize> {
        let first = self.offset() + FIRST_ELEMENT;
        first..first + self.array_length() as usize * SLOT_SIZE
    }

    /// Visits each field or element of reference type, null or not, a referent too. It passes the barriers by, so the
    /// world must be stopped.
    #[inline(always)]
    pub fn for_each_reference_slot(self, mut visit: impl FnMut(&'static AtomicU32)) {
        let shape = self.shape();
        if shape.kind == ShapeKind::ReferenceArray {
            for_each_slot(self.elements(), visit);
        } else {
            shape.for_each_field(shape.references, |field| visit(slot_at(self.offset() + field)));
        }
    }

    /// Visits the reference slots whose offsets in the range are in `window`.
    #[inline(always)]
    pub(crate) fn for_each_slot_in(self, window: &Range<usize>, mut visit: impl FnMut(Slot)) {
        let shape = self.shape();
        if shape.kind == ShapeKind::ReferenceArray {
            let elements = self.elements();
            for_each_slot(elements.start.max(window.start)..elements.end.min(window.end), visit);
        } else {
            shape.for_each_field(
                shape.references,
                #[inline(always)]
                |field| {
                    if window.contains(&(self.offset() + field)) {
                        visit(slot_at(self.offset() + field));
                    }
                },
            );
        }
    }
}

#[inline]
pub(crate) fn bits_of(offset: usize) -> u32 {
    (offset >> REF_SHIFT) as u32
}

#[inline]
pub(crate) fn offset_of_bits(bits: u32) -> usize {
    (bits as usize) << REF_SHIFT
}

#[inline]
pub(crate) fn slot_at(offset: usize) -> Slot {
    // SAFETY: callers pass aligned offsets in the current range, which stays mapped while it is entered.
    unsafe { &*at(offset) }
}

#[inline]
pub(crate) fn offset_of_slot(slot: Slot) -> usize {
    slot.as_ptr().addr() - base()
}

#[inline(always)]
pub(crate) fn for_each_slot(offsets: Range<usize>, mut visit: impl FnMut(Slot)) {
    // SAFETY: as in `slot_at`.
    let slots: &[AtomicU32] = unsafe { std::slice::from_raw_parts(at(offsets.start), offsets.len() / SLOT_SIZE) };
    for slot in slots {
        visit(slot);
    }
}

/// Starts loading the header of the object that `bits` names.
#[inline(always)]
pub(crate) fn prefetch(bits: u32) {
    prefetch_at(offset_of_bits(bits));
}

#[inline(always)]
pub(crate) fn prefetch_at(offset: usize) {
    target::host::prefetch(at(offset));
}

/// Makes `gap` something that [`walk`] steps over: a header with no class, whose status counts its words.
pub(crate) fn write_filler(gap: Range<usize>) {
    slot_at(gap.start + CLASS as usize).store(0, Relaxed);
    slot_at(gap.start + STATUS as usize).store(bits_of(gap.len()), Relaxed);
}

/// Visits the objects that start in `offsets`, stepping over fillers and zeroed words.
#[inline(always)]
pub(crate) fn walk(offsets: Range<usize>, mut visit: impl FnMut(ObjRef)) {
    walk_with_fillers(offsets, |part| {
        if ObjRef::at(part.start).class_offset() != 0 {
            visit(ObjRef::at(part.start));
        }
    });
}

/// Visits the extent of each object, filler or zeroed word that starts in `offsets`.
#[inline(always)]
pub(crate) fn walk_with_fillers(offsets: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
    let mut offset = offsets.start;
    while offset < offsets.end {
        let object = ObjRef::at(offset);
        let is_filler = object.class_offset() == 0;
        let bytes = if is_filler { offset_of_bits(object.status().load(Relaxed).max(1)) } else { object.size() };
        visit(offset..offset + bytes);
        offset += bytes;
    }
}
