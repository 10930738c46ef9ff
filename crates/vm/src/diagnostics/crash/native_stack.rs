//! The frames of the runtime and of native libraries, by the unwinder that the standard library links.
#![expect(unsafe_code, reason = "calls the unwinder and the dynamic linker")]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::fmt;

use super::{Registers, code_offset, line};
use crate::{code, world};

const MOST_FRAMES: usize = 40;
/// How many words of a native frame are searched for its return address.
const SEARCH_LIMIT: usize = 64;

unsafe extern "C" {
    fn _Unwind_Backtrace(visit: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int, data: *mut c_void) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    fn _Unwind_GetCFA(frame: *mut c_void) -> usize;
}

/// The newest frames, up to generated code, which has no unwind tables.
fn frames() -> Vec<Registers> {
    unsafe extern "C" fn add(frame: *mut c_void, frames: *mut c_void) -> c_int {
        // SAFETY: the unwinder passes a frame, and the vector that it was given.
        let (frames, pc, sp) =
            unsafe { (&mut *frames.cast::<Vec<Registers>>(), _Unwind_GetIP(frame), _Unwind_GetCFA(frame)) };
        frames.push(Registers { pc, sp });
        (frames.len() == MOST_FRAMES).into()
    }
    let mut frames = Vec::<Registers>::with_capacity(MOST_FRAMES);
    // SAFETY: `add` expects this vector.
    unsafe { _Unwind_Backtrace(add, (&raw mut frames).cast()) };
    frames
}

/// Where the generated code that called the running native code will go on.
pub(super) fn generated_caller() -> Option<Registers> {
    // GCC's unwinder ends with that frame. LLVM's ends with the one before, whose size it does not tell.
    let newest_slot = frames().last()?.sp.checked_sub(8)?;
    (newest_slot..).step_by(8).take(SEARCH_LIMIT).find_map(|slot| {
        // SAFETY: the slot is on this thread's stack, below the frames that attached it.
        let pc = unsafe { std::ptr::with_exposed_provenance::<usize>(slot).read() };
        code_offset(pc).map(|_| Registers { pc, sp: slot + 8 })
    })
}

/// Leaves out the handler's own frames, if the crash was at `pc`.
pub(super) fn print(pc: Option<usize>) {
    line(format_args!("\nNative stack:"));
    let frames = frames().into_iter().skip_while(|frame| pc.is_some_and(|pc| frame.pc != pc));
    for frame in frames.take_while(|frame| frame.pc != 0 && code_offset(frame.pc).is_none()) {
        // After a call that never returns, the return address is already in the next function.
        line(format_args!("\tat {}", Place(frame.pc - usize::from(Some(frame.pc) != pc))));
    }
}

/// An address of code.
pub(super) struct Place(pub(super) usize);

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match code_offset(self.0) {
            Some(pc) if world().stubs.is_in_interpreter(pc) => write!(f, "the interpreter at {pc:#x}"),
            Some(pc) => match code::find(pc + 1) {
                Some(code) => write!(f, "compiled {} + {:#x}", code.method(), pc - code.start),
                None => write!(f, "a stub at {pc:#x}"),
            },
            None => self.in_native_code(f),
        }
    }
}

impl Place {
    fn in_native_code(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |address: usize| {
            // SAFETY: zeros are a valid `Dl_info`, and `dladdr` does not follow the address.
            unsafe {
                let mut info: libc::Dl_info = std::mem::zeroed();
                (libc::dladdr(std::ptr::without_provenance(address), &mut info) != 0).then_some(info)
            }
        };
        // SAFETY: the names are null, or C strings of a library that is loaded.
        let text = |name: *const c_char| (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_string_lossy());
        let runtime = describe((frames as *const ()).addr()).map(|info| info.dli_fbase);
        match describe(self.0).map(|info| (info, text(info.dli_fname).unwrap_or_default(), text(info.dli_sname))) {
            None => write!(f, "{:#x}", self.0),
            // The runtime has the same addresses in every executable, and in goblet itself.
            Some((info, ..)) if Some(info.dli_fbase) == runtime => write!(f, "the runtime at {:#x}", self.0),
            Some((info, file, Some(name))) => write!(f, "{name} + {:#x} ({file})", self.0 - info.dli_saddr.addr()),
            Some((info, file, None)) => write!(f, "{file} + {:#x}", self.0 - info.dli_fbase.addr()),
        }
    }
}
