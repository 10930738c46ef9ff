//! Walks a thread's stack, whose frames have the shape of `abi::frame`. The thread is the current one, or is stopped.
#![expect(unsafe_code, reason = "reads frames")]

use std::fmt;
use std::sync::atomic::Ordering;

use abi::ThreadLocal::{CarrierThread, CurrentThread, LastJavaFrame};
use abi::frame::{MIN_SIZE, RETURN_ADDRESS_SIZE, return_slot_into, sp_above};
use heap::range;
use target::Target;

use crate::isolate::thread::{KnownRoots, Thread};
use crate::meta::{Arena, CompiledMethod, Root, StackMap};
use crate::stack::interpreted::InterpretedFrame;
use crate::stack::segment::Gap;
use crate::{Class, Kind, Link, Method, code, world};

const GENERAL_REGISTERS: usize = Target::HOST.registers().general as usize;

#[derive(Clone, Copy)]
pub enum FrameKind {
    Interpreted(InterpretedFrame),
    Compiled(Link<CompiledMethod>, Link<StackMap>),
    /// A method that the runtime or C implements. The frame is one word, which links to it.
    Native(Link<Method>),
    /// Rust called Java here. The frame's first word is the `LastJavaFrame` of that time.
    Entry,
}

#[derive(Clone, Copy)]
pub struct Frame {
    /// The frame's lowest address. The return address into it is just below.
    pub sp: usize,
    pub kind: FrameKind,
}

/// What a walk finds if it leaves frozen frames as they are.
#[derive(Clone, Copy)]
pub(crate) enum OnStack {
    Frame(Frame),
    Gap(Gap),
}

impl OnStack {
    #[inline(always)]
    fn returning_at(slot: usize) -> Option<Self> {
        // SAFETY: the slot is in a stack that is being walked.
        let gap = (slot != 0).then(|| unsafe { Gap::at(slot) })?;
        gap.map(Self::Gap).or_else(|| Frame::returning_at(slot).map(Self::Frame))
    }

    #[inline(always)]
    fn caller(self) -> Option<Self> {
        Self::returning_at(match self {
            Self::Frame(frame) => frame.caller_slot(),
            Self::Gap(gap) => gap.room().end,
        })
    }

    fn frame(self) -> Option<Frame> {
        if let Self::Frame(frame) = self { Some(frame) } else { None }
    }
}

/// A method that is running, inlined or not, and where.
#[derive(Clone, Copy, Debug)]
pub struct Activation {
    pub method: Link<Method>,
    /// Zero in a native method.
    pub bci: u16,
}

impl fmt::Display for Activation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { method, bci } = *self;
        write!(f, "{}.{}(", method.holder, method.name)?;
        match (method.constants.info.source_file, method.line_at(bci)) {
            _ if method.is_native() => write!(f, "Native Method)"),
            (Some(file), Some(line)) => write!(f, "{file}:{line})"),
            (Some(file), None) => write!(f, "{file})"),
            (None, _) => write!(f, "Unknown Source)"),
        }
    }
}

/// A caller is decoded only when it is asked for, since most walks end early.
fn lazily<T: Copy>(newest: Option<T>, caller: impl Fn(T) -> Option<T>) -> impl Iterator<Item = T> {
    let mut previous = None;
    std::iter::from_fn(move || {
        previous = Some(previous.map_or(newest, &caller)?);
        previous
    })
}

fn word(address: usize) -> usize {
    // SAFETY: callers pass an address in a frame of a stack that does not change meanwhile.
    unsafe { std::ptr::with_exposed_provenance::<usize>(address).read() }
}

