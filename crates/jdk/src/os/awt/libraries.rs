//! Loads AWT's C libraries from `java.home`, with goblet in place of the `libjava` and `libjvm` that they depend on.
//!
//! Starting a library runs Java code, which may wait for another thread's class initializer. So no lock is held
//! meanwhile: threads that race each start it, and store the same values in its variables.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::ptr::NonNull;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use vm::{Env, Result};

use crate::jni;
use crate::sys::library::Library;
use crate::sys::{path, static_libc};

/// The libraries, as `System.loadLibrary` names them. An executable that has `java.desktop` carries them.
pub const AWT_LIBRARIES: [&str; 7] = [AWT, HEADLESS, FONT_MANAGER, FREETYPE, "javajpeg", "lcms", IMAGING];

const AWT: &str = "awt";
/// It depends on [`AWT`], so a search in it covers both.
const HEADLESS: &str = "awt_headless";
const FONT_MANAGER: &str = "fontmanager";
/// A JDK that uses the machine's has none.
const FREETYPE: &str = "freetype";
const IMAGING: &str = "mlib_image";
/// These natives are in [`AWT`], and expect [`IMAGING`] to be loaded.
const IMAGING_NATIVES: &[u8] = b"Java_sun_awt_image_ImagingLib_";

/// The libraries keep references and ids in their variables, so they serve the first isolate that uses them.
static CLAIMED: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Libraries {
    opened: Mutex<Opened>,
    /// In the order of [`AWT_LIBRARIES`].
    started: [AtomicBool; AWT_LIBRARIES.len()],
}

impl vm::Component for Libraries {}

#[derive(Default)]
struct Opened {
    has_claim: bool,
    has_stand_ins: bool,
    by_name: BTreeMap<&'static str, Library>,
}

impl Opened {
    /// The dynamic linker meets a dependency with a loaded library of that name, so those are opened first.
    fn open(&mut self, home: &str, name: &'static str) -> std::result::Result<Library, String> {
        if let Some(&library) = self.by_name.get(name) {
            return Ok(library);
        }
        let file = |name| path::c_string(format!("{home}/lib/lib{name}.so"));
        if path::status(&file(name)).is_err() {
            return Err(format!("{home}/lib lacks it; use a JDK that has it, and build without `--closed-world`"));
        }
        self.open_stand_ins()?;
        if name == FONT_MANAGER && path::status(&file(FREETYPE)).is_ok() {
            self.open(home, FREETYPE)?;
        }
        // The font manager imports functions of the headless library without naming it.
        let library = if name == HEADLESS { Library::open_globally(&file(name)) } else { Library::open(&file(name)) };
        let library = library.map_err(|cause| format!("{cause}; this machine must provide what the library needs"))?;
        self.by_name.insert(name, library);
        Ok(library)
    }

    fn open_stand_ins(&mut self) -> std::result::Result<(), String> {
        self.has_claim = self.has_claim || !CLAIMED.swap(true, Relaxed);
        if !self.has_claim {
            return Err("another isolate has loaded it, and only one in a process can".to_owned());
        }
        if !self.has_stand_ins {
            // Imports from `libjvm` name a version. glibc accepts a definition without one only from another library.
            Library::forwarding("libjava.so", &jni::utilities())?;
            Library::forwarding("libjvm.so", &[])?;
            self.has_stand_ins = true;
        }
        Ok(())
    }
}

fn open(env: &mut Env, name: &'static str) -> Result<Library> {
    let options = crate::options();
    let outcome = if options.building {
        Err("an executable cannot keep its state; initialize the class that uses it at run time".to_owned())
    } else if static_libc::is_in_use() {
        Err(static_libc::NO_LIBRARIES.to_owned())
    } else {
        let libraries = env.isolate().state::<Libraries>();
        env.blocking(|| libraries.opened.lock().unwrap().open(&options.java_home, name))
    };
    outcome.map_err(|cause| env.throw("java/lang/UnsatisfiedLinkError", format!("cannot load lib{name}.so: {cause}")))
}

/// Opens a library and runs its `JNI_OnLoad` and `prepare`, unless those have finished before.
fn start(env: &mut Env, name: &'static str, prepare: fn(&mut Env, Library) -> Result<()>) -> Result<Library> {
    let library = open(env, name)?;
    let index = AWT_LIBRARIES.iter().position(|&listed| listed == name).expect("each name is listed");
    let started = &env.isolate().state::<Libraries>().started[index];
    if !started.load(Acquire) {
        jni::on_load(env, library, name)?;
        prepare(env, library)?;
        started.store(true, Release);
    }
    Ok(library)
}

fn run_deferred_lookups(env: &mut Env, library: Library) -> Result<()> {
    super::DEFERRED.iter().try_for_each(|class| {
        let class = env.boot_class(class)?;
        env.initialize(class)?;
        let method = env.method(class, "initIDs", "()V")?;
        jni::call_in(env, library, method, &[]).map(drop)
    })
}

/// The library that all others build on.
pub(super) fn base(env: &mut Env) -> Result<Library> {
    start(env, AWT, run_deferred_lookups)?;
    start(env, HEADLESS, |_, _| Ok(()))
}

/// Searches the library that has this position in [`AWT_LIBRARIES`].
pub(in crate::os) fn symbol(env: &mut Env, position: usize, name: &CStr) -> Result<Option<NonNull<c_void>>> {
    let base = base(env)?;
    if name.to_bytes().starts_with(IMAGING_NATIVES) {
        open(env, IMAGING)?;
    }
    let library = match AWT_LIBRARIES[position] {
        AWT => base,
        other => start(env, other, |_, _| Ok(()))?,
    };
    Ok(env.blocking(|| library.symbol(name)))
}
