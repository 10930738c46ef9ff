//! Classes, interfaces, array types and primitive types.
#![expect(unsafe_code, reason = "the virtual table trails the class")]

use std::fmt;
use std::mem::offset_of;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering};

use abi::metadata::class as layout;
use classfile::access;
use classfile::descriptor::Kind;
use heap::{ObjRef, Shape, ShapeKind, range};

use crate::link::offset_of;
use crate::trace::note;
use crate::{
    Annotations, Arena, Array, Bootstrap, Constant, Entry, Field, Link, LinkCell, Links, List, Loader, Metadata,
    Method, Module, Package, PoolEntry, Resolved, Root, Symbol, Visitor, flags, links, metadata, plain,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ClassState {
    Loaded,
    /// Verified.
    Linked,
    Initializing,
    Failed,
    Initialized = layout::INITIALIZED,
}

flags! {
    ClassFlags: u16 {
        HIDDEN = 0;
        /// It has a `finalize` method that does something.
        FINALIZABLE = 1;
        /// An interface with a non-abstract instance method, which is initialized with its implementations.
        DECLARES_DEFAULTS = 2;
        /// Its VM annotations count.
        PRIVILEGED = 3;
        RECORD = 4;
        SEALED = 5;
        /// A field has a `ConstantValue`.
        HAS_CONSTANT_FIELDS = 6;
    }
}

/// A type. Its virtual table follows it.
#[repr(C)]
pub struct Class {
    pub shape: Shape,
    pub state: AtomicU8,
    pub slow_allocation: bool,
    pub check_offset: u16,
    /// The class itself or, in a [`Version`], the class that this is a version of.
    pub this: Link<Class>,
    pub component: Option<Link<Class>>,
    pub hash: u32,
    pub supertypes: List<Supertype>,
    pub table_multiplier: u32,
    pub table_mask: u32,
    pub display: [Option<Link<Class>>; layout::DISPLAY_LENGTH as usize],
    pub static_references: Root,
    pub static_primitives: Root,
    pub resolved: List<Resolved>,
    pub array_class: LinkCell<Class>,
    /// As in class files: `java/lang/String`, `[I`, and `int` for a primitive type. A hidden class ends in `+0x…`.
    pub name: Symbol,
    /// `Object` for interfaces and arrays, as in class files.
    pub superclass: Option<Link<Class>>,
    pub loader: Link<Loader>,
    /// For an array, that of its element type. For a primitive type, `java/lang`.
    pub package: Link<Package>,
    pub info: Link<ClassInfo>,
    /// The class file's constants, numbered anew. Bytecode and attributes hold the new indices.
    pub pool: List<PoolEntry>,
    /// In the order of the class file.
    pub methods: List<Link<Method>>,
    /// In the order of the class file, followed by those that the VM injects.
    pub fields: List<Link<Field>>,
    /// The direct superinterfaces.
    pub interfaces: List<Link<Class>>,
    pub vtable_length: u32,
    /// The flags in the class file's header.
    pub access: u16,
    pub flags: ClassFlags,
    pub arena: Arena,
    pub nest_host: LinkCell<Class>,
    /// `Reference` unless this is a primitive type.
    pub kind: Kind,
    /// The number of superclasses, up to 255.
    pub depth: u8,
    /// The major version of the class file.
    pub version: u8,
    /// How many of it and its subclasses are not abstract, up to two.
    pub concrete_subtypes: AtomicU8,
    /// What `vm::World::class_count` was when it was made.
    pub number: u32,
    /// Present if a transformer has changed the class, it was redefined, or a debugger needs its file.
    pub newest: LinkCell<Version>,
    /// Its `<clinit>`, so that initializing it need not search its methods.
    pub initializer: Option<Link<Method>>,
}

/// What a class is like since it was last redefined.
#[repr(C)]
pub struct Version {
    /// Has the constants, attributes and members of the class file, each method in the slot of its original. It is no
    /// type: it has no tables, no instances and no mirror.
    pub class: Link<Class>,
    /// By slot, the methods that calls run. One whose bytecode has not changed is of an earlier version.
    pub running: List<Link<Method>>,
    pub file: List<u8>,
}

metadata!(Version { class, running, file });

const _: () = {
    assert!(offset_of!(Class, shape.instance_size) == layout::INSTANCE_SIZE as usize);
    assert!(offset_of!(Class, shape.element_shift) == layout::ELEMENT_SHIFT as usize);
    assert!(offset_of!(Class, shape.mirror) == layout::MIRROR as usize);
    assert!(offset_of!(Class, state) == layout::STATE as usize);
    assert!(offset_of!(Class, slow_allocation) == layout::SLOW_ALLOCATION as usize);
    assert!(offset_of!(Class, check_offset) == layout::CHECK_OFFSET as usize);
    assert!(offset_of!(Class, this) == layout::SELF as usize);
    assert!(offset_of!(Class, component) == layout::COMPONENT as usize);
    assert!(offset_of!(Class, hash) == layout::HASH as usize);
    assert!(offset_of!(Class, supertypes) == layout::TABLE as usize);
    assert!(offset_of!(Class, table_multiplier) == layout::TABLE_MULTIPLIER as usize);
    assert!(offset_of!(Class, table_mask) == layout::TABLE_MASK as usize);
    assert!(offset_of!(Class, display) == layout::DISPLAY as usize);
    assert!(offset_of!(Class, static_references) == layout::STATIC_REFERENCES as usize);
    assert!(offset_of!(Class, static_primitives) == layout::STATIC_PRIMITIVES as usize);
    assert!(offset_of!(Class, resolved) == layout::RESOLVED as usize);
    assert!(offset_of!(Class, superclass) == layout::SUPERCLASS as usize);
    assert!(offset_of!(Class, access) == layout::ACCESS as usize);
    assert!(offset_of!(Class, flags) == layout::FLAGS as usize && ClassFlags::FINALIZABLE.0 == layout::FINALIZABLE);
    assert!(ClassFlags::HIDDEN.0 == layout::HIDDEN);
    assert!(offset_of!(Class, array_class) == layout::ARRAY_CLASS as usize);
    assert!(size_of::<Class>() == layout::VTABLE as usize);
};

/// An entry of the supertype table.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Supertype {
    pub class: Option<Link<Class>>,
    /// For an interface of a concrete class: the selected methods, by [`Method::dispatch_index`].
    pub methods: List<Link<Method>>,
}

