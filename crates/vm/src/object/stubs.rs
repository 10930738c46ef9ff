//! Where the generated stubs are. `generated/` fills this table, and an image keeps it.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use abi::RuntimeCall;

/// The signature-polymorphic methods that the VM implements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linker {
    InvokeBasic,
    Static,
    Special,
    Virtual,
    Interface,
    Native,
}

impl Linker {
    pub const ALL: &[Self] =
        &[Self::InvokeBasic, Self::Static, Self::Special, Self::Virtual, Self::Interface, Self::Native];

    pub fn name(self) -> &'static str {
        ["invokeBasic", "linkToStatic", "linkToSpecial", "linkToVirtual", "linkToInterface", "linkToNative"]
            [self as usize]
    }
}

macro_rules! stubs {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Offsets in the range.
        #[repr(C)]
        pub struct Stubs {
            $(pub(crate) $name: AtomicU32,)*
            pub(crate) runtime_calls: [AtomicU32; RuntimeCall::ALL.len()],
            pub(crate) linkers: [AtomicU32; Linker::ALL.len()],
        }

        impl Default for Stubs {
            fn default() -> Self {
                Self { $($name: AtomicU32::new(0),)* runtime_calls: [const { AtomicU32::new(0) }; _], linkers: Default::default() }
            }
        }

        impl Stubs {
            $($(#[$doc])* #[inline] pub fn $name(&self) -> u32 { self.$name.load(Relaxed) })*
        }
    };
}

stubs! {
    /// `extern "C" fn(thread, method, base) -> result`, with the arguments in the thread.
    enter,
    /// The return address in `enter`.
    entry_return,
    entry_landing_pad,
    /// The entry of `Object`'s constructor, which is a native method only for a finalizable object.
    object_constructor,
    /// The entry of every method that a redefinition has replaced.
    redefined_entry,
    /// The entry of every method that the runtime implements.
    native_entry,
    /// The return address in `native_entry`.
    native_return,
    /// Stands for the return address into a native frame whose references lie below it. Nothing runs here.
    jni_return,
    /// The entry of every interpreted method, and the start of the interpreter.
    interpreter_entry,
    interpreter_landing_pad,
    /// A return address of the interpreter's calls.
    interpreter_return,
    /// Copies frames to the stack, and goes on at `interpreter_return` or at one of the next three.
    interpreter_take_over,
    /// Enters the monitor of a synchronized method first.
    interpreter_begin,
    interpreter_execute,
    interpreter_throw,
    /// The handlers of a debugger's dispatch table.
    interpreter_show,
    interpreter_show_if_marked,
    interpreter_end,
    dispatch_table,
    continuation_start,
    /// The return address in the frame of `Continuation.enterSpecial`.
    continuation_return,
    continuation_thaw,
    /// The return address into frames that are still frozen.
    return_barrier,
    repeat_monitor_enter,
    repeat_wait,
    /// As the entry of a method, calls through the entry cell that its fourth argument links to.
    call_cell,
    /// Everything from `CODE_START` to here is one block.
    end,
}

impl Stubs {
    /// Those that a method's entry cell can lead to.
    pub(crate) fn entries(&self) -> impl Iterator<Item = u32> {
        let fixed = [
            self.object_constructor(),
            self.redefined_entry(),
            self.native_entry(),
            self.interpreter_entry(),
            self.call_cell(),
        ];
        fixed.into_iter().chain(self.linkers.iter().chain(&self.runtime_calls).map(|stub| stub.load(Relaxed)))
    }

    pub fn runtime_call(&self, call: RuntimeCall) -> u32 {
        self.runtime_calls[call as usize].load(Relaxed)
    }

    pub fn linker(&self, linker: Linker) -> u32 {
        self.linkers[linker as usize].load(Relaxed)
    }

    #[inline]
    pub fn is_in_interpreter(&self, pc: u32) -> bool {
        (self.interpreter_entry()..=self.interpreter_end()).contains(&pc)
    }
}
