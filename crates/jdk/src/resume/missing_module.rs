//! Tells a user whose program died for want of a JDK module how to build it in.

use vm::{Env, Handle};

use crate::sys::embedded;

/// In the archive: a line `PACKAGE MODULE` for each package of the JDK's modules that the executable lacks.
pub const OMITTED_PACKAGES: &str = "omitted-packages";

/// A chain of causes can be a circle.
const MOST_CAUSES: usize = 16;

fn listing() -> Option<String> {
    String::from_utf8(embedded::archive()?.file(OMITTED_PACKAGES)?.read_all().ok()?.into_owned()).ok()
}

/// Whether this is a module of the JDK that the executable lacks.
pub fn is_omitted(module: &str) -> bool {
    listing().is_some_and(|listing| listing.lines().any(|line| line.rsplit(' ').next() == Some(module)))
}

/// The hint for an uncaught exception, if it or a cause is about a class that the build left out.
pub(crate) fn hint(env: &Env, exception: Handle) -> Option<String> {
    let listing = listing()?;
    let chain = std::iter::successors(Some(exception), |&exception| env.cause_of(exception)).take(MOST_CAUSES);
    let errors = ["java/lang/ClassNotFoundException", "java/lang/NoClassDefFoundError"];
    chain.filter(|exception| errors.iter().any(|&name| exception.class().name == name)).find_map(|exception| {
        let class = env.message_of(exception)?.replace('/', ".");
        let (package, _) = class.rsplit_once('.')?;
        let module = listing.lines().find_map(|line| line.strip_prefix(package)?.strip_prefix(' '))?;
        Some(format!(
            "hint: `{class}` is in a module that this executable lacks: build it with `--add-modules {module}`"
        ))
    })
}
