//! Gives a program the URLs of where its files show, and not those under `/.goblet` that its image holds.
//!
//! It can then find what lies beside its jar, write there, or pass such a path to another process, as on `java`. A URL
//! is replaced when it is first asked for, so a start pays nothing.

use std::sync::atomic::{Ordering::Release, fence};

use vm::bindings::{class_path_part, code_source, parse_util, protection_domain, resource, url};
use vm::{Env, Handle, Natives, Result, natives};

use crate::os::convert::decode;
use crate::sys::{embedded, installed, path};

pub(in crate::os) const FILE_LOADER: Natives = natives!(
    "jdk/internal/loader/URLClassPath$FileLoader",
    [("findResource", "(Ljava/lang/String;)Ljava/net/URL;", find_resource)]
);
pub(in crate::os) const LOADER: Natives =
    natives!("jdk/internal/loader/URLClassPath$Loader", [("getBaseURL", "()Ljava/net/URL;", base_url)]);
pub(in crate::os) const DOMAIN: Natives =
    natives!("java/security/ProtectionDomain", [("getCodeSource", "()Ljava/security/CodeSource;", code_source)]);

/// What stands around the path in a URL's file.
const PLAIN: (&str, &str) = ("", "");
const ROOT_OF_JAR: (&str, &str) = ("file:", "!/");

/// A copy of `old` with the path that `replace` gives for one under the root.
fn moved<'s>(
    env: &mut Env<'s>,
    old: Handle,
    (before, after): (&str, &str),
    replace: impl FnOnce(&str) -> Option<Vec<u8>>,
) -> Result<Option<Handle<'s>>> {
    let file = url::FILE.get(env, old).filter(|_| installed::is_active()).map(|file| env.string(file));
    let embedded = file.as_ref().and_then(|file| file.strip_prefix(before)?.strip_suffix(after));
    let Some(embedded) = embedded.filter(|path| path.starts_with(embedded::ROOT)) else { return Ok(None) };
    let embedded = percent_encoding::percent_decode_str(embedded).decode_utf8_lossy();
    let Some(path) = env.blocking(|| replace(&embedded)) else { return Ok(None) };
    let path = decode(env, &path)?;
    let encoded = parse_util::ENCODE_PATH.call(env, &[path.into()])?.object().expect("never null");
    let file = env.new_string(&[before, &env.string(encoded), after].concat())?;
    // Unlike a constructor, this keeps the handler.
    let new = env.clone_object(old)?;
    url::FILE.set(new, file);
    url::PATH.set(new, file);
    url::HASH_CODE.set(new, -1);
    fence(Release);
    Ok(Some(new))
}

fn shown(embedded: &str) -> Option<Vec<u8>> {
    installed::shown_path(embedded).map(String::into_bytes)
}

/// A folder's resource keeps its URL if a real file hides it at its place.
fn find_resource<'s>(env: &mut Env<'s>, this: Handle, name: Option<Handle>) -> Result<Option<Handle<'s>>> {
    let Some(found) = class_path_part::GET_RESOURCE.call(env, this, &[name.into()])?.object() else {
        return Ok(None);
    };
    let url = resource::GET_URL.call(env, found, &[])?.object().expect("a resource has a URL");
    let outside = |embedded: &str| match embedded::only_beside(&path::c_string(embedded)) {
        Some(real) => Some(real.into_bytes()),
        None => installed::shown_path(embedded)
            .filter(|shown| embedded::path_under_root(shown).as_deref() == Some(embedded.trim_end_matches('/')))
            .map(String::into_bytes),
    };
    Ok(moved(env, url, PLAIN, outside)?.or(Some(url)))
}

/// A jar's resources get their URLs from this one. Its classes keep the code source that the image's have.
fn base_url<'s>(env: &mut Env<'s>, this: Handle) -> Result<Option<Handle<'s>>> {
    if let Some(base) = class_path_part::BASE.get(env, this)
        && let Some(base) = moved(env, base, ROOT_OF_JAR, shown)?
    {
        class_path_part::BASE.set(this, base);
    }
    Ok(class_path_part::BASE.get(env, this))
}

/// A class loader finds the domain for its next class by a copy of the URL's text, which stays as it is.
fn code_source<'s>(env: &mut Env<'s>, this: Handle) -> Result<Option<Handle<'s>>> {
    let Some(source) = protection_domain::CODESOURCE.get(env, this) else { return Ok(None) };
    if let Some(location) = code_source::LOCATION.get(env, source)
        && let Some(location) = moved(env, location, PLAIN, shown)?
    {
        code_source::LOCATION.set(source, location);
    }
    Ok(Some(source))
}
