//! Decides whether the stack has overflowed.
//!
//! A lock must not be left half taken, so the library marks such methods `@ReservedStackAccess`. They, and what they
//! call, may go a little past the limit. Every check there enters the runtime, so no state has to be undone afterwards.

use std::sync::atomic::Ordering::Relaxed;

use abi::ThreadLocal::StackLimit;

use crate::frame::Frame;
use crate::meta::MethodFlags;
use crate::{Env, Result};

/// How far past the limit they may go. It comes out of the runtime's own stack.
pub(crate) const RESERVED_STACK: u32 = 32 << 10;

impl Env<'_> {
    /// Throws `StackOverflowError` if Rust code has gone past the limit of Java frames.
    pub fn check_stack(&mut self) -> Result<()> {
        self.check_stack_for(0)
    }

    /// The same, if it is within `bytes` of the limit.
    pub fn check_stack_for(&mut self, bytes: usize) -> Result<()> {
        let sp = std::ptr::from_ref(&bytes).addr() - bytes;
        if self.overflows_at(sp) { Err(self.throw_stack_overflow()) } else { Ok(()) }
    }

    pub(crate) fn overflows_at(&self, sp: usize) -> bool {
        let (limit, reserve) = (self.thread().word(StackLimit).load(Relaxed) as usize, RESERVED_STACK as usize);
        let has_access = || {
            let nearby = self.thread().frames().take_while(|frame| frame.sp < limit + reserve);
            nearby.flat_map(Frame::activations).any(|at| at.method.flags.has(MethodFlags::RESERVED_STACK_ACCESS))
        };
        sp <= limit && (sp + reserve <= limit || !has_access())
    }
}
