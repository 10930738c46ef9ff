//! `-Xcomp`: compiles each method at its first call, on the calling thread. It exists to test the compiler.

use std::sync::Mutex;

use rustc_hash::FxHashSet;
use vm::{Env, Link, LinkTable, Method};

use crate::code_cache::code_cache;
use crate::{Compiler, View, report, resolve_ahead, settings};

/// No thread reaches a safepoint while it holds either lock.
struct Eager {
    tried: LinkTable<Mutex<FxHashSet<Link<Method>>>>,
    compiler: Mutex<Compiler>,
}

impl Default for Eager {
    fn default() -> Self {
        Self { tried: LinkTable::default(), compiler: Mutex::new(Compiler::new(settings().clone())) }
    }
}

impl vm::Component for Eager {}

pub(crate) fn start() {
    vm::stubs::set_hot_threshold(0);
}

pub(crate) fn compile(env: &mut Env, method: Link<Method>) {
    let eager: &Eager = env.isolate().state();
    if !eager.tried.lock().unwrap().insert(method) {
        return;
    }
    resolve_ahead(env, method);
    let installed = report::compilation(env, &mut eager.compiler.lock().unwrap(), method, "", |compiler| {
        let view = View::frozen(&());
        let record = compiler.compile(&view, method)?;
        code_cache().install(&record, method, &view.objects, "")
    });
    installed.into_iter().for_each(|code| code_cache().activate(code));
}