links!(Supertype { class, methods });

/// What only reflection, stack traces and linking read.
#[derive(Default)]
#[repr(C)]
pub struct ClassInfo {
    pub source_file: Option<Symbol>,
    pub signature: Option<Symbol>,
    pub annotations: Annotations,
    pub inner_classes: List<InnerClass>,
    pub enclosing_method_name: Option<Symbol>,
    pub enclosing_method_descriptor: Option<Symbol>,
    /// Constant indices of classes, like the next three. Zero is none.
    pub nest_members: List<u16>,
    pub permitted_subclasses: List<u16>,
    pub enclosing_class: u16,
    pub nest_host: u16,
    pub record_components: List<RecordComponent>,
    pub bootstraps: List<Bootstrap>,
    pub minor_version: u16,
    /// The constant index of the class itself.
    pub this_index: u16,
    /// Where the instance fields end, before the size is rounded up.
    pub fields_end: u32,
    /// The `Utf8` constants that attributes name. Their indices go on from the end of [`Class::pool`].
    pub texts: List<Symbol>,
}

metadata!(ClassInfo {
    source_file,
    signature,
    annotations,
    inner_classes,
    enclosing_method_name,
    enclosing_method_descriptor,
    nest_members,
    permitted_subclasses,
    record_components,
    bootstraps,
    texts
});

/// Constant indices (zero is none) and flags, as in JVMS 4.7.6.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct InnerClass {
    pub inner: u16,
    pub outer: u16,
    pub name: u16,
    pub access: u16,
}

plain!(InnerClass);

#[repr(C)]
pub struct RecordComponent {
    pub name: Symbol,
    pub descriptor: Symbol,
    pub signature: Option<Symbol>,
    pub annotations: Annotations,
}

links!(RecordComponent { name, descriptor, signature, annotations });

impl Class {
    /// The version from which only an initializer may store to a final field. The JVMS has no such exception.
    pub const FIRST_GUARDING_FINAL_FIELDS: u8 = 53;

    /// The class of a live object.
    #[inline]
    pub fn of(object: ObjRef) -> Link<Class> {
        // SAFETY: a header links to a class.
        unsafe { Link::from_offset(object.class_offset()).unwrap_unchecked() }
    }

