//! Makes in the build the lambda forms through which reflection calls a method or reaches a field.
//!
//! They depend only on the erased type of the member, and the JDK caches them. So one accessor of each such *shape*
//! spares a run the defining of several classes.

use rustc_hash::FxHashSet;
use vm::bindings::{constructor, field, method};
use vm::{Class, Env, Field, Link, Method};

use super::Prediction;
use crate::java::attempt;
use crate::reach::worklist::Distance;

/// A program with more shapes than this has so much else to do at its start that the others do not matter.
const MOST_SHAPES: usize = 48;

#[derive(Clone, Copy)]
pub(super) enum Member {
    Method(Link<Method>),
    Field(Link<Field>),
}

impl Member {
    fn holder(self) -> Link<Class> {
        match self {
            Self::Method(method) => method.holder,
            Self::Field(field) => field.holder,
        }
    }

    /// The class of reflection that stands for it.
    fn reflected_as(self) -> &'static str {
        match self {
            Self::Method(method) if method.is_constructor() => "java/lang/reflect/Constructor",
            Self::Method(_) => "java/lang/reflect/Method",
            Self::Field(_) => "java/lang/reflect/Field",
        }
    }

    fn shape(self) -> (&'static str, Vec<u8>) {
        let kinds = match self {
            Self::Method(it) => [it.argument_kinds.bytes(), &[it.result as u8, it.is_static().into()]].concat(),
            Self::Field(it) => vec![it.kind as u8, it.is_static().into(), it.is_volatile().into()],
        };
        (self.reflected_as(), kinds)
    }
}

impl Prediction {
    /// For the members that reflection is expected to use, as far as that initializes no class.
    pub(super) fn make_accessors(&mut self, env: &mut Env) {
        let is_use =
            |callee: &&Link<Method>| ["newInstance", "invoke", "get", "set"].iter().any(|it| callee.name == *it);
        let used: FxHashSet<_> =
            self.policy.jdk_entries.iter().filter(is_use).map(|it| it.holder.name.to_string()).collect();
        let mut shapes = FxHashSet::default();
        let members = self.policy.reflected.clone().into_iter();
        let members = members.filter(|it| it.holder().is_initialized() && used.contains(it.reflected_as()));
        for member in members.filter(|member| shapes.insert(member.shape())).take(MOST_SHAPES) {
            attempt(env, |env| {
                let (reflected, acquire) = match member {
                    Member::Method(it) if it.is_constructor() => (jdk::new_constructor(env, it)?, constructor::ACQUIRE),
                    Member::Method(it) => (jdk::new_method(env, it)?, method::ACQUIRE),
                    Member::Field(it) => (jdk::new_field(env, it)?, field::ACQUIRE),
                };
                let accessor = acquire.call(env, reflected, &[])?.object();
                accessor.into_iter().for_each(|accessor| self.follow_object(accessor, Distance::ZERO));
                Ok(())
            });
        }
    }
}
