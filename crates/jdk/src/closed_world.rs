//! Tells the user when a program asks for something that `--closed-world` left out.
//!
//! It does so at once, since many libraries carry on in silence when a class or a resource is absent.

use std::hash::Hasher;
use std::sync::{LazyLock, Mutex};

use vm::bindings::{JavaMethod, class_loader, class_loaders};
use vm::{Env, Handle, Natives, Result, isolate, natives};

use crate::sys::embedded;

/// In the archive: what [`list`] makes of the paths of those resources, and the internal names of those classes.
pub const LEFT_OUT: &str = "left-out";

/// Each search for a resource starts in the boot loader, and so passes here.
pub(crate) const NATIVES: &[Natives] = &[natives!(
    "jdk/internal/loader/BootLoader",
    [
        ("findResource", "(Ljava/lang/String;)Ljava/net/URL;", |env: &mut Env<'s>, name: Option<Handle>| {
            find(env, class_loader::FIND_RESOURCE, name)
        }),
        ("findResources", "(Ljava/lang/String;)Ljava/util/Enumeration;", |env: &mut Env<'s>, name: Option<Handle>| {
            find(env, class_loader::FIND_RESOURCES, name)
        }),
    ]
)];

fn find<'s>(env: &mut Env<'s>, method: JavaMethod, name: Option<Handle>) -> Result<Option<Handle<'s>>> {
    if let Some(path) = name.map(|name| env.string(name)) {
        isolate().config.extensions.tiering.inspect(|jit| jit.resource_wanted(&path));
        if is_first_miss(path.as_bytes()) {
            warn("resource", &path, &format!(r#"{{"resources": [{{"glob": "{path}"}}]}}"#));
        }
    }
    let loader = class_loaders::BOOT_LOADER.call(env, &[])?;
    let loader = loader.object().ok_or_else(|| env.throw_null_pointer())?;
    Ok(method.call(env, loader, &[name.into()])?.object())
}

/// Notes that a built-in loader is about to search for a class.
pub(crate) fn class_wanted(name: &[u8]) {
    if is_first_miss(name) {
        let class = classfile::mutf8::to_str(name).replace('/', ".");
        warn("class", &class, &format!(r#"{{"reflection": [{{"type": "{class}"}}]}}"#));
    }
}

fn warn(kind: &str, name: &str, entry: &str) {
    eprintln!(
        "warning: the {kind} `{name}` is not in this executable, which was built with `--closed-world`\n  \
         hint: build it with a `--train` run that gets here, or with `--metadata FOLDER` and in FOLDER a \
         `reachability-metadata.json` that has {entry}"
    );
}

type Hash = [u8; 6];

fn hash(path: &[u8]) -> Hash {
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(path);
    let [hash @ .., _, _] = hasher.finish().to_le_bytes();
    hash
}

/// The sorted hashes of `paths`, which a run searches in place.
pub fn list(paths: &[String]) -> Vec<u8> {
    let mut hashes: Vec<_> = paths.iter().map(|path| hash(path.as_bytes())).collect();
    hashes.sort_unstable();
    hashes.into_flattened()
}

/// Empty in an open world.
static HASHES: LazyLock<&[Hash]> = LazyLock::new(|| {
    embedded::archive().and_then(|archive| archive.file(LEFT_OUT)?.as_slice()).unwrap_or_default().as_chunks().0
});

/// Whether this is an executable that was built with `--closed-world`.
pub fn is_closed() -> bool {
    !HASHES.is_empty()
}

fn is_first_miss(path: &[u8]) -> bool {
    static REPORTED: Mutex<Vec<usize>> = Mutex::new(Vec::new());
    let Ok(index) = HASHES.binary_search(&hash(path)) else { return false };
    let mut reported = REPORTED.lock().unwrap();
    let is_first = !reported.contains(&index);
    reported.extend(is_first.then_some(index));
    is_first
}
