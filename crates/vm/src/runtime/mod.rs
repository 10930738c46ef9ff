//! Where generated code enters Rust.
#![expect(unsafe_code, reason = "generated code passes links and addresses as plain words")]

mod bulk;
pub(crate) mod debugged;
pub mod excursion;
mod fault;
pub(crate) mod native;
mod observe;
mod raw_access;
mod receivers;
mod unwind;

use std::sync::atomic::Ordering;

use abi::{RuntimeCall, ThreadLocal};
pub(crate) use fault::install_fault_handler;
pub use fault::watch_mapped_files;

use crate::frame::FrameKind;
use crate::link::{self, Callee, messages};
use crate::meta::Use;
use crate::stack::interpreted::newest_frame;
use crate::thread::Thread;
use crate::{Class, Env, Handle, Link, Method, Result, Returned, Throw, isolate, math, monitor};

/// Runs `body` in a scope of handles. If it throws, this leaves in the thread where the stub must go on.
#[inline]
fn enter(thread: &'static Thread, body: impl FnOnce(&mut Env) -> Result<u64>) -> u64 {
    Env::new(thread).scope(|env| {
        body(env).unwrap_or_else(|throw| {
            unwind::find_handler(env, throw);
            0
        })
    })
}

pub(crate) extern "C" fn call_native(thread: &'static Thread, method: Link<Method>) -> u64 {
    enter(thread, |env| native::call(env, method))
}

pub(crate) extern "C" fn call_runtime(thread: &'static Thread, call: usize) -> u64 {
    enter(thread, |env| serve(env, RuntimeCall::ALL[call]))
}

/// The arguments of a runtime call, read by their types before anything can overwrite them.
#[derive(Clone, Copy)]
struct Arguments([u64; 4]);

impl Arguments {
    fn link<T: 'static>(self, index: usize) -> Link<T> {
        // SAFETY: each call reads the types that its declaration gives.
        unsafe { Link::from_offset(self.0[index] as u32) }.expect("a link")
    }

    fn class(self, index: usize) -> Link<Class> {
        self.link(index)
    }

    fn int(self, index: usize) -> i32 {
        self.0[index] as i32
    }

    fn index(self, index: usize) -> u16 {
        self.0[index] as u16
    }

    fn usage(self, index: usize) -> Use {
        Use::of(self.0[index] as u8).expect("an opcode that names a member")
    }

    fn object<'s>(self, env: &mut Env<'s>, index: usize) -> Result<Handle<'s>> {
        env.nullable(self.0[index] as u32).ok_or_else(|| env.throw_null_pointer())
    }
}

fn tiering() -> Option<&'static dyn crate::Tiering> {
    isolate().config.extensions.tiering
}

