//! Puts goblet's Truffle runtime into an executable that has Truffle, since there is no `javac` once it runs.

use classpath::Source;
use vm::link::loader_of;

use crate::Result;
use crate::feature::{Build, Feature};

pub(crate) struct Languages;

impl Feature for Languages {
    fn after_registration(&mut self, build: &mut Build) -> Result<()> {
        let on_class_path = build.class_path.entries().iter().map(|entry| &entry.source);
        let sources: Vec<&Source> = build.module_path.iter().chain(on_class_path).collect();
        let file = format!("{}.class", truffle::TRUFFLE);
        if !sources.iter().any(|source| source.read(&file).is_ok_and(|found| found.is_some())) {
            return Ok(());
        }
        let defined = build.env.scope(|env| {
            let loader =
                env.call_static("java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[])?;
            let loader = loader_of(env, loader.object());
            let classes = match truffle::define_runtime(env, loader, build.jdk, &sources)? {
                Ok(classes) => classes,
                Err(refusal) => return Ok(Err(refusal)),
            };
            let own = classes.iter().flat_map(|class| class.methods.as_slice()).copied();
            Ok(Ok(own.chain(truffle::accessor_constructors(env, loader)?).collect::<Vec<_>>()))
        });
        match defined.map_err(|throw| build.failure("load the Truffle runtime", throw))? {
            Ok(methods) => {
                build.likely_methods.extend(methods.iter().filter(|it| it.has_bytecode() && it.name != "<clinit>"));
            }
            Err(refusal) => build.progress.warn(&refusal),
        }
        Ok(())
    }
}
