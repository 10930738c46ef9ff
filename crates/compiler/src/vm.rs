//! All that the compiler knows of the VM.
//!
//! Ids are opaque, but equal ids mean the same thing and different ids different things. Names and descriptors are in
//! the class file's modified UTF-8. No query runs Java, and each may be asked from any compiler thread.

use smallvec::SmallVec;
use target::Target;

use crate::ir::{Access, Base, Constant, Location, Order, Storage, Type};
use crate::specialization::Specialization;

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);
    )*};
}
ids!(ClassId, MethodId, FieldId, ObjectId);

#[derive(Clone, Copy, Debug)]
pub struct ClassInfo<'a> {
    /// As in `java/lang/String` or `[I`.
    pub name: &'a [u8],
    pub kind: ClassKind,
    pub superclass: Option<ClassId>,
    /// Declared `final`. Ignored for arrays.
    pub is_final: bool,
    /// Whether the class is initialized wherever the code will run.
    pub is_initialized: bool,
    /// The values of `abi::metadata::class::{INSTANCE_SIZE, SLOW_ALLOCATION, CHECK_OFFSET, FLAGS}`.
    pub instance_size: u32,
    pub slow_allocation: bool,
    pub check_offset: u32,
    pub flags: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassKind {
    Instance,
    Interface,
    /// A `boolean[]` has storage `U8`.
    PrimitiveArray(Storage),
    /// With its component type.
    ReferenceArray(ClassId),
    Primitive,
}

#[derive(Clone, Copy, Debug)]
pub struct MethodInfo<'a> {
    pub holder: ClassId,
    /// What to ask about the constants that its bytecode names. Unless the method is redefined, that is the holder.
    pub constants: ClassId,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    pub is_static: bool,
    pub is_synchronized: bool,
    /// Verified bytecode. Empty if the method is native, abstract or made by the VM, or its class is not linked.
    pub code: &'a [u8],
    pub max_locals: u16,
    /// The annotations of `jdk.internal`, where the VM honors them.
    pub force_inline: bool,
    pub dont_inline: bool,
    pub caller_sensitive: bool,
    /// Whether stack traces leave the method out, as they do the adapters of lambdas and method handles.
    pub hidden: bool,
    /// Whether `Reflection.getCallerClass` passes over this method's frames.
    pub forwards_calls: bool,
    /// Whether the boot loader defined the holder, and the method is not redefined. Only such methods have plugins.
    pub is_boot: bool,
}

/// An entry of a method's exception table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: u16,
    pub end: u16,
    pub target: u16,
    /// The constant index of the class to catch, or 0 for any.
    pub catch_type: u16,
}

#[derive(Clone, Copy, Debug)]
pub struct FieldInfo {
    pub id: FieldId,
    pub holder: ClassId,
    /// As `abi::metadata::field::OFFSET`.
    pub offset: u32,
    pub storage: Storage,
    /// `Final` for an instance field that reflection cannot write either; `Internal` for one whose changes
    /// the thread must see without synchronizing; else `Field`.
    pub location: Location,
    /// `Volatile` or `Plain`.
    pub order: Order,
    /// Annotated `@Stable`: the elements of an array in it are constant too, once they are not zero.
    pub is_stable: bool,
}

impl FieldInfo {
    pub const fn access(self) -> Access {
        Access::new(self.storage, Base::Object, self.offset, self.location).ordered(self.order)
    }
}

/// Where a receiver's class keeps the method that it selects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dispatch {
    Virtual { index: u32 },
    Interface { interface: ClassId, index: u32 },
}

/// What an `invoke` instruction other than `invokedynamic` resolved to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// Needs no dispatch: static, special, private or final. `MethodHandle.invokeBasic` and the `linkTo` methods come
    /// this way too, under those names, with `java/lang/invoke/MethodHandle` as their holder.
    Direct(MethodId),
    Dispatched(MethodId, Dispatch),
    /// Any other signature-polymorphic method. The constant's own resolved entry is a call site.
    CallSite,
}

/// A linked call site: a static method that takes the site's arguments and then the appendix, if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallSite {
    pub target: MethodId,
    pub appendix: Option<ObjectId>,
}

/// What `ldc` pushes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loadable {
    Constant(Constant),
    /// The mirror of a class that has resolved.
    Class(ClassId),
    /// A string, method type or method handle that is not resolved yet or that code cannot embed. Its resolved entry
    /// holds it once it is resolved.
    Entry,
    /// Anything else, which only the runtime can load.
    Unresolved(Type),
}

