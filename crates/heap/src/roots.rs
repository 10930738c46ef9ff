//! What the collector asks of the VM.

use crate::ObjRef;

/// The references that live outside the heap. A slot holds a reference's bits, which may be null or immortal. The
/// world is stopped for every method but [`sweep`](Self::sweep).
///
/// | Work | Calls |
/// |---|---|
/// | An evacuation, which updates slots in place | `pinned`, `strong`, `weak` |
/// | A pause of a marking, which moves nothing | `start_marking`, `strong`, `conditional` |
/// | The end of a marking | `weak`, `unload`, then `sweep` |
/// | A full collection | Those of a marking, then `pinned` and `relocate` |
pub trait Roots: Sync {
    /// The strong roots come in so many parts, which threads visit at the same time.
    fn parts(&self) -> usize;

    /// Visits the slots of one part that keep objects alive. It may visit an object again, or through a copy of a slot.
    fn strong(&self, part: usize, purpose: Purpose, visit: &mut dyn FnMut(&mut u32));

    /// Visits the objects whose addresses are in use. They are among the strong roots too.
    fn pinned(&self, visit: &mut dyn FnMut(ObjRef));

    /// Marks the roots that are in no part, and forgets what `conditional` has done for an earlier marking. One pause
    /// can have two.
    fn start_marking(&mut self, tracer: &mut dyn Tracer);

    /// Marks what is alive only because something else is, such as the classes of a live loader. It is called again
    /// for as long as it returns true, and again after finalizers have revived objects.
    fn conditional(&mut self, tracer: &mut dyn Tracer) -> bool;

    /// Visits the slots that do not keep objects alive. The visit zeroes those of dead objects. Of the tables that
    /// `sweep` covers, it needs only the slots on a [`Watchlist`](crate::Watchlist).
    fn weak(&mut self, visit: &mut dyn FnMut(&mut u32));

    /// Frees what `conditional` has left unmarked.
    fn unload(&mut self);

    /// Visits the weak slots of one table, and makes its watchlist anew. Returns whether more tables follow.
    /// The program may be running, and until then reads the table with [`load_weak_root`](crate::load_weak_root).
    fn sweep(&mut self, table: usize, visit: &mut dyn FnMut(&mut u32)) -> bool;

    /// Visits each surviving slot, strong or weak, exactly once. Objects must not be read until the collection ends.
    fn relocate(&mut self, visit: &mut dyn FnMut(&mut u32));
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The conditional roots count as strong, and only the slots on a [`Watchlist`](crate::Watchlist) matter.
    Evacuation,
    Marking,
}

/// A marking.
pub trait Tracer {
    fn is_live(&self, object: ObjRef) -> bool;

    /// Marks the object. What it reaches is marked before the next call of [`Roots::conditional`].
    fn mark(&mut self, object: ObjRef);
}
