//! The functions of `libjava` and `libjvm` that the JDK's other C libraries import.

use std::ffi::CStr;
use std::ptr::with_exposed_provenance;

use target::host::c_abi::Location;
use vm::Kind;

use super::calls::{self, CONSTRUCT, STATIC, VIRTUAL};
use super::classes::Id;
use super::table::JavaVm;
use super::{Interface, Reference, Text, classes, exceptions, invocation, objects, references, strings};

/// The name and the address of each.
pub(crate) fn utilities() -> Vec<(&'static str, usize)> {
    macro_rules! thrower {
        ($class:literal) => {{
            extern "C" fn throw(jni: Interface, message: Text) {
                const CLASS: &CStr = $class;
                throw_by_name(jni, Text(CLASS.as_ptr()), message);
            }
            throw as *const ()
        }};
    }
    let fixed = [
        ("JNU_GetEnv", get_env as *const ()),
        ("JNU_NewStringPlatform", strings::new_utf as _),
        ("JNU_ThrowArrayIndexOutOfBoundsException", thrower!(c"java/lang/ArrayIndexOutOfBoundsException")),
        ("JNU_ThrowByName", throw_by_name as _),
        ("JNU_ThrowIllegalArgumentException", thrower!(c"java/lang/IllegalArgumentException")),
        ("JNU_ThrowInternalError", thrower!(c"java/lang/InternalError")),
        ("JNU_ThrowNullPointerException", thrower!(c"java/lang/NullPointerException")),
        ("JNU_ThrowOutOfMemoryError", thrower!(c"java/lang/OutOfMemoryError")),
        ("JVM_IsStaticallyLinked", is_statically_linked as _),
        // The two differ in their result for a text that was cut short, which the JPEG library does not read.
        ("jio_snprintf", libc::snprintf as _),
    ];
    let variadic = [
        ("JNU_CallMethodByName", call_by_name(VIRTUAL)),
        ("JNU_CallStaticMethodByName", call_by_name(STATIC)),
        ("JNU_NewObjectByName", call_by_name(CONSTRUCT)),
    ];
    fixed.into_iter().map(|(name, function)| (name, function as usize)).chain(variadic).collect()
}

/// Told this, `libawt` does not look for its companion beside its own file, which in an executable has no folder.
extern "C" fn is_statically_linked() -> u8 {
    true.into()
}

extern "C" fn get_env(vm: &JavaVm, version: i32) -> Option<Interface> {
    let mut jni = None;
    invocation::get_env(vm, &mut jni, version);
    jni
}

extern "C" fn throw_by_name(jni: Interface, class: Text, message: Text) {
    let class = classes::find(jni, class);
    if class.0 != 0 {
        exceptions::throw_new(jni, class, message);
    }
}

/// The address of a variadic function. The method's arguments follow these:
///
/// | `how` | Parameters after the `JNIEnv *` |
/// |---|---|
/// | `VIRTUAL` | Where to say whether it threw, the receiver, the method's name, its descriptor |
/// | `STATIC` | The same, with the name of a class for the receiver |
/// | `CONSTRUCT` | The name of a class, the constructor's descriptor |
fn call_by_name(how: u8) -> usize {
    calls::variadic_function(move |next| {
        let mut word = || next(Kind::Long) as usize;
        let text = |address| Text(with_exposed_provenance(address));
        let (jni, _) = (super::table::jni_env(), word());
        let has_thrown = std::ptr::with_exposed_provenance_mut::<u8>(if how == CONSTRUCT { 0 } else { word() });
        let target = word();
        let name = if how == CONSTRUCT { Text(c"<init>".as_ptr()) } else { text(word()) };
        let descriptor = text(word());

        let class =
            if how == VIRTUAL { objects::class_of(jni, Reference(target)) } else { classes::find(jni, text(target)) };
        let id = match how {
            _ if class.0 == 0 => 0,
            STATIC => classes::method_id::<true>(jni, class, name, descriptor),
            _ => classes::method_id::<false>(jni, class, name, descriptor),
        };
        let target = if how == VIRTUAL { Reference(target) } else { class };
        let bits = if id == 0 { 0 } else { calls::with_next(how, target, Id(id as usize), next).1 };
        references::delete_local(jni, class);
        // SAFETY: see the parent module.
        super::tell(unsafe { has_thrown.as_mut() }, exceptions::check(jni) != 0);
        // A `jvalue` is a union, so even a floating-point result travels in a general register.
        (Location::of_result(false), bits)
    })
}
