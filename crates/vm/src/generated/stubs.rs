//! The generated code that every VM has: transitions between Java and Rust, and the method handle linkers.
//!
//! None of it holds an address or a link, so an image takes it as it is.
#![expect(unsafe_code, reason = "fills the process page")]

use std::mem::offset_of;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use abi::barrier::Load;
use abi::metadata::{ARRAY_DATA, class};
use abi::range::{CODE_START, PROCESS_PAGE};
use abi::{Convention, Order, REGISTER_ARGUMENTS, RuntimeCall, ThreadLocal};
use heap::range;
use rustc_hash::FxHashMap;
use target::Target;
use target::asm::{Access, Assembler, Cond, IntOp, Label, Mem, Reg, Size};

use crate::bindings::{lambda_form, member_name, method_handle, native_entry_point, resolved_method_name};
use crate::interpreter::barriers::load_reference;
use crate::interpreter::emit::{
    ARG, BASE, KEPT, RESULT, SMALLEST_FRAME, SP, TEMP, THREAD, argument, at, jump_to_entry, local, object_field, select,
};
use crate::meta::Version;
use crate::{Class, Env, Method, Result, code, interpreter, runtime, world};

pub use crate::object::{Linker, Stubs};

const STUB_ALIGNMENT: u32 = 16;

/// What generated code needs of this process.
#[repr(C)]
pub(crate) struct ProcessPage {
    pub(crate) hot_threshold: AtomicU32,
    call_native: AtomicUsize,
    call_runtime: AtomicUsize,
    leaves: [usize; RuntimeCall::ALL.len()],
}

const _: () = assert!(size_of::<ProcessPage>() <= (abi::range::RANGE_HEADER - PROCESS_PAGE) as usize);

pub(crate) fn process_slot(offset: usize) -> Mem {
    Mem::at(BASE, PROCESS_PAGE as i32 + offset as i32)
}

pub(crate) fn fill_process_page() {
    let page = ProcessPage {
        hot_threshold: AtomicU32::new(u32::MAX),
        call_native: (runtime::call_native as *const ()).addr().into(),
        call_runtime: (runtime::call_runtime as *const ()).addr().into(),
        leaves: std::array::from_fn(|index| runtime::leaf(RuntimeCall::ALL[index]).map_or(0, <*const ()>::addr)),
    };
    // SAFETY: the page is mapped, and no generated code has run yet.
    unsafe { range::address(PROCESS_PAGE).cast::<ProcessPage>().write(page) };
}

/// Calls the function of a leaf, from a frame.
pub(crate) fn call_leaf(asm: &mut Assembler, call: RuntimeCall) {
    asm.call_c(leaf_slot(call));
}

fn leaf_slot(call: RuntimeCall) -> Mem {
    process_slot(offset_of!(ProcessPage, leaves) + 8 * call as usize)
}

/// Has the runtime serve any other call, once the thread has its arguments and its newest frame.
pub(crate) fn call_runtime(asm: &mut Assembler, call: RuntimeCall) {
    asm.mov(ARG[0], THREAD);
    asm.constant(ARG[1], call as u64);
    asm.call_c(process_slot(offset_of!(ProcessPage, call_runtime)));
}

/// Makes the interpreter call [`crate::Tiering::hot_method`] on entering a method whose counter is at least `count`.
/// Returns the former count.
pub fn set_hot_threshold(count: u32) -> u32 {
    process_page().hot_threshold.swap(count, Relaxed)
}

pub(crate) fn enter_through_debugger() {
    process_page().call_native.store((runtime::debugged::call_native as *const ()).addr(), Release);
    process_page().call_runtime.store((runtime::debugged::call_runtime as *const ()).addr(), Release);
}

fn process_page() -> &'static ProcessPage {
    // SAFETY: the page was filled when the VM started.
    unsafe { &*range::address(PROCESS_PAGE).cast() }
}

/// The labels of the stubs that the interpreter calls, by [`RuntimeCall`].
pub(crate) struct RuntimeLabels(Vec<Label>);

