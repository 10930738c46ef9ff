//! Copies the constants, fields, methods and attributes of a class file into metadata.

use std::sync::atomic::AtomicU32;

use classfile::bytecode::instructions;
use classfile::{ClassFile, access, annotation, descriptor, opcode};
use smallvec::SmallVec;

use super::dispatch::VtablePlan;
use super::layout;
use crate::interpreter::frame_size;
use crate::meta::{
    Annotations, Arena, Bootstrap, ClassInfo, Constant, Dispatch, FieldFlags, Handler, InnerClass, Line, LinkCell,
    List, LocalVariable, MemberRef, MethodFlags, MethodInfo, Parameter, PoolEntry, RecordComponent,
};
use crate::native::ClassNatives;
use crate::{Class, Field, Kind, Link, Method, Symbol, world};

/// The constants of a class that is being defined.
pub(super) struct Pool {
    constants: Vec<Constant>,
    /// By method slot: the code of methods that have `invokedynamic` sites, with the sites' indices written in.
    rewritten: Vec<(usize, Vec<u8>)>,
}

impl Pool {
    /// `None` if the constants and call sites together are too many to index.
    pub(super) fn convert(file: &ClassFile) -> Option<Self> {
        use classfile::Constant as Raw;
        let raw = file.constants.entries();
        let texts: Vec<_> =
            raw.iter().map(|raw| if let Raw::Utf8(text) = raw { Some(Symbol::new(text)) } else { None }).collect();
        let text = |index: u16| texts.get(usize::from(index)).copied().flatten();
        let pair = |index| match file.constants.get(index) {
            Raw::NameAndType { name, descriptor } => text(name).zip(text(descriptor)),
            _ => None,
        };
        let member = |class, index| pair(index).map(|(name, descriptor)| MemberRef { class, name, descriptor });
        let convert = |index: u16| {
            Some(match file.constants.get(index) {
                Raw::Utf8(_) => Constant::Utf8(text(index)?),
                Raw::Integer(value) => Constant::Integer(value),
                Raw::Float(value) => Constant::Float(value),
                Raw::Long(value) => Constant::Long(value),
                Raw::Double(value) => Constant::Double(value),
                Raw::Class { name } => Constant::Class(text(name)?),
                Raw::String { text: content } => Constant::String(text(content)?),
                Raw::Field { class, name_and_type } => Constant::Field(member(class, name_and_type)?),
                Raw::Method { class, name_and_type } => Constant::Method(member(class, name_and_type)?),
                Raw::InterfaceMethod { class, name_and_type } => {
                    Constant::InterfaceMethod(member(class, name_and_type)?)
                }
                Raw::NameAndType { name, descriptor } => {
                    Constant::NameAndType { name: text(name)?, descriptor: text(descriptor)? }
                }
                Raw::MethodHandle { kind, member } => Constant::MethodHandle { kind: kind as u8, member },
                Raw::MethodType { descriptor } => Constant::MethodType(text(descriptor)?),
                Raw::Dynamic { bootstrap_method: bootstrap, name_and_type } => {
                    pair(name_and_type).map(|(name, descriptor)| Constant::Dynamic { bootstrap, name, descriptor })?
                }
                Raw::InvokeDynamic { bootstrap_method: bootstrap, name_and_type } => pair(name_and_type)
                    .map(|(name, descriptor)| Constant::InvokeDynamic { bootstrap, name, descriptor })?,
                Raw::Unusable | Raw::Module { .. } | Raw::Package { .. } => return None,
            })
        };
        let constants = (0..raw.len()).map(|index| convert(index as u16).unwrap_or(Constant::Unused)).collect();
        let mut pool = Self { constants, rewritten: Vec::new() };
        if !file.bootstrap_methods.is_empty() {
            pool.number_call_sites(file)?;
        }
        Some(pool)
    }

