//! The VM's part in the substitutions of the JDK's classes, which reach a build as patches of their modules.

use classfile::{Instruction, bytecode};
use classpath::{Error, Result};
use vm::meta::MethodFlags;
use vm::{Class, Env, Link, Loader, Method, Symbol, link};

use crate::java::{attempt, failure, is_jdk};
use crate::reach::call_site_prerequisites;

/// What the substituter has done to the JDK. Classes have their internal names.
#[derive(Clone, Debug, Default)]
pub struct JdkChanges {
    /// The class that `Switch.java` has added to `java.base`, with the flag that changed code asks.
    pub switch: Option<String>,
    /// A class of the JDK, and one that its new code names and its loader would not find.
    pub lent: Vec<[String; 2]>,
    /// The class, name and descriptor of each method that has new code.
    pub methods: Vec<[String; 3]>,
}

impl JdkChanges {
    /// Makes the new code ready to run, and returns the class with its flag. `loader` is the program's.
    pub(super) fn install(&self, env: &mut Env, loader: Link<Loader>) -> Result<Option<Link<Class>>> {
        let failed = |env: &Env, throw| failure(env, "apply the substitutions of the JDK", throw);
        for [user, name] in &self.lent {
            let user = env.load_class(loader, Symbol::new(user)).map_err(|throw| failed(env, throw))?;
            // A class may need an absent library, on a path that never runs.
            if let Some(class) = attempt(env, |env| env.load_class(loader, Symbol::new(name))) {
                link::constraints::record(env, user.loader, class).map_err(|throw| failed(env, throw))?;
            }
        }
        for [holder, name, descriptor] in &self.methods {
            let class = env.load_class(loader, Symbol::new(holder)).map_err(|throw| failed(env, throw))?;
            let method = env.method(class, name, descriptor).map_err(|throw| failed(env, throw))?;
            let has_plugin = class.loader.is_boot()
                && compiler::vm::MethodInfo::has_plugin(holder.as_bytes(), name.as_bytes(), descriptor.as_bytes());
            if has_plugin || method.flags.has(MethodFlags::RUNTIME) {
                return Err(Error::new(
                    format!("cannot substitute `{class}.{name}{descriptor}`"),
                    "goblet has its own code for that method, and does not run the JDK's",
                    "substitute the code that uses it instead, or take the substitution out",
                ));
            }
            link_call_sites(env, method);
        }
        self.switch.as_ref().map(|name| env.initialized_class(name).map_err(|throw| failed(env, throw))).transpose()
    }
}

/// Linking runs the JDK. If it called this very method once that has its new code, it would start over without end.
fn link_call_sites(env: &mut Env, method: Link<Method>) {
    let class = method.holder;
    for (_, instruction) in bytecode::instructions(&method.code).flatten() {
        let Instruction::InvokeDynamic { site, .. } = instruction else { continue };
        let runs_no_program = |classes: Vec<_>| classes.into_iter().all(is_jdk);
        if call_site_prerequisites(env, class, site).is_some_and(runs_no_program) {
            attempt(env, |env| link::link_call_site(env, class, site));
        }
    }
}

/// `switch` is the result of [`JdkChanges::install`].
pub(super) fn set_applied(env: &Env, switch: Link<Class>, is_applied: bool) {
    env.set_static_field(switch, "APPLY", is_applied);
}