impl RuntimeLabels {
    pub(crate) fn of(&self, call: RuntimeCall) -> Label {
        self.0[call as usize]
    }
}

/// Notes that `stub` starts here.
pub(crate) fn mark(asm: &Assembler, stub: &AtomicU32) {
    stub.store(CODE_START + asm.position(), Relaxed);
}

fn note_end(stubs: &Stubs, start: u32, code: &[u8]) {
    stubs.end.store((start + code.len() as u32).next_multiple_of(code::ALIGNMENT), Relaxed);
}

fn install(code: &[u8], expected_start: u32) {
    let space = code::allocate(code.len()).unwrap_or_else(|| {
        crate::fatal(
            "cannot start the VM: the kernel forbids new executable memory; run a built executable with `-Xint`",
        )
    });
    assert_eq!(space.start, expected_start);
    space.fill(code);
}

pub(crate) fn generate() {
    install(&assemble(Target::HOST.assembler(), &world().stubs), CODE_START);
}

/// The stubs of an image, and what has become of this VM's.
pub struct ImageStubs {
    pub code: Vec<u8>,
    /// By a stub's offset in this VM.
    pub moved: FxHashMap<u32, u32>,
}

/// Makes the stubs anew for `target`, and has the world describe those. No Java can run afterwards.
pub fn for_image(target: Target) -> ImageStubs {
    let (stubs, entries) = (&world().stubs, || world().stubs.entries());
    let before: Vec<_> = entries().collect();
    let mut code = assemble(target.assembler(), stubs);
    code.resize((stubs.end() - CODE_START) as usize, target.code().filler);
    code.extend(assemble_linkers(target.assembler(), stubs));
    ImageStubs { code, moved: before.into_iter().zip(entries()).collect() }
}

/// Goes on in the current version of the method. Until that is published, this comes back here.
fn redefined_stub(asm: &mut Assembler, stubs: &Stubs) {
    let [version, slot, ..] = KEPT;
    mark(asm, &stubs.redefined_entry);
    let again = asm.here();
    asm.load(Access::U32, version, at(RESULT, offset_of!(Method, holder)));
    asm.load_ordered(Order::Acquire, Access::U32, version, at(version, offset_of!(Class, newest)));
    asm.branch(Cond::Eq, Size::S32, version, 0, again);
    asm.load(Access::U32, version, at(version, offset_of!(Version, running)));
    asm.lea(version, at(version, ARRAY_DATA));
    asm.load(Access::U16, slot, at(RESULT, offset_of!(Method, slot)));
    asm.load(Access::U32, RESULT, Mem::indexed(version, slot, 2, 0));
    jump_to_entry(asm);
}

/// The code for `CODE_START`, up to the linkers. It notes in `stubs` where each part is, and reads nothing of this VM.
fn assemble(mut assembler: Box<Assembler>, stubs: &Stubs) -> Vec<u8> {
    let asm = &mut *assembler;
    let handler = handler_stub(asm);
    entry_stub(asm, stubs);
    native_stub(asm, stubs, handler);
    redefined_stub(asm, stubs);
    mark(asm, &stubs.call_cell);
    asm.mov(RESULT, ARG[3]);
    jump_to_entry(asm);
    let labels = RuntimeCall::ALL.iter().map(|&call| {
        asm.align(STUB_ALIGNMENT);
        mark(asm, &stubs.runtime_calls[call as usize]);
        let label = asm.here();
        runtime_stub(asm, call, handler);
        label
    });
    let labels = RuntimeLabels(labels.collect());
    super::continuation::generate(asm, stubs, &labels);
    let tables = interpreter::generate(asm, stubs, &labels);
    asm.align(STUB_ALIGNMENT);
    mark(asm, &stubs.dispatch_table);
    let mut code = assembler.finish();
    code.extend(tables.as_flattened().iter().flat_map(|offset| (CODE_START + offset).to_le_bytes()));
    note_end(stubs, CODE_START, &code);
    code
}

