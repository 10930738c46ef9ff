//! A [`Vm`] made of nothing but class files. Every class is loaded and resolved, no object is known, and only classes
//! without an initializer count as initialized.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use abi::metadata::class;
use classfile::{ClassFile, access, annotation, opcode};
use classpath::{JImage, Jdk};
use goblet_compiler::ir::{Constant, Location, Storage, Type};
use goblet_compiler::vm::*;
use smallvec::SmallVec;

pub(crate) static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find(None).unwrap());
pub(crate) static IMAGE: LazyLock<JImage> = LazyLock::new(|| JDK.open_image().unwrap());

struct Class {
    name: &'static [u8],
    kind: ClassKind,
    file: ClassFile<'static>,
    superclass: Option<ClassId>,
    /// All of them, with the class itself first and its superclasses before any interface.
    supertypes: Vec<ClassId>,
    depth: u32,
    first_field: u32,
    has_initializer: bool,
}

#[derive(Default)]
pub(crate) struct Model {
    /// Makes up a profile, in which some branches were never taken and no call had a second target.
    pub(crate) has_profile: bool,
    pub(crate) has_vectors: bool,
    classes: RefCell<Vec<&'static Class>>,
    by_name: RefCell<HashMap<Vec<u8>, ClassId>>,
}

const FIELD_SIZE: u32 = 8;

/// A method's id shows its class and its position there.
fn method_id(class: ClassId, index: usize) -> MethodId {
    MethodId(class.0 * 10_000 + index as u32)
}

impl Model {
    fn get(&self, class: ClassId) -> &'static Class {
        self.classes.borrow()[class.0 as usize]
    }

    fn declaration(&self, method: MethodId) -> (ClassId, &'static classfile::Method<'static>) {
        let class = ClassId(method.0 / 10_000);
        (class, &self.get(class).file.methods[method.0 as usize % 10_000])
    }

    pub(crate) fn methods(&self, class: ClassId) -> impl Iterator<Item = MethodId> + use<> {
        (0..self.get(class).file.methods.len()).map(move |index| method_id(class, index))
    }

    pub(crate) fn define(&self, bytes: Vec<u8>) -> ClassId {
        let file = ClassFile::parse_trusted(bytes.leak()).unwrap();
        let kind = if file.is_interface() { ClassKind::Interface } else { ClassKind::Instance };
        let superclass = file.super_name.and_then(|name| self.load(name));
        let interfaces =
            file.interfaces.iter().filter_map(|it| self.load(file.constants.class_name(it).unwrap())).collect();
        self.add(file.name, kind, file, superclass, interfaces)
    }

    fn add(
        &self,
        name: &'static [u8],
        kind: ClassKind,
        file: ClassFile<'static>,
        superclass: Option<ClassId>,
        interfaces: Vec<ClassId>,
    ) -> ClassId {
        let id = ClassId(self.classes.borrow().len() as u32);
        let inherited = superclass.iter().chain(&interfaces).flat_map(|&it| &self.get(it).supertypes);
        let supertypes = std::iter::once(id).chain(inherited.copied()).collect();
        let parent = superclass.map(|it| self.get(it));
        let depth = parent.map_or(0, |it| it.depth + 1);
        let first_field = parent.map_or(16, |it| it.first_field + FIELD_SIZE * it.file.fields.len() as u32);
        let has_initializer = file.methods.iter().any(|it| it.name == b"<clinit>");
        let class = Class { name, kind, file, superclass, supertypes, depth, first_field, has_initializer };
        self.classes.borrow_mut().push(Box::leak(Box::new(class)));
        self.by_name.borrow_mut().insert(name.to_vec(), id);
        id
    }

    pub(crate) fn load(&self, name: &[u8]) -> Option<ClassId> {
        if let Some(&class) = self.by_name.borrow().get(name) {
            return Some(class);
        }
        let kind = match name {
            [b'[', letter] => ClassKind::PrimitiveArray(Storage::of_descriptor(*letter)),
            [b'[', component @ ..] => {
                ClassKind::ReferenceArray(self.load(classfile::descriptor::class_name(component)?)?)
            }
            _ => return Some(self.define(IMAGE.class_bytes(name)?.1.into_owned())),
        };
        Some(self.add(name.to_vec().leak(), kind, ClassFile::default(), self.load(b"java/lang/Object"), Vec::new()))
    }

    fn field(&self, holder: ClassId, position: usize) -> FieldInfo {
        let class = self.get(holder);
        let flags = class.file.fields[position].access;
        FieldInfo {
            id: FieldId(0),
            holder,
            offset: class.first_field + FIELD_SIZE * position as u32,
            storage: Storage::of_descriptor(class.file.fields[position].descriptor[0]),
            location: match flags & (access::FINAL | access::STATIC) {
                access::FINAL if class.file.record_components.is_some() => Location::Final,
                _ => Location::Field,
            },
            order: if flags & access::VOLATILE != 0 { abi::Order::Volatile } else { abi::Order::Plain },
            is_stable: false,
        }
    }

    fn find_method(&self, class: ClassId, name: &[u8], descriptor: &[u8]) -> Option<MethodId> {
        self.get(class).supertypes.iter().find_map(|&holder| {
            let methods = &self.get(holder).file.methods;
            Some(method_id(holder, methods.iter().position(|it| it.name == name && it.descriptor == descriptor)?))
        })
    }
}

