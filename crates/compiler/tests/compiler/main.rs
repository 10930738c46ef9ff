//! Tests of the compiler that need no running VM. That its code computes what `java` does is tested end to end.

mod bytecode;
mod cards;
mod escape;
mod evaluator;
mod hoisting;
mod hot_passes;
mod java_base;
mod loops;
mod model;
mod passes;
mod verifier;
