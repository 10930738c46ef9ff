//! The stubs that call C, one for each signature: for the foreign function API, and for JNI's native methods.
//!
//! A stub moves each argument to its place, and changes the thread's state itself, so a call that does not call back
//! runs no Rust. The top of its frame looks like that of any native method, and so stack walks know nothing of stubs:
//!
//! ```text
//! | return address        |
//! | link to the method    |
//! | where stack walks end |  `LastJavaFrame` points here
//! | JNI's references      |
//! | C's stack arguments   |  sp
//! ```
//!
//! A stub names no class and no function. Equal ones are shared, and stay as long as the isolate.
#![expect(unsafe_code, reason = "a method keeps the link to its function in a counter")]

use std::mem::offset_of;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Relaxed, Release};

use abi::frame::{self, RETURN_ADDRESS_SIZE};
use abi::metadata::class;
use abi::range::CODE_START;
use abi::{Order, REGISTER_ARGUMENTS, RuntimeCall, ThreadLocal};
use rustc_hash::FxHashMap;
use target::Target;
use target::asm::{Access, Assembler, Cond, IntOp, Label, Location, Mem, Reg, Size, Src};
use target::host::c_abi::Assigner;

use crate::excursion::{CALLBACK_STACK, UNUSED};
use crate::frame::Frame;
use crate::interpreter::emit::{
    ARG, BASE, KEPT, RESULT, SMALLEST_FRAME, SP, TEMP, THREAD, argument, at, local, object_field,
};
use crate::isolate::thread::IN_NATIVE;
use crate::runtime::debugged::Debugged;
use crate::stubs::{call_leaf, call_runtime, store_register_arguments, throw_if_pending};
use crate::{Component, Kind, Link, Method, code, isolate, world};

/// What a parameter on the Java side is for.
#[derive(Clone, Copy)]
pub enum Role {
    Argument(Location),
    /// Added to the address of the array in the parameter before.
    Offset,
    Unused,
    Function,
    /// Room for a struct that is returned in several registers.
    ReturnBuffer,
    /// Where `errno` goes.
    CapturedState,
}

/// Where the arguments and the results of a call are.
pub struct Plan {
    pub parameters: Vec<(Kind, Role)>,
    pub result: Kind,
    pub results: Vec<Location>,
}

