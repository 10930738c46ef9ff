//! Turns the analysis's methods into the classes, fields and methods that features can ask about.

use classfile::{Instruction, bytecode};
use classpath::Result;
use rustc_hash::FxHashSet;
use vm::meta::Use;
use vm::{Class, Env, Field, Known, Link, Method};

use super::glue::{self, Glue};
use super::schedule::Schedule;
use crate::java::is_jdk;
use crate::reach::Prediction;

#[derive(Default)]
pub(super) struct Reached {
    /// Whether any feature is there to be told.
    reports: bool,
    methods_seen: usize,
    classes: FxHashSet<Link<Class>>,
    fields: FxHashSet<Link<Field>>,
    statics_read: FxHashSet<Link<Field>>,
    /// What is still to be reported: a class, or a member of it as `Reachability.java` names them.
    news: Vec<(Link<Class>, Option<String>)>,
}

impl Reached {
    pub(super) fn new(reports: bool) -> Self {
        Self { reports, ..Self::default() }
    }

    pub(super) fn add_class(&mut self, class: Link<Class>) {
        if self.classes.insert(class) {
            class.direct_supertypes().chain(class.component).for_each(|other| self.add_class(other));
            self.news.push((class, None));
        }
    }

    pub(super) fn statics_read(&self) -> &FxHashSet<Link<Field>> {
        &self.statics_read
    }

    pub(super) fn add_read(&mut self, field: Link<Field>) {
        self.statics_read.extend(field.is_static().then_some(field));
        self.add_field(field);
    }

    fn add_field(&mut self, field: Link<Field>) {
        self.add_class(field.holder);
        if self.reports && self.fields.insert(field) {
            self.news.push((field.holder, Some(field.name.to_string())));
        }
    }

    fn add_method(&mut self, method: Link<Method>) {
        self.add_class(method.holder);
        if self.reports {
            self.news.push((method.holder, Some(format!("{}{}", method.name, method.descriptor))));
        }
        // The analysis has resolved the constants of the instructions that can run.
        let constant = |index: u16| &method.holder.resolved[usize::from(index)];
        for (_, instruction) in bytecode::instructions(&method.code).map_while(std::result::Result::ok) {
            let (class, field) = match instruction {
                Instruction::GetField(index) => (None, constant(index).field(Use::GetField)),
                Instruction::PutField(index) => (None, constant(index).field(Use::PutField)),
                Instruction::GetStatic(index) => (None, constant(index).field(Use::GetStatic)),
                Instruction::PutStatic(index) => (None, constant(index).field(Use::PutStatic)),
                Instruction::Ldc(index) if matches!(method.holder.constant(index), vm::meta::Constant::Class(_)) => {
                    (constant(index).class(), None)
                }
                Instruction::NewReferenceArray(index)
                | Instruction::CheckCast(index)
                | Instruction::InstanceOf(index) => (constant(index).class(), None),
                _ => (None, None),
            };
            class.into_iter().for_each(|class| self.add_class(class));
            match (field, instruction) {
                (Some(field), Instruction::GetStatic(_)) => self.add_read(field),
                (Some(field), _) => self.add_field(field),
                (None, _) => {}
            }
        }
    }

    /// Takes in what the analysis has found since the last time, and returns whether there was anything.
    pub(super) fn update(
        &mut self,
        env: &mut Env,
        glue: Glue,
        analysis: &mut Prediction,
        schedule: &mut Schedule,
    ) -> Result<bool> {
        let unseen = std::mem::replace(&mut self.methods_seen, analysis.reachable().len());
        analysis.reachable()[unseen..].iter().for_each(|&method| self.add_method(method));
        analysis.types().instantiated(Known::Object.class()).iter().for_each(|&class| self.add_class(class));

        let report = glue.method(env, "Reachability", "add", "(Ljava/lang/Class;Ljava/lang/String;)V")?;
        let news = std::mem::take(&mut self.news);
        for &(class, ref member) in &news {
            // The analysis would pass over the initializer of a class that the build has used, though the executable
            // runs that again.
            if member.is_none() && !is_jdk(class) && !schedule.initialize(env, class)? {
                class.initializer.into_iter().for_each(|initializer| analysis.add_root(initializer));
            }
            if self.reports {
                env.scope(|env| {
                    let member = member.as_deref().map(|member| env.new_string(member)).transpose();
                    let reported =
                        member.and_then(|member| env.call(report, &[env.mirror(class).into(), member.into()]));
                    reported.map(drop).map_err(|throw| glue::error(env, throw))
                })?;
            }
        }
        Ok(!news.is_empty())
    }
}