/// Goes on where [`runtime`] found a handler, with the exception in the result register.
fn handler_stub(asm: &mut Assembler) -> Label {
    let start = asm.here();
    asm.load(Access::U32, RESULT, local(ThreadLocal::PendingException));
    asm.store_constant(Access::U32, local(ThreadLocal::PendingException), 0);
    asm.load(Access::U64, SP, argument(0));
    asm.jump_at(argument(1));
    start
}

pub(crate) fn throw_if_pending(asm: &mut Assembler, handler: Label) {
    asm.load(Access::U32, TEMP, local(ThreadLocal::PendingException));
    asm.branch(Cond::Ne, Size::S32, TEMP, 0, handler);
}

pub(crate) fn store_register_arguments(asm: &mut Assembler, count: usize) {
    ARG.iter().take(count).enumerate().for_each(|(index, &register)| asm.store(Access::U64, argument(index), register));
}

pub(crate) fn load_register_arguments(asm: &mut Assembler) {
    ARG.iter().enumerate().for_each(|(index, &register)| asm.load(Access::U64, register, argument(index)));
}

fn entry_stub(asm: &mut Assembler, stubs: &Stubs) {
    asm.align(STUB_ALIGNMENT);
    mark(asm, &stubs.enter);
    asm.enter_from_c();
    asm.mov(THREAD, ARG[0]);
    asm.mov(RESULT, ARG[1]);
    asm.mov(BASE, ARG[2]);
    asm.load(Access::U64, TEMP, local(ThreadLocal::LastJavaFrame));
    asm.store(Access::U64, Mem::at(SP, 0), TEMP);
    load_register_arguments(asm);
    asm.load(Access::U32, TEMP, at(RESULT, offset_of!(Method, entry)));
    asm.int(IntOp::Add, Size::S64, TEMP, BASE);
    asm.call_to(TEMP);
    mark(asm, &stubs.entry_return);
    let leave = asm.here();
    asm.load(Access::U64, TEMP, Mem::at(SP, 0));
    asm.store(Access::U64, local(ThreadLocal::LastJavaFrame), TEMP);
    asm.return_to_c();
    mark(asm, &stubs.entry_landing_pad);
    asm.store(Access::U32, local(ThreadLocal::PendingException), RESULT);
    asm.jump(leave);
}

fn native_stub(asm: &mut Assembler, stubs: &Stubs, handler: Label) {
    let native = asm.label();
    asm.align(STUB_ALIGNMENT);
    mark(asm, &stubs.object_constructor);
    asm.load(Access::U32, TEMP, object_field(ARG[0], abi::object::CLASS));
    asm.load(Access::U16, TEMP, at(TEMP, class::FLAGS));
    asm.branch_test(Cond::Ne, Size::S32, TEMP, class::FINALIZABLE.into(), native);
    asm.ret();

    asm.align(STUB_ALIGNMENT);
    asm.bind(native);
    mark(asm, &stubs.native_entry);
    store_register_arguments(asm, REGISTER_ARGUMENTS);
    asm.enter_frame(SMALLEST_FRAME);
    asm.store(Access::U64, Mem::at(SP, 0), RESULT);
    asm.mov(ARG[0], THREAD);
    asm.mov(ARG[1], RESULT);
    asm.call_c_anchored(process_slot(offset_of!(ProcessPage, call_native)), local(ThreadLocal::LastJavaFrame));
    mark(asm, &stubs.native_return);
    throw_if_pending(asm, handler);
    asm.leave_frame(SMALLEST_FRAME);
    asm.ret();
    mark(asm, &stubs.jni_return);
    asm.trap();
}

