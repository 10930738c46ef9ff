//! The names and the frames of the code that the VM generates for itself.

use abi::range::CODE_START;
use abi::{Convention, RuntimeCall};
use asm_x64::portable::SAVE_AREA_SIZE;
use vm::world;

use super::CodeSymbol;

/// What lies between the stack pointer and the return address, while a stub is in a call.
#[derive(Clone, Copy)]
pub(super) enum StubFrame {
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
        Self { symbol, frame: StubFrame::Bytes(0) }
    }
}

pub(super) fn all() -> Vec<Stub> {
    let stubs = &world().stubs;
    let fixed = [
        (CODE_START, "exception handler", StubFrame::Bytes(0)),
        (stubs.enter(), "call into Java", StubFrame::Entry),
        (stubs.object_constructor(), "Object's constructor", StubFrame::Bytes(0)),
        (stubs.native_entry(), "native method", StubFrame::Bytes(8)),
        (stubs.continuation_start(), "continuation", StubFrame::Bytes(8)),
        (stubs.interpreter_entry(), "interpreter", StubFrame::Interpreted),
        (stubs.dispatch_table(), "method handle linkers", StubFrame::Bytes(0)),
    ];
    let calls = RuntimeCall::ALL.iter().map(|&call| {
        let frame = match call.descriptor() {
            descriptor if !descriptor.safepoint => StubFrame::Bytes(0),
            descriptor if descriptor.convention == Convention::Preserving => StubFrame::Realigned(SAVE_AREA_SIZE),
            _ => StubFrame::Realigned(0),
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
