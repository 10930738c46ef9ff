//! The bytecode verifier (JVMS 4.10).
//!
//! One set of rules says what each instruction needs and leaves: `operands`, `execute` and `members`. Two drivers apply
//! it. `check` makes one pass against the stack maps. `infer` iterates to a fixed point, for classes older than stack
//! maps.
//!
//! Types are compared by name first, and a class is loaded only where HotSpot would load it. Programs rely on that: many
//! ship classes that mention libraries which are absent at run time.

mod assignability;
mod check;
mod execute;
mod frame;
mod infer;
mod members;
mod operands;
mod stack_map;
mod subject;
mod types;

use self::frame::Frame;
pub use self::subject::{Body, Operand, Subject};
use self::types::{Named, Type};
use crate::bytecode::{self, DecodeError};
use crate::mutf8::to_str;
use crate::{Bci, MemberRef, descriptor};

/// The first major version with stack maps. A class of just this version gets a second chance by type inference.
const STACK_MAPS: u16 = 50;

/// What the verifier asks about other classes. Names are internal names of classes or interfaces, never of arrays.
///
/// They are looked up through the loader of the class being verified, whose own name means itself even if it is hidden.
pub trait Hierarchy {
    /// Why a class could not be loaded.
    type Error;

    /// Loads the class.
    fn is_interface(&mut self, class: &[u8]) -> Result<bool, Self::Error>;

    /// Loads both, and says whether `ancestor` is `class` or one of its superclasses.
    fn is_subclass(&mut self, class: &[u8], ancestor: &[u8]) -> Result<bool, Self::Error>;

    /// Whether `member.class` is a superclass of the class being verified, and the field or method that is found from
    /// there is protected and declared in another run-time package. This loads nothing.
    fn is_protected_elsewhere(&mut self, member: MemberRef) -> bool;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error<E> {
    /// `java.lang.VerifyError`. The first line is HotSpot's where the class has stack maps.
    Verify(String),
    /// `java.lang.ClassFormatError`: a table is malformed in a way that only shows against the bytecode.
    Format(String),
    Hierarchy(E),
}

impl<E> From<DecodeError> for Error<E> {
    fn from(error: DecodeError) -> Self {
        Error::Verify(error.to_string())
    }
}

/// A stack map may be cut short. Bad constant indices are caught earlier, by the format check and by `operands`.
impl<E> From<crate::Error> for Error<E> {
    fn from(error: crate::Error) -> Self {
        Error::Format(error.to_string())
    }
}

/// Returns a `VerifyError` unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::verify::Error::Verify(format!($($message)+)));
        }
    }};
}
use require;

type Outcome<T, H> = Result<T, Error<<H as Hierarchy>::Error>>;

/// Verifies every method of a class.
pub fn verify<H: Hierarchy>(class: &Subject, hierarchy: &mut H) -> Result<(), Error<H::Error>> {
    let major = class.major_version;
    if major >= STACK_MAPS {
        match verify_methods(class, hierarchy, Driver::Check) {
            Err(Error::Verify(_) | Error::Format(_)) if major == STACK_MAPS => {}
            outcome => return outcome,
        }
    }
    verify_methods(class, hierarchy, Driver::Infer)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Driver {
    Check,
    Infer,
}

fn verify_methods<H: Hierarchy>(class: &Subject, hierarchy: &mut H, driver: Driver) -> Outcome<(), H> {
    for method in &class.bodies {
        let mut verifier = Verifier::new(class, method, hierarchy, driver);
        let outcome = verifier.find_instructions().and_then(|()| match driver {
            Driver::Check => verifier.check(),
            Driver::Infer => verifier.infer(),
        });
        outcome.map_err(|error| verifier.locate(error))?;
    }
    Ok(())
}

/// The state of one method's verification.
struct Verifier<'a, H> {
    class: &'a Subject<'a>,
    method: &'a Body<'a>,
    driver: Driver,
    hierarchy: &'a mut H,
    /// For each index, whether an instruction starts there. The end of the code counts as one.
    starts: Vec<bool>,
    bci: Bci,
    frame: Frame<'a>,
    /// The members of each `Type::OneOf`, sorted.
    sets: Vec<Vec<Named<'a>>>,
}