fn runtime_stub(asm: &mut Assembler, call: RuntimeCall, handler: Label) {
    let descriptor = call.descriptor();
    if !descriptor.safepoint {
        return asm.jump_to_c(leaf_slot(call));
    }
    let frame_size = match descriptor.convention {
        Convention::Java => {
            store_register_arguments(asm, descriptor.arguments.into());
            asm.enter_frame(SMALLEST_FRAME);
            abi::frame::MIN_SIZE
        }
        Convention::Preserving => {
            asm.save_registers();
            asm.target().frame().save_area_size
        }
    };
    asm.lea(TEMP, Mem::at(SP, frame_size as i32));
    asm.store(Access::U64, local(ThreadLocal::LastJavaFrame), TEMP);
    // A leaf method has no frame, so its call that throws finds the stack unaligned.
    asm.mov(KEPT[0], SP);
    asm.int(IntOp::And, Size::S64, SP, -(abi::frame::STACK_ALIGNMENT as i32));
    call_runtime(asm, call);
    asm.mov(SP, KEPT[0]);
    // Even a call that Java sees no exception from unwinds its thread when the isolate is torn down.
    throw_if_pending(asm, handler);
    if descriptor.convention == Convention::Preserving {
        asm.store(Access::U64, argument(0), RESULT);
        asm.restore_registers();
    } else {
        asm.leave_frame(SMALLEST_FRAME);
    }
    asm.ret();
}

/// Generates the linkers, which read fields of the JDK's classes.
pub(crate) fn generate_linkers(env: &mut Env) -> Result<()> {
    for class in [lambda_form::CLASS, member_name::CLASS, native_entry_point::CLASS, resolved_method_name::CLASS] {
        class.load(env)?;
    }
    let start = world().stubs.end();
    install(&assemble_linkers(Target::HOST.assembler(), &world().stubs), start);
    Ok(())
}

/// The code that follows that of [`assemble`]. Each linker is a jump with the caller's arguments.
fn assemble_linkers(mut assembler: Box<Assembler>, stubs: &Stubs) -> Vec<u8> {
    let (form, vmentry) = (method_handle::FORM.offset(), lambda_form::VMENTRY.offset());
    let (method, vmtarget) = (member_name::METHOD.offset(), resolved_method_name::TARGET.offset());
    let start = stubs.end();

    let asm = &mut *assembler;
    let mut throw = |call| {
        let label = asm.here();
        asm.lea(TEMP, Mem::at(BASE, stubs.runtime_call(call) as i32));
        asm.jump_to(TEMP);
        label
    };
    let (null, incompatible) = (throw(RuntimeCall::ThrowNullPointer), throw(RuntimeCall::ThrowIncompatibleReceiver));
    let follow = |asm: &mut Assembler, from: Reg, offset| {
        load_reference(asm, Load::Strong, Order::Plain, RESULT, object_field(from, offset))
    };
    for &linker in Linker::ALL {
        asm.align(STUB_ALIGNMENT);
        stubs.linkers[linker as usize].store(start + asm.position(), Relaxed);
        if !matches!(linker, Linker::Static | Linker::Native) {
            asm.branch(Cond::Eq, Size::S32, ARG[0], 0, null);
        }
        if linker == Linker::InvokeBasic {
            follow(asm, ARG[0], form);
            follow(asm, RESULT, vmentry);
        } else {
            store_register_arguments(asm, REGISTER_ARGUMENTS);
            asm.load(Access::U16, TEMP, at(RESULT, offset_of!(Method, argument_count)));
            let last = Mem::indexed(THREAD, TEMP, 3, ThreadLocal::Arguments.offset() as i32 - 8);
            if linker == Linker::Native {
                // The stub finds all arguments in the thread, and the linker's method where it was.
                asm.load(Access::U32, TEMP, last);
                asm.jump_at(object_field(TEMP, native_entry_point::DOWNCALL_STUB_ADDRESS.offset()));
                continue;
            }
            asm.load(Access::U32, RESULT, last);
        }
        follow(asm, RESULT, method);
        asm.load(Access::U32, RESULT, object_field(RESULT, vmtarget));
        if matches!(linker, Linker::Virtual | Linker::Interface) {
            let fails = asm.label();
            select(asm, ARG[0], [KEPT[0], KEPT[1], KEPT[2]], fails);
            jump_to_entry(asm);
            asm.bind(fails);
            asm.mov(ARG[1], KEPT[1]);
            asm.jump(incompatible);
        } else {
            jump_to_entry(asm);
        }
    }
    let code = assembler.finish();
    note_end(stubs, start, &code);
    code
}