impl Frame {
    /// The frame that the return address at `slot` returns to, which is thawed if need be. A `slot` of zero ends the
    /// stack.
    pub(crate) fn returning_at(slot: usize) -> Option<Self> {
        if slot == 0 {
            return None;
        }
        let (sp, pc) = (sp_above(slot), word(slot).wrapping_sub(range::base()) as u32);
        let stubs = &world().stubs;
        let kind = if stubs.is_in_interpreter(pc) {
            // SAFETY: the interpreter only calls out of a complete frame.
            FrameKind::Interpreted(unsafe { InterpretedFrame::at(sp) })
        } else if pc == stubs.native_return() || pc == stubs.jni_return() || pc == stubs.continuation_return() {
            // SAFETY: the native stub put the method in its frame.
            return Some(unsafe { Self::native_at(sp) });
        } else if pc == stubs.entry_return() {
            FrameKind::Entry
        } else if pc == stubs.return_barrier() {
            // SAFETY: the slot is in a stack that is being walked.
            unsafe { Gap::at(slot) }.inspect(|gap| gap.fill_for_walk());
            return Self::returning_at(slot);
        } else {
            let (code, stack_map) = code::find_with_map(pc).unwrap_or_else(|| panic!("no code at {pc:#x}"));
            let before_marking = || code.stack_map(code.start + word(sp + code.frame_size as usize - 8) as u32);
            let stack_map = stack_map.or_else(before_marking);
            FrameKind::Compiled(
                code,
                stack_map.unwrap_or_else(|| panic!("no stack map at {:#x} in {}", pc - code.start, code.method())),
            )
        };
        Some(Self { sp, kind })
    }

    /// # Safety
    /// `sp` is the address of a native frame.
    pub(crate) unsafe fn native_at(sp: usize) -> Self {
        // SAFETY: by the contract.
        Self { sp, kind: FrameKind::Native(unsafe { Link::from_offset(word(sp) as u32) }.expect("a method")) }
    }

    /// How far below the frame of a JNI method its stub keeps an argument that is a reference. The class of a static
    /// method counts as one more argument. C is given these addresses.
    pub(crate) const fn jni_reference_depth(index: usize) -> usize {
        RETURN_ADDRESS_SIZE as usize + size_of::<u32>() * (index + 1)
    }

    fn returns_to(&self, stub: u32) -> bool {
        word(return_slot_into(self.sp)) == range::address(stub).addr()
    }

    /// Whether the newer frames are those of a continuation.
    pub(crate) fn enters_continuation(&self) -> bool {
        Self::enters_continuation_at(return_slot_into(self.sp))
    }

    /// The same for the frame that the return address at `slot` returns to.
    pub(crate) fn enters_continuation_at(slot: usize) -> bool {
        word(slot) == range::address(world().stubs.continuation_return()).addr()
    }

    /// Whether the frame is deoptimized when its call returns or throws.
    pub fn is_marked(&self) -> bool {
        matches!(self.kind, FrameKind::Compiled(code, stack_map)
            if !self.returns_to(code.start + stack_map.return_offset))
    }

    /// Makes the call of a compiled frame return to `entry`, an offset in its code. The highest word of the frame keeps
    /// the former offset for stack walks, and a note.
    ///
    /// # Safety
    /// The code has left that word free, `entry` is its deoptimization entry, and nothing else uses the frame
    /// meanwhile.
    pub unsafe fn mark(&self, entry: u32, note: u32) {
        let FrameKind::Compiled(code, stack_map) = self.kind else { unreachable!("only compiled frames are marked") };
        let at = std::ptr::with_exposed_provenance_mut::<usize>;
        // SAFETY: by the contract.
        unsafe {
            at(self.sp + self.size() - 8).write((note as usize) << 32 | stack_map.return_offset as usize);
            at(return_slot_into(self.sp)).write(range::address(code.start + entry).addr());
        }
    }

    /// What [`Self::mark`] has noted, or zero.
    pub fn note(&self) -> u32 {
        if self.is_marked() { (word(self.sp + self.size() - 8) >> 32) as u32 } else { 0 }
    }

    /// The bytes from `sp` to the return address. An entry frame has no size that matters.
    pub fn size(&self) -> usize {
        match self.kind {
            FrameKind::Interpreted(frame) => frame.method().frame_size as usize,
            FrameKind::Compiled(code, _) => Target::HOST.frame().size_in_call(code.frame_size) as usize,
            FrameKind::Native(_) | FrameKind::Entry => MIN_SIZE as usize,
        }
    }

