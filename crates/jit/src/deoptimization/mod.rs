//! Replaces a compiled frame by interpreted ones. Java's optimized code and Truffle's share all of it.
//!
//! Deoptimization is *eager* when code calls `Deoptimize`, as after a failed guard. It is *lazy* when a frame was
//! marked from outside (`marking.rs`): its call then returns to the code's deoptimization entry, or the unwinder meets
//! it. In both cases the snapshot of the safepoint says where the interpreter's values are, the virtual objects are
//! allocated, the elided locks are taken, and the thread goes on in the interpreter.
//!
//! If there is no memory for those objects, the frame is unwound past its handlers with its monitors released, as in
//! HotSpot.

pub(crate) mod encoding;
mod locals;
mod marking;
mod materialize;
mod reserve;
mod snapshots;

use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, RwLock};

use compiler::ir::{Reason, Type};
use compiler::record::{Dependency, Record, Resumption};
use rustc_hash::FxHashMap;
use vm::dependencies::{self, Deoptimizer};
use vm::frame::{Activation, Frame, FrameKind};
use vm::interpreter;
use vm::meta::CompiledMethod;
use vm::{Component, Env, Handle, Link, LinkTable, Method, Persistent, Result, isolate, monitor};

use self::locals::ChangedLocal;
pub(crate) use self::marking::has_stale_frames;
use self::marking::markings;
pub use self::marking::{deoptimize_frames, invalidate};
pub use self::materialize::Materializer;
pub use self::reserve::fill_reserve;
use self::snapshots::Snapshots;
pub use self::snapshots::StoppedFrame;
use crate::code_cache::{code_cache, forward_image_code, is_in_image};
use crate::{Failure, Jit, Linked, Objects};

/// Who has asked for some code, and decides what calls run.
pub trait Owner: Any + Send + Sync {
    /// Keeps new calls out of the code. The world is stopped.
    fn redirect_entries(&self, env: &Env, code: Link<CompiledMethod>);

    /// Whether the code is only for frames that run its method already, which may then be obsolete.
    fn is_entered_at_loop(&self) -> bool {
        false
    }

    /// Whether the code has allocations without handlers: see `reserve.rs`.
    fn needs_reserve(&self) -> bool {
        false
    }

    /// A frame has asked to be deoptimized, for no reason if a guard has failed. This may run Java.
    fn note_deoptimization(&self, _: &mut Env, _: Link<CompiledMethod>, _: Option<Reason>, _at: Activation) {}
}

struct Image;

impl Owner for Image {
    fn redirect_entries(&self, _: &Env, code: Link<CompiledMethod>) {
        if code.method().compiled.get() == Some(code) {
            code_cache().deactivate(code.method());
        }
        forward_image_code(code);
    }
}

/// What a marked frame goes on with, beside its snapshot.
#[derive(Default)]
struct Noted {
    /// Its virtual objects, by their numbers, if they were allocated ahead.
    objects: Vec<(u32, Persistent)>,
    locals: Vec<ChangedLocal>,
}

/// Installed code, with what it takes to deoptimize it.
pub struct Deoptimizable {
    pub compiled: Link<CompiledMethod>,
    owner: Box<dyn Owner>,
    /// Decoded when a frame first needs one.
    snapshots: OnceLock<Snapshots>,
    /// Whether no frame can be at a call or poll without a snapshot.
    can_be_invalidated: bool,
    needs_arenas_open: bool,
    is_valid: AtomicBool,
    /// The epoch in which all its frames were last marked.
    marked_at: AtomicU32,
    /// A frame's note is one more than its index here.
    noted: Mutex<Vec<Option<Noted>>>,
}

type ByLink = FxHashMap<Link<CompiledMethod>, Arc<Deoptimizable>>;

/// No thread reaches a safepoint while it holds this.
#[derive(Default)]
struct Registry(LinkTable<RwLock<ByLink>>);

impl Component for Registry {}

fn registry() -> &'static RwLock<ByLink> {
    &isolate().state::<Registry>().0
}

impl Deoptimizable {
    fn new(compiled: Link<CompiledMethod>, owner: impl Owner) -> Self {
        Self {
            compiled,
            owner: Box::new(owner),
            snapshots: OnceLock::new(),
            can_be_invalidated: false,
            needs_arenas_open: false,
            is_valid: true.into(),
            marked_at: 0.into(),
            noted: Mutex::default(),
        }
    }