impl Plan {
    /// Each result's register, with its offset in the return buffer.
    pub fn buffered_results(&self) -> impl Iterator<Item = (Location, usize)> {
        self.results
            .iter()
            .scan(0, |next, &register| Some((register, std::mem::replace(next, *next + register.size()))))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Protocol {
    Foreign,
    /// The function is brief and never calls back, so it runs on the heap and may be given arrays.
    Critical,
    /// With the places of the `JNIEnv *`, and of a static method's class.
    Jni {
        env: Location,
        class: Option<Location>,
    },
}

/// Where each stub is, by its code.
#[derive(Default)]
struct Installed(Mutex<FxHashMap<Vec<u8>, u32>>);

impl Component for Installed {}

fn is_debugged() -> bool {
    isolate().existing_state::<Debugged>().is_some()
}

/// The offset in the range of the stub that `linkToNative` is to jump to. `None` if there is no room for it.
pub fn downcall_stub(plan: &Plan, is_critical: bool) -> Option<u32> {
    install(plan, if is_critical { Protocol::Critical } else { Protocol::Foreign }, false)
}

/// Has calls of a static native method go straight to C, if there is room for a stub. `plan` describes its parameters.
pub fn bind_downcall(method: Link<Method>, plan: &Plan, is_critical: bool) {
    let protocol = if is_critical { Protocol::Critical } else { Protocol::Foreign };
    install(plan, protocol, true).inspect(|&stub| method.set_entry(stub));
}

/// Has calls of a native method go straight to a JNI function, or else through the runtime. They always do the latter
/// for a synchronized method, and where a debugger or a build must see them. Only one thread at a time may bind
/// a method.
pub fn bind_jni(method: Link<Method>, function: Option<usize>) {
    let is_plain = !method.is_synchronized() && !is_debugged() && !isolate().config.building;
    let bound = function.filter(|_| is_plain && method.native().is_none()).and_then(|it| Some((it, jni_stub(method)?)));
    let Some((function, stub)) = bound else { return method.set_entry(world().stubs.native_entry()) };
    // SAFETY: the interpreter never counts a native method, so only this function sets its counter.
    let cell = unsafe { Link::from_offset(method.counter.load(Relaxed)) };
    let cell = cell.unwrap_or_else(|| method.holder.arena.add(AtomicUsize::new(0)));
    cell.store(function, Relaxed);
    method.counter.store(cell.offset(), Release);
    method.set_entry(stub);
}

fn jni_stub(method: Link<Method>) -> Option<u32> {
    let is_float = |kind| matches!(kind, Kind::Float | Kind::Double);
    let mut assigner = Assigner::default();
    let protocol = Protocol::Jni { env: assigner.next(false), class: method.is_static().then(|| assigner.next(false)) };
    let parameters = method.arguments().map(|kind| (kind, Role::Argument(assigner.next(is_float(kind))))).collect();
    let results = (method.result != Kind::Void).then(|| Location::of_result(is_float(method.result)));
    install(&Plan { parameters, result: method.result, results: results.into_iter().collect() }, protocol, true)
}

/// The entry of a method finds its first arguments in registers. A linker has stored them in the thread.
fn install(plan: &Plan, protocol: Protocol, is_entry: bool) -> Option<u32> {
    let mut assembler = Target::HOST.assembler();
    Stub::new(&mut *assembler, plan, protocol).generate(is_entry);
    let (code, mut installed) = (assembler.finish(), isolate().state::<Installed>().0.lock().unwrap());
    if let Some(&start) = installed.get(&code) {
        return Some(start);
    }
    let space = code::allocate(code.len())?;
    let start = space.start;
    space.fill(&code);
    installed.insert(code, start);
    Some(start)
}

/// The function until it is called, and then its result.
const VALUE: Reg = KEPT[0];
const RETURN_BUFFER: Reg = KEPT[1];
const CAPTURED_STATE: Reg = KEPT[2];
const OUTER_EXCURSION: Reg = KEPT[3];

type Detour<'a> = Box<dyn FnOnce(&mut Assembler) + 'a>;

struct Stub<'a> {
    asm: &'a mut Assembler,
    plan: &'a Plan,
    protocol: Protocol,
    frame_size: u32,
    /// The rare paths, which follow the common one.
    detours: Vec<Detour<'a>>,
}

fn jump_to_stub(asm: &mut Assembler, stub: u32) {
    asm.lea(TEMP, Mem::at(BASE, stub as i32));
    asm.jump_to(TEMP);
}

impl<'a> Stub<'a> {
    fn new(asm: &'a mut Assembler, plan: &'a Plan, protocol: Protocol) -> Self {
        let slots = plan.parameters.iter().map(|&(_, role)| match role {
            Role::Argument(Location::Stack(slot)) => slot + 1,
            _ => 0,
        });
        let below = Frame::jni_reference_depth(plan.parameters.len()) + 8 * slots.max().unwrap_or(0);
        Self { asm, plan, protocol, frame_size: frame::aligned(frame::MIN_SIZE + below as u32), detours: Vec::new() }
    }

    /// It is entered with the method in `RESULT`.
    fn generate(mut self, is_entry: bool) {
        let (size, leaves_heap) = (Src::Imm(self.frame_size as i32), self.protocol != Protocol::Critical);
        if is_entry {
            store_register_arguments(self.asm, self.plan.parameters.len().min(REGISTER_ARGUMENTS));
        }
        self.check_thread();
        self.asm.enter_frame(size);
        self.fill_frame();
        if leaves_heap {
            self.enter_native();
        }
        self.pass_arguments();
        self.asm.call_to(VALUE);
        self.take_results();
        if leaves_heap {
            self.leave_native();
            self.end_excursion();
        }
        self.asm.mov(RESULT, VALUE);
        self.asm.leave_frame(size);
        self.asm.ret();
        self.detours.into_iter().for_each(|detour| detour(self.asm));
    }

    /// The address that is `depth` bytes below the part that stack walks see.
    fn below_frame(&self, depth: usize) -> Mem {
        Mem::at(SP, (self.frame_size - frame::MIN_SIZE) as i32 - depth as i32)
    }

    fn has(&self, is_wanted: fn(Role) -> bool) -> bool {
        self.plan.parameters.iter().any(|&(_, role)| is_wanted(role))
    }

