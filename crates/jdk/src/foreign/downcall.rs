//! Calls from Java to C: `NativeEntryPoint`, and `MethodHandle.linkToNative`.
#![expect(unsafe_code, reason = "calls the function that the program names")]

use std::ptr::with_exposed_provenance_mut;

use heap::ObjRef;
use target::host::c_abi::Call;
use vm::bindings::native_entry_point;
use vm::{Env, Handle, Kind, Link, Method, Native, Natives, Result, natives, nothing};

use super::crossing::{from_c, run_c};
use super::plan::{Plan, Role};
use crate::sys::{Errno, Pointer};

const CLASS: &str = "jdk/internal/foreign/abi/NativeEntryPoint";

pub(super) const NATIVES: Natives = natives!(
    CLASS,
    [
        ("freeDowncallStub0", "(J)Z", free),
        (
            "makeDowncallStub",
            "(Ljava/lang/invoke/MethodType;Ljdk/internal/foreign/abi/ABIDescriptor;\
             [Ljdk/internal/foreign/abi/VMStorage;[Ljdk/internal/foreign/abi/VMStorage;ZIZ)J",
            make,
        ),
        ("registerNatives", "()V", nothing),
    ]
);

pub(super) const LINKER: Natives = Natives {
    class: "java/lang/invoke/MethodHandle",
    methods: &[Native {
        name: "linkToNative",
        descriptor: "([Ljava/lang/Object;)Ljava/lang/Object;",
        call: link_to_native,
    }],
};

struct Downcall {
    plan: Plan,
    /// A critical function is brief and never calls back, so it runs on the heap and may be given arrays.
    is_critical: bool,
}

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
) -> i64 {
    Pointer::lend(Downcall { plan: Plan::read(env, method_type, arguments, results), is_critical: !leaves })
}

fn free(_: &mut Env, downcall: Pointer) -> bool {
    drop(downcall.take::<Downcall>());
    true
}

/// Its arguments are those of the plan, and then the `NativeEntryPoint`.
fn link_to_native(env: &mut Env, method: Link<Method>) -> Result<u64> {
    let thread = env.thread();
    let entry_point =
        env.nullable(thread.argument(usize::from(method.argument_count) - 1) as u32).expect("the handle has one");
    // SAFETY: `make` lent this, and it is freed only after the entry point, which the handle keeps alive.
    let Downcall { plan, is_critical } = unsafe {
        &*with_exposed_provenance_mut(native_entry_point::DOWNCALL_STUB_ADDRESS.get(env, entry_point) as usize)
    };

    let (mut call, mut function, mut buffer, mut state) = (Call::default(), 0, 0, 0);
    for (index, &(kind, role)) in plan.parameters.iter().enumerate() {
        let mut bits = thread.argument(index);
        if kind == Kind::Reference {
            let base = ObjRef::from_bits(bits as u32).map_or(0, |array| array.address().expose_provenance());
            bits = thread.argument(index + 1).wrapping_add(base as u64);
        }
        match role {
            Role::Argument(location) => *call.at(location) = bits,
            Role::Offset => {}
            Role::Function => function = bits as usize,
            Role::ReturnBuffer => buffer = bits as usize,
            Role::CapturedState => state = bits as usize,
        }
    }
    // SAFETY: the program vouches for the function by calling the restricted `downcallHandle`. The JDK sizes the state.
    let mut invoke = || unsafe {
        call.invoke(function);
        if state != 0 {
            with_exposed_provenance_mut::<i32>(state).write_unaligned(Errno::last().0);
        }
    };
    if *is_critical {
        invoke();
    } else {
        run_c(env, None, invoke)?;
    }
    if buffer == 0 {
        return Ok(plan.results.first().map_or(0, |&register| from_c(plan.result, *call.at(register))));
    }
    for (register, offset) in plan.buffered_results() {
        // SAFETY: the JDK sizes the buffer for these registers.
        unsafe { with_exposed_provenance_mut::<u64>(buffer + offset).write_unaligned(*call.at(register)) };
    }
    Ok(0)
}
