//! Calls of C through GraalVM's C interface. A build turns each into a call of a native method of one class, which
//! has a method for each signature (`java/nativeimage/goblet/nativeimage/lower/Calls.java`).

#![expect(unsafe_code, reason = "calls the function that the program names")]

use target::host::c_abi::{Assigner, Call, Location};
use vm::c_calls::{Plan, Role};
use vm::{Env, Kind, Link, Method, Result, Value};

use super::crossing::{from_c, is_float, run_c};

const CLASS: &str = "goblet/nativeimage/c/Natives";

/// Makes the first call of such a method, and gives it a stub for the others. `None` for any other method.
pub(crate) fn call<'s>(env: &mut Env<'s>, method: Link<Method>, arguments: &[Value]) -> Option<Result<Value<'s>>> {
    let is_primitive = method.arguments().chain([method.result]).all(|kind| kind != Kind::Reference);
    (method.holder.name == CLASS && is_primitive && arguments.len() >= 2).then(|| {
        refuse_in_build(env)?;
        let (plan, mut call) = (plan(method), Call::default());
        vm::c_calls::bind_downcall(method, &plan, method.name == "critical");
        for (&(_, role), argument) in plan.parameters.iter().zip(arguments) {
            if let Role::Argument(location) = role {
                *call.at(location) = argument.bits();
            }
        }
        // SAFETY: the program vouches for the function and its signature.
        run_c(env, None, || unsafe { call.invoke(arguments[0].bits() as usize) })?;
        let bits = *call.at(Location::of_result(is_float(method.result)));
        Ok(Value::from_bits(env, method.result, from_c(method.result, bits)))
    })
}

/// The parameters are the function, the count that a variadic one wants, and then its own.
fn plan(method: Link<Method>) -> Plan {
    let mut assigner = Assigner::default();
    let own = method.arguments().skip(2).map(|kind| (kind, Role::Argument(assigner.next(is_float(kind)))));
    let fixed =
        [(Kind::Long, Role::Function), (Kind::Int, Location::OF_VECTOR_COUNT.map_or(Role::Unused, Role::Argument))];
    let results = (method.result != Kind::Void).then(|| Location::of_result(is_float(method.result)));
    Plan { parameters: fixed.into_iter().chain(own).collect(), result: method.result, results: Vec::from_iter(results) }
}

/// An address of the build's process would mean nothing in the executable's.
pub fn refuse_in_build(env: &mut Env) -> Result<()> {
    match env.isolate().config.building {
        true => Err(env.throw("java/lang/IllegalStateException", "C and isolates cannot be used during a build")),
        false => Ok(()),
    }
}
