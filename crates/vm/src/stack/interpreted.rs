//! The layout of an interpreted frame: a header, the locals, then the operand stack, all growing upward in slots of 8
//! bytes. A `long` or `double` takes two slots and is in the first. Nothing in it is an address.
#![expect(unsafe_code, reason = "reads and changes frames")]

use std::sync::{Arc, RwLock};

use classfile::{Bci, ExceptionHandler, MethodShape, ReferenceMaps};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::frame::FrameKind;
use crate::{Env, Kind, Link, LinkTable, Method, Value};

#[repr(C)]
pub struct Header {
    pub method: Link<Method>,
    /// The offset in the range of the current instruction.
    pub position: u32,
    /// The object that a synchronized method has locked, or zero.
    pub locked: u32,
    /// How many more monitors its instructions have entered than exited. A return tests it together with `locked`.
    pub entered: i32,
    /// The offset from the header of the first free slot of the operand stack. A call has popped its arguments; any
    /// other instruction has its operands still there.
    pub top: u32,
    /// During a call: the bytes that its result takes on the operand stack, and the length of its instruction.
    pub result_size: u16,
    pub call_length: u16,
}

pub(crate) const LOCALS: u32 = size_of::<Header>() as u32;

/// Room for a call site's appendix, and for the word that a return always stores.
const SPARE_SLOTS: u32 = 1;

pub(crate) fn frame_size(max_locals: u16, max_stack: u16) -> u32 {
    abi::frame::aligned(LOCALS + 8 * (u32::from(max_locals) + u32::from(max_stack) + SPARE_SLOTS))
}

/// A frame of the current thread or of a stopped one.
#[derive(Clone, Copy)]
pub struct InterpretedFrame(*mut Header);

/// The frame whose instruction called the runtime.
pub(crate) fn newest_frame(env: &Env) -> InterpretedFrame {
    match env.thread().frames().next().map(|frame| frame.kind) {
        Some(FrameKind::Interpreted(frame)) => frame,
        _ => unreachable!("only the interpreter makes this call"),
    }
}

impl InterpretedFrame {
    /// # Safety
    /// `sp` is the start of an interpreted frame that outlives the result.
    pub unsafe fn at(sp: usize) -> Self {
        Self(std::ptr::with_exposed_provenance_mut(sp))
    }

    #[expect(clippy::mut_from_ref, reason = "each use ends within its method")]
    fn header(&self) -> &mut Header {
        // SAFETY: by the contract of `at`.
        unsafe { &mut *self.0 }
    }

    pub fn method(self) -> Link<Method> {
        self.header().method
    }

    pub fn bci(self) -> u16 {
        (self.header().position - self.method().code.data_offset()) as u16
    }

    pub(crate) fn set_bci(self, bci: u16) {
        self.header().position = self.method().code.data_offset() + u32::from(bci);
    }

    pub fn locked(self) -> u32 {
        self.header().locked
    }

    /// How many of the newest entries of the lock stack were this frame's when it last ran.
    pub(crate) fn monitors(self) -> usize {
        (self.header().entered + i32::from(self.locked() != 0)) as usize
    }

    /// Whether it holds more or fewer monitors than at its start.
    pub(crate) fn is_unbalanced(self) -> bool {
        self.header().entered != 0
    }

    pub(crate) fn count_monitor_exit(self) {
        self.header().entered -= 1;
    }

    pub(crate) fn clear_stack(self) {
        self.header().top = LOCALS + 8 * u32::from(self.method().max_locals);
    }

    /// The locals, then the operand stack.
    pub fn slots(&self) -> &[u64] {
        // SAFETY: the slots below `top` are inside the frame.
        unsafe { std::slice::from_raw_parts(self.0.add(1).cast(), (self.header().top - LOCALS) as usize / 8) }
    }

    /// The `count` ints on top of the operand stack, deepest first.
    pub(crate) fn top_ints(self, count: usize) -> Vec<i32> {
        self.slots()[self.slots().len() - count..].iter().map(|&slot| slot as i32).collect()
    }

