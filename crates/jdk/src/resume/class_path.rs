//! The system class loader's search, which an image holds.

use vm::bindings::{
    builtin_class_loader, class_loader, class_loaders, closeable, collection, map, url_class_path, url_util,
};
use vm::{Env, Handle, Result, Value};

use super::steps::some;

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
        let key = url_util::URL_NO_FRAG_STRING.call(env, &[url.into()])?;
        listed.push(env.string(some(key)));
    }
    for (key, part) in entries(env, opened)? {
        if let Some(part) = part.filter(|_| !listed.contains(&env.string(key))) {
            closeable::CLOSE.call(env, part, &[])?;
            collection::REMOVE.call(env, parts, &[part.into()])?;
            map::PUT.call(env, opened, &[key.into(), Value::NULL])?;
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
    url_class_path::CLOSE_LOADERS.call(env, old, &[])?;
    let [old, new] =
        [old, search(env, class_path)?].map(|search| url_class_path::LMAP.get(env, search).expect("it is final"));
    for (dropped, _) in entries(env, old)?.into_iter().filter(|(_, part)| part.is_none()) {
        map::PUT.call(env, new, &[dropped.into(), Value::NULL])?;
    }
    Ok(())
}

fn elements<'s>(env: &mut Env<'s>, collection: Handle) -> Result<Vec<Handle<'s>>> {
    let array = some(collection::TO_ARRAY.call(env, collection, &[])?);
    Ok((0..array.length()).filter_map(|index| env.element(array, index)).collect())
}

fn entries<'s>(env: &mut Env<'s>, map: Handle) -> Result<Vec<(Handle<'s>, Option<Handle<'s>>)>> {
    let keys = some(map::KEY_SET.call(env, map, &[])?);
    let entry = |env: &mut Env<'s>, key: Handle<'s>| Ok((key, map::GET.call(env, map, &[key.into()])?.object()));
    elements(env, keys)?.into_iter().map(|key| entry(env, key)).collect()
}

/// Makes the system class loader search `class_path`, and returns the library's object for that.
pub(super) fn search<'s>(env: &mut Env<'s>, class_path: &str) -> Result<Handle<'s>> {
    let arguments = [env.new_string(class_path)?.into(), false.into()];
    let search = url_class_path::NEW.construct(env, &arguments)?;
    let loader = system_loader(env)?;
    builtin_class_loader::SET_CLASS_PATH.call(env, loader, &[search.into()]).map(|_| search)
}

pub(super) fn system_loader<'s>(env: &mut Env<'s>) -> Result<Handle<'s>> {
    class_loaders::APP_CLASS_LOADER.call(env, &[]).map(some)
}

/// Has the system class loader search a jar or folder last. One of the program's own may have this method too, as the
/// specification of agents says.
pub fn append_to_class_path(env: &mut Env, jar: &str) -> Result<()> {
    let loader = class_loader::GET_SYSTEM_CLASS_LOADER.call(env, &[])?.object().expect("the JDK has booted");
    let mut ancestry = loader.class().ancestry();
    let method =
        ancestry.find_map(|it| it.method_named("appendToClassPathForInstrumentation", "(Ljava/lang/String;)V"));
    let method = method.ok_or_else(|| env.throw("java/lang/UnsupportedOperationException", "Not supported"))?;
    let jar = env.new_string(jar)?;
    env.call(method, &[loader.into(), jar.into()]).map(drop)
}