    fn caller_slot(&self) -> usize {
        if let FrameKind::Entry = self.kind { word(self.sp) } else { self.sp + self.size() }
    }

    pub fn caller(&self) -> Option<Self> {
        Self::returning_at(self.caller_slot())
    }

    /// The methods that run in this frame, innermost first.
    pub fn activations(self) -> impl Iterator<Item = Activation> {
        let (single, inlined) = match self.kind {
            FrameKind::Interpreted(frame) => (Some(Activation { method: frame.method(), bci: frame.bci() }), None),
            FrameKind::Native(method) => (Some(Activation { method, bci: 0 }), None),
            FrameKind::Compiled(code, stack_map) => (None, Some((code.scopes, stack_map.scope, stack_map.bci))),
            FrameKind::Entry => (None, None),
        };
        let inlined = std::iter::successors(inlined, |&(scopes, index, _)| {
            let scope = scopes[usize::from(index)];
            (index != 0).then_some((scopes, scope.caller, scope.caller_bci))
        });
        single
            .into_iter()
            .chain(inlined.map(|(scopes, index, bci)| Activation { method: scopes[usize::from(index)].method, bci }))
    }

    /// The objects that must stay alive for the frame's classes and code to stay.
    pub(crate) fn owners(self) -> impl Iterator<Item = Link<Root>> {
        let keeper =
            if let FrameKind::Compiled(code, _) = self.kind { Some(code.part(|code| &code.keeper)) } else { None };
        let classes = self.activations().map(|at| at.method.holder).filter(|class| class.arena != Arena::PERMANENT);
        classes.map(|class| class.part(Class::mirror_root)).chain(keeper.filter(|keeper| keeper.get().is_some()))
    }

    /// The word at `sp + 8 * index`.
    pub fn slot(&self, index: u16) -> u64 {
        word(self.sp + 8 * usize::from(index)) as u64
    }

    /// A general register of a frame that is in a call which preserves registers.
    pub fn saved_general(&self, number: u8) -> u64 {
        word(self.saved_register(number.into())) as u64
    }

    pub fn saved_float(&self, number: u8) -> u64 {
        word(self.saved_register(GENERAL_REGISTERS + usize::from(number))) as u64
    }

    /// The call's stub saved the registers below the return address.
    fn saved_register(&self, index: usize) -> usize {
        self.sp - Target::HOST.frame().save_area_depth() as usize + 8 * index
    }

    pub fn visit_roots(&self, visit: &mut dyn FnMut(&mut u32)) {
        match self.kind {
            FrameKind::Interpreted(frame) => frame.visit_roots(visit),
            FrameKind::Compiled(code, stack_map) => {
                for bit in code.references(&stack_map) {
                    // Only a call that preserves registers lists any.
                    let address = match bit.checked_sub(GENERAL_REGISTERS) {
                        Some(slot) => self.sp + 8 * slot,
                        None => self.saved_register(bit),
                    };
                    // SAFETY: the map names this slot, and its thread is stopped.
                    visit(unsafe { &mut *std::ptr::with_exposed_provenance_mut(address) });
                }
            }
            FrameKind::Native(method) if self.returns_to(world().stubs.jni_return()) => {
                let kinds = method.arguments().chain(method.is_static().then_some(Kind::Reference));
                for (index, _) in kinds.enumerate().filter(|&(_, kind)| kind == Kind::Reference) {
                    let address = self.sp - Self::jni_reference_depth(index);
                    // SAFETY: the stub has filled this slot, and its thread is stopped.
                    visit(unsafe { &mut *std::ptr::with_exposed_provenance_mut(address) });
                }
            }
            FrameKind::Native(_) | FrameKind::Entry => {}
        }
    }
}

impl Thread {
    /// Visits every reference that the thread holds. It is stopped.
    pub(crate) fn visit_roots(&self, visit: &mut dyn FnMut(&mut u32)) {
        self.visit_locals(visit);
        self.visit_private_roots(visit);
    }

