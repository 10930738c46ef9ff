//! The functions of a `JavaVM`: threads that C starts, and the end of a VM that C has made.

use super::table::JavaVm;
use super::{FAILED, Interface, OK, Reference, Text, table};
use crate::foreign::attachment::{self, Refusal, Stay};
use crate::foreign::crossing;

const DETACHED: i32 = -2;
const BAD_VERSION: i32 = -3;

/// The major version is in the upper half.
const VERSIONS: [i32; 11] =
    [0x1_0001, 0x1_0002, 0x1_0004, 0x1_0006, 0x1_0008, 9 << 16, 10 << 16, 19 << 16, 20 << 16, 21 << 16, 24 << 16];
pub(super) const OLDEST_VERSION: i32 = VERSIONS[0];

pub fn is_supported(version: i32) -> bool {
    VERSIONS.contains(&version)
}

pub(super) extern "C" fn version(_: Interface) -> i32 {
    VERSIONS[VERSIONS.len() - 1]
}

pub(super) extern "C" fn java_vm(_: Interface, result: &mut Option<Interface>) -> i32 {
    *result = Some(table::java_vm());
    OK
}

/// The `JavaVM *` of the current isolate, and the calling thread's `JNIEnv *`.
pub fn interfaces() -> [usize; 2] {
    [table::java_vm(), table::jni_env()].map(|interface| interface.0.expose_provenance().get())
}

/// An attached daemon can call JNI at any time, so it keeps the VM's memory in place.
pub(super) extern "C" fn destroy(vm: &JavaVm) -> i32 {
    let Some(thread) = attachment::attach(vm.isolate, Stay::Implicit) else { return FAILED };
    match attachment::tear_down(thread, None, |env| _ = crate::process::shut_down(env, Ok(()), |_, _| None)) {
        Ok(()) | Err(Refusal::Stuck) => OK,
        Err(_) => FAILED,
    }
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
        || attachment::attach_as(vm.isolate, Stay::Settled, DAEMON, name.as_deref(), |env| arguments?.group.get(env))
            .is_some())
    .then(table::jni_env);
    if result.is_some() { OK } else { FAILED }
}

pub(super) extern "C" fn detach(vm: &JavaVm) -> i32 {
    if vm.isolate.own_thread().is_none_or(|thread| attachment::detach(thread).is_ok()) { OK } else { FAILED }
}