    /// Each `invokedynamic` instruction links on its own (JVMS 5.4.3.6), so each gets its own copy of its constant.
    fn number_call_sites(&mut self, file: &ClassFile) -> Option<()> {
        for (slot, method) in file.methods.iter().enumerate() {
            let code = method.code.as_ref().map_or(&[][..], |code| code.bytes);
            if !code.contains(&opcode::INVOKEDYNAMIC) {
                continue;
            }
            let mut copy = code.to_vec();
            for (bci, _) in instructions(code).map_while(Result::ok) {
                if let [opcode::INVOKEDYNAMIC, high, low, site @ ..] = &mut copy[bci.index()..] {
                    site[..2].copy_from_slice(&u16::try_from(self.constants.len()).ok()?.to_be_bytes());
                    let constant = self.constants.get(usize::from(u16::from_be_bytes([*high, *low])));
                    self.constants.push(constant.copied().unwrap_or(Constant::Unused));
                }
            }
            self.rewritten.push((slot, copy));
        }
        Some(())
    }

    pub(super) fn set(&mut self, index: u16, constant: Constant) {
        self.constants[usize::from(index)] = constant;
    }

    fn optional_text(&self, index: u16) -> Option<Symbol> {
        if let Some(&Constant::Utf8(text)) = self.constants.get(usize::from(index)) { Some(text) } else { None }
    }

    pub(super) fn text(&self, index: u16) -> Symbol {
        self.optional_text(index).expect("the parser checked the index")
    }

    pub(super) fn store(&self, arena: Arena) -> List<PoolEntry> {
        arena.list(self.constants.iter().map(|&constant| PoolEntry::encode(constant)))
    }
}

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
        argument_kinds: Symbol::new(&argument_kinds),
        info,
        compiled: LinkCell::default(),
        native: AtomicU32::new(0),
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
        result_size: 8 * result.slots() as u16,
    }
}

pub(super) struct Converter<'a> {
    pub(super) file: &'a ClassFile<'a>,
    pub(super) pool: &'a Pool,
    pub(super) arena: Arena,
    /// Not yet initialized, so only stored.
    pub(super) holder: Link<Class>,
    pub(super) privileged: bool,
    pub(super) hidden: bool,
}