    fn check_thread(&mut self) {
        let (unprepared, overflows) = (self.asm.label(), self.asm.label());
        self.asm.load(Access::U64, TEMP, local(ThreadLocal::ErrnoAddress));
        self.asm.branch(Cond::Eq, Size::S64, TEMP, 0, unprepared);
        let prepared = self.asm.here();
        if self.protocol != Protocol::Critical {
            self.asm.lea(TEMP, Mem::at(SP, -(CALLBACK_STACK as i32)));
            self.asm.branch(Cond::BelowEq, Size::S64, TEMP, local(ThreadLocal::StackLimit), overflows);
        }
        self.detours.push(Box::new(move |asm| {
            asm.bind(unprepared);
            asm.enter_frame(SMALLEST_FRAME);
            asm.mov(VALUE, RESULT);
            asm.mov(ARG[0], THREAD);
            call_leaf(asm, RuntimeCall::PrepareForC);
            asm.mov(RESULT, VALUE);
            asm.leave_frame(SMALLEST_FRAME);
            asm.jump(prepared);
            asm.bind(overflows);
            jump_to_stub(asm, world().stubs.runtime_call(RuntimeCall::ThrowStackOverflow));
        }));
    }

    /// Stores what a stack walk reads. For JNI it also finds the function.
    fn fill_frame(&mut self) {
        let (stubs, anchor) = (&world().stubs, self.below_frame(RETURN_ADDRESS_SIZE as usize));
        let mut marker = stubs.native_return();
        self.asm.store(Access::U64, self.below_frame(0), RESULT);
        if let Protocol::Jni { class, .. } = self.protocol {
            for (index, _) in self.plan.parameters.iter().enumerate().filter(|(_, it)| it.0 == Kind::Reference) {
                self.asm.load(Access::U32, TEMP, argument(index));
                self.asm.store(Access::U32, self.jni_reference(index), TEMP);
            }
            if class.is_some() {
                self.asm.load(Access::U32, TEMP, at(RESULT, offset_of!(Method, holder)));
                self.asm.load(Access::U32, TEMP, at(TEMP, class::MIRROR));
                self.asm.store(Access::U32, self.jni_reference(self.plan.parameters.len()), TEMP);
            }
            self.asm.load_ordered(Order::Acquire, Access::U32, VALUE, at(RESULT, offset_of!(Method, counter)));
            self.asm.load(Access::U64, VALUE, at(VALUE, 0));
            marker = stubs.jni_return();
        }
        self.asm.lea(TEMP, Mem::at(BASE, marker as i32));
        self.asm.store(Access::U64, anchor, TEMP);
        self.asm.lea(TEMP, anchor);
        self.asm.store(Access::U64, local(ThreadLocal::LastJavaFrame), TEMP);
    }

    fn jni_reference(&self, index: usize) -> Mem {
        self.below_frame(Frame::jni_reference_depth(index))
    }

    fn enter_native(&mut self) {
        let is_wanted = self.asm.label();
        self.asm.load(Access::U64, OUTER_EXCURSION, local(ThreadLocal::Excursion));
        self.asm.store_constant(Access::U64, local(ThreadLocal::Excursion), UNUSED as i32);
        self.asm.constant(TEMP, IN_NATIVE.into());
        self.asm.store_ordered(Order::Release, Access::U8, local(ThreadLocal::Status), TEMP);
        self.asm.branch(Cond::BelowEq, Size::S64, SP, local(ThreadLocal::PollLimit), is_wanted);
        self.call_in_detour(is_wanted, RuntimeCall::EnteredNative);
    }

    fn leave_native(&mut self) {
        let (has_news, status) = (self.asm.label(), ThreadLocal::Status.offset() as i32);
        // A locked update of the whole word would have to wait for the store of its first byte.
        self.asm.constant(TEMP, 0);
        self.asm.store_ordered(Order::Volatile, Access::U8, Mem::at(THREAD, status), TEMP);
        self.asm.load_ordered(Order::Volatile, Access::U8, TEMP, Mem::at(THREAD, status + 1));
        self.asm.branch(Cond::Ne, Size::S32, TEMP, 0, has_news);
        self.call_in_detour(has_news, RuntimeCall::LeaveNative);
    }

    /// A jump to `entry` calls a leaf with the thread, and comes back here.
    fn call_in_detour(&mut self, entry: Label, leaf: RuntimeCall) {
        let resume = self.asm.here();
        self.detours.push(Box::new(move |asm| {
            asm.bind(entry);
            asm.mov(ARG[0], THREAD);
            call_leaf(asm, leaf);
            asm.jump(resume);
        }));
    }

