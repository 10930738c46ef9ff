//! The machine's time zone.

#![expect(unsafe_code, reason = "calls the C library's `localtime_r`")]

use std::fs;
use std::path::Path;

use super::call::Plain;

const LOCAL_TIME: &str = "/etc/localtime";
const DATABASE: &str = "/usr/share/zoneinfo";

/// The zone's name in the tz database, such as `Europe/Paris`.
pub(crate) fn name() -> Option<String> {
    let name = std::env::var("TZ").ok().filter(|name| !name.is_empty()).or_else(configured)?;
    let name = name.strip_prefix(':').unwrap_or(&name);
    Some(name.strip_prefix("posix/").unwrap_or(name).to_owned())
}

fn configured() -> Option<String> {
    let in_database = |path: &Path| Some(path.to_str()?.split_once("zoneinfo/")?.1.to_owned());
    if let Some(name) = fs::canonicalize(LOCAL_TIME).ok().and_then(|target| in_database(&target)) {
        return Some(name);
    }
    find_copy(Path::new(DATABASE), &fs::read(LOCAL_TIME).ok()?)
}

/// Containers often hold a copy of the zone's file in place of a link to it.
fn find_copy(directory: &Path, wanted: &[u8]) -> Option<String> {
    let mut names: Vec<_> =
        fs::read_dir(directory).ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    names.retain(|name| !matches!(&**name, "localtime" | "posixrules" | "posix" | "right" | "ROC"));
    // Many names share the rules of these two.
    names.sort_by_cached_key(|name| (name != "UTC", name != "GMT", name.clone()));
    names.into_iter().find_map(|name| {
        let path = directory.join(&name);
        let metadata = fs::metadata(&path).ok()?;
        if metadata.is_dir() {
            return Some(format!("{name}/{}", find_copy(&path, wanted)?));
        }
        (metadata.len() == wanted.len() as u64 && fs::read(path).ok()? == wanted).then_some(name)
    })
}

/// How many seconds local time is ahead of UTC now.
pub(crate) fn offset() -> i64 {
    let mut local = libc::tm::zeroed();
    // SAFETY: both pointers are to locals. On failure the offset stays zero.
    unsafe { libc::localtime_r(&libc::time(std::ptr::null_mut()), &mut local) };
    local.tm_gmtoff
}
