//! Answers the compiler's questions from the VM's metadata. No answer loads a class, allocates or runs Java.

mod constants;
mod objects;
mod vectors;

use compiler::ir::{Constant, Storage, Type};
use compiler::specialization::Specialization;
use compiler::vm::{
    CallSite, Callee, ClassId, ClassInfo, ClassKind, Counters, Dispatch, FieldId, FieldInfo, Handler, LikelyTarget,
    Loadable, MethodId, MethodInfo, ObjectId, VectorClass, Vm,
};
use heap::ObjRef;
use smallvec::SmallVec;
use target::Target;
use vm::bindings::{call_site, class, lambda_form, member_name, method_handle, reference, resolved_method_name};
use vm::link::is_signature_polymorphic;
use vm::meta::{self, ClassState, FieldFlags, MethodFlags, Use};
use vm::stubs::Linker;
use vm::{Class, Field, Kind, Known, Link, Method, Symbol, world};

pub use self::constants::is_trusted_final;
pub use self::objects::{Handles, Objects};
pub(crate) use self::vectors::vector_class;
use crate::ids::{Identified, Linked};

/// A dispatched call, as the compiler asks about it.
#[derive(Clone, Copy)]
pub struct Call {
    pub caller: Link<Method>,
    pub bci: u16,
    /// The method that the instruction resolved to.
    pub callee: Link<Method>,
    /// What the receiver is known to be an instance of.
    pub bound: Option<Link<Class>>,
}

/// What a build or a profile knows beyond the VM's present state.
pub trait Oracle {
    /// The methods that the call is likely to run, likeliest first. Only speed depends on the answer.
    fn likely_targets(&self, _call: Call) -> SmallVec<[LikelyTarget; 2]> {
        SmallVec::new()
    }

    /// How often the conditional branch at `bci` is taken.
    fn branch_probability(&self, _method: Link<Method>, _bci: u16) -> Option<f32> {
        None
    }

    /// These four are as in [`Vm`].
    fn switch_probabilities(&self, _method: Link<Method>, _bci: u16) -> Option<Vec<f32>> {
        None
    }

    fn may_speculate(&self, _method: Link<Method>, _bci: u16) -> bool {
        false
    }

    fn optimized_size(&self, _method: Link<Method>) -> Option<u32> {
        None
    }

    fn counters(&self, _method: Link<Method>, _bci: u16, _kind: Counters) -> Option<u32> {
        None
    }

    /// The class of every object that the type test at `bci` has seen, if there was just one.
    fn only_class_seen(&self, _method: Link<Method>, _bci: u16) -> Option<Link<Class>> {
        None
    }

    /// Whether a final or stable field will still have its present value when the code runs.
    fn is_constant(&self, _field: Link<Field>) -> bool {
        true
    }

    /// Whether the method is not worth inlining, whatever its size.
    fn is_slow_path(&self, _method: Link<Method>) -> bool {
        false
    }

    /// Whether code may hold a reference to the object.
    fn can_embed(&self, _object: ObjRef) -> bool {
        true
    }

    /// Present if the compilation is a partial evaluation.
    fn specialization(&self) -> Option<&dyn Specialization> {
        None
    }

    /// Whether the code is for an image, in which no object moves.
    fn is_for_image(&self) -> bool {
        false
    }

    /// The machine that will run the code. The oracle of an image names its own.
    fn target(&self) -> Target {
        Target::native()
    }
}

/// The oracle that knows nothing.
impl Oracle for () {}

/// The VM as one compilation sees it.
pub struct View<'a> {
    pub(crate) oracle: &'a dyn Oracle,
    pub(crate) objects: Objects<'a>,
}

/// A compilation runs under a [`vm::unload::Hold`], or where no collection happens.
impl meta::KeepsLoaded for View<'_> {}

impl<'a> View<'a> {
    /// For any thread, as long as no collection happens before the records are linked. An object's id is its reference.
    pub fn frozen(oracle: &'a dyn Oracle) -> Self {
        Self { oracle, objects: Objects::Frozen }
    }

