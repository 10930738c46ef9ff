//! Fields and methods.

use std::fmt;
use std::mem::offset_of;
use std::sync::atomic::{AtomicU8, AtomicU32, Ordering};

use classfile::access;
use classfile::descriptor::Kind;

use crate::{Class, CompiledMethod, Entry, Link, LinkCell, List, Symbol, flags, links, metadata, plain};

/// The bodies of the `RuntimeVisibleAnnotations` and `RuntimeVisibleTypeAnnotations` attributes.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Annotations {
    pub declaration: List<u8>,
    pub types: List<u8>,
}

links!(Annotations { declaration, types });

flags! {
    FieldFlags: u8 {
        /// The VM added it, and Java cannot see it.
        INJECTED = 0;
        STABLE = 1;
        /// It is final, but its class is old enough to store to it outside an initializer, and may do so.
        STORED_LATE = 2;
    }
}

#[repr(C)]
pub struct Field {
    /// In the instance or, for a static field, in the array that [`Field::statics`] gives.
    pub offset: u32,
    pub holder: Link<Class>,
    pub name: Symbol,
    pub descriptor: Symbol,
    pub signature: Option<Symbol>,
    pub annotations: Annotations,
    pub access: u16,
    pub kind: Kind,
    pub flags: FieldFlags,
    /// The index in the holder's `fields`.
    pub slot: u32,
    /// The index of its `ConstantValue`, or zero.
    pub constant_value: u32,
}

metadata!(Field { holder, name, descriptor, signature, annotations });

impl Field {
    pub fn is_static(&self) -> bool {
        self.access & access::STATIC != 0
    }

    pub fn is_final(&self) -> bool {
        self.access & access::FINAL != 0
    }

    /// Whether no bytecode but an initializer's stores to it.
    pub fn is_truly_final(&self) -> bool {
        self.is_final() && !self.flags.has(FieldFlags::STORED_LATE)
    }

    pub fn is_volatile(&self) -> bool {
        self.access & access::VOLATILE != 0
    }

    /// The array that holds this static field.
    pub fn statics(&self) -> &crate::Root {
        let holder = &self.holder;
        if self.kind == Kind::Reference { &holder.static_references } else { &holder.static_primitives }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.holder, self.name)
    }
}

flags! {
    MethodFlags: u16 {
        CALLER_SENSITIVE = 0;
        /// Left out of stack traces.
        HIDDEN = 1;
        FORCE_INLINE = 2;
        DONT_INLINE = 3;
        CHANGES_CURRENT_THREAD = 4;
        /// `@LambdaForm.Compiled`.
        LAMBDA_FORM = 5;
        /// `@ScopedMemoryAccess.Scoped`.
        SCOPED = 6;
        /// `invokeBasic` or `linkTo…`, made by the VM for one signature. Its code is a stub.
        LINKER = 7;
        /// Made by the VM for a class that inherits no single default method. It throws.
        OVERPASS = 8;
        /// It is package-private and overrides a wider method. So even if it is final, other packages override that.
        NARROWS_ACCESS = 9;
        /// The runtime implements it: it is native, or has a body that a native replaces.
        RUNTIME = 10;
        RESERVED_STACK_ACCESS = 11;
        INTRINSIC_CANDIDATE = 12;
        /// Stack walks read its locals, so only a partial evaluation may compile it.
        INSPECTED = 13;
    }
}

/// How a call that resolved to a method finds the one to run, whether it is `invokevirtual` or `invokeinterface`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Dispatch {
    /// Nothing can override it.
    Direct,
    /// By `dispatch_index` in the receiver's virtual table.
    Virtual,
    /// By `dispatch_index` in the methods that the receiver's supertype table has for the holder. Virtual tables have
    /// no slots for inherited interface methods.
    Interface,
}

