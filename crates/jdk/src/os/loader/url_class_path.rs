//! Gives a resource that lies beside the executable the URL of its real file.
//!
//! The program can then write to it, watch its folder, or pass it to another process, as on `java`.

use vm::bindings::{class_path_part, parse_util, resource, url};
use vm::{Env, Handle, Natives, Result, isolate, natives};

use crate::os::convert::{decode, encode};
use crate::sys::embedded;

pub(in crate::os) const FILE_LOADER: Natives = natives!(
    "jdk/internal/loader/URLClassPath$FileLoader",
    [("findResource", "(Ljava/lang/String;)Ljava/net/URL;", find_resource)]
);

fn find_resource<'s>(env: &mut Env<'s>, this: Handle, name: Option<Handle>) -> Result<Option<Handle<'s>>> {
    let Some(found) = class_path_part::GET_RESOURCE.call(env, this, &[name.into()])?.object() else {
        return Ok(None);
    };
    let url = resource::GET_URL.call(env, found, &[])?.object().expect("a resource has a URL");
    // An image must not keep a path of the build's machine.
    if embedded::archive().is_none() || isolate().config.building {
        return Ok(Some(url));
    }
    let encoded = url::GET_FILE.call(env, url, &[])?;
    let path = parse_util::DECODE.call(env, &[encoded])?;
    let path = encode(env, path.object().expect("a URL has a path"))?;
    let Some(real) = env.blocking(|| embedded::only_beside(&path)) else { return Ok(Some(url)) };
    let real = decode(env, real.to_bytes())?;
    let file = parse_util::ENCODE_PATH.call(env, &[real.into()])?;
    let arguments = [env.new_string("file")?.into(), env.new_string("")?.into(), file];
    url::NEW.construct(env, &arguments).map(Some)
}
