//! The root of all metadata. Whatever must survive into an image is reachable from here.
#![expect(unsafe_code, reason = "the world is found by its first field")]

use std::sync::atomic::AtomicU32;

use classfile::descriptor::Kind;

use crate::bindings::Slots;
use crate::meta::{
    self, Arena, Array, Class, CompiledMethod, Entry, Globals, Link, LinkCell, Loader, Method, Module, PreparedLoader,
    Root, Table, metadata,
};
use crate::object::Stubs;

macro_rules! known {
    ($($name:ident = $text:literal,)*) => {
        /// Classes that the VM needs often, loaded before any Java runs.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Known { $($name),* }

        impl Known {
            pub(crate) const ALL: &[(Self, &str)] = &[$((Self::$name, $text)),*];
        }
    };
}

known! {
    Object = "java/lang/Object",
    Cloneable = "java/lang/Cloneable",
    Serializable = "java/io/Serializable",
    Class = "java/lang/Class",
    String = "java/lang/String",
    ObjectArray = "[Ljava/lang/Object;",
    Throwable = "java/lang/Throwable",
    Error = "java/lang/Error",
    Thread = "java/lang/Thread",
    ClassLoader = "java/lang/ClassLoader",
    Reference = "java/lang/ref/Reference",
    SoftReference = "java/lang/ref/SoftReference",
    MethodHandle = "java/lang/invoke/MethodHandle",
    VarHandle = "java/lang/invoke/VarHandle",
}

impl Known {
    #[inline]
    pub fn class(self) -> Link<Class> {
        self.loaded().expect("known classes load first")
    }

    #[inline]
    pub(crate) fn loaded(self) -> Option<Link<Class>> {
        world().known[self as usize].get()
    }
}

/// An interned string that is part of an image.
#[repr(C)]
pub struct InternedString {
    pub string: Root,
    pub hash: u32,
}

metadata!(InternedString { string });

impl Entry for InternedString {
    fn hash(&self) -> u32 {
        self.hash
    }
}

#[derive(Default)]
#[repr(C)]
pub struct World {
    pub meta: Globals,
    pub(crate) known: [LinkCell<Class>; Known::ALL.len()],
    /// By [`Kind`], from `Boolean` on.
    pub(crate) primitives: [LinkCell<Class>; 10],
    pub(crate) boot_loader: LinkCell<Loader>,
    pub(crate) java_base: LinkCell<Module>,
    pub prepared_loader: LinkCell<PreparedLoader>,
    /// The `invokeBasic` and `linkTo…` methods made so far.
    pub(crate) linkers: Table<Method>,
    /// Filled by [`crate::strings::freeze`]. Strings interned later are in a weak table outside the range.
    pub(crate) strings: Table<InternedString>,
    /// The code of an image, sorted by address, and the start of each entry.
    pub image_code: LinkCell<Array<Link<CompiledMethod>>>,
    pub image_code_starts: LinkCell<Array<u32>>,
    /// Where the last method ends that training found hot. Those come first, after the start-up code.
    pub trained_code_end: AtomicU32,
    /// An `Object[]` of what [`crate::Global`] names.
    pub(crate) globals: Root,
    /// Counts the classes defined so far, to give each its hash and hidden ones their names.
    pub class_count: AtomicU32,
    /// Zero while the first classes load, before there is a class to make their mirrors of.
    pub(crate) has_mirrors: AtomicU32,
    pub stubs: Stubs,
    pub(crate) bindings: Slots,
}

metadata!(World {
    meta,
    known,
    primitives,
    boot_loader,
    java_base,
    prepared_loader,
    linkers,
    strings,
    image_code,
    image_code_starts,
    globals,
    bindings
} writable: true);

/// The world lasts as long as the isolate.
struct Permanent;

impl crate::meta::KeepsLoaded for Permanent {}

#[inline]
pub fn world() -> &'static World {
    World::link().kept_by(&Permanent)
}

impl World {
    #[inline]
    pub fn link() -> Link<World> {
        // SAFETY: `install` gave `meta` this offset.
        unsafe { Link::from_offset(meta::globals().offset()).unwrap_unchecked() }
    }

    /// Makes the world of an image, or else a new one, the root of the current isolate's metadata.
    pub(crate) fn install(of_image: Option<Link<World>>) {
        const _: () = assert!(std::mem::offset_of!(World, meta) == 0);
        let world = of_image.unwrap_or_else(|| Arena::PERMANENT.add(World::default()));
        // SAFETY: a world starts with its globals.
        crate::isolate().metadata.set_globals(unsafe { Link::from_offset(world.offset()) }.expect("a link"));
    }

    pub fn boot_loader(&self) -> Link<Loader> {
        self.boot_loader.get().expect("the VM has started")
    }

    pub fn java_base(&self) -> Link<Module> {
        self.java_base.get().expect("the VM has started")
    }

    /// The class of a primitive type or of `void`.
    pub fn primitive(&self, kind: Kind) -> Link<Class> {
        self.primitive_cell(kind).get().expect("the VM has started")
    }

    pub(crate) fn primitive_cell(&self, kind: Kind) -> &LinkCell<Class> {
        &self.primitives[kind as usize - Kind::Boolean as usize]
    }
}