fn serve(env: &mut Env, call: RuntimeCall) -> Result<u64> {
    let arguments = Arguments(std::array::from_fn(|index| env.thread().argument(index)));
    match call {
        RuntimeCall::Poll => poll(env, false),
        RuntimeCall::EntryPoll => entry_poll(env),
        RuntimeCall::InitializeClass => env.initialize(arguments.class(0)).into_bits(env),
        RuntimeCall::NewInstance => env.new_instance(arguments.class(0)).into_bits(env),
        RuntimeCall::NewArray => {
            let length = env.array_length(arguments.int(1))?;
            env.new_array(arguments.class(0), length).into_bits(env)
        }
        RuntimeCall::NewMultiArray => {
            let lengths = arguments.object(env, 1)?;
            let lengths = env.elements::<i32>(lengths).to_vec();
            env.new_multi_array(arguments.class(0), &lengths).into_bits(env)
        }
        RuntimeCall::RegisterFinalizer => {
            arguments.object(env, 0).and_then(|object| env.register_finalizer(object)).into_bits(env)
        }
        RuntimeCall::MonitorEnter => {
            arguments.object(env, 0).and_then(|object| monitor::enter_from_java(env, object)).into_bits(env)
        }
        RuntimeCall::MonitorExit => {
            arguments.object(env, 0).and_then(|object| monitor::exit(env, object)).into_bits(env)
        }
        RuntimeCall::MonitorExitOutOfOrder => {
            let (frame, object) = (newest_frame(env), arguments.object(env, 0)?);
            monitor::exit_among_newest(env, object, frame.monitors())?;
            frame.count_monitor_exit();
            Ok(0)
        }
        RuntimeCall::ThrowIllegalMonitorState => Err(env.throw_bare(monitor::ILLEGAL_STATE)),
        RuntimeCall::CheckArrayStore => {
            let component = arguments.object(env, 0)?.class().component.expect("an array");
            match env.nullable(arguments.int(1) as u32).map(Handle::class) {
                Some(class) if !class.is_subtype_of(component) => {
                    Err(env.throw("java/lang/ArrayStoreException", class))
                }
                _ => Ok(0),
            }
        }

        RuntimeCall::Throw => Err(arguments.object(env, 0).map(|exception| env.throw_object(exception))?),
        RuntimeCall::ThrowNullPointer => Err(env.throw_null_pointer()),
        RuntimeCall::ThrowStackOverflow => Err(env.throw_stack_overflow()),
        RuntimeCall::ThrowDivisionByZero => Err(env.throw("java/lang/ArithmeticException", "/ by zero")),
        RuntimeCall::ThrowArrayIndex => {
            let message = format!("Index {} out of bounds for length {}", arguments.int(0), arguments.int(1));
            Err(env.throw("java/lang/ArrayIndexOutOfBoundsException", message))
        }
        RuntimeCall::ThrowClassCast => {
            let class = arguments.object(env, 0)?.class();
            Err(messages::class_cast(env, class, arguments.class(1)))
        }
        RuntimeCall::ThrowIncompatibleReceiver => {
            let class = arguments.object(env, 0)?.class();
            Err(messages::does_not_implement(env, class, arguments.class(1)))
        }
        RuntimeCall::ThrowIllegalReceiver => {
            let class = arguments.object(env, 0)?.class();
            Err(messages::illegal_receiver(env, class, arguments.class(1)))
        }

        RuntimeCall::ResolveClass => link::resolve_class(env, arguments.class(0), arguments.index(1)).map(offset),
        RuntimeCall::ResolveArrayClass => env.array_class(arguments.class(0)).map(offset),
        RuntimeCall::ResolveField => {
            let field = link::resolve_field(env, arguments.link(0), arguments.index(1), arguments.usage(2))?;
            if field.is_static() {
                env.initialize(field.holder)?;
            }
            Ok(offset(field))
        }
        RuntimeCall::ResolveCallee => {
            let receiver = env.nullable(arguments.int(3) as u32);
            resolve_callee(env, arguments.class(0), arguments.index(1), arguments.usage(2), receiver).map(offset)
        }
        RuntimeCall::LinkCallSite => link::link_call_site(env, arguments.class(0), arguments.index(1)).into_bits(env),
        RuntimeCall::LoadConstant => link::load_constant(env, arguments.class(0), arguments.index(1)).into_bits(env),

        RuntimeCall::ResolveInvoke => {
            let (class, index, how) = (arguments.class(0), arguments.index(1), arguments.usage(2));
            match link::resolve_method(env, class, index, how)? {
                Callee::Method(method) if how == Use::InvokeSpecial && method.is_abstract() => {
                    let frame = newest_frame(env);
                    let receiver = frame.slots()[frame.slots().len() - usize::from(method.argument_slots)];
                    let receiver = env.nullable(receiver as u32).map(Handle::class);
                    link::check_special(env, class, index, method, receiver).map(|()| offset(method))
                }
                Callee::Method(method) => Ok(offset(method)),
                Callee::CallSite => link::link_call_site(env, class, index).into_bits(env),
            }
        }
        RuntimeCall::NewPrimitiveArray => {
            let kind = crate::Kind::from_array_type(arguments.int(0) as u8).expect("verified code");
            let (class, length) =
                (env.array_class(crate::world().primitive(kind))?, env.array_length(arguments.int(1))?);
            env.new_array(class, length).into_bits(env)
        }
        RuntimeCall::NewMultiArrayFromStack => {
            let frame = newest_frame(env);
            let lengths = frame.top_ints(arguments.int(1) as usize);
            env.new_multi_array(arguments.class(0), &lengths).into_bits(env)
        }
        RuntimeCall::HotMethod => {
            tiering().inspect(|jit| jit.hot_method(env, arguments.link(0)));
            Ok(0)
        }
        RuntimeCall::HotLoop => Ok(tiering().and_then(|jit| jit.hot_loop(env)).map_or(0, u64::from)),
        RuntimeCall::BudgetSpent => {
            tiering().expect("only the JIT's code makes this call").budget_spent(env);
            Ok(0)
        }
        RuntimeCall::Deoptimize => {
            let frame = env.thread().frames().next().expect("compiled code made the call");
            unwind::deoptimize(env, frame, None).map(|()| 0).inspect_err(|_| env.thread().pop_frames_through(frame))
        }
        RuntimeCall::Observe => observe::show_instruction(env).into_bits(env),
        RuntimeCall::ReturnFromC if env.has_exception() => Err(Throw),
        RuntimeCall::ReturnFromC => Ok(0),
        RuntimeCall::DigestInPieces | RuntimeCall::GhashInPieces | RuntimeCall::AesInPieces => {
            bulk::crypto::in_pieces(env, call)
        }
        RuntimeCall::ScanInPieces => bulk::long_scan::in_pieces(env),
        RuntimeCall::IllegalBytecode => Err(env.throw("java/lang/VerifyError", "Bad instruction")),

        _ => unreachable!("{call:?} is a leaf"),
    }
}

