//! What the collector asks of the VM.

use crate::ObjRef;

/// The references that live outside the heap. A slot holds a reference's bits, which may be null or immortal.
///
/// A young collection calls `strong` and then `weak`; both update slots in place. A full collection calls `strong`,
/// `conditional` and `weak`, which move nothing, and then `relocate`.
pub trait Roots {
    /// Visits the slots that keep objects alive. A young collection needs only those that may be young.
    fn strong(&mut self, full: bool, visit: &mut dyn FnMut(&mut u32));

    /// Marks what is alive only because something else is, such as the classes of a live loader. It is called again
    /// for as long as it returns true, and again after finalizers have revived objects.
    fn conditional(&mut self, tracer: &mut dyn Tracer) -> bool;

    /// Visits the slots that do not keep objects alive. The visit zeroes those of dead objects.
    fn weak(&mut self, full: bool, visit: &mut dyn FnMut(&mut u32));

    /// Visits each surviving slot, strong or weak, exactly once. Objects must not be read until the collection ends.
    fn relocate(&mut self, visit: &mut dyn FnMut(&mut u32));
}

/// The marking of a full collection.
pub trait Tracer {
    fn is_live(&self, object: ObjRef) -> bool;

    /// Marks the object and all that it reaches.
    fn mark(&mut self, object: ObjRef);
}