    pub fn new(oracle: &'a dyn Oracle, objects: Objects<'a>) -> Self {
        Self { oracle, objects }
    }

    /// Whether the object will never move, wherever the code runs.
    pub(crate) fn is_fixed(&self, object: ObjectId) -> bool {
        self.oracle.is_for_image() || self.objects.is_immortal(object)
    }

    fn embed(&self, object: ObjRef) -> Option<ObjectId> {
        self.oracle.can_embed(object).then(|| self.objects.id(object))
    }

    /// Names the object that `find` gives.
    fn find(&self, find: impl FnOnce() -> Option<ObjRef>) -> Option<ObjectId> {
        self.objects.inspect(|| self.embed(find()?))
    }

    fn inspect<T>(&self, object: ObjectId, body: impl FnOnce(ObjRef) -> T) -> T {
        self.objects.inspect(|| body(self.objects.get(object)))
    }
}

fn storage(kind: Kind) -> Storage {
    Storage::of_descriptor(kind.letter())
}

fn callee(method: Link<Method>) -> Callee {
    let index = method.dispatch_index.into();
    match method.dispatch {
        meta::Dispatch::Direct => Callee::Direct(method.id()),
        meta::Dispatch::Virtual => Callee::Dispatched(method.id(), Dispatch::Virtual { index }),
        meta::Dispatch::Interface => {
            Callee::Dispatched(method.id(), Dispatch::Interface { interface: method.holder.id(), index })
        }
    }
}

/// The method that an instance of exactly `receiver` runs for `method`, unless that is an error.
pub fn select(receiver: Link<Class>, method: Link<Method>) -> Option<Link<Method>> {
    if !receiver.is_subtype_of(method.holder) {
        return None;
    }
    vm::link::selected(receiver, method).filter(|&selected| is_callable(selected))
}

/// An abstract method in a class's tables stands for an error, or for a choice that the runtime makes.
pub(crate) fn is_callable(selected: Link<Method>) -> bool {
    !selected.is_abstract()
}

/// Whether the method constant at `index` is signature-polymorphic and needs linking, resolved or not.
fn is_call_site(holder: Link<Class>, index: u16) -> bool {
    let meta::Constant::Method(member) = holder.constant(index) else { return false };
    let meta::Constant::Class(name) = holder.constant(member.class) else { return false };
    let is_polymorphic = |class: Link<Class>| class.name == name && is_signature_polymorphic(class, member.name);
    [Known::MethodHandle, Known::VarHandle].into_iter().map(Known::class).any(is_polymorphic)
        && !Linker::ALL.iter().any(|linker| member.name == linker.name())
}

fn class_named(context: Link<Class>, descriptor: &[u8]) -> Option<Link<Class>> {
    match descriptor {
        [b'[', component @ ..] => class_named(context, component)?.array_class.get(),
        [b'L', name @ .., b';'] => {
            let symbol = Symbol::existing(name)?;
            // Only the JDK's loaders may define classes under `java/`, so all loaders agree on those.
            let in_jdk = || name.starts_with(b"java/").then(|| world().boot_loader().find(symbol))?;
            context.loader.find(symbol).or_else(in_jdk)
        }
        &[letter] => Some(world().primitive(Kind::from_letter(letter)?)),
        _ => None,
    }
}

fn member_method(member: ObjRef) -> Option<Link<Method>> {
    if !member_name::CLASS.is(Class::of(member)) {
        return None;
    }
    resolved_method_name::TARGET.get(member_name::METHOD.peek(member)?)
}