    fn visit_private_roots(&self, visit: &mut dyn FnMut(&mut u32)) {
        self.visit_own_roots(visit);
        for found in self.on_stack() {
            match found {
                OnStack::Frame(frame) => frame.visit_roots(visit),
                OnStack::Gap(gap) => {
                    visit(gap.root());
                    // Another thread may fill it, and so add roots.
                    self.forget_roots();
                }
            }
        }
    }

    /// The same for a collection. If the thread has not run since the last one, its stack is walked only if `visit`
    /// changes a copy of one of its references.
    pub(crate) fn visit_roots_again(&self, visit: &mut dyn FnMut(&mut u32)) {
        self.visit_locals(visit);
        let KnownRoots { objects, owners } = &mut *self.known_roots.lock().unwrap();
        let stays = |&before: &u32| {
            let mut copy = before;
            visit(&mut copy);
            copy == before
        };
        if !self.note_roots() {
            *owners = None;
        } else if objects.iter().all(stays) {
            return;
        }
        // One deep call must not make a thread large for good.
        objects.shrink_to(2 * objects.len());
        objects.clear();
        self.visit_private_roots(&mut |slot| {
            if !heap::is_immortal(*slot) {
                visit(slot);
                objects.push(*slot);
            }
        });
    }

    /// Visits the [owners](Frame::owners) of all frames. The thread is stopped.
    pub(crate) fn for_each_owner(&self, visit: impl FnMut(Link<Root>)) {
        let owners = &mut self.known_roots.lock().unwrap().owners;
        if !self.has_noted_roots() {
            *owners = None;
        }
        let find = || self.thawed_frames().flat_map(Frame::owners).collect();
        owners.get_or_insert_with(find).iter().copied().for_each(visit);
    }

    /// The frames, newest first, through every call from Rust into Java.
    pub fn frames(&self) -> impl Iterator<Item = Frame> + use<> {
        let newest = Frame::returning_at(self.word(LastJavaFrame).load(Ordering::Relaxed) as usize);
        lazily(newest, |frame| frame.caller())
    }

    /// The same without thawing any.
    pub(crate) fn on_stack(&self) -> impl Iterator<Item = OnStack> + use<> {
        let newest = OnStack::returning_at(self.word(LastJavaFrame).load(Ordering::Relaxed) as usize);
        lazily(newest, OnStack::caller)
    }

    fn thawed_frames(&self) -> impl Iterator<Item = Frame> + use<> {
        self.on_stack().filter_map(OnStack::frame)
    }

    pub(crate) fn is_in_continuation(&self) -> bool {
        self.thawed_frames().any(|frame| frame.enters_continuation())
    }

    /// Hides `frame` and the newer ones from stack walks, since an exception is about to pass them by.
    pub(crate) fn pop_frames_through(&self, frame: Frame) {
        self.word(LastJavaFrame).store((frame.sp + frame.size()) as u64, Ordering::Relaxed);
    }

    /// The running methods of the current Java thread, newest first. In a native method, that method is the first.
    pub fn activations(&self) -> impl Iterator<Item = Activation> + use<> {
        self.own_frames().flat_map(Frame::activations)
    }

    /// The frames that those run in.
    pub fn own_frames(&self) -> impl Iterator<Item = Frame> + use<> {
        let is_virtual = self.carries_virtual_thread();
        self.frames().take_while(move |frame| !(is_virtual && frame.enters_continuation()))
    }

    /// The same for the platform thread, without a virtual thread that it carries.
    pub fn carrier_activations(&self) -> impl Iterator<Item = Activation> + use<> {
        self.carrier_frames().flat_map(Frame::activations)
    }

    pub fn carrier_frames(&self) -> impl Iterator<Item = Frame> + use<> {
        let is_virtual = self.runs_virtual_thread();
        self.frames().skip_while(move |frame| is_virtual && !frame.enters_continuation()).skip(is_virtual.into())
    }

    /// Whether one is mounted, and is not on its way into its continuation or out of that.
    pub fn runs_virtual_thread(&self) -> bool {
        self.carries_virtual_thread() && self.is_in_continuation()
    }

    fn carries_virtual_thread(&self) -> bool {
        self.reference(CurrentThread) != self.reference(CarrierThread)
    }
}