impl<'a, H: Hierarchy> Verifier<'a, H> {
    fn new(class: &'a Subject<'a>, method: &'a Body<'a>, hierarchy: &'a mut H, driver: Driver) -> Self {
        let this = Named::new(class.name);
        let is_constructing = method.name == b"<init>" && this != Named::OBJECT;
        let receiver = if is_constructing { Type::UninitializedThis } else { Type::Reference(this) };
        let parameters = descriptor::parameters(method.descriptor).map(Type::of_descriptor);
        let locals = (!method.is_static).then_some(receiver).into_iter().chain(parameters).flat_map(Type::slots);
        let (frame, starts) = (Frame::new(locals.collect(), Vec::new()), vec![false; method.bytes.len() + 1]);
        Verifier { class, method, driver, hierarchy, starts, bci: Bci(0), frame, sets: Vec::new() }
    }

    fn this(&self) -> Type<'a> {
        Type::of_class(self.class.name)
    }

    /// The bytes of the current instruction, and of those after it.
    fn bytes(&self) -> &'a [u8] {
        &self.method.bytes[self.bci.index()..]
    }

    fn mnemonic(&self) -> &'static str {
        self.bytes().first().and_then(|&opcode| crate::opcode::name(opcode)).unwrap_or("<illegal>")
    }

    fn starts_instruction(&self, index: usize) -> bool {
        self.starts.get(index) == Some(&true)
    }

    fn find_instructions(&mut self) -> Outcome<(), H> {
        let mut next = Bci(0);
        while next.index() < self.method.bytes.len() {
            self.bci = next;
            self.starts[next.index()] = true;
            next = bytecode::decode(self.method.bytes, next)?.1;
        }
        self.starts[next.index()] = true;
        self.bci = Bci(0);
        Ok(())
    }

    /// Checks the exception table, and returns the type that each handler catches.
    fn catch_types(&mut self) -> Outcome<Vec<Type<'a>>, H> {
        let throwable = Type::Reference(Named::THROWABLE);
        let mut types = Vec::new();
        for handler in &self.method.handlers {
            for (name, bci) in [("start_pc", handler.start), ("end_pc", handler.end), ("handler_pc", handler.handler)] {
                if !self.starts_instruction(bci.index()) {
                    return Err(Error::Format(format!("Illegal exception table {name} {bci}")));
                }
            }
            let caught = if handler.catch_type == 0 { throwable } else { self.class_at(handler.catch_type)? };
            let (is_throwable, at) = (self.is_assignable(caught, throwable)?, handler.handler);
            require!(is_throwable, "Catch type is not a subclass of Throwable in exception handler {at}");
            types.push(caught);
        }
        Ok(types)
    }

    fn class_at(&self, index: u16) -> Outcome<Type<'a>, H> {
        Ok(Type::of_class(self.class.class_name(index)?))
    }

    /// Adds the place of the fault, in the form that HotSpot uses for the driver.
    fn locate(&self, error: Error<H::Error>) -> Error<H::Error> {
        let [class, method, descriptor] = [self.class.name, self.method.name, self.method.descriptor].map(to_str);
        match (error, self.driver) {
            (Error::Verify(fault) | Error::Format(fault), Driver::Infer) => {
                Error::Verify(format!("(class: {class}, method: {method} signature: {descriptor}) {fault}"))
            }
            (Error::Verify(fault), Driver::Check) => Error::Verify(format!(
                "{fault}\nException Details:\n  Location:\n    {class}.{method}{descriptor} @{}: {}\n",
                self.bci,
                self.mnemonic()
            )),
            (Error::Format(fault), Driver::Check) => {
                let method =
                    crate::descriptor::method_source_name(&class.replace('/', "."), &method, self.method.descriptor);
                Error::Format(format!("{fault} in method '{method}'"))
            }
            (error @ Error::Hierarchy(_), _) => error,
        }
    }
}
