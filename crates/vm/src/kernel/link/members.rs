//! Copies the constants, fields, methods and attributes of a class file into metadata.

use std::sync::atomic::AtomicU32;

use classfile::renumber::{self, Contents};
use classfile::{ClassFile, access, annotation, descriptor};
use smallvec::SmallVec;

use super::constants::Pool;
use super::dispatch::VtablePlan;
use super::layout;
use crate::isolate::ClassNatives;
use crate::meta::{
    Annotations, Arena, Bootstrap, ClassInfo, Dispatch, FieldFlags, Handler, InnerClass, Line, LinkCell, List,
    LocalVariable, MethodFlags, MethodInfo, Parameter, RecordComponent,
};
use crate::stack::interpreted::frame_size;
use crate::{Class, Field, Kind, Link, Method, Symbol, world};

/// The annotations that the VM acts on, in classes that it trusts.
const METHOD_ANNOTATIONS: &[(&str, MethodFlags)] = &[
    ("Ljdk/internal/reflect/CallerSensitive;", MethodFlags::CALLER_SENSITIVE),
    ("Ljdk/internal/vm/annotation/Hidden;", MethodFlags::HIDDEN),
    ("Ljdk/internal/vm/annotation/ForceInline;", MethodFlags::FORCE_INLINE),
    ("Ljdk/internal/vm/annotation/DontInline;", MethodFlags::DONT_INLINE),
    ("Ljdk/internal/vm/annotation/ChangesCurrentThread;", MethodFlags::CHANGES_CURRENT_THREAD),
    ("Ljdk/internal/vm/annotation/ReservedStackAccess;", MethodFlags::RESERVED_STACK_ACCESS),
    ("Ljdk/internal/vm/annotation/IntrinsicCandidate;", MethodFlags::INTRINSIC_CANDIDATE),
    ("Ljava/lang/invoke/LambdaForm$Compiled;", MethodFlags::LAMBDA_FORM),
    ("Ljdk/internal/misc/ScopedMemoryAccess$Scoped;", MethodFlags::SCOPED),
    ("Lcom/oracle/truffle/api/impl/GobletVm$Inspected;", MethodFlags::INSPECTED),
];

/// A method that has no code yet, and that nothing overrides.
pub(super) fn blank_method(
    arena: Arena,
    holder: Link<Class>,
    name: Symbol,
    descriptor: Symbol,
    access: u16,
    info: Link<MethodInfo>,
) -> Method {
    let receiver = (access & access::STATIC == 0).then_some(Kind::Reference);
    let kinds = receiver.into_iter().chain(descriptor::parameter_kinds(descriptor.bytes()));
    let result = descriptor::return_kind(&descriptor);
    let argument_kinds: SmallVec<[u8; 16]> = kinds.clone().map(|kind| kind as u8).collect();
    Method {
        entry: AtomicU32::new(world().stubs.native_entry()),
        holder,
        name,
        descriptor,
        code: List::default(),
        argument_kinds: arena.symbol(&argument_kinds),
        info,
        compiled: LinkCell::default(),
        constants: holder,
        marks: 0.into(),
        counter: AtomicU32::new(0),
        frame_size: 0,
        access,
        flags: MethodFlags::default(),
        dispatch_index: 0,
        slot: 0,
        argument_count: argument_kinds.len() as u16,
        argument_slots: kinds.map(Kind::slots).sum::<usize>() as u16,
        max_locals: 0,
        max_stack: 0,
        dispatch: Dispatch::Direct,
        result,
        result_size: 8 * result.slots() as u8,
    }
}

pub(super) struct Converter<'a> {
    pub(super) file: &'a ClassFile<'a>,
    pub(super) pool: &'a Pool<'a>,
    pub(super) arena: Arena,
    /// Not yet initialized, so only stored.
    pub(super) holder: Link<Class>,
    /// The same. It is the holder, unless this is a version of that.
    pub(super) constants: Link<Class>,
    pub(super) privileged: bool,
    pub(super) hidden: bool,
}