#[repr(C)]
pub struct Method {
    /// The entry cell: the offset in the range of the code that a call runs.
    pub entry: AtomicU32,
    pub holder: Link<Class>,
    pub name: Symbol,
    pub descriptor: Symbol,
    /// The bytecode. Each `invokedynamic` has the index of its resolved entry in its last two bytes.
    pub code: List<u8>,
    /// One [`Kind`] for each argument, the receiver included.
    pub argument_kinds: Symbol,
    pub info: Link<MethodInfo>,
    pub compiled: LinkCell<CompiledMethod>,
    /// Has the constants that its bytecode and attributes name: the holder, or a version of it.
    pub constants: Link<Class>,
    /// Counts calls and backward branches in the interpreter.
    pub counter: AtomicU32,
    /// The bytes from the stack pointer to the return address in an interpreted frame. A method that the runtime
    /// implements has none, and keeps [`Method::native`] here.
    pub frame_size: u32,
    pub access: u16,
    pub flags: MethodFlags,
    pub dispatch_index: u16,
    /// The index in the holder's `methods`.
    pub slot: u16,
    /// Arguments, the receiver included.
    pub argument_count: u16,
    /// The same, counting `long` and `double` twice.
    pub argument_slots: u16,
    pub max_locals: u16,
    pub max_stack: u16,
    pub dispatch: Dispatch,
    pub result: Kind,
    /// The bytes that the result takes on an operand stack.
    pub result_size: u8,
    /// [`OVERRIDDEN`] and [`INTERPRETED_ONLY`].
    pub marks: AtomicU8,
}

const OVERRIDDEN: u8 = 1;
const INTERPRETED_ONLY: u8 = 2;

metadata!(Method { holder, name, descriptor, code, argument_kinds, info, compiled, constants } writable: true);

const _: () = {
    assert!(offset_of!(Method, entry) == abi::metadata::method::ENTRY as usize);
    assert!(offset_of!(Method, holder) == abi::metadata::method::HOLDER as usize);
    assert!(offset_of!(Field, offset) == abi::metadata::field::OFFSET as usize);
    assert!(offset_of!(Field, holder) == abi::metadata::field::HOLDER as usize);
    assert!(size_of::<Method>() == 64 && size_of::<Field>() == 40);
};

/// The parts of a method that calls do not need.
#[derive(Default)]
#[repr(C)]
pub struct MethodInfo {
    pub handlers: List<Handler>,
    pub lines: List<Line>,
    pub local_variables: List<LocalVariable>,
    /// The body of the `StackMapTable` attribute, in classes that are verified.
    pub stack_map: List<u8>,
    /// The constant indices of the declared exceptions.
    pub exceptions: List<u16>,
    pub signature: Option<Symbol>,
    pub annotations: Annotations,
    pub parameter_annotations: List<u8>,
    pub annotation_default: List<u8>,
    pub parameters: List<Parameter>,
    /// 1 if there is a `MethodParameters` attribute, even an empty one.
    pub has_parameters: u32,
}

