//! What the compiler asks in order to partially evaluate an interpreter.
//!
//! The root method's first argument is a constant. Everything that it calls is inlined, and what the interpreter
//! declares constant is folded, until only the work of the guest program is left. The result is *specialized* code.
//!
//! - It can always be invalidated, so every call has a state with values. That also lets the frames below be inspected.
//! - Its small allocations have no handler for `OutOfMemoryError`, so that escape analysis can move them anywhere.
//!   For the same reason it takes no monitor: a method that would is called.

use crate::ir::{Binary, Constant, Reason, Storage};
use crate::vm::{ClassId, FieldId, MethodId, ObjectId};

/// The longest array that can be virtual. Those of a frame must be.
pub(crate) const MAX_VIRTUAL_LENGTH: i64 = 2048;

/// What becomes of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    /// Inlined, whatever its size.
    Inline(Option<Explosion>),
    /// Not written for partial evaluation: inlined only if it is small.
    Library,
    /// A real call.
    Boundary,
    /// Replaced by the compiler. If the directive does not apply to the arguments, it counts as [`Self::Library`].
    Directive(Directive),
}

/// How the loops of a method are unrolled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Explosion {
    /// One copy of the body for each iteration. With `until_return`, what follows the loop is copied with it.
    Unroll { until_return: bool },
    /// One copy for each path to a back edge.
    Explode { until_return: bool },
    /// One copy for each set of constants in the locals. So a bytecode interpreter's loop becomes the guest's control
    /// flow.
    Merge,
    /// As `Merge` if the call is in such a loop, and that goes on separately for each constant that the method returns.
    /// Such is the handler of a guest's branch.
    InCaller,
}

/// Each variant's comment starts with the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    /// Does nothing, and yields this.
    Constant(Constant),
    /// `(constants)`: is called now, by [`Specialization::evaluate`].
    Evaluate,
    /// `()`: how many frames of the root's kind are inlined around the call: see [`Specialization::frame_method`].
    Depth,
    /// `()`: whether that is one at most.
    IsRoot,
    /// `()`: the number of nodes so far.
    Size,
    /// `()`.
    Deoptimize(Reason),
    /// `(value)`.
    IsConstant,
    /// `(value)`: fails the compilation unless it is constant.
    RequireConstant,
    /// `(probability, condition)`: yields the condition.
    Probability,
    /// `(value)`: has it computed. A borrowed object is given back.
    Consume,
    /// `(value, class, ignored, is not null, is exact)`: yields the value, unchecked.
    Cast,
    /// `(value, class)`: yields the value, which must be null or of exactly that class.
    CastExact,
    /// `(arguments, link)`: calls through the entry cell at the link.
    CallCell,
    /// `(a, b)`.
    Arithmetic(Binary),
    /// `(a, b)`: as `Math.addExact`, `subtractExact` or `multiplyExact`.
    Exact(Binary),
    /// `(reference)`: the referent, if it is constant and [`Specialization::referent`] knows it.
    Referent,
    /// `(primitive)`: `valueOf`.
    Box,
    /// `(anything, object, offset)`: as `Unsafe`.
    Load(Storage),
    /// `(ignored, object, offset, value)`.
    Store(Storage),
    /// `(object, length or 0)`: an `Op::Borrow` of an object whose class is known.
    Borrow,
    /// `(object, offset, reference)`: stores what a field of a borrowed object holds. If it is final, loads fold.
    Declare,
    /// These three are `Arrays.fill`, `Arrays.copyOf` and `System.arraycopy`, for a constant number of elements.
    Fill,
    CopyOf,
    Copy,
}

/// How a class boxes its primitive.
#[derive(Clone, Copy, Debug)]
pub struct Boxing {
    pub offset: u32,
    pub storage: Storage,
    pub cache: BoxCache,
}

#[derive(Clone, Copy, Debug)]
pub enum BoxCache {
    None,
    /// An array of the boxes from -128 up.
    Small(ObjectId),
    /// False, then true.
    Booleans([ObjectId; 2]),
}

/// A question about the heap gets the same answer throughout a compilation.
pub trait Specialization {
    /// The root method's first argument.
    fn subject(&self) -> ObjectId;
    /// The method that runs once for each call of a guest function.
    fn frame_method(&self) -> MethodId;
    /// Resolves the constant of an instruction, if that loads no class. Code that only runs compiled needs this.
    fn resolve(&self, method: MethodId, index: u16, opcode: u8);
    fn treatment(&self, method: MethodId) -> Treatment;
    /// The value of a field of `receiver`, or of a static one, if the interpreter declares it constant.
    fn constant_field(&self, field: FieldId, receiver: Option<ObjectId>) -> Option<Constant>;
    /// The same for the field or element at an offset.
    fn constant_at(&self, object: ObjectId, offset: i32, storage: Storage) -> Option<Constant>;
    /// What a weak reference holds, if code may keep that alive.
    fn referent(&self, reference: ObjectId) -> Option<Constant>;
    /// Whether a guard at this instruction has failed in any code at all.
    fn has_ever_failed(&self, method: MethodId, bci: u16) -> bool;
    /// Calls a method. `None` if it throws.
    fn evaluate(&self, method: MethodId, args: &[Constant]) -> Option<Constant>;
    fn boxing(&self, class: ClassId) -> Option<Boxing>;
    /// Whether instances are exceptions of the JDK, which an interpreter's fast paths seldom make.
    fn is_library_exception(&self, class: ClassId) -> bool;
    /// Says where the compilation is about to fail, innermost first.
    fn blame(&self, frames: &mut dyn Iterator<Item = (MethodId, u16)>);
}
