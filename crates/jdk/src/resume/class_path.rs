//! The system class loader's search, which an image holds.

use vm::bindings::{builtin_class_loader, url_class_path};
use vm::{Env, Handle, Result, Value};

use super::steps::some;

const URL_CLASS_PATH: &str = "jdk/internal/loader/URLClassPath";
const PUT: &str = "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;";

/// Gives the system class loader of an image that holds no program the class path in the options.
pub fn set_class_path(env: &mut Env) -> Result<()> {
    search(env, crate::options().property("java.class.path").unwrap_or_default()).map(drop)
}

/// An executable's class path lists all that its manifests name. So what the library made of their `Class-Path` is one
/// too many, and leads to other embedded folders or to the build's machine. This takes it out of the search for good.
pub fn drop_manifest_entries(env: &mut Env) -> Result<()> {
    let loader = system_loader(env)?;
    let Some(search) = builtin_class_loader::UCP.get(env, loader) else { return Ok(()) };
    let [urls, parts, opened] = [url_class_path::PATH, url_class_path::LOADERS, url_class_path::LMAP]
        .map(|field| field.get(env, search).expect("it is final"));
    let mut listed = Vec::new();
    for url in elements(env, urls)? {
        let descriptor = "(Ljava/net/URL;)Ljava/lang/String;";
        let key = env.call_static("sun/net/util/URLUtil", "urlNoFragString", descriptor, &[url.into()])?;
        listed.push(env.string(some(key)));
    }
    for (key, part) in entries(env, opened)? {
        if let Some(part) = part.filter(|_| !listed.contains(&env.string(key))) {
            env.call_method(part, "close", "()V", &[])?;
            env.call_method(parts, "remove", "(Ljava/lang/Object;)Z", &[part.into()])?;
            env.call_method(opened, "put", PUT, &[key.into(), Value::NULL])?;
        }
    }
    Ok(())
}

/// Closes the jars on the class path. The system class loader opens each again when it needs it.
pub fn close_class_path(env: &mut Env) -> Result<()> {
    let loader = system_loader(env)?;
    // A program on the module path may have none, and to the library that would mean the working directory.
    let class_path = crate::options().property("java.class.path").filter(|path| !path.is_empty());
    let Some((class_path, old)) = class_path.zip(builtin_class_loader::UCP.get(env, loader)) else { return Ok(()) };
    env.call_method(old, "closeLoaders", "()Ljava/util/List;", &[])?;
    let [old, new] =
        [old, search(env, class_path)?].map(|search| url_class_path::LMAP.get(env, search).expect("it is final"));
    for (dropped, _) in entries(env, old)?.into_iter().filter(|(_, part)| part.is_none()) {
        env.call_method(new, "put", PUT, &[dropped.into(), Value::NULL])?;
    }
    Ok(())
}

fn elements(env: &mut Env, collection: Handle) -> Result<Vec<Handle>> {
    let array = some(env.call_method(collection, "toArray", "()[Ljava/lang/Object;", &[])?);
    Ok((0..array.length()).filter_map(|index| env.element(array, index)).collect())
}

fn entries(env: &mut Env, map: Handle) -> Result<Vec<(Handle, Option<Handle>)>> {
    let keys = some(env.call_method(map, "keySet", "()Ljava/util/Set;", &[])?);
    let entry = |env: &mut Env, key: Handle| {
        Ok((key, env.call_method(map, "get", "(Ljava/lang/Object;)Ljava/lang/Object;", &[key.into()])?.object()))
    };
    elements(env, keys)?.into_iter().map(|key| entry(env, key)).collect()
}

/// Makes the system class loader search `class_path`, and returns the library's object for that.
pub(super) fn search(env: &mut Env, class_path: &str) -> Result<Handle> {
    let arguments = [env.new_string(class_path)?.into(), false.into()];
    let search = env.construct(URL_CLASS_PATH, "(Ljava/lang/String;Z)V", &arguments)?;
    let loader = system_loader(env)?;
    env.call_method(loader, "setClassPath", "(Ljdk/internal/loader/URLClassPath;)V", &[search.into()]).map(|_| search)
}

pub(super) fn system_loader(env: &mut Env) -> Result<Handle> {
    env.call_static("jdk/internal/loader/ClassLoaders", "appClassLoader", "()Ljava/lang/ClassLoader;", &[]).map(some)
}
