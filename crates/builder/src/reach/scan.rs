//! Goes through the bytecode of one method, and notes what it reaches.

use classfile::Instruction;
use classfile::bytecode::InvokeKind;
use vm::meta::Use;
use vm::{Class, Env, Field, Known, Link, Method};

use super::analysis::{Analysis, Initialize};
use super::policy::{Policy, Target};
use super::worklist::Distance;

pub(crate) struct Scan<'s, 'a, 'b, P: Policy> {
    pub(super) analysis: &'a mut Analysis<P>,
    pub(super) env: &'a mut Env<'s>,
    pub(super) initialize: &'a mut Initialize<'b>,
    pub(super) method: Link<Method>,
    /// That of the method at first, and then that of what the current instruction reaches.
    pub(super) distance: Distance,
}

impl<P: Policy> Scan<'_, '_, '_, P> {
    /// Returns false if the policy refuses the method.
    pub(super) fn run(mut self) -> bool {
        if !P::enter(&mut self) {
            return false;
        }
        let (holder, own) = (self.method.holder, self.distance);
        self.initialize(holder);
        if holder == Known::Thread.class() && self.method.name == "start0" {
            self.analysis.call(holder, holder.method_named("run", "()V").expect("Thread.run"), own);
        }
        P::follow_implicit(&mut self);
        if self.method.has_bytecode() {
            for handler in self.method.info.handlers.values().filter(|handler| handler.catch_type != 0) {
                P::resolve_class(&mut self, handler.catch_type);
            }
            for (instruction, chance) in P::paths(&mut self) {
                self.distance = P::farther(own, chance);
                let Self { analysis, env, initialize, method, distance } = &mut self;
                let (method, distance) = (*method, *distance);
                env.scope(|env| Scan { analysis, env, initialize, method, distance }.instruction(instruction, chance));
            }
        }
        P::leave(&mut self);
        true
    }

    pub(super) fn initialize(&mut self, class: Link<Class>) {
        self.analysis.initialize(class, self.distance, &mut |class| (self.initialize)(self.env, class));
    }

    pub(super) fn field(&mut self, index: u16, usage: Use) -> Option<Link<Field>> {
        let field = P::resolve_field(self, index, usage)?;
        if field.is_static() {
            self.initialize(field.holder);
        }
        Some(field)
    }

    fn instruction(&mut self, instruction: Instruction, chance: f32) -> Option<()> {
        match instruction {
            Instruction::Ldc(index) => P::follow_constant(self, index),
            Instruction::GetField(index) => _ = self.field(index, Use::GetField),
            Instruction::PutField(index) => _ = self.field(index, Use::PutField),
            Instruction::PutStatic(index) => _ = self.field(index, Use::PutStatic),
            Instruction::GetStatic(index) => {
                let field = self.field(index, Use::GetStatic)?;
                P::follow_static(self, field);
            }
            Instruction::Invoke(kind, index) => self.invoke(kind, index)?,
            Instruction::InvokeDynamic { site, .. } => P::follow_call_site(self, site, chance),
            Instruction::New(index) => {
                let class = P::resolve_class(self, index)?;
                self.initialize(class);
                self.analysis.instantiate(class, self.distance);
            }
            Instruction::NewReferenceArray(index) => P::resolve_array_of(self, index),
            Instruction::NewMultiArray { class: index, .. }
            | Instruction::CheckCast(index)
            | Instruction::InstanceOf(index) => _ = P::resolve_class(self, index),
            _ => {}
        }
        Some(())
    }

    fn invoke(&mut self, kind: InvokeKind, index: u16) -> Option<()> {
        let usage = match kind {
            InvokeKind::Virtual => Use::InvokeVirtual,
            InvokeKind::Special => Use::InvokeSpecial,
            InvokeKind::Static => Use::InvokeStatic,
            InvokeKind::Interface => Use::InvokeInterface,
        };
        match P::resolve_call(self, index, usage)? {
            Target::Dispatched(bound, callee) => self.analysis.call(bound, callee, self.distance),
            Target::Direct(callee) => {
                if usage == Use::InvokeStatic {
                    self.initialize(callee.holder);
                }
                self.analysis.reach(callee, self.distance);
            }
        }
        Some(())
    }
}