impl Vm for Model {
    fn target(&self) -> target::Target {
        let baseline = target::Target::baseline(target::Architecture::X64);
        baseline.levels().find(|it| it.processor().vector_size > 0 && self.has_vectors).unwrap_or(baseline)
    }

    fn class(&self, class: ClassId) -> ClassInfo<'_> {
        let it = self.get(class);
        let is_in_display = it.kind == ClassKind::Instance && it.depth < class::DISPLAY_LENGTH;
        ClassInfo {
            name: it.name,
            kind: it.kind,
            superclass: it.superclass,
            is_final: it.file.access & access::FINAL != 0,
            is_initialized: !it.has_initializer,
            instance_size: it.first_field + FIELD_SIZE * it.file.fields.len() as u32,
            slow_allocation: it.file.access & access::ABSTRACT != 0,
            check_offset: if is_in_display { class::DISPLAY + 4 * it.depth } else { class::SELF },
            flags: 0,
        }
    }

    fn method(&self, method: MethodId) -> MethodInfo<'_> {
        let (holder, it) = self.declaration(method);
        let annotations = || annotation::type_indices(it.annotations.declaration.unwrap_or_default());
        let has = |name: &[u8]| {
            annotations().any(|index| self.get(holder).file.constants.utf8(index).unwrap().ends_with(name))
        };
        MethodInfo {
            holder,
            constants: holder,
            name: it.name,
            descriptor: it.descriptor,
            is_static: it.is_static(),
            is_synchronized: it.access & access::SYNCHRONIZED != 0,
            code: it.code.as_ref().map_or(&[], |code| code.bytes),
            max_locals: it.code.as_ref().map_or(0, |code| code.max_locals),
            force_inline: has(b"/ForceInline;"),
            dont_inline: has(b"/DontInline;"),
            caller_sensitive: has(b"/CallerSensitive;"),
            hidden: has(b"/Hidden;"),
            forwards_calls: false,
            is_boot: true,
        }
    }

    fn handlers(&self, method: MethodId) -> Vec<Handler> {
        let table = self.declaration(method).1.code.iter().flat_map(|code| code.exception_table.iter());
        table
            .map(|it| Handler { start: it.start.0, end: it.end.0, target: it.handler.0, catch_type: it.catch_type })
            .collect()
    }

    fn is_subtype(&self, class: ClassId, supertype: ClassId) -> bool {
        match (self.get(class).kind, self.get(supertype).kind) {
            (ClassKind::ReferenceArray(a), ClassKind::ReferenceArray(b)) => self.is_subtype(a, b),
            _ => self.get(class).supertypes.contains(&supertype),
        }
    }

    fn class_named(&self, _: ClassId, descriptor: &[u8]) -> Option<ClassId> {
        self.load(classfile::descriptor::class_name(descriptor)?)
    }

    fn array_class(&self, component: ClassId) -> Option<ClassId> {
        match self.get(component).name {
            name @ [b'[', ..] => self.load(&[b"[", name].concat()),
            name => self.load(&[b"[L", name, b";"].concat()),
        }
    }

    fn descriptor_at(&self, holder: ClassId, index: u16) -> &[u8] {
        self.get(holder).file.constants.descriptor(index).unwrap()
    }

    fn class_at(&self, holder: ClassId, index: u16) -> Option<ClassId> {
        self.load(self.get(holder).file.constants.class_name(index).unwrap())
    }

    fn field_at(&self, method: MethodId, index: u16, _: u8) -> Option<FieldInfo> {
        let member = self.get(self.declaration(method).0).file.constants.member(index).unwrap();
        self.get(self.load(member.class)?).supertypes.iter().find_map(|&holder| {
            let position = self.get(holder).file.fields.iter().position(|it| it.name == member.name)?;
            Some(self.field(holder, position))
        })
    }

    fn callee_at(&self, holder: ClassId, index: u16, opcode: u8) -> Option<Callee> {
        let member = self.get(holder).file.constants.member(index).unwrap();
        let Some(method) = self.find_method(self.load(member.class)?, member.name, member.descriptor) else {
            return (opcode == opcode::INVOKEVIRTUAL).then_some(Callee::CallSite);
        };
        let (interface, index) = (self.declaration(method).0, method.0 % 10_000);
        Some(match self.get(interface).kind {
            _ if matches!(opcode, opcode::INVOKESTATIC | opcode::INVOKESPECIAL) || self.is_final(method) => {
                Callee::Direct(method)
            }
            ClassKind::Interface => Callee::Dispatched(method, Dispatch::Interface { interface, index }),
            _ => Callee::Dispatched(method, Dispatch::Virtual { index }),
        })
    }

    fn call_site(&self, _: ClassId, _: u16) -> Option<CallSite> {
        None
    }

    fn loadable_at(&self, holder: ClassId, index: u16) -> Loadable {
        Loadable::Constant(match self.get(holder).file.constants.get(index) {
            classfile::Constant::Integer(value) => Constant::Int(value),
            classfile::Constant::Long(value) => Constant::Long(value),
            classfile::Constant::Float(value) => Constant::Float(value.to_bits()),
            classfile::Constant::Double(value) => Constant::Double(value.to_bits()),
            classfile::Constant::Class { .. } => {
                return self.class_at(holder, index).map_or(Loadable::Unresolved(Type::Ref), Loadable::Class);
            }
            _ => return Loadable::Entry,
        })
    }

    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        let declared = self.declaration(method).1;
        self.find_method(receiver, declared.name, declared.descriptor)
    }

    fn is_final(&self, method: MethodId) -> bool {
        let (holder, it) = self.declaration(method);
        it.access & (access::FINAL | access::PRIVATE) != 0 || self.class(holder).is_final
    }

    /// Guesses that no subclass overrides the method.
    fn likely_targets(&self, _: MethodId, _: u16, method: MethodId, _: Option<ClassId>) -> SmallVec<[LikelyTarget; 2]> {
        let target = LikelyTarget { method, receiver: None, probability: if self.has_profile { 1.0 } else { 0.9 } };
        self.declaration(method).1.code.iter().map(|_| target).collect()
    }

    fn branch_probability(&self, _: MethodId, bci: u16) -> Option<f32> {
        self.has_profile.then(|| [0.5, 0.0, 0.25, 0.75, 0.5, 0.5, 1.0][usize::from(bci) % 7])
    }

    fn counters(&self, _: MethodId, _: u16, _: Counters) -> Option<u32> {
        Some(abi::range::METADATA_START)
    }

    fn statics(&self, _: ClassId, _: bool) -> Option<ObjectId> {
        None
    }

    fn mirror(&self, _: ClassId) -> Option<ObjectId> {
        None
    }

    fn mirrored_class(&self, _: ObjectId) -> Option<ClassId> {
        None
    }

    fn mirror_link_offset(&self) -> u32 {
        8
    }

    fn referent_offset(&self) -> u32 {
        16
    }

    fn has_final_fields(&self, class: ClassId) -> bool {
        self.get(class).file.fields.iter().any(|it| it.access & (access::FINAL | access::STATIC) == access::FINAL)
    }

    fn instance_fields(&self, class: ClassId) -> Option<Vec<FieldInfo>> {
        let holders = std::iter::successors(Some(class), |&it| self.get(it).superclass);
        let declared = |holder: ClassId| {
            let fields = self.get(holder).file.fields.iter().enumerate();
            fields.filter(|it| it.1.access & access::STATIC == 0).map(move |it| self.field(holder, it.0))
        };
        Some(holders.flat_map(declared).collect())
    }

    fn class_of(&self, _: ObjectId) -> ClassId {
        unreachable!("no object is known")
    }

    fn array_length(&self, _: ObjectId) -> Option<i32> {
        None
    }

    fn constant_field(&self, _: FieldId, _: Option<ObjectId>) -> Option<Constant> {
        None
    }

    fn element(&self, _: ObjectId, _: i32) -> Option<Constant> {
        None
    }

    fn method_handle_target(&self, _: ObjectId) -> Option<MethodId> {
        None
    }

    fn member_target(&self, _: ObjectId) -> Option<Callee> {
        None
    }
}
