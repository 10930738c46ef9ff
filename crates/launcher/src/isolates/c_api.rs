//! The functions that every library exports: those of `graal_isolate.h`, and JNI's invocation interface.
//!
//! # Safety
//!
//! Each takes what its C header declares. A pointer is null or valid.

#![expect(clippy::missing_safety_doc, reason = "the module has it")]

use std::ffi::{CStr, OsStr, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr;
use std::sync::Mutex;

use jdk::attachment::{self, Refusal, Stay};
use vm::thread::Thread;
use vm::{Env, Isolate};

use super::{Request, address};
use crate::settings::VmOptions;

/// GraalVM's numbers.
const FAILED: c_int = 1;
const NULL_ARGUMENT: c_int = 2;
const UNATTACHED_THREAD: c_int = 4;

pub(super) fn status(outcome: Result<(), Refusal>) -> c_int {
    match outcome {
        Ok(()) => 0,
        Err(Refusal::NotAttached) => UNATTACHED_THREAD,
        Err(_) => FAILED,
    }
}

/// The words of a command line.
pub unsafe fn words(count: c_int, first: *const *const c_char) -> Vec<OsString> {
    let count = if first.is_null() { 0 } else { count.max(0) as usize };
    // SAFETY: see the module.
    (0..count).map(|index| OsStr::from_bytes(unsafe { CStr::from_ptr(*first.add(index)) }.to_bytes()).into()).collect()
}

fn is_option(word: &str) -> bool {
    let mut options = VmOptions::default();
    options.compiler.apply(word) || options.jdk.apply(word, &mut std::iter::empty()).is_ok_and(|is_known| is_known)
}

/// A C function has only a number to say why it failed.
fn create(request: Request, stay: Stay) -> Option<(&'static Thread, jdk::Main)> {
    super::create(request, stay).inspect_err(|error| eprintln!("error: {error}")).ok()
}

/// `graal_create_isolate_params_t`. Each version has added fields, and a caller's ends with those of its own.
#[repr(C)]
pub struct Parameters {
    version: c_int,
    reserved_size: u64,
    auxiliary_image: *const c_char,
    auxiliary_size: u64,
    count: c_int,
    words: *const *const c_char,
    protection_domain: c_int,
    ignores_unknown: c_char,
}

pub unsafe fn create_isolate(given: *const Parameters, isolate: *mut usize, thread: *mut usize) -> c_int {
    let mut request = Request::default();
    // SAFETY: see the module.
    unsafe {
        let version = if given.is_null() { 0 } else { (*given).version };
        if version >= 2 && !(*given).auxiliary_image.is_null() || version >= 3 && (*given).protection_domain != 0 {
            eprintln!(
                "error: cannot start\n  cause: goblet has no auxiliary images or protection domains\n  hint: leave those fields zero"
            );
            return FAILED;
        }
        if version >= 1 {
            request.reserved_size = (*given).reserved_size;
        }
        if version >= 3 {
            let words = words((*given).count, (*given).words).into_iter().skip(1).map(|it| it.display().to_string());
            request.options =
                words.filter(|it| version < 4 || (*given).ignores_unknown == 0 || is_option(it)).collect();
        }
        let Some((main, _)) = create(request, Stay::Asked) else { return FAILED };
        isolate.as_mut().into_iter().for_each(|isolate| *isolate = address(Some(main.isolate)));
        thread.as_mut().into_iter().for_each(|thread| *thread = address(Some(main)));
    }
    0
}

pub fn attach_thread(isolate: Option<&'static Isolate>, result: Option<&mut usize>) -> c_int {
    let Some(isolate) = isolate else { return NULL_ARGUMENT };
    let thread = attachment::attach(isolate, Stay::Asked);
    result.into_iter().for_each(|result| *result = address(thread));
    if thread.is_some() { 0 } else { FAILED }
}

pub fn get_current_thread(isolate: Option<&'static Isolate>) -> usize {
    address(isolate.and_then(Isolate::own_thread))
}

pub fn get_isolate(thread: Option<&'static Thread>) -> usize {
    address(thread.map(|thread| thread.isolate))
}

pub fn detach_thread(thread: *const Thread) -> c_int {
    if thread.is_null() { NULL_ARGUMENT } else { status(attachment::detach(thread)) }
}

pub fn tear_down_isolate(thread: *const Thread) -> c_int {
    if thread.is_null() { NULL_ARGUMENT } else { status(super::tear_down(thread.expose_provenance())) }
}

pub fn detach_all_threads_and_tear_down_isolate(thread: *const Thread) -> c_int {
    if thread.is_null() { NULL_ARGUMENT } else { status(attachment::tear_down(thread, Some(Stay::Settled), |_| ())) }
}

/// Runs the main class in an isolate of its own, and returns its status.
pub unsafe fn run_main(count: c_int, first: *const *const c_char) -> c_int {
    // SAFETY: see the module.
    let mut arguments: Vec<_> = unsafe { words(count, first) }.into_iter().skip(1).collect();
    let options = super::program().map(|program| program.settings.take_options(&mut arguments)).unwrap_or_default();
    let Some((thread, main)) = create(Request { options, reserved_size: 0 }, Stay::Asked) else { return FAILED };
    let mut status = FAILED;
    _ = attachment::tear_down(thread, None, |env| status = jdk::run_main_as_guest(env, main, &arguments));
    status
}

const JNI_ERR: c_int = -1;
const JNI_EVERSION: c_int = -3;
const JNI_EEXIST: c_int = -5;
const JNI_EINVAL: c_int = -6;
/// Its arguments had another layout.
const JNI_VERSION_1_1: c_int = 0x1_0001;

#[repr(C)]
pub struct JavaVmInitArgs {
    version: c_int,
    count: c_int,
    /// Each is a text and a pointer for the hooks of `vfprintf`, `exit` and `abort`.
    options: *const [*const c_void; 2],
    ignores_unknown: u8,
}

/// The `JavaVM *` of each isolate that `JNI_CreateJavaVM` has made.
static CREATED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

struct Created(usize);

impl vm::Component for Created {
    fn wake(&self) {
        CREATED.lock().unwrap().retain(|&other| other != self.0);
    }
}

impl Drop for Created {
    fn drop(&mut self) {
        vm::Component::wake(self);
    }
}

pub fn get_default_java_vm_init_args(version: Option<&c_int>) -> c_int {
    if version.is_some_and(|&it| it != JNI_VERSION_1_1 && jdk::is_jni_version(it)) { 0 } else { JNI_EVERSION }
}

pub unsafe fn create_java_vm(vm: &mut usize, jni: &mut usize, given: Option<&JavaVmInitArgs>) -> c_int {
    if given.is_some_and(|given| get_default_java_vm_init_args(Some(&given.version)) != 0) {
        return JNI_EVERSION;
    } else if !attachment::can_settle() {
        return JNI_EEXIST;
    }
    let (mut options, mut class_path) = (Vec::new(), String::new());
    for (given, index) in given.into_iter().flat_map(|given| (0..given.count).map(move |index| (given, index))) {
        // SAFETY: see the module.
        let word = unsafe { CStr::from_ptr((*given.options.add(index as usize))[0].cast()) }.to_string_lossy();
        match word.strip_prefix("-Djava.class.path=") {
            Some(path) => class_path = path.to_owned(),
            None if ["vfprintf", "exit", "abort"].contains(&&*word) => {
                eprintln!("warning: goblet never calls the hook `{word}`")
            }
            None if given.ignores_unknown != 0 && !is_option(&word) => {}
            None => options.push(word.into_owned()),
        }
    }
    let Some((thread, _)) = create(Request { options, reserved_size: 0 }, Stay::Settled) else { return JNI_EINVAL };
    let finish = |env: &mut Env| {
        [*vm, *jni] = jdk::jni_interfaces();
        let mut paths = class_path.split(':').filter(|path| !path.is_empty());
        let extended = paths.try_for_each(|path| jdk::resume::append_to_class_path(env, path));
        extended.map_err(|throw| eprintln!("error: cannot extend the class path: {}", env.describe(env.catch(throw))))
    };
    // SAFETY: the thread is this one, and runs C.
    if unsafe { jdk::call_in(thread, finish) }.is_err() {
        _ = attachment::tear_down(ptr::from_ref(thread), None, |_| ());
        return JNI_ERR;
    }
    CREATED.lock().unwrap().push(thread.isolate.add_state(Created(*vm)).0);
    0
}

pub unsafe fn get_created_java_vms(buffer: *mut usize, room: c_int, count: Option<&mut c_int>) -> c_int {
    let created = CREATED.lock().unwrap();
    for (index, &vm) in created.iter().enumerate().take(room.max(0) as usize) {
        // SAFETY: see the module.
        unsafe { buffer.add(index).write(vm) };
    }
    count.into_iter().for_each(|count| *count = created.len() as c_int);
    0
}
