//! Where the JDK's linker wants the arguments and results of a call.

use target::host::c_abi::Location;
use vm::bindings::{method_type, vm_storage};
use vm::{Env, Handle, Kind};

/// What one parameter of the Java side's low-level signature is.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Argument(Location),
    /// Added to the address of the array in the parameter before.
    Offset,
    Function,
    /// Room for a struct that is returned in several registers.
    ReturnBuffer,
    /// Where `errno` goes.
    CapturedState,
}

pub(super) struct Plan {
    pub(super) parameters: Vec<(Kind, Role)>,
    pub(super) result: Kind,
    pub(super) results: Vec<Location>,
}

impl Plan {
    /// Reads a `MethodType` and two `VMStorage[]`s.
    pub(super) fn read(env: &Env, method_type: Handle, arguments: Handle, results: Handle) -> Self {
        let kind = |mirror: Option<Handle>| mirror.expect("a method type has no nulls").as_class().kind;
        let types = method_type::PTYPES.get(env, method_type).expect("a method type has parameters");
        let parameter = |index| (kind(env.element(types, index)), role(env, env.element(arguments, index)));
        let result = |index| match role(env, env.element(results, index)) {
            Role::Argument(register) => register,
            _ => panic!("a result is in a register"),
        };
        Self {
            parameters: (0..types.length()).map(parameter).collect(),
            result: kind(method_type::RTYPE.get(env, method_type)),
            results: (0..results.length()).map(result).collect(),
        }
    }

    /// Each result's register, with its offset in the return buffer.
    pub(super) fn buffered_results(&self) -> impl Iterator<Item = (Location, usize)> {
        self.results
            .iter()
            .scan(0, |next, &register| Some((register, std::mem::replace(next, *next + register.size()))))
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
