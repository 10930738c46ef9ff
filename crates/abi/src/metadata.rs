//! The fields of metadata that generated code reads, as byte offsets. The VM asserts that its types agree.
//!
//! A link between metadata is a `u32` offset from the base of the range, and 0 is none.

pub mod class {
    /// `u32`: the size of an instance in bytes, a multiple of 8. Zero in array classes.
    pub const INSTANCE_SIZE: u32 = 0;
    /// `u8`: in array classes, the logarithm of the element size.
    pub const ELEMENT_SHIFT: u32 = 5;
    /// Reference: the `java.lang.Class`.
    pub const MIRROR: u32 = 20;
    /// `u8`: equals [`INITIALIZED`] once the initializer has finished.
    pub const STATE: u32 = 24;
    /// `u8`: non-zero when only the runtime may allocate an instance (abstract, finalizable, very large).
    pub const SLOW_ALLOCATION: u32 = 25;
    /// `u16`: a class `C` is a subtype of this one if the link at this offset in `C` is this class. It is in
    /// [`DISPLAY`] if the display decides, and otherwise [`SELF`].
    pub const CHECK_OFFSET: u32 = 26;
    /// Link: the class itself.
    pub const SELF: u32 = 28;
    /// Link: the component type of an array class.
    pub const COMPONENT: u32 = 32;
    /// `u32`: the key of this class in other classes' supertype tables.
    pub const HASH: u32 = 36;
    /// The supertype table holds all interfaces, and the superclasses too deep for the display. It is a perfect
    /// hash table: `T` can only be at `TABLE + ARRAY_DATA + ((T.HASH * MULTIPLIER >> TABLE_SHIFT) & MASK)`, in
    /// `u32` arithmetic.
    /// An entry is a link to `T`, then, for an interface, a link to the array of the methods selected for it,
    /// which start at [`super::ARRAY_DATA`].
    pub const TABLE: u32 = 40;
    pub const TABLE_MULTIPLIER: u32 = 44;
    pub const TABLE_MASK: u32 = 48;
    /// Links: the superclass at each depth, from `Object`. An array of references has `Object[]` at depth 1.
    /// Other array types are neither here nor in the supertype table.
    pub const DISPLAY: u32 = 52;
    /// Reference: the `Object[]` that holds the static fields of reference type.
    pub const STATIC_REFERENCES: u32 = 84;
    /// Reference: the `long[]` that holds the other static fields.
    pub const STATIC_PRIMITIVES: u32 = 88;
    /// Link: the [`super::resolved`] entries, one for each constant and `invokedynamic` site, from
    /// [`super::ARRAY_DATA`].
    pub const RESOLVED: u32 = 92;
    /// Link: the class of arrays of this class, once it exists.
    pub const ARRAY_CLASS: u32 = 96;
    /// Link: the superclass, which is `Object` for an interface too.
    pub const SUPERCLASS: u32 = 104;
    /// `u16`: the flags in the class file's header.
    pub const ACCESS: u32 = 140;
    /// `u16`: the VM's own flags, among them [`HIDDEN`] and [`FINALIZABLE`].
    pub const FLAGS: u32 = 142;
    /// Links: the virtual methods.
    pub const VTABLE: u32 = 168;

    pub const INITIALIZED: u8 = 4;
    pub const HIDDEN: u16 = 1;
    pub const FINALIZABLE: u16 = 2;
    pub const DISPLAY_LENGTH: u32 = 8;
    pub const TABLE_SHIFT: u32 = 12;
}

pub mod method {
    /// `u32`: the entry cell, the offset in the range of the code that a call runs.
    pub const ENTRY: u32 = 0;
    /// Link: the declaring class.
    pub const HOLDER: u32 = 4;
}

pub mod field {
    /// `u32`: the offset in the instance or, for a static field, in one of the holder's two arrays of statics.
    pub const OFFSET: u32 = 0;
    /// Link: the declaring class.
    pub const HOLDER: u32 = 4;
}

/// What a constant resolved to: 8 bytes, zero until then.
pub mod resolved {
    pub const SIZE: u32 = 8;
    /// Link: the class, field or method. For a call site, the static method that takes the site's arguments and
    /// then the appendix.
    pub const LINK: u32 = 0;
    /// Reference: a string, method type or method handle, or the appendix of a call site. For other constants it
    /// belongs to the VM.
    pub const OBJECT: u32 = 4;
}

/// The offset of the first element of an array in metadata.
pub const ARRAY_DATA: u32 = 8;
