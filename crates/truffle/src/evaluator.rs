//! Answers the compiler's questions during one partial evaluation. The thread is in native state between them.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard};

use compiler::ir::{Constant, Storage};
use compiler::specialization::{BoxCache, Boxing, Directive, Specialization, Treatment};
use compiler::vm::{ClassId, FieldId, LikelyTarget, MethodId, ObjectId};
use jit::{Call, Linked, Objects, Oracle};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use vm::bindings::{Object, StaticField, boolean_box, integer_cache, long_cache};
use vm::frame::Activation;
use vm::meta::Use;
use vm::{Class, Env, Kind, Link, Method, Value};

use crate::constants::{ConstantFields, Constants};
use crate::hierarchy::Hierarchy;
use crate::treatment;

/// An instruction, as the runtime's Java remembers it.
pub(crate) fn place(at: Activation) -> i64 {
    i64::from(at.method.offset()) << 16 | i64::from(at.bci)
}

/// The places at which a guard of any code has failed. One that outlives its class only costs another method a
/// speculation.
#[derive(Default)]
struct AllFailures(Mutex<FxHashSet<i64>>);

impl vm::Component for AllFailures {}

pub(crate) fn all_failures() -> MutexGuard<'static, FxHashSet<i64>> {
    vm::isolate().state::<AllFailures>().0.lock().unwrap()
}

/// What is being compiled.
pub(crate) struct Request {
    /// The `GobletCode` and its unit.
    pub(crate) code: ObjectId,
    pub(crate) unit: ObjectId,
    pub(crate) frame_method: MethodId,
    /// The places at which a guard of the unit's earlier code has failed.
    pub(crate) failures: FxHashSet<i64>,
}

type Targets = FxHashMap<(Link<Method>, Link<Class>), Option<LikelyTarget>>;

/// What one compilation leaves to the next on its thread. They all read the same interpreter.
#[derive(Default)]
pub(crate) struct Knowledge {
    /// The links of an unloaded class may be given to another.
    unloaded_classes: u32,
    treatments: RefCell<FxHashMap<MethodId, Treatment>>,
    pub(crate) constant_fields: RefCell<ConstantFields>,
    hierarchy: RefCell<Hierarchy>,
}

impl Knowledge {
    /// No class may be unloaded while the result is used.
    pub(crate) fn refreshed(&mut self) -> &Self {
        let unloaded_classes = vm::world().meta.unloaded_classes.load(Relaxed);
        if unloaded_classes != self.unloaded_classes {
            *self = Self { unloaded_classes, ..Self::default() };
        }
        self
    }
}

pub(crate) struct Evaluator<'a> {
    env: &'a Env<'a>,
    objects: Objects<'a>,
    request: Request,
    constants: RefCell<Constants<'a>>,
    knowledge: &'a Knowledge,
    targets: RefCell<Targets>,
    boxings: RefCell<FxHashMap<ClassId, Option<Boxing>>>,
    /// Where the compilation has failed, innermost first.
    pub(crate) blamed: RefCell<Vec<Activation>>,
}

impl<'a> Evaluator<'a> {
    pub(crate) fn new(env: &'a Env, objects: Objects<'a>, request: Request, knowledge: &'a Knowledge) -> Self {
        let (targets, boxings, blamed) = Default::default();
        let constants = Constants::new(objects, &knowledge.constant_fields).into();
        Self { env, objects, request, constants, knowledge, targets, boxings, blamed }
    }

    /// Leaves native state to run Java. `body` must not give an object its id.
    #[expect(unsafe_code, reason = "the compiler only holds the thread's `Env` for its handles")]
    fn run<T>(&self, body: impl FnOnce(&mut Env) -> T) -> T {
        // SAFETY: the compiler holds no slice of an array.
        self.objects.inspect(|| unsafe { self.env.alias() }.scope(body))
    }

