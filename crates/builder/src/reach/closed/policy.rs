//! The policy of a closed world: every path of every reachable method, and what loading and reflection need besides.

use classfile::bytecode::instructions;
use classfile::descriptor::return_type;
use classfile::{Instruction, access};
use rustc_hash::FxHashSet;
use vm::link::{find_field, find_method};
use vm::meta::{Constant, MemberRef, Use};
use vm::{Class, Field, Known, Link, Method, Symbol, world};

use super::classes::{Classes, is_found_by_name};
use super::files::Files;
use super::names::types_in;
use super::unseen::{self, Dormant};
use crate::reach::analysis::Analysis;
use crate::reach::policy::{Policy, Target};
use crate::reach::scan::Scan;
use crate::reach::worklist::Distance;

/// Ends the search in dynamic constants that name themselves.
const MAX_CONSTANT_DEPTH: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Task {
    /// Code of the class runs, or that of a subtype.
    Link(Link<Class>),
    /// Reflection lists its members.
    Reflect(Link<Class>),
    /// Any member may be used.
    TakeWhole(Link<Class>),
    /// The program may read annotations.
    Annotations,
}

/// The constants of the method being scanned. If it looks members up by name, these are the likely classes and names.
#[derive(Default)]
struct Literals {
    classes: Vec<Link<Class>>,
    strings: Vec<Symbol>,
    reflects: bool,
}

pub(super) struct ClosedWorld<'a> {
    pub(super) files: &'a Files<'a>,
    pub(super) classes: Classes<'a>,
    pub(super) resources: FxHashSet<&'a str>,
    pub(super) jdk_strings: FxHashSet<Symbol>,
    /// The rows that nothing has woken, each with the methods that wait for that.
    dormant: Vec<(&'static Dormant, Vec<Link<Method>>)>,
    /// The classes and names of the members that the program is known to use.
    used: FxHashSet<(Symbol, Symbol)>,
    literals: Literals,
}

impl<'a> ClosedWorld<'a> {
    pub(super) fn new(files: &'a Files<'a>, classes: Classes<'a>) -> Self {
        let (resources, jdk_strings, used, literals) = Default::default();
        let dormant = unseen::DORMANT.iter().map(|row| (row, Vec::new())).collect();
        Self { files, classes, resources, jdk_strings, dormant, used, literals }
    }
}

impl<'a> Policy for ClosedWorld<'a> {
    type Task = Task;

    fn perform(analysis: &mut Analysis<Self>, task: Task) {
        match task {
            Task::Link(class) => analysis.link(class),
            Task::Reflect(class) => analysis.load_member_types(class),
            Task::TakeWhole(class) => analysis.take_whole(class),
            Task::Annotations => unseen::FOR_ANNOTATIONS.iter().for_each(|entry| analysis.add_unseen(entry)),
        }
    }

    const AWAITS_RECEIVER: bool = true;

    fn covers(&self, _: Link<Class>) -> bool {
        true
    }

    /// Everything is taken, so nothing is ranked.
    fn farther(_: Distance, _: f32) -> Distance {
        Distance::ZERO
    }

    fn has_budget(&self, _: Distance) -> bool {
        true
    }

    fn enter(scan: &mut Scan<Self>) -> bool {
        let (method, world) = (scan.method, &mut scan.analysis.policy);
        if !world.classes.is_of_program(method.holder)
            && let Some((_, waiting)) =
                world.dormant.iter_mut().find(|(row, _)| row.has(&method.holder.name, &method.name))
        {
            waiting.push(method);
            return false;
        }
        world.literals.classes.push(method.holder);
        true
    }

    fn follow_implicit(scan: &mut Scan<Self>) {
        let method = scan.method;
        if method.is_native() {
            let result =
                types_in(return_type(&method.descriptor)).next().and_then(|name| scan.analysis.load_named(name));
            result.inspect(|&class| scan.analysis.instantiate_subtype(class, Distance::ZERO));
        } else if !method.has_bytecode() && !method.is_abstract() {
            // Where the runtime replaces a method, it calls back into the Java code that the method would have called.
            scan.method = scan.analysis.policy.classes.original(method).unwrap_or(method);
        }
    }

