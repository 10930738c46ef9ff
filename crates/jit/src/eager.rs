//! `-Xcomp`: compiles each method at its first call, on the calling thread. It exists to test the compiler.

use std::sync::{LazyLock, Mutex};

use rustc_hash::FxHashSet;
use vm::{Env, Link, Method, vm};

use crate::code_cache::code_cache;
use crate::{Compiler, View, report, resolve_ahead, settings};

// No thread reaches a safepoint while it holds either.
static TRIED: LazyLock<Mutex<FxHashSet<Link<Method>>>> = LazyLock::new(Mutex::default);
static COMPILER: LazyLock<Mutex<Compiler>> = LazyLock::new(|| Mutex::new(Compiler::new(settings().clone())));

pub(crate) fn start() {
    vm::unload::on_unload(|freed| TRIED.lock().unwrap().retain(|&method| !freed.has(method)));
    vm().hooks.hot_method.get_or_init(|| compile);
    vm::stubs::set_hot_threshold(0);
}

fn compile(env: &mut Env, method: Link<Method>) {
    if !TRIED.lock().unwrap().insert(method) {
        return;
    }
    resolve_ahead(env, method);
    let installed = report::compilation(&mut COMPILER.lock().unwrap(), method, "", |compiler| {
        let view = View::frozen(&());
        let record = compiler.compile(&view, method)?;
        code_cache().install(&record, method, &view.objects, "")
    });
    installed.into_iter().for_each(|code| code_cache().activate(code));
}
