//! Goes through one method, resolving what it names and noting what it reaches.

use classfile::bytecode::InvokeKind;
use classfile::{Bci, Instruction};
use vm::bindings::class_loader;
use vm::link::{self, Callee};
use vm::meta::{Constant, Use};
use vm::{Class, Env, Field, Kind, Known, Link, Method, Value};

use super::{Analysis, Distance, How, Initialize, attempt, call_sites, flow, is_jdk, reflective};

pub(super) struct Scan<'a, 'b> {
    pub(super) analysis: &'a mut Analysis,
    pub(super) env: &'a mut Env,
    pub(super) initialize: &'a mut Initialize<'b>,
    pub(super) method: Link<Method>,
    /// That of what the current instruction reaches.
    pub(super) distance: Distance,
}

impl Scan<'_, '_> {
    pub(super) fn run(mut self) {
        let (method, own) = (self.method.get(), self.distance);
        self.initialize(method.holder);
        if method.holder == Known::Thread.class() && method.name == "start0" {
            let run = method.holder.method_named("run", "()V").expect("Thread.run");
            self.analysis.call(method.holder, run, own);
        }
        reflective::instantiated_by(self.method).for_each(|name| _ = self.instance_by_name(name));
        if !method.has_bytecode() {
            return;
        }
        for handler in method.info.handlers.iter().filter(|handler| handler.catch_type != 0) {
            self.class(handler.catch_type);
        }
        let handlers = method.info.handlers.iter().map(|handler| Bci(handler.target));
        let instructions: Vec<_> = flow::chances(&method.code, handlers, |index| self.flag(index)).collect();
        for (instruction, chance) in instructions.into_iter().filter(|&(_, chance)| chance > 0.0) {
            self.distance = own.times(chance);
            let mark = self.env.thread().handles().mark();
            self.instruction(instruction, chance);
            self.env.thread().handles().release(mark);
        }
    }

    fn initialize(&mut self, class: Link<Class>) {
        self.analysis.initialize(self.env, self.initialize, class, self.distance);
    }

    fn instance_by_name(&mut self, name: &str) -> Option<()> {
        let class = attempt(self.env, |env| {
            let platform = class_loader::GET_PLATFORM_CLASS_LOADER.call(env, &[])?;
            env.load_class(link::loader_of(env, platform.object()), vm::Symbol::new(name))
        })?;
        self.initialize(class);
        self.analysis.instantiate(class, self.distance);
        class
            .methods
            .iter()
            .filter(|method| method.is_constructor())
            .for_each(|&it| self.analysis.reach(it, self.distance));
        Some(())
    }

    fn class(&mut self, index: u16) -> Option<Link<Class>> {
        attempt(self.env, |env| link::resolve_class(env, self.method.holder, index))
    }

    fn field(&mut self, index: u16, usage: Use) -> Option<Link<Field>> {
        let field = attempt(self.env, |env| link::resolve_field(env, self.method, index, usage))?;
        if field.is_static() {
            self.initialize(field.holder);
        }
        Some(field)
    }

    /// The value of a static `boolean` that will never change.
    fn flag(&mut self, index: u16) -> Option<bool> {
        let is_boolean =
            matches!(self.method.holder.constant(index), Constant::Field(member) if member.descriptor == "Z");
        let field = is_boolean.then(|| self.field(index, Use::GetStatic))??;
        let is_constant =
            field.is_truly_final() && field.holder.is_initialized() && !jdk::resume::is_process_state(field);
        is_constant.then(|| self.env.field(None, field).int() != 0)
    }

    fn instruction(&mut self, instruction: Instruction, chance: f32) -> Option<()> {
        match instruction {
            Instruction::Ldc(index) => self.constant(index)?,
            Instruction::GetField(index) => _ = self.field(index, Use::GetField),
            Instruction::PutField(index) => _ = self.field(index, Use::PutField),
            Instruction::PutStatic(index) => _ = self.field(index, Use::PutStatic),
            Instruction::GetStatic(index) => {
                let field = self.field(index, Use::GetStatic).filter(|field| field.kind == Kind::Reference)?;
                self.analysis.follow_object(self.env.field(None, field).object()?, self.distance);
            }
            Instruction::Invoke(kind, index) => self.invoke(kind, index)?,
            Instruction::InvokeDynamic { site, .. } => {
                (chance > flow::EXCEPTIONAL || !is_jdk(self.method.holder)).then_some(())?;
                for class in call_sites::prerequisites(self.env, self.method.holder, site)? {
                    self.initialize(class);
                    class.is_initialized().then_some(())?;
                }
                self.call_site(site)?;
            }
            Instruction::New(index) => {
                let class = self.class(index)?;
                self.initialize(class);
                self.analysis.instantiate(class, self.distance);
            }
            Instruction::NewReferenceArray(index) => {
                let component = self.class(index)?;
                attempt(self.env, |env| env.array_class(component));
            }
            Instruction::NewMultiArray { class: index, .. }
            | Instruction::CheckCast(index)
            | Instruction::InstanceOf(index) => {
                self.class(index);
            }
            _ => {}
        }
        Some(())
    }

    fn constant(&mut self, index: u16) -> Option<()> {
        let holder = self.method.holder;
        match holder.constant(index) {
            Constant::String(_) => {
                _ = attempt(self.env, |env| link::load_constant(env, holder, index).map(|_: Value| ()))
            }
            Constant::Class(_) => {
                // A program that names one of its classes often makes instances of it by reflection.
                let class = self.class(index).filter(|&class| !is_jdk(class) && !class.is_abstract())?;
                class
                    .methods
                    .iter()
                    .filter(|method| method.is_constructor())
                    .for_each(|&it| self.analysis.add_root_by(How::Literal, it));
            }
            _ => {}
        }
        Some(())
    }

    fn invoke(&mut self, kind: InvokeKind, index: u16) -> Option<()> {
        let holder = self.method.holder;
        let usage = match kind {
            InvokeKind::Virtual => Use::InvokeVirtual,
            InvokeKind::Special => Use::InvokeSpecial,
            InvokeKind::Static => Use::InvokeStatic,
            InvokeKind::Interface => Use::InvokeInterface,
        };
        let Callee::Method(callee) = attempt(self.env, |env| link::resolve_method(env, holder, index, usage))? else {
            return self.call_site(index);
        };
        if !is_jdk(holder) && is_jdk(callee.holder) {
            self.analysis.jdk_entries.insert(callee);
        }
        if usage == Use::InvokeStatic {
            self.initialize(callee.holder);
        }
        match holder.named_by(index).filter(|_| matches!(usage, Use::InvokeVirtual | Use::InvokeInterface)) {
            Some(bound) => self.analysis.call(bound, callee, self.distance),
            None => self.analysis.reach(callee, self.distance),
        }
        Some(())
    }

    fn call_site(&mut self, index: u16) -> Option<()> {
        let holder = self.method.holder;
        attempt(self.env, |env| link::link_call_site(env, holder, index))?;
        let (target, appendix) = holder.resolved[usize::from(index)].call_site()?;
        // The glue of a call site belongs to its caller, so it is no further away.
        let distance = if is_jdk(holder) { self.distance } else { Distance::PROGRAM };
        self.analysis.reach(target, distance);
        self.analysis.follow_object(self.env.handle(appendix), distance);
        Some(())
    }
}