    fn set_slot(self, slot: usize, value: Value) {
        assert!(slot < self.slots().len());
        // SAFETY: the slot is in use.
        unsafe { self.0.add(1).cast::<u64>().add(slot).write(value.bits()) };
    }

    /// A slot that the collector does not take for a reference is given as a `long`.
    pub fn local<'s>(self, env: &Env<'s>, slot: usize) -> Value<'s> {
        let kind = if self.references().contains(&slot) { Kind::Reference } else { Kind::Long };
        Value::from_bits(env, kind, self.slots()[slot])
    }

    /// Does nothing unless both the value and [the local](Self::local) are references, or neither is.
    pub fn set_local(self, slot: usize, value: Value) {
        if self.references().contains(&slot) == matches!(value, Value::Object(_)) {
            self.set_slot(slot, value);
        }
    }

    /// The end of the slots that are in use before the current instruction.
    fn top_before_instruction(self) -> u32 {
        let depth = reference_maps(self.method()).at(Bci(self.bci())).expect("the frame got here").stack_depth();
        LOCALS + 8 * (u32::from(self.method().max_locals) + depth as u32)
    }

    /// Whether the current instruction has taken nothing off the operand stack yet.
    pub(crate) fn has_operands(self) -> bool {
        self.header().top == self.top_before_instruction()
    }

    /// Goes back to the call that has just returned, with a value for each slot of its arguments.
    pub fn repeat_call(self, bci: u16, arguments: &[Value]) {
        self.set_bci(bci);
        self.header().top = self.top_before_instruction();
        for (slot, &value) in (self.slots().len() - arguments.len()..).zip(arguments) {
            // The callee may have stored another kind in the slot.
            self.set_slot(slot, Value::NULL);
            self.set_local(slot, value);
        }
    }

    /// The slots in use that hold references.
    fn references(self) -> SmallVec<[usize; 32]> {
        let maps = reference_maps(self.method());
        let map = maps.at(Bci(self.bci())).expect("the frame got here");
        let in_use = self.slots().len();
        let return_address = |slot: usize| Bci(self.slots().get(slot).map_or(0, |&value| value as u16));
        map.references(return_address).take_while(|&slot| slot < in_use).collect()
    }

    pub(crate) fn visit_roots(self, visit: &mut dyn FnMut(&mut u32)) {
        visit(&mut self.header().locked);
        for slot in self.references() {
            // SAFETY: the slot is in use, and a reference is its low half.
            visit(unsafe { &mut *self.0.add(1).cast::<u64>().add(slot).cast() });
        }
    }
}

#[derive(Default)]
struct KnownMaps(LinkTable<RwLock<FxHashMap<Link<Method>, Arc<ReferenceMaps>>>>);

impl crate::Component for KnownMaps {}

/// Which slots hold references before each instruction of `method`, worked out when a collection first meets it.
pub fn reference_maps(method: Link<Method>) -> Arc<ReferenceMaps> {
    let KnownMaps(known) = crate::isolate().state();
    if let Some(maps) = known.read().unwrap().get(&method) {
        return maps.clone();
    }
    let handlers = method.info.handlers.iter().map(|handler| ExceptionHandler {
        start: Bci(handler.start),
        end: Bci(handler.end),
        handler: Bci(handler.target),
        catch_type: handler.catch_type,
    });
    let shape = MethodShape {
        code: &method.code,
        max_locals: method.max_locals,
        max_stack: method.max_stack,
        handlers: &handlers.collect::<Vec<_>>(),
        descriptor: &method.descriptor,
        is_static: method.is_static(),
    };
    let maps = ReferenceMaps::compute(&shape, |index| method.constants.descriptor_of(index));
    let maps = Arc::new(
        maps.unwrap_or_else(|error| crate::fatal(&format!("cannot find the references in {method}: {error}"))),
    );
    known.write().unwrap().insert(method, maps.clone());
    maps
}
