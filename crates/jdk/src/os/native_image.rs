//! The natives behind GraalVM's API (`goblet.nativeimage.c.Vm`), apart from those of isolates, which `launcher` has.

#![expect(unsafe_code, reason = "Java code holds addresses")]

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;

use abi::object::REF_SHIFT;
use target::host::c_abi::with_default_float_modes;
use vm::{Env, Handle, Natives, Persistent, Result, natives};

use super::convert::encode;
use super::errors::{io_call, throw_io};
use crate::foreign::c_interface::refuse_in_build;
use crate::sys::library::Library;
use crate::sys::{Pointer, locale, process, spawn, static_libc};

pub const NATIVES: &[Natives] = &[natives!(
    "goblet/nativeimage/c/Vm",
    [
        ("addressOf", "(Ljava/lang/Object;)J", |_: &mut Env, object: Option<Handle>| address_of(object)),
        ("buffer", "(JI)Ljava/nio/ByteBuffer;", |env: &mut Env<'s>, address: i64, size: i32| {
            vm::bindings::direct_byte_buffer::NEW.construct(env, &[address.into(), i64::from(size).into()])
        }),
        ("dumpHeap", "(Ljava/lang/String;Z)V", super::heap_dump::dump_for_java),
        ("exec", "(Ljava/lang/String;[Ljava/lang/String;[Ljava/lang/String;)V", exec),
        ("fileOf", "(J)Ljava/lang/String;", file_of),
        ("findSymbol", "(Ljava/lang/String;Ljava/lang/String;)J", find_symbol),
        // SAFETY: the program vouches for the block.
        ("free", "(J)V", |_: &mut Env, block: Pointer| unsafe { libc::free(block.raw()) }),
        ("imageFile", "()Ljava/lang/String;", |_: &mut Env| text(process::image_file())),
        ("objectAt", "(J)Ljava/lang/Object;", object_at),
        ("pin", "(Ljava/lang/Object;)V", |env: &mut Env, it| refuse_in_build(env).map(|()| Persistent::pin(it))),
        ("programName", "()J", program_name),
        ("reallocate", "(JJ)J", reallocate),
        ("setLocale", "(ILjava/lang/String;)Ljava/lang/String;", set_locale),
        ("shutDown", "()V", |env: &mut Env| vm::bindings::shutdown::SHUTDOWN.call(env, &[]).map(drop)),
        ("unpin", "(Ljava/lang/Object;)V", |_: &mut Env, object| Persistent::unpin(object)),
        ("waitFor", "(I)I", |env: &mut Env, child| io_call(env, || spawn::wait(child, true))),
    ]
)];

fn text(path: Option<PathBuf>) -> Option<String> {
    path.map(|path| path.display().to_string())
}

fn address_of(object: Option<Handle>) -> i64 {
    object.map_or(0, |object| object.get().address().expose_provenance() as i64)
}

fn object_at<'s>(env: &mut Env<'s>, address: i64) -> Option<Handle<'s>> {
    env.nullable(((address as usize).saturating_sub(heap::base()) >> REF_SHIFT) as u32)
}

/// The block is C's to free, so it outlives the isolate.
fn reallocate(env: &mut Env, block: Pointer, size: i64) -> Result<i64> {
    refuse_in_build(env)?;
    // SAFETY: the program vouches for the block.
    Ok(unsafe { libc::realloc(block.raw(), (size as usize).max(1)) }.expose_provenance() as i64)
}

/// Searches a library, or with none all that the process has. Zero if the library or the symbol is missing.
fn find_symbol(env: &mut Env, library: Option<Handle>, name: Handle) -> Result<i64> {
    /// A library is never closed, and an embedded one is copied each time that it is opened.
    static OPENED: Mutex<BTreeMap<CString, Library>> = Mutex::new(BTreeMap::new());
    refuse_in_build(env)?;
    if static_libc::is_in_use() {
        let message = format!("{}: {}", env.string(name), static_libc::NO_LIBRARIES);
        return Err(env.throw("java/lang/UnsatisfiedLinkError", message));
    }
    let (library, name) = (library.map(|library| encode(env, library)).transpose()?, encode(env, name)?);
    let open = |path: CString| {
        let known = OPENED.lock().unwrap().get(&path).copied();
        let library = known.or_else(|| with_default_float_modes(|| Library::open(&path)).ok())?;
        Some(*OPENED.lock().unwrap().entry(path).or_insert(library))
    };
    let symbol = env.blocking(|| library.map_or(Some(Library::ALL), open)?.symbol(&name));
    Ok(symbol.map_or(0, |symbol| symbol.expose_provenance().get() as i64))
}

fn file_of(_: &mut Env, address: Pointer) -> Option<String> {
    // SAFETY: zeros are valid in the structure, whose name is a C string once the call has succeeded.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        let path = (libc::dladdr(address.raw(), &mut found) != 0).then(|| CStr::from_ptr(found.dli_fname))?;
        text(std::fs::canonicalize(OsStr::from_bytes(path.to_bytes())).ok())
    }
}

/// The address of the process's first argument, which the others follow.
fn program_name(_: &mut Env) -> i64 {
    unsafe extern "C" {
        static program_invocation_name: *const libc::c_char;
    }
    // SAFETY: the C library sets it before any other code runs.
    unsafe { program_invocation_name }.expose_provenance() as i64
}

fn set_locale(env: &mut Env, category: i32, name: Option<Handle>) -> Result<Option<String>> {
    let name = name.map(|name| encode(env, name)).transpose()?;
    locale::set_for_c();
    // SAFETY: the result is null or a C string, which is copied at once. The program answers for its other threads.
    unsafe {
        let set = libc::setlocale(category, name.as_deref().map_or(std::ptr::null(), CStr::as_ptr));
        Ok((!set.is_null()).then(|| CStr::from_ptr(set).to_string_lossy().into_owned()))
    }
}

/// `environment` has names and values in turn.
fn exec(env: &mut Env, file: Handle, arguments: Handle, environment: Option<Handle>) -> Result<()> {
    refuse_in_build(env)?;
    let mut words = |array: Handle| {
        let word =
            |index| env.element(array, index).ok_or_else(|| env.throw_null_pointer()).and_then(|it| encode(env, it));
        (0..array.length()).map(word).collect::<Result<Vec<_>>>()
    };
    let (arguments, environment) = (words(arguments)?, environment.map(words).transpose()?);
    let os = |word: &CString| OsStr::from_bytes(word.as_bytes()).to_owned();
    let mut command = Command::new(os(&encode(env, file)?));
    command.arg0(arguments.first().map(os).unwrap_or_default()).args(arguments.iter().skip(1).map(os));
    if let Some(environment) = environment {
        command.env_clear().envs(environment.chunks_exact(2).map(|pair| (os(&pair[0]), os(&pair[1]))));
    }
    let error = command.exec();
    Err(throw_io(env, error.into()))
}
