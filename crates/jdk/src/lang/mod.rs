//! The natives of `java.lang` and `java.lang.ref`.

mod array_copy;
mod class;
pub(crate) mod class_loader;
mod continuation;
mod math;
mod module;
mod null_message;
mod object;
mod prepared_loader;
mod reference;
mod stack_walker;
pub(crate) mod system;
pub(crate) mod thread;
pub(crate) mod throwable;
mod values;

pub(crate) const NATIVES: &[vm::Natives] = &[
    class::NATIVES,
    class_loader::BOOT_LOADER,
    class_loader::CLASS_LOADER,
    continuation::CONTINUATION,
    continuation::SUPPORT,
    continuation::VIRTUAL_THREAD,
    math::NATIVES,
    module::NATIVES,
    object::NATIVES,
    reference::FINALIZER,
    reference::PHANTOM_REFERENCE,
    reference::REFERENCE,
    stack_walker::FACTORY,
    stack_walker::FRAME_INFO,
    stack_walker::WALKER,
    system::RUNTIME,
    system::SHUTDOWN,
    system::SYSTEM,
    thread::IDENTIFIERS,
    thread::NATIVES,
    throwable::NULL_POINTER_EXCEPTION,
    throwable::STACK_TRACE_ELEMENT,
    throwable::THROWABLE,
    values::DOUBLE,
    values::FLOAT,
    values::STRING,
];
