//! The monitors that a thread holds, oldest first. Generated code pushes and pops them too.
#![expect(unsafe_code, reason = "generated code shares the stack")]

use std::sync::atomic::Ordering::Relaxed;

use abi::ThreadLocal::{LockEnd, LockTop};

use super::Thread;

impl Thread {
    /// The entries, without the zero below them. Only the thread itself may ask, unless it is stopped.
    #[expect(clippy::mut_from_ref, reason = "callers drop the slice before the next use of the stack")]
    fn entries(&self) -> &mut [u64] {
        // SAFETY: by the rule above.
        let stack = unsafe { &mut *self.lock_stack.get() };
        let top = (self.word(LockTop).load(Relaxed) as usize - stack.as_ptr().addr()) / 8;
        &mut stack[1..top]
    }

    /// Each entry is a reference, with [`abi::object::LOCK_REENTERED`] if an earlier entry has it too.
    pub fn locks(&self) -> &[u64] {
        self.entries()
    }

    /// Replaces the entries, leaving room for more.
    pub fn set_locks(&self, entries: &[u64]) {
        let mut stack = vec![0; 2 * entries.len() + 32];
        stack[1..=entries.len()].copy_from_slice(entries);
        self.word(LockTop).store(stack[entries.len() + 1..].as_ptr().addr() as u64, Relaxed);
        self.word(LockEnd).store(stack.as_ptr_range().end.addr() as u64, Relaxed);
        // SAFETY: only the thread itself, or its parent before it starts, gets here.
        unsafe { *self.lock_stack.get() = stack };
    }

    /// No other thread changes the word, so this takes no atomic addition.
    fn move_lock_top(&self, entries: i64) {
        self.word(LockTop).store(self.word(LockTop).load(Relaxed).wrapping_add_signed(8 * entries), Relaxed);
    }

    pub(crate) fn push_lock(&self, entry: u64) {
        if self.word(LockTop).load(Relaxed) == self.word(LockEnd).load(Relaxed) {
            let entries = self.locks().to_vec();
            self.set_locks(&entries);
        }
        self.move_lock_top(1);
        *self.entries().last_mut().expect("just grown") = entry;
    }

    /// Removes the newest entries, and leaves their monitors locked.
    pub(crate) fn drop_locks(&self, count: usize) {
        self.move_lock_top(-(count as i64));
    }

    /// Removes the newest entry for `object` and returns it.
    pub(crate) fn remove_lock(&self, object: u32) -> Option<u64> {
        let entries = self.entries();
        let index = entries.iter().rposition(|&entry| entry as u32 == object)?;
        let entry = entries[index];
        entries.copy_within(index + 1.., index);
        self.move_lock_top(-1);
        Some(entry)
    }

    pub(crate) fn visit_locks(&self, visit: &mut dyn FnMut(&mut u32)) {
        for entry in self.entries() {
            let mut object = *entry as u32;
            visit(&mut object);
            *entry = *entry >> 32 << 32 | u64::from(object);
        }
    }
}
