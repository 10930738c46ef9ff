//! `-Xcomp`: compiles each method at its first call, on the calling thread. It exists to test the compiler.

use std::sync::{LazyLock, Mutex};

use rustc_hash::FxHashSet;
use vm::{Env, Link, Method, vm};

use crate::code_cache::code_cache;
use crate::{Compiler, Failure, View, resolve_ahead, settings};

/// No thread reaches a safepoint while it holds this.
struct Eager {
    compiler: Compiler,
    tried: FxHashSet<Link<Method>>,
    count: u32,
}

static EAGER: LazyLock<Mutex<Eager>> = LazyLock::new(|| {
    Mutex::new(Eager { compiler: Compiler::new(settings().clone()), tried: FxHashSet::default(), count: 0 })
});

pub(crate) fn start() {
    vm().hooks.hot_method.get_or_init(|| compile);
    vm::stubs::set_hot_threshold(0);
}

fn compile(env: &mut Env, method: Link<Method>) {
    if !EAGER.lock().unwrap().tried.insert(method) {
        return;
    }
    resolve_ahead(env, method);
    let mut eager = EAGER.lock().unwrap();
    let number = eager.count;
    eager.count += 1;
    let view = View::frozen(&());
    let outcome = if settings().range.as_ref().is_some_and(|range| !range.contains(&number)) {
        Err(Failure::Excluded)
    } else {
        eager
            .compiler
            .compile(&view, method)
            .and_then(|record| code_cache().install(&record, method, &view.objects, ""))
    };
    match outcome {
        Ok(code) => code_cache().activate(code),
        Err(Failure::Excluded) => return,
        Err(_) => {}
    }
    if settings().print_compilation {
        match outcome {
            Ok(code) => eprintln!("{number:6} {method} ({} bytes)", code.size),
            Err(failure) => eprintln!("{number:6} {method} is not compiled: {failure}"),
        }
    }
}