/// A method that a dispatched call is likely to run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LikelyTarget {
    pub method: MethodId,
    /// The class of the receiver, if just one is expected to select the method.
    pub receiver: Option<ClassId>,
    /// The expected share of the calls.
    pub probability: f32,
}

/// The `u32` cells in which instrumented code counts what an instruction does. They start as zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counters {
    /// Taken, then not taken.
    Branch,
    /// One for each of this many distinct targets: the default, then the others as they first appear.
    Switch(u32),
    /// As [`abi::profile`] says.
    Receivers,
    /// Belongs to a whole method: how much longer its code may run before it calls `RuntimeCall::BudgetSpent`.
    Budget,
}

impl Counters {
    /// What a call takes from a budget. An iteration of a loop takes 1.
    pub const CALL_COST: u32 = 8;

    pub const fn cells(self) -> u32 {
        match self {
            Self::Budget => 1,
            Self::Branch => 2,
            Self::Switch(targets) => targets,
            Self::Receivers => abi::profile::RECEIVER_CELLS as u32,
        }
    }
}

/// A class of the Vector API's vectors, masks or shuffles. Its one field holds an array that never changes, with the
/// lanes or, for a mask, a `boolean` for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorClass {
    /// An integer for a mask or a shuffle.
    pub lane: Storage,
    pub lanes: u32,
    pub is_mask: bool,
    pub payload_offset: u32,
    pub payload_class: ClassId,
}

impl VectorClass {
    pub const fn ty(self) -> Type {
        Type::vector(self.lane, self.lanes)
    }
}

pub trait Vm {
    /// Present if the compilation is a partial evaluation.
    fn specialization(&self) -> Option<&dyn Specialization> {
        None
    }

    fn class(&self, class: ClassId) -> ClassInfo<'_>;
    fn method(&self, method: MethodId) -> MethodInfo<'_>;
    /// What a call of the method runs, which after a redefinition is another one.
    fn current(&self, method: MethodId) -> MethodId {
        method
    }
    fn handlers(&self, method: MethodId) -> Vec<Handler>;
    fn is_subtype(&self, class: ClassId, supertype: ClassId) -> bool;

    /// The class that a field descriptor such as `Ljava/lang/String;` or `[I` is known to mean in `context`. It must
    /// answer for arrays of primitives.
    fn class_named(&self, context: ClassId, descriptor: &[u8]) -> Option<ClassId>;
    /// The class of arrays of `component`, if it exists or can be made now.
    fn array_class(&self, component: ClassId) -> Option<ClassId>;

    /// The descriptor of the field, method or `invokedynamic` constant at `index`, resolved or not.
    fn descriptor_at(&self, holder: ClassId, index: u16) -> &[u8];
    /// These four answer `None` if the constant is not resolved, or if the instruction would fail to link.
    fn class_at(&self, holder: ClassId, index: u16) -> Option<ClassId>;
    fn field_at(&self, method: MethodId, index: u16, opcode: u8) -> Option<FieldInfo>;
    fn callee_at(&self, holder: ClassId, index: u16, opcode: u8) -> Option<Callee>;
    /// The interface that the receiver of that call must implement, unless its dispatch tests as much.
    fn receiver_interface(&self, _holder: ClassId, _index: u16, _opcode: u8) -> Option<ClassId> {
        None
    }
    /// `entry` is the index of the resolved entry.
    fn call_site(&self, holder: ClassId, entry: u16) -> Option<CallSite>;
    fn loadable_at(&self, holder: ClassId, index: u16) -> Loadable;

    /// The method that a receiver of exactly this class selects for `method`, if that succeeds.
    fn select(&self, receiver: ClassId, method: MethodId) -> Option<MethodId>;
    /// Whether no subclass can override the method: it is `final` or private.
    fn is_final(&self, method: MethodId) -> bool;
    /// Whether a loaded class has another method in a slot of its virtual table where its superclass has this one.
    fn is_overridden(&self, _method: MethodId) -> bool {
        true
    }
    /// Whether just one of the class and its loaded subclasses is not abstract.
    fn has_one_concrete_subtype(&self, _class: ClassId) -> bool {
        false
    }
    /// What the dispatched call of `callee` at `bci` in `caller` is likely to run, likeliest first, given that the
    /// receiver is an instance of `bound`. Empty if nothing is known, or if the calls are spread over many methods.
    fn likely_targets(
        &self,
        caller: MethodId,
        bci: u16,
        callee: MethodId,
        bound: Option<ClassId>,
    ) -> SmallVec<[LikelyTarget; 2]>;
    /// How often the conditional branch at `bci` was taken, if there is a profile. Exactly 0 or 1 invites speculation,
    /// as do likely targets whose probabilities add up to 1.
    fn branch_probability(&self, _method: MethodId, _bci: u16) -> Option<f32> {
        None
    }

