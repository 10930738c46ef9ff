//! The run-time constant pool: what the class file says, and what it has resolved to.
#![expect(unsafe_code, reason = "a resolved entry's type follows from its constant")]

use std::sync::atomic::{AtomicU32, Ordering};

use classfile::ReferenceKind;
use heap::ObjRef;

use crate::link::offset_of;
use crate::{Arena, Block, Class, Field, Link, Links, List, Method, Root, Symbol, Visitor, links};

#[derive(Clone, Copy, Debug)]
pub struct MemberRef {
    /// A constant index.
    pub class: u16,
    pub name: Symbol,
    pub descriptor: Symbol,
}

/// A constant, with its names looked up.
#[derive(Clone, Copy, Debug)]
pub enum Constant {
    Unused,
    Utf8(Symbol),
    Integer(i32),
    Float(f32),
    Long(i64),
    Double(f64),
    Class(Symbol),
    String(Symbol),
    Field(MemberRef),
    Method(MemberRef),
    InterfaceMethod(MemberRef),
    MethodHandle {
        kind: u8,
        member: u16,
    },
    MethodType(Symbol),
    Dynamic {
        bootstrap: u16,
        name: Symbol,
        descriptor: Symbol,
    },
    /// The pool ends with one more copy of this for each `invokedynamic` instruction.
    InvokeDynamic {
        bootstrap: u16,
        name: Symbol,
        descriptor: Symbol,
    },
}

impl Constant {
    /// What a field or method constant names.
    pub fn member(self) -> Option<MemberRef> {
        match self {
            Self::Field(member) | Self::Method(member) | Self::InterfaceMethod(member) => Some(member),
            _ => None,
        }
    }
}

/// The tags of JVMS 4.4.
pub mod tag {
    pub(crate) const INTEGER: u8 = 3;
    pub(crate) const FLOAT: u8 = 4;
    pub(crate) const LONG: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const CLASS: u8 = 7;
    pub const STRING: u8 = 8;
    pub(crate) const FIELD: u8 = 9;
    pub const METHOD: u8 = 10;
    pub(crate) const INTERFACE_METHOD: u8 = 11;
    pub(crate) const METHOD_HANDLE: u8 = 15;
    pub(crate) const METHOD_TYPE: u8 = 16;
    pub(crate) const DYNAMIC: u8 = 17;
    pub(crate) const INVOKE_DYNAMIC: u8 = 18;
}

/// A [`Constant`] other than a text, as it is stored.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PoolEntry {
    pub tag: u8,
    /// A method handle's reference kind, or a field's [`Self::has_late_store`].
    kind: u8,
    pub index: u16,
    /// The bits of a number, or up to two symbols.
    pub words: [u32; 2],
}

impl PoolEntry {
    pub fn encode(constant: Constant, has_late_store: bool) -> Self {
        let entry = |tag, index, words| Self { tag, kind: 0, index, words };
        let number = |tag, bits: u64| entry(tag, 0, [bits as u32, (bits >> 32) as u32]);
        let one = |tag, symbol: Symbol| entry(tag, 0, [symbol.offset(), 0]);
        let two =
            |tag, index, name: Symbol, descriptor: Symbol| entry(tag, index, [name.offset(), descriptor.offset()]);
        let member = |tag, member: MemberRef| two(tag, member.class, member.name, member.descriptor);
        match constant {
            Constant::Unused | Constant::Utf8(_) => number(0, 0),
            Constant::Integer(value) => number(tag::INTEGER, u64::from(value as u32)),
            Constant::Float(value) => number(tag::FLOAT, value.to_bits().into()),
            Constant::Long(value) => number(tag::LONG, value as u64),
            Constant::Double(value) => number(tag::DOUBLE, value.to_bits()),
            Constant::Class(name) => one(tag::CLASS, name),
            Constant::String(text) => one(tag::STRING, text),
            Constant::Field(field) => Self { kind: has_late_store.into(), ..member(tag::FIELD, field) },
            Constant::Method(method) => member(tag::METHOD, method),
            Constant::InterfaceMethod(method) => member(tag::INTERFACE_METHOD, method),
            Constant::MethodHandle { kind, member } => Self { kind, ..entry(tag::METHOD_HANDLE, member, [0; 2]) },
            Constant::MethodType(descriptor) => one(tag::METHOD_TYPE, descriptor),
            Constant::Dynamic { bootstrap, name, descriptor } => two(tag::DYNAMIC, bootstrap, name, descriptor),
            Constant::InvokeDynamic { bootstrap, name, descriptor } => {
                two(tag::INVOKE_DYNAMIC, bootstrap, name, descriptor)
            }
        }
    }

