//! Methods from all over `java.base` compile in each mode, and are well-formed after each pass.

use goblet_compiler::vm::Vm;
use goblet_compiler::{Cache, Inlining, Options, compile};

use crate::model::{IMAGE, Model};

/// Compiles the methods of every `step`th class.
fn compile_classes(step: usize, options: Options) {
    let mut model = Model::default();
    model.has_profile = options.speculate;
    let options = Options { verify: true, ..options };
    let mut paths: Vec<_> = IMAGE.resources("java.base").iter().map(|resource| resource.path()).collect();
    paths.sort();
    let names = paths.iter().filter_map(|path| path.strip_suffix(".class")).filter(|&name| name != "module-info");
    let (mut methods, mut cache) = (0, Cache::default());
    for name in names.step_by(step) {
        for method in
            model.methods(model.load(name.as_bytes()).unwrap()).filter(|&it| !model.method(it).code.is_empty())
        {
            compile(&model, method, &options, &mut cache).unwrap_or_else(|why| panic!("{name}, {method:?}: {why}"));
            methods += 1;
        }
    }
    assert!(methods * step > 30_000);
}

#[test]
fn ahead_of_time() {
    compile_classes(5, Options::default());
}

#[test]
fn speculative() {
    compile_classes(47, Options { inlining: Inlining::HOT, is_hot: true, speculate: true, ..Options::default() });
}

#[test]
fn instrumented() {
    compile_classes(29, Options { instrument: true, ..Options::default() });
}
