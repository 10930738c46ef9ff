//! The machine that code is generated for. Start at [`Target`].
//!
//! `asm` is the portable assembler, in which the VM writes its interpreter and stubs. `host` has what only the running
//! machine can do: calls of C, signal contexts, changes to running code, and loops on special instructions. The folders
//! `x64` and `a64` implement both, and describe their architectures.
//!
//! - **Whatever generates or lays out code is handed a `Target`,** and never asks the host. So a build can be for a
//!   machine that it does not run on. Only code that acts on its own process uses [`Target::HOST`] or `host`.
//! - **Only this crate and `jit` name an instruction set's crate.** `jit` picks the back end.
//! - **No Java frame depends on where a call leaves its return address.** A callee moves it to the top of its frame, as
//!   `abi::frame` says, before anything can walk the stack.
//! - **Asking the processor for its features is slow in a virtual machine,** so a program's start does not, unless its
//!   image needs more than the baseline.
//!
//! A new architecture needs a variant of [`Architecture`], a folder like `x64` and a back end.
//!
//! This crate is internal to goblet: its API changes without notice.

mod a64;
pub mod asm;
mod description;
pub mod host;
mod pages;
mod x64;

pub use description::{Architecture, CodeFormat, FrameLayout, Processor, Registers, ReturnAddress, Target};
pub use pages::Pages;