    fn paths(scan: &mut Scan<Self>) -> impl Iterator<Item = (Instruction<'static>, f32)> + use<'a> {
        instructions(scan.method.code.kept_by(vm::meta::Building::get()))
            .map_while(Result::ok)
            .map(|(_, instruction)| (instruction, 1.0))
    }

    fn resolve_class(scan: &mut Scan<Self>, index: u16) -> Option<Link<Class>> {
        scan.analysis.load_constant(scan.method.holder, index)
    }

    fn resolve_field(scan: &mut Scan<Self>, index: u16, usage: Use) -> Option<Link<Field>> {
        let member = scan.method.holder.constant(index).member()?;
        let named = Self::resolve_class(scan, member.class)?;
        matches!(usage, Use::GetStatic | Use::PutStatic).then(|| find_field(named, member.name, member.descriptor))?
    }

    fn resolve_call(scan: &mut Scan<Self>, index: u16, usage: Use) -> Option<Target> {
        let caller = scan.method.holder;
        let MemberRef { class, name, descriptor } = caller.constant(index).member()?;
        let named = Self::resolve_class(scan, class)?;
        scan.analysis.policy.literals.reflects |= unseen::finds_members(&named.name, &name);
        // A signature-polymorphic call resolves its descriptor.
        if named == Known::MethodHandle.class() || named == Known::VarHandle.class() {
            scan.analysis.load_types_in(&descriptor);
        }
        let is_on_array = matches!(caller.constant(class), Constant::Class(name) if name.starts_with(b"["));
        // `invokespecial` searches from the direct superclass, whichever superclass it names (JVMS 6.5).
        let is_super_call = usage == Use::InvokeSpecial && name != "<init>" && !named.is_interface();
        let start = caller.superclass.filter(|superclass| is_super_call && superclass.is_subtype_of(named));
        let callee = find_method(start.unwrap_or(named), name, descriptor)?;
        Some(match usage {
            Use::InvokeVirtual | Use::InvokeInterface if !is_on_array => Target::Dispatched(named, callee),
            _ => Target::Direct(callee),
        })
    }

    fn follow_constant(scan: &mut Scan<Self>, index: u16) {
        scan.constant(index, MAX_CONSTANT_DEPTH);
    }

    fn follow_call_site(scan: &mut Scan<Self>, index: u16, _: f32) {
        scan.constant(index, MAX_CONSTANT_DEPTH);
    }

    fn leave(scan: &mut Scan<Self>) {
        let Literals { classes, strings, reflects } = std::mem::take(&mut scan.analysis.policy.literals);
        for class in classes.into_iter().filter(|_| reflects) {
            scan.analysis.add_task(Task::Reflect(class));
            strings.iter().for_each(|name| scan.analysis.call_named(class, name));
        }
    }

    fn on_initialization(analysis: &mut Analysis<Self>, class: Link<Class>) {
        analysis.add_task(Task::Link(class));
    }

    fn on_instantiation(analysis: &mut Analysis<Self>, class: Link<Class>) {
        analysis.initialize(class, Distance::ZERO, &mut |_| false);
    }
}

impl Scan<'_, '_, '_, ClosedWorld<'_>> {
    /// Follows what resolving a constant would load and call.
    fn constant(&mut self, index: u16, depth: u32) -> Option<()> {
        let (holder, analysis) = (self.method.holder, &mut *self.analysis);
        match holder.constant(index) {
            Constant::String(text) => {
                analysis.policy.literals.strings.push(text);
                // Taking a class of the program whole has followed its strings.
                if !analysis.policy.classes.is_of_program(holder) {
                    analysis.follow_string(holder, text);
                }
            }
            Constant::Class(_) => {
                let class = analysis.load_constant(holder, index)?;
                analysis.policy.literals.classes.push(class);
                analysis.add_providers(class);
            }
            Constant::MethodType(descriptor) => analysis.load_types_in(&descriptor),
            Constant::MethodHandle { member: index, .. } => {
                let MemberRef { class, name, descriptor } = holder.constant(index).member()?;
                analysis.load_types_in(&descriptor);
                let named = analysis.load_constant(holder, class)?;
                match holder.constant(index) {
                    Constant::Field(_) => self.initialize(find_field(named, name, descriptor)?.holder),
                    _ => {
                        let method = find_method(named, name, descriptor)?;
                        analysis.call(named, method, Distance::ZERO);
                        // The handle may also call it without dispatch.
                        analysis.add_root(method);
                    }
                }
            }
            Constant::Dynamic { bootstrap, descriptor, .. } | Constant::InvokeDynamic { bootstrap, descriptor, .. } => {
                analysis.load_types_in(&descriptor);
                // A lambda is an instance of its interface.
                let result = types_in(&descriptor).last().and_then(|name| analysis.load_named(name));
                result.inspect(|&class| analysis.instantiate_subtype(class, Distance::ZERO));
                let (bootstrap, depth) =
                    (holder.info.bootstraps.as_slice().get(usize::from(bootstrap))?, depth.checked_sub(1)?);
                for &index in bootstrap.arguments.iter().chain(&[bootstrap.method_handle as u16]) {
                    self.constant(index, depth);
                }
            }
            _ => {}
        }
        Some(())
    }
}

impl Analysis<ClosedWorld<'_>> {
    /// Keeps a class, or an array's element type, and what loading it takes. `Object` stands for an array.
    pub(super) fn load(&mut self, name: Symbol) -> Option<Link<Class>> {
        if name.starts_with(b"[") {
            self.load_types_in(&name);
            return Some(Known::Object.class());
        }
        let class = self.policy.classes.find(name);
        while let Some(new) = self.policy.classes.new.pop() {
            if self.policy.classes.is_of_program(new) {
                self.add_task(Task::TakeWhole(new));
            }
        }
        class
    }