    fn find_boxing(&self, class: Link<Class>) -> Option<Boxing> {
        let value = class.instance_fields().next()?;
        let object = |field: StaticField<Object>| {
            field.member().class().initialized()?;
            self.objects.inspect(|| Some(self.objects.id(field.get(self.env)?.get())))
        };
        let cache = match value.kind {
            Kind::Boolean => BoxCache::Booleans([object(boolean_box::FALSE)?, object(boolean_box::TRUE)?]),
            Kind::Int => BoxCache::Small(object(integer_cache::CACHE)?),
            Kind::Long => BoxCache::Small(object(long_cache::CACHE)?),
            _ => BoxCache::None,
        };
        Some(Boxing { offset: value.offset, storage: Storage::of_descriptor(value.kind.letter()), cache })
    }
}

impl Oracle for Evaluator<'_> {
    fn specialization(&self) -> Option<&dyn Specialization> {
        Some(self)
    }

    fn may_speculate(&self, method: Link<Method>, bci: u16) -> bool {
        !self.request.failures.contains(&place(Activation { method, bci }))
    }

    fn likely_targets(&self, call: Call) -> SmallVec<[LikelyTarget; 2]> {
        let bound = call.bound.filter(|bound| bound.is_subtype_of(call.callee.holder)).unwrap_or(call.callee.holder);
        let find = || self.knowledge.hierarchy.borrow_mut().only_target(call.callee, bound);
        self.targets.borrow_mut().entry((call.callee, bound)).or_insert_with(find).iter().copied().collect()
    }
}

impl Specialization for Evaluator<'_> {
    fn subject(&self) -> ObjectId {
        self.request.unit
    }

    fn frame_method(&self) -> MethodId {
        self.request.frame_method
    }

    fn resolve(&self, method: MethodId, index: u16, opcode: u8) {
        let method = method.link();
        let entry = &method.constants.resolved[usize::from(index)];
        let is_resolved = match (method.constants.constant(index), Use::of(opcode)) {
            (vm::meta::Constant::Field(_), Some(usage)) => entry.field(usage).is_some(),
            (_, Some(usage)) => entry.method(usage).is_some(),
            _ => false,
        };
        if !is_resolved {
            self.run(|env| jit::resolve_quietly(env, method, index, opcode));
        }
    }

    fn treatment(&self, method: MethodId) -> Treatment {
        match *self.knowledge.treatments.borrow_mut().entry(method).or_insert_with(|| treatment::of(method.link())) {
            treatment::THE_CODE => Treatment::Directive(Directive::Constant(Constant::Object(self.request.code))),
            treatment => treatment,
        }
    }

    fn constant_field(&self, field: FieldId, receiver: Option<ObjectId>) -> Option<Constant> {
        self.constants.borrow_mut().field(field.link(), receiver)
    }

    fn constant_at(&self, object: ObjectId, offset: i32, storage: Storage) -> Option<Constant> {
        self.constants.borrow_mut().at(object, offset, storage)
    }

    fn referent(&self, reference: ObjectId) -> Option<Constant> {
        self.constants.borrow_mut().referent(reference)
    }

    fn has_ever_failed(&self, method: MethodId, bci: u16) -> bool {
        all_failures().contains(&place(Activation { method: method.link(), bci }))
    }

    /// The runtime's methods take objects and `int`s, and answer with an `int` or a `boolean`.
    fn evaluate(&self, method: MethodId, args: &[Constant]) -> Option<Constant> {
        self.run(|env| {
            let value = |&constant: &Constant| match constant {
                Constant::Object(object) => env.handle(self.objects.get(object)).into(),
                Constant::Int(value) => Value::from(value),
                _ => Value::Object(None),
            };
            let args: Vec<_> = args.iter().map(value).collect();
            env.call(method.link(), &args)
                .map(|answer| Constant::Int(answer.bits() as i32))
                .map_err(|it| env.catch(it))
                .ok()
        })
    }

    fn boxing(&self, class: ClassId) -> Option<Boxing> {
        *self.boxings.borrow_mut().entry(class).or_insert_with(|| self.find_boxing(class.link()))
    }

    fn is_library_exception(&self, class: ClassId) -> bool {
        class.link().loader.is_boot() && class.link().ancestry().any(|class| class.name == "java/lang/Throwable")
    }

    fn blame(&self, frames: &mut dyn Iterator<Item = (MethodId, u16)>) {
        self.blamed.replace(frames.map(|(method, bci)| Activation { method: method.link(), bci }).collect());
    }
}
