//! The code part of the range: allocates in it, and finds the compiled method at an address.
#![expect(unsafe_code, reason = "writes machine code")]

use std::sync::{Mutex, RwLock};

use abi::range::{CODE_END, CODE_START};
use heap::range;

use crate::meta::CompiledMethod;
use crate::{Link, world};

pub const ALIGNMENT: u32 = 16;

static NEXT: Mutex<u32> = Mutex::new(CODE_START);
/// The methods installed since the start, sorted by address.
static INSTALLED: RwLock<Vec<(u32, Link<CompiledMethod>)>> = RwLock::new(Vec::new());

/// Leaves the code below `end` to an image.
pub(crate) fn start_after(end: u32) {
    *NEXT.lock().unwrap() = end.next_multiple_of(ALIGNMENT);
}

/// Room for code that nothing runs yet.
pub struct Space {
    /// The offset in the range.
    pub start: u32,
    size: usize,
}

/// `None` once the code part is full.
pub fn allocate(size: usize) -> Option<Space> {
    let mut next = NEXT.lock().unwrap();
    let start = *next;
    *next = start.checked_add(u32::try_from(size).ok()?).filter(|&end| end <= CODE_END)?.next_multiple_of(ALIGNMENT);
    Some(Space { start, size })
}

impl Space {
    pub fn fill(self, code: &[u8]) {
        assert!(code.len() <= self.size);
        // SAFETY: the space is ours alone, and the code part is writable.
        unsafe { range::address(self.start).copy_from_nonoverlapping(code.as_ptr(), code.len()) };
    }
}

/// Lets stack walks find `code`. It must be called before the code runs.
pub fn register(code: Link<CompiledMethod>) {
    let mut installed = INSTALLED.write().unwrap();
    let position = installed.partition_point(|&(start, _)| start < code.start);
    installed.insert(position, (code.start, code));
}

/// The compiled method that the return address `pc`, an offset in the range, is in.
pub fn find(pc: u32) -> Option<Link<CompiledMethod>> {
    // A call may be the last instruction, so the method that starts exactly at `pc` is not the one.
    let contains = |code: &Link<CompiledMethod>| pc <= code.start + code.size;
    let in_image = || {
        let index = world().image_code_starts.get()?.as_slice().partition_point(|&start| start < pc).checked_sub(1)?;
        Some(world().image_code.get()?.as_slice()[index])
    };
    in_image().filter(contains).or_else(|| {
        let installed = INSTALLED.read().unwrap();
        let index = installed.partition_point(|&(start, _)| start < pc).checked_sub(1)?;
        Some(installed[index].1).filter(contains)
    })
}

pub(crate) fn forget(freed: &crate::unload::Freed) {
    INSTALLED.write().unwrap().retain(|&(_, code)| !freed.has(code));
}
