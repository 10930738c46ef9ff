//! Class files: parsing, descriptors and bytecode.
//!
//! Start at [`ClassFile`]. It borrows the bytes it was parsed from, and its strings stay in modified UTF-8. This crate
//! does no I/O and never panics on bad bytes, because its input is untrusted.
//!
//! - A `ClassFile` borrows its bytes and decodes tables on demand, because parsing is on the class loading path.
//!   `parse_trusted` reads only the structure. `parse` adds the checks in `format`.
//! - `verify` and `ReferenceMaps` take plain descriptions of code, because the VM keeps no `ClassFile`.
//! - The verifier compares types by name before it loads a class, and never loads one to merge two types. Programs ship
//!   classes that mention absent libraries, and these must link as they do on HotSpot.
//! - Type inference and the reference maps both keep states with different return addresses apart. So a subroutine
//!   needs no rules of its own, and the collector can tell its callers apart by the return address in the frame.
//! - `tests/mutation.rs` damages a class at random, and `java` judges each mutant. With old classes goblet is the more
//!   lenient: a name may have any character beyond ASCII, and type inference accepts some safe code that HotSpot
//!   refuses.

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
pub mod streams;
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
