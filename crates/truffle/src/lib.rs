//! Compiles Truffle languages. The runtime that Truffle talks to is Java, in `java/truffle`. This crate gets it into
//! the program, serves its natives, and tells the compiler what Truffle's annotations and directives mean.
//!
//! This crate is internal to goblet: its API changes without notice.

mod accessors;
mod annotations;
mod code;
mod constants;
mod evaluator;
mod hierarchy;
mod objects;
mod runtime;
mod stack;
mod treatment;

pub use accessors::accessor_constructors;
pub use runtime::{TRUFFLE, define_runtime};
use vm::{Env, Natives, natives};

const VM: &str = "com/oracle/truffle/api/impl/GobletVm";

const NATIVES: &[Natives] = &[
    natives!(
        TRUFFLE,
        [(
            "selectTruffleRuntimeAccess",
            "(Ljava/util/List;)Lcom/oracle/truffle/api/TruffleRuntimeAccess;",
            runtime::select
        )]
    ),
    natives!(
        VM,
        [
            ("compile", "(Lcom/oracle/truffle/api/impl/GobletCode;[JZ)Ljava/lang/String;", code::compile),
            ("deoptimizesALot", "()Z", |_: &mut Env| jit::settings_for_compiling()
                .is_some_and(|it| it.deoptimize_a_lot)),
            ("listFrames", "(I[Ljava/lang/Object;[J)I", stack::list_frames),
            ("frameAt", "(JLcom/oracle/truffle/api/impl/GobletCallTarget;Z)Ljava/lang/Object;", stack::frame_at),
            ("fieldOffset", "(Ljava/lang/Class;Ljava/lang/String;)J", objects::field_offset),
            ("reference", "(Ljava/lang/Object;J)Ljava/lang/Object;", objects::reference),
            ("instanceSize", "(Ljava/lang/Class;)I", objects::instance_size),
            ("fieldOffsets", "(Ljava/lang/Class;Z)[I", objects::field_offsets),
        ]
    ),
];

/// Makes the VM answer when Truffle looks for a runtime. It must be called before Truffle is loaded.
pub fn start() {
    vm::vm().hooks.library_natives.get_or_init(|| NATIVES);
}
