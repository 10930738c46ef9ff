//! Every method of `java.base` compiles, and is well-formed after each pass.

use std::sync::Arc;

use goblet_compiler::vm::Vm;
use goblet_compiler::{Inlining, Options, Timings, compile};

use crate::model::{IMAGE, Model};

/// Compiles the methods of every `step`th class.
fn compile_classes(step: usize, options: Options) {
    let (model, timings) = (Model::default(), Arc::<Timings>::default());
    let options = Options { verify: true, timings: Some(timings.clone()), ..options };
    let mut paths: Vec<_> = IMAGE.resources("java.base").iter().map(|resource| resource.path()).collect();
    paths.sort();
    let names = paths.iter().filter_map(|path| path.strip_suffix(".class")).filter(|&name| name != "module-info");
    let (mut methods, mut nodes) = (0, 0);
    for name in names.step_by(step) {
        for method in model.methods(model.load(name.as_bytes()).unwrap()).filter(|&it| !model.method(it).code.is_empty()) {
            let graph = compile(&model, method, &options).unwrap_or_else(|why| panic!("{name}, {method:?}: {why}")).graph;
            methods += 1;
            nodes += graph.layout.iter().map(|&block| graph[block].nodes.len() + 1).sum::<usize>();
        }
    }
    println!("{methods} methods, {nodes} nodes: {:#?}", timings.passes().collect::<Vec<_>>());
    assert!(methods * step > 30_000);
}

#[test]
fn ahead_of_time() {
    compile_classes(1, Options::default());
}

#[test]
fn hot_with_frame_values() {
    compile_classes(23, Options { inlining: Inlining::HOT, deoptimization: true, ..Options::default() });
}