    fn pass_arguments(&mut self) {
        if let Protocol::Jni { env, class } = self.protocol {
            self.asm.load(Access::U64, TEMP, local(ThreadLocal::JniEnv));
            self.asm.pass_to_c(env, TEMP);
            if let Some(location) = class {
                self.asm.lea(TEMP, self.jni_reference(self.plan.parameters.len()));
                self.asm.pass_to_c(location, TEMP);
            }
        }
        for (index, &(kind, role)) in self.plan.parameters.iter().enumerate() {
            let register = match role {
                Role::Argument(_) => TEMP,
                Role::Offset | Role::Unused => continue,
                Role::Function => VALUE,
                Role::ReturnBuffer => RETURN_BUFFER,
                Role::CapturedState => CAPTURED_STATE,
            };
            self.asm.load(Access::U64, register, argument(index));
            if kind == Kind::Reference {
                let (is_null, is_jni) = (self.asm.label(), matches!(self.protocol, Protocol::Jni { .. }));
                self.asm.branch(Cond::Eq, Size::S32, register, 0, is_null);
                self.asm.lea(register, if is_jni { self.jni_reference(index) } else { object_field(register, 0) });
                self.asm.bind(is_null);
                if !is_jni {
                    self.asm.int(IntOp::Add, Size::S64, register, argument(index + 1));
                }
            }
            if let Role::Argument(location) = role {
                self.asm.pass_to_c(location, register);
            }
        }
    }

    fn take_results(&mut self) {
        if self.has(|role| matches!(role, Role::ReturnBuffer)) {
            for (location, offset) in self.plan.buffered_results() {
                self.asm.take_from_c(TEMP, location);
                self.asm.store(Access::U64, Mem::at(RETURN_BUFFER, offset as i32), TEMP);
            }
        } else if let Some(&location) = self.plan.results.first() {
            self.asm.take_from_c(VALUE, location);
            self.normalize_result();
        }
        if self.has(|role| matches!(role, Role::CapturedState)) {
            self.asm.load(Access::U64, TEMP, local(ThreadLocal::ErrnoAddress));
            self.asm.load(Access::U32, TEMP, Mem::at(TEMP, 0));
            self.asm.store(Access::U32, Mem::at(CAPTURED_STATE, 0), TEMP);
        }
    }

    /// C says nothing of the bits beyond a type's size.
    fn normalize_result(&mut self) {
        let access = match self.plan.result {
            Kind::Boolean => Access::U8,
            Kind::Byte => Access::I8,
            Kind::Char => Access::U16,
            Kind::Short => Access::I16,
            Kind::Int | Kind::Float => Access::U32,
            Kind::Long | Kind::Double | Kind::Reference | Kind::Void => return,
        };
        self.asm.extend(access, VALUE, VALUE);
        if self.plan.result == Kind::Boolean {
            // Any byte but zero carries into the next.
            self.asm.int(IntOp::Add, Size::S32, VALUE, i32::from(u8::MAX));
            self.asm.int(IntOp::Shr, Size::S32, VALUE, u8::BITS as i32);
        }
    }

    fn end_excursion(&mut self) {
        let (is_used, in_runtime, handler) = (self.asm.label(), self.asm.label(), self.asm.label());
        let returns_object = self.plan.result == Kind::Reference;
        self.asm.load(Access::U64, ARG[1], local(ThreadLocal::Excursion));
        self.asm.store(Access::U64, local(ThreadLocal::Excursion), OUTER_EXCURSION);
        if returns_object {
            self.asm.jump(is_used);
        } else {
            self.asm.branch(Cond::Ne, Size::S64, ARG[1], UNUSED as i32, is_used);
        }
        let ended = self.asm.here();
        if is_debugged() && !returns_object {
            self.asm.jump(in_runtime);
        }
        let done = self.asm.here();
        self.detours.push(Box::new(move |asm| {
            asm.bind(is_used);
            asm.mov(ARG[0], THREAD);
            if returns_object {
                asm.mov(ARG[2], VALUE);
                call_leaf(asm, RuntimeCall::EndExcursion);
                asm.mov(VALUE, RESULT);
            } else {
                asm.constant(ARG[2], 0);
                call_leaf(asm, RuntimeCall::EndExcursion);
            }
            asm.load(Access::U32, TEMP, local(ThreadLocal::PendingException));
            asm.branch(Cond::Eq, Size::S32, TEMP, 0, ended);

            asm.bind(in_runtime);
            call_runtime(asm, RuntimeCall::ReturnFromC);
            throw_if_pending(asm, handler);
            asm.jump(done);
            asm.bind(handler);
            jump_to_stub(asm, CODE_START);
        }));
    }
}