    /// The offsets of the reference fields that the shape's bitmap does not reach.
    pub fn more_references(&self) -> List<u32> {
        // SAFETY: `more_references` is zero or links to an array of offsets.
        List(unsafe { Link::<Array<u32>>::from_offset(self.shape.more_references) })
    }

    pub fn mirror_root(&self) -> &Root {
        // SAFETY: `Root` is a transparent `AtomicU32`.
        unsafe { &*std::ptr::from_ref::<AtomicU32>(&self.shape.mirror).cast::<Root>() }
    }

    #[inline]
    pub fn vtable(&self) -> &[Link<Method>] {
        let first = range::address(self.this.offset() + layout::VTABLE).cast();
        // SAFETY: the class was allocated with its table.
        unsafe { std::slice::from_raw_parts(first, self.vtable_length as usize) }
    }

    /// Fills the table of a class that is not published yet.
    pub fn set_vtable(&self, methods: &[Link<Method>]) {
        assert_eq!(methods.len(), self.vtable_length as usize);
        let first = range::address(self.this.offset() + layout::VTABLE).cast::<Link<Method>>();
        // SAFETY: the class was allocated with room for its table.
        unsafe { first.copy_from_nonoverlapping(methods.as_ptr(), methods.len()) };
    }

    /// Whether just one of the class and the subclasses that were ever defined is not abstract.
    pub fn has_one_concrete_subtype(&self) -> bool {
        self.concrete_subtypes.load(Ordering::Relaxed) == 1
    }

    pub fn has_many_concrete_subtypes(&self) -> bool {
        self.concrete_subtypes.load(Ordering::Relaxed) > 1
    }

    pub fn count_concrete_subtype(&self) {
        self.concrete_subtypes.fetch_add(1, Ordering::Relaxed);
    }

    #[inline]
    pub fn state(&self) -> ClassState {
        use ClassState::{Failed, Initialized, Initializing, Linked, Loaded};
        [Loaded, Linked, Initializing, Failed, Initialized][usize::from(self.state.load(Ordering::Acquire))]
    }