/// What this throws belongs to the caller's call, since the method has not begun.
fn entry_poll(env: &mut Env) -> Result<u64> {
    let last_frame = env.thread().word(ThreadLocal::LastJavaFrame);
    let overflows = env.overflows_at(abi::frame::sp_above(last_frame.load(Ordering::Relaxed) as usize));
    if !overflows && !raw_access::has_faulted() {
        return poll(env, true);
    }
    // Compiled code has no handler at its entry. The interpreter would search the method's, also after a
    // deoptimization.
    let frame = env.thread().frames().next().expect("Java code made the call");
    let is_interpreted = matches!(frame.kind, FrameKind::Interpreted(_));
    if is_interpreted {
        env.thread().pop_frames_through(frame);
    }
    let throw = if overflows { env.throw_stack_overflow() } else { raw_access::throw(env) };
    if frame.is_marked() {
        env.thread().pop_frames_through(frame);
    }
    Err(throw)
}

fn poll(env: &mut Env, at_entry: bool) -> Result<u64> {
    env.poll();
    crate::dependencies::deoptimizer().inspect(|it| it.polled(env));
    env.check_termination()?;
    if raw_access::has_faulted() {
        // A loop's poll cannot throw.
        env.thread().request_poll();
    }
    env.isolate().config.library.polled();
    env.isolate().listeners.each(|listener| listener.polled(env));
    tiering().inspect(|jit| jit.polled(env, at_entry));
    Ok(0)
}

fn offset<T: 'static>(link: Link<T>) -> u64 {
    link.offset().into()
}