impl Converter<'_> {
    fn bytes(&self, bytes: Option<&[u8]>) -> List<u8> {
        self.arena.copy(bytes.unwrap_or_default())
    }

    fn annotations(&self, raw: classfile::Annotations) -> Annotations {
        Annotations { declaration: self.bytes(raw.declaration), types: self.bytes(raw.types) }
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
                field.access = raw.access & access::FIELD_FLAGS;
                field.flags = if stable { FieldFlags::STABLE } else { FieldFlags::default() };
                field.constant_value = raw.constant_value.into();
            }
            self.arena.add(field)
        }))
    }

    pub(super) fn methods(&self, plan: &VtablePlan, natives: &ClassNatives, verified: bool) -> List<Link<Method>> {
        self.arena.list(self.file.methods.iter().enumerate().map(|(slot, raw)| {
            let (name, descriptor) = (self.pool.text(raw.name_index), self.pool.text(raw.descriptor_index));
            let info = self.arena.add(self.method_info(raw, verified));
            let access = if name == "<clinit>" { access::STATIC } else { raw.access & access::METHOD_FLAGS };
            let mut method = blank_method(self.holder, name, descriptor, access, info);
            method.slot = slot as u16;
            (method.dispatch, method.dispatch_index) = plan.dispatch(slot);
            for annotation in self.vm_annotations(raw.annotations) {
                let known = METHOD_ANNOTATIONS.iter().find(|(name, _)| annotation == *name);
                method.flags |= known.map(|&(_, flag)| flag).unwrap_or_default();
            }
            if self.hidden {
                method.flags |= MethodFlags::HIDDEN;
            }
            let native = natives.find(name, descriptor);
            method.native = AtomicU32::new(native.unwrap_or(0));
            if native.is_some() || method.is_native() {
                method.flags |= MethodFlags::RUNTIME;
            } else if let Some(code) = &raw.code {
                let rewritten = self.pool.rewritten.iter().find(|&&(other, _)| other == slot);
                method.code = self.arena.copy(rewritten.map_or(code.bytes, |(_, bytes)| bytes));
                (method.max_locals, method.max_stack) = (code.max_locals, code.max_stack);
                method.frame_size = frame_size(code.max_locals, code.max_stack);
                method.set_entry(world().stubs.interpreter_entry());
            }
            self.arena.add(method)
        }))
    }

    fn method_info(&self, raw: &classfile::Method, verified: bool) -> MethodInfo {
        let parameters = raw.parameters.unwrap_or_default().iter();
        let mut info = MethodInfo {
            exceptions: self.arena.list(raw.exceptions.iter()),
            signature: self.pool.optional_text(raw.signature),
            annotations: self.annotations(raw.annotations),
            parameter_annotations: self.bytes(raw.parameter_annotations),
            annotation_default: self.bytes(raw.annotation_default),
            parameters: self.arena.list(parameters.map(|row| Parameter { name: row.name, access: row.access })),
            has_parameters: raw.parameters.is_some().into(),
            ..MethodInfo::default()
        };
        if let Some(code) = &raw.code {
            info.handlers = self.arena.list(code.exception_table.iter().map(|row| Handler {
                start: row.start.0,
                end: row.end.0,
                target: row.handler.0,
                catch_type: row.catch_type,
            }));
            let lines = code.line_numbers().map(|row| Line { start: row.start.0, number: row.line });
            info.lines = self.arena.list(lines.collect::<SmallVec<[_; 32]>>());
            let locals = code.local_variables().map(|row| LocalVariable {
                start: row.start.0,
                length: row.length,
                name: row.name,
                slot: row.slot,
            });
            info.local_variables = self.arena.list(locals.collect::<SmallVec<[_; 16]>>());
            info.stack_map = self.bytes(code.stack_map_table.filter(|_| verified));
        }
        info
    }

    pub(super) fn class_info(&self, fields_end: u32) -> ClassInfo {
        let Self { file, pool, arena, .. } = *self;
        let enclosing =
            file.enclosing_method.and_then(|enclosing| match pool.constants[usize::from(enclosing.method)] {
                Constant::NameAndType { name, descriptor } => Some((name, descriptor)),
                _ => None,
            });
        ClassInfo {
            source_file: pool.optional_text(file.source_file),
            signature: pool.optional_text(file.signature),
            annotations: self.annotations(file.annotations),
            inner_classes: arena.list(file.inner_classes.iter().map(|row| InnerClass {
                inner: row.inner_class,
                outer: row.outer_class,
                name: row.name,
                access: row.access & access::INNER_CLASS_FLAGS,
            })),
            enclosing_method_name: enclosing.map(|(name, _)| name),
            enclosing_method_descriptor: enclosing.map(|(_, descriptor)| descriptor),
            nest_members: arena.list(file.nest_members.iter()),
            permitted_subclasses: arena.list(file.permitted_subclasses.unwrap_or_default().iter()),
            enclosing_class: file.enclosing_method.map_or(0, |enclosing| enclosing.class),
            nest_host: file.nest_host,
            record_components: arena.list(file.record_components.as_deref().unwrap_or_default().iter().map(|raw| {
                RecordComponent {
                    name: pool.text(raw.name_index),
                    descriptor: pool.text(raw.descriptor_index),
                    signature: pool.optional_text(raw.signature),
                    annotations: self.annotations(raw.annotations),
                }
            })),
            bootstraps: arena.list(file.bootstrap_methods.iter().map(|raw| Bootstrap {
                arguments: arena.list(raw.arguments.iter()),
                method_handle: raw.method.into(),
            })),
            minor_version: file.version.minor,
            this_index: file.this_class,
            fields_end,
        }
    }
}
