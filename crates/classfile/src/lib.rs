//! Class files: parsing, descriptors and bytecode.
//!
//! Start at [`ClassFile`]. It borrows the bytes it was parsed from, and its strings stay in modified UTF-8. This crate
//! does no I/O and never panics on bad bytes, because its input is untrusted.

pub mod access;
pub mod annotation;
pub mod bytecode;
mod class;
mod constant;
pub mod descriptor;
mod error;
mod format;
mod module;
pub mod mutf8;
pub mod opcode;
mod parse;
mod printable;
mod reader;
mod reference_map;
pub mod renumber;
mod stack_effect;
mod table;
pub mod verify;

pub use bytecode::{Bci, Instruction};
pub use class::{
    Annotations, BootstrapMethod, ClassFile, Code, EnclosingMethod, ExceptionHandler, Field, InnerClass, LineNumber,
    LocalVariable, Method, MethodParameter, RecordComponent, Version,
};
pub use constant::{Constant, ConstantPool, MemberRef, ReferenceKind};
pub use descriptor::Kind;
pub use error::{Error, Result};
pub use module::{Module, Provides, Requires};
pub use printable::printable;
pub use reader::Reader;
pub use reference_map::{MethodShape, ReferenceMap, ReferenceMapError, ReferenceMaps};
pub use stack_effect::stack_effect;
pub use table::{Attribute, Attributes, Row, Table};
