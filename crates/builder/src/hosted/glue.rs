//! Calls into the package `goblet.nativeimage`, and turns what it throws into the build's errors.

use std::path::{Path, PathBuf};

use classpath::{Error, Result};
use vm::bindings::lookup;
use vm::{Class, Env, Handle, Known, Link, Loader, Symbol, Throw, Value};

use super::jdk_changes;
use crate::java::failure;

const PACKAGE: &str = "goblet/nativeimage";

/// The classes whose statics the executable needs.
pub(super) const KEPT: [&str; 3] =
    ["goblet.nativeimage.AddedResources", "goblet.nativeimage.Phase", "goblet.nativeimage.Singletons"];

#[derive(Clone, Copy)]
pub(super) struct Glue {
    /// The program's, which also defines the package.
    pub(super) loader: Link<Loader>,
    phase: Link<Class>,
    /// The same flag for the JDK, if that has substitutes.
    switch: Option<Link<Class>>,
}

fn class(env: &mut Env, loader: Link<Loader>, name: &str) -> vm::Result<Link<Class>> {
    let class = env.load_class(loader, Symbol::new(format!("{PACKAGE}/{name}")))?;
    env.initialize(class).map(|()| class)
}

/// A `BuildError` has the three parts of an [`Error`].
pub(super) fn error(env: &Env, throw: Throw) -> Error {
    let exception = env.catch(throw);
    let part = |name| Some(env.string(env.field(Some(exception), exception.class().field_named(name)?).object()?));
    match (env.message_of(exception), exception.class().name == format!("{PACKAGE}/BuildError").as_str()) {
        (Some(failure), true) => {
            Error::new(failure, part("reason").unwrap_or_default(), part("hint").unwrap_or_default())
        }
        _ => failure(env, "run the program's part in the build", env.throw_object(exception)),
    }
}

fn strings<'s>(env: &mut Env<'s>, paths: &[PathBuf]) -> vm::Result<Handle<'s>> {
    let strings: Vec<_> =
        paths.iter().map(|path| env.new_string(&path.to_string_lossy())).collect::<vm::Result<_>>()?;
    env.new_object_array(Known::String.class(), &strings)
}

impl Glue {
    pub(super) fn load(env: &mut Env, loader: Link<Loader>, switch: Option<Link<Class>>) -> Result<Self> {
        let phase = env.scope(|env| class(env, loader, "Phase").map_err(|throw| error(env, throw)))?;
        Ok(Self { loader, phase, switch })
    }

    pub(super) fn call<'s>(
        self,
        env: &mut Env<'s>,
        holder: &str,
        name: &str,
        descriptor: &str,
        arguments: &[Value],
    ) -> Result<Value<'s>> {
        let method = self.method(env, holder, name, descriptor)?;
        env.call(method, arguments).map_err(|throw| error(env, throw))
    }

    /// A static method, ready to be called.
    pub(super) fn method(self, env: &mut Env, holder: &str, name: &str, descriptor: &str) -> Result<Link<vm::Method>> {
        let method = class(env, self.loader, holder).and_then(|class| env.method(class, name, descriptor));
        method.map_err(|throw| error(env, throw))
    }

    pub(super) fn start<'s>(
        self,
        env: &mut Env<'s>,
        class_path: &[PathBuf],
        module_path: &[PathBuf],
        output: &Path,
    ) -> Result<()> {
        let arguments = |env: &mut Env<'s>| {
            lookup::CLASS.initialize(env)?;
            let paths =
                [strings(env, class_path)?, strings(env, module_path)?, env.new_string(&output.to_string_lossy())?];
            Ok([&[lookup::IMPL_LOOKUP.get(env).into()][..], &paths.map(Value::from)].concat())
        };
        let arguments = arguments(env).map_err(|throw| error(env, throw))?;
        let descriptor =
            "(Ljava/lang/invoke/MethodHandles$Lookup;[Ljava/lang/String;[Ljava/lang/String;Ljava/lang/String;)V";
        self.call(env, "Host", "start", descriptor, &arguments).map(drop)
    }

    pub(super) fn register(self, env: &mut Env, feature: &str) -> Result<()> {
        let name = env.new_string(feature).map_err(|throw| error(env, throw))?;
        self.call(env, "Host", "register", "(Ljava/lang/String;)V", &[name.into()]).map(drop)
    }

    /// Runs `afterImageWrite` if there is an executable, and then `cleanup`.
    pub(super) fn finish(self, env: &mut Env, is_written: bool) -> Result<()> {
        self.call(env, "Host", "finish", "(Z)V", &[is_written.into()]).map(drop)
    }

    /// The flag behind `ImageInfo`, by which substituted methods also choose their code.
    pub(super) fn set_building(self, env: &Env, is_building: bool) {
        env.set_static_field(self.phase, "BUILDING", is_building);
        self.switch.into_iter().for_each(|switch| jdk_changes::set_applied(env, switch, !is_building));
    }
}
