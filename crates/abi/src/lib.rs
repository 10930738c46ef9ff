//! The layouts and conventions that generated code and the runtime share.
//!
//! This crate holds the numbers that are the same on every machine. These are the rules. They name registers by their
//! roles, and the crate `target` says which register plays each.
//!
//! **Memory.** Metadata, code and objects share one reserved range. The *base register* holds its start and the *thread
//! register* the current thread. A reference stays compressed in registers and frames, so a field is at
//! `base + ref*8 + offset`. No interior address lives across a safepoint. Static fields live in two ordinary arrays per
//! class, so the collector knows no special objects. Each access states its [`Order`], and each access to
//! a reference in an object goes through [`barrier`].
//!
//! **Calls.** Interpreted, compiled and native methods share one convention.
//!
//! - The first six arguments go in registers, and the rest in a buffer in the thread. The result comes back in the
//!   *result register*. Floating-point values travel as their bits. Values of 32 bits are zero-extended. So no adapter
//!   depends on a signature, no frame has an outgoing area, and a method handle's linker is a jump.
//! - The callee owns its arguments and moves them into its frame before its first safepoint.
//! - The result register names the callee for a call through its entry cell. Compiled code ignores it on entry.
//! - The linker binds a direct call to the callee's code, or to a trampoline that names the callee and jumps through
//!   the entry cell.
//! - A call keeps only the base register, the thread register and the stack pointer, which is 16-byte aligned at the
//!   call.
//! - The caller of a static method checks that its class is initialized. A synchronized method locks for itself.
//!
//! **Frames.** There is no frame pointer. A [`frame`] reaches from the stack pointer up to its return address, has one
//! size for its whole life and holds no address of the stack. Each return address into compiled code that can reach a
//! safepoint has a stack map: the 8-byte slots and registers that hold references, the chain of inlined methods, and
//! the landing pad if there is one. Only a method without stack maps may keep its return address in a register.
//!
//! **Polls.** Comparing the stack pointer with [`ThreadLocal::PollLimit`] after a frame is made checks for stack
//! overflow and for a safepoint at once. Loops use the same comparison. A frame of up to 32 KB may be written before
//! the check.
//!
//! **Exceptions.** One stub finds the nearest frame that wants an exception, sets the stack pointer to that frame and
//! jumps to its landing pad with the exception in the result register. All other registers are lost. A compiled landing
//! pad tests the types itself, releases its monitors and rethrows. A fault in the null guard acts as a call of
//! `ThrowNullPointer` whose return address is one byte past the start of the faulting instruction.
//!
//! **Monitors.** A lock is two bits in the header. Who owns it, and how often, is on the owner's lock stack. Waiting
//! threads park in a side table, so no monitor is ever inflated. Compiled code pops the newest entry unchecked. So the
//! interpreter enforces structured locking, and JNI's entries lie below those of all frames.
//!
//! This crate is internal to goblet: its API changes without notice.

pub mod barrier;
pub mod frame;
pub mod metadata;
pub mod object;
mod order;
pub mod profile;
pub mod range;
mod runtime_call;
mod thread_local;

pub use order::{Fence, Order};
pub use runtime_call::{Convention, Descriptor, MAX_SCAN_SIZE, PIECE_SIZE, RuntimeCall, SEARCH_UNFINISHED};
pub use thread_local::{LocalKind, ThreadLocal};

/// How many arguments of a call travel in registers. The rest travel in [`ThreadLocal::Arguments`].
pub const REGISTER_ARGUMENTS: usize = 6;

/// The most arguments that a call has: 255 (JVMS 4.3.3) and a linker's appendix.
pub const MAX_ARGUMENTS: usize = 256;

/// How much of its key stream one call of [`RuntimeCall::ChaCha20`] makes: eight blocks.
pub const CHACHA20_BYTES: u32 = 512;
