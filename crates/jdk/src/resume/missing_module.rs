//! Tells a user whose program died for want of a JDK module how to build it in.

use vm::{Env, Handle};

use crate::sys::omitted;

/// A chain of causes can be a circle.
const MOST_CAUSES: usize = 16;

/// The hint for an uncaught exception, if it or a cause is about a class or module that the build left out.
pub(crate) fn hint(env: &Env, exception: Handle) -> Option<String> {
    let mut chain = std::iter::successors(Some(exception), |&exception| env.cause_of(exception)).take(MOST_CAUSES);
    chain.find_map(|exception| {
        let message = || env.message_of(exception);
        let (subject, module) = match exception.class().name.bytes() {
            b"java/lang/ClassNotFoundException" | b"java/lang/NoClassDefFoundError" => {
                let class = message()?.replace('/', ".");
                (format!("`{class}` is in"), omitted::module_of(&class.replace('.', "/"))?.to_owned())
            }
            b"java/lang/module/FindException" => {
                let module = message()?.strip_prefix("Module ")?.split_once(" not found")?.0.to_owned();
                (format!("{module} is"), Some(module).filter(|module| omitted::has_module(module))?)
            }
            _ => return None,
        };
        Some(format!("hint: {subject} a module that this executable lacks: build it with `--add-modules {module}`"))
    })
}
