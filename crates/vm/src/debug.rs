//! What a debugger needs of the VM: to be shown instructions, calls and exceptions, and places where a thread can wait.
//!
//! While one is on, all threads share a dispatch table that it can change. An opcode's entry leads to its plain handler
//! unless some instruction with that opcode is to be shown. Then it leads to a test of the frame's address, and of a
//! byte that the instruction's address picks in a filter. So bytecode is never rewritten, and the debugger may be shown
//! more than it has asked for.
#![expect(unsafe_code, reason = "changes a table that generated code reads")]

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use abi::ThreadLocal::DispatchTable;
use classfile::opcode;
use heap::range;

use crate::frame::Activation;
use crate::observer::{FILTER_SIZE, TABLE_SIZE};
use crate::runtime::debugged::{Debugged, debugged};
pub use crate::runtime::debugged::{Debugger, MonitorUse, Pause};
use crate::{code, isolate, stubs, thread, world};

/// Whether a debugger is on. The JIT's code must then suit it.
pub fn is_on() -> bool {
    isolate().existing_state::<Debugged>().is_some()
}

/// From now on, and for good. The isolate has no compiled code yet.
pub fn start(debugger: &'static dyn Debugger, routes: &Routes) {
    let isolate = isolate();
    isolate.add_state(Debugged { debugger, shows_calls: false.into(), shows_monitors: false.into() });
    isolate.keeps_class_files.store(true, Relaxed);
    stubs::enter_through_debugger();
    let table = routes.start + TABLE_SIZE;
    isolate.threads.dispatch_table.store(table, Relaxed);
    thread::all_threads().iter().for_each(|thread| thread.int(DispatchTable).store(table, Relaxed));
}

/// What the interpreter is to show.
pub struct Shown<'a> {
    pub sites: &'a [Activation],
    /// All that runs in the frames which a thread has [asked for](crate::Env::show_frames_from).
    pub frames: bool,
    /// The start of each call. No method is counted as hot meanwhile.
    pub calls: bool,
    pub returns: bool,
    pub monitors: bool,
}

/// A copy of the plain dispatch table, the debugger's, and the filter.
pub struct Routes {
    start: u32,
    /// While calls are shown: the JIT's threshold.
    hot_threshold: Option<u32>,
}

impl Routes {
    /// `None` if there is no room for code.
    pub fn new() -> Option<Self> {
        // SAFETY: the table lies among the stubs, which never change.
        let plain = unsafe {
            std::slice::from_raw_parts(heap::range::address(world().stubs.dispatch_table()), TABLE_SIZE as usize)
        };
        let contents = [plain, plain, &[0; FILTER_SIZE]].concat();
        let space = code::allocate(contents.len())?;
        let routes = Self { start: space.start, hot_threshold: None };
        space.fill(&contents);
        Some(routes)
    }

    /// What stays shown is so throughout.
    pub fn show(&mut self, shown: &Shown) {
        let (mut marks, mut opcodes) = (vec![false; FILTER_SIZE], [shown.frames; 256]);
        for &Activation { method, bci } in shown.sites {
            if let Some(&opcode) = method.code.get(usize::from(bci)) {
                opcodes[usize::from(opcode)] = true;
                marks[range::address(method.code.data_offset() + u32::from(bci)).addr() % FILTER_SIZE] = true;
            }
        }
        let change = |tables: *mut u8| {
            let tables = tables.cast::<[[AtomicU32; 256]; 2]>();
            // SAFETY: `new` has made the three parts.
            let ([plain, table], filter) = unsafe { (&*tables, &*tables.add(1).cast::<[AtomicU8; FILTER_SIZE]>()) };
            filter.iter().zip(marks).for_each(|(byte, is_marked)| byte.store(is_marked.into(), Relaxed));
            for (opcode, entry) in table.iter().enumerate() {
                let handler = match opcode as u8 {
                    opcode::IRETURN..=opcode::RETURN if shown.returns => world().stubs.interpreter_show(),
                    _ if opcodes[opcode] => world().stubs.interpreter_show_if_marked(),
                    _ => plain[opcode].load(Relaxed),
                };
                entry.store(handler, Relaxed);
            }
        };
        // SAFETY: they are never freed, and the interpreter reads an entry at a time.
        let changed = unsafe { heap::code::edit(self.start, 2 * TABLE_SIZE as usize + FILTER_SIZE, change) };
        changed.expect("only a change to an image can fail");
        debugged().shows_monitors.store(shown.monitors, Relaxed);
        // With a threshold of zero, each call asks the runtime whether it is hot. The JIT must not hear of that.
        if shown.calls {
            debugged().shows_calls.store(true, Relaxed);
            self.hot_threshold.get_or_insert_with(|| stubs::set_hot_threshold(0));
        } else {
            self.hot_threshold.take().map(stubs::set_hot_threshold);
            debugged().shows_calls.store(false, Relaxed);
        }
    }
}
