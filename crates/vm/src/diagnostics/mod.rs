//! What the VM tells about itself: reports of crashes, heap dumps and thread dumps.

pub mod crash;
pub mod heap_dump;
pub mod stack_dump;