impl Vm for View<'_> {
    fn specialization(&self) -> Option<&dyn Specialization> {
        self.oracle.specialization()
    }

    fn class(&self, class: ClassId) -> ClassInfo<'_> {
        let class = class.link().kept_by(self);
        let kind = match class.component {
            Some(component) if component.is_primitive() => ClassKind::PrimitiveArray(storage(component.kind)),
            Some(component) => ClassKind::ReferenceArray(component.id()),
            None if class.is_primitive() => ClassKind::Primitive,
            None if class.is_interface() => ClassKind::Interface,
            None => ClassKind::Instance,
        };
        ClassInfo {
            name: class.name.bytes(),
            kind,
            superclass: class.superclass.map(Link::id),
            is_final: class.is_final(),
            is_initialized: class.is_initialized(),
            instance_size: class.shape.instance_size,
            slow_allocation: class.slow_allocation,
            check_offset: class.check_offset.into(),
            flags: class.flags.0,
        }
    }

    fn method(&self, method: MethodId) -> MethodInfo<'_> {
        let method = method.link().kept_by(self);
        let is_verified = method.has_bytecode() && method.holder.state() != ClassState::Loaded;
        // Other code may lack the states that a stack walk reads its locals from.
        let is_apart = method.flags.has(MethodFlags::INSPECTED) && self.specialization().is_none();
        MethodInfo {
            holder: method.holder.id(),
            constants: method.constants.id(),
            name: method.name.bytes(),
            descriptor: method.descriptor.bytes(),
            is_static: method.is_static(),
            is_synchronized: method.is_synchronized(),
            code: if is_verified { method.code.as_slice() } else { &[] },
            max_locals: method.max_locals,
            force_inline: method.flags.has(MethodFlags::FORCE_INLINE),
            dont_inline: method.flags.has(MethodFlags::DONT_INLINE | MethodFlags::CHANGES_CURRENT_THREAD)
                || method.is_interpreted_only()
                || is_apart,
            caller_sensitive: method.flags.has(MethodFlags::CALLER_SENSITIVE),
            hidden: method.flags.has(MethodFlags::HIDDEN | MethodFlags::LAMBDA_FORM),
            forwards_calls: method.forwards_calls(),
            is_boot: method.holder.loader.is_boot() && method.constants == method.holder,
        }
    }

    fn current(&self, method: MethodId) -> MethodId {
        method.link().current().id()
    }

    fn handlers(&self, method: MethodId) -> Vec<Handler> {
        let convert = |&meta::Handler { start, end, target, catch_type }| Handler { start, end, target, catch_type };
        method.link().info.handlers.iter().map(convert).collect()
    }

    fn is_subtype(&self, class: ClassId, supertype: ClassId) -> bool {
        class.link().is_subtype_of(supertype.link())
    }

    fn class_named(&self, context: ClassId, descriptor: &[u8]) -> Option<ClassId> {
        class_named(context.link(), descriptor).map(Link::id)
    }

    fn array_class(&self, component: ClassId) -> Option<ClassId> {
        component.link().array_class.get().map(Link::id)
    }

    fn descriptor_at(&self, holder: ClassId, index: u16) -> &[u8] {
        use meta::Constant::{Field, InterfaceMethod, InvokeDynamic, Method};
        match holder.link().constant(index) {
            Field(member) | Method(member) | InterfaceMethod(member) => member.descriptor.kept_by(self),
            InvokeDynamic { descriptor, .. } => descriptor.kept_by(self),
            _ => unreachable!("verified code names a member"),
        }
    }

    fn class_at(&self, holder: ClassId, index: u16) -> Option<ClassId> {
        holder.link().resolved[usize::from(index)].class().map(Link::id)
    }

    fn field_at(&self, method: MethodId, index: u16, opcode: u8) -> Option<FieldInfo> {
        let field = method.link().constants.resolved[usize::from(index)].field(Use::of(opcode)?)?;
        Some(self.field_info(field))
    }

    fn callee_at(&self, holder: ClassId, index: u16, opcode: u8) -> Option<Callee> {
        let (holder, usage) = (holder.link(), Use::of(opcode)?);
        match (holder.resolved[usize::from(index)].method(usage), usage) {
            (Some(method), Use::InvokeStatic | Use::InvokeSpecial) => Some(Callee::Direct(method.id())),
            (Some(method), _) => Some(callee(method)),
            (None, Use::InvokeVirtual) if is_call_site(holder, index) => Some(Callee::CallSite),
            (None, _) => None,
        }
    }

    fn receiver_interface(&self, holder: ClassId, index: u16, opcode: u8) -> Option<ClassId> {
        let (holder, usage) = (holder.link(), Use::of(opcode)?);
        let method = holder.resolved[usize::from(index)].method(usage)?;
        let dispatches_on = |interface| {
            usage == Use::InvokeInterface && method.dispatch == meta::Dispatch::Interface && method.holder == interface
        };
        vm::link::receiver_interface(holder, index, usage, method).filter(|&it| !dispatches_on(it)).map(Link::id)
    }

    fn call_site(&self, holder: ClassId, entry: u16) -> Option<CallSite> {
        self.objects.inspect(|| {
            let (target, appendix) = holder.link().resolved[usize::from(entry)].call_site()?;
            Some(CallSite { target: target.id(), appendix: Some(self.embed(appendix)?) })
        })
    }

    fn loadable_at(&self, holder: ClassId, index: u16) -> Loadable {
        let resolved = &holder.link().kept_by(self).resolved[usize::from(index)];
        let unresolved = Loadable::Unresolved(Type::Ref);
        Loadable::Constant(match holder.link().constant(index) {
            meta::Constant::Integer(value) => Constant::Int(value),
            meta::Constant::Long(value) => Constant::Long(value),
            meta::Constant::Float(value) => Constant::Float(value.to_bits()),
            meta::Constant::Double(value) => Constant::Double(value.to_bits()),
            meta::Constant::Class(_) => return resolved.class().map_or(unresolved, |it| Loadable::Class(it.id())),
            meta::Constant::Dynamic { descriptor, .. } => {
                let ty = Storage::of_descriptor(descriptor.bytes()[0]).ty();
                let value = || self.objects.inspect(|| self.element_value(resolved.object()?, 0));
                return (ty == Type::Ref).then(value).flatten().map_or(Loadable::Unresolved(ty), Loadable::Constant);
            }
            _ => match self.find(|| resolved.object()) {
                Some(object) => Constant::Object(object),
                None => return Loadable::Entry,
            },
        })
    }

    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        select(receiver.link(), method.link()).map(Link::id)
    }

    fn is_final(&self, method: MethodId) -> bool {
        let method = method.link();
        (method.is_final() && !method.flags.has(MethodFlags::NARROWS_ACCESS))
            || method.is_private()
            || method.holder.is_final()
    }

    fn is_overridden(&self, method: MethodId) -> bool {
        method.link().is_overridden()
    }

    fn has_one_concrete_subtype(&self, class: ClassId) -> bool {
        class.link().has_one_concrete_subtype()
    }

    fn likely_targets(
        &self,
        caller: MethodId,
        bci: u16,
        callee: MethodId,
        bound: Option<ClassId>,
    ) -> SmallVec<[LikelyTarget; 2]> {
        let bound = bound.map(ClassId::link);
        self.oracle.likely_targets(Call { caller: caller.link(), bci, callee: callee.link(), bound })
    }

    fn branch_probability(&self, method: MethodId, bci: u16) -> Option<f32> {
        self.oracle.branch_probability(method.link(), bci)
    }

    fn switch_probabilities(&self, method: MethodId, bci: u16) -> Option<Vec<f32>> {
        self.oracle.switch_probabilities(method.link(), bci)
    }

    fn only_class_seen(&self, method: MethodId, bci: u16) -> Option<ClassId> {
        self.oracle.only_class_seen(method.link(), bci).map(Link::id)
    }

    fn may_speculate(&self, method: MethodId, bci: u16) -> bool {
        self.oracle.may_speculate(method.link(), bci)
    }

    fn is_slow_path(&self, method: MethodId) -> bool {
        self.oracle.is_slow_path(method.link())
    }

    fn optimized_size(&self, method: MethodId) -> Option<u32> {
        self.oracle.optimized_size(method.link())
    }

    fn counters(&self, method: MethodId, bci: u16, kind: Counters) -> Option<u32> {
        self.oracle.counters(method.link(), bci, kind)
    }

    /// The JDK's methods keep their speed, and have lines only where they call or throw.
    fn starts_line(&self, method: MethodId, bci: u16) -> bool {
        let method = method.link();
        !matches!(method.holder.loader.kind, meta::LoaderKind::Boot | meta::LoaderKind::Platform)
            && method.info.lines.iter().any(|line| line.start == bci)
    }

    fn target(&self) -> Target {
        self.oracle.target()
    }

    fn statics(&self, class: ClassId, references: bool) -> Option<ObjectId> {
        let class = class.link();
        self.find(|| if references { class.static_references.get() } else { class.static_primitives.get() })
    }

    fn mirror(&self, class: ClassId) -> Option<ObjectId> {
        self.find(|| class.link().mirror_root().get())
    }

    fn mirrored_class(&self, object: ObjectId) -> Option<ClassId> {
        let class = self.inspect(object, |it| (Class::of(it) == Known::Class.class()).then(|| class::METADATA.get(it)));
        class.flatten().map(Link::id)
    }

    fn mirror_link_offset(&self) -> u32 {
        class::METADATA.offset()
    }

    fn referent_offset(&self) -> u32 {
        reference::REFERENT.offset()
    }

    fn field_offset(&self, class: ClassId, name: &str, descriptor: &str) -> Option<u32> {
        let is_wanted =
            |field: &&Link<Field>| field.name == name && field.descriptor == descriptor && !field.is_static();
        class.link().fields.iter().find(is_wanted).map(|field| field.offset)
    }

    fn instance_fields(&self, class: ClassId) -> Option<Vec<FieldInfo>> {
        Some(class.link().instance_fields().map(|field| self.field_info(field)).collect())
    }

    fn has_final_fields(&self, class: ClassId) -> bool {
        let is_frozen = |field: &Link<Field>| {
            field.access & classfile::access::FINAL != 0 || field.flags.has(vm::meta::FieldFlags::STABLE)
        };
        class.link().fields.iter().any(|field| !field.is_static() && is_frozen(field))
    }

    fn vector_class(&self, class: ClassId) -> Option<VectorClass> {
        let fits = |it: &VectorClass| it.lanes << it.lane.shift() <= self.target().processor().vector_size;
        vector_class(class.link()).filter(|it| fits(it) && self.class(class).is_initialized)
    }

    fn class_of(&self, object: ObjectId) -> ClassId {
        self.inspect(object, Class::of).id()
    }

    fn array_length(&self, array: ObjectId) -> Option<i32> {
        self.inspect(array, |array| Class::of(array).is_array().then(|| array.array_length() as i32))
    }

    fn constant_field(&self, field: FieldId, receiver: Option<ObjectId>) -> Option<Constant> {
        let field = field.link();
        if !field.is_final() && !field.flags.has(FieldFlags::STABLE) {
            return None;
        }
        self.objects.inspect(|| self.constant_value(field, receiver.map(|receiver| self.objects.get(receiver))))
    }

    fn element(&self, array: ObjectId, index: i32) -> Option<Constant> {
        self.inspect(array, |array| self.element_value(array, index.try_into().ok()?))
    }

    fn method_handle_target(&self, handle: ObjectId) -> Option<MethodId> {
        self.inspect(handle, |handle| {
            let handle = Some(handle).filter(|&it| Class::of(it).is_subtype_of(Known::MethodHandle.class()))?;
            member_method(lambda_form::VMENTRY.peek(method_handle::FORM.peek(handle)?)?).map(Link::id)
        })
    }

    fn is_arena_state(&self, field: FieldId) -> bool {
        vm::bindings::memory_session_impl::STATE.member().is(field.link())
    }

    fn settled_target(&self, site: ObjectId) -> Option<ObjectId> {
        /// Enough to build up an inline cache.
        const MAX_CHANGES: u32 = 12;
        self.inspect(site, |site| {
            self.embed(call_site::TARGET.peek(site).filter(|_| call_site::CHANGES.bits(site) <= MAX_CHANGES)?)
        })
    }

    fn member_target(&self, member: ObjectId) -> Option<Callee> {
        self.inspect(member, member_method).map(callee)
    }
}