    /// Whether the class has a `putfield` outside its constructors, or a `putstatic` outside its initializer, that
    /// names this field constant.
    pub fn has_late_store(&self) -> bool {
        self.kind != 0
    }

    fn symbols(&self) -> &[Symbol] {
        let count = match self.tag {
            tag::CLASS | tag::STRING | tag::METHOD_TYPE => 1,
            tag::FIELD..=tag::INTERFACE_METHOD | tag::DYNAMIC | tag::INVOKE_DYNAMIC => 2,
            _ => 0,
        };
        // SAFETY: `encode` stored that many symbols, and a symbol is a transparent offset.
        unsafe { std::slice::from_raw_parts(self.words.as_ptr().cast(), count) }
    }

    pub fn decode(&self) -> Constant {
        let bits = u64::from(self.words[0]) | u64::from(self.words[1]) << 32;
        let (class, bootstrap) = (self.index, self.index);
        match (self.tag, self.symbols()) {
            (tag::INTEGER, _) => Constant::Integer(bits as i32),
            (tag::FLOAT, _) => Constant::Float(f32::from_bits(bits as u32)),
            (tag::LONG, _) => Constant::Long(bits as i64),
            (tag::DOUBLE, _) => Constant::Double(f64::from_bits(bits)),
            (tag::CLASS, &[name]) => Constant::Class(name),
            (tag::STRING, &[text]) => Constant::String(text),
            (tag::FIELD, &[name, descriptor]) => Constant::Field(MemberRef { class, name, descriptor }),
            (tag::METHOD, &[name, descriptor]) => Constant::Method(MemberRef { class, name, descriptor }),
            (tag::INTERFACE_METHOD, &[name, descriptor]) => {
                Constant::InterfaceMethod(MemberRef { class, name, descriptor })
            }
            (tag::METHOD_HANDLE, _) => Constant::MethodHandle { kind: self.kind, member: self.index },
            (tag::METHOD_TYPE, &[descriptor]) => Constant::MethodType(descriptor),
            (tag::DYNAMIC, &[name, descriptor]) => Constant::Dynamic { bootstrap, name, descriptor },
            (tag::INVOKE_DYNAMIC, &[name, descriptor]) => Constant::InvokeDynamic { bootstrap, name, descriptor },
            _ => Constant::Unused,
        }
    }
}

impl Links for PoolEntry {
    fn visit(&self, visitor: &mut dyn Visitor) {
        self.symbols().iter().for_each(|symbol| symbol.visit(visitor));
    }
}

#[repr(C)]
pub struct Bootstrap {
    /// Constant indices.
    pub arguments: List<u16>,
    pub method_handle: u32,
}

links!(Bootstrap { arguments });

/// A way of using a constant. Each has its own checks, so a resolved entry notes those that have passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Use {
    Class = 1,
    GetField = 1 << 1,
    PutField = 1 << 2,
    GetStatic = 1 << 3,
    PutStatic = 1 << 4,
    InvokeVirtual = 1 << 5,
    InvokeSpecial = 1 << 6,
    InvokeStatic = 1 << 7,
    InvokeInterface = 1 << 8,
}

impl Use {
    const FIELDS: u32 = 0b1_1110;
    const METHODS: u32 = 0b1_1110_0000;
    /// Above every set of uses, and below every reference.
    pub const LIMIT: u32 = 1 << 9;

    /// The use that a method handle makes (JVMS 5.4.3.5).
    pub fn of_handle(kind: ReferenceKind) -> Self {
        match kind {
            ReferenceKind::GetField => Self::GetField,
            ReferenceKind::GetStatic => Self::GetStatic,
            ReferenceKind::PutField => Self::PutField,
            ReferenceKind::PutStatic => Self::PutStatic,
            ReferenceKind::InvokeVirtual => Self::InvokeVirtual,
            ReferenceKind::InvokeStatic => Self::InvokeStatic,
            ReferenceKind::InvokeSpecial | ReferenceKind::NewInvokeSpecial => Self::InvokeSpecial,
            ReferenceKind::InvokeInterface => Self::InvokeInterface,
        }
    }

