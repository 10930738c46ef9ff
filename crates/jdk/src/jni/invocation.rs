//! The functions of a `JavaVM`: threads that C starts. A library cannot make or destroy a VM.

use super::table::JavaVm;
use super::{FAILED, Interface, OK, Reference, Text, table};
use crate::foreign::crossing;

const DETACHED: i32 = -2;
const BAD_VERSION: i32 = -3;

/// The major version is in the upper half.
const VERSIONS: [i32; 11] =
    [0x1_0001, 0x1_0002, 0x1_0004, 0x1_0006, 0x1_0008, 9 << 16, 10 << 16, 19 << 16, 20 << 16, 21 << 16, 24 << 16];
pub(super) const OLDEST_VERSION: i32 = VERSIONS[0];

pub(super) fn is_supported(version: i32) -> bool {
    VERSIONS.contains(&version)
}

pub(super) extern "C" fn version(_: Interface) -> i32 {
    VERSIONS[VERSIONS.len() - 1]
}

pub(super) extern "C" fn java_vm(_: Interface, result: &mut Option<Interface>) -> i32 {
    *result = Some(table::java_vm());
    OK
}

pub(super) extern "C" fn destroy(_: Interface) -> i32 {
    FAILED
}

pub(super) extern "C" fn get_env(vm: &JavaVm, result: &mut Option<Interface>, version: i32) -> i32 {
    let status = match (crossing::is_attached(vm.isolate), is_supported(version)) {
        (false, _) => DETACHED,
        (true, false) => BAD_VERSION,
        (true, true) => OK,
    };
    *result = (status == OK).then(table::jni_env);
    status
}

#[repr(C)]
pub(super) struct AttachArguments {
    version: i32,
    name: Text,
    group: Reference,
}

pub(super) extern "C" fn attach<const DAEMON: bool>(
    vm: &JavaVm,
    result: &mut Option<Interface>,
    arguments: Option<&AttachArguments>,
) -> i32 {
    let arguments = arguments.filter(|arguments| is_supported(arguments.version));
    let name = arguments.and_then(|arguments| arguments.name.nullable()).map(classfile::mutf8::to_str);
    *result = (crossing::is_attached(vm.isolate)
        || crossing::attach(vm.isolate, DAEMON, name.as_deref(), |env| arguments?.group.get(env)))
    .then(table::jni_env);
    if result.is_some() { OK } else { FAILED }
}

pub(super) extern "C" fn detach(vm: &JavaVm) -> i32 {
    if !crossing::is_attached(vm.isolate) || crossing::detach() { OK } else { FAILED }
}