    /// Has `place` install a record of `method`, unless something that it relies on has changed since it was compiled.
    /// The thread is not in native state.
    pub fn install(
        env: &Env,
        record: Record,
        method: Link<Method>,
        objects: &Objects<'_>,
        owner: impl Owner,
        place: impl FnOnce(&Record) -> std::result::Result<Link<CompiledMethod>, Failure>,
    ) -> std::result::Result<Link<CompiledMethod>, Failure> {
        let key = |&dependency: &Dependency| match dependency {
            Dependency::NotOverridden(method) => Some(dependencies::Dependency::NotOverridden(method.link())),
            Dependency::OneConcreteSubtype(class) => Some(dependencies::Dependency::OneConcreteSubtype(class.link())),
            Dependency::CallSiteTarget { site, .. } => {
                Some(dependencies::Dependency::CallSiteTarget(env.identity_hash(env.handle(objects.get(site)))))
            }
            Dependency::ArenasStayOpen => None,
        };
        let holds = |&dependency: &Dependency| match dependency {
            Dependency::NotOverridden(method) => !method.link().is_overridden(),
            Dependency::OneConcreteSubtype(class) => class.link().has_one_concrete_subtype(),
            Dependency::CallSiteTarget { site, target } => {
                vm::bindings::call_site::TARGET.peek(objects.get(site)) == Some(objects.get(target))
            }
            Dependency::ArenasStayOpen => true,
        };
        let keys: Vec<_> = record.dependencies.iter().filter_map(key).collect();
        dependencies::register(&keys, || {
            let is_gone = |it: Link<Method>| it.is_obsolete() || it.is_interpreted_only();
            let is_replaced = if owner.is_entered_at_loop() { method.is_interpreted_only() } else { is_gone(method) };
            if is_replaced
                || record.inlined.iter().any(|it| is_gone(it.link()))
                || !record.dependencies.iter().all(holds)
            {
                return Err(Failure::Outdated);
            }
            let compiled = place(&record)?;
            let code = Self {
                can_be_invalidated: record.can_be_invalidated,
                needs_arenas_open: record.dependencies.contains(&Dependency::ArenasStayOpen),
                ..Self::new(compiled, owner)
            };
            registry().write().unwrap().insert(compiled, Arc::new(code));
            Ok(compiled)
        })
    }

    pub fn find(code: Link<CompiledMethod>) -> Option<Arc<Self>> {
        registry().read().unwrap().get(&code).cloned()
    }

    /// The code that a frame runs.
    pub fn of(frame: Frame) -> Option<Arc<Self>> {
        if let FrameKind::Compiled(code, _) = frame.kind { Self::find(code) } else { None }
    }

    /// Like [`Self::find`]. An image's code is registered only when it is first asked for here.
    pub fn find_or_adopt(code: Link<CompiledMethod>) -> Option<Arc<Self>> {
        if is_in_image(code) {
            registry().write().unwrap().entry(code).or_insert_with(|| Arc::new(Self::new(code, Image)));
        }
        Self::find(code)
    }

    fn snapshots(&self) -> &Snapshots {
        self.snapshots.get_or_init(|| encoding::decode(self.compiled))
    }

    pub fn owner<T: Owner>(&self) -> Option<&T> {
        (&*self.owner as &dyn Any).downcast_ref()
    }

