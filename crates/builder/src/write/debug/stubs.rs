//! The names and the frames of the code that the VM generates for itself.

use abi::range::CODE_START;
use abi::{Convention, RuntimeCall, frame};
use target::Target;
use vm::world;

use super::CodeSymbol;

/// What lies between the stack pointer and the return address, while a stub is in a call.
#[derive(Clone, Copy)]
pub(super) enum StubFrame {
    /// It has made no frame.
    None,
    Bytes(u32),
    /// These bytes, above the address in the first kept register: the stub has aligned the stack pointer.
    Realigned(u32),
    /// The registers that C expects to be kept, and one word.
    Entry,
    Interpreted,
}

pub(super) struct Stub {
    pub(super) symbol: CodeSymbol,
    pub(super) frame: StubFrame,
}

impl Stub {
    pub(super) fn frameless(symbol: CodeSymbol) -> Self {
        Self { symbol, frame: StubFrame::None }
    }
}

pub(super) fn all(target: Target) -> Vec<Stub> {
    let stubs = &world().stubs;
    let fixed = [
        (CODE_START, "exception handler", StubFrame::None),
        (stubs.enter(), "call into Java", StubFrame::Entry),
        (stubs.object_constructor(), "Object's constructor", StubFrame::None),
        (stubs.native_entry(), "native method", StubFrame::Bytes(frame::MIN_SIZE)),
        (stubs.continuation_start(), "continuation", StubFrame::Bytes(frame::MIN_SIZE)),
        (stubs.interpreter_entry(), "interpreter", StubFrame::Interpreted),
        (stubs.dispatch_table(), "method handle linkers", StubFrame::None),
    ];
    let calls = RuntimeCall::ALL.iter().map(|&call| {
        let frame = match call.descriptor() {
            descriptor if !descriptor.safepoint => StubFrame::None,
            descriptor if descriptor.convention == Convention::Preserving => {
                StubFrame::Realigned(target.frame().save_area_size)
            }
            _ => StubFrame::Realigned(frame::MIN_SIZE),
        };
        (stubs.runtime_call(call), format!("[{call:?}]"), frame)
    });
    let mut starts: Vec<_> =
        fixed.into_iter().map(|(start, name, frame)| (start, format!("[{name}]"), frame)).chain(calls).collect();
    starts.sort_by_key(|&(start, ..)| start);
    let ends: Vec<_> = starts.iter().skip(1).map(|&(start, ..)| start).chain([stubs.end()]).collect();
    let stub = |((start, name, frame), end)| Stub { symbol: CodeSymbol { name, start, size: end - start }, frame };
    starts.into_iter().zip(ends).map(stub).collect()
}
