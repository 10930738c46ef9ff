//! Access and property flags (JVMS 4.1, 4.5, 4.6, 4.7.25). Some bits mean one thing per kind of item.

pub const PUBLIC: u16 = 0x0001;
pub const PRIVATE: u16 = 0x0002;
pub const PROTECTED: u16 = 0x0004;
pub const STATIC: u16 = 0x0008;
pub const FINAL: u16 = 0x0010;
/// Of a class.
pub const SUPER: u16 = 0x0020;
/// Of a method.
pub const SYNCHRONIZED: u16 = 0x0020;
/// Of a module's dependence.
pub const TRANSITIVE: u16 = 0x0020;
/// Of a field.
pub const VOLATILE: u16 = 0x0040;
/// Of a method.
pub const BRIDGE: u16 = 0x0040;
/// Of a module's dependence: needed at compile time only.
pub const STATIC_PHASE: u16 = 0x0040;
/// Of a field.
pub const TRANSIENT: u16 = 0x0080;
/// Of a method.
pub const VARARGS: u16 = 0x0080;
pub const NATIVE: u16 = 0x0100;
pub const INTERFACE: u16 = 0x0200;
pub const ABSTRACT: u16 = 0x0400;
pub const STRICT: u16 = 0x0800;
pub const SYNTHETIC: u16 = 0x1000;
pub const ANNOTATION: u16 = 0x2000;
pub const ENUM: u16 = 0x4000;
/// Of a class.
pub const MODULE: u16 = 0x8000;
/// Of a parameter or a module's directive.
pub const MANDATED: u16 = 0x8000;

/// The bits that have a meaning for a class. The parser clears the others, as it does for fields and methods.
pub const CLASS_FLAGS: u16 = PUBLIC | FINAL | SUPER | INTERFACE | ABSTRACT | SYNTHETIC | ANNOTATION | ENUM;
pub const INNER_CLASS_FLAGS: u16 = CLASS_FLAGS | PRIVATE | PROTECTED | STATIC;
pub const FIELD_FLAGS: u16 = PUBLIC | PRIVATE | PROTECTED | STATIC | FINAL | VOLATILE | TRANSIENT | SYNTHETIC | ENUM;
pub const METHOD_FLAGS: u16 = PUBLIC
    | PRIVATE
    | PROTECTED
    | STATIC
    | FINAL
    | SYNCHRONIZED
    | BRIDGE
    | VARARGS
    | NATIVE
    | ABSTRACT
    | STRICT
    | SYNTHETIC;
