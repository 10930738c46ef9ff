//! `-Xcomp`: compiles each method at its first call, on the calling thread. It exists to test the compiler.

use std::sync::Mutex;

use compiler::States;
use rustc_hash::FxHashSet;
use vm::meta::CompiledMethod;
use vm::{Env, Link, LinkTable, Method};

use crate::code_cache::code_cache;
use crate::{Compiler, Deoptimizable, Owner, View, report, resolve_ahead, settings};

/// No thread reaches a safepoint while it holds either lock.
struct Eager {
    tried: LinkTable<Mutex<FxHashSet<Link<Method>>>>,
    compiler: Mutex<Compiler>,
}

impl Default for Eager {
    fn default() -> Self {
        let mut compiler = Compiler::new(settings().clone());
        compiler.options.states = States::Everywhere;
        Self { tried: LinkTable::default(), compiler: Mutex::new(compiler) }
    }
}

impl vm::Component for Eager {}

struct FirstCall;

impl Owner for FirstCall {
    fn redirect_entries(&self, env: &Env, code: Link<CompiledMethod>) {
        env.isolate().state::<Eager>().tried.lock().unwrap().remove(&code.method());
        code_cache().deactivate(code.method());
    }
}

pub(crate) fn start() {
    vm::stubs::set_hot_threshold(0);
}

pub(crate) fn compile(env: &mut Env, method: Link<Method>) {
    let eager: &Eager = env.isolate().state();
    if method.is_interpreted_only() || !eager.tried.lock().unwrap().insert(method) {
        return;
    }
    resolve_ahead(env, method);
    let installed = report::compilation(env, &mut eager.compiler.lock().unwrap(), method, "", |compiler| {
        let view = View::frozen(&());
        let record = compiler.compile(&view, method)?;
        let place = |record: &_| code_cache().install(record, method, &view.objects, "");
        Deoptimizable::install(env, record, method, &view.objects, FirstCall, place)
    });
    installed.into_iter().for_each(|code| code_cache().activate(code));
}