    pub(super) fn load_named(&mut self, name: &[u8]) -> Option<Link<Class>> {
        self.load(Symbol::new(name))
    }

    /// Keeps the classes in a descriptor or a generic signature.
    fn load_types_in(&mut self, descriptor: &[u8]) {
        types_in(descriptor).for_each(|name| _ = self.load_named(name));
    }

    fn load_constant(&mut self, holder: Link<Class>, index: u16) -> Option<Link<Class>> {
        let Constant::Class(name) = holder.constant(index) else { return None };
        // A hidden class, or one of a custom loader, may name what no built-in loader has.
        let resolved = (!is_found_by_name(holder)).then(|| holder.resolved[usize::from(index)].class()).flatten();
        resolved.filter(|class| !class.is_array()).or_else(|| self.load(name))
    }

    /// Reflection on a class loads the types of all its members.
    fn load_member_types(&mut self, class: Link<Class>) {
        class.fields.iter().for_each(|field| self.load_types_in(&field.descriptor));
        for method in &class.methods {
            self.load_types_in(&method.descriptor);
            method.info.exceptions.iter().for_each(|&index| _ = self.load_constant(class, index));
        }
    }

    fn link(&mut self, class: Link<Class>) {
        class.direct_supertypes().for_each(|supertype| self.add_task(Task::Link(supertype)));
        // Access checks load the nest's host, and `getSimpleName` the enclosing class.
        let info = class.info;
        let outer = info.inner_classes.iter().find(|row| row.inner == info.this_index).map(|row| row.outer);
        for index in outer.into_iter().chain([info.nest_host, info.enclosing_class]) {
            self.load_constant(class, index);
        }
        if class.access & access::ENUM != 0 {
            self.call_named(class, b"values");
            self.add_task(Task::Reflect(class));
        }
        // The verifier may load any class that is named. The boot loader's classes, as all in this module, are spared.
        if class.module() != world().java_base() {
            self.load_all_named_by(class);
        }
        unseen::needed_by(&class.name).for_each(|entry| self.add_unseen(entry));
    }

    fn load_all_named_by(&mut self, class: Link<Class>) {
        self.add_task(Task::Reflect(class));
        for index in 0..class.constant_count() {
            match class.constant(index as u16) {
                Constant::Class(_) => _ = self.load_constant(class, index as u16),
                Constant::Utf8(text) | Constant::String(text) if text.contains(&b';') => self.load_types_in(&text),
                Constant::Field(MemberRef { descriptor, .. })
                | Constant::Method(MemberRef { descriptor, .. })
                | Constant::InterfaceMethod(MemberRef { descriptor, .. })
                | Constant::MethodType(descriptor)
                | Constant::Dynamic { descriptor, .. }
                | Constant::InvokeDynamic { descriptor, .. } => self.load_types_in(&descriptor),
                _ => {}
            }
        }
        let info = class.info;
        let of_members =
            class.fields.iter().map(|it| it.signature).chain(class.methods.iter().map(|it| it.info.signature));
        let signatures = [info.signature, info.enclosing_method_descriptor].into_iter().chain(of_members);
        signatures.flatten().for_each(|signature| self.load_types_in(&signature));
    }

    /// Reaches every method but the initializer, as if on an instance.
    pub(super) fn take_methods(&mut self, class: Link<Class>) {
        self.instantiate_subtype(class, Distance::ZERO);
        let methods = class.methods.iter().filter(|method| method.name != "<clinit>");
        methods.for_each(|&method| self.reach(method, Distance::ZERO));
    }

    fn take_whole(&mut self, class: Link<Class>) {
        self.take_methods(class);
        class.ancestry().chain(class.all_interfaces()).for_each(|supertype| self.add_task(Task::Reflect(supertype)));
        if !self.policy.classes.is_of_program(class) {
            return;
        }
        self.add_providers(class);
        // A bundle is often found by the name of the class that uses it.
        self.add_bundle(&class.name.to_string(), &["_"]);
        for constant in class.pool.iter().map(|entry| entry.decode()) {
            // An initializer that ran in the build may have left its strings in fields.
            if let Constant::String(text) = constant {
                self.follow_string(class, text);
            } else if let Some(member) = constant.member()
                && let Constant::Class(holder) = class.constant(member.class)
            {
                self.wake(holder, member.name);
            }
        }
        if !class.info.annotations.declaration.is_empty() || class.access & access::ANNOTATION != 0 {
            self.add_task(Task::Annotations);
        }
    }

    /// Notes that the program uses this member.
    pub(super) fn wake(&mut self, class: Symbol, name: Symbol) {
        if self.policy.used.insert((class, name)) {
            let woken = self.policy.dormant.extract_if(.., |(row, _)| row.is_woken_by(&class, &name));
            let methods: Vec<_> = woken.flat_map(|(_, waiting)| waiting).collect();
            methods.into_iter().for_each(|method| self.retry(method));
        }
    }
}