    /// `frame` runs this code. `None` if its safepoint has no snapshot.
    pub fn at(&self, frame: Frame) -> Option<StoppedFrame<'_>> {
        self.snapshots().at(frame)
    }

    /// Starts with the objects that [`Self::materialize`] has allocated for the frame.
    pub fn materializer<'s, 'a>(&self, env: &Env<'s>, stopped: StoppedFrame<'a>) -> Materializer<'s, 'a> {
        let mut materializer = Materializer::new(stopped);
        if let Some(index) = stopped.frame.note().checked_sub(1) {
            let all = self.noted.lock().unwrap();
            let kept = all[index as usize].iter().flat_map(|noted| &noted.objects);
            materializer.allocated.extend(kept.filter_map(|(number, object)| Some((*number, object.get(env)?))));
        }
        materializer
    }

    /// Allocates the virtual objects of one of this thread's frames, and marks it. It will go on with those objects, so
    /// they can be changed meanwhile.
    pub fn materialize(&self, env: &mut Env, stopped: StoppedFrame) -> Result<()> {
        if stopped.frame.note() == 0 {
            let mut materializer = Materializer::new(stopped);
            materializer.allocate_all(env)?;
            let objects = materializer.allocated.iter().map(|&(number, it)| (number, Persistent::new(it))).collect();
            self.note(stopped, Noted { objects, locals: Vec::new() });
        }
        Ok(())
    }

    /// Marks a frame that has no note yet.
    fn note(&self, stopped: StoppedFrame, noted: Noted) {
        let mut all = self.noted.lock().unwrap();
        let index = all.iter().position(Option::is_none).unwrap_or(all.len());
        if index == all.len() {
            all.push(None);
        }
        all[index] = Some(noted);
        self.mark_with_note(stopped, index as u32 + 1);
    }

    fn deoptimize(&self, env: &mut Env, frame: Frame, thrown: Option<Handle>) -> Result<()> {
        let stopped = self.at(frame).expect("only a frame with a snapshot is deoptimized");
        let (at, values) = stopped.frames().next().expect("a frame runs a method");
        let result = env.thread().argument(0);
        let returned = (thrown.is_none() && stopped.resumption() == Resumption::Return(Type::Ref))
            .then(|| env.nullable(result as u32));
        if thrown.is_none() && stopped.resumption() == Resumption::Unlock {
            monitor::exit_newest(env, 1);
        }
        if !frame.is_marked() {
            self.owner.note_deoptimization(env, self.compiled, values.reason, at);
        }

        let (mut objects, monitors) = (self.materializer(env, stopped), stopped.monitors());
        let mut outcome = objects.allocate_all(env);
        if outcome.is_err() && reserve::release(env, 0) {
            outcome = outcome.or_else(|throw| {
                env.catch(throw);
                objects = self.materializer(env, stopped);
                objects.allocate_all(env)
            });
        }
        let noted = frame.note().checked_sub(1).and_then(|index| self.noted.lock().unwrap()[index as usize].take());
        if let Err(throw) = outcome {
            monitor::exit_newest(env, monitors.iter().filter(|(_, is_elided)| !is_elided).count());
            return Err(throw);
        }
        if monitors.iter().any(|&(_, is_elided)| is_elided) {
            let object = |value| env.nullable(objects.bits(value) as u32).expect("a monitor is not null");
            monitor::relock(env, &monitors.iter().map(|&(it, is_elided)| (object(it), is_elided)).collect::<Vec<_>>());
        }

        let mut contents = stopped.contents(&|number| objects.reference(number));
        noted.iter().flat_map(|noted| &noted.locals).for_each(|local| local.apply(env, &mut contents));
        let resumption = match (thrown, stopped.resumption()) {
            (Some(exception), _) => interpreter::Resumption::Throw(exception.get().bits()),
            _ if values.reason == Some(Reason::Exception) => {
                interpreter::Resumption::Throw(contents[0].stack.pop().expect("the exception") as u32)
            }
            (_, Resumption::Return(ty)) => interpreter::Resumption::Return {
                bits: returned.map_or(result, |object| Handle::bits(object).into()),
                slots: u16::from(ty != Type::Void) + u16::from(ty.is_wide()),
            },
            (_, Resumption::Execute | Resumption::Unlock) => interpreter::Resumption::Execute,
        };
        interpreter::take_over(env, frame, &contents, resumption);
        Ok(())
    }
}

impl Deoptimizer for Jit {
    fn deoptimize(&self, env: &mut Env, frame: Frame, exception: Option<Handle>) -> Result<()> {
        Deoptimizable::of(frame).expect("only registered code is deoptimized").deoptimize(env, frame, exception)
    }

    fn invalidate(&self, env: &mut Env, code: &[Link<CompiledMethod>]) {
        invalidate(env, code);
    }

    fn is_valid(&self, code: Link<CompiledMethod>) -> bool {
        Deoptimizable::find(code).map_or_else(|| is_in_image(code), |code| code.is_valid.load(Relaxed))
    }

    fn epoch(&self) -> u32 {
        markings().epoch()
    }

    fn has_marked_since(&self, frozen_at: u32) -> bool {
        markings().has_marked_since(frozen_at)
    }

    fn polled(&self, env: &mut Env) {
        markings().polled(env.thread());
        reserve::polled(env);
    }

    fn make_room(&self, env: &Env, bytes: usize) -> bool {
        reserve::make_room(env, bytes)
    }

    fn catch_up(&self, frame: Frame, frozen_at: u32) {
        markings().catch_up(frame, frozen_at);
    }

    fn arena_closed(&self, env: &mut Env) {
        marking::arena_closed(env);
    }
}