    pub fn set_state(&self, state: ClassState) {
        self.state.store(state as u8, Ordering::Release);
    }

    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.state.load(Ordering::Acquire) == layout::INITIALIZED
    }

    pub fn is_interface(&self) -> bool {
        self.access & access::INTERFACE != 0
    }

    pub fn is_abstract(&self) -> bool {
        self.access & access::ABSTRACT != 0
    }

    pub fn is_final(&self) -> bool {
        self.access & access::FINAL != 0
    }

    pub fn is_public(&self) -> bool {
        self.access & access::PUBLIC != 0
    }

    /// The version that has the class's present constants and attributes.
    pub fn current(&self) -> Link<Class> {
        self.this.newest.get().map_or(self.this, |version| version.class)
    }

    pub fn is_array(&self) -> bool {
        self.component.is_some()
    }

    pub fn is_reference_array(&self) -> bool {
        self.shape.kind == ShapeKind::ReferenceArray
    }

    pub fn is_primitive(&self) -> bool {
        self.kind != Kind::Reference
    }

    pub fn is_hidden(&self) -> bool {
        self.flags.has(ClassFlags::HIDDEN)
    }

    pub fn guards_final_fields(&self) -> bool {
        self.version >= Self::FIRST_GUARDING_FINAL_FIELDS
    }

    /// The innermost component of an array type, or the class itself.
    pub fn element(&self) -> Link<Class> {
        self.component.map_or(self.this, |component| component.element())
    }

    pub fn module(&self) -> Link<Module> {
        self.package.module()
    }

    /// The class and its superclasses, nearest first.
    pub fn ancestry(&self) -> impl Iterator<Item = Link<Class>> + use<> {
        std::iter::successors(Some(self.this), |class| class.superclass)
    }

    /// The fields of an instance: its own, then those of each superclass.
    pub fn instance_fields(&self) -> impl Iterator<Item = Link<Field>> + use<> {
        self.ancestry().flat_map(|class| class.fields.values()).filter(|field| !field.is_static())
    }

    pub fn direct_supertypes(&self) -> impl Iterator<Item = Link<Class>> + use<> {
        self.superclass.into_iter().chain(self.interfaces.values())
    }

    /// Every interface that the class extends or implements, in no meaningful order.
    pub fn all_interfaces(&self) -> impl Iterator<Item = Link<Class>> + use<> {
        let this = self.this;
        self.supertypes
            .values()
            .filter_map(|entry| entry.class)
            .filter(move |&class| class != this && class.is_interface())
    }

    #[inline]
    pub fn supertype(&self, wanted: Link<Class>) -> Option<&Supertype> {
        let position = (wanted.hash.wrapping_mul(self.table_multiplier) >> layout::TABLE_SHIFT) & self.table_mask;
        let entry = &self.supertypes.as_slice()[position as usize / size_of::<Supertype>()];
        (entry.class == Some(wanted)).then_some(entry)
    }

    /// Whether a value of this type can be assigned to `other` (JVMS 6.5, `checkcast`).
    #[inline]
    pub fn is_subtype_of(&self, other: Link<Class>) -> bool {
        if self.this == other {
            return true;
        }
        if let Some(in_display) = u32::from(other.check_offset).checked_sub(layout::DISPLAY) {
            return self.display[in_display as usize / 4] == Some(other);
        }
        match (self.component, other.component) {
            (Some(mine), Some(theirs)) => !mine.is_primitive() && mine.is_subtype_of(theirs),
            (_, None) => self.supertype(other).is_some(),
            (None, Some(_)) => false,
        }
    }

    /// The method that this class itself declares.
    pub fn declared_method(&self, name: Symbol, descriptor: Symbol) -> Option<Link<Method>> {
        self.methods.iter().copied().map(note).find(|method| method.name == name && method.descriptor == descriptor)
    }

    /// Like [`Class::declared_method`], for names written in Rust.
    pub fn method_named(&self, name: &str, descriptor: &str) -> Option<Link<Method>> {
        self.declared_method(Symbol::existing(name)?, Symbol::existing(descriptor)?)
    }

    /// The field that this class itself declares, or that the VM injected in it.
    pub fn field_named(&self, name: &str) -> Option<Link<Field>> {
        self.fields.iter().copied().find(|field| field.name == name).map(note)
    }

    pub fn constant(&self, index: u16) -> Constant {
        let index = usize::from(index);
        let text = || self.info.texts.get(index - self.pool.len()).copied().map_or(Constant::Unused, Constant::Utf8);
        self.pool.get(index).map_or_else(text, PoolEntry::decode)
    }

    /// The class that the field or method constant at `index` names, once that is resolved.
    pub fn named_by(&self, index: u16) -> Option<Link<Class>> {
        self.resolved[usize::from(self.constant(index).member()?.class)].class()
    }

    /// One more than the last index that [`Class::constant`] answers.
    pub fn constant_count(&self) -> usize {
        self.pool.len() + self.info.texts.len()
    }

    /// The descriptor of the member or call site at `index`, or one for the value of any other constant.
    pub fn descriptor_of(&self, index: u16) -> &[u8] {
        match self.constant(index) {
            Constant::Field(member) | Constant::Method(member) | Constant::InterfaceMethod(member) => {
                member.descriptor.kept_by(self)
            }
            Constant::Dynamic { descriptor, .. } | Constant::InvokeDynamic { descriptor, .. } => {
                descriptor.kept_by(self)
            }
            Constant::Integer(_) | Constant::Float(_) => b"I",
            Constant::Long(_) | Constant::Double(_) => b"J",
            _ => b"Ljava/lang/Object;",
        }
    }

    /// What `Class.getName` returns.
    pub fn java_name(&self) -> String {
        let mut name = self.name.dotted();
        if let (true, Some(plus)) = (self.element().is_hidden(), name.rfind('+')) {
            name.replace_range(plus..=plus, "/");
        }
        name
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.java_name())
    }
}

impl Entry for Class {
    fn hash(&self) -> u32 {
        self.name.content_hash()
    }
}

impl Links for Class {
    const WRITABLE: bool = true;

    fn visit(&self, visitor: &mut dyn Visitor) {
        if let List(Some(more)) = self.more_references() {
            visitor.link(offset_of(&self.shape.more_references), crate::Block::of(more));
        }
        self.mirror_root().visit(visitor);
        macro_rules! fields {
            ($($field:ident)*) => { $(Links::visit(&self.$field, visitor);)* };
        }
        fields!(this component display static_references static_primitives resolved array_class name superclass);
        fields!(loader package info pool methods fields interfaces nest_host supertypes newest initializer);
        self.vtable().iter().for_each(|method| Links::visit(method, visitor));
    }
}

impl Metadata for Class {
    fn size(&self) -> u32 {
        layout::VTABLE + 4 * self.vtable_length
    }
}
