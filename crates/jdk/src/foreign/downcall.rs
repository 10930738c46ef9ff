//! Calls from Java to C: `NativeEntryPoint`, whose stub `MethodHandle.linkToNative` jumps to.

use vm::{Env, Handle, Natives, Result, natives, nothing};

use super::plan;

pub(super) const NATIVES: Natives = natives!(
    "jdk/internal/foreign/abi/NativeEntryPoint",
    [
        // Entry points share their stubs.
        ("freeDowncallStub0", "(J)Z", |_: &mut Env| true),
        (
            "makeDowncallStub",
            "(Ljava/lang/invoke/MethodType;Ljdk/internal/foreign/abi/ABIDescriptor;\
             [Ljdk/internal/foreign/abi/VMStorage;[Ljdk/internal/foreign/abi/VMStorage;ZIZ)J",
            make,
        ),
        ("registerNatives", "()V", nothing),
    ]
);

/// Returns the address of the stub, or 0 if there is no room for it.
#[expect(clippy::too_many_arguments, reason = "Java's signature")]
fn make(
    env: &mut Env,
    method_type: Handle,
    _: Handle,
    arguments: Handle,
    results: Handle,
    _: bool,
    _: i32,
    leaves: bool,
) -> Result<i64> {
    plan::refuse_in_cross_build(env)?;
    let stub = vm::c_calls::downcall_stub(&plan::read(env, method_type, arguments, results), !leaves);
    Ok(stub.map_or(0, |start| heap::range::address(start).expose_provenance() as i64))
}
