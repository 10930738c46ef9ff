//! Finds the class files and resources that a run can need, without loading anything.
//!
//! A class of the program is taken whole, with all that its constants name, so that reflection on it works. The JDK is
//! followed method by method, by rapid type analysis. A string that spells a class or a resource counts as naming it.

use std::rc::Rc;

use classfile::bytecode::{InvokeKind, instructions};
use classfile::{ClassFile, Constant, Instruction, MemberRef, ReferenceKind, access, mutf8};
use rustc_hash::{FxHashMap, FxHashSet};

use super::files::{Files, Place, services_file};
use super::unseen::{self, Dormant};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct TypeId(usize);

/// A name and a descriptor.
type Selector<'a> = (&'a [u8], &'a [u8]);

struct Type<'a> {
    name: &'a str,
    file: Rc<ClassFile<'a>>,
    /// None for a class of the program.
    module: Option<&'a str>,
    /// The class and its superclasses, nearest first, and then its interfaces.
    supertypes: Rc<[TypeId]>,
    instantiated_subtypes: Vec<TypeId>,
    /// The dispatched calls that name it.
    selectors: FxHashSet<Selector<'a>>,
}

/// Each is done once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Step {
    /// Its code runs, or that of a subtype.
    Initialize(TypeId),
    Instantiate(TypeId),
    /// Any member may be used.
    TakeWhole(TypeId),
    /// The method in this slot runs.
    Scan(TypeId, usize),
}

/// Paths, as in [`Files`].
#[derive(Default)]
pub(super) struct Kept<'a> {
    /// Files that are loaded as classes, which an image can stand in for.
    pub(super) classes: FxHashSet<&'a str>,
    pub(super) resources: FxHashSet<&'a str>,
    /// The string constants in the JDK's reachable code, which tell what it reads from its home.
    pub(super) jdk_strings: FxHashSet<&'a [u8]>,
}

pub(super) struct Reach<'a> {
    files: &'a Files<'a>,
    ids: FxHashMap<Box<[u8]>, Option<TypeId>>,
    types: Vec<Type<'a>>,
    done: FxHashSet<Step>,
    pending: Vec<Step>,
    initialized_in_image: FxHashSet<&'a [u8]>,
    kept: Kept<'a>,
    /// The rows that nothing has woken, each with the steps that wait for that.
    dormant: Vec<(&'static Dormant, Vec<Step>)>,
}

impl<'a> Reach<'a> {
    pub(super) fn new(files: &'a Files<'a>) -> Self {
        let (ids, types, done, pending, initialized_in_image, kept) = Default::default();
        let dormant = unseen::DORMANT.iter().map(|row| (row, Vec::new())).collect();
        Self { files, ids, types, done, pending, initialized_in_image, kept, dormant }
    }

    /// Notes that the initializer of this class will not run again.
    pub(super) fn skip_initializer(&mut self, class: &'a [u8]) {
        self.initialized_in_image.insert(class);
    }

