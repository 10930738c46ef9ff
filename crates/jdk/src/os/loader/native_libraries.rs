//! `jdk.internal.loader.NativeLibraries` and its kin.
//!
//! The JDK's own libraries are not loaded here: their natives are in goblet, or in AWT's libraries, which the first
//! search loads. Their handles are constants, which an image can hold.

use std::ffi::CStr;
use std::ops::Range;

use target::host::c_abi::with_default_float_modes;
use vm::bindings::{native_library_impl, raw_native_library_impl};
use vm::frame::Activation;
use vm::{Env, Handle, Natives, Result, natives};

use crate::jni;
use crate::os::awt::libraries::{self as awt, AWT_LIBRARIES};
use crate::os::convert::encode;
use crate::sys::library::Library;
use crate::sys::{Pointer, static_libc};

pub(in crate::os) const NATIVES: Natives = natives!(
    "jdk/internal/loader/NativeLibraries",
    [
        ("findBuiltinLib", "(Ljava/lang/String;)Ljava/lang/String;", find_built_in),
        ("load", "(Ljdk/internal/loader/NativeLibraries$NativeLibraryImpl;Ljava/lang/String;ZZ)Z", load),
        ("unload", "(Ljava/lang/String;ZJ)V", unload),
    ]
);

pub(in crate::os) const LIBRARY: Natives =
    natives!("jdk/internal/loader/NativeLibrary", [("findEntry0", "(JLjava/lang/String;)J", find_entry),]);

pub(in crate::os) const RAW: Natives = natives!(
    "jdk/internal/loader/RawNativeLibraries",
    [
        ("load0", "(Ljdk/internal/loader/RawNativeLibraries$RawNativeLibraryImpl;Ljava/lang/String;)Z", load_raw),
        ("unload0", "(Ljava/lang/String;J)V", |env: &mut Env, _: Handle, handle| env
            .blocking(|| Library::from_handle(handle).close())),
    ]
);

const BUILT_IN: [&str; 13] = [
    "attach",
    "extnet",
    "instrument",
    "jaas",
    "jimage",
    "management",
    "management_agent",
    "management_ext",
    "net",
    "nio",
    "prefs",
    "rmi",
    "zip",
];

/// Through this library `Linker.defaultLookup` finds the C library's functions.
const SYSTEM_LOOKUP: &str = "syslookup";
/// A search in this library goes on into the C library proper.
const MATH_LIBRARY: &CStr = c"libm.so.6";

const NO_SYMBOLS: i64 = -1;
const SYSTEM_SYMBOLS: i64 = -2;
/// In the order of [`AWT_LIBRARIES`].
const AWT_SYMBOLS: Range<i64> = SYSTEM_SYMBOLS - AWT_LIBRARIES.len() as i64..SYSTEM_SYMBOLS;

/// The constant handle of one of the JDK's libraries.
fn built_in_handle(name: &str) -> Option<i64> {
    match AWT_SYMBOLS.zip(AWT_LIBRARIES).find(|&(_, listed)| listed == name) {
        Some((handle, _)) => Some(handle),
        None if name == SYSTEM_LOOKUP => Some(SYSTEM_SYMBOLS),
        None => BUILT_IN.contains(&name).then_some(NO_SYMBOLS),
    }
}

fn find_built_in(env: &mut Env, file_name: Handle) -> Option<String> {
    let file_name = env.string(file_name);
    let name = file_name.strip_prefix("lib")?.strip_suffix(".so")?;
    (built_in_handle(name).is_some() && is_asked_by_jdk(env)).then(|| name.to_owned())
}

/// A program may have a `libzip.so` of its own, which only the caller tells from the JDK's.
fn is_asked_by_jdk(env: &Env) -> bool {
    let is_loading = |frame: &Activation| {
        let class = frame.method.holder.name;
        class.starts_with(b"jdk/internal/loader/NativeLibraries")
            || ["java/lang/ClassLoader", "java/lang/Runtime", "java/lang/System"].into_iter().any(|name| class == name)
    };
    let caller = env.thread().activations().find(|frame| !is_loading(frame));
    caller.is_none_or(|frame| frame.method.holder.module().has_jdk_natives())
}

/// A library that was linked with `-ffast-math` changes the floating-point modes as it is loaded.
fn open(env: &mut Env, path: &CStr) -> std::result::Result<Library, String> {
    env.blocking(|| with_default_float_modes(|| Library::open(path)))
}

fn load(env: &mut Env, library: Handle, name: Handle, built_in: bool, must_load: bool) -> Result<bool> {
    if built_in {
        native_library_impl::HANDLE.set(library, built_in_handle(&env.string(name)).unwrap_or(NO_SYMBOLS));
        return Ok(true);
    }
    let path = encode(env, name)?;
    match open(env, &path) {
        Ok(opened) => {
            let version = jni::on_load(env, opened, &env.string(name)).inspect_err(|_| opened.close())?;
            native_library_impl::HANDLE.set(library, opened.handle());
            native_library_impl::JNI_VERSION.set(library, version);
            Ok(true)
        }
        Err(message) if must_load => {
            Err(env.throw("java/lang/UnsatisfiedLinkError", format!("{}: {message}", env.string(name))))
        }
        Err(_) => Ok(false),
    }
}

fn unload(env: &mut Env, _: Handle, built_in: bool, handle: Pointer) -> Result<()> {
    if built_in {
        return Ok(());
    }
    let library = Library::from_handle(handle);
    let outcome = jni::on_unload(env, library);
    env.blocking(|| library.close());
    outcome
}

/// For the natives whose plain failure would leave the program to guess at the reason.
fn refuse_if_static(env: &mut Env, name: Handle) -> Result<()> {
    if !static_libc::is_in_use() {
        return Ok(());
    }
    Err(env.throw("java/lang/UnsatisfiedLinkError", format!("{}: {}", env.string(name), static_libc::NO_LIBRARIES)))
}

fn load_raw(env: &mut Env, library: Handle, name: Handle) -> Result<bool> {
    refuse_if_static(env, name)?;
    let name = encode(env, name)?;
    Ok(open(env, &name).map(|opened| raw_native_library_impl::HANDLE.set(library, opened.handle())).is_ok())
}

fn find_entry(env: &mut Env, handle: Pointer, name: Handle) -> Result<i64> {
    let library = Library::from_handle(handle);
    if library.handle() == SYSTEM_SYMBOLS {
        refuse_if_static(env, name)?;
    }
    let name = encode(env, name)?;
    let symbol = match library.handle() {
        NO_SYMBOLS => None,
        SYSTEM_SYMBOLS => env.blocking(|| Library::open(MATH_LIBRARY).ok()?.symbol(&name)),
        handle if AWT_SYMBOLS.contains(&handle) => awt::symbol(env, (handle - AWT_SYMBOLS.start) as usize, &name)?,
        _ => env.blocking(|| library.symbol(&name)),
    };
    Ok(symbol.map_or(0, |symbol| symbol.as_ptr().expose_provenance() as i64))
}
