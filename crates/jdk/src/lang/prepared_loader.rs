//! Hands the classes that a build prepared from a fat jar to the class loader that its launcher makes.
//!
//! The build has checked that loaders of this class ask their parent, then search their URLs in order, and define what
//! they find unchanged. Embedded files never change. So one with the expected parent and URLs would define the same.

use rustc_hash::FxHashSet;
use vm::bindings::{class_loader, code_source, object, secure_class_loader, url_class_loader};
use vm::link::{admit_loader, prepared};
use vm::meta::PreparedLoader;
use vm::{Env, Handle, Link, Loader, Result, Value};

use crate::sys::embedded;

/// The VM's side of a loader that is about to be asked for a class.
pub(super) fn loader_to_ask(env: &mut Env, object: Option<Handle>) -> Result<Link<Loader>> {
    if let Some(object) = object
        && let Some(prepared) = prepared::waiting_for(object)
    {
        env.scope(|env| offer(env, object, prepared))?;
    }
    admit_loader(env, object)
}

fn offer(env: &mut Env, loader: Handle, prepared: Link<PreparedLoader>) -> Result<()> {
    let parent = class_loader::GET_PARENT.call(env, loader, &[])?.object();
    let urls = url_class_loader::GET_UR_LS.call(env, loader, &[])?.object();
    let is_child = parent.map(Handle::get) == prepared.adopter.loader.object.get();
    let Some(urls) = urls.filter(|urls| is_child && urls.length() == prepared.locations.len()) else { return Ok(()) };
    let mut domains = Vec::new();
    for (index, expected) in prepared.locations.iter().enumerate() {
        let Some(url) = env.element(urls, index) else { return Ok(()) };
        let text = object::TO_STRING.call(env, url, &[])?.object();
        if text.and_then(|text| location(&env.string(text))).is_none_or(|found| *expected != found.as_str()) {
            return Ok(());
        }
        let arguments = [url.into(), Value::NULL];
        let source = code_source::NEW.construct(env, &arguments)?;
        domains.push(secure_class_loader::GET_PROTECTION_DOMAIN.call(env, loader, &[source.into()])?.object());
    }
    if prepared::adopt(env, loader, &domains) { define_packages(env, loader, prepared) } else { Ok(()) }
}

/// The loader defines a package, from the manifest of its jar, when it is first asked for a class in it.
fn define_packages(env: &mut Env, loader: Handle, prepared: Link<PreparedLoader>) -> Result<()> {
    let mut packages = FxHashSet::default();
    let named = prepared.classes.iter().map(|it| it.class).filter(|class| !class.is_hidden() && !class.is_array());
    named.filter(|class| packages.insert(class.package)).try_for_each(|class| {
        env.scope(|env| {
            let name = env.new_string(&class.java_name())?;
            class_loader::LOAD_CLASS.call(env, loader, &[name.into()]).map(drop)
        })
    })
}

/// `app.jar/lib/a.jar` for `jar:nested:app.jar/!lib/a.jar!/`, if the outer jar is embedded.
fn location(url: &str) -> Option<String> {
    let (jar, entry) = url.strip_prefix("jar:nested:")?.strip_suffix("!/")?.split_once("/!")?;
    let jar = percent_encoding::percent_decode_str(jar).decode_utf8().ok()?;
    let entry = percent_encoding::percent_decode_str(entry).decode_utf8().ok()?;
    embedded::path_under_root(&jar).map(|jar| format!("{jar}/{entry}"))
}