    /// The share of each target of the switch at `bci`, in the order of [`Counters::Switch`], if there is a profile.
    fn switch_probabilities(&self, _method: MethodId, _bci: u16) -> Option<Vec<f32>> {
        None
    }
    /// The class of every object that the `checkcast` or `instanceof` at `bci` has seen, if a profile knows of just
    /// one.
    fn only_class_seen(&self, _method: MethodId, _bci: u16) -> Option<ClassId> {
        None
    }
    /// Whether code may deoptimize at this instruction, which it should not where it already has.
    fn may_speculate(&self, _method: MethodId, _bci: u16) -> bool {
        true
    }
    /// Whether the method is not worth inlining, whatever its size.
    fn is_slow_path(&self, _method: MethodId) -> bool {
        false
    }
    /// The bytes of the method's own optimized code, if it has any yet.
    fn optimized_size(&self, _method: MethodId) -> Option<u32> {
        None
    }
    /// The link to the cells of an instruction, for instrumented code.
    fn counters(&self, _method: MethodId, _bci: u16, _kind: Counters) -> Option<u32> {
        None
    }

    /// Whether a source line starts at `bci` that a debugger must be able to stop at.
    fn starts_line(&self, _method: MethodId, _bci: u16) -> bool {
        false
    }

    /// The machine that will run the code.
    fn target(&self) -> Target;

    /// The object that holds a class's static fields of reference type, or the others, if code can embed it.
    fn statics(&self, class: ClassId, references: bool) -> Option<ObjectId>;
    /// The `java.lang.Class` of a class, if code can embed it.
    fn mirror(&self, class: ClassId) -> Option<ObjectId>;
    /// The class that an object stands for, if it is a `java.lang.Class`.
    fn mirrored_class(&self, object: ObjectId) -> Option<ClassId>;
    /// The offset in `java.lang.Class` of the `int` that holds the link to the class.
    fn mirror_link_offset(&self) -> u32;
    /// The offset of `java.lang.ref.Reference.referent`.
    fn referent_offset(&self) -> u32;
    /// The offset of an instance field that the class declares.
    fn field_offset(&self, _class: ClassId, _name: &str, _descriptor: &str) -> Option<u32> {
        None
    }
    /// Every field of an instance, inherited and injected ones included.
    fn instance_fields(&self, _class: ClassId) -> Option<Vec<FieldInfo>> {
        None
    }
    /// Whether the class itself declares an instance field that is `final` or `@Stable`, which its constructors
    /// publish.
    fn has_final_fields(&self, class: ClassId) -> bool;
    /// `None` unless it is such a class, it is initialized, and the target has vectors of its size.
    fn vector_class(&self, _class: ClassId) -> Option<VectorClass> {
        None
    }
    fn class_of(&self, object: ObjectId) -> ClassId;
    /// `None` if the object is no array.
    fn array_length(&self, array: ObjectId) -> Option<i32>;
    /// The value of a field of `receiver`, or of a static one, if it will never change: a static final of an
    /// initialized class, a trusted final, or a `@Stable` field that is not zero. The compiler has checked neither the
    /// field's flags nor the receiver's class.
    fn constant_field(&self, field: FieldId, receiver: Option<ObjectId>) -> Option<Constant>;
    /// The present value of an element, or `None` if it is out of bounds or cannot be embedded.
    fn element(&self, array: ObjectId, index: i32) -> Option<Constant>;

    /// The method that `invokeBasic` runs for a method handle: its `form.vmentry`.
    fn method_handle_target(&self, handle: ObjectId) -> Option<MethodId>;
    /// Whether the field says if an arena is open, so that reusing a load of it needs [`Dependency::ArenasStayOpen`].
    ///
    /// [`Dependency::ArenasStayOpen`]: crate::record::Dependency::ArenasStayOpen
    fn is_arena_state(&self, _field: FieldId) -> bool {
        false
    }
    /// The present target of a `java.lang.invoke.CallSite`, unless that keeps changing.
    fn settled_target(&self, _site: ObjectId) -> Option<ObjectId> {
        None
    }
    /// The method that a resolved `MemberName` stands for, as `linkToVirtual` or `linkToInterface` would call it.
    /// `linkToStatic` and `linkToSpecial` ignore the dispatch.
    fn member_target(&self, member: ObjectId) -> Option<Callee>;
}