fn resolve_callee(
    env: &mut Env,
    class: Link<Class>,
    index: u16,
    how: Use,
    receiver: Option<Handle>,
) -> Result<Link<Method>> {
    let Callee::Method(method) = link::resolve_method(env, class, index, how)? else {
        unreachable!("the compiler links a signature-polymorphic call as a call site")
    };
    let receiver = receiver.map(Handle::class);
    if how == Use::InvokeSpecial {
        link::check_special(env, class, index, method, receiver)?;
    }
    match (how, receiver) {
        (Use::InvokeStatic, _) => env.initialize(method.holder).map(|()| method),
        (_, None) => Err(env.throw_null_pointer()),
        (Use::InvokeSpecial, _) => Ok(method),
        (_, Some(receiver)) => match link::receiver_interface(class, index, how, method) {
            Some(named) if !receiver.is_subtype_of(named) => Err(messages::does_not_implement(env, receiver, named)),
            _ => link::select(env, receiver, method),
        },
    }
}

/// The function behind a call that reaches no safepoint.
pub(crate) fn leaf(call: RuntimeCall) -> Option<*const ()> {
    extern "C" fn is_subtype(class: Link<Class>, supertype: Link<Class>) -> u64 {
        class.is_subtype_of(supertype).into()
    }
    unsafe extern "C" fn count_receiver(cells: u32, class: u32, method: u32) {
        // SAFETY: the JIT gave the code this offset of cells in metadata.
        receivers::count(unsafe { &*heap::range::address(cells).cast() }, class, method);
    }
    extern "C" fn float_remainder(left: u32, right: u32) -> u64 {
        (math::remainder(f32::from_bits(left).into(), f32::from_bits(right).into()) as f32).to_bits().into()
    }
    unsafe extern "C" fn copy_references(to: *mut u8, from: *mut u8, count: usize) {
        // SAFETY: generated code checked both ranges.
        unsafe { heap::ReferenceSlots::at(to, count).copy_from(heap::ReferenceSlots::at(from, count)) };
    }
    extern "C" fn float_fma(a: u32, b: u32, c: u32) -> u64 {
        math::float_fma(f32::from_bits(a), f32::from_bits(b), f32::from_bits(c)).to_bits().into()
    }
    extern "C" fn clone_instance(thread: &Thread, object: u32) -> u64 {
        heap::ObjRef::from_bits(object).and_then(|it| thread.clone_in_buffer(it)).map_or(0, |it| it.bits().into())
    }
    macro_rules! on_doubles {
        ($function:ident($($name:ident),*)) => {{
            extern "C" fn leaf($($name: u64),*) -> u64 {
                math::$function($(f64::from_bits($name)),*).to_bits()
            }
            leaf as _
        }};
    }
    Some(match call {
        RuntimeCall::IsSubtype => is_subtype as _,
        RuntimeCall::CountReceiver => count_receiver as _,
        RuntimeCall::FloatRemainder => float_remainder as _,
        RuntimeCall::DoubleRemainder => on_doubles!(remainder(left, right)),
        RuntimeCall::Sin => on_doubles!(sin(x)),
        RuntimeCall::Cos => on_doubles!(cos(x)),
        RuntimeCall::Tan => on_doubles!(tan(x)),
        RuntimeCall::Tanh => on_doubles!(tanh(x)),
        RuntimeCall::Exp => on_doubles!(exp(x)),
        RuntimeCall::Log => on_doubles!(log(x)),
        RuntimeCall::Log10 => on_doubles!(log10(x)),
        RuntimeCall::Cbrt => on_doubles!(cbrt(x)),
        RuntimeCall::Pow => on_doubles!(pow(base, exponent)),
        RuntimeCall::Fma => on_doubles!(fma(a, b, c)),
        RuntimeCall::FloatFma => float_fma as _,
        RuntimeCall::NanoTime => crate::clock::monotonic_nanos as _,
        RuntimeCall::CurrentTimeMillis => crate::clock::wall_millis as _,
        RuntimeCall::CloneInstance => clone_instance as _,
        RuntimeCall::ThawSegment => crate::stack::segment::thaw_segment as _,
        RuntimeCall::CopyBytes => libc::memmove as _,
        RuntimeCall::CopyReferences => copy_references as _,
        _ => return bulk::leaf(call).or_else(|| excursion::leaf(call)).or_else(|| raw_access::leaf(call)),
    })
}
