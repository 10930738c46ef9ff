//! Calls from C to a method handle: `UpcallLinker` and `UpcallStubs`.
#![expect(unsafe_code, reason = "reads the arguments that C passed")]

use std::collections::BTreeMap;
use std::sync::Mutex;

use target::host::c_abi::{Callback, Incoming};
use vm::bindings::{JavaField, Object, call_regs, lambda_form, member_name, method_handle, resolved_method_name};
use vm::c_calls::{Plan, Role};
use vm::{Env, Handle, Natives, Persistent, Result, natives, nothing};

use super::attachment::{self, Stay};
use super::crossing::{call_in, from_c};
use super::plan;

pub(super) const LINKER: Natives = natives!(
    "jdk/internal/foreign/abi/UpcallLinker",
    [
        (
            "makeUpcallStub",
            "(Ljava/lang/invoke/MethodHandle;Ljdk/internal/foreign/abi/ABIDescriptor;\
         Ljdk/internal/foreign/abi/UpcallLinker$CallRegs;ZJ)J",
            make,
        ),
        ("registerNatives", "()V", nothing),
    ]
);

pub(super) const STUBS: Natives = natives!(
    "jdk/internal/foreign/abi/UpcallStubs",
    [
        ("freeUpcallStub0", "(J)Z", |env: &mut Env, address: i64| env
            .isolate()
            .state::<Callbacks>()
            .0
            .lock()
            .unwrap()
            .remove(&address)
            .is_some()),
        ("registerNatives", "()V", nothing),
    ]
);

/// The stubs that C may call, by their addresses.
#[derive(Default)]
struct Callbacks(Mutex<BTreeMap<i64, Callback>>);

impl vm::Component for Callbacks {}

fn required<'s>(env: &Env<'s>, field: JavaField<Object>, object: Handle) -> Handle<'s> {
    field.get(env, object).expect("the constructor sets it")
}

/// Returns the address for C to call, or 0 if there is no memory for it.
fn make(env: &mut Env, target: Handle, _: Handle, registers: Handle) -> Result<i64> {
    plan::refuse_in_cross_build(env)?;
    let (arguments, results) =
        (required(env, call_regs::ARG_REGS, registers), required(env, call_regs::RET_REGS, registers));
    let plan = plan::read(env, required(env, method_handle::TYPE, target), arguments, results);
    let (isolate, target) = (env.isolate(), Persistent::new(target));
    let Ok(callback) = Callback::new(move |incoming| receive(isolate, &target, &plan, incoming)) else { return Ok(0) };
    let address = callback.address() as i64;
    env.isolate().state::<Callbacks>().0.lock().unwrap().insert(address, callback);
    Ok(address)
}

fn receive(isolate: &'static vm::Isolate, target: &Persistent, plan: &Plan, incoming: &mut Incoming) {
    // A thread that has settled is found faster, but only it can detach itself.
    let stay = if !isolate.config.is_guest && attachment::can_settle() { Stay::Settled } else { Stay::Implicit };
    let Some(thread) = attachment::attach(isolate, stay) else {
        return if !isolate.is_terminating() {
            vm::fatal("cannot attach the thread that made an upcall")
        };
    };
    let call = |env: &mut Env| {
        // The JDK's wrapper catches what the program throws. C frames cannot be unwound for anything else.
        if let Err(throw) = invoke(env, target, plan, incoming) {
            let exception = env.catch(throw);
            if !isolate.is_terminating() {
                vm::fatal(&format!("an upcall failed: {}", env.describe(exception)));
            }
        }
    };
    // SAFETY: it is this OS thread's, which runs C.
    unsafe { call_in(thread, call) }
}

fn invoke(env: &mut Env, target: &Persistent, plan: &Plan, incoming: &mut Incoming) -> Result<()> {
    let target = target.get(env).expect("a strong root").get();
    let resolved = [method_handle::FORM, lambda_form::VMENTRY, member_name::METHOD]
        .into_iter()
        .fold(target, |object, field| field.peek(object).expect("a prepared form has a method"));
    let method = resolved_method_name::TARGET.get(resolved).expect("a prepared form has a method");

    // At most two registers hold a result, of sixteen bytes each.
    let mut buffer = [0u64; 4];
    env.thread().set_argument(0, target.bits().into());
    for (index, &(kind, role)) in plan.parameters.iter().enumerate() {
        let bits = match role {
            // SAFETY: the program vouches for the signature when it calls the restricted `upcallStub`.
            Role::Argument(location) => from_c(kind, unsafe { incoming.argument(location) }),
            _ => buffer.as_mut_ptr().expose_provenance() as u64,
        };
        env.thread().set_argument(index + 1, bits);
    }
    // SAFETY: the form's method takes the handle and then the parameters of its type, which are all primitive.
    let result = unsafe { env.call_with_arguments_in_place(method) }?;
    for (register, offset) in plan.buffered_results() {
        *incoming.registers.at(register) = if plan.results.len() == 1 { result } else { buffer[offset / 8] };
    }
    Ok(())
}