impl Converter<'_> {
    fn attribute(&self, contents: Contents, bytes: Option<&[u8]>) -> List<u8> {
        let Some(mut copy) = bytes.map(SmallVec::<[u8; 128]>::from_slice) else { return List::default() };
        renumber::attribute(contents, &mut copy, |index| self.pool.number(index));
        self.arena.copy(&copy)
    }

    fn numbers(&self, indices: classfile::Table<u16>) -> List<u16> {
        self.arena.list(indices.iter().map(|index| self.pool.number(index)))
    }

    fn annotations(&self, raw: classfile::Annotations) -> Annotations {
        Annotations {
            declaration: self.attribute(Contents::Annotations, raw.declaration),
            types: self.attribute(Contents::TypeAnnotations, raw.types),
        }
    }

    fn vm_annotations<'b>(&'b self, raw: classfile::Annotations<'b>) -> impl Iterator<Item = Symbol> + 'b {
        let attribute = raw.declaration.filter(|_| self.privileged);
        attribute.into_iter().flat_map(annotation::type_indices).filter_map(|index| self.pool.optional_text(index))
    }

    pub(super) fn fields(&self, layout: &layout::Fields) -> List<Link<Field>> {
        self.arena.list(layout.all.iter().enumerate().map(|(slot, &layout::Slot { offset, kind, injected, .. })| {
            let mut field = Field {
                offset,
                holder: self.holder,
                name: injected.map_or_else(|| self.pool.text(self.file.fields[slot].name_index), Symbol::new),
                descriptor: if kind == Kind::Reference {
                    Symbol::new("Ljava/lang/Object;")
                } else {
                    Symbol::new([kind.letter()])
                },
                signature: None,
                annotations: Annotations::default(),
                access: access::PRIVATE,
                kind,
                flags: FieldFlags::INJECTED,
                slot: slot as u32,
                constant_value: 0,
            };
            if let Some(raw) = self.file.fields.get(slot) {
                let stable =
                    self.vm_annotations(raw.annotations).any(|name| name == "Ljdk/internal/vm/annotation/Stable;");
                field.descriptor = self.pool.text(raw.descriptor_index);
                field.signature = self.pool.optional_text(raw.signature);
                field.annotations = self.annotations(raw.annotations);
                field.access = raw.access & access::FIELD_FLAGS | raw.implied_access;
                field.flags = if stable { FieldFlags::STABLE } else { FieldFlags::default() };
                if field.is_final() && self.pool.is_stored_late(field.name, field.descriptor) {
                    field.flags |= FieldFlags::STORED_LATE;
                }
                field.constant_value = self.pool.number(raw.constant_value).into();
            }
            self.arena.add(field)
        }))
    }

    pub(super) fn methods(&self, plan: &VtablePlan, natives: &ClassNatives, verified: bool) -> List<Link<Method>> {
        self.arena.list(self.file.methods.iter().enumerate().map(|(slot, raw)| {
            let (name, descriptor) = (self.pool.text(raw.name_index), self.pool.text(raw.descriptor_index));
            let info = self.arena.add(self.method_info(raw, verified));
            let access = if name == "<clinit>" {
                access::STATIC
            } else {
                raw.access & access::METHOD_FLAGS | raw.implied_access
            };
            let mut method = blank_method(self.arena, self.holder, name, descriptor, access, info);
            let original = (self.constants != self.holder).then(|| self.holder.declared_method(name, descriptor));
            method.slot = original.flatten().map_or(slot as u16, |original| original.slot);
            method.constants = self.constants;
            (method.dispatch, method.dispatch_index) = plan.dispatch(slot);
            method.flags = plan.flags(slot);
            for annotation in self.vm_annotations(raw.annotations) {
                let known = METHOD_ANNOTATIONS.iter().find(|(name, _)| annotation == *name);
                method.flags |= known.map(|&(_, flag)| flag).unwrap_or_default();
            }
            // The frame of an abstract method only reports that it was called.
            if self.hidden || method.is_abstract() {
                method.flags |= MethodFlags::HIDDEN;
            }
            let native = natives.find(name, descriptor);
            method.frame_size = native.unwrap_or(0);
            if native.is_some() || method.is_native() {
                method.flags |= MethodFlags::RUNTIME;
                if method.is_constructor() && self.file.super_name.is_none() {
                    method.set_entry(world().stubs.object_constructor());
                }
            } else if let Some(code) = &raw.code {
                method.code = self.arena.copy(self.pool.code(slot));
                (method.max_locals, method.max_stack) = (code.max_locals, code.max_stack);
                method.frame_size = frame_size(code.max_locals, code.max_stack);
                method.set_entry(world().stubs.interpreter_entry());
            }
            self.arena.add(method)
        }))
    }

    fn method_info(&self, raw: &classfile::Method, verified: bool) -> MethodInfo {
        let (parameters, number) = (raw.parameters.unwrap_or_default().iter(), |index| self.pool.number(index));
        // Reflection reports a bad index, which must not pass for the zero of a nameless parameter.
        let name_of = |index| if index != 0 && number(index) == 0 { u16::MAX } else { number(index) };
        let mut info = MethodInfo {
            exceptions: self.numbers(raw.exceptions),
            signature: self.pool.optional_text(raw.signature),
            annotations: self.annotations(raw.annotations),
            parameter_annotations: self.attribute(Contents::ParameterAnnotations, raw.parameter_annotations),
            annotation_default: self.attribute(Contents::AnnotationDefault, raw.annotation_default),
            parameters: self
                .arena
                .list(parameters.map(|row| Parameter { name: name_of(row.name), access: row.access })),
            has_parameters: raw.parameters.is_some().into(),
            ..MethodInfo::default()
        };
        if let Some(code) = &raw.code {
            info.handlers = self.arena.list(code.exception_table.iter().map(|row| Handler {
                start: row.start.0,
                end: row.end.0,
                target: row.handler.0,
                catch_type: number(row.catch_type),
            }));
            let lines = code.line_numbers().map(|row| Line { start: row.start.0, number: row.line });
            info.lines = self.arena.list(lines.collect::<SmallVec<[_; 32]>>());
            let locals = code.local_variables().map(|row| LocalVariable {
                start: row.start.0,
                length: row.length,
                name: number(row.name),
                slot: row.slot,
            });
            info.local_variables = self.arena.list(locals.collect::<SmallVec<[_; 16]>>());
            info.stack_map = self.attribute(Contents::StackMapTable, code.stack_map_table.filter(|_| verified));
        }
        info
    }

    /// This comes after the members, since it lists the texts that they name.
    pub(super) fn class_info(&self, fields_end: u32) -> ClassInfo {
        let Self { file, pool, arena, .. } = *self;
        let enclosing = file.enclosing_method.and_then(|enclosing| pool.pair(enclosing.method));
        ClassInfo {
            source_file: pool.optional_text(file.source_file),
            signature: pool.optional_text(file.signature),
            annotations: self.annotations(file.annotations),
            inner_classes: arena.list(file.inner_classes.iter().map(|row| InnerClass {
                inner: pool.number(row.inner_class),
                outer: pool.number(row.outer_class),
                name: pool.number(row.name),
                access: row.access & access::INNER_CLASS_FLAGS,
            })),
            enclosing_method_name: enclosing.map(|(name, _)| name),
            enclosing_method_descriptor: enclosing.map(|(_, descriptor)| descriptor),
            nest_members: self.numbers(file.nest_members),
            permitted_subclasses: self.numbers(file.permitted_subclasses.unwrap_or_default()),
            enclosing_class: file.enclosing_method.map_or(0, |enclosing| pool.number(enclosing.class)),
            nest_host: pool.number(file.nest_host),
            record_components: arena.list(file.record_components.as_deref().unwrap_or_default().iter().map(|raw| {
                RecordComponent {
                    name: pool.text(raw.name_index),
                    descriptor: pool.text(raw.descriptor_index),
                    signature: pool.optional_text(raw.signature),
                    annotations: self.annotations(raw.annotations),
                }
            })),
            bootstraps: arena.list(file.bootstrap_methods.iter().map(|raw| Bootstrap {
                arguments: self.numbers(raw.arguments),
                method_handle: pool.number(raw.method).into(),
            })),
            minor_version: file.version.minor,
            this_index: pool.number(file.this_class),
            fields_end,
            texts: pool.store_texts(arena),
        }
    }
}
