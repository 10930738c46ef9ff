//! Compiles Truffle languages. The runtime that Truffle talks to is Java, in `java/truffle`. This crate gets it into
//! the program, serves its natives, and tells the compiler what Truffle's annotations and directives mean.
//!
//! The Java side has the counting, the queue, the inlining and splitting policy, and loops: start at
//! `GobletCallTarget`. It is defined in Truffle's own loader. On this side, start at `code.rs`. The partial evaluator
//! is the compiler's parser with a `Specialization` (`compiler/src/specialization.rs`), which names nothing of Truffle.
//!
//! - The runtime replaces Truffle's search for one with a native. That needs no service file, and wins over
//!   `truffle-runtime`.
//! - Specialized code is deoptimized as Java's is (`jit/src/deoptimization/`). It tests no assumption: the assumption
//!   lists the code, and invalidates it. It has no poll for Truffle's safepoints either: a pending one has its thread's
//!   frames deoptimized, and the code tests for one only at its entry.
//! - Escape analysis keeps frames, arguments and boxes in values. A state describes them, and the runtime allocates
//!   them when a frame is deoptimized. So each of the thousands of guards costs one call.
//! - Checks, exceptions from calls, and calls with one target among the loaded classes are speculations. Each unit
//!   remembers where its guards have failed. The host's profiles are not used, since all guest functions share them.
//! - A guest call records nothing. A stack walk reads the locals of `GobletCallTarget.execute`, whose code
//!   has a snapshot at each call.
//! - Methods marked `@AtCompileTime` are called by the compiler. So policy stays in Java, and an assumption knows its
//!   dependent before it is folded.
//! - A call between compiled functions whose argument types have been stable passes them in registers, to the callee's
//!   *typed* entry. Any other call passes an array of boxes.
//! - A loop that is entered on the stack *borrows* its frame: it keeps the slots in registers and writes them back when
//!   it ends or deoptimizes.
//! - Code lives in an arena that its `GobletCode` owns, so a closed context's code and trees are collected.
//!
//! This crate is internal to goblet: its API changes without notice.

mod accessors;
mod annotations;
mod code;
mod constants;
mod evaluator;
mod hierarchy;
pub mod host;
mod objects;
pub mod preinitialization;
mod runtime;
mod sources;
mod stack;
mod treatment;

pub use accessors::accessor_constructors;
pub use runtime::{EMBEDDED_JAR, TRUFFLE, define_runtime};
pub use sources::SOURCES;
use vm::{Env, Natives, natives};

const RUNTIME_PREFIX: &[u8] = b"com/oracle/truffle/api/impl/Goblet";
const VM: &str = "com/oracle/truffle/api/impl/GobletVm";

/// The runtime extends this class, to answer whatever it does not know as Truffle's interpreter does.
pub const OPENED_CLASSES: &[&str] = &["com/oracle/truffle/api/impl/DefaultRuntimeAccessor$DefaultRuntimeSupport"];

/// With these in its `Extensions`, a VM answers when Truffle looks for a runtime.
pub const NATIVES: &[Natives] = &[
    natives!(
        TRUFFLE,
        [(
            "selectTruffleRuntimeAccess",
            "(Ljava/util/List;)Lcom/oracle/truffle/api/TruffleRuntimeAccess;",
            runtime::select
        )]
    ),
    natives!(
        "com/oracle/truffle/api/impl/Accessor$JavaLangSupport",
        [("runPinned0", "(Ljava/util/function/Supplier;)Ljava/lang/Object;", preinitialization::run_pinned)]
    ),
    natives!(
        VM,
        [
            ("isBuilding", "()Z", |env: &mut Env| env.isolate().config.building),
            (
                "compile",
                "(Lcom/oracle/truffle/api/impl/GobletCode;Ljava/lang/String;[JZ)Ljava/lang/String;",
                code::compile
            ),
            ("invalidate", "([Lcom/oracle/truffle/api/impl/GobletCode;)V", code::invalidate),
            ("deoptimize", "(Ljava/lang/Thread;)V", code::deoptimize),
            ("entryOf", "(Ljava/lang/Class;Ljava/lang/String;)I", code::entry_of),
            ("compilerThreads", "()I", code::compiler_threads),
            ("listFrames", "(I[Ljava/lang/Object;[J)I", stack::list_frames),
            ("frameAt", "(JLcom/oracle/truffle/api/impl/GobletCallTarget;Z)Ljava/lang/Object;", stack::frame_at),
            ("fieldOffset", "(Ljava/lang/Class;Ljava/lang/String;)J", objects::field_offset),
            ("reference", "(Ljava/lang/Object;J)Ljava/lang/Object;", objects::reference),
            ("instanceSize", "(Ljava/lang/Class;)I", objects::instance_size),
            ("fieldOffsets", "(Ljava/lang/Class;Z)[I", objects::field_offsets),
        ]
    ),
];
