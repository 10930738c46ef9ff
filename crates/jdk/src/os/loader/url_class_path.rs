//! Gives a resource that lies beside the executable the URL of its real file.
//!
//! The program can then write to it, watch its folder, or pass it to another process, as on `java`.

use vm::{Env, Handle, Natives, Result, natives, vm};

use crate::os::convert::{decode, encode};
use crate::sys::embedded;

pub(in crate::os) const FILE_LOADER: Natives = natives!(
    "jdk/internal/loader/URLClassPath$FileLoader",
    [("findResource", "(Ljava/lang/String;)Ljava/net/URL;", find_resource)]
);

fn find_resource(env: &mut Env, this: Handle, name: Option<Handle>) -> Result<Option<Handle>> {
    const PARSE: &str = "sun/net/www/ParseUtil";
    let descriptor = "(Ljava/lang/String;)Ljdk/internal/loader/Resource;";
    let Some(found) = env.call_method(this, "getResource", descriptor, &[name.into()])?.object() else {
        return Ok(None);
    };
    let url = env.call_method(found, "getURL", "()Ljava/net/URL;", &[])?.object().expect("a resource has a URL");
    // An image must not keep a path of the build's machine.
    if embedded::archive().is_none() || vm().config.building {
        return Ok(Some(url));
    }
    let encoded = env.call_method(url, "getFile", "()Ljava/lang/String;", &[])?;
    let path = env.call_static(PARSE, "decode", "(Ljava/lang/String;)Ljava/lang/String;", &[encoded])?;
    let path = encode(env, path.object().expect("a URL has a path"))?;
    let Some(real) = env.blocking(|| embedded::only_beside(&path)) else { return Ok(Some(url)) };
    let real = decode(env, real.to_bytes())?;
    let file = env.call_static(PARSE, "encodePath", "(Ljava/lang/String;)Ljava/lang/String;", &[real.into()])?;
    let arguments = [env.new_string("file")?.into(), env.new_string("")?.into(), file];
    env.construct("java/net/URL", "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;)V", &arguments).map(Some)
}
