//! Writes to the code part of the range, none of whose pages is writable.
//!
//! Code that is made at run time lies in shared memory, which is mapped when the first is written. A second view of
//! it, at an unrelated address, takes the writes. An image's code is the file's, so there a change replaces whole pages.

#![expect(unsafe_code, reason = "writes machine code")]

use std::io;
use std::sync::{Mutex, MutexGuard};

use abi::range::{CODE_END, CODE_START};
use target::{Pages, host};

use crate::range::{self, HUGE_PAGE, address};
use crate::{KB, MB};

const SMALLEST_VIEW: usize = MB;
/// A page that both views map counts twice as resident. So after this many bytes, the writable one lets go of its.
const RELEASE_PERIOD: usize = 256 * KB;
/// From this much code on, the processor cannot keep the addresses of all the small pages that run.
const MUCH_CODE: usize = MB;

#[derive(Default)]
pub(crate) struct Writer(Mutex<State>);

#[derive(Default)]
struct State {
    /// The bytes before the shared memory, which are left to an image.
    image_size: u32,
    view: Option<Pages>,
    /// The bytes ever written, and how far the shared memory has been given huge pages.
    written: usize,
    huge_size: usize,
}

impl Writer {
    /// Unmaps the view.
    pub(crate) fn close(&self) {
        self.0.lock().unwrap().view = None;
    }
}

fn state() -> MutexGuard<'static, State> {
    range::header().code.0.lock().unwrap()
}

/// Leaves the code below `end` to an image, and returns where other code can start.
pub fn start_after(end: u32) -> u32 {
    let start = end.next_multiple_of(HUGE_PAGE as u32);
    state().image_size = start - CODE_START;
    start
}

/// Lets the code up to `end` be written. That fails where the kernel forbids new executable memory.
pub fn prepare(end: u32) -> io::Result<()> {
    let mut state = state();
    let start = CODE_START + state.image_size;
    let (needed, most) = ((end - start) as usize, (CODE_END - start) as usize);
    if state.view.as_ref().is_none_or(|view| view.size() < needed) {
        let viewed = needed.next_power_of_two().max(SMALLEST_VIEW).min(most);
        // SAFETY: no code lies there until there is a view, and the view is within the shared memory.
        state.view = Some(unsafe {
            if state.view.is_none() {
                Pages::share_code(address(start), most, viewed)
            } else {
                Pages::view(address(start), viewed)
            }
        }?);
    }
    Ok(())
}

/// Gives `change` an address at which it can write the `size` bytes at `offset`. Only a change to an image can fail.
///
/// # Safety
/// The bytes are an image's, or [prepared](prepare). Each thread that may run them can cope with the change.
pub unsafe fn edit(offset: u32, size: usize, change: impl FnOnce(*mut u8)) -> io::Result<()> {
    // SAFETY: by the contract.
    unsafe { edit_as_data(offset, size, change) }.inspect(|()| host::flush_instructions(address(offset), size))
}

/// The same, without telling the processors.
unsafe fn edit_as_data(offset: u32, size: usize, change: impl FnOnce(*mut u8)) -> io::Result<()> {
    let mut state = state();
    let Some(inside) = offset.checked_sub(CODE_START + state.image_size).map(|inside| inside as usize) else {
        let (first, skipped) = (offset - offset % host::page_size() as u32, offset as usize % host::page_size());
        let pages = Pages::writable((skipped + size).next_multiple_of(host::page_size()))?;
        // SAFETY: by the contract. The lock keeps other changes to these pages away.
        return unsafe {
            pages.start().copy_from_nonoverlapping(address(first), pages.size());
            change(pages.start().add(skipped));
            pages.into_code()?.move_to(address(first))
        };
    };
    change(state.view.as_ref().expect("the code was prepared").start().wrapping_add(inside));
    state.note_write(inside + size, size);
    Ok(())
}

/// Stores `bytes` at `offset`.
///
/// # Safety
/// As for [`edit`]. The bytes are no image's.
pub unsafe fn write(offset: u32, bytes: &[u8]) {
    // SAFETY: by the contract.
    let written = unsafe { edit(offset, bytes.len(), |to| to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())) };
    written.expect("only a change to an image can fail");
}

/// Changes the four bytes of a symbol. Where instructions have a cache that needs a flush, those are data.
///
/// # Safety
/// As for [`write`].
pub unsafe fn write_symbol(offset: u32, value: u32) {
    // SAFETY: by the contract.
    let written = unsafe { edit_as_data(offset, size_of::<u32>(), |to| to.cast::<u32>().write_unaligned(value)) };
    written.expect("only a change to an image can fail");
}

impl State {
    fn note_write(&mut self, end: usize, size: usize) {
        const MADV_COLLAPSE: i32 = 25;
        self.written += size;
        if self.written >= MUCH_CODE && end > self.huge_size {
            // Shared memory gets no huge pages on a fault. Before Linux 6.1 this fails, and the pages stay small.
            let (start, end) = ((CODE_START + self.image_size) as usize, end.next_multiple_of(HUGE_PAGE));
            range::advise(start + std::mem::replace(&mut self.huge_size, end), start + end, MADV_COLLAPSE);
        }
        if let Some(view) = self.view.as_ref().filter(|_| self.written % RELEASE_PERIOD < size) {
            // SAFETY: shared memory keeps its contents.
            unsafe { libc::madvise(view.start().cast(), view.size(), libc::MADV_DONTNEED) };
        }
    }
}
