//! `java.lang.ref`.

use vm::bindings::reference;
use vm::{Env, Handle, Natives, gc, natives, nothing};

pub(crate) const REFERENCE: Natives = natives!(
    "java/lang/ref/Reference",
    [
        ("clear0", "()V", clear),
        // Only later updates of JDK 25 have this one.
        ("get0", "()Ljava/lang/Object;", |env: &mut Env<'s>, this: Handle| reference::REFERENT.get(env, this)),
        ("getAndClearReferencePendingList", "()Ljava/lang/ref/Reference;", |env: &mut Env<'s>| {
            gc::take_pending_references(env)
        }),
        ("hasReferencePendingList", "()Z", |env: &mut Env| gc::has_pending_references(env)),
        ("refersTo0", "(Ljava/lang/Object;)Z", refers_to),
        ("waitForReferencePendingList", "()V", gc::wait_for_pending_references),
    ]
);

pub(crate) const PHANTOM_REFERENCE: Natives = natives!(
    "java/lang/ref/PhantomReference",
    [("clear0", "()V", clear), ("refersTo0", "(Ljava/lang/Object;)Z", refers_to),]
);

pub(crate) const FINALIZER: Natives = natives!(
    "java/lang/ref/Finalizer",
    [
        ("isFinalizationEnabled", "()Z", |_: &mut Env| true),
        // This only feeds the flight recorder's statistics.
        ("reportComplete", "(Ljava/lang/Object;)V", nothing),
    ]
);

fn clear(_: &mut Env, this: Handle) {
    reference::REFERENT.set(this, None);
}

fn refers_to(_: &mut Env, this: Handle, object: Option<Handle>) -> bool {
    reference::REFERENT.peek(this.get()) == object.map(Handle::get)
}