metadata!(MethodInfo {
    handlers,
    lines,
    local_variables,
    stack_map,
    exceptions,
    signature,
    annotations,
    parameter_annotations,
    annotation_default,
    parameters
});

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Handler {
    pub start: u16,
    pub end: u16,
    pub target: u16,
    /// A constant index, or zero for any exception.
    pub catch_type: u16,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Line {
    pub start: u16,
    pub number: u16,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct LocalVariable {
    pub start: u16,
    pub length: u16,
    /// A constant index.
    pub name: u16,
    pub slot: u16,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Parameter {
    /// A constant index, or zero.
    pub name: u16,
    pub access: u16,
}

plain!(Handler, Line, LocalVariable, Parameter);

impl Method {
    /// Whether a class was ever defined that has another method in a slot of its virtual table where its superclass has
    /// this one. If not, every subclass of a class that selects this method does too.
    pub fn is_overridden(&self) -> bool {
        self.marks.load(Ordering::Relaxed) & OVERRIDDEN != 0
    }

    pub fn set_overridden(&self) {
        self.marks.fetch_or(OVERRIDDEN, Ordering::Relaxed);
    }

    /// Whether the JIT must neither compile nor inline it.
    pub fn is_interpreted_only(&self) -> bool {
        self.marks.load(Ordering::Relaxed) & INTERPRETED_ONLY != 0
    }

    /// Only `vm::dependencies::change_bytecode` makes sure that no code of it is left.
    pub fn set_interpreted_only(&self, is_set: bool) {
        match is_set {
            true => self.marks.fetch_or(INTERPRETED_ONLY, Ordering::Relaxed),
            false => self.marks.fetch_and(!INTERPRETED_ONLY, Ordering::Relaxed),
        };
    }

    /// For a method without bytecode: the position of its implementation among the natives, if it has one.
    #[inline]
    pub fn native(&self) -> Option<usize> {
        (self.frame_size as usize).checked_sub(1)
    }

    /// The version of the method that a call runs now.
    pub fn current(&self) -> Link<Method> {
        let newest = self.holder.newest.get().filter(|_| self.has_bytecode());
        newest.map_or(Link::to(self), |version| version.running[usize::from(self.slot)])
    }

    /// Whether a redefinition has replaced it, so that it only runs in the frames that it had then.
    pub fn is_obsolete(&self) -> bool {
        self.current() != Link::to(self)
    }

    /// The version that the class lists, and that tables and resolved constants link to.
    pub fn original(&self) -> Link<Method> {
        if self.constants == self.holder { Link::to(self) } else { self.holder.methods[usize::from(self.slot)] }
    }

    pub fn is_static(&self) -> bool {
        self.access & access::STATIC != 0
    }

    pub fn is_public(&self) -> bool {
        self.access & access::PUBLIC != 0
    }

    pub fn is_private(&self) -> bool {
        self.access & access::PRIVATE != 0
    }

    pub fn is_final(&self) -> bool {
        self.access & access::FINAL != 0
    }

    pub fn is_abstract(&self) -> bool {
        self.access & access::ABSTRACT != 0
    }

    pub fn is_native(&self) -> bool {
        self.access & access::NATIVE != 0
    }

    pub fn is_synchronized(&self) -> bool {
        self.access & access::SYNCHRONIZED != 0
    }

    pub fn is_constructor(&self) -> bool {
        self.name == "<init>"
    }

    /// Whether it only passes on a reflective call or the call of a method handle, and so is nobody's caller.
    pub fn forwards_calls(&self) -> bool {
        let class = self.holder;
        let is_reflection = || {
            class.name == "java/lang/reflect/Method" && self.name == "invoke"
                || class.superclass.is_some_and(|parent| parent.name == "jdk/internal/reflect/MethodAccessorImpl")
        };
        self.flags.has(MethodFlags::LAMBDA_FORM) || class.loader.is_boot() && is_reflection()
    }

    /// Whether calls run its bytecode, interpreted or compiled.
    pub fn has_bytecode(&self) -> bool {
        !self.code.is_empty() && !self.flags.has(MethodFlags::RUNTIME)
    }

    /// The kind of each argument, the receiver included.
    pub fn arguments(&self) -> impl ExactSizeIterator<Item = Kind> + use<> {
        self.argument_kinds.list().values().map(|kind| Kind::from_array_type(kind).unwrap_or(Kind::Reference))
    }

    pub fn set_entry(&self, code: u32) {
        self.entry.store(code, Ordering::Release);
    }

    pub fn line_at(&self, bci: u16) -> Option<u16> {
        let lines = self.info.lines;
        let exact = lines.iter().find(|line| line.start == bci);
        exact
            .or_else(|| lines.iter().filter(|line| line.start < bci).max_by_key(|line| line.start))
            .map(|line| line.number)
    }

    /// As error messages quote it: `int java.lang.String.indexOf(int, int)`.
    pub fn external_name(&self) -> String {
        classfile::descriptor::method_source_name(&self.holder.java_name(), &self.name.to_string(), &self.descriptor)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}{}", self.holder, self.name, self.descriptor)
    }
}

impl Entry for Method {
    fn hash(&self) -> u32 {
        self.name.content_hash() ^ self.descriptor.content_hash()
    }
}
