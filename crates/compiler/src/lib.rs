//! The optimizing compiler, from bytecode to lowered SSA. Start at [`compile`].
//!
//! `compile` in `pipeline.rs` turns a method into a lowered graph: `parse/` reads and inlines bytecode, and
//! `passes/mod.rs` lists what follows. `ir/` defines the graph, its text form and its verifier. The VM appears only as
//! the trait in `vm.rs`.
//!
//! - **All nodes are added through one `Builder`,** which folds constants, numbers values, and drops the checks and
//!   loads that dominating code makes redundant. The parser, `plugins/`, `snippets/` and the passes that copy a graph
//!   share it. So each optimization exists once, and it already shapes what is inlined.
//! - **No node depends on a guard.** What a branch or check proves is kept beside the graph, so no pass may move a node
//!   up past one. Hoisting computes an invariant anew in front of its loop, where the builder must prove it safe, and
//!   peeling and unswitching take out the checks that hoisting cannot. Only predication, which gets the rest, can make
//!   the code deoptimize.
//! - **There is one analysis of loops,** in `loops/`: invariants, induction variables and trip counts.
//! - **A check that is caught has an edge; any other just unwinds the frame.** Most code has no handler, so most checks
//!   do not split their block, and their null checks become faults.
//! - **States hold values only where the frame can be deoptimized:** at `Deoptimize`, in a loop of profiling code, and
//!   at the calls and polls that `Options::states` names (`parse/invalidation.rs`). They describe virtual objects
//!   and elided locks, which the runtime rebuilds.
//! - **A fact that another thread could change is either guarded or a dependency** (`record::Dependency`).
//! - **No optimization changes what `==` or an exception shows.** A box is allocated late or never, but not twice. An
//!   exception is left out only where its handler drops it.
//! - **What throws is left to a real call** where that gives the same result: in plugins, and in an inlined method that
//!   has only tested its arguments. That keeps messages and stack traces exact, and cold code small.
//! - **A plugin for a long loop calls a leaf of the runtime** (`vm/src/runtime/bulk/`) with the addresses of ranges
//!   that it has checked. A cipher's leaf reports a processor that lacks its instructions, so an image needs none of
//!   them.
//! - **Code reaches a safepoint within about a millisecond.** A loop polls unless it is short or strip-mined, and a
//!   leaf gets only a bounded range. A longer one goes to the real method, or to a runtime call that works in pieces.
//! - **A card is marked after its store, each time,** with no safepoint between. The collector may clean it at any
//!   moment, so no pass moves, merges or removes a mark.
//! - **The range checks of a counter go by splitting its loop,** not by speculation: an unrolled main loop runs while
//!   no check can fail, and the original does the rest. So a loop that throws is never recompiled for it.
//! - **Each pass and plugin says at its top what it assumes.** The verifier enforces what they share: no raw address
//!   lives across a safepoint, and monitors nest as the frame states list them.
//! - **A plain load is reused until the thread synchronizes.** The few fields for which the class library needs more,
//!   such as the state of a shared arena, are listed in `jit/src/view/constants.rs`.
//! - An irreducible graph is built with a parameter for everything, and with no facts across merges. It is correct, not
//!   fast.
//!
//! This crate is internal to goblet: its API changes without notice.

mod builder;
pub mod cfg;
pub mod ir;
mod loops;
mod parse;
mod passes;
mod pipeline;
mod plugins;
pub mod record;
mod snippets;
pub mod specialization;
mod types;
pub mod vm;

pub use parse::{Cache, Inlining};
pub use pipeline::{Bailout, Compiled, Options, States, Timings, compile, is_pass, run_pass};