    /// The use that a field access or a call other than `invokedynamic` makes.
    pub fn of(opcode: u8) -> Option<Self> {
        use classfile::opcode as op;
        Some(match opcode {
            op::GETFIELD => Self::GetField,
            op::PUTFIELD => Self::PutField,
            op::GETSTATIC => Self::GetStatic,
            op::PUTSTATIC => Self::PutStatic,
            op::INVOKEVIRTUAL => Self::InvokeVirtual,
            op::INVOKESPECIAL => Self::InvokeSpecial,
            op::INVOKESTATIC => Self::InvokeStatic,
            op::INVOKEINTERFACE => Self::InvokeInterface,
            _ => return None,
        })
    }
}

/// What a constant resolved to: a class, field or method with its [`Use`]s, an object, or a linked call site.
/// Resolution initializes nothing, so a build can do it ahead.
#[derive(Default)]
#[repr(C)]
pub struct Resolved {
    link: AtomicU32,
    /// A set of uses below [`Use::LIMIT`], or else an object.
    object: Root,
}

impl Resolved {
    fn uses(&self) -> u32 {
        Some(self.object.raw().load(Ordering::Acquire)).filter(|&uses| uses < Use::LIMIT).unwrap_or(0)
    }

    fn link<T: 'static>(&self, uses: u32) -> Option<Link<T>> {
        // SAFETY: callers pair the uses with the type that `set` was given for them.
        (self.uses() & uses != 0).then(|| unsafe { Link::from_offset(self.link.load(Ordering::Acquire)) })?
    }

    fn set<T: 'static>(&self, link: Link<T>, how: Use) {
        self.link.store(link.offset(), Ordering::Release);
        self.object.raw().fetch_or(how as u32, Ordering::Release);
    }

    pub fn is_empty(&self) -> bool {
        self.object.raw().load(Ordering::Acquire) == 0
    }

    pub fn class(&self) -> Option<Link<Class>> {
        self.link(Use::Class as u32)
    }

    pub fn field(&self, how: Use) -> Option<Link<Field>> {
        self.link(how as u32 & Use::FIELDS)
    }

    pub fn method(&self, how: Use) -> Option<Link<Method>> {
        self.link(how as u32 & Use::METHODS)
    }

    /// The value of a string, method type, method handle or dynamic constant. A dynamic constant is wrapped in an
    /// `Object[1]`, since it may be null.
    pub fn object(&self) -> Option<ObjRef> {
        self.object.get().filter(|object| object.bits() >= Use::LIMIT)
    }

    /// The static method that a linked call site runs, and the appendix that follows the site's arguments.
    pub fn call_site(&self) -> Option<(Link<Method>, ObjRef)> {
        let appendix = self.object()?;
        // SAFETY: only a call site has both an object and a link.
        Some((unsafe { Link::from_offset(self.link.load(Ordering::Acquire)) }?, appendix))
    }

    pub fn set_class(&self, class: Link<Class>) {
        self.set(class, Use::Class);
    }

    pub fn set_field(&self, field: Link<Field>, how: Use) {
        self.set(field, how);
    }

    pub fn set_method(&self, method: Link<Method>, how: Use) {
        self.set(method, how);
    }

    pub fn set_object(&self, arena: Arena, object: ObjRef) {
        self.object.set(arena, object);
    }

    /// Links the site unless another thread came first. Both words appear at once.
    pub fn set_call_site(&self, arena: Arena, method: Link<Method>, appendix: ObjRef) {
        let both = u64::from(method.offset()) | u64::from(appendix.bits()) << 32;
        // SAFETY: the entry is two atomics in an array that is aligned to 8.
        let entry = unsafe { &*std::ptr::from_ref(self).cast::<std::sync::atomic::AtomicU64>() };
        if entry.compare_exchange(0, both, Ordering::AcqRel, Ordering::Acquire).is_ok() {
            Root::register(arena, offset_of(&self.object), appendix);
        }
    }
}

impl Links for Resolved {
    const WRITABLE: bool = true;

    fn visit(&self, visitor: &mut dyn Visitor) {
        let method = self.link::<Method>(Use::METHODS).or(self.call_site().map(|(method, _)| method));
        let field = self.link::<Field>(Use::FIELDS);
        if let Some(target) = self.class().map(Block::of).or(field.map(Block::of)).or(method.map(Block::of)) {
            visitor.link(offset_of(&self.link), target);
        }
        if self.object().is_some() {
            self.object.visit(visitor);
        }
    }
}