    pub(super) fn finish(mut self) -> Kept<'a> {
        while let Some(step) = self.pending.pop() {
            match step {
                Step::Initialize(id) => self.initialize(id),
                Step::Instantiate(id) => self.instantiate(id),
                Step::TakeWhole(id) => self.take_whole(id),
                Step::Scan(id, slot) => self.scan(id, slot),
            }
        }
        self.kept
    }

    fn queue(&mut self, step: Step) {
        if self.done.insert(step) {
            self.pending.push(step);
        }
    }

    /// Keeps a class, and takes a step with it if it exists.
    pub(super) fn add(&mut self, class: &[u8], step: fn(TypeId) -> Step) {
        self.load(class).into_iter().for_each(|id| self.queue(step(id)));
    }

    /// Keeps a file for reading. Returns whether there is one.
    pub(super) fn add_resource(&mut self, path: &str) -> bool {
        self.files.places.get_key_value(path).map(|(path, _)| self.kept.resources.insert(path)).is_some()
    }

    /// Keeps the files of a resource bundle, in the locales that have one of these suffixes. `_` stands for all.
    pub(super) fn add_bundle(&mut self, base: &str, locales: &[&str]) {
        for path in self.files.starting_with(base) {
            let Some((locale, kind)) = path[base.len()..].split_once('.') else { continue };
            let is_wanted =
                locale.is_empty() || locales.iter().any(|&it| it == locale || it == "_" && locale.starts_with('_'));
            match kind {
                "properties" if is_wanted => _ = self.add_resource(path),
                "class" if is_wanted => self.add(path.trim_end_matches(".class").as_bytes(), Step::TakeWhole),
                _ => {}
            }
        }
    }

    /// Keeps a class, or an array's element type, and what loading it takes.
    fn load(&mut self, name: &[u8]) -> Option<TypeId> {
        if name.starts_with(b"[") {
            self.load_types_in(name);
            return self.load(b"java/lang/Object");
        }
        if let Some(&known) = self.ids.get(name) {
            return known;
        }
        // This also ends the search in a class that is its own supertype.
        self.ids.insert(name.into(), None);
        let (path, place, bytes) = self.files.read(&format!("{}.class", mutf8::to_str(name)))?;
        self.kept.classes.insert(path);
        let bytes = match bytes {
            std::borrow::Cow::Borrowed(bytes) => bytes,
            std::borrow::Cow::Owned(bytes) => bytes.leak(),
        };
        let file = Rc::new(ClassFile::parse_trusted(bytes).ok()?);
        let interfaces = file.interfaces.iter().filter_map(|index| file.constants.class_name(index).ok());
        let direct: Vec<_> = file.super_name.into_iter().chain(interfaces).filter_map(|name| self.load(name)).collect();
        let (id, mut seen) = (TypeId(self.types.len()), FxHashSet::default());
        let inherited = direct.iter().flat_map(|it| self.types[it.0].supertypes.iter().copied());
        let supertypes = std::iter::once(id).chain(inherited).filter(|&it| seen.insert(it)).collect();
        let module = if let Place::Jdk(resource) = place { Some(resource.module()) } else { None };
        let (name_text, (instantiated_subtypes, selectors)) = (path.trim_end_matches(".class"), Default::default());
        self.types.push(Type { name: name_text, file, module, supertypes, instantiated_subtypes, selectors });
        self.ids.insert(name.into(), Some(id));
        if module.is_none() {
            self.queue(Step::TakeWhole(id));
        }
        Some(id)
    }

    /// Keeps the classes in a descriptor or a generic signature.
    fn load_types_in(&mut self, descriptor: &[u8]) {
        types_in(descriptor).for_each(|name| _ = self.load(name));
    }

    fn load_constant(&mut self, file: &ClassFile, index: u16) -> Option<TypeId> {
        self.load(file.constants.class_name(index).ok()?)
    }

    fn initialize(&mut self, id: TypeId) {
        let Type { name, module, ref file, ref supertypes, .. } = self.types[id.0];
        let file = file.clone();
        supertypes.clone().iter().for_each(|&supertype| self.queue(Step::Initialize(supertype)));
        if !self.initialized_in_image.contains(file.name) {
            self.reach_named(id, b"<clinit>");
        }
        // Access checks load the nest's host, and `getSimpleName` the enclosing class.
        let outer = file.inner_classes.iter().find(|row| row.inner_class == file.this_class).map(|it| it.outer_class);
        for index in outer.into_iter().chain([file.nest_host]).chain(file.enclosing_method.map(|it| it.class)) {
            self.load_constant(&file, index);
        }
        if file.access & access::ENUM != 0 {
            self.reach_named(id, b"values");
            self.load_member_types(id);
        }
        // The verifier may load any class that is named. The boot loader's classes, as all in this module, are spared.
        if module != Some("java.base") {
            for (&constant, index) in file.constants.entries().iter().zip(0..) {
                match constant {
                    Constant::Class { .. } => _ = self.load_constant(&file, index),
                    Constant::Utf8(text) if text.contains(&b';') => self.load_types_in(text),
                    _ => {}
                }
            }
        }
        unseen::needed_by(name).for_each(|entry| self.add_unseen(entry));
    }

    /// Takes an entry of the tables in [`unseen`].
    pub(super) fn add_unseen(&mut self, entry: &str) {
        if let Some((prefix, suffix)) = entry.split_once('*') {
            for path in self.files.starting_with(prefix).into_iter().filter(|it| !it[prefix.len()..].contains('/')) {
                match path.strip_suffix(".class") {
                    Some(class) if class.ends_with(suffix) => self.add(class.as_bytes(), Step::TakeWhole),
                    None if suffix.is_empty() => _ = self.add_resource(path),
                    _ => {}
                }
            }
        } else if let Some((class, method)) = entry.split_once('.') {
            self.load(class.as_bytes()).into_iter().for_each(|id| self.call_named(id, method.as_bytes()));
        } else {
            self.add(entry.as_bytes(), Step::TakeWhole);
        }
    }

    /// Reflection on a class loads the types of all its members.
    fn load_member_types(&mut self, id: TypeId) {
        let file = self.types[id.0].file.clone();
        file.fields.iter().for_each(|field| self.load_types_in(field.descriptor));
        for method in &file.methods {
            self.load_types_in(method.descriptor);
            method.exceptions.iter().for_each(|index| _ = self.load_constant(&file, index));
        }
    }

    fn take_whole(&mut self, id: TypeId) {
        let Type { name, module, ref file, ref supertypes, .. } = self.types[id.0];
        let (file, supertypes) = (file.clone(), supertypes.clone());
        self.queue(Step::Instantiate(id));
        let methods = file.methods.iter().enumerate().filter(|(_, method)| method.name != b"<clinit>");
        methods.for_each(|(slot, _)| self.queue(Step::Scan(id, slot)));
        supertypes.iter().for_each(|&supertype| self.load_member_types(supertype));
        if module.is_some() {
            return;
        }
        self.add_providers(name);
        // A bundle is often found by the name of the class that uses it.
        self.add_bundle(name, &["_"]);
        for (&constant, index) in file.constants.entries().iter().zip(0..) {
            // An initializer that ran in the build may have left its strings in fields.
            if let Constant::String { text } = constant {
                self.follow_string(id, file.constants.utf8(text).unwrap_or_default());
            } else if let Ok(member) = file.constants.member(index) {
                self.wake(member);
            }
        }
        if file.annotations.declaration.is_some() || file.access & access::ANNOTATION != 0 {
            unseen::FOR_ANNOTATIONS.iter().for_each(|entry| self.add_unseen(entry));
        }
    }

    fn add_providers(&mut self, service: &str) {
        self.add_resource(&services_file(service));
        for provider in self.files.providers(service) {
            self.load(provider.as_bytes()).into_iter().for_each(|id| self.construct(id));
        }
    }

    /// Notes that reflection or the runtime makes an instance.
    fn construct(&mut self, id: TypeId) {
        self.reach_named(id, b"<init>");
        self.reach_named(id, b"provider");
    }

    fn instantiate(&mut self, id: TypeId) {
        self.queue(Step::Initialize(id));
        for &supertype in &*self.types[id.0].supertypes.clone() {
            self.types[supertype.0].instantiated_subtypes.push(id);
            let selectors: Vec<_> = self.types[supertype.0].selectors.iter().copied().collect();
            selectors.into_iter().for_each(|selector| self.select(id, selector));
        }
    }

    /// Reaches what a class declares or inherits. That may be any of the default methods that match.
    fn select(&mut self, id: TypeId, selector: Selector) {
        for &holder in &*self.types[id.0].supertypes.clone() {
            let file = &self.types[holder.0].file;
            let Some(slot) = file.methods.iter().position(|it| (it.name, it.descriptor) == selector) else { continue };
            let is_certain = !file.is_interface() && file.methods[slot].access & access::ABSTRACT == 0;
            self.queue(Step::Scan(holder, slot));
            if is_certain {
                return;
            }
        }
    }

    fn dispatch(&mut self, id: TypeId, selector: Selector<'a>) {
        if self.types[id.0].selectors.insert(selector) {
            self.types[id.0].instantiated_subtypes.clone().into_iter().for_each(|it| self.select(it, selector));
        }
    }

    fn reach_named(&mut self, id: TypeId, name: &[u8]) {
        let file = self.types[id.0].file.clone();
        let named = file.methods.iter().enumerate().filter(|(_, method)| method.name == name);
        named.for_each(|(slot, _)| self.queue(Step::Scan(id, slot)));
    }

    /// Like [`Self::reach_named`], with the methods that override those.
    fn call_named(&mut self, id: TypeId, name: &[u8]) {
        self.reach_named(id, name);
        let file = self.types[id.0].file.clone();
        let named = file.methods.iter().filter(|it| it.name == name && !it.is_static() && name != b"<init>");
        named.for_each(|method| self.dispatch(id, (method.name, method.descriptor)));
    }

    /// Notes a call of a method by a method handle, or by something else that hides the kind of the call.
    pub(super) fn add_method(&mut self, member: MemberRef<'a>) {
        self.call(member, false);
        self.call(member, member.name != b"<init>");
    }

    /// Notes that the program uses a method of the JDK.
    pub(super) fn wake(&mut self, member: MemberRef) {
        let woken = self.dormant.extract_if(.., |(row, _)| row.is_woken_by(member.class, member.name));
        self.pending.extend(woken.flat_map(|(_, waiting)| waiting));
    }

    fn call(&mut self, member: MemberRef<'a>, is_dispatched: bool) {
        let Some(id) = self.load(member.class) else { return };
        let selector = (member.name, member.descriptor);
        if is_dispatched {
            self.dispatch(id, selector)
        } else {
            self.select(id, selector)
        }
        // A signature-polymorphic call resolves its descriptor.
        if matches!(member.class, b"java/lang/invoke/MethodHandle" | b"java/lang/invoke/VarHandle") {
            self.load_types_in(member.descriptor);
        }
    }

    fn scan(&mut self, id: TypeId, slot: usize) {
        let file = self.types[id.0].file.clone();
        let method = &file.methods[slot];
        if let Some((_, waiting)) = self.dormant.iter_mut().find(|(row, _)| row.has(file.name, method.name)) {
            return waiting.push(Step::Scan(id, slot));
        }
        self.queue(if method.name == b"<init>" && self.types[id.0].module.is_some() && !is_abstract(&file) {
            Step::Instantiate(id)
        } else {
            Step::Initialize(id)
        });
        if method.access & access::NATIVE != 0 {
            let result = types_in(classfile::descriptor::return_type(method.descriptor)).next();
            result.and_then(|name| self.load(name)).into_iter().for_each(|it| self.queue(Step::Instantiate(it)));
        }
        let Some(code) = &method.code else { return };
        code.exception_table.iter().for_each(|handler| _ = self.load_constant(&file, handler.catch_type));
        let mut literals = Literals { classes: vec![id], strings: Vec::new(), reflects: false };
        for (_, instruction) in instructions(code.bytes).map_while(Result::ok) {
            let Some(index) = instruction.constant() else { continue };
            match (instruction, file.constants.member(index)) {
                (Instruction::Invoke(kind, _), Ok(member)) => {
                    literals.reflects |= unseen::finds_members(member);
                    self.call(member, matches!(kind, InvokeKind::Virtual | InvokeKind::Interface));
                }
                (Instruction::GetStatic(_) | Instruction::PutStatic(_), Ok(member)) => {
                    self.add(member.class, Step::Initialize);
                }
                (_, Ok(member)) => _ = self.load(member.class),
                (Instruction::Ldc(_) | Instruction::InvokeDynamic { .. }, _) => {
                    self.follow_constant(id, index, &mut literals, MAX_CONSTANT_DEPTH);
                }
                _ => _ = self.load_constant(&file, index),
            }
        }
        for class in literals.classes.into_iter().filter(|_| literals.reflects) {
            self.load_member_types(class);
            literals.strings.iter().for_each(|name| self.call_named(class, name));
        }
    }

    fn follow_constant(&mut self, id: TypeId, index: u16, literals: &mut Literals<'a>, depth: u32) -> Option<()> {
        let file = self.types[id.0].file.clone();
        match file.constants.get(index) {
            Constant::String { text } => {
                literals.strings.push(file.constants.utf8(text).ok()?);
                self.follow_string(id, file.constants.utf8(text).ok()?);
            }
            Constant::Class { .. } => {
                let class = self.load_constant(&file, index)?;
                literals.classes.push(class);
                self.add_providers(self.types[class.0].name);
            }
            Constant::MethodType { descriptor } => self.load_types_in(file.constants.utf8(descriptor).ok()?),
            Constant::MethodHandle { kind, member } => {
                let member = file.constants.member(member).ok()?;
                self.load_types_in(member.descriptor);
                self.add(member.class, Step::Initialize);
                self.call(member, matches!(kind, ReferenceKind::InvokeVirtual | ReferenceKind::InvokeInterface));
                // A lambda's body may be private, and so in a class that has no instance yet.
                self.call(member, false);
            }
            Constant::Dynamic { bootstrap_method, .. } | Constant::InvokeDynamic { bootstrap_method, .. } => {
                let descriptor = file.constants.descriptor(index).ok()?;
                self.load_types_in(descriptor);
                // A lambda is an instance of its interface.
                types_in(descriptor).last().into_iter().for_each(|name| self.add(name, Step::Instantiate));
                let (bootstrap, depth) =
                    (file.bootstrap_methods.get(usize::from(bootstrap_method))?, depth.checked_sub(1)?);
                for index in bootstrap.arguments.iter().chain([bootstrap.method]) {
                    self.follow_constant(id, index, literals, depth);
                }
            }
            _ => {}
        }
        Some(())
    }

    /// Takes `text` for the name of a class, a bundle, a resource or a folder of resources, if there is one.
    fn follow_string(&mut self, user: TypeId, text: &'a [u8]) {
        let Type { name, module, .. } = self.types[user.0];
        let Ok(path) = str::from_utf8(text).map(|text| text.trim_start_matches('/')) else { return };
        if module.is_some() {
            self.kept.jdk_strings.insert(text);
        }
        if path.len() < 3 || path.contains(' ') {
            return;
        }
        let package = name.rsplit_once('/').map_or("", |(package, _)| package);
        for path in [path, format!("{package}/{path}").trim_start_matches('/')] {
            let files = if path.ends_with('/') { self.files.starting_with(path) } else { vec![path] };
            files.into_iter().filter(|file| !file.ends_with(".class")).for_each(|file| _ = self.add_resource(file));
        }
        if path.contains('/') || module.is_some() && !path.contains('.') {
            return;
        }
        let base = path.replace('.', "/");
        match self.load(base.as_bytes()) {
            Some(class) if module.is_some() && !self.is_bundle(class) => self.construct(class),
            _ => self.add_bundle(&base, if module.is_some() { &["_en", "_en_US"] } else { &["_"] }),
        }
    }

    fn is_bundle(&self, id: TypeId) -> bool {
        self.types[id.0].supertypes.iter().any(|it| self.types[it.0].name == "java/util/ResourceBundle")
    }
}

/// Ends the search in dynamic constants that name themselves.
const MAX_CONSTANT_DEPTH: u32 = 4;

/// The constants of one method. If it looks members up by name, these are the likely classes and names.
struct Literals<'a> {
    classes: Vec<TypeId>,
    strings: Vec<&'a [u8]>,
    reflects: bool,
}

fn is_abstract(file: &ClassFile) -> bool {
    file.access & access::ABSTRACT != 0
}

fn types_in(descriptor: &[u8]) -> impl Iterator<Item = &[u8]> {
    let parts = descriptor.split(|&byte| byte == b';' || byte == b'<');
    parts.filter_map(|part| Some(&part[part.iter().position(|&byte| byte == b'L')? + 1..]))
}
