//! Where the JDK's linker wants the arguments and results of a call.

use target::host::c_abi::Location;
use vm::bindings::{method_type, vm_storage};
use vm::c_calls::{Plan, Role};
use vm::{Env, Handle, Result};

/// The JDK's linker follows the convention of the machine that its class library is for.
pub(super) fn refuse_in_cross_build(env: &mut Env) -> Result<()> {
    match crate::options().architecture == target::host::ARCHITECTURE {
        true => Ok(()),
        false => {
            Err(env.throw("java/lang/IllegalStateException", "C cannot be called during a build for another machine"))
        }
    }
}

/// Reads a `MethodType` and two `VMStorage[]`s.
pub(super) fn read(env: &Env, method_type: Handle, arguments: Handle, results: Handle) -> Plan {
    let kind = |mirror: Option<Handle>| mirror.expect("a method type has no nulls").as_class().kind;
    let types = method_type::PTYPES.get(env, method_type).expect("a method type has parameters");
    let parameter = |index| (kind(env.element(types, index)), role(env, env.element(arguments, index)));
    let result = |index| match role(env, env.element(results, index)) {
        Role::Argument(register) => register,
        _ => panic!("a result is in a register"),
    };
    Plan {
        parameters: (0..types.length()).map(parameter).collect(),
        result: kind(method_type::RTYPE.get(env, method_type)),
        results: (0..results.length()).map(result).collect(),
    }
}

fn role(env: &Env, storage: Option<Handle>) -> Role {
    /// In the order of `StubLocations`.
    const PLACEHOLDERS: [Role; 3] = [Role::Function, Role::ReturnBuffer, Role::CapturedState];
    let Some(storage) = storage else { return Role::Offset };
    let index = vm_storage::INDEX_OR_OFFSET.get(env, storage);
    Location::of_storage(vm_storage::TYPE.get(env, storage), index)
        .map_or_else(|| PLACEHOLDERS[index as usize], Role::Argument)
}
