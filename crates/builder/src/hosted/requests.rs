//! Acts on what the program's code has asked for. `Requests.java` is the other end.

use classpath::Result;
use vm::bindings::{builtin_class_loader, class_loaders, url_class_path};
use vm::{Class, Env, Field, Handle, Link, Method};

use super::{Session, glue};

impl Session<'_> {
    /// Returns whether there were any.
    pub(super) fn take_requests(&mut self, env: &mut Env) -> Result<bool> {
        let taken = self.glue.call(env, "Requests", "take", "()[Ljava/lang/Object;", &[])?;
        let taken = taken.object().expect("an array");
        for index in (0..taken.length()).step_by(2) {
            let [kind, subject] = [index, index + 1].map(|index| env.element(taken, index).expect("checked"));
            let kind = env.string(kind);
            self.serve(env, &kind, subject)?;
        }
        Ok(taken.length() > 0)
    }

    fn serve(&mut self, env: &mut Env, kind: &str, subject: Handle) -> Result<()> {
        match kind {
            "class" => self.use_class(subject.as_class()),
            "instance" => {
                self.analysis.add_instance(subject.as_class());
                self.use_class(subject.as_class());
            }
            "call" => {
                let method: Link<Method> = jdk::method_of(env, subject);
                self.analysis.add_call(method);
                self.settled.called.push(method);
                self.use_class(method.holder);
            }
            "field" => {
                let field: Link<Field> = jdk::field_of(env, subject);
                self.reached.add_read(field);
                self.use_class(field.holder);
            }
            "transform" | "recompute" => {
                let field = jdk::field_of(env, subject);
                if kind == "transform" && field.is_static() {
                    self.schedule.require(field)?;
                }
                self.schedule.initialize(env, field.holder)?;
                self.transformed.add(field, subject);
            }
            "class name" => self.requests.add_class(&env.string(subject)),
            "resource" => self.requests.add_resource(&env.string(subject)),
            "bundle" => self.requests.add_bundle(&env.string(subject)),
            "class path" => extend_class_path(env, subject).map_err(|throw| glue::error(env, throw))?,
            "property" => self.settled.vm_options.push(format!("-D{}", env.string(subject))),
            "build time" => self.schedule.add_at_build_time(env.string(subject)),
            "run time" => self.schedule.add_at_run_time(env.string(subject)),
            _ => unreachable!("`Requests.java` has no kind `{kind}`"),
        }
        Ok(())
    }

    fn use_class(&mut self, class: Link<Class>) {
        self.requests.add_class(&class.element().java_name());
        self.reached.add_class(class);
    }
}

fn extend_class_path(env: &mut Env, url: Handle) -> vm::Result<()> {
    let loader = class_loaders::APP_CLASS_LOADER.call(env, &[])?;
    let search = loader
        .object()
        .and_then(|loader| builtin_class_loader::UCP.get(env, loader))
        .expect("it always has a class path");
    url_class_path::ADD_URL.call(env, search, &[url.into()]).map(drop)
}
